"""Lookouts over a recorder's life: what raises an alert, what does not, and what is kept."""

import shutil
import time
from base64 import b64encode
from contextlib import closing
from itertools import takewhile

import numpy as np
import pytest
from support import RED_JACKET, SAMPLES, ids, record_walk, run, run_json, sample_people
from synthetic import Scene, Walk, across, person

import survidx
from survidx import Filter, SurvidxError
from survidx.jobs.common import alerting
from survidx.jobs.common.visits import is_same_clip
from survidx.store.feedback import Anchor
from survidx.store.files import read_lines
from survidx.store.folder import IndexFolder
from survidx.store.lookouts import Arrival, add_arrival, read_lookouts

LATER = Filter(since="2026-03-02 14:20")


@pytest.fixture(scope="session")
def returned(shared, samples):
    """The samples with lookouts, to which the clips after the first quarter of an hour were new. Only read it."""

    def fill(at):
        index = shutil.copytree(samples, at / "index")
        survidx.add_lookout("clip", clips=sample_people(index)["red-jacket"][:1], index=index)
        survidx.add_lookout("photo", RED_JACKET, index=index)
        survidx.add_lookout("stranger", SAMPLES / "queries/purple-top.jpg", index=index)
        survidx.add_lookout("words", wearing="yellow top", index=index)
        survidx.add_lookout("anybody", where=Filter(["shop"], kind="person"), index=index)
        folder, later = IndexFolder.at(index), survidx.clips(where=LATER, index=index)
        keys = [lookout.key for lookout in read_lookouts(folder)]
        add_arrival(folder, Arrival(keys, time.time(), dict.fromkeys(clip.id for clip in later)))
        assert alerting.raise_alerts(folder) == survidx.alerts(index=index)

    return shared("returned", fill) / "index"


@pytest.fixture
def own(returned, index):
    return shutil.copytree(returned, index)


@pytest.fixture
def door(tmp_path, index, shared):
    """A camera's empty folder, and an index with one earlier walk past that camera and a lookout for anybody."""

    def fill(at):
        survidx.ingest(record_walk(at / "door/2026-01-05-01-00-00.mp4").parent, index=at / "index")
        survidx.add_lookout("anybody", where=Filter(["door"]), index=at / "index")

    folder = IndexFolder.at(shutil.copytree(shared("door", fill) / "index", index))
    folder.write_sources([*folder.read_sources(), survidx.Source(str(tmp_path / "door"))])
    (tmp_path / "door").mkdir()
    return tmp_path / "door"


def visits(index, lookout):
    return [{alert.match.id, *alert.other_clips} for alert in survidx.alerts(lookout, index=index)]


def test_each_later_visit_raises_one_alert_and_nobody_else_does(returned):
    later = {clip.id: clip for clip in survidx.clips(where=LATER, index=returned)}
    people = {name: later.keys() & clips for name, clips in sample_people(returned).items()}
    assert len(people["red-jacket"]) == 3
    assert visits(returned, "clip") == visits(returned, "photo") == [people["red-jacket"]]
    assert visits(returned, "words") == [people["yellow-top"]]
    assert visits(returned, "stranger") == []
    in_shop = [{clip.id} for clip in later.values() if clip.camera == "shop" and clip.kind == "person"]
    assert visits(returned, "anybody") == in_shop
    assert len(in_shop) == 5


def test_verdicts_teach_and_can_be_taken_back(own):
    (alert,), (first,) = survidx.alerts("clip", index=own), survidx.lookouts(index=own)[0].clips

    def state():
        (now,) = [a for a in run_json("alerts", "--index", own)["alerts"] if a["number"] == alert.number]
        taught = [lesson.groups for lesson in survidx.lessons(index=own)]
        return now["verdict"], taught, survidx.lookouts(index=own)[0].clips

    for _ in range(2):
        run("alerts", "same", alert.number, "--index", own)
        assert state() == ("same", [((first, alert.match.id),)], (first, alert.match.id))
    run("alerts", "not", alert.number, "--index", own)
    assert state() == ("not", [((first,), (alert.match.id,))], (first,))
    run("alerts", "undo", alert.number, "--index", own)
    assert state() == (None, [], (first,))
    alerting.raise_alerts(IndexFolder.at(own))
    assert visits(own, "clip") == [{alert.match.id, *alert.other_clips}]
    # The person is not lost behind a first clip that was somebody else.
    survidx.answer_alert(alert.number, "not", index=own)
    alerting.raise_alerts(IndexFolder.at(own))
    assert visits(own, "clip") == [{alert.match.id}, {*alert.other_clips}]
    with pytest.raises(SurvidxError, match="no one person"):
        survidx.answer_alert(survidx.alerts("anybody", index=own)[0].number, "same", index=own)


