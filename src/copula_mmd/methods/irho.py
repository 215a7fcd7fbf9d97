"""Inversion of Spearman's ρ, the correlation of the ranks."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from copula_mmd.data.ranks import sum_above
from copula_mmd.data.samples import Samples
from copula_mmd.errors import NotApplicable
from copula_mmd.families import Family, TauFamily
from copula_mmd.families.spearman import rho_of_tau, spearman_rho
from copula_mmd.methods.inversion import Inversion, below_less_above
from copula_mmd.methods.model import Model
from copula_mmd.numerics import Array, Real

_MEMBERS_CHECKED = 17
_QUADRATURE_ERROR = 1e-4
"""More than that of ρ, even where a cdf has a kink off the diagonals."""


@dataclass(frozen=True)
class InvertedRho(Inversion):
    name, title, colour = "irho", "Inverted ρ", "#8C510A"

    def check(self, model: Model) -> None:
        family, count = model.family, len(model.family.parameters)
        if count > 1:
            advice = " Give df, on which Spearman's rho depends too." if model.profile else ""
            raise NotApplicable(
                f"irho finds one parameter, and the {family.name} copula has {count}.{advice}"
            )
        if count == 1 and not model.is_indexed_by_tau and not _is_identified(family):
            raise NotApplicable(
                f"irho cannot fit the {family.name} copula, in which different parameters have "
                "the same Spearman's rho."
            )

    def microseconds(self, model: Model, n: int) -> float:
        return 2 + 0.02 * n if model.is_indexed_by_tau else 5000.0

    def of_samples(self, samples: Samples) -> Array:
        return samples.spearman

    def influence_on_pair(self, pair: Samples) -> Array:
        """Return the influence on Pearson's correlation, and add that through the others' ranks."""
        rho, deviations = pair.spearman, pair.centred_ranks
        spread = np.sqrt(pair.mean(deviations**2))[..., None]
        z = deviations / spread
        total = z[0] * z[1] - rho * (z[0] ** 2 + z[1] ** 2) / 2
        for ranks, slopes in zip(pair.ranks, (z[::-1] - rho * z) / spread, strict=True):
            total += sum_above(ranks, slopes * pair.shares)
        return pair.centred(total)

    def of_family(self, family: Family, x: Array) -> Array:
        return spearman_rho(family, x)

    def of_table(self, table: Array) -> Array:
        x, y = _bin_ranks(table)
        return np.asarray((table * x * y).sum(axis=(-2, -1)))

    def table_gradient(self, table: Array) -> Array:
        """A cell's mass adds its own product of ranks, and moves the ranks of the other bins."""
        x, y = _bin_ranks(table)
        through_x = below_less_above((table * y).sum(axis=-1, keepdims=True), -2)
        through_y = below_less_above((table * x).sum(axis=-2, keepdims=True), -1)
        return np.asarray(x * y - through_x - through_y)

    def at_tau(self, family: TauFamily, tau: Real) -> Real:
        return rho_of_tau(family)(tau)

    def tau_at(self, family: TauFamily, correlation: Array) -> Array:
        return rho_of_tau(family).inverse(correlation)

    def slope(self, family: Family, tau: Array) -> Real:
        return rho_of_tau(family).slope(tau)


def _bin_ranks(table: Array) -> tuple[Array, Array]:
    """Return the bins' average ranks on a scale from -1 to 1: (..., a, 1) and (..., 1, b)."""
    rows, columns = table.sum(axis=-1, keepdims=True), table.sum(axis=-2, keepdims=True)
    return below_less_above(rows, -2), below_less_above(columns, -1)


@lru_cache(maxsize=32)
def _is_identified(family: Family) -> bool:
    """Return whether ρ moves with a family's one parameter, and always in the same direction."""
    rho = spearman_rho(family, np.linspace(*family.search[0], _MEMBERS_CHECKED)[:, None])
    steps = np.diff(rho)
    return bool((steps > _QUADRATURE_ERROR).any() != (steps < -_QUADRATURE_ERROR).any())
