"""What was looked at and what was not, so that "not found" differs from "not looked at"."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from survidx.pipeline.catalogue.tables import utc_s_of
from survidx.pipeline.scan.clocks import clock_doubts
from survidx.pipeline.scan.placing import Placed
from survidx.pipeline.scan.spans import BACK_TO_BACK_S, merged, overlapping, uncovered
from survidx.pipeline.scan.stretches import Planned
from survidx.records import CAMERA_MOVED, Ints
from survidx.store.index import COVERAGE, COVERAGE_STATES, PLACEMENT, TIME_SOURCES, CoverageState, Fault
from survidx.store.segments import Damage, StoredStretch

AT_THE_END_S = 3.0
CLOCK_AHEAD_S = 366 * 86_400
LOSSES_NAMED = 3


def coverage(
    stretches: Sequence[StoredStretch], waiting: Sequence[Planned], placed: Mapping[str, Placed], cameras: Sequence[str]
) -> NDArray[np.void]:
    """Spans of true time per camera and state. Damaged spans lie on top of the others."""
    spans: dict[tuple[int, int], list[tuple[float, float]]] = defaultdict(list)
    number_of = {name: number for number, name in enumerate(cameras)}

    def add(state: CoverageState, recording_id: str, from_s: float, to_s: float) -> None:
        file = placed[recording_id]
        if file.stamp and file.camera in number_of:
            key = number_of[file.camera], COVERAGE_STATES.index(state)
            spans[key].append((file.start_utc_s + from_s, file.start_utc_s + to_s))

    for stretch in stretches:
        slots = stretch.head.own_slots
        if stretch.head.folded_from:  # its footage was unbroken, whichever files are still remembered
            from_s = utc_s_of(stretch, 0, placed) - placed[slots[-1].recording_id].start_utc_s
            slots = [slots[-1]._replace(from_s=min(from_s, slots[-1].from_s))]
        # Where clips have expired, finding none says nothing.
        since_utc_s = utc_s_of(stretch, stretch.head.expired_s[1], placed) if stretch.head.expired_s else -math.inf
        for recording_id, from_s, to_s, _ in slots:
            if (from_s := max(from_s, since_utc_s - placed[recording_id].start_utc_s)) < to_s:
                add("skimmed" if stretch.head.skimmed_s else "decoded", recording_id, from_s, to_s)
        for damage in stretch.head.damage:
            add("damaged", *damage[:3])
    for planned in waiting:
        for slot in planned.head.own_slots:
            add("waiting", *slot[:3])
    return _table(spans)


def spliced_coverage(
    old: NDArray[np.void], was: NDArray[np.void], new: NDArray[np.void]
) -> tuple[Ints, NDArray[np.void]]:
    """The rows to drop from `old` and those to add, where `new` covers anew the recordings that `was` places."""
    dropped, spans = list[int](), defaultdict[tuple[int, int], list[tuple[float, float]]](list)
    for camera in {*was["camera"].tolist(), *new["camera"].tolist()}:
        cuts = merged(
            [s for rows in (was, new) for s in rows[rows["camera"] == camera][["from_utc_s", "to_utc_s"]].tolist()]
        )
        own = np.flatnonzero(old["camera"] == camera)
        touched = own[overlapping(old["from_utc_s"][own] - BACK_TO_BACK_S, old["to_utc_s"][own] + BACK_TO_BACK_S, cuts)]
        dropped += touched.tolist()
        for _, from_s, to_s, state in old[touched].tolist():
            spans[camera, state] += uncovered(cuts, from_s, to_s)
    for camera, from_s, to_s, state in new.tolist():
        spans[camera, state].append((from_s, to_s))
    return np.array(sorted(dropped), np.int32), _table(spans)


def _table(spans: Mapping[tuple[int, int], Sequence[tuple[float, float]]]) -> NDArray[np.void]:
    rows = [(camera, *span, state) for camera, state in sorted(spans) for span in merged(spans[camera, state])]
    return np.array(rows, COVERAGE)


def placements(placed: Mapping[str, Placed], cameras: Sequence[str]) -> NDArray[np.void]:
    """Each recording's camera and span of true time, by which footage is found without reading every recording."""
    number_of = {name: number for number, name in enumerate(cameras)}
    rows = [
        (
            number_of.get(file.camera, -1)
            if file.stamp and not (file.recording.unreadable or file.passed_over)
            else -1,
            file.start_utc_s,
            file.end_utc_s,
            TIME_SOURCES.index(file.stamp.source if file.stamp else None),
        )
        for file in placed.values()
    ]
    return np.array(rows, PLACEMENT)


