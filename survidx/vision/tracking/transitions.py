"""The ways in which one tracklet may go on as another, each priced by motion alone."""

import bisect
import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from survidx.vision import boxes
from survidx.vision.boxes import Rect, Size
from survidx.vision.tracking.tracklets import Tracklet

MAX_COST = 6.5  # of motion and colour together; higher mixes people, lower splits visits

# How far joining looks. Further makes fewer clips of one visit, and more chances to mix two people.
_MAX_HIDDEN_S = 3.0
_MAX_IN_GROUP_S = 40.0
_MAX_TRACKLETS_SEARCHED = 60
_MAX_TWICE_S = 0.45  # passing a post, somebody shows on both of its sides for a moment

_SCRAP_REACH_HEIGHTS, _SCRAP_OVERLAP = 0.15, 0.3
_SCRAP_S = 1.1  # longer could hand one person's arrival to another
_GLANCE_S = 1.1  # over which a velocity is measured; longer smooths out strides, shorter follows turns
_HEIGHT_SIGHTINGS = 5  # the tallest of so many gives the height at a tracklet's end
_OUTWARD_HEIGHTS_PER_S = 0.15  # slower than this at the frame's edge is no leaving

# Costs, in the units of `MAX_COST`.
_MISS_HEIGHTS, _MISS_HEIGHTS_PER_S = 0.2, 0.25  # the usual error of a predicted place, which costs 1
_HIDDEN_COST, _HIDDEN_COST_PER_S = 1, 0.3
_GROUP_COST, _GROUP_SURPRISE_SHARE = 2, 0.1  # in a group people turn unseen, but the group shows where they went
_GROUP_COST_PER_S, _GROUP_COSTLY_S = 0.1, 10
_GLIMPSE_COST = 3  # for an end that was never seen past other people, and so has their colours
_GROWTH_COST, _FREE_GROWTH, _FREE_GROWTH_PER_S = 8, 0.2, 0.05  # growth is the logarithm of the heights' ratio
_CROWD_COST = 1.5  # a detected person is mostly lost among others, who may come out instead
_SCRAP_COST = 3  # a whole tracklet that fits well goes first
_RETURN_COST = 4.5  # who comes in at the frame's edge need not be who went out there


class _End(NamedTuple):
    """How a tracklet begins or ends."""

    centre: list[float]
    velocity: list[float]
    height: float


@dataclass(frozen=True, eq=False)
class Transition:
    before: Tracklet
    after: Tracklet
    via: tuple[Tracklet, ...]  # the groups on the way
    motion_cost: float
    colour_counts: bool = True


