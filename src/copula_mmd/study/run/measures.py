"""What `measure:` records about each fit. columns.py names the columns."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from copula_mmd.data.ranks import doubled_ranks
from copula_mmd.inference.bound import distance_to_truth
from copula_mmd.inference.covariance import standard_errors
from copula_mmd.inference.goodness import goodness_of_fit
from copula_mmd.methods import Estimates, Estimator
from copula_mmd.models import Copula
from copula_mmd.numerics import Array
from copula_mmd.study.design.contamination import Contamination
from copula_mmd.study.design.procedure import Procedure, distance_bound
from copula_mmd.study.design.sources import Member, using
from copula_mmd.study.plugins.plugin import finite_rows
from copula_mmd.study.run.batch import Batch, Columns

OF_SUSPECTS = ("suspects", "false-alarms")
HELD_OUT_ROWS = 5000
_LATTICE = (2584, 1597)
"""Two Fibonacci numbers: the size and the generator of an even lattice on the square."""


LogDensity = Callable[[Array], object]


class Fitted(NamedTuple):
    """What the measures see of a batch's fits."""

    tau: Array
    estimates: Estimates | None = None
    """Those of a built-in method with one family."""
    standard_errors: Array | None = None
    """Those that a user's function gave."""
    logpdfs: Sequence[LogDensity | None] = ()
    """Of each fitted copula, where there are no `estimates`."""


class Mixture(NamedTuple):
    copula: Copula
    contamination: Contamination
    share: float
    root: Path


def _standard_error(batch: Batch, procedure: Procedure, fitted: Fitted) -> Columns:
    """Above two dimensions only the first pair is studentised: a mean would not be N(0, 1)."""
    errors = fitted.standard_errors
    if errors is None:
        assert fitted.estimates
        errors = standard_errors(batch.samples, fitted.estimates, batch.series(procedure))
    studentised = (fitted.tau - batch.tau) / np.where(errors > 0, errors, np.nan)
    return {"standard_error": errors.mean(axis=1), "studentised": studentised[:, 0]}


def _distance(batch: Batch, procedure: Procedure, fitted: Fitted) -> Columns:
    estimates = fitted.estimates
    assert estimates
    distance, best = np.empty((2, len(batch)))
    for i in np.unique(batch.cell_of):
        at, cell = batch.cell_of == i, batch.cells[i]
        share = cell.fixed_count / cell.n if cell.outlier_count == "fixed" else cell.epsilon
        assert isinstance(cell.source, Member)
        truth = Mixture(cell.source.copula, cell.contamination, share, batch.root)
        with using(cell.family):
            taus, distances, best[at] = _distances(estimates.estimator, truth)
        distance[at] = np.interp(estimates.tau[at, 0], taus, distances)
    bound = best + distance_bound(estimates.estimator, batch.samples.n)
    found = {"distance": distance, "best_distance": best}
    return found | {"bound": bound, "exceeded": distance > bound}


@lru_cache(maxsize=32)
def _distances(estimator: Estimator, truth: Mixture) -> tuple[Array, Array, float]:
    """MMD(P_τ, P₀) over a fine grid of τ, and its least value. It is slow, and free of n."""
    taus = np.linspace(*estimator.model.tau_range, 2**16)
    return taus, *distance_to_truth(estimator, taus, _copula_of(*truth))


def _copula_of(
    copula: Copula, contamination: Contamination, share: float, root: Path
) -> list[tuple[float, Copula | Array]]:
    """P₀, the copula of the contaminated law, as shares of copulas or of points.

    Outliers in a corner also bend the margins. Ranking straightens them, which moves every row.
    """
    if share == 0:
        return [(1.0, copula)]
    if contamination.member:
        return [(1 - share, copula), (share, contamination.member.copula)]
    size, step = _LATTICE
    lattice = (np.outer(np.arange(size), [1, step]) % size + 0.5) / size
    clean = np.column_stack([lattice[:, 0], copula.hinv1(lattice)])
    outliers = contamination.spoil(clean, np.random.default_rng(0), root)

    def through_margins(x: Array, outliers_below: Array) -> Array:
        return np.asarray((1 - share) * x.clip(0, 1) + share * outliers_below.T / size)

    below_clean = np.array([np.searchsorted(np.sort(outliers[:, j]), clean[:, j]) for j in (0, 1)])
    below_outliers = doubled_ranks(outliers.T) / 2 - 1  # Copies of a code share their middle rank.
    return [
        (1 - share, through_margins(clean, below_clean)),
        (share, through_margins(outliers, below_outliers)),
    ]


def _goodness_of_fit(batch: Batch, procedure: Procedure, fitted: Fitted) -> Columns:
    assert procedure.resamples
    assert fitted.estimates
    p_value = goodness_of_fit(
        batch.samples,
        fitted.estimates,
        resamples=procedure.resamples,
        rngs=batch.generators("test"),
    ).p_value
    return {"p_value": p_value, "rejected": p_value <= procedure.test_level}


def _worst_pair(batch: Batch, procedure: Procedure, fitted: Fitted) -> Columns:
    return {"worst_error": np.abs(fitted.tau - batch.tau).max(axis=1)}


def _suspect_rows(batch: Batch, procedure: Procedure) -> list[Array]:
    return [screening.suspects for screening in batch.screenings(procedure)]


def _suspects(batch: Batch, procedure: Procedure, fitted: Fitted) -> Columns:
    counts = [len(rows) for rows in _suspect_rows(batch, procedure)]
    return {"suspect_share": np.array(counts) / batch.samples.n}


def _false_alarms(batch: Batch, procedure: Procedure, fitted: Fitted) -> Columns:
    each = zip(_suspect_rows(batch, procedure), ~batch.outliers(), strict=True)
    shares = [
        np.count_nonzero(is_clean[suspects]) / is_clean.sum() if is_clean.any() else np.nan
        for suspects, is_clean in each
    ]
    return {"false_alarms": np.array(shares)}


def _divergence(batch: Batch, procedure: Procedure, fitted: Fitted) -> Columns:
    """KL(c₀ ‖ ĉ) = E₀ log(c₀/ĉ), on new clean rows. All fits of a replicate have the same."""
    found = []
    for i, (cell, replicate) in enumerate(batch.data_sets):
        logpdf = fitted.estimates.copula(i).logpdf if fitted.estimates else fitted.logpdfs[i]
        if logpdf is None:
            raise ValueError("the function returned no logpdf")
        u = cell.sample(
            HELD_OUT_ROWS, cell.generator(batch.seed, replicate, "held-out"), batch.root
        )
        true = cell.logpdf(u, batch.root)
        found.append(np.mean(true - finite_rows(logpdf(u), true.shape, "the fit's logpdf")))
    return {"divergence": np.array(found)}


MEASURES = {
    "standard-error": _standard_error,
    "distance": _distance,
    "goodness-of-fit": _goodness_of_fit,
    "worst-pair": _worst_pair,
    "suspects": _suspects,
    "false-alarms": _false_alarms,
    "divergence": _divergence,
}
