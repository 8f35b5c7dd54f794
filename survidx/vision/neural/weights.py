"""Published weights, pinned by revision and checksum: found on this machine, or downloaded when asked for."""

import hashlib
import io
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from survidx.errors import ModelError, in_one_line
from survidx.records import OnProgress, Progress
from survidx.vision.neural.extra import importing_extra

FILE_NAME = "model.safetensors"


@dataclass(frozen=True)
class Weights:
    """The `model.safetensors` of one repository on the Hugging Face hub."""

    repository: str
    revision: str  # a commit
    sha256: str
    size_bytes: int

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]


def sha256_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ModelError(f"{path}: the model cannot be read ({error.strerror}); check the path and its disk") from None


def checksums_of_onnx(model: Path) -> list[str]:
    """The SHA-256 of an ONNX file, and of the file of weights beside it if there is one."""
    external_weights = (Path(f"{model}{suffix}") for suffix in ("_data", ".data"))
    return [sha256_of(path) for path in (model, *filter(Path.exists, external_weights))]


def find_weights(weights: Weights, folder: str | None, download: OnProgress | None = None) -> Path:
    """Return the verified file: from `folder` if there is one, and otherwise from the hub client's cache.

    The network is used only if `download` is given, which is told the progress, and the cache has no sound copy.
    """
    if folder:
        path = Path(folder, weights.name, FILE_NAME)
        remedy = f"copy {FILE_NAME} of {weights.repository}, revision {weights.revision[:7]}, there"
        if not path.exists():
            raise ModelError(f"{path}: the model is not in models_folder; {remedy}")
        return _verified(path, weights, remedy)

    with importing_extra():
        from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(weights.repository, FILE_NAME, revision=weights.revision)
    remedy = "download it with `survidx ingest PATH --neural`, or set models_folder"
    try:
        if not isinstance(cached, str):
            raise ModelError(f"{weights.repository}: the model is not on this machine; {remedy}")
        return _verified(Path(cached), weights, remedy)
    except ModelError:
        if download is None:
            raise
    return _verified(_download(weights, download, is_replacement=isinstance(cached, str)), weights, remedy)


def _verified(path: Path, weights: Weights, remedy: str) -> Path:
    if sha256_of(path) != weights.sha256:
        raise ModelError(f"{path}: has the wrong checksum for {weights.repository}; {remedy}")
    return path


def _download(weights: Weights, on_progress: OnProgress, is_replacement: bool) -> Path:
    with importing_extra():
        from huggingface_hub import hf_hub_download
        from tqdm import tqdm

    stage = f"Downloading {weights.repository} ({weights.size_bytes / 1e6:.0f} MB)"

    class Bar(tqdm):  # type: ignore[misc]
        """The client reports progress only to a tqdm. This one draws nowhere, and passes the count on."""

        def __init__(self, name: str = "", **options: Any) -> None:  # older clients pass a name, which tqdm refuses
            super().__init__(**options | {"file": io.StringIO(), "disable": False})

        def display(self, *_: Any, **__: Any) -> None:
            on_progress(Progress(stage, self.n, weights.size_bytes))

    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)  # it prints a line for each retry
    on_progress(Progress(stage, 0, weights.size_bytes))
    try:
        path = hf_hub_download(
            weights.repository,
            FILE_NAME,
            revision=weights.revision,
            token=False,
            force_download=is_replacement,
            tqdm_class=Bar,
        )
    except Exception as error:  # from the client, its HTTP library or the disk
        cause = error.__cause__ if isinstance(error.__cause__, Exception) else error  # the client's own says little
        raise ModelError(
            f"{weights.repository}: the download failed ({in_one_line(cause)}); "
            "try again, or copy the model to this machine and set models_folder"
        ) from None
    return Path(path)
