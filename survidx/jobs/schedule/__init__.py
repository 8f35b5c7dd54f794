"""Install, show and remove an index's nightly run or watcher, as systemd user units or a line of the user's crontab."""

import getpass
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Literal

from survidx.errors import SurvidxError, UsageError
from survidx.jobs.schedule import units as text
from survidx.jobs.schedule.single import stop_running
from survidx.media.zones import find_zone
from survidx.store.pulse import PULSE_FILE
from survidx.system import HAS_UNIX_SCHEDULERS, OWN_SCHEDULER, command_line

Scheduler = Literal["systemd", "cron", "other"]

CRONTAB = "crontab"
ANSWER_TIMEOUT_S = 30


@dataclass(frozen=True)
class Schedule:
    """A nightly `reindex` of one index, or a `watch` that is kept running."""

    scheduler: Scheduler
    at: str  # HH:MM by the machine's clock, or "always" for a watcher
    command: list[str]
    files: Mapping[str, str]  # each unit file's path to its text, or "crontab" to the index's own line
    installed: bool
    notes: tuple[str, ...] = ()  # what the user should know or do
    watch: bool = False


def plan_schedule(index: Path, at: str = "03:00", watch: bool = False) -> Schedule:
    """What `install_schedule` would set up. Changes nothing."""
    at, name, scheduler = text.ALWAYS if watch else _time_of_day(at), _name(index), _scheduler()
    program = ["survidx.jobs.schedule", str(_pid_file(name))] if watch and scheduler == "cron" else ["survidx"]
    where = ["--index", str(index.resolve())]
    job = ["watch", *where] if watch else ["reindex", *where, "--wait"]
    command = [*_low_priority(), os.path.abspath(sys.executable), "-m", *program, *job]
    for word in command:
        if "\n" in word or "\r" in word:
            raise UsageError(f"{word!r}: a path with a line break cannot be scheduled; rename the folder")
    files = {}
    if scheduler == "systemd":
        units = [text.watcher_unit(command) if watch else text.service_unit(command)]
        units += [] if watch else [text.timer_unit(at, find_zone(None), date.today())]
        files = dict(zip(map(str, _unit_paths(name, watch)), units, strict=True))
    elif scheduler == "cron":
        files = {CRONTAB: text.cron_line(command, at, name) + "\n"}
    return Schedule(scheduler, at, command, files, False, _notes(scheduler, at, command, watch), watch)


def install_schedule(index: Path, at: str = "03:00", watch: bool = False) -> Schedule:
    """Set up the nightly run, or with `watch` a watcher, in place of either that this index had.

    With neither systemd nor cron, the result is not `installed` and its notes give the command to schedule.
    """
    plan, name = plan_schedule(index, at, watch), _name(index)
    if not any((index / file).is_file() for file in ("index.h5", "sources.json")):
        raise SurvidxError(f"{index}: there is no index here to keep up to date; run survidx ingest first")
    if plan.scheduler == "other":
        return plan
    # Either scheduler may hold an earlier schedule, and two would do the work twice.
    earlier = _found(name)
    if plan.scheduler == "systemd":
        _install_units(plan.files)
        _remove_units(_unit_paths(name, not watch))
        _set_cron_line(name, "")
    else:
        _remove_units(_unit_paths(name, True), _unit_paths(name, False))
        _set_cron_line(name, plan.files[CRONTAB])
    if not any(was_watch != watch for was_watch in earlier):
        return replace(plan, installed=True)
    if watch:
        note = "The watcher replaces the nightly run, since it learns every night by itself."
    else:
        note = "The watcher is stopped and removed, so new footage and alerts now wait for the night."
        _forget_watcher(index)
    return replace(plan, installed=True, notes=(note, *plan.notes))


