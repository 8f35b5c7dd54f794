"""Compensation for changes of the whole picture: light, exposure, the infrared switch, a shaking mount."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from survidx.vision import boxes
from survidx.vision.motion import planes
from survidx.vision.motion.planes import Plane, Planes, flat, middle

_BLACK, _WHITE = 6, 249  # levels beyond which the sensor has clipped

# When to relight the scene. Looser values explain large people away as light; stricter ones take light for motion.
_NEW_LIGHT = 3  # levels of typical difference from which it is tried
_DRASTIC_LIGHT = 15  # levels from which a rough fit will do, as at the switch to infrared
_MAX_RESIDUE, _MAX_DRASTIC_RESIDUE = 0.5, 0.8  # share of the difference that the fit may leave

# The fit of the new light.
_SAMPLE_STEP = 11  # pixels between samples: speed against precision
_FIT_ROUNDS = 4  # of reweighting: speed against the pull of people in the picture
_CLIPPED_WEIGHT = 1e-3  # of a clipped sample, against 1: just enough to fit a picture that is clipped all over
_DARK_LEVELS = 8  # added to both sides of the first ratio: more calms dark pixels, but understates the change
_RIDGE = 1e-5  # share of the total weight: keeps a grey scene solvable, at the cost of a bias to no change

# Local light. A closer fit follows clouds better, but also takes in the people whom the mask missed.
_MIN_SHADING = 0.025  # change of gain; a smaller one is left to the running mean
_MIN_SHADED_SHARE = 0.1  # of the picture; less is not worth the time
_GAIN_RANGE = 0.6, 1.6  # a ratio beyond these is more likely a thing than light
_SHADING_DARK_LEVELS = 4  # as `_DARK_LEVELS`, for means of blocks, which are less noisy
_WELL_LIT_LEVEL = 64  # darker blocks weigh less, as their ratio is noisy
_NEAR_SIGMA_BLOCKS, _FAR_SIGMA_BLOCKS = 1, 3  # the near blur follows the light, the far one bridges people
_FAR_WEIGHT = 0.05  # against 1 for the near blur
_NO_CHANGE_WEIGHT = 0.01  # draws the gain to 1 where nothing was measured

# In the logarithm, light adds the same to every channel, whatever it falls on. One unit is about 2%.
_LOG_UNITS = 48  # to a factor of e
_LOG_KNEE_LEVELS = 20  # below this the curve is nearly straight: more hides noise in the dark, and dark clothes too
_LOG = np.round(_LOG_UNITS * np.log1p(np.arange(256) / _LOG_KNEE_LEVELS)).astype(np.uint8)
# What light cannot do, in those units. Less takes shadows for things; more takes drab clothes for shadows.
_NEW_HUE, _DEEPEST_SHADOW, _SHARP_EDGE = 10, 33, 7
_MARGIN_PX = 3  # as far as the filters that make and use those masks reach

# Shake, measured by optical flow at half size.
_FLOW_GRID = slice(0.15, 0.9, 0.175)  # shares of each side: more points outvote people better, but take longer
_FLOW_WINDOW_PX, _FLOW_LEVELS = (15, 15), 2  # larger values follow wider swings, but take longer
_MIN_FLOW_POINTS = 3  # the fewest whose median survives one wrong point
_MIN_SHAKE_PX = 0.15  # undoing less would only blur the picture
_MAX_SHAKE = 0.06  # of the picture's height; more is a camera that was turned
_MAX_STEADIED_RESIDUE = 0.9  # share of the difference that may remain: more lets a crowd drag the picture along


def match(picture: Planes, reference: Planes) -> Planes:
    """A picture in the light and at the position of another of the same scene."""
    picture, _ = follow(picture, reference)
    return steady(reference, picture)[0]


def follow(scene: Planes, picture: Planes) -> tuple[Planes, float]:
    """The scene relit, and by how many levels the light has changed; as it was unless one change explains most."""
    if (gap := planes.typical_difference(picture, scene)) >= _NEW_LIGHT:
        relit = relight(scene, picture)
        max_residue = _MAX_DRASTIC_RESIDUE if gap > _DRASTIC_LIGHT else _MAX_RESIDUE
        if planes.typical_difference(picture, relit) < max_residue * gap:
            return relit, gap
    return scene, 0.0


def relight(scene: Planes, picture: Planes) -> Planes:
    """The scene in the picture's light: a mix of its channels and a tone curve, fitted robustly."""
    before, after = _samples(scene).astype(np.float32), _samples(picture).astype(np.float32)
    terms = _terms(before)
    unclipped = (np.maximum(before, after).max(0) < _WHITE) & (np.minimum(before[1], after[1]) > _BLACK)
    usable = np.where(unclipped, 1.0, _CLIPPED_WEIGHT)
    # Starting from the median change keeps a large person from drawing the fit to themselves.
    gain = np.median((after + _DARK_LEVELS) / (before + _DARK_LEVELS), axis=1, keepdims=True)
    misfit = np.abs(after - before * gain).max(0)
    for _ in range(_FIT_ROUNDS):
        weights = usable / (1 + (misfit / (middle(misfit) + 1)) ** 2) ** 2
        weighted, ridge = terms * weights, _RIDGE * weights.sum() * np.eye(len(terms))
        mix = np.linalg.solve(weighted @ terms.T + ridge, weighted @ (after - before).T).T
        misfit = np.abs((before + mix @ terms).clip(0, 255) - after).max(0)
    levels = scene.reshape(3, -1).astype(np.float32)
    levels += mix.astype(np.float32) @ _terms(levels)
    relit = cv2.add(flat(levels.reshape(scene.shape)), 0.0, dtype=cv2.CV_8U)
    # A clipped pixel of the scene gives only a bound on what it looks like now.
    cv2.copyTo(cv2.max(relit, flat(picture)), (flat(scene) >= _WHITE).view(np.uint8), relit)
    cv2.copyTo(cv2.min(relit, flat(picture)), (flat(scene) <= _BLACK).view(np.uint8), relit)
    return np.reshape(relit, scene.shape)


