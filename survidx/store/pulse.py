"""The watcher's sign of life, for `status` and the page. It is disposable: nothing is decided from it."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, fields

from survidx.errors import SurvidxError
from survidx.store.files import overwrite_line, read_lines
from survidx.store.folder import IndexFolder

PULSE_S = 15.0  # a living watcher writes at least this often
PULSE_FILE = "watch.json"
_TROUBLE_LETTERS = 300  # which fit the file's one block, however they are escaped
_READS = 3  # one may meet a write halfway


@dataclass(frozen=True)
class Pulse:
    at_utc_s: float
    caught_up_utc_s: float | None  # all that was on the disks at this moment is searchable; None until first caught up
    is_learning: bool
    trouble: str  # one line, such as a full or missing disk
    is_stopped: bool  # cleanly, so no further pulse is due


def write_pulse(folder: IndexFolder, pulse: Pulse) -> None:
    """Never raises for the disk's sake: a pulse that cannot be written grows old, which tells as much."""
    with suppress(SurvidxError):
        overwrite_line(folder.path / PULSE_FILE, asdict(pulse) | {"trouble": pulse.trouble[:_TROUBLE_LETTERS]})


def read_pulse(folder: IndexFolder) -> Pulse | None:
    """The last pulse, or None if there is none or it is damaged."""
    for _ in range(_READS):
        with suppress(OSError, IndexError, KeyError):
            stored = json.loads(read_lines(folder.path / PULSE_FILE)[0][0])
            return Pulse(*(stored[field.name] for field in fields(Pulse)))
    return None
