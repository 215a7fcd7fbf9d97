"""What every family that τ describes must satisfy, at every rotation. A new one needs no edit."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from copula_mmd.families import TauFamily
from copula_mmd.families.rotation import tau_sign
from copula_mmd.mmd.tables import tau_series
from copula_mmd.models import COPULAS

BY_TAU = [
    cls for cls in COPULAS.values() if isinstance(cls.family.holding(**cls.defaults), TauFamily)
]
MEMBERS = [
    pytest.param(
        cls, rotation, tau_sign(rotation) * side, id=f"{cls.family.name}-{rotation}-{side:+}"
    )
    for cls in BY_TAU
    for rotation in cls.family.rotations
    for side in ((1, -1) if cls.family.two_sided else (1,))
]
every_member = pytest.mark.parametrize(("cls", "rotation", "sign"), MEMBERS)
with_density = pytest.mark.parametrize(
    ("cls", "rotation", "sign"), [m for m in MEMBERS if m.values[0].family.has_density]
)
INNER = np.random.default_rng(0).uniform(0.05, 0.95, (40, 2))
EDGES = [0, 1e-300, 1e-17, 1e-8, 0.3, 0.5, 1 - 1e-8, 1 - 1e-16, 1]


@every_member
def test_tau_survives_the_round_trip(cls, rotation, sign):
    for tau in [0, 1e-9, 1e-3, 0.0222, 0.2, 0.3551, 0.5, 0.9, 0.99, 0.999]:
        assert cls.from_tau(sign * tau, rotation=rotation).tau == pytest.approx(
            sign * tau, abs=1e-10
        )


@every_member
def test_tau_zero_is_independence(cls, rotation, sign):
    copula = cls.from_tau(0.0, rotation=rotation)
    # Student's coordinates are uncorrelated at τ = 0, but not independent.
    points = np.array([[0.5, 0.3], [0.8, 0.5]]) if cls.family.name == "student" else INNER
    np.testing.assert_allclose(copula.cdf(points), points.prod(axis=1), atol=1e-12)


@every_member
@pytest.mark.parametrize("tau", [0, 1e-12, 0.5, 0.99])
def test_values_are_finite_up_to_the_corners(cls, rotation, sign, tau):
    copula = cls.from_tau(sign * tau, rotation=rotation)
    u = np.array([(a, b) for a in EDGES for b in EDGES])
    for function in (copula.cdf, copula.hfunc1, copula.hfunc2, copula.hinv1, copula.hinv2):
        values = function(u)
        assert ((values >= 0) & (values <= 1)).all()
    if cls.family.has_density:
        assert np.isfinite(copula.logpdf(u)).all()
        assert np.isfinite(copula.pdf(u)).all()


@every_member
@pytest.mark.parametrize("tau", [0.3, 0.8])
def test_h_functions_differentiate_the_cdf(cls, rotation, sign, tau):
    copula = cls.from_tau(sign * tau, rotation=rotation)
    for step, h in ((np.array([1e-6, 0]), copula.hfunc1), (np.array([0, 1e-6]), copula.hfunc2)):
        slope = (copula.cdf(INNER + step) - copula.cdf(INNER - step)) / 2e-6
        np.testing.assert_allclose(h(INNER), slope, atol=1e-7)


@with_density
@pytest.mark.parametrize("tau", [0.3, 0.8])
def test_density_differentiates_h(cls, rotation, sign, tau):
    copula, step = cls.from_tau(sign * tau, rotation=rotation), np.array([0, 1e-6])
    slope = (copula.hfunc1(INNER + step) - copula.hfunc1(INNER - step)) / 2e-6
    np.testing.assert_allclose(copula.pdf(INNER), slope, rtol=1e-6, atol=1e-8)


@with_density
@pytest.mark.parametrize("tau", [0, 0.4, 0.99])
def test_h_inverses_invert(cls, rotation, sign, tau):
    copula, (u, w) = cls.from_tau(sign * tau, rotation=rotation), INNER.T
    np.testing.assert_allclose(copula.hfunc1(np.c_[u, copula.hinv1(np.c_[u, w])]), w, atol=1e-9)
    np.testing.assert_allclose(copula.hfunc2(np.c_[copula.hinv2(np.c_[w, u]), u]), w, atol=1e-9)


def assert_follows_cdf(copula, u, points):
    share = (u[:, None] <= points).all(axis=-1).mean(axis=0)
    expected = copula.cdf(points)
    assert (abs(share - expected) <= 4.5 * np.sqrt((expected + 1e-4) / len(u))).all()


@every_member
@pytest.mark.parametrize("tau", [0, 0.5, 0.99])
def test_samples_follow_the_copula(cls, rotation, sign, tau):
    copula = cls.from_tau(sign * tau, rotation=rotation)
    u = copula.rvs(20_000, rng=1)
    assert ((u > 0) & (u < 1)).all()
    assert_follows_cdf(copula, u, np.vstack([INNER[:12], [[0.01, 1], [1, 0.01], [0.01, 0.01]]]))
    assert stats.kendalltau(*u.T).statistic == pytest.approx(sign * tau, abs=0.025 * (1.1 - tau))


@pytest.mark.parametrize("cls", BY_TAU)
@pytest.mark.parametrize("tau", [0.2, 0.7])
def test_score_has_mean_zero(cls, tau):
    copula = cls.from_tau(tau)
    score = copula.theta_family.score(copula.rvs(50_000, rng=2).T, tau)
    assert abs(score.mean()) < 4 * stats.sem(score) < 0.1


@pytest.mark.parametrize("cls", BY_TAU)
def test_tail_dependence_is_the_limit_of_the_cdf(cls):
    copula, t = cls.from_tau(0.4), 1e-9
    lower = copula.cdf([t, t]) / t
    upper = (2 * t - 1 + copula.cdf([1 - t, 1 - t])) / t
    assert copula.tail_dependence == pytest.approx((lower, upper), abs=3e-3)


@pytest.mark.parametrize("cls", BY_TAU)
def test_the_tables_assumptions_hold(cls):
    """Exchangeable, mirrored at -τ, and `cdf_along` agrees with `cdf`."""
    copula = cls.from_tau(0.6)
    np.testing.assert_allclose(copula.cdf(INNER), copula.cdf(INNER[:, ::-1]), atol=1e-13)
    taus = tau_series(copula.theta_family).nodes[:24]
    grid = INNER.round(2)  # Within 0.001 of a diagonal, but off it, the error may reach 1e-5.
    expected = [cls.from_tau(tau).cdf(grid) for tau in taus]
    np.testing.assert_allclose(copula.theta_family.cdf_along(grid.T, taus), expected, atol=1e-7)
    if cls.family.two_sided:
        mirrored = INNER[:, 0] - copula.cdf(np.c_[INNER[:, 0], 1 - INNER[:, 1]])
        np.testing.assert_allclose(cls.from_tau(-0.6).cdf(INNER), mirrored, atol=1e-12)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.sampled_from(MEMBERS),
    st.floats(0, 0.99),
    st.lists(st.floats(0, 1), min_size=4, max_size=4),
)
def test_no_rectangle_has_negative_mass(member, tau, corners):
    cls, rotation, sign = member.values
    (a, b), (c, d) = sorted(corners[:2]), sorted(corners[2:])
    values = cls.from_tau(sign * tau, rotation=rotation).cdf([[b, d], [a, c], [a, d], [b, c]])
    assert values @ [1, 1, -1, -1] > -1e-12


MULTIVARIATE = [cls for cls in BY_TAU if cls.family.multivariate]


@pytest.mark.parametrize("cls", MULTIVARIATE)
@pytest.mark.parametrize("tau", [0, 0.5, 0.99])
def test_samples_in_four_dimensions(cls, tau):
    copula = cls.from_tau(tau, d=4)
    u = copula.rvs(20_000, rng=3)
    assert_follows_cdf(copula, u, np.sqrt(INNER[:6].reshape(3, 4)))
    assert_follows_cdf(copula.pair(1, 3), u[:, [1, 3]], np.vstack([INNER[:8], [[0.999, 1]]]))
    assert stats.kendalltau(*u.T[:2]).statistic == pytest.approx(tau, abs=0.025 * (1.1 - tau))


@pytest.mark.parametrize("cls", MULTIVARIATE)
@pytest.mark.parametrize("d", [3, 7])
def test_density_integrates_to_that_of_fewer_columns(cls, d):
    z = np.linspace(-8, 8, 1601)
    point = np.linspace(0.3, 0.7, d - 1)
    u = np.c_[np.tile(point, (len(z), 1)), stats.norm.cdf(z)]
    integral = np.trapezoid(cls.from_tau(0.4, d=d).pdf(u) * stats.norm.pdf(z), z)
    assert integral == pytest.approx(cls.from_tau(0.4, d=d - 1).pdf(point), rel=1e-8)


@pytest.mark.parametrize("cls", MULTIVARIATE)
@pytest.mark.parametrize("tau", [0, 0.5, 0.99])
def test_density_is_finite_in_the_highest_dimension(cls, tau):
    u = np.vstack([cls.from_tau(t, d=100).rvs(20, rng=4) for t in (0, 0.99)])
    assert np.isfinite(cls.from_tau(tau, d=100).logpdf(u)).all()
