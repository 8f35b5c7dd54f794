import os
import shutil
import stat
from datetime import UTC, datetime, timedelta

import pytest
from support import contents, ids, record_hours, record_walk
from synthetic import Scene, across, camera, infrared, person, write_crowd

import survidx


def test_the_samples_give_one_clip_a_visit_and_tell_the_car_and_the_cat(samples):
    kinds = [clip.kind for clip in survidx.clips(index=samples)]
    assert (kinds.count("person"), kinds.count("other")) == (30, 2)


def test_any_number_of_workers_gives_the_same_bytes_and_footage_is_only_read(tmp_path):
    record_hours(tmp_path / "disk/door", range(3))
    footage = contents(tmp_path / "disk")
    for workers in 1, 7:
        survidx.ingest(tmp_path / "disk", workers=workers, index=tmp_path / str(workers))
    assert contents(tmp_path / "1") == contents(tmp_path / "7")
    assert contents(tmp_path / "disk") == footage
    assert all(
        stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in [tmp_path / "1", *(tmp_path / "1").rglob("*")]
    )


@pytest.mark.parametrize("people", [0, 1])
def test_an_index_of_no_clip_or_one_answers_every_question(tmp_path, index, people):
    scene = Scene([across(person(1), 1, 4)][:people])
    survidx.ingest(scene.write(tmp_path / "a.mp4", 5), index=index)
    for method in "blend", "walk", "rca", "whitened":
        assert len(survidx.query(scene.frame(0)[:120, :50], method=method, index=index).matches) == people
    assert len(survidx.query(wearing="red top", index=index).matches) == people
    assert len(survidx.people(index=index)) == survidx.status(index=index).clips == people
    assert all(not survidx.query(clips=[clip], index=index).matches for clip in ids(index))
    assert not survidx.check(index=index).faults


def test_time_comes_from_the_name_else_the_container_else_the_files_date_which_marks_its_end(tmp_path, index):
    record_walk(tmp_path / "a/2026-07-01-12-00-00.mp4", 1)
    record_walk(tmp_path / "b/export.mp4", 2, metadata={"creation_time": "2026-07-02T10:00:00Z"})
    ended_s = datetime(2026, 7, 3, 10, 0, 8, tzinfo=UTC).timestamp()
    os.utime(record_walk(tmp_path / "c/export.mp4", 3), (ended_s, ended_s))
    survidx.ingest([tmp_path / name for name in "abc"], timezone="Europe/Berlin", index=index)
    clips = survidx.clips(index=index)
    assert [clip.time_source for clip in clips] == ["name", "container", "file-date"]
    file_starts = [(clip.start - timedelta(seconds=clip.offset_s)).isoformat() for clip in clips]
    assert file_starts == [f"2026-07-0{day}T12:00:00+02:00" for day in (1, 2, 3)]


def test_copies_links_and_sub_streams_are_indexed_once_but_files_that_differ_in_one_byte_are_not(tmp_path, index):
    main = record_walk(tmp_path / "disk/NVR_ch1_main_20260105100000_20260105100008.mp4", 1)
    Scene([across(person(1), 2, 6)], size=(160, 120)).write(main.with_name(main.name.replace("main", "sub")), 8)
    shutil.copy(main, tmp_path / "disk/copy.mp4")
    (tmp_path / "disk/a link.mp4").symlink_to(main)
    for last in b"ab":
        (tmp_path / f"disk/{last}.mp4").write_bytes(main.read_bytes() + b"\0\0\0\x09free" + bytes([last]))
    summary = survidx.ingest([tmp_path / "disk", main], index=index)
    assert sorted(os.path.basename(clip.video) for clip in survidx.clips(index=index)) == [
        "97.mp4",
        "98.mp4",
        main.name,
    ]
    assert not summary.faults
    assert [fault.kind for fault in survidx.status(index=index).faults] == ["passed-over"] * 3


