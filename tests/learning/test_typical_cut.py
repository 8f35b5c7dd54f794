from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from survidx.learning.constraints import Constraints
from survidx.learning.contraction import Contraction
from survidx.learning.neighbours import Neighbours
from survidx.learning.typical_cut import TypicalCut


def literal_contraction(count, pairs, cannot_links, choose):
    """The level at which each pair of nodes meets when `choose` picks among the edges that may still be contracted."""
    group, met = np.arange(count), np.zeros((count, count), int)
    for remaining in range(count - 1, 0, -1):
        forbidden = {frozenset(group[list(link)]) for link in cannot_links}
        live = [e for e, (a, b) in enumerate(pairs) if group[a] != group[b] and {group[a], group[b]} not in forbidden]
        if not live:
            break
        first, second = (group == group[end] for end in pairs[choose(live)])
        met[np.ix_(first, second)] = met[np.ix_(second, first)] = remaining
        group[second] = group[first][0]
    return met


def random_pairs(random, count, number):
    pairs = random.integers(count, size=(number, 2))
    return pairs[pairs[:, 0] != pairs[:, 1]]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 999), st.integers(2, 40), st.sampled_from([0, 30, 1200]), st.integers(0, 30))
def test_a_trial_equals_contracting_the_edges_one_by_one(seed, count, edge_count, link_count):
    random = np.random.default_rng(seed)
    edges, links = random_pairs(random, count, edge_count), random_pairs(random, count, link_count)
    edges = edges[np.argsort(edges.max(axis=1), kind="stable")]  # so that late batches still merge
    pairs = np.array(list(combinations(range(count), 2)))
    expected = literal_contraction(count, edges.tolist(), links.tolist(), min)
    assert Contraction(count, links).run(edges).meeting_levels(pairs).tolist() == expected[*pairs.T].tolist()


@pytest.mark.parametrize("cannot_links", [[], [(0, 2), (5, 6)]])
def test_the_dendrogram_is_the_majority_of_literal_random_contractions(cannot_links):
    random, sharpness = np.random.default_rng(1), 6
    points = np.array([0, 1, 2.6, 6, 6.3, 8.5, 12])[:, None]
    distances = np.abs(points - points.T)
    scales = np.sort(distances)[:, 4]
    pairs = list(combinations(range(7), 2))
    weights = np.array([np.exp(-sharpness * distances[a, b] ** 2 / scales[a] / scales[b]) for a, b in pairs])

    def draw(live):
        return random.choice(live, p=weights[live] / weights[live].sum())

    trials = np.array([literal_contraction(7, pairs, cannot_links, draw) for _ in range(400)])
    model = TypicalCut(neighbours=6, sharpness=sharpness, trials=401).fit(points, Constraints(7, (), cannot_links))
    clear = 0
    for level in range(1, 8):
        share = (trials >= level).mean(axis=0) + np.eye(7)
        surely, possibly = (np.linalg.matrix_power(share > bar, 7) for bar in (0.58, 0.42))
        labels = model.dendrogram_.cut_at_level(level)
        together = labels[:, None] == labels
        assert (together <= possibly).all()
        if not any(possibly[link] for link in cannot_links):
            assert (surely <= together).all()
            clear += (surely == possibly).all()
    assert clear >= 3


def test_parallel_edges_of_a_chunklet_add_up():
    # Point 0 has three equal edges into one chunklet, and a slightly shorter one to point 4.
    indices = np.array([[4, 1, 2, 3], *[[0, -1, -1, -1]] * 4])
    distances = np.array([[0.9, 1, 1, 1], *[[d, np.inf, np.inf, np.inf] for d in (1, 1, 1, 0.9)]])
    model = TypicalCut(2, sharpness=1).fit_neighbours(Neighbours(indices, distances), Constraints(5, [(1, 2), (2, 3)]))
    assert model.labels_.tolist() == [0, 0, 0, 0, 1]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 999), st.integers(1, 40))
def test_every_cut_obeys_the_constraints(seed, count):
    random = np.random.default_rng(seed)
    truth, links = random.integers(4, size=count), random_pairs(random, count, count)
    same = truth[links[:, 0]] == truth[links[:, 1]]
    constraints = Constraints(count, links[same], links[~same])
    tree = TypicalCut(trials=4, sharpness=1).fit(random.normal(size=(count, 2)), constraints).dendrogram_
    fewest = tree.cut(1).max() + 1
    for wanted in range(1, count + 1):
        assert constraints.allows(tree.cut(wanted))
        assert tree.cut(wanted).max() + 1 == np.clip(wanted, fewest, constraints.chunklet_count)


def test_two_rings_are_told_apart_without_a_count():
    random = np.random.default_rng(0)
    angles, ring = np.tile(np.linspace(0, 2 * np.pi, 100), 2), np.repeat([0, 1], 100)
    points = (1 + ring[:, None]) * np.column_stack([np.cos(angles), np.sin(angles)]) + random.normal(0, 0.02, (200, 2))
    assert TypicalCut(neighbours=25).fit(points).labels_.tolist() == ring.tolist()


def test_the_seed_decides_the_result():
    points = np.random.default_rng(0).normal(size=(60, 3))
    first, again, other = (TypicalCut(trials=5, seed=seed).fit(points).dendrogram_.levels for seed in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()


@pytest.mark.parametrize("count", [0, 1, 2, 12])
def test_few_or_equal_points_are_labelled(count):
    assert TypicalCut(1).fit(np.ones((count, 3))).labels_.tolist() == [0] * count
    assert len(TypicalCut().fit(np.ones((count, 3))).labels_) == count
