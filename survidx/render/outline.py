"""The outline around a clip's person in a frame of video."""

import cv2
import numpy as np
from numpy.typing import NDArray

from survidx.records import Image
from survidx.vision.boxes import boxes_at

_OUTLINE_BGR, _SHADOW_BGR = (40, 220, 255), (0, 0, 0)
_ROOM = 0.06  # around the box, as a share of its height, so that the line hides nothing of the person
_LINGER_S = 0.1


def outline(image: Image, boxes: NDArray[np.float64], time_s: float, scale: float) -> None:
    """Draw where the clip's `boxes` put the person at `time_s`. `scale` takes their pixels to the image's."""
    if not boxes[0, 0] - _LINGER_S <= time_s <= boxes[-1, 0] + _LINGER_S:
        return
    x, y, width, height = (scale * boxes_at(boxes, time_s)).tolist()
    room, line_px = _ROOM * height, max(1, round(len(image) / 360))
    corners = (round(x - room), round(y - room)), (round(x + width + room), round(y + height + room))
    for colour, thickness in (_SHADOW_BGR, line_px + 3), (_OUTLINE_BGR, line_px + 1):
        cv2.rectangle(image, *corners, colour, thickness)
