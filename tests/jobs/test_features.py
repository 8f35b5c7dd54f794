"""Pretrained features under `--neural`. Where their quality does not matter, a tiny model stands in as the owner's."""

import shutil
import sys

import cv2
import h5py
import numpy as np
import pytest
from onnx_models import write_detector, write_embedder
from skimage import data
from support import contents, run

import survidx
from survidx.errors import ModelError
from survidx.pipeline.workers.pool import Children
from survidx.store.folder import IndexFolder
from survidx.store.index import Index
from survidx.vision.neural.embedder import Embedder
from survidx.vision.neural.session import Session

CPU = "CPUExecutionProvider"
PHOTO = data.astronaut()[..., ::-1]


def figure(number, view=0):
    left, top = 110 * (number % 4) + 2 * view, 170 * (number // 4) + 3 * view
    return np.ascontiguousarray(PHOTO[top : top + 128, left : left + 64])


def add_clips(crops, numbers):
    for number in numbers:
        (folder := crops / f"camera{number % 2}/{number}").mkdir(parents=True)
        for view in range(2):
            cv2.imwrite(str(folder / f"{view}.jpg"), figure(number, view))
    return crops


def describer(index):
    return Index(IndexFolder(index)).about.describer


def cached_tracks(index):
    files = (h5py.File(path) for path in (index / "cache").glob("*.views-*"))
    return sum(len(file["means"]) for file in files)


@pytest.fixture
def crops(tmp_path):
    return add_clips(tmp_path / "crops", range(6))


@pytest.fixture
def model(index):
    index.mkdir(exist_ok=True)
    # Crops need no detector, so one that is missing is not missed.
    (index / "survidx.toml").write_text('reid_model = "../own.onnx"\ndetector = "missing.onnx"')
    return write_embedder(index.parent / "own.onnx")


@pytest.fixture
def computed(monkeypatch):
    """The tracks that workers have been given to describe."""
    tracks, run_call = [], Children.run

    def counting(self, call, *rest):
        tracks.extend(call.arguments[1] if call.task.__name__ == "embed_tracks" else ())
        return run_call(self, call, *rest)

    monkeypatch.setattr(Children, "run", counting)
    return tracks


def test_the_default_model_knows_a_shifted_picture_in_any_batch(resnet):
    embed = Embedder(Session(resnet, CPU, 1))
    ones, others = (embed([figure(number, view) for number in range(5)]) for view in (0, 3))
    assert (ones @ others.T).argmax(axis=1).tolist() == list(range(5))
    np.testing.assert_array_equal(Embedder(Session(resnet, CPU, 2))([figure(2)])[0], ones[2])


@pytest.mark.parametrize("batch", ["n", 1, 2])
def test_an_own_model_is_given_normalised_rgb(tmp_path, batch):
    embed = Embedder(Session(write_embedder(tmp_path / "own.onnx", shape=(batch, 3, 32, 16), stripe_px=32), CPU, 1))
    red = (np.array([1, 0, 0]) - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    found = embed([np.full((50, 20, 3), (0, 0, 255), np.uint8)] * 3)
    np.testing.assert_allclose(found, [red / np.linalg.norm(red)] * 3, atol=1e-4)


def test_an_unfit_model_is_refused_in_one_line(model, crops, index):
    for write, cause in [
        (lambda: write_embedder(model, shape=("n", 32, 16, 3)), "not floats (pictures, 3, height, width)"),
        (lambda: write_embedder(model, last="Identity"), "not one row of numbers"),
        (lambda: write_detector(model), "not one row of numbers"),
    ]:
        write()
        before = contents(index)
        line = run("ingest", crops, "--crops", "--neural", "--index", index, status=1).stderr.splitlines()[-1]
        assert cause in line
        assert contents(index) == before


def test_features_are_computed_once_and_forgotten_with_their_clip(model, crops, index, computed):
    assert survidx.ingest(crops, crops=True, neural=True, index=index).notes == ()
    assert len(computed) == cached_tracks(index) == 6
    add_clips(crops, [6])
    survidx.reindex(index=index)
    assert len(computed) == 7
    survidx.forget([clip.id for clip in survidx.clips(index=index) if clip.video.endswith("3")], index=index)
    assert (len(computed), cached_tracks(index)) == (7, 6)
    survidx.ingest(crops, crops=True, neural=False, index=index)
    assert (describer(index).count("+"), cached_tracks(index)) == (0, 0)


def test_overwritten_clips_gain_features_alike_on_any_number_of_workers(model, crops, index, tmp_path):
    survidx.ingest(crops, crops=True, index=index)
    shutil.rmtree(crops / "camera0")
    other = shutil.copytree(index, tmp_path / "other")
    for workers, folder in (1, index), (2, other):
        survidx.ingest(crops, crops=True, neural=True, workers=workers, index=folder)
    assert cached_tracks(index) == 6
    one, two = (Index(IndexFolder(folder)).model_arrays["rca_packed"][:] for folder in (index, other))
    np.testing.assert_array_equal(one, two)


def test_a_photo_is_described_by_the_index_s_own_model_or_not_at_all(model, crops, index, computed, monkeypatch):
    survidx.ingest(crops, crops=True, neural=True, index=index)
    first, photo = survidx.clips(index=index)[0].id, crops / "camera1/3/0.jpg"
    away = model.rename(model.with_suffix(".away"))
    assert "cannot be read" in run("query", photo, "--index", index, status=1).stderr
    assert survidx.reindex(index=index).outcome == "unchanged"
    write_embedder(model, stripe_px=4)
    assert "is not the model that described" in run("query", photo, "--index", index, status=1).stderr
    away.replace(model)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "onnxruntime", None)  # as if it were not installed
        with pytest.raises(ModelError, match="pip install"):
            survidx.query(photo, index=index)
        run("query", "--clip", first, "--index", index)
    assert "camera1/3" in run("query", photo, "--method", "rca", "--top", 1, "--json", "--index", index).stdout

    # Forgetting does not wait for the model, and what is left need not be computed again.
    model.rename(away)
    (note,) = survidx.forget([first], index=index).notes
    assert "histograms alone" in note
    away.rename(model)
    survidx.reindex(index=index)
    assert "+own-" in describer(index)
    assert cached_tracks(index) == 5
    assert len(computed) < 6 + 5
