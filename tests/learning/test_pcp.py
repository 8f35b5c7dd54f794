import numpy as np
import pytest

from survidx.learning import PCP, Constraints


def slow_pcp(laplacian, fixed, ridge):
    """Minimise tr(L·K) + ridge·‖K‖² over the whole cone by ADMM. `fixed` is NaN where K is free."""
    cone, dual = np.eye(len(fixed)), 0
    for _ in range(3000):
        kernel = np.where(np.isnan(fixed), (cone - dual - laplacian) / (1 + 2 * ridge), fixed)
        values, axes = np.linalg.eigh(kernel + dual)
        cone = axes * values.clip(0) @ axes.T
        dual = dual + kernel - cone
    return cone


@pytest.mark.parametrize("spread", [0, 0.5])
def test_the_kernel_solves_the_semidefinite_programme(spread):
    points = np.random.default_rng(0).normal(size=(10, 2))
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    scales = np.sort(distances)[:, 4]
    weights = np.exp(-(distances**2) / np.outer(scales, scales)) - np.eye(10)
    laplacian = np.eye(10) - weights / np.sqrt(np.outer(weights.sum(axis=0), weights.sum(axis=0)))
    cannot, fixed = np.array([(1, 2), (2, 3), (4, 8)]), np.where(np.eye(9), 1, np.nan)
    fixed[*cannot.T] = fixed[*cannot.T[::-1]] = 0
    spread_out = np.eye(9)[[*range(9), 0]]  # K_ij = 1 makes rows i and j equal: point 9 is must-linked to point 0
    ridge = spread * 2 / 10 * spread_out.T @ np.ones((10, 10)) @ spread_out
    expected = spread_out @ slow_pcp(spread_out.T @ laplacian @ spread_out, fixed, ridge) @ spread_out.T
    model = PCP(2, neighbours=9, sharpness=1, spread=spread).fit(points, Constraints(10, [(0, 9)], cannot))
    np.testing.assert_allclose(model.kernel_, expected, atol=0.002)


def test_one_cannot_link_spreads_along_two_moons():
    angles, moon = np.tile(np.linspace(0, np.pi, 40), 2), np.repeat([0, 1], 40)
    points = np.column_stack([np.cos(angles) + moon, np.where(moon, 0.4 - np.sin(angles), np.sin(angles))])
    assert PCP(2).fit(points, Constraints(80, (), [(3, 70)])).labels_.tolist() == moon.tolist()
