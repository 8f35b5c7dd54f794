"""Look around an index of any size: what it holds, its clips a page at a time, and when things happened."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache
from pathlib import PurePath
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from survidx.errors import SurvidxError, suggest
from survidx.jobs.common.reading import OpenIndex, edition_of, open_index, version_of
from survidx.jobs.common.watcher import Watcher, watcher_of, watcher_warnings
from survidx.jobs.status import status
from survidx.media.moments import DAY_S
from survidx.records import Floats, Label, PathLike
from survidx.results import Clip
from survidx.search.filters import Filter, allowed_rows, chosen_cameras, span_utc_s, zone_of
from survidx.store.folder import IndexFolder
from survidx.store.index import COVERAGE_STATES

BIN_LENGTHS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, *(3600 * hours for hours in (1, 2, 3, 6, 12, 24)))
SHOWN_UTC_S = (-1e9, 1e10)  # 1938 to 2286: any recorder's clock, and far from the ends of the calendar


@dataclass(frozen=True, kw_only=True)
class Overview:
    index: str
    edition: str | None  # changes with each index that is published; None before the first
    clips: int = 0
    cameras: tuple[str, ...] = ()
    labels: tuple[Label, ...] = ()  # that some clip has
    last_footage: datetime | None = None  # None where nothing has a time
    warnings: tuple[str, ...] = ()
    watcher: Watcher | None = None


@dataclass(frozen=True, kw_only=True)
class Page:
    total: int
    clips: tuple[Clip, ...]


@dataclass(frozen=True, kw_only=True)
class Lane:
    """One camera, bin by bin. What the three shares leave of a bin is a gap in the footage."""

    camera: str
    clips: tuple[int, ...]  # that begin there
    indexed: tuple[float, ...]
    damaged: tuple[float, ...]
    waiting: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class Timeline:
    edges: tuple[datetime, ...] = ()  # one more than there are bins, at round times of the cameras' clock
    lanes: tuple[Lane, ...] = ()


def overview(*, index: PathLike | None = None) -> Overview:
    """The index's state, as the page shows it. Cheap enough to ask for every few seconds."""
    folder = IndexFolder.at(index)
    watcher = watcher_of(folder)
    warnings = tuple(watcher_warnings(watcher))
    if not folder.has_published():
        return Overview(index=str(folder.path), edition=None, warnings=warnings, watcher=watcher)
    # Under a watcher, time alone brings warnings: no file changes when all cameras fall silent.
    minute = watcher and time.time() // 60
    changes = *map(version_of, (folder.runs_file, *folder.alerting_files)), warnings, minute
    return replace(_overview(folder, edition_of(folder), changes), watcher=watcher)


@lru_cache(maxsize=1)
def _overview(folder: IndexFolder, edition: str, _changes: object) -> Overview:
    whole, opened = status(index=folder.path), open_index(folder.path)
    return Overview(
        index=whole.index,
        edition=edition,
        clips=whole.clips,
        cameras=tuple(camera.name for camera in whole.cameras),
        labels=tuple(label for label in get_args(Label) if opened.has_label(label).any()),
        last_footage=max((span.end for camera in whole.cameras for span in camera.coverage), default=None),
        warnings=whole.warnings,
    )


def page_of_clips(
    *, where: Filter | None = None, skip: int = 0, count: int, newest_first: bool = False, index: PathLike | None = None
) -> Page:
    """One page of the clips that the filter keeps. Clips without a time come last in either order."""
    opened = open_index(index)
    rows = allowed_rows(opened, where)
    has_time = np.isfinite(opened.clips["start_utc_s"][:][rows])
    rows = np.concatenate([rows[has_time][:: -1 if newest_first else 1], rows[~has_time]])
    return Page(total=len(rows), clips=tuple(opened.clips_at(rows[skip : skip + count])))


