"""Tell which camera filmed a file, and when: from its name, else its container, else its date."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache

from survidx.media.cameras import camera_beside_time, camera_of_undated, split_stream, without_hour_folder
from survidx.media.patterns import MONTHS, Pattern, compile_pattern
from survidx.media.recorders import DAY_FOLDERS, TABLE, ZONE_HOURS
from survidx.records import Probe, Stamp

Fields = Mapping[str, str | None]
_DAY_S = 86_400
_SUFFIX = re.compile(r"(?:\.(?:dav|h?26[45]|mp4|mkv|ts))?\.(?:[a-z][a-z0-9]{1,3}_?|26[45]|3gp|mjpeg)$", re.IGNORECASE)
_ZONE = re.compile(r"([-+])(\d\d?)\D?(\d\d)?$")
_OLD_ROWS = tuple(row for row in TABLE.values() if not row.is_new)
_AXIS_START = re.compile(rb"<StartTime>\s*([-\d]{10}T[\d:.]+)Z")


def stamp(path: str, probe: Probe, mtime_s: float, patterns: Sequence[str] = ()) -> Stamp:
    """The camera and start of the file at an absolute path. `patterns` are the user's own, tried first.

    The answer is the same whether the user pointed at the disk, the camera's folder or the file.
    """
    fallback = (
        Stamp("", mtime_s - probe.duration_s, True, "file-date")
        if probe.clock_s is None
        else Stamp("", probe.clock_s, probe.clock_is_utc, "container")
    )
    own = [compile_pattern(pattern) for pattern in patterns]
    found, row = _read(path, fallback, [*own, *TABLE.values()])
    if row and row.is_new and (former := _read(path, fallback, [*own, *_OLD_ROWS])[0].camera) != found.camera:
        return replace(found, former_camera=former)
    return found


def _read(path: str, fallback: Stamp, rows: Iterable[Pattern]) -> tuple[Stamp, Pattern | None]:
    """What the rows make of a path, and the one that decided. `fallback` is the time if they tell none."""
    # macOS stores an accent apart from its letter, and nobody types it so.
    folder, _, name = unicodedata.normalize("NFC", path).replace(os.sep, "/").rpartition("/")
    folder, stem = folder + "/", _SUFFIX.sub("", name)
    camera: tuple[str, bool] | None = None
    first: tuple[Stamp, Pattern] | None = None
    decider = None
    for row, fields in _readings(folder, name, stem, rows):
        is_dated = not fields.keys().isdisjoint(("DD", "third", "epoch"))
        clocks_s = _clocks_s(fields) if is_dated else []
        if is_dated and not clocks_s:
            continue
        label, is_sub = camera or _camera(
            fields, folder.rsplit("/", row.depth)[0] + "/" if row.camera_is_above else folder
        )
        repeats = row.repeats or ("a sub stream" if is_sub else None)
        if fields.get("block") and (start_s := _axis_start_s(_SUFFIX.sub("", path) + ".xml")):
            return Stamp(label, start_s, True, "name", repeats), row
        if len(clocks_s) > 1:  # only the file's own date can tell day from month
            clocks_s = [clock_s for clock_s in clocks_s if abs(clock_s - fallback.clock_s) < 2 * _DAY_S]
        if len(clocks_s) == 1 and (fields.get("hh") or fields.get("epoch")):
            is_utc = any(fields.get(key) is not None for key in ("utc", "zone", "epoch"))
            found = Stamp(label, clocks_s[0], is_utc, "name", repeats, row.marks_end, row.day_is_utc)
            if first:
                return replace(first[0], rival=found), first[1]
            first = found, row
        elif len(clocks_s) == 1 and abs(fallback.clock_s - (clocks_s[0] + _DAY_S / 2)) > _DAY_S / 2 + 14 * 3600:
            # Only the day is named, and the file was copied since: a guess within that day is the better guess.
            return Stamp(label, clocks_s[0] + _DAY_S / 2, False, "file-date", repeats), row
        else:
            camera, decider = (label, is_sub), row
        if row.is_final:
            break
    if first:
        return first
    if name.lower().endswith(".m4s"):  # a piece's last digits count pieces, however few they are
        stem = stem.rstrip("0123456789")
    label, is_sub = camera or camera_of_undated(stem, folder)
    return replace(fallback, camera=label, repeats="a sub stream" if is_sub else None), decider


def named_length_s(path: str) -> float | None:
    """The time between the start and the end in a name that gives both."""
    stem = _SUFFIX.sub("", os.path.basename(path))
    for form in (
        r"(?<!\d)(?:\d{8})?(\d\d)(\d\d)(\d\d)[-_](?:\d{8}[-_]?)?(\d\d)(\d\d)(\d\d)(?!\d)",
        (r"(\d\d)\.(\d\d)\.(\d\d)-(\d\d)\.(\d\d)\.(\d\d)"),
    ):
        # Looking ahead finds overlapping pairs; in `250409_133010_133024` the last is the one.
        pairs = [[int(part) for part in pair] for pair in re.findall(f"(?={form})", stem)]
        if pairs and (len(pairs) > 1 or not re.search(r"(?<!\d)(?<!\d{8}[-_])\d{6}_\d{6}$", stem)):
            h0, m0, s0, h1, m1, s1 = pairs[-1]
            if max(h0, h1) < 24 and max(m0, m1, s0, s1) < 60:
                return float(((h1 - h0) * 3600 + (m1 - m0) * 60 + s1 - s0) % _DAY_S) or None
    return None


def _readings(folder: str, name: str, stem: str, rows: Iterable[Pattern]) -> Iterator[tuple[Pattern, Fields]]:
    """Each row that fits, with what it reads in the path."""
    for row in rows:
        match = row.regex.fullmatch(stem if row.depth == 1 else _tail(folder, row.depth) + stem)
        if not match or not name.lower().endswith(row.suffix):
            continue
        if not row.below:
            yield row, match.groupdict()
        elif (day := _day_of_folder(folder)) and (row.below == "day" or day["hh"]):
            yield row, {**day, **match.groupdict()}


@lru_cache(maxsize=1024)
def _tail(folder: str, depth: int) -> str:
    return "/".join(folder.split("/")[-depth:])


@lru_cache(maxsize=1024)
def _day_of_folder(folder: str) -> Fields | None:
    days = list(DAY_FOLDERS.finditer(_tail(folder, 6)))
    return days[-1].groupdict() if days else None


def _camera(fields: Fields, folder: str) -> tuple[str, bool]:
    if named := fields.get("camera"):
        camera, is_sub = split_stream(named)
        camera = camera or named
    elif name := fields.get("name"):
        camera, is_sub = camera_of_undated(name, folder)
    else:
        if fields.get("hh") and not fields.get("zone"):
            folder = without_hour_folder(folder, _hour(fields))
        camera, is_sub = camera_beside_time(fields.get("before") or "", fields.get("after") or "", folder)
    if lens := fields.get("lens"):
        camera += f"-{lens}"
    return camera, is_sub or bool(fields.get("sub"))


def _clocks_s(fields: Fields) -> list[float]:
    """Every real moment that the fields can mean, as `Stamp.clock_s`."""
    if epoch := fields.get("epoch"):
        return [float(epoch) / (1000 if len(epoch) == 13 and epoch.isdigit() else 1)]
    hour, minute, second = _hour(fields), int(fields.get("mm") or 0), int(fields.get("ss") or 0)
    zone = fields.get("zone") or ""
    shift_s = float(f"0.{fields.get('fraction') or 0}") - 3600 * ZONE_HOURS.get(zone.upper(), 0)
    if offset := _ZONE.search(zone):
        shift_s -= int(offset[1] + "1") * (int(offset[2]) * 3600 + int(offset[3] or 0) * 60)
    clocks_s = set()
    for year, month, day in _days(fields):
        try:
            clocks_s.add(datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp() + shift_s)
        except ValueError:
            continue
    return sorted(clocks_s)


def _hour(fields: Fields) -> int:
    hour = int(fields.get("hh") or 0)
    if (half := fields.get("ampm")) and hour <= 12:
        return hour % 12 + (12 if half[0] in "pP" else 0)
    return hour


def _days(fields: Fields) -> list[tuple[int, int, int]]:
    def number(key: str) -> int:
        return int(fields.get(key) or 0)

    if fields.get("third"):
        first, second, third = number("first"), number("second"), number("third")
        days = [(2000 + third % 2000, second, first), (2000 + third % 2000, first, second)]
        return days if third > 99 else [*days, (2000 + first, second, third)]
    month = MONTHS.index(name[:3].lower()) + 1 if (name := fields.get("Mon")) else number("MM")
    return [(number("YYYY") or 2000 + number("YY"), month, number("DD"))]


def _axis_start_s(xml_path: str) -> float | None:
    try:
        if not os.path.isfile(xml_path):
            return None
        with open(xml_path, "rb") as file:
            start = _AXIS_START.search(file.read(1 << 16))
        return datetime.fromisoformat(start[1].decode()).replace(tzinfo=UTC).timestamp() if start else None
    except (OSError, ValueError):
        return None
