"""Extracting and pruning, which a whole build and a round of `watch` do alike, each over its own recordings."""

from collections.abc import Callable, MutableMapping, Sequence, Set
from functools import cached_property
from typing import TypeVar

from survidx.errors import ModelError
from survidx.model.record import MODEL_VERSION
from survidx.pipeline.arrivals import Arrivals
from survidx.pipeline.catalogue.anchors import AnchorFinder
from survidx.pipeline.catalogue.coverage import file_faults
from survidx.pipeline.catalogue.fold import Folding
from survidx.pipeline.catalogue.tracks import segment_opener
from survidx.pipeline.digest import digest, without_defaults
from survidx.pipeline.extract.dispatch import Extractor
from survidx.pipeline.extract.resuming import Resuming
from survidx.pipeline.features import prepare_features
from survidx.pipeline.prune import merge, prune
from survidx.pipeline.publish import (
    Edition,
    describer_id,
)
from survidx.pipeline.retention import Retention
from survidx.pipeline.scan.listing import given_up, lies_within, put_off
from survidx.pipeline.scan.placing import Placed, place
from survidx.pipeline.scan.stretches import EXTRACTION_VERSION, Planned, plan, redone_s, standing, unfinished
from survidx.pipeline.split import with_splits
from survidx.pipeline.workers.pool import Workers
from survidx.records import REDOING, Bookmark, DetectorChoice, FeaturesChoice, OnProgress, Progress, Recording, Source
from survidx.settings import Settings
from survidx.store.feedback import Feedback
from survidx.store.folder import IndexFolder
from survidx.store.index import About, Fault
from survidx.store.segments import StoredStretch
from survidx.version import VERSION
from survidx.vision.appearance.colour_names import VERSION as SHADES_VERSION

Choice = TypeVar("Choice")
OnSegment = Callable[[bool], None]  # told whether the segment just stored is the last


