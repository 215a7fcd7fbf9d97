"""The likelihood of untied rows under an elliptical family with a correlation matrix R.

With P = R⁻¹, y = Px, q = x'y, and w = -2 times the slope of the log-generator at q, a row's loss
ℓ = -log c has

    ∂ℓ/∂ρₖₗ = Pₖₗ - w yₖyₗ,        ∂ℓ/∂uⱼ = (w yⱼ + f'(xⱼ)/f(xⱼ)) / f(xⱼ).

They enter the sandwich of `methods.sandwich`. Its H is the observed one, so the errors hold where
the family is wrong or the data have outliers. H has d⁴/4 entries, which is 200 MB at 100 columns.
"""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from copula_mmd.data.ranks import sum_above
from copula_mmd.data.samples import Samples
from copula_mmd.families import TauFamily
from copula_mmd.families.elliptical import EllipticalFamily
from copula_mmd.methods.correlation import (
    from_taus,
    matrix_of,
    minimise_over_correlations,
    pair_indices,
    taus_of,
)
from copula_mmd.methods.model import Model
from copula_mmd.methods.profile import tau_family
from copula_mmd.numerics import Array, blocks

_DF_STEP = 1e-4
_Q_STEP = 1e-6
_VALUES_AT_ONCE = 2**22


def likeliest_taus(samples: Samples, family: TauFamily) -> tuple[Array, Array]:
    """Return the taus (R, P) of the likeliest matrices, and the means (R,) of -log c there."""
    assert isinstance(family, EllipticalFamily)
    features, d = family.features(samples.points), samples.d

    def objective(x: Array, shares: Array, correlation: Array) -> tuple[float, Array]:
        precision = np.linalg.inv(correlation)
        y = precision @ x
        q = np.einsum("jn,jn->n", x, y)
        value = np.linalg.slogdet(correlation)[1] / 2 - family.log_generator(q, d) @ shares
        return value, precision / 2 + (y * (shares * family.log_generator_slope(q, d))) @ y.T

    taus, losses = [], []
    for r, (shares, kendall) in enumerate(zip(samples.shares, samples.kendall, strict=True)):
        own = partial(objective, features[:-1, r], shares)
        correlation = minimise_over_correlations(own, from_taus(kendall, d, 0.01))
        taus.append(taus_of(correlation))
        losses.append(-family.joint_log_density(features[:, r], correlation) @ shares)
    return np.array(taus), np.array(losses)


def matrix_loss(samples: Samples, family: TauFamily, tau: Array) -> Array:
    """Return the mean of -log c (R,) at the taus (R, P)."""
    assert isinstance(family, EllipticalFamily)
    features = family.features(samples.points)
    matrices = enumerate(matrix_of(np.asarray(family.theta(tau)), samples.d))
    return -samples.mean(
        np.array([family.joint_log_density(features[:, r], m) for r, m in matrices])
    )


def matrix_fit_influences(sample: Samples, model: Model, x: Array) -> Iterator[Array]:
    """Yield one untied sample's influences (1, n) on each τ and any df, at the estimate (M,)."""
    from scipy.linalg import inv, solve  # Slow to import, and needed only above two dimensions.

    rows, count = _Rows(sample, model, x), model.pair_count
    hessian = np.zeros((len(x), len(x)))
    rows.add_curvature(hessian[:count, :count])
    filling_of_df = np.zeros((len(x) - count, sample.n))
    if model.profile:
        step = _DF_STEP * np.eye(1, len(x), count)[0]
        below, above = _Rows(sample, model, x - step), _Rows(sample, model, x + step)
        bends = (above.losses - 2 * rows.losses + below.losses) / _DF_STEP**2
        hessian[-1, -1] = bends @ rows.shares
        if not model.at_boundary(x[None])[0, -1]:  # At an end of its range, df counts as known.
            coupling = (above.gradient - below.gradient) / (2 * _DF_STEP)
            hessian[-1, :-1] = hessian[:-1, -1] = coupling
        filling_of_df[0] = (above.filling_of_loss - below.filling_of_loss) / (2 * _DF_STEP)

    slopes = np.ones(len(x))
    slopes[:count] = 2 / np.pi / np.cos(x[:count] * np.pi / 2)  # Of τ in ρ.
    # H is symmetric, and LAPACK works on its transpose in place.
    if sample.n <= count:  # The fillings of all the pairs are then no larger than H.
        fillings = np.vstack([rows.filling_of_gradient(), filling_of_df])
        solved = iter(solve(hessian.T, fillings, overwrite_a=True, check_finite=False))
    else:
        solved = (
            rows.filling_along(direction[:count]) + direction[count:] @ filling_of_df
            for direction in inv(hessian.T, overwrite_a=True).T
        )
    for slope, filling in zip(slopes, solved, strict=True):
        yield sample.centred(-slope * filling[None])


