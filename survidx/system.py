"""All that differs between Linux, macOS and Windows. No other module asks which system it runs on."""

import errno
import math
import os
import re
import shlex
import signal
import sys
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import ParamSpec, TypeVar

if sys.platform != "win32":
    import fcntl

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Windows neither replaces nor deletes a file that is open. FILE_SHARE_DELETE would not help `os.replace`, only a
# rename with POSIX semantics, which not every file system has.
OPEN_FILES_BLOCK_WRITERS = sys.platform == "win32"
HAS_UNIX_SCHEDULERS = sys.platform != "win32"
OWN_SCHEDULER = {"win32": "Task Scheduler", "darwin": "launchd"}.get(sys.platform, "this system's scheduler")

_RETRIES, _RETRY_PAUSE_S = 100, 0.05
_INTERRUPTIBLE_S = 0.25
_NICENESS = 10
_LITTER = frozenset(
    {"@eadir", "@recycle", "@recently-snapshot", "#recycle", "#snapshot", "$recycle.bin", "lost+found", "__macosx"}
    | {"system volume information", "thumbs.db", "desktop.ini", ".ds_store"}
)
_NOT_ON_WINDOWS = r'(?is).*[<>:"|?*\0-\x1f].*|.*[^.].*[. ]|(con|prn|aux|nul|(com|lpt)[1-9¹²³]) *(\..*)?'


# Folders and names


def data_folder() -> Path:
    """Where the user's programs keep their data. It may begin with `~`."""
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or "~/AppData/Local")
    if sys.platform == "darwin":
        return Path("~/Library/Application Support")
    return Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share")


def caches_folder() -> Path:
    """Where the user's programs keep what they can fetch again. It may begin with `~`."""
    usual = {"win32": data_folder(), "darwin": "~/Library/Caches"}.get(sys.platform, "~/.cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or str(usual))


def is_litter(name: str) -> bool:
    """Whether a desktop or a NAS keeps a file or folder of this name for itself. Disks carry those to any system."""
    return name.startswith("._") or name.lower() in _LITTER


def name_fault(name: str, platform: str = sys.platform) -> str:
    """Why no new file can have this name, or nothing. Windows takes `14:10.jpg` for a hidden part of a file `14`."""
    if platform == "win32" and re.fullmatch(_NOT_ON_WINDOWS, name):
        return 'Windows allows no name with < > : " | ? *, with a dot or space at its end, or of a device such as CON'
    return ""


def absolute(path: str | os.PathLike[str]) -> str:
    """The absolute path, with links unresolved. Where case and accents can be typed in many ways, it is the disk's."""
    typed = on_disk = os.path.abspath(os.path.expanduser(path))
    if sys.platform == "win32":
        with suppress(OSError):
            on_disk = os.path.realpath(typed)
    elif sys.platform == "darwin":
        with suppress(OSError), _descriptor(typed) as descriptor:
            on_disk = os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return on_disk if _folded(on_disk) == _folded(typed) else typed


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def command_line(words: Iterable[str]) -> str:
    """The words as they are typed into this system's shell."""
    if sys.platform == "win32":
        return " ".join(word if re.fullmatch(r"[\w:\\./-]+", word) else f'"{word}"' for word in words)
    return shlex.join(words)


def zone_name() -> str:
    """The name of the machine's time zone, as far as it tells one. Windows does not."""
    setting = os.environ.get("TZ", "/etc/localtime").lstrip(":")
    return os.path.realpath(setting).partition("/zoneinfo/")[2] if setting.startswith("/") else setting


def utc_offset_s(utc_s: float) -> int:
    """The machine's offset at a moment. Windows knows none before 1970 or after 3000, so the nearest stands in."""
    nearest = datetime.fromtimestamp(min(max(utc_s, 86_400), 32e9), UTC)
    return round((nearest.astimezone().utcoffset() or timedelta()).total_seconds())


# Files


def patiently(change: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    """Replace, delete or read a file, waiting a few seconds for a reader, a writer or a virus scanner in the way."""
    for _ in range(_RETRIES if OPEN_FILES_BLOCK_WRITERS else 0):
        with suppress(PermissionError):
            return change(*args, **kwargs)
        time.sleep(_RETRY_PAUSE_S)
    return change(*args, **kwargs)


def may_be_held_open(error: OSError) -> bool:
    """Whether a refusal may be down to another program that has the file open."""
    return OPEN_FILES_BLOCK_WRITERS and isinstance(error, PermissionError)


def sync_file(descriptor: int) -> None:
    """Have what was written survive a power cut."""
    if sys.platform == "darwin":  # whose `fsync` leaves it in the drive's cache
        with suppress(OSError):  # shares may refuse
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    """Have a new or renamed file's name survive a power cut, where the system and the disk offer that."""
    if sys.platform != "win32":
        try:
            with _descriptor(folder) as descriptor:
                os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise


def lock_for_life(descriptor: int) -> bool:
    """Lock a file unless another process has. The lock outlasts `exec`, and no child inherits it. For cron only."""
    if sys.platform != "win32":
        with suppress(BlockingIOError, PermissionError):
            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False


def is_broken_pipe(error: OSError) -> bool:
    """Whether the error comes of nobody reading the output any more, as under `| head`."""
    if sys.platform == "win32" and error.errno == errno.EINVAL:  # which has many other causes
        try:
            os.write(sys.stdout.fileno(), b"\n")
        except OSError:
            return True
    return isinstance(error, BrokenPipeError)


if sys.platform != "win32":

    @contextmanager
    def _descriptor(path: str | Path) -> Iterator[int]:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            yield descriptor
        finally:
            os.close(descriptor)


# Processes


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def lower_priority() -> None:
    """Have this process give way to others."""
    if sys.platform == "win32":
        import ctypes

        this_process, below_normal = ctypes.c_void_p(-1), 0x4000
        ctypes.windll.kernel32.SetPriorityClass(this_process, below_normal)
    else:
        os.nice(_NICENESS)


def has_crashed(status: int) -> bool:
    """Whether a process with this exit status ended as a file can end a decoder, and was not killed or starved."""
    if sys.platform == "win32":
        # A breakpoint, a bad address or instruction, division by zero, a broken stack or heap, and `abort`.
        return status in (0x80000003, 0xC0000005, 0xC000001D, 0xC0000094, 0xC00000FD, 0xC0000374, 0xC0000409, 3)
    return -status in (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGILL, signal.SIGBUS, signal.SIGTRAP)


def ask_to_stop(process_id: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(process_id, signal.SIGTERM)


def interrupt_when_asked_to_stop() -> None:
    """Have a shutdown, or Ctrl-Break on Windows, end this process as Ctrl-C does."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, signal.default_int_handler)


def ignore_keys() -> None:
    """Leave Ctrl-C and Ctrl-Break, which reach all processes of a terminal, to the parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, signal.SIG_IGN)


def wait_interruptibly(has_come: Callable[[float], object], timeout_s: float = math.inf) -> None:
    """Wait by `has_come(seconds)`, such as `Event.wait`, in steps: on Windows Ctrl-C ends no wait for a thread."""
    until_s = time.monotonic() + timeout_s
    while (left_s := until_s - time.monotonic()) > 0 and not has_come(min(left_s, _INTERRUPTIBLE_S)):
        pass
