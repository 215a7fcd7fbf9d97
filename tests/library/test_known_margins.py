import numpy as np
import pytest
from scipy import optimize, stats

import copula_mmd as cm
from copula_mmd.data.samples import Samples
from copula_mmd.inference.covariance import standard_errors
from copula_mmd.inference.discrepancy import goodness_of_fit
from copula_mmd.inference.intervals import INTERVALS, Intervals
from copula_mmd.methods import METHODS, Estimator
from copula_mmd.methods.correlation import matrix_of


def draw(copula, n, replicates=1, seed=0):
    return copula.rvs(n * replicates, rng=seed).reshape(replicates, n, -1)


def best_tau(loss, within=1e-7):
    bounded = {"bounds": (0.05, 0.95), "method": "bounded", "options": {"xatol": within}}
    return optimize.minimize_scalar(loss, **bounded).x


def test_values_stay_as_they_are_in_every_part():
    u = draw(cm.Gumbel(2, d=3), 20, 2)
    samples, rows = Samples.known(u), np.array([[3, 3, 0, 7]])
    np.testing.assert_array_equal(samples.take(np.array([1])).u, u[1:])
    np.testing.assert_array_equal(samples.pair(0, 2).u, u[..., [0, 2]])
    np.testing.assert_array_equal(samples.each()[1].of_rows(rows).u, u[1][rows])
    assert not Samples.known(Samples.ranked(u).u).is_ranked


def test_only_methods_that_look_beyond_ranks_take_them():
    takers = {name for name, method in METHODS.items() if method.takes_known_margins}
    assert takers == {"cml", "mmd", "joint-mmd"}


@pytest.mark.parametrize("method", ["cml", "mmd"])
@pytest.mark.parametrize("cls", [cm.Gaussian, cm.Student, cm.Clayton, cm.Joe, cm.BB1, cm.Tawn])
def test_values_at_and_beyond_the_edges_give_finite_results(cls, method):
    u = draw(cm.Gumbel(2), 100)
    u[0, :4] = [0, 1], [1, 1], [-0.5, 0], [np.inf, 0.5]
    samples = Samples.known(u)
    estimates = Estimator.resolve(cls, method=method).fit(samples)
    assert np.isfinite([estimates.tau, standard_errors(samples, estimates)]).all()


def test_nan_is_refused():
    with pytest.raises(cm.InputError, match="NaN"):
        Samples.known(np.full((1, 5, 2), np.nan))


@pytest.mark.parametrize(
    ("cls", "options", "n"),
    [
        (cm.Gaussian, {}, 50),
        (cm.Clayton, {"rotation": 180}, 50),
        (cm.Gumbel, {"d": 4}, 50),
        (cm.Frank, {"d": 20}, 8),
    ],
)
def test_cml_is_the_full_mle(cls, options, n):
    u = draw(cls.from_tau(0.5, **options), n, 2)
    found = Estimator.resolve(cls, method="cml", **options).fit(Samples.known(u)).tau[:, 0]
    expected = [best_tau(lambda t, x=x: -cls.from_tau(t, **options).logpdf(x).sum()) for x in u]
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_ranks_that_agree_by_chance_do_not_make_dependence_perfect():
    u = np.array([[0.1, 0.2], [0.3, 0.25], [0.5, 0.7], [0.6, 0.75], [0.9, 0.8]])
    found = Estimator.resolve("gaussian", method="cml").fit(Samples.known(u[None])).tau.item()
    assert found == pytest.approx(best_tau(lambda t: -cm.Gaussian.from_tau(t).logpdf(u).sum()))


def test_the_mle_of_a_correlation_matrix():
    u = draw(cm.Gaussian(0.5, d=3), 60)

    def loss(rho):
        return -stats.multivariate_normal(cov=matrix_of(rho, 3)).logpdf(stats.norm.ppf(u[0])).sum()

    expected = optimize.minimize(loss, [0.5] * 3, method="Nelder-Mead", options={"xatol": 1e-7}).x
    found = Estimator.resolve("gaussian", method="cml", d=3).fit(Samples.known(u))
    np.testing.assert_allclose(found.parameters["theta"][0], expected, atol=1e-5)


@pytest.mark.parametrize("solver", ["global", "descent"])
@pytest.mark.parametrize("d", [2, 3])
def test_mmd_minimises_the_closed_form(d, solver):
    """E exp(-|z - Z|²/γ²) is a normal density in z, up to a factor that is free of ρ."""
    u = draw(cm.Gaussian(0.6, d=d), 80)
    estimator = Estimator.resolve("gaussian", d=d, solver=solver if d == 2 else "global")
    z, blur = stats.norm.ppf(u[0, :, :2]), np.eye(2) * estimator.kernel.gamma**2 / 2

    def loss(tau):
        cov = matrix_of(np.sin([np.pi / 2 * tau]), 2)
        own = stats.multivariate_normal(cov=2 * cov + blur).pdf([0, 0])
        return own - 2 * stats.multivariate_normal(cov=cov + blur).pdf(z).mean()

    found = estimator.fit(Samples.known(u)).tau[0, 0]
    assert found == pytest.approx(best_tau(loss), abs=1e-4 if solver == "global" else 0.02)


