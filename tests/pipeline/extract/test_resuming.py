import pickle
import shutil

import pytest
from synthetic import Scene, across, person

import survidx
from survidx.pipeline.extract.state import frozen, thawed
from survidx.vision.tracking.tracklets import Tracklet

NAME = "door/2026-01-05-03-07-45.ts"  # its second stretch begins at 135 s
LENGTH_S = 180


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A file in which somebody is in view at some of the bookmarks, and nobody at others."""
    path = tmp_path_factory.mktemp("whole") / NAME
    path.parent.mkdir()
    walks = [across(person(seed), from_s, from_s + 6) for seed, from_s in enumerate([10, 52, 82, 132, 170])]
    return Scene(walks).write(path, LENGTH_S, fps=5)


def seen(index):
    clips = survidx.clips(boxes=True, index=index)
    return [(clip.id, clip.boxes, survidx.crops(clip.id, index=index)) for clip in clips]


def grow(whole, disk, index, lengths_s):
    """Yield the seconds extracted once the file has about each length."""
    (disk / NAME).parent.mkdir(parents=True, exist_ok=True)
    for length_s in lengths_s:
        (disk / NAME).write_bytes(whole.read_bytes()[: whole.stat().st_size * length_s // LENGTH_S])
        yield (survidx.reindex(index=index) if index.exists() else survidx.ingest([disk], index=index)).extracted_s


def test_only_the_tail_of_a_growing_file_is_read_and_the_clips_are_a_fresh_builds(whole, tmp_path):
    index = tmp_path / "index"
    _, _, resumed_s = grow(whole, tmp_path, index, [30, 60, 90])
    copy = shutil.copytree(index, tmp_path / "copy")
    across_the_cut_s, last_s = grow(whole, tmp_path, index, [170, 180])

    assert resumed_s < 45
    assert across_the_cut_s < 100
    assert last_s == pytest.approx(45, abs=1)  # the first stretch stands
    survidx.ingest([whole.parent], index=tmp_path / "fresh")
    assert len(seen(index)) == 5
    assert seen(index) == seen(tmp_path / "fresh")
    assert list(copy.glob("cache/*.bookmark"))
    survidx.forget([survidx.clips(index=copy)[0].id], index=copy)
    assert not list(copy.glob("cache/*.bookmark"))  # it held the person's crops


def test_a_long_chain_of_tracklets_is_frozen():
    chain = [Tracklet([0.0], [], [])]
    for step in range(1, 5000):
        chain.append(Tracklet([float(step)], [], [chain[-1]]))
        chain[-2].children.append(chain[-1])

    last = thawed(frozen(chain[-1], ()), ())

    for _ in range(4999):
        assert last.parents[0].children == [last]
        (last,) = last.parents
    assert last.times_s == [0.0]


def test_a_planted_bookmark_calls_nothing():
    with pytest.raises(pickle.UnpicklingError):
        thawed(pickle.dumps(print), ())
