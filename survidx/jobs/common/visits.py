"""Know a clip again under another id, and tell which clips make one visit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from survidx.jobs.common.reading import OpenIndex
from survidx.pipeline.catalogue.anchors import anchor_of
from survidx.pipeline.catalogue.succession import compare, may_be_same
from survidx.pipeline.catalogue.tracks import Boxes
from survidx.store.feedback import Anchor
from survidx.store.index import has_true_time
from survidx.store.lookouts import KeptAlert, Seen

VISIT_GAP_S = 300.0  # a person who is unseen for longer has come back
FRAGMENT_GAP_S = 10.0  # the longest for which a track is taken to have only broken off
AT_ONCE_S = 1.0  # two clips that share more of one camera's time show two people
GUESS_SLACK_S = 120.0  # by which a guessed time may move while its file grows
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
    paths = _paths(other)
    return any(
        may_be_same(compare(path, one.duration_s, one.label == "group", paths[recording], other.label == "group"))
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


def joined(
    opened: OpenIndex, row: int, seen: Seen, alerts: Sequence[KeptAlert], is_of_person: bool
) -> KeptAlert | None:
    """The alert of the visit that a clip belongs to, now with that clip. None if the clip begins a visit."""
    near = [alert for alert in alerts if any(_may_meet(seen, clip) for clip in (alert.seen, *alert.others))]
    for alert in near:
        if is_same_clip(alert.seen.anchor, seen.anchor):
            is_longer = seen.anchor.duration_s >= alert.seen.anchor.duration_s
            return replace(alert, seen=seen) if is_longer else alert
        rest = [other for other in alert.others if not is_same_clip(other.anchor, seen.anchor)]
        if len(rest) < len(alert.others):
            return replace(alert, others=[*rest, seen])
    is_timed = bool(has_true_time(opened.clips["time_source"][row]))
    for alert in reversed(near):
        # Files that were copied together have dates that are close, whenever they were filmed.
        clips = [clip for clip in (alert.seen, *alert.others) if is_timed or _shares_file(clip, seen)]
        if alert.verdict == "not" or any(c.camera == seen.camera and _gap_s(c, seen) < -AT_ONCE_S for c in clips):
            continue
        if any(_gap_s(c, seen) <= VISIT_GAP_S if is_of_person else _is_fragment(opened, row, seen, c) for c in clips):
            return replace(alert, others=[*alert.others, seen])
    return None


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


def _is_fragment(opened: OpenIndex, row: int, seen: Seen, other: Seen) -> bool:
    """Whether one clip begins when and where the other ends, and the two are likely to show one person."""
    if seen.camera != other.camera or _gap_s(seen, other) > FRAGMENT_GAP_S:
        return False
    earlier, later = sorted((seen, other), key=lambda clip: clip.start_utc_s or 0)
    last, first = np.array(earlier.anchor.sightings[-1][2:]), np.array(later.anchor.sightings[0][2:])
    if np.linalg.norm(last[:2] + last[2:] / 2 - first[:2] - first[2:] / 2) > max(last[3], first[3]):
        return False
    if (other_row := row_of(opened, other)) is None:
        return False
    only = np.zeros(len(opened), bool)
    only[row] = True
    return bool(opened.ranker.rank(rows=[other_row], allowed=only, top=1).likely.any())
