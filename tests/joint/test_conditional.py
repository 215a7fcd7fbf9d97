"""Chances, quantiles and draws of every kind of copula, against many digits and brute force."""

from itertools import product

import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import log_ndtr, ndtr, ndtri

import copula_mmd as cm
from copula_mmd.models.conditional import Condition, dependence_of

INF = np.inf
FGM = cm.define_family("fgm", cdf=lambda u, v, theta: u * v * (1 + theta * (1 - u) * (1 - v)))
MATRIX = [[1, 0.6, -0.3, 0.2], [0.6, 1, 0.1, 0.4], [-0.3, 0.1, 1, 0.5], [0.2, 0.4, 0.5, 1]]
PAIRS = [
    *(cm.Clayton(2, rotation=rotation) for rotation in (0, 90, 180, 270)),
    *(cm.Tawn(3, 0.4, 0.9, rotation=rotation) for rotation in (0, 90, 270)),
    *(cm.MarshallOlkin(0.6), cm.MarshallOlkin(0.6, rotation=90), cm.Independence(), FGM(0.9)),
    *(cm.Gaussian(-0.6), cm.Student(0.5, 3), cm.Frank(-5), cm.Plackett(8), cm.Joe(2.5)),
    *(cm.BB1(1, 1.5), cm.BB6(1.5, 1.5), cm.BB7(2, 1, rotation=180), cm.BB8(3, 0.7)),
]
ARCHIMEDEAN = [
    family.from_tau(0.5, d=4, rotation=rotation)
    for family in (cm.Clayton, cm.Gumbel, cm.Joe, cm.Frank)
    for rotation in (0, 180)
    if rotation in family.family.rotations
]
LARGER = [cm.Gaussian(MATRIX), cm.Student(MATRIX, 3), cm.Independence(d=4), cm.Gumbel(1, d=4)]


def name(copula):
    return f"{copula.family.name}-{copula.rotation}-{copula.d}"


def lie_in(spans, z):
    inside = [(low < z[j]) & (z[j] <= high) for j, (low, high) in spans.items()]
    return np.all([np.full(z.shape[1], True), *inside], axis=0)


def exact_cdf(copula, u):
    theta = mp.mpf(copula.theta)
    match copula.family.name:
        case _ if 0 in u:
            return 0
        case "clayton":
            return (sum(x**-theta - 1 for x in u) + 1) ** (-1 / theta)
        case "gumbel":
            return mp.exp(-(sum((-mp.log(x)) ** theta for x in u) ** (1 / theta)))
        case "joe":
            return 1 - (1 - mp.fprod(1 - (1 - x) ** theta for x in u)) ** (1 / theta)
        case "frank":
            ratios = mp.fprod(mp.expm1(-theta * x) / mp.expm1(-theta) for x in u)
            return -mp.log1p(ratios * mp.expm1(-theta)) / theta
        case "marshall-olkin":
            return min(u) * max(u) ** (1 - theta)
        case "plackett":
            s = 1 + (theta - 1) * sum(u)
            return (s - mp.sqrt(s**2 - 4 * theta * (theta - 1) * mp.fprod(u))) / (2 * (theta - 1))
        case "tawn":
            x, y, a, b = -mp.log(u[0]), -mp.log(u[1]), mp.mpf(copula.psi1), mp.mpf(copula.psi2)
            shared = ((a * x) ** theta + (b * y) ** theta) ** (1 / theta)
            return mp.exp(-((1 - a) * x + (1 - b) * y + shared))


