"""The one entry to every method. The study calls it on batches, and `cm.fit` on a batch of one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.errors import InputError, NotApplicable, choose
from copula_mmd.families import TauFamily
from copula_mmd.families.rotation import check_shape, tau_sign
from copula_mmd.families.student import DF_RANGE, StudentSlice
from copula_mmd.kernels import SCALES, Kernel, Profile
from copula_mmd.methods import cml, itau, mmd, reweighted
from copula_mmd.methods.correlation import LEAST_EIGENVALUE, consistent_taus, matrix_of
from copula_mmd.methods.problem import Generators, Problem, Solution
from copula_mmd.models import COPULAS, Copula, copula_class
from copula_mmd.numerics import Array


class Method(NamedTuple):
    fit: Callable[[Samples, Problem, Array | None, Generators], Solution]
    uses_kernel: bool = False
    needs_density: bool = False
    multivariate: bool = True


METHODS = {
    "mmd": Method(mmd.fit, uses_kernel=True),
    "cml": Method(cml.fit, needs_density=True),
    "itau": Method(itau.fit),
    "reweighted": Method(reweighted.fit, uses_kernel=True, needs_density=True, multivariate=False),
}


@dataclass(frozen=True)
class Estimator(Problem):
    """A method, a model and their settings.

    >>> from copula_mmd.models import Gumbel
    >>> x = Gumbel.from_tau(0.5).rvs(3 * 5000, rng=0).reshape(3, 5000, 2)
    >>> Estimator.resolve("gumbel").fit(Samples.ranked(x)).tau.round(1).ravel()
    array([0.5, 0.5, 0.5])
    """

    method: str
    rotation: int

    @classmethod
    def resolve(
        cls,
        family: str,
        *,
        method: str = "mmd",
        d: int = 2,
        rotation: int = 0,
        kernel: str | Profile = "gaussian",
        scale: str = "normal",
        gamma: float | None = None,
        alpha: float = 1.0,
        solver: str = "global",
        df: float | None = None,
    ) -> Self:
        """Check the options and fill in the defaults. `df` fixes Student's degrees of freedom."""
        copula = copula_class(family)
        method, solver = choose("method", method, METHODS), choose("solver", solver, mmd.SOLVERS)
        check_shape(copula.family, rotation, d)
        free_df = "df" in copula.family.parameters and df is None
        if df is not None and "df" not in copula.family.parameters:
            raise NotApplicable(f"Only the student family takes df, not {copula.family.name}.")
        model = copula.family.holding(**(copula.defaults if df is None else {"df": df}))
        assert isinstance(model, TauFamily)
        needs = METHODS[method]
        if needs.needs_density and not model.has_density:
            raise NotApplicable(f"{method} needs a density, and the {model.name} copula has none.")
        if d > 2 and not needs.multivariate:
            raise NotApplicable(f"The {method} method is bivariate, but d is {d}.")
        if method == "mmd" and solver != "global" and (d > 2 or free_df):
            raise NotApplicable(f"The {solver} solver finds one parameter, in two dimensions.")
        resolved = _resolve_kernel(model, d, kernel, scale, gamma, alpha)
        return cls(
            model,
            int(d),
            free_df,
            resolved if needs.uses_kernel else None,
            solver if method == "mmd" else None,
            method,
            int(rotation),
        )

    @property
    def tau_range(self) -> tuple[float, float]:
        low, high = self.limits
        return (low, high) if tau_sign(self.rotation) > 0 else (-high, 0.0)

    def theta_of(self, tau: Array) -> Array:
        """θ at the rotated copula's τ."""
        return np.asarray(self.family.theta(tau_sign(self.rotation) * tau + 0.0))

    def fit(
        self, samples: Samples, start: Array | None = None, rngs: Generators = None
    ) -> "Estimates":
        """Fit every replicate. `start` (R,) is for descent and sgd, `rngs` for sgd.

        A replicate with a constant column, as a resample may have, gives NaN.
        """
        if samples.d != self.d:
            raise InputError(f"The estimator is for {self.d} columns, not for {samples.d}.")
        if samples.is_degenerate and not samples.varies.all():
            return self._fit_only(np.flatnonzero(samples.varies), samples, start, rngs)
        sign, unrotated = tau_sign(self.rotation), samples.rotated(self.rotation)
        start = None if start is None else sign * np.asarray(start, dtype=float)
        tau, df, weights = METHODS[self.method].fit(unrotated, self, start, rngs)
        if not self.has_matrix:
            tau = tau[:, None].repeat(self.d * (self.d - 1) // 2, axis=1)
        if samples.is_degenerate and self.solver in (None, "global"):
            tau = self._perfect_at_limits(tau, unrotated.perfect_dependence)
        return Estimates(self, sign * tau + 0.0, df, weights)

    def _perfect_at_limits(self, tau: Array, perfect: Array) -> Array:
        """Ranks have lighter tails than the model, which can hold τ̂ short of the limit."""
        if not self.has_matrix:
            perfect = perfect * (perfect == perfect[:, :1]).all(axis=1, keepdims=True)
        tau = np.where(perfect, np.clip(perfect, *self.limits), tau)
        if self.has_matrix:
            moved = perfect.any(axis=1)
            tau[moved] = consistent_taus(tau[moved], self.d)
        return tau

    def _fit_only(
        self, usable: Array, samples: Samples, start: Array | None, rngs: Generators
    ) -> "Estimates":
        tau = np.full((samples.replicates, len(samples.pairs)), np.nan)
        df = np.full(samples.replicates, np.nan) if self.free_df else None
        weights = None
        if len(usable):
            start = None if start is None else start[usable]
            part = self.fit(samples.take(usable), start, rngs and [rngs[r] for r in usable])
            tau[usable] = part.tau
            if df is not None:
                df[usable] = part.df
            if part.weights is not None:
                weights = np.full((samples.replicates, samples.n), np.nan)
                weights[usable] = part.weights
        return Estimates(self, tau, df, weights)

    def copula(self, estimates: "Estimates", replicate: int = 0) -> Copula:
        """The fitted copula of one replicate."""
        theta = estimates.theta[replicate]
        options: dict[str, Any] = {"rotation": self.rotation, "d": self.d}
        if isinstance(self.family, StudentSlice):
            options["df"] = self.family.df if estimates.df is None else estimates.df[replicate]
        parameter = matrix_of(theta, self.d) if self.has_matrix else theta[0]
        return COPULAS[self.family.name](parameter, **options)


def _resolve_kernel(
    family: TauFamily, d: int, kernel: str | Profile, scale: str, gamma: float | None, alpha: float
) -> Kernel:
    if gamma is not None:
        return Kernel.resolve(kernel, scale=scale, gamma=gamma, alpha=alpha)
    gamma = family.default_gamma[choose("scale", scale, SCALES)]
    resolved = Kernel.resolve(kernel, scale=scale, gamma=gamma, alpha=alpha)
    if mmd.is_joint(family, resolved, d):
        return Kernel.resolve(kernel, scale=scale, gamma=mmd.joint_gamma(d), alpha=alpha)
    return resolved


@dataclass(frozen=True)
class Estimates:
    """The fits of a batch. P = d(d - 1)/2 pairs, in the order of `np.triu_indices`."""

    estimator: Estimator
    tau: Array
    """(R, P); NaN where a fit failed."""
    df: Array | None
    """(R,), where Student's ν was estimated."""
    weights: Array | None = None
    """(R, n), from `reweighted`: 1 for a row that counts in full, down to 0 for an outlier."""

    @cached_property
    def theta(self) -> Array:
        return self.estimator.theta_of(self.tau)

    @property
    def tau_at_boundary(self) -> Array:
        """Whether a τ is at an end of its range, or the matrix as singular as allowed, (R,)."""
        low, high = self.estimator.tau_range
        at_end = np.asarray(((self.tau <= low + 1e-9) | (self.tau >= high - 1e-9)).any(axis=1))
        if self.estimator.has_matrix:
            matrices = matrix_of(np.nan_to_num(self.theta), self.estimator.d)
            at_end |= np.linalg.eigvalsh(matrices)[:, 0] < 1.1 * LEAST_EIGENVALUE
        return at_end

    @property
    def df_at_boundary(self) -> Array:
        if self.df is None:
            return np.zeros(len(self.tau), dtype=bool)
        return np.asarray((self.df <= DF_RANGE[0] + 1e-9) | (self.df >= DF_RANGE[1] - 1e-9))

    @cached_property
    def boundary(self) -> Array:
        """Whether any parameter is at an end of its range, (R,)."""
        return np.asarray(self.tau_at_boundary | self.df_at_boundary)
