"""The misfit is -2 times the bounded log-likelihood of the inliers.

A pair is scored at its points, or on bins if any family needs those or its dependence is strong.
Above two dimensions each column is in d - 1 pairs, so their sum is divided by that.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import compress, groupby

import numpy as np
from scipy.special import ndtr

from copula_mmd.data.ranks import doubled_ranks
from copula_mmd.data.samples import Samples
from copula_mmd.data.serial import Serial
from copula_mmd.families import TauFamily
from copula_mmd.inference.covariance import deviations_of
from copula_mmd.inference.discrepancy import parameter_count
from copula_mmd.inference.selection.ranking import Ranking, needs_rotation
from copula_mmd.methods import Estimator, Model
from copula_mmd.methods.reweighted.climb import climb, pilot_taus
from copula_mmd.methods.reweighted.likelihood import (
    AtPoints,
    OnBins,
    independent_loss,
    losses_along_tau,
    needs_bins,
    soft_likelihood,
)
from copula_mmd.numerics import TINY, Array, effective_rows
from copula_mmd.pace import OnProgress

_PENALTY_OF_TAU = 4.0
_PENALTY_OF_DF = 2.0
_PENALTY_AMONG_MANY = 5.0
"""The penalty of each further parameter in the BB and Tawn families, of which ten compete."""
_STRONGEST_AT_POINTS = 0.7
"""Beyond this τ many ranks agree exactly, and at points the sharpest ridge would always win."""
_LEAST_GAIN = 0.1
"""A step that lowers the misfit by less than this is the last of a search."""
_CLEAR_SIGN = 3.0
"""Where √n |τ| exceeds this, some four standard errors, the other sign's rotations are skipped."""
_MOST_UNPOOLED = 2**15
"""Pairs times rows. With more, the search for a τ that all pairs share takes pooled points."""
_POOL_BINS = 200


@dataclass(frozen=True)
class ByInliers:
    """Seeks the true family, and so asks for clear evidence of each parameter."""

    serial: Serial | None
    kappa: float = 0.2

    def penalties(self, samples: Sequence[Samples], models: Sequence[Model]) -> Array:
        """Return the penalties (R, K) of K models on R batches of one."""
        inflations = [_inflation(x, self.serial) if self.serial else 1.0 for x in samples]
        return np.outer(inflations, [_penalty(model) for model in models])

    def rank(
        self, samples: Sequence[Samples], candidates: Sequence[Estimator], progress: OnProgress
    ) -> Ranking:
        """Score R batches of one. A family is fitted to all of them, at all rotations, at once."""
        ranking = Ranking.untried(candidates, len(samples))
        models = [candidate.model for candidate in candidates]
        penalties = self.penalties(samples, models)
        all_on_bins = any(needs_bins(x.family) for x in models if x.family.parameters)
        pilots = {r: pilot_taus(x) for r, x in enumerate(samples) if x.varies[0]}
        clear_signs = {r: _clear_sign(samples[r], taus) for r, taus in pilots.items()}

        @cache
        def rotated(r: int, rotation: int) -> Samples:
            return samples[r].rotated(rotation)

        def may_fit(r: int, model: Model) -> bool:
            if r not in pilots:  # A column is constant.
                return False
            has_wrong_sign = clear_signs[r] == -model.sign
            return not (has_wrong_sign and needs_rotation(model))

        for family, rotations in groupby(ranking.simple_first(progress), lambda x: x[1].family):
            tried = [
                (r, k)
                for k, model in rotations
                for r in ranking.worth_trying(model).tolist()
                if may_fit(r, model)
            ]
            if not tried:
                continue
            rows, ks = np.transpose(tried)
            model = Model(family, 0, samples[0].d)
            signs = np.array([[models[k].sign] for k in ks])
            unrotated = [rotated(r, models[k].rotation) for r, k in tried]
            starts = signs * [pilots[r] for r in rows]
            x = _nearest_members(unrotated, model, starts)
            on_bins = all_on_bins | (np.abs(starts) > _STRONGEST_AT_POINTS)
            misfits = self._misfits(unrotated, model, x, on_bins)
            ranking.enter(rows, ks, misfits, penalties[rows, ks], signs * model.tau(x))
        return ranking

    def _misfits(self, samples: Sequence[Samples], model: Model, x: Array, on_bins: Array) -> Array:
        """Return the misfits (B,) at the coordinates (B, M), with some pairs (B, P) on bins."""
        family, count, on_bins = model.family, model.pair_count, on_bins.ravel()
        if not family.parameters:
            return np.zeros(len(samples))

        def pairs(which: Array) -> Iterator[Samples]:
            return compress((pair for sample in samples for pair in sample.each_pair()), which)

        at = np.array([model.of_pair(own, position) for own in x for position in range(count)])
        losses, is_batched = np.empty((len(at), 1)), np.zeros(len(at), bool)
        if isinstance(family, TauFamily) and not on_bins.all():
            is_batched = ~on_bins
            batch = pairs(is_batched)
            losses[is_batched] = losses_along_tau(batch, family, at[is_batched], self.kappa)
        for k, pair in zip(np.flatnonzero(~is_batched), pairs(~is_batched), strict=False):
            loss_of = OnBins if on_bins[k] else soft_likelihood
            losses[k] = _value(loss_of(pair, family, self.kappa), at[k])
        excess = losses.reshape(-1, count) - independent_loss(self.kappa)
        rows = [[effective_rows(pair.shares[0]) for pair in one.each_pair()] for one in samples]
        return np.asarray(2 * np.vecdot(excess, rows) / (model.d - 1))


