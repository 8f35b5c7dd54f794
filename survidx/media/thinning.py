"""Spare the decoder the frames just before a keyframe, which nothing is predicted from, unless they are wanted."""

from collections.abc import Iterable, Iterator

from av.video.codeccontext import VideoCodecContext

from survidx.media.packets import Timed

# By codec: the shift and mask that give a NAL unit's type, and the types of an IDR picture.
_IDR = {"h264": (0, 0x1F, {5}), "hevc": (1, 0x3F, {19, 20})}


def thinned(
    packets: Iterable[Timed | None], codec: VideoCodecContext, from_s: float, step_s: float
) -> Iterator[Timed | None]:
    """Yield the packets that it takes to decode a frame every `step_s`, and all keyframes. They must not reorder."""
    held: list[Timed] = []  # since the last frame that was due
    due_s = from_s
    for timed in packets:
        if timed and timed.time_s < due_s and not timed.packet.is_keyframe:
            held.append(timed)
            continue
        if not (held and timed and _is_idr(timed, codec)):
            yield from held
        held = []
        if timed and timed.time_s >= due_s:
            due_s = timed.time_s + step_s
        yield timed
    yield from held


def _is_idr(timed: Timed, codec: VideoCodecContext) -> bool:
    """Whether decoding starts afresh here. Other keyframes may only begin to refresh the picture, strip by strip."""
    if not timed.packet.is_keyframe or codec.name not in _IDR:
        return False
    shift, mask, types = _IDR[codec.name]
    has_lengths = (codec.extradata or b"").startswith(b"\1")
    return any(byte >> shift & mask in types for byte in _first_bytes(bytes(timed.packet), has_lengths))


def _first_bytes(data: bytes, has_lengths: bool) -> Iterator[int]:
    """Yield the first byte of each NAL unit. Units follow their length in four bytes, or else a start code."""
    if has_lengths:
        at = 0
        while at + 4 < len(data):
            yield data[at + 4]
            at += 4 + int.from_bytes(data[at : at + 4])
    else:
        yield from (unit[0] for unit in data.split(b"\0\0\1")[1:] if unit)
