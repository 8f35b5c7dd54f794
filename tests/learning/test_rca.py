import numpy as np
import pytest
from scipy.linalg import fractional_matrix_power

from survidx.learning.arrays import InputError
from survidx.learning.rca import RCA, Whitening


def chunklets(count, size, width):
    random = np.random.default_rng(0)
    noise = random.normal(size=(count, size, width)) @ random.normal(size=(width, width))
    return (5 + random.normal(size=(count, 1, width)) + noise).reshape(-1, width), np.repeat(np.arange(count), size)


def slow_rca(points, ids, weights, shrinkage):
    width, total = points.shape[1], 0
    covariance = np.zeros((width, width))
    for point, chunklet in zip(points, ids, strict=True):
        residual = point - points[ids == chunklet].mean(axis=0)
        covariance += weights[chunklet] * np.outer(residual, residual)
        total += weights[chunklet]
    covariance /= total
    ridge = shrinkage * np.trace(covariance) * (1 / width + 10 / (len(points) - len(weights)) ** 2)
    return fractional_matrix_power(covariance + ridge * np.eye(width), -0.5).real


@pytest.mark.parametrize("width", [4, 20, 50])  # fewer and more dimensions than points
@pytest.mark.parametrize("batch", [6, 30])
def test_the_map_equals_the_formula_however_it_is_batched(width, batch):
    (points, ids), weights = chunklets(10, 3, width), np.arange(1.0, 11)
    whole, cut = RCA(0.3), RCA(0.3, dimensions=3)
    for start in range(0, 30, batch):
        for model in whole, cut:
            model.partial_fit(points[start:][:batch], ids[start:][:batch], weights[start // 3 :][: batch // 3])
    expected = slow_rca(points, ids, weights, 0.3)
    np.testing.assert_allclose(whole.components_, expected, atol=1e-9)
    left, values, _ = np.linalg.svd((points - points.mean(axis=0)) @ expected)
    np.testing.assert_allclose(np.abs(cut.transform(points)), np.abs(left[:, :3] * values[:3]), atol=1e-8)


def test_without_shrinkage_chunklets_get_unit_covariance():
    points, ids = chunklets(20, 10, 3)
    mapped = RCA(0).fit(points, ids).transform(points).reshape(20, 10, 3)
    within = (mapped - mapped.mean(axis=1, keepdims=True)).reshape(-1, 3)
    np.testing.assert_allclose(np.cov(within.T, bias=True), np.eye(3), atol=1e-9)


def test_the_map_tends_to_the_identity_as_chunklets_run_out():
    points, ids = chunklets(40, 2, 30)
    distortions = [np.linalg.cond(RCA().fit(points[: 2 * n], ids[: 2 * n]).components_) for n in (1, 4, 40)]
    assert distortions == sorted(distortions)
    assert distortions[0] < 1.5
    np.testing.assert_array_equal(RCA().fit(points, np.arange(80)).components_, np.eye(30))
    np.testing.assert_array_equal(RCA().fit(points[ids // 3].astype(np.float32), ids // 3).components_, np.eye(30))


@pytest.mark.parametrize("count", [0, 1])
def test_no_variation_still_gives_a_usable_map(count):
    points = np.ones((count, 5), np.float32)
    for model in RCA(dimensions=3).fit(points, np.arange(count)), Whitening(dimensions=3).fit(points):
        mapped = model.transform(np.ones((2, 5), np.float32))
        assert (mapped.shape, mapped.dtype, np.isfinite(mapped).all()) == ((2, 1), np.float32, True)


@pytest.mark.parametrize("dimensions", [None, 2])
def test_whitening_gives_unit_covariance(dimensions):
    points, _ = chunklets(20, 10, 4)
    mapped = Whitening(0, dimensions).partial_fit(points[:3]).partial_fit(points[3:]).transform(points)
    np.testing.assert_allclose(mapped.T @ mapped / 200, np.eye(dimensions or 4), atol=1e-9)


def test_reconstruction_removes_what_varies_within_chunklets():
    random = np.random.default_rng(0)
    ids, light = np.repeat(np.arange(8), 10), np.linspace(-1, 1, 16)
    people = random.normal(size=(8, 16))
    people -= np.outer(people @ light, light) / (light @ light)
    points = people[ids] + np.tile(np.linspace(-3, 3, 10), 8)[:, None] * light
    np.testing.assert_allclose(RCA(0.001).fit(points, ids).reconstruct(points), people[ids], atol=0.03)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: RCA().fit([1, 2], [0, 0]), "shape"),
        (lambda: RCA().fit([[np.nan]], [0]), "NaN"),
        (lambda: RCA().fit(np.eye(3), [0, 0]), "each of the 3 points"),
        (lambda: RCA().fit(np.eye(3), [0, 0, 1], [1, -1]), "none negative"),
        (lambda: RCA(0).fit(np.eye(3), [0, 0, 1]).components_, "set shrinkage"),
        (lambda: RCA().transform(np.eye(3)), "call fit"),
        (lambda: Whitening().fit(np.eye(3)).transform(np.eye(2)), "pass 3"),
    ],
)
def test_bad_input_is_refused_with_the_remedy(call, words):
    with pytest.raises(InputError, match=words):
        call()
