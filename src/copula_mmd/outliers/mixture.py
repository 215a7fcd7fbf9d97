"""The law of the ranks of inliers and one group. A group adds rows, and pushes other ranks aside.

The group holds a share ε of the rows. In each column it is normal in the inliers' normal scores,
which gives it a margin Gⱼ in the ranks. The inliers have a reference copula c and the margins
Fⱼ(t) = (t - ε Gⱼ(t))/(1 - ε), so the ranks have the density

    h(u) = (1 - ε) c(F₁(u₁), F₂(u₂)) f₁(u₁) f₂(u₂) + ε g₁(u₁) g₂(u₂).

A narrow group is a solid block of ranks, and one that is narrow in one column only is a strip.
All of it is worked out on a table of bins (a, b), which allows for ties, and for any n. Masses are
in single precision, which is enough to compare them and twice as fast.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri, xlogy

from copula_mmd.data.contingency import Bins, Contingency
from copula_mmd.families.family import TAU_LIMIT
from copula_mmd.models import Clayton, Copula, Frank, Gaussian, Gumbel, Student, Tawn
from copula_mmd.numerics import TINY, Array, Inverse
from copula_mmd.outliers import constants as K

EDGES = np.sin(np.linspace(0, np.pi / 2, K.BINS + 1)) ** 2
"""The reference grid. Bins narrow towards the tails, as a rank's sampling error does."""
_STARTS, _WIDTHS = EDGES[:-1].astype(np.float32), np.diff(EDGES).astype(np.float32)
_STRONGEST = int(np.arctanh(TAU_LIMIT) / K.STRENGTH_STEP)
_SCORES = np.r_[-np.inf, np.linspace(-4, 4, 33), np.inf]
"""The nodes of a normal law's cdf, in standard deviations."""
_OUTERMOST = ndtr(_SCORES[1])
_LEAST_SHARE = np.finfo(np.float32).tiny


@dataclass(frozen=True)
class Mixture:
    """A reference copula and at most one group, fitted to the table of a pair of columns."""

    table: Contingency
    rows: float
    """The number of rows in the table. A row that is partly set aside counts in part."""
    strength: int
    shape: int
    """The reference copula is `references(strength)[shape]`."""
    masses: Array
    """The mass of h on each bin, (a, b)."""
    log_likelihood: float
    group: Array
    """The group's part of the masses, which sums to ε."""

    @classmethod
    def without_group(cls, x: Array, y: Array, weights: Array) -> Self:
        """Return the likeliest reference for two columns' doubled ranks, and the rows' weights."""
        rows = float(weights.sum())
        shares = weights / rows
        table = Contingency.of_bins(_bins(x, shares), _bins(y, shares), shares)
        log_masses = _log_masses(table.x.edges.tobytes(), table.y.edges.tobytes())
        correlation = ndtri(table.x.centres) @ table.shares @ ndtri(table.y.centres)
        tau = 2 / np.pi * math.asin(max(-1, min(correlation, 1)))
        start = int(math.atanh(max(-TAU_LIMIT, min(tau, TAU_LIMIT))) / K.STRENGTH_STEP)
        seen = table.shares.ravel()
        single = seen.astype(np.float32)
        strength, shape = _likeliest(lambda k: log_masses(k) @ single, start)
        logs = log_masses(strength)[shape]
        masses = np.exp(logs).reshape(table.shares.shape)
        return cls(table, rows, strength, shape, masses, rows * (logs @ seen), 0 * masses)

    @cached_property
    def share(self) -> float:
        """ε."""
        return float(self.group.sum())

    @property
    def membership(self) -> Array:
        """The chance that a row in each bin belongs to the group, (a, b)."""
        return np.asarray(self.group / self.masses, float)

    @property
    def centre(self) -> Array:
        """The group's mean rank in the two columns, from 0 to 1."""
        x, y = self.group.sum(axis=1), self.group.sum(axis=0)
        return np.array([x @ self.table.x.centres / x.sum(), y @ self.table.y.centres / y.sum()])

    @property
    def density(self) -> float:
        """The mean of the group's own density εg₁g₂ over its rows."""
        return float(np.vdot(self.group, self.group / self.table.areas) / self.share)

    @property
    def dispersion(self) -> float:
        """The deviance for each degree of freedom, on coarse blocks of the ranks, but at least 1.

        It is the factor by which panels, series, copied rows or a poor reference inflate a gain.
        """
        x, y = _blocks(self.table.x), _blocks(self.table.y)
        seen, expected = x @ self.table.shares @ y.T, x @ self.masses @ y.T / (1 + K.FLOOR)
        deviance = 2 * self.rows * np.sum(xlogy(seen, seen / expected) - seen + expected)
        return float(max(deviance / max((len(x) - 1) * (len(y) - 1), 1), 1))


