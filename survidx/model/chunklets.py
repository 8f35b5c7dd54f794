"""What each clip teaches RCA. It depends on nothing but the clip and its camera's cast, so it can be cached."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from survidx.records import Floats, Image, Ints
from survidx.vision.appearance import augment
from survidx.vision.appearance.describer import Describer

VERSION = 1  # raise it whenever `describe_chunklet` would give other numbers: it is in the cache's key
CROPS_PER_CHUNKLET = 8
COPIES_PER_CHUNKLET = 4


def describe_chunklet(describer: Describer, crops: Sequence[Image], cast: Floats) -> NDArray[np.float16]:
    """The histograms of some of a clip's crops and of disturbed copies, a row for each."""
    originals = augment.spaced(crops, min(len(crops), CROPS_PER_CHUNKLET))
    pictures = [*originals, *augment.copies(crops, COPIES_PER_CHUNKLET)]
    return describer.histograms.describe_appearance(pictures, cast).astype(np.float16)


def draw_lots(moments: Floats) -> Ints:
    """A number for each clip that is as good as random, yet follows from its colour moments alone."""
    return np.fromiter((zlib.crc32(row.tobytes()) for row in moments), np.uint32, len(moments))
