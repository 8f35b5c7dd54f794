"""Geometry of rectangles given by their corners, and of arrays of boxes as the index stores them."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from survidx.records import Box, Floats

Rect = tuple[float, float, float, float]  # left, top, right, bottom
Size = tuple[int, int]  # width, height

_LYING_ASPECT = 1.8  # width over height; less measures cats and cars by their length


def width(rect: Rect) -> float:
    return rect[2] - rect[0]


def height(rect: Rect) -> float:
    return rect[3] - rect[1]


def stature(rect: Rect) -> float:
    """Return a box's height; or its width, if it is as slim as a person under a camera that lies on its side."""
    across, down = rect[2] - rect[0], rect[3] - rect[1]
    return across if across > _LYING_ASPECT * down else down


def area(rect: Rect) -> float:
    return (rect[2] - rect[0]) * (rect[3] - rect[1])


def centre(rect: Rect) -> tuple[float, float]:
    return (rect[0] + rect[2]) / 2, (rect[1] + rect[3]) / 2


def shifted(rect: Rect, dx: float, dy: float) -> Rect:
    return rect[0] + dx, rect[1] + dy, rect[2] + dx, rect[3] + dy


def padded(rect: Rect, margin: float) -> Rect:
    return rect[0] - margin, rect[1] - margin, rect[2] + margin, rect[3] + margin


def union(rects: Iterable[Rect]) -> Rect:
    lefts, tops, rights, bottoms = zip(*rects, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def overlap(a: Rect, b: Rect) -> float:
    """The share of the smaller rectangle that lies in the other."""
    if a[0] >= b[2] or b[0] >= a[2] or a[1] >= b[3] or b[1] >= a[3]:
        return 0.0
    return (min(a[2], b[2]) - max(a[0], b[0])) * (min(a[3], b[3]) - max(a[1], b[1])) / min(area(a), area(b))


def iou(a: Rect, b: Rect) -> float:
    """Return the intersection of two rectangles over their union."""
    shared = overlap(a, b) * min(area(a), area(b))
    return shared and shared / (area(a) + area(b) - shared)


def clipped(rect: Rect, size: Size) -> Rect:
    return max(rect[0], 0), max(rect[1], 0), min(rect[2], size[0]), min(rect[3], size[1])


def travel(before: Rect, after: Rect) -> float:
    """How far a rectangle has moved as a whole. Growing or shrinking, even to one side, is no travel."""
    left, top, right, bottom = (b - a for a, b in zip(before, after, strict=True))
    return math.hypot(sorted((left, 0, right))[1], sorted((top, 0, bottom))[1])


def edges_touched(rect: Rect, size: Size) -> list[int]:
    """Which sides, by their place in a `Rect`, lie on the edge of a picture of this width and height."""
    margins = rect[0], rect[1], size[0] - rect[2], size[1] - rect[3]
    return [side for side, margin in enumerate(margins) if margin < 2]


def with_air(rect: Rect) -> Rect:
    """The box that one would draw around a figure: a little larger, and as wide as a person with arms."""
    air = 0.02 * height(rect)
    sideways = max(air, (0.36 * height(rect) - width(rect)) / 2)
    return rect[0] - sideways, rect[1] - air, rect[2] + sideways, rect[3] + air


def to_box(rect: Rect, size: Size, frame: Size) -> Box:
    """From a picture of one size to whole pixels within a frame of another, and at least one pixel."""
    across, down = frame[0] / size[0], frame[1] / size[1]
    left, top = min(max(round(rect[0] * across), 0), frame[0] - 1), min(max(round(rect[1] * down), 0), frame[1] - 1)
    right, bottom = min(round(rect[2] * across), frame[0]), min(round(rect[3] * down), frame[1])
    return left, top, max(1, right - left), max(1, bottom - top)


def window(rect: Rect) -> tuple[slice, slice]:
    """The rows and columns of a picture that the rectangle covers."""
    left, top, right, bottom = rect
    return slice(max(0, round(top)), max(0, round(bottom))), slice(max(0, round(left)), max(0, round(right)))


def boxes_at(track: Floats, times_s: ArrayLike) -> Floats:
    """A track's box at each of these times, or at one. Its rows are a time and the four numbers of a box."""
    return np.stack([np.interp(np.asarray(times_s), track[:, 0], side) for side in track[:, 1:].T], axis=-1)


def shared_areas(a: Floats, b: Floats) -> Floats:
    """The area in which each box of `a` overlaps its partner in `b`. Boxes are x, y, width and height."""
    sides = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    return np.asarray(sides.clip(0).prod(axis=-1))


def ious(a: Floats, b: Floats) -> Floats:
    """As `shared_areas`, over the pairs' unions."""
    shared = shared_areas(a, b)
    return np.asarray(shared / np.maximum(1, a[..., 2:].prod(axis=-1) + b[..., 2:].prod(axis=-1) - shared))
