"""Changes of the whole picture that are nobody: light, exposure, the infrared switch, a shaking mount."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Planes = NDArray[Any]  # (3, height, width): blue, green and red from 0 to 255

_SAMPLE_STEP = 11
_BLACK, _WHITE = 6, 249  # beyond these the sensor has clipped
_MAX_SHAKE = 0.06  # of the picture's height


def to_planes(image_bgr: NDArray[np.uint8]) -> Planes:
    planes = np.empty((3, *image_bgr.shape[:2]), np.uint8)
    cv2.split(image_bgr, list(planes))
    return planes


def flat(planes: Planes) -> NDArray[Any]:
    """The planes below each other, so that OpenCV treats all three in one call."""
    return planes.reshape(-1, planes.shape[2])


def strongest(planes: Planes) -> NDArray[Any]:
    return cv2.max(cv2.max(planes[0], planes[1]), planes[2])


def difference(a: Planes, b: Planes) -> NDArray[Any]:
    """For each pixel, how far apart two pictures are in the channel that differs most."""
    return strongest(cv2.absdiff(flat(a), flat(b)).reshape(a.shape))


def typical_difference(a: Planes, b: Planes) -> float:
    """The median of `difference`, which things that fill under half of the picture cannot raise."""
    gaps = cv2.absdiff(_samples(a), _samples(b)).max(axis=0)
    return float(np.partition(gaps, len(gaps) // 2)[len(gaps) // 2])


def relight(scene: Planes, picture: Planes) -> Planes:
    """The scene in the picture's light: a mix of its channels and a tone curve, fitted robustly."""
    before, after = _samples(scene).astype(np.float32), _samples(picture).astype(np.float32)
    terms = _terms(before)
    unclipped = (np.maximum(before, after).max(0) < _WHITE) & (np.minimum(before[1], after[1]) > _BLACK)
    usable = np.where(unclipped, 1.0, 1e-3)
    # Starting from the median change keeps a large person from drawing the fit to themselves.
    misfit = np.abs(after - before * np.median((after + 8) / (before + 8), axis=1, keepdims=True)).max(0)
    for _ in range(4):
        weights = usable / (1 + (misfit / (np.median(misfit) + 1)) ** 2) ** 2
        weighted, ridge = terms * weights, 1e-5 * weights.sum() * np.eye(len(terms))
        mix = np.linalg.solve(weighted @ terms.T + ridge, weighted @ (after - before).T).T
        misfit = np.abs((before + mix @ terms).clip(0, 255) - after).max(0)
    levels = scene.reshape(3, -1).astype(np.float32)
    levels += mix.astype(np.float32) @ _terms(levels)
    relit = cv2.add(flat(levels.reshape(scene.shape)), 0.0, dtype=cv2.CV_8U)
    # A clipped pixel of the scene gives only a bound on what it looks like now.
    cv2.copyTo(cv2.max(relit, flat(picture)), (flat(scene) >= _WHITE).view(np.uint8), relit)
    cv2.copyTo(cv2.min(relit, flat(picture)), (flat(scene) <= _BLACK).view(np.uint8), relit)
    return relit.reshape(scene.shape)


def steady(scene: Planes, picture: Planes) -> tuple[Planes, tuple[float, float]]:
    """The picture moved back onto the scene, and how far it had moved; unmoved unless that fits much better."""
    rows, columns = scene.shape[1:]
    still, moved = (cv2.pyrDown(planes[1]) for planes in (scene, picture))
    grid = np.mgrid[0.15:0.9:0.175, 0.15:0.9:0.175].reshape(2, -1).T * (columns / 2, rows / 2)
    points = grid.astype(np.float32)
    found, is_found, _ = cv2.calcOpticalFlowPyrLK(still, moved, points, points.copy(), winSize=(15, 15), maxLevel=2)
    if is_found.sum() < 3:
        return picture, (0.0, 0.0)
    dx, dy = 2 * np.median((found - points)[is_found.ravel() > 0], axis=0)
    if not 0.15 < np.hypot(dx, dy) < _MAX_SHAKE * rows:
        return picture, (0.0, 0.0)
    back, steadied = np.array([[1, 0, -dx], [0, 1, -dy]]), scene.copy()
    for plane, target in zip(picture, steadied, strict=True):
        cv2.warpAffine(plane, back, (columns, rows), target, borderMode=cv2.BORDER_TRANSPARENT)
    if cv2.norm(steadied[1], scene[1], cv2.NORM_L1) > 0.9 * cv2.norm(picture[1], scene[1], cv2.NORM_L1):
        return picture, (0.0, 0.0)
    return steadied, (float(dx), float(dy))


def _samples(planes: Planes) -> NDArray[Any]:
    return planes[:, _SAMPLE_STEP // 2 :: _SAMPLE_STEP, _SAMPLE_STEP // 2 :: _SAMPLE_STEP].reshape(3, -1)


def _terms(levels: NDArray[np.float32]) -> NDArray[np.float32]:
    terms = np.ones((5, levels.shape[1]), np.float32)
    np.multiply(levels, 1 / 255, out=terms[:3])
    np.square(terms[1], out=terms[3])
    return terms
