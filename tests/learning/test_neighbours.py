import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from survidx.learning import InputError, Neighbours
from survidx.learning.cells import build_cells, nearest_cells
from survidx.learning.neighbours import nearest_neighbours


@pytest.mark.parametrize("count", [1, 3, 900])
def test_small_sets_are_searched_exactly_even_far_from_the_origin(count):
    points = (1000 + np.random.default_rng(0).normal(size=(count, 5))).astype(np.float32)
    groups = np.arange(count) // 2
    distances = np.pad(cdist(points, points), ((0, 0), (0, 4)), constant_values=np.inf)
    distances[:, :count][groups[:, None] == groups] = np.inf
    found, expected = nearest_neighbours(points, 4, groups), np.sort(distances)[:, :4]
    np.testing.assert_allclose(found.distances, expected, atol=1e-4)
    assert found.indices.tolist() == np.where(np.isinf(expected), -1, np.argsort(distances)[:, :4]).tolist()


def test_large_sets_miss_few_neighbours_and_fewer_with_more_probes():
    points = np.random.default_rng(0).normal(size=(9000, 6))
    distances, _ = KDTree(points).query(points, 6)
    recalls = [(nearest_neighbours(points, 5, probes=n).distances <= distances[:, 5:] + 1e-9).mean() for n in (1, 16)]
    assert recalls[0] < 0.9 < 0.995 < recalls[1]


def test_cells_hold_every_point_once_and_stay_small_among_copies():
    points = np.random.default_rng(0).normal(size=(5000, 4))
    points[:3000] = 1
    cells = build_cells(points)
    assert sorted(cells.members) == list(range(5000))
    assert 0 < np.diff(cells.bounds).min() <= np.diff(cells.bounds).max() <= 1000
    np.testing.assert_allclose(cells.centroids[0], points[cells.members[: cells.bounds[1]]].mean(axis=0))
    distances = cdist(points[-50:], cells.centroids)
    probed = np.take_along_axis(distances, nearest_cells(points[-50:], cells.centroids, 3), axis=1)
    np.testing.assert_allclose(probed, np.sort(distances)[:, :3])
    assert not nearest_neighbours(points, 3).distances[:3000].any()


def test_no_points_give_empty_results():
    assert nearest_neighbours(np.empty((0, 3)), 2).indices.shape == (0, 2)
    assert nearest_cells(np.ones((1, 3)), build_cells(np.empty((0, 3))).centroids, 4).shape == (1, 0)


@pytest.mark.parametrize(("index", "distance"), [([1], [1.0]), ([[1]], [[1.0]]), ([[0]], [[np.nan]])])
def test_an_unsound_neighbour_graph_is_refused(index, distance):
    with pytest.raises(InputError):
        Neighbours(np.array(index), np.array(distance))
