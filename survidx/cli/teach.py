from typing import Annotated

from typer import Option

import survidx
from survidx.cli import options
from survidx.cli.output import print_json, print_table, say, warn
from survidx.errors import UsageError
from survidx.render.text import clock_time


def teach(
    groups: Annotated[
        list[str] | None, Option("--group", metavar="ID,ID...", help="Clips of one person. Repeat it for other people.")
    ] = None,
    show: Annotated[bool, Option("--list", help="List what has been taught.")] = False,
    undo: Annotated[int | None, Option("--undo", metavar="N", help="Take back lesson N.")] = None,
    index: options.Index = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Say which clips are one person, and which are not.

    It counts in the next query, and the next reindex learns from it.

    \b
    Example:
      survidx teach --group k3f9a2,p07d4e --group 5c1m8b
    """
    if bool(groups) + show + (undo is not None) != 1:
        raise UsageError("give one of --group, --list and --undo")
    if groups:
        lessons = [survidx.teach([options.split_ids([group]) for group in groups], index=index)]
        for clip in survidx.clips(options.split_ids(groups), where=survidx.Filter(label="group"), index=index):
            warn(f"the clip {clip.id} shows a group, so it is left out of the lesson", "note")
        done = f"Stored as lesson {lessons[0].number}. To take it back: survidx teach --undo {lessons[0].number}"
    elif undo is not None:
        lessons, done = [survidx.undo_lesson(undo, index=index)], f"Lesson {undo} is undone."
    else:
        lessons, done = survidx.lessons(index=index), "Nothing has been taught."
    if as_json:
        print_json({"lessons": lessons})
    elif show and lessons:
        print_table(("lesson", "when", "by", "groups", ""), [_cells(lesson) for lesson in lessons])
    else:
        say(done)
    for lesson in lessons:
        for note in lesson.notes:
            warn(f"lesson {lesson.number}: {note}", "note")


def _cells(lesson: "survidx.Lesson") -> tuple[object, ...]:
    groups = "  |  ".join(map(",".join, lesson.groups)) or "(its clips are gone)"
    kind = "split" if lesson.is_split else "moved out" if lesson.moves_out else ""
    return lesson.number, clock_time(lesson.at), lesson.by, groups, kind
