"""What a copula family provides: stateless mathematics, its parameters and its symmetries."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.special import expit

from copula_mmd.errors import InputError, NotApplicable, number_in
from copula_mmd.numerics import Array, Real, bisect, blocks, inside, stack

TAU_LIMIT = 0.99
"""Every estimator keeps |τ| at or below this."""

STRONGEST = 0.98
"""The upper end of each τ-like coordinate, in a family with several parameters."""

MAX_DIMENSION = 100
LARGEST_LOG_DENSITY = 709
"""A density stops here rather than overflow."""

ROWS_IN_CACHE = 2**13
_UNBOUNDED = 1e5
_TAU_STEP = 5e-5

Bounds: TypeAlias = tuple[float, float]


class IntervalScale(NamedTuple):
    """An increasing map, with its inverse, under which an estimate's spread is nearly constant."""

    forth: Callable[[Array], Array]
    back: Callable[[Array], Array]


RECIPROCAL = IntervalScale(lambda x: -1 / x, lambda z: -1 / z)
"""For a positive parameter whose large values all give much the same copula."""


def density_from_log(log_c: Real) -> Array:
    return np.asarray(np.exp(np.minimum(log_c, LARGEST_LOG_DENSITY)))


def by_blocks(function: Callable[[Array], Any], u: Array, size: int = ROWS_IN_CACHE) -> Any:
    """Return function(u) for points (d, m), a few at a time, which is quicker and bounds memory."""
    if u.shape[1] <= size:
        return function(u)
    return np.concatenate([function(u[:, part]) for part in blocks(u.shape[1], size)], axis=-1)


@lru_cache(maxsize=8)
def distinct_points(
    rows: int, columns: int, is_symmetric: bool, half_turn: bool = False
) -> tuple[tuple[Array, ...], Array]:
    """Return the indices (i, j) to compute on a grid, and which of them stands for each point.

    A symmetric grid needs half of its points, and a quarter if a half turn leaves it the same too.
    """
    labels = np.arange(rows * columns).reshape(rows, columns)
    if is_symmetric:
        labels = np.minimum(labels, labels.T)
    if half_turn:
        labels = np.minimum(labels, labels[::-1, ::-1])
    distinct, source = np.unique(labels, return_inverse=True)
    return np.divmod(distinct, columns), source.reshape(rows, columns)


