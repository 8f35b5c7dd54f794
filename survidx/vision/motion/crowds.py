"""Tell the people in a single picture apart, by how large one person is at that place in the view."""

import cv2
import numpy as np

from survidx.records import Floats
from survidx.vision import boxes
from survidx.vision.boxes import Rect
from survidx.vision.motion.planes import Plane, outside

_BODY_WIDTH = 0.8  # of a person's box, the part that their outline mostly fills
_EMPTY_COST = 0.7  # of an empty pixel within a body, against 1 for a filled one; more prefers smaller people
_MIN_GAIN = 0.35  # share of a body that must be filled and its own; less makes people of bags and shadows
_HEAD_LEVEL, _MAX_HEADS_WIDTH = 0.08, 0.45  # in heights of a person; wide enough for two heads that touch
_SAME_LEVEL = 0.15  # of feet, likewise in heights
_MIN_STATURE = 0.55  # of the usual one; more leaves out children
_MAX_PEOPLE = 6
_ROUNDS = 2


def part_by_size(shape: Plane, rect: Rect, usual: Floats) -> list[Rect]:
    """Cover a blob's mask with bodies of the usual sizes, and return a box for each. Nothing unless it takes several.

    `usual`, (n, 3), has the top, bottom and width of boxes in which this camera has seen one person.
    """
    left, top, _, bottom = map(int, rect)
    usual = usual[(usual[:, 0] < bottom) & (usual[:, 1] > top)]
    if not len(usual):
        return []
    # Each candidate is one of those boxes, centred on one of the blob's columns.
    tops, bottoms, widths = (np.repeat(side, shape.shape[1]) for side in usual.T)
    middles, halves = np.tile(np.arange(shape.shape[1]) + 0.5, len(usual)), _BODY_WIDTH * widths / 2
    bodies = np.column_stack([middles - halves, tops - top, middles + halves, bottoms - top]).round().astype(int)
    areas = (bodies[:, 2:] - bodies[:, :2]).prod(axis=1)
    bodies = bodies.clip(0, np.tile(shape.shape[::-1], 2))
    costs = _EMPTY_COST * (areas - _filled(shape, bodies))

    def best_beside(others: list[int]) -> tuple[int, float]:
        rest = shape & outside(bodies[others].tolist(), shape.shape[::-1])
        gains = _filled(rest, bodies) - costs
        return int(gains.argmax()), float(gains.max() / max(1, areas[gains.argmax()]))

    chosen = [best_beside([])[0]]
    while len(chosen) < _MAX_PEOPLE:
        more = [*chosen, best_beside(chosen)[0]]
        gains: list[float] = []
        for _ in range(_ROUNDS * len(more)):  # the first may have settled between two people
            body, gain = best_beside(more[1:])
            more, gains = [*more[1:], body], [*gains, gain]
        if min(gains[-len(more) :]) < _MIN_GAIN:
            break
        chosen = more
    rects = [
        (left + middles[n] - widths[n] / 2, tops[n], left + middles[n] + widths[n] / 2, bottoms[n]) for n in chosen
    ]
    return rects if len(rects) > 1 and _has_head(shape, boxes.height(min(rects, key=lambda rect: rect[1]))) else []


def is_fragment(rect: Rect, usual: Floats) -> bool:
    """Whether a box is far lower than the people who have stood at its level, as a leg or a shadow is."""
    heights = usual[:, 1] - usual[:, 0]
    level = heights[abs(usual[:, 1] - rect[3]) < _SAME_LEVEL * heights]
    return bool(len(level) and boxes.height(rect) < _MIN_STATURE * np.median(level))


def _has_head(shape: Plane, stature_px: float) -> bool:
    """Whether a mask is narrow just under its top, as a car's is not."""
    row = shape[min(len(shape) - 1, round(_HEAD_LEVEL * stature_px))] > 0
    edges = np.flatnonzero(np.diff(row, prepend=False, append=False))
    return bool((edges[1::2] - edges[::2]).max(initial=0) <= _MAX_HEADS_WIDTH * stature_px)


def _filled(mask: Plane, rects: Floats) -> Floats:
    """How many pixels of the mask lie in each rectangle."""
    sums, (left, top, right, bottom) = cv2.integral((mask > 0).view(np.uint8)), rects.T
    return np.asarray(sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left])
