from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from survidx.learning import ConstrainedEM, Constraints, InputError, TooFewGroupsError

COVARIANCES = ["full", "tied", "diagonal", "tied-diagonal"]


def matrices(model):
    square = model.covariances_ if model.covariances_.ndim == 3 else [np.diag(row) for row in model.covariances_]
    return np.broadcast_to(square, (len(model.means_), *square[0].shape))


def taught(truth, number, random):
    pairs = random.integers(len(truth), size=(number, 2))
    same = truth[pairs[:, 0]] == truth[pairs[:, 1]]
    return Constraints(len(truth), pairs[same], pairs[~same])


@pytest.mark.parametrize("sampling", ["chunklets", "points"])
@pytest.mark.parametrize("covariance", COVARIANCES)
def test_posteriors_likelihood_and_weights_agree_with_enumeration(sampling, covariance):
    points = np.random.default_rng(4).normal(size=(12, 2)) + 2 * (np.arange(12) < 7)[:, None]
    constraints = Constraints(12, [(0, 1), (1, 2), (7, 8)], [(0, 7), (3, 8), (3, 9), (9, 0)])
    model = ConstrainedEM(2, covariance=covariance, sampling=sampling, prior_points=0).fit(points, constraints)

    states = np.array([state for state in product(range(2), repeat=12) if constraints.allows(state)])
    drawn = states if sampling == "points" else np.delete(states, [1, 2, 8], axis=1)
    sources = zip(model.means_, matrices(model), strict=True)
    evidence = np.array([multivariate_normal(*source).logpdf(points) for source in sources])[states, range(12)].sum(1)

    def log_joint(first_weight):
        prior = np.log([first_weight, 1 - first_weight])[drawn].sum(axis=1)
        return evidence + prior - logsumexp(prior)

    joint = log_joint(model.weights_[0])
    assert model.objectives_[-1] == pytest.approx(logsumexp(joint))
    np.testing.assert_allclose(model.posteriors_[:, 1], np.exp(joint - logsumexp(joint)) @ states, atol=1e-9)
    best = minimize_scalar(lambda weight: -logsumexp(log_joint(weight)), bounds=(0.001, 0.999))
    assert model.weights_[0] == pytest.approx(best.x, abs=0.01)


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_one_step_follows_the_papers_closed_form(covariance):
    random = np.random.default_rng(0)
    points, ids = random.normal(size=(40, 3)), random.integers(25, size=40)
    before, after = (
        ConstrainedEM(2, covariance=covariance, prior_points=0, max_iterations=n).fit(
            points, Constraints.from_chunklets(ids)
        )
        for n in (1, 2)
    )
    shares = before.posteriors_.T
    expected = np.array([np.cov(points.T, aweights=share, bias=True) for share in shares])
    if "tied" in covariance:
        expected[:] = np.average(expected, axis=0, weights=shares.sum(axis=1))
    np.testing.assert_allclose(after.weights_, shares[:, np.unique(ids, return_index=True)[1]].mean(axis=1))
    np.testing.assert_allclose(after.means_, [np.average(points, axis=0, weights=share) for share in shares])
    np.testing.assert_allclose(matrices(after), expected * (np.eye(3) if "diagonal" in covariance else 1))


@pytest.mark.parametrize("sampling", ["chunklets", "points"])
@pytest.mark.parametrize("covariance", COVARIANCES)
def test_exact_em_never_lowers_the_objective(sampling, covariance):
    random = np.random.default_rng(1)
    truth = random.integers(3, size=30)
    points, constraints = random.normal(size=(30, 2)) + truth[:, None] / 2, taught(truth, 30, random)
    model = ConstrainedEM(3, covariance=covariance, sampling=sampling, inference="exact", max_iterations=10)
    rises = np.diff(model.fit(points, constraints).objectives_)
    assert rises.min() > -1e-9
    assert rises.sum() > 0.01
    assert constraints.allows(model.labels_)


@pytest.mark.parametrize("inference", ["loopy", "tree"])
def test_links_reveal_groups_that_the_density_hides(inference):
    random = np.random.default_rng(0)
    truth = np.arange(120) % 2
    points = random.normal(size=(120, 2)) + np.column_stack([10 * (np.arange(120) < 60), 4 * truth])
    constraints = taught(truth, 80, random)
    plain, told = (ConstrainedEM(2, inference=inference).fit(points, c) for c in (None, constraints))
    assert abs((plain.labels_ == truth).mean() - 0.5) < 0.1
    assert abs((told.labels_ == truth).mean() - 0.5) > 0.45
    assert abs((told.predict(points) == truth).mean() - 0.5) > 0.45
    assert constraints.allows(told.labels_)


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_fewer_points_than_dimensions_and_constant_columns_are_fine(covariance):
    random, truth = np.random.default_rng(0), np.repeat(np.arange(4), 3)
    points = random.normal(size=(4, 40))[truth] + random.normal(0, 0.1, (12, 40))
    points[:, 0] = 7
    assert ConstrainedEM(4, covariance=covariance).fit(points).labels_.tolist() == truth.tolist()


def test_more_points_than_the_start_can_hold():
    truth = np.arange(3200) % 2
    points = np.random.default_rng(0).normal(size=(3200, 2)) + 12 * truth[:, None]
    labels = ConstrainedEM(2).fit(points, Constraints(3200, (), [(0, 1)])).labels_
    assert ((labels != labels[0]) == truth).all()


def test_impossible_requests_say_what_to_change():
    with pytest.raises(TooFewGroupsError, match="count of 2 is too small"):
        ConstrainedEM(2).fit(np.eye(3), Constraints(3, (), [(0, 1), (1, 2), (0, 2)]))
    with pytest.raises(InputError, match="raise prior_points"):
        ConstrainedEM(3, prior_points=0).fit(np.eye(3))
    with pytest.raises(InputError, match="tied-diagonal"):
        ConstrainedEM(2, covariance="round")
