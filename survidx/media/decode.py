"""Decode chosen spans of a video, going on past damage."""

import errno
import math
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import chain

import av
from av.video.codeccontext import VideoCodecContext

from survidx.media.container import kind_of, open_video
from survidx.media.damage import DamageLog, losses_at_the_ends
from survidx.media.frame_times import MAX_B_FRAMES, TICKS_PER_S, FrameTimes, stored_s
from survidx.media.packets import PacketReader, Timed
from survidx.media.picture import Picture
from survidx.media.retiming import packet_reader
from survidx.media.thinning import thinned
from survidx.records import Loss, Probe
from survidx.trouble import raise_if_out_of_memory

Span = tuple[float, float]
_REORDER_PACKETS = 8  # once this many packets in a row lie past a span, none of its frames is still to come
_MAX_HELD_BYTES = 32 << 20


def read_pictures(
    path: str,
    probe: Probe,
    spans: Sequence[Span],
    *,
    losses: list[Loss],
    keyframes_only: bool = False,
    step_s: float = 0.0,
    threads: int = 1,
) -> Generator[Picture, None, None]:
    """Yield the frames with `from_s <= time_s < to_s` for each of the sorted spans, in order of time.

    A span that reaches `probe.duration_s` runs to the file's real end. Damage within the spans is appended to
    `losses` when the iterator ends or is closed. Raises `UnreadableFileError` if the file can no longer be opened.
    Given `step_s`, frames may be left out which a caller who takes one every so many seconds would pass over.
    """
    wanted = [
        (round(from_s, 6), math.inf if to_s >= probe.duration_s - 1e-6 else round(to_s, 6))
        for from_s, to_s in spans
        if from_s < to_s
    ]
    if not wanted:
        return
    log = DamageLog()
    with open_video(path, probe.track) as (container, stream):
        codec = stream.codec_context
        # Threads over slices would hide damage.
        codec.thread_type, codec.thread_count = "FRAME", max(threads, 1)
        if keyframes_only and kind_of(container) == "mov" and not probe.reorders and not probe.timeline:
            stream.discard = av.stream.Discard.nonkey  # the other packets are not even read from the disk
        if keyframes_only:  # a fifth of the time, and no later frame is predicted from these
            codec.options = {"skip_loop_filter": "all"}
        reader = packet_reader(container, stream, probe)
        packets = (_keyframes if keyframes_only else _needed_packets)(reader, probe, wanted, log)
        if step_s and not probe.reorders:
            packets = thinned(packets, codec, wanted[0][0], step_s)
        ahead, last_s = deque(wanted), -math.inf
        try:
            for time_s, frame in _decode(codec, packets, probe, log):
                while ahead and time_s >= ahead[0][1]:
                    ahead.popleft()
                if ahead and time_s >= ahead[0][0] and time_s > last_s:
                    last_s = time_s
                    yield Picture(frame, time_s, probe.width, probe.height)
        finally:
            log.failed_s += reader.holes_s + reader.steps_back_s
            losses.extend(log.losses(path, probe, wanted))
    losses.extend(losses_at_the_ends(path, probe, wanted, None if keyframes_only else reader.at_s))


def lead_s(probe: Probe) -> float:
    """How much later than its packet's time a keyframe may be shown."""
    return MAX_B_FRAMES * probe.frame_s if probe.stamped_in_stored_order else 0.0


def in_shown_time(codec: VideoCodecContext, packets: Sequence[Timed], probe: Probe) -> list[Timed]:
    """Packets that are stamped in stored order, each with the time at which it is shown. That takes decoding them."""
    shown_s = {stored_s(frame): time_s for time_s, frame in _decode(codec, packets, probe, DamageLog())}
    spare_s = iter(sorted({timed.time_s for timed in packets} - set(shown_s.values())))  # for those without a frame
    return [Timed(shown_s[own_s] if own_s in shown_s else next(spare_s, own_s), packet) for own_s, packet in packets]


