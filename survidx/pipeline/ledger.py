"""What `watch` remembers of the recordings between rounds, so that a round looks up only what it needs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import lru_cache

import numpy as np

from survidx.pipeline.scan.listing import lies_within
from survidx.pipeline.scan.placing import Placed
from survidx.pipeline.scan.spans import overlapping
from survidx.pipeline.scan.stretches import Planned
from survidx.records import Recording
from survidx.store.index import COVERAGE_STATES, Index
from survidx.store.segments import Segment, StoredStretch


class Ledger:
    """The recordings of one index.h5, and those that have `changed` since."""

    def __init__(self, base: Index) -> None:
        self.base, self.changed = base, dict[str, Recording]()
        self.stored = base.recordings()
        self.number_of = {recording.id: number for number, recording in enumerate(self.stored)}
        self.placements, self._reads = base.arrays["placements"][:], base.arrays["reads"][:]
        self._id_at: dict[str, str] = {}  # of the file that was last seen at a path
        self._ids_with = defaultdict[str, list[str]](list)  # by opening
        self._stretches_in = lru_cache(maxsize=64)(lambda name: Segment(base.folder, name).stretches)
        for recording in self.stored:
            self._enter(recording)
        by_time = np.argsort(self.placements["from_utc_s"])
        by_time = by_time[self.placements["camera"][by_time] >= 0]
        latest = dict(zip(self.placements["camera"][by_time].tolist(), by_time.tolist(), strict=True))
        self.latest = {self.stored[number].id for number in latest.values()}  # of each camera
        spans = base.arrays["coverage"][:]
        spans = spans[spans["state"] == COVERAGE_STATES.index("waiting")]
        self.waiting = self._stored_during(spans[["from_utc_s", "to_utc_s"]].tolist())  # their ids

    def __getitem__(self, recording_id: str) -> Recording:
        return self.changed.get(recording_id) or self.stored[self.number_of[recording_id]]

    def __iter__(self) -> Iterator[Recording]:
        return (self[recording_id] for recording_id in self.number_of | self.changed)

    def update(self, recordings: Iterable[Recording]) -> bool:
        """Take in the recordings as they now are. Returns whether any is news."""
        news = [r for r in recordings if not (r.id in self.changed or r.id in self.number_of) or self[r.id] != r]
        for recording in news:
            self.changed[recording.id] = recording
            self._enter(recording)
        return bool(news)

    def _enter(self, recording: Recording) -> None:
        if recording.is_present:
            self._id_at[recording.path] = recording.id
        if recording.id not in (alike := self._ids_with[recording.probe.opening])[-1:]:
            alike.append(recording.id)

    def at(self, paths: Set[str], roots: Set[str]) -> list[Recording]:
        """The recordings last seen at these paths, and all those within such of them as are `roots`."""
        last = {self._id_at[path] for path in paths if path in self._id_at}
        found = {id_: self[id_] for id_ in last if self[id_].path in paths}
        for root in paths & roots:
            found |= {recording.id: recording for recording in self if lies_within(recording.path, root)}
        return sorted(found.values(), key=lambda recording: (recording.path, recording.id))

    def alike(self, openings: Set[str]) -> list[Recording]:
        return [self[id_] for id_ in sorted({id_ for opening in openings for id_ in self._ids_with.get(opening, ())})]

    def near(self, ids: Set[str], placed: Mapping[str, Placed], margin_s: float) -> set[str]:
        """These ids, and those of all recordings within so many seconds of one. `placed` has the changed ones."""
        numbers = [self.number_of[id_] for id_ in ids if id_ in self.number_of]
        spans = self.placements[numbers][["from_utc_s", "to_utc_s"]].tolist()
        spans += [(placed[id_].start_utc_s, placed[id_].end_utc_s) for id_ in ids if id_ in placed]
        spans = [(from_s - margin_s, to_s + margin_s) for from_s, to_s in spans if not np.isnan(from_s)]
        times_s = np.array([(file.start_utc_s, file.end_utc_s) for file in placed.values()]).reshape(-1, 2)
        changed = list(placed)
        return {
            *ids,
            *self._stored_during(spans),
            *(changed[n] for n in overlapping(times_s[:, 0], times_s[:, 1], spans).tolist()),
        }

    def _stored_during(self, spans: list[tuple[float, float]]) -> set[str]:
        numbers = overlapping(self.placements["from_utc_s"], self.placements["to_utc_s"], spans)
        return {self.stored[number].id for number in numbers.tolist()}

    def stretches_of(self, ids: Set[str]) -> list[StoredStretch]:
        """The stretches of index.h5 that own footage of these recordings."""
        numbers = [self.number_of[id_] for id_ in ids if id_ in self.number_of]
        segments = np.unique(self._reads[np.isin(self._reads[:, 0], numbers), 1])
        return [s for number in segments.tolist() for s in self.stretches_in(number) if owns_any(s, ids)]

    def stretches_in(self, segment: int) -> list[StoredStretch]:
        return self._stretches_in(self.base.segment_names[segment])


def owns_any(stretch: StoredStretch | Planned, ids: Set[str]) -> bool:
    return any(slot.recording_id in ids for slot in stretch.head.own_slots)
