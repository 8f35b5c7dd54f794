"""Altered copies of a crop, from which the metric learns what to ignore even where a clip is one picture."""

import zlib
from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np

from survidx.records import Image
from survidx.vision.appearance.stripes import HEIGHT_PX, WIDTH_PX

_WIDTH_PX, _HEIGHT_PX = 2 * WIDTH_PX, 2 * HEIGHT_PX
_FROM_MIDDLE = abs(np.linspace(-1, 1, _WIDTH_PX, dtype=np.float32))
# Standard deviations: of the logarithm for factors, and as shares of the crop for shifts.
ZOOM, STRETCH, SHIFT_ACROSS, SHIFT_DOWN = 0.065, 0.065, 0.05, 0.03
LIGHT, TINT, SATURATION, HAZE_LEVELS = 0.2, 0.04, 0.25, 15
VIEW_CROPS = 4  # of a track, that a network describes: each costs as much as twenty histograms

Crop = TypeVar("Crop")


def spaced(crops: Sequence[Crop], count: int) -> list[Crop]:
    """`count` evenly spaced crops, repeated if there are fewer."""
    return [crops[number * len(crops) // count] for number in range(count)]


def views(crops: Sequence[Image]) -> list[Image]:
    """A few of a track's crops, and last an altered copy of one. They depend on nothing but the crops."""
    chosen = spaced(crops, min(len(crops), VIEW_CROPS))
    random = np.random.default_rng(zlib.crc32(chosen[0].tobytes()))
    elsewhere = _relit(np.ascontiguousarray(chosen[-1][::-1]), random)
    return [*chosen, same_person(chosen[len(chosen) // 2], elsewhere, random)[:, ::-1]]


def copies(crops: Sequence[Image], count: int) -> list[Image]:
    """Altered copies of `count` evenly spaced crops. They depend on nothing but the crops."""
    random = np.random.default_rng(zlib.crc32(crops[0].tobytes()))
    return [same_person(crop, _elsewhere(crops, random), random) for crop in spaced(crops, count)]


def _elsewhere(crops: Sequence[Image], random: np.random.Generator) -> Image:
    """One of the crops, upside down and relit, so that its sides pass for another place."""
    return _relit(np.ascontiguousarray(crops[int(random.integers(len(crops)))][::-1]), random)


def same_person(crop: Image, other: Image, random: np.random.Generator) -> Image:
    """A copy of the crop that is shifted, scaled and relit, with its background taken from the sides of `other`."""
    zoom, stretch, across, down = random.normal(0, (ZOOM, STRETCH, SHIFT_ACROSS, SHIFT_DOWN))
    wide, tall = np.exp(zoom + stretch), np.exp(zoom)
    move = np.array([[wide, 0, _WIDTH_PX * (across + (1 - wide) / 2)], [0, tall, _HEIGHT_PX * (down + (1 - tall) / 2)]])
    moved = cv2.warpAffine(_resized(crop), move, (_WIDTH_PX, _HEIGHT_PX), borderMode=cv2.BORDER_REPLICATE)
    side_px = max(other.shape[1] // 4, 1)
    background = _resized(np.hstack([other[:, :side_px], other[:, -side_px:]]))
    share = np.tile(((_FROM_MIDDLE - random.uniform(0.45, 0.75)) * 6).clip(0, 1), (_HEIGHT_PX, 1))
    return _relit(np.asarray(cv2.blendLinear(moved, background, 1 - share, share), np.uint8), random)


def stranger(crop: Image, random: np.random.Generator) -> Image:
    """A copy of the crop with the top and bottom recoloured at random."""
    picture = _resized(crop).astype(np.float32)
    share, middle = ((0.6 - _FROM_MIDDLE) * 5).clip(0, 1)[:, None], _FROM_MIDDLE < 0.3
    for garment in picture[_HEIGHT_PX // 6 : _HEIGHT_PX // 2], picture[_HEIGHT_PX // 2 : _HEIGHT_PX * 11 // 12]:
        colour = random.uniform(15, 170) * np.exp(random.normal(0, 0.3, 3))
        garment += (share * (colour - garment.mean(axis=0)[middle].mean(axis=0))).astype(np.float32)
    return np.asarray(picture.clip(0, 255), np.uint8)


def _relit(picture: Image, random: np.random.Generator) -> Image:
    light, saturation, haze = random.normal(0, (LIGHT, SATURATION, HAZE_LEVELS))
    mixing = 1 / 3 + np.exp(saturation) * (np.eye(3) - 1 / 3)
    gains = np.exp(light + random.normal(0, TINT, (3, 1)))
    return np.asarray(cv2.transform(picture, np.column_stack([gains * mixing, np.full(3, haze)])), np.uint8)


def _resized(crop: Image) -> Image:
    return np.asarray(cv2.resize(crop, (_WIDTH_PX, _HEIGHT_PX)), np.uint8)
