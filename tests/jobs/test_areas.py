"""Who went there, at what time of day, and for how long."""

import shutil
from datetime import timedelta

import cv2
import h5py
import numpy as np
import pytest
from support import RED_JACKET, ROOT, SAMPLES, record_hours, run, run_json
from synthetic import Scene, across, person

import survidx
from survidx import Filter

TILL = (0.4, 0.6, 0.2, 0.4)


def found(index, *args, **fields):
    return [clip.id for clip in survidx.clips(where=Filter(*args, **fields), index=index)]


def check_against_boxes(index, camera, frame_px):
    """Whoever has a box that stands in an area is found, and nobody whose boxes all keep away from it."""
    clips, kept, left_out = survidx.clips(where=Filter(camera), boxes=True, index=index), 0, 0
    for x, y in np.random.default_rng(0).uniform((0, 0.4), 0.9, (40, 2)):
        got = found(index, camera, area=(x, y, 0.1, 0.1))
        for clip in clips:
            boxes = np.array(clip.boxes)[:, 1:] / np.tile(frame_px, 2)
            away = abs(boxes[:, :2] + boxes[:, 2:] * (0.5, 1) - (x + 0.05, y + 0.05)) - 0.05
            if (away < 0).all(axis=1).any():
                kept += 1
                assert clip.id in got
            elif (away > boxes[:, 2:] * (0.5, 0.3) + 0.08).any(axis=1).all():
                left_out += 1
                assert clip.id not in got
    assert min(kept, left_out) > 3


def frame_px():
    video = cv2.VideoCapture(str(next((SAMPLES / "shop").glob("*.mp4"))))
    return video.get(cv2.CAP_PROP_FRAME_WIDTH), video.get(cv2.CAP_PROP_FRAME_HEIGHT)


def test_an_area_keeps_the_clips_whose_feet_entered_with_or_without_stored_footprints(samples, own_samples):
    check_against_boxes(samples, "shop", frame_px())
    with h5py.File(own_samples / "index.h5", "r+") as file:
        del file["footprints"]
    for asked in {"area": TILL}, {"area": (0, 0.8, 0.5, 0.2), "min_stay": 2}:
        assert found(own_samples, "shop", **asked) == found(samples, "shop", **asked)


def test_an_index_of_format_1_answers(index):
    check_against_boxes(shutil.copytree(ROOT / "tests/fixtures/format-1", index), "shop", frame_px())


def test_a_stay_across_two_stretches_is_counted_once(tmp_path, index):
    scene = Scene([across(person(1), 30, 40)], size=(320, 180))
    survidx.ingest(scene.write(tmp_path / "2026-01-05-13-59-25.mp4", 66, fps=5), index=index)
    with h5py.File(index / "index.h5") as file:
        assert file["clips/piece_count"][:].tolist() == [2]
    (clip,) = survidx.clips(index=index)
    for area, least_s, most_s in (None, -0.1, 0.3), ((0, 0, 1, 1), -0.1, 0.3), ((0.5, 0, 0.5, 1), -5.5, -3.5):
        assert found(index, area=area, min_stay=clip.duration_s + least_s) == [clip.id]
        assert found(index, area=area, min_stay=timedelta(seconds=clip.duration_s + most_s)) == []


def test_hours_go_by_each_clips_own_clock_and_any_overlap_counts(tmp_path, index):
    for camera, zone, hours in ("a", "Asia/Tokyo", [5]), ("b", "America/Lima", [23]):
        record_hours(tmp_path / camera, hours)
        survidx.ingest(tmp_path / camera, timezone=zone, index=index)

    def kept(hours):
        return sorted(f"{c.camera}{c.start.hour}" for c in survidx.clips(where=Filter(hours=hours), index=index))

    assert kept("22:00-06:00") == kept("10pm to 6am") == ["a5", "b23"]
    assert kept("4-22") == kept("05:00:04-06:00") == kept("23:30-05:00:04") == ["a5"]
    assert kept("05:00:30-23:00") == []
    assert kept("23-24") == ["b23"]
    assert kept("0-24") == ["a5", "b23"]


