"""Models whose ONNX graph is built from published weights, once, and kept in the user's cache."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from survidx.errors import ModelError
from survidx.records import OnProgress
from survidx.system import caches_folder
from survidx.vision.neural.graph import Graph
from survidx.vision.neural.weights import Weights, find_weights


@dataclass(frozen=True)
class Pretrained:
    weights: Weights
    forward: Callable[[Graph], None]  # adds the forward pass to an empty graph
    version: int  # raise it when `forward` changes, so that cached graphs are built again


def cache_folder() -> Path:
    return (caches_folder() / "survidx-models").expanduser()


def graph_file(model: Pretrained, weights_folder: str | None, download: OnProgress | None = None) -> Path:
    """Return the model's ONNX file, which is built if the cache has no sound one. See `find_weights` for the rest."""
    from filelock import FileLock

    folder = cache_folder()
    stem = f"{model.weights.name}-{model.weights.sha256[:12]}-v{model.version}"
    try:
        if path := _sound_graph(folder, stem):
            return path
        weights_file = find_weights(model.weights, weights_folder, download)
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / f"{stem}.lock"):
            return _sound_graph(folder, stem) or _build(model, weights_file, folder, stem)
    except OSError as error:
        raise ModelError(
            f"{folder}: the model cannot be kept here ({error.strerror}); make room, or set XDG_CACHE_HOME"
        ) from None


def _sound_graph(folder: Path, stem: str) -> Path | None:
    """A graph's name ends in its checksum, since one with a damaged weight would load, and miss people."""
    return next((path for path in folder.glob(f"{stem}-*.onnx") if path.stem == f"{stem}-{_crc32(path)}"), None)


def _build(model: Pretrained, weights_file: Path, folder: Path, stem: str) -> Path:
    graph = Graph(weights_file)
    model.forward(graph)
    unfinished = folder / f"{stem}.unfinished"
    try:
        unfinished.write_bytes(graph.serialised())
        return unfinished.replace(folder / f"{stem}-{_crc32(unfinished)}.onnx")
    finally:
        unfinished.unlink(missing_ok=True)


def _crc32(path: Path) -> str:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return f"{checksum:08x}"
