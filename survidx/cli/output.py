"""Results go to stdout, and warnings to stderr. Names from users stay text."""

import json
import os
import sys
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TextIO

import typer

from survidx.render.text import counted, is_guessed, length, position, printable, start_time, to_json, what_it_shows

if TYPE_CHECKING:
    from survidx import Alert, Clip, Summary

FOOTAGE_LOST = 3
ALERTS_SHOWN = 20
CLIP_COLUMNS = ("camera", "time", "length", "file", "position", "id", "")


def say(line: str = "", stream: TextIO | None = None) -> None:
    """Print a line, with control characters and what the stream cannot encode spelled out."""
    stream = stream or sys.stdout
    encoding = stream.encoding or "ascii"
    print(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=stream)


def warn(line: str, label: str = "warning") -> None:
    sys.stdout.flush()
    say(f"{label}: {line}", sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, default=to_json))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)).rstrip())


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def short_path(path: str) -> str:
    """The path relative to the working folder if it lies inside it, or else unchanged."""
    return path.removeprefix(os.getcwd().rstrip(os.sep) + os.sep) if os.getcwd() != os.sep else path


def clip_cells(clip: "Clip") -> tuple[str, ...]:
    """A clip's row in a table of `CLIP_COLUMNS`."""
    flags = {
        what_it_shows(clip): bool(what_it_shows(clip)),
        "no colour": not clip.has_colour,
        "no video": not clip.has_video,
    }
    remarks = ", ".join(remark for remark, holds in flags.items() if holds and (clip.start or remark != "no video"))
    timing = (length(clip.duration_s), position(clip.offset_s)) if clip.start else ("-", "-")
    time = start_time(clip)
    return clip.camera, time, timing[0], short_path(clip.video), timing[1], clip.id, remarks


def print_alerts(alerts: Sequence["Alert"]) -> None:
    rows = []
    for alert in alerts:
        *cells, remarks = clip_cells(alert.match)
        more = counted(len(alert.other_clips), "more clip") if alert.other_clips else ""
        gone = "" if alert.has_clip else "no longer indexed"
        sending = {"waiting": "not sent yet", "failed": "sending failed", "sent": "sent", None: ""}[alert.delivery]
        remarks = ", ".join(filter(None, (remarks, more, gone, sending)))
        rows.append((alert.number, alert.lookout, f"{alert.match.score:.2f}", alert.verdict or "", *cells, remarks))
    print_table(("alert", "lookout", "score", "said", *CLIP_COLUMNS), rows)


def warn_of_unseen_footage(index: str | None) -> None:
    """Tell whoever waits for alerts why there may be none."""
    from survidx.jobs.common.watcher import ended_sources, watcher_of, watcher_warnings
    from survidx.store.folder import IndexFolder

    folder = IndexFolder.at(index)
    for warning in (*watcher_warnings(watcher_of(folder)), *ended_sources(folder)):
        warn(warning)


def explain_guesses(clips: Sequence["Clip"]) -> None:
    if any(is_guessed(clip) for clip in clips):
        warn("a time marked ~ is a guess from its file's date", "note")


def report(summary: "Summary", as_json: bool) -> None:
    """Print a run's faults, notes and summary, and exit with status 3 if it has faults."""
    for fault in summary.faults:
        warn(f"{fault.path}: {fault.cause}")
    for note in summary.notes:
        warn(note, "note")
    holds = f"{counted(summary.clips, 'clip')} from {counted(len(summary.cameras), 'camera')}"
    if as_json:
        print_json(summary)
    elif summary.outcome == "unchanged":
        say(f"Nothing new in {counted(summary.files, 'file')}. The index holds {holds}.")
    else:
        looked_at = f" in {length(summary.extracted_s)} of footage" if summary.extracted_s else ""
        say(f"Found {counted(summary.new_clips, 'new clip')}{looked_at}; it took {length(summary.took_s)}.")
        say(f"The index at {short_path(summary.index)} holds {holds}.")
    if summary.alerts and not as_json:
        say()
        print_alerts(summary.alerts[-ALERTS_SHOWN:])
        if len(summary.alerts) > ALERTS_SHOWN:
            say(f"These are the last of {len(summary.alerts):,} new alerts; `survidx alerts` lists more.")
    if summary.faults:
        raise typer.Exit(FOOTAGE_LOST)
