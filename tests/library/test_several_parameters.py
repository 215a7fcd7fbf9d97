"""Families that τ does not index: none, or several, parameters, and users' own."""

import numpy as np
import pytest
import pyvinecopulib as pv
from matplotlib import pyplot
from scipy import optimize, stats

import copula_mmd as cm
from copula_mmd.data.samples import Samples
from copula_mmd.inference.covariance import covariance
from copula_mmd.methods import Estimator
from copula_mmd.methods.box import Quadratic, minimise_in_box, start_points

COPULAS = [
    cm.BB1(0.8, 1.5),
    cm.BB6(1.5, 1.5),
    cm.BB7(1.8, 1.2),
    cm.BB8(4, 0.8),
    cm.Tawn(3, 0.4, 0.9),
]
every_copula = pytest.mark.parametrize("copula", COPULAS, ids=repr)
FGM = cm.define_family(
    "fgm",
    cdf=lambda u, v, theta: u * v * (1 + theta * (1 - u) * (1 - v)),
    parameters={"theta": (-1, 1)},
)


def brute_force_mmd(u):
    """MMD² less a constant, from the copula's mass on a fine grid, with no splines."""
    edges = np.linspace(-5, 5, 101)
    centres, z = (edges[1:] + edges[:-1]) / 2, stats.norm.ppf(u)
    corners = stats.norm.cdf(np.stack(np.meshgrid(edges, edges, indexing="ij"), axis=-1))

    def kernel(x, y, grids):
        """Narrowed by the variance that moving to a cell's centre adds (Sheppard)."""
        width = 0.8**2 - grids * 2 * 0.1**2 / 12
        return np.exp(-((x[:, None] - y) ** 2) / width) * np.sqrt(0.8**2 / width)

    gram = kernel(centres, centres, 2)
    data = kernel(centres, z[:, 0], 1) @ kernel(z[:, 1], centres, 1) / len(u)

    def loss(copula):
        mass = np.diff(np.diff(copula.cdf(corners), axis=0), axis=1)
        return np.vdot(mass, gram @ mass @ gram - 2 * data)

    return loss


@pytest.mark.parametrize("outliers", [0, 40])
@every_copula
def test_mmd_is_the_brute_force_minimiser(copula, outliers):
    x = copula.rvs(500, rng=0)
    x[:outliers] = [0.1, 0.8] + x[:outliers] / 20
    cls, loss = type(copula), brute_force_mmd(cm.pseudo_observations(x))
    fit = cm.fit(x, cls, method="mmd")

    def at(coordinates):
        return loss(cls(*cls.family.at(np.asarray(coordinates))))

    points = start_points(cls.family.search, 4).reshape(-1, len(fit.parameters))
    options = {"method": "L-BFGS-B", "bounds": cls.family.search, "tol": 1e-12}
    best = optimize.minimize(at, min(points, key=at), **options)
    assert loss(fit.copula) < best.fun + 1e-8
    assert fit.tau == pytest.approx(cls(*cls.family.at(best.x)).tau, abs=1e-3)


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@every_copula
def test_cml_is_at_least_as_likely_as_pyvinecopulibs(copula, rotation):
    rotated = type(copula)(**copula.parameters, rotation=rotation)
    u = cm.pseudo_observations(rotated.rvs(800, rng=1))
    fit, theirs = (
        cm.fit(u, type(copula), method="cml", rotation=rotation),
        cm.to_pyvinecopulib(rotated),
    )
    theirs.fit(u, controls=pv.FitControlsBicop(parametric_method="mle"))
    assert fit.log_likelihood == pytest.approx(fit.to_pyvinecopulib().loglik(u), rel=1e-6)
    assert fit.log_likelihood >= theirs.loglik(u) - 1e-4
    assert fit.aic == pytest.approx(2 * len(copula.parameters) - 2 * fit.log_likelihood)


@pytest.mark.parametrize("method", ["mmd", "cml"])
@pytest.mark.parametrize("copula", [cm.BB1(0.8, 1.5), cm.Student(0.6, df=4)], ids=repr)
def test_the_covariance_is_that_of_the_estimates(copula, method):
    samples = Samples.ranked(copula.rvs(400 * 1000, rng=0).reshape(400, 1000, 2))
    estimates = Estimator.resolve(type(copula), method=method).fit(samples)
    stated = np.median(covariance(samples.take(slice(100)), estimates.take(slice(100))), axis=0)
    seen = np.cov(estimates.coordinates.T)
    scale = np.sqrt(np.outer(seen.diagonal(), seen.diagonal()))
    np.testing.assert_allclose(stated / scale, seen / scale, atol=0.3)


