"""Describers turn crops into descriptors: rows of numbers, made of named parts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import get_args

import numpy as np

from survidx.errors import SurvidxError
from survidx.records import Floats, Histogram, Image
from survidx.vision.appearance import colour_names, histograms

SHADES_PART = "shades"  # every describer has it; it serves searches by words, and the others searches by picture


@dataclass(frozen=True, eq=False)
class FeatureSet:
    """Parts of a descriptor that are computed together, and cached together."""

    id: str  # changes whenever `compute` would give other numbers
    widths: Mapping[str, int]  # the columns of each part, in order
    compute: Callable[[Sequence[Image], Floats], Floats]  # crops and their camera's cast -> a row for each crop
    uses_cast: bool  # the histograms do; pretrained features do not, so a crop's are computed only once


@dataclass(frozen=True, eq=False)
class Describer:
    """Feature sets side by side. Descriptors can be compared only if their describers have the same id."""

    feature_sets: tuple[FeatureSet, ...]

    @property
    def id(self) -> str:
        """It leaves out the shades, by which no pictures are compared."""
        return "+".join(features.id for features in self.feature_sets if SHADES_PART not in features.widths)

    @property
    def parts(self) -> dict[str, slice]:
        """The columns of each part, by its name."""
        widths = {name: width for features in self.feature_sets for name, width in features.widths.items()}
        ends = accumulate(widths.values())
        return {name: slice(end - width, end) for (name, width), end in zip(widths.items(), ends, strict=True)}

    @property
    def width(self) -> int:
        return sum(sum(features.widths.values()) for features in self.feature_sets)

    @property
    def shades_width(self) -> int:
        return sum(features.widths.get(SHADES_PART, 0) for features in self.feature_sets)

    @property
    def appearance_width(self) -> int:
        return self.width - self.shades_width

    @property
    def histograms(self) -> "Describer":
        """This describer without its pretrained features, which are its last columns."""
        return Describer(tuple(features for features in self.feature_sets if features.uses_cast))

    @property
    def pretrained(self) -> "Describer":
        """The rest of this describer, beside its `histograms`. It may have no columns."""
        return Describer(tuple(features for features in self.feature_sets if not features.uses_cast))

    def beside(self, features: FeatureSet) -> "Describer":
        return Describer((*self.feature_sets, features))

    def describe(self, crops: Sequence[Image], cast: Floats) -> Floats:
        """(crops, width): a descriptor for each crop of a camera with this cast. A clip's is the mean of its crops'."""
        return np.hstack([features.compute(crops, cast) for features in self.feature_sets])

    def describe_appearance(self, crops: Sequence[Image], cast: Floats) -> Floats:
        """The `appearance` of `describe`, without the cost of the shades. `cast` may have a row for each crop."""
        compared = [features for features in self.feature_sets if SHADES_PART not in features.widths]
        return np.hstack([np.empty((len(crops), 0), np.float32), *(one.compute(crops, cast) for one in compared)])

    def appearance(self, descriptors: Floats) -> Floats:
        """The columns by which pictures are compared: all but the shades."""
        return np.delete(descriptors, self.parts[SHADES_PART], axis=-1)

    def shades(self, descriptors: Floats) -> Floats:
        """The columns that searches by words read; see `colour_names.shade_shares`."""
        return descriptors[..., self.parts[SHADES_PART]]


def describer_for(histogram: Histogram) -> Describer:
    """The describer with which this release builds an index, given the `histogram` setting."""
    colours = FeatureSet(
        id=f"{histogram}-{histograms.VERSION}",
        widths=histograms.part_widths(histogram),
        compute=partial(histograms.describe, histogram=histogram),
        uses_cast=True,
    )
    shades = FeatureSet(
        id=f"{SHADES_PART}-{colour_names.VERSION}",
        widths={SHADES_PART: colour_names.SHADES_WIDTH},
        compute=colour_names.shade_shares,
        uses_cast=True,
    )
    return Describer((colours, shades))


def pretrained_features(features_id: str, width: int, embed: Callable[[Sequence[Image]], Floats]) -> FeatureSet:
    """The feature set of a network, which is given the crops as they are."""
    return FeatureSet(features_id, {"pretrained": width}, lambda crops, _: embed(crops), uses_cast=False)


def has_pretrained(describer_id: str) -> bool:
    return "+" in describer_id


def describer_named(describer_id: str) -> Describer:
    """The describer of histograms that has this id. Any other would give wrong matches, so an unknown id is refused."""
    for describer in map(describer_for, get_args(Histogram)):
        if describer.id == describer_id:
            return describer
    raise SurvidxError(
        f"the index was built with the describer {describer_id!r}, which this release of survidx lacks, "
        "so pictures cannot be compared with it; run `survidx reindex`"
    )
