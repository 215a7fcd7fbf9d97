"""Tied data: the model is rounded as the data are."""

import numpy as np
import pytest
import pyvinecopulib as pv
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import copula_mmd as cm
from copula_mmd.data.samples import Samples
from copula_mmd.inference.covariance import standard_errors
from copula_mmd.methods import Estimator
from copula_mmd.methods.cml.likelihood import likelihood

METHODS = ("mmd", "cml", "itau", "reweighted")
ROUNDINGS = {
    "zeros": lambda u: np.maximum(u, 0.6),
    "a cap on one column": lambda u: np.minimum(u, [0.7, 1]),
    "four uneven levels": lambda u: np.digitize(u, [0.1, 0.5, 0.93]),
    "binary": lambda u: u > [0.5, 0.8],
    "binary and untied": lambda u: np.stack([u[..., 0] > 0.3, u[..., 1]], axis=-1),
}


def even_sample(copula, size=2**13):
    """Points with next to no sampling noise, in random order, so that a bias stands out."""
    lattice = stats.qmc.Sobol(2, seed=0).random(size)
    rows = np.column_stack([lattice[:, 0], copula.hinv1(lattice)])
    return np.random.default_rng(0).permutation(rows)


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "copula",
    [cm.Clayton(2), cm.Gumbel(4, rotation=180), cm.Gaussian(-0.6), cm.Joe(2, rotation=90)],
    ids=repr,
)
def test_ties_leave_no_bias(copula, method, rounding):
    x = ROUNDINGS[rounding](even_sample(copula))
    if copula.tau > 0.7 and rounding == "binary":  # Else one cell is nearly empty.
        x = even_sample(copula) > [0.5, 0.6]
    fit = cm.fit(x, type(copula), method=method, rotation=copula.rotation)
    assert fit.tau == pytest.approx(copula.tau, abs=0.01)
    assert not fit.warnings


@pytest.mark.parametrize(
    ("copula", "options"),
    [
        (cm.MarshallOlkin(0.6), {}),
        (cm.Student(0.7, df=4), {"method": "mmd"}),
        (cm.Student(0.7, df=4), {"method": "reweighted"}),
        (cm.Student(0.7, df=4), {"method": "cml"}),
        (cm.BB1(0.8, 1.5), {"method": "mmd"}),
        (cm.BB1(0.8, 1.5), {"method": "reweighted"}),
        (cm.Tawn(3, 0.5, 0.9), {"method": "cml"}),
        (cm.Clayton(2), {"kernel": "exp-l2", "scale": "uniform"}),
        (cm.Clayton(2), {"solver": "descent", "start": 0.4}),
    ],
    ids=repr,
)
def test_nor_in_other_families_kernels_and_solvers(copula, options):
    fit = cm.fit(np.maximum(even_sample(copula, 2**12), 0.3), type(copula), **options)
    assert fit.tau == pytest.approx(copula.tau, abs=0.01)
    assert fit.parameters == pytest.approx(copula.parameters, rel=0.1)


def test_sgd_rounds_its_draws():
    x = np.floor(3 * even_sample(cm.Gaussian.from_tau(0.5), 2**8))
    walks = [cm.fit(x, "gaussian", solver="sgd", rng=seed).tau for seed in range(4)]
    assert np.mean(walks) == pytest.approx(cm.fit(x, "gaussian", method="mmd").tau, abs=0.02)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("copula", [cm.Clayton(2, d=4), cm.Gaussian.from_tau(0.5, d=4)], ids=repr)
def test_nor_in_more_columns_of_which_some_are_tied(copula, method):
    x = copula.rvs(20_000, rng=0)
    x[:, 0], x[:, 1] = np.maximum(x[:, 0], 0.6), x[:, 1] > 0.4
    fit = cm.fit(x, type(copula), method=method)
    apart = ~np.eye(4, dtype=bool)
    assert (abs(fit.tau - 0.5) < 4 * fit.standard_error)[apart].all()
    assert fit.standard_error.max() < 0.01


