"""Which track of a stretch a split means, and when."""

import numpy as np

from survidx.pipeline.catalogue.anchors import extraction_of, sightings_in
from survidx.pipeline.catalogue.succession import FOLLOWED_SHARE, STEP_S, compare
from survidx.pipeline.catalogue.tracks import Boxes, OpenSegment, StoredTrack, agreement, tracks_of
from survidx.store.feedback import StoredLesson
from survidx.store.segments import StoredStretch
from survidx.vision.boxes import boxes_at

SHORTEST_HALF_S = 0.5
COMPARED_S = 2.0  # on each side of the moment; longer also counts where a new track has left for somebody else


def track_to_split(stretch: StoredStretch, split: StoredLesson, open_segment: OpenSegment) -> tuple[str, float] | None:
    """The `whole_id` of the track that has yet to be divided, and the moment on the stretch's axis.

    In a new extraction, it is the track that was with the first half just before, and with the second just after.
    """
    assert split.split_at
    head, (recording_id, offset_s), halves = stretch.head, split.split_at, [half for (half,) in split.groups]
    slot = next((s for s in head.slots if s.recording_id == recording_id and s.from_s <= offset_s <= s.to_s), None)
    if slot is None or any(split.number in track.splits for track in head.tracks):
        return None
    time_s = slot.at_s + offset_s - slot.from_s
    tracks = [track for track in tracks_of(stretch) if track.head.start_s < time_s < track.head.end_s]
    if any(extraction_of(head) in half.extractions for half in halves):
        own = (t.head.whole_id for t in tracks if all(t.head.whole_id in half.track_ids for half in halves))
        return next(((whole_id, time_s) for whole_id in own), None)

    seen = [sightings_in(stretch, half) for half in halves]
    if not all(map(len, seen)):
        return None
    sides = [_near(side, time_s) for side in seen]
    fits = {}
    for track in (track for track in tracks if track.head.label != "group" and not _leaves_a_sliver(track, time_s)):
        boxes = track.boxes(open_segment)
        compared = [compare(side, COMPARED_S, False, boxes, False) for side in sides]
        if all(side.together.sum() >= max(1, FOLLOWED_SHARE * side.in_view.sum()) for side in compared):
            fits[track.head.whole_id] = agreement(np.vstack(sides), boxes).sum()
    return (max(fits, key=fits.__getitem__), time_s) if fits else None


def _near(seen: Boxes, time_s: float) -> Boxes:
    """A half's boxes over its `COMPARED_S` that are nearest to the moment."""
    nearest_s = np.clip(time_s, seen[0, 0], seen[-1, 0])
    times_s = np.unique((nearest_s + np.arange(-COMPARED_S, COMPARED_S, STEP_S)).clip(seen[0, 0], seen[-1, 0]))
    return np.column_stack([times_s, boxes_at(seen, times_s)])


def _leaves_a_sliver(track: StoredTrack, time_s: float) -> bool:
    """Whether the track begins or ends at about that moment anyway, and not because its stretch does."""
    slots = track.stretch.head.slots
    return any(
        abs(end_s - time_s) < SHORTEST_HALF_S / 2 and abs(end_s - limit_s) > SHORTEST_HALF_S
        for end_s, limit_s in ((track.head.start_s, slots[0].at_s), (track.head.end_s, slots[-1].end_s))
    )
