from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from survidx.learning.assignment import TooFewGroupsError, assign

PAIRS = np.array(list(combinations(range(60), 2)))


def test_the_node_with_most_to_lose_gets_the_contested_label():
    assert assign(np.array([[0.0, 1], [0, 9], [3, 2]]), np.array([[0, 1]])).tolist() == [1, 0, 1]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 999), st.integers(2, 5), st.sampled_from([0.05, 0.2, 0.8]))
def test_a_hidden_colouring_is_found_whatever_the_costs(seed, count, density):
    random = np.random.default_rng(seed)
    truth = random.integers(count, size=60)
    links = PAIRS[(truth[PAIRS[:, 0]] != truth[PAIRS[:, 1]]) & (random.random(len(PAIRS)) < density)]
    labels = assign(random.random((60, count)), links)
    assert (labels[links[:, 0]] != labels[links[:, 1]]).all()


def test_overlapping_visits_need_as_many_labels_as_are_ever_in_view():
    random = np.random.default_rng(0)
    starts = np.sort(random.uniform(0, 12, 60))
    links = PAIRS[starts[PAIRS[:, 1]] - starts[PAIRS[:, 0]] < 1]
    most = 1 + np.bincount(links[:, 0]).max()
    labels = assign(random.random((60, most)), links)
    assert (labels[links[:, 0]] != labels[links[:, 1]]).all()
    with pytest.raises(TooFewGroupsError):
        assign(random.random((60, most - 1)), links)
