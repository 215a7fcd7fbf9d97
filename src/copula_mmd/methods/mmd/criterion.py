"""The MMD criterion of a family that τ indexes, as a series in τ, for whole batches."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.families import Family, TauFamily
from copula_mmd.kernels import Kernel
from copula_mmd.methods.mmd.discrepancy import BinnedDiscrepancy
from copula_mmd.methods.profile import profile_of
from copula_mmd.mmd.tables import table_for, tau_series
from copula_mmd.numerics import Array


def criterion(samples: Samples, family: Family, kernel: Kernel) -> Array:
    """L as series (R, terms): evaluate it with `tau_series(family, kernel)`."""
    assert isinstance(family, TauFamily)

    def compute() -> Array:
        if not samples.is_pairwise:
            return table_for(family, kernel).criterion(samples)
        return np.array([_by_pairs(sample, family, kernel) for sample in samples.each()])

    return samples.remembered("criterion", (family, kernel), compute)


def _by_pairs(sample: Samples, family: TauFamily, kernel: Kernel) -> Array:
    series = tau_series(family, kernel)
    by_pair = [
        BinnedDiscrepancy(pair, family, kernel).along(series) @ series.from_values
        if pair.is_coarse
        else table_for(family, kernel).criterion(pair)[0]
        for pair in sample.each_pair()
    ]
    return np.asarray(np.average(by_pair, axis=0, weights=sample.pair_weights))


def criterion_at(samples: Samples, family: Family, kernel: Kernel, x: Array) -> Array:
    """The series (R, terms) at the second of the coordinates (R, K), if there is one."""
    profile = profile_of(family)
    if profile is None:
        return criterion(samples, family, kernel)
    on_slices = np.array([criterion(samples, held, kernel) for held in profile.slices])
    return np.asarray((profile.interpolation(x[:, 1]).T[..., None] * on_slices).sum(axis=0))


def loss_surfaces(
    family: Family, kernel: Kernel, x: Array, orders: Sequence[int] = (0, 0)
) -> Callable[[Array], Array]:
    """Untied points (d, R, n) to the sum over their pairs of the loss ℓ at the coordinates (R, K).

    `orders` says how often to differentiate in each coordinate.
    """
    profile = profile_of(family)
    tables = [table_for(held, kernel) for held in (profile.slices if profile else [family])]
    terms = tables[0].series.basis(x[:, 0], orders[0])
    on_slices = np.array([table.surfaces(terms) for table in tables])
    factors = profile.interpolation(x[:, 1], orders[1]).T[..., None] if profile else 1
    surfaces = (factors * on_slices).sum(axis=0)

    def evaluate(u: Array) -> Array:
        points, pairs = kernel.transform(u), combinations(range(len(u)), 2)
        return np.asarray(
            sum(tables[0].folding.evaluate(surfaces, points[[i, j]]) for i, j in pairs)
        )

    return evaluate
