"""Fits the nonparametric copula to a pair, and says whether it clearly beats a parametric one.

The estimator is pyvinecopulib's `tll`, a kernel density of the normal scores. It ranks its rows
without their weights and breaks ties at random, so it is given points with neither weights nor
ties. Two copulas are compared on the pair's bins, where a run of ties is one bin.
"""

import math

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri, rel_entr

from copula_mmd.data.contingency import Bins, Contingency
from copula_mmd.data.ranks import intervals
from copula_mmd.data.samples import Samples
from copula_mmd.data.serial import Serial
from copula_mmd.methods import Estimator
from copula_mmd.models import Copula, Nonparametric
from copula_mmd.models.normal_scores import within
from copula_mmd.numerics import TINY, Array, effective_rows, inside

CLEAR_GAIN = 7.5
"""The `penalised_gain` above which the nonparametric copula clearly wins: 15 in AIC."""

_KNOTS = 50
_BANDWIDTH = 0.5
"""The factor on tll's kernel variance. With its own 30 knots and variance, τ is too near 0."""
_FLOOR = 1e-4
"""The share of independence that is mixed in, so that no point is impossible."""
_LEAST_POINTS, _MOST_POINTS = 500, 10_000
"""Fewer points would show their random places, and more only cost time."""
_POINTS_PER_WEIGHTED_ROW = 4
_LEAST_CORRELATION = 0.01
_SWEEPS = 10
"""The sweeps of the Gibbs sampler that places tied values."""

_SCATTER = 0.05
"""The share of scattered outliers that both copulas are granted in a comparison."""
_LARGEST_GAIN = 1.5
"""The most that one row's log-density counts, so that a few rows cannot decide."""
_LINGERING = 1 / 3
"""A series lingers near a point for a time that grows as log(memory), and so makes false groups.

This factor keeps an AR(1) with φ = 0.9 from winning by them.
"""
_BLURS = (0.0, 0.4, 0.8, 1.6)
"""Blurs, times √n. Ranking moves rows off a curve, so a rival with mass on one gets the best."""
_WORTH_A_FIT = 0.2
"""A rival with a larger p-value of fit is next to never beaten."""
_FEWEST_BINS, _MOST_BINS = 4, 16
"""The bins of a column in that test of fit."""


def nonparametric_if_better(
    pair: Samples, rival: Copula, serial: Serial | None = None, among: int = 1
) -> Nonparametric | None:
    """Return the pair's nonparametric copula if it clearly beats the rival, and else None.

    `among` P pairs, one gains about log P more by chance, so each must gain that too.
    """
    if _p_of_fit(pair, rival) > _WORTH_A_FIT:
        return None
    fitted, least = fit_nonparametric(pair), CLEAR_GAIN + math.log(among)
    return fitted if penalised_gain(pair, fitted, rival, serial) > least else None


def fit_nonparametric(pair: Samples) -> Nonparametric:
    """Fit a batch of one pair. The result does not depend on the order of the rows."""
    import pyvinecopulib as pv  # Slow to import.

    u = ndtr(_tilted(_scores(pair)).T)
    # tll's variance falls as n^(-1/3), and copies of a row must not count in n.
    copies = max(len(u) / effective_rows(pair.shares[0]), 1)
    controls = pv.FitControlsBicop(
        nonparametric_method="constant",
        nonparametric_mult=_BANDWIDTH * copies ** (1 / 3),
        nonparametric_grid_size=_KNOTS,
    )
    tll = pv.Bicop(family=pv.BicopFamily.tll)
    tll.fit(u, controls=controls)
    return Nonparametric((1 - _FLOOR) * tll.parameters + _FLOOR, tll.npars)