@pytest.mark.parametrize(("family", "name"), [("bb1", "delta"), ("student", "df")])
def test_any_parameter_has_intervals_that_agree(family, name):
    fit = cm.fit(cm.BB1(0.8, 1.5).rvs(10_000, rng=0), family, method="mmd")
    low, high = fit.confidence_interval(0.8, parameter=name)
    resampled = fit.confidence_interval(0.8, parameter=name, method="bootstrap", resamples=400)
    assert low < fit.parameters[name] < high
    assert resampled == pytest.approx((low, high), abs=0.15 * (high - low))
    assert (high - low) / 2 == pytest.approx(1.28 * np.sqrt(fit.covariance[name, name]), rel=0.1)


def test_a_held_parameter_has_no_variance_and_no_interval():
    fit = cm.fit(cm.Student(0.5).rvs(300, rng=0), "student", df=5)
    assert fit.covariance[0, 0] > 0 == fit.covariance[1, 1]
    with pytest.raises(cm.NotApplicable, match="given and not estimated"):
        fit.confidence_interval(parameter="df")


@pytest.mark.parametrize("method", ["mmd", "cml", "reweighted"])
@every_copula
@pytest.mark.parametrize("truth", [cm.Independence(), cm.Gaussian(-0.6), cm.Gaussian(0.9999)])
@pytest.mark.filterwarnings("ignore:The data have negative dependence")
def test_data_at_the_edge_of_the_family_still_give_intervals(copula, method, truth):
    fit = cm.fit(truth.rvs(800, rng=0), type(copula), method=method)
    assert fit.tau == pytest.approx(max(truth.tau, 0), abs=0.1)
    for name, value in {"tau": fit.tau, **fit.parameters}.items():
        low, high = fit.confidence_interval(parameter=name)
        assert low <= value + 1e-9
        assert value <= high + 1e-9


def test_the_search_follows_a_bent_valley_to_the_face_of_the_box():
    def quadratic(x):
        return Quadratic(optimize.rosen(x), optimize.rosen_der(x), optimize.rosen_hess(x))

    box = ((-2.0, 0.5), (-1.0, 3.0))
    lattice = start_points(box, 4)
    found = minimise_in_box(quadratic, box, lattice, optimize.rosen(np.moveaxis(lattice, -1, 0)))
    np.testing.assert_allclose(found, [0.5, 0.25], atol=1e-6)


@pytest.mark.parametrize("criterion", ["mmd", "aic"])
@pytest.mark.parametrize(
    "copula", [cm.Tawn(4, 0.4, 0.95, rotation=90), cm.BB7(2.5, 2), cm.Gumbel(2)], ids=repr
)
def test_selection_pays_for_parameters_only_where_they_are_needed(copula, criterion):
    families = ["gaussian", "gumbel", "clayton", "bb7", "tawn", "independence"]
    samples = (copula.rvs(2000, rng=seed) for seed in range(5))
    chosen = [cm.select(x, families, criterion=criterion).best.family for x in samples]
    assert chosen.count(copula.family.name) >= 4


def test_independence_wins_on_most_independent_samples():
    samples = np.random.default_rng(0).random((20, 300, 2))
    chosen = [cm.select(x, ["independence", "gaussian", "gumbel"]).best for x in samples]
    fits = [fit for fit in chosen if fit.family == "independence"]
    assert len(fits) >= 15
    assert (fits[0].tau, fits[0].parameters, fits[0].aic, fits[0].theta) == (0, {}, 0, None)
    assert np.ptp(fits[0].confidence_interval()) == pytest.approx(0.15, abs=0.03)


