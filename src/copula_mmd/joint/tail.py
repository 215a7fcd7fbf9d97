"""A generalised Pareto tail: an excess y is passed with the chance (1 + ξy/σ)^(-1/ξ).

Two changes keep it safe. With ξ < 0 that law ends at -σ/ξ, and would call a flood a little above
the record impossible, so past the record it goes on as the exponential law of the same density.
And towards a bound, such as 0, the excess is the logarithm of how much nearer a value has come.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import exprel, gammainccinv, ndtr, softmax

from copula_mmd.numerics import Array, log_of

SHAPE_PRIOR = (0.1, 0.4)
"""The mean and standard deviation of ξ, which steady it where the tail has few values."""
_SPREAD_OF_DRAWS = 1.0
"""The standard deviation of ξ's prior in an interval, which must also hold a very heavy tail."""

# log(1 + ξ max(y)/σ). It steps over 0, where the formulas are 0/0.
_GRID = np.linspace(-14.05, 29.95, 441)


@dataclass(frozen=True)
class Tail:
    """An upper tail. A lower one is the upper tail of -X."""

    start: float
    bound: float | None
    shape: float
    scale: float
    record: float
    """The largest excess seen."""

    @classmethod
    def fitted(
        cls,
        x: Array,
        weights: Array,
        count: float,
        start: float,
        bound: float | None,
        levels: Array | None = None,
    ) -> Self:
        """Fit a tail to values above `start`, which amount to `count` rows.

        At each θ = ξ/σ, the likeliest ξ is the mean of log(1 + θy). As in Zhang and Stephens
        (2009), the estimate averages over that profile, whose maximum can lie on an edge.

        With two `levels`, σ and θ are those quantiles of their posterior instead. Given θ, the
        values log(1 + θy)/θ are exponential with mean σ, so 1/σ has a gamma law.
        """
        blank = cls(start, bound, 0.0, 1.0, 1.0)
        excess, shares = blank._excess(x), weights / weights.sum()
        record = float(excess.max())
        y, thetas = excess / record, np.expm1(_GRID)
        shapes = np.log1p(np.outer(thetas, y)) @ shares
        k = max(count, 1)
        stretch, (mean, spread) = 1.0, SHAPE_PRIOR
        if levels is not None:
            stretch, spread = k / gammainccinv(k, levels[0]), _SPREAD_OF_DRAWS
        profile = -count * (np.log(shapes / thetas) + shapes)
        prior = -(((stretch * shapes - mean) / spread) ** 2) / 2
        posterior = softmax(
            np.where(shapes > -1, profile + prior + np.log(np.gradient(shapes)), -np.inf)
        )
        if levels is None:
            theta = np.expm1(posterior @ _GRID)
        else:
            theta = thetas[posterior.cumsum().searchsorted(levels[1])]
        # A heavy tail that has come near its bound would pile draws up on it.
        if theta == 0 or (theta > 0 and bound is not None and record > 1):
            return replace(blank, scale=float(stretch * shares @ excess), record=record)
        shape = float(stretch * np.log1p(theta * y) @ shares)
        return replace(blank, shape=shape, scale=float(record * shape / theta), record=record)

    def _excess(self, x: Array) -> Array:
        if self.bound is None:
            return np.asarray(np.maximum(x - self.start, 0))
        return -log_of(np.clip((self.bound - x) / (self.bound - self.start), 0, 1))

    @property
    def _last_scale(self) -> float:
        return self.scale + self.shape * self.record

    def _pareto_depth(self, y: Array | float) -> Array:
        if self.shape == 0:
            return np.asarray(y / self.scale)
        return np.asarray(np.log1p(self.shape * (y / self.scale)) / self.shape)

    def depth(self, x: Array) -> Array:
        """Return -log P(X > x | X > start)."""
        with np.errstate(over="ignore"):  # An infinite depth is the right chance, 0.
            y = self._excess(x)
            if self.shape >= 0:
                return self._pareto_depth(y)
            beyond = np.maximum(y - self.record, 0) / self._last_scale
            return np.asarray(self._pareto_depth(np.minimum(y, self.record)) + beyond)

    def value(self, depth: Array) -> Array:
        """Return the x that has this `depth`."""
        turn = self._pareto_depth(self.record) if self.shape < 0 else 1e300
        near = np.minimum(depth, turn)
        with np.errstate(over="ignore"):
            y = self.scale * near * exprel(self.shape * near) + (depth - near) * self._last_scale
        if self.bound is None:
            return np.asarray(self.start + y)
        return np.asarray(self.bound - (self.bound - self.start) * np.exp(-y))


def posterior_levels(x: Array, weights: Array, normals: Array, rng: np.random.Generator) -> Array:
    """Return the levels for `Tail.fitted` that match a resample, from its `normals` at x.

    They say how far it leans to large values (for σ) and to both ends (for θ), and are uniform
    for independent rows. Unlike fresh random numbers, they make the tails of dependent columns
    rise together, and they spread wider in a series whose extremes come in runs.
    """
    ordered = np.sort(x)
    below = (ordered.searchsorted(x) + ordered.searchsorted(x, "right")) / (2 * len(x))
    depth = -np.log1p(-below)
    linear = depth - depth.mean()
    square = linear**2 / 2 - (linear**2 / 2).mean()
    square -= linear * (linear @ square) / max(linear @ linear, 1e-9)
    scores = np.array([linear, square]) * weights / weights.mean()
    # One row's worth of noise keeps a tail of few values, or of tied ones, uncertain.
    z = (scores @ normals + rng.standard_normal(2)) / np.sqrt((scores**2).sum(axis=1) + 1)
    return np.asarray(ndtr(z.clip(-6, 6)))
