import shutil

import h5py
import numpy as np
from support import ids
from synthetic import camera, person, write_crowd

import survidx
from survidx.model import chunklets, metric
from survidx.store.folder import IndexFolder
from survidx.store.index import Index
from survidx.vision.appearance import histograms

MAX_CHUNKLETS = 5


def cached_tracks(index):
    return sum(len(h5py.File(path, locking=False)["tracks"]) for path in index.glob("cache/*.chunklets-*"))


def model_of(index):
    return {name: array[:] for name, array in Index(IndexFolder(index)).model_arrays.items()}


def test_a_fit_describes_only_new_chunklets_and_learns_what_a_fresh_one_does(tmp_path, index, monkeypatch):
    described, describe = [], chunklets.describe_chunklet
    monkeypatch.setattr(chunklets, "describe_chunklet", lambda *args: described.append(1) or describe(*args))
    monkeypatch.setattr(metric, "MAX_CHUNKLETS", MAX_CHUNKLETS)
    monkeypatch.setattr(histograms, "TRUST_CLIPS", 1e9)  # holds the casts still, as many clips do
    crops = tmp_path / "crops"
    folders = write_crowd(crops, [person(seed) for seed in range(5)], [camera(0), camera(1)], crops=2)
    late = {folder: shutil.move(folder, tmp_path / str(number)) for number, folder in enumerate(list(folders)[1::4])}
    survidx.ingest(crops, crops=True, workers=1, index=index)
    assert len(described) == cached_tracks(index) == MAX_CHUNKLETS

    for folder, waiting in late.items():
        described.clear()
        shutil.move(waiting, folder)
        survidx.reindex(workers=1, index=index)
        assert len(described) <= 1
        assert cached_tracks(index) == MAX_CHUNKLETS

    survidx.ingest(crops, crops=True, workers=2, index=tmp_path / "fresh")
    np.testing.assert_equal(model_of(index), model_of(tmp_path / "fresh"))

    survidx.forget(ids(index)[1:], index=index)
    assert cached_tracks(index) == 1
