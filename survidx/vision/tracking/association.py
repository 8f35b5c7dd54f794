"""Continue tracklets with a picture's detections, and cut them wherever two meet or one parts.

A tracklet is thus never first one person and then another. `joining` puts the tracklets together again.
"""

import math
from collections.abc import Sequence

import numpy as np

from survidx.vision import boxes
from survidx.vision.boxes import Rect, Size
from survidx.vision.detections import Detection, fuse
from survidx.vision.tracking.tracklets import Tracklet

Claims = dict[Detection, list[Tracklet]]  # for each detection, the tracklets that may have become it

MINOR_SHARE = 0.25  # what is so much smaller than its neighbour is a bag or a leg, and no reason to cut
_COAST_S = 0.7  # how long an unseen tracklet waits; longer bridges more misses, and more changes of person
_MIN_OVERLAP = 0.3  # lower follows faster walkers, and cuts at more near misses
_STOPPED_WEIGHT = 0.7  # of an overlap with the last place, against one with the expected place
_LITTER_STIR = 0.05  # a minor detection that stirs less was dropped
_HEIR_CLUTTER = 0.8  # what parts from a walker in more clutter than this is leaves

# Pairing detected people. A fit is an intersection over union, less a distance of colours.
_MIN_LEAD = 0.25  # over any rival's fit; more swaps fewer people who cross, and leaves more to join
_COLOUR_WEIGHT = 0.25  # per square root of a level; more cuts at every shadow
_COLOUR_SIGHTINGS = 5
_REACH_HEIGHTS, _REACH_WEIGHT = 0.3, 0.45  # slim boxes that miss each other still fit a little, as on setting off

# A leap reaches a detection that does not overlap. Further reach keeps runners, and swaps neighbours.
_SPRINT_HEIGHTS_PER_S, _SWERVE_HEIGHTS_PER_S = 3.5, 1.0  # before and after the velocity is known
_LEAP_SLACK_HEIGHTS = 0.2
_MAX_LEAP_S = 0.55
_MAX_LEAP_HEIGHT_RATIO = 1.6

# More of these cuts keep tracklets purer, and leave more to join.
_PARTING_REACH_HEIGHTS = 0.25
_MEETING_GROWTH, _MEETING_OVERLAP = 1.4, 0.2
_EDGE_SIGHTINGS, _TURN_SIGHTINGS = 3, 10  # in which a tracklet touched the edge, and in which it turned
_LEFT_SIZES, _RETURNED_SIZES = 0.5, 0.15

# When several detections are the fragments of one person. Looser limits fuse two people.
_MAX_GROWTH = 1.15  # over the expected box
_STACKED_HEIGHT_SHARE = 0.8  # if no fragment reaches this share of the whole, they lie above each other
_STACKED_WIDTH_HEIGHTS, _ABREAST_WIDTH_HEIGHTS = 0.7, 0.55
_MIN_FILLED_HEIGHT_SHARE = 0.75
_BODY_GIRTH = 0.12  # area over height squared: more than half of a person has
_WALKER_ASPECT, _WALKER_SHARE, _WALKER_STIR = 2, 0.5, 0.3  # of a fragment that is a whole walker by itself


def associate(
    live: Sequence[Tracklet], time_s: float, found: Sequence[Detection], size: Size
) -> tuple[list[Tracklet], list[Tracklet]]:
    """Continue the live tracklets. Returns those that live on, and which of them are new."""
    expected = {tracklet: tracklet.expected(time_s) for tracklet in live if not tracklet.is_individual}
    claims = _claims(expected, time_s, [detection for detection in found if detection.seen_as != "person"])
    for tracklet in expected:
        own = [detection for detection, owners in claims.items() if owners == [tracklet]]
        for detection in _strays(own, expected[tracklet]):
            claims[detection] = []
            own.remove(detection)
        if len(own) > 1 and _are_fragments(own, expected[tracklet]):
            for detection in own:
                del claims[detection]
            claims[fuse(own)] = [tracklet]
    claims |= _one_to_one(
        [each for each in live if each.is_individual], time_s, [each for each in found if each.seen_as == "person"]
    )

    shares = {tracklet: sum(tracklet in owners for owners in claims.values()) for tracklet in live}
    # A detected person does not wait: their source carries them for as long as it believes in them.
    lasting = [tracklet for tracklet in expected if not shares[tracklet] and time_s - tracklet.times_s[-1] < _COAST_S]
    born = []
    for detection, owners in claims.items():
        if len(owners) == 1 and shares[owners[0]] == 1 and not _turns_at_edge(owners[0], detection, size):
            owners[0].extend(time_s, detection)
            lasting.append(owners[0])
            continue
        is_heir = any(owner.has_travelled and detection.pixels > MINOR_SHARE * owner.pixels for owner in owners)
        tracklet = Tracklet([time_s], [detection], owners, has_travelled=is_heir and detection.clutter < _HEIR_CLUTTER)
        for owner in owners:
            owner.children.append(tracklet)
        if len(owners) == 1:
            tracklet.velocity = owners[0].velocity
        born.append(tracklet)
    return lasting + born, born


