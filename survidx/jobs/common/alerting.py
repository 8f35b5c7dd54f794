"""What a run does for the lookouts: raise alerts for the clips that are new, and have them sent."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from datetime import datetime
from functools import cache

from survidx.errors import SurvidxError
from survidx.jobs.common.delivery import deliver_alerts, delivery_of, delivery_warnings
from survidx.jobs.common.judging import likely_scores, require_usable
from survidx.jobs.common.reading import OpenIndex, open_index, version_of
from survidx.jobs.common.visits import Visits, is_same_clip, rows_around, seen_at
from survidx.render.text import counted
from survidx.results import Alert, Match
from survidx.settings import load_settings
from survidx.store.feedback import Anchor, Feedback
from survidx.store.files import read_lines
from survidx.store.folder import IndexFolder
from survidx.store.lookouts import (
    Alerts,
    Arrival,
    KeptAlert,
    KeptLookout,
    Seen,
    read_alerts,
    read_arrivals,
    read_lookouts,
    write_alerts,
    write_arrivals,
    write_lookouts,
)

__all__ = ["deliver_alerts", "raise_alerts"]

MAX_ALERTS = 1000  # that are kept for each lookout
CATCH_UP_S = 7 * 86_400  # for so long, new clips wait for a lookout that cannot judge them

log = logging.getLogger(__name__)


def raise_alerts(folder: IndexFolder) -> list[Alert]:
    """Judge the clips that have arrived, store their alerts, and return the new ones.

    Call it with the writer's lock held, when all stored segments are published.
    """
    if not folder.lookouts_file.exists():
        return []
    drop_unwanted(folder)
    with folder.alerting():
        noted, model = read_arrivals(folder), version_of(folder.index_file)
        if not (arrivals := [arrival for arrival in noted if arrival.judged_under != model]):
            return []
        opened, lookouts, alerts = open_index(folder.path), read_lookouts(folder), read_alerts(folder)
        before, is_due = replace(alerts), bool(load_settings(folder.settings_file).notify)
        judged, stuck = [], set()
        rows_of = cache(lambda places: _arrived_rows(opened, [arrivals[place] for place in places]))
        for lookout in lookouts:
            trouble = lookout.trouble
            if own := tuple(place for place, arrival in enumerate(arrivals) if lookout.key in arrival.lookouts):
                try:
                    require_usable(opened, lookout)
                    trouble = _judge(opened, lookout, rows_of(own), alerts, is_due)
                except SurvidxError as error:
                    trouble = str(error)
                    stuck.add(lookout.key)
            judged.append(replace(lookout, trouble=trouble))
        # In this order: what a kill leaves to be judged again finds its alert there.
        if alerts != before:
            write_alerts(folder, alerts)
        if judged != lookouts:
            write_lookouts(folder, judged)
        again = {lookout.key for lookout in lookouts if lookout.is_of_person and opened.joined is not None} - stuck
        left = [arrival for arrival in noted if arrival.judged_under == model]
        left += [_only(arrival, stuck) for arrival in arrivals]
        left += [replace(_only(a, again), judged_under=model) for a in arrivals if not a.judged_under]
        write_arrivals(folder, [a for a in left if a.lookouts and a.noted_s > time.time() - CATCH_UP_S])
    return public_alerts(folder, lookouts, [alert for alert in alerts.kept if alert.number > before.last_number])


def _only(arrival: Arrival, keys: Set[str]) -> Arrival:
    return replace(arrival, lookouts=[key for key in arrival.lookouts if key in keys])


def _judge(
    opened: OpenIndex, lookout: KeptLookout, new_rows: Sequence[int], alerts: Alerts, is_due: bool
) -> str | None:
    """Add the lookout's new alerts, and extend its visits. Returns what its owner must know, if anything."""
    scores = likely_scores(opened, lookout, new_rows)
    rows = sorted(scores, key=lambda row: (opened.clips["start_utc_s"][row], row))[-MAX_ALERTS:]
    log.info("a lookout finds %d of the new clips likely", len(scores))
    visits = Visits(opened, (alert for alert in alerts.kept if alert.lookout == lookout.key), lookout.is_of_person)
    number, now = alerts.last_number, datetime.now().astimezone().isoformat("T", "seconds")
    for row, clip in zip(rows, opened.clips_at(rows), strict=True):
        seen, match = seen_at(opened, row), Match(**vars(clip), score=round(scores[row], 4), likely=True)
        if not visits.join(row, seen, match):
            number += 1
            visits.alerts[number] = KeptAlert(
                number=number, lookout=lookout.key, raised=now, match=match, seen=seen, is_due=is_due
            )
    kept = [*(a for a in alerts.kept if a.lookout != lookout.key), *list(visits.alerts.values())[-MAX_ALERTS:]]
    alerts.last_number, alerts.kept = number, sorted(kept, key=lambda alert: alert.number)
    if len(scores) > len(rows):
        return f"{len(scores):,} clips fitted it at once, and only the latest {len(rows):,} raised alerts; narrow it"
    return None


