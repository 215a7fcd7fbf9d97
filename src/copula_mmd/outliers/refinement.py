"""Improves a mixture: its reference copula, or the patch that is being added to it."""

from dataclasses import replace

import numpy as np

from copula_mmd.numerics import Array
from copula_mmd.outliers import reference
from copula_mmd.outliers.mixture import MOST_OUTLIERS, Mixture
from copula_mmd.outliers.patch import MEANS, SPREADS, Kind, Patch, span

_RIVAL_SHAPES = 3
_RIVAL_LAG = 5
"""So many shapes get their own best strength, if their log-likelihood lags by less than this."""
_LONGEST_STEP = 0.7
_STEP_LENGTHS = (1.7, 1, 0.4)
"""The multiples of a scoring step that are tried."""
_LEAST_PROMISE = 0.3
"""Scoring stops when a step promises less log-likelihood, to first order."""
_STEP = 0.03


def best_strength(mixture: Mixture, shape: int) -> tuple[float, float]:
    """The greatest log-likelihood with this shape, and the strength that has it, by parabolas."""
    strength, stride = mixture.strength, reference.STRIDE
    for _ in range(20):
        near = np.array([reference.masses(strength + k * stride, shape) for k in (-1, 0, 1)])
        below, here, above = mixture.with_copulas(near) @ mixture.cells.counts
        slope = (above - below) / 2
        bend = max(2 * here - below - above, abs(slope) / 2, 1e-12)
        if abs(slope) < bend:
            return here + slope**2 / (2 * bend), strength + stride * slope / bend
        strength = float(
            np.clip(strength + stride * slope / bend, -reference.STRONGEST, reference.STRONGEST)
        )
    return here, strength


def with_best_strength(mixture: Mixture) -> Mixture:
    return mixture.with_reference(mixture.shape, best_strength(mixture, mixture.shape)[1])


def with_best_reference(mixture: Mixture) -> Mixture:
    """From a mixture whose strength is about right."""
    masses = reference.all_masses(mixture.strength, mixture.is_thorough)
    values = mixture.with_copulas(masses) @ mixture.cells.counts
    shapes = np.argsort(-values, kind="stable")[:_RIVAL_SHAPES]
    rivals = [int(k) for k in shapes if values[k] > values.max() - _RIVAL_LAG]
    fits = {k: best_strength(mixture, k) for k in rivals}
    shape = max(fits, key=lambda k: fits[k][0])
    return mixture.with_reference(shape, fits[shape][1])


def refined(mixture: Mixture, patch: Patch) -> Mixture:
    """The mixture with this patch added, at its best near where it was proposed."""
    if patch.kind is Kind.GROUP:
        return _refined_group(mixture, patch)
    if patch.kind is Kind.VALUE:
        return with_best_strength(mixture.plus(patch))
    return _refined_depth(mixture, patch)


def _refined_depth(mixture: Mixture, patch: Patch) -> Mixture:
    """A strip or a corner holds the rows within one depth of its ends, found on finer cuts."""
    cells, far = mixture.cells, (patch.numbers[::2] > 0).astype(int)
    own = np.array([cells.depths[j, far[j]] for j in patch.axes])
    deepest, row = own.max(axis=0), 1 / len(cells.shares)
    depth = max(np.diff(patch.numbers)[2 * j] for j in patch.axes)
    near = deepest <= min(1.5 * depth + 8 * row, MOST_OUTLIERS + row)
    own, deepest = own[:, near], deepest[near]

    def block(depth: float) -> Array:
        """The least that holds those rows."""
        numbers = patch.numbers.reshape(2, 2).copy()
        for j, reach in zip(patch.axes, own, strict=True):
            numbers[j] = span(reach.max(where=deepest <= depth + row / 2, initial=row / 4), far[j])
        return numbers.ravel()

    step = max(depth / 30, row)
    for _ in range(4):
        trials = depth + step * np.arange(-3, 4)
        numbers, first = np.unique(list(map(block, trials)), axis=0, return_index=True)
        finer = replace(mixture, cells=cells.cut_at(*np.hsplit(numbers, 2)))
        best = (finer.with_patches(patch, numbers) @ finer.cells.counts).argmax()
        depth = trials[first[best]]
        if first[best] < len(trials) - 1 and step <= row:
            break
        step = max(step / 4, row) if 0 < first[best] < len(trials) - 1 else step
    cut = replace(mixture, cells=cells.cut_at(*np.hsplit(numbers[best], 2)))
    return with_best_strength(cut.plus(patch._replace(numbers=numbers[best])))


def _moved(numbers: Array, steps: Array, room: float) -> Array:
    """Groups (m, 5) after steps (m, 5), in each of which 1 is a large change."""
    moved = numbers * np.exp(steps)
    moved[:, MEANS] = numbers[MEANS] + steps[:, MEANS] * np.hypot(numbers[SPREADS], 0.2)
    return np.asarray(np.clip(moved, [-8, 0.01, -8, 0.01, 0], [8, 8, 8, 8, room]))


def _refined_group(mixture: Mixture, patch: Patch) -> Mixture:
    """Fisher's scoring, in the group's five numbers and the reference's strength."""
    numbers, counts, room = patch.numbers, mixture.cells.counts, mixture.room
    probes = np.vstack([np.zeros(5), _STEP * np.eye(5)])
    for _ in range(12):
        log_h = mixture.with_patches(patch, _moved(numbers, probes, room))
        stronger = mixture.with_reference(mixture.shape, mixture.strength + _STEP / 2)
        log_h = np.vstack([log_h, stronger.with_patches(patch, numbers[None])])
        slopes = (log_h[1:] - log_h[0]) / _STEP
        information = (slopes * counts) @ slopes.T
        # A forward difference falls short of the slope by half its step times the curvature.
        gradient = slopes @ counts + _STEP * information.diagonal() / 2
        step = np.linalg.solve(information + np.diag(0.01 * information.diagonal() + 1), gradient)
        step /= max(1, np.abs(step).max() / _LONGEST_STEP)
        if gradient @ step < _LEAST_PROMISE:
            break
        moved = mixture.with_reference(mixture.shape, mixture.strength + step[5] / 2)
        trials = _moved(numbers, np.outer(_STEP_LENGTHS, step[:5]), room)
        values = moved.with_patches(patch, trials) @ counts
        if values.max() < log_h[0] @ counts:
            break
        mixture, numbers = moved, trials[values.argmax()]
    return mixture.plus(Patch(Kind.GROUP, numbers))
