import dataclasses
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import copula_mmd as cm
from copula_mmd.models import COPULAS

X = cm.Gumbel.from_tau(0.5).rvs(300, rng=0)
WIDE = cm.Gaussian([[1, 0.7, -0.3], [0.7, 1, 0], [-0.3, 0, 1]]).rvs(300, rng=0)


def test_a_fit_imports_nothing_heavy():
    code = """if True:
        import sys, copula_mmd as cm
        assert "numpy" not in sys.modules
        cm.fit(cm.Joe(2).rvs(50, rng=0), "joe").summary()
        heavy = {"pandas", "matplotlib", "pydantic", "scipy.stats", "snakemake"}
        print(heavy & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_family_and_every_listed_name_is_exported():
    assert all(getattr(cm, cls.__name__) is cls for cls in COPULAS.values())
    assert all(callable(getattr(cm, name)) for name in cm.__all__)
    assert {"fit", "Clayton", "__version__"} <= set(dir(cm))
    assert cm.__version__[0].isdigit()
    assert not hasattr(cm, "Gausian")


def test_pseudo_observations_are_average_ranks_and_keep_a_frame():
    data = pd.DataFrame(X.round(1), columns=["a", "b"], index=range(300, 0, -1))
    pd.testing.assert_frame_equal(cm.pseudo_observations(data), data.rank() / 301)
    with pytest.raises(ValueError, match="missing"):
        cm.pseudo_observations([[1, np.nan], [2, 3]])


def test_a_fit_is_frozen_and_owes_nothing_to_later_changes_of_the_data():
    data = X.copy()
    fit = cm.fit(data, "gumbel", rank=False)
    data[:] = 0.5
    assert fit.standard_error == cm.fit(X, "gumbel", rank=False).standard_error
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.tau = 0.1


def test_itau_is_kendalls_tau():
    fit = cm.fit(X, "Gumbel", method="itau")
    tau = stats.kendalltau(*X.T).statistic
    assert (fit.tau, fit.theta) == pytest.approx((tau, 1 / (1 - tau)))
    assert (fit.family, fit.status, fit.df, fit.weights) == ("gumbel", "ok", None, None)


def test_the_kernel_options_reach_the_criterion():
    options = {"kernel": "inv-l1", "scale": "uniform", "gamma": 0.5, "alpha": 2}
    fit, u = cm.fit(X, "frank", **options), cm.pseudo_observations(X)
    near = [cm.Frank.from_tau(fit.tau + step) for step in (-0.003, 0, 0.003)]
    assert np.argmin([cm.mmd_squared(u, copula, **options) for copula in near]) == 1


def test_a_kernel_function_equals_its_namesake():
    own = cm.fit(X, "gumbel", kernel=lambda r: np.exp(-(r**2).sum(axis=-1)), scale="uniform")
    assert own.tau == pytest.approx(cm.fit(X, "gumbel", scale="uniform").tau, abs=1e-4)


def test_start_and_rng_reach_the_solvers():
    far = cm.fit(X, "gaussian", solver="descent", gamma=0.3, start=-0.9)
    assert far.tau < cm.fit(X, "gaussian", solver="descent", gamma=0.3).tau - 0.1
    first, again, other = (
        cm.fit(X[:20], "gaussian", solver="sgd", rng=x).tau for x in (None, None, 1)
    )
    assert first == again != other
    with pytest.raises(ValueError, match="start must be"):
        cm.fit(X, "gaussian", solver="descent", start=2)


def test_theta_intervals_increase_under_a_rotation():
    fit = cm.fit(X * [-1, 1], "gumbel", rotation=90)
    low, high = fit.confidence_interval(0.9)
    assert fit.confidence_interval()[0] < low < fit.tau < high < 0
    assert fit.confidence_interval(0.9, parameter="theta") == pytest.approx(
        (1 / (1 + high), 1 / (1 + low))
    )
    assert fit.confidence_interval().note is None


def test_resampling_repeats_unless_the_seed_changes():
    fit = cm.fit(X, "gumbel")
    first, again, other = (
        fit.confidence_interval(method="bootstrap", resamples=39, rng=x) for x in (None, None, 1)
    )
    assert first == again != other


@pytest.mark.parametrize("family", ["gaussian", "clayton"])
@pytest.mark.filterwarnings("ignore:Columns 0 and 2 have negative dependence")
def test_more_columns_give_matrices(family):
    fit = cm.fit(WIDE, family, method="itau")
    low, high = fit.confidence_interval()
    apart = ~np.eye(3, dtype=bool)
    assert fit.tau == pytest.approx(fit.copula.tau)
    assert ((low < fit.tau) & (fit.tau < high) & (fit.standard_error > 0))[apart].all()
    assert not fit.standard_error.diagonal().any()
    assert np.shape(fit.confidence_interval(parameter="theta").low) == np.shape(fit.theta)
    assert "300 rows of 3 columns" in fit.summary()


def test_weights_line_up_with_the_rows_as_given():
    data = pd.DataFrame(X, index=[f"r{i}" for i in range(300)], copy=True)
    data.iloc[0, 0] = np.nan
    data.iloc[1:16] = [0, 1] + 0.001 * X[1:16]
    weights = cm.fit(data, "gumbel", method="reweighted", nan_policy="omit").weights
    assert weights.index.equals(data.index)
    assert np.isnan(weights["r0"])
    assert weights["r1":"r15"].max() < 0.5 < weights["r16":].median()


@pytest.mark.parametrize(
    ("family", "options", "method"),
    [
        ("gaussian", {}, "reweighted"),
        ("bb1", {"rng": 3}, "reweighted"),
        ("marshall-olkin", {}, "mmd"),
        ("gaussian", {"kernel": "gaussian"}, "mmd"),
        ("gaussian", {"scale": "normal"}, "mmd"),
        ("gaussian", {"gamma": 0.8}, "mmd"),
        ("gaussian", {"alpha": 1.0}, "mmd"),
        ("gaussian", {"solver": "global"}, "mmd"),
        ("gaussian", {"start": 0.0}, "mmd"),
        ("gaussian", {"gamma": 0.5, "method": "reweighted"}, "reweighted"),
    ],
)
def test_the_papers_estimator_stays_where_its_options_are_named(family, options, method):
    assert cm.fit(X, family, **options).method == method


def test_displays_show_the_numbers_and_keep_names_as_text():
    fit = cm.fit(pd.DataFrame(X, columns=["<b>$x$", "y\x1b[2J"]), "student", df=5)
    for shown in (fit.summary(), fit._repr_html_()):
        for number in (fit.tau, fit.theta, fit.standard_error, *fit.confidence_interval()):
            assert f"{number:.4f}" in shown
        assert "5.00, as given" in shown
    assert "&lt;b&gt;$x$" in fit._repr_html_()
    assert "\x1b" not in fit.summary()
    assert repr(fit) == f"<Fit of student by reweighted: tau={fit.tau:.4f}, n=300, ok>"


@pytest.mark.parametrize(
    "copula",
    [cm.Gaussian(-0.6), cm.Student(0.4, df=5.5), cm.Frank(-4), cm.Frank(0), cm.Clayton(0)]
    + [cls(2.5, rotation=r) for cls in (cm.Clayton, cm.Gumbel, cm.Joe) for r in (0, 90, 180, 270)],
    ids=repr,
)
def test_pyvinecopulib_gets_the_same_density(copula):
    assert cm.to_pyvinecopulib(copula).pdf(X) == pytest.approx(copula.pdf(X), rel=1e-6)


def test_what_pyvinecopulib_lacks_is_refused():
    assert cm.fit(X, "joe").to_pyvinecopulib().tau == pytest.approx(cm.fit(X, "joe").tau)
    for copula, message in [
        (cm.MarshallOlkin(0.5), "no marshall-olkin"),
        (cm.Frank(50), "theta from -35 to 35"),
        (cm.Joe(2, d=3), "bivariate"),
    ]:
        with pytest.raises(cm.NotApplicable, match=message):
            cm.to_pyvinecopulib(copula)


def test_columns_name_the_pairs_and_the_printed_matrices():
    fit = cm.fit(pd.DataFrame(WIDE, columns=["rain", "flow", "heat"]), "student")
    assert fit.pair("heat", "rain") == fit.copula.pair("rain", "heat") == fit.copula.pair(0, 2)
    assert fit.tau["heat", "rain"] == fit.tau[0, 2] == pytest.approx(fit.pair(0, 2).tau)
    for matrix in fit.tau, fit.theta.round(2), 2 * fit.standard_error, *fit.confidence_interval():
        assert str(matrix).split()[:4] == ["rain", "flow", "heat", "rain"]
    assert type(fit.tau[::-1]) is np.ndarray
    assert "rain" not in str(np.sort(fit.tau))
    with pytest.raises(cm.InputError, match="'snow' must name one"):
        fit.pair("snow", "rain")


def test_a_matrix_has_a_covariance_and_an_interval_for_df():
    fit = cm.fit(cm.Student(0.5, df=3, d=3).rvs(1000, rng=0), "student", method="mmd")
    slope = np.pi / 2 * np.cos(np.pi / 2 * fit.tau[0, 2])
    assert fit.covariance.shape == (4, 4)
    assert fit.covariance["0, 2", "0, 2"] == pytest.approx((slope * fit.standard_error[0, 2]) ** 2)
    ends = fit.confidence_interval(0.8, parameter="df")
    resampled = fit.confidence_interval(0.8, parameter="df", method="bootstrap", resamples=300)
    assert ends == pytest.approx(resampled, rel=0.06)
