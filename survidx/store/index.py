"""index.h5: all that a query needs. Replacing it, or recent.h5 beside it, is the only commit point."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from survidx.errors import DamagedIndexError, SurvidxError
from survidx.records import Ints, Label, Recording, Rows, TimeSource
from survidx.store.files import write_atomically
from survidx.store.folder import IndexFolder
from survidx.store.hdf5 import Arrays, StoredFile, pack_blobs, pack_json, to_hdf5
from survidx.store.recent import Changes, Joined, belongs_to
from survidx.store.recordings import recording_from_json, recording_to_json
from survidx.store.segments import Segment

USER_BLOCK_BYTES = 512
TIME_SOURCES: tuple[TimeSource | None, ...] = (None, *get_args(TimeSource))
LABELS: tuple[Label | None, ...] = (None, *get_args(Label))
CoverageState = Literal["decoded", "skimmed", "damaged", "waiting"]
COVERAGE_STATES: tuple[CoverageState, ...] = get_args(CoverageState)
FaultKind = Literal["missing", "unlisted", "damaged", "unfinished", "passed-over", "unsure"]

CLIP = np.dtype(
    [
        ("id", "S13"),
        ("camera", "i4"),
        ("recording", "i4"),
        ("start_utc_s", "f8"),  # NaN where unknown
        ("utc_offset_s", "i4"),
        ("time_source", "i1"),
        ("offset_s", "f8"),
        ("duration_s", "f4"),
        ("is_person", "?"),
        ("label", "i1"),  # in LABELS
        ("has_colour", "?"),
        ("first_piece", "i4"),
        ("piece_count", "i4"),
        ("shown_piece", "i4"),  # the one whose crops stand for the clip
        # In frame heights: the box's middle x and y, its height, and its gap to the frame's nearest edge.
        ("first_place", "f2", 4),
        ("last_place", "f2", 4),
    ]
)
# A clip is one track, or several that meet at stretches' boundaries. Track time + shift_s = clip time.
PIECE = np.dtype([("segment", "i4"), ("track", "i4"), ("shift_s", "f8")])
COVERAGE = np.dtype([("camera", "i4"), ("from_utc_s", "f8"), ("to_utc_s", "f8"), ("state", "i1")])
# One for each recording. The camera is -1 for crops, and for a file that is unreadable or passed over.
PLACEMENT = np.dtype([("camera", "i4"), ("from_utc_s", "f8"), ("to_utc_s", "f8"), ("time_source", "i1")])
BACKDROP = np.dtype([("camera", "i4"), ("segment", "i4"), ("stretch", "i4")])
# Where a clip's feet were at a second of its time: left, top, right and bottom, of `FOOTPRINT_UNITS` to a frame's side.
FOOTPRINT = np.dtype([("row", "i4"), ("time_s", "f4"), ("feet", "u1", 4)])
FOOTPRINT_UNITS = 255


@dataclass(frozen=True)
class About:
    """An index's metadata: its cameras, its describer, and what it was built from."""

    cameras: list[str]
    timezones: list[str | None]  # per camera; None is the machine's
    describer: str  # the id of the describer behind the model
    taught_rows: dict[str, int | None]  # by `Anchor.key`, or in format 1 its id; None if the clip is gone
    feedback_lines: int  # so that a lost feedback file is noticed
    built_from: str  # digest of sources, settings and feedback; empty while footage is waiting
    learned_from: str  # digest of the clips and links behind the model
    untold_faults: list[int]  # published by a run that had yet to end, and so to name them
    feedback_sha256: str = ""  # of those lines, so that new ones cannot hide a loss; format 1 has none
    made_with: str = ""  # digest of the release, settings and sources; while it holds, clips can be added to these
    generation: int = 0  # the latest among its stretches


@dataclass(frozen=True)
class Fault:
    """A file that was not indexed whole."""

    path: str
    cause: str
    kind: FaultKind