def timeline(*, where: Filter | None = None, bins: int, index: PathLike | None = None) -> Timeline:
    """Activity and coverage in about `bins` bins at most, over the time that `where` asks for, or else all."""
    opened, where = open_index(index), where or Filter()
    cameras = sorted(set(chosen_cameras(opened, where)) or range(len(opened.about.cameras)))
    spans = opened.arrays["coverage"][:]
    spans = spans[np.isin(spans["camera"], cameras)]
    if not len(spans):
        return Timeline()
    edges = _edges(*_shown_utc_s(opened, where, spans), bins, zone_of(opened, cameras))
    edges_s = np.array([edge.timestamp() for edge in edges])
    rows = allowed_rows(opened, where)
    start_s, camera_of = opened.clips["start_utc_s"][:][rows], opened.clips["camera"][:][rows]
    bin_of = np.searchsorted(edges_s[1:-1], start_s, "right")  # one that is under way counts in the first

    def lane(camera: int) -> Lane:
        counts = np.bincount(bin_of[(camera_of == camera) & np.isfinite(start_s)], minlength=len(edges) - 1)
        decoded, skimmed, damaged, waiting = (_shares(opened.coverage(camera, s), edges_s) for s in COVERAGE_STATES)
        indexed, damaged, waiting = np.clip([decoded + skimmed - damaged, damaged, waiting], 0, 1).tolist()
        return Lane(
            camera=opened.about.cameras[camera],
            clips=tuple(counts.tolist()),
            indexed=tuple(indexed),
            damaged=tuple(damaged),
            waiting=tuple(waiting),
        )

    return Timeline(edges=tuple(edges), lanes=tuple(map(lane, np.unique(spans["camera"]).tolist())))


def _shown_utc_s(opened: OpenIndex, where: Filter, spans: NDArray[np.void]) -> tuple[float, float]:
    since_s, until_s = span_utc_s(opened, where)
    from_s = since_s if np.isfinite(since_s) else min(spans["from_utc_s"].min(), until_s - 60)
    to_s = until_s if np.isfinite(until_s) else max(spans["to_utc_s"].max(), from_s + 60)
    return float(np.clip(from_s, *SHOWN_UTC_S)), float(np.clip(to_s, *SHOWN_UTC_S))


def _edges(from_s: float, to_s: float, bins: int, zone: tzinfo) -> list[datetime]:
    least_s = (to_s - from_s) / bins
    bin_s = next((length_s for length_s in BIN_LENGTHS_S if length_s >= least_s), DAY_S * np.ceil(least_s / DAY_S))
    start = datetime.fromtimestamp(from_s, zone)
    past_round_s = (start - start.replace(hour=0, minute=0, second=0, microsecond=0)).total_seconds() % bin_s

    def moved(moment: datetime, by_s: float) -> datetime:
        # Long bins follow the clock's face, so that days still begin at midnight after daylight saving.
        moment_s = (moment + timedelta(seconds=by_s)).timestamp() if bin_s > 3600 else moment.timestamp() + by_s
        return datetime.fromtimestamp(round(moment_s), zone)

    edges = [moved(start, -past_round_s)]
    while len(edges) < 2 or edges[-1].timestamp() < to_s:
        edges.append(moved(edges[-1], bin_s))
    return edges


def _shares(spans_s: Floats, edges_s: Floats) -> Floats:
    """How much of each bin lies within the spans, (n, 2), which are in order, and apart."""
    if not len(spans_s):
        return np.zeros(len(edges_s) - 1)
    so_far_s = np.repeat(np.cumsum(np.append(0, np.diff(spans_s))), 2)[1:-1]
    return np.asarray(np.diff(np.interp(edges_s, spans_s.ravel(), so_far_s)).round(3) / np.diff(edges_s))


def video_named(name: str, *, index: PathLike | None = None) -> str:
    """The path of the one indexed video that ends in this name. The disk is not asked."""
    videos = [video.path for video in open_index(index).recordings() if not video.is_crops and not video.unreadable]
    wanted = PurePath(name.strip()).parts
    found = sorted({path for path in videos if wanted and PurePath(path).parts[-len(wanted) :] == wanted})
    if not found:
        raise SurvidxError(f"{name}: no indexed video has this name; {suggest(name, map(os.path.basename, videos))}")
    if len(found) > 1:
        is_one_drive = len({PurePath(path).drive for path in found}) == 1
        example = os.path.relpath(found[0], os.path.commonpath(found)) if is_one_drive else found[0]
        raise SurvidxError(f"{name}: {len(found)} videos have this name; add its folder, as in {example}")
    return found[0]


def lesson_notes(*, index: PathLike | None = None) -> tuple[str, ...]:
    """What the groups of people have to say about lessons that wait for the next run."""
    return open_index(index).lesson_notes()


def taught_about(ids: Sequence[str], *, index: PathLike | None = None) -> tuple[list[str], list[str]]:
    """The ids of the other clips that were taught to be the person in these, and those taught not to be."""
    opened = open_index(index)
    same, different = opened.taught().about(opened.rows_of(ids))
    return [clip.id for clip in opened.clips_at(same)], [clip.id for clip in opened.clips_at(different)]
