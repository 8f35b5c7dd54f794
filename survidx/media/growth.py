"""Tell a file that has grown from other footage under its name, which may well begin with the same picture."""

import hashlib

from survidx.records import Probe, Recording

_SAMPLE_BYTES = 4096
_SHORTER_S = 1.0  # less may be only another estimate of an unfinished file's length
_DATE_LAG_S = 10.0  # by which a file's date may lag behind its last picture
_BUFFERED_S = 60.0  # of footage that a recorder or a share may hold back before it writes


def middle_of(path: str, size_bytes: int) -> str:
    """A hash of some bytes from the middle of a file's first `size_bytes`. Empty if they cannot be read."""
    try:
        with open(path, "rb") as file:
            file.seek(size_bytes // 2)
            return hashlib.sha256(file.read(min(_SAMPLE_BYTES, size_bytes // 2))).hexdigest()[:16]
    except OSError:
        return ""


def still_holds(old: Recording, path: str, now: Probe, mtime_ns: int) -> bool:
    """Whether the file at `path` holds the footage of a recording whose time was only its file's date."""
    grown_s = now.duration_s - old.probe.duration_s
    # A recorder that fills a file of fixed size, or moves its header on closing, changes the middle too.
    has_kept_pace = grown_s > 0 and abs((mtime_ns - old.mtime_ns) / 1e9 - grown_s) < _DATE_LAG_S
    if not old.middle:  # release 1.0.0 kept none
        return grown_s > -_SHORTER_S
    return has_kept_pace or middle_of(path, old.size_bytes) in (old.middle, "")


def has_only_grown(old: Recording, new: Recording) -> bool:
    """Whether a recorder has been adding to the file. One that comes back longer much later may be a new export."""
    grown_s, elapsed_s = new.probe.duration_s - old.probe.duration_s, (new.mtime_ns - old.mtime_ns) / 1e9
    is_longer = grown_s > 0 or (grown_s > -_SHORTER_S and new.size_bytes > old.size_bytes)
    is_whole = bool(old.middle) and middle_of(new.path, old.size_bytes) == old.middle
    return is_longer and elapsed_s < grown_s + _BUFFERED_S and is_whole
