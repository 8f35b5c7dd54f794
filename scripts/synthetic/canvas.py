"""Anti-aliased drawing of one figure, and laying it over a frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Box = tuple[int, int, int, int]
Colour = tuple[float, ...]  # BGR
Point = tuple[float, float]

SUBPIXEL_BITS = 4


def shade(colour: Colour, gain: float) -> Colour:
    return tuple(min(255.0, channel * gain) for channel in colour)


@dataclass(frozen=True)
class Pose:
    """How a figure stands at one moment."""

    heading: float  # radians: 0 faces right, pi/2 faces the camera
    travelled: float  # in the figure's own heights, which sets the phase of its gait
    swing: float  # 0 standing, 1 in full stride


@dataclass(frozen=True, eq=False)
class Sprite:
    """A cut-out and where its top left corner lies in the frame."""

    bgra: Image  # colours are premultiplied by alpha
    x: int
    y: int

    def box(self, size: tuple[int, int]) -> Box | None:
        """The tight box of what falls inside a frame of `size`, if anything does."""
        inside, (rows, columns) = self._clip(size)
        if not inside.size:
            return None
        x, y, width, height = cv2.boundingRect((inside[..., 3] > 127).astype(np.uint8))
        return (columns.start + x, rows.start + y, width, height) if width else None

    def paste(self, frame: Image) -> None:
        inside, region = self._clip((frame.shape[1], frame.shape[0]))
        if inside.size:
            clear = cv2.cvtColor(255 - inside[..., 3], cv2.COLOR_GRAY2BGR)
            behind = cv2.multiply(frame[region], clear, scale=1 / 255)
            frame[region] = cv2.add(behind, cv2.cvtColor(inside, cv2.COLOR_BGRA2BGR))

    def _clip(self, size: tuple[int, int]) -> tuple[Image, tuple[slice, slice]]:
        left, top = max(self.x, 0), max(self.y, 0)
        right = max(left, min(self.x + self.bgra.shape[1], size[0]))
        bottom = max(top, min(self.y + self.bgra.shape[0], size[1]))
        inside = self.bgra[top - self.y : bottom - self.y, left - self.x : right - self.x]
        return inside, (slice(top, bottom), slice(left, right))


class Canvas:
    """An oversampled sheet. Points are (right, up) from the figure's foot, in units of its height."""

    def __init__(self, foot_px: Point, height_px: float, half_width: float) -> None:
        self._fine = 3 if height_px < 70 else 2 if height_px < 400 else 1
        self._height_px = height_px
        self._left = math.floor(foot_px[0] - half_width * height_px) - 2
        self._top = math.floor(foot_px[1] - 1.06 * height_px) - 2
        self._size = (math.ceil(2 * half_width * height_px) + 5, math.ceil(1.16 * height_px) + 5)
        self._sheet = np.zeros((self._size[1] * self._fine, self._size[0] * self._fine, 4), np.uint8)
        steps = self._fine << SUBPIXEL_BITS
        self._unit = height_px * steps
        self._origin = ((foot_px[0] - self._left) * steps, (foot_px[1] - self._top) * steps)

    def _at(self, point: Point) -> tuple[int, int]:
        return int(self._origin[0] + point[0] * self._unit), int(self._origin[1] - point[1] * self._unit)

    def polygon(self, points: Sequence[Point], colour: Colour) -> None:
        corners = np.array([self._at(point) for point in points], np.int32)
        cv2.fillPoly(self._sheet, [corners], (*colour, 255), cv2.LINE_8, SUBPIXEL_BITS)

    def oval(self, centre: Point, half_width: float, half_height: float, colour: Colour) -> None:
        axes = (int(half_width * self._unit), int(half_height * self._unit))
        cv2.ellipse(self._sheet, self._at(centre), axes, 0, 0, 360, (*colour, 255), -1, cv2.LINE_8, SUBPIXEL_BITS)

    def limb(self, joints: Sequence[Point], widths: Sequence[float], colour: Colour) -> None:
        """Round-ended strokes from joint to joint, each of its own width."""
        for start, end, width in zip(joints, joints[1:], widths, strict=False):
            thickness = max(1, round(width * self._height_px * self._fine) - 1)
            cv2.line(self._sheet, self._at(start), self._at(end), (*colour, 255), thickness, cv2.LINE_8, SUBPIXEL_BITS)

    def finish(self, grain: NDArray[np.float32] | None = None) -> Sprite:
        """Scale down and light from the upper left. `grain` is a map of gains stretched over the figure."""
        bgra = cv2.resize(self._sheet, self._size, interpolation=cv2.INTER_AREA)
        # The blurred outline serves as a relief, which rounds every part at no cost per part.
        reach = int(self._height_px * 0.04) * 2 + 1
        relief = cv2.blur(bgra[..., 3].astype(np.float32) / 255, (reach, reach))
        gain = 0.68 + 0.3 * relief + cv2.Sobel(relief, cv2.CV_32F, 1, 0, ksize=1, scale=0.085 * reach)
        if grain is not None:
            gain *= cv2.resize(grain, self._size)
        gains = cv2.merge([gain, gain, gain, np.ones_like(gain)])
        return Sprite(cv2.multiply(bgra, gains, dtype=cv2.CV_8U), self._left, self._top)


def ground_shadow(foot_px: Point, half_width_px: float, half_depth_px: float, darkness: float) -> Sprite:
    """A soft dark oval under a figure, falling a little to the right."""
    centre_x = foot_px[0] + 0.25 * half_width_px
    left, top = math.floor(centre_x - half_width_px), math.floor(foot_px[1] - half_depth_px)
    xs = (np.arange(left, centre_x + half_width_px + 1, dtype=np.float32) - centre_x) / half_width_px
    ys = (np.arange(top, foot_px[1] + half_depth_px + 1, dtype=np.float32) - foot_px[1]) / half_depth_px
    bgra = np.zeros((len(ys), len(xs), 4), np.uint8)
    bgra[..., 3] = 255 * darkness * np.clip(1.3 * (1 - xs**2 - ys[:, None] ** 2), 0, 1)
    return Sprite(bgra, left, top)
