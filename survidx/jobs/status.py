"""What is covered, what is not, and how the last runs went."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Literal

import numpy as np

from survidx.jobs.common.alerting import alerting_warnings
from survidx.jobs.common.reading import open_index
from survidx.jobs.common.unresolved import unresolved_notes
from survidx.jobs.common.watcher import Watcher, ended_sources, watcher_of, watcher_warnings
from survidx.pipeline.scan.spans import merged
from survidx.records import PathLike
from survidx.search.filters import zone_of
from survidx.store.folder import IndexFolder
from survidx.store.index import COVERAGE_STATES, TIME_SOURCES, CoverageState, Fault, Index
from survidx.store.runs import ENDED_WELL, Run, read_runs

SpanState = CoverageState | Literal["gap"]
RUNS_SHOWN = 10
STOPPED_AFTER = timedelta(hours=24)
JOBS_WITHOUT_A_SCAN = "forget", "split", "undo"  # they publish, and yet bring in no new footage


@dataclass(frozen=True, kw_only=True)
class Span:
    """Some of a camera's time. Damaged spans lie on top of decoded or skimmed ones."""

    start: datetime
    end: datetime
    state: SpanState


@dataclass(frozen=True, kw_only=True)
class Camera:
    name: str
    clips: int
    guessed_times: int  # clips whose time is only their file's date
    indexed_s: float
    coverage: tuple[Span, ...]


@dataclass(frozen=True, kw_only=True)
class Status:
    index: str
    clips: int
    cameras: tuple[Camera, ...]
    faults: tuple[Fault, ...]
    runs: tuple[Run, ...]  # the last few, oldest first
    up_to_date_at: datetime | None  # by when every source had last been looked at, in a good run or by the watcher
    warnings: tuple[str, ...]
    notes: tuple[str, ...] = ()  # limits of what was found, which need no repair
    watcher: Watcher | None = None


def status(*, index: PathLike | None = None) -> Status:
    """What is indexed, what is not, and how the last runs went. Works during a first ingest too."""
    folder = IndexFolder.at(index).require()
    runs, watcher = read_runs(folder), watcher_of(folder)
    caught_up_at = watcher.caught_up_at if watcher else None
    scans = [run for run in runs if run.job not in JOBS_WITHOUT_A_SCAN or run.outcome not in ENDED_WELL]
    # The watcher also publishes while it is behind, so its own word counts for more than its lines in the log.
    looks = [run for run in scans if run.outcome in ENDED_WELL and not (caught_up_at and run.job == "watch")]
    opened = open_index(index) if folder.has_published() else None
    cameras = () if opened is None else tuple(cameras_of(opened))
    return Status(
        index=str(folder.path),
        clips=sum(camera.clips for camera in cameras),
        cameras=cameras,
        faults=() if opened is None else tuple(opened.faults()),
        runs=tuple(runs[-RUNS_SHOWN:]),
        up_to_date_at=max(filter(None, (_up_to_date_at(looks), caught_up_at)), default=None),
        warnings=(
            *watcher_warnings(watcher),
            *(ended_sources(folder) if watcher else ()),
            *_warnings(cameras, scans, opened is not None, caught_up_at),
            *alerting_warnings(folder),
        ),
        notes=() if opened is None else tuple(unresolved_notes(opened)),
        watcher=watcher,
    )


def _up_to_date_at(looks: Sequence[Run]) -> datetime | None:
    """The end of the last run, or of the last that saw the source which has been missing longest."""
    unseen = None
    for run in reversed(looks):
        if not (unseen := set(run.missing) if unseen is None else unseen.intersection(run.missing)):
            return run.ended
    return None


def cameras_of(opened: Index) -> Iterator[Camera]:
    camera_of, coverage = opened.clips["camera"][:], opened.arrays["coverage"][:]
    is_guessed = opened.clips["time_source"][:] == TIME_SOURCES.index("file-date")
    for number, name in enumerate(opened.about.cameras):
        own: list[tuple[float, float, SpanState]]
        own = [(a, b, COVERAGE_STATES[state]) for _, a, b, state in coverage[coverage["camera"] == number].tolist()]
        recorded = merged([(from_s, to_s) for from_s, to_s, _ in own])
        gaps: list[tuple[float, float, SpanState]] = [
            (before[1], after[0], "gap") for before, after in pairwise(recorded)
        ]
        zone = zone_of(opened, [number])
        yield Camera(
            name=name,
            clips=int(np.sum(camera_of == number)),
            guessed_times=int(np.sum(is_guessed & (camera_of == number))),
            indexed_s=round(sum(to_s - from_s for from_s, to_s, state in own if state in ("decoded", "skimmed")), 1),
            coverage=tuple(
                Span(
                    start=datetime.fromtimestamp(round(a), zone),
                    end=datetime.fromtimestamp(round(b), zone),
                    state=state,
                )
                for a, b, state in sorted([*own, *gaps])
            ),
        )


def _warnings(
    cameras: Sequence[Camera], runs: Sequence[Run], has_published: bool, caught_up_at: datetime | None
) -> Iterator[str]:
    if not has_published or any(span.state == "waiting" for camera in cameras for span in camera.coverage):
        yield "some footage has not been looked at yet; a run is under way, or `survidx reindex` goes on with it"
    if runs and runs[-1].outcome == "failed":
        yield f"the last run failed: {runs[-1].detail}"
    if runs and (caught_up_at is None or caught_up_at <= runs[-1].ended):  # or else the watcher has made up for it
        if runs[-1].outcome == "interrupted":
            yield "the last run was interrupted"
        for path in runs[-1].missing:
            yield f"{path}: the last run could not look at it; mount its disk, or use `survidx sources remove`"
    last_footage = {camera.name: max(span.end for span in camera.coverage) for camera in cameras if camera.coverage}
    # An export that is ingested once is expected to be old. Footage that is reindexed is not.
    nights = [run.ended for run in runs if run.job in ("reindex", "watch") and run.outcome in ENDED_WELL]
    expected = max(filter(None, (*nights[-1:], caught_up_at)), default=None)
    for name, last in last_footage.items():
        if (expected or max(last_footage.values())) - last > STOPPED_AFTER:
            yield f"{name}: no footage since {last:%Y-%m-%d %H:%M}; check that this camera still records"
