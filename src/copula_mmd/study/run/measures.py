"""Computes the columns that `measure:` adds to each fit. design/columns.py names them."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from copula_mmd.data.ranks import doubled_ranks
from copula_mmd.inference.bound import distance_to_truth
from copula_mmd.inference.covariance import standard_errors
from copula_mmd.inference.discrepancy import goodness_of_fit
from copula_mmd.methods import Estimates, Estimator
from copula_mmd.models import Copula
from copula_mmd.numerics import Array
from copula_mmd.study.design.contamination import Contamination
from copula_mmd.study.design.procedure import Procedure, distance_bound
from copula_mmd.study.design.sources import Member, using
from copula_mmd.study.plugins.plugin import finite_rows
from copula_mmd.study.run.batch import Batch
from copula_mmd.study.run.shards import Columns

OF_SUSPECTS = ("suspects", "false-alarms")
HELD_OUT_ROWS = 5000
_LATTICE = (2584, 1597)
"""Two Fibonacci numbers: the size and the generator of an even lattice on the square."""


LogDensity = Callable[[Array], object]


class Fitted(NamedTuple):
    """A batch's fits, as the measures need them."""

    tau: Array
    estimates: Estimates | None = None
    """The estimates of a built-in method with one family."""
    standard_errors: Array | None = None
    """The standard errors that a user's function gave."""
    logpdfs: Sequence[LogDensity | None] = ()
    """The log-density of each fitted copula, where there are no `estimates`."""


def _standard_error(batch: Batch, procedure: Procedure, fitted: Fitted) -> Columns:
    """Return the standard error, and the first pair's z: a mean of pairs would not be N(0, 1)."""
    errors = fitted.standard_errors
    if errors is None:
        assert fitted.estimates
        errors = standard_errors(batch.samples, fitted.estimates, batch.series(procedure))
    studentised = (fitted.tau - batch.tau) / np.where(errors > 0, errors, np.nan)
    return {"standard_error": errors.mean(axis=1), "studentised": studentised[:, 0]}


def _distance(batch: Batch, procedure: Procedure, fitted: Fitted) -> Columns:
    """Return each fit's MMD from the data's law, the least in its family, and the bound."""
    estimates = fitted.estimates
    assert estimates
    distance, best = np.empty((2, len(batch)))
    for i in np.unique(batch.cell_of):
        at, cell = batch.cell_of == i, batch.cells[i]
        share = cell.fixed_count / cell.n if cell.outlier_count == "fixed" else cell.epsilon
        assert isinstance(cell.source, Member)
        truth = cell.source.copula, cell.contamination, share, batch.root
        with using(cell.family):
            taus, distances, best[at] = _distances(estimates.estimator, *truth)
        distance[at] = np.interp(estimates.tau[at, 0], taus, distances)
    bound = best + distance_bound(estimates.estimator, batch.samples.n)
    found = {"distance": distance, "best_distance": best}
    return found | {"bound": bound, "exceeded": distance > bound}


@lru_cache(maxsize=32)
def _distances(
    estimator: Estimator, copula: Copula, contamination: Contamination, share: float, root: Path
) -> tuple[Array, Array, float]:
    """Return a fine grid of τ, MMD(P_τ, P₀) on it, and its least value. None depends on n."""
    taus = np.linspace(*estimator.model.tau_range, 2**16)
    return taus, *distance_to_truth(estimator, taus, _copula_of(copula, contamination, share, root))


def _copula_of(
    copula: Copula, contamination: Contamination, share: float, root: Path
) -> list[tuple[float, Copula | Array]]:
    """Return P₀, the copula of the contaminated law, as shares of copulas or of points.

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


def _suspects(batch: Batch, procedure: Procedure, fitted: Fitted) -> Columns:
    counts = [len(screening.suspects) for screening in batch.screenings(procedure)]
    return {"suspect_share": np.array(counts) / batch.samples.n}


def _false_alarms(batch: Batch, procedure: Procedure, fitted: Fitted) -> Columns:
    each = zip(batch.screenings(procedure), ~batch.outliers(), strict=True)
    shares = [
        np.count_nonzero(is_clean[x.suspects]) / is_clean.sum() if is_clean.any() else np.nan
        for x, is_clean in each
    ]
    return {"false_alarms": np.array(shares)}


def _divergence(batch: Batch, procedure: Procedure, fitted: Fitted) -> Columns:
    """Return KL(c₀ ‖ ĉ) = E₀ log(c₀/ĉ), on new clean rows that all fits of a replicate share."""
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
