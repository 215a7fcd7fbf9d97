"""The figures of docs/vines.md.

python benchmarks/vines.py held-out FILE.csv [--rival]
python benchmarks/vines.py columns [D]
python benchmarks/vines.py coverage [REPLICATES]
"""

import sys
import time

import numpy as np
import pandas as pd
import pyvinecopulib as pv

import copula_mmd as cm

ROWS = 1000


def rival(x):
    controls = pv.FitControlsVinecop(family_set=pv.families.parametric)
    return pv.Vinecop.from_data(pv.to_pseudo_obs(x), controls=controls)


def with_error(values):
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=1) / np.sqrt(len(values)):.3f}"


def held_out(path, *flags):
    """Fit one half of a file's rows, and score the other."""
    x = pd.read_csv(path).select_dtypes("number").to_numpy()
    fits = {
        "vine": lambda train: cm.fit(train, "vine").copula,
        "vine by cml": lambda train: cm.fit(train, "vine", method="cml").copula,
        "student": lambda train: cm.fit(train, "student").copula,
        "student by cml": lambda train: cm.fit(train, "student", method="cml").copula,
    }
    if "--rival" in flags:
        fits = {"pyvinecopulib": rival, **fits}
    early, late = np.array_split(x, 2)
    splits = {"even": (x[::2], x[1::2]), "odd": (x[1::2], x[::2])}
    for split, (train, test) in (splits | {"early": (early, late), "late": (late, early)}).items():
        first = None
        for name, fit in fits.items():
            start = time.process_time()
            copula = fit(train)
            seconds = time.process_time() - start
            scores = copula.logpdf(cm.pseudo_observations(test))
            first = scores if first is None else first
            gain = with_error(scores - first)
            print(f"{split} | {name}: {with_error(scores)}, over the first {gain}, {seconds:.1f} s")


def coverage(replicates="100"):
    """Of the 95% intervals for τ, from 39 resamples of 300 rows, with the families chosen."""
    first_tree = [(0, 1, (), cm.Clayton.from_tau(0.5)), (1, 2, (), cm.Gumbel.from_tau(0.5))]
    truth = cm.Vine([first_tree, [(0, 2, (1,), cm.Frank.from_tau(0.1))]])
    pairs, covered = np.triu_indices(3, 1), []
    for seed in range(int(replicates)):
        low, high = cm.fit(truth.rvs(300, rng=seed), "vine").confidence_interval(resamples=39)
        covered.append(((low <= truth.tau) & (truth.tau <= high))[pairs])
    for i, j, of_pair in zip(*pairs, np.transpose(covered), strict=True):
        print(f"columns {i} and {j}: {with_error(of_pair)}")


def columns(d="50"):
    """The time for a chain of Clayton and Gumbel pairs."""
    pairs = [cm.Clayton.from_tau(0.5), cm.Gumbel.from_tau(0.4)]
    x = cm.Vine([[(j, j + 1, (), pairs[j % 2]) for j in range(int(d) - 1)]]).rvs(ROWS, rng=0)
    start = time.process_time()
    fit = cm.fit(x, "vine")
    print(fit.copula, f"{time.process_time() - start:.1f} s")


if __name__ == "__main__":
    commands = {"held-out": held_out, "columns": columns, "coverage": coverage}
    commands[sys.argv[1]](*sys.argv[2:])
