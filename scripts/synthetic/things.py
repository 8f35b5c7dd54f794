"""What moves but is no person. Both are seen from the side."""

import math
from dataclasses import dataclass

from .canvas import Canvas, Point, Pose, Sprite, shade
from .wardrobe import COLOURS


@dataclass(frozen=True)
class Car:
    colour: str = "blue"
    height: float = 0.85  # 1 is an average adult


@dataclass(frozen=True)
class Cat:
    colour: str = "black"
    height: float = 0.24


def draw_car(car: Car, pose: Pose, foot_px: Point, height_px: float) -> Sprite:
    canvas, paint = Canvas(foot_px, height_px, half_width=1.45), COLOURS[car.colour]
    way = math.copysign(1, math.cos(pose.heading))
    body = [(-1.38, 0.16), (-1.4, 0.5), (-1.3, 0.66), (-0.95, 0.97), (-0.3, 1), (0.25, 0.96), (0.72, 0.65)]
    for outline, colour in (
        ([*body, (1.3, 0.54), (1.4, 0.38), (1.38, 0.16)], paint),
        ([(-1.38, 0.16), (-1.39, 0.27), (1.39, 0.27), (1.38, 0.16)], shade(paint, 0.55)),
        ([(-1.08, 0.68), (-0.86, 0.9), (-0.32, 0.92), (-0.32, 0.66)], (78, 66, 54)),
        ([(-0.24, 0.66), (-0.24, 0.92), (0.21, 0.89), (0.57, 0.65)], (92, 78, 62)),
        ([(1.18, 0.52), (1.3, 0.51), (1.37, 0.41), (1.2, 0.43)], (215, 235, 240)),
        ([(-1.39, 0.48), (-1.33, 0.59), (-1.22, 0.58), (-1.24, 0.48)], (30, 30, 170)),
    ):
        canvas.polygon([(way * x, y) for x, y in outline], colour)
    for x in (-0.85, 0.85):
        canvas.oval((x, 0.21), 0.22, 0.22, (26, 26, 26))
        canvas.oval((x, 0.21), 0.12, 0.12, (165, 165, 165))
    return canvas.finish()


def draw_cat(cat: Cat, pose: Pose, foot_px: Point, height_px: float) -> Sprite:
    canvas, fur = Canvas(foot_px, height_px, half_width=1.0), COLOURS[cat.colour]
    way = math.copysign(1, math.cos(pose.heading))
    for hip, lag in ((-0.4, 0), (0.3, 0.25), (-0.36, 0.5), (0.34, 0.75)):
        step = 0.17 * pose.swing * math.sin(2 * math.pi * (pose.travelled / 1.4 + lag))
        leg = [(hip, 0.5), (hip + step / 2 - 0.04, 0.26), (hip + step, 0.04)]
        canvas.limb([(way * x, y) for x, y in leg], [0.15, 0.09], shade(fur, 0.8 + 0.25 * lag))
    spine = [(-0.82, 0.95), (-0.76, 0.72), (-0.38, 0.54), (0.28, 0.52), (0.52, 0.7)]
    canvas.limb([(way * x, y) for x, y in spine], [0.08, 0.09, 0.34, 0.22], fur)
    canvas.oval((way * 0.59, 0.72), 0.16, 0.14, fur)
    for ear in (0.5, 0.64):
        canvas.polygon([(way * (ear - 0.06), 0.8), (way * ear, 0.97), (way * (ear + 0.07), 0.8)], fur)
    return canvas.finish()
