"""Placed recordings -> stretches, the units of work, and which of those stored still stand."""

import math
import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise, takewhile
from typing import NamedTuple

from survidx.pipeline.digest import digest, without_defaults
from survidx.pipeline.scan.placing import Placed
from survidx.pipeline.scan.spans import BACK_TO_BACK_S, merged
from survidx.records import Probe, Recording, Source
from survidx.store.segments import Slot, StoredStretch, StretchHead
from survidx.version import VERSION

EXTRACTION_VERSION = 2  # raise it when the same footage would give other clips: all that still exists is redone
WINDOW_S = 600.0
LEAD_IN_S = 45.0  # long enough to have seen the arrival of somebody who stands for half a minute
SHORTEST_CUT_S = 30.0  # a file is not cut nearer than this to its ends, which would cost a lead-in for nothing
UNSETTLED_S = 5.0  # at the end of a file that is being written, pictures may be missing or half there


@dataclass(frozen=True, slots=True)
class Planned:
    """A stretch that the footage calls for, without its tracks."""

    head: StretchHead  # its key and slots
    thorough: bool
    end_utc_s: float
    # If more footage may follow: how much of it is sure to stay its own when that comes.
    settled_s: float | None = None

    @property
    def footage_s(self) -> float:
        return self.head.slots[-1].end_s


class _Cut(NamedTuple):
    """The part of one file that belongs to one window of the clock."""

    file: Placed
    from_s: float
    to_s: float
    window: int


def unbroken_runs(files: Iterable[Placed]) -> list[list[Placed]]:
    """Group files into runs of one camera's back-to-back footage. A file with a guessed time stays alone."""
    runs: list[list[Placed]] = []
    streams = defaultdict(list)
    for file in files:
        if file.stamp and file.is_time_known:
            stamp, probe = file.stamp, file.recording.probe
            streams[file.found_camera, stamp.camera, stamp.clock_is_utc, probe.width, probe.height].append(file)
        else:
            runs.append([file])
    for stream in streams.values():
        open_runs: list[list[Placed]] = []
        for file in sorted(stream, key=lambda file: file.start_utc_s):
            open_runs = [run for run in open_runs if _gap_s(run[-1], file) <= 2 * BACK_TO_BACK_S]
            if fitting := [run for run in open_runs if _continues(run, file)]:
                min(fitting, key=lambda run: _distance(run[-1], file)).append(file)
            else:
                runs.append([file])
                open_runs.append(runs[-1])
    return runs


def _continues(run: Sequence[Placed], file: Placed) -> bool:
    """Whether the file begins where the run ends, by the name of its last file or, if that is off, the one before."""
    gap_s = _gap_s(run[-1], file)
    last_off_s = _gap_s(run[-2], run[-1]) if len(run) > 1 else 0.0
    return min(abs(gap_s), abs(gap_s + last_off_s)) <= BACK_TO_BACK_S


def _clock_s(file: Placed) -> float:
    """The file's start on the recorder's own clock, or 0 where its time is a guess."""
    return file.stamp.clock_s if file.stamp and file.is_time_known else 0.0


def _gap_s(earlier: Placed, later: Placed) -> float:
    return round(later.start_utc_s - earlier.end_utc_s, 3)


def _distance(earlier: Placed, later: Placed) -> tuple[int, float]:
    """A sort key for which run a file continues: most shared folders, then the smallest gap in time.

    Folders come first because two recorders can each have a `ch1`.
    """
    folders = zip(earlier.recording.path.split(os.sep), later.recording.path.split(os.sep), strict=False)
    return -len(list(takewhile(lambda pair: pair[0] == pair[1], folders))), abs(_gap_s(earlier, later))


def plan(
    placed: Mapping[str, Placed],
    sources: Sequence[Source],
    stored: Sequence[StoredStretch],
    detector: str = "",
    unread: Set[str] = frozenset(),
) -> list[Planned]:
    """The stretches that the footage on the disks calls for, newest first.

    `detector` is its checksum, if any. The recordings whose ids are `unread` count as lost.
    """
    # A stretch that has lost a file can never be redone, so what is left of it is not planned again.
    settled = _Claims(stretch.head for stretch in stored if _has_lost_footage(stretch.head, placed, unread))
    source_at = {source.path: source for source in sources}
    planned = []
    files = (file for id_, file in placed.items() if id_ not in unread and file.recording.root in source_at)
    for run in unbroken_runs(file for file in files if file.is_usable):
        cuts = [cut for file in run for cut in _cuts(file)]
        groups: list[tuple[int, list[_Cut]]] = []
        for number, cut in enumerate(cuts):
            settled_s = settled.reach_s(Slot(cut.file.recording.id, cut.from_s, cut.to_s, 0))
            if settled_s is not None and cut.to_s - settled_s < 1:
                continue
            follows = groups and groups[-1][0] + len(groups[-1][1]) == number and cuts[number - 1].window == cut.window
            if not follows or settled_s is not None:
                groups.append((number, []))
            groups[-1][1].append(cut if settled_s is None else cut._replace(from_s=settled_s))
        for first, own in groups:
            source = source_at[own[0].file.recording.root]
            if is_wanted(own[0].file.start_utc_s + own[0].from_s, own[-1].file.start_utc_s + own[-1].to_s, source):
                lead_in = _lead_in(cuts, first, own[0].from_s)
                stretch = _planned(lead_in, own, source.thorough, "" if source.crops else detector)
                is_last = first + len(own) == len(cuts)
                planned.append(replace(stretch, settled_s=_settled_s(stretch, own[-1])) if is_last else stretch)
    return sorted(planned, key=lambda stretch: 0 if math.isnan(stretch.end_utc_s) else -stretch.end_utc_s)


