"""The library's fits, beside pyvinecopulib's where it has one."""

import csv
import sys
from functools import partial

import numpy as np
import pyvinecopulib as pv
from copulas import SEVERAL
from scipy.special import ndtri
from tables import returns_file
from timing import ROOT, Rows, best, measured, python

import copula_mmd as cm
from copula_mmd.data.samples import Samples
from copula_mmd.methods import Estimator, Model
from copula_mmd.models import COPULAS
from copula_mmd.numerics import Array

by_mmd = partial(cm.fit, method="mmd")


def sample(family: str, n: int = 1000, d: int = 2) -> Array:
    return np.ascontiguousarray(COPULAS[family].from_tau(0.5, d=d).rvs(n, rng=0))


def vine_fit(x: Array, family: str) -> None:
    controls = pv.FitControlsBicop(parametric_method="mle")
    pv.Bicop(getattr(pv.BicopFamily, family)).fit(pv.to_pseudo_obs(x), controls=controls)


def warm_fits() -> Rows:
    for family in ("gaussian", "clayton", "gumbel", "frank", "joe"):
        x = sample(family)
        ours, theirs = best(partial(by_mmd, x, family), partial(vine_fit, x, family), rounds=500)
        result = f"{ours * 1e6:.0f} µs / {theirs * 1e6:.0f} µs = {ours / theirs:.2f}"
        yield f"warm fit / pyvinecopulib, {family}", result, "≤ 0.4"


def several_parameters() -> Rows:
    for copula in SEVERAL:
        x, family = np.ascontiguousarray(copula.rvs(1000, rng=0)), copula.family.name
        ours, theirs = best(partial(by_mmd, x, family), partial(vine_fit, x, family), rounds=10)
        result = f"{ours * 1e3:.1f} ms / {theirs * 1e3:.1f} ms = {ours / theirs:.2f}"
        yield f"warm fit / pyvinecopulib, {family}", result, "≤ 1"


def default_fits() -> Rows:
    """The mean over 20 samples, since the search takes longer on some."""
    for family in ("gaussian", "student", "clayton", "gumbel", "frank"):
        clean = ndtri(sample(family, 20_000).reshape(20, 1000, 2))
        cluster, code = clean.copy(), clean.copy()
        cluster[:, :50] = np.random.default_rng(1).normal([-2, 2], 0.6, (20, 50, 2))
        code[:, :50, 0] = -999
        works = (partial(fit_each, tables, family) for tables in (clean, cluster, code))
        times = ", ".join(f"{50 * seconds:.0f}" for seconds in best(*works, rounds=3))
        yield f"default fit: clean, a cluster, a code; {family}", f"{times} ms", "≤ 10, 40, 40 ms"
    for power in (4, 5, 6):
        (seconds,) = best(partial(cm.fit, sample("gaussian", 10**power), "gaussian"), rounds=2)
        yield f"default fit, n = 1e{power}", f"{seconds:.2f} s", "linear"


def fit_each(tables: Array, family: str) -> None:
    for x in tables:
        cm.fit(x, family)


def choice_of_family() -> Rows:
    controls = pv.FitControlsBicop(family_set=pv.families.parametric)

    def rival(x: Array) -> None:
        pv.Bicop.from_data(pv.to_pseudo_obs(x), controls=controls)

    for family in ("gaussian", "student", "clayton", "gumbel", "frank"):
        clean, cluster = sample(family), sample(family)
        cluster[:50] = [0.1, 0.8] + 0.05 * cluster[:50]
        for kind, x in (("clean", clean), ("a cluster", cluster)):
            ours, theirs = best(partial(cm.fit, x), partial(rival, x), rounds=3)
            result = f"{ours * 1e3:.0f} ms / {theirs * 1e3:.0f} ms = {ours / theirs:.2f}"
            yield f"cm.fit(data) / pyvinecopulib's choice, {family}, {kind}", result, "≤ 1"


def vine() -> Rows:
    x = np.loadtxt(returns_file(), delimiter=",", skiprows=1)
    controls = pv.FitControlsVinecop(family_set=pv.families.parametric)

    def rival() -> None:
        pv.Vinecop.from_data(pv.to_pseudo_obs(x), controls=controls)

    ours, theirs = best(partial(cm.fit, x, "vine"), rival, rounds=1)
    result = f"{ours:.1f} s / {theirs:.1f} s = {ours / theirs:.2f}"
    yield f"vine / pyvinecopulib's, {returns_file().name}", result, "≤ 0.5"


