from itertools import product

import numpy as np
import pytest

from survidx.learning import MPHS, Constraints, InputError
from survidx.learning.mphs import plane_distances


def test_the_papers_toy_example():
    a, b, c = range(3)
    points = np.array([[0.1, 0.3], [0.7, 0.9], [0.5, 0.2]])
    distances = plane_distances(points @ points.T, np.array([[b, a]]))
    np.testing.assert_allclose(distances, [[-0.4243, 0.4243, -0.2121]], atol=1e-4)
    model = MPHS(2, rule="paper").fit(points, Constraints(3, (), [(a, b)]))
    np.testing.assert_allclose(model.similarity_[[a, b], c], [0.2121, -0.6364], atol=1e-4)
    assert model.labels_.tolist() == [0, 1, 0]


def test_the_tanh_rule_averages_over_every_implied_plane():
    points, sides = np.random.default_rng(0).normal(size=(9, 3)), []
    for first, second in [*product([0, 4], [1, 2, 7]), (5, 6)]:
        distances = (points - (points[first] + points[second]) / 2) @ (points[first] - points[second])
        sides.append(np.tanh(distances / distances.std()))
    model = MPHS(2).fit(points, Constraints(9, [(0, 4), (1, 2), (2, 7)], [(4, 1), (5, 6)]))
    np.testing.assert_allclose(model.similarity_, np.mean([np.outer(side, side) for side in sides], axis=0))


@pytest.mark.parametrize("kernel", ["linear", "gauss", "pcp"])
def test_a_ring_is_separated_from_its_core(kernel):
    random, truth = np.random.default_rng(0), np.repeat([0, 1], 40)
    angles = np.linspace(0, 4 * np.pi, 80)
    points = truth[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]) + random.normal(0, 0.05, (80, 2))
    constraints = Constraints(80, (), [(point, point + 40) for point in range(0, 40, 2)])
    assert MPHS(2, kernel=kernel).fit(points, constraints).labels_.tolist() == truth.tolist()


def test_equal_points_that_must_differ_are_kept_apart():
    assert MPHS(2).fit(np.ones((2, 3)), Constraints(2, (), [(0, 1)])).labels_.tolist() == [0, 1]


def test_it_refuses_without_a_cannot_link():
    with pytest.raises(InputError, match="add one"):
        MPHS(2).fit(np.eye(3), Constraints(3, [(0, 1)]))
