"""Margins follow their column in the body, go on in the tails, and invent nothing."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from copula_mmd.joint.fitted_margin import FittedMargin, Resample
from copula_mmd.joint.form import Form
from copula_mmd.joint.margin import LawMargin, fitted_law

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
    assert all_values(margin_of(x, bounds=(None, 2 * x.max()))).max() <= 2 * x.max()
    assert all_values(margin_of(x - x.min() + 0.5, bounds=(0.4, None))).min() >= 0.4
    assert margin_of(np.minimum(x, 5.5), bounds=(None, np.inf)).sf(5.5) > 0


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
    x = np.resize([*levels, levels[1]], 300).astype(float)  # The second is twice as common.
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


@pytest.mark.parametrize("ceiling", [1, 100])
def test_no_bound_is_guessed_from_a_round_number(ceiling):
    x = ceiling * ideal(stats.triang(0.6, 0.55, 0.44), 120).round(2)
    assert margin_of(x).sf(1.005 * ceiling) > 1e-5
    assert margin_of(x, bounds=(0, ceiling)).isf(1e-12) <= ceiling


def test_whole_numbers_may_be_zero_but_not_negative():
    margin = margin_of(ideal(stats.poisson(6), 150))
    assert 0.2 < 150 * margin.cdf(0) < 2  # A record falls about once in n rows.
    assert margin.ppf(0) == 0


@pytest.mark.parametrize("counts", [[60, 72, 43, 17, 8], [60, 72, 48, 15, 5], [62, 72, 47, 18, 1]])
def test_counts_that_thin_out_go_on(counts):
    margin = margin_of(np.repeat(range(5), counts))
    assert 1 / 3 < margin.sf(4) / stats.poisson(1.2).sf(4) < 1.5
    assert margin.span(5)
    assert margin.span(4.5) is None


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.poisson(1.2, 200),
        lambda rng: rng.binomial(20, 0.3, 100),
        lambda rng: rng.normal(70, 4, 300).round(),
        lambda rng: 5 * rng.normal(20, 2, 1000).round(),
        lambda rng: np.log1p(rng.poisson(2, 300)),
    ],
)
def test_a_tied_record_is_seldom_taken_for_a_cap(draw):
    rng = np.random.default_rng(0)
    columns = [draw(rng) for _ in range(100)]
    assert sum(margin_of(x).sf(x.max()) < 0.01 / len(x) for x in columns) <= 5


def test_a_count_that_was_skipped_can_be_given():
    assert margin_of(np.repeat([0, 1, 2, 4, 5], [50, 30, 10, 6, 1])).span(3)


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_prices_are_drawn_in_cents(precision):
    prices = np.random.default_rng(0).lognormal(6, 0.7, 400).round(2).astype(precision)
    drawn = margin_of(prices).ppf(GRID)
    assert (drawn == drawn.round(2)).all()


def test_a_heavy_tail_far_from_zero_stays_heavy():
    law = stats.t(3, loc=100)
    assert 100 - margin_of(ideal(law)).ppf(1e-4) == pytest.approx(100 - law.ppf(1e-4), rel=0.15)


@pytest.mark.parametrize(
    "x",
    [
        np.append(ideal(stats.norm(40, 7), 1300), ideal(stats.uniform(0.2, 0.8), 8)),
        np.append(ideal(stats.norm(), 470), ideal(stats.norm(30), 30)),
        10 ** ideal(stats.norm(0, 15), 300),
    ],
)
def test_the_outer_rows_keep_their_chance_where_no_pareto_law_fits(x):
    margin, (low, high) = margin_of(x), np.quantile(x, [0.03, 0.97])
    assert 0.01 < margin.cdf(low) < 0.06
    assert 0.01 < margin.sf(high) < 0.06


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
    column = x, rng.random(n) + 0.1, Form.of(x), n
    fitted, times = FittedMargin.of(*column), rng.multinomial(n, np.ones(n) / n)
    resampled = fitted.resampled(*column, Resample.of(times, rng))
    for margin, seen in ((fitted, x), (resampled, x[times > 0])):
        chances = GRID[::100]
        values = margin.ppf(chances)
        assert np.isfinite(all_values(margin)).all()
        assert (np.diff(values) >= 0).all()
        # A heavy tail towards 0, drawn from very few rows, has quantiles below the smallest float.
        rounded_up = np.where(abs(values) < 1e-300, 1e-300, values)
        assert (margin.cdf(rounded_up) >= chances - 1e-6).all()
        assert x.min() < 0 or margin.ppf(0) >= 0
        assert all(margin.span(value) for value in seen[:8])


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
