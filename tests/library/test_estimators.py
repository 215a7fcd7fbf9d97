import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from copula_mmd.data.gaps import with_gaps
from copula_mmd.data.samples import Samples
from copula_mmd.families.rotation import tau_sign
from copula_mmd.inference.covariance import standard_errors
from copula_mmd.kernels import Kernel
from copula_mmd.methods import METHODS, Estimator, Model
from copula_mmd.methods.brent import minimise, scan_points
from copula_mmd.methods.cml.likelihood import likelihood
from copula_mmd.mmd.embedding import mmd_squared
from copula_mmd.mmd.solvers import noisy_gradient
from copula_mmd.mmd.tables import table_for
from copula_mmd.models import COPULAS, Clayton, Gaussian, Student

BY_TAU = {name: cls for name, cls in COPULAS.items() if Model.resolve(name).is_indexed_by_tau}
MODELS = [
    (name, method)
    for name, cls in BY_TAU.items()
    for method, needs in METHODS.items()
    if method != "joint-mmd" and (cls.family.has_density or not needs.needs_density)
    if (name, method) != ("student", "irho")
]
every_model = pytest.mark.parametrize(("family", "method"), MODELS)


def draw(copula, n, replicates=1, seed=0, outliers=0):
    x = copula.rvs(n * replicates, rng=seed).reshape(replicates, n, -1).copy()
    corner = np.random.default_rng(seed).random((replicates, outliers, 2))
    x[:, :outliers, :2] = [0, 0.999] + corner / 1000
    return x


@every_model
def test_recovers_tau_at_every_rotation(family, method):
    cls = COPULAS[family]
    for rotation in cls.family.rotations:
        tau = -0.45 if cls.family.two_sided else 0.45 * tau_sign(rotation)
        estimator = Estimator.resolve(family, method=method, rotation=rotation)
        estimates = estimator.fit(Samples.ranked(draw(cls.from_tau(tau, rotation=rotation), 6000)))
        assert estimates.copula().tau == pytest.approx(tau, abs=0.03)
        assert not estimates.boundary.any()


@every_model
def test_a_fit_ignores_its_batch_and_its_row_order(family, method):
    x = draw(COPULAS[family].from_tau(0.3), 150, 9, outliers=5).round(2)
    estimator = Estimator.resolve(family, method=method)
    together = estimator.fit(Samples.ranked(x)).tau
    for part in (slice(0, 1), slice(4, 7)):
        np.testing.assert_array_equal(estimator.fit(Samples.ranked(x[part])).tau, together[part])
    np.testing.assert_allclose(estimator.fit(Samples.ranked(x[:, ::-1])).tau, together, atol=1e-6)


@every_model
def test_perfect_dependence_is_a_boundary_and_a_constant_column_fails_alone(family, method):
    line = np.arange(30.0)
    x = np.array([np.c_[line, line], np.c_[line, 0 * line], np.c_[line, -line]])
    estimator = Estimator.resolve(family, method=method)
    estimates = estimator.fit(Samples.ranked(x))
    np.testing.assert_array_equal(estimates.tau[:, 0], [0.99, np.nan, estimator.model.limits[0]])
    assert estimates.boundary.tolist() == [True, False, True]


@settings(max_examples=120, derandomize=True, deadline=None)
@given(
    st.sampled_from([name for name, method in MODELS if method == "cml"]),
    st.floats(0, 0.97),
    st.sampled_from([8, 30, 200]),
    st.floats(0, 0.3),
    st.integers(0, 999),
)
def test_cml_is_the_global_maximum(family, tau, n, share, seed):
    cls = COPULAS[family]
    samples = Samples.ranked(draw(cls.from_tau(tau), n, seed=seed, outliers=int(share * n)))
    estimator = Estimator.resolve(family, method="cml", df=4 if cls is Student else None)
    taus = np.append(np.linspace(*estimator.model.limits, 500), estimator.fit(samples).tau)
    held = estimator.model.family
    likelihood = held.log_density(held.features(samples.points), held.theta(taus)[:, None]).mean(-1)
    assert likelihood[-1] >= likelihood.max() - 1e-9


@pytest.mark.parametrize("family", ["clayton", "frank", "gumbel"])
@pytest.mark.parametrize("seed", range(3))
def test_cml_is_the_maximum_under_ties(family, seed):
    x = stats.norm.ppf(draw(COPULAS[family].from_tau(0.45), 1000, seed=seed))
    samples, estimator = Samples.ranked(np.round(2 * x)), Estimator.resolve(family, method="cml")
    nearby = estimator.fit(samples).coordinates + np.array([[0], [-1e-5], [1e-5]])
    assert likelihood(samples, estimator.model.family).values(nearby).argmin() == 0