def show_schedule(index: Path) -> Schedule | None:
    """This index's nightly run or watcher as the scheduler now has it, or None."""
    name = _name(index)
    watch = _unit_paths(name, True)[-1].exists()
    paths = _unit_paths(name, watch)
    scheduler: Scheduler
    faults = []
    if paths[-1].exists():
        scheduler, files = "systemd", {str(path): _read_unit(path) for path in paths}
        at, command = text.read_units(*files.values())
        if _run("systemctl", "--user", "is-active", paths[-1].name).returncode:
            faults.append(
                f"systemd does not report the watcher as running; see why with: journalctl --user -u {paths[-1].name}"
                if watch
                else "systemd does not report the timer as active; install the schedule again."
            )
    elif line := _cron_line(name):
        scheduler, files, watch = "cron", {CRONTAB: line + "\n"}, _is_watchers(line)
        at, command = text.read_cron_line(line)
        at = text.ALWAYS if watch else at
    else:
        return None
    needed = [word for word in command if os.path.isabs(word) and word != str(_pid_file(name))]
    gone = [path for path in needed if not os.path.exists(path)]
    faults += [f"{path} no longer exists, so the run will fail; install the schedule again." for path in gone]
    return Schedule(scheduler, at, command, files, True, (*faults, *_notes(scheduler, at, command, watch)), watch)


def remove_schedule(index: Path) -> Literal["nightly run", "watcher"] | None:
    """Remove this index's nightly run, or stop and remove its watcher, even if the index is gone. Returns which."""
    name = _name(index)
    earlier = _found(name)
    _remove_units(_unit_paths(name, True), _unit_paths(name, False))
    _set_cron_line(name, "")
    if any(earlier):
        _forget_watcher(index)
        return "watcher"
    return "nightly run" if earlier else None


def _found(name: str) -> list[bool]:
    """For each schedule of this name in either scheduler, whether it is a watcher."""
    in_units = [watch for watch in (True, False) if any(path.exists() for path in _unit_paths(name, watch))]
    return [*in_units, _is_watchers(line)] if (line := _cron_line(name)) else in_units


def _is_watchers(cron_line: str) -> bool:
    return "watch" in text.read_cron_line(cron_line)[1]


def _forget_watcher(index: Path) -> None:
    """Keep `status` from warning of a watcher that is no longer wanted."""
    with suppress(OSError):
        (index / PULSE_FILE).unlink()


def _time_of_day(at: str) -> str:
    if not re.fullmatch(r"([01]?[0-9]|2[0-3]):[0-5][0-9]", at.strip()):
        raise UsageError(f"{at!r} is not a time of day; give hours and minutes on the 24-hour clock, such as 03:00")
    return at.strip().zfill(5)


def _name(index: Path) -> str:
    """The name of an index's schedule, the same for every way of spelling its folder."""
    return f"survidx-{hashlib.sha256(os.fsencode(index.resolve())).hexdigest()[:12]}"


def _low_priority() -> list[str]:
    prefix = []
    # The lowest ordinary I/O priority: the idle class could starve on a disk that a recorder writes all night.
    for program, *options in (("nice", "-n", "19"), ("ionice", "-t", "-c", "2", "-n", "7")):
        if path := _program(program, os.defpath) or _program(program):
            prefix += [os.path.abspath(path), *options]
    return prefix


def _program(name: str, path: str | None = None) -> str | None:
    """Git and Cygwin bring programs of these names to Windows, where they schedule nothing."""
    return shutil.which(name, path=path) if HAS_UNIX_SCHEDULERS else None


def _scheduler() -> Scheduler:
    # Containers and `su` sessions have the program but no user manager to answer it.
    if _run("systemctl", "--user", "show-environment").returncode == 0:
        return "systemd"
    return "cron" if _program(CRONTAB) else "other"


def _notes(scheduler: Scheduler, at: str, command: list[str], watch: bool) -> tuple[str, ...]:
    if scheduler == "cron" and watch:
        return ("cron starts the watcher within a minute whenever it is not running; `survidx status` shows it.",)
    if scheduler == "cron":
        return ("cron skips a night when the machine is off; the next run takes in what was missed.",)
    if scheduler == "other":
        when = "at start-up, and again whenever it ends" if watch else f"daily at {at}"
        remedy = f"Have {OWN_SCHEDULER} run this {when}: {command_line(command)}"
        return (f"Nothing is scheduled, as there is neither systemd nor cron. {remedy}",)
    user, what = getpass.getuser(), "watcher" if watch else "timer"
    if _run("loginctl", "show-user", user, "--property=Linger").stdout.strip() == b"Linger=yes":
        return ()
    return (f"The {what} runs only while you are logged in, until you run: loginctl enable-linger {shlex.quote(user)}",)


