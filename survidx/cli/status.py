from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Annotated, TypeVar

from typer import Option

import survidx
from survidx.cli import options
from survidx.cli.output import print_json, print_table, say, short_path, warn
from survidx.errors import SurvidxError
from survidx.render.text import clock_time, counted, length

Line = TypeVar("Line")
LINES_SHOWN = 8
RUNS_SHOWN = 5


def status(
    max_age: Annotated[
        str | None,
        Option("--max-age", metavar="AGE", help="Exit 1 if the index is further behind than this, such as 26h."),
    ] = None,
    everything: Annotated[bool, Option("--all", help="Every span and file, not just the latest.")] = False,
    index: options.Index = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Show what is indexed, what is not, and how the last runs went.

    \b
    Example:
      survidx status --max-age 26h
    """
    from survidx.media.moments import parse_duration

    max_age_s = None if max_age is None else parse_duration(max_age)
    found = survidx.status(index=index)
    if as_json:
        print_json(found)
    else:
        _print(found, everything)
    for warning in found.warnings:
        warn(warning)
    for note in found.notes:
        warn(note, "note")
    last = found.up_to_date_at
    if max_age_s is not None and (last is None or (datetime.now(UTC) - last).total_seconds() > max_age_s):
        if found.watcher:
            since = f"was last up to date at {clock_time(last)}, over {max_age} ago" if last else "is not up to date"
            raise SurvidxError(f"{found.index}: {since}; the watcher {_doing(found.watcher)}")
        told = (
            f"the last good run was at {clock_time(last)}, over {max_age} ago" if last else "no run has ended well yet"
        )
        if found.runs and found.runs[-1].missing:
            told += f" ({short_path(found.runs[-1].missing[0])} is missing)"
        raise SurvidxError(f"{found.index}: {told}; run `survidx reindex` to see why")


def _doing(watcher: "survidx.Watcher") -> str:
    if watcher.state == "stopped":
        return f"was STOPPED at {clock_time(watcher.seen_at)}"
    if watcher.state == "died":
        return f"has DIED, and was last seen at {clock_time(watcher.seen_at)}"
    lag = "is catching up" if watcher.behind_s is None else f"is {length(watcher.behind_s)} behind"
    return lag + ", and learning" * watcher.is_learning


def _print(found: "survidx.Status", everything: bool) -> None:
    def latest(lines: Sequence[Line]) -> Iterator[Line]:
        if not everything and len(lines) > LINES_SHOWN:
            say(f"  ({len(lines) - LINES_SHOWN:,} more; --all lists them)")
        return iter(lines if everything else lines[-LINES_SHOWN:])

    say(f"{short_path(found.index)}: {counted(found.clips, 'clip')} from {counted(len(found.cameras), 'camera')}")
    if found.watcher:
        say(f"The watcher {_doing(found.watcher)}.")
    for camera in found.cameras:
        gaps = Counter(span.state for span in camera.coverage)["gap"]
        covered = f", {length(camera.indexed_s)} indexed, {counted(gaps, 'gap')}" if camera.coverage else ""
        guessed = f", {camera.guessed_times:,} timed only by their file's date" if camera.guessed_times else ""
        zone = f"; times in {camera.coverage[-1].end:%Z}" if camera.coverage else ""
        say()
        say(f"{camera.name}: {counted(camera.clips, 'clip')}{guessed}{covered}{zone}")
        for span in latest(camera.coverage):
            took = length(span.end.timestamp() - span.start.timestamp())
            say(f"  {clock_time(span.start)} to {clock_time(span.end)}  {took:>8}  {span.state}")
    titles = {
        "Not indexed, or not whole:": ("missing", "unlisted", "damaged"),
        "Still being written, or cut short:": ("unfinished",),
        "Passed over:": ("passed-over",),
        "Unsure of the time or the camera:": ("unsure",),
    }
    for title, kinds in titles.items():
        if faults := [fault for fault in found.faults if fault.kind in kinds]:
            say()
            say(title)
            for fault in latest(faults):
                say(f"  {short_path(fault.path)}: {fault.cause}")
    if found.runs:
        say()
        runs = found.runs if everything else found.runs[-RUNS_SHOWN:]
        rows = [(clock_time(run.ended), run.job, length(run.took_s), run.outcome, run.detail) for run in runs]
        print_table(("last runs", "job", "took", "outcome", ""), rows)
