"""What passes between a source of detections and the tracker. Lengths are in pixels of the working picture."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from survidx.records import Image
from survidx.vision import boxes
from survidx.vision.boxes import Rect

STRIPES = 6
STIRRING = 0.15  # the `stir` from which a thing counts as moving; lower takes noise for a walk

Class = Literal["person", "vehicle", "bicycle", "animal", "other"]


class Found(NamedTuple):
    """One box from a detector."""

    rect: Rect  # in shares of the picture that it was shown
    confidence: float
    seen_as: Class


Detect = Callable[[Image], Sequence[Found]]
Cutter = Callable[[Rect], Image]  # cuts the full-size picture; the rectangle is in the working picture


@dataclass(frozen=True, eq=False)
class Detection:
    """One thing in one picture."""

    rect: Rect
    extent: Rect  # with its shadow
    pixels: float  # its area within the rectangle
    stir: float  # the share of its pixels that differ from the picture before
    clutter: float  # the share that lies where the scene never keeps still
    colour: NDArray[np.float32]  # (STRIPES, 3): mean BGR from head to foot
    _: KW_ONLY
    heads: int = 1  # in its outline
    crown: float = 0.0  # the share of its width that it fills at the height of a face, where its outline is known
    seen_as: Class | None = None  # by a detector. A "person" is exactly one, and so neither meets nor parts.
    confidence: float = 0.0  # a detector's, where it looked at this very picture
    visible: float = 1.0  # the share of the rectangle that no nearer person's covers


@dataclass(frozen=True, eq=False)
class Detections:
    """All that a source found in one picture."""

    time_s: float
    picture: Image
    found: Sequence[Detection]
    is_light_steady: bool = True


@dataclass(frozen=True, eq=False)
class Occupancy:
    """The tracker's answer: where things are, so that a source does not take them for scenery."""

    held: Sequence[Rect]  # something is probably there
    travellers: Sequence[Rect]  # what is there has come from elsewhere, so it is no tree
    settled: Sequence[Rect]  # what is there has become scenery


def fuse(fragments: Sequence[Detection]) -> Detection:
    """Return one detection that covers all the fragments of a thing."""
    return replace(
        max(fragments, key=lambda fragment: fragment.pixels),
        rect=boxes.union(fragment.rect for fragment in fragments),
        extent=boxes.union(fragment.extent for fragment in fragments),
        pixels=sum(fragment.pixels for fragment in fragments),
    )
