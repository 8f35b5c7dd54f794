"""The values that pass between packages."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

PathLike = str | os.PathLike[str]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Image = NDArray[np.uint8]  # (height, width, 3), BGR
Box = tuple[int, int, int, int]  # x, y, width, height in pixels of the upright picture
Shares = tuple[float, float, float, float]  # x, y, width, height as shares of the upright picture
Histogram = Literal["stripes", "paper"]
Method = Literal["blend", "walk", "rca", "whitened"]
PeopleMethod = Literal["typical-cut", "em", "pcp", "mphs", "mphs-gauss", "mphs-pcp"]
Kind = Literal["person", "other"]
Label = Literal["person", "group", "vehicle", "bicycle", "animal"]  # a group is people who could not be told apart
Repeat = Literal["a sub stream", "an event clip", "an export", "a preview"]
TimeSource = Literal["name", "container", "file-date"]

CPU_PROVIDER = "CPUExecutionProvider"
PROBE_REVISION = 1  # raise it when the same file would give another probe: each that still exists is opened once more


@dataclass(frozen=True, slots=True)
class Probe:
    """What a video file says of itself. Stored in the index as JSON, so that it is read once."""

    duration_s: float  # from the first frame to the end of the last
    width: int  # upright, in square pixels
    height: int
    clock_s: float | None = None  # the container's own time of the first frame; see `Stamp.clock_s`
    clock_is_utc: bool = True
    rate_is_guessed: bool = False
    damage: str = ""  # what is plainly lost without decoding, such as a missing end
    seek_points: tuple[tuple[float, int], ...] = ()  # (time_s, byte) where the container has no index
    origin_s: float = 0.0  # the first frame's own timestamp
    frame_s: float = 0.04  # the usual time between frames, as measured
    reorders: bool = False  # frames are stored in another order than they are shown
    stamped_in_stored_order: bool = False  # timestamps, if any, say when to decode and not when to show
    missing_s: float = 0.0  # how much more the header promises than the file holds
    blind_s: float = 0.0  # how much at the start cannot be decoded for lack of a keyframe
    is_indexed: bool = True  # the container's timestamps and index can be trusted as they are
    opening: str = ""  # a hash of the first video packet, which stays the same while the file grows
    track: int | None = None  # the video stream to read, where that is not the largest
    unread_tracks: int = 0  # other video streams, posters aside
    time_doubt: str = ""  # what is wrong with the timestamps; the next three are set only with it
    timeline: tuple[tuple[int, float], ...] = ()  # (frame number, time_s) to interpolate, in their place
    landmarks: tuple[tuple[int, int, int, int], ...] = ()  # keyframes to count on from: number, byte, size, timestamp
    guessed_s: tuple[float, float] | None = None  # where frames may be much further apart than the timeline says
    revision: int = 0  # the `PROBE_REVISION` that made it


@dataclass(frozen=True, slots=True)
class Source:
    """A file or folder that was ingested, with the options it was given."""

    path: str
    camera: str | None = None
    timezone: str | None = None
    crops: bool = False
    thorough: bool = False
    since: str | None = None  # ISO 8601 with an offset
    until: str | None = None


@dataclass(frozen=True, slots=True)
class Recording:
    """A video file, or one folder of ready-made crops. It is remembered after the file has gone."""

    id: str  # from its first name and opening bytes; stays when the file grows or moves
    version: str  # changes with its content
    path: str
    size_bytes: int
    mtime_ns: int
    probe: Probe
    root: str  # the path of its source, whose options follow, since it may outlive the source
    camera: str | None
    timezone: str | None
    is_crops: bool
    is_present: bool = True
    sha256: str = ""  # only worked out where another file could be its copy
    copy_of: str = ""  # the path of the file that is indexed in its place
    unreadable: str = ""  # the cause and the remedy
    lost_runs: int = 0  # in which it crashed or hung a worker
    first_mtime_ns: int | None = None  # the date that tells its time, where it has since been copied or touched
    middle: str = ""  # a hash of some of its bytes, which tells whether it still holds them once it has changed
    grown_from: str = ""  # an earlier version, since which its recorder has only added to it


@dataclass(frozen=True, slots=True)
class Stamp:
    """Which camera filmed a file and when, by the recorder's own clock."""

    camera: str
    clock_s: float  # of the first frame: seconds since 1970 as if the clock's face showed UTC
    clock_is_utc: bool
    source: TimeSource
    repeats: Repeat | None = None  # what it is, if other files of its camera may hold the same footage better
    marks_end: bool = False  # `clock_s` is that of the last frame instead
    day_is_utc: bool = False  # the clock is local, but the day in `clock_s` is Greenwich's
    former_camera: str = ""  # what release 1.0.0 called the camera, if otherwise
    rival: "Stamp | None" = None  # another way to read the same name