@pytest.mark.parametrize("levels", [3, 40, 400])
@pytest.mark.parametrize("family", ["gaussian", "clayton", "frank"])
def test_cml_is_pyvinecopulibs_discrete_likelihood(family, levels):
    u = cm.Gaussian(0.8).rvs(1000, rng=0)
    x = np.floor(levels * np.maximum(u, 0.1))
    ends = (
        np.hstack([stats.rankdata(x, "max", axis=0), stats.rankdata(x, "min", axis=0) - 1]) / 1000
    )
    fit = cm.fit(x, family, method="cml")

    def log_likelihood(theta):
        kind = getattr(pv.BicopFamily, family)
        return pv.Bicop(kind, parameters=np.array([[theta]]), var_types=["d", "d"]).loglik(ends)

    bounds = 0.9 * fit.theta, min(1.1 * fit.theta, 0.99 if family == "gaussian" else 30)
    best = optimize.minimize_scalar(lambda theta: -log_likelihood(theta), bounds=bounds)
    assert fit.theta == pytest.approx(best.x, rel=3e-3)
    assert fit.log_likelihood == pytest.approx(-best.fun, rel=3e-3)


def test_a_rectangle_far_from_the_ridge_keeps_its_tiny_mass():
    x = np.floor(50 * cm.Gaussian(0.97).rvs(2000, rng=0))
    x[0] = 0, 49
    fit = cm.fit(x, "gaussian", method="itau")
    cells, counts = np.unique(x, axis=0, return_counts=True)
    low, high = (np.mean(side(x[:, None], cells), axis=0) for side in (np.less, np.less_equal))
    mirrored = cm.Gaussian(-fit.theta)  # Whose cdf is small, and so exact, in that corner.

    def mass(a, b):
        if a[1] - b[0] > 0.5:
            return mirrored.cdf([b[0], 1 - a[1]])
        return fit.copula.cdf([a, b]).sum() - fit.copula.cdf([[a[0], b[1]], [b[0], a[1]]]).sum()

    masses = np.array(list(map(mass, low, high)))
    assert masses.min() < 1e-40
    expected = counts @ np.log(masses / (high - low).prod(axis=1))
    assert fit.log_likelihood == pytest.approx(expected, abs=1)


def test_mmd_minimises_the_distance_between_the_two_tables():
    x = np.digitize(cm.Gumbel(2).rvs(500, rng=0), [0.3, 0.6, 0.9])
    shares = stats.contingency.crosstab(*x.T).count / 500
    u, v = (np.append(0, shares.sum(axis=axis).cumsum()).clip(0, 1) for axis in (1, 0))
    centres = np.stack(np.meshgrid(u[1:] + u[:-1], v[1:] + v[:-1], indexing="ij"), -1) / 2
    z = stats.norm.ppf(centres.reshape(-1, 2))
    gram = np.exp(-((z[:, None] - z) ** 2).sum(axis=-1) / 0.8**2)

    def squared(tau):
        cdf = cm.Frank.from_tau(tau).cdf(np.stack(np.meshgrid(u, v, indexing="ij"), -1))
        excess = (np.diff(np.diff(cdf, axis=0), axis=1) - shares).ravel()
        return excess @ gram @ excess

    best = optimize.minimize_scalar(squared, bounds=(0.1, 0.9), options={"xatol": 1e-7})
    fit = cm.fit(x, "frank", method="mmd")
    assert fit.tau == pytest.approx(best.x, abs=1e-4)
    assert fit.goodness_of_fit(resamples=1).statistic == pytest.approx(500 * best.fun, rel=5e-3)


