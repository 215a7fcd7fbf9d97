"""The nonparametric copula against pyvinecopulib's `tll`, against quadrature, and in a vine."""

import pickle
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
import pyvinecopulib as pv
from scipy import stats
from scipy.special import ndtr, ndtri

import copula_mmd as cm
from copula_mmd.models import COPULAS
from copula_mmd.models.conditional import Condition, dependence_of

TLL = pv.Bicop(family=pv.BicopFamily.tll)
TLL.fit(cm.Tawn(3, 0.4, 0.9, rotation=90).rvs(300, rng=0))
COPULA = cm.Nonparametric(0.99 * TLL.parameters + 0.01, TLL.npars)
U = np.random.default_rng(0).random((200, 2))
VINE = cm.Vine([[(1, 0, (), COPULA), (1, 2, (), cm.Gumbel(2))], [(0, 2, (1,), COPULA)]])


@pytest.mark.parametrize("function", ["pdf", "cdf", "hfunc1", "hfunc2", "hinv1", "hinv2"])
def test_each_function_is_pyvinecopulibs(function):
    exported = cm.to_pyvinecopulib(COPULA)
    assert exported.family == pv.BicopFamily.tll
    assert getattr(COPULA, function)(U) == pytest.approx(getattr(exported, function)(U), abs=1e-9)
    assert getattr(COPULA, function)(U[0]) == getattr(COPULA, function)(U)[0]


def test_tau_is_the_integral_that_defines_it():
    nodes, weights = np.polynomial.legendre.leggauss(3)  # Exact within each cell.
    knots = COPULA.family.knots
    halves = np.diff(knots)[:, None] / 2
    x, w = (knots[:-1, None] + halves * (nodes + 1)).ravel(), (halves * weights).ravel()
    u = np.stack(np.meshgrid(x, x), axis=-1)
    assert COPULA.tau == pytest.approx(4 * w @ (COPULA.cdf(u) * COPULA.pdf(u)) @ w - 1, abs=1e-12)


def test_draws_have_uniform_margins_and_the_copulas_tau():
    u = COPULA.rvs(20_000, rng=0)
    assert all(stats.kstest(column, "uniform").pvalue > 0.001 for column in u.T)
    assert stats.kendalltau(*u.T).statistic == pytest.approx(COPULA.tau, abs=0.02)


def test_it_is_a_frozen_value_without_parameters():
    named = COPULA.with_columns(["a", "b"])
    copied = pickle.loads(pickle.dumps(named))
    assert (copied, hash(copied), copied.columns) == (COPULA, hash(COPULA), ("a", "b"))
    assert (copied.family.name, copied.parameters) == ("nonparametric", {})
    assert "nonparametric" not in COPULAS
    assert named.pair("b", "a") != COPULA != cm.Independence()
    assert named.pair("b", "a").pdf(U) == pytest.approx(COPULA.pdf(U[:, ::-1]))
    with pytest.raises(FrozenInstanceError):
        copied.effective_parameters = 1
    with pytest.raises(ValueError, match="read-only"):
        copied.grid[0, 0] = 1


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        (np.ones((3, 4)), "square"),
        ([[1.0], [1.0, 1.0]], "square"),
        (1.0, "square"),
        ([[2, 0], [0, 2]], "positive"),
        (np.full((3, 3), np.nan), "positive"),
        ([[1.5, 1.5], [0.5, 0.5]], "uniform"),
    ],
)
def test_a_grid_that_is_no_copula_is_refused(grid, message):
    with pytest.raises(cm.InputError, match=message):
        cm.Nonparametric(grid, 1)


def test_it_is_not_taken_for_independence():
    centre = np.full(2, 0.5)
    assert cm.sup_distance(COPULA, cm.Independence()) >= 0.25 - COPULA.cdf(centre) > 0.03
    draws = COPULA.rvs(40_000, rng=0)
    kernel = np.exp(-((draws - U[:5, None]) ** 2).sum(axis=-1) / 0.3**2)
    found = cm.mean_embedding(COPULA, U[:5], scale="uniform", gamma=0.3)
    assert found == pytest.approx(kernel.mean(axis=1), abs=0.007)
    with pytest.raises(cm.InputError):
        cm.select(U, families=[cm.Nonparametric])


@pytest.mark.parametrize(("first", "second"), [(0, 0), (0, -1), (-1, 0), (-1, -1)])
def test_a_far_corner_has_the_density_of_its_knot(first, second):
    spans = {0: (-np.inf, -9.0), -1: (9.0, np.inf)}
    chance = dependence_of(COPULA).chance(Condition({}, {0: spans[first], 1: spans[second]}))
    assert chance / ndtr(-9) ** 2 == pytest.approx(COPULA.grid[first, second], rel=1e-6)


def test_a_vine_of_nonparametric_pairs_is_pyvinecopulibs():
    exported, w = cm.to_pyvinecopulib(VINE), np.random.default_rng(0).random((200, 3))
    u = VINE.inverse_rosenblatt(w)
    assert VINE.rosenblatt(u) == pytest.approx(w, abs=1e-7)
    assert exported.rosenblatt(u) == pytest.approx(w, abs=1e-6)
    assert exported.logpdf(u) == pytest.approx(VINE.logpdf(u), abs=1e-6)
    assert VINE.pair(0, 1) == COPULA.pair(1, 0)
    drawn = stats.kendalltau(*exported.sample(20_000, seeds=[1])[:, [0, 2]].T).statistic
    assert VINE.tau[0] == pytest.approx([1, COPULA.tau, drawn], abs=0.02)


def test_a_vines_conditional_draws_follow_its_density():
    middle = (np.arange(1000) + 0.5) / 1000
    density = VINE.pdf(np.column_stack([np.full(1000, 0.8), middle, np.full(1000, 0.3)]))
    drawn = VINE.rvs(5000, rng=0, given={0: 0.8, 2: 0.3})[:, 1]
    cdf = density.cumsum() / density.sum()
    assert stats.kstest(drawn, lambda x: np.interp(x, middle + 0.0005, cdf)).pvalue > 0.001


@pytest.mark.parametrize("copula", [COPULA, cm.Vine([[(0, 1, (), COPULA)]])], ids=["pair", "vine"])
def test_a_joint_models_answers_are_the_copulas(copula):
    normal = cm.fit(ndtri(U), "gaussian", method="itau").joint(
        margins=dict.fromkeys([0, 1], stats.norm())
    )
    joint = cm.Joint(copula.with_columns([0, 1]), tuple(normal.margins.values()), False)
    u, v = ndtr([0.5, -0.2])
    assert copula.cdf([u, v]) == COPULA.cdf([u, v])
    assert joint.probability(above={0: 0.5}, below={1: -0.2}) == pytest.approx(
        v - COPULA.cdf([u, v])
    )
    assert joint.quantile(1, 0.9, given={0: 0.5}) == pytest.approx(ndtri(COPULA.hinv1([u, 0.9])))
    drawn = ndtr(joint.rvs(2000, rng=0, given={1: -0.2}))
    assert stats.kstest(COPULA.hfunc2(drawn), "uniform").pvalue > 0.001