@pytest.mark.parametrize(
    ("names", "clip_count"),
    [
        (["gate/2026-01-05-10-00-00.mp4", "gate/2026-01-05-10-00-05.mp4"], 1),
        (["gate/2026-01-05-10-00-00.mp4", "gate/2026-01-05-10-00-20.mp4"], 2),
        (["nvr/ch01_20260105100000.mp4", "nvr/ch02_20260105100005.mp4"], 2),
        (["gate/first.mp4", "gate/second.mp4"], 2),
    ],
    ids=["back to back", "a gap", "two cameras", "guessed times"],
)
def test_a_walk_across_files_is_one_clip_only_where_they_are_known_to_be_one_stream(tmp_path, index, names, clip_count):
    scene = Scene([across(person(1), 1, 9)])
    for number, name in enumerate(names):
        (tmp_path / "disk" / name).parent.mkdir(parents=True, exist_ok=True)
        os.utime(scene.write(tmp_path / "disk" / name, 5, from_s=5 * number), (0, 1.7e9 + 5 * number))
    assert survidx.ingest(tmp_path / "disk", camera="named", index=index).clips == clip_count


def test_bad_files_are_named_and_stop_nothing(tmp_path, index):
    folder = tmp_path / os.fsdecode(b"caf\xe9 [1] 100%d")
    good = record_walk(folder / "good.mp4")
    cut = record_walk(folder / "cut.mkv", 1, duration_s=20)
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 3 // 4])
    (folder / "empty.mp4").touch()
    (folder / "no-index.mp4").write_bytes(good.read_bytes()[:2000])
    (folder / "notes.txt").write_text("not footage")
    summary = survidx.ingest(folder, index=index)
    assert sorted(os.path.basename(fault.path) for fault in summary.faults) == ["cut.mkv", "empty.mp4", "no-index.mp4"]
    assert {clip.video for clip in survidx.clips(index=index)} == {str(good), str(cut)}


def test_since_and_until_leave_the_rest_for_a_later_ingest(tmp_path, index):
    record_hours(tmp_path / "door", range(3))
    survidx.ingest(tmp_path / "door", since="2026-01-05 00:30", until="2026-01-05 01:30", index=index)
    assert [clip.start.hour for clip in survidx.clips(index=index)] == [1]
    assert survidx.reindex(index=index).outcome == "unchanged"
    summary = survidx.ingest(tmp_path / "door", index=index)
    assert (summary.clips, summary.extracted_s) == (3, 16)


def test_night_vision_is_marked_and_results_say_so(tmp_path, index):
    Scene([across(person(1), 1, 4)], effects=[infrared(0, 9)]).write(tmp_path / "night.mp4", 5)
    survidx.ingest([tmp_path / "night.mp4", record_walk(tmp_path / "day.mp4")], index=index)
    by_colour = {clip.has_colour: clip for clip in survidx.clips(index=index)}
    assert by_colour[False].video.endswith("night.mp4")
    assert "colour cannot match" in survidx.query(clips=[by_colour[True].id], index=index).notes[0]


def test_crops_give_one_timeless_clip_a_folder(tmp_path, index):
    folders = sorted(
        map(str, write_crowd(tmp_path / "crops", [person(seed) for seed in range(3)], [camera(0), camera(1)]))
    )
    with open(os.path.join(folders[0], "broken.jpg"), "w") as broken:
        broken.write("no picture")
    summary = survidx.ingest(tmp_path / "crops", crops=True, index=index)
    clips = survidx.clips(index=index)
    assert sorted(clip.video for clip in clips) == folders
    assert all(clip.start is None and clip.camera == clip.video.split(os.sep)[-2] for clip in clips)
    assert ["broken.jpg" in fault.cause for fault in summary.faults] == [True]
    with pytest.raises(survidx.SurvidxError, match="camera/clip/image"):
        survidx.ingest(os.path.dirname(folders[0]), crops=True, index=tmp_path / "other")


def test_two_recorders_with_one_channel_name_and_a_range_without_footage_get_a_note(tmp_path, index):
    for seed in 1, 2:
        record_walk(tmp_path / f"disk/recorder {seed}/ch01_20260105100000.mp4", seed)
    twins, idle = survidx.ingest(tmp_path / "disk", since="2026-02-01", index=index).notes
    assert "its own --camera" in twins
    assert "none of its footage" in idle