def test_joint_mmd_minimises_the_closed_form():
    u = draw(cm.Gaussian(0.5, d=3), 80)
    estimator = Estimator.resolve("gaussian", method="joint-mmd", d=3)
    z, blur = stats.norm.ppf(u[0]), np.eye(3) * estimator.kernel.gamma**2 / 2

    def loss(rho):
        own = stats.multivariate_normal(cov=2 * matrix_of(rho, 3) + blur).pdf([0, 0, 0])
        return own - 2 * stats.multivariate_normal(cov=matrix_of(rho, 3) + blur).pdf(z).mean()

    expected = optimize.minimize(loss, [0.5] * 3, method="Nelder-Mead", options={"xatol": 1e-7}).x
    found = estimator.fit(Samples.known(u)).parameters["theta"][0]
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("scale", ["normal", "uniform"])
@pytest.mark.parametrize("kernel", ["gaussian", "exp-l1", "inv-l2"])
def test_mmd_minimises_the_distance_to_many_draws(kernel, scale):
    u = draw(cm.Clayton(2), 40)
    estimator = Estimator.resolve("clayton", kernel=kernel, scale=scale)
    h, k = estimator.kernel.transform, estimator.kernel.of_difference
    a, w, b, v = stats.qmc.Sobol(4, rng=0).random(2**19).T

    def loss(tau):
        theta = 2 * tau / (1 - tau)
        x, y = (
            h(np.array([s, (s**-theta * (t ** (-theta / (1 + theta)) - 1) + 1) ** (-1 / theta)]))
            for s, t in ((a, w), (b, v))
        )
        with_rows = [k(row[:, None] - x[:, : 2**17]).mean() for row in h(u[0])]
        return k(x - y).mean() - 2 * np.mean(with_rows)

    found = estimator.fit(Samples.known(u)).tau.item()
    assert found == pytest.approx(best_tau(loss, within=2e-4), abs=0.005)


@pytest.mark.parametrize("make", [Samples.ranked, Samples.known])
def test_the_gaussian_variances_have_their_closed_forms(make):
    rho, n, count = 0.7, 1000, 2000
    samples = make(draw(cm.Gaussian(rho), n, count))
    estimates = Estimator.resolve("gaussian", method="cml").fit(samples)
    expected = (1 - rho**2) ** 2 / (1 if samples.is_ranked else 1 + rho**2)
    variance = n * estimates.parameters["theta"].var()
    assert variance == pytest.approx(expected, rel=3 * np.sqrt(2 / count))
    errors = standard_errors(samples.take(slice(100)), estimates.take(slice(100)))
    assert n * np.mean(errors**2) * (np.pi / 2) ** 2 * (1 - rho**2) == pytest.approx(expected, 0.1)


@pytest.mark.parametrize("interval", INTERVALS)
def test_intervals_have_no_term_for_the_ranks(interval):
    """With ranks they would be √(1 + ρ²) = 1.35 times as wide."""
    rho, n = 0.9, 2000
    samples = Samples.known(draw(cm.Gaussian(rho), n, 8))
    estimates = Estimator.resolve("gaussian", method="cml").fit(samples)
    low, high = Intervals(method=interval, resamples=199).ends(samples, estimates, "theta")
    expected = 2 * 1.96 * (1 - rho**2) / np.sqrt(n * (1 + rho**2))
    assert np.mean(high - low) == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize(("cls", "d", "method"), [(cm.Gumbel, 3, "mmd"), (cm.Gaussian, 3, "cml")])
def test_standard_errors_are_the_spread_of_the_estimates(cls, d, method):
    count = 400
    samples = Samples.known(draw(cls.from_tau(0.6, d=d), 300, count))
    estimates = Estimator.resolve(cls, method=method, d=d).fit(samples)
    errors = standard_errors(samples.take(slice(40)), estimates.take(slice(40)))
    within = 3 / np.sqrt(2 * count)
    np.testing.assert_allclose(errors.mean(axis=0), estimates.tau.std(axis=0), rtol=within)


def test_the_test_keeps_its_level_and_sees_wrong_margins():
    """Ranked resamples lie closer to the copula, and would make every p-value small."""
    u, estimator = draw(cm.Gumbel(2), 100, 60), Estimator.resolve("gumbel")

    def p_values(samples):
        rngs = np.random.default_rng(1).spawn(samples.replicates)
        return goodness_of_fit(samples, estimator.fit(samples), resamples=39, rngs=rngs).p_value

    assert p_values(Samples.known(u)).mean() == pytest.approx(0.5, abs=3 / np.sqrt(12 * len(u)))
    assert p_values(Samples.known(u[:5] / 2)).max() == 1 / 40


def test_a_matrix_from_too_few_rows_is_warned_of():
    x = cm.Clayton(2, d=8).rvs(8, rng=0)
    assert cm.fit(x, "clayton", method="cml").warnings == ()
    with pytest.warns(cm.CopulaWarning, match="8 rows cannot determine"):
        cm.fit(x, "gaussian", method="itau")