@pytest.mark.parametrize("method", ["mmd", "itau"])
def test_a_users_cdf_is_enough_to_fit(method):
    fit = cm.fit(FGM(0.6).rvs(20_000, rng=0), FGM, method=method)
    low, high = fit.confidence_interval(0.999, parameter="theta")
    assert low < 0.6 < high
    assert fit.standard_error == pytest.approx(2 / 3 / np.sqrt(20_000), rel=0.2)  # Kendall's own.
    assert fit.tau == pytest.approx(2 * fit.theta / 9, abs=1e-6)
    strong = cm.fit(cm.Gaussian(0.8).rvs(500, rng=0), FGM, method=method)
    assert (strong.theta, strong.status) == (1, "boundary")


def test_it_fits_as_the_built_in_family_with_that_cdf_does():
    def cdf(u, v, theta):
        return np.exp(-(((-np.log(u)) ** theta + (-np.log(v)) ** theta) ** (1 / theta)))

    own = cm.define_family("gumbel", cdf=cdf, parameters={"theta": (1, 20)})
    x = cm.Clayton(2).rvs(500, rng=0)
    fit, built_in = cm.fit(x, own), cm.fit(x, "gumbel", gamma=0.8)
    assert fit.tau == pytest.approx(built_in.tau, abs=2e-5)
    assert fit.standard_error == pytest.approx(built_in.standard_error, rel=2e-3)
    with pytest.raises(cm.NotApplicable, match="needs a density"):
        cm.fit(x, own, method="cml")


def test_a_singular_family_with_no_symmetry_is_fitted_from_its_cdf():
    def cdf(u, v, a, b):
        return np.minimum(u ** (1 - a) * v, u * v ** (1 - b))

    own = cm.define_family("shocks", cdf=cdf, parameters={"a": (0, 1), "b": (0, 1)})
    r, s, t = np.random.default_rng(0).random((3, 20_000))
    x = np.maximum([r ** (1 / 0.7), s ** (1 / 0.2)], [t ** (1 / 0.3), t ** (1 / 0.8)]).T
    assert cm.fit(x, own).parameters == pytest.approx({"a": 0.3, "b": 0.8}, abs=0.04)


@pytest.mark.parametrize("family", ["tawn", "independence", FGM])
def test_everything_that_a_fit_offers_works_and_is_saved(family):
    fit = cm.fit(cm.Tawn(2, 0.5, 0.9).rvs(200, rng=0), family)
    assert 0 < fit.goodness_of_fit(resamples=3).p_value <= 1
    assert np.isfinite(fit.outlier_scores).all()
    for plot in (fit.plot, fit.plot_criterion):
        axes = plot()
        assert axes.lines
        pyplot.close(axes.figure)
    loaded = cm.Fit.from_json(fit.to_json(), family=type(fit.copula))
    assert loaded.copula == fit.copula
    assert fit.summary().startswith(loaded.summary())  # The rest needs the data.
    assert loaded.to_json() == fit.to_json()


def test_a_saved_fit_of_a_users_family_asks_for_it():
    with pytest.raises(cm.InputError, match="pass it as family="):
        cm.Fit.from_json(cm.fit(FGM(0.5).rvs(50, rng=0), FGM).to_json())


def test_a_curvature_half_the_true_one_does_not_stall_the_search():
    """Newton's step then lands almost on the mirror image of its start."""
    box, best = ((0.0, 1.0), (0.0, 1.0)), np.array([0.45, 0.3])

    def quadratic(x):
        return Quadratic(np.sum((x - best) ** 2), 2 * (x - best), 1.001 * np.eye(2))

    lattice = start_points(box, 4)
    values = ((lattice - best) ** 2).sum(axis=-1)
    assert minimise_in_box(quadratic, box, lattice, values) == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize(
    ("copula", "name", "scale"),
    [
        (cm.BB6(1.8, 1.6), "theta", np.log),
        (cm.BB1(0.8, 1.5), "theta", np.log1p),
        (cm.BB8(4, 0.7), "theta", np.reciprocal),
        (cm.BB8(4, 0.7), "delta", lambda delta: np.log(1.05 - delta)),
        (cm.Student(0.6, df=4), "df", np.reciprocal),
    ],
)
def test_an_interval_is_symmetric_on_its_parameters_scale(copula, name, scale):
    fit = cm.fit(copula.rvs(5000, rng=0), type(copula))
    low, high = fit.confidence_interval(parameter=name)
    assert (scale(low) + scale(high)) / 2 == pytest.approx(scale(fit.parameters[name]))
    k = list(fit.parameters).index(name)
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(fit.covariance[k, k]), rel=0.15)
