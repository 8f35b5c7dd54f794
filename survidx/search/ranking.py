"""Rank the clips by how much they look like one person."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from survidx.records import Image, Method, Model
from survidx.vision.appearance import Floats, describe


@dataclass(frozen=True, eq=False)
class Ranking:
    """Clips, best first."""

    rows: NDArray[np.int64]
    scores: Floats
    likely: NDArray[np.bool_]


class Ranker:
    """Answers queries from one model."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def vectors(self, rows: Sequence[int] | NDArray[np.integer]) -> Floats:
        """(k, d) unit rows in the learned metric."""
        return np.asarray(self._model["vectors"][:][np.asarray(rows, np.int64)], np.float32)

    def rank(
        self,
        *,
        images: Sequence[Image] = (),
        rows: Sequence[int] = (),
        from_camera: int | None = None,
        allowed: NDArray[np.bool_] | None = None,
        same: Sequence[int] = (),
        different: Sequence[int] = (),
        method: Method = "blend",
        top: int,
    ) -> Ranking:
        """The `top` best of the allowed clips for the one person whom `images` and `rows` show."""
        model = self._model
        vectors = model["vectors"][:].astype(np.float32)
        if not len(vectors):
            return Ranking(np.zeros(0, np.int64), np.zeros(0, np.float32), np.zeros(0, bool))
        cast = model["casts"][:].mean(axis=0) if from_camera is None else model["casts"][from_camera]
        photos = describe(images, cast, "paper" if model["is_paper"][0] else "stripes") - model["centre"][:]
        query = photos.sum(axis=0) + vectors[[*rows, *same]].sum(axis=0)
        scores = (vectors @ query / np.linalg.norm(query) + 1) / 2
        scores[list(same)], scores[list(different)] = 1, 0
        wanted = np.ones(len(vectors), bool) if allowed is None else allowed.copy()
        wanted[list(rows)] = False
        best = np.flatnonzero(wanted)[np.argsort(-scores[wanted], kind="stable")[:top]]
        return Ranking(best, scores[best], scores[best] > 0.8)
