"""What happens to a picture besides its figures. An effect maps a frame and its time to a frame.

Each depends on the time alone, so any range of frames can be rendered by itself. An effect may draw in place.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache

import cv2
import numpy as np

from .canvas import Image, shade

Effect = Callable[[Image, float], Image]

NOISE_OFFSETS = 200_003


@dataclass(frozen=True)
class Camera:
    """How a camera renders light."""

    light: float = 1.0
    cast: tuple[float, float, float] = (1.0, 1.0, 1.0)  # gains of blue, green and red
    gamma: float = 1.0
    noise: float = 1.5  # standard deviation, in grey levels

    def expose(self, frame: Image, time_s: float = 0.0) -> Image:
        if (self.light, self.cast, self.gamma) != (1, (1, 1, 1), 1):
            frame = cv2.LUT(frame, _response(self))
        return noise(self.noise)(frame, time_s) if self.noise else frame


def camera(seed: int) -> Camera:
    """A camera with light and a colour cast drawn by lot."""
    rng = np.random.default_rng([seed, 4])
    warmth, green = rng.uniform(-0.18, 0.18), rng.uniform(0.94, 1.06)
    return Camera(rng.uniform(0.7, 1.15), (1 - warmth, green, 1 + warmth), rng.uniform(0.85, 1.2))


@lru_cache(maxsize=32)
def _response(of: Camera) -> Image:
    levels = 255 * np.linspace(0, 1, 256)[:, None, None] ** of.gamma * of.light * np.array(of.cast)
    return levels.round().clip(0, 255).astype(np.uint8)


@lru_cache(maxsize=8)
def _noise_bank(sigma: float, pixels: int) -> tuple[Image, Image]:
    """What to add and what to subtract: slices of these are far cheaper than fresh random numbers."""
    values = (np.random.default_rng(5).standard_normal(NOISE_OFFSETS, np.float32) * sigma).round().clip(-255, 255)
    up, down = (np.resize(part.clip(0).astype(np.uint8), pixels + NOISE_OFFSETS) for part in (values, -values))
    return up.repeat(3), down.repeat(3)


def _lot(time_s: float, stream: int) -> np.random.Generator:
    return np.random.default_rng([abs(round(time_s * 1000)), stream])


def noise(sigma: float = 10.0) -> Effect:
    """The grain of a sensor in poor light."""

    def apply(frame: Image, time_s: float) -> Image:
        start = 3 * int(_lot(time_s, 6).integers(NOISE_OFFSETS))
        banks = _noise_bank(sigma, 1 << (frame.size // 3).bit_length())
        up, down = (bank[start : start + frame.size].reshape(frame.shape) for bank in banks)
        return cv2.subtract(cv2.add(frame, up), down)

    return apply


def light_switch(at_s: float, gain: float = 0.5) -> Effect:
    """From `at_s` on, the light is `gain` times as bright."""
    return lambda frame, time_s: cv2.convertScaleAbs(frame, alpha=gain) if time_s >= at_s else frame


def clouds(depth: float = 0.35, crossing_s: float = 8.0) -> Effect:
    """Soft shadows, which take `crossing_s` to drift over the frame."""
    ys, xs = np.mgrid[0:1:24j, 0:1:32j]

    def apply(frame: Image, time_s: float) -> Image:
        x = xs - time_s / crossing_s
        cover = np.clip(0.4 + 0.6 * np.sin(4 * x + 1.5 * ys) + 0.3 * np.sin(7.3 * x - 4 * ys + 1), 0, 1)
        light = cv2.resize((255 * (1 - depth * cover)).astype(np.uint8), frame.shape[1::-1])
        return cv2.multiply(frame, cv2.cvtColor(light, cv2.COLOR_GRAY2BGR), scale=1 / 255)

    return apply


def infrared(from_s: float = 0.0, to_s: float = math.inf) -> Effect:
    """Night mode: no colour, red cloth turns pale, and the lamp lights the middle most."""
    ys, xs = np.mgrid[-0.6:0.4:24j, -0.5:0.5:32j]
    lamp = (255 * (1 - 0.8 * (xs**2 + ys**2))).astype(np.uint8)

    def apply(frame: Image, time_s: float) -> Image:
        if not from_s <= time_s < to_s:
            return frame
        grey = cv2.transform(frame, np.array([[0.15, 0.25, 0.6, 25]]))
        return cv2.cvtColor(cv2.multiply(grey, cv2.resize(lamp, frame.shape[1::-1]), scale=1 / 255), cv2.COLOR_GRAY2BGR)

    return apply


def clock(start: str = "2026-03-02 14:10:00", label: str = "") -> Effect:
    """The date and time, burned into the top left corner."""
    zero = datetime.fromisoformat(start)

    def apply(frame: Image, time_s: float) -> Image:
        text = f"{zero + timedelta(seconds=time_s):%Y-%m-%d %H:%M:%S}  {label}"
        unit = frame.shape[0] / 360
        for offset, level in ((1, 10), (0, 245)):
            corner = (round(10 * unit) + offset, round(22 * unit) + offset)
            cv2.putText(frame, text, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.55 * unit, (level,) * 3, 1, cv2.LINE_AA)
        return frame

    return apply


def insect(from_s: float = 0.0, to_s: float = math.inf) -> Effect:
    """A bright blur that darts about close to the lens."""

    def apply(frame: Image, time_s: float) -> Image:
        if not from_s <= time_s < to_s:
            return frame
        height, width = frame.shape[:2]
        ends = [
            (
                round(width * (0.5 + 0.3 * math.sin(2.9 * t) + 0.18 * math.sin(11.3 * t))),
                round(height * (0.5 + 0.3 * math.sin(3.7 * t + 1) + 0.18 * math.sin(13.1 * t))),
            )
            for t in (time_s, time_s + 0.02)
        ]
        glow = cv2.line(np.zeros_like(frame), *ends, (150, 150, 150), max(2, height // 28))
        return cv2.add(frame, cv2.blur(glow, (max(2, height // 50),) * 2))

    return apply


def rain(drops: int = 120) -> Effect:
    """Pale slanting streaks, new in every frame."""

    def apply(frame: Image, time_s: float) -> Image:
        rng, (height, width) = _lot(time_s, 7), frame.shape[:2]
        starts = rng.uniform((0, -0.05 * height), (width, height), (drops, 2))
        ends = starts + rng.uniform(0.03, 0.09, (drops, 1)) * (0.2 * height, height)
        streaks = np.stack([starts, ends], axis=1).astype(np.int32)
        wet = cv2.polylines(frame.copy(), list(streaks), False, (235, 230, 225), max(1, height // 360))
        return cv2.addWeighted(frame, 0.6, wet, 0.4, 0)

    return apply


def leaves(x: float = 0.82, y: float = 0.22, radius: float = 0.2) -> Effect:
    """A bough swaying in gusts around (x, y); `radius` is a share of the frame's height."""
    rng = np.random.default_rng(8)
    bearing, reach, flutter, light = rng.uniform((0, 0, 0, 0.5), (2 * math.pi, 1, 2 * math.pi, 1.5), (140, 4)).T
    spots = radius * np.sqrt(reach) * np.array([np.cos(bearing), np.sin(bearing)])
    greens = [shade((52, 112, 66), gain) for gain in light.tolist()]

    def apply(frame: Image, time_s: float) -> Image:
        height, width = frame.shape[:2]
        gust = 0.022 * math.sin(2.3 * time_s) + 0.012 * math.sin(5.1 * time_s)
        xs = x * width + height * (spots[0] + gust * (0.5 + reach) + 0.006 * np.sin(9 * time_s + flutter))
        ys = y * height + height * (spots[1] + 0.008 * np.sin(7 * time_s + 2 * flutter))
        for centre, green in zip(np.column_stack([xs, ys]).astype(int).tolist(), greens, strict=True):
            cv2.circle(frame, centre, max(1, round(0.09 * radius * height)), green, -1)
        return frame

    return apply


def shake(from_s: float = 0.0, to_s: float = math.inf, reach: float = 0.012) -> Effect:
    """The camera trembles by up to `reach` of the frame's height. True boxes do not follow it."""

    def apply(frame: Image, time_s: float) -> Image:
        if not from_s <= time_s < to_s:
            return frame
        dx, dy = _lot(time_s, 9).uniform(-1, 1, 2) * reach * frame.shape[0]
        shift = np.array([[1, 0, dx], [0, 1, dy]])
        return cv2.warpAffine(frame, shift, frame.shape[1::-1], borderMode=cv2.BORDER_REFLECT)

    return apply