def likeliest_group(
    null: Mixture, starts: list[Array], least_gain: float, accepts: Callable[[Mixture], bool]
) -> Mixture | None:
    """Fit a group by EM from each start (a, b) at once, and return the likeliest that is accepted.

    A start is given up unless its first round gains `least_gain` over the `null`. It is also given
    up once it would trail an accepted group after two more rounds as good as its last.
    """
    best, bar = None, null.log_likelihood + least_gain
    moving, membership = [null] * len(starts), np.array(starts, np.float32)
    while moving:
        before, (after, have_converged) = moving, _em_round(moving, membership)
        unsettled = []
        for old, new, has_converged in zip(before, after, have_converged, strict=True):
            gain = new.log_likelihood - old.log_likelihood
            if old is null and gain <= least_gain:
                continue
            is_same_reference = (new.strength, new.shape) == (old.strength, old.shape)
            if gain > K.TOLERANCE and not (has_converged and is_same_reference):
                unsettled.append((new, new.log_likelihood + 2 * gain))
                continue
            # The steps match moments, so a round may lose likelihood.
            fitted = new if gain > K.TOLERANCE else old
            if fitted.log_likelihood > bar and accepts(fitted):
                best, bar = fitted, fitted.log_likelihood
        moving = [mixture for mixture, reach in unsettled if reach > bar]
        membership = np.array([mixture.group / mixture.masses for mixture in moving])
    return best


def _em_round(mixtures: list[Mixture], membership: Array) -> tuple[list[Mixture], Array]:
    """Take EM steps for S groups from their chances (S, a, b), and then renew each reference.

    Also return whether the steps of each had converged.
    """
    table, rows, (count, a, b) = mixtures[0].table, mixtures[0].rows, membership.shape
    inliers = np.array([references(x.strength)[x.shape] for x in mixtures])
    seen, floor = table.shares.astype(np.float32), (K.FLOOR * table.areas).astype(np.float32)
    # The column with fewer bins is padded with empty ones, so that both go in one batch.
    widths, members = np.zeros((2, 1, max(a, b))), np.zeros((2, count, max(a, b)))
    widths[0, 0, :a], widths[1, 0, :b] = table.x.widths, table.y.widths
    masses = np.array([x.masses for x in mixtures])
    is_first = not mixtures[0].share  # Then one more step turns the starts into groups.
    for _ in range(K.EM_STEPS + is_first):
        members[0, :, :a] = np.einsum("sab,ab->sa", membership, seen)
        members[1, :, :b] = np.einsum("sab,ab->sb", membership, seen)
        margins = _normal_margins(members, widths)
        x, y = margins.astype(np.float32)[..., None]
        share = x.sum(axis=1, keepdims=True)
        groups = x[:, :a] * (y[:, :b].mT / (share + _LEAST_SHARE))
        across, up = _overlaps(widths - margins)
        across, up = (1 - share) * across[:, :a], up[:, :b].mT
        before, masses = masses, across @ inliers @ up + groups + floor
        membership = groups / masses
        gains = rows * (np.log(masses / before).reshape(count, -1) @ seen.ravel())
        # Far below a step's part of the tolerance, since EM may crawl before it climbs again.
        if (have_converged := np.abs(gains) < K.TOLERANCE / K.EM_STEPS**2).all():
            break
    return list(map(_with_best_reference, mixtures, groups, across, up)), have_converged


def _with_best_reference(mixture: Mixture, group: Array, across: Array, up: Array) -> Mixture:
    """Return the mixture with a new group. The inliers' masses are across @ reference @ up."""
    table = mixture.table
    others = (group + K.FLOOR * table.areas).astype(np.float32)
    (occupied,) = (table.shares.ravel() > 0).nonzero()
    seen, beside = table.shares.take(occupied).astype(np.float32), others.take(occupied)

    def log_likelihoods(strength: int) -> Array:
        inliers = (across @ references(strength) @ up).reshape(-1, others.size)
        return np.asarray(np.log(inliers.take(occupied, axis=1) + beside) @ seen)

    strength, shape = _likeliest(log_likelihoods, mixture.strength)
    masses = across @ references(strength)[shape] @ up + others
    log_likelihood = mixture.rows * np.vdot(table.shares, np.log(masses))
    return Mixture(table, mixture.rows, strength, shape, masses, log_likelihood, group)


def _normal_margins(members: Array, widths: Array) -> Array:
    """Return what normal groups with the members' means and spreads take of each bin's width.

    Bins are on the last axis. Below the inliers' normal score z lies the rank
    (1 - ε)Φ(z) + εΦ((z - mean)/spread).
    """
    total = members.sum(axis=-1, keepdims=True)
    inliers = np.maximum(widths - members, 0)
    below = inliers.cumsum(axis=-1)
    z = ndtri(((below - inliers / 2) / below[..., -1:]).clip(_OUTERMOST, 1 - _OUTERMOST))
    weights = members / (total + TINY)
    mean = np.vecdot(z, weights)[..., None]
    spread = np.maximum(np.sqrt(np.vecdot((z - mean) ** 2, weights)), K.LEAST_SPREAD)[..., None]
    nodes = np.sort(np.concatenate([0 * mean + _SCORES, mean + spread * _SCORES], axis=-1))
    share = np.minimum(total, K.MOST_SHARE)
    own = share * ndtr((nodes - mean) / spread)
    # The cdfs are laid end to end, so that one interpolation serves them all.
    offsets = np.arange(0, 2 * share.size, 2).reshape(share.shape)
    ranks = (1 - share) * ndtr(nodes) + own + offsets
    taken = np.interp(widths.cumsum(axis=-1) + offsets, ranks.ravel(), own.ravel())
    taken[..., 1:] -= taken[..., :-1]
    return np.asarray(taken.clip(0, widths))


