"""The reweighted estimator against its stated loss, and against deleting the outliers by hand."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats
from scipy.special import ndtri

import copula_mmd as cm
from copula_mmd.data.samples import Samples
from copula_mmd.inference.covariance import standard_errors
from copula_mmd.methods import Estimator
from copula_mmd.methods.reweighted.likelihood import correction
from copula_mmd.outliers.constants import KAPPA

FIVE = [cm.Gaussian, cm.Student, cm.Clayton, cm.Gumbel, cm.Frank]
KINDS = {
    "top-left": lambda z, e: np.add(e, [-9, 9]),
    "bottom-left": lambda z, e: e - 9,
    "both-signs": lambda z, e: np.c_[50 * np.sign(e[:, 0]) + e[:, 1], z[:, 1]],
    "shifted": lambda z, e: np.add(z, [30, 0]),
    "code": lambda z, e: np.c_[z[:, 0], np.full(len(z), -999)],
    "filled": lambda z, e: np.c_[np.zeros(len(z)), z[:, 1]],
    "tight": lambda z, e: [-1, 1] + 0.05 * e,
    "wide": lambda z, e: [2, -2] + 0.6 * e,
}
KEPT_BY_DEFAULT = ("bottom-left", "filled", "wide")


def spoilt(copula, kind, n=1000, count=80, seed=0):
    rng = np.random.default_rng(seed)
    z = ndtri(copula.rvs(n, rng=rng))
    z[:count] = KINDS[kind](z[:count], rng.normal(size=(count, 2)))
    return z


def integral(copula, kappa):
    """∫ (√(c² + κ²) - c) du, by quasi-Monte Carlo."""
    c = copula.pdf(stats.qmc.Sobol(2, seed=0).random(2**15))
    return np.mean(np.hypot(c, kappa) - c)


@pytest.mark.parametrize("cls", [cm.Gaussian, cm.Clayton, cm.Gumbel, cm.Joe, cm.Frank, cm.Plackett])
def test_the_tabulated_correction_is_its_integral(cls):
    for tau in (0.2, 0.8):
        expected = integral(cls.from_tau(tau), KAPPA)
        assert correction(cls.family, np.array([[tau]])) == pytest.approx(expected, abs=2e-4)


def test_without_a_cluster_it_minimises_the_stated_loss():
    u = cm.pseudo_observations(cm.Frank.from_tau(0.55).rvs(300, rng=0))

    def loss(tau):
        copula = cm.Frank.from_tau(tau)
        return integral(copula, KAPPA) - np.arcsinh(copula.pdf(u) / KAPPA).mean()

    fit = cm.fit(u, "frank")
    assert fit.tau == pytest.approx(optimize.fminbound(loss, 0.3, 0.8), abs=3e-4)
    assert fit.weights == pytest.approx(1 / np.hypot(1, KAPPA / fit.copula.pdf(u)))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("cls", FIVE)
def test_a_cluster_is_as_good_as_deleted(cls, kind):
    z = spoilt(cls.from_tau(0.45), kind)
    rule = "groups" if kind in KEPT_BY_DEFAULT else "errors"
    fit, oracle = cm.fit(z, cls, set_aside=rule), cm.fit(z[80:], cls)
    assert fit.tau == pytest.approx(oracle.tau, abs=oracle.standard_error)
    assert fit.standard_error == pytest.approx(oracle.standard_error, rel=0.1)
    assert np.median(fit.weights[:80]) < 0.1 < 0.85 < fit.weights[80:].mean()


@pytest.mark.parametrize("cls", [*FIVE, cm.BB1])
def test_a_group_that_is_kept_moves_it_no_more_than_it_moves_mmd(cls):
    z = spoilt(cm.Gumbel(2) if cls is cm.BB1 else cls.from_tau(0.5), "wide", count=100)
    fit, by_mmd, by_cml = (
        cm.fit(z, cls, method=x, set_aside="nothing") for x in (None, "mmd", "cml")
    )
    assert abs(fit.tau - 0.5) < abs(by_mmd.tau - 0.5) + 0.02 < abs(by_cml.tau - 0.5)
    assert fit.standard_error == pytest.approx(by_mmd.standard_error, rel=0.4)


@pytest.mark.parametrize("kind", ["code", "wide"])
def test_so_it_is_under_weak_dependence(kind):
    gaps = []
    for seed in range(3):
        z = spoilt(cm.Gumbel.from_tau(0.2), kind, 3000, 300, seed)
        oracle = cm.fit(z[300:], "gumbel", method="cml")
        fit = cm.fit(z, "gumbel", set_aside="groups")
        gaps.append(abs(fit.tau - oracle.tau) / oracle.standard_error)
    assert np.mean(gaps) < 1.5


@pytest.mark.parametrize("copula", [cm.BB1(0.6, 1.5), cm.Tawn(3, 0.6, 0.9)], ids=repr)
def test_so_it_is_for_several_parameters(copula):
    z = spoilt(copula, "code", 2000, 200)
    fit, oracle = cm.fit(z, type(copula)), cm.fit(z[200:], type(copula))
    assert fit.parameters == pytest.approx(oracle.parameters, rel=0.01)
    errors = np.subtract(list(fit.parameters.values()), list(copula.parameters.values()))
    assert (np.abs(errors) < 3 * np.sqrt(fit.covariance.diagonal())).all()


def test_and_for_ties_and_weights():
    z = spoilt(cm.Gumbel(2), "tight", 6000, 450)
    z[:, 1], weights = z[:, 1].clip(-0.3), np.random.default_rng(1).integers(1, 4, 6000)
    oracle = cm.fit(z[450:], "gumbel", method="cml", weights=weights[450:])
    assert cm.fit(z, "gumbel", weights=weights).tau == pytest.approx(oracle.tau, abs=0.015)


@pytest.mark.parametrize("cls", [cm.Gaussian, cm.Student, cm.Clayton])
def test_spoilt_cells_are_named_and_cost_little(cls):
    clean = ndtri(cls.from_tau(0.5, d=4).rvs(1000, rng=0))
    is_bad = np.random.default_rng(1).random(clean.shape) < 0.05
    fit = cm.fit(clean + 30 * is_bad, cls)
    assert fit.tau == pytest.approx(cm.fit(clean, cls, method="cml").tau, abs=0.02)
    assert fit.cell_weights[is_bad].mean() < 0.05
    assert np.mean(fit.cell_weights[~is_bad] < 0.5) < 0.02
    assert fit.cell_weights[is_bad.any(axis=1)[:, None] & ~is_bad].mean() > 0.9


@pytest.mark.parametrize("method", ["bootstrap", "subsampling"])
def test_resamples_keep_their_gaps(method):
    fit = cm.fit(spoilt(cm.Clayton(2), "tight") * [-1, 1], "clayton", rotation=90)
    assert np.isin(range(80), fit.suspects).mean() > 0.9
    resampled = fit.confidence_interval(method=method, resamples=400)
    assert resampled == pytest.approx(fit.confidence_interval(), abs=0.5 * fit.standard_error)


def test_a_rotation_mirrors_the_fit():
    z = spoilt(cm.Clayton(2), "top-left", 400, 30)
    fit, mirrored = cm.fit(z, "clayton"), cm.fit(z * [-1, 1], "clayton", rotation=90)
    assert mirrored.tau == pytest.approx(-fit.tau, abs=1e-3)
    assert mirrored.weights == pytest.approx(fit.weights, abs=0.02)


@pytest.mark.parametrize(("truth", "fitted"), [(cm.Clayton, cm.Gumbel), (cm.Gumbel, cm.Clayton)])
def test_a_wrong_family_still_gives_about_the_right_tau(truth, fitted):
    fit = cm.fit(truth.from_tau(0.5).rvs(4000, rng=0), fitted)
    assert fit.tau == pytest.approx(0.5, abs=0.06)


def test_it_is_efficient_and_its_standard_error_is_its_spread():
    samples = Samples.ranked(cm.Clayton(2).rvs(100 * 300, rng=0).reshape(100, 300, 2))
    own, cml = (Estimator.resolve("clayton", method=m).fit(samples) for m in ("reweighted", "cml"))
    assert np.mean((own.tau - 0.5) ** 2) < 1.25 * np.mean((cml.tau - 0.5) ** 2)
    # The spread of 100 estimates has a Monte Carlo error of 7%.
    assert standard_errors(samples, own).mean() == pytest.approx(own.tau.std(), rel=0.2)


@pytest.mark.parametrize("tau", [0.1, 0.2, 0.8])
def test_on_clean_data_it_stays_near_the_likelihood_at_any_strength(tau):
    x = cm.Gumbel.from_tau(tau).rvs(1600 * 300, rng=0).reshape(1600, 300, 2)
    own, cml = (
        Estimator.resolve("gumbel", method=m).fit(Samples.ranked(x)).tau
        for m in ("reweighted", "cml")
    )
    # The MLE is efficient, so the mean square of the difference is what the MSE exceeds it by.
    excess = np.ravel(own - cml) ** 2 / np.mean((cml - tau) ** 2)
    assert excess.mean() < 0.15 + 2.5 * stats.sem(excess)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from([*FIVE, cm.BB1]),
    st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=3, max_size=40),
)
@pytest.mark.filterwarnings("ignore::copula_mmd.CopulaWarning")
def test_any_small_table_gives_an_estimate_and_weights_in_range(cls, rows):
    fit = cm.fit([*rows, (0, 1), (1, 0)], cls)
    assert abs(fit.tau) < 1
    for weights in (fit.weights, fit.cell_weights):
        assert ((weights >= 0) & (weights <= 1)).all()
    assert {row for finding in fit.outliers for row in finding.rows} == set(fit.suspects)


def test_other_methods_have_no_weights():
    fit = cm.fit(cm.Frank(3).rvs(50, rng=0), "frank", method="mmd")
    assert fit.weights is fit.cell_weights is None


def test_it_needs_a_density():
    with pytest.raises(cm.NotApplicable, match="needs a density"):
        cm.fit(cm.Frank(3).rvs(50, rng=0), "marshall-olkin", method="reweighted")


def test_the_error_of_a_shared_tau_holds_one_pair_in_memory_at_a_time(monkeypatch):
    monkeypatch.setattr("copula_mmd.data.samples._MOST_REMEMBERED", 0)  # As for a large table.
    samples = Samples.ranked(cm.Clayton(2, d=20).rvs(1000, rng=0)[None])
    estimates = Estimator.resolve("clayton", method="reweighted", d=20).fit(samples)
    tracemalloc.start()
    standard_errors(samples, estimates)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * len(samples.pairs) * samples.n  # One float for each row of each pair.


def test_a_standard_error_does_not_repeat_the_fit(monkeypatch):
    fit = cm.fit(cm.Clayton(2, rotation=90).rvs(200, rng=0), "clayton", rotation=90)
    monkeypatch.setattr("copula_mmd.methods.reweighted.climb", None)
    assert fit.standard_error > 0
