"""A pool of child processes, fed by an executor's threads."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from survidx.errors import UnreadableFileError
from survidx.pipeline.workers.child import Child, OnShare, WorkerLostError
from survidx.system import usable_cores, wait_interruptibly

Item = TypeVar("Item")
Result = TypeVar("Result")
TASKS_AHEAD = 16  # per worker: keeps all busy behind one slow task, and bounds the results that wait

log = logging.getLogger(__name__)


class Call(NamedTuple):
    task: Callable[..., Any]
    arguments: tuple[Any, ...]
    timeout_s: float
    is_urgent: bool = False  # a cluster runs it before the calls that already wait


class Children:
    """Child processes, started as threads need them and kept for the next call."""

    def __init__(self) -> None:
        self._idle: list[Child] = []
        self._alive: set[Child] = set()
        self._lock = threading.Lock()
        self._stopped = False

    def run(self, call: Call, on_share: OnShare = lambda _: None) -> Any:
        """The task's result, or what kept it from reading its file."""
        outcome = self._attempt(call, on_share)
        if not isinstance(outcome, WorkerLostError):
            return outcome
        # A first death may not be the file's fault: memory ran short, or somebody killed the process.
        log.info("trying %s again: %s", call.task.__name__, outcome)
        return self._attempt(call, on_share)

    def _attempt(self, call: Call, on_share: OnShare) -> Any:
        with self._lock:
            if self._stopped:
                return WorkerLostError("was interrupted")
            child = self._idle.pop() if self._idle else Child()
            self._alive.add(child)
        try:
            outcome = child.call(call.task, call.arguments, call.timeout_s, on_share)
        except UnreadableFileError as error:
            outcome = error
        except WorkerLostError as error:
            child.stop()
            with self._lock:
                self._alive.remove(child)
            return error
        self._idle.append(child)
        return outcome

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for child in self._alive:
                child.stop()


class Workers(NamedTuple):
    submit: Callable[[Call, OnShare], "Future[Any]"]
    slots: int  # how many tasks run at once
    is_local: bool = True

    def run(self, calls: Iterable[tuple[Call, OnShare]]) -> Iterator[Any]:
        """Each call's outcome, in order, so that nothing depends on which worker was quicker."""
        return map(_logged, in_order(lambda call: self.submit(*call), calls, TASKS_AHEAD * self.slots))


def _logged(outcome: Any) -> Any:
    """Log a failed task. This runs in the coordinator, so a traceback from another machine reaches the log too."""
    if isinstance(outcome, WorkerLostError) and outcome.traceback_text:
        log.error("a file %s\n%s", outcome, outcome.traceback_text.rstrip())
    elif isinstance(outcome, WorkerLostError) and outcome.is_machines_fault:
        log.warning("a file was not read: %s", outcome)
    elif isinstance(outcome, WorkerLostError):
        log.warning("a file %s", outcome)
    elif isinstance(outcome, UnreadableFileError):
        log.info("%s", outcome)
    return outcome


def in_order(submit: Callable[[Item], "Future[Result]"], items: Iterable[Item], ahead: int) -> Iterator[Result]:
    """Yield the results in the order of the items, with at most `ahead` submitted and not yet yielded."""
    running: deque[Future[Result]] = deque()
    for item in items:
        running.append(submit(item))
        if len(running) >= ahead:
            yield _result(running.popleft())
    while running:
        yield _result(running.popleft())


def _result(future: "Future[Result]") -> Result:
    wait_interruptibly(lambda seconds: future.done() or wait([future], seconds).done)
    return future.result()


@contextmanager
def local_workers(count: int | None) -> Iterator[Workers]:
    """Yield workers in child processes of this machine, and kill them at the end."""
    slots = count or usable_cores()
    log.debug("using up to %d local workers", slots)
    children, threads = Children(), ThreadPoolExecutor(slots)
    try:
        yield Workers(lambda call, on_share: threads.submit(children.run, call, on_share), slots)
    finally:
        children.stop()
        threads.shutdown(cancel_futures=True)