def file_faults(
    stretches: Sequence[StoredStretch], placed: Mapping[str, Placed], cutoff_utc_s: float
) -> Iterator[Fault]:
    """Yield the faults of the files that are present: passed over, damaged, unfinished, or of unsure time or camera."""
    damage_in = defaultdict(list)
    for stretch in stretches:
        for damage in stretch.head.damage:
            damage_in[damage.recording_id].append(damage)
    present = [file for file in placed.values() if file.recording.is_present]
    # A stray file dated years after it was written must not pass for the newest for ever.
    dated = [file for file in present if file.start_utc_s < file.recording.mtime_ns / 1e9 + CLOCK_AHEAD_S]
    newest = {
        (file.recording.root, file.camera, file.stamp and file.stamp.repeats): file.recording.id
        for file in sorted(dated, key=lambda file: file.start_utc_s)
    }
    being_written, twins = set(newest.values()), _twins(present)
    yield from clock_doubts(present)
    for file in present:
        recording, losses = file.recording, sorted(damage_in[file.recording.id])
        if file.passed_over:
            yield Fault(recording.path, file.passed_over, "passed-over")
            continue
        if cause := recording.unreadable or _lost(recording.probe.damage, losses):
            only_the_end = all(loss.from_s >= recording.probe.duration_s - AT_THE_END_S for loss in losses)
            is_unfinished = recording.id in being_written and only_the_end and not recording.lost_runs
            yield Fault(recording.path, cause, "unfinished" if is_unfinished else "damaged")
        if file.end_utc_s + 86_400 < cutoff_utc_s < recording.mtime_ns / 1e9:
            cause = "was written lately, but is left out as older than retention_days; check its clock"
            yield Fault(recording.path, cause, "unsure")
        if recording.id in twins:
            remedy = "if they are two cameras, ingest each folder with its own --camera"
            cause = f"camera {file.camera} also filmed {twins[recording.id]} at that time; {remedy}"
            yield Fault(recording.path, cause, "unsure")
        if file.start_utc_s > recording.mtime_ns / 1e9 + CLOCK_AHEAD_S:
            yield Fault(recording.path, "its time is years ahead; set its camera's clock_correction_s", "unsure")
        if file.time_warning:
            yield Fault(recording.path, file.time_warning, "unsure")
        if recording.probe.rate_is_guessed:
            yield Fault(recording.path, "it has no timestamps, so times within it are a guess", "unsure")
        if recording.probe.time_doubt:
            yield Fault(recording.path, f"{recording.probe.time_doubt}; check how the recorder stamps frames", "unsure")
        if recording.probe.unread_tracks:
            cause = f"only one of its {recording.probe.unread_tracks + 1} video tracks is read"
            yield Fault(recording.path, f"{cause}; if they are other cameras, save each as a file of its own", "unsure")


def _twins(files: Sequence[Placed]) -> dict[str, str]:
    """Map the id of one file per camera to the path of another folder's file that was filmed at the same time.

    This shows two cameras under one name: two recorders can each have a `ch1`.
    """
    latest: dict[str, Placed] = {}
    found: dict[str, tuple[str, str]] = {}
    timed = (f for f in files if f.is_usable and f.is_time_known and f.stamp and not f.stamp.repeats)
    for file in sorted(timed, key=lambda file: file.start_utc_s):
        other = latest.get(file.camera, file)
        is_apart = os.path.dirname(other.recording.path) != os.path.dirname(file.recording.path)
        if is_apart and other.end_utc_s > (file.start_utc_s + file.end_utc_s) / 2:
            found.setdefault(file.camera, (file.recording.id, other.recording.path))
        latest[file.camera] = file
    return dict(found.values())


def _lost(plain_damage: str, losses: Sequence[Damage]) -> str:
    """One line on what a file has lost, with the remedy; empty if nothing."""
    told = [f"{loss.cause}{_when(loss)}" for loss in losses]
    if plain_damage and not any(plain_damage in loss for loss in told):
        told.insert(0, plain_damage)
    if len(told) > LOSSES_NAMED:
        told[LOSSES_NAMED:] = [f"{len(told) - LOSSES_NAMED} more places"]
    if losses and not plain_damage and all(loss.cause == CAMERA_MOVED for loss in losses):
        moved = f"for {sum(loss.to_s - loss.from_s for loss in losses):.0f} s in all, from {losses[0].from_s:.1f} s on"
        return f"{CAMERA_MOVED} ({moved}); the rest is indexed; watch those times yourself, and keep the camera still"
    return f"{', '.join(told)}; the rest is indexed, and a new export may bring back what is lost" if told else ""


def _when(loss: Damage) -> str:
    if loss.to_s > loss.from_s:
        return f" ({loss.from_s:.1f} to {loss.to_s:.1f} s)"
    return f" (after {loss.from_s:.1f} s)" if loss.from_s else ""
