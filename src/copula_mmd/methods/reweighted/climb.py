"""From a robust start to the nearest minimum of the soft likelihood.

The global one will not do. A small sample has rows exactly on the diagonal, where c grows without
bound as τ nears 1, while the loss of all the other rows is bounded.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.families import TauFamily
from copula_mmd.methods.box import descend, descend_lines, minimise_in_box
from copula_mmd.methods.mmd import MinimumMMD
from copula_mmd.methods.model import Model
from copula_mmd.methods.pairs import in_batches
from copula_mmd.methods.reweighted.likelihood import OnBins, losses_along_tau, soft_likelihood
from copula_mmd.methods.reweighted.student import PILOT_KERNEL, WholeRows, by_whole_rows
from copula_mmd.models import Gaussian
from copula_mmd.numerics import Array

_PILOT = MinimumMMD(PILOT_KERNEL)
_STRONGEST_START = 0.95
_MOST_STEPS = 20
_TOLERANCE, _SHARED_TOLERANCE = 1e-4, 3e-3
"""The last steps in a Student matrix's taus, and in the coordinate of its df."""


def pilot_taus(sample: Samples) -> Array:
    """Return each pair's τ (P,) by the MMD of a Gaussian copula. Ties count as points."""
    untied = sample.with_average_ranks if sample.is_coarse else sample
    return np.asarray(_PILOT.fit(untied, Model(Gaussian.family, 0, sample.d), None, None)[0])


def climb(
    samples: Sequence[Samples], model: Model, starts: Array | None = None, least_gain: float = 0.0
) -> Array:
    """Return the coordinates (B, M) of B unrotated batches of one.

    `starts` are robust taus, (B, 1) or (B, P). A fit by whole rows needs none, nor does a family
    with more parameters. A search ends early at a step that lowers 2n times the loss by less than
    `least_gain`.
    """
    if model.has_matrix:
        each = zip(samples, [None] * len(samples) if starts is None else starts, strict=True)
        return np.array([_climb_matrix(sample, model, start, least_gain) for sample, start in each])
    if model.profile or not model.is_indexed_by_tau:
        return np.array([_climb_several(sample, model, least_gain) for sample in samples])
    assert starts is not None
    return _climb_tau(samples, model, starts.mean(axis=1), least_gain)[:, None]


def _climb_matrix(sample: Samples, model: Model, starts: Array | None, least_gain: float) -> Array:
    if model.profile or by_whole_rows(sample, model):
        # Kept, since the fit is slow and is asked for again if the family wins a choice.
        return sample.remembered("Student matrix", model, partial(_student_matrix, sample, model))
    assert starts is not None

    def of_batch(pairs: list[Samples], positions: list[int]) -> Array:
        return _climb_tau(pairs, model, starts[positions], least_gain)

    return model.consistent(np.array([list(in_batches(sample.each_pair(), of_batch))])).ravel()


def _climb_tau(samples: Sequence[Samples], model: Model, starts: Array, least_gain: float) -> Array:
    """Return the τ (B,) that the pairs of columns of each sample share."""
    family = model.family
    assert isinstance(family, TauFamily)
    weights = np.array([sample.pair_weights for sample in samples])[..., None]

    def losses(which: Array, taus: Array) -> Array:
        pairs = (pair for b in which for pair in samples[b].each_pair())
        of_pairs = losses_along_tau(pairs, family, taus.repeat(weights.shape[1], axis=0))
        return np.asarray((weights[which] * of_pairs.reshape(len(which), -1, 3)).sum(axis=1))

    starts = starts.clip(-_STRONGEST_START, _STRONGEST_START)
    spacing = 1 - np.abs(starts)
    in_loss = least_gain / (2 * np.array([sample.n for sample in samples]))
    return descend_lines(losses, starts, spacing, *model.limits, in_loss)


def _climb_several(sample: Samples, model: Model, least_gain: float) -> Array:
    """Return the coordinates (M,) of a pair's family that τ alone does not describe."""
    loss = soft_likelihood(sample.pair(0, 1), model.family)
    box, in_loss = model.family.search, least_gain / (2 * sample.n)
    if model.profile:
        return descend(loss.quadratic, box, _student_start(sample, model), in_loss)[0]
    assert isinstance(loss, OnBins)
    scanned = loss.coarser() if least_gain else loss  # A rough search needs only rough starts.
    return minimise_in_box(loss.quadratic, box, *scanned.scan(), in_loss)


def _student_start(sample: Samples, model: Model) -> Array:
    taus = pilot_taus(sample).clip(-_STRONGEST_START, _STRONGEST_START)
    return np.append(taus, model.box[:, -1].mean())


def _student_matrix(sample: Samples, model: Model) -> Array:
    if by_whole_rows(sample, model):
        return WholeRows(sample, model).fit()
    x = _climb_together(sample, model, _student_start(sample, model))
    return model.consistent(x[None]).ravel()


def _climb_together(sample: Samples, model: Model, x: Array) -> Array:
    """Take Newton's steps for a matrix's taus and the coordinate that its pairs share."""
    for _ in range(_MOST_STEPS):
        local = [
            soft_likelihood(pair, model.family).quadratic(model.of_pair(x, position))
            for position, pair in enumerate(sample.each_pair())
        ]
        slope, shared_slope = sample.pair_weights * np.transpose([near.gradient for near in local])
        curvatures = sample.pair_weights[:, None, None] * [near.curvature for near in local]
        reach = 0.15 * (1 - x[:-1] ** 2)
        bend = np.maximum(curvatures[:, 0, 0], np.abs(slope) / reach + 1e-12)
        cross = curvatures[:, 0, 1]

        total_slope = np.sum(shared_slope - cross * slope / bend)
        total_bend = max(np.sum(curvatures[:, 1, 1] - cross**2 / bend), abs(total_slope), 1e-12)
        shared_step = np.clip(x[-1] - total_slope / total_bend, *model.box[:, -1]) - x[-1]
        steps = np.clip(-(slope + cross * shared_step) / bend, -reach, reach)
        x, previous = np.clip(x + np.append(steps, shared_step), *model.box), x
        if np.abs(x - previous)[:-1].max() < _TOLERANCE and abs(shared_step) < _SHARED_TOLERANCE:
            break
    return x
