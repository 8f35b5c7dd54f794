import numpy as np
import pytest
from synthetic import crop, person

from survidx.errors import SurvidxError
from survidx.vision.appearance.describer import Describer, FeatureSet, describer_for, describer_named

CROPS = [crop(person(seed), seed) for seed in range(3)]
CASTS = [np.zeros(6, np.float32), np.array([20, 0, -20, 0, 0, 0], np.float32)]


@pytest.mark.parametrize("histogram", ["stripes", "paper"])
def test_an_id_leads_back_to_the_same_describer(histogram):
    describer = describer_for(histogram)
    np.testing.assert_array_equal(
        describer_named(describer.id).describe(CROPS, CASTS[1]), describer.describe(CROPS, CASTS[1])
    )


def test_an_unknown_id_is_refused_with_the_remedy():
    with pytest.raises(SurvidxError, match=r"stripes-4.*survidx reindex"):
        describer_named("stripes-4")


def test_each_crop_may_have_its_own_cast():
    describer = describer_for("stripes")
    together = describer.describe_appearance([crop for _ in CASTS for crop in CROPS], np.repeat(CASTS, len(CROPS), 0))
    apart = np.vstack([describer.appearance(describer.describe(CROPS, cast)) for cast in CASTS])
    np.testing.assert_allclose(together, apart, atol=1e-6)


def test_features_that_ignore_the_cast_stand_beside_the_histograms():
    def mean_colour(crops, _cast):
        return np.array([picture.mean(axis=(0, 1)) for picture in crops], np.float32)

    plain = describer_for("paper")
    both = Describer((*plain.feature_sets, FeatureSet("mean-1", {"mean": 3}, mean_colour, uses_cast=False)))
    described = [both.describe(CROPS, cast) for cast in CASTS]
    assert both.id != plain.id
    for rows, cast in zip(described, CASTS, strict=True):
        alone, means = plain.describe(CROPS, cast), mean_colour(CROPS, cast)
        np.testing.assert_array_equal(rows[:, both.parts["mean"]], means)
        np.testing.assert_array_equal(both.appearance(rows), np.hstack([alone[:, :125], means]))
        np.testing.assert_array_equal(both.shades(rows), alone[:, 125:])