def _arrived_rows(opened: OpenIndex, arrivals: Sequence[Arrival]) -> list[int]:
    """The clips that hold these tracks. A clip has its first track's id, and a later track is sought by its time."""
    ends_s = {track_id: end_s for arrival in arrivals for track_id, end_s in arrival.tracks.items()}
    found = {track_id: rows[0] for track_id in ends_s if (rows := opened.rows_with_prefix(track_id))}
    piece_count, opened_rows = opened.clips["piece_count"][:], set()

    def look_into(rows: Sequence[int]) -> None:
        for row in (row for row in rows if piece_count[row] > 1 and row not in opened_rows):
            opened_rows.add(row)
            for segment, track, _ in opened.pieces(row):
                stretch = segment.stretch_of(track)
                found[stretch.head.tracks[track - stretch.first_track].whole_id] = row

    look_into(sorted(found.values()))
    for track_id, end_s in ends_s.items():
        if track_id not in found and end_s is not None:
            look_into(rows_around(opened, end_s, end_s))
    return sorted({found[track_id] for track_id in ends_s if track_id in found})


def drop_unwanted(folder: IndexFolder) -> None:
    """Take forgotten clips out of lookouts and alerts, and drop the alerts that have expired."""
    if not folder.lookouts_file.exists():
        return
    forgotten = defaultdict[str, list[Anchor]](list)  # by recording
    for anchor in Feedback(folder).forgotten():
        for recording_id in {sighting[0] for sighting in anchor.sightings}:
            forgotten[recording_id].append(anchor)
    days = load_settings(folder.settings_file).retention_days
    if not forgotten and not days:
        return

    def is_forgotten(clip: Seen) -> bool:
        recordings = {sighting[0] for sighting in clip.anchor.sightings} if forgotten else ()
        return any(is_same_clip(gone, clip.anchor) for id_ in recordings for gone in forgotten.get(id_, ()))

    def is_wanted(clip: Seen) -> bool:
        has_expired = days and clip.start_utc_s is not None and clip.start_utc_s < time.time() - 86_400 * days
        return not has_expired and not is_forgotten(clip)

    with folder.alerting():
        lookouts, alerts = read_lookouts(folder), read_alerts(folder)
        cleaned = [
            replace(lookout, examples=[e for e in lookout.examples if not (e.clip and is_forgotten(e.clip))])
            for lookout in lookouts
        ]
        if cleaned != lookouts:
            write_lookouts(folder, cleaned)
        wanted = (alert for alert in alerts.kept if is_wanted(alert.seen))
        if (kept := [replace(a, others=[*filter(is_wanted, a.others)]) for a in wanted]) != alerts.kept:
            write_alerts(folder, replace(alerts, kept=kept))


def public_alerts(folder: IndexFolder, lookouts: Sequence[KeptLookout], alerts: Sequence[KeptAlert]) -> list[Alert]:
    names, delivery = {lookout.key: lookout.name for lookout in lookouts}, delivery_of(folder)
    return [
        Alert(
            number=alert.number,
            lookout=names[alert.lookout],
            raised=datetime.fromisoformat(alert.raised),
            match=alert.match,
            other_clips=tuple(other.anchor.id for other in alert.others),
            verdict=alert.verdict,
            delivery=delivery(alert),
        )
        for alert in alerts
        if alert.lookout in names
    ]


def delivered(folder: IndexFolder, alerts: Sequence[Alert]) -> tuple[Alert, ...]:
    """The alerts, with their delivery as it stands now."""
    delivery = delivery_of(folder)
    now = {kept.number: delivery(kept) for kept in read_alerts(folder).kept} if alerts else {}
    return tuple(replace(alert, delivery=now.get(alert.number)) for alert in alerts)


def trouble_of(opened: OpenIndex, lookout: KeptLookout) -> str | None:
    """Why a lookout may not tell of all that it should."""
    try:
        require_usable(opened, lookout)
    except SurvidxError as error:
        return str(error)
    if (until := lookout.where["until"]) and datetime.fromisoformat(until).timestamp() < time.time():
        return lookout.trouble or "its --until has passed, so only older footage can raise an alert; remove it"
    return lookout.trouble


def alerting_warnings(folder: IndexFolder) -> Iterator[str]:
    """A line for each lookout that cannot do its work, and for each target that fails."""
    if not folder.lookouts_file.exists():
        return
    for path in folder.alerting_files:
        if damaged := read_lines(path)[1]:
            yield f"{path}: has {counted(len(damaged), 'damaged line')}; run `survidx check --repair`"
    for lookout in read_lookouts(folder):
        if trouble := trouble_of(open_index(folder.path), lookout):
            yield f"lookout {lookout.name}: {trouble}"
    yield from delivery_warnings(folder)
