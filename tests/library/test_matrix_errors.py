"""The standard errors of a correlation matrix by `cml`, against refits."""

import numpy as np
import pytest

import copula_mmd as cm
from copula_mmd.data.samples import Samples
from copula_mmd.inference.resampling import refits
from copula_mmd.methods import Estimator

CORRELATION = np.array([[1, 0.7, -0.3], [0.7, 1, 0.1], [-0.3, 0.1, 1]])


def spoilt(n):
    """Student rows of which 5% are independent, so that neither family is right."""
    rng = np.random.default_rng(0)
    u = cm.Student(CORRELATION, df=5).rvs(n, rng=rng)
    u[: n // 20] = rng.random((n // 20, 3))
    return u


@pytest.mark.parametrize(("family", "held"), [("gaussian", {}), ("student", {"df": 4})])
def test_the_errors_are_those_of_the_bootstrap(family, held):
    # The spoilt rows come first, which may look like a series.
    fit, count = cm.fit(spoilt(1000), family, method="cml", serial=False, **held), 550
    spread = refits(fit.result.dataset.samples, fit.estimator, count, 0).std(axis=0, ddof=1)
    assert fit.result.standard_errors == pytest.approx(spread, rel=4 / np.sqrt(2 * count))


@pytest.mark.parametrize("is_ranked", [True, False])
@pytest.mark.parametrize("family", ["gaussian", "student"])
def test_an_influence_is_the_slope_of_the_estimate_in_a_weight(family, is_ranked):
    n, step, rng = 1000, 0.02, np.random.default_rng(1)
    u, weights = spoilt(n)[None], rng.uniform(0.5, 1.5, (1, n))
    estimator = Estimator.resolve(family, method="cml", d=3)

    def weighted(w):
        return (Samples.ranked if is_ranked else Samples.given)(u, w / w.mean())

    x = estimator.fit(weighted(weights)).coordinates
    found = np.vstack(list(estimator.method.influences(weighted(weights), estimator.model, x)))
    # The rows that pull each coordinate up gain weight, and the others lose it.
    for k, push in enumerate(np.sign(found)):
        up, down = (estimator.fit(weighted(weights * (1 + s * push))) for s in (step, -step))
        slope = (up.coordinates[0, k] - down.coordinates[0, k]) / (2 * step)
        assert found[k] @ push / n == pytest.approx(slope, rel=0.02)


@pytest.mark.parametrize("make", [Samples.ranked, Samples.given])
@pytest.mark.parametrize("family", ["gaussian", "student"])
def test_more_pairs_than_rows_leave_the_influences_as_they_are(family, make):
    """Copies of the rows change no influence, but outnumber the pairs, which changes the sums."""
    u = cm.Student.from_tau(0.3, df=4, d=12).rvs(60, rng=0)[None]
    estimator, once = Estimator.resolve(family, method="cml", d=12), make(u)
    x = estimator.fit(once).coordinates
    twice = make(np.tile(u, (1, 2, 1)), np.full((1, 120), 0.5)).with_average_ranks
    few, many = (
        np.vstack(list(estimator.method.influences(samples, estimator.model, x)))
        for samples in (once, twice)
    )
    np.testing.assert_allclose(few, many[:, :60], atol=1e-6)


def test_a_gaussian_error_is_the_known_one_for_ranks():
    """The estimate of ρ has variance (1 - ρ²)²/n, though that of known margins is smaller."""
    n, rho = 20_000, CORRELATION[np.triu_indices(3, 1)]
    fit = cm.fit(cm.Gaussian(CORRELATION).rvs(n, rng=0), "gaussian", method="cml")
    expected = 2 / np.pi * np.sqrt((1 - rho**2) / n)
    assert fit.result.standard_errors == pytest.approx(expected, rel=0.04)


def test_a_repeated_column_leaves_the_other_errors_as_they_are():
    u = spoilt(300)
    alone, repeated = (cm.fit(x, "gaussian", method="cml") for x in (u, u[:, [0, 1, 2, 0]]))
    assert repeated.standard_error[:3, :3] == pytest.approx(alone.standard_error, rel=0.02)
