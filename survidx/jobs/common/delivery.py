"""Send the alerts that are due to the owner's targets, and try again later where that fails."""

import logging
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import lru_cache

from survidx.errors import SurvidxError
from survidx.jobs.common.reading import open_index, version_of
from survidx.jobs.common.targets import Message, Target, targets_of
from survidx.jobs.common.visits import row_of
from survidx.render.text import clock_time, counted, printable, start_time, what_it_shows
from survidx.results import Delivery
from survidx.store.folder import IndexFolder
from survidx.store.lookouts import (
    KeptAlert,
    KeptLookout,
    TargetState,
    read_alerts,
    read_lookouts,
    read_targets,
    write_alerts,
    write_targets,
)

FIRST_RETRY_S, LAST_RETRY_S = 15.0, 3600.0  # the wait doubles from one to the other
MAX_AT_ONCE = 5  # of one lookout's alerts; more go as one message
MAX_PER_HOUR = 20  # messages of one lookout; beyond them, one for each `DIGEST_EVERY_S`
DIGEST_EVERY_S = 600.0
LINES_IN_DIGEST = 10

log = logging.getLogger(__name__)


def deliver_alerts(folder: IndexFolder) -> None:
    """Send what is due. It needs no writer's lock, and a target's trouble is stored and never raised."""
    if not _due(folder, version_of(folder.alerts_file)):
        return
    try:
        with folder.delivering() as is_alone:
            if is_alone:
                _deliver(folder, targets_of(folder))
    except SurvidxError as error:  # a full disk or bad settings, which every run tells of
        log.info("alerts wait: %s", error)


def _deliver(folder: IndexFolder, targets: Sequence[Target]) -> None:
    known = read_targets(folder)
    states = {target.key: known.get(target.key, TargetState()) for target in targets}
    for target in targets:
        # A time that is too far ahead is from before the clock was put back.
        if not 0 < states[target.key].retry_s - time.time() <= LAST_RETRY_S:
            _deliver_to(folder, target, states)
    if any(states.keys() <= {*alert.sent_to} for alert in _due(folder, version_of(folder.alerts_file))):
        _mark_sent(folder, (), "", states)  # the target that they waited for has been taken out


@lru_cache(maxsize=1)
def _due(folder: IndexFolder, _version: str) -> list[KeptAlert]:
    return [alert for alert in read_alerts(folder).kept if alert.is_due]


def _deliver_to(folder: IndexFolder, target: Target, states: dict[str, TargetState]) -> None:
    """Send until the first failure. People go before filters, whose alerts may be many."""
    state = states[target.key]
    for lookout in sorted(read_lookouts(folder), key=lambda lookout: not lookout.is_of_person):
        due = _due(folder, version_of(folder.alerts_file))
        waiting = [alert for alert in due if alert.lookout == lookout.key and target.key not in alert.sent_to]
        for alerts in _batches(waiting, state.sent_s.get(lookout.key, [])):
            # Stored first, or a full disk would have one message sent again and again.
            state.retry_s = time.time() + min(LAST_RETRY_S, FIRST_RETRY_S * 2 ** min(state.tries, 20))
            state.tries += 1
            _store(folder, states)
            state.cause = target.send(_message(folder, lookout, alerts))
            log.info("%s: %s", target, state.cause or f"sent {counted(len(alerts), 'alert')}")
            if not state.cause:
                _mark_sent(folder, [alert.number for alert in alerts], target.key, states)
                state.tries, state.retry_s = 0, 0
                state.sent_s[lookout.key] = [*state.sent_s.get(lookout.key, []), time.time()][-MAX_PER_HOUR:]
            _store(folder, states)
            if state.cause:
                return


def _store(folder: IndexFolder, states: dict[str, TargetState]) -> None:
    with folder.alerting():
        write_targets(folder, states)


def _batches(waiting: list[KeptAlert], sent_s: Sequence[float]) -> list[list[KeptAlert]]:
    """The alerts of each message that may go now."""
    ages_s = [age_s for at_s in sent_s if 0 <= (age_s := time.time() - at_s) < 3600]
    if len(waiting) <= min(MAX_AT_ONCE, MAX_PER_HOUR - len(ages_s)):
        return [[alert] for alert in waiting]
    return [waiting] if waiting and (len(ages_s) < MAX_PER_HOUR or min(ages_s) >= DIGEST_EVERY_S) else []


def _mark_sent(folder: IndexFolder, numbers: Sequence[int], key: str, states: dict[str, TargetState]) -> None:
    with folder.alerting():
        alerts, sent = read_alerts(folder), set(numbers)
        for place, alert in enumerate(alerts.kept):
            if alert.is_due:
                sent_to = [*alert.sent_to, key] if alert.number in sent else alert.sent_to
                alerts.kept[place] = replace(alert, sent_to=sent_to, is_due=not states.keys() <= {*sent_to})
        write_alerts(folder, alerts)


def _message(folder: IndexFolder, lookout: KeptLookout, alerts: Sequence[KeptAlert]) -> Message:
    """One line for each alert, and the last one's crop if its clip is still there."""
    lines = [_line(lookout, alert) for alert in alerts[-LINES_IN_DIGEST:]]
    if earlier := len(alerts) - len(lines):
        lines.append(f"And {earlier:,} more; survidx alerts lists them.")
    if lookout.is_of_person:
        lines.append("A match is a lead, not an identification.")
    crop = None
    with suppress(SurvidxError):
        opened = open_index(folder.path)
        if (row := row_of(opened, alerts[-1].seen)) is not None:
            crop = opened.crops_jpeg(row)[0]
    # Apprise escapes a body for services that read HTML or Markdown, but hands a title on as it is.
    title = " ".join(["survidx:", *re.findall(r"[^\W_]+(?:[-'][^\W_]+)*", lookout.name)])
    heading = f"{lookout.name}: {counted(len(alerts), 'alert')}" if len(alerts) > 1 else lookout.name
    return Message(title, "\n".join(map(printable, [heading, *lines])), crop)


def _line(lookout: KeptLookout, alert: KeptAlert) -> str:
    match = alert.match
    score = f"score {match.score:.2f}" if lookout.is_of_person or lookout.wearing else ""
    told = match.camera, start_time(match) if match.start else "", what_it_shows(match), score
    return f"Alert {alert.number}: {', '.join(filter(None, told))}."


def delivery_of(folder: IndexFolder) -> Callable[[KeptAlert], Delivery | None]:
    """A function that tells how the sending of an alert stands."""
    failing = {key for key, state in read_targets(folder).items() if state.cause}

    def delivery(alert: KeptAlert) -> Delivery | None:
        if alert.is_due:
            return "failed" if failing - {*alert.sent_to} else "waiting"
        return "sent" if alert.sent_to else None

    return delivery


def delivery_warnings(folder: IndexFolder) -> Iterator[str]:
    """A line for each target that has failed to take alerts which still wait."""
    if not (due := _due(folder, version_of(folder.alerts_file))):
        return
    try:
        targets, states = targets_of(folder), read_targets(folder)
    except SurvidxError as error:
        yield f"{counted(len(due), 'alert')} cannot be sent: {error}"
        return
    for target in targets:
        state, count = states.get(target.key), sum(target.key not in alert.sent_to for alert in due)
        if state and state.cause and count:
            again = clock_time(datetime.fromtimestamp(state.retry_s))
            yield f"{target}: {counted(count, 'alert')} not sent, as {state.cause}; it is tried again from {again}"
