"""The reweighted fit of a Student matrix, by whole rows with gaps."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtri

import copula_mmd as cm
from copula_mmd.families.student import StudentSlice
from copula_mmd.methods.reweighted.student import Gapped

R = 0.8 ** np.abs(np.subtract.outer(range(6), range(6)))
TRUTH = cm.Student(R, df=6)
CLEAN = ndtri(TRUTH.rvs(800, rng=0))
X, GAPS = CLEAN[:40], np.random.default_rng(0).random((40, 6)) < 0.3


def test_a_row_with_gaps_has_the_density_of_its_other_cells():
    rows = Gapped(X, GAPS, R)
    for x, seen, loss, squares in zip(
        X, ~GAPS, rows.losses(StudentSlice(5)), rows.squared_residuals, strict=True
    ):
        own = R[np.ix_(seen, seen)]
        assert loss == pytest.approx(-stats.multivariate_t(shape=own, df=5).logpdf(x[seen]))
        precision = np.linalg.inv(own)
        assert squares[seen] == pytest.approx((precision @ x[seen]) ** 2 / precision.diagonal())


def test_the_gradient_is_the_slope_of_the_loss():
    family, shares = StudentSlice(5), np.linspace(1, 3, 40) / 80
    step = 1e-6 * np.cos(np.add.outer(range(6), range(6)))
    below, above = (Gapped(X, GAPS, R + side * step).losses(family) @ shares for side in (-1, 1))
    gradient = Gapped(X, GAPS, R).gradient(family, shares)
    assert (above - below) / 2 == pytest.approx(np.vdot(gradient, step), rel=1e-5)


def test_on_clean_rows_it_is_the_likelihood():
    fit, cml = cm.fit(CLEAN, "student"), cm.fit(CLEAN, "student", method="cml")
    assert fit.cell_weights.min() == 1
    assert fit.tau == pytest.approx(cml.tau, abs=1e-3)
    assert fit.df == pytest.approx(cml.df, rel=0.01)
    assert fit.standard_error == pytest.approx(cml.standard_error, rel=0.01)


def test_a_lone_cell_costs_only_itself():
    x, columns = ndtri(cm.Student(R, df=20).rvs(800, rng=0)), np.arange(6)
    # Each cell is large and so is its neighbour, which makes the other sign stand out.
    rows = [j + 6 * (x[j::6, j] * x[j::6, abs(j - 1)]).argmax() for j in columns]
    x[rows, columns] *= -1
    fit = cm.fit(x, "student")
    assert fit.cell_weights[rows].min(axis=1).max() < 0.1
    assert np.sum(fit.cell_weights[rows, columns] < 0.1) >= 5  # A neighbour may take the blame.
    assert np.count_nonzero(fit.cell_weights < 0.5) <= 12
    oracle = cm.fit(np.delete(x, rows, axis=0), "student", method="cml")
    errors = [abs(1 / y.df - 1 / oracle.df) for y in (fit, cm.fit(x, "student", method="cml"))]
    assert errors[0] < errors[1] / 3


def test_heavy_tails_are_no_outliers_to_a_fit_with_light_ones():
    u = cm.Student.from_tau(0.25, df=3, d=12).rvs(600, rng=0)
    fit, cml = cm.fit(u, "student", df=50), cm.fit(u, "student", df=50, method="cml")
    assert np.mean(fit.tau) == pytest.approx(np.mean(cml.tau), abs=0.01)
    assert fit.cell_weights.mean() > 0.99


def test_a_code_widens_only_the_errors_of_its_column_whatever_the_order():
    x = ndtri(TRUTH.rvs(4000, rng=0))
    clean = cm.fit(x, "student", method="cml", serial=False)
    x[:800, 0] = -999
    fit = cm.fit(x, "student", serial=False)
    assert set(range(800)) <= set(fit.suspects)
    assert fit.tau == pytest.approx(clean.tau, abs=0.02)
    assert fit.df == pytest.approx(clean.df, rel=0.1)
    ratios = (fit.standard_error + np.eye(6)) / (clean.standard_error + np.eye(6))
    assert ratios[0, 1:].mean() == pytest.approx(0.8**-0.5, abs=0.05)
    assert ratios[1:, 1:] == pytest.approx(1, abs=0.05)
    backwards = cm.fit(x[::-1], "student", serial=False)
    assert backwards.standard_error == pytest.approx(fit.standard_error, rel=1e-3)


@pytest.mark.parametrize("x", [CLEAN[:5], CLEAN[:8], CLEAN[:100, [0, 1, 2, 0]]], ids=len)
def test_too_few_rows_or_a_repeated_column_still_give_a_matrix(x):
    fit = cm.fit(x, "student")
    assert np.linalg.eigvalsh(fit.theta)[0] > 0
    assert np.isfinite(fit.standard_error).all()
