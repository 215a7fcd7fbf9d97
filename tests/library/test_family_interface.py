"""What every `Family` must satisfy, all over its search box. A new family needs no edit here."""

import copy
import inspect
import pickle

import numpy as np
import pytest
from scipy import stats

import copula_mmd as cm
from copula_mmd.families import TauFamily
from copula_mmd.families.checks import check_symmetries, spread_over
from copula_mmd.families.tawn import TawnFamily
from copula_mmd.models import COPULAS, copula_of

FAMILIES = [cls.family for cls in COPULAS.values()] + [
    cm.Student.family.holding(df=3),
    cm.Student.family.holding(theta=0.4),
    cm.BB8.family.holding(delta=0.6),
    cm.BB8.family.holding(theta=4),
    cm.Tawn.family.holding(psi1=0.4),
]
every_family = pytest.mark.parametrize("family", FAMILIES, ids=repr)
AXIS = np.array([1e-9, 1e-4, 0.03, 0.3, 0.5, 0.81, 0.999, 1 - 1e-9])
EVEN = np.linspace(0.01, 0.99, 7)
SQUARE = np.stack(np.meshgrid(AXIS, AXIS, indexing="ij"))
INNER = np.random.default_rng(0).uniform(0.05, 0.95, (30, 2))


def moderate(family, rotation=0):
    """A member well inside the box, with unequal coordinates."""
    low, high = np.reshape(family.search, (-1, 2)).T
    shares = np.array([0.7 if family.two_sided else 0.4, 0.55, 0.85])[: len(low)]
    return copula_of(family, family.at(low + shares * (high - low)), rotation=rotation)


@every_family
def test_declared_symmetries_hold(family):
    check_symmetries(family)


@pytest.mark.parametrize("symmetry", ["exchangeable", "two_sided"])
def test_a_false_symmetry_is_found(symmetry):
    claims = {symmetry: True, "search": ((0, 0.9), (0, 1), (0, 1))}
    family = type("Wrong", (TawnFamily,), claims | {"at": lambda _, x: (2 + x[0], x[1], x[2])})()
    with pytest.raises(cm.InputError, match=f"declared {symmetry.replace('_', '-')}"):
        check_symmetries(family)


@every_family
def test_the_whole_box_is_sound(family):
    error = 1e-6 if family.name in ("gaussian", "student") else 1e-14
    for x in spread_over(family, 8):
        p = family.at(x)
        copula = copula_of(family, p)
        np.testing.assert_allclose(family.coordinates(*p), x, atol=1e-9)
        c = family.cdf(SQUARE, *p)
        np.testing.assert_allclose(c[-1], AXIS, atol=2e-9)
        np.testing.assert_allclose(c[:, -1], AXIS, atol=2e-9)
        assert np.diff(np.diff(c, axis=0), axis=1).min() > -1e-12
        np.testing.assert_allclose(family.cdf_grid(AXIS, AXIS[1:], *p), c[:, 1:], atol=error)
        np.testing.assert_allclose(
            family.cdf_grid(EVEN, EVEN, *p), family.pair_cdf(EVEN[:, None], EVEN, *p), atol=error
        )
        if family.has_density:
            assert np.isfinite(family.log_density(family.features(SQUARE), *p)).all()
        assert abs(copula.tau) <= 1


@pytest.mark.parametrize("cls", [cls for cls in COPULAS.values() if cls.family.parameters])
def test_the_box_runs_from_no_dependence_to_nearly_perfect(cls):
    taus = np.abs(cls.family.tau(*cls.family.at(spread_over(cls.family, 0).T)))
    assert taus.max() > 0.975
    assert cls.family.two_sided or taus.min() < 1e-12


@pytest.mark.parametrize("family", [f for f in FAMILIES if f.parameters], ids=repr)
def test_methods_broadcast_over_the_parameters(family):
    x = spread_over(family, 4)[-6:].T.reshape(-1, 2, 3)
    u, v = INNER.T
    methods = [
        lambda *p: family.cdf(INNER.T, *p),
        *(lambda *p, f=f: f(u, v, *p) for f in (family.h1, family.h2)),
        *(lambda *p, f=f: f(u, v, *p) for f in (family.h1_inverse, family.h2_inverse)),
        family.tau,
        lambda *p: family.tail_dependence(*p)[0],
        lambda *p: family.tail_dependence(*p)[1],
    ]
    if family.has_density:
        methods.append(lambda *p: family.log_density(family.features(INNER.T), *p))
    one = family.at(x[:, 1, 2])
    for method in methods:
        together = method(*family.at(x[..., None]))
        assert together.shape[:2] == (2, 3)
        np.testing.assert_allclose(together[1, 2], method(*one), rtol=1e-11)
    grids = family.cdf_grid(u, v[:7], *family.at(x))
    assert grids.shape == (2, 3, 30, 7)
    np.testing.assert_allclose(grids[1, 2], family.cdf_grid(u, v[:7], *one), rtol=1e-11)
    np.testing.assert_allclose(family.coordinates(*family.at(x)), x, atol=1e-9)


