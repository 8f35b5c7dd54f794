"""PATH holds only stand-ins for crontab and systemctl, and HOME is temporary: the real schedulers are out of reach."""

import calendar
import os
import re
import shutil
import subprocess
import sys
from datetime import UTC, date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, run, run_json, started

from survidx.errors import SurvidxError, UsageError
from survidx.jobs.schedule import install_schedule, plan_schedule, remove_schedule, show_schedule
from survidx.jobs.schedule import units as text

ANALYZE, CAT, NICE, IONICE = map(shutil.which, ("systemd-analyze", "cat", "nice", "ionice"))
AWKWARD = ["plain", "two  words", "50% %h \\%", "$HOME ${X} $$ `id`", 'it\'s "so"', "a\\\\b\\n\\", "café 店 # a=b ;\t"]
if sys.platform == "linux":
    AWKWARD.append(os.fsdecode(b"latin-\xe9"))

CRONTAB = f"""
if [ "$1" = - ]; then {CAT} > "$HOME/table"
elif [ -e "$HOME/table" ]; then {CAT} "$HOME/table"
else echo "no crontab for somebody" >&2; exit 1
fi"""
SYSTEMCTL = """
echo "$*" >> "$HOME/requests"
if [ -e "$HOME/refuse-$2" ]; then echo "Failed to" >&2; echo "$2" >&2; exit 1; fi"""
NO_USER_MANAGER = "echo 'Failed to connect to bus' >&2; exit 1"


def write_program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def make_index(path):
    path.mkdir(parents=True)
    (path / "index.h5").touch()
    return path


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return tmp_path


@pytest.fixture
def index(home):
    return make_index(home / "index")


@pytest.fixture
def table(home):
    """A machine with cron alone."""
    write_program(home / "bin/crontab", CRONTAB)
    return home / "table"


@pytest.fixture
def units(home):
    """A machine with systemd."""
    write_program(home / "bin/systemctl", SYSTEMCTL)
    return home / "config/systemd/user"


@pytest.fixture(params=["table", "units"])
def either_scheduler(request):
    request.getfixturevalue(request.param)


@pytest.fixture(params=AWKWARD, ids=ascii)
def awkward(request, home, monkeypatch):
    """An index, and an interpreter that prints how it was called, both under an awkward name."""
    echo = write_program(home / request.param / "python", 'printf "%s\\0" "$PWD" "$0" "$@"')
    monkeypatch.setattr(sys, "executable", str(echo))
    index = make_index(home / request.param / request.param)
    return index, ["/", str(echo), "-m", "survidx", "reindex", "--index", str(index), "--wait"]


def run_bare(command, cwd=None):
    output = subprocess.run(command, env={}, cwd=cwd, capture_output=True, check=True).stdout
    return os.fsdecode(output).split("\0")[:-1]


def as_each_cron_runs(line):
    """What Debian's cron, cronie and BusyBox's hand to the shell."""
    command = line.rstrip("\n").split(" ", 5)[5]
    up_to_percent = re.match(r"(?:\\.|[^%])*", command)[0]
    debian = re.sub(r"\\(.)", lambda pair: pair[1] if pair[1] in "%\\" else pair[0], up_to_percent)
    cronie = re.sub(r"\\(.)", lambda pair: pair[1] if pair[1] == "%" else pair[0], up_to_percent)
    return {debian, cronie, command}


def analyze(home, schedule):
    environment = {"HOME": str(home), "XDG_RUNTIME_DIR": str(home), "SYSTEMD_LOG_LEVEL": "debug"}
    return subprocess.run([ANALYZE, "--user", "verify", *schedule.files], env=environment, capture_output=True)


def test_the_cron_line_delivers_its_arguments_in_an_empty_environment(table, awkward):
    index, expected = awkward
    installed = install_schedule(index)
    for command in as_each_cron_runs(os.fsdecode(table.read_bytes())):
        assert run_bare(["/bin/sh", "-c", command]) == expected
    assert show_schedule(index) == installed


