"""Which clips a query looks at: those of the k-means cells nearest to it."""

import numpy as np
from numpy.typing import NDArray

from survidx.model.record import Model
from survidx.records import Floats, Ints

SCANNED_CLIPS = 40_000  # an index of up to this many is searched whole
MIN_WANTED_CLIPS = 300  # a filter is followed into farther cells until this many have passed it


def nearest_places(model: Model, query: Floats, count: int) -> Ints:
    """The places of whole cells, nearest cell first, until there are `count`.

    A cell whose centroid is NaN holds clips from anywhere in the space, so it comes first and on top of the count.
    """
    bounds, centroids = model.cell_bounds[:], model.cell_centroids[:].astype(np.float32)
    distances = ((centroids - query) ** 2).sum(axis=1)
    is_unsorted = np.isnan(distances)
    order = np.argsort(np.where(is_unsorted, -1, distances), kind="stable")
    cells = order[: np.searchsorted(np.cumsum((np.diff(bounds) * ~is_unsorted)[order]), count) + 1]
    return np.concatenate([np.arange(bounds[cell], bounds[cell + 1]) for cell in cells])


def candidate_places(model: Model, query: Floats, wanted: NDArray[np.bool_], top: int) -> tuple[Ints, Ints]:
    """The places to score: the nearest cells, and farther clips until `top` of the `wanted` rows are among them.

    Near clips are included even if unwanted, since they are evidence for and against the others.
    """
    row_at, near = model.row_at[:], nearest_places(model, query, SCANNED_CLIPS)
    missing = max(top, MIN_WANTED_CLIPS) - int(np.count_nonzero(wanted[row_at[near]]))
    if missing <= 0:
        return near, near[:0]
    far = nearest_places(model, query, len(row_at))[len(near) :]
    return near, far[wanted[row_at[far]]][:missing]
