"""Confidence intervals, each built on a scale where the spread hardly depends on the value.

That scale is z = atanh τ for τ, and for any other parameter the one that its family names. The
resampling intervals are ẑ ± a quantile of |z* - ẑ|, times √(b/(n - b)) for subsamples of b rows.
Unlike the basic interval, this one does not collapse when resamples pile up on a boundary.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from copula_mmd.data.samples import Samples
from copula_mmd.data.serial import Serial
from copula_mmd.errors import InputError, choose, integer_in, number_in
from copula_mmd.inference.covariance import propagated, standard_errors, tied_fits, variances
from copula_mmd.inference.resampling import refits
from copula_mmd.methods import Estimates, Model
from copula_mmd.methods.method import Generators
from copula_mmd.methods.model import TAILS
from copula_mmd.methods.unidentified import plausible_members, plausible_taus
from copula_mmd.numerics import Array

INTERVALS = ("asymptotic", "bootstrap", "subsampling")
MAX_RESAMPLES = 100_000


def default_subsample_size(n: int) -> int:
    """Return the paper's b = n/log n: 144 at n = 1000, and 263 at n = 2000."""
    return min(max(int(n / np.log(n)), 5), n - 1)


class Link(NamedTuple):
    """An unrotated quantity on the scale z of its interval."""

    z: Callable[[Array], Array]
    """The map from coordinates (m, M) to z (m, Q)."""
    back: Callable[[Array], Array]
    """The increasing map from z to the quantity."""
    ends: tuple[float, float]
    """The range of z."""


def _tau_link(model: Model) -> Link:
    ends = np.arctanh(model.limits)
    return Link(lambda x: np.arctanh(model.sign * model.tau(x)), np.tanh, (ends[0], ends[1]))


def _parameter_link(model: Model, name: str) -> Link:
    scale = model.family.whole.scale_of(name)
    least, most = scale.forth(np.array(model.parameter_range(name)))
    return Link(lambda x: scale.forth(model.parameters(x)[name]), scale.back, (least, most))


def _tail_link(model: Model, name: str) -> Link:
    """Return the link z = arcsin √λ, since a coefficient of tail dependence is a chance."""

    def forth(x: Array) -> Array:
        return np.asarray(np.arcsin(np.sqrt(np.clip(model.tails(x)[name], 0, 1))))

    return Link(forth, lambda z: np.sin(z) ** 2, (0, np.pi / 2))


def follows_tau(model: Model, parameter: str) -> bool:
    """Return whether a parameter is a function of τ alone, so that τ's interval maps to its own."""
    return model.is_indexed_by_tau and parameter == next(iter(model.family.parameters))


def parameter_ends(model: Model, taus: Array) -> Array:
    """Return the ends (2, ...) of the intervals for the parameter that follows τ."""
    others = (np.full(taus.shape, low) for low, _ in model.family.search[1:])
    return np.sort(model.family.at(np.array([model.sign * taus + 0.0, *others]))[0], axis=0)


def widened(ends: Array, estimates: Array | float) -> Array:
    """Return the least intervals (2, ...) that hold both these intervals and their estimates."""
    return np.array([np.minimum(ends[0], estimates), np.maximum(ends[1], estimates)])


