"""Where somebody is at each moment."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from .canvas import Point
from .things import Car, Cat
from .wardrobe import Person


@dataclass(frozen=True)
class Walk:
    """A figure that exists from its first waypoint to its last, and goes straight between them.

    A waypoint is (time_s, x, y) of the feet, as shares of the frame. The ground lies below y = 0.45, and lower is
    nearer and larger. Repeat a place to stand still; begin inside the frame at time 0 to be in view from the start.
    """

    who: Person | Car | Cat
    waypoints: Sequence[tuple[float, float, float]]

    def __post_init__(self) -> None:
        if len(self.waypoints) < 2 or any(a[0] >= b[0] for a, b in pairwise(self.waypoints)):
            raise ValueError("a walk needs two or more waypoints, in order of time")

    @property
    def from_s(self) -> float:
        return self.waypoints[0][0]

    @property
    def to_s(self) -> float:
        return self.waypoints[-1][0]

    def place(self, time_s: float) -> Point:
        return self.trail(time_s)[-1]

    def trail(self, time_s: float) -> list[Point]:
        """The places passed up to `time_s`, ending with the present one."""
        places = [self.waypoints[0][1:]]
        for (start_s, x0, y0), (end_s, x1, y1) in pairwise(self.waypoints):
            if time_s > start_s:
                share = min(1, (time_s - start_s) / (end_s - start_s))
                places.append((x0 + share * (x1 - x0), y0 + share * (y1 - y0)))
        return places


def across(who: Person | Car | Cat, from_s: float, to_s: float, y: float = 0.8, leftward: bool = False) -> Walk:
    """From just outside one edge of the frame to just outside the other. About six seconds is a natural pace."""
    margin = (0.55 if isinstance(who, Car) else 0.1) * (y - 0.1) / 0.7
    start, end = (1 + margin, -margin) if leftward else (-margin, 1 + margin)
    return Walk(who, [(from_s, start, y), (to_s, end, y)])
