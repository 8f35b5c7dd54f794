"""Segments: finished stretches with their tracks' boxes and crops. Written once, named by their SHA-256."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from survidx.records import Label, Recording
from survidx.store.files import write_atomically
from survidx.store.folder import IndexFolder
from survidx.store.hdf5 import StoredFile, bounds_of, pack_blobs, pack_json, to_hdf5
from survidx.store.recordings import recording_from_json, recording_to_json


class Slot(NamedTuple):
    """The seconds of one recording that a stretch reads: a `Part` that names its file by id, which survives a move."""

    recording_id: str
    from_s: float
    to_s: float
    at_s: float

    @property
    def end_s(self) -> float:
        """Where the slot ends on the stretch's time axis."""
        return self.at_s + self.to_s - self.from_s


class Damage(NamedTuple):
    """Seconds of a recording that could not be decoded, and why."""

    recording_id: str
    from_s: float
    to_s: float
    cause: str


class Division(NamedTuple):
    """What a track that is a part of a split one remembers, so that the parts can be joined again."""

    whole_id: str
    from_split: int | None  # the number of the lesson at whose moment it begins
    to_split: int | None
    crop_ranks: Sequence[int]  # each crop's place among the whole's; none if they were cut from the video for this part


class TrackHead(NamedTuple):
    """All of a track but its boxes and crops. Times are on the stretch's axis."""

    id: str
    start_s: float
    end_s: float
    crop_count: int
    is_person: bool
    has_colour: bool
    label: Label | None = None
    division: Division | None = None

    @property
    def whole_id(self) -> str:
        """The id of the track as it was extracted."""
        return self.division.whole_id if self.division else self.id

    @property
    def from_split(self) -> int | None:
        return self.division.from_split if self.division else None

    @property
    def to_split(self) -> int | None:
        return self.division.to_split if self.division else None

    @property
    def splits(self) -> set[int]:
        """The numbers of the splits at its ends."""
        return {number for number in (self.from_split, self.to_split) if number is not None}


@dataclass(frozen=True, slots=True)
class StretchHead:
    """All of a stretch but its boxes, crops and backdrop."""

    key: str  # of its own footage, and of how that was extracted
    slots: tuple[Slot, ...]  # the lead-in first
    tracks: tuple[TrackHead, ...] = ()
    side_by_side: tuple[tuple[int, int], ...] = ()
    damage: tuple[Damage, ...] = ()
    skimmed_s: float = 0.0
    has_backdrop: bool = False
    generation: int = 0  # each `reindex --full` begins the next
    folded_from: str = ""  # once slots of overwritten files are dropped: which extraction it was before
    detector: str = ""  # the checksum of the model that found its tracks, if one did
    expired_s: tuple[float, float] | None = None  # the latest start, and end, of the tracks that retention removed
    is_retimed: bool = False  # a file's timestamps or first track were not taken as they are

    @property
    def own_slots(self) -> list[Slot]:
        """The slots after the lead-in."""
        return [slot for slot in self.slots if slot.at_s >= 0]

    def locate(self, time_s: float) -> tuple[str, float]:
        """The recording that shows this moment, and the offset in it."""
        slot = self.slots[max(0, bisect_right(self.slots, time_s + 1e-3, key=lambda slot: slot.at_s) - 1)]
        return slot.recording_id, max(0.0, slot.from_s + time_s - slot.at_s)


@dataclass(frozen=True, eq=False)
class WholeStretch:
    """A stretch with its boxes, crops and backdrop in memory."""

    head: StretchHead
    boxes: Sequence[NDArray[np.float32]]  # per track
    crops_jpeg: Sequence[Sequence[bytes]]
    crop_times_s: Sequence[Sequence[float]]  # NaN where unknown
    backdrop_jpeg: bytes


class StoredStretch(NamedTuple):
    """A stretch's head, and where the rest of it is stored."""

    head: StretchHead
    segment: str
    number: int  # among the segment's stretches
    first_track: int  # among the segment's tracks


def write_segment(
    folder: IndexFolder, stretches: Sequence[WholeStretch], recordings: Iterable[Recording]
) -> list[StoredStretch]:
    """Write a new segment, and return its stretches as stored."""
    boxes = [track for stretch in stretches for track in stretch.boxes]
    crops = [track for stretch in stretches for track in stretch.crops_jpeg]
    heads = [stretch.head for stretch in stretches]
    content = to_hdf5(
        {
            "stretches_json": pack_json([_head_to_json(head) for head in heads]),
            "recordings_json": pack_json([recording_to_json(recording) for recording in recordings]),
            "boxes": np.concatenate([np.zeros((0, 5), np.float32), *boxes], dtype=np.float32),
            "box_bounds": bounds_of(boxes),
            "crop_bounds": bounds_of(crops),
            "crop_times_s": np.array(
                [s for stretch in stretches for track in stretch.crop_times_s for s in track], "f4"
            ),
            **pack_blobs("crops", [crop for track in crops for crop in track]),
            **pack_blobs("backdrops", [stretch.backdrop_jpeg for stretch in stretches]),
        }
    )
    name = hashlib.sha256(content).hexdigest()
    write_atomically(folder.segment_file(name), content)
    return _numbered(heads, name)


