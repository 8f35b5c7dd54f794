"""Empty scenes: a wall above, and ground that runs towards the camera."""

from functools import lru_cache
from typing import Literal

import cv2
import numpy as np

from .canvas import Canvas, Colour, Image, Sprite, shade

Place = Literal["street", "shop", "yard"]
Shares = tuple[float, float]

HORIZON = 0.1
WALL_FOOT = 0.45
POST_FOOT = 0.93


@lru_cache(maxsize=32)
def backdrop(place: Place, seed: int, size: tuple[int, int]) -> Image:
    """The same picture at any size. Read-only, since it is cached."""
    rng = np.random.default_rng([seed, 3])
    fine = 2 if size[0] <= 1000 else 1
    sheet = np.zeros((size[1] * fine, size[0] * fine, 3), np.uint8)
    {"street": _street, "shop": _shop, "yard": _yard}[place](sheet, rng)
    gain = np.ones((180, 320), np.float32)
    for cells, depth in (((4, 5), 0.04), ((30, 24), 0.018), ((180, 320), 0.025)):
        gain += cv2.resize(rng.normal(0, depth, cells).astype(np.float32), (320, 180), interpolation=cv2.INTER_CUBIC)
    rows = np.linspace(0, 1, 180, dtype=np.float32)[:, None]
    gain *= 1 - 0.25 * np.exp(-np.abs(rows - WALL_FOOT) * 45)
    gain *= 1.04 - 0.3 * ((rows - 0.5) ** 2 + np.linspace(-0.5, 0.5, 320, dtype=np.float32) ** 2)
    gains = cv2.cvtColor(cv2.resize(gain, size), cv2.COLOR_GRAY2BGR)
    picture = cv2.multiply(cv2.resize(sheet, size, interpolation=cv2.INTER_AREA), gains, dtype=cv2.CV_8U)
    picture.flags.writeable = False
    return picture


@lru_cache(maxsize=8)
def post(x: float, width: float, size: tuple[int, int]) -> Sprite:
    """A pillar as high as the frame, which hides whoever passes behind it."""
    height_px = POST_FOOT * size[1]
    half = width * size[0] / height_px / 2
    canvas = Canvas((x * size[0], height_px), height_px, half)
    for left, right, light in ((-1, 1, 0.8), (-0.8, 0.55, 0.92), (-0.6, 0.1, 1)):
        corners = [(left * half, 0), (left * half, 1.05), (right * half, 1.05), (right * half, 0)]
        canvas.polygon(corners, shade((104, 108, 104), light))
    return canvas.finish()


def _fill(sheet: Image, corners: list[Shares], colour: Colour) -> None:
    points = np.multiply(corners, (sheet.shape[1], sheet.shape[0])).astype(np.int32)
    cv2.fillConvexPoly(sheet, points, colour)


def _block(sheet: Image, x: float, y: float, width: float, height: float, colour: Colour) -> None:
    rows, columns = sheet.shape[:2]
    corners = (int(x * columns), int(y * rows)), (int((x + width) * columns), int((y + height) * rows))
    cv2.rectangle(sheet, *corners, colour, -1)


def _pave(sheet: Image, rng: np.random.Generator, colour: Colour, tile: float, joint_light: float) -> None:
    """Square tiles in perspective; `tile` is their width at the frame's lower edge."""
    _block(sheet, 0, WALL_FOOT, 1, 1, shade(colour, joint_light))
    for depth in np.arange(1, 2.6, tile * 1.1).tolist():
        near, far = 1 / (depth + tile * 0.03), max(1 / (depth + tile * 1.08), (WALL_FOOT - HORIZON) / (1 - HORIZON))
        for left in np.arange(-0.5 / far - tile, 0.5 / far, tile).round(6).tolist():
            left = round(left / tile) * tile
            corners = [(left, near), (left, far), (left + tile * 0.97, far), (left + tile * 0.97, near)]
            on_screen = [(0.5 + x * scale, HORIZON + (1 - HORIZON) * scale) for x, scale in corners]
            _fill(sheet, on_screen, shade(colour, rng.uniform(0.95, 1.05)))