def test_forgetting_takes_pictures_and_alerts_and_says_what_is_left_idle(own):
    (alert,), (first,) = survidx.alerts("photo", index=own), survidx.lookouts(index=own)[0].clips
    survidx.answer_alert(alert.number, "same", index=own)
    pictures = [b64encode(survidx.crops(id_, index=own)[0]) for id_ in (first, alert.match.id)]

    def stored():
        return b"".join(path.read_bytes() for path in (own / "lookouts").iterdir())

    assert all(picture in stored() for picture in pictures)
    survidx.forget([first, alert.match.id], index=own)
    assert not any(trace in stored() for trace in (*pictures, first.encode(), alert.match.id.encode()))
    assert len(survidx.lookout_pictures("photo", index=own)) == 1
    assert "lookout clip: all of its clips have been forgotten" in run("status", "--index", own).stderr
    assert {path.stat().st_mode & 0o077 for path in (own / "lookouts", *(own / "lookouts").iterdir())} == {0}
    for lookout in survidx.lookouts(index=own):
        run("lookout", "remove", lookout.name.upper(), "--index", own)
    assert len(stored()) < 100


def test_a_growing_file_gives_one_alert_for_each_person(door, index, tmp_path):
    stayer = Walk(person(1), [(1, -0.1, 0.9), (6, 0.7, 0.9), (9, 0.3, 0.9), (12, 1.1, 0.9)])
    scene = Scene([stayer, across(person(2), 6, 10, y=0.55)], size=(192, 144))
    content = scene.write(tmp_path / "whole.ts", 13, fps=5).read_bytes()
    survidx.add_lookout("stays", where=Filter(min_stay=9), index=index)
    raised = []
    for share in 0.4, 0.65, 1:
        (door / "2026-01-05-02-00-00.ts").write_bytes(content[: int(share * len(content))])
        raised.append([alert.lookout for alert in survidx.reindex(index=index).alerts])
    assert raised == [["anybody"], ["anybody"], ["stays"]]
    assert visits(index, "anybody") == [{id_} for id_ in ids(index)[1:]]
    survidx.add_lookout("late", where=Filter(["door"]), index=index)
    (index / "survidx.toml").write_text("sensitivity = 2")
    again = survidx.reindex(index=index)
    assert again.extracted_s > 12
    assert not again.alerts


@pytest.mark.parametrize("seed", range(3))
def test_a_long_stay_is_known_again_by_few_sightings_and_not_taken_for_its_neighbour(seed):
    def anchor(name, xs, every_s):
        sightings = [("file", at_s, xs[at_s], 50, 40, 100) for at_s in range(0, len(xs), every_s)]
        return Anchor(name, [name], [name], sightings, len(xs), "person")

    stayer, neighbour = 150 + 150 * np.sin(np.random.default_rng(seed).uniform(0, 0.6, (2, 1200)).cumsum(axis=1))
    assert is_same_clip(anchor("kept", stayer[:900], 15), anchor("grown", stayer, 1))
    assert not is_same_clip(anchor("kept", stayer[:900], 15), anchor("other", neighbour, 1))


def test_a_clip_that_goes_on_into_the_next_stretch_is_judged_again(door, index):
    scene = Scene([Walk(person(1), [(1, -0.1, 0.8), (6, 0.8, 0.8), (10, -0.1, 0.8)])], size=(192, 144))
    scene.write(door / "2026-01-05-01-59-55.mp4", 5, fps=5)
    survidx.add_lookout("stays", where=Filter(min_stay=6), index=index)
    assert [alert.lookout for alert in survidx.reindex(index=index).alerts] == ["anybody"]
    scene.write(door / "2026-01-05-02-00-00.mp4", 6, from_s=5, fps=5)
    assert [alert.lookout for alert in survidx.reindex(index=index).alerts] == ["stays"]


