"""Keep up with the recorder, and say when somebody is back."""

import logging
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal

from survidx.errors import SurvidxError, UsageError
from survidx.jobs.common.delivery import deliver_alerts
from survidx.jobs.common.writing import workers_for
from survidx.jobs.watch.keeper import Keeper, News
from survidx.pipeline.scan.placing import checked_settings
from survidx.records import OnProgress, PathLike
from survidx.render.text import disk_failure
from survidx.results import Alert
from survidx.store.folder import IndexFolder
from survidx.store.pulse import PULSE_S, Pulse, write_pulse
from survidx.system import wait_interruptibly
from survidx.trouble import OUT_OF_MEMORY

EVERY_S, MAX_EVERY_S = 20.0, 600.0
BUSY_GAP_S = 10.0  # between rounds, however often files come; shorter is fresher, and writes recent.h5 more often
SETTLING_S = 0.3  # for events that come together, and for another writer that waits for the lock
MAX_RETRY_S = 300.0
SENDING_EVERY_S = 1.0

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class WatchEvent:
    """`ready` comes once, on catching up, and `published` after each later round that took in footage."""

    event: Literal["ready", "published", "alert", "warning"]
    alert: Alert | None = None
    warning: str = ""  # one line


def watch(
    *,
    every_s: float = EVERY_S,
    workers: int | None = None,
    index: PathLike | None = None,
    on_progress: OnProgress = lambda _: None,
) -> Generator[WatchEvent, None, None]:
    """Make new footage searchable as it is written, for as long as the caller goes on taking events.

    `every_s` is the longest wait between looks at the disks. A round's alerts come before the event that ends it.
    """
    if not 0 < every_s <= MAX_EVERY_S:
        raise UsageError(f"--every {every_s:g}: give a number of seconds above 0, up to {MAX_EVERY_S:g}")
    folder, wake = IndexFolder.at(index).require(), threading.Event()
    checked_settings(folder)
    pulse, is_ready, retry_s = Pulse(time.time(), None, False, "", False), False, every_s

    def beat() -> None:
        write_pulse(folder, replace(pulse, at_utc_s=time.time()))

    with folder.watching(), workers_for(workers) as local:
        keeper = Keeper(folder, local, wake, on_progress)
        try:
            with _repeating(beat, PULSE_S), _repeating(lambda: deliver_alerts(folder), SENDING_EVERY_S):
                while True:
                    looked_utc_s, before = time.time(), pulse
                    news, failure = _looked(keeper)
                    caught_up_utc_s = (
                        looked_utc_s if news.is_caught_up and not keeper.lost_sight else pulse.caught_up_utc_s
                    )
                    pulse = Pulse(
                        looked_utc_s,
                        caught_up_utc_s,
                        keeper.is_learning,
                        failure or keeper.lost_sight or keeper.fit_trouble,
                        False,
                    )
                    beat()
                    if failure and failure != before.trouble:
                        news.warnings.append(f"{failure}; it goes on trying")
                    yield from (WatchEvent(event="warning", warning=warning) for warning in news.warnings)
                    yield from (WatchEvent(event="alert", alert=alert) for alert in news.alerts)
                    if news.took_in_footage if is_ready else news.is_caught_up:
                        yield WatchEvent(event="published" if is_ready else "ready")
                        is_ready = True
                    retry_s = min(2 * retry_s, max(MAX_RETRY_S, every_s)) if failure else every_s
                    if failure or news.is_caught_up:
                        gap_s = retry_s if failure else min(every_s, BUSY_GAP_S) * news.has_worked
                        time.sleep(gap_s)
                        wait_interruptibly(wake.wait, retry_s - gap_s)
                    time.sleep(min(every_s, SETTLING_S))
                    wake.clear()
        finally:
            keeper.rest()
            pulse = replace(pulse, is_learning=False, is_stopped=True)
            beat()


def _looked(keeper: Keeper) -> tuple[News, str]:
    """The news of one look, and why it failed if it did."""
    news = News()
    try:
        keeper.look(news)
    except SurvidxError as error:
        return news, str(error)
    except OSError as error:
        return news, disk_failure(error)
    except MemoryError:
        return news, OUT_OF_MEMORY
    return news, ""


@contextmanager
def _repeating(task: Callable[[], None], every_s: float) -> Iterator[None]:
    """Call `task` in a thread, at once and then every so many seconds."""
    stop = threading.Event()

    def repeat() -> None:
        while not stop.is_set():
            try:
                task()
            except Exception:  # it must go on; the rounds meet the same trouble and tell of it, as does `status`
                log.info("a task beside the rounds failed", exc_info=True)
            stop.wait(every_s)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(SENDING_EVERY_S)  # an alert that a slow target has not taken is sent after the next start
