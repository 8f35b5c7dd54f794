"""A daily or lasting command as systemd and cron want it written, and read back."""

import os
import re
import shlex
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo

# `python -m` looks in the working folder first, where a folder named survidx would hide the package.
CRON_PREFIX = "cd / && "
ALWAYS = "always"  # the time of day of a command that is kept running
_EVERY_MINUTE = "* * * * *"
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_CALENDAR_CYCLE_DAYS = 28 * 366  # after which dates fall on the same weekdays again


def service_unit(command: Sequence[str]) -> str:
    """The systemd service's text. The program's path must be plain, as systemd refuses quotes in it."""
    return (
        "[Unit]\n"
        "Description=survidx nightly reindex\n\n"
        "[Service]\n"
        "Type=oneshot\n"
        "WorkingDirectory=/\n"
        f"ExecStart={' '.join(map(_systemd_word, command))}\n"
        "# 3 means done, with warnings about some footage.\n"
        "SuccessExitStatus=3\n"
    )


def watcher_unit(command: Sequence[str]) -> str:
    """The text of a systemd service that keeps the command running."""
    return (
        "[Unit]\n"
        "Description=survidx watch\n"
        "# Never give up: the index's disk may be mounted late.\n"
        "StartLimitIntervalSec=0\n\n"
        "[Service]\n"
        "WorkingDirectory=/\n"
        f"ExecStart={' '.join(map(_systemd_word, command))}\n"
        "Restart=always\n"
        "RestartSec=20\n"
        "# It stops its workers itself, and outlives one that the kernel kills.\n"
        "KillMode=mixed\n"
        "OOMPolicy=continue\n"
        "TimeoutStopSec=20\n\n"
        "[Install]\n"
        "WantedBy=default.target\n"
    )


def timer_unit(at: str, zone: tzinfo, today: date) -> str:
    """The systemd timer's text. `zone` is the machine's."""
    return (
        "[Unit]\n"
        "Description=survidx nightly reindex\n\n"
        "[Timer]\n"
        f"OnCalendar=*-*-* {at}:00\n"
        f"{_stand_ins(time.fromisoformat(at), zone, today)}"
        "Persistent=true\n\n"
        "[Install]\n"
        "WantedBy=timers.target\n"
    )


def _stand_ins(at: time, zone: tzinfo, today: date) -> str:
    """The timer's lines for the days on which the clock leaps over `at`, since systemd would skip those."""
    days: dict[tuple[int, int, time], list[int]] = {}
    for ahead in range(_CALENDAR_CYCLE_DAYS):
        wanted = datetime.combine(today + timedelta(ahead), at, zone)
        shown = wanted.astimezone(UTC).astimezone(zone)
        if shown.time() != at:
            days.setdefault((shown.weekday(), shown.month, shown.time()), []).append(shown.day)
    lines = [
        f"OnCalendar={_WEEKDAYS[weekday]} *-{month:02}-{min(found):02}..{max(found):02} {shown_at}\n"
        for (weekday, month, shown_at), found in days.items()
    ]
    return "".join([f"# When daylight saving begins, there is no {at:%H:%M}.\n", *lines]) if lines else ""


def read_units(service: str, timer: str | None = None) -> tuple[str, list[str]]:
    """The time of day and the command. A time that was edited into another form is returned as written."""
    when = ALWAYS if timer is None else _setting(timer, "OnCalendar")
    daily = re.fullmatch(r"\*-\*-\* (\d\d:\d\d):00", when)
    words = re.findall(rb'"((?:[^"\\]|\\.)*)"|(\S+)', os.fsencode(_setting(service, "ExecStart")))
    return daily[1] if daily else when, [_unescape_systemd(quoted or bare) for quoted, bare in words]


def cron_line(command: Sequence[str], at: str, name: str) -> str:
    when = _EVERY_MINUTE if at == ALWAYS else f"{int(at[3:])} {int(at[:2])} * * *"
    return f"{when} {CRON_PREFIX}{' '.join(map(_cron_word, command))} # {name}"


def is_cron_line_of(line: str, name: str) -> bool:
    """Whether a crontab line is this schedule's. One that the user has commented out is not."""
    return line.rstrip().endswith(f" # {name}") and not line.lstrip().startswith("#")


def read_cron_line(line: str) -> tuple[str, list[str]]:
    """The time of day and the command. A time that was edited into another form is returned as written."""
    entry = line.rpartition(" # ")[0]
    *fields, shell_text = entry.split(maxsplit=1 if entry.lstrip().startswith("@") else 5) or [""]
    when = " ".join(fields)
    daily = re.fullmatch(r"(\d+) (\d+) \* \* \*", when)
    at = f"{daily[2]:0>2}:{daily[1]:0>2}" if daily else when
    try:
        return at, shlex.split(shell_text.removeprefix(CRON_PREFIX))
    except ValueError:  # edited, and a quote left open
        return at, [shell_text]


def _setting(unit: str, key: str) -> str:
    found = re.search(rf"^{key}=(.*)$", unit, re.MULTILINE)
    return found[1] if found else ""


def _is_plain(word: str) -> bool:
    return re.fullmatch(r"[A-Za-z0-9_./-]+", word) is not None


def _systemd_word(word: str) -> str:
    if _is_plain(word):
        return word
    escapes = {"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"}
    # Unit files must be UTF-8, which file names need not be.
    letters = (escapes.get(c, c) if c.isprintable() else "".join(f"\\x{b:02x}" for b in os.fsencode(c)) for c in word)
    return f'"{"".join(letters)}"'


def _unescape_systemd(word: bytes) -> str:
    def plain(escape: re.Match[bytes]) -> bytes:
        return bytes([int(escape[1], 16)]) if escape[1] else escape[0][1:]

    return os.fsdecode(re.sub(rb"\\x([0-9a-f]{2})|\\.|%%|\$\$", plain, word))


def _cron_word(word: str) -> str:
    """Quote for /bin/sh, in a form that every cron passes on with the same meaning.

    Most crons end the command at a bare % and turn \\% into %, but BusyBox's leaves both alone; so \\% stands
    outside the quotes, where the shell drops the backslash too. Debian's also halves a pair of backslashes; so an
    empty pair of quotes follows each one.
    """
    if _is_plain(word):
        return word
    escapes = {"'": "'\"'\"'", "%": "'\\%'", "\\": "\\''"}
    return f"'{''.join(escapes.get(c, c) for c in word)}'"
