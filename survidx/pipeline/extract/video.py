"""From a stretch of footage to its tracks, decoding only keyframes while nothing is in view."""

import math
from contextlib import closing
from functools import partial

import cv2
import numpy as np

from survidx.media.decode import Picture
from survidx.pipeline.extract.analysis import Analyser, Watcher
from survidx.pipeline.extract.footage import TICK_S, Footage
from survidx.pipeline.extract.sampling import sample_scene
from survidx.pipeline.workers.child import OnShare
from survidx.records import CAMERA_MOVED, Extraction, Stretch
from survidx.vision.crops import encode_jpeg
from survidx.vision.detections import Detect
from survidx.vision.motion.background import Sight, working_size

MAX_SKIM_S = 2.1  # keyframes further apart than this could miss a passer-by

_STEP_S = 0.19  # about five pictures a second
_MAX_UNTOLD_TURNING_S = 4.0  # in a stretch; a camera that is turned once is no news
_BACKDROP_WIDTH_PX = 320


def extract(
    stretch: Stretch,
    threads: int = 1,
    progress: OnShare = lambda share: None,
    watch: Watcher | None = None,
    detect: Detect | None = None,
) -> Extraction:
    """Find every track that reaches time 0, with its boxes from the lead-in.

    `progress` is told the share done, and `watch` each picture that is analysed. `threads` only decode.
    """
    footage = Footage(stretch.parts, threads)
    extraction = _extract(stretch, footage, progress, watch, detect)
    if footage.is_damaged and threads > 1:  # how a decoder conceals damage depends on its threads
        return extract(stretch, 1, progress, watch, detect)
    return extraction


def _extract(
    stretch: Stretch, footage: Footage, progress: OnShare, watch: Watcher | None, detect: Detect | None
) -> Extraction:
    probe = stretch.parts[0].probe
    sample = partial(sample_scene, footage, size=working_size(probe.width, probe.height), progress=progress)
    if not (samples := sample(footage.start_s)):
        return Extraction(losses=footage.losses())
    analyser = Analyser(sample, samples, stretch.motion, detect, watch)
    scan = _Scan(footage, analyser, progress)
    time_s = footage.start_s
    while (time_s := scan.follow(time_s, may_skim=not stretch.thorough and footage.is_pace_known)) < math.inf:
        time_s = scan.skim(time_s)
    if sum(to_s - from_s for from_s, to_s in analyser.turns_s) > _MAX_UNTOLD_TURNING_S:
        footage.lose(analyser.turns_s, CAMERA_MOVED)
    tracks, side_by_side = analyser.tracker.finish(probe.width, probe.height)
    backdrop_size = _BACKDROP_WIDTH_PX, max(1, round(_BACKDROP_WIDTH_PX * probe.height / probe.width))
    backdrop = cv2.resize(analyser.background.image(), backdrop_size, interpolation=cv2.INTER_AREA)
    return Extraction(tracks, side_by_side, footage.losses(), scan.skimmed_s, encode_jpeg(np.asarray(backdrop)))


class _Scan:
    """Goes through the footage in two gaits, each of which returns the time at which the other takes over."""

    def __init__(self, footage: Footage, analyser: Analyser, progress: OnShare) -> None:
        self._footage, self._analyser, self._progress = footage, analyser, progress
        self._alarm_s = -math.inf  # the keyframe at which skimming last saw something
        self._step_s = _STEP_S if footage.is_pace_known else TICK_S
        self.skimmed_s = 0.0

    def follow(self, from_s: float, may_skim: bool) -> float:
        """Analyse a picture every step, up to a keyframe with nothing in view. Infinity at the footage's end."""
        analyser, keyframe_s, latest = self._analyser, -math.inf, None
        with closing(self._footage.read([(from_s - TICK_S, math.inf)], step_s=_STEP_S * may_skim)) as film:
            for time_s, picture in film:
                is_exit = picture.is_keyframe and may_skim and analyser.is_idle and time_s > self._alarm_s
                is_exit &= time_s - keyframe_s <= MAX_SKIM_S or time_s == self._footage.start_s
                keyframe_s = time_s if picture.is_keyframe else keyframe_s
                latest = time_s, picture
                is_due = time_s - analyser.analysed_s >= (TICK_S if is_exit else self._step_s)
                if is_due and not analyser.is_frozen(time_s, picture):
                    self._analyse(time_s, picture)
                    if is_exit and analyser.is_idle:
                        return time_s
        if latest and latest[0] - analyser.analysed_s > _STEP_S / 3:
            self._analyse(*latest)
        return math.inf

    def skim(self, from_s: float) -> float:
        """Look at keyframes while they are close together and empty. Returns the time of the last such one."""
        last_s, self._alarm_s = from_s, math.inf
        with closing(self._footage.read([(from_s + TICK_S, math.inf)], keyframes_only=True)) as film:
            for time_s, picture in film:
                sight = self._analyser.look(time_s, picture) if time_s - last_s <= MAX_SKIM_S else None
                if sight is None or sight.blobs or sight.is_blinded:
                    self._alarm_s = time_s
                    break
                last_s = time_s
                self._analyse(time_s, picture, sight)
                if not self._analyser.is_idle:  # the camera has turned
                    self._alarm_s = time_s
                    break
        self.skimmed_s += max(last_s, 0) - max(from_s, 0)
        return last_s

    def _analyse(self, time_s: float, picture: Picture, sight: Sight | None = None) -> None:
        self._analyser.analyse(time_s, picture, sight or self._analyser.look(time_s, picture))
        self._progress(min(1.0, (time_s - self._footage.start_s) / max(self._footage.end_s - self._footage.start_s, 1)))
