import os
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from support import contents, ids, record_hours, record_walk
from synthetic import Scene, across, person

import survidx
from survidx.jobs.schedule import plan_schedule


@pytest.fixture(scope="module")
def first_night(tmp_path_factory):
    """Three hours of footage, indexed at `live/disk` and put by in `saved`."""
    folder = tmp_path_factory.mktemp("first-night")
    record_hours(folder / "live/disk/door", range(3))
    survidx.ingest(folder / "live/disk", index=folder / "index")
    shutil.copytree(folder / "live", folder / "saved")
    return folder


@pytest.fixture
def disk(first_night, index):
    """That footage, back where the index knows it, with a copy of the index at `index`."""
    shutil.rmtree(first_night / "live")
    shutil.copytree(first_night / "saved", first_night / "live")
    shutil.copytree(first_night / "index", index)
    return first_night / "live/disk"


def answers(index):
    rankings = [survidx.query(clips=[clip], index=index).matches for clip in ids(index)]
    return survidx.clips(boxes=True, index=index), [[(match.id, match.score) for match in found] for found in rankings]


def test_nothing_new_writes_nothing_also_from_the_scheduler_in_an_empty_environment(disk, index):
    before = contents(index), (index / "index.h5").stat().st_mtime_ns
    done = subprocess.run(plan_schedule(index).command, env={}, cwd="/", capture_output=True, text=True, check=True)
    assert "Nothing new" in done.stdout
    assert (contents(index), (index / "index.h5").stat().st_mtime_ns) == before


