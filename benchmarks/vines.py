"""The figures of docs/vines.md.

python benchmarks/vines.py divergence [REPLICATES]
python benchmarks/vines.py held-out FILE.csv [--rival]
python benchmarks/vines.py columns [D]
python benchmarks/vines.py coverage [REPLICATES]
"""

import sys
import time

import numpy as np
import pandas as pd
import pyvinecopulib as pv
from scipy.special import ndtri

import copula_mmd as cm

ROWS, SPOILED, TEST_ROWS = 1000, 50, 20_000
TRUTH = cm.Vine(
    [
        [
            (0, 1, (), cm.Clayton.from_tau(0.5)),
            (1, 2, (), cm.Gumbel.from_tau(0.6)),
            (2, 3, (), cm.Student.from_tau(0.5, df=4)),
            (2, 4, (), cm.Frank.from_tau(-0.4)),
        ],
        [
            (0, 2, (1,), cm.Gaussian.from_tau(0.3)),
            (1, 3, (2,), cm.Clayton.from_tau(0.25, rotation=180)),
            (3, 4, (2,), cm.Frank.from_tau(0.2)),
        ],
        [(0, 3, (1, 2), cm.Gaussian.from_tau(0.15)), (1, 4, (2, 3), cm.Independence())],
    ]
)
KINDS = ("none", "whole rows", "second group", "single cells")


def spoiled(clean, kind, rng):
    """Normal scores, with the first rows spoiled."""
    z, noise = clean.copy(), rng.standard_normal((SPOILED, 5))
    if kind == "whole rows":
        z[:SPOILED] = np.array([-4, 4, -4, 4, -4]) + 0.1 * noise
    elif kind == "second group":
        z[:SPOILED] = np.array([-1, 1, -1, 1, 0]) + 0.3 * noise
    elif kind == "single cells":
        z[np.arange(SPOILED), rng.integers(5, size=SPOILED)] = (
            np.sign(noise[:, 0]) * 8 + noise[:, 1]
        )
    return z


def rival(x):
    controls = pv.FitControlsVinecop(family_set=pv.families.parametric)
    return pv.Vinecop.from_data(pv.to_pseudo_obs(x), controls=controls)


def with_error(values):
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=1) / np.sqrt(len(values)):.3f}"


def divergence(replicates="16"):
    """The reference is pyvinecopulib on the 950 rows that no kind spoils, or on all 1000."""
    test = TRUTH.rvs(TEST_ROWS, rng=10**6)
    own, records = TRUTH.logpdf(test).mean(), []
    for seed in range(int(replicates)):
        rng = np.random.default_rng(seed)
        clean = ndtri(TRUTH.rvs(ROWS, rng=rng))
        on_the_rest = own - rival(clean[SPOILED:]).logpdf(test).mean()
        for kind in KINDS:
            x, start = spoiled(clean, kind, rng), time.process_time()
            fit = cm.fit(x, "vine")
            seconds = time.process_time() - start
            on_all = own - rival(x).logpdf(test).mean()
            reference, first_clean = (on_all, 0) if kind == "none" else (on_the_rest, SPOILED)
            aside = np.sum(fit.suspects >= first_clean) / (ROWS - first_clean)
            ours = own - fit.copula.logpdf(test).mean()
            records.append((kind, reference, on_all, ours, 100 * aside, seconds))
    names = ["kind", "rival, clean", "rival, all", "ours", "% aside", "seconds"]
    for kind, table in pd.DataFrame(records, columns=names).groupby("kind", sort=False):
        ours, reference = table["ours"], table["rival, clean"]
        ratio = ours.mean() / reference.mean()
        linearised = ratio + (ours - ratio * reference) / reference.mean()
        figures = (f"{name} {with_error(table[name])}" for name in names[1:])
        print(kind, *figures, f"ratio {with_error(linearised)}", sep=" | ")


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
    (commands | {"divergence": divergence})[sys.argv[1]](*sys.argv[2:])
