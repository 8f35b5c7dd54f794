"""Cut crops while a tracklet lives, and keep a route's best when it has ended."""

from collections.abc import Sequence
from statistics import median_high

import numpy as np

from survidx.vision import boxes, crops
from survidx.vision.boxes import Size
from survidx.vision.detections import Cutter
from survidx.vision.tracking.routes import Route
from survidx.vision.tracking.tracklets import Crop, Tracklet

_INTERVAL_S = 0.39  # shorter gives more to choose from, and costs an encoding each
_INTERVALS_PER_AGE = 6  # so that a long tracklet's crops grow with the logarithm of its length
_CUT_OFF_QUALITY, _CROWDED_QUALITY = 0.5, 0.4  # of a whole, lone figure's
_CROWDED_OVERLAP = 0.1
_MIN_COLOURED_SHARE = 0.25  # with fewer crops in colour, a route is kept in grey
_USUAL_GIRTH_QUANTILE = 0.6  # above the median, since obstacles are commoner than company
_NEARBY_S = 2.5  # within which a walker's height hardly changes
_MIN_CROPS, _VIEW_S = 5, 4.0  # a long visit keeps this many, one for each such time, even if they are poorer
_GOOD_FIT = 0.6  # of the best crop's; higher gives cleaner crops, and fewer views


def take_crop(tracklet: Tracklet, live: Sequence[Tracklet], size: Size, cut: Cutter, scene_has_colour: bool) -> None:
    """Add a crop of the latest sighting if one is due. They thin out as a tracklet grows old, or rests."""
    time_s, rect = tracklet.times_s[-1], tracklet.rect
    interval_s = max(_INTERVAL_S, (time_s - tracklet.times_s[0]) / _INTERVALS_PER_AGE, tracklet.resting_s / 2)
    is_due = time_s - tracklet.crops[-1].time_s >= interval_s if tracklet.crops else len(tracklet.sightings) > 1
    if not is_due:
        return
    is_crowded = any(boxes.overlap(rect, other.rect) > _CROWDED_OVERLAP for other in live if other is not tracklet)
    quality = (_CUT_OFF_QUALITY if boxes.edges_touched(rect, size) else 1) * (_CROWDED_QUALITY if is_crowded else 1)
    quality *= tracklet.sightings[-1].visible ** 2
    image = cut(boxes.with_air(rect))
    girth = tracklet.sightings[-1].pixels / boxes.height(rect) ** 2
    has_colour = scene_has_colour or crops.has_colour([image])
    tracklet.crops.append(Crop(time_s, quality, girth, crops.encode_crop(image), has_colour))


def choose_crops(route: Route) -> list[Crop]:
    """Return the unobstructed crops, spread over the route, the best first. They are all in colour or all grey."""
    in_colour = sum(crop.has_colour for crop in route.crops) >= _MIN_COLOURED_SHARE * len(route.crops)
    offered = [crop for crop in route.crops if crop.has_colour == in_colour]
    heights = route.rects[:, 3] - route.rects[:, 1]
    usual_girth = float(np.quantile([crop.girth for crop in offered], _USUAL_GIRTH_QUANTILE))
    scores = []
    for crop in offered:
        height = float(np.interp(crop.time_s, route.times_s, heights))
        usual = median_high(heights[np.abs(route.times_s - crop.time_s) < _NEARBY_S].tolist())
        fit = _ratio(height, usual) ** 3 * _ratio(crop.girth, usual_girth) ** 2
        scores.append((crop.quality * fit, height))
    fits = sorted((fit for fit, _ in scores), reverse=True)
    wanted = min(_MIN_CROPS, len(fits), 1 + int((route.times_s[-1] - route.times_s[0]) / _VIEW_S))
    good = [number for number, (fit, _) in enumerate(scores) if fit >= min(_GOOD_FIT * fits[0], fits[wanted - 1])]
    spread = [good[i] for i in np.unique(np.linspace(0, len(good) - 1, crops.MAX_CROPS).round().astype(int))]
    return [offered[number] for number in sorted(spread, key=lambda n: -scores[n][0] * scores[n][1])]


def _ratio(a: float, b: float) -> float:
    return min(a / b, b / a)
