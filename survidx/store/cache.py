"""Arrays computed from a segment. Any of them may be deleted or damaged at no cost but time."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from survidx.errors import DamagedIndexError
from survidx.store.files import delete, write_atomically
from survidx.store.folder import IndexFolder
from survidx.store.hdf5 import Arrays, StoredFile, to_hdf5
from survidx.trouble import MachineTroubleError


class Cache:
    """Each entry is a file of named arrays, found by a segment's name and a key."""

    def __init__(self, folder: IndexFolder) -> None:
        self._folder = folder
        self._used: set[Path] = set()

    def get(self, segment: str, key: str, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        """The one array stored for this segment and key. If it is missing or damaged, compute and store it."""
        if (stored := self.read(segment, key, ["values"])) is None:
            self.write(segment, key, stored := {"values": compute()})
        return stored["values"]

    def has(self, segment: str, key: str) -> bool:
        return self._use(segment, key).exists()

    def read(self, segment: str, key: str, names: Sequence[str]) -> Arrays | None:
        """These arrays of an entry, or None if it is missing, damaged or unreadable."""
        try:
            stored = StoredFile.open(self._use(segment, key))
            return {name: np.asarray(stored[name][:]) for name in names}
        except (DamagedIndexError, MachineTroubleError, KeyError):
            return None

    def write(self, segment: str, key: str, arrays: Arrays) -> None:
        write_atomically(self._use(segment, key), to_hdf5(arrays))

    def segments_with(self, key: str) -> set[str]:
        return {path.name.partition(".")[0] for path in self._folder.cache.glob(f"*.{key}.h5")}

    def drop_unused(self, spared_prefix: str | None = None) -> None:
        """Delete the entries that this object was never asked for, but for those whose key has `spared_prefix`."""
        spared = set(self._folder.cache.glob(f"*.{spared_prefix}*.h5")) if spared_prefix else set()
        for path in set(self._folder.cache.glob("*.h5")) - self._used - spared:
            delete(path)

    def _use(self, segment: str, key: str) -> Path:
        path = self._folder.cache / f"{segment}.{key}.h5"
        self._used.add(path)
        return path
