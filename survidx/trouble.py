"""Tell the machine's trouble from a file's. The first passes, so nothing may be concluded from it or stored."""

import errno
import os
import re
import sys

from survidx.errors import SurvidxError, UnreadableFileError
from survidx.system import command_line, may_be_held_open

OUT_OF_MEMORY = "the machine ran out of memory; free some, or use fewer --workers"

_SPARE_BYTES = 128 << 20  # more than the largest picture; with less to spare, no library's complaint is believed
# The words of OpenCV, C++, ONNX Runtime, HDF5, libheif, the loader and `threading`, which have no common class.
_MEMORY_WORDS = re.compile(
    r"insufficient memory|bad.alloc|(failed to|unable to|cannot) allocate|memory allocation (failed|error)"
    r"|out of memory|failed to map segment|can't start new thread",
    re.IGNORECASE,
)
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class MachineTroubleError(UnreadableFileError):
    """A file cannot be read for now, for want of memory, a working disk or a permission. It may well be sound."""


def is_out_of_memory(error: BaseException | None = None) -> bool:
    """Whether the error says so, or memory is short at this moment.

    The second is needed since decoders that fail to allocate often report invalid data.
    """
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return True
    try:
        bytes(_SPARE_BYTES)  # asked for and never touched, which takes microseconds
    except MemoryError:
        return True
    return bool(_MEMORY_WORDS.search(str(error)))


def raise_if_out_of_memory(error: BaseException | None = None) -> None:
    """Call this before putting a library's complaint down to damage."""
    if is_out_of_memory(error):
        raise MemoryError from error


def unreadable(path: str, error: OSError | MemoryError) -> MachineTroubleError:
    """Reword the operating system's refusal to read."""
    if isinstance(error, MemoryError) or error.errno == errno.ENOMEM:
        return MachineTroubleError(path, OUT_OF_MEMORY)
    if isinstance(error, FileNotFoundError):
        return MachineTroubleError(path, "does not exist; check the path, and that its disk is mounted")
    if isinstance(error, PermissionError):
        return MachineTroubleError(path, "permission denied; give this user the right to read it")
    return MachineTroubleError(path, f"cannot be read ({cause_of(error)}); check the path and its disk")


def unwritable(path: str | os.PathLike[str], error: OSError) -> SurvidxError:
    """Reword the operating system's refusal to write."""
    return SurvidxError(f"{path}: cannot be written ({cause_of(error)}); {remedy_for(error)}, and try again")


def cause_of(error: OSError) -> str:
    """The operating system's words, without what a library has added to them."""
    return os.strerror(error.errno) if error.errno and error.errno > 0 else str(error)


def remedy_for(error: OSError) -> str:
    """What to do about the operating system's refusal."""
    if error.errno in _FULL:
        return "make room on its disk"
    if error.errno == errno.EROFS:
        return "mount its disk for writing, or use another"
    if may_be_held_open(error):
        return "close any program that has it open, or check its permissions"
    return "free some memory" if error.errno == errno.ENOMEM else "check its disk and permissions"


def how_to_install(extra: str) -> str:
    """The remedy for a missing extra: a command that works from any folder, however survidx was installed.

    It names the libraries and not `survidx[extra]`, which pip might look for among strangers' packages.
    """
    from importlib.metadata import distributions
    from importlib.util import find_spec

    listed = (line.partition(";") for own in distributions(name="survidx") for line in own.requires or ())
    needed = dict.fromkeys(library.strip() for library, _, when in listed if f'"{extra}"' in when)
    installer = (
        [sys.executable, "-m", "pip", "install"] if find_spec("pip") else ["uv", "pip", "install", "-p", sys.executable]
    )
    return f"install the extra survidx[{extra}] with `{command_line([*installer, *(needed or [f'.[{extra}]'])])}`"
