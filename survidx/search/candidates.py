"""Which clips a query looks at: those of the k-means cells nearest to it."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from survidx.learning.arrays import ranges
from survidx.model.record import Model
from survidx.records import Floats, Ints

SCANNED_CLIPS = 40_000  # an index of up to this many is searched whole
MIN_WANTED_CLIPS = 300  # a filter is followed into farther cells until this many have passed it


def nearest_places(model: Model, query: Floats, count: int) -> Ints:
    """The places of whole cells, nearest cell first, until there are `count`.

    A cell whose centroid is NaN holds clips from anywhere in the space, so it comes first and on top of the count.
    """
    return next(_outwards(model, query, count))


def candidate_places(model: Model, query: Floats, wanted: NDArray[np.bool_], top: int) -> tuple[Ints, Ints]:
    """The places to score: the nearest cells, and farther clips until `top` of the `wanted` rows are among them.

    Near clips are included even if unwanted, since they are evidence for and against the others.
    """
    row_at, rings = model.row_at[:], _outwards(model, query, SCANNED_CLIPS)
    near = next(rings)
    least = min(max(top, MIN_WANTED_CLIPS), int(np.count_nonzero(wanted)))
    far, missing = near[:0], least - int(np.count_nonzero(wanted.take(row_at.take(near))))
    while len(far) < missing:
        ring = next(rings)
        far = np.concatenate([far, ring[wanted.take(row_at.take(ring))]])[:missing]
    return near, far


def _outwards(model: Model, query: Floats, count: int) -> Iterator[Ints]:
    """Yield the `nearest_places`, then those of ever farther cells, about `count` at a time."""
    bounds, offsets = model.cell_bounds[:], model.centroids - query
    distances = np.einsum("ij,ij->i", offsets, offsets)
    order = np.argsort(np.nan_to_num(distances, nan=-1), kind="stable")
    starts, sizes = bounds[order], np.diff(bounds)[order]
    counted = np.cumsum(sizes * ~np.isnan(distances[order]))
    stops = np.searchsorted(counted, np.arange(count, counted[-1], count)) + 1
    for first, last in pairwise([0, *stops.tolist(), len(order)]):
        yield ranges(starts[first:last], sizes[first:last])