def _likeliest(log_likelihoods: Callable[[int], Array], start: int) -> tuple[int, int]:
    """Climb to the nearest peak over the strengths, and return it with its likeliest shape."""
    best, tried = start, {start: log_likelihoods(start).tolist()}
    for step in (1, -1):
        while abs(best + step) <= _STRONGEST and best + step not in tried:
            tried[best + step] = log_likelihoods(best + step).tolist()
            if max(tried[best + step]) > max(tried[best]):
                best += step
    return best, tried[best].index(max(tried[best]))


@cache
def references(strength: int) -> Array:
    """Return every shape's masses on the grid, at atanh τ = strength × STRENGTH_STEP."""
    if strength < 0:
        return np.ascontiguousarray(references(-strength)[:, :, ::-1])
    tau = float(np.tanh(strength * K.STRENGTH_STEP))
    symmetric = Gaussian.from_tau(tau), Student.from_tau(tau, df=3), Frank.from_tau(tau)
    lopsided = _on_grid(_lopsided(tau))
    one_tailed = [_on_grid(Clayton.from_tau(tau)), _on_grid(Gumbel.from_tau(tau))]
    one_tailed += [lopsided, lopsided.T]
    rotated = [table[::-1, ::-1] for table in one_tailed]
    return np.array([*map(_on_grid, symmetric), *one_tailed, *rotated], np.float32)


def _lopsided(tau: float) -> Copula:
    """Return the Tawn copula in which half of the distance from τ = 1 comes from ψ₂.

    `Tawn.from_tau` would import SciPy's solvers, which takes as long as a hundred fits.
    """
    psi = 2 * tau / (1 + tau) if tau else 1
    steps = np.linspace(0, 0.999, 65)  # Of 1 - 1/θ, in which τ is nearly linear.
    step_at = Inverse(lambda step: np.asarray(Tawn.family.tau(1 / (1 - step), 1, psi)), steps)
    return Tawn(1 / (1 - float(step_at(tau))), 1, psi)


def _on_grid(copula: Copula) -> Array:
    cuts, cdf = EDGES[1:-1], np.zeros((K.BINS + 1, K.BINS + 1))
    cdf[1:-1, 1:-1] = copula.family.cdf_grid(cuts, cuts, *copula.parameters.values())
    cdf[-1] = cdf[:, -1] = EDGES
    return np.asarray(np.diff(np.diff(cdf, axis=0), axis=1).clip(0))


@lru_cache(maxsize=16)
def _log_masses(x_edges: bytes, y_edges: bytes) -> Callable[[int], Array]:
    """Return the map from a strength to log h of each shape without a group, (shapes, a × b).

    All untied samples of one size have the same bins, and so share the result.
    """
    x, y = (edges[1:] - edges[:-1] for edges in map(np.frombuffer, (x_edges, y_edges)))
    across, up = _overlaps(x), _overlaps(y).T.copy()
    floor = (K.FLOOR * x[:, None] * y).astype(np.float32)

    @cache
    def at(strength: int) -> Array:
        masses = across @ references(strength) @ up + floor
        return np.asarray(np.log(masses).reshape(len(masses), -1))

    return at


def _overlaps(widths: Array) -> Array:
    """Return the part (..., a, BINS) of each of the grid's bins that lies in each of other bins.

    Those fill the axis in proportion to their widths (..., a).
    """
    edges = np.zeros((*widths.shape[:-1], widths.shape[-1] + 1, 1), np.float32)
    edges[..., 1:, 0] = widths.cumsum(axis=-1) / widths.sum(axis=-1, keepdims=True)
    below = ((edges - _STARTS) / _WIDTHS).clip(0, 1)
    return np.asarray(below[..., 1:, :] - below[..., :-1, :])


def _bins(ranks: Array, shares: Array) -> Bins:
    """Return a column's bins on the grid. A tied value goes where its middle rank does."""
    halves = np.bincount(ranks, shares / 2)
    middles = 2 * halves.cumsum() - halves
    stops = middles.searchsorted(EDGES, side="right")
    stops[0], stops[-1] = 0, len(middles)
    bin_of_rank = np.arange(K.BINS, dtype=np.int16).repeat(stops[1:] - stops[:-1])
    return Bins.of_steps(bin_of_rank.take(ranks), shares)


def _blocks(bins: Bins) -> Array:
    """Return the matrix that sums bins into blocks of about equal width."""
    block_of_bin = np.floor(bins.centres * K.BLOCKS)
    return np.asarray(np.unique(block_of_bin)[:, None] == block_of_bin, dtype=float)
