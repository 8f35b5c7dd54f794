"""The results that jobs return and `render` shows."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from survidx.records import Box, Kind, Label, Method, TimeSource

Verdict = Literal["same", "not"]
Delivery = Literal["waiting", "failed", "sent"]  # one that failed is tried again


@dataclass(frozen=True, kw_only=True)
class Clip:
    """One moving person, group or thing in one camera's view, from appearing to leaving."""

    id: str
    camera: str
    video: str  # the file that it starts in, or its folder of crops
    start: datetime | None  # None for ready-made crops
    time_source: TimeSource | None  # "file-date" is a guess
    offset_s: float  # from that file's first frame
    duration_s: float
    kind: Kind
    label: Label | None = None  # None where it is not known what it is
    has_colour: bool
    has_video: bool  # as of the last run; its stored crops remain either way
    boxes: tuple[tuple[float, int, int, int, int], ...] | None = None  # s from its start, x, y, width, height


@dataclass(frozen=True, kw_only=True)
class Match(Clip):
    """A clip, and how well it fits the query."""

    score: float  # the chance that it is the same person; for words, how well they fit
    likely: bool  # to be the same person
    possible: bool = False  # not likely, but among the few that are worth a look
    taught: bool = False  # a lesson says that it is the same person, and the score of 1 rests on that alone


@dataclass(frozen=True, kw_only=True)
class Alert:
    """One visit that a lookout found."""

    number: int
    lookout: str  # its name
    raised: datetime
    match: Match  # the clip that raised it; its score is 1 where the lookout has only filters
    has_clip: bool = True  # the index still holds that clip, so `crops(match.id)` gives its pictures
    other_clips: tuple[str, ...] = ()  # the ids of the rest of the visit
    verdict: Verdict | None = None
    delivery: Delivery | None = None  # None where no target was set


@dataclass(frozen=True, kw_only=True)
class Choice:
    """One of the people whom a screenshot or a moment may mean."""

    number: int  # from 1
    box: Box | None = None  # in the screenshot
    clip: Clip | None = None  # in view at the moment


@dataclass(frozen=True, kw_only=True)
class Answer:
    matches: tuple[Match, ...]  # the best first
    notes: tuple[str, ...]  # what to know before trusting them


@dataclass(frozen=True, kw_only=True)
class Person:
    """Clips that seem to show one individual."""

    clips: tuple[str, ...]  # ids, in order of time
    cameras: tuple[str, ...]
    first_seen: datetime | None
    last_seen: datetime | None
    visits: int  # clips of one camera within ten seconds of each other count as one


@dataclass(frozen=True, kw_only=True)
class Exhibit:
    """One clip of an export. Its files are named relative to the export."""

    clip: Clip  # a `Match` where a query found it
    excerpt: str | None  # plays anywhere
    excerpt_lead_s: float | None  # how long before the clip's start the excerpt begins
    originals: tuple[str, ...]  # the recorder's own packets
    crops: tuple[str, ...]  # where footage is missing
    sources: tuple[str, ...]  # the full paths of the videos that it was cut from
    missing: tuple[str, ...]  # each names a file and a cause


@dataclass(frozen=True, kw_only=True)
class CameraSpan:
    """What one camera has of a span of time."""

    camera: str
    start: datetime  # in the camera's zone
    end: datetime
    footage: Literal["whole", "part", "none"]  # on the disks now
    gaps: tuple[tuple[datetime, datetime], ...]
    missing: tuple[str, ...]  # each names a file of that time that cannot be shown, and the cause
    time_is_guessed: bool  # then its footage and its gaps may belong to quite another time
    is_indexed: bool  # if not, somebody may be in the footage who has no clip
    clips: tuple[Clip, ...]


@dataclass(frozen=True, kw_only=True)
class SpanExhibit:
    """One camera's span of time in an export. The other fields are those of an `Exhibit`."""

    view: CameraSpan
    excerpt: str | None
    excerpt_lead_s: float | None  # negative where the span begins with a gap
    originals: tuple[str, ...]
    sources: tuple[str, ...]
    missing: tuple[str, ...]  # its gaps too


@dataclass(frozen=True)
class TruthRow:
    """A row of the ground truth that could not be used."""

    line: int
    cause: str


@dataclass(frozen=True, kw_only=True)
class Scores:
    """One query method's means over all queries, from 0 to 1."""

    method: Method
    rank_1: float
    rank_5: float
    rank_10: float
    mean_average_precision: float
    purity: tuple[float, ...]  # the share of the first 1, 2, 3... matches that show the right person


@dataclass(frozen=True, kw_only=True)
class ScoreBin:
    """The matches whose scores lie in one range. Where scores are honest, its last two fields agree."""

    from_score: float
    to_score: float
    matches: int
    mean_score: float
    share_right: float


@dataclass(frozen=True, kw_only=True)
class Reliability:
    """How far the default method's scores can be believed, for one sort of query."""

    queries: int
    bins: tuple[ScoreBin, ...]  # ascending, without the empty ones
    likely: int  # matches
    likely_precision: float | None  # the share of those that are right; None if there are none
    likely_recall: float  # the share of all right clips that are likely


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    scores: tuple[Scores, ...]
    best_purity: tuple[float, ...]  # of a perfect ranking; it falls once a person's clips run out
    reliability: Reliability  # of queries by clip
    photo_reliability: Reliability  # of queries by one stored crop
    queries: int
    people: int  # in the scored clips
    clips: int  # that have a person and were scored
    matched: int  # rows of the truth
    unmatched: tuple[TruthRow, ...]
    ambiguous: tuple[TruthRow, ...]
    notes: tuple[str, ...]  # what to know before trusting the scores
