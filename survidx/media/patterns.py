"""The table of recorders' file names, and the small language in which users add their own."""

import re
from dataclasses import dataclass
from functools import lru_cache

from survidx.errors import SurvidxError

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_FIELDS = {
    "camera": r"[^/]+?",
    "YYYY": r"(?:19[7-9]|20\d)\d",
    "YY": r"\d\d",
    "MM": r"\d\d",
    "Mon": f"(?:{'|'.join(MONTHS)})[a-z]*",
    "DD": r"\d\d",
    "hh": r"\d\d",
    "mm": r"\d\d",
    "ss": r"\d\d",
    "ampm": r"[ap]\.?m\.?",
    "epoch": r"\d{10}(?:\d{3}|\.\d+)?",
    "utc": "",
}
_EXAMPLE = "{camera}/{YYYY}-{MM}-{DD}_{hh}{mm}{ss}"
_MAX_WILDCARDS = 3  # in one name; each more multiplies the time that matching can take


@dataclass(frozen=True, slots=True)
class Pattern:
    """Matches the last `depth` names of a path, without the file's suffix. The groups are named as `_FIELDS`.

    The table also has: `before` and `after`, the rest of the name; `sub`, present for a sub stream; `zone`;
    `fraction` of a second; and `first`, `second`, `third`, the parts of a date whose order is not known.
    """

    regex: re.Pattern[str]
    depth: int


def _row(template: str) -> Pattern:
    regex = re.sub(r"\{([A-Za-z]+)\}", lambda field: f"(?P<{field[1]}>{_FIELDS[field[1]]})", template)
    return Pattern(re.compile(regex, re.IGNORECASE | re.ASCII | re.DOTALL), template.replace("[^/]", "").count("/") + 1)


_DAY, _DASHED_DAY, _TIME = "{YYYY}{MM}{DD}", "{YYYY}-{MM}-{DD}", "{hh}{mm}{ss}"
_BEFORE, _AFTER = r"(?P<before>.*?)(?<!\d)", r"(?P<after>.*)"
_GAP = r"(?:[-_.,T ]{1,3}| at )"
_ZONE = r"(?P<zone>Z(?![a-z])|[ _]?(?:UTC|GMT)(?:[-+]\d\d?(?::?[034][05])?)?(?![a-z])|\+[01]\d[-:_]?[034][05](?!\d))?"
_FRACTION = r"(?:[.,]?(?P<fraction>\d{3}|(?<=[.,])\d{6})(?!\d))?"
_CLOCK = (
    r"(?!(?<!\d)00\d[1-46-9](?!\d))"  # 0001 is a counter
    r"(?P<hh>\d\d|\d(?=\D))(?P<mark>[-_.:h ]?){mm}(?:(?:(?P=mark)|m){ss}(?:s(?![a-z]))?"
    + _FRACTION
    + r")?(?:(?!\d)|(?=20\d{12}))(?:[ _\u202f]?{ampm}(?![a-z]))?"
    + _ZONE
)
_TIME_ALONE = _BEFORE + r"(?=\d{6}|\d\d?[-_.:h]\d\d|(?<![^/])\d{4}$)" + _CLOCK + _AFTER

# The first row that matches, and gives a real date, counts.
TABLE = {
    "Frigate": _row(_DASHED_DAY + r"/{hh}/{camera}/{mm}\.{ss}{utc}"),
    "Frigate before 0.12": _row(r"{YYYY}-{MM}/{DD}/{hh}/{camera}/{mm}\.{ss}"),
    "ZoneMinder": _row(r"{camera}/" + _DASHED_DAY + r"/\d+/(?:\d+-video|incomplete)[^/]*"),
    "Motion": _row(r"(?:(?P<before>\d{1,3}(?=-)|cam(?:era)?\d+(?:_\d+)?)[-_])?\d{1,5}-" + _DAY + _TIME),
    "Synology": _row(r"{camera}-?20\d{6}-\d{6}-{epoch}(?:-\d+)?"),
    "Reolink": _row(r"Rec(?:M|(?P<sub>S))\w\w_(?:DST)?" + _DAY + "_" + _TIME + r"_\d{6}_.*"),
    "Dahua export": _row(r"(?:.*_)?(?P<camera>ch\d+)_(?:main|(?P<sub>sub|extra)\d?)_" + _DAY + _TIME + r"(?:\D.*)?"),
    "Dahua card": _row(_DASHED_DAY + r"/{camera}/dav/\d\d/{hh}\.{mm}\.{ss}-[^/]*?(?P<sub>\]\[[1-3]\])?"),
    "UniFi Protect": _row(r"{camera} - (?P<MM>\d\d?)-(?P<DD>\d\d?)-{YYYY}, " + _CLOCK + ".*"),
    "Axis": _row(_DAY + "_" + _TIME + r"_(?P<block>[0-9A-F]{4})"),
    "HiSilicon": _row(r"[AP]{YY}{MM}{DD}_" + _TIME + r"_\d{6}"),
    "Xiaomi": _row(r"(?:00|(?P<before>10))_" + _DAY + _TIME + r"_\d{14}"),
    "Xiaomi, older": _row(r"\d\dM\d\dS_{epoch}"),
    "Yi": _row(r"{YYYY}Y{MM}M{DD}D{hh}H/{mm}M{ss}S\d*"),
    "ISO 8601 west of Greenwich": _row(
        _BEFORE
        + r"{YYYY}-?{MM}-?{DD}T{hh}[-:]?{mm}[-:]?{ss}"
        + _FRACTION
        + r"(?P<zone>-(?:0\d|1[0-2]):?[03]0)(?!\d)"
        + _AFTER
    ),
    # Blue Iris, Hikvision, Shinobi, FFmpeg and most others
    "year first": _row(r"(?P<before>.*?)(?<!\d){YYYY}(?P<dash>[-_. ]?){MM}(?P=dash){DD}" + f"{_GAP}?{_CLOCK}{_AFTER}"),
    "year first, after a number": _row(r"(?P<before>.*?\D\d\d?)" + _DAY + "[-_T]" + _TIME + r"(?!\d)" + _AFTER),
    "day, month by name": _row(_BEFORE + r"(?P<DD>\d\d?)[-_. ]?{Mon}[-_. ]?{YYYY}" + _GAP + _CLOCK + _AFTER),
    "month by name, day": _row(
        r"(?P<before>.*?)(?<![a-z]){Mon}[-_. ]?(?P<DD>\d\d?)[-_., ]+{YYYY}" + _GAP + _CLOCK + _AFTER
    ),
    "year and hour": _row(_BEFORE + r"(?=20[0-2])" + _DAY + r"[-_T]?{hh}(?![-_.]?\d)" + _AFTER),
    # Viseron, Tapo
    "epoch": _row(_BEFORE + r"(?=1[2-9]|2[01]){epoch}(?!\d)" + _AFTER),
    "order unknown": _row(
        _BEFORE
        + r"(?P<first>\d\d|\d(?=\D))(?P<dash>[-_.]?)(?P<second>\d\d|(?<=\D)\d(?=\D))(?P=dash)(?P<third>20\d\d|\d\d)"
        + f"{_GAP}{_CLOCK}{_AFTER}"
    ),
    "order unknown, as a folder": _row(r"(?P<first>\d\d)[-_.](?P<second>\d\d)[-_.](?P<third>20\d\d)/" + _TIME_ALONE),
    "day, camera and hour as folders": _row(r"{YYYY}-?{MM}-?{DD}/(?!\d\d\W){camera}/{hh}/{mm}(?:\.{ss})?"),
    "day alone": _row(_BEFORE + r"{YYYY}(?P<dash>[-_.]?){MM}(?P=dash){DD}(?!\d)" + _AFTER),
}

