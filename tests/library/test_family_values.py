"""The families against pyvinecopulib, high-precision arithmetic and closed forms."""

import csv
from pathlib import Path

import mpmath
import numpy as np
import pytest
import pyvinecopulib as pv

from copula_mmd.errors import InputError
from copula_mmd.families import COPULAS, Clayton, Frank, Gaussian, Gumbel, Plackett, Student

ROWS = list(
    csv.DictReader((Path(__file__).parents[1] / "reference/family_values.csv").read_text().split())
)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['family']}-{row['theta']}")
def test_reference_values(row):
    copula = COPULAS[row["family"]](float(row["theta"]), rotation=int(row["rotation"]))
    point = [float(row["u"]), float(row["v"])]
    assert copula.cdf(point) == pytest.approx(float(row["cdf"]), rel=1e-6)
    assert copula.pdf(point) == pytest.approx(float(row["pdf"]), rel=1e-6)


@pytest.mark.parametrize(
    ("name", "rotation"),
    [
        (name, rotation)
        for name in ("gaussian", "student", "clayton", "gumbel", "frank", "joe")
        for rotation in COPULAS[name].family.rotations
    ],
)
def test_agrees_with_pyvinecopulib(name, rotation):
    ours = COPULAS[name].from_tau(-0.6 if rotation in (90, 270) else 0.6, rotation=rotation)
    parameters = np.array([[ours.theta], [4.0]] if name == "student" else [[ours.theta]])
    theirs = pv.Bicop(getattr(pv.BicopFamily, name), rotation, parameters)
    u = np.random.default_rng(0).uniform(0.01, 0.99, (200, 2))
    assert ours.tau == pytest.approx(theirs.tau, abs=1e-8)
    for function in ("cdf", "pdf", "hfunc1", "hfunc2", "hinv1", "hinv2"):
        expected = getattr(theirs, function)(u)
        np.testing.assert_allclose(getattr(ours, function)(u), expected, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("rho", [-0.9, 0.1, 0.9998])
def test_gaussian_cdf_keeps_its_digits_in_the_tail(rho):
    x, y = mpmath.mpf(-5), mpmath.mpf("-4.9")
    scale = mpmath.sqrt(1 - mpmath.mpf(rho) ** 2)

    def conditional(t):
        return mpmath.npdf(t) * mpmath.ncdf((y - rho * t) / scale)

    peak = conditional(x)  # The quadrature's tolerance is absolute.
    exact = peak * mpmath.quad(lambda t: conditional(t) / peak, [-12, -7, -6, -5.3, -5.1, -5.02, x])
    point = [float(mpmath.ncdf(x)), float(mpmath.ncdf(y))]
    assert Gaussian(rho).cdf(point) == pytest.approx(float(exact), rel=1e-6, abs=0)


def test_known_parameters():
    assert Frank.from_tau(0.966).theta == pytest.approx(115.978, abs=1e-3)
    assert Frank.from_tau(-0.5).theta == pytest.approx(-5.73628, abs=1e-5)
    assert Gumbel(1).pdf([0.3, 0.9]) == pytest.approx(1, rel=1e-13)
    assert Student(0.3, df=2.5).cdf([0.5, 0.5]) == pytest.approx(1 / 4 + np.arcsin(0.3) / 2 / np.pi)


@pytest.mark.parametrize("theta", [0.2, 3.0, 60.0])
def test_plackett_tau_is_that_of_its_definition(theta):
    nodes, weights = np.polynomial.legendre.leggauss(300)
    u = np.stack(np.meshgrid(nodes, nodes), axis=-1) / 2 + 0.5
    copula = Plackett(theta)
    assert copula.tau == pytest.approx(weights @ (copula.cdf(u) * copula.pdf(u)) @ weights - 1)


def test_numbers_may_come_in_any_real_type():
    copula = Clayton(np.array(5.0), rotation=180.0, d=np.int64(5))
    assert repr(copula) == "Clayton(theta=5.0, rotation=180, d=5)"
    assert copula.rvs(1e3).shape == (1000, 5)
    assert np.isfinite(Clayton(5, d=5).pdf([0] * 5))


def test_a_correlation_matrix_sets_the_dimension():
    matrix = np.array([[1, 0.5, -0.2], [0.5, 1, 0.1], [-0.2, 0.1, 1]])
    copula = Student(matrix, df=6)
    assert copula.d == 3
    assert copula.pair(0, 2) == Student(-0.2, df=6) != Student(-0.2, df=7)
    np.testing.assert_allclose(Student.from_tau(copula.tau, df=6).theta, matrix)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Clayton(-1), r"theta of clayton must be a number in \[0, inf\)"),
        (lambda: Gumbel(np.nan), "not nan"),
        (lambda: Gaussian(1.0), "correlation"),
        (lambda: Gaussian(-0.6, d=3), r"\(-0.5, 1\)"),
        (lambda: Gaussian([[1, 0.9, 0], [0.9, 1, 0.9], [0, 0.9, 1]]), "positive definite"),
        (lambda: Student(0.5, df=0), "df"),
        (lambda: Clayton.from_tau(-0.3), "use rotation 90 or 270"),
        (lambda: Clayton(2, rotation=45), "0, 90, 180 or 270"),
        (lambda: Frank(2, rotation=90), "takes no rotation"),
        (lambda: Frank(-2, d=3), "no negative theta"),
        (lambda: COPULAS["marshall-olkin"](0.5).pdf([0.1, 0.2]), "no density"),
        (lambda: Clayton(2).cdf([[0.5, 1.5]]), "one value is 1.5"),
        (lambda: Clayton(2).cdf([0.1, 0.2, 0.3]), r"shape \(m, 2\)"),
        (lambda: Clayton(2).cdf([["a", "b"]]), "must be numbers"),
        (lambda: Clayton(2, d=4).pair(3, 1), "i < j"),
        (lambda: Clayton(2).rvs(-1), "sample size"),
        (lambda: Clayton(-0.3), "rotation=90 or 270"),
        (lambda: Clayton(2).rvs(5, rng=-1), "rng must be"),
        (lambda: Clayton(2).rvs(5, rng="seed"), "rng must be"),
        (lambda: Clayton(10**400), "over 30 digits"),
        (lambda: Clayton(2, d=10**5000), "over 30 digits"),
        (lambda: Clayton(2, rotation=10**5000), "over 30 digits"),
        (lambda: Clayton.from_tau(0.5, rotation=np.array([0, 90])), "0, 90, 180 or 270"),
        (lambda: Clayton(2).cdf([0.5, 10**400]), "must be numbers"),
        (lambda: Clayton(2).cdf(np.array([0.5, 0.5j])), "must be numbers"),
        (lambda: Gaussian([["1", "a"], ["a", "1"]]), "must hold numbers"),
        (lambda: Gaussian([[1, 0.5], [0.5]]), "must hold numbers"),
        (lambda: Gaussian([[1, np.inf], [np.inf, 1]]), r"in \[-1, 1\]"),
        (lambda: Gaussian(np.eye(101)), "100 rows"),
        (lambda: Student.from_tau([["1", "a"], ["a", "1"]]), "must hold numbers"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
