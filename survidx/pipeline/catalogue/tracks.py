"""Stored tracks: reading their boxes, and comparing them in time and place."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from survidx.store.folder import IndexFolder
from survidx.store.segments import Segment, StoredStretch, TrackHead
from survidx.vision.boxes import boxes_at, ious

Boxes = NDArray[np.floating]  # (n, 5): time_s, x, y, width, height
OpenSegment = Callable[[str], Segment]
SAME_MOMENT_S = 0.25


class StoredTrack(NamedTuple):
    stretch: StoredStretch
    number: int  # within the stretch

    @property
    def head(self) -> TrackHead:
        return self.stretch.head.tracks[self.number]

    def boxes(self, open_segment: OpenSegment) -> Boxes:
        return open_segment(self.stretch.segment).boxes(self.stretch.first_track + self.number)


def tracks_of(stretch: StoredStretch) -> list[StoredTrack]:
    return [StoredTrack(stretch, number) for number in range(len(stretch.head.tracks))]


def segment_opener(folder: IndexFolder) -> OpenSegment:
    """A function that opens a segment by name, and keeps the last few open."""
    return lru_cache(maxsize=8)(lambda name: Segment(folder, name))


def agreement(seen: Boxes, track: Boxes) -> NDArray[np.floating]:
    """Intersection over union of each `seen` box with the track's box then, for those seen in its lifetime."""
    seen = seen[(seen[:, 0] >= track[0, 0] - SAME_MOMENT_S) & (seen[:, 0] <= track[-1, 0] + SAME_MOMENT_S)]
    return ious(seen[:, 1:], boxes_at(track, seen[:, 0]))
