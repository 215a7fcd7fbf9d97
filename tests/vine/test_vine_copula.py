"""A vine against the Gaussian copula's closed forms, and against pyvinecopulib's own pairs."""

import pickle
from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr, ndtri

import copula_mmd as cm
from copula_mmd.models import copula_class
from copula_mmd.models.conditional import Condition, dependence_of
from copula_mmd.models.conditional.pair import log_density_of_scores
from copula_mmd.vine.export import SHARED, is_exportable

R = np.array([[1, 0.6, 0.5, 0.2], [0.6, 1, 0.7, 0.1], [0.5, 0.7, 1, -0.3], [0.2, 0.1, -0.3, 1]])


def gaussian_edge(i, j, *given):
    precision = np.linalg.inv(R[np.ix_([i, j, *given], [i, j, *given])])
    partial = -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])
    return i, j, given, cm.Gaussian(partial)


def conditional_normal(points):
    """The mean and the covariance of all the scores."""
    known = list(points)
    slopes = R[:, known] @ np.linalg.inv(R[np.ix_(known, known)])
    return slopes @ list(points.values()), R - slopes @ R[known]


GAUSSIAN = cm.Vine(
    [
        [gaussian_edge(0, 1), gaussian_edge(2, 1), gaussian_edge(2, 3)],
        [gaussian_edge(0, 2, 1), gaussian_edge(3, 1, 2)],
        [gaussian_edge(0, 3, 1, 2)],
    ]
)
LOPSIDED = cm.Vine(
    [
        [
            (0, 1, (), cm.Tawn(3, 0.4, 0.9, rotation=90)),
            (2, 1, (), cm.Clayton(2, rotation=270)),
            (1, 3, (), cm.Tawn(2.5, 0.9, 0.5)),
            (4, 3, (), cm.BB1(0.5, 1.5, rotation=90)),
        ],
        [
            (0, 2, (1,), cm.Gumbel(1.5, rotation=90)),
            (3, 2, (1,), cm.Independence()),
            (1, 4, (3,), cm.Joe(1.6, rotation=270)),
        ],
    ]
)


def test_gaussian_pairs_make_the_gaussian_copula():
    u = np.random.default_rng(0).random((50, 4))
    assert GAUSSIAN.logpdf(u) == pytest.approx(cm.Gaussian(R).logpdf(u), abs=1e-6)
    assert GAUSSIAN.tau == pytest.approx(2 / np.pi * np.arcsin(R), abs=0.005)
    exact = stats.multivariate_normal(cov=R).cdf(ndtri(u[:3]))
    assert GAUSSIAN.cdf(u[:3]) == pytest.approx(exact, abs=0.002)
    order = list(GAUSSIAN.order)
    whitened = np.linalg.solve(np.linalg.cholesky(R[np.ix_(order, order)]), ndtri(u[:, order]).T)
    assert GAUSSIAN.rosenblatt(u)[:, order] == pytest.approx(ndtr(whitened.T), abs=1e-7)


def test_the_export_is_the_same_copula_whichever_way_its_pairs_face():
    exported, w = cm.to_pyvinecopulib(LOPSIDED), np.random.default_rng(0).random((200, 5))
    u = LOPSIDED.inverse_rosenblatt(w)
    assert exported.rosenblatt(u) == pytest.approx(w, abs=1e-6)
    assert exported.logpdf(u) == pytest.approx(LOPSIDED.logpdf(u), abs=1e-6)


