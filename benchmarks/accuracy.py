"""The fast path's error in τ̂, against a much finer grid and twice the nodes in τ.

Usage: python benchmarks/accuracy.py [FAMILY...]
"""

import sys
from collections import defaultdict
from itertools import product

import numpy as np
from rich.console import Console
from rich.table import Table

from copula_mmd.families import COPULAS
from copula_mmd.families.family import TAU_LIMIT
from copula_mmd.kernels import KERNELS, SCALES, Kernel
from copula_mmd.mmd.grid import Grid
from copula_mmd.mmd.series import Series
from copula_mmd.mmd.tables import build_table, table_for, tau_series
from copula_mmd.samples import Samples

GAMMAS = (0.05, 0.07, 0.1, 0.18, 0.25, 0.4, 0.8, 2.0)
TAUS = (0.03, 0.2, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98)
BANDS = (0.5, 0.9, 0.98)
SIZES = (50, 1000)
REPLICATES = 2


def contaminated_samples(name: str, n: int) -> tuple[Samples, list[float]]:
    """Samples over the whole range of τ; in every second one, 5% of rows are top-left outliers."""
    cls, rng = COPULAS[name], np.random.default_rng(0)
    taus = [*TAUS, *(-tau for tau in TAUS if cls.family.two_sided)]
    x = np.array([cls.from_tau(tau).rvs(n, rng=rng) for tau in taus for _ in range(REPLICATES)])
    x[::2, : n // 20] = [0, 0.999] + rng.random((len(x[::2]), n // 20, 2)) / 1000
    return Samples.ranked(x), list(np.abs(taus).repeat(REPLICATES))


def worst_errors(names: list[str]) -> dict[tuple[str, str, int, float], tuple[float, str]]:
    """By (kernel, scale, n, band of |τ|): the largest error, and where it occurs."""
    worst: dict[tuple[str, str, int, float], tuple[float, str]] = defaultdict(lambda: (0.0, ""))
    for name, scale in product(names, SCALES):
        family = COPULAS[name].family
        finer = Series(tau_series(family).low, TAU_LIMIT, 112 if family.two_sided else 72)
        batches = [contaminated_samples(name, n) for n in SIZES]
        for gamma, shape in product(GAMMAS, KERNELS):
            kernel = Kernel.resolve(shape, scale=scale, gamma=gamma)
            used = table_for(family, kernel)
            fine_grid = Grid(scale, min(3 * used.folding.grid.cells, 768))
            tables = used, build_table(family, kernel, fine_grid, finer)
            for samples, taus in batches:
                fast, fine = (table.series.minimiser(table.criterion(samples)) for table in tables)
                for tau, error in zip(taus, np.abs(fast - fine), strict=True):
                    key = shape, scale, samples.n, next(band for band in BANDS if tau <= band)
                    worst[key] = max(worst[key], (error, f"{name[:4]} γ={gamma:g}"))
    return worst


def main() -> None:
    worst = worst_errors(sys.argv[1:] or list(COPULAS))
    table = Table("kernel", "scale", "n", *(f"|τ| ≤ {band}" for band in BANDS))
    for shape, scale, n in product(KERNELS, SCALES, SIZES):
        cells = ("{:.1e} {}".format(*worst[shape, scale, n, band]) for band in BANDS)
        table.add_row(shape, scale, str(n), *cells)
    Console(width=120).print(table)


if __name__ == "__main__":
    main()
