"""Find a video's length, size and clock, decoding only its first picture."""

import statistics
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice, pairwise
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from survidx.errors import UnreadableFileError
from survidx.media.container import kind_of, open_video
from survidx.media.packets import INDEXED, PacketReader, Timed, demux, timestamp
from survidx.records import Probe

SEEK_POINT_EVERY_S = 60.0
_SETTLING_S = 5.0  # after a jump to a byte, timestamps can be trusted again this much later
_SAMPLE_PACKETS = 48
_RAW = frozenset({"h264", "hevc", "m4v", "mpegvideo", "mjpeg"})
_DEFAULT_FRAME_S = 0.04
_CUT_SHORT = "the file is cut short; copy or export it again"


def probe(path: str) -> Probe:
    """Describe a video file. Raises `UnreadableFileError` if it holds no picture that can be decoded."""
    with open_video(path) as (container, stream):
        opening = list(islice(demux(container, stream), _SAMPLE_PACKETS))
        found = _from_opening(path, container, stream, opening)
        if kind_of(container) in INDEXED and (whole := _from_ending(container, stream, found)):
            return whole
    with open_video(path) as (container, stream):
        return _measured(container, stream, found, PacketReader(container, stream, found))


def _from_opening(
    path: str, container: InputContainer, stream: VideoStream, opening: Sequence["av.Packet[Any]"]
) -> Probe:
    frame = _first_frame(container, stream, opening)
    if frame is None:
        raise UnreadableFileError(path, "holds no picture that can be decoded; export it again, without encryption")
    kind, tick_s = kind_of(container), float(stream.time_base or 0)
    shown = [packet for packet in opening if not packet.is_discard] or opening
    shown_stamps = [packet.pts for packet in shown if packet.pts is not None]
    out_of_order = any(later < earlier for earlier, later in pairwise(shown_stamps)) and kind != "dhav"
    reorders = stream.codec_context.has_b_frames or out_of_order
    stored_order = reorders and (kind in {"avi", "asf", "dhav", "hxvs", *_RAW} or len(shown_stamps) < len(shown))
    stamps = [None if kind in _RAW else timestamp(packet, stored_order) for packet in shown]
    stamps_s = [None if stamp is None else stamp * tick_s for stamp in stamps]
    origin_s = min((stamp_s for stamp_s in stamps_s if stamp_s is not None), default=0.0)
    stated_s = (opening[-1].duration or 0) * tick_s
    width, height = _upright_size(frame, stream)
    return Probe(
        duration_s=0.0,
        width=width,
        height=height,
        clock_s=origin_s if kind == "dhav" else _creation_time_s(container, stream),
        clock_is_utc=kind != "dhav",
        rate_is_guessed=kind in _RAW,
        origin_s=origin_s,
        frame_s=round(_spacing_s(stamps_s) or (stated_s if 1 / 121 < stated_s <= 2 else _DEFAULT_FRAME_S), 6),
        reorders=reorders,
        stamped_in_stored_order=stored_order,
    )


def _first_frame(
    container: InputContainer, stream: VideoStream, opening: Sequence["av.Packet[Any]"]
) -> av.VideoFrame | None:
    codec = stream.codec_context
    codec.thread_count = 1
    for packets in opening, islice(demux(container, stream), 10_000):
        for packet in packets:
            try:
                if frames := codec.decode(packet):
                    return frames[0]
            except av.FFmpegError:
                continue
    try:
        return next(iter(codec.decode(None)), None)
    except av.FFmpegError:
        return None


def _upright_size(frame: av.VideoFrame, stream: VideoStream) -> tuple[int, int]:
    aspect = stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1
    width = max(1, round(frame.width * aspect)) if 0.2 <= aspect <= 5 else frame.width
    return (frame.height, width) if round(frame.rotation / 90) % 2 else (width, frame.height)


def _spacing_s(times_s: Sequence[float | None]) -> float | None:
    """The usual time from one frame to the next, where some frames may have no time."""
    known = [(place, time_s) for place, time_s in enumerate(times_s) if time_s is not None]
    ordered = zip((place for place, _ in known), sorted(time_s for _, time_s in known), strict=True)
    steps = [(t1 - t0) / (n1 - n0) for (n0, t0), (n1, t1) in pairwise(ordered) if t1 - t0 > 1e-4]
    return statistics.median_low(steps) if steps else None


def _creation_time_s(container: InputContainer, stream: VideoStream) -> float | None:
    text = container.metadata.get("creation_time") or stream.metadata.get("creation_time") or ""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    # Clocks that were never set say 1904, 1970 or New Year 2000.
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if 2000 < moment.year < 2100 else None


def _from_ending(container: InputContainer, stream: VideoStream, found: Probe) -> Probe | None:
    """Measure from the last keyframe on. None if the index does not lead there."""
    promised_s = _promised_s(container, stream, found)
    try:
        container.seek(int((found.origin_s + promised_s) / (stream.time_base or 1)), stream=stream)
    except (av.FFmpegError, OverflowError):
        return None
    measured = _measured(container, stream, found, PacketReader(container, stream, found))
    return measured if measured.duration_s else None


def _promised_s(container: InputContainer, stream: VideoStream, found: Probe) -> float:
    """The length of the video by its header, or 0."""
    kind, tick_s = kind_of(container), float(stream.time_base or 0)
    if kind == "avi":
        return stream.frames * tick_s
    if kind == "mov" and (index := stream.index_entries):
        return max(0.0, index[-1].timestamp * tick_s - found.origin_s + found.frame_s)
    if kind in INDEXED:
        return max(0.0, (container.duration or 0) / av.time_base - found.origin_s)
    return 0.0


def _measured(container: InputContainer, stream: VideoStream, found: Probe, packets: Iterable[Timed]) -> Probe:
    """Complete a probe from packets that run to the file's end."""
    kind, promised_s = kind_of(container), _promised_s(container, stream, found)
    last_times_s: deque[float] = deque(maxlen=_SAMPLE_PACKETS)
    points: list[tuple[float, int]] = []
    point_s, keyframe_s, ends_torn = 0.0, 0.0, False
    for time_s, packet in packets:
        ends_torn = packet.is_corrupt
        if not packet.is_discard:
            last_times_s.append(time_s)
        is_due = time_s >= point_s + SEEK_POINT_EVERY_S and keyframe_s >= point_s + _SETTLING_S
        if is_due and _can_resume_at(kind, packet):
            point_s = time_s
            points.append((time_s, packet.pos or 0))
        if packet.is_keyframe:
            keyframe_s = time_s
    if not last_times_s:
        return found
    duration_s = round(max(last_times_s) + (_spacing_s(list(last_times_s)[-9:]) or found.frame_s), 6)
    missing_s = promised_s - duration_s
    is_cut = ends_torn or missing_s > max(1.0, 3 * found.frame_s)
    return replace(
        found,
        duration_s=duration_s,
        seek_points=tuple(points),
        damage=_CUT_SHORT if is_cut else "",
        missing_s=round(max(missing_s, 0.0), 6) if is_cut else 0.0,
    )


def _can_resume_at(kind: str, packet: "av.Packet[Any]") -> bool:
    if kind in INDEXED or packet.pos is None:
        return False
    if kind == "dhav":  # only a second's first frame gets the same timestamp wherever reading began
        return (packet.pts or 0) % 1000 == 0
    return kind in _RAW or packet.pts is not None
