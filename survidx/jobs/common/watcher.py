"""What the watcher's last pulse says of it now."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from survidx.store.folder import IndexFolder
from survidx.store.pulse import PULSE_S, read_pulse
from survidx.store.runs import ENDED_WELL, read_runs

WatcherState = Literal["watching", "stopped", "died"]
DEAD_AFTER_S = 4 * PULSE_S  # a busy machine may hold up a pulse or two
LATE_AFTER_S = 15 * 60


@dataclass(frozen=True, kw_only=True)
class Watcher:
    """How `survidx watch` is doing."""

    state: WatcherState
    seen_at: datetime  # its last sign of life
    caught_up_at: datetime | None  # all that was on the disks by then is searchable; None until it first catches up
    behind_s: float | None  # how long ago that is
    is_learning: bool
    trouble: str  # one line, or empty


def watcher_of(folder: IndexFolder) -> Watcher | None:
    """None if there has been no watcher, or it was stopped and `reindex` has taken over since."""
    if (pulse := read_pulse(folder)) is None:
        return None
    now_s, caught_up_s = time.time(), pulse.caught_up_utc_s
    # A pulse from the future is old too: the clock was set back, and a living watcher would have followed it.
    is_fresh = abs(now_s - pulse.at_utc_s) <= DEAD_AFTER_S
    state: WatcherState = "stopped" if pulse.is_stopped else "watching" if is_fresh else "died"
    if state == "stopped" and any(
        run.job == "reindex" and run.outcome in ENDED_WELL and run.ended.timestamp() > pulse.at_utc_s
        for run in read_runs(folder)
    ):
        return None
    return Watcher(
        state=state,
        seen_at=_local(pulse.at_utc_s),
        caught_up_at=None if caught_up_s is None else _local(caught_up_s),
        behind_s=None if caught_up_s is None else round(max(0.0, now_s - caught_up_s), 1),
        is_learning=pulse.is_learning and state == "watching",
        trouble=pulse.trouble,
    )


def watcher_warnings(watcher: Watcher | None) -> Iterator[str]:
    """Their words stay the same while their cause lasts, so that the page can tell a new one."""
    if watcher is None:
        return
    if watcher.state != "watching":
        ended = "was stopped at" if watcher.state == "stopped" else "has died or hangs, with no sign of life since"
        yield (
            f"the watcher {ended} {watcher.seen_at:%Y-%m-%d %H:%M}, so new footage and alerts have to wait; "
            "start it again with `survidx watch` or `survidx schedule --watch`"
        )
    elif (watcher.behind_s or 0) > LATE_AFTER_S:
        yield f"the watcher is over {LATE_AFTER_S // 60} minutes behind, so the newest footage is not searchable yet"
    if watcher.trouble:
        yield f"the watcher {'reports' if watcher.state == 'watching' else 'last reported'}: {watcher.trouble}"


def ended_sources(folder: IndexFolder) -> Iterator[str]:
    """A line for each source from which nothing new will be taken in."""
    for source in folder.read_sources() if folder.sources_file.exists() else ():
        if source.until and (until := datetime.fromisoformat(source.until)).timestamp() < time.time():
            yield (
                f"{source.path}: footage after its --until {until:%Y-%m-%d %H:%M} is left out; "
                "to take in new footage, ingest it again without that"
            )


def _local(utc_s: float) -> datetime:
    return datetime.fromtimestamp(int(utc_s), UTC).astimezone()
