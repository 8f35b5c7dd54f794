"""Whether a route is anything at all, and whether it is a person, by its shape and travel."""

import numpy as np

from survidx.vision.routes import Route

_MIN_DURATION_S = 0.75
_MIN_SIGHTINGS = 3


def is_real(route: Route, size: tuple[int, int]) -> bool:
    """Things last, and get somewhere along a smooth path. Insects and rain dart about; leaves and clocks stay."""
    times_s, rects = route.times_s[route.is_seen], route.rects[route.is_seen]
    if len(times_s) < _MIN_SIGHTINGS or times_s[-1] - times_s[0] < _MIN_DURATION_S:
        return False
    extent = float(np.median(np.sqrt((rects[:, 2:] - rects[:, :2]).prod(axis=1))))
    centres = (route.rects[:, :2] + route.rects[:, 2:]) / 2
    travel = float(np.hypot(*np.ptp(centres, axis=0)))
    velocities = np.diff(centres, axis=0) / np.diff(route.times_s)[:, None]
    swerve = np.linalg.norm(np.diff(velocities, axis=0), axis=1) * np.diff(route.times_s)[1:]
    return travel > min(1.0 * extent, 0.2 * size[1]) and float(np.median(swerve)) < 0.4 * extent


def is_person(route: Route, size: tuple[int, int]) -> bool:
    """Upright when wholly in view. Somebody close by, whom the frame's lower edge cuts off, may be as wide as tall."""
    rects = route.rects[route.is_seen]
    widths, heights = (rects[:, 2:] - rects[:, :2]).T
    at_side = (rects[:, 0] < 1) | (rects[:, 2] > size[0] - 1)
    is_cut_off = (rects[:, 1] < 1) | (rects[:, 3] > size[1] - 1)
    is_upright = heights / widths > np.where(is_cut_off, 0.8, 1.1)
    return bool(np.average(is_upright, weights=np.where(at_side, 0.05, 1) * heights) > 0.4)
