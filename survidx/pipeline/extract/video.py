"""From a stretch of footage to its tracks, decoding only keyframes while nothing is in view."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from survidx.media.picture import Picture
from survidx.pipeline.extract.analysis import Analyser, OnPicture
from survidx.pipeline.extract.footage import TICK_S, Footage
from survidx.pipeline.extract.sampling import sample_scene
from survidx.pipeline.extract.state import frozen, thawed
from survidx.pipeline.workers.child import OnShare
from survidx.records import CAMERA_MOVED, Bookmark, Extraction, Stretch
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
    watch: OnPicture | None = None,
    detect: Detect | None = None,
) -> Extraction:
    """Find every track that reaches time 0, with its boxes from the lead-in.

    `progress` is told the share done, and `watch` each picture that is analysed. `threads` only decode.
    """
    footage = Footage(stretch.parts, threads, stretch.bookmark.losses if stretch.bookmark else ())
    extraction = _extract(stretch, footage, progress, watch, detect)
    if footage.is_damaged and threads > 1:  # how a decoder conceals damage depends on its threads
        return extract(stretch, 1, progress, watch, detect)
    return extraction


def _extract(
    stretch: Stretch, footage: Footage, progress: OnShare, watch: OnPicture | None, detect: Detect | None
) -> Extraction:
    probe = stretch.parts[0].probe
    sample = partial(sample_scene, footage, size=working_size(probe.width, probe.height), progress=progress)
    if stretch.bookmark:
        analyser, position = thawed(stretch.bookmark.state, (sample, detect))
    elif samples := sample(footage.start_s):
        analyser, position = Analyser(sample, samples, stretch.motion, detect, watch), _Position(footage.start_s)
    else:
        return Extraction(losses=footage.losses())
    scan = _Scan(footage, analyser, position, progress, stretch.mark_s, partial(frozen, outside=(sample, detect)))
    scan.run(may_skim=not stretch.thorough and footage.is_pace_known)
    bookmark = scan.bookmark()
    if sum(to_s - from_s for from_s, to_s in analyser.turns_s) > _MAX_UNTOLD_TURNING_S:
        footage.lose(analyser.turns_s, CAMERA_MOVED)
    tracks, side_by_side = analyser.tracker.finish(probe.width, probe.height)
    backdrop_size = _BACKDROP_WIDTH_PX, max(1, round(_BACKDROP_WIDTH_PX * probe.height / probe.width))
    backdrop = cv2.resize(analyser.background.image(), backdrop_size, interpolation=cv2.INTER_AREA)
    backdrop_jpeg = encode_jpeg(np.asarray(backdrop))
    return Extraction(tracks, side_by_side, footage.losses(), position.skimmed_s, backdrop_jpeg, bookmark)


@dataclass
class _Position:
    """Where a scan stands."""

    time_s: float  # of the next picture to follow, or of the last one skimmed
    is_skimming: bool = False
    keyframe_s: float = -math.inf  # the last that was followed
    alarm_s: float = -math.inf  # the keyframe at which skimming last saw something
    skimmed_s: float = 0.0


class _Scan:
    """Goes through the footage in two gaits, and leaves a bookmark before the first picture from `mark_s` on."""

    def __init__(
        self,
        footage: Footage,
        analyser: Analyser,
        position: _Position,
        progress: OnShare,
        mark_s: float | None,
        freeze: Callable[[object], bytes],
    ) -> None:
        self._footage, self._analyser, self._at, self._progress = footage, analyser, position, progress
        self._step_s = _STEP_S if footage.is_pace_known else TICK_S
        self._mark_s, self._freeze = math.inf if mark_s is None else mark_s, freeze
        self._marked: Bookmark | None = None

    def run(self, may_skim: bool) -> None:
        while self._at.time_s < math.inf:
            if self._at.is_skimming:
                self._skim()
            else:
                self._follow(may_skim)
            self._at.is_skimming, self._at.keyframe_s = not self._at.is_skimming, -math.inf

    def bookmark(self) -> Bookmark | None:
        if self._marked is None or (losses := self._footage.losses_before(self._marked.until_s)) is None:
            return None
        return replace(self._marked, losses=losses)

    def _follow(self, may_skim: bool) -> None:
        """Analyse a picture every step, up to a keyframe with nothing in view, or else to the footage's end."""
        analyser, at, latest = self._analyser, self._at, None
        with closing(self._footage.read([(at.time_s - TICK_S, math.inf)], step_s=_STEP_S * may_skim)) as film:
            for time_s, picture in film:
                at.time_s = time_s
                if self._footage.is_on_step:
                    self._mark_before(time_s)
                is_exit = picture.is_keyframe and may_skim and analyser.is_idle and time_s > at.alarm_s
                is_exit &= time_s - at.keyframe_s <= MAX_SKIM_S or time_s == self._footage.start_s
                at.keyframe_s = time_s if picture.is_keyframe else at.keyframe_s
                latest = time_s, picture
                is_due = time_s - analyser.analysed_s >= (TICK_S if is_exit else self._step_s)
                if is_due and not analyser.is_frozen(time_s, picture):
                    self._analyse(time_s, picture)
                    if is_exit and analyser.is_idle:
                        return
        if latest and latest[0] - analyser.analysed_s > _STEP_S / 3:
            self._analyse(*latest)
        at.time_s = math.inf

    def _skim(self) -> None:
        """Look at keyframes while they are close together and empty, and stop at the last such one."""
        at = self._at
        with closing(self._footage.read([(at.time_s + TICK_S, math.inf)], keyframes_only=True)) as film:
            for time_s, picture in film:
                self._mark_before(time_s)
                at.alarm_s = time_s
                sight = self._analyser.look(time_s, picture) if time_s - at.time_s <= MAX_SKIM_S else None
                if sight is None or sight.blobs or sight.is_blinded:
                    return
                at.skimmed_s, at.time_s = at.skimmed_s + max(time_s, 0) - max(at.time_s, 0), time_s
                self._analyse(time_s, picture, sight)
                if not self._analyser.is_idle:  # the camera has turned
                    return
        self._mark_before(self._footage.end_s)
        at.alarm_s = math.inf

    def _mark_before(self, time_s: float) -> None:
        """Leave the bookmark if it is due, unless a background was made that more footage would have changed."""
        if time_s >= self._mark_s:
            until_s, self._mark_s = max(self._mark_s, self._at.time_s), math.inf
            if self._footage.sampled_to_s <= until_s:
                self._marked = Bookmark(until_s, self._freeze((self._analyser, self._at)))

    def _analyse(self, time_s: float, picture: Picture, sight: Sight | None = None) -> None:
        self._analyser.analyse(time_s, picture, sight or self._analyser.look(time_s, picture))
        self._progress(min(1.0, (time_s - self._footage.start_s) / max(self._footage.end_s - self._footage.start_s, 1)))
