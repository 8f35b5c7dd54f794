"""Planned stretches -> segments: hand them to workers, and store what comes back."""

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from survidx.errors import SurvidxError, UnreadableFileError
from survidx.pipeline.digest import unused_digest
from survidx.pipeline.extract.resuming import Resuming
from survidx.pipeline.scan.listing import probe_call, was_deleted
from survidx.pipeline.scan.placing import Placed
from survidx.pipeline.scan.stretches import Planned
from survidx.pipeline.workers.child import OnShare, WorkerLostError
from survidx.pipeline.workers.pool import Call, Workers
from survidx.pipeline.workers.tasks import extract_crops, extract_video
from survidx.records import Bookmark, DetectorChoice, Extraction, OnProgress, Part, Probe, Progress, Recording, Stretch
from survidx.store.folder import IndexFolder
from survidx.store.segments import Damage, Slot, StoredStretch, TrackHead, WholeStretch, write_segment
from survidx.system import usable_cores
from survidx.trouble import MachineTroubleError

# A segment is closed at either limit: a kill loses little, and a year is not a million files.
SEGMENT_TRACKS = 1000
SEGMENT_WORK_S = 3600.0
SKIMMED_COST = 0.15  # of decoding the same footage whole
MAX_DECODER_THREADS = 12  # each holds full-size frames
SMALLEST_WORK_S = 1.0  # a folder of crops has no duration