@pytest.mark.skipif(not ANALYZE, reason="needs systemd-analyze")
@pytest.mark.parametrize("watch", [False, True])
def test_systemd_accepts_the_units_and_reads_the_same_command(home, units, awkward, watch):
    index, expected = awkward
    expected = [*expected[:4], "watch", *expected[5:7]] if watch else expected
    installed = install_schedule(index, watch=watch)
    verdict = analyze(home, installed)
    assert verdict.returncode == 0, verdict.stderr
    assert not re.search(rb"survidx-[\w-]+\.\w+:\d+:", verdict.stderr)
    # systemd prints the words it parsed, quoted as C strings. It halves $$ only later, on starting the command.
    parsed = re.search(rb"Command Line: (.*)", verdict.stdout)[1]
    words = [quoted or bare for quoted, bare in re.findall(rb'"((?:\\.|[^"])*)"|(\S+)', parsed)]
    words = [re.sub(rb"\\([$`])", rb"\1", word).decode("unicode_escape").encode("latin-1") for word in words]
    assert not any(b"$" in word.replace(b"$$", b"") for word in words)
    assert run_bare([word.replace(b"$$", b"$") for word in words], cwd="/") == expected
    assert show_schedule(index) == installed


@pytest.mark.skipif(not ANALYZE, reason="needs systemd-analyze")
@pytest.mark.parametrize(
    ("zone", "at"),
    [("Europe/Berlin", "02:30"), ("Europe/Athens", "03:00"), ("America/Santiago", "00:00"), ("Europe/Berlin", "03:00")],
)
def test_systemd_runs_the_timer_once_on_every_day_of_the_year(home, units, index, monkeypatch, zone, at):
    monkeypatch.setenv("TZ", zone)
    installed = install_schedule(index, at)
    assert show_schedule(index).at == at
    year, moments = date.today().year + 1, set()
    for when in re.findall(r"^OnCalendar=(.*)", "".join(installed.files.values()), re.MULTILINE):
        count = 366 if when.startswith("*") else 2
        words = [ANALYZE, "calendar", f"--base-time={year - 1}-12-31 23:59", f"--iterations={count}", when]
        told = subprocess.run(words, capture_output=True, text=True, check=True).stdout
        moments |= set(re.findall(rf"(?:Next elapse|#\d+): \w+ ({year}\S+) (\S+)", told))
    assert len(moments) == len({day for day, _ in moments}) == 365 + calendar.isleap(year)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text("a x41%$\\'\"#;*~é\t\x7f\u2028", min_size=1), min_size=1, max_size=4))
def test_any_words_survive_both_notations(words):
    command = ["printf", "%s\\0", *words]
    line = text.cron_line(command, "04:05", "survidx-0")
    assert text.read_cron_line(line) == ("04:05", command)
    timer = text.timer_unit("04:05", UTC, date(2026, 1, 5))
    assert text.read_units(text.service_unit(command), timer) == ("04:05", command)
    for shell_text in as_each_cron_runs(line):
        assert run_bare(["/bin/sh", "-c", shell_text]) == words


@pytest.mark.skipif(not IONICE, reason="needs ionice")
def test_the_run_has_low_priority(home, index, monkeypatch):
    report = write_program(home / "python", f'printf "%s\\0" "$({NICE})" "$({IONICE})"')
    monkeypatch.setattr(sys, "executable", str(report))
    assert run_bare(plan_schedule(index).command) == ["19", "best-effort: prio 7"]


def test_paths_are_absolute_and_the_virtual_environment_is_kept(home, index, monkeypatch):
    (home / "python").symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(home / "python"))
    monkeypatch.chdir(home)
    expected = [str(home / "python"), "-m", "survidx", "reindex", "--index", str(index), "--wait"]
    assert plan_schedule(Path("index")).command[-7:] == expected


def test_systemd_is_preferred_and_its_timer_catches_up(home, table, units, index):
    installed = install_schedule(index, "4:30")
    service, timer = sorted(units.iterdir())
    assert (installed.scheduler, installed.at, table.exists()) == ("systemd", "04:30", False)
    assert {"OnCalendar=*-*-* 04:30:00", "Persistent=true"} <= set(timer.read_text().splitlines())
    assert {"SuccessExitStatus=3", "WorkingDirectory=/"} <= set(service.read_text().splitlines())
    requests = ["--user daemon-reload", f"--user enable {timer.name}", f"--user restart {timer.name}"]
    assert (home / "requests").read_text().splitlines()[-3:] == requests
    assert remove_schedule(index)
    assert f"--user disable --now {timer.name}" in (home / "requests").read_text()
    assert not list(units.iterdir())


def test_lingering_is_advised_only_when_it_is_off(home, units, index):
    for answer, advised in (("no", True), ("yes", False)):
        write_program(home / "bin/loginctl", f"echo Linger={answer}")
        assert any("enable-linger" in note for note in plan_schedule(index).notes) == advised


