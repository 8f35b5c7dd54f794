from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp

from survidx.learning import InputError
from survidx.learning.markov import Network


def enumerated(log_potentials, links):
    count, labels = log_potentials.shape
    states = np.array(list(product(range(labels), repeat=count)))
    states = states[(states[:, links[:, 0]] != states[:, links[:, 1]]).all(axis=1)]
    logs = log_potentials[np.arange(count), states].sum(axis=1)
    return np.tensordot(np.exp(logs - logsumexp(logs)), np.eye(labels)[states], 1), logsumexp(logs)


def assert_exact(network, log_potentials, links):
    (marginals, log_z), (expected, expected_log_z) = network.infer(log_potentials), enumerated(log_potentials, links)
    assert network.is_exact
    np.testing.assert_allclose(np.exp(marginals), expected, atol=1e-9)
    assert log_z == pytest.approx(expected_log_z)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(0, 999), st.integers(2, 4), st.sampled_from([0.2, 0.4, 0.9]), st.sampled_from([1, 2000]))
def test_the_junction_tree_equals_enumeration(seed, labels, density, scale):
    random = np.random.default_rng(seed)
    truth, pairs = random.integers(labels, size=7), np.array(list(combinations(range(7), 2)))
    links = pairs[(truth[pairs[:, 0]] != truth[pairs[:, 1]]) & (random.random(len(pairs)) < density)]
    assert_exact(Network(7, links, labels, "exact"), random.normal(0, scale, (7, labels)), links)


@pytest.mark.parametrize("inference", ["auto", "loopy", "tree"])
@pytest.mark.parametrize("scale", [1, 2000])
def test_a_forest_is_always_solved_exactly(inference, scale):
    links, random = np.array([(0, 5), (2, 5), (2, 3), (2, 7), (1, 6)]), np.random.default_rng(0)
    network = Network(8, links, 3, inference)
    for _ in range(2):  # the second time from the first's messages
        assert_exact(network, random.normal(0, scale, (8, 3)), links)


def test_loopy_propagation_is_close_and_beats_the_spanning_tree():
    links = np.array([*combinations(range(4), 2), (3, 4), (4, 5), (0, 5)])
    log_potentials = np.random.default_rng(0).normal(size=(6, 6))
    expected, errors = enumerated(log_potentials, links)[0], {}
    for inference in "loopy", "tree":
        network = Network(6, links, 6, inference)
        errors[inference] = np.abs(np.exp(network.infer(log_potentials)[0]) - expected).max()
        assert not network.is_exact
    assert errors["loopy"] < 0.05 < errors["tree"]


def test_a_wide_part_is_approximated_while_a_narrow_one_stays_exact():
    triangle = np.array(list(combinations(range(3), 2)))
    links = np.vstack([triangle, list(combinations(range(3, 15), 2))])
    log_potentials = np.random.default_rng(0).normal(size=(15, 12))
    marginals = np.exp(Network(15, links, 12, "auto").infer(log_potentials)[0])
    np.testing.assert_allclose(marginals[:3], enumerated(log_potentials[:3], triangle)[0])
    np.testing.assert_allclose(marginals[3:].sum(axis=0), 1, atol=0.2)
    with pytest.raises(InputError, match="too entangled"):
        Network(15, links, 12, "exact")
