"""The pretrained features that an index's settings choose: made ready by the coordinator, and computed where asked."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from survidx.errors import ModelError
from survidx.pipeline.digest import digest
from survidx.records import CPU_PROVIDER, FeaturesChoice, Floats, Image, NeuralSettings, OnProgress
from survidx.settings import load_settings
from survidx.store.folder import IndexFolder
from survidx.system import usable_cores
from survidx.vision.appearance.describer import Describer, FeatureSet, describer_named, pretrained_features
from survidx.vision.neural import striped
from survidx.vision.neural.embedder import Embedder
from survidx.vision.neural.pretrained import graph_file
from survidx.vision.neural.session import Session, require_provider
from survidx.vision.neural.weights import checksums_of_onnx

VERSION = 1  # raise it whenever the same model would be given other pictures: it is in the describer's id


def prepare_features(
    settings: NeuralSettings, download: OnProgress | None = None, is_remote: bool = False
) -> FeaturesChoice:
    """Make sure that the model can run here, or raise `ModelError`. The arguments are those of `prepare_detector`."""
    features_id = _id_of(settings)
    here = replace(settings, execution_provider=CPU_PROVIDER) if is_remote else settings
    require_provider(here.execution_provider)
    if not settings.reid_model:
        graph_file(striped.STRIPED, settings.models_folder, download)
    is_known = not settings.reid_model and here.execution_provider == CPU_PROVIDER
    width = striped.WIDTH if is_known else _load(here, usable_cores()).try_out()
    return FeaturesChoice(settings, features_id, width)


def embed(choice: FeaturesChoice, pictures: Sequence[Image], threads: int = 1) -> Floats:
    """Return (pictures, width), computed in this process. The model stays loaded."""
    return _load_once(choice, threads)(pictures)


def feature_set(choice: FeaturesChoice, compute: Callable[[Sequence[Image]], Floats] | None = None) -> FeatureSet:
    """The chosen features as part of a describer. Without `compute`, they are computed in this process."""
    return pretrained_features(choice.id, choice.width, compute or (lambda crops: embed(choice, crops, usable_cores())))


def describer_of(folder: IndexFolder, describer_id: str) -> Describer:
    """The describer that an index names, with the very model that it was built with, run on the CPU."""
    histograms_id, _, features_id = describer_id.partition("+")
    plain = describer_named(histograms_id)
    if not features_id:
        return plain
    settings = replace(load_settings(folder.settings_file).neural, execution_provider=CPU_PROVIDER)
    if _id_of(settings) != features_id:
        raise ModelError(
            f"{settings.reid_model or striped.STRIPED.weights.repository}: is not the model that described this "
            "index's clips, so photos cannot be compared with them; run `survidx reindex`, or set reid_model as it was"
        )
    return plain.beside(feature_set(prepare_features(settings)))


def _id_of(settings: NeuralSettings) -> str:
    """A name that changes with the weights, and not with their place."""
    if settings.reid_model:
        return f"own-{digest(VERSION, checksums_of_onnx(Path(settings.reid_model)))}"
    return f"{striped.STRIPED.weights.name}-{digest(VERSION, striped.STRIPED.weights.sha256, striped.STRIPED.version)}"


@lru_cache(maxsize=1)
def _load_once(choice: FeaturesChoice, threads: int) -> Embedder:
    if _id_of(choice.settings) != choice.id:
        raise ModelError(
            f"{choice.settings.reid_model}: is not the model that this run began with; "
            "put the same one on every machine, and run again"
        )
    return _load(choice.settings, threads)


def _load(settings: NeuralSettings, threads: int) -> Embedder:
    path = Path(settings.reid_model or graph_file(striped.STRIPED, settings.models_folder))
    return Embedder(Session(path, settings.execution_provider, threads))
