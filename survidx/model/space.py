"""The clips as unit vectors in one metric, and the map that puts a new descriptor among them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from survidx.records import Floats, Ints, Rows

UNKNOWN_CAMERA = -1  # picks the last of a space's centres
BLOCK_ROWS = 1024  # as floats, they stay in the processor's cache


def unit(rows: NDArray[Any]) -> Floats:
    """Scale rows to length 1. A row of zeros has no direction, so it gets that of the first axis."""
    rows = np.array(rows, np.float32)
    rows[..., 0] += ~rows.any(axis=-1)
    rows /= np.sqrt(np.einsum("...i,...i->...", rows, rows))[..., None]
    return rows


def pack(rows: NDArray[Any]) -> NDArray[np.int8]:
    """Quantise each row's direction to a byte for each number. `unit` turns the result into unit vectors."""
    return np.asarray(np.round(127 * rows / abs(rows).max(axis=1, keepdims=True).clip(1e-30)), np.int8)


@dataclass(frozen=True, eq=False)
class Space:
    """One metric: its map, and the clips under it."""

    projection: Rows  # (appearance columns, k)
    centres: Rows  # (cameras + 1, k): each camera's average clip, projected, and last that of them all
    packed: Rows  # (n, k) by place

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Rows], prefix: str) -> Self:
        """The inverse of `to_arrays`."""
        return cls(arrays[f"{prefix}projection"], arrays[f"{prefix}centres"], arrays[f"{prefix}packed"])

    def to_arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        return {
            f"{prefix}projection": self.projection[:],
            f"{prefix}centres": self.centres[:],
            f"{prefix}packed": self.packed[:],
        }

    def vectors(self, places: Ints) -> Floats:
        """The unit vectors of the clips at these places."""
        return unit(self.packed[places])

    def cosines(self, places: Ints, queries: Floats) -> Floats:
        """`vectors(places) @ queries.T` for unit rows `queries`, (k,) or (m, k), without making those vectors."""
        packed = self.packed[places]
        products, squares = np.empty((len(places), *queries.shape[:-1]), np.float32), np.empty(len(places), np.float32)
        for start in range(0, len(places), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            rows = packed[block].astype(np.float32)
            products[block], squares[block] = rows @ queries.T, np.einsum("ij,ij->i", rows, rows)
        products[squares == 0] = queries[..., 0]  # as `unit` has it
        return np.asarray((products.T / np.sqrt(squares.clip(1))).T)

    def embed(self, appearance: Floats, camera: int | Ints) -> Floats:
        """The unit vector of a descriptor's appearance columns, as seen by this camera. Both may have rows."""
        return unit(appearance @ self.projection[:] - self.centres[:][camera])
