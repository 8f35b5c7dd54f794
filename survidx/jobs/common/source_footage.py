"""The footage around a clip or of a span of time, from those files that still hold what was indexed."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from survidx.errors import UnreadableFileError
from survidx.jobs.common.reading import OpenIndex
from survidx.media.probe import probe_again
from survidx.pipeline.scan.spans import BACK_TO_BACK_S
from survidx.records import Part, Probe, Recording
from survidx.render.text import length
from survidx.store.index import has_true_time

SHORTEST_PART_S = 0.02
NEXT_WITHIN_S = 60.0  # of a file's end, by their names, begins any file that carries it on


@dataclass(frozen=True)
class HeldFootage:
    """What the disks still hold of a clip or a span. Times are seconds from its start."""

    parts: tuple[Part, ...]
    lost: tuple[str, ...]  # for each missing file, those of the margins aside: its path and the cause

    def between(self, from_s: float, to_s: float) -> list[Part]:
        cuts = (
            _cut(part.path, part.probe, part.at_s - part.from_s, part.to_s, max(from_s, part.at_s), to_s)
            for part in self.parts
        )
        return [part for part in cuts if part]


class SourceFootage:
    """One index's video files. Each is checked against the index once, when it is first needed."""

    def __init__(self, opened: OpenIndex) -> None:
        self._opened = opened
        self._recording = cache(opened.recording)
        self._probe = cache(probe_again)
        self._next = np.asarray(opened.arrays["next_recording"][:])

    def around(self, row: int, margin_s: float, longest_s: float = np.inf) -> HeldFootage:
        """The clip, or its first `longest_s`, with a margin on each side. No parts if all of the clip is gone."""
        length_s = min(float(self._opened.clips["duration_s"][row]), longest_s)
        return self._held(self._files(row, -margin_s, length_s + margin_s), length_s, margin_s)

    def during(self, camera: int, from_utc_s: float, to_utc_s: float) -> HeldFootage:
        """What a camera has of that time."""
        numbers = self._overlapping(camera, from_utc_s, to_utc_s)
        begins_s = (self._opened.placements["from_utc_s"][numbers] - from_utc_s).tolist()
        return self._held(zip(map(self._recording, numbers.tolist()), begins_s, strict=True), to_utc_s - from_utc_s, 0)

    def cameras(self) -> list[int]:
        """The cameras that have, or had, video."""
        return [camera for camera in np.unique(self._opened.placements["camera"]).tolist() if camera >= 0]

    def is_guessed(self, camera: int, from_utc_s: float, to_utc_s: float) -> bool:
        """Whether a file of that span has a guessed time. In a gap, any of the camera's files might belong there."""
        files, numbers = self._opened.placements, self._overlapping(camera, from_utc_s, to_utc_s)
        return not has_true_time(files["time_source"][numbers if len(numbers) else files["camera"] == camera]).all()

    def _overlapping(self, camera: int, from_utc_s: float, to_utc_s: float) -> NDArray[np.intp]:
        """The numbers of the camera's recordings of that span, in order of time."""
        files = self._opened.placements
        overlaps = (files["from_utc_s"] < to_utc_s) & (files["to_utc_s"] > from_utc_s)
        numbers = np.flatnonzero(overlaps & (files["camera"] == camera))
        return numbers[np.argsort(files["from_utc_s"][numbers], kind="stable")]

    def _held(self, files: Iterable[tuple[Recording, float]], length_s: float, margin_s: float) -> HeldFootage:
        """What these files, each with the time of its first frame, still hold from 0 to `length_s` and the margins."""
        parts, lost, shows_any, reached_s = [], [], False, -np.inf
        for recording, named_s in files:
            file_s = recording.probe.duration_s
            # A slight overlap is the rounding of names: cutting it off would lose frames.
            begins_s = max(named_s, reached_s) if reached_s - named_s <= BACK_TO_BACK_S else named_s
            is_own = begins_s <= max(length_s - SHORTEST_PART_S, 0) and begins_s + file_s > 0
            try:
                now = self._probe(recording)
            except UnreadableFileError as error:
                lost += [str(error)] * is_own
                continue
            held_s = min(file_s, now.duration_s)
            if part := _cut(recording.path, now, begins_s, held_s, max(-margin_s, reached_s), length_s + margin_s):
                parts.append(part)
            if (twice_s := min(reached_s, begins_s + held_s, length_s) - max(begins_s, 0)) > BACK_TO_BACK_S:
                lost.append(f"{recording.path}: {length(twice_s)} of it is left out, as another file has the same time")
            shows_any |= is_own and begins_s + now.duration_s > 0
            if is_own and now.duration_s < min(file_s, length_s - begins_s) - SHORTEST_PART_S:
                lost.append(f"{recording.path}: it has been cut short since it was indexed")
            reached_s = max(reached_s, begins_s + held_s)
        return HeldFootage(tuple(parts) if shows_any else (), tuple(lost))

    def _files(self, row: int, from_s: float, to_s: float) -> list[tuple[Recording, float]]:
        """The back-to-back files of that span, each with the time of its first frame."""
        number, begins_s = int(self._opened.clips["recording"][row]), -float(self._opened.clips["offset_s"][row])
        while begins_s > from_s and len(earlier := np.flatnonzero(self._next == number)):
            number = int(earlier[0])
            begins_s -= self._recording(number).probe.duration_s
        files = []
        while number >= 0 and begins_s < to_s:
            files.append((self._recording(number), begins_s))
            begins_s += self._recording(number).probe.duration_s
            is_cut_off = self._next[number] < 0 and begins_s < self._opened.clips["duration_s"][row]
            number = self._followed_by(row, number) if is_cut_off else int(self._next[number])
        return files

    def _followed_by(self, row: int, number: int) -> int:
        """Which file follows which, read from the stretches, as the index links only files that still exist."""
        slots = (
            slot for segment, track, _ in self._opened.pieces(row) for slot in segment.stretch_of(track).head.slots
        )
        after = dict(pairwise(dict.fromkeys(slot.recording_id for slot in slots))).get(self._recording(number).id)
        files = self._opened.placements
        near = np.flatnonzero(abs(files["from_utc_s"] - files["to_utc_s"][number]) < NEXT_WITHIN_S).tolist()
        return next((other for other in near if self._recording(other).id == after), -1)


def _cut(path: str, probed: Probe, begins_s: float, file_s: float, from_s: float, to_s: float) -> Part | None:
    """What a file whose first frame is at `begins_s` holds of a span."""
    first_s, last_s = max(from_s - begins_s, 0), min(to_s - begins_s, file_s)
    return Part(path, probed, first_s, last_s, begins_s + first_s) if last_s - first_s >= SHORTEST_PART_S else None
