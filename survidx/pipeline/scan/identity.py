"""Tell whether a file is a known recording that grew or moved, a copy of another, or new."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from survidx.media.growth import has_only_grown, middle_of, still_holds
from survidx.pipeline.digest import unused_digest
from survidx.pipeline.scan.placing import stamp_of
from survidx.pipeline.workers.tasks import crop_images
from survidx.records import Recording, Stamp
from survidx.settings import Settings

SAME_START_S = 60.0  # two readings of one file's start may differ by this, as it grows


def identify(
    unchanged: Sequence[Recording], fresh: Sequence[Recording], absent: Sequence[Recording], settings: Settings
) -> list[Recording]:
    """Give ids to the `fresh` files, mark copies, and keep the `absent` recordings that nothing succeeds."""
    # Nothing was indexed from an unreadable file or a copy, so there is nothing to remember.
    gone = {r.id: r for r in absent if r.probe.opening and not r.copy_of}
    gone_from = {(r.path, r.probe.opening): r for r in sorted(gone.values(), key=lambda r: r.is_present)}

    def heir(new: Recording, candidates: Iterable[Recording | None]) -> Recording:
        """`new` with the id of the first candidate that is still unclaimed, or unchanged if there is none."""
        for old in candidates:
            if old and old.id in gone and (successor := _succeeding(old, new, settings)):
                del gone[old.id]
                return successor
        return new

    sampled = (r if r.is_crops or r.unreadable else replace(r, middle=middle_of(r.path, r.size_bytes)) for r in fresh)
    present = [*unchanged, *(heir(new, [gone_from.get((new.path, new.probe.opening))]) for new in sampled)]
    homeless = {recording.probe.opening for recording in present if recording.copy_of or not recording.id}
    gone_with = defaultdict(list)
    for old in (old for old in gone.values() if old.probe.opening in homeless):
        for trait in _traits(old, settings):
            gone_with[old.probe.opening, trait].append(old)

    def forebears(new: Recording) -> Iterator[Recording]:
        """Yield the absent recordings that `new` may be, moved or renamed."""
        for trait in _traits(new, settings) if gone_with else ():
            for old in gone_with.get((new.probe.opening, trait), ()):
                if trait[0] != "folder" or new.size_bytes > old.size_bytes:
                    yield old

    present = [heir(r, forebears(r)) if r.copy_of or not r.id else r for r in present]
    present = _with_copies_marked(present)

    taken = {recording.id for recording in present} | set(gone)

    def new_id(new: Recording) -> str:
        # Cameras share file names, and only the path tells their unreadable files apart.
        return unused_digest(taken, os.path.basename(new.path) if new.probe.opening else new.path, new.probe.opening)

    in_order = sorted(present, key=lambda recording: (bool(recording.copy_of), recording.path))
    named = [recording if recording.id else replace(recording, id=new_id(recording)) for recording in in_order]
    named += [replace(r, is_present=False) if r.is_present else r for r in gone.values()]
    return sorted(named, key=lambda recording: (recording.path, recording.id))


def _known_time(recording: Recording, settings: Settings) -> Stamp | None:
    """The recording's stamp, unless it has none or that is a guess from its file's date."""
    stamp = None if recording.is_crops else stamp_of(recording, settings)
    return stamp if stamp and stamp.source != "file-date" else None


def _succeeding(old: Recording, new: Recording, settings: Settings) -> Recording | None:
    """`new` as the successor of `old`, whose first picture it has. None if it is other footage all the same."""
    is_same = old.version == new.version or (old.sha256 and old.sha256 == new.sha256)
    successor = replace(new, id=old.id, version=old.version if is_same else new.version, copy_of="")
    if new.is_crops:
        return successor
    if is_same or has_only_grown(old, new):
        successor = replace(successor, grown_from=old.grown_from or ("" if is_same else old.version))
    if (before := _known_time(old, settings)) and (after := _known_time(new, settings)):
        # Some containers are stamped anew when they are closed.
        restamped_s = new.probe.duration_s if new.probe.duration_s > old.probe.duration_s + 1 else 0
        is_same_start = abs(after.clock_s - before.clock_s) < restamped_s + min(
            SAME_START_S, old.probe.duration_s / 2 + 1
        )
        return successor if is_same or is_same_start else None
    if not (is_same or still_holds(old, new.path, new.probe, new.mtime_ns)):
        return None
    # Footage that was there by the old date cannot have been filmed later.
    latest_ns = (old.first_mtime_ns or old.mtime_ns) + round(1e9 * (new.probe.duration_s - old.probe.duration_s))
    return replace(successor, first_mtime_ns=latest_ns) if new.mtime_ns > latest_ns + 1e9 * SAME_START_S else successor


def _traits(recording: Recording, settings: Settings) -> Iterator[tuple[str, object]]:
    """Yield the traits by which a moved file is recognised, strongest first.

    An equal first picture is not enough: a test card repeats it all day.
    """
    if recording.sha256:
        yield "bytes", recording.sha256
    if recording.copy_of:
        return
    yield "size and date", recording.version
    if stamp := _known_time(recording, settings):
        yield from (("start", round(stamp.clock_s) + slack_s) for slack_s in (0, 1))
    else:
        yield "name", os.path.basename(recording.path)
        yield "folder", os.path.dirname(recording.path)  # if larger: `incomplete.mp4`, renamed on closing


def _with_copies_marked(recordings: Sequence[Recording]) -> list[Recording]:
    """Set `copy_of` on byte-identical files. Only those of equal size and first picture are hashed."""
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
    """A sort key that puts the original first among copies: already indexed, then no symlink, then oldest.

    Preferring the indexed one keeps ids and feedback valid.
    """
    is_indexed = bool(recording.id) and not recording.copy_of
    return not is_indexed, os.path.realpath(recording.path) != recording.path, recording.mtime_ns, recording.path


def _sha256(recording: Recording) -> str:
    """The hash of a video or of a folder's crops; empty if it cannot be read."""
    total = hashlib.sha256()
    try:
        for path in crop_images(recording.path) if recording.is_crops else [recording.path]:
            with open(path, "rb") as file:
                hashlib.file_digest(file, lambda: total)
    except OSError:
        return ""
    return total.hexdigest()
