"""Join tracklets into routes across crossings and occlusions, where colour and motion leave no doubt."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from survidx.vision.boxes import Size
from survidx.vision.tracking import kind, likeness
from survidx.vision.tracking.groups import find_groups
from survidx.vision.tracking.routes import Route, trace
from survidx.vision.tracking.tracklets import Tracklet
from survidx.vision.tracking.transitions import MAX_COST, Transition, find_transitions

# When a tracklet holds several people. Lower limits take a coat or a bag for company; higher ones mix people.
_GROUP_BULK, _MET_BULK = 1.45, 1.2  # in areas of one person: for any that meets or parts, and against those it met

# The squared colour distance that one person shows: a floor, and a part that shrinks with the sightings.
_COLOUR_VARIANCE, _SIGHTING_VARIANCE = 0.25, 2
_MAX_COLOUR_SIGHTINGS = 25  # more of one tracklet only repeat each other
_DOUBT_COST_PER_S, _DOUBTFUL_S = 0.4, 4.0  # more splits visits in a crowd; less lets scraps join anybody
_COST_LIMITS = np.repeat(np.linspace(MAX_COST / 3, MAX_COST, 5), 2)  # the surest first, each tried twice
_MIN_SIGHTINGS = 2  # a tracklet seen less often is only passed through
_MAX_CARRIED_S = 2.0  # how long a route goes on in a group that it is not seen to leave; the group has its own
_MIN_MARGIN = 1.0  # by which a transition must beat its rivals


def join(tracklets: Sequence[Tracklet], size: Size) -> list[Route]:
    """Return the routes of real things. `tracklets` are in order of their start; `size` is the working picture's."""
    if not tracklets:
        return []
    bulk = likeness.bulks(tracklets, size)
    singles = [
        p for p in tracklets if len(p.sightings) >= _MIN_SIGHTINGS and (p.is_individual or not _is_group(p, bulk))
    ]
    chosen = _choose(list(find_transitions(singles, size)), singles)
    members = Counter(group for transition in chosen.values() for group in transition.via)
    continued = {transition.after for transition in chosen.values()}
    chains = []
    for tracklet in (tracklet for tracklet in singles if tracklet not in continued):
        chains.append([tracklet])
        while transition := chosen.get(chains[-1][-1]):
            chains[-1].append(transition.after)

    routes: list[Route] = []
    alone, owned = set(singles), {tracklet for tracklet in tracklets if tracklet.is_individual}

    def crowd_beside(tracklet: Tracklet, is_later: bool) -> list[Tracklet]:
        """The groups that a route's end goes on in, while there is one way on and room in it."""
        groups, end_s = [], tracklet.times_s[-is_later]
        while len(next_ones := tracklet.children if is_later else tracklet.parents) == 1:
            (tracklet,) = next_ones
            if abs(tracklet.times_s[-is_later] - end_s) > _MAX_CARRIED_S:
                break
            if tracklet in alone or members[tracklet] >= max(2, round(bulk[tracklet])):
                break
            members[tracklet] += 1
            groups.append(tracklet)
        return groups if is_later else groups[::-1]

    for chain in sorted(chains, key=lambda chain: -sum(len(tracklet.sightings) for tracklet in chain)):
        between = [chosen[tracklet].via for tracklet in chain[:-1]]
        route = trace(chain, [crowd_beside(chain[0], False), *between, crowd_beside(chain[-1], True)])
        if kind.is_real(route, size):
            routes.append(route)
            owned.update(chain)
    return routes + find_groups([tracklet for tracklet in tracklets if tracklet not in owned], routes, size)


def _is_group(tracklet: Tracklet, bulk: dict[Tracklet, float]) -> bool:
    """Whether a tracklet holds several people, by its size and by those that it met or parted into."""
    if kind.shows_heads(tracklet.sightings):
        return True
    for relatives in tracklet.parents, tracklet.children:
        if len(relatives) > 1 and bulk[tracklet] > _MET_BULK * max(1.0, *(min(bulk[r], _MET_BULK) for r in relatives)):
            return True
    is_vehicle = kind.is_vehicle_like(tracklet.sightings[len(tracklet.sightings) // 2])
    return bulk[tracklet] > _GROUP_BULK and bool(tracklet.parents or tracklet.children) and not is_vehicle


def _choose(transitions: list[Transition], singles: Sequence[Tracklet]) -> dict[Tracklet, Transition]:
    """Take the clear transitions, pool the colours of what they join, and look again. Keyed by the earlier tracklet."""
    chosen: dict[Tracklet, Transition] = {}
    if not transitions:
        return chosen
    # Kept up to date for the two ends of each chain.
    colour, other_end = likeness.colours(singles), {tracklet: tracklet for tracklet in singles}
    weight = {tracklet: float(min(len(tracklet.sightings), _MAX_COLOUR_SIGHTINGS)) for tracklet in singles}

    def cost(transition: Transition) -> float:
        if not transition.colour_counts:
            return transition.motion_cost
        gap = colour[transition.before] - colour[transition.after]
        variance = sum(
            (_SIGHTING_VARIANCE / weight[end] for end in (transition.before, transition.after)), _COLOUR_VARIANCE
        )
        # Colours that are hardly known match anybody's, which is no reason to join across a long gap.
        unseen_s = min(max(transition.after.times_s[0] - transition.before.times_s[-1], 0), _DOUBTFUL_S)
        doubt = _DOUBT_COST_PER_S * unseen_s * math.log(variance / _COLOUR_VARIANCE)
        return transition.motion_cost + float(gap @ gap) / variance + doubt

    for limit in _COST_LIMITS:
        costs = {transition: cost(transition) for transition in transitions}
        rivals: defaultdict[tuple[Tracklet, bool], list[Transition]] = defaultdict(list)
        for transition in transitions:
            rivals[transition.before, True].append(transition)
            rivals[transition.after, False].append(transition)
        continued: set[Tracklet] = set()
        for transition in sorted((each for each in transitions if costs[each] < limit), key=costs.__getitem__):
            if transition.before in chosen or transition.after in continued:
                continue
            close = [
                rival
                for rival in rivals[transition.before, True] + rivals[transition.after, False]
                if rival is not transition and costs[rival] < costs[transition] + _MIN_MARGIN
                if rival.before not in chosen and rival.after not in continued
            ]
            if any(_exclude_each_other(transition, rival) for rival in close):
                continue
            transition = min([transition, *close], key=lambda each: each.after.times_s[0] - each.before.times_s[-1])
            chosen[transition.before] = transition
            continued.add(transition.after)
            a, b = transition.before, transition.after
            pooled = (weight[a] * colour[a] + weight[b] * colour[b]) / (weight[a] + weight[b])
            first, last, total = other_end[a], other_end[b], weight[a] + weight[b]
            other_end[first], other_end[last] = last, first
            colour[first] = colour[last] = pooled
            weight[first] = weight[last] = total
        transitions = [each for each in transitions if each.before not in chosen and each.after not in continued]
    return chosen


def _exclude_each_other(a: Transition, b: Transition) -> bool:
    """Whether two transitions with one end in common lead to two people: their other ends were in view at once."""
    one, other = (a.after, b.after) if a.before is b.before else (a.before, b.before)
    return one.times_s[0] <= other.times_s[-1] and other.times_s[0] <= one.times_s[-1]
