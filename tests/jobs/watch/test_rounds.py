"""The index that rounds keep is compared with a fresh build of the same disk."""

import shutil
import threading
from dataclasses import replace

import numpy as np
import pytest
from support import ids, record_walk
from synthetic import Scene, across, person

import survidx
from survidx.jobs.common.reading import open_index
from survidx.jobs.watch import keeper as keeping
from survidx.jobs.watch.fitting import Fit
from survidx.pipeline.catalogue.anchors import anchor_of
from survidx.pipeline.workers.pool import local_workers
from survidx.store.feedback import Feedback
from survidx.store.folder import IndexFolder
from survidx.store.lookouts import read_alerts, read_arrivals, write_alerts


@pytest.fixture(scope="module")
def minutes(shared):
    """Back-to-back files across two stretches. Two people walk side by side, and one crosses the stretches' border."""
    walks = [across(person(1), 2, 7), across(person(2), 12, 18, 0.7), across(person(3), 12.5, 18, 0.9, True)]
    scene = Scene([*walks, across(person(4), 27, 33), across(person(1), 42, 47)])

    def fill(folder):
        for from_s, name in zip(range(0, 50, 10), ["09-30", "09-40", "09-50", "10-00", "10-10"], strict=True):
            scene.write(folder / f"2026-01-05-03-{name}.mp4", 10, from_s=from_s, fps=5)

    return sorted(shared("minutes", fill).iterdir())


class Site:
    def __init__(self, folder, workers):
        self.disk, self.index, self.fresh = folder / "disk", folder / "index", folder / "fresh"
        record_walk(self.disk / "door/2026-01-05-01-00-00.mp4", 5)
        record_walk(self.disk / "door/2026-01-05-09-00-00.mp4", 6)
        self._workers = workers

    def start(self):
        survidx.ingest([self.disk], index=self.index)
        self.restart()
        self.look()

    def restart(self):
        self.keeper = keeping.Keeper(IndexFolder.at(self.index), self._workers, threading.Event(), lambda _: None)

    def add(self, *files):
        for file in files:
            shutil.copy(file, self.disk / "door")

    def look(self):
        self.news = keeping.News()
        while not self.news.is_caught_up:
            self.keeper.look(self.news)
        return self.news.warnings

    def fit(self):
        """Have a fit run to its end. The next look adopts it."""
        self.keeper._fit = Fit(IndexFolder.at(self.index), threading.Event())
        self.keeper._fit.absorbed()

    def assert_as_if_built_afresh(self):
        shutil.rmtree(self.fresh, ignore_errors=True)
        survidx.ingest([self.disk], index=self.fresh)
        assert told_by(self.index) == told_by(self.fresh)
        assert not survidx.check(index=self.index).faults


@pytest.fixture
def site(tmp_path):
    with local_workers(1) as workers:
        site = Site(tmp_path, workers)
        yield site
        site.keeper.rest()


def told_by(index):
    """All that an index says without its model."""
    opened, status = open_index(index), survidx.status(index=index)
    names, files = opened.clips["id"][:], opened.recordings()
    handovers = opened.ranker._context._context
    return {
        "clips": survidx.clips(boxes=True, index=index),
        "crops": [survidx.crops(clip_id, index=index) for clip_id in ids(index)],
        "on the left": survidx.clips(where=survidx.Filter(cameras=["door"], area=(0, 0, 0.3, 0.75)), index=index),
        "cameras": sorted(status.cameras, key=lambda camera: camera.name),
        "faults": set(status.faults),
        "apart": sorted(map(sorted, names[opened.arrays["cannot_links"][:]].tolist())),
        "apart by clip": [sorted(names[opened.model.apart_from(np.array([row]))]) for row in range(len(opened))],
        "handovers": np.diff(handovers.handover_bounds[:]).tolist(),
        "next": {
            (f.path, n >= 0 and files[n].path) for f, n in zip(files, opened.arrays["next_recording"][:], strict=True)
        },
    }


def test_rounds_give_a_fresh_builds_clips_and_leave_index_h5_alone(site, minutes):
    site.add(*minutes[:3])
    site.start()
    written = (site.index / "index.h5").read_bytes()

    for file in minutes[3:]:
        site.add(file)
        site.look()
    record_walk(site.disk / "yard/2026-01-05-02-00-00.mp4", 7)
    (site.disk / "door/2026-01-05-05-00-00.mp4").write_bytes(b"no video")
    (warning,) = site.look()

    assert "05-00-00.mp4" in warning
    assert (site.index / "index.h5").read_bytes() == written
    site.assert_as_if_built_afresh()
    first, *_, again = (clip.id for clip in survidx.clips(index=site.index) if "-03-" in clip.video)
    for method in "blend", "walk":
        assert survidx.query(clips=[first], method=method, index=site.index).matches[0].id == again
    assert len(survidx.query(wearing="red top", top=99, index=site.index).matches) == len(ids(site.index))

    with (site.index / "recent.h5").open("r+b") as file:
        file.write(b"rot")
    assert [fault.path for fault in survidx.check(repair=True, index=site.index).faults] == [file.name]
    assert not (site.index / "recent.h5").exists()
    assert survidx.query(clips=[first], index=site.index) == survidx.query(clips=[first], index=site.fresh)


