"""The empty scene, and where a picture departs from it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np

from survidx.records import Image, MotionSettings
from survidx.vision import boxes
from survidx.vision.boxes import Rect, Size
from survidx.vision.detections import Detections, Occupancy
from survidx.vision.motion import initial_background, light, planes
from survidx.vision.motion.blobs import Blob, Clues, find_blobs
from survidx.vision.motion.planes import SQUARE, Plane, Planes, difference, flat, typical_difference
from survidx.vision.motion.snow import without_flakes

SUDDEN_LIGHT = 8  # the typical difference from which relighting is not trusted with every detail

_WORKING_PIXELS = 384 * 216
_MIN_CONTRAST = 18.0  # levels of 255, in a bright scene; lower finds fainter people and more compression noise
_RESTLESS_FACTOR = 3.5  # how many of a pixel's usual changes it takes to count
_RESTLESS_FLOORS = 1.5  # a pixel that usually changes by this many least contrasts never keeps still
_DARK_CONTRAST_SHARE, _BRIGHT_LEVEL = 0.4, 160  # the least contrast rises from this share in the dark, by level / 160
_RELIT_CONTRAST_FACTOR = 2  # of what relighting left unexplained; lower makes people of its flaws
_SHAKEN_EDGE_SHARE = 0.3  # of the scene's contrast, added to the threshold: edges never fall back exactly into place

# Shorter memories follow the weather sooner, and absorb slow walkers sooner too.
_SCENE_MEMORY_S = 4.0
_RESTLESS_MEMORY_S = 10.0
_RESTLESS_PRIOR_PICTURES, _MAX_RESTLESS_RATE = 6, 0.05
_HELD_MARGIN_PX, _HELD_MARGIN_HEIGHTS = 2, 0.06  # wider keeps limbs out of the background, and more of it stale

_GRAIN = 6  # the noise, in levels, from which pictures are smoothed
_GRAINY_RESTLESS_SHARE, _GRAINY_SENSITIVITY = 0.6, 1.7  # smoothing weakens both noise and edges
_MIN_ALIKE_SAMPLES = 3  # with fewer in the first one's light, relit ones help with the first background
_SHAKEN_SHARE = 0.01  # with less unexplained change than this, the camera has not moved
_BLINDED_SHARE = 0.7  # more change than this is taken for light; higher sees somebody close by, and more false starts


@dataclass(frozen=True, eq=False)
class Sight:
    """One picture compared with the background."""

    picture: Planes  # steadied
    shake: tuple[float, float]  # add this to get back to where things are in the picture as filmed
    scene: Planes  # the background in this picture's light
    light_change: float  # in levels of 255
    stir: Plane  # the difference from the picture before
    threshold: Plane
    restless: Plane  # where the scene never keeps still
    mask: Plane
    blobs: list[Blob]
    shapes: dict[Blob, Plane]  # the mask of each within its rectangle
    ghosts: list[Blob]  # places where the background is out of date
    is_blinded: bool  # too little resembles the background to tell

    def detections(self, time_s: float) -> Detections:
        is_light_steady = self.light_change < SUDDEN_LIGHT and not self.is_blinded
        return Detections(time_s, self.picture.transpose(1, 2, 0), self.blobs, is_light_steady)


def working_size(width: int, height: int) -> tuple[int, int]:
    """The size in which motion is found; the same area for all footage, so that filters are shares of the frame."""
    scale = (_WORKING_PIXELS / (width * height)) ** 0.5
    return max(16, 8 * round(width * scale / 8)), max(16, 8 * round(height * scale / 8))


def watched_area(settings: MotionSettings, size: Size) -> Plane:
    """Return a mask of the picture without the areas that the settings ignore."""
    columns, rows = size
    ignored = ((x * columns, y * rows, (x + w) * columns, (y + h) * rows) for x, y, w, h in settings.ignore)
    return planes.outside(ignored, size)


class Background:
    """A running mean of the scene and of how restless each pixel is, neither learned under people."""

    def __init__(self, samples: Sequence[Image], motion: MotionSettings) -> None:
        """Start from pictures some seconds apart, which may all have people in them."""
        pictures = [planes.split(sample) for sample in samples]
        rows, columns = pictures[0].shape[1:]
        self._settings = motion
        self._watched = watched_area(motion, (columns, rows))
        self._free = self._outside([])

        is_alike = [typical_difference(picture, pictures[0]) < SUDDEN_LIGHT for picture in pictures]
        pictures = [light.match(picture, pictures[0]) for picture in pictures]
        self._is_grainy = np.median([planes.grain(picture, pictures[0]) for picture in pictures]) >= _GRAIN
        pictures = [self._smoothed(picture) for picture in pictures]
        alike = list(compress(pictures, is_alike))
        self._mean, self._restless = initial_background.consensus(
            alike if len(alike) >= _MIN_ALIKE_SAMPLES else pictures
        )
        self._learned_pictures = 0
        # The consensus holds whoever stood longest; a sample from when they were away shows that they have left.
        for self._previous in pictures:
            sight = self._compare(self._previous, self._scene(), (0.0, 0.0), 0.0)
            self._absorb(sight, [ghost.extent for ghost in sight.ghosts if ghost.has_left], self._free)
        self._previous = pictures[0]

    def image(self) -> Image:
        return np.ascontiguousarray(self._scene().transpose(1, 2, 0))

    def look(self, image: Image) -> Sight:
        """Compare a picture with the background, which stays as it is."""
        picture, scene = self._smoothed(planes.split(image)), self._scene()
        shake = 0.0, 0.0
        unexplained: Plane = planes.above(cv2.absdiff(picture[1], scene[1]), _MIN_CONTRAST) & self._free
        if cv2.countNonZero(unexplained) > _SHAKEN_SHARE * unexplained.size:
            picture, shake = light.steady(scene, picture)
        scene, light_change = light.follow(scene, picture)
        return self._compare(without_flakes(picture, scene), scene, shake, light_change)

    def learn(self, sight: Sight, elapsed_s: float, occupancy: Occupancy) -> None:
        """Take a picture into the background, except where something is held."""
        if sight.light_change:
            self._mean = sight.scene.astype(np.float32)
        self._free, untravelled = self._outside(occupancy.held), self._outside(occupancy.travellers)
        gain = light.shading(sight.scene, sight.picture, self._free & ~sight.mask & ~sight.restless)
        rate = min(1.0, max(elapsed_s / _SCENE_MEMORY_S, sight.light_change / SUDDEN_LIGHT, sight.is_blinded))
        for plane, mean in zip(sight.picture, self._mean, strict=True):
            if gain is not None:
                np.minimum(mean * gain, 255, out=mean)
            cv2.accumulateWeighted(plane, mean, rate, self._free)
        self._absorb(sight, [*(ghost.extent for ghost in sight.ghosts), *occupancy.settled], untravelled)
        if not (sight.is_blinded or sight.light_change):
            self._learned_pictures += 1
            stir = cv2.min(sight.stir, sight.threshold)  # so that one passer-by teaches little
            rate = max(
                1 / (self._learned_pictures + _RESTLESS_PRIOR_PICTURES),
                min(elapsed_s / _RESTLESS_MEMORY_S, _MAX_RESTLESS_RATE),
            )
            cv2.accumulateWeighted(stir, self._restless, rate, untravelled)
        self._previous = sight.picture

    def _scene(self) -> Planes:
        return cv2.convertScaleAbs(flat(self._mean)).reshape(self._mean.shape)

    def _smoothed(self, picture: Planes) -> Planes:
        return np.array([cv2.blur(plane, (3, 3)) for plane in picture]) if self._is_grainy else picture

    def _outside(self, rects: Iterable[Rect]) -> Plane:
        held = (boxes.padded(rect, _HELD_MARGIN_PX + _HELD_MARGIN_HEIGHTS * boxes.height(rect)) for rect in rects)
        return planes.outside(held, self._watched.shape[::-1])

    def _absorb(self, sight: Sight, rects: Iterable[Rect], allowed: Plane) -> None:
        for rect in rects:
            rows, columns = boxes.window(boxes.padded(rect, _HELD_MARGIN_PX))
            np.copyto(self._mean[:, rows, columns], sight.picture[:, rows, columns], where=allowed[rows, columns] > 0)

    def _compare(self, picture: Planes, scene: Planes, shake: tuple[float, float], light_change: float) -> Sight:
        sensitivity = self._settings.sensitivity
        dimness = min(1.0, _DARK_CONTRAST_SHARE + float(scene[1, ::8, ::8].mean()) / _BRIGHT_LEVEL)
        floor = _MIN_CONTRAST * dimness + (
            _RELIT_CONTRAST_FACTOR * typical_difference(picture, scene) if light_change else 0
        )
        restless = cv2.convertScaleAbs(
            self._restless, alpha=_RESTLESS_FACTOR * (_GRAINY_RESTLESS_SHARE if self._is_grainy else 1)
        )
        restless = cv2.blur(cv2.dilate(restless, SQUARE), (3, 3))
        threshold = cv2.LUT(restless, cv2.convertScaleAbs(np.hypot(np.arange(256), floor) / sensitivity))
        restless = planes.above(restless, _RESTLESS_FLOORS * floor)
        if shake != (0.0, 0.0):
            threshold = cv2.addWeighted(threshold, 1, planes.contrast(scene[1]), _SHAKEN_EDGE_SHARE, 0)
        change = difference(picture, scene)
        changed: Plane = cv2.compare(change, threshold, cv2.CMP_GT) & self._watched
        stir = difference(picture, self._previous)
        is_blinded = cv2.countNonZero(changed) > _BLINDED_SHARE * changed.size
        mask: Plane = cv2.medianBlur(changed, 3)
        blobs: dict[Blob, Plane] = {}
        if not is_blinded and cv2.countNonZero(mask):
            solid, sharp = light.unlike_light(
                scene, picture, mask, sensitivity * (_GRAINY_SENSITIVITY if self._is_grainy else 1)
            )
            mask = cv2.morphologyEx(mask & (solid | cv2.dilate(sharp, SQUARE)), cv2.MORPH_CLOSE, SQUARE)
            stirring = cv2.compare(stir, threshold, cv2.CMP_GT)
            clues = Clues(picture, scene, change, mask, solid, sharp, stirring, restless)
            blobs = find_blobs(clues, self._settings.min_height * len(mask))
        ghosts = [blob for blob in blobs if blob.is_light or blob.has_left]
        things = [blob for blob in blobs if blob not in ghosts]
        return Sight(
            picture, shake, scene, light_change, stir, threshold, restless, mask, things, blobs, ghosts, is_blinded
        )
