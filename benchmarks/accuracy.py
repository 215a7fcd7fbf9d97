"""The fast path's error in τ̂, against a much finer grid and more nodes in τ.

Usage: python benchmarks/accuracy.py [FAMILY...]
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np
from rich.console import Console
from rich.table import LossTable

from copula_mmd.data.samples import Samples
from copula_mmd.families.family import TAU_LIMIT
from copula_mmd.kernels import KERNELS, SCALES, Kernel
from copula_mmd.methods import Model
from copula_mmd.mmd.series import Series
from copula_mmd.mmd.splines import SplineGrid
from copula_mmd.mmd.tables import build_table, table_for, tau_series
from copula_mmd.models import COPULAS

FINER = {32: 128, 64: 256, 128: 384, 256: 512, 512: 768}
GAMMAS = (0.05, 0.1, 0.18, 0.25, 0.4, 0.8, 2.0)
TAUS = (0.03, 0.2, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98)
SIZES = (50, 1000)
REPLICATES = 2
TABLED = [name for name in COPULAS if Model.resolve(name).is_indexed_by_tau]
"""The other families are fitted without a table."""


def contaminated_samples(name: str, n: int) -> tuple[Samples, list[float]]:
    """Samples over the whole range of τ; in every second one, 5% of rows are top-left outliers."""
    cls, rng = COPULAS[name], np.random.default_rng(0)
    taus = [*TAUS, *(-tau for tau in TAUS if cls.family.two_sided)]
    x = np.array([cls.from_tau(tau).rvs(n, rng=rng) for tau in taus for _ in range(REPLICATES)])
    x[::2, : n // 20] = [0, 0.999] + rng.random((len(x[::2]), n // 20, 2)) / 1000
    return Samples.ranked(x), np.repeat(taus, REPLICATES).tolist()


def errors(name: str) -> Iterator[tuple[Kernel, float, str]]:
    """For each kernel: the largest error, and the sample that has it."""
    family = COPULAS[name].from_tau(0).theta_family
    finer = Series(tau_series(family).low, TAU_LIMIT, 96 if family.two_sided else 64)
    batches = [contaminated_samples(name, n) for n in SIZES]
    for scale, gamma, shape in product(SCALES, GAMMAS, KERNELS):
        kernel = Kernel.resolve(shape, scale=scale, gamma=gamma)
        used = table_for(family, kernel)
        fine_grid = SplineGrid(scale, FINER[used.folding.grid.bins])
        tables = used, build_table(family, kernel, fine_grid, finer)
        for samples, taus in batches:
            fast, fine = (table.series.minimiser(table.criterion(samples)) for table in tables)
            at = np.abs(fast - fine).argmax()
            yield kernel, abs(fast - fine)[at], f"{name}, n={samples.n}, τ={taus[at]}"


def main() -> None:
    worst: dict[tuple[str, str, float], tuple[float, str]] = defaultdict(lambda: (0.0, ""))
    for name in sys.argv[1:] or TABLED:
        for kernel, error, where in errors(name):
            key = kernel.name, kernel.scale, kernel.gamma
            worst[key] = max(worst[key], (error, where))
    table = LossTable("kernel", "scale", *(f"γ = {gamma:g}" for gamma in GAMMAS), "the worst is at")
    for shape, scale in product(KERNELS, SCALES):
        row = [worst[shape, scale, gamma] for gamma in GAMMAS]
        table.add_row(shape, scale, *(f"{error:.0e}" for error, _ in row), max(row)[1])
    Console(width=140).print(table)


if __name__ == "__main__":
    main()
