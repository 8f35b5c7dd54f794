"""Describe query photos, trying each camera's cast and several crops, and keeping what matches the index best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from survidx.model.record import Model
from survidx.model.space import UNKNOWN_CAMERA, unit
from survidx.records import Floats, Image, Ints
from survidx.search.candidates import nearest_places
from survidx.vision.appearance.histograms import photo_cast
from survidx.vision.crops import has_colour

TRIAL_CLIPS = 4_000  # against which the readings are tried
# A photo's own colours tell something of an unknown camera, though they are partly its clothes'.
OWN_CAST_SHARES = (0.3, 0.6, 0.9)
# The share of the photo that is kept, and how far its middle moves across and down.
CUTS = ((0.87, 0, 0), (0.75, 0, 0), (0.62, 0, 0), (1.13, 0, 0), (1, 0.1, 0), (1, -0.1, 0), (1, 0, 0.05), (1, 0, -0.05))
RECUT_GAIN = 0.08  # the cosine by which another cut must beat the user's own
NETWORK_CUTS = 2  # of those, how many a network describes
MAX_HEIGHT_PX = 288


@dataclass(frozen=True, eq=False)
class Reading:
    """Photos as described under one guess at their camera."""

    appearance: Floats
    camera: int
    cast: Floats
    count: int = 1
    has_colour: bool = True
    is_guessed: bool = False  # it was recut, or taken for an unknown camera's


@dataclass(frozen=True, eq=False)
class _Picture:
    """A photo or a cut of it, with its pretrained features, which are dear and the same under every cast."""

    image: Image
    pretrained: Floats


def read_photos(model: Model, images: Sequence[Image], from_camera: int | None) -> Reading:
    """Describe photos of one person as one descriptor, inferring their camera unless `from_camera` names it."""
    images = [_shrunk(image) for image in images]
    pictures = _pictures(model, images)
    first = _best_origin(model, pictures, from_camera)
    recut = [_best_cut(model, picture, first) for picture in pictures]
    is_recut = recut != pictures
    reading = _best_origin(model, recut, from_camera) if is_recut else first
    is_guessed = is_recut or reading.camera == UNKNOWN_CAMERA
    return replace(reading, count=len(images), has_colour=has_colour(images), is_guessed=is_guessed)


def _pictures(model: Model, images: Sequence[Image]) -> list[_Picture]:
    features = model.describer.pretrained.describe_appearance(images, np.zeros(6, np.float32)) if images else ()
    return [_Picture(image, row) for image, row in zip(images, features, strict=True)]


def _best_origin(model: Model, pictures: Sequence[_Picture], from_camera: int | None) -> Reading:
    """The reading under whichever cast, an indexed camera's or the photos' own, comes closest to some clip."""
    casts, images = model.casts[:], [picture.image for picture in pictures]
    cameras = np.arange(len(casts))
    if from_camera is None:
        usual, own = casts.mean(axis=0), photo_cast(images)
        casts = np.vstack([casts, *(usual + share * (own - usual) for share in OWN_CAST_SHARES)])
        cameras = np.append(cameras, [UNKNOWN_CAMERA] * len(OWN_CAST_SHARES))
    else:
        casts, cameras = casts[[from_camera]], cameras[[from_camera]]
    distinct, alike = np.unique(casts, axis=0, return_inverse=True)  # casts are rounded, so cameras often share one
    colours = model.describer.histograms.describe_appearance(images * len(distinct), distinct.repeat(len(images), 0))
    colours = colours.reshape(len(distinct), len(images), -1).mean(axis=1)[alike.ravel()]
    appearances = _beside(colours, np.mean([picture.pretrained for picture in pictures], axis=0))
    best = int(_best_cosines(model, appearances, cameras).argmax()) if len(casts) > 1 else 0
    return Reading(appearances[best], int(cameras[best]), casts[best])


def _best_cut(model: Model, picture: _Picture, origin: Reading) -> _Picture:
    """The picture, or whichever of its `CUTS` comes clearly closer to some clip.

    The histograms choose the few cuts that a network gets to see.
    """
    cuts = [picture.image, *(_cut(picture.image, *cut) for cut in CUTS)]
    colours = model.describer.histograms.describe_appearance(cuts, origin.cast)
    cosines = _best_cosines(model, _beside(colours, picture.pretrained), origin.camera)
    chosen = 1 + np.argsort(-cosines[1:], kind="stable")[:NETWORK_CUTS]
    finalists = [picture, *_pictures(model, [cuts[number] for number in chosen])]
    chosen = np.append(0, chosen)
    cosines = cosines[chosen]
    if picture.pretrained.size:
        features = np.array([finalist.pretrained for finalist in finalists])
        cosines = _best_cosines(model, _beside(colours[chosen], features), origin.camera)
    cosines[0] += RECUT_GAIN
    return finalists[int(cosines.argmax())]


def _beside(colours: Floats, pretrained: Floats) -> Floats:
    """Rows of appearance columns. `pretrained` has a row for each, or is one for all."""
    return np.hstack([colours, np.broadcast_to(pretrained, (len(colours), pretrained.shape[-1]))])


def _best_cosines(model: Model, appearances: Floats, camera: int | Ints) -> Floats:
    """The cosine of each row of `appearances` to its nearest clip."""
    queries = model.rca.embed(appearances, camera)
    near = nearest_places(model, unit(queries.sum(axis=0)), TRIAL_CLIPS)
    return np.asarray(np.ascontiguousarray(model.rca.cosines(near, queries).T).max(axis=1))


def _shrunk(image: Image) -> Image:
    """Scale down a large photo, which would only slow the trials."""
    if max(image.shape) <= MAX_HEIGHT_PX:
        return image
    size = min(image.shape[1], MAX_HEIGHT_PX // 3), min(image.shape[0], MAX_HEIGHT_PX)
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)


def _cut(image: Image, share: float, across: float, down: float) -> Image:
    """Crop to `share` of each side, around a shifted middle, repeating the edge where the crop passes it.

    It takes whole pixels, since resampling would blur the texture.
    """
    for axis, shift in enumerate((down, across)):
        length = image.shape[axis]
        start = round(length * (shift + (1 - share) / 2))
        image = image.take(start + np.arange(max(round(length * share), 1)), axis, mode="clip")
    return image
