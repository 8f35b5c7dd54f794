from dataclasses import replace
from typing import Annotated

from typer import Option

import survidx
from survidx.cli import options
from survidx.cli.output import print_json, print_table, say, warn
from survidx.errors import SurvidxError, UsageError
from survidx.records import PeopleMethod
from survidx.render.text import clock_time, counted

IDS_SHOWN = 3


@options.with_groups
def people(
    *,
    method: Annotated[PeopleMethod, Option("--method", help="How to group.")] = "typical-cut",
    count: Annotated[
        int | None, Option("--count", metavar="K", help="How many people there are. Default: told from the clips.")
    ] = None,
    merge: Annotated[
        str | None, Option("--merge", metavar="ID,ID...", help="First merge the groups that hold these clips.")
    ] = None,
    move_out: Annotated[
        str | None, Option("--move-out", metavar="ID", help="First move this clip out of its group.")
    ] = None,
    filters: options.Filters,
    sheet: options.Sheet = None,
    index: options.Index = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Group clips into individuals.

    Merging and moving out are lessons, which `survidx teach --undo` takes back.

    \b
    Examples:
      survidx people --since yesterday --kind person --sheet people.png
      survidx people --merge k3f9a2,p07d4e
    """
    from survidx.jobs import draw
    from survidx.jobs.browse import lesson_notes, page_of_clips
    from survidx.render import sheets

    if merge is not None and move_out is not None:
        raise UsageError("give one of --merge and --move-out at a time")
    sheet_path = None if sheet is None else sheets.sheet_path(sheet)
    where = filters.where
    found = survidx.people(method=method, count=count, where=where, index=index)
    if merge is not None or move_out is not None:
        _correct(found, options.split_ids([merge or ""]), move_out, index)
        found = survidx.people(method=method, count=count, where=where, index=index)
    for note in lesson_notes(index=index):
        warn(note, "note")
    if sheet_path and (not_drawn := draw.people_sheet(sheet_path, found, index)):
        warn(not_drawn, "note")
    if as_json:
        print_json({"people": found})
    elif found:
        rows = [
            (
                number,
                person.visits,
                clock_time(person.first_seen),
                clock_time(person.last_seen),
                ", ".join(person.cameras),
                " ".join(person.clips[:IDS_SHOWN]) + " ..." * (len(person.clips) > IDS_SHOWN),
            )
            for number, person in enumerate(found, 1)
        ]
        print_table(("person", "visits", "first seen", "last seen", "cameras", "clips"), rows)
    else:
        say("No clips to group.")
    if where.label in (None, "group") and where.kind != "other":
        groups = page_of_clips(where=replace(where, label="group"), count=0, index=index).total
        if groups:
            left_out = f"left out {counted(groups, 'clip')} of people who could not be told apart"
            warn(f"{left_out}; `survidx clips --label group` lists them", "note")


def _correct(found: "list[survidx.Person]", merge: list[str], move_out: str | None, index: options.Index) -> None:
    def group_of(typed: str) -> tuple[str, ...]:
        (clip,) = survidx.clips([typed], index=index)
        if not (group := next((person.clips for person in found if clip.id in person.clips), None)):
            raise SurvidxError(f"{typed}: this clip is in none of the groups; it shows a group, or a filter hides it")
        return group

    if move_out is not None:
        lesson = survidx.move_out(move_out, group_of(move_out), index=index)
    elif len(groups := list(dict.fromkeys(map(group_of, merge)))) < 2:
        raise UsageError("--merge: these clips are in one group already; name a clip of each of two groups")
    else:
        lesson = survidx.merge_people(groups, index=index)
    warn(f"stored as lesson {lesson.number}; to take it back: survidx teach --undo {lesson.number}", "note")
    for note in lesson.notes:
        warn(note, "note")
