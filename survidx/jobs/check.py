"""Verify every byte of an index, and mend what can be mended."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from survidx.errors import DamagedIndexError
from survidx.jobs.common.reading import open_index
from survidx.jobs.common.writing import Summary, Writer, is_new_loss, workers_for, writing
from survidx.records import OnProgress, PathLike, Progress, Recording, Source
from survidx.store.feedback import LOST_LINES, has_lost_lines
from survidx.store.files import delete, read_lines, set_damaged_lines_aside, write_atomically
from survidx.store.folder import IndexFolder
from survidx.store.index import Fault, Index, index_is_intact
from survidx.store.runs import read_runs
from survidx.store.segments import Segment, write_segment
from survidx.trouble import unreadable
from survidx.vision.appearance.describer import has_pretrained


@dataclass(frozen=True, kw_only=True)
class Checked:
    files: int
    faults: tuple[Fault, ...]  # the index's own files that were found damaged or missing
    repair: Summary | None = None
    lost_clips: int | None = None  # by the repair, for lack of their footage; None where it cannot be told


def check(
    *,
    repair: bool = False,
    wait: bool = False,
    index: PathLike | None = None,
    on_progress: OnProgress = lambda _: None,
) -> Checked:
    """Compare each file with its checksum.

    `repair` rebuilds index.h5 from the segments and the feedback, and a lost segment from its footage.
    """
    folder = IndexFolder.at(index).require()
    if not repair:
        checked = _verify(folder, on_progress)
        # A writer may have replaced files while they were read.
        return _verify(folder, on_progress) if checked.faults else checked
    with workers_for(None) as local, writing(folder, "repair", local, wait, on_progress) as writer:
        checked = _verify(folder, on_progress)
        return _repair(writer, checked) if checked.faults else checked


def _verify(folder: IndexFolder, on_progress: OnProgress) -> Checked:
    published = _intact_index(folder)
    faults = list(_small_file_faults(folder, published))
    if published is None and folder.has_published():
        is_recents = folder.recent_file.exists() and _intact_index(folder, folder.index_file) is not None
        faults.insert(0, _fault(folder.recent_file if is_recents else folder.index_file))
    listed = set() if published is None else set(published.segment_names)
    names = sorted(listed.union(folder.segment_names()))
    for done, name in enumerate(names, 1):
        try:
            with folder.segment_file(name).open("rb") as file:
                is_sound = hashlib.file_digest(file, "sha256").hexdigest() == name
        except FileNotFoundError:
            is_sound = name not in listed or name not in open_index(folder.path).segment_names  # a round replaced it
        except OSError as error:  # not known to be damaged, so no repair may touch it
            raise unreadable(str(folder.segment_file(name)), error) from None
        faults += [] if is_sound else [_fault(folder.segment_file(name))]
        on_progress(Progress("Checking", done, len(names)))
    others = (
        folder.index_file,
        folder.recent_file,
        folder.sources_file,
        folder.feedback_file,
        *_logs(folder),
        *folder.alerting_files,
    )
    return Checked(files=len(names) + sum(path.exists() for path in others), faults=tuple(faults))


def _intact_index(folder: IndexFolder, only: Path | None = None) -> Index | None:
    with suppress(DamagedIndexError, FileNotFoundError):
        if folder.index_file.exists():
            published = Index(folder, only)  # first, so that a newer release's index is refused and never "repaired"
            files = [folder.index_file, *[folder.recent_file] * (not only and folder.recent_file.exists())]
            return published if all(map(index_is_intact, files)) else None
    return None


def _small_file_faults(folder: IndexFolder, published: Index | None) -> Iterator[Fault]:
    try:
        folder.read_sources()
    except DamagedIndexError:
        yield _fault(folder.sources_file)
    sound, broken = read_lines(folder.feedback_file)
    if broken or (published is not None and has_lost_lines(sound, published.about)):
        yield Fault(str(folder.feedback_file), LOST_LINES, "damaged")
    yield from (_fault(log) for log in (*_logs(folder), *folder.alerting_files) if read_lines(log)[1])


def _logs(folder: IndexFolder) -> tuple[Path, ...]:
    return folder.runs_file, folder.corrections_file, folder.areas_file


def _fault(path: Path) -> Fault:
    return Fault(str(path), "fails its checksum" if path.exists() else "is missing", "damaged")


def _repair(writer: Writer, checked: Checked) -> Checked:
    folder, previous = writer.folder, _intact_index(writer.folder)
    broken = {Path(fault.path) for fault in checked.faults}
    with folder.appending():
        for log in folder.feedback_file, *_logs(folder):
            set_damaged_lines_aside(log)
    for path in broken.intersection(folder.alerting_files):
        with folder.alerting():  # not set aside, where `forget` would never find their pictures
            write_atomically(path, b"".join(line + b"\n" for line in read_lines(path)[0]))
    for path in sorted(path for path in broken if path.parent == folder.segments and path.exists()):
        _salvage(folder, path.stem, [] if previous is None else previous.recordings())

    if folder.sources_file not in broken:
        build = writer.begin(folder.read_sources(), previous)
    else:
        build = writer.begin([], previous, neural=False)
        away = {fault.path for fault in build.source_faults}
        used = (r for r in build.recordings if r.is_present or r.root in away)
        remembered = {r.root: Source(r.root, r.camera, r.timezone, r.is_crops) for r in used}
        build.sources = list(remembered.values())
    build.accept_losses()
    if folder.sources_file in broken:
        build.neural = bool(build.last_detector()) or (
            previous is not None and has_pretrained(previous.about.describer)
        )
        folder.write_sources(list(build.sources), build.neural)
    rebuilt = build.run(writer.workers)
    if previous is None:
        counts = [run.clips for run in read_runs(folder) if run.clips is not None]
        lost = max(0, counts[-1] - len(rebuilt)) if counts else None
    else:
        lost = len(set(previous.clips["id"][:].tolist()) - set(rebuilt.clips["id"][:].tolist()))
    return Checked(
        files=checked.files, faults=checked.faults, repair=writer.summarise(build, is_new_loss), lost_clips=lost
    )


def _salvage(folder: IndexFolder, name: str, known: list[Recording]) -> None:
    """Keep the stretches whose own checksums hold, since the recorder may have overwritten their footage."""
    sound = []
    with suppress(DamagedIndexError):
        segment = Segment(folder, name)
        with suppress(DamagedIndexError):
            known = segment.recordings()
        for stretch in segment.stretches:
            with suppress(DamagedIndexError):
                sound.append(segment.whole(stretch))
    used = {slot.recording_id for stretch in sound for slot in stretch.head.slots}
    # If only padding was hit, the new segment is the old one made whole, under the same name.
    if not sound or write_segment(folder, sound, [r for r in known if r.id in used])[0].segment != name:
        delete(folder.segment_file(name))