class Run:
    """Some recordings and their stored stretches, on their way to an `Edition`."""

    def __init__(
        self,
        folder: IndexFolder,
        settings: Settings,
        sources: Sequence[Source],
        cores: int,
        on_progress: OnProgress,
        neural: bool,
    ) -> None:
        self.folder, self.settings, self.sources, self.neural = folder, settings, sources, neural
        self._cores, self._on_progress = cores, on_progress
        self._retention = Retention.of(settings)
        self._scheduler: str | None = None
        self.recordings: list[Recording] = []
        self.placed: dict[str, Placed] = {}
        self.source_faults: list[Fault] = []
        self.told_faults: set[Fault] = set()
        self.extracted_s = 0.0
        self._stored: list[StoredStretch] = []  # newest first
        self._unread: set[str] = set()  # the ids of recordings that the machine could not read, which have to wait
        self._bookmarks: MutableMapping[str, Bookmark] = {}
        self._published_faults: list[Fault] = []
        self._vouches_for_feedback: About | None = None
        self._fixed_segments: Set[str] = set()  # that are not this run's to write again
        self._may_merge = True

    @cached_property
    def detector(self) -> DetectorChoice | ModelError | None:
        """The detector, or why it cannot run, which stops only work that needs it. None if none is wanted."""
        if not self.neural or all(source.crops for source in self.sources):
            return None
        from survidx.pipeline.detector import prepare_detector

        try:
            return prepare_detector(self.settings.neural, is_remote=bool(self._scheduler))
        except ModelError as error:
            return error

    @cached_property
    def features(self) -> FeaturesChoice | ModelError | None:
        """The pretrained features, or why they cannot be computed. None without `--neural`.

        Fitting then goes on with the histograms alone, since forgetting and expiry must not wait for a model.
        """
        try:
            return prepare_features(self.settings.neural, is_remote=bool(self._scheduler)) if self.neural else None
        except ModelError as error:
            return error

    def last_detector(self) -> str:
        """The checksum of the detector with which the newest video was extracted. Empty if that was without one.

        The order of the segments does not tell, since `forget` writes old ones again.
        """
        recency = {r.id: (r.is_present, r.mtime_ns) for r in self.recordings if not r.is_crops}
        heads = [stretch.head for stretch in self._stretches() if stretch.head.slots[-1].recording_id in recency]
        return max(heads, key=lambda head: recency[head.slots[-1].recording_id]).detector if heads else ""

    def _detector_checksum(self) -> str:
        if isinstance(self.detector, ModelError):  # what it has done still stands
            return self.last_detector() or "unknown"
        return self.detector.checksum if self.detector else ""

    def made_with(self, described_by: str | None = None) -> str:
        """A digest of the release, the models, the settings and the sources."""
        described_by = described_by or describer_id(self.settings, usable(self.features))
        versions = VERSION, EXTRACTION_VERSION, SHADES_VERSION, MODEL_VERSION, described_by, self._detector_checksum()
        sources = [without_defaults(source) for source in sorted(self.sources, key=lambda source: source.path)]
        return digest(versions, without_defaults(self.settings), sources)

    def _built_from(self, feedback: Feedback, described_by: str | None = None) -> str:
        """A digest of all that the index depends on besides its recordings."""
        return digest(self.made_with(described_by), self.source_faults, feedback.lines)

    def _extract(self, workers: Workers, on_segment: OnSegment = lambda _: None, again: bool = False) -> None:
        """Extract what is waiting.

        With `again`, all that exists is waiting, but for what a stopped run of that kind has done already.
        """

        def keep(stretches: list[StoredStretch]) -> None:
            self._stretches()[:0] = stretches
            on_segment(stretches[-1].head.key == todo[-1].head.key)

        while True:
            self.placed = place(self.recordings, self.settings)
            current = standing(self._stretches(), self.placed)
            planned, generation = self._plan(current, without=self._unread), self._generation(current)
            whole = self._retention.whole(current, self.placed)
            todo = unfinished(planned, whole, generation)
            if again and len(todo) == len(unfinished(planned, whole)):
                todo = unfinished(planned, current, generation + 1)
            again = False
            if self._unread:  # what is stored is not traded for the same without its lead-in
                stored = {tuple(stretch.head.own_slots) for stretch in current}
                todo = [stretch for stretch in todo if tuple(stretch.head.own_slots) not in stored]
            resuming = Resuming(self._bookmarks, current, self.placed)
            if not (todo := self._first(todo, resuming)):
                return
            detector = self.detector if any(stretch.head.detector for stretch in todo) else None
            if isinstance(detector, ModelError):
                raise detector
            timeout_s = self.settings.hang_timeout_s
            if again_s := redone_s(todo, current):
                self._on_progress(Progress(REDOING, 0, again_s))
            note = Arrivals(self.folder, current, self.placed).note
            extractor = Extractor(
                self.folder, self.placed, workers, timeout_s, self._on_progress, resuming, detector, note
            )
            extractor.run(todo, keep)
            self.extracted_s += extractor.extracted_s
            self._unread.update(extractor.put_off)
            causes = {self.placed[id_].recording.path: cause for id_, cause in extractor.put_off.items() if cause}
            self.source_faults += [put_off(path, cause) for path, cause in causes.items()]
            if not (lost := extractor.lost_workers) and not extractor.put_off:
                return
            # Plan again without those files, so that their neighbours are indexed.
            self.recordings = [given_up(r, lost[r.id]) if r.id in lost else r for r in self.recordings]

    def _first(self, todo: list[Planned], resuming: Resuming) -> list[Planned]:
        """As much of the waiting footage as is extracted before the next publication."""
        return todo

    def _prune(self, tells_faults: bool) -> Edition:
        """Split the segments' tracks as taught, drop what is superseded, forgotten or expired, and return the rest."""
        placed = self.placed = self.placed or place(self.recordings, self.settings)
        feedback, stored = self._feedback(), self._stretches()
        current = standing(stored, placed)
        fixed = [stretch for stretch in current if stretch.segment in self._fixed_segments]
        current = [stretch for stretch in current if stretch.segment not in self._fixed_segments]
        current = with_splits(self.folder, current, feedback.splits(), placed)
        kept, expired = self._retention.applied(current, placed)
        finder = AnchorFinder([*kept, *fixed], segment_opener(self.folder))
        forgotten, sequels = finder.forgotten_tracks(feedback.forgotten())
        if forgotten:
            self._bookmarks.clear()  # they hold crops too
        if sequels:
            with self.folder.appending():
                self._feedback().forget(sequels)
            feedback = self._feedback()
        away = [fault.path for fault in self.source_faults if fault.kind == "missing"]
        kept = prune(self.folder, [*stored, *current], kept, expired | forgotten, placed, Folding(placed, away))
        self._stored = kept = [*(merge(self.folder, kept, placed) if self._may_merge else kept), *fixed]

        generation = self._generation(kept)
        waiting = unfinished(self._plan(kept), self._retention.whole(kept, placed), generation)
        used = {slot.recording_id for stretch in kept for slot in stretch.head.slots}
        placed = {id_: file for id_, file in placed.items() if file.recording.is_present or id_ in used}
        # Damage on a disk that is away is not news when the disk comes back.
        remembered = [
            f for f in self._published_faults if f.kind == "damaged" and any(lies_within(f.path, a) for a in away)
        ]
        of_files = file_faults(kept, placed, self._retention.cutoff_utc_s)
        faults = list(dict.fromkeys([*self.source_faults, *of_files, *remembered]))
        untold = [] if tells_faults else [n for n, fault in enumerate(faults) if fault not in self.told_faults]
        built_from = "" if waiting else self._built_from(feedback)
        return Edition(kept, waiting, placed, feedback, faults, untold, built_from, self.made_with(), generation)

    def _feedback(self) -> Feedback:
        return Feedback(self.folder, self._vouches_for_feedback)

    def _stretches(self) -> list[StoredStretch]:
        """The stored stretches, newest first."""
        return self._stored

    def _plan(self, current: Sequence[StoredStretch], without: Set[str] = frozenset()) -> list[Planned]:
        """The planned stretches that have not expired, `without` the recordings of these ids."""
        planned = plan(self.placed, self.sources, current, self._detector_checksum(), without)
        return [p for p in planned if not p.end_utc_s < self._retention.cutoff_utc_s]

    def _generation(self, stretches: Sequence[StoredStretch]) -> int:
        return max((stretch.head.generation for stretch in stretches), default=0)


def usable(choice: Choice | ModelError | None) -> Choice | None:
    return None if isinstance(choice, ModelError) else choice
