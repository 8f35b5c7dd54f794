import re
from typing import Annotated, Literal

from typer import Argument, Option

import survidx
from survidx.cli import options
from survidx.cli.output import CLIP_COLUMNS, clip_cells, explain_guesses, print_json, print_table, say, warn
from survidx.errors import SurvidxError, UsageError
from survidx.jobs.text import clock_time

CHOICES_NAMED = 8


def query(
    images: Annotated[
        list[str] | None, Argument(metavar="[IMAGE]...", help="Pictures of the person, or a screenshot.")
    ] = None,
    clips: Annotated[
        list[str] | None, Option("--clip", metavar="ID", help="A clip of the person. May be repeated.")
    ] = None,
    each: Annotated[bool, Option("--each", help="Each image and clip is a query of its own.")] = False,
    box: Annotated[
        str | None, Option("--box", metavar="X,Y,W,H", help="Where the person is in the image, in pixels.")
    ] = None,
    from_camera: Annotated[
        str | None, Option("--from-camera", metavar="NAME", help="The camera that the image or --at is from.")
    ] = None,
    at: Annotated[
        str | None,
        Option("--at", metavar="TIME", help="The person in view then; with --video, a position such as 1:23."),
    ] = None,
    video: Annotated[str | None, Option("--video", metavar="FILE", help="The indexed video that --at is in.")] = None,
    wearing: Annotated[
        str | None, Option("--wearing", metavar="WORDS", help="Such as 'red top, dark trousers'.")
    ] = None,
    top: Annotated[int, Option("--top", metavar="N", help="How many matches to list.")] = 10,
    cameras: options.Cameras = None,
    since: options.Since = None,
    until: options.Until = None,
    kind: options.Kind = None,
    method: Annotated[
        Literal["blend", "walk", "rca", "whitened"], Option("--method", help="How to rank; blend does best.")
    ] = "blend",
    sheet: options.Sheet = None,
    index: options.Index = None,
    as_json: options.Json = False,
) -> None:
    """Find where else, and when, a person appears.

    All images and clips together show one person. A match is a lead, not an identification.

    \b
    Examples:
      survidx query person.png --since yesterday --sheet matches.png
      survidx query --from-camera porch --at '2026-03-02 14:10'
      survidx query --wearing 'red top, dark trousers'
    """
    pictures, ids, corners = images or [], options.split_ids(clips), _box(box)
    if video and not at:
        raise UsageError("--video needs a position; add --at, such as --at 1:23")
    if at:
        ids.append(_clip_at(at, from_camera, video, index))
    if sheet is not None:
        from survidx.jobs import sheets

        sheet_path = sheets.sheet_path(sheet, pictures)
    subjects = [(pictures, ids)]
    if each and (pictures or ids):
        subjects = [*(([picture], []) for picture in pictures), *(([], [clip_id]) for clip_id in ids)]
    where = survidx.Filter(cameras or (), since, until, kind)
    answers = [
        survidx.query(
            some_pictures,
            clips=some_ids,
            wearing=wearing,
            box=corners if some_pictures or not pictures else None,
            from_camera=from_camera,
            where=where,
            method=method,
            top=top,
            index=index,
        )
        for some_pictures, some_ids in subjects
    ]
    if sheet is not None:
        asked = zip(answers, subjects, strict=True)
        rows = [
            row
            for answer, subject in asked
            for row in sheets.query_rows(answer, *subject, wearing, corners, from_camera, index)
        ]
        sheets.write_sheet(sheet_path, rows)
    if as_json:
        print_json({"queries": answers})
    else:
        for answer, (some_pictures, some_ids) in zip(answers, subjects, strict=True):
            _print(answer, " ".join(some_pictures + some_ids) if len(answers) > 1 else "", by_words=wearing is not None)
        explain_guesses([match for answer in answers for match in answer.matches])
    for note in dict.fromkeys(note for answer in answers for note in answer.notes):
        warn(note, "note")


def _box(typed: str | None) -> tuple[int, int, int, int] | None:
    if typed is None:
        return None
    numbers = re.split(r"\s*[,\s]\s*", typed.strip(" []()"))
    if len(numbers) != 4 or not all(re.fullmatch(r"-?[0-9]{1,9}(\.[0-9]*)?", number) for number in numbers):
        raise UsageError(f"--box {typed}: give left, top, width and height in pixels, such as 410,120,60,150")
    x, y, width, height = (round(float(number)) for number in numbers)
    return x, y, width, height


def _clip_at(at: str, camera: str | None, video: str | None, index: str | None) -> str:
    found = survidx.clips_at(at, camera=camera, video=video, index=index)
    found = [clip for clip in found if clip.kind == "person"] or found
    if not found:
        raise SurvidxError(
            f"--at {at}: nobody was in view within a minute of then; `survidx status` shows what is indexed"
        )
    told = [f"--clip {clip.id} ({clip.camera}, {clock_time(clip.start)})" for clip in found[:CHOICES_NAMED]]
    if len(found) > 1:
        more = ", ..." if len(found) > CHOICES_NAMED else ""
        raise SurvidxError(f"--at {at}: {len(found)} clips are from about then; choose {' or '.join(told)}{more}")
    warn(f"searching with {told[0]}", "note")
    return found[0].id


def _print(answer: "survidx.Answer", heading: str, by_words: bool) -> None:
    if heading:
        say(f"{heading}:")
    if not answer.matches:
        say("There are no clips to compare with.")
    else:
        if not by_words and not any(match.likely for match in answer.matches):
            say("No likely match. These are the nearest:")
        rows = [
            (rank, f"{match.score:.2f}", "yes" if match.likely else "", *clip_cells(match))
            for rank, match in enumerate(answer.matches, 1)
        ]
        print_table(("rank", "score", "likely", *CLIP_COLUMNS), rows)
    if heading:
        say()
