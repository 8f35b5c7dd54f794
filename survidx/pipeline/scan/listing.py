"""Sources -> recordings: what is on the disks now, beside what was there before."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from survidx.errors import UnreadableFileError
from survidx.media.discover import is_gone, is_left_out, looks_like_video, walk
from survidx.media.images import is_image_name
from survidx.pipeline.digest import digest
from survidx.pipeline.scan.identity import identify
from survidx.pipeline.workers.child import WorkerLostError
from survidx.pipeline.workers.pool import Call, Workers
from survidx.pipeline.workers.tasks import probe_video
from survidx.records import PROBE_REVISION, OnProgress, Probe, Progress, Recording, Source
from survidx.settings import Settings
from survidx.store.index import Fault
from survidx.trouble import MachineTroubleError

NO_PROBE = Probe(0.0, 0, 0)
MAX_LOST_RUNS = 3  # one bad night may be the machine's fault and not the file's


class Found(NamedTuple):
    """A file, or a folder of crops, as listed and not yet opened."""

    path: str
    size_bytes: int
    mtime_ns: int


def scan(
    sources: Sequence[Source],
    known: Sequence[Recording],
    settings: Settings,
    workers: Workers,
    on_progress: OnProgress,
    within: Sequence[str] | None = None,
    alike: Callable[[Set[str]], Iterable[Recording]] = lambda _: (),
) -> tuple[list[Recording], list[Fault]]:
    """Every recording, sorted by path, and the sources and folders that could not be looked at.

    Only files whose size or date has changed are opened, and those whose probe is outdated.

    To look only `within` some paths, give the recordings `known` there, and `alike`, which finds all others with
    some openings: a file may be one of those moved, or its copy. They are returned too.
    """
    unclaimed = {(r.path, r.size_bytes, r.mtime_ns, r.is_crops): r for r in known}
    roots_with_footage = {recording.root for recording in known if not recording.unreadable}
    folders_with_footage = {os.path.dirname(recording.path) for recording in known if not recording.unreadable}
    unchanged: list[Recording] = []
    fresh: list[Recording] = []
    faults: list[Fault] = []
    seen: set[tuple[str, bool]] = set()
    # Longest first, so that a file within two sources takes the options of the nearer.
    for source in sorted(sources, key=lambda source: (-len(source.path), source.path)):
        has_footage = False
        places = [source.path] if within is None else [path for path in within if lies_within(path, source.path)]
        for found in (found for place in places for found in list_source(source, place)):
            if isinstance(found, UnreadableFileError):
                # Footage that was indexed and can no longer be reached is as bad as a missing disk.
                hides_footage = any(lies_within(folder, found.path) for folder in folders_with_footage)
                faults.append(Fault(found.path, found.cause, "missing" if hides_footage else "unlisted"))
                continue
            before = unclaimed.get((*found, source.crops))
            if (found.path, source.crops) in seen:
                has_footage = True
            elif before or source.crops or is_candidate(found.path, source):
                has_footage = True
                seen.add((found.path, source.crops))
                # An unreadable file is tried again, since its init file or a newer decoder may have come.
                if before and (not before.unreadable or before.lost_runs >= MAX_LOST_RUNS):
                    unchanged.append(_adopted(unclaimed.pop((*found, source.crops)), source))
                else:
                    fresh.append(replace(_unprobed(found, source), lost_runs=before.lost_runs if before else 0))
                if len(seen) % 1000 == 0:
                    on_progress(Progress("Listing files", len(seen), None))
        if source.path not in places:
            continue
        if os.path.exists(source.path) and not has_footage and source.path not in roots_with_footage:
            faults.append(Fault(source.path, _nothing_in(source), "unlisted"))
        elif not has_footage and not any(other != source and lies_within(source.path, other.path) for other in sources):
            faults.append(gone_source(source))
    unchanged = _with_current_probes(unchanged, settings, workers, on_progress)
    opened: list[Recording] = []
    last_seen = {recording.path: recording for recording in known if recording.is_present and not recording.is_crops}
    for listed, outcome in zip(fresh, probed(fresh, settings, workers, on_progress), strict=True):
        if isinstance(outcome, Recording):
            opened.append(outcome)
        elif not was_deleted(outcome.path, listed.root):
            faults.append(put_off(outcome.path, outcome.cause))
            # What was known of it stands, and will differ from the disk again in the next run.
            unchanged += [last_seen[outcome.path]] if outcome.path in last_seen else []
    ids = {recording.id for recording in known}
    others = [r for r in alike({r.probe.opening for r in (*known, *opened)} - {""}) if r.id not in ids]
    unchanged += [r for r in others if r.is_present and os.path.exists(r.path)]
    known, claimed = [*known, *others], {recording.id for recording in unchanged}
    absent = [recording for recording in known if recording.id not in claimed]
    found_now = identify(unchanged, opened, absent, settings)
    return _with_corrections_passed_on(known, found_now, sources), faults


def is_away(source: Source) -> bool:
    """Whether a source is missing, or is an empty folder such as a disk leaves when it is not mounted."""
    try:
        with os.scandir(source.path) as entries:
            return all(is_left_out(entry.name) for entry in entries)
    except OSError:
        return not os.path.isfile(source.path)


def gone_source(source: Source) -> Fault:
    state = "is empty" if os.path.exists(source.path) else "is missing"
    remedy = "its clips are kept; mount its disk, or use `survidx sources move` or `survidx sources remove`"
    return Fault(source.path, f"this source {state}; {remedy}", "missing")


def _with_corrections_passed_on(
    known: Sequence[Recording], now: list[Recording], sources: Sequence[Source]
) -> list[Recording]:
    """Give overwritten recordings the options that a file with the same old options has just taken.

    A path alone does not do: one memory stick after another is mounted there, each from its own camera.
    """
    if all(recording.is_present for recording in now):
        return now
    before = {recording.id: recording for recording in known}
    renewed = (r for r in now if r.is_present and before.get(r.id, r) is not r)  # most are the very same record
    changes = {(old, new) for r in renewed if (old := _options(before[r.id])) != (new := _options(r))}

    def passed_on(recording: Recording) -> Recording:
        source = nearest_source(recording.path, (s for s in sources if s.crops == recording.is_crops))
        follows = source and replace(recording, root=source.path, camera=source.camera, timezone=source.timezone)
        return follows if follows and (_options(recording), _options(follows)) in changes else recording

    return [passed_on(r) if changes and not r.is_present else r for r in now]


def _options(recording: Recording) -> tuple[str, str | None, str | None]:
    return recording.root, recording.camera, recording.timezone


def _with_current_probes(
    recordings: Sequence[Recording], settings: Settings, workers: Workers, on_progress: OnProgress
) -> list[Recording]:
    """Probe once more the videos that an earlier release probed. One that fails keeps its probe until the next run."""
    videos = (r for r in recordings if not r.is_crops and r.lost_runs < MAX_LOST_RUNS)
    outdated = [video for video in videos if video.probe.revision < PROBE_REVISION]
    outcomes = probed(outdated, settings, workers, on_progress)
    renewed = {r.id: replace(r, unreadable="") for r in outcomes if isinstance(r, Recording)}
    return [renewed.get(recording.id, recording) for recording in recordings]


def first_footage(source: Source, settings: Settings, workers: Workers) -> UnreadableFileError | None:
    """Return None as soon as one of the source's files proves readable, else the reason why none is."""
    refusals = []
    for found in list_source(source):
        if isinstance(found, UnreadableFileError):
            refusals.append(found)
        elif source.crops or is_candidate(found.path, source):
            (recording,) = probed([_unprobed(found, source)], settings, workers, lambda _: None)
            if isinstance(recording, MachineTroubleError):
                refusals.append(recording)
            elif recording.unreadable:
                refusals.append(UnreadableFileError(found.path, recording.unreadable))
            else:
                return None
    if len(refusals) > 1:
        return UnreadableFileError(
            source.path, f"none of its {len(refusals)} files can be read; the first, {refusals[0]}"
        )
    return refusals[0] if refusals else UnreadableFileError(source.path, _nothing_in(source))


