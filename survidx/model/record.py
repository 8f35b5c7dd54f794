"""The model: all that was learned from an index's clips, and the names under which it is stored.

A clip has a row, which is its number in the index, and a place, which is its position once the clips are sorted by
k-means cell. What a query scans is stored by place, so that it reads a few runs of the file. A name that ends in
`_at` is indexed by place.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from survidx.learning import Dendrogram
from survidx.learning.arrays import ranges
from survidx.model.calibration import Calibration
from survidx.model.projection import Projected, Projector
from survidx.model.space import Space
from survidx.records import Floats, Ints, Rows
from survidx.vision.appearance.describer import Describer, describer_named

MODEL_VERSION = 4  # changes whenever `fit` would give another model, so that the next run fits anew


@dataclass(frozen=True, eq=False)
class Model:
    """Made by `fit`, or opened by `from_arrays`, in which case its arrays are read only as far as they are used."""

    describer_id: str
    rca: Space
    first: Space  # RCA before any guessed link
    whitened: Space  # the baseline that uses no links
    calibration: Calibration
    dendrogram: Dendrogram  # its leaves are rows
    casts: Rows  # (cameras, 6)
    cell_centroids: Rows  # (cells, k) in the RCA space
    cell_bounds: Rows  # cell c has the places `cell_bounds[c]:cell_bounds[c + 1]`
    row_at: Rows  # (n,)
    place_of: Rows  # (n,) by row
    camera_at: Rows  # (n,)
    trains_at: Rows  # (n,) whether the clip is of the sort that the metric was learned on
    apart_bounds: Rows  # row r has cannot-links to `apart_rows[apart_bounds[r]:apart_bounds[r + 1]]`
    apart_rows: Rows
    shades: Rows  # (shade columns * n,) in 255ths; column after column, so that a colour word reads only its own
    find_describer: Callable[[str], Describer] = describer_named  # by its id

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Rows], describer_id: str, find_describer: Callable[[str], Describer] = describer_named
    ) -> Self:
        """The inverse of `to_arrays`. Format 1 has no first metric and no calibration, so others stand in."""
        is_whole, whitened = "first_packed" in arrays, Space.from_arrays(arrays, "whitened_")
        return cls(
            describer_id,
            Space.from_arrays(arrays, "rca_"),
            Space.from_arrays(arrays, "first_") if is_whole else whitened,  # the final one would flatter strangers
            whitened,
            Calibration(*arrays["calibration"][:].tolist()) if is_whole else Calibration(),
            Dendrogram.from_arrays(arrays, "dendrogram_"),
            **{name: arrays[name] for name in _PLAIN_ARRAYS},
            find_describer=find_describer,
        )

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Everything but the describer's id, under the names that it has in index.h5."""
        return {
            **self.rca.to_arrays("rca_"),
            **self.first.to_arrays("first_"),
            **self.whitened.to_arrays("whitened_"),
            "calibration": self.calibration.to_array(),
            **self.dendrogram.to_arrays("dendrogram_"),
            **{name: getattr(self, name)[:] for name in _PLAIN_ARRAYS},
        }

    def __len__(self) -> int:
        return len(self.row_at)

    @cached_property
    def describer(self) -> Describer:
        """Looked up on first use, so that an index whose describer is unknown still answers for clips and words."""
        return self.find_describer(self.describer_id)

    @cached_property
    def centroids(self) -> Floats:
        """`cell_centroids` in single precision. Converting them takes longer than comparing a query with them."""
        return np.asarray(self.cell_centroids[:], np.float32)

    def project(self, descriptors: Floats, camera: Ints) -> Projected:
        """Map new clips into the model, which stays as it is.

        `descriptors`, (n, d), are by the model's describer under its casts. `camera`, (n,), is `UNKNOWN_CAMERA` for
        one that the model was not fitted to.
        """
        spaces = self.rca, self.first, self.whitened
        projection = np.hstack([space.projection[:] for space in spaces], dtype=np.float64)
        centres = np.hstack([space.centres[:] for space in spaces], dtype=np.float64)
        widths = [space.centres[:].shape[1] for space in spaces]
        return Projector(self.describer, projection, centres, widths).project(descriptors, camera)

    def shade_shares(self, column: int) -> NDArray[np.uint8]:
        """(n,) by row: one column of the clips' shades, in 255ths."""
        return np.asarray(self.shades[column * len(self) : (column + 1) * len(self)])

    def apart_from(self, rows: Ints) -> Ints:
        """The rows that have a cannot-link to any of `rows`."""
        starts = np.asarray(self.apart_bounds[rows], np.int64)
        return np.asarray(self.apart_rows[ranges(starts, self.apart_bounds[rows + 1] - starts)])


_PLAIN_ARRAYS = [field.name for field in fields(Model) if field.type is Rows]
