"""Frames to a video file, the same bytes every time."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import cv2

from .canvas import Image


def write_video(
    path: str | Path,
    frames: Iterable[Image],
    *,
    fps: float = 10,
    codec: str = "libx264",
    keyframe_s: float = 2.0,
    container: str | None = None,
    container_options: Mapping[str, str] | None = None,
    codec_options: Mapping[str, str] | None = None,
    metadata: Mapping[str, str] | None = None,
    pixel_format: str | None = None,
) -> Path:
    """Encode frames of even width and height, making the folder if need be.

    `container` is FFmpeg's name for the format, such as "mpegts"; by default the suffix decides.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    remaining = iter(frames)
    first = next(remaining)
    muxing = {"fflags": "+bitexact", **(container_options or {})}
    with av.open(str(path.absolute()), "w", format=container, container_options=muxing) as output:
        output.metadata.update(metadata or {})
        options = _quick_options(codec, max(1, round(keyframe_s * fps))) | dict(codec_options or {})
        stream = output.add_stream(codec, rate=Fraction(fps).limit_denominator(1001), options=options)
        stream.height, stream.width = first.shape[:2]
        stream.pix_fmt = pixel_format or ("yuvj420p" if codec == "mjpeg" else "yuv420p")
        stream.codec_context.thread_count = 1
        for number, bgr in enumerate(chain([first], remaining)):
            frame = av.VideoFrame.from_ndarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420), format="yuv420p")
            frame.pts = number
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path


def _quick_options(codec: str, keyframe_interval: int) -> dict[str, str]:
    """Fast, good enough, and with keyframes at fixed intervals as a recorder has them."""
    fixed = {"g": str(keyframe_interval), "keyint_min": str(keyframe_interval)}
    if codec in ("libx264", "h264"):
        return fixed | {"preset": "ultrafast", "crf": "23", "sc_threshold": "0"}
    if codec in ("libx265", "hevc"):
        quiet = "log-level=none:scenecut=0:open-gop=0:bframes=0:pools=none:frame-threads=1"
        return fixed | {"preset": "ultrafast", "crf": "23", "x265-params": quiet}
    if codec.startswith(("libvpx", "vp")):
        return fixed | {"deadline": "realtime", "cpu-used": "8", "b": "1M"}
    return fixed | {"qmin": "3", "qmax": "4", "sc_threshold": "1000000000"}
