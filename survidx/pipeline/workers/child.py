"""A worker process that can crash or hang without taking other work with it.

`ProcessPoolExecutor` fails every task when one worker dies, cannot end a single worker, and runs
the caller's main script again in each. This is the little that is needed instead.
"""

import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

from survidx.errors import ModelError, SurvidxError, in_one_line
from survidx.system import has_crashed, ignore_keys
from survidx.trouble import OUT_OF_MEMORY, cause_of, is_out_of_memory, remedy_for

OnShare = Callable[[float], None]
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


class WorkerLostError(Exception):
    """The task crashed its process, hung it, or raised an unexpected error."""

    def __init__(self, cause: str, traceback_text: str = "", is_machines_fault: bool = False) -> None:
        super().__init__(cause)
        self.traceback_text = traceback_text  # of an unexpected error; as text, it survives pickling
        self.is_machines_fault = is_machines_fault  # then the cause ends in a remedy, and no file is to blame


class Child:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        self._messages: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            _forward(pipe, self._messages)
        self._messages.put(("error", _death(self._process.wait())))

    def call(self, task: Callable[..., Any], arguments: tuple[Any, ...], timeout_s: float, on_share: OnShare) -> Any:
        """`task(*arguments, on_share)`. It counts as hung once it has been silent for `timeout_s`."""
        assert self._process.stdin
        with suppress(OSError, ValueError):  # the listener tells of a death
            _send(self._process.stdin, (task, arguments))
        while True:
            try:
                kind, content = self._messages.get(timeout=min(timeout_s, threading.TIMEOUT_MAX))
            except queue.Empty:
                raise WorkerLostError(f"hung a worker for {timeout_s:g} s") from None
            if kind == "share":
                on_share(content)
            elif kind == "result":
                return content
            else:
                raise content if kind == "error" else WorkerLostError(*content)

    def stop(self) -> None:
        self._process.kill()
        with suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()


def _death(status: int) -> WorkerLostError:
    """Why a worker ended with this exit status."""
    code = f"signal {-status}" if status < 0 else f"exit status {status}"
    if has_crashed(status):
        return WorkerLostError(f"crashed a worker ({code})")
    # The kernel kills when memory runs out, and libraries exit when they get none.
    how = f"{'was killed' if status < 0 else 'gave up'} ({code})"
    return WorkerLostError(f"its worker {how}, most likely because {OUT_OF_MEMORY}", is_machines_fault=True)


def _answer_to(error: Exception) -> tuple[str, Any]:
    """The message that tells the coordinator of a task's error."""
    if isinstance(error, SurvidxError) and not isinstance(error, ModelError):
        return "error", error
    if is_out_of_memory(error):
        return "lost", (OUT_OF_MEMORY, "", True)
    if isinstance(error, ModelError):
        return "error", error
    if isinstance(error, ImportError):
        return "error", SurvidxError(f"a worker cannot start ({error}); install survidx again")
    if isinstance(error, OSError) and error.errno:
        return "lost", (f"cannot be read ({cause_of(error)}); {remedy_for(error)}", "", True)
    return "lost", (f"made a worker fail ({in_one_line(error)})", traceback.format_exc())


def _send(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _forward(pipe: IO[bytes], messages: "queue.SimpleQueue[Any]") -> None:
    with suppress(EOFError, pickle.UnpicklingError, OSError):
        while True:
            messages.put(pickle.load(pipe))


def _serve() -> None:
    ignore_keys()
    gc.set_threshold(20_000)  # imports and tracking make many objects, and next to no garbage
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # on Windows, importing NumPy hangs while a thread reads stdin
    os.dup2(2, 1)  # whatever a library prints must not land among the answers
    tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            _forward(requests, tasks)
        finally:
            os._exit(0)  # the pipe closes when the coordinator dies, however it dies

    threading.Thread(target=listen, daemon=True).start()
    while True:
        task, arguments = tasks.get()
        try:
            _send(answers, ("result", task(*arguments, lambda share: _send(answers, ("share", share)))))
        except Exception as error:
            _send(answers, _answer_to(error))


if __name__ == "__main__":
    _serve()
