"""A bar with the time left on a terminal, and plain log lines elsewhere."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from survidx.cli.output import say, warn
from survidx.records import REDOING
from survidx.render.text import length, printable

if TYPE_CHECKING:
    from survidx import Progress

FIRST_LINE_S, LINE_EVERY_S = 5.0, 60.0


@contextmanager
def progress() -> Iterator[Callable[["Progress"], None]]:
    """Yield an `on_progress` callback that shows progress on stderr."""
    if not sys.stderr.isatty():
        yield ProgressLog()
        return
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TaskProgressColumn()
    bar = bars.Progress(
        *columns, bars.TimeRemainingColumn(), console=Console(stderr=True), transient=True, speed_estimate_period=600
    )
    tasks = {"Starting": bar.add_task("Starting", total=None)}

    def show(now: "Progress") -> None:
        if now.stage == REDOING:
            bar.console.print(f"note: {_redoing(now)}", markup=False, highlight=False)
            return
        if now.stage not in tasks:
            tasks[now.stage] = bar.add_task(printable(now.stage), total=now.total)
        for stage, task in list(tasks.items()):
            bar.update(task, visible=stage == now.stage)
        bar.update(tasks[now.stage], completed=now.done, total=now.total)

    with bar:
        yield show


def _redoing(now: "Progress") -> str:
    return (
        f"will redo {length(now.total or 0)} of indexed footage, newest first; "
        "searches work meanwhile, and `survidx reindex` goes on after a stop"
    )


class ProgressLog:
    """A line now and then, for a stage that has lasted some seconds."""

    def __init__(self) -> None:
        self._due_s = time.monotonic() + FIRST_LINE_S
        self._began_s: dict[str, float] = {}

    def __call__(self, now: "Progress") -> None:
        if now.stage == REDOING:
            warn(_redoing(now), "note")
            return
        now_s = time.monotonic()
        spent_s = now_s - self._began_s.setdefault(now.stage, now_s)
        if now.total is not None and math.isclose(now.done, now.total):
            del self._began_s[now.stage]  # `watch` goes through it again in every round
        elif now.stage.startswith("Waiting") or (now_s >= self._due_s and (spent_s >= FIRST_LINE_S or not now.total)):
            self._due_s = now_s + LINE_EVERY_S
            share = now.done / now.total if now.total else 0
            left = f": {share:.0%}, about {length(spent_s * (1 - share) / share)} left" if share else ""
            say(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {now.stage}{left}", sys.stderr)
