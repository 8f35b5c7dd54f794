"""Evidence to hand over: excerpts, a report, a table and checksums."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np

from survidx.errors import SurvidxError, UnreadableFileError, UsageError
from survidx.jobs.cameras import moment_utc_s, view_of
from survidx.jobs.common.reading import OpenIndex, open_index, reads_segments
from survidx.jobs.common.source_footage import SourceFootage
from survidx.jobs.common.subject import ImageSource, listed, name_of, person_in
from survidx.jobs.export import bundle
from survidx.jobs.export.exhibits import clip_entry, span_entry
from survidx.jobs.query import query
from survidx.records import Box, Method, OnProgress, PathLike, Progress
from survidx.render.report import Asked, Cover, Entry, report_html, table_csv
from survidx.results import Clip, Exhibit, Match, SpanExhibit
from survidx.search.filters import (
    Filter,
    Moment,
    area_of,
    camera_number,
    chosen_cameras,
    min_stay_s,
    span_utc_s,
    zone_of,
)
from survidx.version import VERSION
from survidx.vision.crops import encode_crop

MAX_CLIPS = 1000
MAX_SPAN_HOURS = 4  # of all cameras together; each second is encoded anew
MAX_CASE_CHARACTERS, MAX_NOTE_CHARACTERS = 200, 5000
REPORT, TABLE = "report.html", "clips.csv"
UNCONFIRMED = "clips marked Likely were suggested by a search, and nobody has confirmed them; the others were chosen"

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Export:
    path: str  # the folder or the archive
    exhibits: tuple[Exhibit, ...]  # in order of time
    notes: tuple[str, ...]
    spans: tuple[SpanExhibit, ...] = ()  # one for each camera


@reads_segments
def export(
    ids: Sequence[str],
    out: PathLike,
    *,
    case: str = "",
    note: str = "",
    outline: bool = True,
    overwrite: bool = False,
    index: PathLike | None = None,
    on_progress: OnProgress = lambda _: None,
) -> Export:
    """Export these clips to the folder `out`, or to one archive if it ends in `.zip`.

    Missing footage raises nothing: see each exhibit's `missing`. `overwrite` replaces an earlier export only.
    `case`, a reference, and `note` head the report. Without `outline`, nothing is drawn on the videos.
    """
    return export_chosen(open_index(index), ids, {}, out, cover_of(case, note, outline), overwrite, on_progress)


def export_chosen(
    opened: OpenIndex,
    ids: Sequence[str],
    unconfirmed: Mapping[str, float],
    out: PathLike,
    cover: Cover,
    overwrite: bool,
    on_progress: OnProgress,
) -> Export:
    """As `export`, where some of the clips are only a search's likely matches, given by id with their scores."""
    _require_few(1 if isinstance(ids, str) else len(set(ids)))
    clips = [
        Match(**vars(clip), score=unconfirmed[clip.id], likely=True) if clip.id in unconfirmed else clip
        for clip in opened.clips_at(opened.rows_of(ids))
    ]
    if not clips:
        raise SurvidxError("there are no clips to export; `survidx clips` lists them")
    cover = replace(cover, notes=(UNCONFIRMED,) if unconfirmed else ())
    return _write(opened, _of_clips(opened, clips, cover.outline), cover, out, overwrite, on_progress)


@reads_segments
def export_matches(
    images: Sequence[ImageSource] | ImageSource = (),
    *,
    out: PathLike,
    clips: Sequence[str] = (),
    wearing: str | None = None,
    box: Box | None = None,
    from_camera: str | None = None,
    where: Filter | None = None,
    method: Method = "blend",
    top: int | None = None,
    case: str = "",
    note: str = "",
    outline: bool = True,
    overwrite: bool = False,
    index: PathLike | None = None,
    on_progress: OnProgress = lambda _: None,
) -> Export:
    """Run `query`, and `export` the `clips` that it began with and its likely matches, or else its first `top`."""
    _require_few(top or 0)
    cover = cover_of(case, note, outline)
    ask = partial(
        query,
        images,
        clips=clips,
        wearing=wearing,
        box=box,
        from_camera=from_camera,
        where=where,
        method=method,
        index=index,
    )
    answer = ask(top=MAX_CLIPS + 1 if top is None else top)
    if not answer.matches:
        raise SurvidxError("there are no clips to compare with, so nothing was exported; widen the filters")
    kept = {rank: match for rank, match in enumerate(answer.matches, 1) if top or match.likely}
    if not kept:
        raise SurvidxError(
            "no match is sure enough to call likely, so nothing was exported; the person may still be there, so "
            "look with `survidx query` and export by --clip ID, or export the first N with --top N"
        )
    _require_few(len(kept))
    notes = answer.notes if top else ask(top=max(kept)).notes  # without remarks on the matches that are left out
    opened = open_index(index)
    rows = list(dict.fromkeys(opened.rows_of(clips)))
    begun_with = opened.clips_at(rows)
    sources = listed(images)
    camera = None if from_camera is None else camera_number(opened, from_camera)
    pictures = [encode_crop(person_in(opened, source, box, camera).image) for source in sources]
    asked = Asked(
        images=tuple(os.path.basename(name_of(source)) for source in sources),
        clips=tuple(clip.id for clip in begun_with),
        wearing=wearing,
        among=_in_words(opened, where or Filter()),
        method=method,
        top=top,
        pictures_jpeg=(*pictures, *(opened.crops_jpeg(row)[0] for row in rows)),
    )
    makers = _of_clips(opened, [*begun_with, *kept.values()], outline)
    return _write(opened, makers, replace(cover, asked=asked, notes=notes), out, overwrite, on_progress)