def against_sgd() -> Rows:
    lines = (ROOT / "tests/reference/mmdcopula_fits.csv").read_text().splitlines()
    in_r = list(csv.DictReader(lines))
    for family in dict.fromkeys(row["family"] for row in in_r):
        fit = partial(by_mmd, sample(family), family)
        (fast,), (slow,) = best(fit, rounds=100), best(partial(fit, solver="sgd"), rounds=1)
        r = np.median([float(row["cpu_seconds"]) for row in in_r if row["family"] == family])
        yield f"sgd / global, {family}", f"{slow:.2f} s, {slow / fast:,.0f}× (R: {r:.1f} s)", ""


def first_fits() -> Rows:
    for family in COPULAS:
        code = (
            "import timeit, numpy; from copula_mmd import fit\n"
            "x = numpy.random.default_rng(0).normal(size=(1000, 2)).cumsum(axis=1)\n"
            f"print(timeit.timeit(lambda: fit(x, {family!r}, method='mmd'), number=1))"
        )
        seconds = np.median([float(python(code)) for _ in range(3)])
        most = 0.3 if Model.resolve(family).is_indexed_by_tau else 2
        yield f"first fit, {family}", f"{seconds:.3f} s", f"≤ {most} s"


def start_up() -> Rows:
    code = "import timeit; print(timeit.timeit('import copula_mmd; copula_mmd.fit', number=1))"
    yield (
        "loading cm.fit, with NumPy and SciPy",
        f"{min(float(python(code)) for _ in range(5)):.2f} s",
        "",
    )


def sweep() -> Rows:
    """The γ sweep of Figure 1: one more fit, and a fit with its share of the samples' weights."""
    gammas = [0.05, 0.07, 0.09, 0.1, 0.12, 0.15, 0.18, 0.2, 0.25, 0.3, 0.35, 0.4, 0.6, 0.8, 0.9]
    gammas += [1, 1.1, 1.2, 1.4, 1.6, 1.8, 2]
    ranks = Samples.ranked(sample("gaussian", 400_000).reshape(400, 1000, 2)).ranks

    def run(estimators: list[Estimator], samples: Samples | None) -> None:
        samples = samples or Samples(ranks)
        for estimator in estimators:
            estimator.fit(samples)

    for scale in ("uniform", "normal"):
        estimators = [Estimator.resolve("gaussian", scale=scale, gamma=g) for g in gammas]
        works = partial(run, estimators, Samples(ranks)), partial(run, estimators, None)
        more, shared = (1e6 * seconds / 400 / len(gammas) for seconds in best(*works, rounds=5))
        result = f"{more:.1f} µs ({shared:.0f} with weights)"
        yield f"one more fit in a γ sweep, {scale} scale", result, "≤ 25 µs"


def memory() -> Rows:
    data = "cm.Gaussian(0.7).rvs(10**6, rng=0)"
    code = f"import copula_mmd as cm; cm.fit({data}, 'gaussian', method='mmd')"
    megabytes = measured([sys.executable, "-c", code]).megabytes
    yield "peak memory of a process that fits n = 1e6", f"{megabytes:.0f} MB", "≤ 500 MB"


def large_samples() -> Rows:
    for power in (5, 6, 7):
        x = sample("gaussian", 10**power)
        works = partial(by_mmd, x, "gaussian"), partial(cm.pseudo_observations, x)
        fit, rank = best(*works, rounds=8 - power + 1)
        result = f"{fit:.3f} s / {rank:.3f} s = {fit / rank:.2f}"
        yield f"fit / ranking, n = 1e{power}", result, "≤ 2" if power == 6 else ""


def other_work() -> Rows:
    fit, wide = by_mmd(sample("gaussian"), "gaussian"), sample("gaussian", 2000, 50)
    bootstrap, matrix = best(
        partial(fit.confidence_interval, method="bootstrap", resamples=1000),
        partial(by_mmd, wide, "gaussian"),
        rounds=3,
    )
    yield "1,000 bootstrap refits, n = 1000", f"{bootstrap:.2f} s", "about 1 s"
    yield "Gaussian, d = 50, n = 2000", f"{matrix:.2f} s", "≤ 2 s"
