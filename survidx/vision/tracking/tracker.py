"""From a camera's detections, one picture after the other, to its tracks."""

import math

import numpy as np

from survidx.records import Track
from survidx.vision import boxes, crops
from survidx.vision.boxes import Size
from survidx.vision.detections import STIRRING, Cutter, Detections, Occupancy
from survidx.vision.tracking import kind
from survidx.vision.tracking.association import MINOR_SHARE, associate
from survidx.vision.tracking.cropping import choose_crops, take_crop
from survidx.vision.tracking.joining import join
from survidx.vision.tracking.routes import Route, side_by_side
from survidx.vision.tracking.tracklets import Tracklet

MAX_GAP_S = 3.0  # no track crosses a longer gap in the footage
_COLOUR_CHECK_S = 1.0  # how often the scene is tested for infrared

# When a thing becomes scenery. Sooner loses whoever stands still; later hides whoever passes in front of it.
_HOLD_S = 60.0  # a moved chair, a parcel
_PARKED_S, _PARKED_STIR = 5.0, 0.002
_APPARITION_S = 0.9  # what turns up from nowhere and does not stir is a lamp or a ghost
_STANDING_ASPECT = 1.2  # height over width of what, in the first picture, may be somebody standing
_STILL_STIR, _STILL_SIGHTINGS = 0.05, 4

_HELD_CLUTTER = 0.5  # more keeps leaves out of the background; less absorbs somebody in front of them
_HELD_STIR = 0.2  # while the light changes, only what stirs this much is believed


class Tracker:
    def __init__(self, size: Size) -> None:
        """`size` is that of the working picture."""
        self._size = size
        self._live: list[Tracklet] = []
        self._runs: list[list[Tracklet]] = []  # the tracklets of each unbroken run of pictures
        self._first_s = self._last_s = 0.0  # of the present run
        self._colour_checked_s, self._scene_has_colour = -math.inf, True

    @property
    def is_idle(self) -> bool:
        return not self._live

    def advance(self, detections: Detections, cut: Cutter) -> Occupancy:
        """Take in the next picture's detections, and return where things now are."""
        time_s, is_steady = detections.time_s, detections.is_light_steady
        if not self._runs or time_s - self._last_s > MAX_GAP_S:
            self._live, self._first_s = [], time_s
            self._runs.append([])
        self._last_s = time_s
        live, born = associate(self._live, time_s, detections.found, self._size)
        self._runs[-1] += born
        settled = [tracklet for tracklet in live if self._has_settled(tracklet)]
        self._live = [each for each in live if each not in settled]
        if self._live and (not is_steady or time_s - self._colour_checked_s > _COLOUR_CHECK_S):
            self._colour_checked_s = time_s
            self._scene_has_colour = crops.has_colour([detections.picture[::4, ::4].copy()])
        for tracklet in self._live:
            if tracklet.times_s[-1] == time_s:
                take_crop(tracklet, self._live, self._size, cut, self._scene_has_colour)

        extents = {each: boxes.union([each.sightings[-1].extent, each.expected(time_s)]) for each in self._live}
        return Occupancy(
            held=[extent for tracklet, extent in extents.items() if _deserves_holding(tracklet, is_steady)],
            travellers=[extent for tracklet, extent in extents.items() if tracklet.has_travelled],
            settled=[tracklet.sightings[-1].extent for tracklet in settled],
        )

    def interrupt(self, doubted_s: float) -> None:
        """End all tracks, as when the view changes, and drop what has turned up from nowhere after `doubted_s`."""
        if self._runs:
            kept: dict[Tracklet, None] = {}
            for each in self._runs[-1]:
                if each.times_s[0] <= doubted_s or each.is_individual or any(p in kept for p in each.parents):
                    kept[each] = None
                    each.parents = [parent for parent in each.parents if parent in kept]
            self._runs[-1] = list(kept)
        self._live, self._last_s = [], -math.inf

    def finish(self, width: int, height: int) -> tuple[tuple[Track, ...], tuple[tuple[int, int], ...]]:
        """Return the tracks that reach time 0, boxed in a frame of this size, and the pairs seen side by side."""
        routes = [route for tracklets in self._runs for route in join(tracklets, self._size)]
        routes = [route for route in routes if route.times_s[-1] >= 0 and route.crops]
        routes.sort(key=lambda route: (route.times_s[0], *route.rects[0]))
        return tuple(self._track(route, (width, height)) for route in routes), side_by_side(routes)

    def _has_settled(self, tracklet: Tracklet) -> bool:
        """Whether a tracklet has become scenery."""
        if tracklet.is_individual:
            return False
        first, last = tracklet.sightings[0], tracklet.sightings[-1]
        is_parked = kind.is_vehicle_like(last) and last.stir < _PARKED_STIR
        if tracklet.resting_s > (_PARKED_S if is_parked else _HOLD_S):
            return True
        is_upright = boxes.height(last.rect) > _STANDING_ASPECT * boxes.width(last.rect)
        came_from_nowhere = not (tracklet.has_travelled or (tracklet.times_s[0] == self._first_s and is_upright))
        came_from_nowhere &= all(first.pixels < MINOR_SHARE * each.sightings[-1].pixels for each in tracklet.parents)
        return came_from_nowhere and tracklet.resting_s > _APPARITION_S and _has_kept_still(tracklet)

    def _track(self, route: Route, frame: Size) -> Track:
        rows = [
            (time_s, *boxes.to_box(boxes.with_air(rect), self._size, frame))
            for time_s, rect in zip(route.times_s.tolist(), route.rects.tolist(), strict=True)
        ]
        chosen = choose_crops(route)
        label = kind.label_of(route, self._size)
        return Track(
            np.array(rows, np.float32),
            tuple(crop.jpeg for crop in chosen),
            label in ("person", "group"),
            chosen[0].has_colour,
            label,
            tuple(crop.time_s for crop in chosen),
        )


def _has_kept_still(tracklet: Tracklet) -> bool:
    """Whether a tracklet is still now, and has hardly stirred since it turned up."""
    stirs = [sighting.stir for sighting in tracklet.sightings]
    return max(stirs[-_STILL_SIGHTINGS:]) < _STILL_STIR and sum(stir > STIRRING for stir in stirs) < _STILL_SIGHTINGS


def _deserves_holding(tracklet: Tracklet, is_light_steady: bool) -> bool:
    """Whether a tracklet is likely more than leaves, or than a flaw in relighting the background."""
    last = tracklet.sightings[-1]
    is_stirring = len(tracklet.sightings) > 1 and last.stir > _HELD_STIR
    return tracklet.has_travelled or (last.clutter < _HELD_CLUTTER and (is_light_steady or is_stirring))