@mp.workdps(250)
def exact_chance(copula, spans, points=None):
    """By inclusion and exclusion. A point is a very narrow span."""

    def box(spans):
        first, others = {0: (1, 1), 90: (-1, 1), 180: (-1, -1), 270: (1, -1)}[copula.rotation]
        signs = [first, *[others] * (copula.d - 1)]
        ends = [
            sorted(mp.ncdf(sign * mp.mpf(z)) for z in spans.get(j, (-INF, INF)))
            for j, sign in enumerate(signs)
        ]
        return sum(
            (-1) ** corner.count(0)
            * exact_cdf(copula, [e[k] for e, k in zip(ends, corner, strict=True)])
            for corner in product((0, 1), repeat=copula.d)
        )

    narrow = {j: (z, z + mp.mpf(10) ** -20) for j, z in (points or {}).items()}
    return float(box(spans | narrow) / box(narrow))


@pytest.mark.parametrize(
    "copula", [*PAIRS[:9], cm.Gumbel(2), cm.Joe(2.5), cm.Frank(-5), cm.Plackett(8)], ids=name
)
def test_a_pair_keeps_its_digits_in_every_corner(copula):
    model = dependence_of(copula)
    firsts, seconds = [(7, INF), (-INF, -7), (6.5, 6.6)], [(6, INF), (-INF, -6), (0.3, 0.4)]
    for first, second in product(firsts, seconds):
        spans = {0: first, 1: second}
        found = model.chance(Condition(spans=spans))
        assert found == pytest.approx(exact_chance(copula, spans), rel=1e-5, abs=0)
        assert found.standard_error == 0
    for j, point, span in product((0, 1), (-7.5, 0.35, 7.5), seconds[:2]):
        exact = exact_chance(copula, {1 - j: span}, {j: point})
        found = model.chance(Condition({j: point}, {1 - j: span}))
        assert found == pytest.approx(exact, rel=1e-5, abs=0)


def test_a_family_of_ones_own_owns_up_to_its_rounding():
    found = dependence_of(FGM(0.9)).chance(Condition(spans={0: (6, INF), 1: (6, INF)}))
    assert abs(found - 1.9 * ndtr(-6) ** 2) <= found.standard_error < 1e-15


@pytest.mark.parametrize("copula", ARCHIMEDEAN, ids=name)
def test_archimedean_chances_are_right_far_in_the_tails(copula):
    questions = [
        (dict.fromkeys(range(4), (6, INF)), {}),
        (dict.fromkeys(range(4), (-INF, -6)), {}),
        ({0: (4, INF), 1: (-INF, -4), 3: (0, 0.5)}, {}),
        ({0: (7, INF)}, {1: 1.0, 2: -0.5}),
        ({0: (-INF, -7)}, {1: 5.0}),
        ({0: (5, INF), 3: (4, INF)}, {2: 3.0}),
    ]
    for spans, points in questions:
        found = dependence_of(copula).chance(Condition(points, spans))
        exact = exact_chance(copula, spans, points)
        assert abs(found - exact) <= 5 * found.standard_error + 1e-6 * exact
        assert found.standard_error < 0.02 * exact


@pytest.mark.parametrize(("d", "z"), [(3, 6), (10, 5), (40, 3)])
def test_gaussian_orthants_match_the_integral_over_their_common_factor(d, z):
    factor = np.linspace(-10, 20, 3001)
    terms = stats.norm.logpdf(factor) + d * log_ndtr(factor - z * np.sqrt(2))
    exact = integrate.trapezoid(np.exp(terms), factor)
    event = Condition(spans=dict.fromkeys(range(d), (z, INF)))
    found = dependence_of(cm.Gaussian(0.5, d=d)).chance(event)
    assert abs(found - exact) < 4 * found.standard_error < 0.1 * exact


def test_a_student_given_points_is_the_t_law_of_the_textbooks():
    r, z = np.array(MATRIX), np.array([2.5, -1.0])
    x = stats.t(3).ppf(ndtr(z))
    solved = np.linalg.solve(r[2:, 2:], np.column_stack([x, r[2:, 0]]))
    variance = (1 - r[0, 2:] @ solved[:, 1]) * (3 + x @ solved[:, 0]) / 5
    law = stats.t(5, r[0, 2:] @ solved[:, 0], np.sqrt(variance))
    found = dependence_of(cm.Student(r, 3)).chance(Condition({2: z[0], 3: z[1]}, {0: (7, INF)}))
    assert found == pytest.approx(law.sf(stats.t(3).isf(ndtr(-7))), rel=1e-8, abs=0)