@pytest.mark.parametrize(
    "copula", [moderate(family, turn) for family in FAMILIES for turn in family.rotations], ids=repr
)
def test_the_functions_and_the_draws_describe_one_copula(copula):
    (u, w), along_u, along_v = INNER.T, np.array([1e-6, 0]), np.array([0, 1e-6])

    def slope(function, step):
        return (function(INNER + step) - function(INNER - step)) / 2e-6

    np.testing.assert_allclose(copula.hfunc1(INNER), slope(copula.cdf, along_u), atol=1e-7)
    np.testing.assert_allclose(copula.hfunc2(INNER), slope(copula.cdf, along_v), atol=1e-7)
    if copula.family.has_density:
        np.testing.assert_allclose(copula.pdf(INNER), slope(copula.hfunc1, along_v), atol=1e-6)
        np.testing.assert_allclose(copula.hfunc1(np.c_[u, copula.hinv1(INNER)]), w, atol=1e-9)
        np.testing.assert_allclose(copula.hfunc2(np.c_[copula.hinv2(INNER), w]), u, atol=1e-9)
    draws, expected = copula.rvs(8000, rng=1), copula.cdf(INNER)
    shares = (draws[:, None] <= INNER).all(axis=-1).mean(axis=0)
    assert (abs(shares - expected) < 4.5 * np.sqrt((expected + 1e-3) / 8000)).all()
    assert stats.kendalltau(*draws.T).statistic == pytest.approx(copula.tau, abs=0.03)
    t = 2.0**-40
    tails = copula.cdf([t, t]) / t, (2 * t - 1 + copula.cdf([1 - t, 1 - t])) / t
    assert copula.tail_dependence == pytest.approx(tails, abs=5e-3)


@pytest.mark.parametrize("cls", [cls for cls in COPULAS.values() if len(cls.family.search) > 1])
def test_the_corners_of_the_box_can_be_drawn_and_asked_anywhere(cls):
    edges = [0, 1e-300, 1e-17, 0.3, 1 - 1e-16, 1]
    u = np.array([(a, b) for a in edges for b in edges])
    for x in spread_over(cls.family, 0):
        copula = cls(*cls.family.at(x), rotation=cls.family.rotations[-1])
        for function in (copula.cdf, copula.hfunc1, copula.hfunc2, copula.hinv1, copula.hinv2):
            assert ((function(u) >= 0) & (function(u) <= 1)).all()
        assert np.isfinite(copula.logpdf(u)).all()
        draws = copula.rvs(3000, rng=0)
        assert stats.kendalltau(*draws.T).statistic == pytest.approx(copula.tau, abs=0.05)
        assert stats.kstest(draws[:, 1], "uniform").pvalue > 1e-4


@every_family
def test_copulas_and_families_are_values(family):
    copula = moderate(family)
    for value in (copula, family):
        for twin in (pickle.loads(pickle.dumps(value)), copy.deepcopy(value)):
            assert twin == value
            assert hash(twin) == hash(value)
    assert eval(f"cm.{copula!r}") == copula
    assert list(inspect.signature(type(copula)).parameters) == [*copula.parameters, "rotation", "d"]
    with pytest.raises(AttributeError, match="cannot be changed"):
        copula.theta = 2


def test_holding():
    tawn, student = cm.Tawn.family, cm.Student.family
    held = tawn.holding(psi2=1, psi1=0.5)
    assert (held.name, list(held.parameters), held.held) == (
        "tawn",
        ["theta"],
        {"psi1": 0.5, "psi2": 1},
    )
    assert len({held, tawn.holding(psi1=0.5).holding(psi2=1.0)}) == 1
    assert len({held, tawn, tawn.holding(psi1=1, psi2=0.5)}) == 3
    assert tawn.holding() is tawn
    assert isinstance(student.holding(df=4), TauFamily)
    assert student.holding(df=4) == student.holding(df=4.0) != student.holding(df=5)
    assert student.holding(df=4).holding(theta=0.5) == student.holding(theta=0.5, df=4)
    assert student.holding(df=4).holding(theta=0.5).tau() == pytest.approx(1 / 3)
    assert not student.holding(theta=0.5).two_sided


def test_a_subclass_registers_nothing():
    class Mine(cm.Copula):
        family = type("MyFamily", (type(cm.Joe.family),), {"name": "gumbel"})()

    assert COPULAS["gumbel"] is cm.Gumbel
    assert Mine(2) != cm.Gumbel(2)