@dataclass(frozen=True, eq=False)
class Contents:
    """All that is written to index.h5."""

    about: About
    segments: Sequence[str]
    recordings: Sequence[Recording]
    next_recording: NDArray[np.int32]  # the file that follows without a gap, or -1
    clips: NDArray[np.void]
    pieces: NDArray[np.void]
    cannot_links: NDArray[np.int32]  # inferred from the footage; taught ones stay in the feedback
    coverage: NDArray[np.void]
    backdrops: NDArray[np.void]
    faults: Sequence[Fault]
    model_arrays: Arrays
    context_arrays: Arrays = field(default_factory=dict)
    footprints: Mapping[int, NDArray[np.void]] = field(default_factory=dict)  # by camera
    placements: NDArray[np.void] = field(default_factory=lambda: np.zeros(0, PLACEMENT))
    reads: Sequence[tuple[int, int]] = ()  # recordings, each with a segment that holds some of its footage
    changes: Changes | None = None  # if this is recent.h5


def has_true_time(time_source: Ints) -> NDArray[np.bool_]:
    """Which of these numbers of `TIME_SOURCES` stand for a time that is known, and not guessed."""
    return np.asarray((time_source == TIME_SOURCES.index("name")) | (time_source == TIME_SOURCES.index("container")))


def write_index(path: Path, contents: Contents) -> None:
    """Replace the file atomically. Its user block holds a SHA-256 of the rest of it."""
    rows = [json.dumps(recording_to_json(recording)).encode() + b"\n" for recording in contents.recordings]
    edition = hashlib.sha256(ascii((contents.about, contents.segments)).encode() + b"".join(rows))
    content = to_hdf5(
        {
            "edition": np.frombuffer(edition.digest(), np.uint8),
            "about_json": pack_json(asdict(contents.about)),
            "faults_json": pack_json([asdict(fault) for fault in contents.faults]),
            "segments": np.array(contents.segments, "S64"),
            **pack_blobs("recordings_json", rows),
            "next_recording": contents.next_recording,
            **{f"clips/{name}": np.ascontiguousarray(contents.clips[name]) for name in CLIP.names or ()},
            "clips_by_id": np.argsort(contents.clips["id"], kind="stable").astype(np.int32),
            "pieces": contents.pieces,
            "cannot_links": contents.cannot_links,
            "coverage": contents.coverage,
            "placements": contents.placements,
            "reads": np.array(contents.reads, np.int32).reshape(-1, 2),
            "backdrops": contents.backdrops,
            **(contents.changes.to_arrays() if contents.changes else {}),
            **{f"model/{name}": array for name, array in contents.model_arrays.items()},
            **{f"context/{name}": array for name, array in contents.context_arrays.items()},
            **{f"footprints/{camera}": points for camera, points in contents.footprints.items()},
        },
        USER_BLOCK_BYTES,
    )
    content[:USER_BLOCK_BYTES] = _user_block(hashlib.sha256(content[USER_BLOCK_BYTES:]).hexdigest())
    write_atomically(path, content)


def _about_from_json(stored: dict[str, Any]) -> About:
    if "histogram" in stored:  # format 1 names the setting, and was only written with version 5 of the histograms
        stored["describer"] = f"{stored.pop('histogram')}-5"
    return About(**stored)


def _user_block(sha256: str) -> bytes:
    return f"survidx index\nsha256 {sha256}\n".encode().ljust(USER_BLOCK_BYTES, b"\0")


def index_is_intact(path: Path) -> bool:
    """Whether index.h5 or recent.h5 matches the SHA-256 in its user block. Reads the whole file."""
    with path.open("rb") as file:
        return file.read(USER_BLOCK_BYTES) == _user_block(hashlib.file_digest(file, "sha256").hexdigest())


def _open_recent(folder: IndexFolder) -> StoredFile | None:
    try:
        return StoredFile.open(folder.recent_file) if folder.recent_file.exists() else None
    except DamagedIndexError:
        if folder.recent_file.exists():
            raise
        return None  # a writer has just taken it in


