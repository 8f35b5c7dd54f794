"""Checks and small array routines that the learners share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from survidx.errors import SurvidxError

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]


class InputError(SurvidxError, ValueError):
    """An array or a parameter cannot be used as given."""


def as_points(points: ArrayLike, width: int | None = None) -> Floats:
    """Return finite rows, (n, d): float32 if they came so, else float64."""
    array = np.asarray(points)
    if array.ndim != 2 or array.shape[1] == 0 or array.dtype.kind not in "biuf":
        raise InputError(f"points must be numbers of shape (n, d), not {array.dtype} of shape {array.shape}")
    if width is not None and array.shape[1] != width:
        raise InputError(f"points have {array.shape[1]} dimensions; pass {width}, like those fitted")
    if not np.isfinite(array).all():
        raise InputError("points contain NaN or infinity; drop or fill those rows")
    return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)


def as_pairs(pairs: ArrayLike, count: int, name: str) -> Ints:
    """Return (m, 2) indices below `count`."""
    array = np.asarray(pairs)
    if array.size == 0:
        return np.empty((0, 2), np.int64)
    if array.ndim != 2 or array.shape[1] != 2 or array.dtype.kind not in "iu":
        raise InputError(f"{name} must be pairs of integers, not {array.dtype} of shape {array.shape}")
    if array.min() < 0 or array.max() >= count:
        raise InputError(f"{name} name points {array.min()} to {array.max()}; use 0 to {count - 1}")
    return array.astype(np.int64, copy=False)


def renumber(labels: ArrayLike) -> Ints:
    """Number the distinct labels from 0, in order of first appearance."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def pair_keys(pairs: Ints, count: int) -> Ints:
    """One integer per unordered pair of indices below `count`."""
    first, second = pairs.T.astype(np.int64, copy=False)
    keys: Ints = np.minimum(first, second) * count + np.maximum(first, second)
    return keys


def run_starts(ordered: Ints) -> Ints:
    """Where each run of equal values begins in a sorted array of non-negative integers."""
    return np.flatnonzero(np.diff(ordered, prepend=-1))


def group_sums(rows: Floats, group_of: Ints, count: int) -> Floats:
    """Add up the rows of each of `count` groups."""
    sums = np.zeros((count, *rows.shape[1:]), rows.dtype)
    order = np.argsort(group_of, kind="stable")
    starts = run_starts(group_of[order])
    sums[group_of[order[starts]]] = np.add.reduceat(rows[order], starts)
    return sums


def roots(parent: Ints) -> Ints:
    """The root of every node of a forest in which a root is its own parent."""
    while not np.array_equal(above := parent[parent], parent):
        parent = above
    return parent


def squared_distances(first: Floats, second: Floats) -> Floats:
    """From every row of `first` to every row of `second`."""
    squares: Floats = first @ second.T
    squares *= -2
    squares += np.einsum("ij,ij->i", first, first)[:, None]
    squares += np.einsum("ij,ij->i", second, second)
    return squares.clip(0, out=squares)
