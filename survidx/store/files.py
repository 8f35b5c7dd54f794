"""The only code that commits to disk: whole files atomically, and lines by appending."""

import json
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from survidx.system import patiently, sync_file, sync_folder
from survidx.trouble import unwritable

UNFINISHED_SUFFIX = ".unfinished"
_BLOCK_BYTES = 4096


def _private(path: str, flags: int) -> int:
    """An opener for `open` that creates files for their owner only."""
    return os.open(path, flags, 0o600)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """Turn an `OSError` into one line that names the file and the remedy."""
    try:
        yield
    except OSError as error:
        raise unwritable(path, error) from None


def write_atomically(path: Path, content: bytes | memoryview) -> None:
    """Replace a file, such that after a crash at any moment it holds either its old content or all of the new."""
    aside = path.with_name(f"{path.name}.{os.getpid()}{UNFINISHED_SUFFIX}")  # a watcher's fit fills the cache too
    with _writing(path):
        try:
            path.parent.mkdir(mode=0o700, exist_ok=True)
            with open(aside, "wb", opener=_private) as file:
                file.write(content)
                file.flush()
                sync_file(file.fileno())
            patiently(os.replace, aside, path)
        finally:
            aside.unlink(missing_ok=True)
        sync_folder(path.parent)


def move_into_place(new: Path, old: Path) -> None:
    """Replace a file by one that was written atomically."""
    with _writing(old):
        patiently(os.replace, new, old)
        sync_folder(old.parent)


def delete(path: Path) -> None:
    """Delete a file that others may be reading, if it is there."""
    patiently(path.unlink, missing_ok=True)


def append_line(path: Path, entry: dict[str, Any]) -> None:
    """Add one JSON line that ends in its own checksum. The caller keeps other writers away."""
    body = json.dumps(entry)[:-1].encode()
    with _writing(path), open(path, "ab+", buffering=0, opener=_private) as file:
        file.seek(0)
        content = file.readall()
        tail = content.rpartition(b"\n")[2]
        if _is_torn(tail):
            file.truncate(len(content) - len(tail))
        line = (b"\n" if tail and not _is_torn(tail) else b"") + body + _seal(body) + b"\n"
        while line:
            line = line[file.write(line) :]
        sync_file(file.fileno())
        sync_folder(path.parent)


def overwrite_line(path: Path, entry: dict[str, Any]) -> None:
    """Make one checksummed JSON line the whole of a disposable file. A reader may find it damaged meanwhile.

    The file is one block that is written in place, so this goes on working when the disk is full.
    """
    body = json.dumps(entry)[:-1].encode()
    with _writing(path), open(path, "wb", opener=lambda name, flags: _private(name, flags & ~os.O_TRUNC)) as file:
        file.write((body + _seal(body)).ljust(_BLOCK_BYTES - 1) + b"\n")
        file.truncate()


def replace_lines(path: Path, objects_json: Sequence[str], damaged: Sequence[bytes] = ()) -> None:
    """Replace a file atomically by these JSON objects, each with its checksum, after any `damaged` lines."""
    bodies = [text[:-1].encode() for text in objects_json]
    write_atomically(path, b"".join(line + b"\n" for line in (*damaged, *(body + _seal(body) for body in bodies))))


def read_lines(path: Path) -> tuple[list[bytes], list[bytes]]:
    """Return the lines that pass their checksum, and those that fail it. An unfinished last line is in neither."""
    *lines, tail = patiently(path.read_bytes).split(b"\n") if path.exists() else [b""]
    sound: list[bytes] = []
    damaged: list[bytes] = []
    for line in filter(None, map(bytes.strip, lines if _is_torn(tail) else [*lines, tail])):
        (sound if line.endswith(_seal(line[:-_SEAL_BYTES])) else damaged).append(line)
    return sound, damaged


def set_damaged_lines_aside(path: Path) -> None:
    """Move lines that fail their checksum to a file beside this one, where they can still be read."""
    sound, damaged = read_lines(path)
    if damaged:
        aside = path.with_suffix(".damaged")
        write_atomically(aside, (aside.read_bytes() if aside.exists() else b"") + b"\n".join([*damaged, b""]))
        write_atomically(path, b"".join(line + b"\n" for line in sound))


def _seal(body: bytes) -> bytes:
    """The end of a JSON line: the checksum of `body`, and the closing brace."""
    return b', "crc32": "%08x"}' % zlib.crc32(body)


_SEAL_BYTES = len(_seal(b""))


def _is_torn(tail: bytes) -> bool:
    """Whether the bytes after the last newline are an append that stopped before its checksum was whole."""
    start = tail.rfind(b', "crc32": "')
    return bool(tail) and (start < 0 or len(tail) - start < _SEAL_BYTES)