def find_transitions(singles: Sequence[Tracklet], size: Size) -> Iterator[Transition]:
    """Yield the affordable transitions between `singles`: tracklets of one individual each, in order of start."""
    starts_s, alone = [tracklet.times_s[0] for tracklet in singles], set(singles)
    entries = {tracklet: _end(tracklet, 0) for tracklet in singles}
    best_views = {tracklet: tracklet.best_view for tracklet in singles}
    for before in singles:
        end_s, leaving = before.times_s[-1], _end(before, -1)
        ways = _ways_through_groups(before, alone)
        has_left = _heads_out(before.rect, leaving.velocity, size)
        from_s = end_s if before.children else max(end_s - _MAX_TWICE_S, before.times_s[len(before.sightings) // 2])
        soon = singles[bisect.bisect_right(starts_s, from_s) : bisect.bisect_right(starts_s, end_s + _MAX_HIDDEN_S)]
        for after in dict.fromkeys([*ways, *soon]):
            gap_s, via = max(0.0, after.times_s[0] - end_s), ways.get(after, ())
            if not gap_s and (after.parents or after.times_s[-1] <= end_s):
                continue
            if _is_edge_scrap(before, after, size) and (boxes.edges_touched(after.rect, size) or not has_left):
                yield Transition(before, after, via, _SCRAP_COST, colour_counts=False)
                continue
            short, tall = sorted((leaving.height, entries[after].height))
            cost = _surprise(leaving, entries[after], gap_s, tall)
            if after in ways:
                cost = min(cost, _GROUP_COST + _GROUP_SURPRISE_SHARE * cost)
                cost += _GROUP_COST_PER_S * min(gap_s, _GROUP_COSTLY_S)
            else:
                cost += _HIDDEN_COST + _HIDDEN_COST_PER_S * gap_s
            cost += _GROWTH_COST * max(0.0, math.log(tall / short) - _FREE_GROWTH - _FREE_GROWTH_PER_S * gap_s)
            cost += _CROWD_COST * (before.is_individual and after.is_individual)
            cost += _GLIMPSE_COST * (2 - best_views[before] - best_views[after])
            if has_left and not via:
                cost += _RETURN_COST + gap_s
            if cost < MAX_COST:
                yield Transition(before, after, via, cost)


def _is_edge_scrap(before: Tracklet, after: Tracklet, size: Size) -> bool:
    """Whether one tracklet is the moment in which the other's detected person crossed the frame's edge.

    Half a person has neither the size nor the colours of the whole.
    """
    if not (before.is_individual or after.is_individual):
        return False
    ends = (
        boxes.padded(rect, _SCRAP_REACH_HEIGHTS * boxes.height(rect)) for rect in (before.rect, after.sightings[0].rect)
    )
    is_at_once = 0 < after.times_s[0] - before.times_s[-1] < _MAX_TWICE_S and boxes.overlap(*ends) > _SCRAP_OVERLAP
    return is_at_once and any(
        whole.is_individual
        and scrap.times_s[-1] - scrap.times_s[0] < _SCRAP_S
        and all(boxes.edges_touched(sighting.rect, size) for sighting in scrap.sightings[:-1])
        for scrap, whole in ((before, after), (after, before))
    )


def _surprise(leaving: _End, entering: _End, gap_s: float, height: float) -> float:
    """Return how far each end is from where the other was heading, squared, in units of the usual error."""
    way = entering.centre[0] - leaving.centre[0], entering.centre[1] - leaving.centre[1]
    miss = sum(math.dist(way, (dx * gap_s, dy * gap_s)) for dx, dy in (leaving.velocity, entering.velocity)) / 2
    return (miss / height / (_MISS_HEIGHTS + _MISS_HEIGHTS_PER_S * gap_s)) ** 2


def _ways_through_groups(start: Tracklet, alone: set[Tracklet]) -> dict[Tracklet, tuple[Tracklet, ...]]:
    """Return the single tracklets that descend from one, each with the groups on the way."""
    ways: dict[Tracklet, tuple[Tracklet, ...]] = {}
    queue: deque[tuple[Tracklet, tuple[Tracklet, ...]]] = deque([(start, ())])
    while queue and len(ways) < _MAX_TRACKLETS_SEARCHED:
        tracklet, via = queue.popleft()
        for child in tracklet.children:
            if child not in ways and child.times_s[0] - start.times_s[-1] < _MAX_IN_GROUP_S:
                ways[child] = via
                if child not in alone or len(child.parents) > 1 or len(child.children) > 1:
                    queue.append((child, (*via, child)))
    return {tracklet: via for tracklet, via in ways.items() if tracklet in alone}


def _end(tracklet: Tracklet, end: int) -> _End:
    """Fit place and velocity at a tracklet's first (0) or last (-1) sighting, whose own box is often only a part."""
    count = max(2, sum(abs(time_s - tracklet.times_s[end]) <= _GLANCE_S for time_s in tracklet.times_s))
    near = slice(-count, None) if end else slice(count)
    times_s = np.array(tracklet.times_s[near]) - tracklet.times_s[end]
    centres = np.array([boxes.centre(sighting.rect) for sighting in tracklet.sightings[near]])
    weights = np.array([sighting.pixels for sighting in tracklet.sightings[near]], float) ** 2
    weights /= weights.sum()
    mean_s, mean = weights @ times_s, weights @ centres
    velocity = (weights * (times_s - mean_s)) @ centres / (weights @ (times_s - mean_s) ** 2 + 1e-3)
    outermost = tracklet.sightings[-_HEIGHT_SIGHTINGS:] if end else tracklet.sightings[:_HEIGHT_SIGHTINGS]
    height = max(boxes.stature(sighting.rect) for sighting in outermost)
    return _End((mean - velocity * mean_s).tolist(), velocity.tolist(), height)


def _heads_out(rect: Rect, velocity: list[float], size: Size) -> bool:
    outward = -velocity[0], -velocity[1], *velocity
    return any(outward[side] > _OUTWARD_HEIGHTS_PER_S * boxes.height(rect) for side in boxes.edges_touched(rect, size))