@pytest.mark.parametrize("method", ["mmd", "cml", "itau"])
def test_each_pair_of_a_matrix_is_fitted_as_it_would_be_alone(method):
    """The gaps, the fractional weights and the ties give the pairs batches of every kind."""
    x = draw(Gaussian.from_tau(0.3, d=6), 200)
    x[..., 5] = np.floor(4 * x[..., 5])
    cells = np.ones((6, 200))
    cells[0, :9], cells[1, 9:18], cells[2, 30:40] = 0, 0, 0.6
    samples = with_gaps(Samples.ranked(x), cells)
    together = Estimator.resolve("gaussian", method=method, d=6).fit(samples)
    errors = standard_errors(samples, together)
    for position, pair in enumerate(samples.each_pair()):
        alone = Estimator.resolve("gaussian", method=method).fit(pair)
        assert together.tau[0, position] == pytest.approx(alone.tau.item(), abs=1e-9)
        assert errors[0, position] == pytest.approx(standard_errors(pair, alone).item(), rel=1e-3)


def test_the_search_finds_a_narrow_dip_that_is_not_the_scans_best():
    def two_dips(which, x):
        return -np.exp(-((x - 0.7) ** 2) / 0.1) - 1.5 * np.exp(-((x + 0.53) ** 2) / 0.004)

    scan = scan_points(-0.99, 0.99)
    assert scan[two_dips(None, scan).argmin()] > 0
    assert minimise(two_dips, 1, scan)[0] == pytest.approx(-0.53, abs=1e-6)


def test_student_cml_agrees_with_a_search_on_scipys_density():
    samples = Samples.ranked(draw(Student(0.6, df=5), 500))

    def loss(p):
        x = stats.t.ppf(samples.u[0], p[1])
        joint = stats.multivariate_t.logpdf(x, shape=[[1, p[0]], [p[0], 1]], df=p[1])
        return stats.t.logpdf(x, p[1]).sum() - joint.sum()

    rho, df = optimize.minimize(loss, [0.5, 6], method="Nelder-Mead").x
    estimates = Estimator.resolve("student", method="cml").fit(samples)
    assert estimates.parameters["theta"] == pytest.approx(rho, abs=1e-4)
    assert estimates.parameters["df"] == pytest.approx(df, rel=2e-3)


@pytest.mark.parametrize("df", [3, 8])
def test_student_mmd_recovers_the_degrees_of_freedom(df):
    samples = Samples.ranked(draw(Student(0.5, df=df), 100_000))
    estimates = Estimator.resolve("student").fit(samples)
    assert 1 / estimates.parameters["df"] == pytest.approx(1 / df, abs=0.02)
    fixed = Estimator.resolve("student", df=estimates.parameters["df"].item()).fit(samples)
    assert estimates.tau == pytest.approx(fixed.tau, abs=1e-5)


@pytest.mark.parametrize("family", BY_TAU)
def test_the_papers_gradient_is_unbiased_for_the_tables(family):
    cls, (rng,) = COPULAS[family], np.random.default_rng(0).spawn(1)  # Apart from the data's.
    kernel = Kernel.resolve("gaussian", scale="uniform", gamma=0.25)
    samples = Samples.ranked(draw(cls.from_tau(0.7), 2000, outliers=100))
    model = cls.family.holding(**cls.defaults)
    noisy = [noisy_gradient(model, kernel, samples.points[:, 0], 0.3, rng) for _ in range(100)]
    table = table_for(model, kernel)
    exact = table.series.evaluate(table.criterion(samples), 0.3, order=1).item()
    assert abs(np.mean(noisy) - exact) < 4 * stats.sem(noisy) < abs(exact) / 4


@pytest.mark.parametrize("family", ["gaussian", "marshall-olkin"])
def test_sgd_reaches_the_minimum(family):
    samples = Samples.ranked(draw(COPULAS[family].from_tau(0.6), 500, outliers=25))
    estimator = Estimator.resolve(family, solver="sgd")
    rngs = np.random.default_rng(0).spawn(3)  # One walk ends about 0.01 from the minimum.
    reached = np.mean([estimator.fit(samples, np.array([0.2]), [rng]).tau for rng in rngs], axis=0)
    assert reached == pytest.approx(Estimator.resolve(family).fit(samples).tau, abs=0.02)


@pytest.mark.parametrize("method", ["mmd", "cml", "itau"])
@pytest.mark.parametrize("family", [n for n, c in BY_TAU.items() if c.family.multivariate])
def test_recovers_tau_in_five_dimensions(family, method):
    estimator = Estimator.resolve(family, method=method, d=5)
    estimates = estimator.fit(Samples.ranked(draw(COPULAS[family].from_tau(0.4, d=5), 3000)))
    np.testing.assert_allclose(estimates.copula().tau[0, 1:], 0.4, atol=0.04)


