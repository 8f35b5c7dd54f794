"""Write H.264 MP4 files that play anywhere."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import chain

import av
import cv2
import numpy as np
from av.container import OutputContainer

from survidx.errors import SurvidxError
from survidx.records import Image
from survidx.system import patiently
from survidx.trouble import unwritable

_TICK = Fraction(1, 90_000)
_BT709, _LIMITED_RANGE = 1, 1  # FFmpeg's numbers


def write_video(path: str, frames_bgr: Iterable[Image], fps: float) -> None:
    """Write frames at a steady rate."""
    write_timed(path, ((number / fps, frame) for number, frame in enumerate(frames_bgr)), fps)


def write_timed(path: str, frames: Iterable[tuple[float, Image]], fps: float) -> None:
    """Write (seconds, BGR image) pairs in rising order of time. `fps` is the usual rate.

    All frames take the first one's size, made even as H.264 demands. The file appears only once it is complete.
    """
    frames = iter(frames)
    if (first := next(frames, None)) is None:
        raise SurvidxError(f"{path}: there is no picture to write; choose a time that has footage")
    height, width = (side + side % 2 for side in first[1].shape[:2])
    with create(path, "mp4") as out:
        # Without B-frames a file begins at time zero in every player, and each frame keeps its length.
        options = {"preset": "veryfast", "crf": "20", "bf": "0", "g": str(max(1, round(2 * fps)))}
        stream = out.add_stream("libx264", rate=Fraction(fps).limit_denominator(1001), options=options)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt, codec.time_base = width, height, "yuv420p", _TICK
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range, codec.thread_count = _LIMITED_RANGE, 2  # fixed, as x264's output depends on it
        converter, last_pts = av.video.reformatter.VideoReformatter(), -1
        for time_s, image in chain([first], frames):
            source = av.VideoFrame.from_ndarray(_fitted(image, width, height), format="bgr24")
            frame = converter.reformat(source, format="yuv420p", dst_colorspace=_BT709, dst_color_range=_LIMITED_RANGE)
            last_pts = max(round(time_s / _TICK), last_pts + 1)
            frame.pts, frame.time_base, frame.duration = last_pts, _TICK, round(1 / fps / _TICK)
            out.mux(stream.encode(frame))
        out.mux(stream.encode())


@contextmanager
def create(path: str, muxer: str) -> Iterator[OutputContainer]:
    """A container that is written aside, and takes the place of `path` if all goes well."""
    folder, name = os.path.split(os.path.abspath(path))
    aside = os.path.join(folder, f".{name[:40]}.{os.urandom(4).hex()}.part")
    try:
        options = {"movflags": "+faststart"} if muxer in {"mp4", "mov"} else {}
        with av.open(aside, "w", format=muxer, container_options={"fflags": "+bitexact", **options}) as out:
            yield out
        patiently(os.replace, aside, path)
    except OSError as error:
        raise unwritable(path, error) from None
    finally:
        with suppress(OSError):
            os.remove(aside)


def _fitted(image: Image, width: int, height: int) -> Image:
    spare_y, spare_x = height - image.shape[0], width - image.shape[1]
    if {spare_y, spare_x} <= {0, 1}:
        return np.pad(image, ((0, spare_y), (0, spare_x), (0, 0)), mode="edge")
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
