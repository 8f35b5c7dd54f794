"""Detections from a detector that motion wakes. Between its looks, the people that it found are carried along."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np

from survidx.records import Image, MotionSettings
from survidx.vision import boxes
from survidx.vision.boxes import Rect, Size
from survidx.vision.detections import STIRRING, Cutter, Detect, Detection, Detections, Found
from survidx.vision.motion.background import Sight, watched_area
from survidx.vision.motion.blobs import Blob
from survidx.vision.motion.planes import Plane, outside
from survidx.vision.neural.carried import Carried

# Between two looks. The detector is most of the cost, so shorter times find more at a proportional price.
_CONFUSED_S = 0.35  # several people are lost at once
_DOUBT_S = 0.55  # one is lost, or something new moves
_CROSSING_S = 0.95  # people overlap, and each still fits their template
_CLEAR_S = 1.5  # all walk alone
_STILL_S = 6.0
_CONFUSED_PEOPLE = 2
_CROWDED_OVERLAP = 0.15
_LEAVES_CLUTTER = 0.5  # what is no person, and moves in more clutter than this, is not looked at again soon

_NEW_CONFIDENCE, _KNOWN_CONFIDENCE = 0.93, 0.6  # lower finds more hidden people, and more doubles and furniture
_KNOWN_IOU = 0.4  # of a detected box with a carried one, or of a blob with one that was looked at
_MISSED_MISFIT = 0.3  # who fits their template better than this outlasts one look that misses them
_MIN_SHOWN_SHARE = 0.35  # of a carried box, within the picture and outside the ignored areas

_EXPLAINED_SHARE = 0.5  # of a blob within people's boxes; with less, it is something that they do not account for
_BOX_MARGIN_HEIGHTS = 0.05

# The region that the detector is shown. A tighter one enlarges small people, and lacks the surroundings that it needs.
_REGION_MARGIN_HEIGHTS = 0.2
_REGION_STEPS, _MIN_REGION_STEPS = 8, 3  # its edges lie on a grid of so many steps


class NeuralSource:
    def __init__(self, detect: Detect, size: Size, settings: MotionSettings) -> None:
        """`size` is that of the working picture."""
        self._detect, self._size = detect, size
        self._min_height_px = max(3, settings.min_height * size[1])
        self._watched = watched_area(settings, size)
        self._people: list[Carried] = []
        self._nobody: list[Rect] = []  # what moved at the last look, and was no person
        self._looked_s = self._last_s = -math.inf

    def detections(self, time_s: float, sight: Sight, cut: Cutter) -> Detections:
        """Return the people in the next picture, and whatever else moves there."""
        picture = np.asarray(cv2.merge(list(sight.picture)), np.uint8)
        elapsed_s, self._last_s = time_s - self._last_s, time_s
        for person in self._people:
            person.carry(picture, elapsed_s)
        self._people = [p for p in self._people if self._is_shown(p.rect) and not p.is_lifeless(time_s)]
        others, found = self._unexplained(sight), []
        if (self._people or others or sight.is_blinded) and time_s - self._looked_s >= self._interval_s(sight, others):
            found = self._look(sight, cut)
            self._renew([f for f in found if f.seen_as == "person" and self._is_shown(f.rect)], picture, sight, time_s)
            others = self._unexplained(sight)
            self._looked_s, self._nobody = time_s, [blob.rect for blob in others]
        people = [p.sighting(time_s, sight, [other for other in self._people if other is not p]) for p in self._people]
        return replace(sight.detections(time_s), found=[*people, *(_named(blob, found) for blob in others)])

    def _interval_s(self, sight: Sight, others: Sequence[Blob]) -> float:
        """Return how long the detector may sleep, as things stand."""
        lost = sum(person.is_lost for person in self._people)
        if lost >= _CONFUSED_PEOPLE:
            return _CONFUSED_S
        is_new = any(not any(_is_unchanged(blob, rect) for rect in self._nobody) for blob in others)
        is_new |= any(person.is_walking and person.has_entered(self._size) for person in self._people)
        if lost or is_new or sight.is_blinded:
            return _DOUBT_S
        pairs = ((a, b) for a, b in combinations(self._people, 2) if a.is_walking or b.is_walking)
        if any(boxes.overlap(a.rect, b.rect) > _CROWDED_OVERLAP for a, b in pairs):
            return _CROSSING_S
        is_busy = any(blob.stir > STIRRING and blob.clutter < _LEAVES_CLUTTER for blob in others)
        return _CLEAR_S if is_busy or any(person.is_walking for person in self._people) else _STILL_S

    def _look(self, sight: Sight, cut: Cutter) -> list[Found]:
        """Run the detector on the region in which things move. Returns its boxes in the working picture."""
        rects = [*(person.rect for person in self._people), *(blob.rect for blob in sight.blobs)]
        rects += [(0, 0, *self._size)] * sight.is_blinded
        whole = boxes.union(boxes.padded(rect, _REGION_MARGIN_HEIGHTS * boxes.height(rect)) for rect in rects)
        (left, right), (top, bottom) = (_span(whole[axis], whole[axis + 2], self._size[axis]) for axis in (0, 1))
        scale, corner = np.tile([right - left, bottom - top], 2), np.tile([left, top], 2)
        found = self._detect(cut((left, top, right, bottom)))
        return [each._replace(rect=tuple((each.rect * scale + corner).tolist())) for each in found]

    def _renew(self, found: Sequence[Found], picture: Image, sight: Sight, time_s: float) -> None:
        """Put the carried people where the detector sees them, add those who are new, and drop those who are gone."""
        fits = [(boxes.iou(each.rect, person.rect), each, person) for each in found for person in self._people]
        seen: dict[Found, Carried] = {}
        for iou, each, person in sorted(fits, key=lambda fit: -fit[0] * fit[1].confidence):
            is_free = each not in seen and person not in seen.values()
            if is_free and iou >= _KNOWN_IOU and each.confidence >= _KNOWN_CONFIDENCE:
                seen[each] = person
        seen |= {each: Carried(time_s) for each in found if each not in seen and each.confidence >= _NEW_CONFIDENCE}
        missed = [
            person
            for person in self._people
            if person not in seen.values() and person.misfit < _MISSED_MISFIT and not person.was_missed
            if all(boxes.iou(person.rect, each.rect) < _KNOWN_IOU for each in seen)
        ]
        for person in missed:
            person.was_missed = True
        for each, person in seen.items():
            person.detected(each.rect, each.confidence, picture, sight.mask, [other.rect for other in seen])
        self._people = [*seen.values(), *missed]

    def _is_shown(self, rect: Rect) -> bool:
        """Whether a box is large enough, and enough of it lies in the watched part of the picture."""
        shown = boxes.clipped(rect, self._size)
        is_large = boxes.width(shown) >= 3 and boxes.height(shown) >= self._min_height_px
        return is_large and _count(self._watched, shown) > _MIN_SHOWN_SHARE * boxes.area(rect)

    def _unexplained(self, sight: Sight) -> list[Blob]:
        """Return the blobs that lie mostly outside the people's boxes."""
        people = (boxes.padded(p.rect, _BOX_MARGIN_HEIGHTS * boxes.height(p.rect)) for p in self._people)
        rest = sight.mask & outside(people, self._size)
        return [b for b in sight.blobs if _count(rest, b.rect) > _EXPLAINED_SHARE * _count(sight.mask, b.rect)]