@pytest.mark.parametrize("method", ["mmd", "cml", "itau"])
@pytest.mark.parametrize("family", ["gaussian", "student"])
def test_the_matrix_is_positive_definite_for_degenerate_data(family, method):
    x = np.random.default_rng(0).normal(size=(1, 10, 12))
    x[..., 1], x[..., 2] = x[..., 0], -x[..., 0]
    estimator = Estimator.resolve(family, method=method, d=12)
    estimates = estimator.fit(Samples.ranked(x))
    assert np.linalg.eigvalsh(estimates.copula().theta)[0] > 0
    assert abs(estimates.tau).max() <= 0.99 + 1e-9
    assert estimates.boundary.all()


def test_matrix_cml_agrees_with_a_direct_search():
    matrix = np.array([[1, 0.8, -0.3], [0.8, 1, 0], [-0.3, 0, 1]])
    samples = Samples.ranked(draw(Gaussian(matrix), 60))
    z = stats.norm.ppf(samples.u[0])

    def loss(p):
        cov = [[1, p[0], p[1]], [p[0], 1, p[2]], [p[1], p[2], 1]]
        return -stats.multivariate_normal.logpdf(z, cov=cov).sum()

    estimates = Estimator.resolve("gaussian", method="cml", d=3).fit(samples)
    direct = optimize.minimize(loss, [0.7, -0.2, 0.05], method="Nelder-Mead", tol=1e-7).x
    np.testing.assert_allclose(estimates.parameters["theta"][0], direct, atol=1e-5)


def test_outliers_in_one_pair_of_six_columns_move_likelihood_and_not_mmd():
    samples = Samples.ranked(draw(Gaussian.from_tau(0.5, d=6), 2000, 5, outliers=100))
    mmd, cml = (
        abs(Estimator.resolve("gaussian", method=m, d=6).fit(samples).tau - 0.5).max(axis=1)
        for m in ("mmd", "cml")
    )
    assert mmd.max() < 0.08
    assert cml.min() > 0.2


@pytest.mark.parametrize("d", [10, 20, 21])
def test_heavy_tails_do_not_inflate_a_gaussian_matrix(d):
    samples = Samples.ranked(draw(Student.from_tau(0.25, df=4, d=d), 1500))
    pair = Estimator.resolve("gaussian").fit(samples.pair(0, 1)).tau.item()
    tau = Estimator.resolve("gaussian", d=d).fit(samples).tau
    assert tau[0, 0] == pytest.approx(pair, abs=1e-9)
    endless = Samples.ranked(draw(Student.from_tau(0.25, df=4), 50_000, seed=1))
    limit = Estimator.resolve("gaussian").fit(endless).tau.item()
    assert tau.mean() == pytest.approx(limit, abs=0.035)  # Four Monte Carlo errors.


def test_the_joint_criterion_is_there_on_request():
    samples = Samples.ranked(draw(Gaussian([[1, 0.8, -0.3], [0.8, 1, 0], [-0.3, 0, 1]]), 200))
    estimator = Estimator.resolve("gaussian", method="joint-mmd", d=3)

    def loss(p):
        copula = Gaussian([[1, p[0], p[1]], [p[0], 1, p[2]], [p[1], p[2], 1]])
        return mmd_squared(samples.u[0], copula, gamma=estimator.kernel.gamma)

    direct = optimize.minimize(loss, [0.7, -0.2, 0.05], method="Nelder-Mead", tol=1e-7).x
    np.testing.assert_allclose(estimator.fit(samples).parameters["theta"][0], direct, atol=1e-4)


def test_a_users_kernel_equals_the_built_in_one_that_it_spells():
    samples = Samples.ranked(draw(Clayton(2), 300))
    custom = Estimator.resolve("clayton", kernel=lambda r: np.exp(-abs(r).sum(axis=-1)))
    built_in = Estimator.resolve("clayton", kernel="exp-l1")
    assert custom.fit(samples).tau == pytest.approx(built_in.fit(samples).tau, abs=1e-6)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"family": "gausian"}, "Did you mean 'gaussian'"),
        ({"family": "marshall-olkin", "method": "cml"}, "needs a density"),
        ({"family": "marshall-olkin", "d": 3}, "bivariate"),
        ({"family": "student", "solver": "descent"}, "one parameter"),
        ({"df": 4}, "has no parameter df"),
        ({"gamma": 0}, "gamma must be"),
        ({"d": 101}, "from 2 to 100"),
        ({"kernel": lambda u, v: 1}, "takes one array"),
        ({"kernel": lambda r: np.exp(-(r**2))}, "turned shape"),
        ({"kernel": lambda r: np.exp(-(r[..., 0] ** 2))}, "order of r's entries"),
        ({"kernel": lambda r: 1.0 * (abs(r).sum(axis=-1) < 1)}, "not positive definite"),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        Estimator.resolve(**{"family": "clayton"} | options)
