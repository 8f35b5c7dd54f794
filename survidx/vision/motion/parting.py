"""Part a blob of people who touch, by the heads in its outline."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from survidx.vision import boxes
from survidx.vision.detections import Detections
from survidx.vision.motion.background import Sight
from survidx.vision.motion.blobs import Blob, column_heights, crown_of, exposure_of, stripe_colours
from survidx.vision.motion.planes import Plane, Planes

_MIN_HEIGHT_PX = 24  # a smaller outline shows no head

# In heights of the figure. Looser limits take a hand or a rucksack for a head; stricter ones leave couples whole.
_MIN_WIDTH = 0.4  # of a blob that may hold two
_HEAD_WIDTH = 0.06
_NECK_DEPTH = 0.08  # by which the outline falls between two heads
_HEAD_SPACING = 0.2
_MIN_STATURE = 0.55  # of a figure, against the blob
_MIN_SPINE = 0.6  # share of the column under a head that the blob fills
_TORSO = 0.6  # from the head down to here, that column is surely the figure's own
_MIN_GIRTH = 0.11  # a figure's area over its height squared
_PULL = 0.1  # of a figure's column on a pixel, against the blob's depth there: less lets one figure flood the next

# Heads too close to part still show that there are several. Likewise in heights, and with the same trade.
_HUDDLE_SPACING, _HUDDLE_DEPTH = 0.1, 0.035
_HUDDLE_LEVEL = 0.12  # how far below the highest they may be


class _Peak(NamedTuple):
    column: int
    top: int
    bottom: int
    skyline: NDArray[np.float32]  # the whole outline's height in each column


def part_people(sight: Sight, time_s: float) -> Detections:
    """Return a sight's detections, with one for each figure in a blob of several."""
    exposure = exposure_of(sight.scene)
    found = [figure for blob in sight.blobs for figure in _part(blob, sight.shapes[blob], sight.picture, exposure)]
    return replace(sight.detections(time_s), found=found)


def _part(blob: Blob, shape: Plane, picture: Planes, exposure: float) -> list[Blob]:
    """Return a blob for each figure in this one, or itself. `shape` is its mask within its rectangle."""
    if len(shape) < _MIN_HEIGHT_PX or shape.shape[1] < _MIN_WIDTH * len(shape):
        return [blob]
    peaks = _peaks_with_bodies(shape)
    heads = _distinct(peaks, _HEAD_SPACING * len(shape), _NECK_DEPTH)
    if len(heads) > 1 and (figures := _flood(blob, shape, heads, picture, exposure)):
        return figures
    level = [peak for peak in peaks if peak.top < _HUDDLE_LEVEL * len(shape)]
    count = len(_distinct(level, _HUDDLE_SPACING * len(shape), _HUDDLE_DEPTH))
    return [replace(blob, heads=count) if count > 1 else blob]


def _flood(blob: Blob, shape: Plane, heads: list[_Peak], picture: Planes, exposure: float) -> list[Blob]:
    """Share a blob out among its heads by watershed. Returns nothing unless each gets a whole body."""
    # Imported late: it takes a while, and many cameras never see people touch.
    from skimage.segmentation import watershed

    spines = np.zeros(shape.shape, np.int32)
    for number, (column, top, bottom, _) in enumerate(heads, 1):
        spines[top : top + round(_TORSO * (bottom - top)), column] = number
    depth = cv2.distanceTransform(shape, cv2.DIST_L2, 3)
    owners = watershed(-depth, spines, mask=shape > 0, compactness=_PULL)
    figures = []
    for number in range(1, len(heads) + 1):
        own = (owners == number) * np.uint8(255)
        (left, top, width, height), pixels = cv2.boundingRect(own), cv2.countNonZero(own)
        if pixels < _MIN_GIRTH * height**2 or height < _MIN_STATURE * len(shape):
            return []
        rect = boxes.shifted((left, top, left + width, top + height), *blob.rect[:2])
        figure = own[top : top + height, left : left + width]
        colour = stripe_colours(picture[:, *boxes.window(rect)], figure) * exposure
        figures.append(replace(blob, rect=rect, pixels=pixels, colour=colour, crown=crown_of(figure)))
    return figures


def _peaks_with_bodies(shape: Plane) -> list[_Peak]:
    """Return the peaks of an outline that are as wide as a head and have a body under them, highest first."""
    height, head_px = len(shape), round(_HEAD_WIDTH * len(shape)) | 1
    filled = column_heights(shape)
    skyline = np.where(filled, height - shape.argmax(axis=0), 0).astype(np.float32)
    skyline = cv2.morphologyEx(skyline[None], cv2.MORPH_OPEN, np.ones((1, head_px), np.uint8))[0]
    peaks = []
    for column in _peaks(skyline.tolist()):
        top, bottom = height - int(skyline[column]), height - int(shape[::-1, column].argmax())
        if filled[column] >= _MIN_SPINE * (bottom - top) and bottom - top >= _TORSO * _MIN_STATURE * height:
            peaks.append(_Peak(column, top, bottom, skyline))
    return peaks


def _distinct(peaks: list[_Peak], spacing_px: float, depth: float) -> list[_Peak]:
    """Return the peaks that are this far from every higher one, with a dip of this share of their height between."""
    kept: list[_Peak] = []
    for peak in peaks:
        floor = peak.skyline[peak.column] - depth * (peak.bottom - peak.top)
        spans = (sorted((peak.column, other.column)) for other in kept)
        if all(right - left > spacing_px and peak.skyline[left:right].min() < floor for left, right in spans):
            kept.append(peak)
    return kept


def _peaks(values: list[float]) -> list[int]:
    """Return the middles of the local maxima, highest first."""
    steps = [(at, after > before) for at, (before, after) in enumerate(pairwise([0, *values, 0])) if after != before]
    middles = ((a + b) // 2 for (a, rises), (b, rises_again) in pairwise(steps) if rises and not rises_again)
    return sorted(middles, key=lambda peak: -values[peak])