def penalised_gain(
    pair: Samples, fitted: Nonparametric, rival: Copula, serial: Serial | None = None
) -> float:
    """Return the gain in log-likelihood over the rival, less 1 for each further parameter.

    A smoother with k effective parameters resolves about √k levels of each column, or the column's
    bins if they are fewer. Uniform margins fix one level of each.
    """
    table, n = pair.contingency, effective_rows(pair.shares[0])

    def log_masses(copula: Copula, blur: float = 0.0) -> Array:
        return np.log((1 - _SCATTER) * _masses(table, copula, blur) + _SCATTER * table.areas)

    blurs = [0.0] if rival.family.has_density else [x / math.sqrt(n) for x in _BLURS]
    gains = log_masses(fitted) - np.array([log_masses(rival, blur) for blur in blurs])
    mean = (table.shares * gains.clip(-_LARGEST_GAIN, _LARGEST_GAIN)).sum(axis=(1, 2)).min()
    levels = np.clip(math.sqrt(fitted.effective_parameters), 1, table.shares.shape)
    penalty = max(np.prod(levels - 1) - len(rival.parameters), 0)
    if serial:
        n /= 1 + _LINGERING * math.log(max(serial.memory, 1))
    return float(n * mean - penalty)


def _scores(pair: Samples) -> Array:
    """Return normal scores (2, m) of points that stand for the rows, each within its ranks."""
    ranks, shares = pair.ranks[:, 0], pair.shares[0]
    copies = math.ceil(_LEAST_POINTS / pair.n)
    if pair.weights is not None:
        copies *= _POINTS_PER_WEIGHTED_ROW
    count = min(copies * pair.n, _MOST_POINTS)
    ends = np.array([intervals(column, shares) for column in ranks])
    # A systematic sample, strip by strip, gives every part of the square nearly its share.
    strips = np.floor((ranks[0] - 1) / (2 * pair.n) * math.sqrt(count))
    order = np.lexsort([ranks[0], ranks[1], strips])
    rows = order[shares[order].cumsum().searchsorted((np.arange(count) + 0.5) / count)]
    ends, rng = ndtri(ends[..., rows]), np.random.default_rng(0)
    z = within(ends[:, 0], ends[:, 1], rng.random((2, count)))
    if pair.is_coarse and pair.varies[0]:
        # Even spreading would weaken τ, so ties follow the Gaussian copula that has the pair's τ.
        rho = Estimator.kendall().fit(pair).copula().theta
        spread = math.sqrt(1 - rho**2)
        for j in [0, 1] * _SWEEPS:
            mean = rho * z[1 - j]
            low, high = (ends[j] - mean) / spread
            z[j] = mean + spread * within(low, high, rng.random(count))
    return np.asarray(ndtri((z.argsort().argsort() + 1) / (count + 1)))


def _tilted(z: Array) -> Array:
    """Give scores (2, m) a slight correlation if they have none, as on a ring or a V.

    tll's bandwidth shrinks with a power of the correlation, and at 0 the fit is no density.
    """
    rho = np.corrcoef(z)[0, 1]
    missing = math.copysign(max(_LEAST_CORRELATION - abs(rho), 0), rho)
    return np.array([z[0], z[1] + missing * z[0]])


def _masses(table: Contingency, copula: Copula, blur: float = 0.0) -> Array:
    """Return the copula's mass in each bin, with u blurred so far on the arcsine scale."""
    shifts = np.linspace(-blur, blur, 7 if blur else 1)
    moved = (np.sin(np.arcsin(np.sqrt(table.x.cuts)) + shift) ** 2 for shift in shifts)
    grids = (np.array(np.meshgrid(u, table.y.cuts, indexing="ij")) for u in moved)
    cdf = np.mean([copula.unchecked.cdf_by_difference(inside(grid)) for grid in grids], axis=0)
    return table.masses(cdf).clip(0)


def _p_of_fit(pair: Samples, copula: Copula) -> float:
    """Return the p-value of a G-test on equal bins, with about two rows or more in each."""
    shares = pair.shares[0]
    n = effective_rows(shares)
    count = int(np.clip(math.sqrt(n / 2), _FEWEST_BINS, _MOST_BINS))
    x, y = (Bins.of_steps((count * u).astype(np.intp), shares) for u in pair.points[:, 0])
    table = Contingency.of_bins(x, y, shares)
    masses = np.maximum(_masses(table, copula), TINY)
    # Bins that the copula leaves empty add nothing to the statistic, and the margins are fixed.
    df = np.minimum(2 * n * masses, 1).sum() - sum(masses.shape) + 1
    return float(chdtrc(max(df, 1), 2 * n * rel_entr(table.shares, masses).sum().clip(0)))
