"""Which file is which: the same recording grown or moved, a copy of another, or a new one."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from survidx.pipeline.digest import unused_digest
from survidx.pipeline.placing import stamp_of
from survidx.pipeline.tasks import crop_images
from survidx.records import Recording
from survidx.settings import Settings

SAME_START_S = 2.0


def identify(
    unchanged: Sequence[Recording], fresh: Sequence[Recording], absent: Sequence[Recording], settings: Settings
) -> list[Recording]:
    """Give ids to the `fresh` files, mark copies, and keep the `absent` recordings that nothing succeeds."""
    # Nothing was indexed from an unreadable file or a copy, so there is nothing to remember.
    gone = {r.id: r for r in absent if r.probe.opening and not r.copy_of}
    by_opening = defaultdict(list)
    for recording in gone.values():
        by_opening[recording.probe.opening].append(recording)

    def inherit(new: Recording, same_path: bool) -> Recording:
        for old in by_opening.get(new.probe.opening, ()):
            if old.id in gone and (old.path == new.path if same_path else _is_moved(old, new, settings)):
                del gone[old.id]
                is_same = old.version == new.version or (old.sha256 and old.sha256 == new.sha256)
                return replace(new, id=old.id, version=old.version if is_same else new.version)
        return new

    present = [*unchanged, *(inherit(recording, same_path=True) for recording in fresh)]
    present = [inherit(r, same_path=False) if r.copy_of or not r.id else r for r in present]
    present = _with_copies_marked(present)

    taken = {recording.id for recording in present} | set(gone)
    named = [
        r if r.id else replace(r, id=unused_digest(taken, os.path.basename(r.path), r.probe.opening))
        for r in sorted(present, key=lambda r: (bool(r.copy_of), r.path))
    ]
    named += [replace(r, is_present=False) if r.is_present else r for r in gone.values()]
    return sorted(named, key=lambda recording: (recording.path, recording.id))


def _is_moved(old: Recording, new: Recording, settings: Settings) -> bool:
    """Both open with the same picture, which a camera that films a test card can do all day."""
    if new.copy_of:
        return new.sha256 == old.sha256
    if old.is_crops or old.version == new.version:
        return True
    before, now = stamp_of(old, settings), stamp_of(new, settings)
    if before.source == "file-date":
        same_name = os.path.basename(old.path) == os.path.basename(new.path)
        is_finished = os.path.dirname(old.path) == os.path.dirname(new.path) and new.size_bytes > old.size_bytes
        return same_name or is_finished
    return abs(before.clock_s - now.clock_s) <= SAME_START_S


def _with_copies_marked(recordings: Sequence[Recording]) -> list[Recording]:
    alike = defaultdict(list)
    for recording in recordings:
        alike[recording.size_bytes, recording.probe.opening or recording.path].append(recording)
    marked = []
    for group in alike.values():
        if len(group) > 1:
            group = sorted((r if r.sha256 else replace(r, sha256=_sha256(r)) for r in group), key=_claim_to_be_original)
        originals: dict[str, str] = {}
        for recording in group:
            original = originals.setdefault(recording.sha256 or recording.path, recording.path)
            copy_of = "" if original == recording.path else original
            marked.append(recording if recording.copy_of == copy_of else replace(recording, copy_of=copy_of))
    return marked


def _claim_to_be_original(recording: Recording) -> tuple[bool, bool, int, str]:
    """The one that is already indexed keeps its place, so that ids and feedback stay."""
    is_indexed = bool(recording.id) and not recording.copy_of
    return not is_indexed, os.path.realpath(recording.path) != recording.path, recording.mtime_ns, recording.path


def _sha256(recording: Recording) -> str:
    total = hashlib.sha256()
    try:
        for path in crop_images(recording.path) if recording.is_crops else [recording.path]:
            with open(path, "rb") as file:
                hashlib.file_digest(file, lambda: total)
    except OSError:
        return ""
    return total.hexdigest()
