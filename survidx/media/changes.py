"""Notice which files under some folders are new, changed or gone, without listing them all again.

File events only say where to look, and sooner. A network share gives none, so each look also takes in what changed
lately, and the next few of all folders and files in turn.
"""

import logging
import os
import stat
import threading
from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from heapq import nlargest
from itertools import chain, islice
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from survidx.media.discover import is_gone, is_left_out

LATELY = 500  # so many files and folders, those that changed last, are looked at every time
IN_TURN = 500  # and so many of the other folders, and of the other files
_TELLING = events.FileCreatedEvent, events.FileClosedEvent, events.FileMovedEvent, events.DirMovedEvent
_QUIET = events.FileModifiedEvent, events.FileDeletedEvent, events.DirCreatedEvent, events.DirDeletedEvent

log = logging.getLogger(__name__)


class Changes(events.FileSystemEventHandler):
    """Follows `roots` until it is closed, and sets `wake` when a file has come or been closed outside `own_folder`."""

    def __init__(
        self, roots: Sequence[str], wake: threading.Event, own_folder: Path | None = None, uses_events: bool = True
    ) -> None:
        self._roots, self._wake, self._own_folder, self._uses_events = roots, wake, own_folder, uses_events
        self._files: dict[str, tuple[int, int]] = {}  # size and date
        self._folders: dict[str, tuple[int, set[str]]] = {}  # date, and the paths in it
        self._unsettled: set[str] = set()  # folders that changed at the last look, and may again within their date
        self._unreachable: set[str] = set()  # dead links, and what a failing disk would not show
        self._turns: tuple[deque[str], deque[str]] = deque(), deque()
        self._pointed_at: set[str] = set()
        self._watches: dict[str, tuple[tuple[int, int], ObservedWatch | None]] = {}
        self._observer = Observer()
        self._observer.start()
        self._follow_mounts()
        for root in roots:
            deque(self._look_at(root, ()), maxlen=0)
        dates = {path: date for path, (_, date) in self._files.items()}
        self._lately = OrderedDict[str, None]()
        self._note(reversed(nlargest(LATELY // 2, dates, dates.__getitem__)))

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if self._own_folder and Path(os.fsdecode(event.src_path)).is_relative_to(self._own_folder):
            return
        self._pointed_at.update(os.fsdecode(path) for path in (event.src_path, event.dest_path) if path)
        if isinstance(event, _TELLING):
            self._wake.set()

    def look(self) -> set[str]:
        """The files that this look finds changed, and the folders that can no longer be listed."""
        self._follow_mounts()
        due = list(self._lately)
        while self._pointed_at:
            path = self._pointed_at.pop()
            while path not in self._files and path not in self._folders and path != os.path.dirname(path):
                self._unsettled.add(path := os.path.dirname(path))
            due.append(path)
        for turn, paths in zip(self._turns, (self._folders.keys(), self._files.keys()), strict=True):
            turn.extend(() if turn else paths)
            due += [turn.popleft() for _ in range(min(IN_TURN, len(turn)))]
        unsettled, self._unsettled = self._unsettled, set()
        unreachable, self._unreachable = self._unreachable, set()
        known = (p for p in dict.fromkeys([*due, *unsettled]) if p in self._files or p in self._folders)
        starts = chain(self._roots, unreachable, (path for path in known if path not in self._roots))
        changed = {path for start in starts for path in self._look_at(start, (), start in unsettled)}
        self._note(path for path in changed if path in self._files)
        return changed

    def _look_at(self, path: str, above: tuple[tuple[int, int], ...], must_list: bool = False) -> Iterator[str]:
        """Yield the path if it is a file that has changed, or else the files in it that have come or gone."""
        try:
            status = os.stat(path)
        except OSError:
            if path not in self._roots and not is_gone(path):
                self._unreachable.add(path)
                yield from [path] * (path in self._folders)
            yield from self._forget(path)
            return
        if not stat.S_ISDIR(status.st_mode):
            if self._files.get(path) != (status.st_size, status.st_mtime_ns):
                self._files[path] = status.st_size, status.st_mtime_ns
                yield path
            return
        date, before = self._folders.get(path, (None, set()))
        if (date == status.st_mtime_ns and not must_list) or (
            status.st_ino and (status.st_dev, status.st_ino) in above
        ):
            return
        try:
            now = {os.path.join(path, name) for name in os.listdir(path) if not is_left_out(name)}
        except OSError:
            self._folders[path] = -1, before
            yield from [path] * (date != -1)
            return
        if date is not None and date != status.st_mtime_ns:
            self._unsettled.add(path)
        self._folders[path] = status.st_mtime_ns, now
        for gone in before - now:
            yield from self._forget(gone)
        for new in (new for new in now if new not in self._files and new not in self._folders):
            yield from self._look_at(new, (*above, (status.st_dev, status.st_ino)))

    def _forget(self, path: str) -> Iterator[str]:
        if self._files.pop(path, None):
            yield path
        for inner in self._folders.pop(path, (0, ()))[1]:
            yield from self._forget(inner)

    def _note(self, files: Iterable[str]) -> None:
        """Have these files, and the folders above them, looked at every time."""
        for path in islice(files, LATELY):
            while path in self._files or path in self._folders:
                self._lately[path] = None
                self._lately.move_to_end(path)
                path = "" if path == os.path.dirname(path) else os.path.dirname(path)
        while len(self._lately) > LATELY:
            self._lately.popitem(last=False)

    def _follow_mounts(self) -> None:
        """Ask for the events of each root, and again when another disk is there."""
        for root in filter(os.path.isdir, self._roots) if self._uses_events else ():
            with suppress(OSError):
                status = os.stat(root)
                disk, watch = self._watches.get(root, (None, None))
                if disk != (status.st_dev, status.st_ino):
                    if watch:
                        self._observer.unschedule(watch)
                    self._watches[root] = (status.st_dev, status.st_ino), self._scheduled(root)

    def _scheduled(self, root: str) -> ObservedWatch | None:
        try:
            return self._observer.schedule(self, root, recursive=True, event_filter=[*_TELLING, *_QUIET])
        except OSError as error:  # as when it has more folders than the system will watch
            log.info("%s gives no file events (%s), and is only polled", root, error)
            return None