@pytest.mark.parametrize("method", METHODS)
def test_the_standard_error_is_the_jackknifes_even_for_a_wrong_family(method):
    # Reweighting would take a corner that the family lacks for a cluster, which counts as known.
    family = "gumbel" if method == "reweighted" else "gaussian"
    # The columns' cuts differ, since the jackknife is erratic where two shares nearly coincide.
    x = np.digitize(cm.Gumbel(2).rvs(3000, rng=0) + np.array([0, 0.05]), [0.3, 0.6, 0.9])
    _, first, counts = np.unique(x, axis=0, return_index=True, return_counts=True)
    taus = np.array([cm.fit(np.delete(x, i, 0), family, method=method).tau for i in first])
    jackknife = np.sqrt(counts @ (taus - counts @ taus / 3000) ** 2)
    assert cm.fit(x, family, method=method).standard_error == pytest.approx(jackknife, rel=0.02)


@pytest.mark.parametrize("method", ["mmd", "cml"])
def test_standard_errors_match_the_spread_with_zeros(method):
    x = np.maximum(cm.Clayton(2).rvs(300 * 200, rng=0), 0.4).reshape(200, 300, 2)
    samples = Samples.ranked(x)
    estimates = Estimator.resolve("clayton", method=method).fit(samples)
    ratio = np.median(standard_errors(samples, estimates)) / estimates.tau.std()
    assert ratio == pytest.approx(1, abs=3 / np.sqrt(2 * 200))


def test_the_bootstrap_agrees_with_the_formula():
    fit = cm.fit(np.maximum(cm.Gumbel(2).rvs(1000, rng=0), 0.6), "gumbel", method="itau")
    resampled = fit.confidence_interval(0.8, method="bootstrap", resamples=400)
    assert resampled == pytest.approx(fit.confidence_interval(0.8), abs=0.005)


@pytest.mark.parametrize("criterion", ["mmd", "aic", "reweighted"])
def test_selection_finds_the_family_behind_the_ties(criterion):
    x = np.floor(6 * even_sample(cm.Gumbel(2), 2**11))
    families = ["gaussian", "clayton", "gumbel", "frank", "bb1"]
    best = cm.select(x, families, criterion=criterion).best
    assert (best.family, best.rotation) == ("gumbel", 0)


def test_average_ranks_are_there_on_request():
    x = np.maximum(even_sample(cm.Clayton(2), 2**11), 0.6)
    u = stats.rankdata(x, axis=0) / (len(x) + 1)
    fits = {m: cm.fit(x, "clayton", method=m, ties="average") for m in ("cml", "itau")}
    best = optimize.minimize_scalar(lambda t: -cm.Clayton(t).logpdf(u).sum(), bounds=(0.1, 9))
    assert fits["cml"].theta == pytest.approx(best.x, abs=1e-4)
    assert fits["itau"].tau == pytest.approx(stats.kendalltau(*x.T).statistic)


@pytest.mark.parametrize("method", METHODS)
def test_a_few_ties_change_next_to_nothing(method):
    # Ties move reweighted from points to bins, and the two differ by about 2.5/n.
    x = even_sample(cm.Gumbel(3), 2**13 if method == "reweighted" else 2**12)
    for tied in x.round(3), np.maximum(x, 0.01):
        fits = [cm.fit(y, "gumbel", method=method) for y in (x, tied)]
        assert fits[1].tau == pytest.approx(fits[0].tau, abs=2e-3)
        assert fits[1].standard_error == pytest.approx(fits[0].standard_error, rel=0.05)


def test_rounded_uniforms_are_ranked_but_a_code_among_given_ones_is_not():
    u = even_sample(cm.Clayton(2), 2**11)
    assert cm.fit(np.maximum(u, 0.6), "clayton", rank=False).tau == pytest.approx(0.5, abs=0.02)
    u[:200] = 0, 1
    assert not cm.fit(u, "clayton", rank=False).result.dataset.samples.is_ranked