def _pane(sheet: Image, x: float, y: float, width: float, height: float, frame: Colour) -> None:
    _block(sheet, x - 0.007, y - 0.01, width + 0.014, height + 0.02, frame)
    _block(sheet, x, y, width, height, (92, 80, 68))
    _fill(sheet, [(x, y), (x + 0.7 * width, y), (x + 0.2 * width, y + height), (x, y + height)], (116, 102, 86))
    _block(sheet, x + width / 2 - 0.002, y, 0.004, height, frame)


def _street(sheet: Image, rng: np.random.Generator) -> None:
    brick = tuple((np.array([104, 120, 152]) + rng.uniform(-10, 10, 3)).tolist())
    _block(sheet, 0, 0, 1, WALL_FOOT, (140, 146, 152))
    for row in range(20):
        for column in range(26):
            colour = shade(brick, rng.uniform(0.88, 1.1))
            _block(sheet, (column - row % 2 / 2) * 0.04, row * 0.021, 0.036, 0.016, colour)
    _block(sheet, 0, 0.42, 1, 0.03, (122, 126, 128))
    door, shift = rng.integers(4), rng.uniform(0.03, 0.1)
    for bay in range(4):
        if bay == door:
            _pane(sheet, shift + bay * 0.25 + 0.02, 0.2, 0.09, 0.24, (60, 66, 58))
        else:
            _pane(sheet, shift + bay * 0.25, 0.17, 0.14, 0.17, (196, 202, 204))
        _pane(sheet, shift + bay * 0.25 + 0.02, -0.08, 0.1, 0.14, (196, 202, 204))
    _pave(sheet, rng, (146, 150, 152), 0.14, 0.82)


def _shop(sheet: Image, rng: np.random.Generator) -> None:
    _block(sheet, 0, 0, 1, WALL_FOOT, (176, 188, 192))
    _block(sheet, 0, 0.05, 1, 0.035, (92, 112, 70))
    door = rng.integers(4)
    for bay in range(4):
        left = 0.015 + bay * 0.25
        if bay == door:
            _pane(sheet, left + 0.05, 0.18, 0.12, 0.26, (150, 152, 152))
            continue
        _block(sheet, left, 0.15, 0.22, 0.3, (72, 82, 92))
        for shelf in (0.215, 0.285, 0.355, 0.425):
            for group in range(4):
                colour, height = (
                    tuple((rng.uniform(80, 170) + rng.uniform(-40, 40, 3)).tolist()),
                    rng.uniform(0.03, 0.05),
                )
                for item in range(3):
                    _block(sheet, left + 0.006 + group * 0.053 + item * 0.017, shelf - height, 0.013, height, colour)
            _block(sheet, left, shelf, 0.22, 0.008, (190, 196, 200))
    _pave(sheet, rng, (162, 172, 178), 0.18, 0.86)


def _yard(sheet: Image, rng: np.random.Generator) -> None:
    _block(sheet, 0, 0, 1, WALL_FOOT, (48, 70, 52))
    for x, y, radius, light in rng.uniform((0, 0, 0.005, 0.6), (1, 0.24, 0.018, 1.35), (900, 4)).tolist():
        centre = (int(x * sheet.shape[1]), int(y * sheet.shape[0]))
        cv2.circle(sheet, centre, int(radius * sheet.shape[0]), shade((64, 108, 78), light), -1)
    for plank in range(50):
        _block(sheet, plank * 0.02, 0.2, 0.017, 0.25, shade((100, 126, 148), rng.uniform(0.85, 1.1)))
    for rail in (0.24, 0.39):
        _block(sheet, 0, rail, 1, 0.012, (78, 100, 120))
    _block(sheet, 0, WALL_FOOT, 1, 1, (126, 126, 124))
    _block(sheet, 0, WALL_FOOT, 1, 0.03, (156, 160, 160))
    for bay in np.arange(-1.6, 1.6, 0.55) + rng.uniform(0, 0.3):
        corners = [(bay, 0.43), (bay + 0.018, 0.43), (bay + 0.018, 0.66), (bay, 0.66)]
        _fill(sheet, [(0.5 + x * scale, HORIZON + (1 - HORIZON) * scale) for x, scale in corners], (186, 190, 190))
