"""Keep one watcher running under cron, which knows no services: it starts one every minute, and all but one give way.

The one holds a lock on a file with its process id. No child inherits such a lock and it dies with its process, so
the id is never a stranger's while the file is locked.
"""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from survidx.errors import SurvidxError
from survidx.system import ask_to_stop, lock_for_life
from survidx.trouble import unwritable

STOP_TIMEOUT_S = 20
_PAUSE_S = 0.1


def run_unless_running(pid_file: Path, words: Sequence[str]) -> None:
    """Become the survidx command in `words`, or return at once if another holds `pid_file`."""
    with _opened(pid_file) as file:
        if lock_for_life(file.fileno()):
            file.truncate(0)
            with suppress(OSError):  # a full disk is the watcher's to report
                file.write(b"%d\n" % os.getpid())
            os.set_inheritable(file.fileno(), True)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # cron would hoard months of it for one mail
            os.execv(sys.executable, [sys.executable, "-m", "survidx", *words])


def stop_running(pid_file: Path) -> None:
    """Ask the holder of `pid_file` to stop, if there is one, and wait until it has."""
    if not pid_file.exists():
        return
    with _opened(pid_file) as file:
        for pauses in range(round(STOP_TIMEOUT_S / _PAUSE_S)):
            if lock_for_life(file.fileno()):
                return
            if pauses == 1:  # by now one that had only just started has written its id
                with suppress(ValueError):
                    ask_to_stop(int(pid_file.read_bytes()))
            time.sleep(_PAUSE_S)
    raise SurvidxError(f"{pid_file}: the watcher has not stopped in {STOP_TIMEOUT_S} s; kill the process named there")


def _opened(pid_file: Path) -> BinaryIO:
    try:
        pid_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return pid_file.open("ab+", buffering=0)
    except OSError as error:
        raise unwritable(pid_file, error) from None
