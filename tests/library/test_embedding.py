import numpy as np
import pytest
from scipy import optimize, stats
from scipy.spatial.distance import cdist

from copula_mmd.data.samples import Samples
from copula_mmd.inference.bound import distance_to_truth, mmd_bound
from copula_mmd.methods import Estimator
from copula_mmd.mmd import closed_form
from copula_mmd.mmd.embedding import mean_embedding, mmd_distance, mmd_squared, witness
from copula_mmd.models import COPULAS, Clayton, Frank, Gaussian, MarshallOlkin, Student

BY_DISTANCE = {
    "gaussian": lambda x, y: np.exp(-cdist(x, y, "sqeuclidean")),
    "exp-l2": lambda x, y: np.exp(-cdist(x, y)),
    "exp-l1": lambda x, y: np.exp(-cdist(x, y, "cityblock")),
    "inv-l2": lambda x, y: (1 + cdist(x, y)) ** -2,
    "inv-l1": lambda x, y: (1 + cdist(x, y, "cityblock")) ** -2,
}


@pytest.mark.parametrize("kernel", BY_DISTANCE)
@pytest.mark.parametrize("scale", ["uniform", "normal"])
def test_two_samples_agree_with_gram_matrices(kernel, scale):
    rng = np.random.default_rng(0)
    u, v = rng.random((400, 3)), rng.random((90, 3)) ** 2
    x, y = ((stats.norm.ppf(w) if scale == "normal" else w) / 0.6 for w in (u, v))
    xx, xy, yy = (BY_DISTANCE[kernel](a, b) for a, b in ((x, x), (x, y), (y, y)))
    options = {"kernel": kernel, "scale": scale, "gamma": 0.6, "alpha": 2}
    assert mmd_squared(u, v, **options) == pytest.approx(xx.mean() - 2 * xy.mean() + yy.mean())
    off_diagonal = sum(g[~np.eye(len(g), dtype=bool)].mean() for g in (xx, yy))
    assert mmd_squared(u, v, unbiased=True, **options) == pytest.approx(
        off_diagonal - 2 * xy.mean()
    )
    np.testing.assert_allclose(witness(u, v, v, **options), xy.mean(axis=0) - yy.mean(axis=0))


@pytest.mark.parametrize(
    "copula",
    [Clayton(3, rotation=r) for r in (0, 90, 180, 270)]
    + [Frank(-6), Gaussian(-0.5), Student(0.2, df=2.5), MarshallOlkin(0.6), Gaussian(0.4, d=3)],
    ids=repr,
)
@pytest.mark.parametrize(("kernel", "scale"), [("gaussian", "normal"), ("exp-l2", "uniform")])
def test_a_copulas_embedding_is_that_of_its_draws(copula, kernel, scale):
    u, options = np.random.default_rng(0).random((12, copula.d)), {"kernel": kernel, "scale": scale}
    sampled = mean_embedding(copula.rvs(200_000, rng=5), u, **options)
    tolerance = 2.5e-3 if copula.d == 2 else 6e-3
    np.testing.assert_allclose(mean_embedding(copula, u, **options), sampled, atol=tolerance)


def test_the_grid_agrees_with_the_closed_form():
    nearly_gaussian = Student(0.7, df=1e6)
    expected = mmd_distance(Gaussian(0.7), Gaussian(-0.3))
    assert mmd_distance(nearly_gaussian, Gaussian(-0.3)) == pytest.approx(expected, rel=1e-5)
    assert mmd_distance(Clayton(2), Clayton(2)) == 0


@pytest.mark.parametrize("tau", [-0.95, -0.3, 0.1, 0.8, 0.97])
@pytest.mark.parametrize("gamma", [0.1, 0.8, 2])
def test_the_table_finds_the_closed_forms_minimum(tau, gamma):
    samples = Samples.ranked(Gaussian.from_tau(tau).rvs(4000, rng=0)[None])
    z = samples.on_scale("normal")[:, 0]

    def exact(t):
        return closed_form.criterion(
            np.where(np.eye(2), 1, np.sin(t * np.pi / 2)), z, 1 / 4000, gamma
        )[0]

    bounds = max(tau - 0.2, -0.99), min(tau + 0.2, 0.99)
    expected = optimize.minimize_scalar(exact, bounds=bounds, options={"xatol": 1e-7}).x
    estimates = Estimator.resolve("gaussian", gamma=gamma).fit(samples)
    assert estimates.tau == pytest.approx(expected, abs=3e-4)


