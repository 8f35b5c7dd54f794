"""List the lookouts' alerts, say whether they were right, and try the targets."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from survidx.errors import SurvidxError, UsageError
from survidx.jobs.common.alerting import public_alerts
from survidx.jobs.common.delivery import deliver_alerts
from survidx.jobs.common.judging import example_rows
from survidx.jobs.common.reading import OpenIndex, open_index, reads_segments
from survidx.jobs.common.targets import Message, targets_of
from survidx.jobs.common.visits import row_of
from survidx.jobs.lookouts import MAX_EXAMPLES, example_at, lookout_named
from survidx.jobs.teach import store_lesson, undo_lesson
from survidx.records import PathLike
from survidx.results import Alert, Verdict
from survidx.store.feedback import Feedback
from survidx.store.folder import IndexFolder
from survidx.store.lookouts import (
    Alerts,
    Arrival,
    KeptAlert,
    KeptLookout,
    Seen,
    add_arrival,
    read_alerts,
    read_lookouts,
    read_targets,
    write_alerts,
    write_lookouts,
    write_targets,
)
from survidx.vision.crops import encode_jpeg


@reads_segments
def alerts(lookout: str | None = None, *, last: int | None = None, index: PathLike | None = None) -> list[Alert]:
    """The alerts of one lookout or of all, oldest first; with `last`, only so many of the newest."""
    if last is not None and last < 1:
        raise UsageError(f"--last {last}: ask for at least one alert")
    folder = IndexFolder.at(index).require()
    lookouts = read_lookouts(folder)
    lookouts = lookouts if lookout is None else [lookout_named(lookouts, lookout)]
    keys = {kept.key for kept in lookouts}
    return as_now(folder, lookouts, [a for a in read_alerts(folder).kept if a.lookout in keys][-(last or 0) :])


@reads_segments
def answer_alert(number: int, verdict: Verdict | None, *, index: PathLike | None = None) -> Alert:
    """Say that an alert's clip shows the `"same"` person as its lookout, or `"not"`. None takes that back.

    Either is taught as a lesson on the lookout's clips, where the index has any. Same also adds the clip to them.
    """
    if verdict not in (None, *get_args(Verdict)):
        raise UsageError(f"{verdict}: not a verdict; give same or not")
    opened = open_index(index)
    with opened.folder.alerting():
        lookouts, kept = read_lookouts(opened.folder), read_alerts(opened.folder)
        by_key = {lookout.key: lookout for lookout in lookouts}
        if not (alert := next((a for a in kept.kept if a.number == number and a.lookout in by_key), None)):
            raise SurvidxError(f"alert {number}: there is none; `survidx alerts` lists them")
        lookout, row = by_key[alert.lookout], row_of(opened, alert.seen)
        if verdict and not lookout.is_of_person:
            raise SurvidxError(f"alert {number}: the lookout {lookout.name} is for no one person, so it cannot learn")
        if verdict and row is None:
            raise SurvidxError(f"alert {number}: its clip is no longer in the index, so it can teach nothing")
        if alert.verdict not in (None, verdict):
            lookout, alert = _store(opened.folder, lookouts, kept, *_taken_back(opened, lookout, alert))
        if verdict and row is not None and alert.verdict is None:
            lookout, alert = _store(opened.folder, lookouts, kept, *_taught(opened, lookout, alert, row, verdict))
    return as_now(opened.folder, [lookout], [alert])[0]


def send_test_alert(*, index: PathLike | None = None) -> dict[str, str | None]:
    """Send a message with a picture of nobody to each target. Returns, by target, why that failed, or None.

    A target that takes it is then sent the alerts that wait for it.
    """
    folder = IndexFolder.at(index).require()
    if not (targets := targets_of(folder)):
        raise SurvidxError(f'{folder.settings_file}: no target is set; add a line such as notify = ["ntfys://TOPIC"]')
    bars = np.repeat(np.array([[[60, 60, 200]], [[60, 160, 60]], [[200, 110, 40]]], np.uint8), 48, 0).repeat(64, 1)
    message = Message("survidx: test", "Alerts will arrive like this, with the person's picture.", encode_jpeg(bars))
    causes = {target: target.send(message) for target in targets}
    with folder.alerting():
        if states := read_targets(folder):
            working = {target.key for target, cause in causes.items() if not cause}
            write_targets(folder, {key: replace(s, retry_s=0) if key in working else s for key, s in states.items()})
    deliver_alerts(folder)
    return {str(target): cause or None for target, cause in causes.items()}


def _taught(
    opened: OpenIndex, lookout: KeptLookout, alert: KeptAlert, row: int, verdict: Verdict
) -> tuple[KeptLookout, KeptAlert]:
    known = sorted({known for known in example_rows(opened, lookout.examples) if known is not None} - {row})
    if verdict == "same":
        sames = [*(e for e in lookout.examples if e.alert), example_at(opened, row, alert.number)]
        lookout = replace(lookout, examples=[*(e for e in lookout.examples if not e.alert), *sames[-MAX_EXAMPLES:]])
    lesson = None
    if known and opened.labels([row]) != ["group"]:
        lesson = store_lesson(opened, [[*known, row]] if verdict == "same" else [known, [row]]).number
    if verdict == "not" and alert.others:  # the person may be among those who were taken for the same visit
        tracks = {other.anchor.id: other.start_utc_s for other in alert.others}
        add_arrival(opened.folder, Arrival([lookout.key], time.time(), tracks))
        alert = replace(alert, others=[])
    return lookout, replace(alert, verdict=verdict, lesson=lesson)


def _taken_back(opened: OpenIndex, lookout: KeptLookout, alert: KeptAlert) -> tuple[KeptLookout, KeptAlert]:
    if any(lesson.number == alert.lesson for lesson in Feedback(opened.folder).lessons()):
        undo_lesson(alert.lesson or 0, index=opened.folder.path)
    examples = [example for example in lookout.examples if example.alert != alert.number]
    return replace(lookout, examples=examples), replace(alert, verdict=None, lesson=None)


def _store(
    folder: IndexFolder, lookouts: Sequence[KeptLookout], kept: Alerts, lookout: KeptLookout, alert: KeptAlert
) -> tuple[KeptLookout, KeptAlert]:
    write_alerts(folder, replace(kept, kept=[alert if a.number == alert.number else a for a in kept.kept]))
    write_lookouts(folder, [lookout if other.key == lookout.key else other for other in lookouts])
    return lookout, alert


def as_now(folder: IndexFolder, lookouts: Sequence[KeptLookout], kept: Sequence[KeptAlert]) -> list[Alert]:
    """The alerts with their clips as the index has them now, which may be longer or have other ids."""
    if not kept:
        return []
    opened = open_index(folder.path)

    def row(clip: Seen) -> int | None:
        return rows[0] if (rows := opened.rows_with_prefix(clip.anchor.id)) else row_of(opened, clip)

    found = []
    for alert, told in zip(kept, public_alerts(folder, lookouts, kept), strict=True):
        others = opened.clips_at([other for other in map(row, alert.others) if other is not None])
        own = row(alert.seen)
        match = replace(alert.match, **({"has_video": False} if own is None else vars(opened.clips_at([own])[0])))
        other_ids = tuple(dict.fromkeys(clip.id for clip in others if clip.id != match.id))
        found.append(replace(told, match=match, other_clips=other_ids, has_clip=own is not None))
    return found
