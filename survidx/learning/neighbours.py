"""Nearest neighbours, without an all-pairs matrix."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from survidx.learning.arrays import Floats, InputError, Ints, as_points, renumber, squared_distances

BLOCK_DISTANCES = 2_000_000  # held at once


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Each point's neighbours, nearest first, as (n, k) arrays. A missing one has index -1 and infinite distance."""

    indices: Ints
    distances: Floats


def nearest_neighbours(points: ArrayLike, count: int, groups: ArrayLike | None = None) -> Neighbours:
    """Find `count` neighbours of each of `points`, (n, d), by Euclidean distance.

    A point is not its own neighbour, nor that of a point with the same entry in `groups`, (n,).
    """
    rows = as_points(points)
    group_of = np.arange(len(rows)) if groups is None else renumber(groups)
    if count < 1:
        raise InputError(f"cannot find {count} neighbours; ask for 1 or more")
    if group_of.shape != (len(rows),):
        raise InputError(f"groups have shape {group_of.shape}; pass one for each of the {len(rows)} points")
    indices, squares = np.full((len(rows), count), -1), np.full((len(rows), count), np.inf, rows.dtype)
    step = max(BLOCK_DISTANCES // max(len(rows), 1), 1)
    for start in range(0, len(rows), step):
        block = squared_distances(rows[start : start + step], rows)
        block[group_of[start : start + step, None] == group_of] = np.inf
        nearest = np.argsort(block, axis=1, kind="stable")[:, :count]
        indices[start : start + step, : nearest.shape[1]] = nearest
        squares[start : start + step, : nearest.shape[1]] = np.take_along_axis(block, nearest, axis=1)
    return Neighbours(np.where(np.isfinite(squares), indices, -1), np.sqrt(squares))
