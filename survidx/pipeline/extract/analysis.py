"""One picture's way from the decoder to the tracker, past glitches and turns of the camera."""

import math
from collections.abc import Callable
from functools import partial

from survidx.media.picture import Picture
from survidx.records import Image, MotionSettings
from survidx.vision.boxes import Rect, Size, area, shifted, to_box
from survidx.vision.crops import CROP_HEIGHT_PX
from survidx.vision.detections import STIRRING, Detect, Detections
from survidx.vision.motion import glitches, planes, view
from survidx.vision.motion.background import SUDDEN_LIGHT, Background, Sight
from survidx.vision.motion.parting import part_people
from survidx.vision.motion.planes import Planes
from survidx.vision.neural.source import NeuralSource
from survidx.vision.tracking.tracker import MAX_GAP_S, Tracker

OnPicture = Callable[[float, Sight, Detections], None]
Sampler = Callable[[float], list[Image]]  # pictures of the scene from this time on

_REGION_HEIGHT_PX = 640  # at most, of what the detector is shown
_MAX_FROZEN_S = 2.7  # just under the gap that ends all tracks; a picture that stays longer is a still scene
_MAX_BLANK_S = 3.0  # a picture that stays blank for longer is darkness
_BLANK_SHARE = 0.8  # of the rows
_SUSPECT_SHARE = 0.05  # of the picture in the motion mask, from which it is asked whether the camera has turned
_CLOSE_SHARE = 0.3  # of the picture; a detected person this large may hide the scene altogether
_SETTLING_S = 0.75  # for which a camera must keep still after a turn; shorter starts on every pause of a patrol
_TURN_ONSET_S = 1.5  # what began this soon before a turn was noticed is the turn's own doing


class Analyser:
    def __init__(
        self,
        sample: Sampler,
        samples: list[Image],
        settings: MotionSettings,
        detect: Detect | None,
        watch: OnPicture | None,
    ) -> None:
        """`samples` are those for the first background, in the working size."""
        self._size: Size = samples[0].shape[1], samples[0].shape[0]
        self._sample, self._settings, self._detect, self._watch = sample, settings, detect, watch
        self.tracker = Tracker(self._size)
        self.turns_s: list[tuple[float, float]] = []  # in which the camera moved, and nothing was tracked
        self.analysed_s = -math.inf
        self._whole_s = -math.inf  # when a picture was last not blank
        self._anchor: tuple[float, Planes] | None = None  # during a turn: since when the view has been this one
        self._movers: list[Rect] = []
        self._is_somebody_close = False
        self._shrunk: tuple[Picture, Image] | None = None
        self._begin(samples)

    @property
    def is_idle(self) -> bool:
        return self.tracker.is_idle and self._anchor is None

    def is_frozen(self, time_s: float, picture: Picture) -> bool:
        """Whether things were on the move, and this picture only repeats the last one."""
        if not self._movers or time_s - self.analysed_s > _MAX_FROZEN_S:
            return False
        return glitches.is_copy(self._small(picture), self._image, self._movers)

    def look(self, time_s: float, picture: Picture) -> Sight:
        """Compare a picture with the background. Rows that the recorder made up are taken to be empty."""
        image = self._small(picture)
        if glitches.may_be_dead(image):
            scene = self.background.image()
            is_dead = glitches.dead_rows(image, scene)
            if is_dead.mean() > _BLANK_SHARE:
                return self.background.look(scene if time_s - self._whole_s < _MAX_BLANK_S else image)
            mended = image.copy()
            mended[is_dead] = scene[is_dead]
            if is_dead.any() and abs(image[~is_dead].mean() - scene[~is_dead].mean()) < SUDDEN_LIGHT:
                image = mended
        self._whole_s = time_s
        return self.background.look(image)

    def analyse(self, time_s: float, picture: Picture, sight: Sight) -> None:
        """Track what `look` saw, and learn the background from it."""

        def cut(rect: Rect, height_px: int = CROP_HEIGHT_PX) -> Image:
            box = to_box(shifted(rect, *sight.shake), self._size, (picture.width, picture.height))
            return picture.crop(box, height_px)

        elapsed_s, self.analysed_s, self._image = time_s - self.analysed_s, time_s, self._small(picture)
        if self._anchor or (not self._is_somebody_close and _has_turned(sight)):
            self._wait_out_turn(time_s)
            detections = Detections(time_s, self._image, [])
        else:
            if self._neural:
                detections = self._neural.detections(time_s, sight, partial(cut, height_px=_REGION_HEIGHT_PX))
            else:
                detections = part_people(sight, time_s)
            occupancy = self.tracker.advance(detections, cut)
            self.background.learn(sight, elapsed_s if elapsed_s <= MAX_GAP_S else 0.0, occupancy)
        self._movers = [each.rect for each in detections.found if each.stir > STIRRING]
        people = (each.rect for each in detections.found if each.seen_as == "person")
        self._is_somebody_close = any(area(rect) > _CLOSE_SHARE * math.prod(self._size) for rect in people)
        if self._watch:
            self._watch(time_s, sight, detections)

    def _begin(self, samples: list[Image]) -> None:
        """Start on a new view."""
        self.background, self._image = Background(samples, self._settings), samples[0]
        self._neural = NeuralSource(self._detect, self._size, self._settings) if self._detect else None

    def _wait_out_turn(self, time_s: float) -> None:
        """End all tracks as the camera turns, and begin anew once it has kept still."""
        picture = planes.split(self._image)
        if self._anchor is None:
            self.tracker.interrupt(time_s - _TURN_ONSET_S)
            self.turns_s.append((time_s, time_s))
        self.turns_s[-1] = self.turns_s[-1][0], time_s
        if self._anchor is None or not view.is_same_view(picture, self._anchor[1]):
            self._anchor = time_s, picture
        elif time_s - self._anchor[0] >= _SETTLING_S:
            self._anchor = None
            self._begin(self._sample(time_s) or [self._image])

    def _small(self, picture: Picture) -> Image:
        if self._shrunk is None or self._shrunk[0] is not picture:
            self._shrunk = picture, picture.small(*self._size)
        return self._shrunk[1]


def _has_turned(sight: Sight) -> bool:
    is_suspect = sight.is_blinded or sight.mask[::4, ::4].mean() > 255 * _SUSPECT_SHARE
    return is_suspect and not view.shows_scene(sight.picture, sight.scene)