def _one_to_one(tracklets: Sequence[Tracklet], time_s: float, people: Sequence[Detection]) -> Claims:
    """Pair detected people with tracklets. Where a rival fits nearly as well, a new tracklet begins instead."""
    fits = [(_fit(tracklet, time_s, person), tracklet, person) for tracklet in tracklets for person in people]
    fits = sorted((fit for fit in fits if fit[0] > 0), key=lambda fit: -fit[0])
    claims: Claims = {person: [] for person in people}
    while fits:
        best, tracklet, person = fits[0]
        rivals = [fit for fit, other, rival in fits[1:] if other is tracklet or rival is person]
        if not rivals or best > rivals[0] + _MIN_LEAD:
            claims[person] = [tracklet]
        fits = [fit for fit in fits if fit[1] is not tracklet and fit[2] is not person]
    return claims


def _fit(tracklet: Tracklet, time_s: float, person: Detection) -> float:
    """Return how well a detected person continues a tracklet: the boxes' overlap, less the colours' distance."""
    expected = tracklet.expected(time_s)
    overlap = max(boxes.iou(expected, person.rect), _STOPPED_WEIGHT * boxes.iou(tracklet.rect, person.rect))
    around = (boxes.padded(rect, _REACH_HEIGHTS * boxes.height(rect)) for rect in (expected, person.rect))
    overlap = max(overlap, _REACH_WEIGHT * boxes.iou(*around))
    colour = np.sqrt([sighting.colour for sighting in tracklet.sightings[-_COLOUR_SIGHTINGS:]]).mean(axis=0)
    return overlap - _COLOUR_WEIGHT * float(np.abs(colour - np.sqrt(person.colour)).mean())


def _claims(expected: dict[Tracklet, Rect], time_s: float, found: Sequence[Detection]) -> Claims:
    """Let each detection and each tracklet name its best partner."""
    fits = []
    for tracklet, rect in expected.items():
        left, _, right, _ = boxes.union([rect, tracklet.rect])
        for each in [each for each in found if each.rect[0] < right and each.rect[2] > left]:
            if each.stir < _LITTER_STIR and each.pixels < MINOR_SHARE * tracklet.pixels:
                continue
            share = max(boxes.overlap(rect, each.rect), _STOPPED_WEIGHT * boxes.overlap(tracklet.rect, each.rect))
            if share > _MIN_OVERLAP:
                sizes = boxes.area(rect), boxes.area(each.rect)
                fits.append((share * math.sqrt(min(sizes) / max(sizes)), tracklet, each))
    claims: Claims = {detection: [] for detection in found}
    placed: set[Tracklet] = set()
    for _, tracklet, detection in sorted(fits, key=lambda fit: -fit[0]):
        if tracklet not in placed or not claims[detection]:
            claims[detection].append(tracklet)
            placed.add(tracklet)

    # At a low rate, or at a run, a detection does not overlap its last place.
    leaps = [
        (_leap(t, expected[t], time_s, d), t, d) for t in expected if t not in placed for d in found if not claims[d]
    ]
    for leap, tracklet, detection in sorted(leaps, key=lambda fit: fit[0]):
        if leap < 1 and tracklet not in placed and not claims[detection]:
            claims[detection].append(tracklet)
            placed.add(tracklet)

    _add_partings(claims, expected)
    _add_meetings(claims, expected)
    for detection, owners in claims.items():
        if len(owners) > 1:
            least = MINOR_SHARE * max(owner.pixels for owner in owners)
            claims[detection] = [owner for owner in owners if owner.pixels >= least]
    return claims


