import shutil
from dataclasses import replace

import pytest
from support import ids
from synthetic import Scene, across, person

import survidx
from survidx.store.folder import IndexFolder
from survidx.store.index import Index

FILES = 40  # of two seconds; the ten-minute boundary falls after the sixth


def name_at(second, stream="main"):
    minute, second = divmod(588 + second, 60)
    return f"gate_{stream}_2026-01-05-14-{minute:02}-{second:02}.mp4"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """One walk across the boundary between two stretches, and one later."""
    folder = tmp_path_factory.mktemp("recorded")
    scene = Scene([across(person(1), 9.5, 14.5), across(person(2), 50.5, 55.5)], size=(320, 180))
    for second in range(0, 2 * FILES, 2):
        scene.write(folder / name_at(second), 2, from_s=second, fps=5)
    return folder


@pytest.fixture
def disk(recorded, tmp_path, index):
    disk = shutil.copytree(recorded, tmp_path / "disk")
    Scene([], size=(320, 180), seed=1).write(disk / "gate_2026-01-06-00-00-00.mp4", 2, fps=5)
    index.mkdir()
    (index / "survidx.toml").write_text('histogram = "paper"')  # quicker to learn
    survidx.ingest(disk, workers=1, index=index)
    return disk


def overwrite(disk):
    for path in disk.glob("gate_main_*"):
        path.unlink()


def remembered(index):
    return len(Index(IndexFolder(index)).recordings())


def seen(index):
    clips = [replace(clip, has_video=False) for clip in survidx.clips(boxes=True, index=index)]
    return clips, survidx.status(index=index).cameras, survidx.crops(clips[0].id, index=index)


def test_overwritten_empty_files_are_let_go_and_nothing_that_users_see_changes(disk, index, recorded):
    before = seen(index)
    assert [round(clip.duration_s) for clip in before[0]] == [4, 4]
    overwrite(disk)
    assert survidx.reindex(index=index).extracted_s == 0
    assert remembered(index) < FILES / 2
    assert seen(index) == before
    assert survidx.reindex(index=index).outcome == "unchanged"
    (index / "index.h5").unlink()
    survidx.check(repair=True, index=index)
    assert seen(index) == before

    first, second = ids(index)
    survidx.forget([second], index=index)
    shutil.copytree(recorded, disk / "from the archive")
    survidx.reindex(workers=1, index=index)
    assert [(clip.id, clip.has_video) for clip in survidx.clips(index=index)] == [(first, True)]
    assert survidx.status(index=index).cameras[0].coverage == before[1][0].coverage


def test_a_disk_that_is_away_keeps_its_files(disk, index, tmp_path):
    disk.rename(tmp_path / "away")
    survidx.reindex(index=index)
    (tmp_path / "away").rename(disk)
    assert survidx.reindex(index=index).extracted_s == 0


def test_a_sub_stream_that_outlives_its_main_stream_is_not_indexed_after_all(disk, index):
    Scene([across(person(1), 1, 5)], size=(160, 90)).write(disk / name_at(30, "sub"), 10, fps=5)
    overwrite(disk)
    for _ in range(2):
        assert survidx.reindex(index=index).extracted_s == 0
