import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import copula_mmd as cm
from copula_mmd.data.samples import Samples
from copula_mmd.families.spearman import rho_of_tau, spearman_rho
from copula_mmd.inference.covariance import standard_errors
from copula_mmd.methods import Estimator


def debye(k, x):
    return k / x**k * integrate.quad(lambda t: t**k * np.exp(-t) / -np.expm1(-t), 0, x)[0]


RHO = {
    cm.Gaussian: lambda r: 6 / np.pi * np.arcsin(r / 2),
    cm.Plackett: lambda t: (t + 1) / (t - 1) - 2 * t * np.log(t) / (t - 1) ** 2,
    cm.Frank: lambda t: np.sign(t) * (1 - 12 / abs(t) * (debye(1, abs(t)) - debye(2, abs(t)))),
    cm.MarshallOlkin: lambda a: 3 * a / (4 - a),
    cm.Gumbel: lambda t: (
        12 * integrate.quad(lambda w: (1 + (w**t + (1 - w) ** t) ** (1 / t)) ** -2, 0, 1)[0] - 3
    ),
}
FGM = cm.define_family(
    "fgm",
    cdf=lambda u, v, theta: u * v * (1 + theta * (1 - u) * (1 - v)),
    parameters={"theta": (-1, 1)},
)


def fit(x, family, **options):
    return cm.fit(x, family, method="irho", **options)


@pytest.mark.parametrize("cls", RHO)
def test_rho_has_its_closed_form(cls):
    taus = np.array([0.02, 0.2, 0.5, 0.8, 0.95, 0.99] + [-0.3, -0.9] * cls.family.two_sided)
    exact = np.array([RHO[cls](theta) for theta in cls.family.theta(taus)])
    np.testing.assert_allclose(spearman_rho(cls.family, taus[:, None]), exact, atol=1e-7)
    np.testing.assert_allclose(rho_of_tau(cls.family).inverse(exact), taus, atol=2e-6)


@pytest.mark.parametrize("cls", RHO)
def test_the_fit_has_scipys_rho(cls):
    x = cls.from_tau(0.45).rvs(80, rng=1)
    assert RHO[cls](fit(x, cls).theta) == pytest.approx(stats.spearmanr(x).statistic, abs=1e-7)


def test_a_rotation_mirrors_the_fit():
    x = cm.Clayton(2).rvs(200, rng=0)
    plain, turned = fit(x, "clayton"), fit(x * [-1, 1], "clayton", rotation=90)
    assert (turned.tau, turned.standard_error) == pytest.approx((-plain.tau, plain.standard_error))


def test_a_defined_family_is_inverted_through_its_cdf():
    x = FGM(0.5).rvs(400, rng=0)
    found, plackett = fit(x, FGM), fit(x, "plackett")
    assert found.theta == pytest.approx(3 * stats.spearmanr(x).statistic, abs=1e-5)
    assert found.standard_error == pytest.approx(plackett.standard_error, rel=0.05)


def test_a_matrix_has_pandas_pairwise_rho_with_missing_cells():
    x = cm.Gaussian(0.5, d=4).rvs(200, rng=0)
    x[np.random.default_rng(0).random(x.shape) < 0.1] = np.nan
    rho = RHO[cm.Gaussian](np.asarray(fit(x, "gaussian", nan_policy="omit").theta))
    np.testing.assert_allclose(rho, pd.DataFrame(x).corr("spearman"), atol=1e-7)


def test_one_parameter_matches_the_mean_rho_even_with_fewer_rows_than_columns():
    x = cm.Frank(4, d=12).rvs(10, rng=0)
    mean = stats.spearmanr(x).statistic[np.triu_indices(12, 1)].mean()
    assert RHO[cm.Frank](fit(x, "frank").theta) == pytest.approx(mean, abs=1e-7)


def test_a_weight_counts_as_repeated_rows():
    x, counts = cm.Gaussian(0.6).rvs(100, rng=0), np.random.default_rng(0).integers(1, 4, 100)
    expected = stats.spearmanr(x.repeat(counts, axis=0)).statistic
    rho = RHO[cm.Gaussian](fit(x, "gaussian", weights=counts).theta)
    assert rho == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(("tau", "levels"), [(0.5, 3), (0.9, 3), (0.9, 30)])
def test_ties_are_allowed_for(tau, levels):
    x = np.floor(levels * cm.Gumbel.from_tau(tau).rvs(40_000, rng=0))
    found = fit(x, "gumbel")
    assert found.tau == pytest.approx(tau, abs=4 * found.standard_error)
    averaged = RHO[cm.Gumbel](fit(x, "gumbel", ties="average").theta)
    assert averaged == pytest.approx(stats.spearmanr(x).statistic, abs=1e-7)


@pytest.mark.parametrize(
    ("copula", "levels", "weighted"),
    [
        (cm.Clayton(2), None, False),
        (cm.Clayton(2), None, True),
        (cm.Clayton(2), 3, False),
        (cm.Gumbel(1.5, d=4), None, False),
        (cm.Gaussian(0.7, d=3), None, False),
    ],
)
def test_standard_errors_are_the_spread_of_the_estimates(copula, levels, weighted):
    count, n = 400, 300
    x = copula.rvs(count * n, rng=0).reshape(count, n, -1)
    weights = np.tile([0.4, 1.6], (count, n // 2)) if weighted else None
    samples = Samples.ranked(np.floor(levels * x) if levels else x, weights)
    estimates = Estimator.resolve(type(copula), method="irho", d=copula.d).fit(samples)
    errors = standard_errors(samples.take(slice(40)), estimates.take(slice(40)))
    within = 3 / np.sqrt(2 * count)
    np.testing.assert_allclose(errors.mean(axis=0), estimates.tau.std(axis=0), rtol=within)


def test_student_needs_its_df():
    x = cm.Student(0.6, df=3).rvs(20_000, rng=0)
    assert fit(x, "student", df=3).theta == pytest.approx(0.6, abs=0.015)
    with pytest.raises(cm.NotApplicable, match="Give df"):
        fit(x, "student")


def test_a_family_that_rho_cannot_identify_is_refused():
    def cdf(u, v, theta):
        return u * v * (1 + theta * (1 - u) * (1 - v) * (1 - 2 * u) * (1 - 2 * v))

    x = cm.Gaussian(0.1).rvs(50, rng=0)
    with pytest.raises(cm.NotApplicable, match="same Spearman's rho"):
        fit(x, cm.define_family("even", cdf=cdf, parameters={"theta": (-1, 1)}))
    with pytest.raises(cm.NotApplicable, match="one parameter"):
        fit(x, "bb1")


@pytest.mark.parametrize("family", ["gumbel", "vine", None])
def test_a_fit_is_saved_and_opened(family):
    found = fit(cm.Gumbel(2, d=3).rvs(100, rng=0), family)
    opened = cm.Fit.from_json(found.to_json())
    assert opened.method == "irho"
    assert opened.copula == found.copula
