"""Small pictures of one person, as the index stores them."""

from collections.abc import Iterable

import cv2
import numpy as np

from survidx.records import Image

MAX_CROPS = 12
CROP_HEIGHT_PX = 192  # as the default model for pretrained features takes them; the index grows with its square
_MAX_WIDTH_PX = 2 * CROP_HEIGHT_PX
_JPEG_QUALITY = 88
_GREY_CHROMA = 2.5  # in levels of 255; compression alone leaves about 1


def encode_crop(image_bgr: Image) -> bytes:
    return encode_jpeg(image_bgr, _MAX_WIDTH_PX, CROP_HEIGHT_PX)


def encode_jpeg(image_bgr: Image, max_width_px: float = np.inf, max_height_px: float = np.inf) -> bytes:
    """A JPEG of the same shape, shrunk if need be and never enlarged."""
    height, width = image_bgr.shape[:2]
    if (scale := min(max_height_px / height, max_width_px / width)) < 1:
        size = max(1, round(width * scale)), max(1, round(height * scale))
        image_bgr = np.asarray(cv2.resize(image_bgr, size, interpolation=cv2.INTER_AREA), np.uint8)
    options = [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    return cv2.imencode(".jpg", image_bgr, options)[1].tobytes()


def decode_crop(jpeg: bytes) -> Image:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR), np.uint8)


def has_colour(crops: Iterable[Image]) -> bool:
    """False where most of the pictures are grey or of one faint tint, as under infrared light."""
    coloured = [_is_coloured(crop) for crop in crops]
    return 2 * sum(coloured) >= len(coloured)


def _is_coloured(image_bgr: Image) -> bool:
    coarse = cv2.resize(image_bgr, (16, 24), interpolation=cv2.INTER_AREA)  # averages colour noise away
    chroma = cv2.cvtColor(coarse, cv2.COLOR_BGR2YCrCb).reshape(-1, 3)[:, 1:].astype(np.float32) - 128
    tint = np.clip(np.median(chroma, axis=0), -8, 8)
    return bool(np.percentile(np.linalg.norm(chroma - tint, axis=1), 97) > _GREY_CHROMA)
