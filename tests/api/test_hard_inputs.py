"""The kinds of input on which other copula libraries were reported to fail."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import pyvinecopulib as pv
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import copula_mmd as cm
from copula_mmd.methods import Model
from copula_mmd.models import COPULAS

METHODS = ["mmd", "cml", "itau", "reweighted"]
X = cm.Gumbel.from_tau(0.5).rvs(200, rng=0)


def frame(**changes):
    return pd.DataFrame(X, columns=["rain", "flow"], index=range(1000, 1200)).assign(**changes)


def with_one(value):
    return [*X[:7, 1], value, *X[8:, 1]]


@pytest.mark.parametrize("name", [x for x in COPULAS if Model.resolve(x).is_indexed_by_tau])
@pytest.mark.parametrize("tau", [0, 1e-12, 0.99])
def test_extreme_parameters_near_corners_stay_finite(name, tau):
    copula, edge = COPULAS[name].from_tau(tau), [1e-12, 1e-6, 0.5, 1 - 1e-6, 1 - 1e-12]
    u = np.stack(np.meshgrid(edge, edge), axis=-1).reshape(-1, 2)
    assert np.isfinite(copula.cdf(u)).all()
    assert not copula.family.has_density or np.isfinite(copula.logpdf(u)).all()


def test_frank_and_gumbel_at_their_ends():
    assert cm.Frank.from_tau(0.966).theta == pytest.approx(115.978, abs=1e-3)
    assert cm.Gumbel(1).pdf(X) == pytest.approx(1)
    negative = cm.Frank(-8).rvs(2000, rng=1)
    for method in METHODS:
        assert cm.fit(negative, "frank", method=method).theta == pytest.approx(-8, abs=0.8)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (frame(flow=3.0), "'flow' is constant"),
        (np.c_[X, np.ones(200)], "Column 2 is constant"),
        (frame().head(4), "Too few rows: columns 'rain', 'flow' have 4"),
        (frame().head(0), "Too few rows"),
        (frame()[["rain"]], "only one column, 'rain'"),
        (frame()["rain"], "only one column"),
        (X[:, 0], "only one column"),
        (X.T, "200 columns.*transpose"),
        ([], "no values"),
        (None, "not a NoneType"),
        ("data.csv", "not a str"),
        (X[None], r"shape \(1, 200, 2\)"),
        ([[1, 2], [3]], "differ in length"),
        (frame(flow=with_one("high")), "'flow' is not numeric: it holds text, 'high'"),
        ([[1.5, "a"]] * 9, "Column 1 is not numeric"),
        (frame(day=pd.Timestamp("2020-01-01")), "'day' is not numeric: it holds a Timestamp"),
        (X + 1j, "complex"),
        (frame(flow=with_one(-np.inf)), "'flow' has an infinite value in row 1007"),
        (frame(flow=with_one(np.nan)), "'flow' has a missing value .* row 1007.*omit"),
        (frame(flow=np.nan), "'flow' has only missing values"),
        (np.broadcast_to(0.0, (10**8, 2)), "limit is 100,000,000"),
    ],
)
def test_bad_data_are_refused_with_the_column_and_the_cause(data, message):
    with pytest.raises(ValueError, match=message):
        cm.fit(data, "gumbel")


@pytest.mark.parametrize(
    "data",
    [
        frame(flow=with_one(np.nan)),
        frame(flow=pd.array(with_one(None), "Float64")),
        frame(flow=np.array(with_one(None), object)),
        np.ma.masked_equal(X, X[7, 1]),
    ],
)
def test_missing_rows_can_be_omitted(data):
    fit = cm.fit(data, "gumbel", nan_policy="omit")
    assert (fit.n, fit.omitted) == (199, 1)
    assert fit.tau == cm.fit(np.delete(X, 7, axis=0), "gumbel").tau


def test_omitting_does_not_excuse_infinity_or_too_few_rows():
    with pytest.raises(ValueError, match="infinite"):
        cm.fit(frame(flow=with_one(np.inf)), "gumbel", nan_policy="omit")
    with pytest.raises(ValueError, match="have 3 with two values"):
        cm.fit(frame(flow=[1, 2, 3] + [np.nan] * 197), "gumbel", nan_policy="omit")


@pytest.mark.parametrize(
    "data",
    [
        X.tolist(),
        frame().to_dict("list"),
        pa.table(frame().to_dict("list")),
        frame().map(Decimal),
        X.astype(np.float32),
        stats.rankdata(X, axis=0).astype(np.int64) + 2**60,
    ],
)
def test_any_kind_of_table_gives_the_same_fit(data):
    assert cm.fit(data, "gumbel").tau == cm.fit(X, "gumbel").tau


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("family", "rotation", "sign"),
    [("gaussian", 0, 1), ("frank", 0, -1), ("student", 0, -1), ("clayton", 0, 1), ("joe", 90, -1)],
)
def test_identical_or_reversed_columns_are_at_the_boundary(family, rotation, sign, method):
    fit = cm.fit(X[:40, :1] * [1, sign], family, rotation=rotation, method=method)
    assert (fit.status, fit.tau) == ("boundary", pytest.approx(0.99 * sign))
    assert "move as one" in fit.summary()
    assert "perfect" in fit.confidence_interval().note
    assert cm.Fit.from_json(fit.to_json()).status == "boundary"


@pytest.mark.parametrize("method", ["mmd", "cml", "itau"])
def test_a_repeated_column_among_many_is_at_the_boundary(method):
    fit = cm.fit(X[:, [0, 1, 0]], "gaussian", method=method)
    assert fit.status == "boundary"
    assert np.linalg.eigvalsh(fit.theta)[0] > 0


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("family", ["clayton", "gumbel", "joe"])
@pytest.mark.parametrize("rotation", [90, 270])
def test_negative_dependence_names_the_rotation_to_use(family, rotation, method):
    data = COPULAS[family].from_tau(-0.5, rotation=rotation).rvs(600, rng=2)
    with pytest.warns(cm.CopulaWarning, match=f"Use rotation={rotation},") as caught:
        fit = cm.fit(data, family, method=method)
    assert (fit.status, fit.tau) == ("boundary", 0)
    assert caught[0].filename == __file__


def test_a_needless_rotation_and_many_columns_get_their_own_advice():
    with pytest.warns(cm.CopulaWarning, match="positive dependence.*Use rotation=0,"):
        cm.fit(X, "gumbel", rotation=90)
    with pytest.warns(cm.CopulaWarning, match="use the gaussian or the student"):
        cm.fit(cm.Gaussian(-0.4, d=3).rvs(300, rng=0), "frank")


@pytest.mark.parametrize("method", ["asymptotic", "bootstrap", "subsampling"])
def test_an_interval_across_a_change_of_sign_reaches_the_boundary(method):
    samples = cm.Clayton.from_tau(0.05).rvs(100 * 200, rng=0).reshape(200, 100, 2)
    fits = (cm.fit(x, "clayton") for x in samples)
    fit = next(fit for fit in fits if 0 < fit.tau < fit.standard_error)
    low, high = interval = fit.confidence_interval(method=method, resamples=199)
    assert low == 0 < fit.tau + fit.standard_error / 2 < high
    assert "independence" in interval.note
    assert fit.confidence_interval(method=method, resamples=199, parameter="theta").low == 0


@pytest.mark.parametrize("method", METHODS)
def test_nothing_depends_on_the_order_of_heavily_tied_rows(method):
    def results(data):
        fit = cm.fit(data, "gumbel", method=method)
        return [
            fit.tau,
            fit.standard_error,
            *fit.confidence_interval(method="bootstrap", resamples=19),
            *fit.confidence_interval(method="subsampling", resamples=19),
            fit.goodness_of_fit(resamples=19).p_value,
            *fit.outlier_scores.sort_index(),
        ]

    tied = (frame() * 15).round()
    assert results(tied.sort_values("rain")) == pytest.approx(results(tied), abs=1e-5)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(5, 80), st.sampled_from(METHODS), st.floats(0.1, 30))
def test_an_increasing_transform_changes_nothing(seed, n, method, power):
    u = cm.Frank(3).rvs(n, rng=seed)
    raw = np.c_[-np.log1p(-u[:, 0]), 1e9 * u[:, 1] ** power]
    stretched = (u - u.min(axis=0)) / np.ptp(u, axis=0)  # These hold 0 and 1.
    assert len({cm.fit(x, "frank", method=method).tau for x in (u, raw, stretched)}) == 1


def test_given_uniforms_are_taken_as_they_are():
    reference = pv.Bicop(family=pv.BicopFamily.gumbel)
    reference.fit(X)
    fit = cm.fit(X, "gumbel", method="cml", rank=False)
    assert fit.theta == pytest.approx(reference.parameters.item(), abs=1e-3)
    assert fit.theta != pytest.approx(cm.fit(X, "gumbel", method="cml").theta, abs=1e-3)
    with pytest.raises(ValueError, match=r"'flow' has a value outside \[0, 1\] in row 1007"):
        cm.fit(frame(flow=with_one(1.5)), "gumbel", rank=False)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("family", ["gaussian", "gumbel", "clayton"])
def test_given_uniforms_may_hold_zero_and_one(family, method):
    fit = cm.fit(np.r_[X, [[0, 0], [1, 1]]], family, method=method, rank=False)
    assert np.isfinite([fit.tau, *fit.confidence_interval(), *fit.outlier_scores]).all()


@pytest.mark.parametrize("row", [[0, 0.5], [0, 1], [0, 0], [1, 0.5]])
@pytest.mark.parametrize("family", ["gaussian", "gumbel", "clayton"])
def test_one_given_zero_or_one_does_not_decide_the_likelihood(family, row):
    u = COPULAS[family].from_tau(0.5).rvs(1000, rng=0)
    clean, edged = (cm.fit(x, family, method="cml", rank=False) for x in (u, np.r_[u, [row]]))
    assert edged.tau == pytest.approx(clean.tau, abs=0.03)


def test_given_uniforms_inside_the_square_are_not_moved():
    u = np.r_[X, [[1e-12, 1 - 1e-12], [0, 1]]]
    taken = cm.fit(u, "gumbel", rank=False).result.dataset.samples.u[0]
    assert (taken[:-1] == u[:-1]).all()
    assert 0 < taken[-1, 0] < 1e-12
    assert 1 - 1e-12 < taken[-1, 1] < 1


def test_series_are_paired_by_their_index():
    rain, flow = frame()["rain"], frame()["flow"]
    fit = cm.fit({"rain": rain, "flow": flow.sort_values()}, "gumbel")
    assert fit.tau == cm.fit(X, "gumbel").tau
    assert fit.outlier_scores.index.equals(rain.index)
    with pytest.raises(cm.InputError, match="do not line up"):
        cm.fit({"rain": rain, "flow": X[1:, 1]}, "gumbel")


def test_records_and_masked_columns_are_tables():
    fit = cm.fit(frame().to_records(index=False), "gumbel")
    assert (fit.columns, fit.tau) == (("rain", "flow"), cm.fit(X, "gumbel").tau)
    masked = {"rain": np.ma.masked_array(X[:, 0], np.arange(200) < 3), "flow": X[:, 1]}
    assert cm.fit(masked, "gumbel", nan_policy="omit").tau == cm.fit(X[3:], "gumbel").tau


def test_one_tau_for_all_pairs_warns_of_a_negative_pair():
    x = cm.Gaussian(0.7, d=5).rvs(300, rng=0)
    assert cm.fit(x, "clayton").warnings == ()
    with pytest.warns(cm.CopulaWarning, match=r"Columns \d and 4 have negative dependence"):
        assert cm.fit(x * [1, 1, 1, 1, -1], "clayton").tau[0, 4] > 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: cm.fit(X[:50].T, "gumbel"), "transpose"),
        (lambda fit: cm.fit(X, "gumbel", rank=None), "rank must be True or False"),
        (lambda fit: fit.confidence_interval(method="bootstrap", rng="a"), "rng must be"),
        (lambda fit: fit.confidence_interval(np.array([0.9, 0.95])), "level must be"),
        (lambda fit: fit.plot(pair=1), "pair must be two of the columns"),
    ],
)
def test_a_slip_in_a_call_is_named(call, message):
    with pytest.raises(cm.InputError, match=message):
        call(cm.fit(X, "gumbel"))
