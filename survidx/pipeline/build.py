"""A run through the stages over all footage, which ends in a new index.h5."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace

from survidx.errors import ModelError
from survidx.model.fit import fit
from survidx.pipeline.prune import sweep
from survidx.pipeline.publish import (
    catalogue_clips,
    describe_clips,
    index_contents,
    learn_context,
    reusable_model,
)
from survidx.pipeline.renaming import move_areas, move_lookouts
from survidx.pipeline.run import OnSegment, Run, usable
from survidx.pipeline.scan.listing import scan
from survidx.pipeline.workers.pool import Workers, local_workers
from survidx.records import OnProgress, Progress, Source
from survidx.settings import Settings
from survidx.store.bookmarks import StoredBookmarks
from survidx.store.corrections import corrected, log_corrections
from survidx.store.files import delete
from survidx.store.folder import IndexFolder
from survidx.store.index import Contents, Index, write_index
from survidx.store.segments import Segment, StoredStretch

FIRST_PUBLICATION_S = 60.0  # sooner makes a long run searchable earlier, but makes more short runs fit twice
PUBLICATION_INTERVAL_S = 1800.0  # the wait doubles up to this: fresher answers against time spent fitting
WORK_PER_PUBLICATION = 10  # at least this much extracting for each second spent publishing on the way


class Build(Run):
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
        holds_lock: bool = True,
    ) -> None:
        """Without the lock, it sees only what `previous` lists, and can only `compose`."""
        super().__init__(folder, settings, sources, cores, on_progress, neural)
        self.index = previous
        self._published_recordings = previous.recordings() if previous is not None else []
        self._published_faults = previous.faults() if previous is not None else []
        self.source_faults = [fault for fault in self._published_faults if fault.kind in ("missing", "unlisted")]
        self.told_faults = previous.told_faults() if previous is not None else set()
        self._bookmarks = StoredBookmarks(folder) if holds_lock else {}
        self._must_publish = False
        self._vouches_for_feedback = previous.about if previous is not None else None
        self._has_read_segments = False

        # Segments that the index does not list are a killed run's finished work.
        listed = previous.segment_names if previous is not None else []
        self._segments = list(dict.fromkeys([*reversed(folder.segment_names() if holds_lock else listed), *listed]))
        known = {recording.id: recording for recording in self._published_recordings}
        unlisted, found = set(self._segments) - set(listed), []
        for name in (name for name in self._segments if name in unlisted):
            found += Segment(folder, name).recordings()
        for recording in corrected(folder, found):
            known.setdefault(recording.id, recording)
        self._remembered = list(known.values())
        self.recordings = sorted(known.values(), key=lambda recording: (recording.path, recording.id))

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
                self._extract(workers, self._publisher(workers), again=full)
            except ModelError:
                self.publish()  # so that old clips still expire, and the new footage is shown as waiting
                raise
            return self.publish(tells_faults=True, workers=workers)

    def publish(self, tells_faults: bool = False, workers: Workers | None = None) -> Index:
        """Run the stages after extraction, and return the new index. A long run also calls this on the way.

        Set `tells_faults` if the caller will report new faults. Otherwise the next run reports them as new.
        Pretrained features are computed by `workers`, or else by local ones that are started for it.
        """
        contents = self.compose(tells_faults, workers)
        log_corrections(self.folder, self._remembered, self.recordings)
        write_index(self.folder.index_file, contents)
        delete(self.folder.recent_file)
        sweep(self.folder, contents.segments)
        self.index = Index(self.folder)
        return self.index

    def compose(self, tells_faults: bool = False, workers: Workers | None = None) -> Contents:
        """Prune, catalogue, describe and fit. It adds segments, and replaces nothing."""
        edition = self._prune(tells_faults)
        clips = catalogue_clips(self.folder, edition, self.settings, usable(self.features))
        if (model := reusable_model(self.index, clips)) is None:
            with (
                nullcontext(workers) if workers else local_workers(self._cores) as computing,
                describe_clips(self.folder, edition, clips, self._cores, computing, self._on_progress) as training_set,
            ):
                self._on_progress(Progress("Learning", 0, None))
                model = fit(training_set)
        move_areas(self.folder, self.placed)
        if self.index is not None:
            move_lookouts(self.index, self.placed)
        return index_contents(self.folder, edition, clips, model.to_arrays(), learn_context(clips, model).to_arrays())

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

        return cluster_workers(self._scheduler, usable(self.detector), usable(self.features))

    def _publisher(self, workers: Workers) -> OnSegment:
        """What publishes now and then during a long extraction."""
        started_s = time.monotonic()
        due_s = started_s + FIRST_PUBLICATION_S

        def on_segment(is_last: bool) -> None:
            nonlocal due_s
            if (now_s := time.monotonic()) >= due_s and not is_last:
                self.publish(workers=None if workers.is_local else workers)  # local ones have a queue of stretches
                took_s = time.monotonic() - now_s
                due_s = now_s + max(min(now_s - started_s, PUBLICATION_INTERVAL_S), (1 + WORK_PER_PUBLICATION) * took_s)

        return on_segment

    def _stretches(self) -> list[StoredStretch]:
        """All stored stretches, newest first, read on first use."""
        if not self._has_read_segments:
            self._has_read_segments = True
            self._stored = [stretch for name in self._segments for stretch in Segment(self.folder, name).stretches]
        return self._stored
