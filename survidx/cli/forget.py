import sys
from collections import Counter
from typing import Annotated

from typer import Option

import survidx
from survidx.cli import options
from survidx.cli.output import clip_cells, print_json, say, warn
from survidx.cli.progress import progress
from survidx.errors import SurvidxError, UsageError
from survidx.render.text import counted

CLIPS_SHOWN = 20


@options.with_groups
def forget(
    *,
    clips: Annotated[
        list[str] | None, Option("--clip", metavar="ID", help="A clip to forget. May be repeated.")
    ] = None,
    filters: options.Filters,
    yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False,
    wait: options.Wait = False,
    index: options.Index = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Remove clips from the index for good. Footage is not touched.

    \b
    Examples:
      survidx forget --clip k3f9a2
      survidx forget --camera office --until 2026-02-28 --yes
    """
    where = filters.where
    if not clips and where == survidx.Filter():
        raise UsageError("say what to forget, with --clip or a filter such as --camera, --since, --until or --area")
    doomed = survidx.clips(options.split_ids(clips) if clips else None, where=where, index=index)
    if doomed:
        if not yes:
            if where.area:
                say("An area also takes people who passed just outside it.", sys.stderr)
            _confirm(doomed)
        with progress() as on_progress:
            survidx.forget([clip.id for clip in doomed], wait=wait, index=index, on_progress=on_progress)
    if as_json:
        print_json({"forgotten": [clip.id for clip in doomed]})
    else:
        say(f"Forgot {counted(len(doomed), 'clip')}." if doomed else "No clips match, so nothing was forgotten.")
    for lookout in survidx.lookouts(index=index):
        if lookout.trouble:
            warn(f"lookout {lookout.name}: {lookout.trouble}")


def _confirm(doomed: list["survidx.Clip"]) -> None:
    for clip in doomed[:CLIPS_SHOWN]:
        say("  ".join(clip_cells(clip)).rstrip(), sys.stderr)
    if len(doomed) > CLIPS_SHOWN:
        say(
            f"... and {len(doomed) - CLIPS_SHOWN:,} more, the last: {'  '.join(clip_cells(doomed[-1])[:2])}", sys.stderr
        )
    cameras = ", ".join(f"{count:,} from {name}" for name, count in Counter(clip.camera for clip in doomed).items())
    say(f"Forget {counted(len(doomed), 'clip')} ({cameras})? This cannot be undone. [y/N]", sys.stderr)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise SurvidxError("nothing was forgotten; answer y, or add --yes")