def export_span(
    cameras: Sequence[str] | str,
    since: Moment,
    until: Moment,
    out: PathLike,
    *,
    case: str = "",
    note: str = "",
    overwrite: bool = False,
    index: PathLike | None = None,
    on_progress: OnProgress = lambda _: None,
) -> Export:
    """As `export`, for all that these cameras filmed in that time, clips or not. No `cameras` means all.

    Gaps raise nothing unless there is no footage at all: see each of `spans`.
    """
    opened, cover, where = open_index(index), cover_of(case, note, False), Filter(cameras, since, until)
    source = SourceFootage(opened)
    numbers = sorted({camera_number(opened, name) for name in where.cameras}) or source.cameras()
    from_s, to_s = span_utc_s(opened, where)
    if not 0 < (to_s - from_s) * max(len(numbers), 1) <= MAX_SPAN_HOURS * 3600:
        raise UsageError(
            f"a span must have a length, and up to {MAX_SPAN_HOURS} hours of all its cameras together; "
            "change --since or --until, or export it in pieces"
        )
    moment_utc_s(opened, since, numbers)
    views = [view_of(opened, source, number, from_s, to_s) for number in numbers]
    if not any(footage.parts for _, footage in views):
        cause = next((cause for view, _ in views for cause in view.missing), "`survidx status` shows the gaps")
        raise SurvidxError(f"there is no footage of that time, so nothing was exported; {cause}")
    return _write(opened, [partial(span_entry, *view) for view in views], cover, out, overwrite, on_progress)


def cover_of(case: str, note: str, outline: bool) -> Cover:
    for option, text, most in ("--case", case, MAX_CASE_CHARACTERS), ("--note", note, MAX_NOTE_CHARACTERS):
        if len(text) > most:
            raise UsageError(f"{option} has {len(text):,} characters, past the limit of {most:,}; shorten it")
    return Cover(case=case.strip(), note=note.strip(), outline=outline)


def _require_few(count: int) -> None:
    if count > MAX_CLIPS:
        raise UsageError(f"an export holds up to {MAX_CLIPS:,} clips; narrow it with --camera, --since or --until")


def _in_words(opened: OpenIndex, where: Filter) -> str:
    """A filter in words, with absolute times, since `yesterday` means nothing to a later reader."""
    cameras = chosen_cameras(opened, where)
    words = [{None: "all clips", "person": "people", "other": "what is not a person"}[where.kind]]
    words += [f"labelled {where.label}"] * bool(where.label)
    words += ["on " + ", ".join(opened.about.cameras[camera] for camera in cameras)] * bool(cameras)
    if where.area is not None:
        x, y, width, height = area_of(opened, where)[1]
        name = f" {where.area}" * isinstance(where.area, str)
        words.append(
            f"that entered the area{name} ({x:.0%} to {x + width:.0%} across, {y:.0%} to {y + height:.0%} down)"
        )
    words += [f"staying at least {min_stay_s(where):g} s"] * (where.min_stay is not None)
    words += [f"during the hours {where.hours}"] * (where.hours is not None)
    for word, utc_s in zip(("since", "until"), span_utc_s(opened, where), strict=True):
        if np.isfinite(utc_s):
            words.append(f"{word} {datetime.fromtimestamp(utc_s, zone_of(opened, cameras)):%Y-%m-%d %H:%M:%S}")
    return " ".join(words)


def _of_clips(opened: OpenIndex, clips: Sequence[Clip], outline: bool) -> list[Callable[[Path, str], Entry]]:
    by_row, source = dict(zip(opened.rows_of([clip.id for clip in clips]), clips, strict=True)), SourceFootage(opened)
    return [partial(clip_entry, opened, source, row, by_row[row], outline) for row in sorted(by_row)]


def _write(
    opened: OpenIndex,
    makers: Sequence[Callable[[Path, str], Entry]],
    cover: Cover,
    out: PathLike,
    overwrite: bool,
    on_progress: OnProgress,
) -> Export:
    """Each of `makers` writes one exhibit, given the folder and its number."""
    path = bundle.destination(out, overwrite, (source.path for source in opened.folder.read_sources()))
    log.info("exporting %d exhibits to %s", len(makers), path)
    entries, sums = [], dict[str, str]()
    with bundle.building(path, overwrite) as folder:
        for number, make in enumerate(makers, 1):
            on_progress(Progress("Exporting", number - 1, len(makers)))
            entries.append(make(folder, str(number).zfill(max(2, len(str(len(makers)))))))
            sums |= {source: _source_sum(source) for source in entries[-1].exhibit.sources if source not in sums}
        made, file_sums = datetime.now(zone_of(opened)).replace(microsecond=0), bundle.sums_in(folder)
        (folder / REPORT).write_text(report_html(entries, cover, file_sums, sums, made), "utf-8")
        (folder / TABLE).write_bytes(table_csv([entry.exhibit for entry in entries]))
        exhibits = tuple(entry.exhibit for entry in entries if isinstance(entry.exhibit, Exhibit))
        spans = tuple(entry.exhibit for entry in entries if isinstance(entry.exhibit, SpanExhibit))
        told = cover.asked and {name: value for name, value in vars(cover.asked).items() if name != "pictures_jpeg"}
        about = {"survidx": VERSION, "made": made, "case": cover.case, "note": cover.note, "outline": cover.outline}
        bundle.seal(folder, about | {"query": told, "notes": cover.notes, "exhibits": exhibits, "spans": spans}, sums)
    return Export(path=str(path), exhibits=exhibits, notes=cover.notes, spans=spans)


def _source_sum(path: str) -> str:
    try:
        return bundle.sha256_of(path)
    except OSError as error:
        raise UnreadableFileError(path, f"cannot be read to its end ({error.strerror}); check its disk") from None
