import shutil
from contextlib import suppress

import pytest
from support import ids, record_hours

import survidx


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("check")
    record_hours(folder / "disk/door", range(4))
    survidx.ingest(folder / "disk", index=folder / "index")
    survidx.teach([ids(folder / "index")[:2]], index=folder / "index")
    survidx.forget(ids(folder / "index")[2:3], index=folder / "index")
    return folder / "index"


@pytest.fixture
def copy(built, index):
    return shutil.copytree(built, index)


def flip(path, place):
    content = bytearray(path.read_bytes())
    content[place] ^= 0xFF
    path.unlink()
    path.write_bytes(content)


def answers(index):
    return survidx.clips(boxes=True, index=index), survidx.query(clips=ids(index)[:1], index=index)


def test_a_flipped_byte_in_any_file_is_named_and_never_changes_an_answer(copy):
    right = answers(copy)
    for path in [*copy.glob("*.h5"), *copy.glob("segments/*"), *copy.glob("*.json*")]:
        size = path.stat().st_size
        for place in 0, 100, *range(size // 9, size, size // 9), size - 1:
            flip(path, place)
            assert [fault.path for fault in survidx.check(index=copy).faults] == [str(path)]
            with suppress(survidx.DamagedIndexError):
                assert answers(copy) == right
            flip(path, place)
    assert not survidx.check(index=copy).faults


@pytest.mark.parametrize("lost", ["index.h5", "segments/*", "sources.json", "cache/*", "**/*.h5"])
@pytest.mark.parametrize("harm", ["delete", "flip"])
def test_repair_gives_the_same_answers_again(copy, lost, harm):
    right = answers(copy)
    for path in list(copy.glob(lost)):
        if harm == "delete":
            path.unlink()
        else:
            flip(path, path.stat().st_size // 2)
    assert not survidx.check(repair=True, index=copy).lost_clips
    assert not survidx.check(index=copy).faults
    survidx.reindex(full=lost == "cache/*", index=copy)
    assert answers(copy) == right


def test_without_footage_repair_keeps_the_stretches_that_are_sound(tmp_path, index):
    record_hours(tmp_path / "door", range(4))
    survidx.ingest(tmp_path / "door", index=index)
    before, crop = ids(index), survidx.crops(ids(index)[0], index=index)[-1]
    shutil.rmtree(tmp_path / "door")
    (segment,) = (path for path in index.glob("segments/*") if crop[-100:] in path.read_bytes())
    flip(segment, segment.read_bytes().index(crop[-100:]))
    assert survidx.check(repair=True, index=index).lost_clips == 1
    assert ids(index) == before[1:]
    for path in list(index.rglob("*.h5")):
        path.unlink()
    assert survidx.check(repair=True, index=index).lost_clips == 3


def test_lost_feedback_is_noticed(copy):
    (copy / "feedback.jsonl").unlink()
    assert "backup" in survidx.check(index=copy).faults[0].cause