def test_the_closed_forms_gradient_is_its_slope():
    rng = np.random.default_rng(0)
    matrix, z = np.corrcoef(rng.normal(size=(4, 9))), rng.normal(size=(4, 50))
    direction = 1e-6 * np.corrcoef(rng.normal(size=(4, 9)))
    above, below = (
        closed_form.criterion(matrix + k * direction, z, 1 / z.shape[1], 1.1)[0] for k in (1, -1)
    )
    slope = np.vdot(closed_form.criterion(matrix, z, 1 / z.shape[1], 1.1)[1], direction)
    assert slope == pytest.approx((above - below) / 2, rel=1e-6, abs=0)


@pytest.mark.parametrize("family", [name for name in COPULAS if name != "independence"])
def test_the_fit_minimises_the_public_distance(family):
    samples = Samples.ranked(Clayton(2).rvs(200, rng=0)[None])
    estimates = Estimator.resolve(family, gamma=0.8).fit(samples)
    step = 0.002 * np.eye(1, estimates.coordinates.shape[1])[0]
    near = (np.maximum(estimates.coordinates[0] + k * step, 0) for k in (0, -1, 1))
    distances = [mmd_distance(samples.u[0], estimates.model.copula(x)) for x in near]
    assert np.argmin(distances) == 0


def test_the_bound_is_the_papers_formula():
    expected = np.sqrt(8 / 500) * (1 + np.sqrt(np.log(20))) + np.sqrt(36 * 8 * np.log(600) / 500)
    assert mmd_bound(500, d=3, gamma=0.5, delta=0.05, nu=0.01) == pytest.approx(expected)


@pytest.mark.parametrize(
    "options", [{"scale": "normal"}, {"kernel": "exp-l1"}, {"kernel": "inv-l2"}]
)
def test_the_bound_refuses_kernels_that_are_not_smooth(options):
    with pytest.raises(ValueError, match="C² on the closed cube"):
        mmd_bound(100, **options)


def test_distance_to_a_mixture_agrees_with_its_pooled_points():
    estimator = Estimator.resolve("clayton", rotation=90, scale="uniform", gamma=0.25)
    clean, outliers = Clayton(2, rotation=90).rvs(450, rng=0), np.full((50, 2), 0.02)
    taus = np.array([-0.2, -0.5])
    distances, least = distance_to_truth(estimator, taus, [(0.9, clean), (0.1, outliers)])
    models = [Clayton.from_tau(tau, rotation=90) for tau in taus]
    pooled = [mmd_distance(m, np.vstack([clean, outliers]), scale="uniform") for m in models]
    np.testing.assert_allclose(distances, pooled, rtol=1e-6)
    assert 0 < least < distances.min()
    assert distance_to_truth(estimator, taus, [(1, models[1])])[1] == 0


@pytest.mark.parametrize(
    ("p", "cause"),
    [([[0.0, 0.5]], "normal scale"), ([[0.1, 0.2, 0.3]], "dimensions differ"), ([0.1], "shape")],
)
def test_bad_points_name_their_cause(p, cause):
    with pytest.raises(ValueError, match=cause):
        mmd_distance(p, Gaussian(0.5))


@pytest.mark.parametrize(("scale", "gamma"), [("normal", 0.8), ("normal", 30), ("uniform", 0.05)])
def test_large_samples_are_summed_as_exactly_as_small_ones(scale, gamma):
    sample, points = Clayton(2).rvs(1500, rng=0), Frank(-3).rvs(1200, rng=1)
    x, y = (stats.norm.ppf(u) if scale == "normal" else u for u in (points, sample))
    expected = np.exp(-(((x[:, None] - y) / gamma) ** 2).sum(axis=-1)).mean(axis=1)
    found = mean_embedding(sample, points, scale=scale, gamma=gamma)
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-16)
