"""Checks and small array routines that the learners share."""

from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from survidx.errors import SurvidxError
from survidx.records import Floats, Ints


class InputError(SurvidxError, ValueError):
    """An array or a parameter cannot be used as given."""


def check_positive(**values: float | None) -> None:
    """Refuse a parameter that is set but not above zero."""
    for name, value in values.items():
        if value is not None and not value > 0:
            raise InputError(f"{name} is {value}; use a value above 0")


def check_choice(name: str, value: str, literal: object) -> None:
    """Refuse a value that the `Literal` type does not list."""
    if value not in get_args(literal):
        raise InputError(f"{name} is {value!r}; use one of {', '.join(get_args(literal))}")


def as_points(points: ArrayLike, width: int | None = None, min_count: int = 0) -> Floats:
    """Return finite rows, (n, d): float32 if they came so, else float64."""
    array = np.asarray(points)
    if array.ndim != 2 or array.shape[1] == 0 or array.dtype.kind not in "biuf":
        raise InputError(f"points must be numbers of shape (n, d), not {array.dtype} of shape {array.shape}")
    if len(array) < min_count:
        raise InputError(f"there are {len(array)} points; pass at least {min_count}")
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


def ranges(starts: Ints, counts: Ints) -> Ints:
    """`range(start, start + count)` for each pair, joined end to end."""
    counts = np.asarray(counts, np.int64)
    return np.asarray(np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts))


def group_sums(rows: Floats, group_of: Ints, count: int) -> Floats:
    """Add up the rows of each of `count` groups."""
    sums = np.zeros((count, *rows.shape[1:]), rows.dtype)
    order = np.argsort(group_of, kind="stable")
    sizes = np.bincount(group_of, minlength=count)
    starts = np.cumsum(sizes) - sizes
    # Groups of one size are summed together: `np.add.reduceat` is ten times as slow on many small ones.
    for size in np.unique(sizes[sizes > 0]).tolist():
        groups = np.flatnonzero(sizes == size)
        sums[groups] = rows[order[starts[groups] + np.arange(size)[:, None]]].sum(axis=0)
    return sums


def roots(parent: Ints) -> Ints:
    """The root of every node of a forest in which a root is its own parent."""
    while not np.array_equal(above := parent[parent], parent):
        parent = above
    return parent


def squared_distances(first: Floats, second: Floats) -> Floats:
    """The squared Euclidean distance from every row of `first` to every row of `second`."""
    squares: Floats = first @ second.T
    squares *= -2
    squares += np.einsum("ij,ij->i", first, first)[:, None]
    squares += np.einsum("ij,ij->i", second, second)
    return squares.clip(0, out=squares)


def log_sum(logs: Floats, axis: int | tuple[int, ...]) -> Floats:
    """log Σ exp(logs). SciPy's takes ten times as long on the small tables that inference is made of."""
    top = logs.max(axis=axis, keepdims=True).clip(-1e300)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.exp(logs - top).sum(axis=axis)) + top.squeeze(axis))
