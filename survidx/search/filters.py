"""Filter clips by camera, time, kind, label, area and length of stay."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from typing import Any, get_args
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from survidx.errors import SurvidxError, UsageError, suggest
from survidx.media.moments import DAY_S, is_bare_time, is_duration, parse_duration, parse_hours, parse_moment
from survidx.media.zones import find_zone
from survidx.records import Kind, Label, Shares
from survidx.search.areas import area_named, is_name, shares_in
from survidx.search.footprints import footprints, stays_in
from survidx.store.index import Index

Moment = datetime | str
Mask = NDArray[np.bool_]
Test = tuple[Any, ...]  # a function that gives a mask, and its arguments after the index
STAY_SLACK_S = 0.2  # pictures are looked at about this far apart, so a stay may be that much longer than it seems
STAY_NOTE = "a stay is measured within one clip, and somebody who was hidden, kept still or joined a group has several"

# Each open index's masks for the parts of its last filter, since the next search mostly keeps some of them.
_LAST_MASKS: WeakKeyDictionary[Index, dict[Test, Mask]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Filter:
    """Keeps the clips that match all of its fields. The default keeps every clip.

    Times are datetimes or what people type, such as `2026-03-01 14:30`, `yesterday` or `3h`. Without an
    offset they are in the cameras' zone. A clip is kept if any of it lies between them, and likewise for
    `hours` such as `22:00-06:00`, on any day and by the clip's own clock.

    `area` is a kept area's name, or left, top, width and height as shares of one camera's frame: a clip is kept if
    its feet touched it. `min_stay` is seconds or words such as `2m`: in that area, or else in view.
    """

    cameras: Sequence[str] = ()
    since: Moment | None = None
    until: Moment | None = None
    kind: Kind | None = None
    label: Label | None = None
    area: str | Sequence[float] | None = None
    hours: str | None = None
    min_stay: float | str | timedelta | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "cameras", (self.cameras,) if isinstance(self.cameras, str) else tuple(self.cameras))
        if self.kind not in (None, *get_args(Kind)):
            raise UsageError(f"{self.kind}: not a kind of clip; {suggest(str(self.kind), get_args(Kind))}")
        if self.label not in (None, *get_args(Label)):
            raise UsageError(f"{self.label}: not a label; {suggest(str(self.label), get_args(Label))}")
        if self.area is not None and not (isinstance(self.area, str) and is_name(self.area)):
            object.__setattr__(self, "area", shares_in(self.area))
        if self.hours is not None:
            parse_hours(str(self.hours))
        min_stay_s(self)


def min_stay_s(where: Filter) -> float:
    """The least stay that the filter asks for, or 0."""
    stay = where.min_stay.total_seconds() if isinstance(where.min_stay, timedelta) else where.min_stay
    stay_s = parse_duration(stay) if isinstance(stay, str) else stay
    if stay_s is not None and not stay_s > 0:
        raise UsageError(f"--min-stay {where.min_stay}: give a length of time above 0, like 30s or 2m")
    return stay_s or 0.0


def camera_number(index: Index, name: str) -> int:
    """The number of the camera with this name. Case is ignored where that leaves only one."""
    cameras = index.about.cameras
    alike = [camera for camera in cameras if camera.casefold() == name.casefold()]
    if name not in cameras and len(alike) != 1:
        raise SurvidxError(f"{name}: no such camera in {index.folder.path}; {suggest(name, cameras)}")
    return cameras.index(name if name in cameras else alike[0])


def area_of(index: Index, where: Filter) -> tuple[int, Shares]:
    """The camera and the shares of the filter's area, which it must have."""
    assert where.area is not None
    chosen = {camera_number(index, name) for name in where.cameras}
    if not isinstance(where.area, str):
        if len(chosen := chosen or set(range(len(index.about.cameras)))) != 1:
            raise UsageError("an area lies in one camera's view; give exactly one --camera with it")
        return chosen.pop(), shares_in(where.area)
    area = area_named(index.folder, where.area)
    if area.camera not in index.about.cameras:
        raise SurvidxError(f"{area.name}: its camera {area.camera} is not in the index; remove it, and add it anew")
    if chosen - {camera := index.about.cameras.index(area.camera)}:
        raise UsageError(f"{area.name}: this area is in the view of {area.camera}; choose no other camera with it")
    return camera, area.box


def chosen_cameras(index: Index, where: Filter) -> list[int]:
    """The cameras to which the filter or its area keeps. Empty for all."""
    if where.area is not None:
        return [area_of(index, where)[0]]
    return [camera_number(index, name) for name in where.cameras]


def zone_of(index: Index, cameras: Sequence[int] = ()) -> tzinfo:
    """The zone that these cameras, or all, share; else this machine's."""
    names = {index.about.timezones[camera] for camera in cameras} or set(index.about.timezones)
    return find_zone(names.pop() if len(names) == 1 else None)