def _nothing_in(source: Source) -> str:
    """The cause and remedy to report for a source without footage."""
    if source.crops:
        return "holds no images; lay them out as FOLDER/camera/clip/image, or leave out --crops"
    return "holds no video; give the folder with the recordings, or add --crops if it holds pictures of people"


def lies_within(path: str, root: str) -> bool:
    return path == root or path.startswith(root.rstrip(os.sep) + os.sep)


def nearest_source(path: str, sources: Iterable[Source]) -> Source | None:
    """The innermost source that contains `path`, if any."""
    around = (source for source in sources if lies_within(path, source.path))
    return max(around, key=lambda source: len(source.path), default=None)


def is_candidate(path: str, source: Source) -> bool:
    """Whether to try the file as a video: it looks like one, or the user named it."""
    return path == source.path or looks_like_video(path)


def list_source(source: Source, within: str | None = None) -> Iterator[Found | UnreadableFileError]:
    """Yield a source's files, or its folders of crops, and an error for each place that cannot be used."""
    if is_gone(within or source.path) or not os.path.exists(source.path):
        return
    clips: dict[str, Found] = {}
    for entry in walk(within or source.path):
        if isinstance(entry, UnreadableFileError):
            yield entry
        elif not source.crops:
            yield Found(entry[0], entry[1].st_size, entry[1].st_mtime_ns)
        elif is_image_name(entry[0]):
            folder = os.path.dirname(entry[0])
            _, size_bytes, mtime_ns = clips.get(folder) or (folder, 0, 0)
            clips[folder] = Found(folder, size_bytes + entry[1].st_size, max(mtime_ns, entry[1].st_mtime_ns))
    for clip in clips.values():
        # A camera's folder of loose images would otherwise be taken for one person.
        depth = clip.path[len(source.path.rstrip(os.sep)) :].count(os.sep)
        if depth == 2 or (depth == 1 and source.camera):
            yield clip
        else:
            layout = "lay them out as FOLDER/camera/clip/image, or as FOLDER/clip/image with --camera"
            yield UnreadableFileError(clip.path, f"these images belong to no clip; {layout}")


