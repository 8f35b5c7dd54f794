import numpy as np
import pytest
from scipy.special import expit
from scoring import chances

from survidx.model.calibration import Calibration
from survidx.search.evidence import WEIGHTS, Neighbourhood, evidence, log_odds


def terms_among(others, to_match):
    """The evidence for a match at a cosine of 0.8, among 20 more clips at these cosines to the query and the match."""
    cosines = np.full((22, 22), others, np.float32)
    cosines[1, 2:] = cosines[2:, 1] = to_match
    cosines[0, 1] = cosines[1, 0] = 0.8
    np.fill_diagonal(cosines, 1)
    camera = np.arange(22) % 3
    near = Neighbourhood(cosines, cosines, camera[:, None] == camera, cosines[0, 1:] / 2, cosines[0, 1:], False, False)
    return evidence(near, Calibration(clips=300))


def test_every_term_has_a_weight():
    assert list(terms_among(0, 0)) == list(WEIGHTS["pair"])


def test_one_cosine_is_likely_among_strangers_and_not_among_look_alikes():
    assert log_odds("pair", terms_among(0.1, 0.1))[0] > 0 > log_odds("pair", terms_among(0.78, 0.3))[0]


def test_clips_that_are_near_both_sides_are_no_rivals():
    assert terms_among(0.8, 0.8)["rivals"][0] == 0
    assert terms_among(0.8, 0.3)["rivals"][0] == pytest.approx(0.8 / 2)


def test_fitting_recovers_the_weights_that_made_the_truth():
    random, weights = np.random.default_rng(0), np.array([1, -2, 0.5])
    terms = random.normal(size=(8000, 3))
    examples = chances.Examples(
        dict(zip("abc", terms.T, strict=True)), random.random(8000) < expit(terms @ weights), np.ones(8000)
    )
    np.testing.assert_allclose(list(chances.fit_weights([examples]).values()), weights, atol=0.15)
