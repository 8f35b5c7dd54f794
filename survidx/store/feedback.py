"""What users taught and had forgotten. It cannot be recomputed, so it is only ever added to."""

import getpass
import hashlib
import json
from collections.abc import Sequence
from copy import copy
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from survidx.errors import DamagedIndexError
from survidx.records import Label
from survidx.store.files import append_line, read_lines
from survidx.store.folder import IndexFolder
from survidx.store.hdf5 import damaged
from survidx.store.index import About

Sighting = tuple[str, float, float, float, float, float]  # recording id, offset_s, x, y, width, height
Position = tuple[str, float]  # recording id, offset_s

LOST_LINES = (
    "has lost lines; restore it from a backup, or go on by `survidx check --repair`, after which their lessons are"
    " gone and forgotten clips can come back"
)


@dataclass(frozen=True)
class Anchor:
    """A clip's ids and sightings, by which it is found again after a new extraction has changed its id."""

    id: str
    track_ids: Sequence[str]  # as extracted, so the parts of a split track share one
    extractions: Sequence[str]  # digests of the stretches that it was seen in; there, the ids alone tell
    sightings: Sequence[Sighting]
    duration_s: float = 0.0  # release 1.0.0 stored neither this nor the label
    label: Label | None = None
    splits: Sequence[int] = ()  # the numbers of those that made this clip of a longer one

    @property
    def clip_id(self) -> str:
        """The id of the clip that the user named, also where this is one half of it."""
        return self.id.partition(" ")[0]

    @property
    def key(self) -> str:
        """Names the clip for good, which its id does not: another extraction may give that to somebody else."""
        return " ".join([self.id, self.extractions[0], *map(str, self.splits)])


@dataclass(frozen=True)
class StoredLesson:
    """Groups of clips that a user taught, with who did so and when."""

    number: int
    by: str
    at: str
    groups: Sequence[Sequence[Anchor]]
    split_at: Position | None = None  # where one clip was split; the groups are then its two halves
    moves_out: bool = False  # the first group is one clip, which leaves the company that earlier lessons gave it


class Feedback:
    """The feedback file as it was when this was made. Add to it only within `IndexFolder.appending`."""

    def __init__(self, folder: IndexFolder, published: About | None = None) -> None:
        """Refuse a damaged file, and one that no longer begins with what the `published` index was made from."""
        self._path = folder.feedback_file
        self.lines, broken = read_lines(self._path)
        if broken:
            raise damaged(self._path, f"has {len(broken)} damaged line(s)")
        if published and has_lost_lines(self.lines, published):
            raise DamagedIndexError(f"{self._path}: {LOST_LINES}")

    def lessons(self) -> list[StoredLesson]:
        """The lessons that have not been undone, oldest first."""
        undone = {entry["number"] for entry in self._entries("undo")}
        return [_lesson(entry) for entry in self._entries("teach") if entry["number"] not in undone]

    def splits(self) -> list[StoredLesson]:
        """The splits in force. One that is undone stays so if a half was forgotten, or the other half would go too."""
        if not (splits := [entry for entry in self._entries("teach") if "split_at" in entry]):
            return []
        undone = {entry["number"] for entry in self._entries("undo")}
        undone -= {number for anchor in self.forgotten() for number in anchor.splits}
        return [_lesson(entry) for entry in splits if entry["number"] not in undone]

    def forgotten(self) -> list[Anchor]:
        """The anchors of all clips that users had forgotten."""
        return [Anchor(**anchor) for entry in self._entries("forget") for anchor in entry["clips"]]

    def first(self, count: int) -> "Feedback":
        """The feedback as it was when it had so many lines."""
        earlier = copy(self)
        earlier.lines = self.lines[:count]
        return earlier

    def teach(self, groups: Sequence[Sequence[Anchor]], moves_out: bool = False) -> StoredLesson:
        """Append a lesson under the next unused number, and return it."""
        groups_json = [[asdict(anchor) for anchor in group] for group in groups]
        return _lesson(self._append("teach", number=self._next_number(), groups=groups_json, moves_out=moves_out))

    def split(self, halves: Sequence[Anchor], at: Position) -> StoredLesson:
        """Append the lesson that a clip's two halves are different people, and return it."""
        number = self._next_number()
        # No clip has such an id: these stand for whichever clips end and begin at the split.
        named = [
            replace(half, id=f"{half.id} {side}", splits=[*half.splits, number])
            for half, side in zip(halves, ("before", "after"), strict=True)
        ]
        return _lesson(self._append("teach", number=number, groups=[[asdict(half)] for half in named], split_at=at))

    def _next_number(self) -> int:
        return max((entry["number"] for kind in ("teach", "undo") for entry in self._entries(kind)), default=0) + 1

    def undo(self, number: int) -> None:
        self._append("undo", number=number)

    def forget(self, clips: Sequence[Anchor]) -> None:
        self._append("forget", clips=[asdict(anchor) for anchor in clips])

    def _entries(self, kind: str) -> list[dict[str, Any]]:
        # Told apart unparsed, so that a query does not pay for what was forgotten.
        opening = json.dumps({"kind": kind})[:-1].encode()
        return [json.loads(line) for line in self.lines if line.startswith(opening)]

    def _append(self, kind: str, **content: Any) -> dict[str, Any]:
        entry = {"kind": kind, "by": _user(), "at": datetime.now().astimezone().isoformat("T", "seconds"), **content}
        append_line(self._path, entry)
        return entry


def _lesson(entry: dict[str, Any]) -> StoredLesson:
    groups = [[Anchor(**anchor) for anchor in group] for group in entry["groups"]]
    split_at, moves_out = entry.get("split_at"), entry.get("moves_out", False)
    return StoredLesson(entry["number"], entry["by"], entry["at"], groups, split_at, moves_out)


def sha256_of(lines: Sequence[bytes]) -> str:
    return hashlib.sha256(b"\n".join(lines)).hexdigest()


def has_lost_lines(lines: Sequence[bytes], published: About) -> bool:
    """Whether the sound lines no longer begin with those that were there at a publication."""
    first = lines[: published.feedback_lines]
    return len(first) < published.feedback_lines or published.feedback_sha256 not in ("", sha256_of(first))


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