def _unit_paths(name: str, watch: bool) -> list[Path]:
    """A schedule's unit files. The last is the one that is enabled and started."""
    configured = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    folder = (configured if configured.is_absolute() else Path.home() / ".config") / "systemd" / "user"
    return [folder / f"{name}{ending}" for ending in (["-watch.service"] if watch else [".service", ".timer"])]


def _pid_file(name: str) -> Path:
    """Outside the index, so that a watcher can be stopped after its index has gone."""
    return Path.home() / ".local" / "state" / "survidx" / f"{name}.pid"


def _read_unit(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError as error:
        raise SurvidxError(f"{path}: {error.strerror}; install the schedule again") from error


def _install_units(files: Mapping[str, str]) -> None:
    """Write the units and start the last; on failure, leave the files as they were."""
    before = {path: _read_unit(Path(path)) if os.path.exists(path) else None for path in files}
    unit = Path(list(files)[-1]).name
    try:
        _write_units(files)
        for request in (["daemon-reload"], ["enable", unit], ["restart", unit]):
            _require(_run("systemctl", "--user", *request), f"see: systemctl --user status {unit}")
    except SurvidxError:
        if not any(before.values()):
            _run("systemctl", "--user", "disable", unit)
        with suppress(SurvidxError):
            _write_units(before)
        _run("systemctl", "--user", "daemon-reload")
        raise


def _write_units(files: Mapping[str, str | None]) -> None:
    """Write the unit files, deleting those whose text is None."""
    for path, content in files.items():
        try:
            if content is None:
                Path(path).unlink(missing_ok=True)
            else:
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                Path(path).write_bytes(os.fsencode(content))
        except OSError as error:
            raise SurvidxError(f"{path}: {error.strerror}; check that its folder can be written") from error


def _remove_units(*schedules: Sequence[Path]) -> None:
    for paths in schedules:
        if paths[-1].exists():
            remedy = f"log in directly as this user and try again, or delete {paths[-1]} if systemd is no longer used"
            _require(_run("systemctl", "--user", "disable", "--now", paths[-1].name), remedy)
        if any(path.exists() for path in paths):
            _write_units(dict.fromkeys(map(str, paths)))
            _run("systemctl", "--user", "daemon-reload")


def _crontab_lines() -> list[str]:
    """The crontab's lines. Any doubt is an error, as a table misread as empty would be overwritten."""
    if not _program(CRONTAB):
        return []
    listing = _run(CRONTAB, "-l")
    if listing.returncode and re.search(rb"no crontab for|can't open .*No such file|are not allowed", listing.stderr):
        return []
    _require(listing, "the crontab was left alone; try again when that command works")
    table = os.fsdecode(listing.stdout)
    return table.removesuffix("\n").split("\n") if table else []


def _cron_line(name: str) -> str | None:
    return next((line for line in _crontab_lines() if text.is_cron_line_of(line, name)), None)


def _set_cron_line(name: str, new_line: str) -> None:
    """Put a line, or none, in place of this schedule's, and stop the watcher that the old one started."""
    lines = _crontab_lines()
    others = [f"{line}\n" for line in lines if not text.is_cron_line_of(line, name)]
    if new_line or len(others) < len(lines):
        table = os.fsencode("".join(others) + new_line)
        _require(_run(CRONTAB, "-", stdin=table), "the crontab is as it was; mend that and retry")
    stop_running(_pid_file(name))


def _run(*command: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Run a program with its messages in English. One that is missing or hangs counts as failed."""
    english = os.environ | {"LC_ALL": "C"}
    try:
        return subprocess.run(command, input=stdin, capture_output=True, env=english, timeout=ANSWER_TIMEOUT_S)
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = error.strerror if isinstance(error, OSError) else f"no answer in {ANSWER_TIMEOUT_S} s"
        return subprocess.CompletedProcess(command, 1, b"", str(cause).encode())


def _require(result: subprocess.CompletedProcess[bytes], remedy: str) -> None:
    if result.returncode:
        cause = " ".join(result.stderr.decode(errors="replace").split()) or f"exit status {result.returncode}"
        raise SurvidxError(f"{' '.join(result.args)}: {cause}; {remedy}")
