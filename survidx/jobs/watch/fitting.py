"""The next index.h5, fitted in a process of its own and without the lock, so that it holds up no round."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

from survidx.errors import SurvidxError
from survidx.pipeline.build import Build
from survidx.pipeline.scan.placing import checked_settings
from survidx.pipeline.workers.child import Child, OnShare, WorkerLostError
from survidx.store.folder import IndexFolder
from survidx.store.index import Index, write_index
from survidx.system import lower_priority

NIGHTLY_HOUR = 3


class Fit:
    """A fit under way. It sets `wake` when it has ended."""

    def __init__(self, folder: IndexFolder, wake: threading.Event) -> None:
        self._folder, self.started_s = folder, time.monotonic()
        self._child, self._thread = Child(), ThreadPoolExecutor(1)
        self._outcome = self._thread.submit(
            self._child.call, write_next, (folder,), threading.TIMEOUT_MAX, lambda _: None
        )
        self._outcome.add_done_callback(lambda _: wake.set())

    @property
    def has_ended(self) -> bool:
        return self._outcome.done()

    def absorbed(self) -> set[str]:
        """The segments that next.h5 was made from."""
        try:
            return set(self._outcome.result())
        except WorkerLostError as error:
            raise SurvidxError(f"{self._folder.path}: learning failed: {error}; `survidx reindex` tells more") from None

    def stop(self) -> None:
        self._child.stop()
        self._thread.shutdown()


def write_next(folder: IndexFolder, on_share: OnShare) -> list[str]:
    """Write next.h5 from what is published now, and return the names of those segments."""
    lower_priority()
    index, settings = Index(folder), checked_settings(folder)
    build = Build(
        folder, settings, folder.read_sources(), index, 1, lambda _: None, folder.is_neural(), holds_lock=False
    )
    write_index(folder.next_file, build.compose(tells_faults=True))
    return index.segment_names


def has_a_night_passed(since_utc_s: float) -> bool:
    night = (datetime.now() - timedelta(hours=NIGHTLY_HOUR)).replace(hour=NIGHTLY_HOUR, minute=0, second=0)
    return since_utc_s < night.timestamp()