class Index:
    """One published index. It stays as it is while a writer publishes the next."""

    def __init__(
        self, folder: IndexFolder, only: Path | None = None, open_base: Callable[[Path], StoredFile] = StoredFile.open
    ) -> None:
        """Open index.h5 with recent.h5, or `only` one file like index.h5."""
        if not folder.require().has_published():
            raise SurvidxError(
                f"{folder.path}: the first ingest has not published yet; wait for it, or go on with `survidx reindex`"
            )
        self.folder = folder
        recent = None if only else _open_recent(folder)  # first, or a newer index.h5 could slip in between
        self.base = open_base(only or folder.index_file)
        self.joined = Joined(self.base, recent) if recent is not None and belongs_to(recent, self.base) else None
        self.arrays: Mapping[str, Rows] = self.base if self.joined is None else self.joined
        self.about = _about_from_json((self.base if self.joined is None else self.joined.recent).json("about_json"))
        self.clips = {name: self.arrays[f"clips/{name}"] for name in self.base.group("clips")}
        # Format 1 has no labels. There, `is_person` reads as the numbers of None and "person".
        self._labels = self.clips["label" if "label" in self.clips else "is_person"]
        self.model_arrays = self.base.group("model")  # as fitted, without the recent clips
        self.segment = lru_cache(maxsize=8)(self._open_segment)
        self.traced: dict[int, NDArray[np.void]] = {}  # the footprints of cameras for which none are stored

    def __len__(self) -> int:
        return len(self.clips["id"])

    def labels(self, rows: Sequence[int] | Ints) -> list[Label | None]:
        return [LABELS[number] for number in self._labels[np.asarray(rows, np.int64)].tolist()]

    def has_label(self, label: Label) -> NDArray[np.bool_]:
        """A mask over all rows."""
        return np.asarray(self._labels[:] == LABELS.index(label))

    def _open_segment(self, number: int) -> Segment:
        return Segment(self.folder, self.arrays["segments"][number].decode())

    @cached_property
    def segment_names(self) -> list[str]:
        return [name.decode() for name in self.arrays["segments"][:]]

    def faults(self) -> list[Fault]:
        faults = self.base.json("faults_json") if self.joined is None else self.joined.faults()
        return [Fault(**fault) for fault in faults]

    def told_faults(self) -> set[Fault]:
        """The faults that a run has already reported to the user."""
        untold = set(self.about.untold_faults)
        return {fault for number, fault in enumerate(self.faults()) if number not in untold}

    def recording(self, number: int) -> Recording:
        return recording_from_json(json.loads(self._recording_blobs(number, number + 1)[0]))

    def recordings(self) -> list[Recording]:
        return [recording_from_json(json.loads(row)) for row in self._recording_blobs()]

    def _recording_blobs(self, *span: int) -> list[bytes]:
        return self.base.blobs("recordings_json", *span) if self.joined is None else self.joined.recording_blobs(*span)

    def rows_with_prefix(self, prefix: str) -> list[int]:
        """The rows of the clips whose ids begin with `prefix`, in the order of their ids."""
        ids, order = self.clips["id"][:], self._id_order
        wanted = prefix.encode(errors="replace")
        if len(wanted) > CLIP["id"].itemsize:
            return []
        first, last = (np.array(wanted + padding, CLIP["id"]) for padding in (b"", b"\xff"))
        return [
            int(row) for row in order[ids.searchsorted(first, "left", order) : ids.searchsorted(last, "right", order)]
        ]

    @cached_property
    def _id_order(self) -> NDArray[np.intp]:
        return np.asarray(self.arrays["clips_by_id"][:], np.intp)

    def pieces(self, row: int) -> list[tuple[Segment, int, float]]:
        """Each of a clip's tracks: its segment, its number there, and its `shift_s`."""
        first = self.clips["first_piece"][row]
        pieces: Any = self.arrays["pieces"][first : first + self.clips["piece_count"][row]].tolist()
        return [(self.segment(segment), track, shift_s) for segment, track, shift_s in pieces]

    def boxes(self, row: int) -> NDArray[np.float64]:
        """A clip's boxes across all its tracks, (n, 5): seconds from the clip's start, x, y, width, height."""
        joined = np.zeros((0, 5))
        for segment, track, shift_s in self.pieces(row):
            boxes = segment.boxes(track) + np.array([shift_s, 0, 0, 0, 0])
            joined = np.vstack([joined, boxes[boxes[:, 0] > (joined[-1, 0] + 0.01 if len(joined) else -0.01)]])
        return joined

    def crops_jpeg(self, row: int) -> list[bytes]:
        """The crops that stand for a clip: those of its `shown_piece`."""
        segment, track, _ = self.arrays["pieces"][self.clips["shown_piece"][row]].tolist()
        return self.segment(segment).crops_jpeg(track)

    def backdrops_jpeg(self, camera: int) -> list[bytes]:
        listed = self.arrays["backdrops"][:].tolist()
        return [self.segment(segment).backdrop_jpeg(stretch) for shown, segment, stretch in listed if shown == camera]