class Family(ABC):
    """A family of unrotated copulas with K parameters.

    Methods take the parameters `p` last, in their declared order, and broadcast over them. A point
    array `u` has its coordinates on the first axis, (d, ...), and lies strictly inside the unit
    cube. Nothing here validates: `Copula` does. The h-functions and their inverses stay in [0, 1].
    """

    name: str
    parameters: Mapping[str, Bounds]
    """Each parameter's name and its closed range. The first sets the strength of dependence."""
    search: tuple[Bounds, ...]
    """The box in which estimators search, in coordinates that change the copula at an even rate.

    Coordinate k increases with parameter k. Only the first may depend on the other parameters.
    """
    held: Mapping[str, float] = MappingProxyType({})
    """The parameters that `holding` has fixed."""
    default_gamma: Mapping[str, float] = MappingProxyType({"uniform": 0.25, "normal": 0.8})
    """The bandwidth on each scale, in two dimensions."""
    exchangeable: bool = False
    """Whether C(u, v) = C(v, u)."""
    two_sided: bool = False
    """Whether negating the first coordinate of `search` mirrors the copula, in u or in v alike."""
    has_density: bool = True
    multivariate: bool = False
    """Whether the family has members with d > 2."""
    keeps_digits: bool = True
    """Whether the functions keep their relative accuracy in the corners, at any parameter."""

    @property
    def rotations(self) -> tuple[int, ...]:
        return (0,) if self.two_sided else (0, 90, 180, 270)

    @abstractmethod
    def at(self, x: Array) -> tuple[Real, ...]:
        """Return the parameters at coordinates x (K, ...)."""

    @abstractmethod
    def coordinates(self, *p: Any) -> Array:
        """Return the coordinates (K, ...) of the parameters: the inverse of `at`."""

    @abstractmethod
    def tau(self, *p: Any) -> Real:
        """Return Kendall's τ."""

    def scale_of(self, name: str) -> IntervalScale:
        """Return the scale of a parameter's intervals: a logarithm if it has one bound only."""
        low, high = self.parameters[name]
        if low > -_UNBOUNDED and high >= _UNBOUNDED:
            return IntervalScale(lambda x: np.log(x - (low - 1)), lambda z: low - 1 + np.exp(z))
        return IntervalScale(np.asarray, np.asarray)

    def tail_dependence(self, *p: Any) -> tuple[Real, Real]:
        """Return the lower and the upper coefficient."""
        zero = np.zeros(np.broadcast_shapes(*map(np.shape, p)))
        return zero, zero

    @abstractmethod
    def cdf(self, u: Array, *p: Any) -> Real: ...

    def cdf_grid(self, x: Array, y: Array, *p: Any) -> Array:
        """Return C(xᵢ, yⱼ), of shape (..., len(x), len(y)) for parameters of shape (...)."""
        stacked = (np.asarray(value)[..., None, None] for value in p)
        return np.asarray(self.pair_cdf(x[:, None], y[None, :], *stacked))

    def pair_cdf(self, u: Array, v: Array, *p: Any) -> Real:
        """Return the bivariate cdf. A family that transforms u and v apart makes grids quick."""
        return self.cdf(stack(u, v), *p)

    def features(self, u: Array) -> Array:
        """Transform points for `log_density`. This is free of `p`, so a search does it once."""
        return u

    def log_density(self, features: Array, *p: Any) -> Real:
        raise NotApplicable(f"The {self.name} copula has no density.")

    def density(self, u: Array, *p: Any) -> Real:
        """Return the bivariate c(u). A family overrides this only if it has a much shorter way."""
        return density_from_log(self.log_density(self.features(u), *p))

    @abstractmethod
    def h1(self, u: Array, v: Array, *p: Any) -> Real:
        """Return P(V ≤ v | U = u) = ∂C/∂u."""

    def transposed(self, *p: Any) -> tuple[Any, ...]:
        """Return the parameters of C(v, u).

        A family that is not exchangeable overrides this, or else `h2` and `h2_inverse`.
        """
        assert self.exchangeable
        return p

    def h2(self, u: Array, v: Array, *p: Any) -> Real:
        """Return P(U ≤ u | V = v) = ∂C/∂v."""
        return self.h1(v, u, *self.transposed(*p))

    def h1_inverse(self, u: Array, w: Array, *p: Any) -> Real:
        """Return the least v with h₁(u, v) ≥ w."""
        return by_bisection(lambda v: self.h1(u, v, *p), w)

    def h2_inverse(self, w: Array, v: Array, *p: Any) -> Real:
        """Return the least u with h₂(u, v) ≥ w."""
        return self.h1_inverse(v, w, *self.transposed(*p))

    def sample(self, rng: np.random.Generator, n: int, d: int, *p: Any) -> Array:
        """Draw (d, n) points of one member; by default, by inverting h₁."""
        u = inside(rng.random((2, n)))
        u[1] = by_blocks(lambda part: self.h1_inverse(part[0], part[1], *p), u)
        return u

    def holding(self, **fixed: float) -> "Family":
        """Return the family of the other parameters, with these fixed.

        >>> from copula_mmd.families.bb1 import BB1Family
        >>> claytons = BB1Family().holding(delta=1)
        >>> list(claytons.parameters), float(claytons.tau(2.0))
        (['theta'], 0.5)
        """
        for name in fixed:
            if name not in self.parameters:
                names = ", ".join(self.parameters) or "none"
                raise InputError(
                    f"The {self.name} family has no parameter {name!r} to hold. It has {names}."
                )
        values = {name: self.checked(name, value) for name, value in fixed.items()}
        return self.whole._holding({**self.held, **values}) if values else self

    def _holding(self, held: dict[str, float]) -> "Family":
        return HeldFamily(self, held)

    @property
    def whole(self) -> "Family":
        """The family with no parameter held."""
        return self

    def checked(self, name: str, value: object) -> float:
        """Return `value` as a float in the range of the parameter `name`."""
        return number_in(f"{name} of {self.name}", value, *self.parameters[name])

    def _identity(self) -> Hashable:
        return type(self), frozenset(self.held.items())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Family) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash((self.name, frozenset(self.held.items())))

    def __repr__(self) -> str:
        held = "".join(f", {name}={value!r}" for name, value in self.held.items())
        return f"<family {self.name}{held}>"


def by_bisection(cdf: Callable[[Array], Real], w: Array) -> Array:
    """Invert a cdf on the scale of logits, which resolves both tails down to about 1e-304."""
    return np.asarray(expit(bisect(lambda t: cdf(inside(expit(t))), w, -700, 700)))