def test_a_student_orthant_matches_its_reference():
    event = Condition(spans=dict.fromkeys(range(3), (-ndtri(1e-6), INF)))
    assert dependence_of(cm.Student(0.5, 4, d=3)).chance(event) == pytest.approx(1.173e-7, rel=2e-3)


@pytest.mark.parametrize("copula", [*PAIRS, *LARGER, *ARCHIMEDEAN], ids=name)
def test_draws_chances_and_quantiles_match_the_plain_draws_that_meet_the_condition(copula):
    model, rng = dependence_of(copula), np.random.default_rng(0)
    plain, last = ndtri(copula.rvs(60_000, rng=1).T), copula.d - 1
    conditions = [Condition({0: 0.8}), Condition({last: -0.6}), Condition(spans={last: (-INF, 0)})]
    if copula.d > 2:
        conditions.append(Condition({2: 0.3}, {0: (0, INF), 3: (-1, 0.5)}))
    for given in conditions:
        near = {j: (z - 0.04, z + 0.04) for j, z in given.points.items()}
        kept = plain[:, lie_in(given.spans | near, plain)]
        drawn = model.sample(3200, rng, given)
        assert lie_in(given.spans, drawn).all()
        free = [j for j in range(copula.d) if j not in given.points]
        # The bins are coarse, so that none splits Marshall-Olkin's atom.
        for statistic in [*(lambda z, j=j: z[j] for j in free), lambda z, f=free: z[f].max(axis=0)]:
            first, second = (np.round(2 * statistic(z)) for z in (kept, drawn))
            assert stats.ks_2samp(first, second, method="asymp").pvalue > 1e-4
        j, whole = free[0] if given.points else 0, model.chance(given)
        z = model.quantile(j, ndtri(0.9), given)
        assert (drawn[j] < z - 1e-7).mean() - 0.025 < 0.9 < (drawn[j] <= z + 1e-7).mean() + 0.025
        chance = model.chance(given.narrowed(j, (0.1, INF))) / whole
        assert chance == pytest.approx((drawn[j] > 0.1).mean(), abs=0.04)


def test_draws_inside_rare_spans_have_the_right_law():
    copula, rare = cm.Gumbel(2, d=4), {0: (5, INF), 1: (4, INF), 2: (-INF, 4.5)}
    drawn = dependence_of(copula).sample(10_000, np.random.default_rng(0), Condition(spans=rare))
    for j, span in [(0, (5.1, INF)), (1, (4.4, INF)), (3, (4.5, INF))]:
        exact = exact_chance(copula, rare | {j: span}) / exact_chance(copula, rare)
        assert (drawn[j] > span[0]).mean() == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize("family", [cm.Clayton, cm.Gumbel, cm.Joe, cm.Frank, cm.Student])
@pytest.mark.parametrize("tau", [1e-6, 0.99])
def test_the_ends_of_the_range_stay_finite(family, tau):
    model = dependence_of(family.from_tau(tau, d=12))
    drawn = model.sample(600, np.random.default_rng(0), Condition({3: 2.0}))
    assert np.median(drawn[11]) == pytest.approx(2 * tau, abs=0.3)
    assert np.isfinite(drawn).all()


def test_values_that_hardly_any_proposal_meets_are_refused():
    chain = cm.Vine([[(j, j + 1, (), cm.Gaussian(0.999)) for j in range(2)]])
    with pytest.raises(cm.InputError, match="too unlikely"):
        chain.dependence.sample(1000, np.random.default_rng(0), Condition({0: -3.0, 2: 3.0}))
