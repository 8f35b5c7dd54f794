"""Pictures from which a background is first made."""

from itertools import pairwise

import numpy as np

from survidx.pipeline.extract.footage import TICK_S, Footage
from survidx.pipeline.workers.child import OnShare
from survidx.records import Image
from survidx.vision.boxes import Size
from survidx.vision.motion import planes
from survidx.vision.motion.glitches import without_glitches
from survidx.vision.motion.light import steady
from survidx.vision.motion.view import shows_scene

_SPAN_S = 45.0  # longer sees past more who stand, and through more changes of light
_SAMPLES, _MIN_KEYFRAMES = 9, 5
_KEYFRAME_REACH_S = 2.1


def sample_scene(footage: Footage, from_s: float, size: Size, progress: OnShare) -> list[Image]:
    """Return pictures spread over the time after `from_s`, up to where the camera turns. None if none decodes."""
    while from_s < footage.end_s:
        footage.sampled_to_s, to_s = from_s + _SPAN_S, min(from_s + _SPAN_S, footage.end_s)
        samples, turned_s = _sample(footage, from_s, to_s, size, progress)
        if turned_s is not None and len(samples) < _MIN_KEYFRAMES:
            samples, _ = _sample(footage, from_s, turned_s, size, progress)
        if samples:
            return without_glitches(samples)
        from_s = to_s
    return []


def _sample(
    footage: Footage, from_s: float, to_s: float, size: Size, progress: OnShare
) -> tuple[list[Image], float | None]:
    """Return samples of the span, and the time of the first that shows another view. Keyframes are tried first."""
    slots = list(pairwise(np.linspace(from_s, to_s, _SAMPLES + 1).tolist()))
    samples: dict[int, Image] = {}
    for keyframes_only in True, False:
        spans = (
            [(a, min(b, a + _KEYFRAME_REACH_S)) for a, b in slots] if keyframes_only else [(from_s, slots[-1][0] + 1)]
        )
        samples, first = {}, None
        for time_s, picture in footage.read(spans, keyframes_only):
            progress(0.0)
            if (slot := int((time_s - from_s + TICK_S) / (to_s - from_s) * _SAMPLES)) not in samples:
                image = picture.small(*size)
                first = planes.split(image) if first is None else first
                if not shows_scene(steady(first, planes.split(image))[0], first):
                    return list(samples.values()), time_s
                samples[slot] = image
        if len(samples) >= _MIN_KEYFRAMES:
            break
    return list(samples.values()), None