@pytest.mark.parametrize("rows", [1, 30, 3000])
def test_pairs_of_one_family_keep_their_own_parameters_and_rotations(rows):
    def edge(j, t):
        pairs = cm.Joe(1.2 + j / 3, rotation=90 * (j // 2)), cm.Student(0.1 * j, df=3 + j)
        return j, j + t + 1, range(j + 1, j + t + 1), pairs[t % 2]

    vine = cm.Vine([edge(j, t) for j in range(8 - t)] for t in range(3))
    exported, w = cm.to_pyvinecopulib(vine), np.random.default_rng(0).uniform(0.01, 0.99, (rows, 9))
    u = vine.inverse_rosenblatt(w)
    assert exported.rosenblatt(u) == pytest.approx(w, abs=1e-6)
    assert vine.rosenblatt(u) == pytest.approx(w, abs=1e-6)
    assert vine.logpdf(u) == pytest.approx(exported.logpdf(u), abs=1e-6)


def test_each_first_edge_is_the_copula_of_its_columns_in_its_order():
    u = LOPSIDED.rvs(4000, rng=0)
    for i, j, _, copula in LOPSIDED.trees[0]:
        assert stats.kstest(copula.hfunc1(u[:, [i, j]]), "uniform").pvalue > 0.001
        assert copula.logpdf(u[:, [i, j]]).mean() > copula.logpdf(u[:, [j, i]]).mean()


@pytest.mark.parametrize("points", [{3: 1.0}, {1: -1.0, 2: 0.5}, {0: 1.5, 3: -1.0}])
def test_draws_given_any_coordinates_have_the_conditional_law(points):
    z = ndtri(GAUSSIAN.rvs(20_000, rng=0, given={j: ndtr(x) for j, x in points.items()}))
    mean, covariance = conditional_normal(points)
    assert z.mean(axis=0) == pytest.approx(mean, abs=0.04)
    assert np.cov(z.T) == pytest.approx(covariance, abs=0.05)


def test_chances_given_distant_points_are_right_within_their_error():
    points = {0: 1.5, 3: -1.0}
    mean, covariance = conditional_normal(points)
    chance = GAUSSIAN.dependence.chance(Condition(points, {1: (2.0, np.inf)}))
    exact = stats.norm(mean[1], np.sqrt(covariance[1, 1])).sf(2)
    assert abs(chance - exact) < 4 * chance.standard_error < 0.1 * exact


def test_a_rare_event_is_right_in_relative_terms():
    chance = GAUSSIAN.dependence.chance(Condition({}, {0: (-np.inf, -4.5), 2: (-np.inf, -4.5)}))
    assert chance == pytest.approx(cm.Gaussian(0.5).cdf(ndtr([-4.5, -4.5])), rel=0.05)


@pytest.mark.parametrize("z", [-12.0, -9.0, 9.0, 12.0, 25.0])
def test_either_far_tail_has_the_conditional_law(z):
    dependence, given = GAUSSIAN.dependence, Condition({1: z})
    mean, covariance = conditional_normal(given.points)
    drawn = dependence.sample(10_000, np.random.default_rng(0), given)
    assert drawn.mean(axis=1) == pytest.approx(mean, abs=0.04)
    assert np.cov(drawn) == pytest.approx(covariance, abs=0.05)
    assert dependence.quantile(2, 0.0, given) == pytest.approx(mean[2], abs=1e-6)


def test_a_far_point_weighs_a_draw_by_its_exact_density():
    z = np.array(list(product([-12.0, 0.5, 9.0], repeat=2)))
    exact = stats.multivariate_normal(cov=R[:2, :2]).logpdf(z) - stats.norm.logpdf(z).sum(axis=1)
    assert log_density_of_scores(cm.Gaussian(R[0, 1]), z.T) == pytest.approx(exact)


@pytest.mark.parametrize("name", ["clayton", "gumbel", "joe", "student", "frank"])
@pytest.mark.parametrize("span", [(9.0, np.inf), (-np.inf, -9.0)])
def test_a_far_chance_is_that_of_its_pair(name, span):
    pair, event = copula_class(name).from_tau(0.5), Condition({}, {0: span, 1: span})
    chance = cm.Vine([[(0, 1, (), pair), (1, 2, (), pair)]]).dependence.chance(event)
    assert chance / dependence_of(pair).chance(event) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("name", [name for name in SHARED if name != "independence"])
def test_a_pair_that_is_exportable_is_the_same_in_pyvinecopulib(name):
    """At the ends and inside of each family's search."""
    cls, u = copula_class(name), np.random.default_rng(0).uniform(0.01, 0.99, (20, 2))
    sides = (low + (high - low) * np.array([0, 1e-3, 0.4, 1]) for low, high in cls.family.search)
    members = [cls(*np.round(cls.family.at(np.array(x)), 12)) for x in product(*sides)]
    exportable = list(filter(is_exportable, members))
    assert exportable == members if name in ("gaussian", "student") else exportable
    for copula in exportable:
        assert cm.to_pyvinecopulib(copula).hfunc1(u) == pytest.approx(copula.hfunc1(u), abs=1e-5)


def test_a_pair_beyond_pyvinecopulibs_range_is_not_exportable():
    assert not any(map(is_exportable, [cm.BB8(9, 0.5), cm.Frank(-36), cm.BB7(2, 0.001)]))


def test_a_truncated_vine_given_spans_matches_its_own_counted_draws():
    z = ndtri(LOPSIDED.rvs(30_000, rng=1).T)
    given = Condition({}, {0: (0.0, np.inf), 4: (-np.inf, 0.5)})
    inside = (z[0] > 0) & (z[4] <= 0.5)
    assert LOPSIDED.dependence.chance(given) == pytest.approx(inside.mean(), abs=0.012)
    drawn = LOPSIDED.dependence.sample(5000, np.random.default_rng(0), given)
    assert drawn.mean(axis=1) == pytest.approx(z[:, inside].mean(axis=1), abs=0.07)


def test_a_vine_can_be_pickled():
    copied, u = pickle.loads(pickle.dumps(LOPSIDED)), np.full(5, 0.3)
    assert copied == LOPSIDED != GAUSSIAN
    assert copied.logpdf(u) == LOPSIDED.logpdf(u)


def edges(*positions):
    return [(i, j, given, cm.Frank(2)) for i, j, *given in positions]


@pytest.mark.parametrize(
    "trees",
    [
        [],
        [edges((0, 1), (1, 2), (2, 0))],
        [edges((0, 1), (1, 0))],
        [edges((0, 1), (1, 5))],
        [edges((0, 1), (1, 2)), edges((0, 1, 2))],
        [edges((0, 1), (1, 2), (2, 3)), edges((0, 2, 1), (0, 3, 2))],
        [[(0, 1, (), cm.MarshallOlkin(0.5))]],
        [[(0, 1)]],
    ],
)
def test_what_is_no_vine_is_refused(trees):
    with pytest.raises(cm.InputError):
        cm.Vine(trees)
