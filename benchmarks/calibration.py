"""Whether intervals and tests keep their level, and fits find the minimum, by simulation.

Usage: calibration.py [PART ...], with parts from PARTS. Each prints figures of docs/calibration.md.
"""

import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any
from zlib import crc32

os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
from scipy.optimize import minimize
from scipy.signal import lfilter
from tabulate import tabulate

import copula_mmd as cm
from copula_mmd.data.dataset import prepare
from copula_mmd.methods import Estimator
from copula_mmd.methods.cml.likelihood import likelihood
from copula_mmd.methods.losses import Loss
from copula_mmd.methods.mmd.criterion import discrepancy
from copula_mmd.models import COPULAS
from copula_mmd.numerics import Array

SEVERAL = (
    cm.BB1(0.7, 1.5),
    cm.BB6(1.5, 1.6),
    cm.BB7(1.8, 1.2),
    cm.BB8(4, 0.8),
    cm.Tawn(3, 0.6, 0.9),
    cm.Student(0.7, df=5),
)
Rng = np.random.Generator
Draw = Callable[[Rng], Array]
Rows = Iterator[list[str]]
"""A table, with its header first."""

METHODS = ("reweighted", "mmd", "cml", "itau")
RHO = np.sin(np.pi / 4)
"""The correlation at τ = 0.5."""
BURN_IN = 500


def samples(label: str, draw: Draw, count: int) -> list[Array]:
    """Seeded by the label, so that a row does not depend on the others."""
    rng = np.random.default_rng(crc32(label.encode()))
    return [draw(rng) for _ in range(count)]


def percent(hits: Sequence[Any]) -> str:
    """A share with its Monte Carlo error. The entries of one replicate are averaged first."""
    shares = np.reshape(hits, (len(hits), -1)).mean(axis=1)
    return f"{100 * shares.mean():.1f} ± {100 * shares.std() / np.sqrt(len(shares)):.1f}"


def of_pairs(value: Any) -> Array:
    return np.asarray(value)[np.triu_indices(len(value), 1)] if np.ndim(value) else np.array(value)


def covers(fit: cm.Fit, truth: float, **how: Any) -> Array:
    low, high = map(of_pairs, fit.confidence_interval(**how))
    return (low <= truth) & (truth <= high)


def levels(*cuts: float) -> Callable[[Array], Array]:
    return partial(np.digitize, bins=cuts)


def zeros(share: float) -> Callable[[Array], Array]:
    return partial(np.maximum, share)


def cap(share: float) -> Callable[[Array], Array]:
    return partial(np.minimum, 1 - share)


def rounded(
    copula: cm.Copula, rules: Sequence[Callable[[Array], Array]], n: int, rng: Rng
) -> Array:
    """A sample whose columns each went through their rule."""
    columns = zip(rules, copula.rvs(n, rng=rng).T, strict=True)
    return np.column_stack([rule(column) for rule, column in columns])


def ties() -> Rows:
    yield ["data", "family", "τ", *(f"{m}: {x}" for m in METHODS for x in ("bias", "covers"))]
    mixed = [zeros(0.5), levels(0.3), levels(0.2, 0.5, 0.9)]
    cases = [
        ("80% and 40% zeros", "clayton", 0.3, 0, [zeros(0.8), zeros(0.4)]),
        ("a cap on 30%, and no ties", "gumbel", -0.7, 90, [cap(0.3), np.asarray]),
        ("3 and 4 levels", "joe", 0.6, 180, [levels(0.1, 0.6), levels(0.3, 0.5, 0.95)]),
        ("binary, 20% and 65%", "frank", -0.35, 0, [levels(0.8), levels(0.35)]),
        ("binary, 2% and 3%", "gaussian", 0.4, 0, [levels(0.98), levels(0.97)]),
        ("zeros, binary, 4 levels", "gaussian", 0.65, 0, mixed),
        ("zeros, binary, 4 levels", "gumbel", 0.2, 0, mixed),
    ]
    for label, family, tau, rotation, rules in cases:
        copula = COPULAS[family].from_tau(tau, rotation=rotation, d=len(rules))
        data = samples(label + family, partial(rounded, copula, rules, 3000), 300)
        row = [label, f"{family} {rotation or ''}", str(tau)]
        for method in METHODS:
            fits = [cm.fit(x, family, method=method, rotation=rotation) for x in data]
            errors = np.array([of_pairs(fit.tau) - tau for fit in fits]).reshape(len(fits), -1)
            worst = errors[:, np.abs(errors.mean(axis=0)).argmax()]
            row.append(f"{worst.mean():.3f} ± {worst.std() / np.sqrt(len(worst)):.3f}")
            row.append(percent([covers(fit, tau) for fit in fits]))
        yield row


