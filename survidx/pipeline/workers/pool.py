"""A pool of child processes, fed by an executor's threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from survidx.errors import UnreadableFileError
from survidx.pipeline.workers.child import Child, OnShare, WorkerLostError

Item = TypeVar("Item")
Result = TypeVar("Result")
TASKS_AHEAD = 16  # per worker: keeps all busy behind one slow task, and bounds the results that wait


class Call(NamedTuple):
    task: Callable[..., Any]
    arguments: tuple[Any, ...]
    timeout_s: float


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
        # A first death may not be the file's fault: memory ran short, or somebody killed the process.
        return self._attempt(call, on_share) if isinstance(outcome, WorkerLostError) else outcome

    def _attempt(self, call: Call, on_share: OnShare) -> Any:
        with self._lock:
            if self._stopped:
                return WorkerLostError("was interrupted")
            child = self._idle.pop() if self._idle else Child()
            self._alive.add(child)
        try:
            outcome = child.call(*call, on_share)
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
        return in_order(lambda call: self.submit(*call), calls, TASKS_AHEAD * self.slots)


def in_order(submit: Callable[[Item], "Future[Result]"], items: Iterable[Item], ahead: int) -> Iterator[Result]:
    running: deque[Future[Result]] = deque()
    for item in items:
        running.append(submit(item))
        if len(running) >= ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def local_workers(count: int | None) -> Iterator[Workers]:
    slots = count or usable_cores()
    children, threads = Children(), ThreadPoolExecutor(slots)
    try:
        yield Workers(lambda call, on_share: threads.submit(children.run, call, on_share), slots)
    finally:
        children.stop()
        threads.shutdown(cancel_futures=True)