def _adopted(recording: Recording, source: Source) -> Recording:
    """The recording, marked as present and with this source's options."""
    options = source.path, source.camera, source.timezone, True
    if (recording.root, recording.camera, recording.timezone, recording.is_present) == options:
        return recording
    return replace(recording, root=source.path, camera=source.camera, timezone=source.timezone, is_present=True)


def _unprobed(found: Found, source: Source) -> Recording:
    """A recording for a listed file, as yet without an id or the facts that opening it gives."""
    # A folder of crops is known by its name, so that it stays the same clip when images come and go.
    probe = replace(NO_PROBE, opening=digest(found.path.split(os.sep)[-2:])) if source.crops else NO_PROBE
    version = digest(found.size_bytes, found.mtime_ns)
    return Recording("", version, *found, probe, source.path, source.camera, source.timezone, source.crops)


def probed(
    recordings: Sequence[Recording], settings: Settings, workers: Workers, on_progress: OnProgress
) -> Iterator[Recording | MachineTroubleError]:
    """Open each video on a worker, and yield it with its probe or as unreadable, or else the machine's trouble."""
    videos = [recording for recording in recordings if not recording.is_crops]
    calls = ((probe_call(video, settings.hang_timeout_s), lambda _: None) for video in videos)
    outcomes = enumerate(workers.run(calls), 1)
    for video in recordings:
        if video.is_crops:
            yield video
            continue
        done, outcome = next(outcomes)
        on_progress(Progress("Opening files", done, len(videos)))
        if isinstance(outcome, WorkerLostError):
            is_put_off = outcome.is_machines_fault
            yield MachineTroubleError(video.path, str(outcome)) if is_put_off else given_up(video, outcome)
        elif isinstance(outcome, MachineTroubleError):
            yield outcome
        elif isinstance(outcome, UnreadableFileError):
            yield replace(video, unreadable=outcome.cause)
        else:
            yield replace(video, probe=outcome)


def probe_call(video: Recording, timeout_s: float) -> Call:
    """The worker's call that probes a video. Its timeout grows with the file's size."""
    # A file without an index is read to its end, in silence.
    return Call(probe_video, (video.path,), timeout_s * (1 + video.size_bytes // 10**9))


def put_off(path: str, cause: str) -> Fault:
    """The fault of a file that the machine could not read. Like a missing disk, it is told for as long as it lasts."""
    return Fault(path, f"{cause}; the next run tries again", "missing")


def was_deleted(path: str, folder: str) -> bool:
    """Whether a file is gone from a folder that holds others, as when a recorder makes room."""
    with suppress(OSError):
        try:
            os.stat(path)
        except FileNotFoundError:
            return bool(os.listdir(folder))
    return False


def given_up(recording: Recording, error: WorkerLostError) -> Recording:
    """The recording, marked unreadable because it crashed or hung a worker in one more run."""
    remedy = f"it is tried in {MAX_LOST_RUNS} runs, and then only by `survidx reindex --full`; export it again"
    return replace(recording, unreadable=f"{error}; {remedy}", lost_runs=recording.lost_runs + 1)
