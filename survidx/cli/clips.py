from typing import Annotated

from typer import Option

import survidx
from survidx.cli import options
from survidx.cli.output import CLIP_COLUMNS, clip_cells, explain_guesses, print_json, print_table, say, warn
from survidx.errors import UsageError


@options.with_groups
def clips(
    *,
    filters: options.Filters,
    boxes: Annotated[bool, Option("--boxes", help="With --json: where each was in the picture, over time.")] = False,
    sheet: options.Sheet = None,
    index: options.Index = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """List clips in order of time.

    \b
    Example:
      survidx clips --camera porch --since '2026-03-02 14:00' --until '2026-03-02 15:00'
    """
    from survidx.jobs.common.reading import open_index
    from survidx.jobs.query import not_looked_at

    if boxes and not as_json:
        raise UsageError("--boxes are too many for a table; add --json")
    found = survidx.clips(where=filters.where, boxes=boxes, index=index)
    if sheet is not None:
        from survidx.jobs import draw
        from survidx.render import sheets

        if not_drawn := draw.clips_sheet(sheets.sheet_path(sheet), found, index):
            warn(not_drawn, "note")
    if as_json:
        print_json({"clips": found})
    elif found:
        print_table(CLIP_COLUMNS, [clip_cells(clip) for clip in found])
        explain_guesses(found)
    else:
        say("No clips. `survidx status` shows which footage was looked at.")
    for note in not_looked_at(open_index(index), filters.where):
        warn(note, "note")
