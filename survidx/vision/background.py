"""The empty scene, and where a picture departs from it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from survidx.records import Detection, Image
from survidx.vision import boxes, light
from survidx.vision.blobs import Blob, Evidence, find_blobs
from survidx.vision.boxes import Rect
from survidx.vision.light import Planes, difference, flat, typical_difference

_WORKING_PIXELS = 384 * 216
_MIN_CONTRAST = 15.0  # levels of 255, in a bright scene; lower finds fainter people and more compression noise
_RESTLESS_FACTOR = 3.0  # how many of a pixel's usual changes it takes to count
_SCENE_MEMORY_S = 4.0
_RESTLESS_MEMORY_S = 10.0
_NEW_LIGHT = 3  # typical difference from which the scene is relit
SUDDEN_LIGHT = 8  # and from which relighting is not trusted to get every detail right
_BLINDED_SHARE = 0.7

# In the logarithm, light adds the same to every channel, whatever it falls on. One unit is about 2%.
_LOG = np.round(48 * np.log1p(np.arange(256) / 20)).astype(np.uint8)
_SQUARE_3, _SQUARE_5 = np.ones((3, 3), np.uint8), np.ones((5, 5), np.uint8)


@dataclass(frozen=True, eq=False)
class Sight:
    """One picture compared with the background."""

    picture: Planes  # steadied
    shake: tuple[float, float]  # add this to get back to where things are in the picture as filmed
    scene: Planes  # the background in this picture's light
    light_change: float  # in levels of 255
    stir: NDArray[Any]  # the difference from the picture before
    threshold: NDArray[Any]
    mask: NDArray[Any]
    blobs: list[Blob]
    ghosts: list[Blob]  # places where the background holds something that has left
    is_blinded: bool  # too little resembles the background to tell


def working_size(width: int, height: int) -> tuple[int, int]:
    """The size in which motion is found; the same area for all footage, so that filters are shares of the frame."""
    scale = (_WORKING_PIXELS / (width * height)) ** 0.5
    return max(16, 8 * round(width * scale / 8)), max(16, 2 * round(height * scale / 2))


class Background:
    """A running mean of the scene and of how restless each pixel is, neither learned under people."""

    def __init__(self, samples: Sequence[Image], detection: Detection) -> None:
        """Start from pictures some seconds apart, which may all have people in them."""
        pictures = [light.to_planes(sample) for sample in samples]
        rows, columns = pictures[0].shape[1:]
        self._detection = detection
        self._watched = np.full((rows, columns), 255, np.uint8)
        for x, y, w, h in detection.ignore:
            self._watched[boxes.window((x * columns, y * rows, (x + w) * columns, (y + h) * rows))] = 0

        alike = [picture for picture in pictures if typical_difference(picture, pictures[0]) < SUDDEN_LIGHT]
        pictures = [_matched(picture, pictures[0]) for picture in (alike if len(alike) >= 3 else pictures)]
        self._mean = flat(_quantile(pictures, 0.5)).astype(np.float32)
        steps = [difference(a, b) for a, b in zip(pictures, pictures[1:] or pictures, strict=False)]
        self._restless: NDArray[Any] = _quantile(steps, 0.3).astype(np.float32)
        # The median holds whoever stood longest; a sample from when they were away shows them to be a ghost.
        for self._previous in pictures:
            sight = self._compare(self._previous, self._scene(), (0.0, 0.0), 0.0)
            self._absorb(sight, sight.ghosts, self._outside([]))
        self._previous = pictures[0]

    def image(self) -> Image:
        return np.ascontiguousarray(self._scene().transpose(1, 2, 0))

    def look(self, image: Image) -> Sight:
        """Compare a picture with the background, which stays as it is."""
        picture, scene, light_change = light.to_planes(image), self._scene(), 0.0
        picture, shake = light.steady(scene, picture)
        if (gap := typical_difference(picture, scene)) >= _NEW_LIGHT:
            relit = light.relight(scene, picture)
            if typical_difference(picture, relit) < 0.75 * gap:
                scene, light_change = relit, gap
        return self._compare(picture, scene, shake, light_change)

    def learn(
        self, sight: Sight, elapsed_s: float, held: Iterable[Rect], travellers: Iterable[Rect], settled: Iterable[Blob]
    ) -> None:
        """Take in a picture, except where `held`. `travellers` do not count as restless; `settled` become scene."""
        if sight.light_change:
            self._mean = flat(sight.scene).astype(np.float32)
        rate = min(1.0, max(elapsed_s / _SCENE_MEMORY_S, sight.light_change / SUDDEN_LIGHT, sight.is_blinded))
        free, untravelled = self._outside(held), self._outside(travellers)
        for plane, mean in zip(sight.picture, self._mean.reshape(sight.picture.shape), strict=True):
            cv2.accumulateWeighted(plane, mean, rate, free)
        self._absorb(sight, [*sight.ghosts, *settled], untravelled)
        if not (sight.is_blinded or sight.light_change):
            stir = cv2.min(sight.stir, sight.threshold)  # so that one passer-by teaches little
            rate = min(elapsed_s / _RESTLESS_MEMORY_S, 0.05)
            cv2.accumulateWeighted(stir, self._restless, rate, untravelled)
        self._previous = sight.picture

    def _scene(self) -> Planes:
        return cv2.convertScaleAbs(self._mean).reshape(3, *self._watched.shape)

    def _outside(self, rects: Iterable[Rect]) -> NDArray[np.uint8]:
        outside = np.ones_like(self._watched)
        for rect in rects:
            outside[boxes.window(boxes.padded(rect, 2 + 0.06 * boxes.height(rect)))] = 0
        return outside

    def _absorb(self, sight: Sight, blobs: Iterable[Blob], allowed: NDArray[np.uint8]) -> None:
        for blob in blobs:
            where = (slice(None), *boxes.window(boxes.padded(blob.extent, 2)))
            np.copyto(
                self._mean.reshape(sight.picture.shape)[where], sight.picture[where], where=allowed[where[1:]] > 0
            )

    def _compare(self, picture: Planes, scene: Planes, shake: tuple[float, float], light_change: float) -> Sight:
        sensitivity = self._detection.sensitivity
        dimness = min(1.0, 0.5 + float(scene[1, ::8, ::8].mean()) / 160)
        floor = _MIN_CONTRAST * dimness + (2 * typical_difference(picture, scene) if light_change else 0)
        restless = cv2.convertScaleAbs(self._restless, alpha=_RESTLESS_FACTOR / sensitivity, beta=floor / sensitivity)
        threshold = cv2.blur(cv2.dilate(restless, _SQUARE_3), (3, 3))
        if shake != (0.0, 0.0):  # edges never fall back exactly into place
            threshold = cv2.addWeighted(threshold, 1, _contrast(scene[1]), 0.3, 0)
        changed = cv2.compare(difference(picture, scene), threshold, cv2.CMP_GT)
        stir = difference(picture, self._previous)
        is_blinded = cv2.countNonZero(changed) > _BLINDED_SHARE * changed.size
        mask = cv2.medianBlur(changed & self._watched, 3)
        blobs: list[Blob] = []
        if not is_blinded and cv2.countNonZero(mask):
            solid, sharp = _unlike_light(picture, scene, sensitivity)
            mask = cv2.morphologyEx(mask & (solid | cv2.dilate(sharp, _SQUARE_3)), cv2.MORPH_CLOSE, _SQUARE_3)
            evidence = Evidence(picture, scene, mask, solid, sharp, cv2.compare(stir, threshold, cv2.CMP_GT))
            blobs = find_blobs(evidence, self._detection.min_height * len(mask))
        things, ghosts = [b for b in blobs if not b.is_ghost], [b for b in blobs if b.is_ghost]
        return Sight(picture, shake, scene, light_change, stir, threshold, mask, things, ghosts, is_blinded)


def _unlike_light(picture: Planes, scene: Planes, sensitivity: float) -> tuple[NDArray[Any], NDArray[Any]]:
    """Two masks of what no shadow or lamp would do: change the hue or darken deeply, and make a sharp edge."""
    ratio = cv2.addWeighted(cv2.LUT(flat(picture), _LOG), 1, cv2.LUT(flat(scene), _LOG), -1, 128).reshape(scene.shape)
    hue_change = cv2.subtract(light.strongest(ratio), cv2.min(cv2.min(ratio[0], ratio[1]), ratio[2]))
    solid = cv2.compare(hue_change, 10, cv2.CMP_GT) | cv2.compare(ratio[1], 128 - 33, cv2.CMP_LT)
    edge = cv2.max(_contrast(ratio[1]), _contrast(cv2.subtract(ratio[2] // 2 + 64, ratio[0] // 2)))
    return solid, cv2.compare(edge, 7 / sensitivity, cv2.CMP_GT)


def _contrast(plane: NDArray[Any]) -> NDArray[Any]:
    return cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, _SQUARE_3)


def _matched(picture: Planes, reference: Planes) -> Planes:
    if typical_difference(picture, reference) >= _NEW_LIGHT:
        picture = light.relight(picture, reference)
    return light.steady(reference, picture)[0]


def _quantile(pictures: Sequence[NDArray[Any]], share: float) -> NDArray[Any]:
    """Per pixel, by sorting whole pictures at once, which is many times quicker than NumPy's median."""
    ranked = list(pictures)
    rank = int(share * len(ranked))
    for done in range(rank + 1):
        for other in range(done + 1, len(ranked)):
            ranked[done], ranked[other] = (
                np.minimum(ranked[done], ranked[other]),
                np.maximum(ranked[done], ranked[other]),
            )
    return ranked[rank]
