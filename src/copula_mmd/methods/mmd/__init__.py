"""Minimum MMD: the copula that minimises L = A - (2/n) Σ m(Uᵢ).

Above two dimensions, L is the mean of the pairs' criteria.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType
from typing import Self

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.errors import NotApplicable
from copula_mmd.families import TauFamily
from copula_mmd.kernels import Kernel
from copula_mmd.methods.correlation import consistent_taus
from copula_mmd.methods.losses import Sum
from copula_mmd.methods.method import Generators, Method
from copula_mmd.methods.mmd.criterion import criterion, discrepancy, loss_surfaces
from copula_mmd.methods.model import Model
from copula_mmd.methods.sandwich import Sandwich, Scores, pairwise_influences
from copula_mmd.mmd.solvers import descent, lattice_gradients, sgd
from copula_mmd.mmd.splines import grid_for
from copula_mmd.mmd.tables import tau_series
from copula_mmd.numerics import Array, rowwise_product

SOLVERS = ("global", "descent", "sgd")


@dataclass(frozen=True)
class MinimumMMD(Method):
    name, title, colour = "mmd", "MMD", "#0072B2"
    scale_colours = MappingProxyType({"normal": colour, "uniform": "#56B4E9"})

    kernel: Kernel = NotImplemented
    solver: str = "global"

    @classmethod
    def configured(cls, kernel: Kernel, solver: str) -> Self:
        return cls(kernel, solver)

    def check(self, model: Model) -> None:
        if self.solver != "global" and (model.d > 2 or not isinstance(model.family, TauFamily)):
            raise NotApplicable(
                f"The {self.solver} solver finds one parameter of a built-in family, in two "
                "dimensions."
            )

    def fit(self, samples: Samples, model: Model, start: Array | None, rngs: Generators) -> Array:
        family, kernel = model.family, self.kernel
        if not model.is_indexed_by_tau:
            return np.array([discrepancy(x, family, kernel).minimiser() for x in samples.each()])
        if model.has_matrix or model.profile:
            return self._fit_pairs(samples, model)
        assert isinstance(family, TauFamily)
        return self._fit_tau(samples, family, model.limits, start, rngs)[:, None]

    def _fit_tau(
        self,
        samples: Samples,
        family: TauFamily,
        limits: tuple[float, float],
        start: Array | None,
        rngs: Generators,
    ) -> Array:
        series = tau_series(family, self.kernel)
        if self.solver == "global":
            return series.minimiser(criterion(samples, family, self.kernel), limits[0])
        start = samples.kendall[:, 0] if start is None else start
        if self.solver == "descent":
            on_lattice = partial(lattice_gradients, series, criterion(samples, family, self.kernel))
            gradients = samples.remembered("gradients", (family, self.kernel), on_lattice)
            return descent(series, gradients, start)
        rngs = rngs or [np.random.default_rng() for _ in start]
        walks = zip(samples.each(), start, rngs, strict=True)
        return np.array([sgd(family, self.kernel, *walk) for walk in walks])

    def _fit_pairs(self, samples: Samples, model: Model) -> Array:
        """One τ for each pair. A new slice would need a new table, so criteria are interpolated."""
        profile, series = model.profile, tau_series(model.family, self.kernel)
        slices = profile.slices if profile else (model.family,)
        by_pair = [
            [criterion(x, held, self.kernel) for held in slices] for x in samples.each_pair()
        ]
        criteria: Array = np.array(by_pair).transpose(2, 0, 1, 3).copy()  # (R, P, slices, terms)
        if profile is None:
            return consistent_taus(series.minimiser(criteria[:, :, 0]), model.d)
        least = series.evaluate(criteria, series.minimiser(criteria))
        shared = profile.best((least * samples.pair_weights[:, None]).sum(axis=1))
        tau = series.minimiser(rowwise_product(profile.interpolation(shared)[:, None], criteria))
        return np.column_stack([consistent_taus(tau, model.d) if model.has_matrix else tau, shared])

    def influences(self, samples: Samples, model: Model, x: Array) -> Iterator[Array]:
        return pairwise_influences(samples, model, x, partial(self.sandwich, model))

    def sandwich(self, model: Model, samples: Samples, x: Array) -> Sandwich:
        """For the summed criteria of the samples' pairs, at coordinates (R, K) that they share."""
        if model.is_indexed_by_tau and not samples.is_pairwise:
            scores, pairs = partial(self._scores, model), samples.each_pair()
            return Sandwich.total(Sandwich.of_scores(pair, scores, x) for pair in pairs)
        losses = [
            Sum(sample, [discrepancy(x, model.family, self.kernel) for x in sample.each_pair()])
            for sample in samples.each()
        ]
        return Sandwich.of_losses(losses, x)

    def _scores(self, model: Model, x: Array) -> Scores:
        """ψ is the gradient of the table's loss."""
        orders = np.eye(x.shape[1], dtype=int).tolist()
        slopes = [loss_surfaces(model.family, self.kernel, x, order) for order in orders]
        return lambda u: np.array([slope(u) for slope in slopes])

    def microseconds(self, model: Model, n: int) -> float:
        if self.solver == "sgd":
            return 400.0 * n
        bins = grid_for(self.kernel, singular=not model.family.has_density).bins
        if not model.is_indexed_by_tau:
            return 2.5 * bins**2 * len(model.family.parameters)
        return 150.0 if model.profile else 10.0
