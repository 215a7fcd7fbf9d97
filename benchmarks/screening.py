"""How often the default fit suspects clean rows, names a kept group, or does without a family.

`python benchmarks/screening.py [RETURNS.csv]`. A file of daily returns adds its windows of 500
days. docs/outliers.md has the figures.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy import signal, stats
from scipy.special import ndtri

import copula_mmd as cm
from copula_mmd.study.design.outlier_laws import KINDS

SAMPLES = 200
WINDOW = 500
FAMILIES = (cm.Gaussian, cm.Student, cm.Clayton, cm.Gumbel, cm.Frank)


def clean(rng, n=1000):
    return FAMILIES[rng.integers(len(FAMILIES))].from_tau(0.5).rvs(n, rng=rng)


def autoregression(rng, n=1000, d=2):
    noise = ndtri(cm.Gaussian(0.7, d=d).rvs(n + 200, rng=rng))
    return signal.lfilter([1], [1, -0.9], noise, axis=0)[200:]


def garch(rng, n=1000, d=2):
    shocks = stats.t(6).ppf(cm.Student(0.6, df=5, d=d).rvs(n + 200, rng=rng)) / np.sqrt(1.5)
    returns, variance = np.empty_like(shocks), 1.0
    for t, shock in enumerate(shocks):
        returns[t] = np.sqrt(variance) * shock
        variance = 0.02 + 0.1 * returns[t] ** 2 + 0.88 * variance
    return returns[200:]


def show(name, event):
    rngs = np.random.default_rng(0).spawn(SAMPLES)
    share = np.mean([event(rng) for rng in rngs])
    print(f"{name}: {100 * share:.1f} ± {100 * np.sqrt(share * (1 - share) / SAMPLES):.1f}%")


def quick_fit(x):
    """The suspects and the groups are the same for every family and method."""
    return cm.fit(x, "gaussian", method="itau", set_aside="errors")


def is_named(kind, share, rng):
    """Return whether a finding holds mostly the outliers, or they were set aside."""
    x, count = clean(rng), int(share * 1000)
    if kind == "bottom-left":
        x[:count] = 0.001 * rng.random((count, 2))
    else:
        x[:count] = KINDS[kind].spoil(x[:count], rng, **KINDS[kind].defaults)
    fit = quick_fit(x)
    return any(np.mean(found.rows < count) > 0.5 for found in (*fit.outliers, *fit.groups))


if __name__ == "__main__":
    warnings.simplefilter("ignore", cm.CopulaWarning)
    for draw in (clean, autoregression, garch):
        for n in (200, 1000):
            name = f"any suspect, {draw.__name__}, n = {n}"
            show(name, lambda rng, draw=draw, n=n: len(quick_fit(draw(rng, n)).suspects) > 0)
    show("any kept group, clean", lambda rng: len(quick_fit(clean(rng)).groups) > 0)
    show("nonparametric, clean", lambda rng: cm.fit(clean(rng)).family == "nonparametric")
    for kind in ("bottom-left", "cluster:near", "cluster:wide", "cluster:aside", "two-clusters"):
        for share in (0.05, 0.1):
            show(f"named, {share:.0%} {kind}", lambda rng, k=kind, s=share: is_named(k, s, rng))
    for path in sys.argv[1:]:
        returns = pd.read_csv(path).select_dtypes("number")
        starts = range(len(returns) - WINDOW + 1)
        count = sum(len(quick_fit(returns[k : k + WINDOW]).suspects) > 0 for k in starts)
        print(f"{count} of {len(starts)} windows of {path} have a suspect")