def test_cron_serves_where_systemd_does_not_answer_and_later_gives_way(home, table, index):
    write_program(home / "bin/systemctl", NO_USER_MANAGER)
    assert install_schedule(index, "23:05").scheduler == "cron"
    assert table.read_text().startswith("5 23 * * * ")
    write_program(home / "bin/systemctl", SYSTEMCTL)
    assert install_schedule(index).scheduler == "systemd"
    assert table.read_text() == ""


def test_without_a_scheduler_the_command_is_given_and_nothing_is_installed(index):
    schedule = install_schedule(index)
    assert (schedule.scheduler, schedule.installed, schedule.files) == ("other", False, {})
    assert f"-m survidx reindex --index {index} --wait" in schedule.notes[0]
    assert show_schedule(index) is None


def test_a_plan_is_what_gets_installed_but_changes_nothing(either_scheduler, index):
    plan = plan_schedule(index)
    assert not plan.installed and show_schedule(index) is None and not remove_schedule(index)
    install_schedule(index)
    assert show_schedule(index).files == plan.files


def test_each_index_has_one_schedule_of_its_own(either_scheduler, home, index):
    other = make_index(home / "other/index")
    (home / "link").symlink_to(index)
    for folder, at in ((index, "01:00"), (other, "02:00"), (home / "link", "05:15")):
        install_schedule(folder, at)
    assert (show_schedule(index).at, show_schedule(other).at) == ("05:15", "02:00")
    assert [remove_schedule(index), remove_schedule(index)] == ["nightly run", None]
    assert show_schedule(index) is None and show_schedule(other).at == "02:00"


def test_a_deleted_index_is_pointed_out_and_can_be_unscheduled(either_scheduler, index):
    install_schedule(index)
    shutil.rmtree(index)
    assert show_schedule(index).notes[0].startswith(f"{index} no longer exists")
    assert remove_schedule(index)


def test_other_crontab_lines_keep_every_byte(table, index):
    commented_out = b"# " + plan_schedule(index).files["crontab"].encode()
    theirs = b"MAILTO=''\n\n# caf\xe9 \x0c\r\n" + commented_out + b"0 1 * * * survidx reindex  \n@daily date +\\%F"
    table.write_bytes(theirs)
    installed = install_schedule(index)
    assert table.read_bytes() == theirs + b"\n" + installed.files["crontab"].encode()
    remove_schedule(index)
    assert table.read_bytes() == theirs + b"\n"


@pytest.mark.parametrize("when", ["0 */6 * * 1-5", "@daily"])
def test_a_time_edited_in_the_crontab_is_shown_as_written(table, index, when):
    installed = install_schedule(index)
    table.write_text(table.read_text().replace("0 3 * * *", when))
    assert (show_schedule(index).at, show_schedule(index).command) == (when, installed.command)


def test_an_unreadable_crontab_is_never_overwritten(home, table, index):
    table.write_text("@daily backup\n")
    write_program(home / "bin/crontab", f'[ "$1" = -l ] && echo "Input/output error" >&2 && exit 1\n{CRONTAB}')
    with pytest.raises(SurvidxError, match="crontab -l: Input/output error"):
        install_schedule(index)
    assert table.read_text() == "@daily backup\n"


def test_a_user_barred_from_cron_is_told_and_can_still_use_systemd(home, index):
    write_program(home / "bin/crontab", "echo 'You (somebody) are not allowed to use this program' >&2; exit 1")
    with pytest.raises(SurvidxError, match="not allowed"):
        install_schedule(index)
    write_program(home / "bin/systemctl", SYSTEMCTL)
    assert install_schedule(index).installed


def test_a_refusal_by_systemd_leaves_the_units_as_they_were(home, units, index):
    earlier = install_schedule(index, "01:00")
    (home / "refuse-restart").touch()
    for folder in (index, make_index(home / "other")):
        with pytest.raises(SurvidxError, match="Failed to restart"):
            install_schedule(folder, "02:00")
    assert {str(path): path.read_text() for path in units.iterdir()} == earlier.files


def test_a_timer_out_of_reach_is_neither_called_removed_nor_doubled_in_cron(home, table, units, index):
    install_schedule(index)
    write_program(home / "bin/systemctl", NO_USER_MANAGER)
    for job in (remove_schedule, install_schedule):
        with pytest.raises(SurvidxError, match="log in directly"):
            job(index)
    assert "does not report the timer as active" in show_schedule(index).notes[0]
    assert not table.exists()


