"""What is fitted: a family, its rotation and a number of columns.

An estimate is a vector of *coordinates* in the family's search box, for the unrotated copula. A
model with a correlation matrix has one τ for each pair of columns, and then any other coordinate.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import Self

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.errors import NotApplicable
from copula_mmd.families import Family, TauFamily
from copula_mmd.families.rotation import check_shape, rotated_tails, tau_sign
from copula_mmd.methods.correlation import LEAST_EIGENVALUE, from_taus, matrix_of, taus_of
from copula_mmd.methods.pairs import over_pairs
from copula_mmd.methods.profile import Profiling, is_elliptical, profile_of
from copula_mmd.models import Copula, copula_class, copula_of
from copula_mmd.numerics import Array

TAILS = ("lower_tail", "upper_tail")

_AT_END = 1e-9
_DIGITS = 12
"""Parameters are rounded, so that an end of the search, such as df = 50, comes back exactly."""


@dataclass(frozen=True)
class Model:
    family: Family
    """The family, with only its free parameters."""
    rotation: int
    d: int

    @classmethod
    def resolve(
        cls, family: str | type[Copula], rotation: int = 0, d: int = 2, **held: float
    ) -> Self:
        """Return the model that a user asked for, checked. `held` are the known parameters."""
        whole = copula_class(family).family
        check_shape(whole, rotation, d)
        for name in held:
            if name not in whole.parameters:
                raise NotApplicable(f"The {whole.name} family has no parameter {name}.")
        return cls(whole.holding(**held), int(rotation), int(d))

    @property
    def name(self) -> str:
        return self.family.name + (f" (rotation {self.rotation})" if self.rotation else "")

    @property
    def sign(self) -> int:
        """The sign that the rotation gives τ."""
        return tau_sign(self.rotation)

    @property
    def pair_count(self) -> int:
        return self.d * (self.d - 1) // 2

    @property
    def has_matrix(self) -> bool:
        """Whether each pair of columns has its own τ."""
        return self.d > 2 and is_elliptical(self.family)

    @property
    def profile(self) -> Profiling | None:
        """How to fit a second parameter, if holding it leaves a family that τ indexes."""
        return profile_of(self.family)

    @property
    def is_indexed_by_tau(self) -> bool:
        """Whether τ is a coordinate, which allows a search over its whole range."""
        if isinstance(self.family, TauFamily):
            return self.family.exchangeable
        return self.profile is not None

    @property
    def own_count(self) -> int:
        """How many of the coordinates are taus: one for each pair in a matrix, and else one."""
        return self.pair_count if self.has_matrix else 1

    @cached_property
    def box(self) -> Array:
        """The ends (2, M) of every coordinate."""
        ranges = list(self.family.search)
        if self.has_matrix:
            ranges = [ranges[0]] * self.pair_count + ranges[1:]
        elif self.d > 2 and ranges:  # Many columns cannot all be negatively dependent.
            ranges[0] = self.limits
        return np.array(ranges, dtype=float).reshape(-1, 2).T

    @property
    def limits(self) -> tuple[float, float]:
        """The range of τ for the unrotated family."""
        low, high = self.family.search[0] if self.is_indexed_by_tau else _reach(self.family)
        if self.d > 2 and not self.has_matrix:
            low = max(low, 0.0)
        return low, high

    @property
    def is_one_sided(self) -> bool:
        """Whether the range of τ starts at independence, and goes only one way from there."""
        low, high = self.limits
        return low == 0 and high > 0

    @property
    def tau_range(self) -> tuple[float, float]:
        low, high = self.limits
        return (low, high) if self.sign > 0 else (0.0 - high, 0.0 - low)  # Never -0.

    def over_parts(self, compute: Callable[..., Array], samples: Samples, *x: Array) -> Array:
        """Return `compute(part, *x)` for the columns of each τ, as an array (R, own_count, ...).

        A *part* is a batch of pairs if the model has a matrix, and else all the columns.
        Coordinates x (R, M) are cut down to the part's own.
        """
        if not self.has_matrix:
            return compute(samples, *x)[:, None]

        def of_pairs(pairs: Samples, positions: list[int]) -> Array:
            return compute(pairs, *(self.of_pairs(each, positions) for each in x))

        return over_pairs(samples, of_pairs)

    def part_weights(self, samples: Samples) -> Array:
        """Return how much each part counts in a sum, (own_count,)."""
        return samples.pair_weights if self.has_matrix else np.ones(1)

    def of_pair(self, x: Array, pair: int) -> Array:
        """Return one pair's coordinates (..., K), from the model's (..., M)."""
        if not self.has_matrix:
            return x
        return np.concatenate([x[..., pair : pair + 1], x[..., self.pair_count :]], axis=-1)

    def of_pairs(self, x: Array, positions: Iterable[int]) -> Array:
        """Return the coordinates (p R, K) of a batch of p pairs, from the model's (R, M)."""
        return np.concatenate([self.of_pair(x, position) for position in positions])

    def consistent(self, x: Array) -> Array:
        """Return coordinates (R, M), with taus that fit no correlation matrix moved to one."""
        if not self.has_matrix:
            return x
        moved = x.copy()
        for taus in moved[:, : self.pair_count]:
            taus[:] = taus_of(from_taus(taus, self.d))
        return moved

    def tau(self, x: Array) -> Array:
        """Return each pair's τ (R, P), rotation included, at coordinates (R, M)."""
        if self.is_indexed_by_tau:
            tau = x[:, : self.own_count]
        else:
            tau, known = np.full((len(x), 1), np.nan), ~np.isnan(x).any(axis=1)
            tau[known, 0] = self.family.tau(*self.family.at(x[known].T))
        if self.d > 2 and not self.has_matrix:
            tau = tau.repeat(self.pair_count, axis=1)
        return np.asarray(tau + 0.0 if self.sign > 0 else 0.0 - tau)  # Never -0.

    def parameters(self, x: Array) -> dict[str, Array]:
        """Return the free parameters by name, each (R, 1), or (R, P) for a matrix."""
        if not self.family.parameters:
            return {}
        own, others = x[:, : self.own_count], x[:, self.own_count :]
        by_pair = np.array(np.broadcast_arrays(own, *others.T[..., None]))
        values = [np.asarray(value) for value in self.family.at(by_pair)]
        for k in range(1 if self.is_indexed_by_tau else 0, len(values)):
            values[k] = values[k][:, :1].round(_DIGITS)
        return dict(zip(self.family.parameters, values, strict=True))

    def tails(self, x: Array) -> dict[str, Array]:
        """Return the rotated copula's coefficients of tail dependence by name, shaped as θ is."""
        lower, upper = self.family.tail_dependence(*self.parameters(x).values())
        zero = np.zeros((len(x), self.own_count))
        rotated = rotated_tails(lower, upper, self.rotation)
        return {name: zero + value for name, value in zip(TAILS, rotated, strict=True)}

    def parameter_range(self, name: str) -> tuple[float, float]:
        """Return the ends of the search, in one parameter."""
        values = self.parameters(self.box if self.has_matrix else _landmarks(self.family))[name]
        return float(values.min()), float(values.max())

    def copula(self, x: Array) -> Copula:
        """Return the member at coordinates (M,)."""
        values = [
            matrix_of(value, self.d) if len(value) > 1 else float(value[0])
            for (value,) in self.parameters(x[None]).values()
        ]
        return copula_of(self.family, values, rotation=self.rotation, d=self.d)

    def at_boundary(self, x: Array) -> Array:
        """Return which coordinates (R, M) are at an end. In a nearly singular matrix, all τ are."""
        at_end = np.asarray((x <= self.box[0] + _AT_END) | (x >= self.box[1] - _AT_END))
        if self.has_matrix:
            correlations = np.sin(np.pi / 2 * np.nan_to_num(x[:, : self.pair_count]))
            least = np.linalg.eigvalsh(matrix_of(correlations, self.d))[:, 0]
            at_end[least < 1.1 * LEAST_EIGENVALUE, : self.pair_count] = True
        return at_end


def _landmarks(family: Family) -> Array:
    """Return the box's corners, mid-faces and centre (m, K), where the family has its extremes."""
    return np.array(list(product(*(np.linspace(*side, 3) for side in family.search))))


@lru_cache(maxsize=64)
def _reach(family: Family) -> tuple[float, float]:
    """Return the least and the greatest τ in the family's box."""
    points = _landmarks(family)
    taus = np.clip(family.tau(*family.at(points.T)), -1 + _AT_END, 1 - _AT_END).round(_DIGITS)
    return float(taus.min()) + 0.0, float(taus.max())
