"""recent.h5: what `watch` has found since index.h5 was written, and the two read as one.

It is laid out as index.h5 is, and holds the rows to put in, numbered as they are in the result.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from survidx.records import Ints, Rows
from survidx.store.hdf5 import Arrays, StoredFile, pack_json
from survidx.store.splice import Splice


@dataclass(frozen=True, eq=False)
class Changes:
    """Where the contents of recent.h5 belong in index.h5."""

    edition: bytes  # of that index.h5
    dropped_rows: Ints
    rows: Ints  # of its clips
    recording_numbers: Ints  # of its recordings, each of which replaces an old one or follows the last
    dropped_coverage: Ints
    paths: Sequence[str]  # whose faults it replaces

    def to_arrays(self) -> Arrays:
        numbers = {
            name: getattr(self, name) for name in ("dropped_rows", "rows", "recording_numbers", "dropped_coverage")
        }
        others = {"edition": np.frombuffer(self.edition, np.uint8), "paths_json": pack_json(self.paths)}
        return {f"changes/{name}": array for name, array in (numbers | others).items()}


def belongs_to(recent: StoredFile, base: StoredFile) -> bool:
    """Whether recent.h5 was made for this index.h5. A newer one has taken its clips in."""
    return "edition" in base and np.array_equal(recent["changes/edition"][:], base["edition"][:])


class Joined(Mapping[str, Rows]):
    """The arrays that one index.h5 of all clips would have, but for those of the model and the context."""

    def __init__(self, base: StoredFile, recent: StoredFile) -> None:
        self.base, self.recent = base, recent
        self.rows = Splice(len(base["clips/id"]), recent["changes/dropped_rows"][:], recent["changes/rows"][:])
        self._joined: dict[str, Rows] = {}

    @cached_property
    def _recordings(self) -> Splice:
        count, numbers = len(self.base["next_recording"]), self.recent["changes/recording_numbers"][:]
        return Splice(count, numbers[numbers < count], numbers)

    def __getitem__(self, name: str) -> Rows:
        if name not in self._joined:
            self._joined[name] = self._join(name)
        return self._joined[name]

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self.base, *self.recent]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def recording_blobs(self, start: int = 0, stop: int | None = None) -> list[bytes]:
        """As `StoredFile.blobs` of the recordings, for all of them or for one."""
        if stop is None:
            blobs = self.base.blobs("recordings_json") + self.recent.blobs("recordings_json")
            return [blobs[origin] for origin in self._recordings.origin.tolist()]
        origin, count = int(self._recordings.origin[start]), self._recordings.count
        file, number = (self.base, origin) if origin < count else (self.recent, origin - count)
        return file.blobs("recordings_json", number, number + 1)

    def faults(self) -> list[Any]:
        replaced = set(self.recent.json("changes/paths_json"))
        kept = (fault for fault in self.base.json("faults_json") if fault["path"] not in replaced)
        return [*self.recent.json("faults_json"), *kept]

    def _join(self, name: str) -> Rows:
        if name.startswith("footprints/"):
            return self._footprints(name)
        old, added = self.base[name], self.recent[name][:]
        if name.startswith("clips/"):
            return self.rows.of(old, added)
        if name in ("next_recording", "placements"):
            return self._recordings.of(old, added)
        if name in ("segments", "pieces", "backdrops"):  # what the dropped clips leave of these is in nobody's way
            return Splice.appending(len(old), len(added)).of(old, added)
        if name == "cannot_links":
            return self.rows.of_links(old, added)
        if name == "coverage":
            spans = np.concatenate([np.delete(old[:], self.recent["changes/dropped_coverage"][:]), added])
            return spans[np.lexsort((spans["from_utc_s"], spans["state"], spans["camera"]))]
        if name == "clips_by_id":
            kept, rows = (moved := self.rows.moved[old[:]])[moved >= 0], self.rows.added_at[added]
            ids = self["clips/id"][:]
            places = [bisect_left(kept, id_, key=ids.__getitem__) for id_ in ids[rows].tolist()]
            return np.insert(kept, places, rows)
        raise KeyError(name)

    def _footprints(self, name: str) -> Rows:
        """A clip's points stay together, which is all the order that they need."""
        parts = [np.array(file[name][:]) for file in (self.base, self.recent) if name in file]
        if name in self.base:
            parts[0]["row"] = self.rows.moved[parts[0]["row"]]
        if not parts:
            raise KeyError(name)
        return (points := np.concatenate(parts))[points["row"] >= 0]
