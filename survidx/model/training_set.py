"""The input to fitting, and the bounded sample of it that trains the metric."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from survidx.records import Floats, Image, Ints
from survidx.vision.appearance.describer import Describer

WINDOWS = 8


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """All that is known of n clips. Rows are clips; the callables may yield them in any order."""

    camera: Ints  # (n,) rows of `casts`
    casts: Floats
    describer: Describer
    trains: NDArray[np.bool_]  # (n,) as a rule, those of one person in colour
    must_links: Ints  # (k, 2)
    cannot_links: Ints  # (k, 2)
    clip_descriptors: Callable[[], Iterator[tuple[Ints, Floats]]]  # one pass over all clips, in batches
    crops: Callable[[Ints], Iterator[tuple[int, list[Image]]]]  # of the given rows
    lots: Ints  # (n,) see `draw_lots`; the clips with the lowest give chunklets, so a new clip displaces one at most
    chunklets: Callable[[Ints], Iterator[tuple[int, Floats]]]  # `describe_chunklet` of each given row
    # With pretrained features: those of each given row's crops and altered copies, (views, their width).
    views: Callable[[Ints], Iterator[tuple[int, Floats]]] | None = None


def training_rows(training_set: TrainingSet, limit: int, among: Ints | None = None) -> Ints:
    """Choose up to `limit` rows that train, or of those `among`, ascending. If none trains, all may be chosen.

    Taught clips come first, then the same `WINDOWS` runs of each camera's rows. Rows follow time, so those hold the
    same people far more often than a random draw would.
    """
    rows = np.flatnonzero(training_set.trains | ~training_set.trains.any()) if among is None else among
    rows = rows[np.argsort(training_set.camera[rows], kind="stable")]
    _, starts, counts = np.unique(training_set.camera[rows], return_index=True, return_counts=True)
    share = (np.arange(len(rows)) - starts.repeat(counts)) / counts.repeat(counts)
    priority = np.where(np.isin(rows, training_set.must_links), -1, share * WINDOWS % 1)
    return np.sort(rows[np.argsort(priority, kind="stable")[:limit]])


def chunklet_rows(training_set: TrainingSet, limit: int, left_out: Ints) -> Ints:
    """The `limit` rows with the lowest lots among those that may train and are not `left_out`, ascending."""
    rows = np.setdiff1d(np.flatnonzero(training_set.trains | ~training_set.trains.any()), left_out)
    return np.sort(rows[np.argsort(training_set.lots[rows], kind="stable")[:limit]])


def links_among(links: Ints, rows: Ints) -> Ints:
    """The links with both ends in the ascending `rows`, as positions in those."""
    pairs = np.reshape(links, (-1, 2))
    return np.searchsorted(rows, pairs[np.isin(pairs, rows).all(axis=1)])
