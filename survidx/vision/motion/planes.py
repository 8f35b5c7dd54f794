"""Arithmetic on small pictures kept as one plane per channel, which is what OpenCV is quickest at."""

from collections.abc import Iterable, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from survidx.records import Image
from survidx.vision.boxes import Rect, Size, window

Plane = NDArray[Any]  # (height, width); masks are 0 or 255
Planes = NDArray[Any]  # (3, height, width): blue, green and red from 0 to 255

SQUARE = np.ones((3, 3), np.uint8)
_CALM_QUANTILE = 0.15  # of a picture's blocks: higher takes motion for noise, lower measures only clipped areas


def split(image_bgr: Image) -> Planes:
    planes = np.empty((3, *image_bgr.shape[:2]), np.uint8)
    cv2.split(image_bgr, list(planes))
    return planes


def flat(planes: Planes) -> Plane:
    """The planes below each other, so that one call treats all three."""
    return planes.reshape(-1, planes.shape[2])


def above(plane: Plane, level: float) -> Plane:
    """The mask of the pixels above a level."""
    return cv2.threshold(plane, level, 255, cv2.THRESH_BINARY)[1]


def outside(rects: Iterable[Rect], size: Size) -> Plane:
    """The mask of a picture's pixels that lie in none of the rectangles."""
    mask = np.full(size[::-1], 255, np.uint8)
    for rect in rects:
        mask[window(rect)] = 0
    return mask


def contrast(plane: Plane) -> Plane:
    """The range of levels around each pixel."""
    return cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, SQUARE)


def strongest(planes: Planes) -> Plane:
    """Each pixel's highest level among the channels."""
    return np.asarray(cv2.max(cv2.max(planes[0], planes[1]), planes[2]))


def difference(a: Planes, b: Planes) -> Plane:
    """For each pixel, how far apart two pictures are in the channel that differs most."""
    return strongest(cv2.absdiff(flat(a), flat(b)).reshape(a.shape))


def coarse(plane: Plane) -> Plane:
    """Means of 8 by 8 pixels. Three halvings are quicker than one step."""
    for _ in range(3):
        plane = cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return plane


def typical_difference(a: Planes, b: Planes) -> float:
    """The median difference of light, which neither noise nor things that fill under half the picture raise."""
    return middle(cv2.absdiff(coarse(flat(a)), coarse(flat(b))).reshape(3, -1).max(axis=0))


def grain(a: Planes, b: Planes) -> float:
    """How much two pictures of one scene differ even where it is calmest: the sensor's noise."""
    return float(np.quantile(coarse(difference(a, b)), _CALM_QUANTILE))


def middle(values: NDArray[Any]) -> float:
    """The upper median, at a fraction of the cost of `np.median`."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def quantile(pictures: Sequence[NDArray[Any]], share: float) -> NDArray[Any]:
    """Each pixel's quantile over the pictures. Sorting whole pictures is many times quicker than `np.quantile`."""
    ranked = list(pictures)
    rank = int(share * len(ranked))
    for low in range(rank + 1):
        for high in range(low + 1, len(ranked)):
            ranked[low], ranked[high] = np.minimum(ranked[low], ranked[high]), np.maximum(ranked[low], ranked[high])
    return ranked[rank]
