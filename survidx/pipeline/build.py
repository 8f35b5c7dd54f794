"""One writer's run through the stages. It holds the lock, and is all that changes an index."""

import math
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from survidx.errors import ModelError
from survidx.model.fit import fit
from survidx.pipeline.areas import follow_cameras
from survidx.pipeline.arrivals import Arrivals
from survidx.pipeline.catalogue.anchors import AnchorFinder
from survidx.pipeline.catalogue.coverage import file_faults
from survidx.pipeline.catalogue.fold import Folding
from survidx.pipeline.catalogue.tracks import segment_opener
from survidx.pipeline.digest import digest, without_defaults
from survidx.pipeline.extract.dispatch import Extractor
from survidx.pipeline.extract.resuming import Resuming
from survidx.pipeline.features import prepare_features
from survidx.pipeline.prune import prune, sweep
from survidx.pipeline.publish import (
    Edition,
    catalogue_clips,
    describe_clips,
    describer_id,
    learn_context,
    publish_index,
    reusable_model,
)
from survidx.pipeline.retention import Retention
from survidx.pipeline.scan.listing import given_up, lies_within, put_off, scan
from survidx.pipeline.scan.placing import Placed, place
from survidx.pipeline.scan.stretches import EXTRACTION_VERSION, Planned, plan, redone_s, standing, unfinished
from survidx.pipeline.split import with_splits
from survidx.pipeline.workers.pool import Workers, local_workers
from survidx.records import REDOING, DetectorChoice, FeaturesChoice, OnProgress, Progress, Recording, Source
from survidx.settings import Settings
from survidx.store.bookmarks import KEPT_S, StoredBookmarks
from survidx.store.corrections import corrected, log_corrections
from survidx.store.feedback import Feedback
from survidx.store.folder import IndexFolder
from survidx.store.index import Index
from survidx.store.segments import Segment, StoredStretch
from survidx.version import VERSION
from survidx.vision.appearance.colour_names import VERSION as SHADES_VERSION

FIRST_PUBLICATION_S = 60.0  # sooner makes a long run searchable earlier, but makes more short runs fit twice
PUBLICATION_INTERVAL_S = 1800.0  # the wait doubles up to this: fresher answers against time spent fitting
WORK_PER_PUBLICATION = 10  # at least this much extracting for each second spent publishing on the way

Choice = TypeVar("Choice")


