"""What a crop looks like, as a row of numbers: colour and texture in horizontal stripes."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from survidx.records import Histogram, Image

Floats = NDArray[np.float32]

VERSION = 1  # raise it whenever `describe` or `colour_moments` changes: caches are keyed on it

HEIGHT_PX, WIDTH_PX, STRIPES = 96, 32, 16
BATCH = 16  # crops whose pixels fit the processor's cache together
ORIENTATIONS = 8
TYPICAL_MEAN = np.array([90.0, 130.0, 127.0])  # 8-bit Lab of people under plain light
TYPICAL_SPREAD = np.array([60.0, 7.0, 10.0])
TRUST_CLIPS = 8  # a camera with this many clips is believed by half
_MIDDLE = np.exp(-0.5 * (np.linspace(-1, 1, WIDTH_PX) / 0.5) ** 2).astype(np.float32)


def colour_moments(crops: Sequence[Image]) -> Floats:
    """(6,): the mean of one clip's L, a and b, then of their squares."""
    lab = _to_lab(crops)[:, ::2].astype(np.float32) - TYPICAL_MEAN.astype(np.float32)
    columns = np.concatenate([lab.mean(axis=(0, 1)), (lab * lab).mean(axis=(0, 1))], axis=1)
    return np.asarray(_MIDDLE @ columns / _MIDDLE.sum(), np.float32)


def camera_casts(moments: Floats, camera: NDArray[np.integer], trains: NDArray[np.bool_], camera_count: int) -> Floats:
    """(cameras, 6): how far each camera's Lab mean and log spread lie from the typical ones."""
    sums = np.zeros((camera_count, 6))
    np.add.at(sums, camera[trains], moments.reshape(-1, 6)[trains])
    counts = np.bincount(camera[trains], minlength=camera_count)[:, None]
    typical = np.concatenate([np.zeros(3), TYPICAL_SPREAD**2])
    overall = (sums.sum(axis=0) + TRUST_CLIPS * typical) / (counts.sum() + TRUST_CLIPS)
    mean, square = np.split((sums + TRUST_CLIPS * overall) / (counts + TRUST_CLIPS), 2, axis=1)
    spread = np.sqrt(np.maximum(square - mean**2, 1)) / TYPICAL_SPREAD
    steps = np.array([4, 1, 1, 0.1, 0.1, 0.1])
    return np.asarray(np.round(np.hstack([mean, np.log(spread)]) / steps) * steps + 0.0, np.float32)


def describe(crops: Sequence[Image], cast: Floats, histogram: Histogram) -> Floats:
    """(crops, d): one row for each crop, seen by a camera with this cast. A clip is the mean of its rows."""
    batches = (_to_lab(crops[start : start + BATCH]) for start in range(0, len(crops), BATCH))
    if histogram == "paper":
        return np.concatenate([np.zeros((0, 125), np.float32), *map(_paper, batches)])
    tables = _soft_bins(cast)
    empty = np.zeros((0, STRIPES * (64 + ORIENTATIONS)), np.float32)
    return np.concatenate([empty, *(np.hstack([_colour(lab, tables), _gradients(lab)]) for lab in batches)])


def _to_lab(crops: Sequence[Image]) -> Image:
    tall = np.concatenate([cv2.resize(crop, (WIDTH_PX, HEIGHT_PX), interpolation=cv2.INTER_AREA) for crop in crops])
    return np.asarray(cv2.cvtColor(tall, cv2.COLOR_BGR2Lab), np.uint8).reshape(-1, HEIGHT_PX, WIDTH_PX, 3)


def _paper(lab: Image) -> Floats:
    bins = (lab.reshape(len(lab), -1, 3).astype(np.intp) * 5 // 256) @ np.array([25, 5, 1])
    return np.array([np.bincount(row, minlength=125) / len(row) for row in bins], np.float32)


def _soft_bins(cast: Floats) -> Floats:
    levels = (np.arange(256)[:, None] - TYPICAL_MEAN - cast[:3]) / np.exp(cast[3:])
    lightness = np.sqrt(np.clip((levels[:, :1] + TYPICAL_MEAN[0]) / 255, 0, 1)) * 4 - 0.7
    position = np.hstack([lightness, np.arcsinh(levels[:, 1:] / 5) * 0.7 + 1.5]).clip(0, 3)
    return np.asarray(np.maximum(0, 1 - abs(position.T[:, None] - np.arange(4)[:, None])), np.float32)


def _colour(lab: Image, tables: Floats) -> Floats:
    planes = cv2.split(lab.reshape(-1, WIDTH_PX, 3))
    light, a, b = (np.stack([cv2.LUT(p, t) for t in table]) for p, table in zip(planes, tables, strict=True))
    chroma = (a[:, None] * b).reshape(16, len(lab) * STRIPES, -1)
    weighted = (light * _MIDDLE).reshape(4, len(lab) * STRIPES, -1)
    counts = (weighted.transpose(1, 0, 2) @ chroma.transpose(1, 2, 0)).reshape(len(lab), -1)
    return np.asarray(np.sqrt(counts / counts.sum(axis=1, keepdims=True)), np.float32)


def _gradients(lab: Image) -> Floats:
    down, across = np.gradient(np.sqrt(lab[..., 0].astype(np.float32)), axis=(1, 2))
    angle = np.arctan2(down, across) * np.float32(ORIENTATIONS / np.pi)
    stripe = np.arange(len(lab) * STRIPES).repeat(HEIGHT_PX // STRIPES * WIDTH_PX)
    bins = stripe * ORIENTATIONS + np.rint(angle).astype(np.intp).ravel() % ORIENTATIONS
    strength = np.sqrt(down * down + across * across) * _MIDDLE + 1e-4
    counts = np.bincount(bins, strength.ravel(), len(lab) * STRIPES * ORIENTATIONS).reshape(len(lab), -1)
    return np.asarray(1.5 * np.sqrt(counts / counts.sum(axis=1, keepdims=True)), np.float32)