def _keyframes(reader: PacketReader, probe: Probe, spans: Sequence[Span], log: DamageLog) -> Iterator[Timed | None]:
    """The keyframes within the spans. None marks a break in the stream."""
    ahead = deque(spans)
    if reader.is_far_from(ahead[0][0]):
        reader.seek(ahead[0][0])
    for timed in reader:
        if not timed.packet.is_keyframe:
            continue
        log.keyframes_s.append(timed.time_s)
        while ahead and timed.time_s >= ahead[0][1]:
            ahead.popleft()
        if not ahead:
            return
        if timed.time_s >= ahead[0][0]:
            yield timed
            if probe.reorders:  # or the decoder would sort them by counters that mean nothing without the rest
                yield None
        elif reader.is_far_from(ahead[0][0]):
            yield None
            reader.seek(ahead[0][0])


def _needed_packets(
    reader: PacketReader, probe: Probe, spans: Sequence[Span], log: DamageLog
) -> Iterator[Timed | None]:
    """The packets of the spans, from the keyframe before each. None marks a break in the stream."""
    ahead = deque((from_s - lead_s(probe), to_s) for from_s, to_s in spans)
    held: list[Timed] = []  # since the last keyframe, and needed only if a span begins before the next
    held_bytes = past_end = 0
    if reader.is_far_from(ahead[0][0]):
        reader.seek(ahead[0][0])
    for timed in reader:
        time_s, packet = timed
        if packet.is_keyframe:
            log.keyframes_s.append(time_s)
        past_end = past_end + 1 if time_s >= ahead[0][1] else 0
        if past_end > (_REORDER_PACKETS if probe.reorders else 0):
            ahead.popleft()
            past_end = 0
            if not ahead:
                return
            if reader.is_far_from(ahead[0][0]):
                held, held_bytes = [], 0
                yield None
                reader.seek(ahead[0][0])
                continue
        if packet.is_keyframe and held and (time_s <= ahead[0][0] or not probe.reorders):
            held, held_bytes = [], 0
            yield None
        held.append(timed)
        held_bytes += packet.size
        if time_s >= ahead[0][0] or held_bytes > _MAX_HELD_BYTES:
            yield from held
            held, held_bytes = [], 0


def _decode(
    codec: VideoCodecContext, packets: Iterable[Timed | None], probe: Probe, log: DamageLog
) -> Iterator[tuple[float, av.VideoFrame]]:
    """Frames with their times. At each break the decoder is emptied and starts afresh."""
    if probe.reorders:  # or the decoder learns it by losing a frame
        codec.reorder_depth = max(codec.reorder_depth, 2)
    if codec.name == "hevc":  # or it drops, without a word, the frames whose references are lost
        codec.flags |= av.codec.context.Flags.output_corrupt
    times = FrameTimes(probe.stamped_in_stored_order)
    keyframe_s = math.inf  # the first since the break; frames before it lack their references, which is no damage
    for timed in chain(packets, [None]):
        if timed is not None:
            timed.packet.pts, timed.packet.dts = round(timed.time_s * TICKS_PER_S), None
            times.sent(timed.time_s)
            if timed.packet.is_keyframe:
                keyframe_s = min(keyframe_s, timed.time_s)
            if timed.packet.is_corrupt:
                log.doubted_s.append(timed.time_s)
        elif not times.pending_s and keyframe_s == math.inf:
            continue
        try:
            frames = codec.decode(None if timed is None else timed.packet)
        except av.FFmpegError as error:
            if error.errno == errno.EAGAIN and not codec.is_open:  # no room for its threads
                raise MemoryError from error
            raise_if_out_of_memory(error)
            frames = []
            if (failed_s := times.failed()) is not None and failed_s >= keyframe_s:
                log.failed_s.append(failed_s)
        for time_s, frame in times.timed(frames, are_last=timed is None):
            if frame.is_corrupt and time_s >= keyframe_s:
                raise_if_out_of_memory()
                log.failed_s.append(time_s)
            if not (frame.is_corrupt and codec.name == "hevc"):  # those are mostly grey
                yield time_s, frame
        if timed is None:
            codec.flush_buffers()
            times, keyframe_s = FrameTimes(probe.stamped_in_stored_order), math.inf