def shading(scene: Planes, picture: Planes, is_empty: Plane) -> Plane | None:
    """The smooth gain from the scene to the picture, measured where it is empty and continued under people.

    None if it is next to nothing.
    """
    before, after = (planes.coarse(each[1]).astype(np.float32) + _SHADING_DARK_LEVELS for each in (scene, picture))
    weights = (planes.coarse(is_empty) == 255) * np.minimum(before, _WELL_LIT_LEVEL)
    sums = cv2.merge([weights * np.clip(after / before, _GAIN_RANGE[0], _GAIN_RANGE[1]), weights])
    near, far = (cv2.GaussianBlur(sums, (0, 0), sigma) for sigma in (_NEAR_SIGMA_BLOCKS, _FAR_SIGMA_BLOCKS))
    spread = near + _FAR_WEIGHT * far + _NO_CHANGE_WEIGHT
    gain = spread[..., 0] / spread[..., 1]
    if np.count_nonzero(np.abs(gain - 1) > _MIN_SHADING) < _MIN_SHADED_SHARE * gain.size:
        return None
    return np.asarray(cv2.resize(gain, is_empty.shape[::-1], interpolation=cv2.INTER_LINEAR))


def unlike_light(scene: Planes, picture: Planes, changed: Plane, sensitivity: float) -> tuple[Plane, Plane]:
    """Two masks of what no shadow or lamp would do: change the hue or darken deeply, and make a sharp edge.

    They are made only for the rectangle round what has `changed`.
    """
    left, top, width, height = cv2.boundingRect(changed)
    rows, columns = boxes.window(boxes.padded((left, top, left + width, top + height), _MARGIN_PX))
    solid, sharp = np.zeros((2, *changed.shape), np.uint8)
    scene, picture = scene[:, rows, columns], picture[:, rows, columns]
    now, before = (np.asarray(cv2.LUT(flat(each), _LOG)) for each in (picture, scene))
    ratio = (now + 128 - before).reshape(scene.shape)  # no logarithm reaches 128
    blue, green, red = ratio
    hue_change = cv2.subtract(planes.strongest(ratio), cv2.min(cv2.min(blue, green), red))
    solid[rows, columns] = planes.above(hue_change, _NEW_HUE) | ~planes.above(green, 127 - _DEEPEST_SHADOW)
    edge = cv2.max(planes.contrast(green), planes.contrast(cv2.addWeighted(red, 0.5, blue, -0.5, 128)))
    sharp[rows, columns] = planes.above(edge, _SHARP_EDGE / sensitivity)
    return solid, sharp


def steady(scene: Planes, picture: Planes) -> tuple[Planes, tuple[float, float]]:
    """The picture moved back onto the scene, and how far it had moved; unmoved unless that fits much better."""
    rows, columns = scene.shape[1:]
    still, moved = (cv2.pyrDown(each[1]) for each in (scene, picture))
    grid = np.mgrid[_FLOW_GRID, _FLOW_GRID].reshape(2, -1).T * (columns / 2, rows / 2)
    points = grid.astype(np.float32)
    found, is_found, _ = cv2.calcOpticalFlowPyrLK(
        still, moved, points, points.copy(), winSize=_FLOW_WINDOW_PX, maxLevel=_FLOW_LEVELS
    )
    if is_found.sum() < _MIN_FLOW_POINTS:
        return picture, (0.0, 0.0)
    dx, dy = 2 * np.median((found - points)[is_found.ravel() > 0], axis=0)
    if not _MIN_SHAKE_PX < np.hypot(dx, dy) < _MAX_SHAKE * rows:
        return picture, (0.0, 0.0)
    back, steadied = np.array([[1, 0, -dx], [0, 1, -dy]]), scene.copy()
    for plane, target in zip(picture, steadied, strict=True):
        cv2.warpAffine(plane, back, (columns, rows), target, borderMode=cv2.BORDER_TRANSPARENT)
    residue, gap = (cv2.norm(each[1], scene[1], cv2.NORM_L1) for each in (steadied, picture))
    if residue > _MAX_STEADIED_RESIDUE * gap:
        return picture, (0.0, 0.0)
    return steadied, (float(dx), float(dy))


def _samples(picture: Planes) -> NDArray[Any]:
    return picture[:, _SAMPLE_STEP // 2 :: _SAMPLE_STEP, _SAMPLE_STEP // 2 :: _SAMPLE_STEP].reshape(3, -1)


def _terms(levels: NDArray[np.float32]) -> NDArray[np.float32]:
    """The regressors of the fit for each pixel: blue, green, red, green squared, and 1."""
    terms = np.ones((5, levels.shape[1]), np.float32)
    np.multiply(levels, 1 / 255, out=terms[:3])
    np.square(terms[1], out=terms[3])
    return terms