@dataclass(frozen=True)
class ByInlierDensity(ByInliers):
    """Seeks the best density: close to AIC on the inliers, but no row costs more than a fixed sum.

    In a vine, the caution of `ByInliers` would cost a little tail dependence on each of many edges.
    """

    kappa: float = 0.02

    def penalties(self, samples: Sequence[Samples], models: Sequence[Model]) -> Array:
        return np.tile([2.0 * parameter_count(model) for model in models], (len(samples), 1))


def _clear_sign(sample: Samples, pilots: Array) -> int:
    """Return the sign of two columns' dependence if it is beyond doubt, and else 0.

    The ranks' covariance must agree: rows that tie in both columns look dependent to the pilot.
    """
    if sample.d > 2 or abs(pilots[0]) < _CLEAR_SIGN * np.linalg.norm(sample.shares):
        return 0
    u, v = sample.points - 0.5
    return int(np.sign(pilots[0])) if pilots[0] * sample.mean(u * v)[0] > 0 else 0


def _nearest_members(samples: Sequence[Samples], model: Model, starts: Array) -> Array:
    """Return the coordinates (B, M) by the bounded likelihood, or without a density by the MMD."""
    if not model.family.parameters:
        return np.empty((len(samples), 0))
    if not model.family.has_density:
        return np.concatenate([Estimator.of(model, "mmd").fit(x).coordinates for x in samples])
    if model.d > 2 and model.is_indexed_by_tau and not model.has_matrix:
        points = model.pair_count * min(sample.n for sample in samples)
        if points > _MOST_UNPOOLED and not any(sample.is_coarse for sample in samples):
            pools = [x.remembered("pooled", None, partial(_pooled, x)) for x in samples]
            return climb(pools, replace(model, d=2), starts).clip(*model.limits)
    return climb(samples, model, starts, _LEAST_GAIN)


def _pooled(sample: Samples) -> Samples:
    """Return a few thousand weighted points that stand for the rows of all pairs of columns.

    A τ that all pairs share is found on these within about 1e-4. The bins run along and across the
    diagonal of the normal scores, and are narrowest beside it, where a strong copula is steep.
    """
    rows, alongs, squares = np.zeros((3, _POOL_BINS**2))
    for weight, pair in zip(sample.pair_weights, sample.each_pair(), strict=True):
        (x, y), shares = pair.on_scale("normal")[:, 0], weight * pair.shares[0]
        along, across = (x + y) / 2, np.abs(x - y) / 2
        places = np.array([along / 10 + 0.5, np.sqrt(across) / 4]) * _POOL_BINS
        i, j = places.clip(0, _POOL_BINS - 1).astype(np.intp)
        for total, values in ((rows, 1), (alongs, along), (squares, across**2)):
            np.add.at(total, i * _POOL_BINS + j, shares * values)
    used = rows > 0
    along, across = alongs[used] / rows[used], np.sqrt(squares[used] / rows[used])
    points = ndtr(np.array([along - across, along + across]))[:, None]
    weights = rows[None, used] / rows[used].mean()
    return Samples(doubled_ranks(points), points, weights, np.zeros((2, 1), bool))


def _inflation(sample: Samples, serial: Serial) -> float:
    """Return how much more a parameter gains by chance in a series than in independent rows.

    That is the ratio of the variances of a correlation, as a mean over the pairs of columns.
    """
    ratios = []
    for pair in sample.each_pair():
        x, y = pair.on_scale("normal")
        of_correlation = pair.centred(x * y - pair.mean(x * y)[:, None] * (x * x + y * y) / 2)
        in_series, alone = (deviations_of(of_correlation, kind) for kind in (serial, None))
        ratios.append(np.vdot(in_series, in_series) / (np.vdot(alone, alone) + TINY))
    return max(float(np.mean(ratios)), 1)


def _penalty(model: Model) -> float:
    if not model.family.parameters:
        return 0.0
    each = _PENALTY_OF_DF if model.profile else _PENALTY_AMONG_MANY
    of_matrix = 2 * (model.own_count - 1) / (model.d - 1)
    return _PENALTY_OF_TAU + of_matrix + each * (len(model.family.parameters) - 1)


def _value(loss: AtPoints | OnBins, x: Array) -> Array:
    """Return the loss (1,). Mass on a curve is blurred, since ranking moves rows off it by 1/√n."""
    if loss.family.has_density:
        return loss.values(x[None])
    assert isinstance(loss, OnBins)
    table, family, cdfs = loss.table, loss.family, []
    # On this scale, a rank has the same variance everywhere.
    u, v = np.arcsin(np.sqrt(table.x.cuts)), np.arcsin(np.sqrt(table.y.cuts))
    for shift in np.array([-0.4, -0.1, 0.1, 0.4]) / np.sqrt(loss.sample.n):
        cdfs.append(family.cdf_grid(np.sin(u + shift) ** 2, np.sin(v - shift) ** 2, *family.at(x)))
    return loss.of_masses(table.masses(np.mean(cdfs, axis=0)[None]).clip(0))