def span_of(
    since: Moment | None, until: Moment | None, zone: tzinfo, years: Sequence[int] = ()
) -> tuple[datetime | None, datetime | None]:
    """Parse the two ends of a period, in `zone` unless they have their own, and refuse them if they are reversed.

    An end that is a bare time takes its day from the other. `years` are as for `parse_moment`.
    """

    def read(moment: Moment | None, end: bool, other_end: datetime | None = None) -> datetime | None:
        if isinstance(moment, str):
            return parse_moment(moment, zone, datetime.now(zone), end=end, other_end=other_end, years=years)
        return moment and (moment if moment.tzinfo else moment.replace(tzinfo=zone))

    if isinstance(until, str) and is_bare_time(until):
        start = read(since, False)
        end = read(until, True, None if isinstance(since, str) and is_duration(since) else start)
    else:
        start = read(since, False, end := read(until, True))
    if start and end and since != until and start.timestamp() >= end.timestamp():
        raise UsageError(f"--since {since} is not before --until {until}; swap them, or widen the time")
    return start, end


def years_of(index: Index) -> range:
    """The years from that of the index's last footage back to that of its first."""
    spans = index.arrays["coverage"][:]
    if not len(spans):
        return range(0)
    ends_s = np.array([spans["from_utc_s"].min() - DAY_S, spans["to_utc_s"].max() + DAY_S])  # in any zone
    first, last = (ends_s.astype("datetime64[s]").astype("datetime64[Y]").astype(int) + 1970).clip(2, 9999).tolist()
    return range(last, first - 1, -1)


def span_utc_s(index: Index, where: Filter) -> tuple[float, float]:
    """The filter's period in UTC seconds; an open end is infinite."""
    if where.since is None and where.until is None:
        return -np.inf, np.inf
    since, until = span_of(where.since, where.until, zone_of(index, chosen_cameras(index, where)), years_of(index))
    return since.timestamp() if since else -np.inf, until.timestamp() if until else np.inf


def allowed(index: Index, where: Filter | None) -> NDArray[np.bool_] | None:
    """A mask over the index's rows, or None for all, so that an unfiltered query reads no column."""
    if where is None or where == Filter():
        return None
    tests: list[Test] = []
    if where.cameras:
        tests.append((_under_cameras, *(camera_number(index, name) for name in where.cameras)))
    if where.since is not None or where.until is not None:
        tests.append((_in_period, *span_utc_s(index, where)))
    if where.hours is not None:
        tests.append((_in_hours, *parse_hours(where.hours)))
    if where.area is not None:
        tests.append((_in_area, *area_of(index, where), min_stay_s(where)))
    elif where.min_stay is not None:
        tests.append((_in_view, min_stay_s(where)))
    known = _LAST_MASKS.get(index, {})
    _LAST_MASKS[index] = masks = {test: known[test] if test in known else test[0](index, *test[1:]) for test in tests}

    mask = np.ones(len(index), bool)
    for passed in masks.values():
        mask &= passed
    if where.kind:
        mask &= index.clips["is_person"][:] == (where.kind == "person")
    if where.label:
        mask &= index.has_label(where.label)
    return mask


def _under_cameras(index: Index, *cameras: int) -> Mask:
    is_chosen = np.zeros(len(index.about.cameras), bool)
    is_chosen[list(cameras)] = True
    return np.asarray(is_chosen.take(index.clips["camera"][:]))


def _in_period(index: Index, since_s: float, until_s: float) -> Mask:
    start_s = index.clips["start_utc_s"][:]
    return np.asarray((start_s <= until_s) & (start_s + index.clips["duration_s"][:] >= since_s))


def _in_hours(index: Index, from_s: float, length_s: float) -> Mask:
    past_s = index.clips["start_utc_s"][:] + index.clips["utc_offset_s"][:] - from_s
    past_s -= DAY_S * np.floor(past_s / DAY_S)  # since those hours last began
    return np.asarray((past_s <= length_s) | (past_s + index.clips["duration_s"][:] >= DAY_S))


def _in_area(index: Index, camera: int, shares: Shares, least_s: float) -> Mask:
    rows, stays_s = stays_in(footprints(index, camera), shares)
    went_there = np.zeros(len(index), bool)
    went_there[rows[stays_s >= least_s - STAY_SLACK_S]] = True
    return went_there


def _in_view(index: Index, least_s: float) -> Mask:
    return np.asarray(index.clips["duration_s"][:] >= least_s - STAY_SLACK_S)


def allowed_rows(index: Index, where: Filter | None) -> NDArray[np.intp]:
    """The rows that the filter keeps, in order of time."""
    mask = allowed(index, where)
    return np.arange(len(index)) if mask is None else np.flatnonzero(mask)
