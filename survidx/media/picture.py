"""A decoded frame, from which only what is asked for is converted to BGR."""

import re
from functools import cache, cached_property
from itertools import groupby
from typing import Any

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from survidx.records import Box, Image

_PLANAR = re.compile(r"(?:yuv[ja]?4\d\dp|gray)(?:(9|10|12|14|16)le)?")
_FULL_RANGE = 2  # FFmpeg's AVCOL_RANGE_JPEG
# Red's and blue's share of luma, by FFmpeg's number for the matrix. Untagged video is BT.601, as FFmpeg takes it.
_LUMA_SHARES = {1: (0.2126, 0.0722), 7: (0.212, 0.087), 9: (0.2627, 0.0593), 10: (0.2627, 0.0593)}
_BT601 = (0.299, 0.114)
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}

Plane = NDArray[Any]


class Picture:
    """One frame, upright and in square pixels. Its size is that of its file's first frame, whatever is stored."""

    def __init__(self, frame: av.VideoFrame, time_s: float, width: int, height: int) -> None:
        self._frame = frame
        self.time_s = time_s
        self.width = width
        self.height = height
        self.is_keyframe = bool(frame.key_frame)

    def small(self, width: int, height: int) -> Image:
        """The whole picture at this size, averaged over areas."""
        size = (height, width) if self._turns % 2 else (width, height)
        # Planes of one size are scaled together, which takes little longer than one of them.
        alike = groupby((_halve(plane, *size)[0] for plane in self._planes), np.shape)
        return self._upright(self._to_bgr([_shrink(cv2.merge(list(planes)), *size) for _, planes in alike]))

    def crop(self, box: Box, max_height: int) -> Image:
        """The part of `box` that lies in the picture (at least a pixel), scaled down if taller than `max_height`."""
        x, y, width, height = (int(value) for value in box)
        left, top = min(max(x, 0), self.width - 1), min(max(y, 0), self.height - 1)
        right, bottom = max(min(x + width, self.width), left + 1), max(min(y + height, self.height), top + 1)
        scale = min(1.0, max_height / (bottom - top))
        size = max(1, round((right - left) * scale)), max(1, round((bottom - top) * scale))
        x0, y0, x1, y1 = left / self.width, top / self.height, right / self.width, bottom / self.height
        for _ in range(self._turns):
            x0, y0, x1, y1 = 1 - y1, x0, 1 - y0, x1
        stored_size = size[::-1] if self._turns % 2 else size
        return self._upright(self._to_bgr([_sample(plane, x0, y0, x1, y1, *stored_size) for plane in self._planes]))

    @cached_property
    def _turns(self) -> int:
        return round(self._frame.rotation / 90) % 4

    @cached_property
    def _yuv(self) -> tuple[av.VideoFrame, int]:
        """The frame in planes, and their bits per sample."""
        if planar := _PLANAR.fullmatch(self._frame.format.name):
            return self._frame, int(planar[1] or 8)
        return self._frame.reformat(format="yuv444p", dst_colorspace="ITU601", dst_color_range="JPEG", threads=1), 8

    @cached_property
    def _planes(self) -> list[Plane]:
        frame, bits = self._yuv
        dtype = np.dtype(np.uint8 if bits == 8 else "<u2")
        planes = [
            np.ndarray((plane.height, plane.width), dtype, memoryview(plane), strides=(plane.line_size, dtype.itemsize))
            for plane in frame.planes[:3]
        ]
        # An interlaced frame is two moments; one of them alone has no combing.
        return [plane[::2] for plane in planes] if frame.interlaced_frame else planes

    def _to_bgr(self, planes: list[Plane]) -> Plane:
        frame, bits = self._yuv
        yuv = cv2.merge(planes) if len(planes) > 1 else planes[0]
        if bits > 8:
            yuv = cv2.convertScaleAbs(yuv, alpha=2.0 ** (8 - bits))
        if yuv.ndim == 2:
            yuv = cv2.merge([yuv, *[np.full_like(yuv, 128)] * 2])
        is_full = frame.color_range == _FULL_RANGE or frame.format.name.startswith("yuvj")
        is_full |= frame.color_range == 0 and frame.format.name.startswith("gray")
        return cv2.transform(yuv, _bgr_matrix(frame.colorspace, is_full))

    def _upright(self, image: Plane) -> Image:
        upright: Plane = cv2.rotate(image, _TURNS[self._turns]) if self._turns else image
        return upright


@cache
def _bgr_matrix(colorspace: int, is_full_range: bool) -> NDArray[np.float32]:
    """(3, 4): takes Y, U, V, 1 to B, G, R."""
    red, blue = _LUMA_SHARES.get(colorspace, _BT601)
    green, from_u, from_v = 1 - red - blue, 2 * (1 - blue), 2 * (1 - red)
    matrix = np.array([[1, from_u, 0], [1, -from_u * blue / green, -from_v * red / green], [1, 0, from_v]])
    if not is_full_range:
        matrix *= [255 / 219, 255 / 224, 255 / 224]
    black = np.array([0 if is_full_range else 16, 128, 128])
    return np.column_stack([matrix, -matrix @ black]).astype(np.float32)


def _halve(plane: Plane, width: float, height: float) -> tuple[Plane, int]:
    """Halve a plane for as long as it stays at least this large. Returns it and how many times smaller it is.

    OpenCV averages areas some ten times faster at exactly one half than at any other ratio.
    """
    factor = 1
    while plane.shape[1] >= 2 * width and plane.shape[0] >= 2 * height:
        rows, columns = plane.shape[0] // 2, plane.shape[1] // 2
        plane = cv2.resize(plane[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
        factor *= 2
    return plane, factor


def _shrink(plane: Plane, width: int, height: int) -> Plane:
    is_lopsided = plane.shape[1] > 2 * width or plane.shape[0] > 2 * height
    return cv2.resize(plane, (width, height), interpolation=cv2.INTER_AREA if is_lopsided else cv2.INTER_LINEAR)


def _sample(plane: Plane, x0: float, y0: float, x1: float, y1: float, width: int, height: int) -> Plane:
    """The region between these shares of a plane's sides, at this size; exact where it begins between samples."""
    rows, columns = plane.shape
    x0, x1, y0, y1 = x0 * columns, x1 * columns, y0 * rows, y1 * rows
    left, top = max(int(x0) - 1, 0), max(int(y0) - 1, 0)
    region = plane[top : int(y1) + 2, left : int(x1) + 2]
    step_x, step_y = (x1 - x0) / width, (y1 - y0) / height
    region, factor = _halve(region, max(region.shape[1] // step_x, 1), max(region.shape[0] // step_y, 1))
    to_source = np.array([[step_x, 0, x0 - left + step_x / 2], [0, step_y, y0 - top + step_y / 2]]) / factor
    to_source[:, 2] -= 0.5
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(region, to_source, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