class _Rows:
    """A sample's rows under one copula. Arrays are (n,) or (d, n)."""

    def __init__(self, sample: Samples, model: Model, coordinates: Array) -> None:
        family = tau_family(model.family, coordinates)
        assert isinstance(family, EllipticalFamily)
        self.sample, self.family, self.shares = sample, family, sample.shares[0]
        self.pairs = pair_indices(sample.d)
        rho = np.asarray(family.theta(coordinates[: model.pair_count]))
        self.precision = np.linalg.inv(matrix_of(rho, sample.d))
        self.x = family.quantile(sample.points[:, 0])
        self.y = self.precision @ self.x
        self.q = np.einsum("jn,jn->n", self.x, self.y)
        self.log_margins = family.log_generator(self.x**2, 1)
        self.w = self._weights(self.q)
        step = _Q_STEP * (1 + self.q)
        self.w_slope = (self._weights(self.q + step) - self.w) / step

    def _weights(self, q: Array) -> Array:
        return np.broadcast_to(-2 * self.family.log_generator_slope(q, self.sample.d), q.shape)

    @cached_property
    def losses(self) -> Array:
        """ℓ, without the determinant, which is the same for all rows and every df."""
        joint = self.family.log_generator(self.q, self.sample.d)
        return np.asarray(self.log_margins.sum(axis=0) - joint)

    @cached_property
    def _scatter(self) -> Array:
        return np.asarray((self.y * (self.w * self.shares)) @ self.y.T)

    @property
    def gradient(self) -> Array:
        """The mean of ∂ℓ/∂ρ, (P,)."""
        return np.asarray((self.precision - self._scatter)[self.pairs])

    def add_curvature(self, hessian: Array) -> None:
        """Add the mean of ∂²ℓ/∂ρ∂ρ to a matrix (P, P)."""
        first, second = self.pairs
        precision, excess = self.precision, self._scatter - self.precision / 2
        # With E the excess, entry (ij, kl) is PᵢₖEⱼₗ + PᵢₗEⱼₖ + EᵢₖPⱼₗ + EᵢₗPⱼₖ.
        of_i = np.stack([m[:, k] for m in (precision, excess) for k in self.pairs], axis=1)
        of_j = np.ascontiguousarray(of_i[:, ::-1])
        for i, rows in enumerate(np.split(hessian, first.searchsorted(range(1, len(of_i) - 1)))):
            rows += np.einsum("tp,jtp->jp", of_i[i], of_j[i + 1 :])
        if not self.w_slope.any():
            return
        for part in blocks(self.sample.n, _VALUES_AT_ONCE // len(first)):
            products = self.y[first, part] * self.y[second, part]
            weighted = products * (2 * self.w_slope * self.shares)[part]
            for some in blocks(len(first), _VALUES_AT_ONCE // (2 * len(first))):
                hessian[some, some.start :] += weighted[some] @ products[some.start :].T
                hessian[some.stop :, some] = hessian[some, some.stop :].T

    @property
    def filling_of_loss(self) -> Array:
        """Each row's influence on the mean of ℓ, up to a constant."""
        of_margins = 2 * self.x * self.family.log_generator_slope(self.x**2, 1)
        return self.losses + self._through_ranks(self.w * self.y + of_margins)

    def filling_along(self, direction: Array) -> Array:
        """Return each row's influence on the mean slope of ℓ along a change (P,) of R."""
        change = matrix_of(direction, self.sample.d) - np.eye(self.sample.d)
        moved = (self.precision @ change @ self.precision) @ self.x
        form = np.einsum("jn,jn->n", self.x, moved)
        slopes = self.w * moved + (self.w_slope * form) * self.y
        return np.asarray(-(self.w * form / 2 + self._through_ranks(slopes)))

    def filling_of_gradient(self) -> Array:
        """Return `filling_along` (P, n) for a change in each single correlation."""
        (first, second), w, y = self.pairs, self.w, self.y
        products = y[first] * y[second]
        filling = -w * products
        if not self.sample.is_ranked:
            return np.asarray(filling)
        # The slope of w yₖyₗ in xⱼ is w (Pₖⱼ yₗ + Pₗⱼ yₖ) + 2 w' yⱼ yₖyₗ.
        ranks = self.sample.ranks[:, 0]
        for k, y_k in enumerate(y):
            with_others = np.delete(self.precision, k, axis=0)
            own = (first == k) | (second == k)
            filling[own] -= with_others @ sum_above(ranks, w * y_k * self._stretch)
        if self.w_slope.any():
            # Up to a constant, a sum over the rows above is half that sum less half the rest.
            above = np.zeros((self.sample.n, self.sample.n))
            for column, factors in zip(ranks, 2 * self.w_slope * y * self._stretch, strict=True):
                above += np.sign(column[:, None] - column) * (factors[:, None] / 2)
            filling -= products @ above
        return np.asarray(filling)

    def _through_ranks(self, slopes: Array) -> Array:
        """Return Σⱼ Wⱼ for a function with these slopes in the quantiles x."""
        if not self.sample.is_ranked:
            return np.zeros(self.sample.n)
        return np.asarray(sum_above(self.sample.ranks[:, 0], slopes * self._stretch).sum(axis=0))

    @cached_property
    def _stretch(self) -> Array:
        """∂x/∂u, times each row's share."""
        return np.asarray(self.shares * np.exp(-self.log_margins))
