"""A copula as users meet it: a family, a checked parameter, a rotation and a dimension."""

from dataclasses import KW_ONLY, dataclass, fields
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from copula_mmd.errors import (
    InputError,
    NotApplicable,
    choose,
    integer_in,
    number_in,
    random_generator,
)
from copula_mmd.errors import real_array as real_array
from copula_mmd.families import corners
from copula_mmd.families.family import MAX_DIMENSION, Family
from copula_mmd.families.rotation import check_shape, rotate, tau_sign
from copula_mmd.numerics import Array, Seed, excess_over_one, inside

MAX_DRAWN_VALUES = 10**9

COPULAS: dict[str, type["Copula"]] = {}
"""Every copula class, by its family's name. Importing a class registers it."""


def copula_class(name: str) -> type["Copula"]:
    return COPULAS[choose("family", name, COPULAS)]


@dataclass(frozen=True, eq=False, repr=False)
class Copula:
    """A parametric copula. Points are rows: `u` has shape (m, d), or (d,) for one point.

    >>> from copula_mmd.families import Clayton
    >>> c = Clayton(2.0, rotation=90)
    >>> c.tau, c.cdf([[0.2, 0.7]]).round(4)
    (-0.5, array([0.0802]))
    """

    family: ClassVar[Family]

    theta: Any
    """A float; for Gaussian and Student in d > 2, the correlation matrix."""
    _: KW_ONLY
    rotation: int = 0
    d: int = 2

    def __init_subclass__(cls) -> None:
        if "family" in vars(cls):
            COPULAS[cls.family.name] = cls

    def __post_init__(self) -> None:
        object.__setattr__(self, "d", integer_in("The dimension d", self.d, 2, MAX_DIMENSION))
        object.__setattr__(self, "theta", self._checked_theta())
        check_shape(self.family, self.rotation, self.d)
        object.__setattr__(self, "rotation", int(self.rotation))

    def _checked_theta(self) -> Any:
        try:
            theta = number_in(f"theta of {self.family.name}", self.theta, *self.family.theta_range)
        except InputError as error:
            low = self.family.theta_range[0]
            if self.family.two_sided or not (isinstance(self.theta, Real) and self.theta < low):
                raise
            raise InputError(f"{error} For negative dependence, use rotation=90 or 270.") from None
        if self.d != 2 and self.family.two_sided and theta < 0:
            raise InputError(f"Above two dimensions, {self.family.name} has no negative theta.")
        return theta

    @classmethod
    def from_tau(cls, tau: Any, *, rotation: int = 0, **options: Any) -> Self:
        """The member with this Kendall's τ, which is negative at rotations 90 and 270."""
        unrotated = tau_sign(rotation) * number_in("tau", tau, -1, 1, ends=False)
        if unrotated < 0 and not cls.family.two_sided:
            others = "0 or 180" if tau > 0 else "90 or 270"
            raise InputError(
                f"The {cls.family.name} copula at rotation {rotation} cannot have tau = {tau:g}: "
                f"use rotation {others}."
            )
        return cls(float(cls.family.theta(unrotated + 0.0)), rotation=rotation, **options)

    @property
    def tau(self) -> Any:
        """Kendall's τ: a float, or a (d, d) matrix for d > 2."""
        tau = tau_sign(self.rotation) * self.family.tau(self.theta) + 0.0
        return float(tau) if self.d == 2 else np.where(np.eye(self.d), 1.0, tau)

    @property
    def tail_dependence(self) -> tuple[float, float]:
        """The coefficients (lower, upper) of a pair, at the corners (0, 0) and (1, 1)."""
        if np.ndim(self.theta):
            raise NotApplicable("Tail dependence belongs to a pair: take `pair(i, j)` first.")
        lower, upper = (float(x) for x in self.family.tail_dependence(self.theta))
        return {0: (lower, upper), 180: (upper, lower)}.get(self.rotation, (0.0, 0.0))

    def pair(self, i: int, j: int) -> Self:
        """The bivariate copula of coordinates i < j, counted from 0."""
        i, j = (integer_in("A coordinate", k, 0, self.d - 1) for k in (i, j))
        if i >= j:
            raise InputError(f"A pair needs i < j, not i = {i} and j = {j}.")
        theta = self.theta[i, j] if np.ndim(self.theta) else self.theta
        return type(self)(**self._arguments() | {"theta": theta, "d": 2})

    def cdf(self, u: ArrayLike) -> Array:
        """P(U ≤ u)."""
        points = self._points(u)
        lower = np.maximum(excess_over_one(points), 0)
        return np.asarray(np.clip(self._cdf(points), lower, points.min(axis=0)))

    def _cdf(self, u: Array) -> Any:
        if self.d > 2 and self.rotation:
            raise NotApplicable("The cdf of a rotated copula is available for d = 2 only.")
        return corners.cdf(self.family, self.theta, self.rotation, inside(u))

    def logpdf(self, u: ArrayLike) -> Array:
        """The log-density."""
        return np.asarray(self._logpdf(inside(self._points(u))))

    def _logpdf(self, u: Array) -> Any:
        return corners.log_density(self.family, self.theta, self.rotation, u)

    def pdf(self, u: ArrayLike) -> Array:
        """The density, which stops at e⁷⁰⁹ rather than overflow."""
        return np.asarray(np.exp(np.minimum(self.logpdf(u), 709)))

    def hfunc1(self, u: ArrayLike) -> Array:
        """P(U₂ ≤ u₂ | U₁ = u₁)."""
        return self._conditional(corners.h, u, given=0)

    def hfunc2(self, u: ArrayLike) -> Array:
        """P(U₁ ≤ u₁ | U₂ = u₂)."""
        return self._conditional(corners.h, u, given=1)

    def hinv1(self, u: ArrayLike) -> Array:
        """For rows (u₁, w): the u₂ at which `hfunc1` is w."""
        return self._conditional(corners.h_inverse, u, given=0)

    def hinv2(self, u: ArrayLike) -> Array:
        """For rows (w, u₂): the u₁ at which `hfunc2` is w."""
        return self._conditional(corners.h_inverse, u, given=1)

    def _conditional(self, function: Any, u: ArrayLike, given: int) -> Array:
        if self.d != 2:
            raise NotApplicable(f"h-functions are bivariate, but d is {self.d}.")
        points = self._points(u)
        value = function(self.family, self.theta, self.rotation, inside(points), given)
        free = points[1 - given]
        return np.asarray(np.where((free == 0) | (free == 1), free, np.clip(value, 0, 1)))

    def rvs(self, n: int, *, rng: Seed = None) -> Array:
        """Draw an (n, d) sample."""
        n = integer_in("The sample size", n, 0, MAX_DRAWN_VALUES // self.d)
        u = self.family.sample(random_generator(rng), n, self.d, self.theta)
        return inside(rotate(u, self.rotation)).T

    def _points(self, u: ArrayLike) -> Array:
        points = real_array(u, "Points must be numbers")
        if points.shape[-1:] != (self.d,):
            raise InputError(f"Points must have shape (m, {self.d}), not {points.shape}.")
        if not (valid := (points >= 0) & (points <= 1)).all():
            raise InputError(f"Points must lie in [0, 1], but one value is {points[~valid][0]}.")
        return np.moveaxis(points, -1, 0)

    def _arguments(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _identity(self) -> tuple[object, ...]:
        return type(self), *(tuple(np.ravel(value)) for value in self._arguments().values())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Copula) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        shown = (
            f"{name}={value!r}"
            for name, value in self._arguments().items()
            if name == "theta" or (name, value) not in (("rotation", 0), ("d", 2))
        )
        return f"{type(self).__name__}({', '.join(shown)})"
