import re
import time
from datetime import UTC, datetime, timedelta

import pytest
from support import record_walk, run, run_json

import survidx
from survidx.jobs.browse import overview
from survidx.store.folder import IndexFolder
from survidx.store.pulse import Pulse, write_pulse
from survidx.store.runs import record_run


def test_coverage_tells_indexed_time_from_gaps(samples):
    shop = next(camera for camera in survidx.status(index=samples).cameras if camera.name == "shop")
    spans = [(f"{span.start:%H:%M:%S%z}", f"{span.end:%H:%M:%S}", span.state == "gap") for span in shop.coverage]
    assert spans == [
        ("14:12:00+0100", "14:12:40", False),
        ("14:12:40+0100", "14:30:00", True),
        ("14:30:00+0100", "14:30:40", False),
    ]
    assert shop.indexed_s == 80


def test_a_camera_that_has_stopped_is_named_and_thorough_footage_is_not_skimmed(tmp_path, index):
    for camera, hours_ago in ("porch", 1), ("yard", 50):
        name = f"{datetime.now(UTC) - timedelta(hours=hours_ago):%Y-%m-%d-%H-%M-%S}.mp4"
        record_walk(tmp_path / "disk" / camera / name, hours_ago, duration_s=30)
    for thorough, state in (False, "skimmed"), (True, "decoded"):
        survidx.ingest(tmp_path / "disk", thorough=thorough, index=index)
        status = survidx.status(index=index)
        assert {span.state for camera in status.cameras for span in camera.coverage} == {state}
    assert [warning.split(":")[0] for warning in status.warnings] == ["yard"]


def test_max_age_counts_only_runs_that_looked_at_the_disks_and_ended_well(own_samples):
    now = datetime.now(UTC)
    (own_samples / "runs.jsonl").unlink()
    record_run(IndexFolder(own_samples), survidx.Run("reindex", now - timedelta(hours=30), 1, "unchanged", ""))
    record_run(IndexFolder(own_samples), survidx.Run("reindex", now, 1, "failed", "the disk is full"))
    for job in "forget", "split", "undo":  # which look at no disk
        record_run(IndexFolder(own_samples), survidx.Run(job, now, 1, "published", ""))
    assert "the disk is full" in run("status", "--max-age", "26h", "--index", own_samples, status=1).stderr
    run("status", "--max-age", "2d", "--index", own_samples)


def pulse(index, age_s=0, behind_s=20, is_learning=False, trouble="", is_stopped=False):
    now_s = time.time()
    caught_up_s = None if behind_s is None else now_s - behind_s
    write_pulse(IndexFolder(index), Pulse(now_s - age_s, caught_up_s, is_learning, trouble, is_stopped))


def log(index, job, hours_ago, outcome="published", missing=()):
    ended = datetime.now(UTC) - timedelta(hours=hours_ago)
    record_run(IndexFolder(index), survidx.Run(job, ended, 1, outcome, "", missing=missing))


@pytest.mark.parametrize(
    ("told", "state", "line", "warning", "exit_status"),
    [
        ({"is_learning": True}, "watching", r"is 2\d s behind, and learning", None, 0),
        ({"behind_s": None}, "watching", "is catching up", None, 0),
        ({"behind_s": 1200}, "watching", "is 20 min behind", "over 15 minutes behind", 1),
        ({"trouble": "disk\x1b[2J is full"}, "watching", "behind", r"reports: disk\x1b[2J is full", 0),
        ({"age_s": 90, "behind_s": 100, "is_learning": True}, "died", "has DIED", "has died", 0),
        ({"age_s": 700, "behind_s": 710}, "died", "has DIED", "has died", 1),
        ({"age_s": -3600}, "died", "has DIED", "has died", 0),
        ({"age_s": 700, "behind_s": 710, "is_stopped": True}, "stopped", "was STOPPED", "was stopped", 1),
    ],
)
def test_monitoring_goes_by_when_the_watcher_was_last_caught_up(own_samples, told, state, line, warning, exit_status):
    (own_samples / "runs.jsonl").unlink()
    log(own_samples, "reindex", 30)
    log(own_samples, "watch", 0.1)
    pulse(own_samples, **told)
    printed = run("status", "--max-age", "10m", "--index", own_samples, status=exit_status)
    assert re.search(line, printed.stdout.splitlines()[1])
    assert warning in printed.stderr if warning else "watcher" not in printed.stderr
    watcher = run_json("status", "--index", own_samples)["watcher"]
    assert (watcher["state"], watcher["is_learning"]) == (state, "learning" in line)
    shown = overview(index=own_samples)
    assert (shown.watcher.state, shown.warnings) == (state, survidx.status(index=own_samples).warnings)


def test_a_nightly_run_takes_over_from_a_stopped_watcher_but_does_not_hide_a_dead_one(own_samples):
    assert survidx.status(index=own_samples).watcher is None
    log(own_samples, "reindex", 0)
    pulse(own_samples, 3600, 3600, is_stopped=True)
    assert survidx.status(index=own_samples).watcher is None
    pulse(own_samples, 3600, 3600)
    assert "has died" in run("status", "--max-age", "10m", "--index", own_samples).stderr


def test_the_watcher_makes_up_for_an_old_run_and_expects_footage(own_samples):
    log(own_samples, "ingest", 1, "interrupted", missing=("/disk",))
    assert len(survidx.status(index=own_samples).warnings) == 2
    pulse(own_samples)
    silent = [warning.split(": no footage since")[0] for warning in survidx.status(index=own_samples).warnings]
    assert silent == ["car-park", "entrance", "shop"]
