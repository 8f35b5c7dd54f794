import threading
from collections.abc import Sequence
from typing import Annotated

from typer import Option

import survidx
from survidx.cli import asking, options
from survidx.cli.output import CLIP_COLUMNS, clip_cells, explain_guesses, print_json, print_table, say, warn


@options.with_groups
def query(
    *,
    images: asking.Images = None,
    clips: Annotated[
        list[str] | None, Option("--clip", metavar="ID", help="A clip of the person. May be repeated.")
    ] = None,
    each: Annotated[bool, Option("--each", help="Each image and clip is a query of its own.")] = False,
    who: asking.Who,
    top: Annotated[int, Option("--top", metavar="N", help="How many matches to list.")] = 10,
    filters: options.Filters,
    method: asking.Ranking = "blend",
    sheet: options.Sheet = None,
    index: options.Index = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Find where else, and when, a person appears.

    All images and clips together show one person. A score is the chance that the match is right: from 0.5 it is
    likely, and the best few below are possible. A match is a lead, not an identification.

    \b
    Examples:
      survidx query person.png --since yesterday --sheet matches.png
      survidx query --from-camera porch --at '2026-03-02 14:10'
      survidx query --wearing 'red top, dark trousers'
    """
    pictures, ids, sheet_path = images or [], options.split_ids(clips), None
    if pictures:
        _prepare_colours()
    if sheet is not None:
        from survidx.jobs import draw
        from survidx.render import sheets

        sheet_path = sheets.sheet_path(sheet, pictures)
    with asking.offering(as_json, sheet_path, index):
        corners, ids_at = who.pointed_out(pictures, index)
        ids += ids_at
        subjects = [(pictures, ids)]
        if each and (pictures or ids):
            subjects = [*(([picture], []) for picture in pictures), *(([], [clip_id]) for clip_id in ids)]
        answers = [
            survidx.query(
                some_pictures,
                clips=some_ids,
                wearing=who.wearing,
                box=corners if some_pictures or not pictures else None,
                from_camera=who.from_camera,
                where=filters.where,
                method=method,
                top=top,
                index=index,
            )
            for some_pictures, some_ids in subjects
        ]
    if sheet_path:
        asked = zip(answers, subjects, strict=True)
        rows = [
            row
            for answer, subject in asked
            for row in draw.query_rows(answer, *subject, who.wearing, corners, who.from_camera, index)
        ]
        sheets.write_sheet(sheet_path, rows)
    if as_json:
        print_json({"queries": answers})
    else:
        for answer, (some_pictures, some_ids) in zip(answers, subjects, strict=True):
            heading = " ".join(some_pictures + some_ids) if len(answers) > 1 else ""
            _print(answer, heading, by_words=who.wearing is not None)
        explain_guesses([match for answer in answers for match in answer.matches])
    for note in dict.fromkeys(note for answer in answers for note in answer.notes):
        warn(note, "note")


def _print(answer: "survidx.Answer", heading: str, by_words: bool) -> None:
    if heading:
        say(f"{heading}:")
    if not answer.matches:
        say("There are no clips to compare with.")
    else:
        if not by_words and not any(match.likely for match in answer.matches):
            which = "possible" if any(match.possible for match in answer.matches) else "nearest"
            say(f"No match is sure enough to call likely. The person may still be there, so look at the {which} ones:")
        _print_matches(answer.matches)
    if heading:
        say()


def _print_matches(matches: "Sequence[survidx.Match]") -> None:
    """One table, with an empty line before and after the possible matches."""
    header = ("rank", "score", "likely", *CLIP_COLUMNS)
    rows: list[Sequence[object]] = []
    for rank, match in enumerate(matches, 1):
        if rank > 1 and match.possible != matches[rank - 2].possible:
            rows.append([""] * len(header))
        verdict = "taught" if match.taught else "yes" if match.likely else "possible" if match.possible else ""
        rows.append((rank, f"{match.score:.2f}", verdict, *clip_cells(match)))
    print_table(header, rows)


def _prepare_colours() -> None:
    """Have OpenCV build its Lab tables, which takes 50 ms, on another core while the imports go on."""
    import cv2
    import numpy as np

    threading.Thread(target=cv2.cvtColor, args=(np.zeros((1, 1, 3), np.uint8), cv2.COLOR_BGR2Lab)).start()
