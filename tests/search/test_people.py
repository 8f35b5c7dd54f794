from itertools import combinations
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from survidx.errors import SurvidxError
from survidx.learning import Constraints
from survidx.model.space import unit
from survidx.records import PeopleMethod
from survidx.search.people import MAX_CLIPS, group_people

METHODS = get_args(PeopleMethod)


def sightings(truth, noise=0.4, seed=0):
    random = np.random.default_rng(seed)
    vectors = random.normal(size=(50, 64))[truth] + random.normal(0, noise, (len(truth), 64))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def test_every_method_has_a_limit():
    assert all(MAX_CLIPS[method] >= 2000 for method in METHODS)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [20, None])
def test_people_are_found_beyond_those_taught(method, count):
    truth = np.arange(60) % 20
    constraints = Constraints(60, [(person, person + 20) for person in range(12)], list(combinations(range(12), 2)))
    assert group_people(sightings(truth), constraints, method, count).tolist() == truth.tolist()


@pytest.mark.parametrize("truth", [[0] * 9, list(range(9)), [0, 1, 0, 0, 2, 0, 3, 0, 1]])
def test_the_count_is_found_for_regulars_and_strangers(truth):
    assert group_people(sightings(truth), Constraints(9), "typical-cut", None).tolist() == truth


@pytest.mark.parametrize("method", METHODS)
@settings(derandomize=True, deadline=None, max_examples=10)
@given(seed=st.integers(0, 999), count=st.integers(2, 5), link_count=st.sampled_from([4, 20, 60]))
def test_links_outrank_appearance(method, seed, count, link_count):
    random, told = np.random.default_rng(seed), np.arange(24) % count
    pairs = np.vstack([[0, 1], random.integers(24, size=(link_count, 2))])
    same = told[pairs[:, 0]] == told[pairs[:, 1]]
    constraints = Constraints(24, pairs[same][:4], pairs[~same])
    labels = group_people(sightings(random.integers(3, size=24)), constraints, method, count)
    assert constraints.allows(labels)
    assert labels.max() < count


@pytest.mark.parametrize("method", METHODS)
def test_the_smallest_indexes_work(method):
    def group(clips, count, *links):
        return group_people(sightings([0] * clips, noise=0), Constraints(clips, *links), method, count).tolist()

    for count in None, 2, 9:
        assert group(0, count) == []
        assert group(1, count) == [0]
        assert group(2, count, [(0, 1)]) == [0, 0]
        assert group(2, count, (), [(0, 1)]) == [0, 1]


@pytest.mark.parametrize("method", METHODS)
def test_too_small_a_count_is_refused(method):
    with pytest.raises(SurvidxError, match="count of 2 is too small"):
        group_people(sightings(range(5)), Constraints(5, (), list(combinations(range(3), 2))), method, 2)


@pytest.mark.parametrize("method", ["mphs", "mphs-gauss", "mphs-pcp"])
def test_mphs_needs_a_cannot_link(method):
    with pytest.raises(SurvidxError, match="survidx teach"):
        group_people(sightings(range(4)), Constraints(4), method, 2)


@pytest.mark.parametrize(("noise", "shared"), [(1.0, 0), (0.3, 0.75)])
def test_the_count_is_found_whether_one_person_is_less_alike_or_strangers_more_so(noise, shared):
    # One person's cosine is about 0.5 in the first case; in the second it is 0.95, and that of strangers 0.35.
    random, truth = np.random.default_rng(0), np.arange(60) % 12
    vectors = random.normal(size=(12, 256))[truth] + random.normal(0, noise, (60, 256))
    vectors = unit(vectors + random.normal(0, shared, 256))
    assert group_people(vectors, Constraints(60), "typical-cut", None).tolist() == truth.tolist()


def test_a_frequent_visitor_stays_one_person_among_strangers():
    truth = [0] * 150 + list(range(1, 40))
    assert group_people(sightings(truth), Constraints(len(truth)), "typical-cut", None).tolist() == truth
