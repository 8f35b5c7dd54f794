"""A clip, or any moment of a camera, as a video that a browser plays."""

import os

from survidx.errors import SurvidxError
from survidx.jobs.cameras import MOMENT_S, moment_utc_s
from survidx.jobs.common.reading import open_index, reads_segments
from survidx.jobs.common.source_footage import HeldFootage, SourceFootage
from survidx.media.excerpt import write_playable
from survidx.records import PathLike
from survidx.render.outline import outline
from survidx.search.filters import Moment, camera_number

MARGIN_S = 1.5
LONGEST_S = 40.0  # somebody waits while this is encoded; an export holds the whole clip
MAX_HEIGHT_PX = 720


@reads_segments
def playable(clip_id: str, out_path: PathLike, *, index: PathLike | None = None) -> None:
    """Write the clip, or the beginning of a long one, as MP4. Raises `SurvidxError` if its video is gone."""
    opened = open_index(index)
    (row,) = opened.rows_of(clip_id)
    (clip,) = opened.clips_at([row])
    if clip.start is None:
        raise SurvidxError(f"{clip.video}: this clip was ingested as crops, so it has no video")
    footage = SourceFootage(opened).around(row, MARGIN_S, LONGEST_S)
    _require_parts(footage, clip.camera)
    boxes, height_px = opened.boxes(row), footage.parts[0].probe.height
    write_playable(
        footage.parts,
        os.fspath(out_path),
        max_height=MAX_HEIGHT_PX,
        draw=lambda image, time_s: outline(image, boxes, time_s, len(image) / height_px),
    )


@reads_segments
def lead_s_of(clip_id: str, *, index: PathLike | None = None) -> float:
    """How long before the clip's start its `playable` video begins. Negative if the clip's first file is gone."""
    opened = open_index(index)
    (row,) = opened.rows_of(clip_id)
    parts = SourceFootage(opened).around(row, MARGIN_S, LONGEST_S).parts if opened.clips["time_source"][row] else ()
    return round(-parts[0].at_s, 3) if parts else 0.0


@reads_segments
def missing_from(clip_id: str, *, index: PathLike | None = None) -> tuple[str, ...]:
    """Each file of the clip that is gone, overwritten or cut short, with the cause."""
    opened = open_index(index)
    (row,) = opened.rows_of(clip_id)
    return SourceFootage(opened).around(row, 0).lost if opened.clips["time_source"][row] else ()


def footage_at(camera: str, at: Moment, *, index: PathLike | None = None) -> HeldFootage:
    """What the camera has of the `MOMENT_S` from `at`. Raises `SurvidxError` if it has nothing."""
    opened = open_index(index)
    number = camera_number(opened, camera)
    from_utc_s = moment_utc_s(opened, at, [number])
    footage = SourceFootage(opened).during(number, from_utc_s, from_utc_s + MOMENT_S)
    _require_parts(footage, camera)
    return footage


def playable_footage(footage: HeldFootage, out_path: PathLike) -> None:
    write_playable(footage.parts, os.fspath(out_path), max_height=MAX_HEIGHT_PX)


def _require_parts(footage: HeldFootage, camera: str) -> None:
    if not footage.parts:
        raise SurvidxError(
            next(iter(footage.lost), f"{camera}: no footage of that time; `survidx status` shows the gaps")
        )
