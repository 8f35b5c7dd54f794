"""Time zones: by name, by offset, or this machine's own."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from survidx.errors import UsageError
from survidx.system import utc_offset_s, zone_name

_OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+])(\d\d?)(?::?([0-5]\d))?", re.IGNORECASE | re.ASCII)
_DAY_S = 86_400


def find_zone(name: str | None) -> tzinfo:
    """The zone called `Europe/Berlin`, `UTC` or `+02:00`; for None, this machine's. Raises `UsageError`."""
    if name is None or name.strip().lower() == "local":
        return _load(zone_name()) or _SystemZone()
    name = name.strip()
    if name.upper() in {"UTC", "Z", "GMT"}:
        return UTC
    if (offset := _OFFSET.fullmatch(name)) and int(offset[2]) <= 14:
        return timezone(int(offset[1] + "1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    if zone := _load(name):
        return zone
    import difflib  # only a mistake pays for this

    keys = {key.lower(): key for key in sorted(available_timezones())}
    typed = name.lower().replace(" ", "_")
    if typed in keys:
        return ZoneInfo(keys[typed])
    keys |= {key.rpartition("/")[2]: full for key, full in keys.items()}
    nearest = difflib.get_close_matches(typed[:100], keys, 1)
    advice = f"did you mean {keys[nearest[0]]}?" if nearest else "give one like Europe/Berlin, UTC or +02:00"
    raise UsageError(f"unknown time zone {name!r}; {advice}")


def _load(key: str) -> tzinfo | None:
    try:
        return ZoneInfo(key)
    except (KeyError, ValueError, OSError):
        return None


class _SystemZone(tzinfo):
    """The C library's idea of local time, for machines that do not name their zone (Windows, some containers)."""

    def utcoffset(self, moment: datetime | None) -> timedelta | None:
        if moment is None:
            return None
        face_s = moment.replace(tzinfo=UTC).timestamp()
        before_s, after_s = utc_offset_s(face_s - _DAY_S), utc_offset_s(face_s + _DAY_S)
        preferred_s, other_s = (after_s, before_s) if moment.fold else (before_s, after_s)
        only_other_fits = (
            utc_offset_s(face_s - preferred_s) != preferred_s and utc_offset_s(face_s - other_s) == other_s
        )
        return timedelta(seconds=other_s if only_other_fits else preferred_s)

    def fromutc(self, moment: datetime) -> datetime:
        offset = timedelta(seconds=utc_offset_s(moment.replace(tzinfo=UTC).timestamp()))
        face = moment + offset
        return face if self.utcoffset(face) == offset else face.replace(fold=1)

    def dst(self, moment: datetime | None) -> None:
        return None

    def tzname(self, moment: datetime | None) -> str:
        return "local"

    def __str__(self) -> str:
        return "local"
