"""HDF5 files of named arrays, in which every byte that is read has passed a checksum."""

import atexit
import errno
import io
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import h5py
import numpy as np
from numpy.typing import NDArray

from survidx import system
from survidx.errors import DamagedIndexError, SurvidxError
from survidx.trouble import MachineTroubleError, is_out_of_memory, unreadable

FORMAT_VERSION = 2
CHUNK_BYTES = 16_384  # small, since a query reads scattered rows and each costs a whole chunk

_READ_AHEAD_BYTES = 16 * CHUNK_BYTES

Arrays = Mapping[str, NDArray[Any]]

_read_through_python = WeakValueDictionary[int, h5py.File]()  # by id, since a damaged file has no hash


def to_hdf5(arrays: Arrays, user_block_bytes: int = 0) -> memoryview:
    """The bytes of an HDF5 file of these arrays. Built in memory, since libhdf5 does not recover from a full disk."""
    content = io.BytesIO()
    # This library version checksums the headers and chunk indexes; fletcher32 covers the data.
    with h5py.File(content, "w", libver=("v110", "v110"), userblock_size=user_block_bytes) as file:
        file.attrs["format_version"] = FORMAT_VERSION
        for name, array in arrays.items():
            if array.size:
                rows = min(len(array), max(1, CHUNK_BYTES * len(array) // array.nbytes))
                packing = "gzip" if "json" in name else None
                file.create_dataset(
                    name, data=array, chunks=(rows, *array.shape[1:]), fletcher32=True, compression=packing
                )
            else:
                file.create_dataset(name, shape=array.shape, dtype=array.dtype)
    return content.getbuffer()


def pack_json(value: Any) -> NDArray[np.uint8]:
    """A value as JSON bytes. HDF5's own strings have no checksum, and cannot hold a file name that is not UTF-8."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def pack_blobs(name: str, blobs: Sequence[bytes]) -> Arrays:
    """Byte strings as two arrays, which `StoredFile.blobs` reads back."""
    return {f"{name}/bytes": np.frombuffer(b"".join(blobs), np.uint8), f"{name}/bounds": bounds_of(blobs)}


def bounds_of(groups: Sequence[Any]) -> NDArray[np.int64]:
    """Once the groups are joined end to end, group i is `bounds[i]:bounds[i + 1]`."""
    return np.cumsum([0, *map(len, groups)], dtype=np.int64)


def damaged(path: Path, cause: str = "is damaged") -> DamagedIndexError:
    """The error to raise for a damaged file of the index, with the remedy."""
    return DamagedIndexError(f"{path}: {cause}; run `survidx check --repair`")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Turn h5py's errors into one line that names the file and the remedy."""
    try:
        yield
    except FileNotFoundError:
        raise damaged(path, "is missing") from None
    except PermissionError:
        raise MachineTroubleError(str(path), "permission denied; run survidx as the index's owner") from None
    except (OSError, KeyError, RuntimeError) as error:
        if is_out_of_memory(error):
            raise unreadable(str(path), MemoryError()) from None
        # HDF5 quotes the system's refusal, whatever h5py raises. A damaged address gives EINVAL.
        if (refusal := re.search(r"(?:errno = |^\[Errno )(\d+)", str(error))) and int(refusal[1]) not in (
            0,
            errno.EINVAL,
        ):
            raise unreadable(str(path), OSError(int(refusal[1]), "")) from None
        raise damaged(path) from None


class _Reopened(io.RawIOBase):
    """A file that never changes, and is open only during each read."""

    def __init__(self, path: Path) -> None:
        self._path, self._size, self._at = path, path.stat().st_size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def readinto(self, buffer: Any, /) -> int:
        with system.patiently(io.FileIO, self._path) as file:
            file.seek(self._at)
            count = file.readinto(buffer)
        self._at += count
        return count


def _opened(path: Path, never_changes: bool) -> h5py.File:
    """The file as it is now. Its reader keeps nobody from replacing or deleting it."""
    cache = {"rdcc_nbytes": 8 * CHUNK_BYTES}
    if system.OPEN_FILES_BLOCK_WRITERS:
        source: io.BufferedIOBase
        if never_changes:
            source = io.BufferedReader(_Reopened(path), _READ_AHEAD_BYTES)
        else:
            source = io.BytesIO(system.patiently(path.read_bytes))
        file = h5py.File(source, "r", **cache)
        _read_through_python[id(file)] = file
        return file
    try:
        return h5py.File(path, "r", **cache)  # as the caller's own h5py would: a process cannot lock in two ways
    except OSError as error:
        if "lock" not in str(error):
            raise
        return h5py.File(path, "r", locking=False, **cache)  # shares may refuse a lock, and none is needed


@atexit.register
def _close_before_python_ends() -> None:
    """HDF5 would close these afterwards, and crash in calling Python."""
    for file in list(_read_through_python.values()):
        file.close()


class StoredArray:
    """A dataset that reads only the chunks it is asked for. `[:]` or much use reads it whole, once."""

    def __init__(self, dataset: h5py.Dataset, file: h5py.File, path: Path) -> None:
        self._dataset, self._file, self._path = dataset, file, path  # `file` stays among `_read_through_python`
        self._length: int = len(dataset)
        self._chunk_rows: int = (dataset.chunks or [1])[0]
        self._whole: NDArray[Any] | None = None
        self._chunks_gathered = 0

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, rows: Any, /) -> Any:
        with _reading(self._path):
            is_everything = isinstance(rows, slice) and rows == slice(None)
            if self._whole is None and (is_everything or self._length <= self._chunk_rows):
                self._whole = self._dataset[()]
                self._whole.flags.writeable = False
            if self._whole is not None:
                is_numbers = isinstance(rows, np.ndarray) and rows.dtype.kind == "i"
                return self._whole.take(rows, axis=0) if is_numbers else self._whole[rows]  # `take` is far quicker
            if isinstance(rows, slice | int | np.integer):
                return self._dataset[rows]
            return self._gather(np.asarray(rows, np.int64))

    def _gather(self, rows: NDArray[np.int64]) -> NDArray[Any]:
        """Read scattered rows, with one read for each run of neighbouring chunks."""
        rows, size = np.where(rows < 0, rows + self._length, rows), self._chunk_rows
        chunk_of, is_needed = rows // size, np.zeros(math.ceil(self._length / size), bool)
        is_needed[chunk_of] = True
        if not rows.size:
            return np.zeros((*rows.shape, *self._dataset.shape[1:]), self._dataset.dtype)
        self._chunks_gathered += int(np.count_nonzero(is_needed))
        if 2 * self._chunks_gathered > len(is_needed):  # by now, reading it whole would have cost no more
            return np.asarray(self[:].take(rows, axis=0))
        runs = size * np.flatnonzero(np.diff(is_needed, prepend=False, append=False)).reshape(-1, 2)
        read = np.concatenate([self._dataset[start:stop] for start, stop in runs.tolist()])
        return np.asarray(read.take(rows - size * np.cumsum(~is_needed)[chunk_of], axis=0))


class StoredFile(Mapping[str, StoredArray]):
    """The arrays of one file or of one of its groups. The file closes when the last of them is dropped."""

    def __init__(self, group: h5py.Group, file: h5py.File, path: Path) -> None:
        self._group, self._file, self.path = group, file, path
        self._opened: dict[str, StoredArray] = {}
        self._groups: dict[str, StoredFile] = {}

    @classmethod
    def open(cls, path: Path, never_changes: bool = False) -> "StoredFile":
        """Open a file for reading, and refuse one of a newer format.

        It reads as it was even after it has been replaced. One that `never_changes` may instead turn out missing.
        """
        with _reading(path):
            file = _opened(path, never_changes)
            version = file.attrs["format_version"]
        if version > FORMAT_VERSION:
            raise SurvidxError(
                f"{path}: written by a newer survidx (format {version}, this one reads {FORMAT_VERSION}); "
                "upgrade survidx"
            )
        return cls(file, file, path)

    def __getitem__(self, name: str) -> StoredArray:
        if name not in self._opened:
            with _reading(self.path):
                if name in self._group:
                    self._opened[name] = StoredArray(self._group[name], self._file, self.path)
        return self._opened[name]

    def __iter__(self) -> Iterator[str]:
        names: list[str] = []
        with _reading(self.path):
            self._group.visititems(lambda name, item: names.append(name) if isinstance(item, h5py.Dataset) else None)
        return iter(names)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def group(self, name: str) -> "StoredFile":
        if name not in self._groups:
            with _reading(self.path):
                self._groups[name] = StoredFile(self._group[name], self._file, self.path)
        return self._groups[name]

    def json(self, name: str) -> Any:
        """The value that `pack_json` stored under this name."""
        return json.loads(self[name][0 : len(self[name])].tobytes())

    def blobs(self, name: str, start: int = 0, stop: int | None = None) -> list[bytes]:
        """Byte strings `start` to `stop` of those that `pack_blobs` stored under this name."""
        bounds = self[f"{name}/bounds"][start : None if stop is None else stop + 1]
        content = self[f"{name}/bytes"][bounds[0] : bounds[-1]].tobytes()
        ends = (bounds - bounds[0]).tolist()
        return [content[ends[i] : ends[i + 1]] for i in range(len(ends) - 1)]
