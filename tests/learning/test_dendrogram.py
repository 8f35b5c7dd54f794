from itertools import pairwise

import h5py
import numpy as np
import pytest

from survidx.learning.arrays import InputError
from survidx.learning.constraints import Constraints
from survidx.learning.dendrogram import Dendrogram
from survidx.learning.typical_cut import TypicalCut

COUNT = 4500  # several blocks


@pytest.fixture(scope="module")
def points():
    random = np.random.default_rng(0)
    return random.normal(size=(COUNT, 3)) + 50 * (np.arange(COUNT) < 300)[:, None]


@pytest.fixture(scope="module")
def tree(points):
    return TypicalCut(neighbours=5, trials=3).fit(points, Constraints(COUNT, [(7, 8)], [(1, 2)])).dendrogram_


def slow_meeting_levels(tree, leaf):
    place, met = tree.order.tolist().index(leaf), np.empty(len(tree), int)
    for other, name in enumerate(tree.order):
        met[name] = tree.levels[min(place, other) + 1 : max(place, other) + 1].min(initial=tree.top_level)
    return met


@pytest.mark.parametrize("place", [0, 500, 1023, 1024, 2500, 3072, COUNT - 1])
def test_meeting_levels_and_the_walk_equal_a_full_scan(tree, points, place):
    leaf = int(tree.order[place])
    met, distances = slow_meeting_levels(tree, leaf), np.linalg.norm(points - points[leaf], axis=1)
    assert tree.meeting_levels(leaf, np.arange(COUNT)[::-1]).tolist() == met[::-1].tolist()
    expected = [other for other in np.lexsort((distances, -met)) if met[other] < tree.top_level]
    assert tree.walk(leaf, distances.__getitem__).tolist() == expected
    assert tree.walk(leaf, distances.__getitem__, limit=9).tolist() == expected[:9]


def test_the_walk_leaves_out_its_own_chunklet(tree):
    assert set(range(COUNT)) - set(tree.walk(7, lambda leaves: leaves)) == {7, 8}


def test_separation_is_the_share_of_pairs_in_different_groups(tree):
    curve = tree.separation()
    for level in 0, 1, 5, 100, 2000, tree.top_level:
        sizes = np.bincount(tree.cut_at_level(level))
        assert curve[level] == pytest.approx((COUNT**2 - sizes @ sizes) / (COUNT * (COUNT - 1)))


def test_the_best_cut_beats_every_other_choice_of_branches():
    random = np.random.default_rng(0)
    small = TypicalCut().fit(random.normal(size=(12, 2)), Constraints(12, [(0, 1)], [(2, 3)])).dendrogram_
    merits = random.normal(size=(13, 13)) + np.abs(np.subtract.outer(range(13), range(13)))

    def totals(start, stop):
        """The merit of every way to cover a branch."""
        inner = small.steps[start + 1 : stop]
        if not inner.any():
            return [merits[start, stop]]
        middle = start + 1 + inner.argmax()
        return [merits[start, stop], *np.add.outer(totals(start, middle), totals(middle, stop)).ravel()]

    labels = small.best_cut(lambda start, stop: merits[start, stop])[small.order]
    chosen = pairwise(np.flatnonzero(np.diff(labels, prepend=-1, append=-1)))
    roots = pairwise([*np.flatnonzero(small.levels == 0), 12])
    assert sum(merits[run] for run in chosen) == pytest.approx(sum(max(totals(*root)) for root in roots))


def test_it_works_from_an_open_hdf5_file(tree, tmp_path):
    with h5py.File(tmp_path / "tree.h5", "w") as file:
        file.update(tree.to_arrays("tree_"))
        stored = Dendrogram.from_arrays(file, "tree_")
        assert stored.meeting_levels(5, [900, 3, 900]).tolist() == slow_meeting_levels(tree, 5)[[900, 3, 900]].tolist()
        assert stored.walk(5, np.negative, 30).tolist() == tree.walk(5, np.negative, 30).tolist()
        assert stored.cut(40).tolist() == tree.cut(40).tolist()


@pytest.mark.parametrize("leaf", [-1, COUNT])
def test_an_unknown_leaf_is_refused(tree, leaf):
    with pytest.raises(InputError, match="no leaf"):
        tree.meeting_levels(0, [leaf])
