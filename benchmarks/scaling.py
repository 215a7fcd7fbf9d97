"""How time and memory grow with ten times the work. Usage: scaling.py [PART OF A NAME ...]."""

import io
import multiprocessing
import os
import resource
import sys
import time
from collections.abc import Callable
from functools import partial

os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
from matplotlib.figure import Figure

import copula_mmd as cm
from copula_mmd.numerics import Array

Operation = Callable[[Array], object]

ROWS = (10_000, 2), (100_000, 2)
PAIRS = (1000, 5), (1000, 15)
"""10 and 105 pairs."""


def table(n: int, d: int) -> Array:
    """Heavy tails, with 3% of the rows in a second group."""
    x = cm.Student.from_tau(0.5, d=d).rvs(n, rng=0)
    x[::33, :2] = [0.1, 0.8] + 0.05 * x[::33, :2]
    return x


def by_mmd(x: Array) -> cm.Fit:
    return cm.fit(x, "gaussian", method="mmd")


def plot(x: Array) -> None:
    figure = Figure()
    by_mmd(x).plot(figure.subplots())
    figure.savefig(io.BytesIO())


def bootstrap(x: Array, resamples: int = 40) -> object:
    return cm.fit(x, "gaussian").confidence_interval(method="bootstrap", resamples=resamples)


def goodness_of_fit(x: Array, resamples: int = 20) -> object:
    return by_mmd(x).goodness_of_fit(resamples=resamples)


def saved(x: Array, family: str, **options: str) -> str:
    """With standard errors and intervals."""
    return cm.fit(x, family, **options).to_json()


ANY_DIMENSION: dict[str, Operation] = {
    "pseudo-observations": cm.pseudo_observations,
    **{
        f"{family} by {method}, with errors": partial(saved, family=family, method=method)
        for family in ("student", "gumbel")
        for method in ("reweighted", "mmd", "cml", "itau")
    },
    "ties": lambda x: saved(np.maximum(x, 0.4), "gaussian"),
    "weights": lambda x: cm.fit(x, "gaussian", weights=1 + np.arange(len(x)) % 3).standard_error,
    "select": cm.select,
    "vine": lambda x: cm.fit(x, "vine"),
    "outliers": lambda x: by_mmd(x).outliers,
    "bootstrap": bootstrap,
    "test of fit": goodness_of_fit,
    "plot": plot,
    "joint, and its draws": lambda x: by_mmd(x).joint().rvs(len(x), rng=0, given={0: 0.9}),
    "density": lambda x: by_mmd(x).copula.logpdf(x),
}
TWO_COLUMNS: dict[str, Operation] = {
    "bb1, with errors": partial(saved, family="bb1"),
    "tawn by mmd, with errors": partial(saved, family="tawn", method="mmd"),
    "mmd_distance": lambda x: cm.mmd_distance(x, x**2),
    "cdf": cm.Student(0.5).cdf,
    "witness": lambda x: cm.witness(x, cm.Gumbel(2), x),
}
RESAMPLING = {"bootstrap": bootstrap, "test of fit": goodness_of_fit}

CASES = {
    **{
        f"rows: {name}": [(work, size) for size in ROWS]
        for name, work in (ANY_DIMENSION | TWO_COLUMNS).items()
    },
    **{f"pairs: {name}": [(work, size) for size in PAIRS] for name, work in ANY_DIMENSION.items()},
    **{
        f"resamples: {name}": [(partial(work, resamples=r), (1000, 2)) for r in (100, 1000)]
        for name, work in RESAMPLING.items()
    },
}


def measure(name: str) -> str:
    """Run in a process of its own, whose peak memory is then that of this case."""
    seconds = []
    for work, size in [CASES[name][0], *CASES[name]]:  # The first call builds the tables.
        x, start = table(*size), time.process_time()
        work(x)
        seconds.append(time.process_time() - start)
    _, small, large = seconds
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    return f"{name:48} {small:7.3f} s {large:7.3f} s {large / small:6.1f}× {megabytes:6.0f} MB"


def main() -> None:
    names = [name for name in CASES if any(part in name for part in sys.argv[1:] or [""])]
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        for line in pool.imap(measure, names):
            print(line, flush=True)


if __name__ == "__main__":
    main()
