"""Note which tracks are seen for the first time, so that lookouts judge those and no others."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cached_property

import numpy as np

from survidx.pipeline.catalogue.succession import compare, may_be_same
from survidx.pipeline.catalogue.tracks import SAME_MOMENT_S, Boxes, StoredTrack, segment_opener, tracks_of
from survidx.pipeline.scan.placing import Placed
from survidx.store.folder import IndexFolder
from survidx.store.lookouts import Arrival, add_arrival, read_arrivals, read_lookouts
from survidx.store.segments import Slot, StoredStretch, TrackHead, WholeStretch

ROUNDING_S = 0.01  # less than any frame lasts


class Arrivals:
    """Compares extracted stretches with those that stood `before` them."""

    def __init__(self, folder: IndexFolder, before: Sequence[StoredStretch], placed: Mapping[str, Placed]) -> None:
        self._folder, self._before, self._placed = folder, before, placed
        self._open_segment = segment_opener(folder)

    def note(self, stretches: Sequence[WholeStretch]) -> None:
        """Call this before they are stored: once they are, their footage is no longer new."""
        if not any(s.head.tracks for s in stretches) or not (lookouts := read_lookouts(self._folder)):
            return
        tracks = {
            track.id: self._end_utc_s(stretch, track)
            for stretch in stretches
            for track in self._new_tracks(stretch, self._unjudged)
        }
        if tracks:
            with self._folder.alerting():
                add_arrival(self._folder, Arrival([lookout.key for lookout in lookouts], time.time(), tracks))

    @cached_property
    def _unjudged(self) -> set[str]:
        return {track_id for a in read_arrivals(self._folder) if not a.judged_under for track_id in a.tracks}

    @cached_property
    def _owners(self) -> dict[str, list[tuple[Slot, StoredStretch]]]:
        """By recording id, the slots of it that were extracted before."""
        owners = defaultdict(list)
        for stretch in self._before:
            for slot in stretch.head.own_slots:
                owners[slot.recording_id].append((slot, stretch))
        return owners

    def _new_tracks(self, stretch: WholeStretch, unjudged: Set[str]) -> Iterator[TrackHead]:
        """Where a file has grown, those that were not there or have changed. In old footage, the unjudged ones."""
        earlier: dict[str, tuple[StoredTrack, float]] = {}  # with what to add to its times
        has_grown = False
        for slot in stretch.head.own_slots:
            owners = [(old, owner) for old, owner in self._owners.get(slot.recording_id, ()) if _overlap(old, slot)]
            seen_s = sum(min(old.to_s, slot.to_s) - max(old.from_s, slot.from_s) for old, _ in owners)
            has_grown |= not owners or seen_s < slot.to_s - slot.from_s - ROUNDING_S
            for old, owner in owners:
                shift_s = slot.at_s - slot.from_s - old.at_s + old.from_s
                earlier |= {track.head.id: (track, shift_s) for track in tracks_of(owner)}
        if not has_grown and unjudged.isdisjoint(earlier):
            return
        for track, boxes in zip(stretch.head.tracks, stretch.boxes, strict=True):
            olds = [old for old, shift_s in earlier.values() if self._goes_on_as(old, shift_s, track, boxes)]
            is_known = any(
                old.head.label == track.label and old.head.end_s + earlier[old.head.id][1] > track.end_s - ROUNDING_S
                for old in olds
            )
            if (has_grown and not is_known) or any(old.head.id in unjudged for old in olds):
                yield track

    def _goes_on_as(self, old: StoredTrack, shift_s: float, track: TrackHead, boxes: Boxes) -> bool:
        head = old.head
        if head.start_s + shift_s > track.end_s + SAME_MOMENT_S or head.end_s + shift_s < track.start_s - SAME_MOMENT_S:
            return False
        if head.id == track.id:
            return True
        seen = old.boxes(self._open_segment) + np.array([shift_s, 0, 0, 0, 0])
        return may_be_same(compare(seen, 0, head.label == "group", boxes, track.label == "group"))

    def _end_utc_s(self, stretch: WholeStretch, track: TrackHead) -> float | None:
        recording_id, offset_s = stretch.head.locate(track.end_s)
        utc_s = self._placed[recording_id].start_utc_s + offset_s
        return None if math.isnan(utc_s) else round(utc_s, 2)


def _overlap(one: Slot, other: Slot) -> bool:
    """Ready-made crops last no time, so equal slots count too."""
    return one[:3] == other[:3] or min(one.to_s, other.to_s) - max(one.from_s, other.from_s) > ROUNDING_S