def test_a_named_area_works_in_every_command(own_samples, tmp_path):
    at, wanted = ("--index", own_samples), found(own_samples, "shop", area=TILL)
    assert 0 < len(wanted) < len(found(own_samples))
    kept = {"areas": [{"name": "Till 1", "camera": "shop", "box": list(TILL)}]}
    for _ in range(2):
        assert run_json("areas", "add", "Till 1", "0.4,0.6,0.2,0.4", "--camera", "shop", *at) == kept
    assert run_json("areas", *at) == kept
    assert (own_samples / "areas.jsonl").stat().st_mode & 0o077 == 0
    asked = ("--area", "till 1", "--hours", "14-15", "--min-stay", "0.1s", *at)
    assert [clip["id"] for clip in run_json("clips", *asked)["clips"]] == wanted
    assert {match["id"] for match in run_json("query", RED_JACKET, *asked)["queries"][0]["matches"]} == set(wanted)
    assert {clip for one in run_json("people", *asked)["people"] for clip in one["clips"]} == set(wanted)
    run("export", RED_JACKET, "--top", 1, "--out", tmp_path / "out", *asked)
    assert "40% to 60% across" in (tmp_path / "out/report.html").read_text()

    run("areas", "view", "shop", "--out", tmp_path / "view.png", *at)
    view = cv2.imread(str(tmp_path / "view.png"))
    rows, columns = np.nonzero((view == (0x3F, 0xD2, 0xFF)).all(axis=2))
    drawn = columns.min() / view.shape[1], rows.min() / len(view), columns.max() / view.shape[1]
    assert drawn == pytest.approx((0.4, 0.6, 0.6), abs=0.01)
    assert run_json("forget", "--yes", *asked) == {"forgotten": wanted}
    run("areas", "view", "entrance", "--out", tmp_path / "view.png", *at)
    assert run_json("areas", "remove", "TILL 1", *at) == kept
    assert "no area has this name" in run("clips", *asked, status=1).stderr


def test_an_area_follows_a_renamed_camera_after_its_first_files_are_gone(tmp_path, index):
    (first,) = record_hours(tmp_path / "ch1", [1])
    survidx.ingest(tmp_path / "ch1", index=index)
    survidx.add_area("gate", (0, 0, 1, 1), index=index)
    first.unlink()
    record_hours(tmp_path / "ch1", [2])
    survidx.reindex(index=index)
    survidx.ingest(tmp_path / "ch1", camera="yard", index=index)
    assert [area.camera for area in survidx.areas(index=index)] == ["yard"]
    (index / "survidx.toml").write_text('[cameras.yard]\nname = "back"\n')
    survidx.reindex(index=index)
    assert found(index, area="gate") == found(index, "back") != []


def test_a_damaged_area_is_refused_found_and_set_aside(own_samples):
    for name in "door", "till":
        survidx.add_area(name, TILL, camera="shop", index=own_samples)
    file = own_samples / "areas.jsonl"
    file.write_bytes(file.read_bytes().replace(b"0.4", b"0.1", 1))
    assert "check --repair" in run("clips", "--area", "door", "--index", own_samples, status=1).stderr
    assert [fault.path for fault in survidx.check(repair=True, index=own_samples).faults] == [str(file)]
    assert [area.name for area in survidx.areas(index=own_samples)] == ["till"]


def test_wrong_requests_get_one_line(own_samples):
    survidx.add_area("till", TILL, camera="shop", index=own_samples)
    for words, told in [
        ("clips --area 0,0,1,1", "exactly one --camera"),
        ("clips --camera shop --area 410,120,60,150", "shares of the frame"),
        ("clips --camera shop --area 0.5,0.5,0.9,0.9", "lies within it"),
        ("clips --camera shop --area 0.5,0.5", "shares of the frame"),
        ("clips --area til", "did you mean till?"),
        ("clips --area till --camera entrance", "in the view of shop"),
        ("forget --yes --area=", "shares of the frame"),
        ("clips --hours 22:00", "two times of day"),
        ("clips --hours 9-25", "two times of day"),
        ("clips --hours 2-4pm", "morning or afternoon"),
        ("clips --hours 9-5", "morning or afternoon"),
        ("clips --hours 9-9", "ends when it begins"),
        ("clips --min-stay 30", "a number and a unit"),
        ("forget --yes --min-stay 0s", "above 0"),
        ("areas add till 0,0,1,1 --camera shop", "has this name"),
        ("areas add 0,0,1,1 till --camera shop", "cannot be an area's name"),
        ("areas view shop --out view.txt", "end its name in .png"),
    ]:
        done = run(*words.split(), "--index", own_samples, status=None)
        assert done.returncode, words
        assert told in done.stderr
        assert len(done.stderr.splitlines()) == 1


def test_times_as_the_page_prints_them_and_bare_ends_are_read(samples):
    whole = found(samples, since="2026-03-02 14:10:00", until="2026-03-02 14:20")
    assert 0 < len(whole) < len(found(samples))
    for since in "Mon 2 Mar 14:10:00", "Mon 2 Mar ~14:10:00", "Mon 2 Mar 2026, 13:10:00 (UTC)", "~2026-03-02 14:10:00":
        assert found(samples, since=since, until="14:20") == whole
    assert found(samples, since="14:10", until="Mon 2 Mar 2026, 14:20:00 (UTC+01:00)") == whole
    assert found(samples, since="9999d", until="00:01") == found(samples)
    assert found(samples, since="2026-03-01 22:00", until="14:20") == found(samples, until="2026-03-02 14:20")
    with pytest.raises(survidx.UsageError, match="is a Monday"):
        found(samples, since="Tue 2 Mar 2026 14:10")
