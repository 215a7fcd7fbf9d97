"""The one entry to every method. The study calls it on batches, and `cm.fit` on a batch of one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.errors import InputError, choose
from copula_mmd.kernels import SCALES, Kernel, Profile
from copula_mmd.methods.cml import MaximumLikelihood
from copula_mmd.methods.inversion import InvertedRho, InvertedTau
from copula_mmd.methods.method import Generators, Method
from copula_mmd.methods.mmd import SOLVERS, MinimumMMD
from copula_mmd.methods.mmd.joint import JointMMD
from copula_mmd.methods.model import Model
from copula_mmd.methods.reweighted import Reweighted
from copula_mmd.methods.unidentified import plausible_taus
from copula_mmd.models import Copula
from copula_mmd.numerics import Array

METHODS: dict[str, type[Method]] = {
    method.name: method
    for method in (MinimumMMD, MaximumLikelihood, InvertedTau, Reweighted, JointMMD, InvertedRho)
}
_SETTINGS = ("method", "kernel", "scale", "gamma", "alpha", "solver")


@dataclass(frozen=True)
class Estimator:
    """A model, and the method that fits it.

    >>> from copula_mmd.models import Gumbel
    >>> x = Gumbel.from_tau(0.5).rvs(3 * 5000, rng=0).reshape(3, 5000, 2)
    >>> Estimator.resolve("gumbel").fit(Samples.ranked(x)).tau.round(1).ravel()
    array([0.5, 0.5, 0.5])
    """

    model: Model
    method: Method

    @classmethod
    def resolve(
        cls, family: str | type[Copula], *, d: int = 2, rotation: int = 0, **options: Any
    ) -> Self:
        """Return an estimator from the options of `of`, and any known parameters, such as df."""
        settings = {name: options.pop(name) for name in _SETTINGS if name in options}
        known = {name: value for name, value in options.items() if value is not None}
        return cls.of(Model.resolve(family, rotation, d, **known), **settings)

    @classmethod
    def of(
        cls,
        model: Model,
        method: str = "mmd",
        kernel: str | Profile = "gaussian",
        scale: str = "normal",
        gamma: float | None = None,
        alpha: float = 1.0,
        solver: str = "global",
    ) -> Self:
        """Return a model's estimator, after checking the options and filling in the defaults."""
        kind = METHODS[choose("method", method, METHODS)]
        if gamma is None:
            gamma = kind.default_gamma(model, choose("scale", scale, SCALES))
        resolved = Kernel.resolve(kernel, scale=scale, gamma=gamma, alpha=alpha)
        given: dict[str, Any] = {"kernel": resolved, "solver": choose("solver", solver, SOLVERS)}
        configured = kind(**{name: given[name] for name in kind.settings})
        configured.check(model)
        return cls(model, configured)

    @classmethod
    def kendall(cls, d: int = 2) -> Self:
        """Return the estimator of Kendall's τ itself, corrected for ties, in d columns."""
        return cls.resolve("gaussian", method="itau", d=d)

    @property
    def kernel(self) -> Kernel | None:
        return self.method.kernel

    @property
    def solver(self) -> str | None:
        return self.method.solver

    def fit(
        self, samples: Samples, start: Array | None = None, rngs: Generators = None
    ) -> "Estimates":
        """Fit every replicate. `start` (R,) is the τ for descent and sgd, and `rngs` are for sgd.

        A replicate with a constant column, as a resample may have, gives NaN.
        """
        if samples.d != self.model.d:
            raise InputError(f"The estimator is for {self.model.d} columns, not for {samples.d}.")
        unrotated = samples.rotated(self.model.rotation)
        start = None if start is None else self.model.sign * np.asarray(start, dtype=float)
        if not (samples.is_degenerate or samples.is_pairwise):
            return Estimates(self, self._solve(unrotated, start, rngs))

        x = np.full((samples.replicates, self.model.box.shape[1]), np.nan)
        for which, some in alike(unrotated, samples.varies):
            starts = None if start is None else start[which]
            own_rngs = [rngs[r] for r in which] if rngs else None
            solution = self._solve(some, starts, own_rngs)
            x[which] = self._settled(some, solution)
        return Estimates(self, x)

    def _solve(self, samples: Samples, start: Array | None, rngs: Generators) -> Array:
        if not self.model.family.parameters:
            return np.empty((samples.replicates, 0))
        return self.method.fit(samples, self.model, start, rngs)

    def _settled(self, samples: Samples, x: Array) -> Array:
        """Return the coordinates, with a τ set by rule for each pair whose ranks never disagree."""
        model = self.model
        if not model.is_indexed_by_tau or self.solver not in (None, "global"):
            return x
        if not samples.is_ranked:  # Known uniforms say more than their ranks, which may agree.
            return x
        settled = x.copy()
        tau = settled[:, : model.own_count]
        if samples.is_coarse:
            for r, sample in enumerate(samples.each()):
                for p, ends in plausible_taus(sample, model, x[r], 0.5).items():
                    tau[r, p] = np.clip(0, min(ends), max(ends))
        # Ranks have lighter tails than the model, which can hold τ̂ short of the limit.
        perfect = samples.perfect_dependence
        if not model.has_matrix:
            all_agree = (perfect == perfect[:, :1]).all(axis=1, keepdims=True)
            perfect = np.where(all_agree, perfect[:, :1], 0)
        tau[:] = np.where(perfect, np.clip(perfect, *model.limits), tau)
        moved = (settled != x).any(axis=1)
        settled[moved] = model.consistent(settled[moved])
        return settled


def alike(samples: Samples, wanted: Array) -> Iterator[tuple[Array, Samples]]:
    """Yield the wanted replicates (R,) in batches: those without coarse ties, then the rest.

    Each batch comes after its replicates' numbers. Replicates with gaps come one at a time, since
    their pairs differ in length.
    """
    if samples.has_gaps:
        yield from ((np.array([r]), samples.each()[r]) for r in np.flatnonzero(wanted))
        return
    is_coarse = samples.coarse.any(axis=0)
    for which in map(np.flatnonzero, (wanted & ~is_coarse, wanted & is_coarse)):
        if len(which):
            yield which, samples if len(which) == samples.replicates else samples.take(which)


@dataclass(frozen=True)
class Estimates:
    """The fits of a batch. P = d(d - 1)/2 pairs, in the order of `np.triu_indices`."""

    estimator: Estimator
    coordinates: Array
    """(R, M); NaN where a fit failed."""

    @property
    def model(self) -> Model:
        return self.estimator.model

    @cached_property
    def tau(self) -> Array:
        """Each pair's Kendall's τ, (R, P)."""
        return self.model.tau(self.coordinates)

    @cached_property
    def parameters(self) -> dict[str, Array]:
        """The estimated parameters by name, each (R, 1), or (R, P) for a matrix."""
        return self.model.parameters(self.coordinates)

    @cached_property
    def boundary(self) -> Array:
        """Whether any parameter is at an end of its range, (R,)."""
        return np.asarray(self.model.at_boundary(self.coordinates).any(axis=1))

    def copula(self, replicate: int = 0) -> Copula:
        return self.model.copula(self.coordinates[replicate])

    def take(self, replicates: Array | slice) -> "Estimates":
        return Estimates(self.estimator, self.coordinates[replicates])