def _settled_s(stretch: Planned, last: _Cut) -> float:
    """As `Planned.settled_s`. Near its window's end, a file that grows may go over to the next stretch."""
    past_s = _clock_s(last.file) + last.to_s - ((last.window + 1) * WINDOW_S - SHORTEST_CUT_S)
    return stretch.footage_s - max(past_s, 0) - UNSETTLED_S


def _cuts(file: Placed) -> list[_Cut]:
    """Cut a file at the windows' edges. The cuts depend on this file alone, so other files cannot move them."""
    clock_s, duration_s = _clock_s(file), file.recording.probe.duration_s
    first, last = (clock_s + SHORTEST_CUT_S) / WINDOW_S, (clock_s + duration_s - SHORTEST_CUT_S) / WINDOW_S
    edges_s = [round(window * WINDOW_S - clock_s, 3) for window in range(math.ceil(first), math.floor(last) + 1)]
    return [
        _Cut(file, from_s, to_s, int((clock_s + (from_s + to_s) / 2) // WINDOW_S))
        for from_s, to_s in pairwise([0.0, *edges_s, duration_s])
    ]


def is_wanted(start_utc_s: float, end_utc_s: float, source: Source) -> bool:
    """Whether a span of time overlaps the source's `since` to `until`."""
    is_early = source.since and end_utc_s <= datetime.fromisoformat(source.since).timestamp()
    is_late = source.until and start_utc_s >= datetime.fromisoformat(source.until).timestamp()
    return not is_early and not is_late


def _lead_in(cuts: Sequence[_Cut], first: int, own_from_s: float) -> list[Slot]:
    """The slots of up to `LEAD_IN_S` before second `own_from_s` of the file of `cuts[first]`, at negative times."""
    slots: list[Slot] = []
    at_s = 0.0
    for number in range(first, -1, -1):
        cut = cuts[number]._replace(to_s=own_from_s) if number == first else cuts[number]
        length_s = min(cut.to_s - cut.from_s, LEAD_IN_S + at_s)
        if length_s > 0.01:
            at_s -= length_s
            slots.insert(0, Slot(cut.file.recording.id, max(cut.from_s, cut.to_s - length_s), cut.to_s, at_s))
        if at_s < 0.01 - LEAD_IN_S:
            break
    return slots


def _planned(lead_in: Sequence[Slot], own: Sequence[_Cut], thorough: bool, detector: str) -> Planned:
    """Lay the cuts end to end after the lead-in, and key the stretch by its own footage and settings."""
    slots, at_s = list(lead_in), 0.0
    for cut in own:
        slots.append(Slot(cut.file.recording.id, cut.from_s, cut.to_s, at_s))
        at_s = slots[-1].end_s
    footage = [(cut.file.recording.id, _version(cut), cut.from_s, cut.to_s) for cut in own]
    probes = (cut.file.recording.probe for cut in own)
    readings = [(probe.track, probe.timeline) for probe in probes if _is_read_anew(probe)]
    key = digest(EXTRACTION_VERSION, without_defaults(own[0].file.motion), thorough, footage, detector, readings)
    head = StretchHead(key, tuple(slots), detector=detector, is_retimed=bool(readings))
    return Planned(head, thorough, own[-1].file.start_utc_s + own[-1].to_s)


def _version(cut: _Cut) -> str:
    """The version of its file that a cut depends on. What the recorder adds changes only the last cut."""
    recording = cut.file.recording
    return (cut.to_s < recording.probe.duration_s and recording.grown_from) or recording.version


def footage_until(stretch: Planned, until_s: float, placed: Mapping[str, Placed]) -> str:
    """A digest of all that a stretch's analysis depends on up to a moment. It stays the same as the footage grows."""
    slots = [slot for slot in stretch.head.slots if slot.at_s <= until_s]
    read = [(*slot[:2], slot.at_s, _reading(placed[slot.recording_id].recording)) for slot in slots]
    motion = placed[stretch.head.slots[-1].recording_id].motion
    is_pace_known = not any(placed[slot.recording_id].recording.probe.guessed_s for slot in stretch.head.slots)
    how = VERSION, EXTRACTION_VERSION, motion, stretch.thorough, stretch.head.detector, stretch.head.generation
    return digest(how, is_pace_known, read)


def _reading(recording: Recording) -> tuple[object, ...]:
    """What decides which picture a file shows at which time."""
    probe = recording.probe
    timing = probe.origin_s, probe.frame_s if probe.rate_is_guessed else 0, probe.track, probe.timeline
    return recording.path, recording.grown_from or recording.version, *timing


def _is_read_anew(probe: Probe) -> bool:
    """Whether release 1.0.0 read other pictures from the file, or at other times."""
    return probe.track is not None or bool(probe.timeline)


def unfinished(planned: Sequence[Planned], stored: Sequence[StoredStretch], generation: int = 0) -> list[Planned]:
    """The planned stretches that still have to be extracted in this generation.

    A stored one is redone for a later generation, or when its lead-in has gained footage, but not for losing some.
    """
    slots_of = {stretch.head.key: stretch.head.slots for stretch in stored if stretch.head.generation >= generation}
    return [
        replace(stretch, head=replace(stretch.head, generation=generation))
        for stretch in planned
        if not set(stretch.head.slots) <= set(slots_of.get(stretch.head.key, ()))
    ]


def redone_s(todo: Sequence[Planned], stored: Sequence[StoredStretch]) -> float:
    """The seconds of `todo` that are stored already, from other settings or another version or generation."""
    made_by = {tuple(s.head.own_slots): (s.head.key, s.head.generation) for s in stored}
    again = (p for p in todo if tuple(p.head.own_slots) in made_by)
    return sum(p.footage_s for p in again if made_by[tuple(p.head.own_slots)] != (p.head.key, p.head.generation))


def standing(newest_first: Iterable[StoredStretch], placed: Mapping[str, Placed]) -> list[StoredStretch]:
    """The stored stretches that are still valid, newest first.

    One is dropped when a newer one overlaps its footage, when its recordings are unknown or mere copies, or when it is
    from a file that is passed over, such as a sub stream, and the stretches of the camera's other files cover its time.
    """
    claims, kept = _Claims(()), []
    for stretch in newest_first:
        own = stretch.head.own_slots
        if not all(slot.recording_id in placed for slot in stretch.head.slots):
            continue
        if all(placed[slot.recording_id].recording.copy_of for slot in own):
            continue
        if all(claims.reach_s(slot) is None for slot in own):
            claims.add(stretch.head)
            kept.append(stretch)
    sub_streams = {stretch.head.key for stretch in kept if placed[stretch.head.slots[-1].recording_id].passed_over}
    main_streams = defaultdict(list)
    for stretch in (stretch for stretch in kept if sub_streams and stretch.head.key not in sub_streams):
        camera, start_utc_s = _start(stretch.head, placed)
        main_streams[camera].append((start_utc_s, start_utc_s + stretch.head.slots[-1].end_s))
    covered = {camera: merged(spans) for camera, spans in main_streams.items()}

    def is_doubled(head: StretchHead) -> bool:
        camera, start_utc_s = _start(head, placed)
        from_s, to_s = start_utc_s + BACK_TO_BACK_S, start_utc_s + head.slots[-1].end_s - BACK_TO_BACK_S
        spans = covered.get(camera, [])
        if (stamp := placed[head.slots[-1].recording_id].stamp) and stamp.repeats == "a preview":
            return bool(spans)
        before = bisect_right(spans, (from_s, math.inf))
        return before > 0 and spans[before - 1][1] >= to_s

    return [stretch for stretch in kept if stretch.head.key not in sub_streams or not is_doubled(stretch.head)]


def _start(head: StretchHead, placed: Mapping[str, Placed]) -> tuple[str, float]:
    """A stretch's camera, before renaming, and its start in UTC."""
    recording_id, offset_s = head.locate(0)
    return placed[recording_id].found_camera, placed[recording_id].start_utc_s + offset_s


def _has_lost_footage(head: StretchHead, placed: Mapping[str, Placed], unread: Set[str]) -> bool:
    """Whether one of the stretch's own files is now gone, unreadable or shorter."""
    files = ((slot, placed[slot.recording_id].recording) for slot in head.own_slots)
    return any(
        not r.is_present or r.unreadable or r.id in unread or _has_shrunk(r.probe, slot, head) for slot, r in files
    )


def _has_shrunk(probe: Probe, slot: Slot, head: StretchHead) -> bool:
    is_read_otherwise = _is_read_anew(probe) and not head.is_retimed  # which changes the length too
    return probe.duration_s < slot.to_s - 1 and not is_read_otherwise


class _Claims:
    """The seconds of each recording that some stretches own."""

    def __init__(self, heads: Iterable[StretchHead]) -> None:
        self._slots: dict[str, list[Slot]] = defaultdict(list)
        for head in heads:
            self.add(head)

    def add(self, head: StretchHead) -> None:
        for slot in head.own_slots:
            self._slots[slot.recording_id].append(slot)

    def reach_s(self, slot: Slot) -> float | None:
        """How far the claims on this slot's footage reach, if there are any."""
        return max((other.to_s for other in self._overlapping(slot)), default=None)

    def _overlapping(self, slot: Slot) -> Iterator[Slot]:
        for other in self._slots.get(slot.recording_id, ()):
            shared_s = min(slot.to_s, other.to_s) - max(slot.from_s, other.from_s)
            if shared_s >= min(2, slot.to_s - slot.from_s, other.to_s - other.from_s) / 2:
                yield other
