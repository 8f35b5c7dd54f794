"""Estimate each camera's colour cast, and compute crops' histograms with that cast removed."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from survidx.records import Floats, Histogram, Image
from survidx.vision.appearance.stripes import (
    COLOUR_WIDTH,
    GAUSSIAN_WIDTH,
    HEIGHT_PX,
    WIDTH_PX,
    colour_histograms,
    stripe_gaussians,
)

VERSION = 5  # raise it whenever `describe` or `colour_moments` changes: it is in the describer's id

BATCH = 16  # crops whose pixels fit the processor's cache together
PAPER_BINS = 5
TYPICAL_MEAN, TYPICAL_SPREAD = 90.0, 58.0  # of clothes in each 8-bit channel, under plain light
TRUST_CLIPS = 8  # a camera with this many clips is believed by half
MEAN_STEP, LOG_SPREAD_STEP = 4.0, 0.06
_LEVELS = np.arange(256.0)[:, None]
_BODY = np.s_[:, HEIGHT_PX // 8 : HEIGHT_PX * 3 // 4, WIDTH_PX * 3 // 8 : WIDTH_PX * 5 // 8]  # hardly any background


def colour_moments(crops: Sequence[Image]) -> Floats:
    """(6,): the mean of one clip's blue, green and red, then of their squares."""
    pixels = resized(crops)[_BODY].reshape(-1, 3).astype(np.float64)
    return np.asarray(np.hstack([pixels, pixels * pixels]).mean(axis=0), np.float32)


def camera_casts(moments: Floats, camera: NDArray[np.integer], trains: NDArray[np.bool_], camera_count: int) -> Floats:
    """(cameras, 6): how far each channel's mean, then its log spread, lie from the typical ones.

    A camera with few clips is taken to be like the others, or it would take one person's clothes for its own cast.
    The rounding keeps the result, and so the cached descriptors, the same on most nights.
    """
    sums = np.zeros((camera_count, 6))
    np.add.at(sums, camera[trains], moments.reshape(-1, 6)[trains])
    counts = np.bincount(camera[trains], minlength=camera_count)[:, None]
    typical = np.repeat([TYPICAL_MEAN, TYPICAL_MEAN**2 + TYPICAL_SPREAD**2], 3)
    overall = (sums.sum(axis=0) + TRUST_CLIPS * typical) / (counts.sum() + TRUST_CLIPS)
    steps = np.repeat([MEAN_STEP, LOG_SPREAD_STEP], 3)
    casts = _cast_of((sums + TRUST_CLIPS * overall) / (counts + TRUST_CLIPS))
    return np.asarray(np.round(casts / steps) * steps + 0.0, np.float32)  # + 0.0: no negative zero in a cache's key


def photo_cast(photos: Sequence[Image]) -> Floats:
    """(6,): the cast that would make this one person look typical, clothes and all."""
    return np.asarray(_cast_of(colour_moments(photos)), np.float32)


def describe(crops: Sequence[Image], cast: Floats, histogram: Histogram) -> Floats:
    """(crops, d): the histograms of each crop, taken by a camera with this cast. `cast` may have a row for each."""
    tables = np.broadcast_to(_correction(cast), (len(crops), 256, 1, 3))
    rows = np.empty((len(crops), sum(part_widths(histogram).values())), np.float32)
    for start in range(0, len(crops), BATCH):
        bgr = resized(crops[start : start + BATCH])
        tall = np.vstack([cv2.LUT(crop, tables[number]) for number, crop in enumerate(bgr, start)])
        lab = np.asarray(cv2.cvtColor(tall, cv2.COLOR_BGR2Lab), np.uint8).reshape(bgr.shape)
        parts = [_paper_histograms(lab)] if histogram == "paper" else [colour_histograms(lab), stripe_gaussians(lab)]
        rows[start : start + BATCH] = np.hstack(parts)
    return rows


def part_widths(histogram: Histogram) -> dict[str, int]:
    """The name and number of columns of each part of the rows of `describe`, in order."""
    if histogram == "paper":
        return {"histogram": PAPER_BINS**3}
    return {"histogram": COLOUR_WIDTH, "gaussians": GAUSSIAN_WIDTH}


def _correction(cast: Floats) -> Image:
    """A look-up table that gives each channel of this camera the typical mean and spread."""
    return _table((_LEVELS - TYPICAL_MEAN - cast[..., None, :3]) / np.exp(cast[..., None, 3:]) + TYPICAL_MEAN)


def _table(levels: NDArray[np.floating]) -> Image:
    return levels.round().clip(0, 255).astype(np.uint8)[..., None, :]


def _cast_of(moments: NDArray[np.floating]) -> NDArray[np.floating]:
    mean, square = moments[..., :3], moments[..., 3:]
    spread = np.sqrt(np.maximum(square - mean**2, 0)) / TYPICAL_SPREAD
    return np.concatenate([mean - TYPICAL_MEAN, np.log(spread.clip(0.4, 2.5))], axis=-1)


def resized(crops: Sequence[Image]) -> Image:
    return np.stack([cv2.resize(crop, (WIDTH_PX, HEIGHT_PX), interpolation=cv2.INTER_AREA) for crop in crops])


def _paper_histograms(lab: Image) -> Floats:
    """(n, 125): the paper's descriptor, a 5 x 5 x 5 histogram of Lab."""
    bins = (lab.reshape(len(lab), -1, 3).astype(np.intp) * PAPER_BINS // 256) @ PAPER_BINS ** np.arange(2, -1, -1)
    return np.array([np.bincount(row, minlength=PAPER_BINS**3) / len(row) for row in bins], np.float32)
