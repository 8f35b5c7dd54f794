"""Lookouts, their alerts, and the tracks that wait to be judged. Change them only within `IndexFolder.alerting`.

Each file is replaced whole, so that a removed picture leaves the disk. Readers skip damaged lines, and writers keep
them for `check` to tell of.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from survidx.results import Match, Verdict
from survidx.store.feedback import Anchor
from survidx.store.files import append_line, read_lines, replace_lines
from survidx.store.folder import IndexFolder


@dataclass(frozen=True)
class Seen:
    """A clip, as it can be found again under another id."""

    anchor: Anchor
    camera: str
    start_utc_s: float | None


@dataclass(frozen=True)
class Example:
    """A photo or a clip of a lookout's person."""

    pictures: Sequence[bytes]
    camera: str | None
    clip: Seen | None = None
    alert: int | None = None  # the number of the one whose Same added it


@dataclass(frozen=True, kw_only=True)
class KeptLookout:
    key: str  # a new lookout of the same name has another
    name: str
    added: str
    where: dict[str, Any]  # the fields of a `Filter`
    wearing: str | None = None
    is_of_person: bool = False  # also once all of its examples have been forgotten
    examples: Sequence[Example] = ()
    trouble: str | None = None  # as of its last judging


@dataclass(frozen=True, kw_only=True)
class KeptAlert:
    """One visit."""

    number: int
    lookout: str  # its key
    raised: str
    match: Match
    seen: Seen  # that match
    others: Sequence[Seen] = ()  # the visit's other clips
    verdict: Verdict | None = None
    lesson: int | None = None  # that the verdict taught
    is_due: bool = False  # a target has yet to get it
    sent_to: Sequence[str] = ()  # the keys of targets


@dataclass
class Alerts:
    last_number: int = 0  # numbers are not used twice, as a message may still name one
    kept: list[KeptAlert] = field(default_factory=list)


@dataclass(frozen=True)
class Arrival:
    """Newly seen tracks, and the lookouts that have yet to judge them."""

    lookouts: Sequence[str]  # keys
    noted_s: float
    tracks: dict[str, float | None]  # by id, when it ended in UTC
    judged_under: str = (
        ""  # the index.h5 beside which they were judged once. The next, which has learned them, has a say
    )


@dataclass
class TargetState:
    """How sending to one target has gone."""

    tries: int = 0  # since one last went well
    cause: str = ""  # of the last one's failure
    retry_s: float = 0.0  # UTC, as below
    sent_s: dict[str, list[float]] = field(default_factory=dict)  # by lookout, its latest messages


def read_lookouts(folder: IndexFolder) -> list[KeptLookout]:
    return [
        KeptLookout(examples=[_example(**example) for example in entry.pop("examples")], **entry)
        for entry in _entries(folder.lookouts_file)
    ]


def write_lookouts(folder: IndexFolder, lookouts: Iterable[KeptLookout]) -> None:
    _write(folder.lookouts_file, lookouts)


def read_alerts(folder: IndexFolder) -> Alerts:
    """The alerts, in the order in which they were raised."""
    alerts = Alerts()
    for entry in _entries(folder.alerts_file):
        alerts.last_number = max(alerts.last_number, entry["number"])
        if match := entry.get("match"):
            entry["match"] = Match(**match | {"start": match["start"] and datetime.fromisoformat(match["start"])})
            entry["seen"], entry["others"] = _seen(entry["seen"]), [*map(_seen, entry["others"])]
            alerts.kept.append(KeptAlert(**entry))
    return alerts


def write_alerts(folder: IndexFolder, alerts: Alerts) -> None:
    _write(folder.alerts_file, [{"number": alerts.last_number}, *alerts.kept])


def read_arrivals(folder: IndexFolder) -> list[Arrival]:
    return [Arrival(**entry) for entry in _entries(folder.arrivals_file)]


def add_arrival(folder: IndexFolder, arrival: Arrival) -> None:
    append_line(folder.arrivals_file, vars(arrival))


def write_arrivals(folder: IndexFolder, arrivals: Iterable[Arrival]) -> None:
    _write(folder.arrivals_file, arrivals)


def read_targets(folder: IndexFolder) -> dict[str, TargetState]:
    """By the targets' keys."""
    return {entry["key"]: TargetState(**entry["state"]) for entry in _entries(folder.targets_file)}


def write_targets(folder: IndexFolder, targets: dict[str, TargetState]) -> None:
    _write(folder.targets_file, [{"key": key, "state": state} for key, state in targets.items()])


def _entries(path: Path) -> Iterator[dict[str, Any]]:
    for entry in map(json.loads, read_lines(path)[0]):
        del entry["crc32"]
        yield entry


def _write(path: Path, entries: Iterable[object]) -> None:
    replace_lines(path, [json.dumps(entry, default=_plain) for entry in entries], read_lines(path)[1])


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        return b64encode(value).decode()
    return value.isoformat() if isinstance(value, datetime) else vars(value)


def _seen(entry: dict[str, Any]) -> Seen:
    return Seen(Anchor(**entry["anchor"]), entry["camera"], entry["start_utc_s"])


def _example(pictures: list[str], camera: str | None, clip: dict[str, Any] | None, alert: int | None) -> Example:
    return Example([*map(b64decode, pictures)], camera, _seen(clip) if clip else None, alert)
