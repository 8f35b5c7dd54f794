"""Which tracks of a new extraction show what an old clip showed, judged by their boxes alone.

The two uses err in opposite directions: forgetting takes every track that may be the person, and a lesson moves
only to a track that can be nobody else.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from survidx.pipeline.catalogue.tracks import SAME_MOMENT_S, Boxes
from survidx.vision.boxes import boxes_at, shared_areas

STEP_S = 0.2  # between the moments that are compared
SAME_PLACE = 0.5  # intersection over union, as if both boxes were as low as the lower
INSIDE = 0.7  # the share of the smaller box within the larger; lower takes neighbours too
SIMILAR_HEIGHT = 0.7  # of the higher box; somebody smaller is farther away, and only passes behind
MEMBER_INSIDE, MEMBER_HEIGHT = 0.5, 0.4  # the same within a group, whose box is rough and spans several distances
FOLLOWED_SHARE = 0.5  # of the time that both were in view
FOLLOWED_S = 3.0  # longer than it takes to pass somebody
SURE_SHARE = 0.7  # for a lesson, in place of FOLLOWED_SHARE
SURE_COVER = 0.3  # of the taught clip's time: a shorter piece may be where that clip strayed to somebody else
SURE_S = 10.0  # or this long, of a long clip
RIVAL_SHARE = 0.5  # of a track's moments in the taught box; if another was there so often, it is unclear who was meant


@dataclass(frozen=True, eq=False)
class Comparison:
    """An old clip against one new track. The masks are over the old clip's moments, `STEP_S` apart."""

    in_view: NDArray[np.bool_]  # the track exists
    together: NDArray[np.bool_]  # the boxes are much the same, or one holds the other
    old_s: float
    new_s: float
    has_group: bool

    @property
    def together_s(self) -> float:
        return STEP_S * int(self.together.sum())


def compare(seen: Boxes, seen_s: float, was_group: bool, track: Boxes, is_group: bool) -> Comparison:
    """Compare an old clip's sightings, in order of time, with a track. `seen_s` is that clip's whole length."""
    times_s = np.arange(seen[0, 0] - STEP_S, seen[-1, 0] + 1.5 * STEP_S, STEP_S)
    in_view = (times_s >= track[0, 0] - SAME_MOMENT_S / 2) & (times_s <= track[-1, 0] + SAME_MOMENT_S / 2)
    old, new = boxes_at(seen, times_s), boxes_at(track, times_s)
    shared, lower = shared_areas(old, new), np.minimum(old[:, 3], new[:, 3])
    coincides = shared >= SAME_PLACE * np.maximum(1, (old[:, 2] + new[:, 2]) * lower - shared)

    def holds(outer: Boxes, inner: Boxes, is_several: bool) -> NDArray[np.bool_]:
        inside, height = (MEMBER_INSIDE, MEMBER_HEIGHT) if is_several else (INSIDE, SIMILAR_HEIGHT)
        is_inside = shared >= inside * np.maximum(1, inner[:, 2:].prod(axis=1))
        return np.asarray(is_inside & (inner[:, 3] >= height * outer[:, 3]))

    together = coincides | holds(old, new, was_group) | holds(new, old, is_group)
    old_s, new_s = max(seen_s, seen[-1, 0] - seen[0, 0]), track[-1, 0] - track[0, 0]
    return Comparison(in_view, together & in_view, old_s, new_s, was_group or is_group)


def may_be_same(track: Comparison) -> bool:
    """Whether a track stayed with the old clip, rather than passing it."""
    if not track.together.any():
        return False
    is_lasting = track.together_s >= min(FOLLOWED_S, FOLLOWED_SHARE * min(track.old_s, track.new_s))
    return is_lasting and bool(track.together.sum() >= FOLLOWED_SHARE * track.in_view.sum())


def sure_successors(tracks: Sequence[Comparison]) -> list[int]:
    """The numbers of the tracks that show the old clip's one person and no other."""

    def is_sure(track: Comparison) -> bool:
        rivals = (other for other in tracks if other is not track and not other.has_group)
        rivalry = max(((other.together & track.together).sum() for other in rivals), default=0)
        return bool(
            not track.has_group
            and track.together.sum() >= max(1, SURE_SHARE * track.in_view.sum())
            and track.together_s >= min(SURE_COVER * track.old_s, SURE_S)
            and rivalry < RIVAL_SHARE * track.together.sum()
        )

    return [number for number, track in enumerate(tracks) if is_sure(track)]
