import os
import shutil
import threading
from contextlib import closing

import numpy as np
import pytest

from survidx.media import changes as following
from survidx.media.changes import Changes


def listed(root):
    return {str(path): path.read_bytes() for path in root.rglob("*.ts") if ".hidden" not in path.parts}


@pytest.mark.parametrize("seed", range(5))
def test_polling_alone_finds_what_a_whole_listing_does(tmp_path, seed):
    random = np.random.default_rng(seed)
    with closing(Changes([str(tmp_path)], threading.Event(), uses_events=False)) as changes:
        for _ in range(40):
            before = listed(tmp_path)
            path = tmp_path.joinpath(*random.choice(["a", "b", ".hidden"], 2), f"{random.integers(3)}.ts")
            path.parent.mkdir(parents=True, exist_ok=True)
            if random.random() < 0.7:
                with path.open("ab") as file:
                    file.write(b"more")
            else:
                shutil.rmtree(path.parents[random.integers(2)])

            assert changes.look() == {path for path, _ in before.items() ^ listed(tmp_path).items()}


def test_a_look_takes_few_files_and_an_old_one_has_its_turn(tmp_path, monkeypatch):
    monkeypatch.setattr(following, "IN_TURN", 10)
    monkeypatch.setattr(following, "LATELY", 4)
    for number in range(100):
        (tmp_path / f"{number}.ts").touch()
    with closing(Changes([str(tmp_path)], threading.Event(), uses_events=False)) as changes:
        for path in tmp_path.iterdir():
            path.write_bytes(b"overwritten in place")
        looks = [changes.look() for _ in range(10)]

    assert max(map(len, looks)) <= 14
    assert set().union(*looks) == set(listed(tmp_path))


def test_an_event_wakes_and_points_at_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(following, "IN_TURN", 0)
    (folder := tmp_path / "door/2026").mkdir(parents=True)
    os.symlink(tmp_path, folder / "loop")
    with closing(Changes([str(tmp_path)], wake := threading.Event())) as changes:
        (folder / "new.ts").touch()

        assert wake.wait(60)
        assert changes.look() == {str(folder / "new.ts")}