def test_a_run_that_is_stopped_loses_no_alert_and_repeats_none(door, index, monkeypatch):
    def stop(*_, **__):
        raise KeyboardInterrupt

    record_walk(door / "2026-01-05-02-00-00.mp4", 2)
    for step in (
        "pipeline.extract.dispatch.store",
        "pipeline.build.Build.publish",
        "jobs.common.alerting.write_arrivals",
    ):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(f"survidx.{step}", stop)
            survidx.reindex(index=index)
    assert not survidx.reindex(index=index).alerts
    assert visits(index, "anybody") == [{ids(index)[1]}]


def test_a_lookout_outlives_its_clip_and_catches_up_after_trouble(door, index):
    survidx.add_area("mat", (0, 0, 1, 1), index=index)
    survidx.add_lookout("walker", clips=ids(index), where=Filter(area="mat"), index=index)
    survidx.remove_area("mat", index=index)
    (index / "survidx.toml").write_text("retention_days = 1")
    again = record_walk(door / "2099-01-05-02-00-00.mp4")
    again.write_bytes(again.read_bytes() + b"\0\0\0\x08free")  # no mere copy
    record_walk(door / "2099-01-05-03-00-00.mp4", 2)
    with closing(survidx.watch(every_s=0.05, index=index)) as watching:
        events = list(takewhile(lambda event: event.event != "ready", watching))
    assert [event.alert.lookout for event in events if event.alert] == ["anybody"] * 2
    assert sum(event.warning.startswith("lookout walker: mat: no area") for event in events) == 1
    assert any(note.startswith("lookout walker: mat: no area") for note in survidx.reindex(index=index).notes)
    survidx.add_area("mat", (0, 0, 1, 1), index=index)
    (alert,) = survidx.reindex(index=index).alerts
    assert (alert.lookout, alert.match.start.hour, len(ids(index))) == ("walker", 2, 2)
    assert not any(lookout.trouble for lookout in survidx.lookouts(index=index))


def test_a_damaged_line_is_told_of_and_repaired_and_costs_no_other_lookout(door, index):
    survidx.add_lookout("second", where=Filter(kind="person"), index=index)
    path = IndexFolder.at(index).lookouts_file
    path.write_bytes(path.read_bytes().replace(b"anybody", b"anybodY"))
    survidx.add_lookout("third", where=Filter(kind="other"), index=index)
    assert "1 damaged line" in run("status", "--index", index).stderr
    assert [fault.path for fault in survidx.check(repair=True, index=index).faults] == [str(path)]
    assert not read_lines(path)[1]
    assert [lookout.name for lookout in survidx.lookouts(index=index)] == ["second", "third"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["add", "new"], "nothing to look out for"),
        (["add", "PHOTO", RED_JACKET], "a lookout has this name"),
        (["add", "a\x1b[2J", RED_JACKET], "cannot be a lookout's name"),
        (["add", "new", "--camera", "shpo"], "did you mean shop"),
        (["add", "new", "--area", "till"], "no area has this name"),
        (["add", "new", RED_JACKET, "--wearing", "red top"], "words alone"),
        (["remove", "foto"], "did you mean photo"),
    ],
)
def test_a_bad_request_is_refused_in_one_line(own, words, cause):
    done = run("lookout", *words, "--index", own, status=None)
    assert (bool(done.returncode), done.stderr.count("\n"), cause in done.stderr) == (True, 1, True)
    assert len(survidx.lookouts(index=own)) == 5


def test_a_lookout_follows_its_camera_to_a_new_name(door, index):
    (index / "survidx.toml").write_text('[cameras.door]\nname = "Porch"\n')
    record_walk(door / "2026-01-05-02-00-00.mp4", 1)
    assert [alert.match.camera for alert in survidx.reindex(index=index).alerts] == ["Porch"]


def test_whoever_waits_for_alerts_is_told_of_a_source_that_has_ended(door, index):
    IndexFolder.at(index).write_sources([survidx.Source(str(door), until="2026-01-06T00:00:00+00:00")], neural=False)
    assert f"{door}: footage after its --until 2026-01-06 00:00 is left out" in run("alerts", "--index", index).stderr