def _add_partings(claims: Claims, expected: dict[Tracklet, Rect]) -> None:
    """Give each new detection to the tracklet beside it that has shrunk by as much."""
    for new in [detection for detection, owners in claims.items() if not owners]:
        for tracklet in expected:
            reach = boxes.padded(tracklet.rect, _PARTING_REACH_HEIGHTS * boxes.height(tracklet.rect))
            if boxes.overlap(reach, new.rect) > _MIN_OVERLAP:
                kept = sum(other.pixels for other, owners in claims.items() if owners == [tracklet])
                was = max(earlier.pixels for earlier in tracklet.sightings[-2:])
                if new.pixels > MINOR_SHARE * kept > 0 and (len(tracklet.parents) > 1 or was > kept + new.pixels / 2):
                    claims[new].append(tracklet)
                    break


def _add_meetings(claims: Claims, expected: dict[Tracklet, Rect]) -> None:
    """Give a detection that has suddenly grown to all the tracklets that it touches."""
    for grown, owners in claims.items():
        if owners and grown.pixels > _MEETING_GROWTH * sum(owner.pixels for owner in owners):
            touched = [each for each, rect in expected.items() if boxes.overlap(rect, grown.rect) > _MEETING_OVERLAP]
            owners += [tracklet for tracklet in touched if tracklet not in owners]


def _leap(tracklet: Tracklet, expected: Rect, time_s: float, detection: Detection) -> float:
    """Return the distance from a tracklet's expected place to a detection, as a share of what is possible."""
    heights = boxes.height(expected), boxes.height(detection.rect)
    if max(heights) > _MAX_LEAP_HEIGHT_RATIO * min(heights):
        return math.inf
    speed = _SPRINT_HEIGHTS_PER_S if len(tracklet.sightings) == 1 else _SWERVE_HEIGHTS_PER_S
    reach = max(heights) * (_LEAP_SLACK_HEIGHTS + speed * min(time_s - tracklet.times_s[-1], _MAX_LEAP_S))
    return math.dist(boxes.centre(expected), boxes.centre(detection.rect)) / reach


def _turns_at_edge(tracklet: Tracklet, detection: Detection, size: Size) -> bool:
    """Whether what was leaving the picture comes back, which is as often somebody else coming in."""
    recent = [sighting.rect for sighting in tracklet.sightings[-_TURN_SIGHTINGS:]]
    for side in boxes.edges_touched(boxes.union(recent[-_EDGE_SIGHTINGS:]), size):
        depths = [(1 if side < 2 else -1) * rect[side - 2] for rect in [*recent, detection.rect]]
        least, unit = min(depths), math.sqrt(max(map(boxes.area, recent)))
        has_turned = depths[0] > least + _LEFT_SIZES * unit and depths[-1] > least + _RETURNED_SIZES * unit
        if has_turned and depths.index(least) > 1:
            return True
    return False


def _strays(own: Sequence[Detection], expected: Rect) -> list[Detection]:
    """Return the minor detections that would stretch a tracklet beyond its size: what it has dropped, or passed."""
    if len(own) < 2:
        return []
    main = max(own, key=lambda each: each.pixels)
    limit = _MAX_GROWTH * max(boxes.area(main.rect), boxes.area(expected))
    minor = [each for each in own if each.pixels < MINOR_SHARE * main.pixels]
    return [each for each in minor if boxes.area(boxes.union([main.rect, each.rect])) > limit]


def _are_fragments(own: Sequence[Detection], expected: Rect) -> bool:
    """Whether several detections are the parts of one person."""
    second, first = sorted(each.pixels for each in own)[-2:]
    if second < MINOR_SHARE * first:
        return True
    whole, heights = boxes.union(each.rect for each in own), [boxes.height(each.rect) for each in own]
    height = boxes.height(whole)
    are_stacked = max(heights) < _STACKED_HEIGHT_SHARE * height
    walkers = sum(boxes.height(each.rect) > _WALKER_ASPECT * boxes.width(each.rect) for each in own)
    are_walkers = walkers > 1 and second > _WALKER_SHARE * first and min(each.stir for each in own) > _WALKER_STIR
    if sum(heights) <= _MIN_FILLED_HEIGHT_SHARE * height or (are_stacked and are_walkers):
        return False  # two walkers, one behind the other
    bodies = [each for each in own if boxes.height(each.rect) > _STACKED_HEIGHT_SHARE * height]
    if sum(each.pixels > _BODY_GIRTH * height**2 for each in bodies) > 1:
        return False  # a couple, shoulder to shoulder
    is_slim = boxes.width(whole) < (_STACKED_WIDTH_HEIGHTS if are_stacked else _ABREAST_WIDTH_HEIGHTS) * height
    return is_slim and height < _MAX_GROWTH * boxes.height(expected)
