"""What workers do. Imports wait until a task runs, so the coordinator never loads the decoder."""

import os
from collections.abc import Sequence
from typing import Any

from survidx.errors import ModelError, UnreadableFileError
from survidx.pipeline.workers.child import OnShare
from survidx.records import DetectorChoice, Extraction, FeaturesChoice, Floats, Image, Loss, Probe, Stretch, Track
from survidx.trouble import MachineTroubleError


def probe_video(path: str, on_share: OnShare) -> Probe:
    from survidx.media.probe import probe

    return probe(path)


def check_detector(choice: DetectorChoice, on_share: OnShare) -> None:
    """Raise `ModelError` unless this machine can run the very detector that the coordinator chose."""
    from survidx.pipeline.detector import prepare_detector

    if prepare_detector(choice.settings).checksum != choice.checksum:
        raise ModelError(f"{choice.settings.detector}: is another model than the coordinator's; copy that one there")


def check_features(choice: FeaturesChoice, on_share: OnShare) -> None:
    """Raise `ModelError` unless this machine can compute the very features that the coordinator chose."""
    from survidx.pipeline.features import prepare_features

    if prepare_features(choice.settings) != choice:
        raise ModelError(f"{choice.settings.reid_model}: is another model than the coordinator's; copy that one there")


def embed_pictures(choice: FeaturesChoice, pictures: Sequence[Image], on_share: OnShare) -> Floats:
    from survidx.pipeline.features import embed

    return embed(choice, pictures)


def embed_tracks(choice: FeaturesChoice, tracks: Sequence[Sequence[bytes]], on_share: OnShare) -> list[Any]:
    """The views of each track, given as its stored crops, in half precision."""
    from survidx.pipeline.features import embed
    from survidx.vision.appearance.augment import views
    from survidx.vision.crops import decode_crop

    return [embed(choice, views(list(map(decode_crop, crops)))).astype("float16") for crops in tracks]


def extract_video(stretch: Stretch, threads: int, on_share: OnShare) -> Extraction:
    from survidx.pipeline.extract.video import extract

    detect = None
    if stretch.detector:
        from survidx.pipeline.detector import lazy_detector

        detect = lazy_detector(stretch.detector)
    _require_files(stretch)
    extraction = extract(stretch, threads, on_share, detect=detect)
    # A disk that went away meanwhile must not be recorded as footage with nobody in it.
    _require_files(stretch)
    return extraction


def _require_files(stretch: Stretch) -> None:
    for part in stretch.parts:
        if part.at_s >= 0 and not os.access(part.path, os.R_OK):
            raise UnreadableFileError(part.path, "cannot be opened; check its disk and permissions")


def crop_images(folder: str) -> list[str]:
    from survidx.media.images import is_image_name

    names = sorted(name for name in os.listdir(folder) if is_image_name(name) and not name.startswith("."))
    return [os.path.join(folder, name) for name in names]


def extract_crops(stretch: Stretch, threads: int, on_share: OnShare) -> Extraction:
    """One folder of ready-made crops, as the one track that they show."""
    import numpy as np

    from survidx.media.images import read_image
    from survidx.vision.crops import MAX_CROPS, encode_crop, has_colour

    _require_files(stretch)
    paths = crop_images(stretch.parts[0].path)
    count = min(len(paths), MAX_CROPS)
    images, losses = [], []
    for path in (paths[number * len(paths) // count] for number in range(count)):
        try:
            images.append(read_image(path))
        except MachineTroubleError as error:
            raise MachineTroubleError(stretch.parts[0].path, f"{os.path.basename(path)}: {error.cause}") from None
        except UnreadableFileError as error:
            losses.append(Loss(stretch.parts[0].path, 0, 0, f"{os.path.basename(path)}: {error.cause}"))
    if not images:
        return Extraction(losses=tuple(losses))
    height, width = images[0].shape[:2]
    boxes = np.array([[0, 0, 0, width, height]], np.float32)
    return Extraction((Track(boxes, tuple(map(encode_crop, images)), True, has_colour(images)),), losses=tuple(losses))
