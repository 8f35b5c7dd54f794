from datetime import UTC, datetime, timedelta

from support import record_walk, run

import survidx
from survidx.store.folder import IndexFolder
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


def test_max_age_counts_only_runs_that_ended_well(own_samples):
    now = datetime.now(UTC)
    (own_samples / "runs.jsonl").unlink()
    record_run(IndexFolder(own_samples), survidx.Run("reindex", now - timedelta(hours=30), 1, "unchanged", ""))
    record_run(IndexFolder(own_samples), survidx.Run("reindex", now, 1, "failed", "the disk is full"))
    assert "the disk is full" in run("status", "--max-age", "26h", "--index", own_samples, status=1).stderr
    run("status", "--max-age", "2d", "--index", own_samples)