class Build:
    """The state of one run, from the index published before it to the one that it publishes. Start at `run`."""

    def __init__(
        self,
        folder: IndexFolder,
        settings: Settings,
        sources: Sequence[Source],
        previous: Index | None,
        cores: int,
        on_progress: OnProgress,
        neural: bool = False,
    ) -> None:
        self.folder, self.settings, self.sources = folder, settings, sources
        self.neural = neural
        self.index = previous
        self._cores, self._on_progress = cores, on_progress
        self._retention = Retention(time.time() - 86_400 * (settings.retention_days or math.inf))
        self._published_recordings = previous.recordings() if previous is not None else []
        self._published_faults = previous.faults() if previous is not None else []
        self.source_faults = [fault for fault in self._published_faults if fault.kind in ("missing", "unlisted")]
        self.told_faults = previous.told_faults() if previous is not None else set()
        self.extracted_s = 0.0
        self._bookmarks = StoredBookmarks(folder)
        self._must_publish = False
        self._scheduler: str | None = None
        self._vouches_for_feedback = previous.about if previous is not None else None
        self.placed: dict[str, Placed] = {}
        self._stored: list[StoredStretch] | None = None  # newest first

        # Segments that the index does not list are a killed run's finished work.
        listed = previous.segment_names if previous is not None else []
        self._segments = list(dict.fromkeys([*reversed(folder.segment_names()), *listed]))
        known = {recording.id: recording for recording in self._published_recordings}
        unlisted, found = set(self._segments) - set(listed), []
        for name in (name for name in self._segments if name in unlisted):
            found += Segment(folder, name).recordings()
        for recording in corrected(folder, found):
            known.setdefault(recording.id, recording)
        self._remembered = list(known.values())
        self.recordings: list[Recording] = sorted(known.values(), key=lambda recording: (recording.path, recording.id))

    def run(self, workers: Workers, full: bool = False, scheduler: str | None = None) -> Index:
        """Bring the index up to date with its sources, and return it. The caller reports its new faults.

        `full` extracts all existing footage again. With `scheduler`, a Dask cluster runs the tasks.
        """
        self._scheduler = scheduler
        self._scan(workers, retry_all=full)
        if not full and (index := self._index_if_current()) is not None:
            sweep(self.folder, index.segment_names)
            return index
        with ExitStack() as stack:
            try:
                workers = stack.enter_context(self._extraction_workers(workers))
                self._extract(workers, again=full)
            except ModelError:
                self.publish()  # so that old clips still expire, and the new footage is shown as waiting
                raise
            return self.publish(tells_faults=True, workers=workers)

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

    def publish(self, tells_faults: bool = False, workers: Workers | None = None) -> Index:
        """Run the stages after extraction, and return the new index. A long run also calls this on the way.

        Set `tells_faults` if the caller will report new faults. Otherwise the next run reports them as new.
        Pretrained features are computed by `workers`, or else by local ones that are started for it.
        """
        edition = self._prune(tells_faults)
        clips = catalogue_clips(self.folder, edition, self.settings, _usable(self.features))
        if (model := reusable_model(self.index, clips)) is None:
            with (
                nullcontext(workers) if workers else local_workers(self._cores) as computing,
                describe_clips(self.folder, edition, clips, self._cores, computing, self._on_progress) as training_set,
            ):
                self._on_progress(Progress("Learning", 0, None))
                model = fit(training_set)
        log_corrections(self.folder, self._remembered, self.recordings)
        follow_cameras(self.folder, self.placed)
        self.index = publish_index(self.folder, edition, clips, model, learn_context(clips, model))
        return self.index

    def accept_losses(self) -> None:
        """Go on without lost feedback and segments. Their footage is extracted again, where it still exists."""
        self._segments, self._vouches_for_feedback = list(reversed(self.folder.segment_names())), None
        self._must_publish = True

    def _scan(self, workers: Workers, retry_all: bool = False) -> None:
        """List the sources' recordings. `retry_all` also reopens files that were given up."""
        known = [replace(r, lost_runs=0) if retry_all and r.lost_runs else r for r in self.recordings]
        self.recordings, self.source_faults = scan(self.sources, known, self.settings, workers, self._on_progress)

    def _index_if_current(self) -> Index | None:
        """The published index if nothing has changed that it was built from, else None. No segment is opened."""
        index = self.index
        if index is None or self._must_publish:
            return None
        if index.about.untold_faults or self.recordings != self._published_recordings:
            return None
        # A model that is away changes nothing that it has done.
        described_by = index.about.describer if isinstance(self.features, ModelError) else None
        if index.about.built_from != self._built_from(self._feedback(), described_by):
            return None
        if (index.clips["start_utc_s"][:] < self._retention.cutoff_utc_s).any():
            return None
        if set(index.segment_names) != set(self.folder.segment_names()):
            return None
        return index

    def _extraction_workers(self, local: Workers) -> AbstractContextManager[Workers]:
        if not self._scheduler:
            return nullcontext(local)
        from survidx.pipeline.workers.cluster import cluster_workers

        return cluster_workers(self._scheduler, _usable(self.detector), _usable(self.features))

    def _extract(self, workers: Workers, again: bool = False) -> None:
        """Extract what is waiting, and publish now and then.

        With `again`, all that exists is waiting, but for what a stopped run of that kind has done already.
        """
        started_s = time.monotonic()
        due_s = started_s + FIRST_PUBLICATION_S

        def on_segment(stretches: list[StoredStretch]) -> None:
            nonlocal due_s
            self._stretches()[:0] = stretches
            if (now_s := time.monotonic()) >= due_s and stretches[-1].head.key != todo[-1].head.key:
                self.publish(workers=None if workers.is_local else workers)  # local ones have a queue of stretches
                took_s = time.monotonic() - now_s
                due_s = now_s + max(min(now_s - started_s, PUBLICATION_INTERVAL_S), (1 + WORK_PER_PUBLICATION) * took_s)

        unread: set[str] = set()  # the ids of recordings that the machine could not read, which wait for the next run
        while True:
            self.placed = place(self.recordings, self.settings)
            current = standing(self._stretches(), self.placed)
            planned, generation = self._plan(current, without=unread), _generation(current)
            whole = self._retention.whole(current, self.placed)
            todo = unfinished(planned, whole, generation)
            if again and len(todo) == len(unfinished(planned, whole)):
                todo = unfinished(planned, current, generation + 1)
            again = False
            if unread:  # what is stored is not traded for the same without its lead-in
                stored = {tuple(stretch.head.own_slots) for stretch in current}
                todo = [stretch for stretch in todo if tuple(stretch.head.own_slots) not in stored]
            if not todo:
                return
            detector = self.detector if any(stretch.head.detector for stretch in todo) else None
            if isinstance(detector, ModelError):
                raise detector
            timeout_s = self.settings.hang_timeout_s
            if again_s := redone_s(todo, current):
                self._on_progress(Progress(REDOING, 0, again_s))
            note = Arrivals(self.folder, current, self.placed).note
            resuming = Resuming(self._bookmarks, current, self.placed)
            extractor = Extractor(
                self.folder, self.placed, workers, timeout_s, self._on_progress, resuming, detector, note
            )
            extractor.run(todo, on_segment)
            self.extracted_s += extractor.extracted_s
            unread.update(extractor.put_off)
            causes = {self.placed[id_].recording.path: cause for id_, cause in extractor.put_off.items() if cause}
            self.source_faults += [put_off(path, cause) for path, cause in causes.items()]
            if not (lost := extractor.lost_workers) and not extractor.put_off:
                return
            # Plan again without those files, so that their neighbours are indexed.
            self.recordings = [given_up(r, lost[r.id]) if r.id in lost else r for r in self.recordings]

    def _prune(self, tells_faults: bool) -> Edition:
        """Split the segments' tracks as taught, drop what is superseded, forgotten or expired, and return the rest."""
        placed = self.placed or place(self.recordings, self.settings)
        feedback, stored = self._feedback(), self._stretches()
        current = with_splits(self.folder, standing(stored, placed), feedback.splits(), placed)
        kept, expired = self._retention.applied(current, placed)
        forgotten, sequels = AnchorFinder(kept, segment_opener(self.folder)).forgotten_tracks(feedback.forgotten())
        self._bookmarks.clear(-math.inf if forgotten else KEPT_S)  # they hold crops too
        if sequels:
            with self.folder.appending():
                self._feedback().forget(sequels)
            feedback = self._feedback()
        away = [fault.path for fault in self.source_faults if fault.kind == "missing"]
        stored, folding = [*stored, *current], Folding(placed, away)
        self._stored = kept = prune(self.folder, stored, kept, expired | forgotten, placed, folding)

        self.placed = placed
        waiting = unfinished(self._plan(kept), self._retention.whole(kept, placed), _generation(kept))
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
        return Edition(kept, waiting, placed, feedback, faults, untold, built_from)

    def _feedback(self) -> Feedback:
        return Feedback(self.folder, self._vouches_for_feedback)

    def _stretches(self) -> list[StoredStretch]:
        """All stored stretches, newest first, read on first use."""
        if self._stored is None:
            self._stored = [stretch for name in self._segments for stretch in Segment(self.folder, name).stretches]
        return self._stored

    def _plan(self, current: Sequence[StoredStretch], without: Iterable[str] = ()) -> list[Planned]:
        """The planned stretches that have not expired, `without` the recordings of these ids."""
        placed = dict(self.placed)
        for id_ in without:
            placed[id_] = replace(placed[id_], recording=replace(placed[id_].recording, unreadable="for now"))
        planned = plan(placed, self.sources, current, self._detector_checksum())
        return [p for p in planned if not p.end_utc_s < self._retention.cutoff_utc_s]

    def _built_from(self, feedback: Feedback, described_by: str | None = None) -> str:
        """A digest of all that the index depends on besides its recordings."""
        described_by = described_by or describer_id(self.settings, _usable(self.features))
        versions = VERSION, EXTRACTION_VERSION, described_by, self._detector_checksum()
        sources = [without_defaults(source) for source in sorted(self.sources, key=lambda source: source.path)]
        return digest(
            versions, SHADES_VERSION, without_defaults(self.settings), sources, self.source_faults, feedback.lines
        )


def _usable(choice: Choice | ModelError | None) -> Choice | None:
    return None if isinstance(choice, ModelError) else choice


def _generation(stretches: Sequence[StoredStretch]) -> int:
    return max((stretch.head.generation for stretch in stretches), default=0)
