"""Inversion of Kendall's τ.

τ says nothing of a second parameter, such as Student's df, which then comes from the likelihood.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from copula_mmd.data.ranks import concordance, untied
from copula_mmd.data.samples import Samples
from copula_mmd.errors import NotApplicable
from copula_mmd.families import Family, TauFamily
from copula_mmd.methods import cml
from copula_mmd.methods.inversion import Inversion, below_less_above
from copula_mmd.methods.method import Generators
from copula_mmd.methods.model import Model
from copula_mmd.methods.profile import fit_by_slices
from copula_mmd.numerics import Array, Real


@dataclass(frozen=True)
class InvertedTau(Inversion):
    name, title, colour = "itau", "Inverted τ", "#E69F00"

    def check(self, model: Model) -> None:
        if (count := len(model.family.parameters)) > 1 and not model.is_indexed_by_tau:
            raise NotApplicable(
                f"itau finds one parameter, and the {model.family.name} copula has {count}."
            )

    def fit(self, samples: Samples, model: Model, start: Array | None, rngs: Generators) -> Array:
        if not model.profile:
            return super().fit(samples, model, start, rngs)
        if samples.is_coarse:
            return fit_by_slices(samples, model.family, partial(self._fit_slice, model))
        slices = model.profile.slices
        tau = self._taus(model, samples, slices[0])  # Without ties, every slice has the same τ.
        losses = np.stack([cml.mean_loss(samples, model, held, tau) for held in slices], axis=1)
        return np.column_stack([tau, model.profile.best(losses)])

    def _fit_slice(self, model: Model, samples: Samples, family: TauFamily) -> tuple[Array, Array]:
        tau = self._taus(model, samples, family)
        return tau, cml.mean_loss(samples, model, family, tau)

    def influences(self, samples: Samples, model: Model, x: Array) -> Iterator[Array]:
        on_taus = super().influences(samples, model, x)
        if model.has_matrix or not model.profile:
            yield from on_taus
            return
        on_tau = next(on_taus)
        yield on_tau
        filling, hessian = cml.sandwich(model, samples, x)
        yield -(filling[1] + hessian[:, 1, :1] * on_tau) / hessian[:, 1, 1:]

    def microseconds(self, model: Model, n: int) -> float:
        return (10 + 0.15 * n) * (15 if model.profile else 1)

    def of_samples(self, samples: Samples) -> Array:
        return samples.kendall

    def influence_on_pair(self, pair: Samples) -> Array:
        """Hoeffding's projection of tau-b = S/√(Tx Ty), where T counts the untied pairs."""
        x, y = (untied(ranks, pair.n * pair.shares) for ranks in pair.ranks)
        x_mean, y_mean = pair.mean(x)[:, None], pair.mean(y)[:, None]
        of_excess = (
            2 * concordance(pair.ranks[0], pair.ranks[1], pair.weights) / np.sqrt(x_mean * y_mean)
        )
        return pair.centred(of_excess - pair.kendall * (x / x_mean + y / y_mean))

    def of_family(self, family: Family, x: Array) -> Array:
        return np.asarray(family.tau(*family.at(x.T)))

    def of_table(self, table: Array) -> Array:
        return np.asarray((table * _concordance(table)).sum(axis=(-2, -1)))

    def table_gradient(self, table: Array) -> Array:
        return 2 * _concordance(table)

    def at_tau(self, family: TauFamily, tau: Real) -> Real:
        return tau

    def tau_at(self, family: TauFamily, correlation: Array) -> Array:
        return correlation

    def slope(self, family: Family, tau: Array) -> Real:
        return 1.0


def _concordance(table: Array) -> Array:
    """For each cell of (..., a, b), the mass that is concordant with it less the discordant."""
    return below_less_above(below_less_above(table, -2), -1)