@dataclass(frozen=True)
class Intervals:
    """The level and the method of confidence intervals."""

    level: float = 0.95
    method: str = "asymptotic"
    resamples: int = 1000
    subsample_size: int | None = None
    serial: Serial | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "level", number_in("level", self.level, 0, 1, ends=False))
        object.__setattr__(self, "method", choose("interval method", self.method, INTERVALS))

    def ends(
        self,
        samples: Samples,
        estimates: Estimates,
        parameter: str = "tau",
        rngs: Generators = None,
    ) -> Array:
        """Return the ends (2, R, P) for τ, a parameter or a tail. They are NaN where a fit failed.

        A quantity that all pairs share has 1 in place of P. An end on the edge of the range means
        that the data do not rule that edge out.
        """
        model = estimates.model
        if parameter == "tau":
            return self._tau_ends(samples, estimates, rngs)
        is_tail = parameter in TAILS
        if follows_tau(model, parameter):
            return parameter_ends(model, self._tau_ends(samples, estimates, rngs))
        link = (_tail_link if is_tail else _parameter_link)(model, parameter)

        def spread() -> Array:
            if is_tail or not model.has_matrix:
                covariance = propagated(samples, estimates, self.serial, link.z)
                return np.asarray(np.sqrt(covariance.diagonal(0, 1, 2).clip(0)))
            step = np.eye(1, model.box.shape[1], model.pair_count) * 1e-6
            x = estimates.coordinates
            slope = (link.z(x + step) - link.z(x - step)) / 2e-6
            variance = variances(samples, estimates, self.serial, x.shape[1])[:, -1:]
            return np.asarray(np.abs(slope) * np.sqrt(variance))

        ends = self._ends(samples, estimates, link, spread, rngs)
        if is_tail:
            return ends
        for r, sample, x in tied_fits(samples, estimates):
            if (members := plausible_members(sample, model, x, 1 - self.level)) is not None:
                values = model.parameters(members)[parameter]
                ends[:, r, 0] = values.min(), values.max()
        return ends

    def _tau_ends(self, samples: Samples, estimates: Estimates, rngs: Generators) -> Array:
        model = estimates.model

        def spread() -> Array:
            errors = standard_errors(samples, estimates, self.serial)
            return np.asarray(errors / (1 - estimates.tau**2))

        ends = self._ends(samples, estimates, _tau_link(model), spread, rngs)
        for r, sample, x in tied_fits(samples, estimates):
            for p, found in plausible_taus(sample, model, x, 1 - self.level).items():
                ends[:, r, p] = np.sort(np.clip(found, *model.limits))
        ends = widened(ends, model.sign * estimates.tau)
        return ends if model.sign > 0 else 0.0 - ends[::-1]

    def _ends(
        self,
        samples: Samples,
        estimates: Estimates,
        link: Link,
        spread: Callable[[], Array],
        rngs: Generators,
    ) -> Array:
        z = link.z(estimates.coordinates)
        if self.method == "asymptotic":
            ends = self._asymptotic(z, spread(), link)
        else:
            reach = self._resampled_reach(samples, estimates, link, rngs)
            ends = np.array([z - reach, z + reach])
            # Resamples that all sit on a boundary say nothing of the spread.
            if (reach == 0).any():
                ends = np.where(reach == 0, self._asymptotic(z, spread(), link), ends)
        return np.asarray(link.back(np.clip(ends, *link.ends)))

    def quantile(self, chance: float) -> float:
        """Return the normal quantile, or Student's for a series, whose variance is rough."""
        return float(stdtrit(self.serial.degrees, chance) if self.serial else ndtri(chance))

    def _asymptotic(self, z: Array, spread: Array, link: Link) -> Array:
        """Return z ± a multiple of the spread, less wide beside an edge of the range.

        No estimate can fall far below a value near the lower edge, so the test of such a value
        spends its whole level on the other side. Without this, a 95% interval covers 97.5% there.
        """
        reach, one_sided = (self.quantile(p) * spread for p in ((1 + self.level) / 2, self.level))
        least, most = link.ends
        low = np.maximum(z - reach, np.minimum(z - one_sided, least + reach))
        high = np.minimum(z + reach, np.maximum(z + one_sided, most - reach))
        return np.array([low, high])

    def _resampled_reach(
        self, samples: Samples, estimates: Estimates, link: Link, rngs: Generators
    ) -> Array:
        count, size = self.resample_count(), self._size(samples.n)
        z = link.z(estimates.coordinates)
        reach = np.full(z.shape, np.nan)
        for r in np.flatnonzero(~np.isnan(z[:, 0])).tolist():
            sample = samples.take(slice(r, r + 1))
            rng = rngs[r] if rngs else 0
            x = refits(sample, estimates.estimator, count, rng, size, self.serial)
            reach[r] = np.nanquantile(np.abs(link.z(x) - z[r]), self.level, 0, method="weibull")
        if size is not None:
            reach *= np.sqrt(size / (samples.n - size))
        both_sides = (1 + self.level) / 2
        return np.asarray(reach * (self.quantile(both_sides) / ndtri(both_sides)))

    def _size(self, n: int) -> int | None:
        if self.method != "subsampling":
            return None
        if self.subsample_size is not None:
            return integer_in("subsample_size", self.subsample_size, 3, n - 1)
        return max(default_subsample_size(n), 2 * self.serial.block if self.serial else 0)

    def resample_count(self) -> int:
        count = integer_in("resamples", self.resamples, 2, MAX_RESAMPLES)
        if (count + 1) * (1 - self.level) < 1 - 1e-9:
            raise InputError(f"A {100 * self.level:g}% interval needs more than {count} resamples.")
        return count
