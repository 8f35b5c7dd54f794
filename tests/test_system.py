"""What Windows and macOS need, as far as Linux can show it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import survidx
from survidx import system
from survidx.errors import DamagedIndexError
from survidx.store.files import write_atomically
from survidx.store.hdf5 import StoredFile, to_hdf5
from survidx.trouble import MachineTroubleError

NUMBERS = np.arange(500_000)


@pytest.fixture
def as_on_windows(monkeypatch):
    monkeypatch.setattr(system, "OPEN_FILES_BLOCK_WRITERS", True)


def held_open(folder):
    targets = (Path(os.path.realpath(link)) for link in Path("/proc/self/fd").iterdir())
    return [target for target in targets if target.is_relative_to(folder)]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists a process's open files")
def test_where_open_files_block_writers_no_job_leaves_one_open(samples, own_samples, request):
    def answers(index):
        first = survidx.clips(boxes=True, index=index)[0]
        return first, survidx.crops(first.id, index=index), survidx.query(clips=[first.id], index=index)

    expected = answers(samples)
    assert held_open(samples)
    request.getfixturevalue("as_on_windows")
    assert answers(own_samples) == expected
    assert not held_open(own_samples)


def test_a_file_that_is_not_held_open_never_reads_as_its_successor(tmp_path, as_on_windows):
    write_atomically(path := tmp_path / "index.h5", to_hdf5({"numbers": NUMBERS}))
    opened = StoredFile.open(path)
    write_atomically(path, to_hdf5({"numbers": -NUMBERS}))
    np.testing.assert_array_equal(opened["numbers"][:], NUMBERS)


def test_a_segment_that_is_not_held_open_tells_its_deletion_from_a_failing_disk(tmp_path, as_on_windows):
    write_atomically(path := tmp_path / "segment.h5", to_hdf5({"numbers": NUMBERS}))
    numbers = StoredFile.open(path, never_changes=True)["numbers"]
    assert numbers[200_000] == 200_000
    path.unlink()
    with pytest.raises(DamagedIndexError, match="is missing"):
        numbers[400_000]
    path.symlink_to(path)
    with pytest.raises(MachineTroubleError, match="cannot be read"):
        numbers[400_000]


def test_a_command_that_holds_no_file_open_ends_without_a_crash(samples):
    code = "from survidx import cli, system; system.OPEN_FILES_BLOCK_WRITERS = True; cli.main()"
    clip = survidx.clips(index=samples)[0]
    words = [sys.executable, "-c", code, "query", "--clip", clip.id, "--index", samples]
    assert subprocess.run(words, capture_output=True, check=False).returncode == 0


@pytest.mark.parametrize("name", ["14:10.jpg", "who?.zip", "case 7.", "case ", "CON", "nul.zip", "Com1.tar.gz", "a\n"])
def test_names_that_only_windows_refuses(name):
    assert system.name_fault(name, "win32") and not system.name_fault(name, "linux")


def test_names_that_windows_allows():
    assert not any(system.name_fault(name, "win32") for name in ["14-10.jpg", "console.zip", "Tür 2", ".x", ".."])


def test_an_index_may_lie_among_what_other_systems_leave_on_a_disk(samples, index):
    for name in "System Volume Information", "$RECYCLE.BIN", ".Trashes":
        (index / name).mkdir(parents=True)
    with pytest.raises(survidx.SurvidxError, match="no index here yet"):
        survidx.clips(index=index)
    shutil.copytree(samples, index, dirs_exist_ok=True)
    for path in list(index.rglob("*.h5")):
        path.with_name(f"._{path.name}").write_bytes(b"\0\5\x16\7")
    assert not survidx.check(index=index).faults