class FixedFamily(Family):
    """A family of one copula, with no parameters and no rotations."""

    parameters = MappingProxyType({})
    search = ()

    @property
    def rotations(self) -> tuple[int, ...]:
        return (0,)

    def at(self, x: Array) -> tuple[()]:
        return ()

    def coordinates(self) -> Array:
        return np.empty(0)


class TauFamily(Family):
    """Exchangeable copulas with one parameter, θ, for which estimators have a fast path.

    τ increases with θ, from 0 or -1 up to 1.
    """

    exchangeable = True

    def __init_subclass__(cls) -> None:
        cls.search = ((-TAU_LIMIT if cls.two_sided else 0.0, TAU_LIMIT),)

    @abstractmethod
    def theta(self, tau: Real) -> Real: ...

    def at(self, x: Array) -> tuple[Real]:
        return (self.theta(x[0]),)

    def coordinates(self, theta: Real) -> Array:
        return np.array([self.tau(theta)])

    def score(self, u: Array, tau: Real) -> Array:
        """Return ∂τ log c(u), by a central difference that stays inside the family's range."""
        low, high = tau - _TAU_STEP, tau + _TAU_STEP
        if not self.two_sided or len(u) > 2:
            low = np.maximum(low, 0)
        features = self.features(u)
        below, above = (self.log_density(features, self.theta(t)) for t in (low, high))
        return np.asarray((above - below) / (high - low))

    def cdf_along(self, u: Array, taus: Array) -> Array:
        """Return the bivariate cdf at each of the decreasing `taus`, on a new first axis."""
        return np.stack([self.cdf(u, theta) for theta in np.asarray(self.theta(taus))])


class HeldFamily(Family):
    """A family with some of its parameters fixed."""

    def __init__(self, whole: Family, held: Mapping[str, float]) -> None:
        self._whole, names = whole, list(whole.parameters)
        self._free = [k for k, name in enumerate(names) if name not in held]
        self.held = {name: held[name] for name in names if name in held}
        self.parameters = {names[k]: whole.parameters[names[k]] for k in self._free}
        self.search = tuple(whole.search[k] for k in self._free)
        self.name, self.default_gamma = whole.name, dict(whole.default_gamma)
        self.exchangeable, self.two_sided = whole.exchangeable, whole.two_sided and 0 in self._free
        self.has_density, self.keeps_digits = whole.has_density, whole.keeps_digits
        centre = whole.at(np.mean(whole.search, axis=1))
        self._origin = whole.coordinates(*self._all([centre[k] for k in self._free]))

    def _all(self, p: Any) -> list[Real]:
        values = dict(zip(self.parameters, p, strict=True)) | dict(self.held)
        return [values[name] for name in self._whole.parameters]

    @property
    def whole(self) -> Family:
        return self._whole

    @property
    def rotations(self) -> tuple[int, ...]:
        return self._whole.rotations

    def _identity(self) -> Hashable:
        return self._whole, frozenset(self.held.items())

    def at(self, x: Array) -> tuple[Real, ...]:
        every = np.multiply.outer(self._origin, np.ones(np.shape(x)[1:]))
        every[self._free] = x
        p = self._whole.at(every)
        return tuple(p[k] for k in self._free)

    def coordinates(self, *p: Any) -> Array:
        return self._whole.coordinates(*self._all(p))[self._free]

    def tau(self, *p: Any) -> Real:
        return self._whole.tau(*self._all(p))

    def tail_dependence(self, *p: Any) -> tuple[Real, Real]:
        return self._whole.tail_dependence(*self._all(p))

    def cdf(self, u: Array, *p: Any) -> Real:
        return self._whole.cdf(u, *self._all(p))

    def cdf_grid(self, x: Array, y: Array, *p: Any) -> Array:
        return self._whole.cdf_grid(x, y, *self._all(p))

    def log_density(self, features: Array, *p: Any) -> Real:
        return self._whole.log_density(features, *self._all(p))

    def h1(self, u: Array, v: Array, *p: Any) -> Real:
        return self._whole.h1(u, v, *self._all(p))

    def h2(self, u: Array, v: Array, *p: Any) -> Real:
        return self._whole.h2(u, v, *self._all(p))

    def h2_inverse(self, w: Array, v: Array, *p: Any) -> Real:
        return self._whole.h2_inverse(w, v, *self._all(p))

    def sample(self, rng: np.random.Generator, n: int, d: int, *p: Any) -> Array:
        return self._whole.sample(rng, n, d, *self._all(p))

    def features(self, u: Array) -> Array:
        return self._whole.features(u)
