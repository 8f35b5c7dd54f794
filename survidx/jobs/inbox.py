"""The alerts as the page wants them: counted every few seconds, and listed a page at a time."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from survidx.jobs.alerts import as_now
from survidx.jobs.common.reading import reads_segments, version_of
from survidx.jobs.lookouts import lookout_named
from survidx.records import PathLike
from survidx.results import Alert
from survidx.store.folder import IndexFolder
from survidx.store.lookouts import KeptAlert, KeptLookout, read_alerts, read_lookouts


@dataclass(frozen=True, kw_only=True)
class Tally:
    newest: int  # the last alert's number, or 0
    unjudged: int  # alerts of a person that have no verdict
    unseen: int  # those of other lookouts, which take none, after the number that was seen


@dataclass(frozen=True, kw_only=True)
class AlertPage:
    total: int
    alerts: tuple[Alert, ...]


def tally(seen: int = 0, *, index: PathLike | None = None) -> Tally:
    """How many alerts wait for somebody who has seen those up to number `seen`."""
    lookouts, kept = _newest_first(IndexFolder.at(index))
    return Tally(
        newest=max((alert.number for alert in kept), default=0),
        unjudged=len(_unjudged(lookouts, kept)),
        unseen=sum(not lookouts[alert.lookout].is_of_person and alert.number > seen for alert in kept),
    )


@reads_segments
def page_of_alerts(
    lookout: str | None = None, *, unjudged: bool = False, skip: int = 0, count: int, index: PathLike | None = None
) -> AlertPage:
    """Some of one lookout's alerts, or of all. The last raised come first, and of those the last filmed."""
    folder = IndexFolder.at(index)
    lookouts, kept = _newest_first(folder)
    if lookout is not None:
        key = lookout_named([*lookouts.values()], lookout).key
        kept = [alert for alert in kept if alert.lookout == key]
    kept = _unjudged(lookouts, kept) if unjudged else kept
    return AlertPage(total=len(kept), alerts=tuple(as_now(folder, [*lookouts.values()], kept[skip : skip + count])))


def _unjudged(lookouts: dict[str, KeptLookout], kept: list[KeptAlert]) -> list[KeptAlert]:
    return [alert for alert in kept if lookouts[alert.lookout].is_of_person and alert.verdict is None]


def _newest_first(folder: IndexFolder) -> tuple[dict[str, KeptLookout], list[KeptAlert]]:
    """The lookouts by key, and their alerts."""
    return _read(folder, version_of(folder.lookouts_file), version_of(folder.alerts_file))


@lru_cache(maxsize=1)
def _read(folder: IndexFolder, *_versions: str) -> tuple[dict[str, KeptLookout], list[KeptAlert]]:
    lookouts = {lookout.key: lookout for lookout in read_lookouts(folder)}
    kept = [alert for alert in read_alerts(folder).kept if alert.lookout in lookouts]
    kept.sort(key=lambda alert: (datetime.fromisoformat(alert.raised), alert.seen.start_utc_s or 0, alert.number))
    return lookouts, kept[::-1]