def test_nights_of_new_and_growing_files_equal_a_fresh_build_with_the_same_feedback(disk, index, tmp_path):
    first = ids(index)
    survidx.teach([first[:2]], index=index)
    survidx.forget(first[2:], index=index)
    growing = disk / "door/2026-01-05-05-00-00.mkv"
    whole = Scene([across(person(5), 1, 5), across(person(6), 12, 16)]).write(growing, 18).read_bytes()
    growing.write_bytes(whole[: len(whole) // 2])
    assert not survidx.reindex(index=index).faults
    assert [fault.kind for fault in survidx.status(index=index).faults] == ["unfinished"]
    known = ids(index)
    growing.write_bytes(whole)
    record_hours(disk / "door", [4])
    summary = survidx.reindex(index=index)
    assert (summary.clips, summary.extracted_s, summary.faults) == (5, 26, ())
    assert set(first[:2]) < set(known) < set(ids(index))

    (tmp_path / "fresh").mkdir()
    shutil.copy(index / "feedback.jsonl", tmp_path / "fresh")
    survidx.ingest(disk, index=tmp_path / "fresh")
    assert answers(index) == answers(tmp_path / "fresh")


def test_overwritten_footage_stays_searchable_even_through_a_full_run(disk, index):
    before = ids(index)
    (disk / "door/2026-01-05-00-00-00.mp4").unlink()
    record_walk(disk / "door/2026-01-05-01-00-00.mp4", seed=9)
    summary = survidx.reindex(index=index)
    assert (summary.faults, summary.extracted_s, summary.new_clips) == ((), 8, 1)
    assert survidx.reindex(full=True, index=index).extracted_s == 16
    assert [clip.has_video for clip in survidx.clips(before, index=index)] == [False, False, True]
    assert survidx.crops(before[0], index=index)[0].startswith(b"\xff\xd8")
    assert survidx.reindex(index=index).outcome == "unchanged"


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_a_missing_or_empty_disk_is_reported_each_night_and_loses_nothing(disk, index, tmp_path, leaves_mount_point):
    before = answers(index)
    disk.rename(tmp_path / "away")
    if leaves_mount_point:
        disk.mkdir()
    for _ in range(2):
        assert [(fault.path, fault.kind) for fault in survidx.reindex(index=index).faults] == [(str(disk), "missing")]
    (tmp_path / "away").rename(disk)
    summary = survidx.reindex(index=index)
    assert (summary.faults, summary.extracted_s) == ((), 0)
    assert answers(index) == before


def test_damage_is_reported_once_when_the_recorder_has_moved_on(disk, index):
    (disk / "door/2026-01-05-03-00-00.mp4").write_bytes(b"\0\0\0\x18ftypisom" + bytes(500))
    assert not survidx.reindex(index=index).faults
    record_hours(disk / "door", [4])
    assert [os.path.basename(fault.path) for fault in survidx.reindex(index=index).faults] == [
        "2026-01-05-03-00-00.mp4"
    ]
    record_hours(disk / "door", [5])
    assert not survidx.reindex(index=index).faults


def test_a_renamed_file_and_a_copy_that_outlives_its_original_keep_their_clips(disk, index):
    before = ids(index)
    (disk / "door/2026-01-05-00-00-00.mp4").rename(disk / "door/2026-01-05-00-00-00 parcel.mp4")
    (disk / "saved").mkdir()
    shutil.copy(disk / "door/2026-01-05-01-00-00.mp4", disk / "saved")
    assert survidx.reindex(index=index).extracted_s == 0
    (disk / "door/2026-01-05-01-00-00.mp4").unlink()
    assert survidx.reindex(index=index).extracted_s == 0
    assert ids(index) == before
    assert all(os.path.exists(clip.video) and clip.has_video for clip in survidx.clips(index=index))


def test_a_moved_disk_keeps_its_ids_without_decoding_and_a_removed_source_keeps_its_clips(disk, index, tmp_path):
    before = ids(index)
    shutil.copytree(disk, tmp_path / "new", copy_function=shutil.copy)
    shutil.rmtree(disk)
    summary = survidx.move_source(disk, tmp_path / "new", index=index)
    assert (summary.faults, summary.extracted_s) == ((), 0)
    assert [source.path for source in survidx.sources(index=index)] == [str(tmp_path / "new")]
    assert all(os.path.exists(clip.video) for clip in survidx.clips(index=index))
    survidx.remove_source(tmp_path / "new", index=index)
    assert not survidx.reindex(index=index).faults
    assert (ids(index), survidx.sources(index=index)) == (before, [])


def test_a_setting_redoes_only_what_it_affects(disk, index):
    record_hours(disk / "yard", [7])
    survidx.reindex(index=index)
    before = survidx.clips(where=survidx.Filter("door"), index=index)
    settings = (
        'histogram = "paper"\n[cameras.door]\nname = "Front"\ntimezone = "Asia/Tokyo"\nclock_correction_s = -90\n'
    )
    (index / "survidx.toml").write_text(settings + "[cameras.yrad]\n")
    summary = survidx.reindex(index=index)
    assert (summary.outcome, summary.extracted_s) == ("published", 0)
    assert "did you mean yard?" in summary.notes[0]
    after = survidx.clips(where=survidx.Filter("Front"), index=index)
    assert [(c.id, c.start + timedelta(hours=9, seconds=90)) for c in after] == [(c.id, c.start) for c in before]

    (index / "survidx.toml").write_text(settings + "[cameras.yard]\nignore = [[0, 0, 1, 1]]\n")
    summary = survidx.reindex(index=index)
    assert (summary.extracted_s, summary.clips) == (8, 3)


def test_retention_removes_old_clips_from_the_disk_and_does_not_decode_them_again(disk, index):
    record_walk(disk / f"door/{datetime.now(UTC) - timedelta(days=1):%Y-%m-%d-%H-%M-%S}.mp4", 7)
    record_walk(disk / "door/2020-01-01-00-00-00.mp4", 8)
    survidx.reindex(index=index)
    oldest = survidx.crops(ids(index)[0], index=index)[0]
    (index / "survidx.toml").write_text("retention_days = 1.5")
    assert survidx.reindex(index=index).clips == 1
    assert not any(oldest[-200:] in content for content in contents(index).values())
    assert survidx.reindex(index=index).outcome == "unchanged"
    assert survidx.reindex(full=True, index=index).extracted_s == 8


def test_a_new_descriptor_is_taken_from_the_stored_crops_without_the_video(disk, index, monkeypatch):
    before = ids(index), {path.name for path in index.glob("cache/*")}
    shutil.rmtree(disk)
    survidx.reindex(index=index)
    monkeypatch.setattr("survidx.vision.appearance.histograms.VERSION", 10_000)
    photo = survidx.crops(before[0][0], index=index)[0]
    with pytest.raises(survidx.SurvidxError, match=r"'stripes-\d+'.*survidx reindex"):
        survidx.query(photo, index=index)
    assert survidx.query(wearing="red top", index=index).matches
    assert survidx.reindex(index=index).outcome == "published"
    assert survidx.query(photo, index=index).matches[0].id == before[0][0]
    assert ids(index) == before[0]
    kept = before[1].intersection(path.name for path in index.glob("cache/*"))
    assert len(kept) == len(before[1]) / 4  # the shades, but not the colour moments, histograms or chunklets


def test_new_shades_are_described_alone_and_the_old_ones_answer_meanwhile(disk, index, monkeypatch):
    before = {path.name for path in index.glob("cache/*")}
    for module in "vision.appearance.colour_names.VERSION", "pipeline.run.SHADES_VERSION":
        monkeypatch.setattr(f"survidx.{module}", 10_000)
    monkeypatch.setattr("survidx.pipeline.publish.SHADES_VERSION", 10_000)
    assert survidx.query(wearing="red top", index=index).matches
    assert survidx.query(survidx.crops(ids(index)[0], index=index)[0], index=index).matches
    assert survidx.reindex(index=index).outcome == "published"
    assert len(before - {path.name for path in index.glob("cache/*")}) == len(before) / 4


@pytest.mark.parametrize(("name", "is_linked"), [("2026-01-05-10-00-00.mp4", True), ("VID_0001.mp4", False)])
def test_being_on_two_separate_cameras_at_a_known_time_is_a_cannot_link(tmp_path, index, name, is_linked):
    for seed, camera in enumerate(["porch", "yard"]):
        os.utime(record_walk(tmp_path / "disk" / camera / name, seed), (1.7e9, 1.7e9))
    cameras = survidx.ingest(tmp_path / "disk", index=index).cameras
    assert len(survidx.people(count=1, index=index)) == 1
    (index / "survidx.toml").write_text(f"no_overlap = [{list(cameras)}]")
    survidx.reindex(index=index)
    if is_linked:
        with pytest.raises(survidx.SurvidxError):
            survidx.people(count=1, index=index)
        survidx.teach([ids(index)], index=index)  # which outranks it
    assert len(survidx.people(count=1, index=index)) == 1


def test_a_forgotten_clip_stays_away_when_its_folder_is_renamed_beside_a_saved_copy(disk, index):
    shutil.copy(disk / "door/2026-01-05-00-00-00.mp4", disk / "saved.mp4")
    survidx.reindex(index=index)
    _, *kept = ids(index)
    survidx.forget(ids(index)[:1], index=index)
    (disk / "door").rename(disk / "front door")
    assert survidx.reindex(index=index).extracted_s == 0
    assert ids(index) == kept


def test_a_file_overwritten_during_a_run_is_not_stored_under_the_old_time(tmp_path, index):
    ring = record_walk(tmp_path / "card/hiv00001.mp4", 1, metadata={"creation_time": "2023-01-01T10:00:00Z"})

    def overwrite(progress):
        if progress.stage == "Finding clips" and not progress.done:
            record_walk(ring, 2, metadata={"creation_time": "2025-01-01T10:00:00Z"})

    survidx.ingest(ring.parent, index=index, on_progress=overwrite)
    survidx.reindex(index=index)
    assert [clip.start.year for clip in survidx.clips(index=index)] == [2025]


def test_a_sub_streams_clips_go_only_once_its_main_stream_is_indexed(tmp_path, index):
    name = "NVR_ch1_{}_20260105100000_20260105100008.mp4"
    survidx.ingest(record_walk(tmp_path / name.format("sub"), 1), index=index)
    main = record_walk(tmp_path / name.format("main"), 2)
    survidx.ingest(main, since="2026-02-01", index=index)
    assert ["_sub_" in clip.video for clip in survidx.clips(index=index)] == [True]
    survidx.ingest(main, index=index)
    assert [clip.video for clip in survidx.clips(index=index)] == [str(main)]


def test_lost_feedback_stops_the_night_until_it_is_restored_or_given_up(disk, index):
    survidx.forget(ids(index)[:1], index=index)
    (index / "feedback.jsonl").unlink()
    with pytest.raises(survidx.DamagedIndexError, match="backup"):
        survidx.reindex(index=index)
    survidx.check(repair=True, index=index)
    assert survidx.reindex(index=index).outcome == "unchanged"


def test_a_guessed_time_and_a_folders_camera_survive_a_move_and_an_ingest_of_one_file(tmp_path, index):
    os.utime(record_walk(tmp_path / "porch/VID_0001.mp4"), (1.7e9, 1.7e9))
    survidx.ingest(tmp_path / "porch", timezone="Asia/Tokyo", index=index)
    (before,) = survidx.clips(index=index)
    shutil.copytree(tmp_path / "porch", tmp_path / "second disk", copy_function=shutil.copy)
    survidx.move_source(tmp_path / "porch", tmp_path / "second disk", index=index)
    survidx.ingest(tmp_path / "second disk/VID_0001.mp4", index=index)
    (after,) = survidx.clips(index=index)
    assert (after.id, after.camera, after.start.isoformat()) == (before.id, "porch", before.start.isoformat())
    assert len(survidx.sources(index=index)) == 1