CAMERA_MOVED = "nobody could be followed while the camera moved"  # a cause of loss that no new export mends


@dataclass(frozen=True, slots=True)
class Loss:
    """Footage that could not be decoded, in seconds from its file's first frame."""

    path: str
    from_s: float
    to_s: float
    cause: str


@dataclass(frozen=True, slots=True)
class MotionSettings:
    """The settings that decide what becomes a clip."""

    ignore: tuple[tuple[float, float, float, float], ...] = ()  # x, y, width, height as shares of the frame
    min_height: float = 0.05  # of a moving thing, as a share of the frame's
    sensitivity: float = 1.0  # above 1 finds fainter motion, and more noise


@dataclass(frozen=True, slots=True)
class NeuralSettings:
    """The settings that decide which models `--neural` uses, and what runs them. Paths are absolute."""

    execution_provider: str = CPU_PROVIDER
    models_folder: str | None = None  # holds the published weights, which are then never downloaded
    detector: str | None = None  # the owner's own ONNX file
    reid_model: str | None = None  # likewise, for the pretrained features


@dataclass(frozen=True, slots=True)
class DetectorChoice:
    """What a worker needs to load the same detector as the coordinator."""

    settings: NeuralSettings
    checksum: str
    threads: int = 1


@dataclass(frozen=True, slots=True)
class FeaturesChoice:
    """What a worker needs to compute the same pretrained features as the coordinator chose."""

    settings: NeuralSettings
    id: str
    width: int


@dataclass(frozen=True, slots=True)
class Part:
    """Seconds `from_s` to `to_s` of one file, which begin at `at_s` on their stretch's time axis."""

    path: str
    probe: Probe
    from_s: float
    to_s: float
    at_s: float


@dataclass(frozen=True, slots=True)
class Bookmark:
    """The analysis of a stretch up to `until_s` on its axis, from which it goes on when its footage has grown."""

    until_s: float
    state: bytes
    losses: tuple[Loss, ...] = ()
    footage: str = ""  # a digest of what was read until then, and how


@dataclass(frozen=True, slots=True)
class Stretch:
    """The unit of work: up to some minutes of one camera's unbroken footage.

    Parts with a negative `at_s` are the lead-in, which belongs to the stretch before.
    """

    parts: tuple[Part, ...]
    motion: MotionSettings = MotionSettings()
    thorough: bool = False
    detector: DetectorChoice | None = None
    bookmark: Bookmark | None = None  # to go on from
    mark_s: float | None = None  # where to leave the next one


@dataclass(frozen=True, eq=False)
class Track:
    """One moving person or thing within one stretch."""

    boxes: NDArray[np.float32]  # (n, 5): time_s on the stretch's axis, x, y, width, height
    crops_jpeg: tuple[bytes, ...]  # at least one; the best for showing comes first
    is_person: bool  # or a group of them
    has_colour: bool
    label: Label | None = None
    crop_times_s: tuple[float, ...] = ()  # none for ready-made crops


@dataclass(frozen=True, eq=False)
class Extraction:
    """All that a stretch yields."""

    tracks: tuple[Track, ...] = ()
    side_by_side: tuple[tuple[int, int], ...] = ()  # pairs of tracks that cannot be one individual
    losses: tuple[Loss, ...] = ()
    skimmed_s: float = 0.0  # how much was judged empty from its keyframes alone
    backdrop_jpeg: bytes = b""  # the empty scene, small
    bookmark: Bookmark | None = None


class Rows(Protocol):
    """An array that may lie on disk: index its first axis by an int, a slice or an array of ints."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Any, /) -> Any: ...


@dataclass(frozen=True, slots=True)
class Progress:
    """How far a long job has come within its current stage."""

    stage: str
    done: float
    total: float | None  # None where it is not known


REDOING = "Redoing"  # a stage told once, before extraction; its total is the seconds of indexed footage to be redone
OnProgress = Callable[[Progress], None]
