import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, ward

from survidx.learning import Constraints, InputError, KernelKMeans


def inertia(points, labels):
    return sum(((points[labels == group] - points[labels == group].mean(axis=0)) ** 2).sum() for group in set(labels))


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 999), st.integers(1, 5), st.integers(0, 40))
def test_it_obeys_the_links_and_no_allowed_move_lowers_the_inertia(seed, count, link_count):
    random = np.random.default_rng(seed)
    points, truth, pairs = random.normal(size=(25, 3)), np.arange(25) % count, random.integers(25, size=(link_count, 2))
    same = truth[pairs[:, 0]] == truth[pairs[:, 1]]
    constraints = Constraints(25, pairs[same], pairs[~same])
    labels = KernelKMeans(count).fit(points @ points.T, constraints).labels_
    assert constraints.allows(labels)
    assert len(set(labels)) == count
    for chunklet, group in np.ndindex(constraints.chunklet_count, count):
        moved = np.where(constraints.chunklet_of == chunklet, group, labels)
        assert not constraints.allows(moved) or inertia(points, moved) >= inertia(points, labels) - 1e-9


def test_it_is_never_worse_than_wards_linkage():
    points = np.random.default_rng(0).normal(size=(80, 4))
    for count in 3, 20, 60:
        labels = KernelKMeans(count).fit(points @ points.T).labels_
        assert inertia(points, labels) <= inertia(points, fcluster(ward(points), count, "maxclust")) + 1e-9


def test_an_indefinite_similarity_is_clustered_too():
    truth = np.arange(12) % 3
    assert KernelKMeans(3).fit((truth[:, None] == truth) - 5 * np.eye(12)).labels_.tolist() == truth.tolist()


@pytest.mark.parametrize("kernel", [np.ones((3, 2)), np.tri(3), np.empty((0, 0))])
def test_a_matrix_that_is_no_kernel_is_refused(kernel):
    with pytest.raises(InputError):
        KernelKMeans(2).fit(kernel)