def test_size() -> Rows:
    yield ["levels", "rejected at 5%", "at 20%"]
    for count in (2, 3, 4, 5):
        rule = levels(*np.sqrt(np.arange(1, count) / count))
        draw = partial(rounded, cm.Gumbel.from_tau(0.4), [rule, rule], 500)
        fits = (cm.fit(x, "gumbel", method="mmd") for x in samples(f"{count} levels", draw, 300))
        p = np.array([f.goodness_of_fit(resamples=19, rng=r).p_value for r, f in enumerate(fits)])
        yield [str(count), percent(p <= 0.05), percent(p <= 0.2)]


def shocks(n: int, rng: Rng, rho: Any = RHO) -> Array:
    first, other = rng.standard_normal((2, n))
    return np.column_stack([first, rho * first + np.sqrt(1 - rho**2) * other])


def filtered(ma: Sequence[float], ar: Sequence[float], n: int, rng: Rng) -> Array:
    return lfilter(ma, ar, shocks(n + BURN_IN, rng), axis=0)[BURN_IN:]


def ar1(phi: float, n: int, rng: Rng) -> Array:
    return filtered([1], [1, -phi], n, rng)


def garch(n: int, rng: Rng) -> Array:
    """Each column has the variance 0.02 + 0.1 x² + 0.88 times the last, as daily returns do."""
    z = shocks(n + BURN_IN, rng)
    carried = np.cumprod(0.1 * z[:-1] ** 2 + 0.88, axis=0)
    variance = carried * (1 + 0.02 * np.cumsum(1 / carried, axis=0))
    return (z[1:] * np.sqrt(variance))[-n:]


def moving_correlation(phi: float, spread: float, n: int, rng: Rng) -> Array:
    """atanh ρ is an AR(1) series with this standard deviation."""
    state = ar1(phi, n, rng)[:, 0] * np.sqrt(1 - phi**2)
    return shocks(n, rng, np.tanh(np.arctanh(RHO) + spread * state))


def series() -> Rows:
    yield ["series", "n", "found", *METHODS, "mmd, `serial=False`", "mmd, `serial=True`"]
    cases = [(f"AR(1), φ = {phi}", partial(ar1, phi), 1000) for phi in (0.8, 0.3, 0.5, 0.95, -0.8)]
    cases += [("AR(1), φ = 0.8", partial(ar1, 0.8), n) for n in (200, 5000)]
    cases += [
        ("mean of 5 shocks", partial(filtered, np.ones(5), [1]), 1000),
        ("AR(1), φ = 0.8, 70% zeros", lambda n, rng: ar1(0.8, n, rng).clip(0.87), 1000),
        ("GARCH(1, 1)", garch, 1000),
        ("correlation with φ = 0.98", partial(moving_correlation, 0.98, 0.3), 1000),
    ]
    for label, draw, n in cases:
        data = samples(label, partial(draw, n), 400)
        # Only a linear filter leaves the copula Gaussian. Else each method has its own limit.
        is_gaussian = label.startswith(("AR", "mean"))
        pooled = np.concatenate(data)
        truth = {
            m: 0.5 if is_gaussian else cm.fit(pooled, "gaussian", method=m).tau for m in METHODS
        }
        row = [label, str(n), percent([prepare(x).serial is not None for x in data])]
        for method, serial in [
            *((method, None) for method in METHODS),
            ("mmd", False),
            ("mmd", True),
        ]:
            fits = (cm.fit(x, "gaussian", method=method, serial=serial) for x in data)
            row.append(percent([covers(fit, truth[method]) for fit in fits]))
        yield row


def resampled_series() -> Rows:
    quick = ("mmd", "cml", "itau")
    yield ["interval", *quick]
    data = samples("resampled", partial(ar1, 0.8, 1000), 300)
    fits = [[cm.fit(x, "gaussian", method=method) for x in data] for method in quick]
    for kind in ("bootstrap", "subsampling"):
        check = partial(covers, truth=0.5, method=kind, resamples=99)
        yield [kind, *(percent([check(f, rng=r) for r, f in enumerate(some)]) for some in fits)]


