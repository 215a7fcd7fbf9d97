"""Copulas whose coordinates can be taken one at a time, in any order, each given the earlier ones.

A coordinate that must lie in a span is drawn inside it, and the draw is weighted by the span's
conditional chance (Genz, 1992). So no draw is wasted, however rare the event. Where the weights
are uneven, each conditional score is drawn from a shifted normal law, with the shifts at which
the log-weight has no slope in any score: the minimax condition of Botev (2017), met by pilots.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from copula_mmd.models.conditional.dependence import (
    REPLICATES,
    Chain,
    Condition,
    Dependence,
    accepted,
    sobol_shares,
)
from copula_mmd.models.conditional.pair import chance_of_rectangle
from copula_mmd.models.copula import Copula
from copula_mmd.models.normal_scores import Estimate, finite, log_mass, within
from copula_mmd.numerics import Array, Real

_PILOTS = 8
_PILOT_DRAWS = 512
_EVEN_ENOUGH = 0.5
"""The standard deviation of the log-weights below which the pilots stop."""


class _Walk(NamedTuple):
    """Draws inside m spans."""

    z: Array
    levels: Array
    """Their conditional scores, (m, n)."""
    log_weights: Array

    @property
    def spread(self) -> float:
        return float(self.log_weights.std()) if np.isfinite(self.log_weights).all() else np.inf


class Chained(Dependence):
    """The conditional laws of a copula of one family, from its kind of `Chain`."""

    def __init__(self, copula: Copula, chain: type[Chain]) -> None:
        self.copula, self._chain = copula, chain

    def _after(self, known: Mapping[int, Real], rest: Sequence[int], n: int) -> Chain:
        chain = self._chain(self.copula, [*known, *rest], n)
        for z in known.values():
            chain.fix(z)
        return chain

    def _draw(self, n: int, rng: np.random.Generator, points: Mapping[int, Real]) -> Array:
        if not points:
            return np.asarray(ndtri(self.copula.rvs(n, rng=rng).T))
        rest = [j for j in range(self.copula.d) if j not in points]
        chain, z = self._after(points, rest, n), np.empty((self.copula.d, n))
        for j, value in points.items():
            z[j] = value
        for j in rest:
            z[j] = chain.draw(n, rng)
        return z

    def sample(self, n: int, rng: np.random.Generator, given: Condition) -> Array:
        given = Condition(given.points, given.binding)
        if not given.spans:
            return self._draw(n, rng, given.points)
        shifts = self._shifts(given, rng)

        def propose(count: int) -> tuple[Array, Array]:
            walk = self._walk(given, rng.random((len(shifts), count)), shifts)
            return walk.z, walk.log_weights

        inside = dict(zip(given.spans, accepted(propose, n, rng), strict=True))
        return self._draw(n, rng, {**given.points, **inside})

    def quantile(self, j: int, level: float, given: Condition) -> float:
        if given.binding:
            return super().quantile(j, level, given)
        return float(self._after(given.points, [j], 1).inverse(np.array([level]))[0])

    def _chance(self, event: Condition, draws: int, rng: np.random.Generator) -> Estimate:
        if len(event.spans) == 1:
            ((j, span),) = event.spans.items()
            ends = self._after(event.points, [j], 1).ends(*span)
            return Estimate(np.exp(log_mass(*ends)).item())
        if len(event.spans) == 2 and not event.points:
            i, j = sorted(event.spans)
            pair = self.copula if self.copula.d == 2 else self.copula.pair(i, j)
            return chance_of_rectangle(pair, event.spans[i], event.spans[j])

        shifts = self._shifts(event, rng)
        shares = sobol_shares(len(shifts) - 1, draws, rng)  # The last span needs no draw.
        log_weights = self._walk(event, shares, shifts).log_weights
        if (top := log_weights.max()) == -np.inf:
            return Estimate(0.0)
        means = np.exp(log_weights - top).reshape(REPLICATES, -1).mean(axis=1)
        error = means.std(ddof=1) / np.sqrt(REPLICATES)
        return Estimate(min(np.exp(top) * means.mean(), 1.0), np.exp(top) * error)

    def _walk(self, event: Condition, shares: Array, shifts: Array) -> _Walk:
        """Draw with weights whose mean is the event's chance, from one row of `shares` a span."""
        n = shares.shape[1]
        chain = self._after(event.points, list(event.spans), n)
        z = np.empty_like(shares)
        levels = np.empty_like(shares)
        log_weights = np.zeros(n)
        for k, (span, shift) in enumerate(zip(event.spans.values(), shifts, strict=True)):
            low, high = chain.ends(*span)
            log_weights += log_mass(low - shift, high - shift)
            if k < len(shares):
                levels[k] = finite(shift + within(low - shift, high - shift, shares[k]))
                log_weights += shift * (shift / 2 - levels[k])
                z[k] = finite(np.clip(chain.inverse(levels[k]), *span))
                chain.fix(z[k])
        return _Walk(z, levels, log_weights)

    def _shifts(self, event: Condition, rng: np.random.Generator) -> Array:
        """Return shifts that even the weights, by steps along the slopes of pilot draws."""
        shifts, step = np.zeros(len(event.spans)), 1.0
        if len(shifts) == 1:
            return shifts
        shares = rng.random((len(shifts) - 1, _PILOT_DRAWS))
        best = self._walk(event, shares, shifts)
        for _ in range(_PILOTS):
            if not _EVEN_ENOUGH < best.spread < np.inf:
                break
            centred = best.levels.T - best.levels.mean(axis=1)
            slopes = np.linalg.lstsq(centred, best.log_weights - best.log_weights.mean())[0]
            trial = shifts + step * np.append(np.clip(slopes, -10, 10), 0)
            walk = self._walk(event, shares, trial)
            if walk.spread < best.spread:
                shifts, best = trial, walk
            else:
                step /= 2
        return shifts