def test_an_unwritable_unit_folder_is_named(home, units, index):
    (home / "config").touch()
    with pytest.raises(SurvidxError, match=re.escape(str(units))):
        install_schedule(index)


@pytest.mark.parametrize("at", ["", "3", "24:00", "03:60", "3pm", "03:00:00", "03:00 * *", "٣:00"])
def test_a_bad_time_is_refused(index, at):
    with pytest.raises(UsageError, match="such as 03:00"):
        plan_schedule(index, at)


def test_a_line_break_and_a_folder_without_an_index_are_refused(table, home):
    with pytest.raises(UsageError, match="line break") as refusal:
        install_schedule(make_index(home / "two\nlines"))
    assert "\n" not in str(refusal.value)
    with pytest.raises(SurvidxError, match="ingest first"):
        install_schedule(home / "misspelt")
    assert not table.exists()


def test_a_watcher_and_a_nightly_run_replace_each_other(either_scheduler, home, index):
    def schedule(*words, **options):
        return run("schedule", *words, "--index", index, **options)

    def installed():
        return "".join(path.read_text() for path in [*home.glob("table"), *home.glob("config/systemd/user/*")])

    schedule()
    assert " watch --index " in schedule("--watch", "--print").stdout and " watch " not in installed()
    assert "replaces the nightly run" in schedule("--watch").stderr
    assert " watch --index " in installed() and "reindex" not in installed()
    assert "replaces" not in schedule("--watch").stderr
    shown = run_json("schedule", "--show", "--index", index)["schedule"]
    assert (shown["watch"], shown["at"], "".join(shown["files"].values())) == (True, "always", installed())
    assert "no longer exists" not in str(shown["notes"])
    assert "leave out --at" in schedule("--watch", "--at", "02:00", status=2).stderr

    (index / "watch.json").touch()
    assert "watcher is stopped" in schedule("--at", "02:00").stderr
    assert "reindex" in installed() and " watch " not in installed() and not (index / "watch.json").exists()
    schedule("--watch")
    assert schedule("--remove").stdout == "Removed the watcher.\n"
    assert installed() == ""


def test_systemd_starts_the_watcher_before_the_timer_goes_and_stops_it_on_removal(home, units, index):
    install_schedule(index)
    (home / "refuse-restart").touch()
    with pytest.raises(SurvidxError, match="Failed to restart"):
        install_schedule(index, watch=True)
    assert not show_schedule(index).watch
    (home / "refuse-restart").unlink()
    assert "watcher runs only while you are logged in" in install_schedule(index, watch=True).notes[1]
    (service,) = units.iterdir()
    assert {"Restart=always", "WantedBy=default.target"} <= set(service.read_text().splitlines())
    (home / "refuse-is-active").touch()
    assert "journalctl" in show_schedule(index).notes[0]
    remove_schedule(index)
    requests = [line for line in (home / "requests").read_text().splitlines() if line.endswith(service.name)]
    assert [line.split()[1] for line in requests[-4:]] == ["enable", "restart", "is-active", "disable"]
    assert "--now" in requests[-1]


def test_cron_keeps_just_one_watcher_running_until_it_is_removed(home, table, monkeypatch):
    index = make_index(home / AWKWARD[2])
    install_schedule(index, watch=True)
    assert table.read_text().startswith("* * * * * ")
    line = ["/bin/sh", "-c", min(as_each_cron_runs(table.read_text())).replace("&& ", "&& exec ", 1)]
    # In the place of the command line, once the real launcher has handed over to it.
    (home / "sitecustomize.py").write_text(
        "import sys, time\n"
        "if sys.orig_argv[2] == 'survidx':\n"
        "    print(sys.orig_argv[3:], file=sys.stderr, flush=True)\n"
        "    time.sleep(200)\n"
    )
    monkeypatch.setenv("PYTHONPATH", f"{home}{os.pathsep}{ROOT}")
    for end, signal_number in (subprocess.Popen.kill, 9), (lambda _: remove_schedule(index), 15):
        with started(line, stderr=subprocess.PIPE, text=True) as watcher:
            assert watcher.stderr.readline() == f"{['watch', '--index', str(index)]}\n"
            second = subprocess.run(line, capture_output=True, timeout=60)
            assert (second.returncode, second.stdout, second.stderr) == (0, b"", b"")
            end(watcher)
            assert watcher.wait(60) == -signal_number
