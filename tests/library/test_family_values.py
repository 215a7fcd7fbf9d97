"""The families against pyvinecopulib, high-precision arithmetic and closed forms."""

import csv
from pathlib import Path

import mpmath
import numpy as np
import pytest
import pyvinecopulib as pv

import copula_mmd as cm
from copula_mmd.errors import InputError
from copula_mmd.models import COPULAS, Clayton, Frank, Gaussian, Gumbel, Plackett, Student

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


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize(
    "member",
    [
        *(cm.BB1(0.7, 1.8), cm.BB1(0, 2), cm.BB6(1.6, 2.2), cm.BB7(2.4, 1.3), cm.BB7(2, 0)),
        *(cm.BB8(4, 0.7), cm.BB8(2, 1), cm.Tawn(3, 0.3, 0.9), cm.Tawn(1.5, 1, 0.4)),
    ],
    ids=repr,
)
def test_several_parameters_agree_with_pyvinecopulib(member, rotation):
    ours = type(member)(**member.parameters, rotation=rotation)
    theirs, u = cm.to_pyvinecopulib(ours), np.random.default_rng(0).uniform(0.01, 0.99, (200, 2))
    assert ours.tau == pytest.approx(theirs.tau, abs=1e-7)
    for function in ("cdf", "pdf", "hfunc1", "hfunc2", "hinv1", "hinv2"):
        expected = getattr(theirs, function)(u)
        np.testing.assert_allclose(getattr(ours, function)(u), expected, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize(
    ("copula", "same"),
    [
        (cm.BB1(3, 1), Clayton(3)),
        (cm.BB1(0, 3), Gumbel(3)),
        (cm.BB6(3, 1), cm.Joe(3)),
        (cm.BB6(1, 3), Gumbel(3)),
        (cm.BB7(3, 0), cm.Joe(3)),
        (cm.BB7(1, 3), Clayton(3)),
        (cm.BB8(3, 1), cm.Joe(3)),
        (cm.BB8(5e11, 1e-11), Frank(5)),
        (cm.BB8(3, 0), cm.Independence()),
        (cm.Tawn(3, 1, 1), Gumbel(3)),
        (cm.Tawn(3, 0, 0.5), cm.Independence()),
        (cm.Independence(), Gaussian(0)),
    ],
    ids=repr,
)
def test_the_faces_are_the_simpler_families(copula, same):
    u = np.random.default_rng(0).random((50, 2))
    for function in ("cdf", "pdf", "hfunc1", "hinv2"):
        np.testing.assert_allclose(
            getattr(copula, function)(u), getattr(same, function)(u), rtol=1e-9
        )
    assert copula.tau == pytest.approx(same.tau, abs=1e-9)
    assert copula.tail_dependence == pytest.approx(same.tail_dependence, abs=1e-9)


def test_tawn_tends_to_the_tau_of_marshall_and_olkin():
    assert cm.Tawn(1e10, 0.3, 0.8).tau == pytest.approx(0.24 / (1.1 - 0.24), abs=1e-8)


def test_independence_has_any_dimension():
    copula = cm.Independence(d=4)
    assert copula.cdf([0.5, 0.5, 0.2, 1]) == pytest.approx(0.05)
    assert copula.rvs(7, rng=0).shape == (7, 4)
    assert copula.pair(0, 3) == cm.Independence() == cm.Independence.from_tau(0)
    assert cm.to_pyvinecopulib(cm.Independence()).family == pv.BicopFamily.indep


@pytest.mark.parametrize(
    ("cls", "tau", "options"),
    [
        (cm.BB1, 0.5, {"delta": 2}),
        (cm.BB1, 0.999, {"delta": 1.2}),
        (cm.BB6, 0.6, {"delta": 1.5}),
        (cm.BB7, -0.7, {"delta": 1, "rotation": 90}),
        (cm.BB8, 0.9, {"delta": 0.001}),
        (cm.BB8, 0, {"delta": 0.5}),
        (cm.Tawn, 0.39, {"psi1": 0.4, "psi2": 1}),
        (cm.BB1, 0.7, {"theta": 1}),
    ],
)
def test_from_tau_solves_for_the_parameter_left_out(cls, tau, options):
    copula = cls.from_tau(tau, **options)
    assert copula.tau == pytest.approx(tau, abs=1e-10)
    assert all(getattr(copula, name) == value for name, value in options.items())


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
        (lambda: Clayton(2, rotation=90).pair(1, 0), "i < j"),
        (lambda: Clayton(2).rvs(-1), "sample size"),
        (lambda: cm.BB1(1, 0.5), r"delta of bb1 must be a number in \[1, inf\)"),
        (lambda: cm.BB1(1, 2, d=3), "bivariate"),
        (lambda: cm.BB1.from_tau(0.5), "needs delta="),
        (lambda: cm.BB1.from_tau(0.5, gamma=1), "no parameter 'gamma'"),
        (lambda: cm.BB1.from_tau(0.2, delta=2), "with delta = 2.*runs from 0.5 to 1"),
        (lambda: cm.BB1.from_tau(-0.7, delta=2), "use rotation 90 or 270"),
        (lambda: cm.Tawn.from_tau(0.5, psi1=0.4, psi2=1), "runs from 0 to 0.4"),
        (lambda: cm.Independence.from_tau(0.1), "cannot have tau"),
        (lambda: cm.Independence(rotation=90), "takes no rotation"),
        (lambda: cm.to_pyvinecopulib(cm.BB6(2, 9)), "delta from 1 to 8"),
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
