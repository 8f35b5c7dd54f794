"""A table of which some rows are dropped and others put in, read without writing it again."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from survidx.records import Ints, Rows


class Splice:
    """Of `count` old rows, those `dropped` go. New rows come to lie at `added_at`. Both are ascending."""

    def __init__(self, count: int, dropped: Ints, added_at: Ints) -> None:
        self.count, self.dropped, self.added_at = count, dropped, added_at

    @classmethod
    def appending(cls, count: int, added: int, dropped: Ints | None = None) -> "Splice":
        dropped = np.zeros(0, np.int32) if dropped is None else dropped
        return cls(count, dropped, np.arange(added) + count - len(dropped))

    def __len__(self) -> int:
        return self.count - len(self.dropped) + len(self.added_at)

    @cached_property
    def origin(self) -> Ints:
        """For each row of the result, its old number, or `count` plus its number among the new ones."""
        return self.whole(np.arange(self.count, dtype=np.int32), self.count + np.arange(len(self.added_at)))

    @cached_property
    def moved(self) -> Ints:
        """For each old row, its number in the result, or -1."""
        moved = np.full(self.count + len(self.added_at), -1, np.int32)
        moved[self.origin] = np.arange(len(self))
        return moved[: self.count]

    def whole(self, old: NDArray[Any], added: NDArray[Any]) -> NDArray[Any]:
        kept = np.delete(old, self.dropped, axis=0).astype(np.result_type(old, added), copy=False)
        return np.insert(kept, self.added_at - np.arange(len(added)), added, axis=0)

    def of(self, old: Rows, added: NDArray[Any]) -> Rows:
        """The spliced array, which reads only the old rows that it is asked for."""
        return _Spliced(self, old, added)

    def of_links(self, old: Rows, added: Ints) -> Ints:
        """Pairs of old rows, (n, 2), renumbered and without the dropped ones, and then `added`."""
        pairs = self.moved[old[:]]
        return np.vstack([pairs[(pairs >= 0).all(axis=1)], added])


class _Spliced:
    def __init__(self, splice: Splice, old: Rows, added: NDArray[Any]) -> None:
        self._splice, self._old, self._added = splice, old, added
        self._whole: NDArray[Any] | None = None

    def __len__(self) -> int:
        return len(self._splice)

    def __getitem__(self, rows: Any, /) -> Any:
        if self._whole is None and isinstance(rows, slice) and rows == slice(None):
            self._whole = self._splice.whole(self._old[:], self._added)
        if self._whole is not None:
            return self._whole[rows]
        origin = np.asarray(self._splice.origin[rows if isinstance(rows, slice) else np.asarray(rows, np.int64)])
        is_added = origin >= self._splice.count
        picked = np.empty((*origin.shape, *self._added.shape[1:]), self._added.dtype)
        picked[is_added] = self._added[origin[is_added] - self._splice.count]
        picked[~is_added] = self._old[origin[~is_added]]
        return picked[()]


class Deferred:
    """An array that is computed when it is first read."""

    def __init__(self, compute: Callable[[], Any]) -> None:
        self._compute = compute

    @cached_property
    def _array(self) -> Any:
        return self._compute()

    def __len__(self) -> int:
        return len(self._array)

    def __getitem__(self, rows: Any, /) -> Any:
        return self._array[rows]