class Segment:
    """One segment, open for reading. Tracks are numbered through all of its stretches."""

    def __init__(self, folder: IndexFolder, name: str) -> None:
        self.name = name
        self._file = StoredFile.open(folder.segment_file(name), never_changes=True)

    @cached_property
    def stretches(self) -> list[StoredStretch]:
        return _numbered([_head_from_json(head) for head in self._file.json("stretches_json")], self.name)

    def stretch_of(self, track: int) -> StoredStretch:
        return self.stretches[bisect_right(self.stretches, track, key=lambda stretch: stretch.first_track) - 1]

    def recordings(self) -> list[Recording]:
        return [recording_from_json(recording) for recording in self._file.json("recordings_json")]

    def boxes(self, track: int) -> NDArray[np.float32]:
        """A track's boxes, (n, 5): time on its stretch's axis, x, y, width, height."""
        start, stop = self._file["box_bounds"][:][track : track + 2]
        return np.array(self._file["boxes"][start:stop])

    def all_boxes(self) -> list[NDArray[np.float32]]:
        return np.split(self._file["boxes"][:], self._file["box_bounds"][:][1:-1])

    def crops_jpeg(self, track: int) -> list[bytes]:
        return self._file.blobs("crops", *self._file["crop_bounds"][:][track : track + 2])

    def crop_times_s(self, track: int) -> list[float]:
        """When each of a track's crops was taken, on its stretch's axis. NaN in format 1."""
        start, stop = self._file["crop_bounds"][:][track : track + 2]
        times_s = (
            self._file["crop_times_s"][start:stop] if "crop_times_s" in self._file else np.full(stop - start, np.nan)
        )
        return [float(time_s) for time_s in times_s]

    def all_crops_jpeg(self) -> list[list[bytes]]:
        crops, bounds = self._file.blobs("crops"), self._file["crop_bounds"][:].tolist()
        return [crops[bounds[i] : bounds[i + 1]] for i in range(len(bounds) - 1)]

    def backdrop_jpeg(self, stretch: int) -> bytes:
        return self._file.blobs("backdrops", stretch, stretch + 1)[0]

    def whole(self, stretch: StoredStretch) -> WholeStretch:
        """Read a stretch's boxes, crops and backdrop."""
        tracks = range(stretch.first_track, stretch.first_track + len(stretch.head.tracks))
        return WholeStretch(
            stretch.head,
            [self.boxes(track) for track in tracks],
            [self.crops_jpeg(track) for track in tracks],
            [self.crop_times_s(track) for track in tracks],
            self.backdrop_jpeg(stretch.number),
        )


def _numbered(heads: Sequence[StretchHead], segment: str) -> list[StoredStretch]:
    """The heads, each with its number in the segment and that of its first track."""
    firsts = bounds_of([head.tracks for head in heads]).tolist()
    return [StoredStretch(head, segment, number, firsts[number]) for number, head in enumerate(heads)]


def _head_to_json(head: StretchHead) -> dict[str, Any]:
    return {
        "key": head.key,
        "slots": [slot._asdict() for slot in head.slots],
        "tracks": [_track_to_json(track) for track in head.tracks],
        "side_by_side": head.side_by_side,
        "damage": [damage._asdict() for damage in head.damage],
        "skimmed_s": head.skimmed_s,
        "has_backdrop": head.has_backdrop,
        "generation": head.generation,
        "folded_from": head.folded_from,
        **({"detector": head.detector} if head.detector else {}),
        **({"expired_s": head.expired_s} if head.expired_s else {}),
        **({"is_retimed": True} if head.is_retimed else {}),
    }


def _track_to_json(track: TrackHead) -> dict[str, Any]:
    fields = track._asdict()
    division = fields.pop("division")
    return fields | ({"division": division._asdict()} if division else {})


def _track_from_json(track: dict[str, Any]) -> TrackHead:
    if "division" in track:
        track["division"] = Division(**track["division"])
    track.setdefault("label", "person" if track["is_person"] else None)  # format 1 has no labels
    return TrackHead(**track)


def _head_from_json(head: dict[str, Any]) -> StretchHead:
    return StretchHead(
        head["key"],
        tuple(Slot(**slot) for slot in head["slots"]),
        tuple(map(_track_from_json, head["tracks"])),
        tuple(map(tuple, head["side_by_side"])),
        tuple(Damage(**damage) for damage in head["damage"]),
        head["skimmed_s"],
        head["has_backdrop"],
        head["generation"],
        head["folded_from"],
        head.get("detector", ""),
        tuple(head["expired_s"]) if "expired_s" in head else None,
        head.get("is_retimed", False),
    )
