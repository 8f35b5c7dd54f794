"""One camera's view: a place, the walks through it and its nuisances."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from . import places
from .canvas import Box, Image, Point, Pose, Sprite, ground_shadow
from .effects import Camera, Effect
from .figures import draw_person
from .things import Car, Cat, draw_car, draw_cat
from .video import write_video
from .walks import Walk

FORESHORTENING = 2.2  # a step towards the camera moves the feet this much less than a step sideways
TURN_S = 0.25  # half of the time taken to turn, start or stop


@dataclass(frozen=True)
class Scene:
    """Every frame depends on its time alone."""

    walks: Sequence[Walk] = ()
    _: KW_ONLY
    size: tuple[int, int] = (320, 240)  # width, height
    place: places.Place = "street"
    seed: int = 0  # varies the place
    camera: Camera = field(default_factory=Camera)
    effects: Sequence[Effect] = ()  # applied in order, after the camera's light and noise
    post: float | None = None  # x of a pillar, in front of all whose feet are above y = 0.93
    post_width: float = 0.05
    person_height: float = 0.36  # of an average adult with feet at y = 0.8, as a share of the frame's
    shadow: float = 0.3  # how dark the ground is under a figure, from 0 to 1

    def frame(self, time_s: float) -> Image:
        frame = places.backdrop(self.place, self.seed, self.size).copy()
        layers = [] if self.post is None else [(places.POST_FOOT, places.post(self.post, self.post_width, self.size))]
        for walk in self.walks:
            if walk.from_s <= time_s <= walk.to_s:
                self._shadow(walk, time_s).paste(frame)
                layers.append((walk.place(time_s)[1], self._sprite(walk, time_s)))
        for _, sprite in sorted(layers, key=lambda layer: layer[0]):
            sprite.paste(frame)
        frame = self.camera.expose(frame, time_s)
        for effect in self.effects:
            frame = effect(frame, time_s)
        return frame

    def frames(self, duration_s: float, *, from_s: float = 0.0, fps: float = 10) -> Iterator[Image]:
        """Frame n shows the time `from_s + n / fps`."""
        return (self.frame(round(from_s + n / fps, 6)) for n in range(round(duration_s * fps)))

    def write(self, path: str | Path, duration_s: float, *, from_s: float = 0.0, fps: float = 10, **how: Any) -> Path:
        """Save as a video; `how` goes to `write_video`."""
        return write_video(path, self.frames(duration_s, from_s=from_s, fps=fps), fps=fps, **how)

    def box(self, walk: Walk, time_s: float) -> Box | None:
        """Tight x, y, width, height in pixels, hidden parts included and shadow not. None when out of the frame."""
        return self._sprite(walk, time_s).box(self.size) if walk.from_s <= time_s <= walk.to_s else None

    def span(self, walk: Walk) -> tuple[float, float]:
        """The first and last moment at which some of the figure is in the frame, to a tenth of a second."""
        times = [tenth / 10 for tenth in range(math.ceil(walk.from_s * 10), math.floor(walk.to_s * 10) + 1)]
        first, last = (next((t for t in order if self.box(walk, t)), None) for order in (times, times[::-1]))
        if first is None or last is None:
            raise ValueError("the walk never enters the frame")
        return first, last

    def _height_px(self, walk: Walk, y: float) -> float:
        perspective = max(0.05, y - places.HORIZON) / (0.8 - places.HORIZON)
        return self.size[1] * self.person_height * walk.who.height * perspective

    def _step(self, walk: Walk, start: Point, end: Point) -> complex:
        """A move over the ground in the figure's own heights: real to the right, imaginary towards the camera."""
        move_px = complex((end[0] - start[0]) * self.size[0], (end[1] - start[1]) * self.size[1] * FORESHORTENING)
        return move_px / self._height_px(walk, (start[1] + end[1]) / 2)

    def _pose(self, walk: Walk, time_s: float) -> Pose:
        steps = [self._step(walk, *leg) for leg in pairwise(walk.trail(time_s))]
        now = self._step(walk, walk.place(time_s - TURN_S), walk.place(time_s + TURN_S))
        # Whoever stands keeps facing the way they came, or else the camera.
        way = next((step for step in (now, *reversed(steps)) if abs(step) > 1e-9), 1j)
        return Pose(math.atan2(way.imag, way.real), sum(map(abs, steps)), min(1.0, abs(now) / TURN_S))

    def _sprite(self, walk: Walk, time_s: float) -> Sprite:
        x, y = walk.place(time_s)
        where = self._pose(walk, time_s), (x * self.size[0], y * self.size[1]), self._height_px(walk, y)
        match walk.who:
            case Car():
                return draw_car(walk.who, *where)
            case Cat():
                return draw_cat(walk.who, *where)
        return draw_person(walk.who, *where)

    def _shadow(self, walk: Walk, time_s: float) -> Sprite:
        x, y = walk.place(time_s)
        height_px = self._height_px(walk, y)
        half_width = {Car: 1.5, Cat: 0.7}.get(type(walk.who), 0.26)
        foot_px = (x * self.size[0], y * self.size[1])
        return ground_shadow(foot_px, half_width * height_px, (0.04 + half_width / 12) * height_px, self.shadow)
