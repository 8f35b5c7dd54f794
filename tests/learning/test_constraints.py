import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from survidx.errors import SurvidxError
from survidx.learning.constraints import Constraints, ContradictionError


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), max_size=25))
def test_chunklets_are_the_connected_components(links):
    adjacent = np.zeros((20, 20))
    for link in links:
        adjacent[link] = 1
    assert Constraints(20, links).chunklet_of.tolist() == connected_components(adjacent, directed=False)[1].tolist()


def test_cannot_links_hold_once_between_chunklets():
    constraints = Constraints.from_chunklets(["b", "a", "b", "c"], [(1, 0), (2, 1), (3, 2)])
    assert constraints.chunklet_of.tolist() == [0, 1, 0, 2]
    assert constraints.chunklet_cannot_links.tolist() == [[0, 1], [0, 2]]
    assert constraints.allows([5, 6, 5, 6])
    assert not constraints.allows([5, 5, 5, 6])
    assert not constraints.allows([5, 6, 7, 6])


def test_a_contradiction_names_the_shortest_chain():
    with pytest.raises(ContradictionError, match="4 = 2 = 0") as caught:
        Constraints(6, [(0, 1), (1, 3), (3, 4), (2, 0), (2, 4)], [(0, 5), (4, 0)])
    assert pickle.loads(pickle.dumps(caught.value)).chain == (4, 2, 0)
    assert isinstance(caught.value, SurvidxError)
    assert isinstance(caught.value, ValueError)


@pytest.mark.parametrize("links", [[(0, 3)], [(-1, 0)], [(0.5, 1)], [0, 1], [(1, 1)]])
def test_impossible_links_are_refused(links):
    with pytest.raises(SurvidxError):
        Constraints(3, cannot_links=links)
