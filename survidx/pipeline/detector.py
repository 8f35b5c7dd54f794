"""The detector that an index's settings choose: made ready by the coordinator, and loaded where it is used."""

import hashlib
import threading
from dataclasses import replace
from pathlib import Path

from survidx.errors import ModelError
from survidx.records import CPU_PROVIDER, DetectorChoice, NeuralSettings, OnProgress
from survidx.settings import load_settings
from survidx.store.folder import IndexFolder
from survidx.system import usable_cores
from survidx.vision.detections import Detect
from survidx.vision.neural.conventions import COCO_DETR, read_conventions
from survidx.vision.neural.detector import Detector
from survidx.vision.neural.detr import DETR
from survidx.vision.neural.pretrained import graph_file
from survidx.vision.neural.session import Session, require_provider
from survidx.vision.neural.weights import checksums_of_onnx

_loaded: dict[DetectorChoice, Detector] = {}  # at most one, as each takes hundreds of megabytes
_loading = threading.Lock()


def detector_of(folder: IndexFolder) -> Detect | None:
    """Return the index's detector, loaded on all cores, or None without `--neural` or video. Nothing is downloaded."""
    if not folder.is_neural() or all(source.crops for source in folder.read_sources()):
        return None
    settings = load_settings(folder.settings_file).neural
    return _load_once(DetectorChoice(settings, detector_checksum(settings), usable_cores()))


def lazy_detector(choice: DetectorChoice) -> Detect:
    """Return a `Detect` that loads the model when first called, so that footage without motion never does."""
    return lambda picture: _load_once(choice)(picture)


def prepare_detector(
    settings: NeuralSettings, download: OnProgress | None = None, is_remote: bool = False
) -> DetectorChoice:
    """Make sure that the detector can run here, or raise `ModelError`.

    The default model is fetched only if `download` is given, which is told the progress. With `is_remote`, it is
    tried on the CPU, since a cluster's workers may have a GPU that this machine lacks.
    """
    choice = DetectorChoice(settings, detector_checksum(settings))
    settings = replace(settings, execution_provider=CPU_PROVIDER) if is_remote else settings
    require_provider(settings.execution_provider)
    if not settings.detector:
        graph_file(DETR, settings.models_folder, download)
    if settings.detector or settings.execution_provider != CPU_PROVIDER:
        _load(settings, usable_cores()).try_out()
    return choice


def detector_checksum(settings: NeuralSettings) -> str:
    """Return the SHA-256 of the default's weights, or one of the owner's model and of how it is read."""
    if not settings.detector:
        return DETR.weights.sha256
    model = Path(settings.detector)
    return hashlib.sha256(ascii([*checksums_of_onnx(model), read_conventions(model)]).encode()).hexdigest()


def _load_once(choice: DetectorChoice) -> Detector:
    with _loading:
        if choice not in _loaded:
            _loaded.clear()
            if detector_checksum(choice.settings) != choice.checksum:
                raise ModelError(
                    f"{choice.settings.detector}: is not the model that this run began with; "
                    "put the same one on every machine, and run again"
                )
            _loaded[choice] = _load(choice.settings, choice.threads)
        return _loaded[choice]


def _load(settings: NeuralSettings, threads: int) -> Detector:
    if settings.detector:
        path, conventions = Path(settings.detector), read_conventions(Path(settings.detector))
    else:
        path, conventions = graph_file(DETR, settings.models_folder), COCO_DETR
    return Detector(Session(path, settings.execution_provider, threads), conventions)
