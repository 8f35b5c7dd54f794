"""Bookmarks between runs. Like the rest of the cache, they may be deleted or damaged at no cost but time."""

import time
from collections.abc import Iterator, MutableMapping
from dataclasses import astuple
from pathlib import Path

import numpy as np

from survidx.errors import DamagedIndexError
from survidx.records import Bookmark, Loss
from survidx.store.files import delete, write_atomically
from survidx.store.folder import IndexFolder
from survidx.store.hdf5 import StoredFile, pack_json, to_hdf5
from survidx.trouble import MachineTroubleError

KEPT_S = 3600.0  # a file that has not grown for this long is done


class StoredBookmarks(MutableMapping[str, Bookmark]):
    def __init__(self, folder: IndexFolder) -> None:
        self._folder = folder

    def __getitem__(self, name: str) -> Bookmark:
        try:
            stored = StoredFile.open(self._path(name))
            until_s, losses, footage = stored.json("about_json")
            return Bookmark(until_s, stored["state"][:].tobytes(), tuple(Loss(*loss) for loss in losses), footage)
        except (DamagedIndexError, MachineTroubleError):
            raise KeyError(name) from None

    def __setitem__(self, name: str, mark: Bookmark) -> None:
        about = pack_json([mark.until_s, list(map(astuple, mark.losses)), mark.footage])
        write_atomically(self._path(name), to_hdf5({"about_json": about, "state": np.frombuffer(mark.state, np.uint8)}))

    def __delitem__(self, name: str) -> None:
        delete(self._path(name))

    def __iter__(self) -> Iterator[str]:
        return (path.stem for path in list(self._folder.cache.glob("[!.]*.bookmark")))

    def __len__(self) -> int:
        return len(list(iter(self)))

    def clear(self) -> None:
        for name in self:
            del self[name]

    def drop_old(self) -> None:
        for name in self:
            if time.time() - self._path(name).stat().st_mtime > KEPT_S:
                del self[name]

    def _path(self, name: str) -> Path:
        return self._folder.cache / f"{name}.bookmark"