@pytest.mark.parametrize("method", METHODS)
def test_events_that_never_coincide_only_bound_tau(method):
    x = np.random.default_rng(0).permutation([[1, 0]] * 30 + [[0, 1]] * 40 + [[0, 0]] * 930)
    with pytest.warns(cm.CopulaWarning, match="tau cannot be identified for columns 0 and 1"):
        fit = cm.fit(x, "gaussian", method=method)
    low, high = fit.confidence_interval()

    def chance_of_none(tau):
        return (1 - cm.Gaussian.from_tau(tau).cdf([0.03, 0.04])) ** 1000

    assert low == -0.99
    assert chance_of_none(high) == pytest.approx(0.05, rel=0.05)
    assert chance_of_none(fit.tau) == pytest.approx(0.5, rel=0.05)


@pytest.mark.parametrize("family", ["gaussian", "clayton", "frank"])
@pytest.mark.parametrize("events", [1, 5])
def test_events_too_rare_to_coincide_show_no_dependence(family, events):
    x = np.random.default_rng(0).permutation([[1, 0], [0, 1]] * events + [[0, 0]] * 3000)
    with pytest.warns(cm.CopulaWarning):
        fit = cm.fit(x, family)
    assert fit.tau == 0
    assert fit.confidence_interval().high > 0.7


@pytest.mark.parametrize("method", ["mmd", "cml"])
def test_such_a_table_bounds_a_family_of_several_parameters_too(method):
    """BB1 holds Gumbel and Clayton, so its interval holds theirs, up to its lattice."""
    x = np.random.default_rng(0).permutation([[1, 1]] * 5 + [[0, 1]] * 10 + [[0, 0]] * 185)
    with pytest.warns(cm.CopulaWarning, match="tau cannot be identified"):
        bb1, gumbel = (cm.fit(x, family, method=method) for family in ("bb1", "gumbel"))
    assert bb1.confidence_interval().low == pytest.approx(
        gumbel.confidence_interval().low, abs=0.03
    )
    assert bb1.standard_error == pytest.approx(gumbel.standard_error, rel=0.1)
    assert bb1.confidence_interval(parameter="theta") == pytest.approx((0, 98))


def test_binary_columns_cannot_give_a_second_parameter():
    x = even_sample(cm.Student(0.7, df=4)) > [0.5, 0.8]
    with pytest.warns(cm.CopulaWarning, match="cannot identify df"):
        assert cm.fit(x, "student").theta == pytest.approx(0.7, abs=0.01)
    with pytest.warns(cm.CopulaWarning, match="parameters cannot be identified"):
        cm.fit(x, "bb1")
    assert "cannot tell families apart" in cm.select(x).summary()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.sampled_from(["gaussian", "clayton", "frank", "joe", "plackett"]),
    st.sampled_from(METHODS),
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 6)), min_size=4, max_size=40),
)
@pytest.mark.filterwarnings("ignore::copula_mmd.CopulaWarning")
def test_any_small_table_gives_an_interval_that_ignores_the_order(family, method, rows):
    x = np.array([*rows, (0, 1), (1, 0)])
    fit, backwards = (cm.fit(y, family, method=method, serial=False) for y in (x, x[::-1]))
    low, high = fit.confidence_interval()
    assert -0.99 <= low <= fit.tau <= high <= 0.99
    assert backwards.tau == pytest.approx(fit.tau, abs=1e-5)


@pytest.mark.parametrize("family", ["gaussian", "clayton", "frank"])
@pytest.mark.parametrize("mirrored", [0, 10, 90])
def test_cml_finds_the_global_maximum_of_tied_data(family, mirrored):
    z = stats.norm.ppf(cm.Gaussian.from_tau(0.9).rvs(200, rng=0))
    z[:mirrored, 0] *= -1
    samples = Samples.ranked(np.round(2 * z)[None])
    estimates = Estimator.resolve(family, method="cml").fit(samples)
    loss = likelihood(samples, estimates.model.family)
    on_grid = loss.values(np.linspace(*estimates.model.limits, 60)[:, None])
    assert loss.values(estimates.coordinates)[0] <= on_grid.min() + 1e-9
