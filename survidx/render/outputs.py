"""Files that the user asks for. They never take the place of footage or of an input."""

import os
from collections.abc import Iterable
from pathlib import Path

from survidx.errors import SurvidxError
from survidx.records import PathLike
from survidx.system import name_fault
from survidx.trouble import unwritable


def writable(path: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """The path to write to. Raises `SurvidxError` if its folder is missing or it is one of the `inputs`."""
    out = Path(os.path.expanduser(path))
    if fault := name_fault(out.name):
        raise SurvidxError(f"{out}: {fault}; choose another")
    if not out.parent.is_dir() or out.is_dir():
        raise SurvidxError(f"{out}: cannot be written; name a file in a folder that exists")
    if out.exists() and any(os.path.exists(other) and out.samefile(other) for other in inputs):
        raise SurvidxError(f"{out}: this is an input, and would be overwritten; choose another name")
    return out


def write_output(path: Path, content: bytes) -> None:
    """Write a file that was made in memory, so that a failure is the disk's alone. No half of it is left behind."""
    try:
        with open(path, "wb") as file:
            try:
                file.write(content)
                file.flush()
            except OSError:
                if path.is_file():
                    path.unlink()
                raise
    except OSError as error:
        raise unwritable(path, error) from None
