"""Margins follow their column in the body, go on in the tails, and invent nothing."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from copula_mmd.models.margins.fitted import FittedMargin
from copula_mmd.models.margins.form import Form
from copula_mmd.models.margins.law import LawMargin, fitted_law

FAR = np.geomspace(1e-12, 0.5, 200)
GRID = (np.arange(20_000) + 0.5) / 20_000


def margin_of(x, weights=None, bounds=()):
    x = np.asarray(x, float)
    weights = np.ones(len(x)) if weights is None else weights
    return FittedMargin.of(x, weights, Form.of(x, *bounds), len(x))


def ideal(law, n=2000):
    return law.ppf((np.arange(n) + 0.5) / n)


def all_values(margin):
    return np.concatenate([margin.ppf(FAR), margin.isf(FAR), margin.ppf(GRID)])


@pytest.mark.parametrize(
    "law", [stats.norm(), stats.t(4), stats.lognorm(1), stats.gamma(0.7), stats.genextreme(-0.2)]
)
def test_the_tails_reach_past_the_record_and_near_the_truth(law):
    x = ideal(law)
    margin = margin_of(x)
    assert margin.isf([0.5, 0.05, 0.001]) == pytest.approx(law.isf([0.5, 0.05, 0.001]), 0.04, 1e-3)
    assert margin.isf(1e-4) == pytest.approx(law.isf(1e-4), rel=0.1)
    assert margin.ppf(1e-4) < x.min() < x.max() < margin.isf(1e-4)
    assert margin.sf(margin.isf(FAR)) == pytest.approx(FAR, rel=1e-6, abs=0)
    assert margin.cdf(margin.ppf(FAR)) == pytest.approx(FAR, rel=1e-6, abs=0)
    for join in margin.knots[[0, -1]]:
        assert np.ptp(margin.cdf([join - 1e-11, join + 1e-11])) < 1e-9
    assert margin.sf(2 * x.max()) > 0


def test_signs_caps_and_bounds_hold():
    x = np.random.default_rng(0).lognormal(size=500)
    assert all_values(margin_of(x)).min() > 0
    assert all_values(margin_of(-x)).max() < 0
    capped = margin_of(np.minimum(x, 5.5))
    assert all_values(capped).max() == 5.5
    assert capped.sf(5.4999999) == pytest.approx((x >= 5.5).mean(), abs=1e-6)
    assert all_values(margin_of(x, bounds=(None, 40))).max() <= 40
    assert all_values(margin_of(x - x.min() + 0.5, bounds=(0.4, None))).min() >= 0.4
    proportions = ideal(stats.beta(2, 1))
    assert all_values(margin_of(proportions)).max() <= 1
    assert margin_of(proportions, bounds=(None, np.inf)).isf(1e-12) > 1


@pytest.mark.parametrize("share", [0.02, 0.6, 0.99])
def test_zeros_keep_their_share_and_the_rest_its_tail(share):
    rng = np.random.default_rng(0)
    x = rng.gamma(0.8, 10, 1000) * (rng.random(1000) > share)
    margin = margin_of(x)
    assert (margin.ppf(GRID) == 0).mean() == pytest.approx((x == 0).mean(), abs=1e-4)
    assert all_values(margin).min() == 0
    assert margin.isf(1e-6) > x.max()


def test_an_atom_inside_a_tail_stays_one():
    x = ideal(stats.lognorm(1), 1000)
    x[940:970] = 5.25
    assert (margin_of(x).ppf(GRID) == 5.25).mean() == pytest.approx(0.03, abs=1e-4)


@pytest.mark.parametrize(
    "levels", [[0, 1], [1, 2, 3, 4, 5], [1, 2, 5, 10], np.log(np.arange(1, 12)), range(11)]
)
def test_a_scale_keeps_its_levels_and_their_shares(levels):
    x = np.random.default_rng(0).choice(np.array(levels, float), 300)
    margin = margin_of(x)
    assert set(all_values(margin)) == set(x)
    for level in levels:
        assert margin.cdf(level) == pytest.approx((x <= level).mean())
        assert margin.ppf(margin.cdf(level)) == level


def test_counts_and_rounded_values_stay_on_their_grid_and_pass_the_record():
    counts = ideal(stats.nbinom(3, 0.3), 500)
    drawn = all_values(margin_of(counts))
    assert (drawn == drawn.round()).all()
    assert drawn.min() == 0
    assert drawn.max() > counts.max()
    assert margin_of(counts).sf(22) == pytest.approx(stats.nbinom(3, 0.3).sf(22), rel=0.25)
    rain = ideal(stats.gamma(0.7, scale=8)).round(1)
    for column in (rain, rain.astype(np.float32)):
        drawn = all_values(margin_of(column))
        assert (drawn == drawn.round(1)).all()
        assert margin_of(column).cdf(0.3) == pytest.approx((rain <= 0.3).mean())


def test_weights_tilt_the_body_and_the_tail():
    x = ideal(stats.expon(), 5000)
    tilted = margin_of(x, np.exp(-x / 2))
    assert tilted.isf([0.5, 1e-3]) == pytest.approx(stats.expon(scale=2 / 3).isf([0.5, 1e-3]), 0.02)


def test_a_long_column_is_thinned():
    margin = margin_of(ideal(stats.norm(), 100_000))
    assert len(margin.knots) <= 4002
    assert margin.ppf(GRID[100:-100]) == pytest.approx(stats.norm.ppf(GRID[100:-100]), abs=0.01)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.integers(0, 10**6),
    st.sampled_from([5, 8, 30, 300]),
    st.sampled_from([None, 0, 1, 2]),
    st.sampled_from([1e-9, 0.3, 1, 40, 1e15]),
    st.sampled_from(["signed", "positive", "zeros", "cap"]),
)
def test_any_column_and_its_resample_give_a_law(seed, n, decimals, scale, kind):
    rng = np.random.default_rng(seed)
    x = rng.standard_t(2, n)
    x = {"signed": x, "positive": abs(x), "zeros": x.clip(0), "cap": x.clip(max=0.5)}[kind] * scale
    x = x if decimals is None else x.round(decimals)
    for column in (x, rng.choice(x, n)):
        margin = FittedMargin.of(column, rng.random(n) + 0.1, Form.of(x), n)
        chances = GRID[::100]
        values = margin.ppf(chances)
        assert np.isfinite(all_values(margin)).all()
        assert (np.diff(values) >= 0).all()
        assert (margin.cdf(values) >= chances - 1e-6).all()
        assert x.min() < 0 or margin.ppf(0) >= 0
        assert all(margin.span(value) for value in column[:8])


@pytest.mark.parametrize("law", [stats.norm(3, 2), stats.Normal(mu=3, sigma=2)])
def test_a_scipy_law_keeps_both_tails(law):
    assert LawMargin(law).isf(1e-30) == pytest.approx(stats.norm(3, 2).isf(1e-30))
    assert LawMargin(law).sf(40) == pytest.approx(stats.norm.sf(18.5), rel=1e-9, abs=0)


def test_a_discrete_scipy_law_has_spans():
    law = stats.poisson(3)
    margin = LawMargin(law)
    assert stats.norm.cdf(margin.span(2)) == pytest.approx(law.cdf([1, 2]))
    assert margin.span(0)[0] == -np.inf
    assert margin.span(2.5) is None
    assert margin.ppf(0) == 0
    far = margin.isf(1e-30)
    assert far == round(far)
    assert law.sf(far) <= 1e-30 < law.sf(far - 1)


def test_an_unfrozen_law_is_fitted_in_any_units_and_with_weights():
    law = stats.genextreme(-0.15, 4000, 1200)
    fitted = fitted_law(stats.genextreme, ideal(law, 300), np.ones(300))
    assert fitted.isf(0.01) == pytest.approx(law.isf(0.01), rel=0.01)
    for law in (stats.genpareto(0.2, scale=30), stats.expon(0.1, 3), stats.gamma(2, scale=50)):
        fitted = fitted_law(law.dist, ideal(law, 400), np.ones(400))
        assert fitted.isf(0.01) == pytest.approx(law.isf(0.01), rel=0.03)
    x = ideal(stats.norm())
    assert fitted_law(stats.norm, x, np.exp(x / 2)).ppf(0.5) == pytest.approx(0.5, abs=0.01)
