"""Find a video's length, size and clock, decoding only its first picture."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, islice, pairwise
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from survidx.errors import UnreadableFileError
from survidx.media.container import INDEXED_KINDS, kind_of, open_video
from survidx.media.growth import still_holds
from survidx.media.length import measure_ending, measure_whole, reckon, spacing_s
from survidx.media.naming import named_length_s
from survidx.media.packets import demux, timestamp
from survidx.media.survey import Survey
from survidx.media.tracks import choose_track
from survidx.records import PROBE_REVISION, Probe, Recording
from survidx.trouble import raise_if_out_of_memory

_SAMPLE_PACKETS = 48
_MAX_BLIND_PACKETS = 20_000
_RAW = frozenset({"h264", "hevc", "m4v", "mpegvideo", "mjpeg"})
_DEFAULT_FRAME_S = 0.04  # FFmpeg's too, for a raw stream that states no rate
_FRAME_RANGE_S = (1 / 61, 2.0)


def probe(path: str) -> Probe:
    """Describe a video file. Raises `UnreadableFileError` if it holds no picture that can be decoded."""
    with open_video(path) as (container, largest):
        stream, unread_tracks = choose_track(path, container)
        track = None if stream is largest else stream.index
        found = replace(_from_opening(path, container, stream), track=track, unread_tracks=unread_tracks)
        survey = Survey(container, stream, found, named_length_s(path))
        whole = measure_ending(path, container, stream, found) if found.is_indexed else None
        if whole and survey.is_cleared_by_index(stream, whole):
            return whole
    if found.rate_is_guessed:
        return _measure_raw(path, found)
    if whole:
        reckon(path, found, survey.add)
    return survey.applied_to(whole or measure_whole(path, found, survey.add))


def probe_again(recording: Recording) -> Probe:
    """The file's present probe if it still holds the indexed footage. Recorders reuse names, and files grow."""
    try:
        status = os.stat(recording.path)
    except OSError as error:
        is_gone = isinstance(error, FileNotFoundError | NotADirectoryError)
        cause = "the video is gone" if is_gone else f"the video cannot be opened ({error.strerror})"
        raise UnreadableFileError(recording.path, f"{cause}; if it was moved, run `survidx reindex`") from None
    is_untouched = (status.st_size, status.st_mtime_ns) == (recording.size_bytes, recording.mtime_ns)
    # Probing can mean reading all of the file.
    if is_untouched and _opening_of(recording.path, recording.probe.track) == recording.probe.opening:
        return recording.probe
    now = probe(recording.path)
    is_rewritten = recording.middle and not still_holds(recording, recording.path, now, status.st_mtime_ns)
    if is_rewritten or now.opening != recording.probe.opening:
        raise UnreadableFileError(recording.path, "the video has been overwritten by other footage")
    return now


def _opening_of(path: str, track: int | None) -> str:
    """The file's `Probe.opening`, for which only its start is read."""
    with open_video(path, track) as (container, stream):
        return next(map(_hash, demux(container, stream)), "")


def _hash(packet: "av.Packet[Any]") -> str:
    return hashlib.sha256(bytes(packet)).hexdigest()[:32]


def _measure_raw(path: str, found: Probe) -> Probe:
    whole = measure_whole(path, found)
    if whole.frame_s == _DEFAULT_FRAME_S and (length_s := named_length_s(path)):
        frame_s = length_s / whole.duration_s * whole.frame_s
        if abs(length_s - whole.duration_s) > 2 and _FRAME_RANGE_S[0] < frame_s <= _FRAME_RANGE_S[1]:
            return measure_whole(path, replace(found, frame_s=frame_s))
    return whole


def _from_opening(path: str, container: InputContainer, stream: VideoStream) -> Probe:
    packets = demux(container, stream)
    opening = list(islice(packets, _SAMPLE_PACKETS))
    frame, blind_count = _first_frame(path, stream, chain(opening, islice(packets, _MAX_BLIND_PACKETS)))
    kind, tick_s = kind_of(container), float(stream.time_base or 0)
    shown = [packet for packet in opening if not packet.is_discard] or opening
    shown_stamps = [packet.pts for packet in shown if packet.pts is not None]
    out_of_order = any(later < earlier for earlier, later in pairwise(shown_stamps)) and kind != "dhav"
    reorders = stream.codec_context.has_b_frames or out_of_order
    stored_order = reorders and (kind in {"avi", "asf", "dhav", "hxvs", *_RAW} or len(shown_stamps) < len(shown))
    stamps = [None if kind in _RAW else timestamp(packet, kind, stored_order) for packet in shown]
    stamps_s = [None if stamp is None else stamp * tick_s for stamp in stamps]
    origin_s = min((stamp_s for stamp_s in stamps_s if stamp_s is not None), default=0.0)
    stated_s = (opening[-1].duration or 0) * tick_s
    frame_s = spacing_s(stamps_s) or (
        stated_s if _FRAME_RANGE_S[0] < stated_s <= _FRAME_RANGE_S[1] else _DEFAULT_FRAME_S
    )
    width, height = _upright_size(frame, stream)
    return Probe(
        duration_s=0.0,
        width=width,
        height=height,
        clock_s=origin_s if kind == "dhav" else _creation_time_s(container, stream),
        clock_is_utc=kind != "dhav",
        rate_is_guessed=kind in _RAW,
        origin_s=origin_s,
        frame_s=round(frame_s, 12),
        reorders=reorders,
        stamped_in_stored_order=stored_order,
        blind_s=0.0 if opening[0].is_discard else round(blind_count * frame_s, 6),
        is_indexed=kind in INDEXED_KINDS,
        revision=PROBE_REVISION,
        opening=_hash(opening[0]),
    )


def _first_frame(path: str, stream: VideoStream, packets: Iterable["av.Packet[Any]"]) -> tuple[av.VideoFrame, int]:
    """The first picture, which alone tells the true size and rotation, and the number of packets before it."""
    codec = stream.codec_context
    codec.thread_count = 1
    for place, packet in enumerate(packets):
        try:
            frames = codec.decode(packet)
            if packet.is_keyframe and not frames:  # a decoder that reorders would wait for more
                frames = codec.decode(None)
                codec.flush_buffers()
        except av.FFmpegError as error:
            raise_if_out_of_memory(error)
            codec.flush_buffers()
            continue
        if frames:
            return frames[0], place
    raise UnreadableFileError(path, "holds no picture that can be decoded; export it again, without encryption")


def _upright_size(frame: av.VideoFrame, stream: VideoStream) -> tuple[int, int]:
    aspect = stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1
    width = max(1, round(frame.width * aspect)) if 0.2 <= aspect <= 5 else frame.width
    return (frame.height, width) if round(frame.rotation / 90) % 2 else (width, frame.height)


def _creation_time_s(container: InputContainer, stream: VideoStream) -> float | None:
    text = container.metadata.get("creation_time") or stream.metadata.get("creation_time") or ""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    # Clocks that were never set say 1904, 1970 or New Year 2000.
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if 2000 < moment.year < 2100 else None
