"""The files that stand for one clip, or one span of a camera's time, in an export."""

import math
import re
import unicodedata
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from survidx.errors import SurvidxError, UnreadableFileError
from survidx.jobs.common.reading import OpenIndex
from survidx.jobs.common.source_footage import HeldFootage, SourceFootage
from survidx.media.excerpt import copy_streams, write_playable
from survidx.records import Image
from survidx.render.outline import outline
from survidx.render.report import Entry
from survidx.render.text import is_guessed, length, period
from survidx.results import CameraSpan, Clip, Exhibit, SpanExhibit
from survidx.vision.crops import encode_jpeg

MARGIN_S = 3.0
MAX_HEIGHT_PX = 1080  # what every player decodes; the stream copy keeps the full size
LONGEST_COPY_S = 600.0  # a stream copy is held in memory, so a longer clip gets several
SHORTEST_HOLE_S = 2.0  # between frames; less can be a camera's own uneven rate
STILL_WIDTH_PX = 720


@dataclass(frozen=True, kw_only=True)
class _Files:
    """The fields that both kinds of exhibit have."""

    excerpt: str | None = None
    excerpt_lead_s: float | None = None
    originals: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    missing: tuple[str, ...]


def clip_entry(
    opened: OpenIndex, source: SourceFootage, row: int, clip: Clip, outlined: bool, folder: Path, prefix: str
) -> Entry:
    """Write a clip's files into `folder`. Its stored crops stand in for missing footage."""
    stem = f"{_stem(prefix, clip.camera, clip.start, is_guessed(clip))}_{clip.id}"
    footage = source.around(row, MARGIN_S) if clip.start else HeldFootage((), ())
    boxes = opened.boxes(row) if outlined and footage.parts else None
    files, frames = _cut(footage, clip.duration_s, boxes, folder / stem)
    if footage.parts and not files.missing and (holes := frames.holes(0, clip.duration_s)):
        unseen = length(sum(to_s - from_s for from_s, to_s in holes))
        files = replace(files, missing=(f"{clip.video}: {unseen} of this clip is gone or cannot be decoded",))
    crops = []
    if files.missing or not files.excerpt:
        (folder / "crops").mkdir(exist_ok=True)
        for number, jpeg in enumerate(opened.crops_jpeg(row), 1):
            crops.append(f"crops/{stem}-{number:02}.jpg")
            (folder / crops[-1]).write_bytes(jpeg)
    return Entry(Exhibit(clip=clip, crops=tuple(crops), **vars(files)), frames.still_jpeg(), opened.crops_jpeg(row))


def span_entry(view: CameraSpan, footage: HeldFootage, folder: Path, prefix: str) -> Entry:
    """Write the files of a span of one camera's time into `folder`. Each gap is told in `missing`."""
    start_s = view.start.timestamp()
    begins_s = start_s + (footage.parts[0].at_s if footage.parts else 0)
    stem = _stem(prefix, view.camera, datetime.fromtimestamp(begins_s, view.start.tzinfo), view.time_is_guessed)
    files, frames = _cut(footage, view.end.timestamp() - start_s, None, folder / stem)
    missing = [f"{view.camera}: there is no footage from {period(*gap)}" for gap in view.gaps]
    for part in footage.parts:
        for hole in frames.holes(part.at_s, part.at_s + part.to_s - part.from_s):
            told = period(*(datetime.fromtimestamp(start_s + time_s, view.start.tzinfo) for time_s in hole))
            missing.append(f"{part.path}: it has no picture from {told}, as it pauses or is damaged")
    files = replace(files, missing=(*missing, *files.missing))
    return Entry(SpanExhibit(view=view, **vars(files)), frames.still_jpeg(), ())


def _cut(
    footage: HeldFootage, length_s: float, boxes: NDArray[np.float64] | None, stem: Path
) -> tuple[_Files, "_Frames"]:
    """Write the excerpt and the originals."""
    frames, files = _Frames(footage, length_s, boxes), _Files(missing=footage.lost)
    if not footage.parts:
        return files, frames
    try:
        write_playable(footage.parts, f"{stem}.mp4", max_height=MAX_HEIGHT_PX, draw=frames)
        files = replace(files, excerpt=f"{stem.name}.mp4", excerpt_lead_s=round(-footage.parts[0].at_s, 3) + 0.0)
    except UnreadableFileError as error:
        files = replace(files, missing=(*files.missing, str(error)))
    except SurvidxError:
        if frames.times_s:  # the footage is sound, and the disk that we write to is not
            raise
    originals = tuple(f"originals/{Path(path).name}" for path in _copy(footage, stem.parent / "originals" / stem.name))
    sources = tuple(part.path for part in footage.parts if files.excerpt or originals)
    return replace(files, originals=originals, sources=sources), frames


def _stem(prefix: str, camera: str, start: datetime | None, time_is_guessed: bool) -> str:
    """The stem of an exhibit's file names. Of the camera only ASCII letters and digits are kept, safe on any disk."""
    plain = unicodedata.normalize("NFKD", camera).encode("ascii", "ignore").decode()
    time = f"{'about-' * time_is_guessed}{start:%Y-%m-%d_%H-%M-%S}" if start else ""
    return "_".join(filter(None, (prefix, time, "-".join(re.findall("[A-Za-z0-9]+", plain))[:30])))


def _copy(footage: HeldFootage, stem: Path) -> list[str]:
    first, last = footage.parts[0], footage.parts[-1]
    from_s, to_s = first.at_s, last.at_s + last.to_s - last.from_s
    count = math.ceil((to_s - from_s) / LONGEST_COPY_S)
    edges_s = np.linspace(from_s, to_s, count + 1).tolist()
    stem.parent.mkdir(exist_ok=True)
    return [
        path
        for n in range(count)
        for path in copy_streams(footage.between(*edges_s[n : n + 2]), f"{stem}_original{n + 1 if count > 1 else ''}")
    ]


class _Frames:
    """Outlines the `boxes` in each frame, notes which frames there were, and keeps the one nearest the middle."""

    def __init__(self, footage: HeldFootage, length_s: float, boxes: NDArray[np.float64] | None) -> None:
        self._parts, self._middle_s, self._boxes = footage.parts, length_s / 2, boxes
        self.times_s: list[float] = []
        self._still: Image

    def __call__(self, image: Image, time_s: float) -> None:
        if self._boxes is not None:
            outline(image, self._boxes, time_s, len(image) / self._parts[0].probe.height)
        if not self.times_s or (self.times_s[-1] + time_s) / 2 < self._middle_s:
            self._still = image.copy()
        self.times_s.append(time_s)

    def holes(self, from_s: float, to_s: float) -> list[tuple[float, float]]:
        """Where within that time there were no frames."""
        if not self.times_s:
            return [(from_s, to_s)]
        times_s = np.clip([from_s, *self.times_s, to_s], from_s, to_s)
        is_hole = np.diff(times_s) > max(SHORTEST_HOLE_S, 3 * self._parts[0].probe.frame_s)
        return list(zip(times_s[:-1][is_hole].tolist(), times_s[1:][is_hole].tolist(), strict=True))

    def still_jpeg(self) -> bytes:
        return encode_jpeg(self._still, STILL_WIDTH_PX) if self.times_s else b""