def false_alarms() -> Rows:
    yield ["rows", "n", "d", "taken for a series", "warned of a trend", "of"]

    def draw(order: str, n: int, d: int, rng: Rng) -> Array:
        x = rng.standard_normal((n, d)) + 1.5 * rng.standard_normal((n, 1))
        if order == "5% of outliers first":
            x[: n // 20] = x[: n // 20] / 100 + np.resize([-99, 99], d)
        if order == "5% of noise first":
            x[: n // 20] = 7 * rng.standard_normal((n // 20, d))
        if order == "shuffled, 90% zeros":
            x = x.clip(2.3)
        return x[x[:, 0].argsort()] if order == "sorted" else x

    cases = [
        ("shuffled", 100, 2, 4000),
        ("shuffled", 1000, 2, 10_000),
        ("shuffled", 1000, 5, 2000),
    ]
    cases += [
        (x, 1000, 2, 2000)
        for x in ("shuffled, 90% zeros", "sorted", "5% of outliers first", "5% of noise first")
    ]
    for order, n, d, count in cases:
        tables = map(prepare, samples(order, partial(draw, order, n, d), count))
        alarms = np.sum([(x.serial is not None, bool(x.warnings)) for x in tables], axis=0)
        yield [order, *map(str, (n, d, *alarms, count))]


def parameters() -> Rows:
    yield ["copula", "method", "τ", "first parameter", "second", "third"]
    for copula in SEVERAL:
        data = samples(copula.family.name, lambda rng, c=copula: c.rvs(1000, rng=rng), 700)
        truth = {"tau": copula.tau, **copula.parameters}
        for method in ("mmd", "cml"):
            fits = (cm.fit(x, type(copula), method=method) for x in data)
            hits = [[covers(f, x, parameter=name) for name, x in truth.items()] for f in fits]
            yield [repr(copula), method, *map(percent, np.transpose(hits))]


def brute_force(loss: Loss) -> float:
    """The least loss that L-BFGS-B finds from the three best points of a fine lattice."""
    box = loss.family.search
    sides = [np.linspace(low, high, 20 if len(box) == 2 else 9) for low, high in box]
    lattice = np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, len(box))
    starts = lattice[loss.values(lattice).argsort()[:3]]
    search = partial(minimize, lambda x: loss.values(x[None])[0], bounds=box, tol=1e-11)
    return min(search(start, options={"maxfun": 150}).fun for start in starts)


def minimiser() -> Rows:
    yield ["data", "method", "fits", "missed", "largest excess"]

    def with_outliers(rng: Rng) -> Array:
        return np.vstack([cm.Gumbel(2).rvs(400, rng=rng), [0.1, 0.7] + rng.random((100, 2)) / 10])

    cases = {
        "τ = 0.05": lambda rng: cm.Frank.from_tau(0.05).rvs(500, rng=rng),
        "τ = 0.9": lambda rng: cm.BB1(2, 5).rvs(500, rng=rng),
        "n = 25": lambda rng: cm.BB7(1.8, 1.2).rvs(25, rng=rng),
        "20% of outliers": with_outliers,
        "rotated Tawn": lambda rng: cm.Tawn(6, 0.3, 0.9, rotation=180).rvs(500, rng=rng),
    }
    for (label, draw), method in product(cases.items(), ("mmd", "cml")):
        excess = []
        for x, copula in product(samples(label, draw, 4), SEVERAL[:-1]):
            estimator = Estimator.resolve(type(copula), method=method)
            sample, family, kernel = prepare(x).samples, copula.family, estimator.kernel
            loss = discrepancy(sample, family, kernel) if kernel else likelihood(sample, family)
            found = loss.values(estimator.fit(sample).coordinates)[0]
            excess.append(len(x) * (found - brute_force(loss)))
        missed = np.count_nonzero(np.array(excess) > (1e-3 if method == "mmd" else 0.05))
        yield [label, method, str(len(excess)), str(missed), f"{max(excess):.2g}"]


PARTS = {
    part.__name__: part
    for part in (ties, test_size, series, resampled_series, false_alarms, parameters, minimiser)
}


def main() -> None:
    warnings.simplefilter("ignore", cm.CopulaWarning)
    for name in sys.argv[1:] or PARTS:
        table = tabulate(list(PARTS[name]()), "firstrow", "github", disable_numparse=True)
        print(f"{name}\n\n{table}\n", flush=True)


if __name__ == "__main__":
    main()
