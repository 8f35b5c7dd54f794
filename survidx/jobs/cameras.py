"""What each camera has of a time: footage, gaps and clips."""

import os
from collections.abc import Sequence
from datetime import datetime

from survidx.errors import SurvidxError, UsageError
from survidx.jobs.common.reading import OpenIndex, open_index
from survidx.jobs.common.source_footage import HeldFootage, SourceFootage
from survidx.jobs.common.subject import moment_in_video
from survidx.pipeline.scan.spans import BACK_TO_BACK_S, covered_s, merged, uncovered
from survidx.records import PathLike
from survidx.results import CameraSpan
from survidx.search.filters import Filter, Moment, allowed_rows, camera_number, span_of, years_of, zone_of

MOMENT_S = 30.0


def cameras_at(
    at: Moment | None = None,
    *,
    clip: str | None = None,
    from_camera: str | None = None,
    video: PathLike | None = None,
    index: PathLike | None = None,
) -> list[CameraSpan]:
    """What every camera has of the 30 s from `at`, or of the time of a `clip`. Cameras without video are left out.

    `at` is read in the zone of `from_camera`, or as a position in a `video`. The camera of either, or of the clip,
    comes first.
    """
    if (at is None) == (clip is None):
        raise UsageError("name one time: --at TIME or --clip ID")
    opened = open_index(index)
    if at is not None and video is not None:
        name, from_s = moment_in_video(opened, os.fsdecode(video), at)
        own, length_s = [camera_number(opened, name)], MOMENT_S
    elif at is not None:
        own = [camera_number(opened, from_camera)] if from_camera else []
        from_s, length_s = moment_utc_s(opened, at, own), MOMENT_S
    else:
        (found,) = opened.clips_at(opened.rows_of(str(clip)))
        if found.start is None:
            raise SurvidxError(f"{found.id}: this clip was ingested as crops, so it has no time")
        own, from_s, length_s = [camera_number(opened, found.camera)], found.start.timestamp(), max(found.duration_s, 1)
    source = SourceFootage(opened)
    cameras = dict.fromkeys([*own, *source.cameras()])
    return [view_of(opened, source, camera, from_s, from_s + length_s)[0] for camera in cameras]


def moment_utc_s(opened: OpenIndex, at: Moment, cameras: Sequence[int]) -> float:
    moment, _ = span_of(at, None, zone_of(opened, cameras), years_of(opened))
    if moment is None or not 1900 < moment.year < 3000:
        raise UsageError(f"--at {at}: no recorder has this time; write it like '2026-03-01 14:30'")
    return moment.timestamp()


def view_of(
    opened: OpenIndex, source: SourceFootage, camera: int, from_utc_s: float, to_utc_s: float
) -> tuple[CameraSpan, HeldFootage]:
    """One camera's span of time, as it is told and as it lies on the disks."""
    name, zone, footage = (
        opened.about.cameras[camera],
        zone_of(opened, [camera]),
        source.during(camera, from_utc_s, to_utc_s),
    )

    def moment(time_s: float) -> datetime:
        return datetime.fromtimestamp(round(from_utc_s + time_s, 3), zone)

    length_s = to_utc_s - from_utc_s
    held = merged([(part.at_s, part.at_s + part.to_s - part.from_s) for part in footage.parts])
    gaps = tuple((moment(a), moment(b)) for a, b in uncovered(held, 0, length_s) if b - a > BACK_TO_BACK_S or not held)
    indexed = merged((opened.coverage(camera, "decoded", "skimmed") - from_utc_s).tolist())
    unindexed_s = sum(b - a - covered_s(indexed, a, b) for a, b in held)
    view = CameraSpan(
        camera=name,
        start=moment(0),
        end=moment(length_s),
        footage="none" if not held else "part" if gaps else "whole",
        gaps=gaps,
        missing=footage.lost,
        time_is_guessed=source.is_guessed(camera, from_utc_s, to_utc_s),
        is_indexed=unindexed_s <= min(BACK_TO_BACK_S, length_s / 2),
        clips=tuple(opened.clips_at(allowed_rows(opened, Filter([name], moment(0), moment(length_s))))),
    )
    return view, footage
