"""A person whom the detector found, carried from picture to picture until it looks again."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from survidx.records import Image
from survidx.vision import boxes
from survidx.vision.boxes import Rect, Size
from survidx.vision.detections import STIRRING, Detection
from survidx.vision.motion.background import Sight
from survidx.vision.motion.blobs import exposure_of, stripe_colours
from survidx.vision.motion.planes import Plane, above, outside
from survidx.vision.neural.template import Template

_LOST_MISFIT = 0.5  # lower wakes the detector at every turn of the body; higher follows the wrong thing
_STILL_HEIGHTS = 0.1  # less than this since the last look is standing

# Telling people from dummies and posters. The motion mask cannot: it is deaf wherever the scene is always busy.
_STIR_LEVELS = 18  # from one picture to the next; lower takes noise for life
_LIMB_HEIGHTS = 0.3  # this far round a passer-by, what stirs may be theirs
_PROOF_STIRS = 2  # who has stirred so often is alive
_FIDGETING = 0.03  # the `stir` of somebody who sits
_STANDING_SHARE = 0.15  # of a box in the motion mask, for somebody alive to be still there
_UNPROVEN_S, _PROVEN_S = 1.5, 300.0  # how long a still figure is followed; skimming waits for as long

_FILL = 0.5  # the share of a box that a person fills
_BODY_WIDTH = 0.6  # the middle share of a box, whose colours count; more takes in the background
_STILL_LEVEL = 15  # what a pixel's colour counts if it is hidden or does not move, against 255


class Carried:
    def __init__(self, time_s: float) -> None:
        """`detected` must follow."""
        self._velocity = 0.0, 0.0
        self._stirs, self._moved_s = 0, time_s

    def detected(self, rect: Rect, confidence: float, picture: Image, mask: Plane, others: Sequence[Rect]) -> None:
        """Put the person where the detector sees them, and remember how they look there."""
        self.rect = self._detected_rect = rect
        self.confidence, self.misfit, self.was_missed = confidence, 0.0, False
        self._template = Template(picture, mask & outside(_in_front(rect, others), mask.shape[::-1]), rect)

    def carry(self, picture: Image, elapsed_s: float) -> None:
        """Move on to the next picture: to where the template fits, or else straight on."""
        expected = boxes.shifted(self.rect, self._velocity[0] * elapsed_s, self._velocity[1] * elapsed_s)
        found, self.misfit = self._template.find(picture, expected)
        if self.is_lost:  # they may have stopped
            found, self.misfit = self._template.find(picture, self.rect)
        rect = expected if self.is_lost else found
        dx, dy = ((rect[axis] - self.rect[axis]) / elapsed_s for axis in (0, 1))
        self.rect, self._velocity = rect, ((self._velocity[0] + dx) / 2, (self._velocity[1] + dy) / 2)
        self.confidence = 0.0

    @property
    def is_lost(self) -> bool:
        return self.misfit > _LOST_MISFIT

    @property
    def is_walking(self) -> bool:
        return math.dist(self.rect[:2], self._detected_rect[:2]) > _STILL_HEIGHTS * boxes.height(self.rect)

    def has_entered(self, size: Size) -> bool:
        """Whether the person has come away from an edge that cut them off, so that their box shows only a part."""
        return not set(boxes.edges_touched(self._detected_rect, size)) <= set(boxes.edges_touched(self.rect, size))

    def is_lifeless(self, time_s: float) -> bool:
        """Whether the figure has kept too still, for too long, to be somebody."""
        return time_s - self._moved_s > (_PROVEN_S if self._stirs >= _PROOF_STIRS else _UNPROVEN_S)

    def sighting(self, time_s: float, sight: Sight, others: Sequence["Carried"]) -> Detection:
        """Return what the tracker is told of the person in this picture, and note whether they have moved."""
        size = sight.mask.shape[::-1]
        rect = boxes.clipped(self.rect, size)
        rows, columns = boxes.window(rect)
        figure = sight.mask[rows, columns]
        in_front = _in_front(rect, [other.rect for other in others])
        near = [boxes.padded(o.rect, o.is_walking * _LIMB_HEIGHTS * boxes.height(o.rect)) for o in others]
        visible, apart = (outside(rects, size)[rows, columns] for rects in (in_front, near))
        stir = float((above(sight.stir[rows, columns], _STIR_LEVELS) & apart).mean()) / 255 / _FILL
        is_moving = stir > STIRRING or (self.is_walking and not self.is_lost)
        self._stirs += is_moving
        if is_moving or stir > _FIDGETING or (self._stirs >= _PROOF_STIRS and figure.mean() > 255 * _STANDING_SHARE):
            self._moved_s = time_s
        body = np.abs(np.linspace(-1, 1, figure.shape[1])) < _BODY_WIDTH
        weights = (body * np.where(figure & visible, 255, _STILL_LEVEL)).astype(np.uint8)
        return Detection(
            rect,
            rect,
            pixels=_FILL * boxes.area(rect),
            stir=stir,
            clutter=0.0,
            colour=stripe_colours(sight.picture[:, rows, columns], weights) * exposure_of(sight.scene),
            seen_as="person",
            confidence=self.confidence,
            visible=cv2.countNonZero(visible) / visible.size,
        )


def _in_front(rect: Rect, others: Sequence[Rect]) -> list[Rect]:
    """Return the boxes that may hide this one: on a flat ground, nearer feet are lower in the picture."""
    return [other for other in others if other[3] > rect[3]]