# A day, perhaps with an hour, as folders; and the names that then tell the rest. motionEye, Wyze and most cards.
DAY_FOLDERS = re.compile(
    r"(?<!\d)(?P<YYYY>20\d\d)[-_./]?(?P<MM>0[1-9]|1[0-2]|(?<=/)[1-9](?=/))[-_./]?"
    r"(?P<DD>[0-3]\d|(?:(?<=/\d/)|(?<=/1\d/))[1-9](?=/))(?:[AP]M)?"
    r"(?:[-_/T]?(?P<hh>[01]\d|2[0-3])(?=/))?(?!\d)",
    re.ASCII,
)
WITHIN_DAY = _row(_TIME_ALONE)
WITHIN_HOUR = _row(r"{mm}(?:[.m]{ss}s?)?")
WITHIN_HOUR_DASHED = _row(r"{mm}[-_]{ss}")  # tried last, since it may be an hour and a minute


@lru_cache(maxsize=256)
def compile_pattern(text: str) -> Pattern:
    """Compile a user's pattern. Raises `SurvidxError`, saying what is wrong with it."""
    plain = re.sub(r"\.(?:\*|[A-Za-z][A-Za-z0-9]{1,3}|26[45])$", "", text.replace("\\", "/").strip("/"))
    pieces = re.split(r"(\{[^{}]*\}|\*+)", plain)  # literal, field, literal, ...
    seen: set[str] = set()
    regex = re.escape(pieces[0])
    for place in range(1, len(pieces), 2):
        name = pieces[place].strip("{}")
        if pieces[place].startswith("*"):
            regex += "[^/]*?"
        elif name not in _FIELDS:
            known = ", ".join(f"{{{field}}}" for field in _FIELDS)
            raise SurvidxError(f"pattern {text!r}: {pieces[place]!r} is not a field; use {known} or *")
        else:
            has_field_beside = (place > 1 and not pieces[place - 1]) or (
                place < len(pieces) - 2 and not pieces[place + 1]
            )
            form = r"\d\d?" if name in {"MM", "DD", "hh"} and not has_field_beside else _FIELDS[name]
            regex += f"(?:{form})" if name in seen else f"(?P<{name}>{form})"
            seen.add(name)
        regex += re.escape(pieces[place + 1])
    if fault := _fault(plain, "".join(pieces[::2]), seen):
        raise SurvidxError(f"pattern {text!r}: {fault}; write it like {_EXAMPLE}")
    return Pattern(re.compile(regex, re.IGNORECASE | re.ASCII), plain.count("/") + 1)


def _fault(plain: str, literals: str, fields: set[str]) -> str | None:
    if "{" in literals or "}" in literals:
        return "a brace has no partner"
    if any(len(re.findall(r"\*+|\{camera\}", name)) > _MAX_WILDCARDS for name in plain.split("/")):
        return f"one name has more than {_MAX_WILDCARDS} of * and {{camera}}"
    if not fields - {"utc"}:
        return "it names neither a camera nor a time"
    if "epoch" in fields or fields <= {"camera", "utc"}:
        return None
    needed = {"{YYYY}": {"YYYY", "YY"}, "{MM} (the month)": {"MM", "Mon"}, "{DD}": {"DD"}, "{hh}": {"hh"}}
    if "ss" in fields:
        needed["{mm} (the minute)"] = {"mm"}
    missing = [label for label, names in needed.items() if not names & fields]
    return f"it lacks {' and '.join(missing)}" if missing else None
