"""The measurements behind the two choices in docs/calibration.md: γ for d, and pairs or joint."""

import time
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
from rich.console import Console
from rich.table import Table
from scipy.optimize import minimize_scalar
from scipy.special import ndtri
from scipy.stats import gamma as gamma_law
from scipy.stats import qmc

from copula_mmd.data.samples import Samples
from copula_mmd.methods import Estimator
from copula_mmd.models import Clayton, Copula, Gaussian
from copula_mmd.numerics import Array

N, TAU, OUTLIERS = 1000, 0.5, 50
KINDS = ("clean", "one pair", "whole rows")


def draw(copula: Copula, kind: str, replicates: int) -> Samples:
    """Outliers are top-left in the first two columns, or in alternate columns of the whole row."""
    rng = np.random.default_rng(0)
    x = copula.rvs(replicates * N, rng=rng).reshape(replicates, N, -1).copy()
    width = {"clean": 0, "one pair": 2, "whole rows": copula.d}[kind]
    corner = 0.999 * (np.arange(width) % 2)
    x[:, :OUTLIERS, :width] = corner + rng.random((replicates, OUTLIERS, width)) / 1000
    return Samples.ranked(x)


def rmse(errors: Array) -> str:
    """RMSE × 1000 ± its Monte Carlo error, from errors (R, P)."""
    squares = (errors**2).mean(axis=1)
    root = np.sqrt(squares.mean())
    return f"{1e3 * root:.1f} ± {1e3 * squares.std(ddof=1) / np.sqrt(len(squares)) / 2 / root:.1f}"


def joint_gamma(d: int) -> float:
    return Estimator.resolve("gaussian", method="joint-mmd", d=d).kernel.gamma


def bandwidths() -> Table:
    table = Table("τ", "d", "criterion", *KINDS, title="Gaussian: RMSE of τ × 1000")
    for tau, d in product((0.2, 0.5), (6, 20, 50)):
        batches = [draw(Gaussian.from_tau(tau, d=d), kind, 400 // d) for kind in KINDS]
        resolve = partial(Estimator.resolve, "gaussian", d=d)
        rivals = {"cml": resolve(method="cml"), "pairs": resolve()}
        for gamma in (0.8, joint_gamma(d), round(0.8 * (d / 2) ** 0.5, 2)):
            rivals[f"joint, γ = {gamma}"] = resolve(method="joint-mmd", gamma=gamma)
        for name, estimator in rivals.items():
            clean, pair, rows = (estimator.fit(samples).tau - tau for samples in batches)
            table.add_row(str(tau), str(d), name, rmse(clean), rmse(pair[:, :1]), rmse(rows))
    return table


def joint_clayton(d: int, gamma: float) -> Callable[[Samples], Array]:
    """The rival design: the joint criterion on 2,048 fixed Sobol points, at 12 nodes in τ."""
    sobol = qmc.Sobol(d + 1, rng=0).random(2048)
    nodes = 0.5 + 0.3 * np.cos(np.pi * (np.arange(12) + 0.5) / 12)

    def mean_kernel(x: Array, y: Array) -> float:
        squares = (x**2).sum(axis=1)[:, None] + (y**2).sum(axis=1) - 2 * x @ y.T
        return float(np.exp(-squares / gamma**2).mean())

    clouds = []
    for theta in 2 * nodes / (1 - nodes):
        frailty = gamma_law.ppf(sobol[:, :1], 1 / theta)
        clouds.append(ndtri((1 - np.log(sobol[:, 1:]) / frailty) ** (-1 / theta)))
    own = np.array([(2048 * mean_kernel(z, z) - 1) / 2047 for z in clouds])

    def one(z: Array) -> float:
        values = own - 2 * np.array([mean_kernel(z, cloud) for cloud in clouds])
        criterion = np.polynomial.Chebyshev.fit(nodes, values, 11)
        return float(minimize_scalar(criterion, bounds=(0.2, 0.8)).x)

    return lambda samples: np.array([[one(ndtri(u))] for u in samples.u])


def pairs_or_joint() -> Table:
    table = Table("d", "criterion", *KINDS, "ms a fit", title="Clayton: RMSE of τ × 1000")
    for d in (5, 20):
        pairs, gamma = Estimator.resolve("clayton", d=d), joint_gamma(d)
        rivals = {
            "sum over pairs": lambda samples, pairs=pairs: pairs.fit(samples).tau,
            f"joint, γ = {gamma}": joint_clayton(d, gamma),
        }
        for name, fit in rivals.items():
            batches = [draw(Clayton.from_tau(TAU, d=d), kind, 50) for kind in KINDS]
            start = time.process_time()
            errors = [rmse(fit(samples) - TAU) for samples in batches]
            table.add_row(str(d), name, *errors, f"{(time.process_time() - start) / 0.15:.1f}")
    return table


if __name__ == "__main__":
    Console(width=100).print(bandwidths())
    Console(width=100).print(pairs_or_joint())
