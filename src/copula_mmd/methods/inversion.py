"""Estimators that match a rank correlation of the model to that of the data.

With ties, the model is rounded as the data are before its correlation is taken. Where all pairs of
columns share one parameter, the mean of their correlations is matched.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.families import Family, TauFamily
from copula_mmd.methods.correlation import consistent_taus
from copula_mmd.methods.losses import BinnedLoss, Loss
from copula_mmd.methods.method import Generators, Method
from copula_mmd.methods.model import Model
from copula_mmd.methods.profile import tau_family
from copula_mmd.methods.sandwich import Sandwich
from copula_mmd.numerics import Array, Real


@dataclass(frozen=True)
class Inversion(Method):
    """A subclass defines the correlation: of samples, of a family, and of a table of bins."""

    takes_known_margins = False

    @abstractmethod
    def of_samples(self, samples: Samples) -> Array:
        """Return the correlation of every pair, (R, P)."""

    @abstractmethod
    def influence_on_pair(self, pair: Samples) -> Array:
        """Return each row's influence (R, n) on the correlation of two columns."""

    @abstractmethod
    def of_family(self, family: Family, x: Array) -> Array:
        """Return the correlation (m,) at coordinates (m, K)."""

    @abstractmethod
    def of_table(self, table: Array) -> Array:
        """Return the correlation of masses (..., a, b), up to a factor that their margins set."""

    @abstractmethod
    def table_gradient(self, table: Array) -> Array:
        """Return the gradient (a, b) of `of_table`."""

    @abstractmethod
    def at_tau(self, family: TauFamily, tau: Real) -> Real:
        """Return the correlation of the member with this τ."""

    @abstractmethod
    def tau_at(self, family: TauFamily, correlation: Array) -> Array:
        """Return the inverse of `at_tau`."""

    @abstractmethod
    def slope(self, family: Family, tau: Array) -> Real:
        """Return the derivative of `at_tau`."""

    def fit(self, samples: Samples, model: Model, start: Array | None, rngs: Generators) -> Array:
        if not model.is_indexed_by_tau:
            return np.array([self._gap(x, model.family).minimiser() for x in samples.each()])
        assert isinstance(model.family, TauFamily)
        return self._taus(model, samples, model.family)

    def influences(self, samples: Samples, model: Model, x: Array) -> Iterator[Array]:
        if not model.is_indexed_by_tau:
            gaps = [self._gap(sample, model.family) for sample in samples.each()]
            yield from Sandwich.of_losses(gaps, x).influences(model, x)
            return
        by_pair = (
            samples.among_all(p, self._influence_on_tau(pair, model.family, model.of_pair(x, p)))
            for p, pair in enumerate(samples.each_pair())
        )
        if model.has_matrix:
            yield from by_pair
            return
        terms = zip(samples.pair_weights, by_pair, strict=True)
        yield np.asarray(sum(weight * term for weight, term in terms) / model.pair_count)

    def _taus(self, model: Model, samples: Samples, family: TauFamily) -> Array:
        if samples.is_coarse:
            values = np.array(
                [[self._unrounded(pair, family) for pair in x.each_pair()] for x in samples.each()]
            )
        else:
            values = self.of_samples(samples)
        if model.has_matrix:
            return consistent_taus(self.tau_at(family, values), model.d)
        mean = np.average(values, axis=1, weights=samples.pair_weights, keepdims=True)
        return np.asarray(np.clip(self.tau_at(family, mean), *model.limits))

    def _unrounded(self, pair: Samples, family: TauFamily) -> float:
        """Return the correlation that one pair would have without its ties."""
        if not pair.is_coarse:
            return float(self.of_samples(pair)[0, 0])
        tau, _ = BinnedGap(pair, family, self).least_over_tau(family.search[0])
        return float(self.at_tau(family, tau))

    def _influence_on_tau(self, pair: Samples, family: Family, x: Array) -> Array:
        if not pair.is_coarse:
            return np.asarray(self.influence_on_pair(pair) / self.slope(family, x[:, :1]))
        each = zip(pair.each(), x, strict=True)
        gaps = [BinnedGap(sample, tau_family(family, at), self) for sample, at in each]
        filling, hessian = Sandwich.of_losses(gaps, x[:, :1])
        return np.asarray(-filling[0] / np.maximum(np.abs(hessian[:, 0]), 1e-100))

    def _gap(self, pair: Samples, family: Family) -> Loss:
        return (BinnedGap if pair.is_coarse else UntiedGap)(pair, family, self)


class Gap(Loss):
    """Half the squared difference of the model's correlation and the sample's."""

    def __init__(self, sample: Samples, family: Family, method: Inversion) -> None:
        super().__init__(sample, family)
        self.method = method


class UntiedGap(Gap):
    def _gap(self, x: Array) -> Array:
        observed = self.method.of_samples(self.sample)[0, 0]
        return np.asarray(self.method.of_family(self.family, x) - observed)

    def values(self, x: Array) -> Array:
        return np.asarray(self._gap(x) ** 2 / 2)

    def influence(self, x: Array) -> Array:
        return np.asarray(-self._gap(x[None]) * self.method.influence_on_pair(self.sample)[0])


class BinnedGap(Gap, BinnedLoss):
    """Both tables have the same margins, so the correlations need no denominator."""

    def _gap(self, masses: Array) -> Array:
        return np.asarray(self.method.of_table(masses) - self.method.of_table(self.table.shares))

    def of_masses(self, masses: Array) -> Array:
        return np.asarray(self._gap(masses) ** 2 / 2)

    def gradients(self, masses: Array) -> tuple[Array, Array]:
        gap, gradient = self._gap(masses), self.method.table_gradient
        return -gap * gradient(self.table.shares), gap * gradient(masses)


def below_less_above(masses: Array, axis: int) -> Array:
    """Return for each bin the mass before it along an axis, less the mass after it."""
    below = masses.cumsum(axis) - masses
    return np.asarray(below - (masses.sum(axis, keepdims=True) - below - masses))
