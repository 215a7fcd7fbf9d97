"""A copula as users meet it: a family, checked parameters, a rotation and a dimension."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import FrozenInstanceError
from functools import cached_property
from inspect import Parameter, Signature
from numbers import Real
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike

from copula_mmd.errors import (
    InputError,
    NotApplicable,
    integer_in,
    number_in,
    random_generator,
    real_array,
)
from copula_mmd.families import Family
from copula_mmd.families.family import MAX_DIMENSION, by_blocks, density_from_log
from copula_mmd.families.rotation import Rotated, check_shape, rotate, rotated_tails, tau_sign
from copula_mmd.models.from_tau import parameter_at
from copula_mmd.numerics import TINY, Array, Seed, inside, ordered

MAX_DRAWN_VALUES = 10**9


class Points(NamedTuple):
    """A user's points after the checks, with the coordinates first: (d, m)."""

    given: Array
    inner: Array
    """The same points moved off the cube's faces, or `given` itself if none lies there."""
    shape: tuple[int, ...]
    """The shape of a result with one value a point."""


class Copula:
    """The base class of all copulas. A copula is frozen, and equal to another of the same values.

    Points are rows: `u` has shape (m, d), or (d,) for one point. A subclass sets `family`. It then
    takes that family's parameters, and has each as an attribute.

    Args:
        *values, **named: The family's parameters, by position or by name.
        rotation: 0, or 90, 180 or 270 for the density c(1 - u, v), c(1 - u, 1 - v) or c(u, 1 - v).
            Only a family without negative dependence of its own has rotations.
        d: The number of coordinates. Above 2, the rotation is 0 or 180.

    >>> import copula_mmd as cm
    >>> copula = cm.Clayton(2.0, rotation=90)
    >>> copula.tau, copula.cdf([[0.2, 0.7]]).round(4)
    (-0.5, array([0.0802]))
    """

    family: ClassVar[Family]
    defaults: ClassVar[Mapping[str, float]] = MappingProxyType({})
    """The parameters that may be left out."""
    __signature__: ClassVar[Signature]

    theta: Any
    """The first parameter: a float, or for Gaussian and Student in d > 2 the correlation matrix."""
    rotation: int
    """0, 90, 180 or 270 degrees. At 90 and 270, τ is negative."""
    d: int
    """The number of coordinates."""
    columns: tuple[Hashable, ...] = ()
    """The names of the data's columns, in a fitted copula."""

    def __init_subclass__(cls) -> None:
        if isinstance(vars(cls).get("family"), Family):
            cls.__signature__ = _signature(cls.family, cls.defaults)

    def __init__(self, *values: Any, rotation: int = 0, d: int = 2, **named: Any) -> None:
        try:
            given = {**self.defaults, **self.__signature__.bind(*values, **named).arguments}
        except TypeError as error:
            raise TypeError(f"{type(self).__name__}{self.__signature__}: {error}") from None
        vars(self)["d"] = integer_in("The dimension d", d, 2, MAX_DIMENSION)
        vars(self).update(
            {name: self._checked(name, given[name]) for name in self.family.parameters}
        )
        check_shape(self.family, rotation, self.d)
        vars(self)["rotation"] = int(rotation)

    def _checked(self, name: str, value: object) -> Any:
        family = self.family
        try:
            number = family.checked(name, value)
        except InputError as error:
            is_too_low = isinstance(value, Real) and value < family.parameters[name][0]
            if name == "theta" and is_too_low and 90 in family.rotations:
                hint = "For negative dependence, use rotation=90 or 270."
                raise InputError(f"{error} {hint}") from None
            raise
        if self.d != 2 and family.multivariate and family.two_sided and number < 0:
            raise InputError(f"Above two dimensions, {family.name} has no negative {name}.")
        return number

    @classmethod
    def from_tau(cls, tau: Any, *, rotation: int = 0, d: int = 2, **others: Any) -> Self:
        """Return the member of the family with a given Kendall's τ.

        Args:
            tau: Kendall's τ, which is negative at rotations 90 and 270. Gaussian and Student take
                a (d, d) matrix too.
            rotation: 0, 90, 180 or 270.
            d: The number of coordinates.
            **others: All of the family's parameters but one, by name.

        Returns:
            The copula whose remaining parameter gives this τ.

        >>> import copula_mmd as cm
        >>> round(cm.BB1.from_tau(0.75, delta=2).theta, 9)
        2.0
        """
        check_shape(cls.family, rotation, d)
        others = {**cls.defaults, **others}
        tau = number_in("tau", tau, -1, 1, ends=False)
        solved = parameter_at(cls.family.holding(**others), tau, rotation)
        return cls(**solved, **others, rotation=rotation, d=d)

    @property
    def parameters(self) -> dict[str, Any]:
        """Each parameter's value, in the family's order."""
        return {name: getattr(self, name) for name in self.family.parameters}

    @property
    def theta_family(self) -> Family:
        """The family in which only θ is free, with the other parameters held as they are here."""
        return self.family.holding(**{k: x for k, x in self.parameters.items() if k != "theta"})

    @cached_property
    def unchecked(self) -> Rotated:
        """The bivariate functions without checks, for points (d, ...) strictly inside the cube."""
        return Rotated(self.family, tuple(self.parameters.values()), self.rotation)

    @property
    def tau(self) -> Any:
        """Kendall's τ: a float, or a (d, d) matrix for d > 2."""
        tau = tau_sign(self.rotation) * self.family.tau(*self.parameters.values()) + 0.0
        return float(tau) if self.d == 2 else np.where(np.eye(self.d), 1.0, tau)

    @property
    def tail_dependence(self) -> tuple[float, float]:
        """The coefficients (lower, upper) of a pair, at the corners (0, 0) and (1, 1)."""
        if any(np.ndim(value) for value in self.parameters.values()):
            raise NotApplicable("Tail dependence belongs to a pair: take `pair(i, j)` first.")
        lower, upper = (float(x) for x in self.family.tail_dependence(*self.parameters.values()))
        return rotated_tails(lower, upper, self.rotation)

    def with_columns(self, columns: Sequence[Hashable]) -> Self:
        """Return the same copula with names for its coordinates, by which `pair` finds them."""
        if len(columns) != self.d:
            raise InputError(f"{len(columns)} names do not suit {self.d} coordinates.")
        named = copy(self)
        vars(named)["columns"] = tuple(columns)
        return named

    def _position(self, column: Hashable) -> int:
        """Return a column's position. A number is always a position, whatever the names are."""
        if isinstance(column, Real):
            return integer_in("A coordinate", column, 0, self.d - 1)
        if self.columns.count(column) != 1:
            raise InputError(f"{column!r} must name one of the columns {list(self.columns)}.")
        return self.columns.index(column)

    def pair(self, i: Hashable, j: Hashable) -> Self:
        """Return the bivariate copula of two coordinates.

        Args:
            i, j: Positions from 0 or, in a fitted copula, the names of columns. In a vine, the
                first tree must join them, or `NotApplicable` is raised.

        Returns:
            The copula of (Uᵢ, Uⱼ).

        >>> import copula_mmd as cm
        >>> cm.Gaussian([[1, 0.5, 0.2], [0.5, 1, 0.3], [0.2, 0.3, 1]]).pair(0, 2)
        Gaussian(theta=0.2)
        """
        i, j = self._position(i), self._position(j)
        if i == j:
            raise InputError("A pair needs two different coordinates.")
        if i > j and not (self.family.exchangeable and self.rotation in (0, 180)):
            raise InputError("This copula is not exchangeable, so a pair needs i < j.")
        values = [x[i, j] if np.ndim(x) else x for x in self.parameters.values()]
        return type(self)(*values, rotation=self.rotation)

    def cdf(self, u: ArrayLike) -> Array:
        """Return P(U ≤ u).

        Above two dimensions, Gaussian and Student are good to about 0.1%. A vine counts 65,536
        quasi-random draws.

        Args:
            u: Points of the unit cube, of shape (m, d), or (d,) for one.

        Returns:
            One probability a point.

        >>> import copula_mmd as cm
        >>> cm.Clayton(2).cdf([[0.3, 0.4], [0.5, 1.0]]).round(3)
        array([0.247, 0.5  ])
        """
        points = self._points(u)
        increasing = ordered(points.given)
        lower = least = increasing[0]
        for j in range(1, self.d):  # In this order, no small coordinate is rounded away.
            lower = lower - (1 - increasing[j])
        values = np.minimum(np.maximum(self._cdf(points.inner), np.maximum(lower, 0.0)), least)
        return np.asarray(values.reshape(points.shape))

    def _cdf(self, u: Array) -> Any:
        if self.d > 2 and self.rotation:
            raise NotApplicable("The cdf of a rotated copula is available for d = 2 only.")
        return by_blocks(self.unchecked.cdf, u)

    def logpdf(self, u: ArrayLike) -> Array:
        """Return the logarithm of the density.

        Args:
            u: Points of the unit cube, of shape (m, d), or (d,) for one.

        Returns:
            One value a point. A family without a density raises `NotApplicable`.

        >>> import copula_mmd as cm
        >>> cm.Clayton(2).logpdf([[0.3, 0.4], [0.1, 0.9]]).round(3)
        array([ 0.472, -3.196])
        """
        points = self._points(u)
        return np.asarray(by_blocks(self._logpdf, points.inner).reshape(points.shape))

    def _logpdf(self, u: Array) -> Any:
        return self.unchecked.log_density(u)

    def pdf(self, u: ArrayLike) -> Array:
        """Return the density, which stops at e⁷⁰⁹ rather than overflow.

        Args:
            u: Points of the unit cube, of shape (m, d), or (d,) for one.

        Returns:
            One value a point. A family without a density raises `NotApplicable`.

        >>> import copula_mmd as cm
        >>> cm.Clayton(2).pdf([[0.3, 0.4], [0.1, 0.9]]).round(3)
        array([1.603, 0.041])
        """
        points = self._points(u)
        return np.asarray(by_blocks(self._pdf, points.inner).reshape(points.shape))

    def _pdf(self, u: Array) -> Any:
        if self.d > 2 or self.rotation:
            return density_from_log(self._logpdf(u))
        return self.unchecked.family.density(u, *self.unchecked.p)

    def hfunc1(self, u: ArrayLike) -> Array:
        """Return P(U₂ ≤ u₂ | U₁ = u₁), for a bivariate copula.

        Args:
            u: Points of the unit square, of shape (m, 2), or (2,) for one.

        Returns:
            One probability a point.

        >>> import copula_mmd as cm
        >>> cm.Clayton(2).hfunc1([[0.3, 0.4]]).round(3)
        array([0.56])
        """
        return self._conditional(Rotated.h, u, given=0)

    def hfunc2(self, u: ArrayLike) -> Array:
        """Return P(U₁ ≤ u₁ | U₂ = u₂), for a bivariate copula.

        Args:
            u: Points of the unit square, of shape (m, 2), or (2,) for one.

        Returns:
            One probability a point.

        >>> import copula_mmd as cm
        >>> cm.Clayton(2).hfunc2([[0.3, 0.4]]).round(3)
        array([0.236])
        """
        return self._conditional(Rotated.h, u, given=1)

    def hinv1(self, u: ArrayLike) -> Array:
        """Return the quantile of U₂ given U₁, for a bivariate copula.

        Args:
            u: Rows (u₁, w), of shape (m, 2), or (2,) for one.

        Returns:
            For each row, the u₂ at which `hfunc1` is w.

        >>> import copula_mmd as cm
        >>> cm.Clayton(2).hinv1([[0.3, 0.5]]).round(3)
        array([0.365])
        """
        return self._conditional(Rotated.h_inverse, u, given=0)

    def hinv2(self, u: ArrayLike) -> Array:
        """Return the quantile of U₁ given U₂, for a bivariate copula.

        Args:
            u: Rows (w, u₂), of shape (m, 2), or (2,) for one.

        Returns:
            For each row, the u₁ at which `hfunc2` is w.

        >>> import copula_mmd as cm
        >>> cm.Clayton(2).hinv2([[0.5, 0.4]]).round(3)
        array([0.463])
        """
        return self._conditional(Rotated.h_inverse, u, given=1)

    def _conditional(
        self, function: Callable[[Rotated, Array, int], Any], u: ArrayLike, given: int
    ) -> Array:
        if self.d != 2:
            raise NotApplicable(f"h-functions are bivariate, but d is {self.d}.")
        points = self._points(u)
        values = by_blocks(lambda x: function(self.unchecked, x, given), points.inner)
        if points.inner is not points.given:
            free = points.given[1 - given]
            values = np.where((free == 0) | (free == 1), free, values)
        return np.asarray(values.reshape(points.shape))

    def rvs(self, n: int, *, rng: Seed = None) -> Array:
        """Draw a sample.

        Args:
            n: The number of rows.
            rng: A seed or a NumPy `Generator`. With None, each call differs.

        Returns:
            An (n, d) array whose columns are uniform.

        >>> import copula_mmd as cm
        >>> cm.Gumbel(2, d=3).rvs(100, rng=0).shape
        (100, 3)
        """
        n = integer_in("The sample size", n, 0, MAX_DRAWN_VALUES // self.d)
        u = self.unchecked.family.sample(random_generator(rng), n, self.d, *self.unchecked.p)
        return inside(rotate(u, self.rotation)).T

    def _points(self, u: ArrayLike) -> Points:
        points = real_array(u, "Points must be numbers")
        if points.shape[-1:] != (self.d,):
            raise InputError(f"Points must have shape (m, {self.d}), not {points.shape}.")
        given = np.ascontiguousarray(points.reshape(-1, self.d).T)
        # `argmin` finds a NaN as `min` does, and starts three times as quickly.
        if given.size and given.item(given.argmin()) >= TINY and given.item(given.argmax()) < 1:
            return Points(given, given, points.shape[:-1])
        valid = (points >= 0) & (points <= 1)
        if not valid.all():
            raise InputError(f"Points must lie in [0, 1], but one value is {points[~valid][0]}.")
        return Points(given, inside(given), points.shape[:-1])

    def _identity(self) -> tuple[object, ...]:
        values = (tuple(np.ravel(value)) for value in self.parameters.values())
        return self.family, self.rotation, self.d, *values

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise FrozenInstanceError(f"A copula cannot be changed: make a new one to set {name}.")

    def __delattr__(self, name: str) -> NoReturn:
        raise FrozenInstanceError(f"A copula cannot be changed, so {name} stays.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Copula) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        shown = [f"{name}={value!r}" for name, value in self.parameters.items()]
        if self.rotation:
            shown.append(f"rotation={self.rotation}")
        if self.d != 2:
            shown.append(f"d={self.d}")
        return f"{type(self).__name__}({', '.join(shown)})"


def _signature(family: Family, defaults: Mapping[str, float]) -> Signature:
    own = [
        Parameter(
            name, Parameter.POSITIONAL_OR_KEYWORD, default=defaults.get(name, Parameter.empty)
        )
        for name in family.parameters
    ]
    rotation = Parameter("rotation", Parameter.KEYWORD_ONLY, default=0)
    return Signature([*own, rotation, Parameter("d", Parameter.KEYWORD_ONLY, default=2)])
