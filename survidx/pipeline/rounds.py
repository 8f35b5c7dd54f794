"""A round of `watch`: the stages over only the footage near what has changed, ending in a new recent.h5."""

import os
import time
from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import accumulate

from cachetools import TTLCache

from survidx.media.images import is_image_name
from survidx.pipeline.extract.resuming import Resuming
from survidx.pipeline.ledger import Ledger, owns_any
from survidx.pipeline.prune import sweep
from survidx.pipeline.recent import RecentClips
from survidx.pipeline.retention import Retention
from survidx.pipeline.run import Run, usable
from survidx.pipeline.scan.listing import gone_source, is_away, lies_within, nearest_source, scan
from survidx.pipeline.scan.placing import place
from survidx.pipeline.scan.stretches import LEAD_IN_S, SHORTEST_CUT_S, WINDOW_S, Planned
from survidx.pipeline.workers.pool import Workers
from survidx.records import OnProgress, Source
from survidx.settings import Settings
from survidx.store.bookmarks import KEPT_S
from survidx.store.corrections import log_corrections
from survidx.store.files import UNFINISHED_SUFFIX, delete, move_into_place
from survidx.store.index import Contents, Fault, Index, write_index
from survidx.store.segments import Segment, StoredStretch

REACH_S = WINDOW_S + 2 * (LEAD_IN_S + SHORTEST_CUT_S)  # no stretch reads footage further apart, or borders on it
ROUND_FOOTAGE_S = 300.0  # for each worker. A backlog waits for later rounds, so that it never holds up new footage
RETRY_S = 600.0  # after which a file that the machine could not read is tried again
MAX_BOOKMARKS = 128
MAX_RECENT_CLIPS, MAX_RECENT_FILES = 2_000, 5_000  # every round pays for these, until a fit takes them in


