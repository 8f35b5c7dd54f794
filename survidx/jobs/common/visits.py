"""Know a clip again under another id, and tell which clips make one visit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from survidx.jobs.common.reading import OpenIndex
from survidx.pipeline.catalogue.anchors import anchor_of
from survidx.pipeline.catalogue.succession import SAME_PLACE, compare, may_be_same
from survidx.pipeline.catalogue.tracks import Boxes, agreement
from survidx.results import Match
from survidx.store.feedback import Anchor
from survidx.store.index import has_true_time
from survidx.store.lookouts import KeptAlert, Seen

VISIT_GAP_S = 300.0  # a person who is unseen for longer has come back
FRAGMENT_GAP_S = 10.0  # the longest for which a track is taken to have only broken off
AT_ONCE_S = 1.0  # two clips that share more of one camera's time show two people
GUESS_SLACK_S = 120.0  # by which a guessed time may move while its file grows
MIN_SHARED_SIGHTINGS = 4  # with fewer, two who only pass each other may agree
MAX_OTHER_CLIPS = 50  # the latest of a visit; the staff's can last all day
MAX_SIGHTINGS = 60  # fewer keep the alerts' file small, and lose the path of somebody who stays long


def seen_at(opened: OpenIndex, row: int) -> Seen:
    anchor, start_s = anchor_of(opened, row), float(opened.clips["start_utc_s"][row])
    count = len(anchor.sightings)
    sightings = [anchor.sightings[n] for n in np.linspace(0, count - 1, min(count, MAX_SIGHTINGS)).round().astype(int)]
    camera = opened.about.cameras[opened.clips["camera"][row]]
    return Seen(replace(anchor, sightings=sightings), camera, None if np.isnan(start_s) else start_s)


def is_same_clip(one: Anchor, other: Anchor) -> bool:
    """Whether two anchors, of any extractions, followed the same thing through the same footage."""
    if not one.duration_s and not other.duration_s:  # ready-made crops
        return one.id == other.id
    if one.extractions == other.extractions and one.splits == other.splits:  # there, the ids alone tell
        return one.id == other.id
    paths = _paths(other)

    def coincide(path: Boxes, other_path: Boxes) -> bool:
        if may_be_same(compare(path, one.duration_s, one.label == "group", other_path, other.label == "group")):
            return True
        # A long stay has too few sightings to tell where it went between them.
        shared = agreement(*sorted((path, other_path), key=len))
        return len(shared) >= MIN_SHARED_SIGHTINGS and bool(np.median(shared) >= SAME_PLACE)

    return any(
        coincide(path, paths[recording])
        for recording, path in _paths(one).items()
        if recording in paths and path[0, 0] <= paths[recording][-1, 0] and paths[recording][0, 0] <= path[-1, 0]
    )


def _paths(anchor: Anchor) -> dict[str, Boxes]:
    paths = defaultdict(list)
    for recording_id, *box in anchor.sightings:
        paths[recording_id].append(box)
    return {recording_id: np.array(sorted(path), float) for recording_id, path in paths.items()}


def rows_around(opened: OpenIndex, from_s: float, to_s: float) -> list[int]:
    """The clips that may have been in view then."""
    start_s = opened.clips["start_utc_s"][:]
    is_near = (start_s <= to_s + GUESS_SLACK_S) & (start_s + opened.clips["duration_s"][:] >= from_s - GUESS_SLACK_S)
    return [int(row) for row in np.flatnonzero(is_near)]


def row_of(opened: OpenIndex, seen: Seen) -> int | None:
    """Where the clip is now, or None if it is gone. Of several successors, the longest."""

    def candidates() -> Iterator[int]:
        yield from opened.rows_with_prefix(seen.anchor.id)
        if seen.start_utc_s is not None and seen.camera in opened.about.cameras:
            rows = rows_around(opened, seen.start_utc_s, seen.start_utc_s + seen.anchor.duration_s)
            rows = [row for row in rows if opened.about.cameras[opened.clips["camera"][row]] == seen.camera]
            yield from sorted(rows, key=lambda row: -opened.clips["duration_s"][row])

    return next((row for row in candidates() if is_same_clip(seen.anchor, anchor_of(opened, row))), None)


class Visits:
    """One lookout's alerts, by number, as new clips join them."""

    def __init__(self, opened: OpenIndex, alerts: Iterable[KeptAlert], is_of_person: bool) -> None:
        self.alerts = {alert.number: alert for alert in alerts}
        self._opened, self._is_of_person = opened, is_of_person
        self._rows: dict[str, int | None] = {}  # by anchor's key

    def join(self, row: int, seen: Seen, match: Match) -> bool:
        """Add a clip to the visit that it belongs to, or bring it up to date there. False if it begins a visit."""
        self._rows[seen.anchor.key] = row
        near = [a for a in self.alerts.values() if any(_may_meet(seen, clip) for clip in (a.seen, *a.others))]
        for alert in near:
            if self._row(alert.seen) == row:
                self.alerts[alert.number] = replace(alert, seen=seen, match=replace(match, score=alert.match.score))
                return True
        holding = (alert for alert in near if row in map(self._row, alert.others))
        going_on = (alert for alert in reversed(near) if alert.verdict != "not" and self._goes_on(alert, row, seen))
        if not (visit := next(holding, None) or next(going_on, None)):
            return False
        others = [*(other for other in visit.others if self._row(other) != row), seen]
        self.alerts[visit.number] = replace(visit, others=others[-MAX_OTHER_CLIPS:])
        return True

    def _row(self, clip: Seen) -> int | None:
        if clip.anchor.key not in self._rows:
            self._rows[clip.anchor.key] = row_of(self._opened, clip)
        return self._rows[clip.anchor.key]

    def _goes_on(self, alert: KeptAlert, row: int, seen: Seen) -> bool:
        # Files that were copied together have dates that are close, whenever they were filmed.
        is_timed = has_true_time(self._opened.clips["time_source"][row])
        clips = [c for c in (alert.seen, *alert.others) if _may_meet(c, seen) and (is_timed or _shares_file(c, seen))]
        if any(self._is_beside(row, self._row(clip)) for clip in clips):
            return False
        return any(
            self._is_of_person or is_same_clip(clip.anchor, seen.anchor) or self._is_fragment(row, seen, clip)
            for clip in clips
        )

    def _is_beside(self, row: int, other: int | None) -> bool:
        """Whether one camera shows both at once, so that they are two people."""
        if other is None:
            return False
        names = "camera", "start_utc_s", "duration_s"
        camera, start_s, duration_s = (self._opened.clips[name][np.array([row, other])] for name in names)
        return bool(camera[0] == camera[1] and min(start_s + duration_s) - max(start_s) > AT_ONCE_S)

    def _is_fragment(self, row: int, seen: Seen, other: Seen) -> bool:
        """Whether one clip begins when and where the other ends, and the two are likely to show one person."""
        if seen.camera != other.camera or _gap_s(seen, other) > FRAGMENT_GAP_S:
            return False
        earlier, later = sorted((seen, other), key=lambda clip: clip.start_utc_s or 0)
        last, first = np.array(earlier.anchor.sightings[-1][2:]), np.array(later.anchor.sightings[0][2:])
        if np.linalg.norm(last[:2] + last[2:] / 2 - first[:2] - first[2:] / 2) > max(last[3], first[3]):
            return False
        if (other_row := self._row(other)) is None:
            return False
        only = np.zeros(len(self._opened), bool)
        only[row] = True
        return bool(self._opened.rank((), [other_row], None, only, top=1).likely.any())


def _may_meet(one: Seen, other: Seen) -> bool:
    return one.anchor.id == other.anchor.id or _gap_s(one, other) <= VISIT_GAP_S


def _shares_file(one: Seen, other: Seen) -> bool:
    return one.anchor.sightings[0][0] == other.anchor.sightings[0][0]


def _gap_s(one: Seen, other: Seen) -> float:
    """The time between two clips, or less than 0 by as much as they overlap."""
    if one.start_utc_s is None or other.start_utc_s is None:
        return np.inf
    first_end_s = min(one.start_utc_s + one.anchor.duration_s, other.start_utc_s + other.anchor.duration_s)
    return max(one.start_utc_s, other.start_utc_s) - first_end_s
