"""A family that a user gives as functions. All that they leave out follows from the cdf."""

import uuid
import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from copula_mmd.errors import InputError
from copula_mmd.families.checks import (
    check_density,
    check_sampler,
    check_symmetries,
    described,
    spread_over,
)
from copula_mmd.families.defined import numerical
from copula_mmd.families.defined.formula import ROUNDING, Caller, Formula, find_fault
from copula_mmd.families.defined.survey import Survey, refusal
from copula_mmd.families.family import Bounds, Family, by_bisection
from copula_mmd.numerics import TINY, Array, Real, for_each_value, inside, stack


class DefinedFamily(Family):
    """A user's family, checked when it is made. It equals only itself and its copies."""

    keeps_digits = False

    def __init__(
        self,
        name: str,
        parameters: Mapping[str, Bounds],
        cdf: Callable[..., Any],
        pdf: Callable[..., Any] | None,
        sample: Callable[..., Any] | None,
        *,
        exchangeable: bool,
        two_sided: bool,
    ) -> None:
        self.name, self.parameters, self.token = name, dict(parameters), uuid.uuid4()
        self.exchangeable, self.two_sided = exchangeable, two_sided
        self.has_density = pdf is not None
        names = list(parameters)
        survey = Survey(name, Formula(Caller(cdf, 2, names)), parameters, two_sided)
        self._cdf, self._axes = survey.cdf, survey.axes
        self.search = tuple((float(low), float(high)) for low, high in survey.box)
        self._pdf = None if pdf is None else Formula(Caller(pdf, 2, names), self._cdf.bridges)
        self._sample = None if sample is None else Caller(sample, 0, ["rng", "n", *names])
        check_symmetries(self)
        self._tau = self._best_rule_for_tau()
        if pdf is not None:
            check_density(self)
        if sample is not None:
            check_sampler(self)
        for parameter, axis, ends in zip(names, self._axes, self.search, strict=True):
            if parameter in survey.cut_short:
                low, high = axis.value(np.array(ends))
                warnings.warn(
                    f"The cdf of {name} overflows or loses its digits within its bounds, so fits "
                    f"keep {parameter} from {low:.4g} to {high:.4g}.",
                    stacklevel=3,
                )

    def _best_rule_for_tau(self) -> Callable[[numerical.Cdf], float]:
        """Return one rule for the whole family, so that τ is continuous in the parameters."""
        for x in spread_over(self, 16, margin=0.05):
            cdf = partial(self._member_cdf, [float(value) for value in self.at(x)])
            if abs(numerical.tau_by_quadrature(cdf) - numerical.tau_by_quadrature(cdf, 31)) > 5e-5:
                return numerical.tau_by_checkerboards
        return numerical.tau_by_quadrature

    def _identity(self) -> Hashable:
        return self.token

    def check_member(self, *p: float) -> None:
        """Refuse parameters at which the formula fails, as it may beyond the search box."""
        # Rounding errors are erratic, and no estimate inside the box may be refused for them.
        if fault := find_fault(self._cdf, p, 1000 * ROUNDING):
            raise refusal(self.name, self.parameters, p, fault)

    def at(self, x: Array) -> tuple[Real, ...]:
        return tuple(axis.value(x_k) for axis, x_k in zip(self._axes, x, strict=True))

    def coordinates(self, *p: Any) -> Array:
        found = [axis.coordinate(value) for axis, value in zip(self._axes, p, strict=True)]
        return np.array(np.broadcast_arrays(*found))

    def _member_cdf(self, p: Sequence[float], u: Array, v: Array) -> Array:
        """Return the formula within the Fréchet bounds, which meet at the square's edges."""
        lower, upper = np.maximum(u + v - 1, 0), np.minimum(u, v)
        c = self._cdf(inside(u), inside(v), p)
        if (np.isnan(c) & (upper - lower > 1e-4)).any():
            raise InputError(f"The cdf of {self.name} is NaN at {described(self.parameters, p)}.")
        return np.asarray(np.fmin(np.fmax(c, lower), upper))

    def tau(self, *p: Any) -> Real:
        return for_each_value(lambda *q: self._tau(partial(self._member_cdf, q)), [], p)

    def tail_dependence(self, *p: Any) -> tuple[Real, Real]:
        def coefficient(side: int, *q: float) -> float:
            return numerical.tail_dependence(partial(self._member_cdf, q))[side]

        lower, upper = (for_each_value(partial(coefficient, side), [], p) for side in (0, 1))
        return lower, upper

    def cdf(self, u: Array, *p: Any) -> Real:
        return self.pair_cdf(u[0], u[1], *p)

    def pair_cdf(self, u: Array, v: Array, *p: Any) -> Array:
        return for_each_value(lambda a, b, *q: self._member_cdf(q, a, b), [u, v], p)

    def h1(self, u: Array, v: Array, *p: Any) -> Real:
        return numerical.slope(lambda a, b: self.pair_cdf(a, b, *p), u, v)

    def h2(self, u: Array, v: Array, *p: Any) -> Real:
        return numerical.slope(lambda b, a: self.pair_cdf(a, b, *p), v, u)

    def h2_inverse(self, w: Array, v: Array, *p: Any) -> Real:
        return by_bisection(lambda u: self.h2(u, v, *p), w)

    def log_density(self, features: Array, *p: Any) -> Real:
        if self._pdf is None:
            return super().log_density(features, *p)
        density = for_each_value(self._member_pdf, list(features), p)
        return np.asarray(np.log(np.maximum(density, TINY)))

    def _member_pdf(self, u: Array, v: Array, *p: float) -> Array:
        assert self._pdf is not None
        try:
            density = self._pdf(u, v, p)
        except Exception as error:
            raise self._failure("pdf", p, error) from error
        lost = ~np.isfinite(density)
        if lost.any():
            u, v = stack(u, v)[:, lost]
            is_on_an_edge = (np.minimum(np.minimum(u, 1 - u), np.minimum(v, 1 - v)) < 1e-4).all()
            is_at_a_bound = any(
                x in ends for x, ends in zip(p, self.parameters.values(), strict=True)
            )
            if not (is_on_an_edge or is_at_a_bound or self._pdf.leaves_the_floats(u, v, p)):
                raise self._failure("pdf", p, f"it is {density[lost][0]} at ({u[0]:g}, {v[0]:g})")
            # A density is 0/0 in more places than its cdf, and overflows sooner.
            density[lost] = numerical.density(partial(self._member_cdf, p), u, v)
        return density

    def sample(self, rng: np.random.Generator, n: int, d: int, *p: Any) -> Array:
        is_bridged = any(abs(p[x.k] - x.centre) < x.radius for x in self._cdf.bridges)
        if self._sample is None or is_bridged:
            return super().sample(rng, n, d, *p)
        try:
            with np.errstate(all="ignore"):
                u = np.asarray(self._sample(rng, n, *map(np.float64, p)), dtype=float)
        except Exception as error:
            raise self._failure("sampler", p, error) from error
        if u.shape != (n, 2):
            raise self._failure("sampler", p, f"it returns shape {u.shape}, not ({n}, 2)")
        valid = (u > -ROUNDING) & (u < 1 + ROUNDING)
        if not valid.all():
            raise self._failure("sampler", p, f"it draws {u[~valid][0]:g}, outside [0, 1]")
        return inside(u.T)

    def _failure(self, what: str, p: Sequence[float], reason: object) -> InputError:
        where = described(self.parameters, p)
        return InputError(f"The {what} of {self.name} fails at {where}: {reason}.")
