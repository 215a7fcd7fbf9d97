import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from copula_mmd.data.ranks import concordance, doubled_ranks, kendall_tau, reranked, sum_above
from copula_mmd.data.samples import Samples


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.integers(2, 300), st.sampled_from([2, 5, 50, 10**9]), st.integers(0, 99))
def test_agrees_with_scipy_and_brute_force(n, levels, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(levels, size=(2, 3, n))
    values = rng.normal(size=(3, n))
    ranks = doubled_ranks(x), doubled_ranks(y)
    np.testing.assert_array_equal(ranks[0] / 2, stats.rankdata(x, axis=-1))
    expected = [
        stats.kendalltau(a, b, method="asymptotic" if n > 2 else "auto").statistic
        for a, b in zip(x, y, strict=True)
    ]
    np.testing.assert_allclose(kendall_tau(*ranks), expected, atol=1e-14)
    sign_x, sign_y = (np.sign(a[..., None] - a[:, None]) for a in (x, y))
    np.testing.assert_array_equal(concordance(*ranks), (sign_x * sign_y).sum(axis=-1))
    above = ((1 - sign_x) / 2 * values[:, None]).sum(axis=-1)
    np.testing.assert_allclose(sum_above(ranks[0], values), above, atol=1e-12)
    weights = np.exp(3 * values)
    weighted = (sign_x * sign_y * weights[:, None]).sum(axis=-1)
    np.testing.assert_allclose(concordance(*ranks, weights), weighted, atol=1e-12 * weights.sum())
    drawn = rng.integers(n, size=(2, 40, max(n // 3, 1)))
    expected = stats.rankdata(x[0, drawn], axis=-1)
    np.testing.assert_array_equal(reranked(ranks[0][0, drawn], n) / 2, expected)


def test_kendall_tau_does_not_overflow():
    x = np.random.default_rng(0).normal(size=(300_000, 2)).cumsum(axis=1).round(2)
    assert Samples.ranked(x[None]).kendall == pytest.approx(stats.kendalltau(*x.T).statistic)


def test_given_uniforms_count_as_ranked_only_if_they_are_ranks():
    u = np.random.default_rng(0).random((1, 50, 2))
    assert not Samples.given(u).is_ranked
    np.testing.assert_array_equal(Samples.given(u).u, u)
    assert Samples.given(Samples.ranked(u).u.round(5)).is_ranked


@pytest.mark.parametrize("centre", [0.0, 1.0, -3e300, 5e-324, np.inf])
def test_values_that_differ_only_in_their_last_bits_are_ranked_exactly(centre):
    rng = np.random.default_rng(0)
    neighbours = [centre]
    with np.errstate(all="ignore"):
        for _ in range(40):
            neighbours.append(np.nextafter(neighbours[-1], -np.inf))
    x = np.stack([rng.permutation(neighbours), rng.normal(size=len(neighbours))])
    np.testing.assert_array_equal(doubled_ranks(x), 2 * stats.rankdata(x, axis=1))
