"""The alerts as the page wants them: counted every few seconds, and listed a page at a time."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from survidx.jobs.alerts import alerts
from survidx.jobs.common.reading import version_of
from survidx.jobs.lookouts import lookout_named
from survidx.records import PathLike
from survidx.results import Alert
from survidx.store.folder import IndexFolder
from survidx.store.lookouts import read_alerts, read_lookouts


@dataclass(frozen=True, kw_only=True)
class Tally:
    newest: int  # the last alert's number, or 0
    unjudged: int  # alerts of a person that have no verdict
    unseen: int  # those of other lookouts, which take none, after the number that was seen


@dataclass(frozen=True, kw_only=True)
class AlertPage:
    total: int
    alerts: tuple[Alert, ...]


class _Entry(NamedTuple):
    number: int
    lookout: str  # its key
    is_of_person: bool
    is_judged: bool


def tally(seen: int = 0, *, index: PathLike | None = None) -> Tally:
    """How many alerts wait for somebody who has seen those up to number `seen`."""
    entries = _entries(IndexFolder.at(index))
    return Tally(
        newest=max((entry.number for entry in entries), default=0),
        unjudged=sum(entry.is_of_person and not entry.is_judged for entry in entries),
        unseen=sum(not entry.is_of_person and entry.number > seen for entry in entries),
    )


def page_of_alerts(
    lookout: str | None = None, *, skip: int = 0, count: int, index: PathLike | None = None
) -> AlertPage:
    """Some of one lookout's alerts, or of all, newest first."""
    folder = IndexFolder.at(index)
    key = None if lookout is None else lookout_named(read_lookouts(folder), lookout).key
    total = sum(key in (None, entry.lookout) for entry in _entries(folder))
    return AlertPage(total=total, alerts=tuple(alerts(lookout, last=skip + count, index=index)[::-1][skip:]))


def _entries(folder: IndexFolder) -> list[_Entry]:
    return _read(folder, version_of(folder.lookouts_file), version_of(folder.alerts_file))


@lru_cache(maxsize=1)
def _read(folder: IndexFolder, *_versions: str) -> list[_Entry]:
    is_of_person = {lookout.key: lookout.is_of_person for lookout in read_lookouts(folder)}
    return [
        _Entry(alert.number, alert.lookout, is_of_person[alert.lookout], alert.verdict is not None)
        for alert in read_alerts(folder).kept
        if alert.lookout in is_of_person
    ]
