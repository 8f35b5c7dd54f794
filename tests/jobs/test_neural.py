"""`ingest --neural` as a whole. Where what is found does not matter, a tiny detector stands in as the owner's."""

import sys

import av
import cv2
import numpy as np
import pytest
from onnx_models import scores, write_detector
from skimage import data
from support import RED_JACKET, contents, ids, record_hours, run

import survidx
from survidx.pipeline.detector import detector_of
from survidx.store.folder import IndexFolder


def configure(index, text):
    index.mkdir(exist_ok=True)
    (index / "survidx.toml").write_text(text)


@pytest.fixture
def footage(tmp_path):
    return record_hours(tmp_path / "yard", [9])[0].parent


@pytest.fixture
def model(index, resnet):
    configure(index, 'detector = "../model/own.onnx"')
    return write_detector(index.parent / "model/own.onnx")


def test_detr_makes_a_clip_of_a_photographed_person_who_crosses(detr, resnet, index, tmp_path):
    lawn = cv2.cvtColor(cv2.GaussianBlur(data.grass()[:240, :480], (0, 0), 3), cv2.COLOR_GRAY2RGB)
    cameraman = cv2.cvtColor(data.camera()[50:, :330], cv2.COLOR_GRAY2RGB)
    cutout = cv2.resize(cameraman, (100, 140), interpolation=cv2.INTER_AREA)
    video = tmp_path / "2026-01-05-09-00-00.mp4"
    with av.open(video, "w") as file:
        stream = file.add_stream("libx264", rate=5, width=480, height=240)
        for frame in range(35):
            picture = lawn.copy()
            if 15 <= frame < 30:
                left = 10 + 24 * (frame - 15)
                picture[70:210, left : left + 100] = cutout
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        file.mux(stream.encode())

    run("ingest", video, "--neural", "--index", index)
    (clip,) = survidx.clips(boxes=True, index=index)
    assert (clip.label, clip.offset_s, clip.duration_s) == (
        "person",
        pytest.approx(3, abs=0.5),
        pytest.approx(3, abs=0.7),
    )
    for time_s, x, _, width, _ in clip.boxes:
        assert x + width / 2 == pytest.approx(60 + 120 * (clip.offset_s + time_s - 3), abs=25)


def test_the_choice_holds_for_the_whole_index_until_it_is_changed(footage, model, index, tmp_path):
    def redone_s(*paths, **options):
        return (survidx.ingest(paths, index=index, **options) if paths else survidx.reindex(index=index)).extracted_s

    other = record_hours(tmp_path / "gate", [10])[0].parent
    assert redone_s(footage) == 8
    by_motion = ids(index)
    assert detector_of(IndexFolder(index)) is None
    assert redone_s(other, neural=True) == 16
    assert redone_s(footage) == redone_s() == 0
    assert [found.seen_as for found in detector_of(IndexFolder(index))(np.zeros((9, 9, 3), np.uint8))] == ["person"]

    for lost in ["index.h5"], ["sources.json"], ["index.h5", "sources.json"]:
        for name in lost:
            (index / name).unlink()
        assert survidx.check(repair=True, index=index).repair.extracted_s == 0
        assert IndexFolder(index).is_neural()

    model.rename(model.with_name("moved.onnx"))
    configure(index, 'detector = "../model/moved.onnx"')
    assert redone_s() == 0
    write_detector(model.with_name("moved.onnx"), scores(92, (3, 10)))
    assert redone_s() == 16
    run("ingest", footage, "--no-neural", "--index", index)
    assert set(by_motion) < set(ids(index))
    assert not IndexFolder(index).is_neural()


def test_ready_made_crops_are_not_detected_again(model, index, tmp_path):
    (tmp_path / "crops/door/one").mkdir(parents=True)
    (tmp_path / "crops/door/one/a.jpg").write_bytes(RED_JACKET.read_bytes())
    survidx.ingest(tmp_path / "crops", crops=True, index=index)
    before = contents(index / "segments")
    assert survidx.ingest(tmp_path / "crops", crops=True, neural=True, index=index).clips == 1
    assert contents(index / "segments") == before


def test_a_night_without_the_model_says_so_and_loses_nothing(footage, model, index):
    survidx.ingest(footage, index=index, neural=True)
    before, away = ids(index), model.rename(model.with_suffix(".away"))
    summary = survidx.reindex(index=index)
    assert (summary.outcome, summary.faults) == ("unchanged", ())
    assert any(str(model) in note for note in summary.notes)

    record_hours(footage, [10])
    (line,) = run("reindex", "--index", index, status=1).stderr.splitlines()[-1:]
    assert f"{model}: the model cannot be read" in line
    assert ids(index) == before

    away.rename(model)
    summary = survidx.reindex(index=index)
    assert (summary.extracted_s, summary.faults) == (8, ())
    assert set(before) <= set(ids(index))


def test_what_cannot_run_is_refused_in_one_line_and_changes_nothing(footage, index, tmp_path, monkeypatch):
    def refusal(settings):
        configure(index, settings)
        before = contents(index)
        stderr = run("ingest", footage, "--neural", "--index", index, status=1).stderr
        (line,) = (line for line in stderr.splitlines() if "Opening files" not in line)
        assert contents(index) == before
        return line

    survidx.ingest(footage, index=index)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write_detector(tmp_path / "yolo.onnx", name="images")
    assert "takes images" in refusal('detector = "../yolo.onnx"')
    assert "cannot be loaded" in refusal(f"detector = '{RED_JACKET}'")
    assert "is not in this ONNX Runtime" in refusal('execution_provider = "AbacusExecutionProvider"')
    assert "detr-resnet-50/model.safetensors" in refusal('models_folder = ".."')
    monkeypatch.setitem(sys.modules, "onnxruntime", None)  # as if it were not installed
    assert "pip install" in (line := refusal("")) and "onnxruntime>=" in line
