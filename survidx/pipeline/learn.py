"""From every clip's descriptor to the model that queries read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from survidx.records import Histogram, Image
from survidx.vision.appearance import Floats, describe

Ints = NDArray[np.integer]


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that is known of n clips. Rows are clips; the callables yield them in any order."""

    camera: Ints  # (n,) rows of `casts`
    casts: Floats
    histogram: Histogram
    trains: NDArray[np.bool_]  # (n,) person-like and in colour
    must_links: Ints  # (k, 2)
    cannot_links: Ints  # (k, 2)
    clip_descriptors: Callable[[], Iterator[tuple[Ints, Floats]]]
    crops: Callable[[Ints], Iterator[tuple[int, list[Image]]]]


def learn(evidence: Evidence) -> dict[str, NDArray[Any]]:
    """The model: named arrays for `search.ranking.Ranker`."""
    width = describe([], np.zeros(6, np.float32), evidence.histogram).shape[1]
    vectors = np.zeros((len(evidence.camera), width), np.float32)
    for rows, batch in evidence.clip_descriptors():
        vectors[rows] = batch
    centre = vectors.sum(axis=0, keepdims=True) / (len(vectors) + 1)
    vectors -= centre
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return {
        "is_paper": np.array([evidence.histogram == "paper"]),
        "casts": evidence.casts,
        "centre": centre,
        "vectors": vectors.astype(np.float16),
    }
