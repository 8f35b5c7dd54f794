"""Masks and tracks drawn over a picture, for tuning."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from survidx.records import Image, MotionSettings, Track
from survidx.vision import boxes
from survidx.vision.detections import Detection

_MOTION_BGR = (255, 0, 255)
_DETECTED_BGR = (60, 60, 255)
_TRACK_BGR = [(0, 255, 255), (0, 255, 0), (255, 255, 0), (0, 140, 255), (255, 160, 80), (255, 255, 255)]


def draw_masks(image: Image, mask: NDArray[Any], settings: MotionSettings) -> Image:
    """Tint what moves, hatch what is ignored, and show the smallest height as a bar at the lower left."""
    rows, columns = image.shape[:2]
    drawn = image.copy()
    moving = cv2.resize(mask, (columns, rows), interpolation=cv2.INTER_NEAREST) > 0
    drawn[moving] = 0.6 * drawn[moving] + 0.4 * np.array(_MOTION_BGR)
    for x, y, w, h in settings.ignore:
        area = drawn[boxes.window((x * columns, y * rows, (x + w) * columns, (y + h) * rows))]
        area //= 2
        area[np.indices(area.shape[:2]).sum(axis=0) % 12 == 0] = 200
    top = rows - 6 - round(settings.min_height * rows)
    for thickness, level in (5, 0), (3, 255):
        cv2.line(drawn, (8, top), (8, rows - 6), (level, level, level), thickness)
    return drawn


def draw_tracks(image: Image, tracks: Sequence[Track], time_s: float, scale: float) -> None:
    """Add the box, number, label and trail of each track in view. `scale` takes their pixels to the image's."""
    for number, track in enumerate(tracks):
        times_s, rects = track.boxes[:, 0], track.boxes[:, 1:] * scale
        if not times_s[0] - 1e-3 <= time_s <= times_s[-1] + 1e-3:
            continue
        colour = _TRACK_BGR[number % len(_TRACK_BGR)]
        x, y, w, h = map(round, (scale * boxes.boxes_at(track.boxes, time_s)).tolist())
        feet = (rects[:, :2] + rects[:, 2:] * (0.5, 1))[times_s <= time_s + 1e-3]
        cv2.polylines(image, [feet.round().astype(np.int32)], False, colour, 1, cv2.LINE_AA)
        cv2.rectangle(image, (x, y), (x + w, y + h), colour, 2)
        _write(image, f"{number + 1} {track.label or ('person' if track.is_person else 'other')}", x, y - 5, colour)
    _write(image, f"{int(time_s // 60)}:{time_s % 60:04.1f}", 18, len(image) - 8, (255, 255, 255))


def draw_detections(image: Image, detections: Sequence[Detection], size: boxes.Size) -> None:
    """Add a thin red box and the confidence of each, from a working picture of this size."""
    for detection in detections:
        x, y, w, h = boxes.to_box(detection.rect, size, (image.shape[1], image.shape[0]))
        cv2.rectangle(image, (x, y), (x + w, y + h), _DETECTED_BGR, 1)
        _write(image, f"{detection.confidence:.2f}", x + 2, y + h - 4, _DETECTED_BGR)


def contact_sheet(images: Sequence[Image], per_row: int) -> Image:
    cells = [*images, *[np.zeros_like(images[0])] * (-len(images) % per_row)]
    return np.vstack([np.hstack(cells[start : start + per_row]) for start in range(0, len(cells), per_row)])


def _write(image: Image, text: str, x: int, y: int, colour: tuple[int, int, int]) -> None:
    for offset, ink in (1, (0, 0, 0)), (0, colour):
        cv2.putText(image, text, (x + offset, max(y, 14) + offset), cv2.FONT_HERSHEY_SIMPLEX, 0.5, ink, 1, cv2.LINE_AA)