@dataclass
class Extractor:
    """Works through stretches. What cannot be done is noted in `lost_workers` or `put_off`, and the rest goes on."""

    folder: IndexFolder
    placed: Mapping[str, Placed]
    workers: Workers
    timeout_s: float
    on_progress: OnProgress
    resuming: Resuming
    detector: DetectorChoice | None = None
    before_storing: Callable[[Sequence[WholeStretch]], None] = lambda _: None
    lost_workers: dict[str, WorkerLostError] = field(default_factory=dict)  # by recording id
    # By recording id, why the machine could not read it; empty where the recorder has only made room.
    put_off: dict[str, str] = field(default_factory=dict)
    extracted_s: float = 0.0

    def run(self, todo: Sequence[Planned], on_segment: Callable[[list[StoredStretch]], None]) -> None:
        """Extract the stretches and write them to segments, calling `on_segment` after each.

        On Ctrl-C, finished stretches are stored first.
        """
        held: list[WholeStretch] = []
        held_s = stored_s = 0.0
        held_tracks = 0
        try:
            for stretch in self._results(todo):
                held.append(stretch)
                held_s += max(
                    SMALLEST_WORK_S, stretch.head.slots[-1].end_s - (1 - SKIMMED_COST) * stretch.head.skimmed_s
                )
                held_tracks += len(stretch.head.tracks)
                # A run's first segments are small and then double, so that a short run keeps its work too.
                if held_tracks >= SEGMENT_TRACKS or held_s >= min(stored_s, SEGMENT_WORK_S):
                    closed, held = held, []
                    stored_s, held_s, held_tracks = stored_s + held_s, 0.0, 0
                    on_segment(self._store(closed))
        except KeyboardInterrupt:
            if held:
                self._store(held)
            raise
        if held:
            on_segment(self._store(held))

    def _store(self, stretches: Sequence[WholeStretch]) -> list[StoredStretch]:
        self.before_storing(stretches)
        return store(self.folder, stretches, self.placed)

    def _results(self, todo: Sequence[Planned]) -> Iterator[WholeStretch]:
        """Yield the extracted stretches in order, leaving out those that failed or were overwritten meanwhile."""
        threads = self._decoder_threads(len(todo))
        if self.detector and self.workers.is_local:
            cores = min(self.workers.slots, usable_cores())
            self.detector = replace(self.detector, threads=max(1, cores // len(todo)))
        meter = _Meter([max(SMALLEST_WORK_S, planned.footage_s) for planned in todo], self.on_progress)
        marks = [(self.resuming.bookmark(planned), self.resuming.mark_s(planned)) for planned in todo]
        calls = ((self._call(p, p.head.slots, threads, *marks[n]), meter.of(n)) for n, p in enumerate(todo))
        for number, (planned, outcome) in enumerate(zip(todo, self.workers.run(calls), strict=True)):
            meter.of(number)(1.0)
            if isinstance(outcome, WorkerLostError):
                self._blame(planned, outcome)
            elif isinstance(outcome, UnreadableFileError):
                self._put_off(planned, outcome)
            elif not any(self._is_overwritten(slot) for slot in planned.head.own_slots):
                resumed, _ = marks[number]
                self.extracted_s += planned.footage_s - max(resumed.until_s if resumed else 0, 0)
                self.resuming.keep(planned, outcome.bookmark)
                yield self._whole(planned, outcome)

    def _put_off(self, planned: Planned, error: UnreadableFileError) -> None:
        """Note the file that a worker could not read."""
        if not (self.workers.is_local or isinstance(error, MachineTroubleError)) and os.access(error.path, os.R_OK):
            raise SurvidxError(f"{error.path}: a worker cannot see this file; mount it there at the same path")
        recordings = [self._recording(slot) for slot in planned.head.slots]
        recording = next((r for r in recordings if r.path == error.path), recordings[-1])
        self.put_off[recording.id] = "" if was_deleted(recording.path, recording.root) else error.cause

    def _decoder_threads(self, stretch_count: int) -> int:
        """The number of decoder threads for each task. With fewer stretches than cores, the spare cores help."""
        slots = self.workers.slots
        if not self.workers.is_local or stretch_count >= slots:
            return 1
        if slots < usable_cores():
            return slots // stretch_count
        # Threads wait for each other's frames, so it takes several a core to leave none idle.
        # They also decode ahead, which fills the time in which the detector uses one core.
        return min(MAX_DECODER_THREADS, (6 if self.detector else 3) * slots // stretch_count)

    def _recording(self, slot: Slot) -> Recording:
        return self.placed[slot.recording_id].recording

    def _is_overwritten(self, slot: Slot) -> bool:
        """Whether other footage has replaced the slot's file since the scan, and so would get the wrong time."""
        recording = self._recording(slot)
        try:
            if recording.is_crops or os.stat(recording.path).st_mtime_ns == recording.mtime_ns:
                return False
        except OSError:
            return False  # deleted after it was read
        (now,) = self.workers.run([(probe_call(recording, self.timeout_s), lambda _: None)])
        return not isinstance(now, Probe) or now.opening != recording.probe.opening

    def _call(
        self,
        planned: Planned,
        slots: Sequence[Slot],
        threads: int,
        bookmark: Bookmark | None = None,
        mark_s: float | None = None,
    ) -> Call:
        """The worker's call that extracts these slots."""
        files = [self.placed[slot.recording_id] for slot in slots]
        parts = (Part(f.recording.path, f.recording.probe, *slot[1:]) for f, slot in zip(files, slots, strict=True))
        stretch = Stretch(tuple(parts), files[-1].motion, planned.thorough, self.detector, bookmark, mark_s)
        threads = 1 if bookmark else threads  # a file's ragged end is damage, after which threads must start again
        return Call(extract_crops if files[0].recording.is_crops else extract_video, (stretch, threads), self.timeout_s)

    def _blame(self, planned: Planned, error: WorkerLostError) -> None:
        """Note which of a stretch's files crashed or hung a worker, or needed more than the machine had.

        Each is tried alone, so that one bad file does not cost its neighbours. If none fails alone, all but the lead-in
        are noted.
        """
        slots = planned.head.slots
        guilty = {}
        if len({slot.recording_id for slot in slots}) > 1:
            calls = ((self._call(planned, [slot._replace(at_s=0.0)], 1), lambda _: None) for slot in slots)
            outcomes = zip(slots, self.workers.run(calls), strict=True)
            guilty = {slot.recording_id: lost for slot, lost in outcomes if isinstance(lost, WorkerLostError)}
        for recording_id, lost in (guilty or {slot.recording_id: error for slot in planned.head.own_slots}).items():
            if lost.is_machines_fault:
                self.put_off[recording_id] = str(lost)
            else:
                self.lost_workers[recording_id] = lost

    def _whole(self, planned: Planned, extraction: Extraction) -> WholeStretch:
        """Turn a worker's result into a stretch to store. A track's id comes from when and where it began."""
        taken: set[str] = set()
        tracks = []
        for track in extraction.tracks:
            start_s, end_s = round(float(track.boxes[0, 0]), 3), round(float(track.boxes[-1, 0]), 3)
            recording_id, offset_s = planned.head.locate(start_s)
            # Earlier stretches may hold the same start, so one in the lead-in also says whose lead-in it is.
            seen_by = start_s < 0 and planned.head.own_slots[0][:2]
            # Only roughly where, since the box can move by a pixel when a file grows.
            x, y, width, height = track.boxes[0, 1:].tolist()
            frame = self.placed[recording_id].recording.probe
            cell = [
                int(3 * at / side)
                for at, side in ((x + width / 2, frame.width), (y + height / 2, frame.height))
                if side
            ]
            start = recording_id, round(offset_s, 2), cell, seen_by
            label = track.label or ("person" if track.is_person else None)
            flags = bool(track.is_person), bool(track.has_colour), label
            tracks.append(TrackHead(unused_digest(taken, *start), start_s, end_s, len(track.crops_jpeg), *flags))
        id_at = {self.placed[slot.recording_id].recording.path: slot.recording_id for slot in planned.head.slots}
        backdrop = extraction.backdrop_jpeg if tracks else b""  # one for every empty stretch would outweigh the clips
        head = replace(
            planned.head,
            tracks=tuple(tracks),
            side_by_side=tuple((int(one), int(other)) for one, other in extraction.side_by_side),
            damage=tuple(Damage(id_at[loss.path], loss.from_s, loss.to_s, loss.cause) for loss in extraction.losses),
            skimmed_s=float(extraction.skimmed_s),
            has_backdrop=bool(backdrop),
        )
        found = extraction.tracks
        times_s = [track.crop_times_s or [math.nan] * len(track.crops_jpeg) for track in found]
        return WholeStretch(head, [t.boxes for t in found], [t.crops_jpeg for t in found], times_s, backdrop)


def store(folder: IndexFolder, stretches: Sequence[WholeStretch], placed: Mapping[str, Placed]) -> list[StoredStretch]:
    """Write the stretches as one segment, with their recordings, so that segments alone can rebuild the index."""
    ids = dict.fromkeys(slot.recording_id for stretch in stretches for slot in stretch.head.slots)
    return write_segment(folder, stretches, [placed[recording_id].recording for recording_id in ids])


class _Meter:
    """Adds up the shares that tasks report, by the footage of each."""

    def __init__(self, lengths_s: Sequence[float], on_progress: OnProgress) -> None:
        self._lengths_s, self._on_progress = lengths_s, on_progress
        self._shares = [0.0] * len(lengths_s)
        self._done_s, self._total_s = 0.0, sum(lengths_s)
        on_progress(Progress("Finding clips", 0, self._total_s))

    def of(self, task: int) -> OnShare:
        """The callback by which one task reports its share done."""
        return partial(self._report, task)

    def _report(self, task: int, share: float) -> None:
        if (gained := share - self._shares[task]) > 0:
            self._shares[task] = share
            self._done_s += gained * self._lengths_s[task]
            self._on_progress(Progress("Finding clips", min(self._done_s, self._total_s), self._total_s))
