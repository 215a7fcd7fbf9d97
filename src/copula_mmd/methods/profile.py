"""A second parameter that all pairs share, such as Student's df, fitted by profiling.

Holding it leaves a family that τ indexes, a *slice*. A loss at its best τ is smooth in the second
coordinate, so a few slices determine it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import ndtr, ndtri

from copula_mmd.data.samples import Samples
from copula_mmd.families import Family, TauFamily
from copula_mmd.families.elliptical import EllipticalFamily
from copula_mmd.families.student import StudentFamily
from copula_mmd.mmd.series import Series
from copula_mmd.numerics import Array, rowwise_product

NODES = 10

_SCORES = np.linspace(-7.5, 7.5, 3001)


@dataclass(frozen=True)
class Profiling:
    family: Family

    @cached_property
    def series(self) -> Series:
        return Series(*self.family.search[1], NODES)

    @cached_property
    def slices(self) -> tuple[EllipticalFamily, ...]:
        return tuple(map(self.slice_at, self.series.nodes))

    def slice_at(self, coordinate: float) -> EllipticalFamily:
        _, value = self.family.at(np.array([0, coordinate]))
        held = self.family.holding(**{list(self.family.parameters)[1]: float(value)})
        assert isinstance(held, EllipticalFamily)
        return held

    @cached_property
    def _quantiles(self) -> Array:
        """asinh of each slice's quantiles at the `_SCORES`, which is smooth in both directions."""
        lower = ndtr(-np.abs(_SCORES))
        return np.arcsinh([np.copysign(held.quantile(lower), _SCORES) for held in self.slices])

    def features(self, u: Array, coordinate: float) -> Array:
        """Return a slice's features to six digits, by a table that avoids the slow quantiles."""
        table = self.interpolation(np.array(coordinate)) @ self._quantiles
        place = (ndtri(u).clip(_SCORES[0], _SCORES[-2]) - _SCORES[0]) / (_SCORES[1] - _SCORES[0])
        below = place.astype(np.intp)
        quantiles = np.sinh(table.take(below) + (place - below) * np.diff(table).take(below))
        return self.slice_at(coordinate).features_of_quantiles(quantiles)

    def best(self, losses: Array) -> Array:
        """Return the coordinate (R,) that minimises each profile, from its values (R, nodes)."""
        return self.series.minimiser(rowwise_product(losses, self.series.from_values))

    def interpolation(self, coordinate: Array, order: int = 0) -> Array:
        """Return the factors (R, nodes) that interpolate or differentiate between the slices."""
        basis = self.series.basis(coordinate, order)
        return rowwise_product(basis, np.ascontiguousarray(self.series.from_values.T))


def is_elliptical(family: Family) -> bool:
    """Return whether θ is a correlation, of which each pair of columns may have its own."""
    return isinstance(family, EllipticalFamily | StudentFamily)


@lru_cache(maxsize=16)
def profile_of(family: Family) -> Profiling | None:
    return Profiling(family) if is_elliptical(family) and len(family.parameters) == 2 else None


def slices_of(family: Family) -> tuple[TauFamily, ...]:
    """Return the slices of a family that τ indexes. With one parameter, it is its only slice."""
    if profile := profile_of(family):
        return profile.slices
    assert isinstance(family, TauFamily)
    return (family,)


def tau_family(family: Family, x: Array) -> TauFamily:
    """Return the slice that holds the coordinates (M,), or the family if τ alone describes it."""
    if profile := profile_of(family):
        return profile.slice_at(x[-1])
    assert isinstance(family, TauFamily)
    return family


def fit_by_slices(
    samples: Samples, family: Family, fit_slice: Callable[[Samples, TauFamily], tuple[Array, Array]]
) -> Array:
    """Return coordinates (R, M). `fit_slice` gives a slice's taus (R, own) and losses (R,)."""
    profile = profile_of(family)
    if profile is None:
        assert isinstance(family, TauFamily)
        return fit_slice(samples, family)[0]
    losses = [fit_slice(samples, held)[1] for held in profile.slices]
    shared = profile.best(np.stack(losses, axis=1))
    taus = [
        fit_slice(sample, profile.slice_at(coordinate))[0]
        for sample, coordinate in zip(samples.each(), shared, strict=True)
    ]
    return np.column_stack([np.concatenate(taus), shared])
