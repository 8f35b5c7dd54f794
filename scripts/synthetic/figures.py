"""A walking person: a jointed skeleton in three dimensions, painted from back to front."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from .canvas import Canvas, Colour, Point, Pose, Sprite, shade
from .wardrobe import Person

Ring = tuple[float, float, float]  # a level of the body: height, half width, half depth

STRIDE = 0.8  # two steps, in body heights
TILT = 0.2  # the camera looks down, so nearer parts lie lower
TORSO: tuple[Ring, ...] = (
    (0.85, 0.035, 0.03), (0.82, 0.09, 0.056), (0.75, 0.097, 0.074), (0.61, 0.086, 0.068), (0.5, 0.097, 0.07),
)  # fmt: skip
HIPS: tuple[Ring, ...] = ((0.53, 0.092, 0.06), (0.45, 0.094, 0.058))
SKIRT: tuple[Ring, ...] = ((0.54, 0.09, 0.062), (0.44, 0.108, 0.085), (0.29, 0.125, 0.12))


def draw_person(who: Person, pose: Pose, foot_px: Point, height_px: float) -> Sprite:
    canvas = Canvas(foot_px, height_px, half_width=0.32)
    _Painter(who, pose, canvas).paint()
    return canvas.finish(_creases(who.seed))


@lru_cache(maxsize=64)
def _creases(seed: int) -> NDArray[np.float32]:
    grain = np.random.default_rng([seed, 2]).normal(1, 0.045, (30, 22)) * np.linspace(1.06, 0.94, 30)[:, None]
    return grain.astype(np.float32)


class _Painter:
    """Body coordinates are (forward, aside, up); a side is +1 or -1."""

    def __init__(self, who: Person, pose: Pose, canvas: Canvas) -> None:
        self.who, self.pose, self.canvas = who, pose, canvas
        self.cos, self.sin = math.cos(pose.heading), math.sin(pose.heading)
        self.phase = 2 * math.pi * pose.travelled / STRIDE
        self.dip = 0.016 * pose.swing * math.sin(self.phase) ** 2

    def paint(self) -> None:
        who = self.who
        near = -1 if self.cos > 0 else 1
        far_light = 1 - 0.22 * abs(self.cos)
        self.arm(-near, far_light)
        if who.bag == "backpack" and self.sin > -0.1:
            self.backpack()
        if who.bag == "shoulder" and near != 1:
            self.shoulder_bag()
        self.leg(-near, far_light)
        self.leg(near, 1.0)
        self.wrap(SKIRT if who.legwear == "skirt" else HIPS, who.bottom)
        if who.long_hair and self.sin > 0.3:
            self.long_hair()
        self.canvas.limb([self.at(0, 0, 0.84), self.at(0.008, 0, 0.9)], [0.046], shade(who.skin, 0.85))
        self.torso()
        if who.bag == "backpack" and self.sin <= -0.1:
            self.backpack()
        if who.bag == "shoulder" and near == 1:
            self.shoulder_bag()
        self.arm(near, 1.0)
        self.head()

    def at(self, forward: float, aside: float, up: float) -> Point:
        nearness = forward * self.sin - aside * self.cos
        return forward * self.cos + aside * self.sin, up - self.dip - TILT * nearness

    def tube(self, joints: list[Point], widths: list[float], colour: Colour) -> None:
        """A limb with a darker rim, which parts it from cloth of the same colour behind."""
        self.canvas.limb(joints, widths, shade(colour, 0.8))
        self.canvas.limb([(x - 0.005, y) for x, y in joints], [0.66 * width for width in widths], colour)

    def leg(self, side: int, light: float) -> None:
        who, swing = self.who, self.pose.swing
        phase = self.phase + (side > 0) * math.pi
        thigh = swing * (0.08 + 0.35 * math.sin(phase))
        shin = thigh - swing * (0.1 + 0.85 * max(0.0, math.cos(phase + 0.55)) ** 2)
        aside = side * 0.047 * who.build
        knee = (0.235 * math.sin(thigh), aside, 0.5 - 0.235 * math.cos(thigh))
        forward, up = knee[0] + 0.225 * math.sin(shin), knee[2] - 0.225 * math.cos(shin)
        joints = [self.at(0, aside, 0.49), self.at(*knee), self.at(forward, aside, up + 0.012)]
        if who.legwear == "trousers":
            self.tube(joints, [0.086 * who.build, 0.066 * who.build], shade(who.bottom, light))
        else:
            self.tube(joints, [0.066 * who.build, 0.05 * who.build], shade(who.skin, light))
        if who.legwear == "shorts":
            self.tube([joints[0], _between(*joints[:2], 0.7)], [0.09 * who.build], shade(who.bottom, light))
        toe = self.at(forward + 0.058 * math.cos(shin), aside * 1.15, max(0.02, up - 0.02 + 0.055 * math.sin(shin)))
        self.canvas.limb([self.at(forward - 0.008, aside, up - 0.016), toe], [0.042], shade(who.shoes, light))

    def arm(self, side: int, light: float) -> None:
        who, swing = self.who, self.pose.swing
        upper = side * 0.36 * swing * math.sin(self.phase) - 0.05
        lower = upper + 0.18 + swing * 0.2 + 0.5 * max(0.0, upper)
        aside = side * 0.1 * who.build
        forward, up = 0.165 * math.sin(upper), 0.795 - 0.165 * math.cos(upper)
        shoulder, elbow = self.at(0, aside * 0.88, 0.787), self.at(forward, aside * 1.16, up)
        hand = self.at(forward + 0.17 * math.sin(lower), aside * 1.18, up - 0.17 * math.cos(lower))
        self.canvas.limb([shoulder, elbow, hand], [0.046, 0.038], shade(who.skin, light))
        if who.long_sleeves or who.pattern == "jacket":
            sleeve = [shoulder, elbow, _between(elbow, hand, 0.68)]
        else:
            sleeve = [shoulder, _between(shoulder, elbow, 0.55)]
        self.tube(sleeve, [0.06 * who.build, 0.052 * who.build], shade(who.top, light))

    def wrap(self, rings: tuple[Ring, ...], colour: Colour) -> None:
        """Cloth all around the body."""
        edge = [(self.who.build * math.hypot(w * self.sin, d * self.cos), up - self.dip) for up, w, d in rings]
        hem = [(share * edge[-1][0], edge[-1][1] - 0.011) for share in (0.55, -0.55)]
        self.canvas.polygon(edge + hem + [(-x, y) for x, y in reversed(edge)], colour)

    def panel(self, bearing: float, half_angle: float, rings: tuple[Ring, ...], colour: Colour) -> None:
        """The visible part of an upright strip of the torso, `bearing` radians round from the breastbone."""
        facing = math.remainder(math.pi / 2 - self.pose.heading + bearing, 2 * math.pi)
        first, last = max(facing - half_angle, -math.pi / 2), min(facing + half_angle, math.pi / 2)
        if first < last:
            edge = [(self.who.build * math.hypot(w * self.sin, d * self.cos), up - self.dip) for up, w, d in rings]
            down = [(x * math.sin(first), y) for x, y in edge]
            self.canvas.polygon(down + [(x * math.sin(last), y) for x, y in reversed(edge)], colour)

    def torso(self) -> None:
        who = self.who
        self.wrap(TORSO, who.top)
        if who.pattern == "striped":
            for up, width in ((0.785, 0.1), (0.72, 0.099), (0.655, 0.092), (0.59, 0.09), (0.53, 0.096)):
                self.wrap(((up + 0.012, width, 0.064), (up - 0.006, width, 0.064)), who.accent)
        if who.pattern == "jacket":
            self.panel(0, 0.46, TORSO, shade(who.top, 0.6))
            self.panel(0, 0.33, TORSO, who.accent)
        if who.bag == "backpack":
            for bearing in (-0.7, 0.7):
                self.panel(bearing, 0.11, TORSO[1:4], shade(who.bag_colour, 0.8))

    def backpack(self) -> None:
        width = math.hypot(0.15 * self.sin, 0.09 * self.cos)
        self.tube([self.at(-0.095, 0, 0.75), self.at(-0.1, 0, 0.64)], [width], self.who.bag_colour)
        pocket = [self.at(-0.13, -0.035, 0.64), self.at(-0.13, 0.035, 0.64)]
        self.canvas.limb(pocket, [0.05], shade(self.who.bag_colour, 0.75))

    def shoulder_bag(self) -> None:
        aside, colour = 0.125 * self.who.build, self.who.bag_colour
        strap = [self.at(-0.05, aside, 0.54), self.at(0, 0.07, 0.83), self.at(0.05, aside, 0.54)]
        self.canvas.limb(strap, [0.012, 0.012], shade(colour, 0.7))
        for up in (0.51, 0.46):
            self.canvas.limb([self.at(-0.045, aside, up), self.at(0.045, aside, up)], [0.07], shade(colour, up * 2))

    def long_hair(self) -> None:
        for aside in (-0.03, 0, 0.03):
            strand = [self.at(-0.015, aside, 0.93), self.at(-0.035, aside * 1.3, 0.84)]
            self.canvas.limb(strand, [0.042], self.who.hair)

    def head(self) -> None:
        who, canvas = self.who, self.canvas
        x, y = self.at(0.01, 0, 0.93)
        canvas.oval((x + 0.004 * self.cos, y - 0.006), 0.046, 0.06, who.skin)
        if who.long_hair and self.sin <= 0.3:
            self.long_hair()
        canvas.oval((x - 0.008 * self.cos, y + 0.016), 0.052, 0.054, who.hair)
        if self.sin > -0.55:
            face_width = 0.031 + 0.011 * self.sin
            canvas.oval((x + 0.021 * self.cos, y - 0.014), face_width, 0.047, who.skin)
            for side in (-1, 1):
                if 0.04 * self.sin - side * 0.018 * self.cos > 0.004:
                    eye = (x + 0.036 * self.cos + side * 0.018 * self.sin, y + 0.002)
                    canvas.oval(eye, 0.006, 0.003, shade(who.skin, 0.45))


def _between(start: Point, end: Point, share: float) -> Point:
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])
