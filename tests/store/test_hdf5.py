import fcntl

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from survidx.errors import DamagedIndexError
from survidx.store.hdf5 import StoredFile, pack_blobs, pack_json, to_hdf5

TABLE = np.random.default_rng(0).normal(size=(3001, 40)).astype(np.float32)


@pytest.fixture(scope="module")
def table_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("hdf5") / "table.h5"
    path.write_bytes(to_hdf5({"table": TABLE, "empty": TABLE[:0], **pack_blobs("blobs", [b"ab", b"", b"c"])}))
    return path


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(-len(TABLE), len(TABLE) - 1), max_size=40))
def test_scattered_rows_equal_the_array(table_file, rows):
    np.testing.assert_array_equal(StoredFile.open(table_file)["table"][rows], TABLE[rows])


def test_rows_stay_right_once_much_use_has_read_the_array_whole(table_file):
    stored = StoredFile.open(table_file)["table"]
    for rows in np.random.default_rng(0).integers(-len(TABLE), len(TABLE), (20, 2, 2)):
        np.testing.assert_array_equal(stored[rows], TABLE[rows])


def test_empty_arrays_and_blobs_come_back(table_file):
    file = StoredFile.open(table_file)
    assert file["empty"][:].shape == file["empty"][[]].shape == (0, 40)
    assert file.blobs("blobs") == [b"ab", b"", b"c"]
    assert file.blobs("blobs", 2, 3) == [b"c"]


def test_a_file_opens_although_it_cannot_be_locked(tmp_path):
    (path := tmp_path / "table.h5").write_bytes(to_hdf5({"table": TABLE}))
    with h5py.File(path, locking=False):
        assert len(StoredFile.open(path)["table"]) == len(TABLE)
    with path.open("rb") as other:
        fcntl.flock(other, fcntl.LOCK_EX)
        assert len(StoredFile.open(path)["table"]) == len(TABLE)


def test_a_flipped_bit_anywhere_never_gives_other_data(tmp_path):
    numbers = np.arange(5000, dtype=np.int32)
    whole = bytes(to_hdf5({"group/numbers": numbers, "about_json": pack_json({"name": "caf\udce9"})}))
    data_at = whole.index(numbers[:100].tobytes())
    places = [*range(0, data_at, 5), *range(data_at, len(whole), 61)]
    refused = 0
    for place in places:
        path = tmp_path / f"{place}.h5"
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        try:
            file = StoredFile.open(path)
            np.testing.assert_array_equal(file.group("group")["numbers"][:], numbers)
            assert file.json("about_json") == {"name": "caf\udce9"}
        except DamagedIndexError:
            refused += 1
    assert refused > len(places) / 3
