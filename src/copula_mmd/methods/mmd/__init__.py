"""Minimum MMD: the copula that minimises L = A - (2/n) Σ m(Uᵢ).

Above two dimensions, L is the mean of the pairs' criteria.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.errors import NotApplicable
from copula_mmd.families import TauFamily
from copula_mmd.kernels import Kernel
from copula_mmd.methods.method import Generators, Method
from copula_mmd.methods.mmd.criterion import criteria, discrepancy, table_scores
from copula_mmd.methods.model import Model
from copula_mmd.methods.sandwich import Sandwich, pairwise_influences
from copula_mmd.mmd.solvers import descent, lattice_slopes, sgd
from copula_mmd.mmd.tables import tau_series
from copula_mmd.numerics import Array, rowwise_product

SOLVERS = ("global", "descent", "sgd")


@dataclass(frozen=True)
class MinimumMMD(Method):
    name, title, colour = "mmd", "MMD", "#0072B2"
    scale_colours = MappingProxyType({"normal": colour, "uniform": "#56B4E9"})
    settings = ("kernel", "solver")

    kernel: Kernel = NotImplemented
    solver: str = "global"

    def check(self, model: Model) -> None:
        if self.solver != "global" and (model.d > 2 or not isinstance(model.family, TauFamily)):
            raise NotApplicable(
                f"The {self.solver} solver finds one parameter of a built-in family, in two "
                "dimensions."
            )

    def fit(self, samples: Samples, model: Model, start: Array | None, rngs: Generators) -> Array:
        if not model.is_indexed_by_tau:
            losses = (discrepancy(sample, model.family, self.kernel) for sample in samples.each())
            return np.array([loss.minimiser() for loss in losses])
        if self.solver == "global":
            return self._global_minimum(samples, model)
        start = samples.kendall[:, 0] if start is None else start
        return self._walk(samples, model, start, rngs)[:, None]

    def _global_minimum(self, samples: Samples, model: Model) -> Array:
        profile, series = model.profile, tau_series(model.family, self.kernel)
        terms = criteria(samples, model, self.kernel)
        if profile is None:
            x = series.minimiser(terms[:, :, 0], model.limits[0])
        else:  # A new slice would need a new table, so the slices' criteria are interpolated.
            least = series.evaluate(terms, series.minimiser(terms))
            shared = profile.best((least * model.part_weights(samples)[:, None]).sum(axis=1))
            tau = series.minimiser(rowwise_product(profile.interpolation(shared)[:, None], terms))
            x = np.column_stack([tau, shared])
        return model.consistent(x)

    def _walk(self, samples: Samples, model: Model, start: Array, rngs: Generators) -> Array:
        """Return the τ (R,) that the paper's recursion reaches from each start."""
        family, kernel = model.family, self.kernel
        assert isinstance(family, TauFamily)
        if self.solver == "sgd":
            rngs = rngs or [np.random.default_rng() for _ in start]
            walks = zip(samples.each(), start, rngs, strict=True)
            return np.array([sgd(family, kernel, *walk) for walk in walks])
        series, terms = tau_series(family, kernel), criteria(samples, model, kernel)[:, 0, 0]
        on_lattice = partial(rowwise_product, terms, lattice_slopes(series))
        return descent(series, samples.remembered("gradients", (family, kernel), on_lattice), start)

    def influences(self, samples: Samples, model: Model, x: Array) -> Iterator[Array]:
        return pairwise_influences(samples, model, x, partial(self.sandwich, model))

    def sandwich(self, model: Model, samples: Samples, x: Array) -> Sandwich:
        """Return the sandwich of a batch of pairs, at their coordinates (R, K)."""
        family, kernel = model.family, self.kernel
        if samples.is_coarse or not model.is_indexed_by_tau:
            return Sandwich.of_losses([discrepancy(s, family, kernel) for s in samples.each()], x)
        first_orders = np.eye(x.shape[1], dtype=int).tolist()
        return Sandwich.of_scores(samples, partial(table_scores, family, kernel, first_orders), x)