def _is_unchanged(blob: Blob, before: Rect) -> bool:
    """Whether a blob is one that was looked at. Leaves only need to stay in their place; a sliver may be coming in."""
    return (boxes.overlap if blob.clutter >= _LEAVES_CLUTTER else boxes.iou)(blob.rect, before) >= _KNOWN_IOU


def _named(blob: Blob, found: Sequence[Found]) -> Detection:
    """Return the blob, with the class of the most confident thing that was detected in its place."""
    things = [each for each in found if each.seen_as != "person" and boxes.iou(each.rect, blob.rect) >= _KNOWN_IOU]
    return replace(blob, seen_as=max(things, key=lambda thing: thing.confidence).seen_as) if things else blob


def _span(start: float, stop: float, length: int) -> tuple[float, float]:
    """Return a span of whole steps that holds the given one, and lies within the picture."""
    step = length / _REGION_STEPS
    first, last = max(0, math.floor(start / step)), min(_REGION_STEPS, math.ceil(stop / step))
    first = max(0, min(first - max(0, _MIN_REGION_STEPS - last + first) // 2, _REGION_STEPS - _MIN_REGION_STEPS))
    return first * step, max(last, first + _MIN_REGION_STEPS) * step


def _count(mask: Plane, rect: Rect) -> int:
    return int(np.count_nonzero(mask[boxes.window(rect)]))