class Rounds(Run):
    """The state that one round leaves to the next, for as long as index.h5 stands. Each needs the writer's lock."""

    def __init__(
        self, index: Index, settings: Settings, sources: Sequence[Source], workers: Workers, on_progress: OnProgress
    ) -> None:
        folder = index.folder
        super().__init__(folder, settings, sources, workers.slots, on_progress, folder.is_neural())
        self._workers = workers
        self._bookmarks = TTLCache(MAX_BOOKMARKS, KEPT_S)  # on disk, they would be most of what a round writes
        self._retry_at_s = time.monotonic() + RETRY_S
        self._core: Set[str] = set()
        self.is_waiting = False  # whether some footage was left to the next round
        self.is_unpublished = index.joined is not None
        self.has_extracted = self.has_outgrown_model = self._stands_on_next = False
        self._stand_on(Index(folder, only=folder.index_file))
        if index.joined is not None:
            self.ledger.update(index.recordings())
        own = (name for name in index.segment_names if name not in self._fixed_segments)
        self._recent = [stretch for name in own for stretch in Segment(folder, name).stretches]
        self.source_faults = [fault for fault in index.faults() if fault.kind in ("missing", "unlisted")]

    def _stand_on(self, base: Index) -> None:
        self.ledger, self._vouches_for_feedback = Ledger(base), base.about
        self.clips = RecentClips(self.ledger, self._cores, self._workers, self._on_progress)
        self._fixed_segments = set(base.segment_names)
        self.is_waiting = bool(self.ledger.waiting)

    def adopt_next(self, absorbed: Set[str]) -> None:
        """Stand on next.h5, which was made from the `absorbed` segments. The next publication puts it in place."""
        known, self._recent = list(self.ledger), [s for s in self._recent if s.segment not in absorbed]
        self._stand_on(Index(self.folder, only=self.folder.next_file))
        used = {slot.recording_id for stretch in self._recent for slot in stretch.head.slots}
        self.ledger.update(r for r in known if r.is_present or r.id in self.ledger.number_of or r.id in used)
        for name in {stretch.segment for stretch in self._recent}:
            self.folder.segment_file(name).touch()  # their dates must tell a later build that they are the newer
        self.is_unpublished = self._stands_on_next = True

    @property
    def has_retries(self) -> bool:
        """Whether something could not be read, and is to be tried again although it has not changed."""
        return bool(self.source_faults or self._unread or self._lost_once())

    def _lost_once(self) -> list[str]:
        """The files that have hung or crashed a worker once. Their further tries wait for the nights."""
        return [r.path for r in self.ledger.changed.values() if r.is_present and r.unreadable and r.lost_runs == 1]

    def look_at(self, paths: Set[str]) -> None:
        """Bring the ledger up to date for these files and sources, and for those that could not be read before."""
        away = {source.path: gone_source(source) for source in self.sources if is_away(source)}
        paths = {
            *paths,
            *(f.path for f in self.source_faults if f.path in {s.path for s in self.sources} and f.kind == "missing"),
        }
        if time.monotonic() > self._retry_at_s:
            paths.update(fault.path for fault in self.source_faults)
            paths.update(self._lost_once())
            self.is_waiting |= bool(self._unread)
            self._retry_at_s, self._unread = time.monotonic() + RETRY_S, set()
        # The files of a disk that is away are not deleted, and marking them so would make a long round.
        paths = {path for path in paths if (source := nearest_source(path, self.sources)) and source.path not in away}
        crops = [source for source in self.sources if source.crops]  # there, a recording is a folder
        paths |= {os.path.dirname(path) for path in paths if is_image_name(path) and nearest_source(path, crops)}
        paths = {path for path in paths if not (is_image_name(path) and nearest_source(path, crops))}
        known = self.ledger.at(paths, {source.path for source in self.sources})
        found, faults = scan(
            self.sources, known, self.settings, self._workers, self._on_progress, sorted(paths), self.ledger.alike
        )
        log_corrections(self.folder, self.ledger.alike({r.probe.opening for r in found} - {""}), found)
        ids = {recording.id for recording in found}
        self.is_waiting |= bool(self._unread & ids)
        self._unread -= ids
        self.is_unpublished |= self.ledger.update(
            [*(replace(r, is_present=False) for r in known if r.id not in ids), *found]
        )

        def stands(fault: Fault) -> bool:
            return not any(lies_within(fault.path, path) or lies_within(path, fault.path) for path in (*paths, *away))

        faults = list(dict.fromkeys([*away.values(), *faults, *filter(stands, self.source_faults)]))
        self.is_unpublished |= set(faults) != set(self.source_faults)
        self.source_faults = faults

    def publish(self, may_extract: bool, is_being_read: bool) -> list[Fault] | None:
        """Extract the newest of what waits, and write recent.h5. Returns the faults of the files near what changed.

        No segment is merged or deleted while a fit `is_being_read` from them. None if there is no model to put the
        clips into, and so nothing was published.
        """
        self._retention, self._may_merge = Retention.of(self.settings), not is_being_read
        self._select()
        before = len(self._stored)
        if may_extract:
            self._extract(self._workers)
            self.ledger.update(self.recordings)
        self.has_extracted = len(self._stored) > before
        edition = self._prune(tells_faults=True)
        contents = self.clips.contents(edition, self._core, self.settings, usable(self.features))
        if contents is None:
            return None
        self._put_in_place(contents)
        self._recent = [stretch for stretch in edition.stretches if stretch.segment not in self._fixed_segments]
        self.is_unpublished = self._stands_on_next = False
        is_large = len(contents.clips) > MAX_RECENT_CLIPS or len(contents.recordings) > MAX_RECENT_FILES
        self.has_outgrown_model = is_large or self.clips.outgrow_model(contents)
        self.is_waiting = any(not owns_any(stretch, self._unread) for stretch in edition.waiting) and (
            self.has_extracted or not may_extract
        )
        if not is_being_read:
            self.sweep()
        return list(contents.faults)

    def _put_in_place(self, contents: Contents) -> None:
        """All is written before anything is replaced, so a full disk cannot part index.h5 from its recent.h5."""
        folder, aside = self.folder, self.folder.recent_file.with_suffix(UNFINISHED_SUFFIX)
        differs = self.ledger.changed or contents.segments or self.source_faults or self.clips.base_has_source_faults
        if differs:
            write_index(aside, contents)
        if self._stands_on_next:
            move_into_place(folder.next_file, folder.index_file)
        if differs:
            move_into_place(aside, folder.recent_file)
        else:
            delete(folder.recent_file)

    def sweep(self) -> None:
        sweep(self.folder, [*self._fixed_segments, *(stretch.segment for stretch in self._recent)])

    def _select(self) -> None:
        """Choose the recordings and stretches that the round works on.

        The core is what has changed, with enough around it that the stretches at its edges have not. Their clips may
        run on into further stretches, and planning the core takes the recordings around it.
        """
        ledger = self.ledger
        seeds = ledger.waiting | {id_ for id_, recording in ledger.changed.items() if recording.is_present}
        seeds |= {slot.recording_id for stretch in self._recent for slot in stretch.head.own_slots}
        changed = place([r for id_, r in ledger.changed.items() if id_ in seeds], self.settings)
        self._core = ledger.near(seeds, changed, REACH_S)
        self._stored = [*self._recent, *self.clips.reopen(ledger.stretches_of(self._core))]
        ids = ledger.near(self._core, changed, REACH_S) | ledger.latest  # only the latest can be still unfinished
        ids |= {slot.recording_id for stretch in self._stored for slot in stretch.head.slots}
        self.recordings = sorted(map(ledger.__getitem__, ids), key=lambda recording: (recording.path, recording.id))
        self.placed = {}

    def _plan(self, current: Sequence[StoredStretch], without: Set[str] = frozenset()) -> list[Planned]:
        return [stretch for stretch in super()._plan(current, without) if owns_any(stretch, self._core)]

    def _first(self, todo: list[Planned], resuming: Resuming) -> list[Planned]:
        before_s = accumulate((max(resuming.left_s(stretch), 1) for stretch in todo), initial=0.0)
        return [stretch for stretch, s in zip(todo, before_s, strict=False) if s < ROUND_FOOTAGE_S * self._cores]

    def _generation(self, stretches: Sequence[StoredStretch]) -> int:
        return self.ledger.base.about.generation