def test_a_late_file_joins_its_neighbours_also_after_a_restart(site, minutes):
    site.add(*minutes[:2], *minutes[3:])
    site.start()
    site.add(minutes[2])
    site.look()
    site.keeper.rest()

    (site.disk / "door" / minutes[0].name).rename(site.disk / "door" / minutes[0].with_suffix(".mov").name)
    site.restart()
    site.look()

    assert (site.index / "recent.h5").exists()
    survidx.ingest([site.disk], index=site.fresh)
    kept, fresh = (
        [replace(clip, id="") for clip in survidx.clips(boxes=True, index=i)] for i in (site.index, site.fresh)
    )
    assert kept == fresh


def test_footage_that_comes_during_a_fit_is_searchable_before_and_after_it(site, minutes, monkeypatch):
    monkeypatch.setattr(keeping, "FIT_PAUSE_S", 0)
    site.start()
    site.add(*minutes[:3])
    site.look()
    assert site.keeper.is_learning  # the camera's clips have doubled
    fit = site.keeper._fit
    fit.absorbed()
    monkeypatch.setattr(type(fit), "has_ended", False)

    site.add(*minutes[3:])
    site.look()
    during = ids(site.index)
    monkeypatch.undo()
    site.look()

    assert ids(site.index) == during
    assert 2 < len(open_index(site.index).base["clips/id"]) < len(during)
    assert survidx.status(index=site.index).runs[-1].job == "watch"
    site.assert_as_if_built_afresh()


def test_forgetting_deleting_and_a_missing_disk_between_rounds(site):
    site.start()
    new = record_walk(site.disk / "door/2026-01-05-10-00-00.mp4", 7)
    site.look()
    *old, recent = ids(site.index)

    survidx.forget([recent], index=site.index)
    new.touch()
    (site.disk / "door/2026-01-05-01-00-00.mp4").unlink()
    site.look()
    assert [(clip.id, clip.has_video) for clip in survidx.clips(index=site.index)] == [(old[0], False), (old[1], True)]

    away = site.disk.rename(site.disk.with_name("away"))
    (warning,) = site.look()
    assert "is missing" in warning
    assert not site.look()
    record_walk(away / "door/2026-01-05-11-00-00.mp4", 8)
    away.rename(site.disk)
    site.look()
    assert len(ids(site.index)) == 3
    assert not survidx.status(index=site.index).faults


def test_a_cameras_own_disk_goes_and_comes_and_unreadable_namesakes_stay_apart(site, tmp_path):
    record_walk(tmp_path / "usb/2026-01-05-02-00-00.mp4", 7)
    (site.disk / "yard").symlink_to(tmp_path / "usb")
    site.start()

    away = (tmp_path / "usb").rename(tmp_path / "away")
    (warning,) = site.look()
    assert warning.startswith(str(site.disk / "yard"))
    record_walk(away / "2026-01-05-12-00-00.mp4", 8)
    away.rename(tmp_path / "usb")
    for camera in "yard", "door":
        (site.disk / camera / "2026-01-05-05-00-00.mp4").write_bytes(b"no video")
        site.look()

    assert [clip.has_video for clip in survidx.clips(index=site.index)] == [True] * 4
    assert sorted(fault.path for fault in survidx.status(index=site.index).faults) == sorted(
        map(str, site.disk.glob("*/*05-00-00.mp4"))
    )


def test_a_forget_that_was_cut_short_is_finished_and_leaves_nothing_of_the_fit_under_way(site):
    site.start()
    site.fit()
    opened, (_, kept) = open_index(site.index), ids(site.index)
    with opened.folder.appending():
        Feedback(opened.folder).forget([anchor_of(opened, 0)])

    site.keeper._fit.stop()
    site.restart()
    site.look()

    assert ids(site.index) == [kept]
    assert not opened.folder.next_file.exists()


def test_clips_outlive_a_stop_between_the_two_renames_of_a_fit(site):
    site.start()
    record_walk(site.disk / "door/2026-01-05-11-00-00.mp4", 8)
    site.look()
    site.fit()
    fit, site.keeper._fit = site.keeper._fit, None
    learned = (site.index / "next.h5").rename(site.index.with_name("next.h5"))
    video = record_walk(site.disk / "door/2026-01-05-10-00-00.mp4", 7)
    site.look()
    before = ids(site.index)
    video.unlink()
    fit.stop()

    learned.rename(site.index / "index.h5")
    site.keeper.rest()
    site.look()

    assert ids(site.index) == before


def test_the_fit_that_has_learned_a_clip_judges_it_again(site):
    site.start()
    folder = IndexFolder.at(site.index)
    survidx.add_lookout("him", clips=ids(site.index)[:1], index=site.index)
    record_walk(site.disk / "door/2026-01-05-10-00-00.mp4", 5, duration_s=9)
    site.look()
    (alert,) = site.news.alerts
    write_alerts(folder, replace(read_alerts(folder), kept=[]))  # as if the standing model had not known him
    site.look()
    assert not site.news.alerts

    site.fit()
    site.look()

    assert [again.match.id for again in site.news.alerts] == [alert.match.id]
    assert not read_arrivals(folder)
