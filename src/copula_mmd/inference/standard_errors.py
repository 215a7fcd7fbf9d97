"""Standard errors of τ̂: sd(influence)/√n, with the terms for ranking."""

from collections.abc import Callable
from functools import partial

import numpy as np

from copula_mmd.data.ranks import concordance
from copula_mmd.data.samples import Samples
from copula_mmd.families import TauFamily
from copula_mmd.families.rotation import tau_sign
from copula_mmd.families.student import StudentSlice
from copula_mmd.inference.resampling import refits
from copula_mmd.inference.reweighted import reweighted_influence
from copula_mmd.inference.sandwich import Scores, influence
from copula_mmd.methods import Estimates, Estimator
from copula_mmd.methods.degrees import NODE_FAMILIES, node_weights
from copula_mmd.mmd.tables import table_for
from copula_mmd.numerics import Array, blocks

MATRIX_RESAMPLES = 200

_POINTS_AT_ONCE = 2**13
_STEP = 1e-4


def standard_errors(samples: Samples, estimator: Estimator, estimates: Estimates) -> Array:
    """The standard error of each τ̂, (R, P); NaN where the fit failed.

    For a correlation matrix fitted by `mmd` or `cml`, whose Hessian has d⁴/4 entries, it is the
    standard deviation over a seeded bootstrap.
    """
    compute = partial(_standard_errors, samples, estimator, estimates)
    return samples.kept("standard errors", (estimator, estimates.tau.tobytes()), compute)


def _standard_errors(samples: Samples, estimator: Estimator, estimates: Estimates) -> Array:
    errors = np.full(estimates.tau.shape, np.nan)
    fitted = np.flatnonzero(~np.isnan(estimates.tau[:, 0]))
    if estimator.has_matrix and estimator.method != "itau":
        for r in fitted:
            taus = refits(samples.take(slice(r, r + 1)), estimator, MATRIX_RESAMPLES, rng=0)
            errors[r] = np.nanstd(taus, axis=0, ddof=1)
        return errors
    unrotated, tau = (
        samples.rotated(estimator.rotation),
        tau_sign(estimator.rotation) * estimates.tau,
    )
    for part in blocks(len(fitted), _POINTS_AT_ONCE // samples.n):
        which = fitted[part]
        df = None if estimates.df is None else estimates.df[which]
        some = Estimates(estimator, tau[which], df)
        influences = INFLUENCES[estimator.method](unrotated.take(which), some)
        errors[which] = influences.std(axis=-1, ddof=1) / np.sqrt(samples.n)
    return errors


def _kendall_influence(samples: Samples, estimates: Estimates) -> Array:
    """Hoeffding's projection of tau-b = S/√(Tx Ty), where T counts the untied pairs."""
    untied = samples.n - np.array([[np.bincount(x)[x] for x in ranks] for ranks in samples.ranks])
    means = untied.mean(axis=-1, keepdims=True)
    by_pair = np.stack(
        [
            2 * concordance(samples.ranks[i], samples.ranks[j]) / np.sqrt(means[i] * means[j])
            - samples.kendall[:, p, None] * (untied[i] / means[i] + untied[j] / means[j])
            for p, (i, j) in enumerate(samples.pairs)
        ],
        axis=1,
    )
    return by_pair if estimates.estimator.has_matrix else by_pair.mean(axis=1, keepdims=True)


def _mmd_scores(estimator: Estimator, parameters: Array) -> Scores:
    """ψ is the gradient of the table's loss, in τ and in Student's log ν."""
    kernel, tau = estimator.kernel, parameters[0]
    assert kernel is not None
    if estimator.free_df:
        tables = [table_for(family, kernel) for family in NODE_FAMILIES]
        surfaces = []
        for in_tau, in_df in ((1, 0), (0, 1)):
            terms = tables[0].series.basis(tau, in_tau)
            shares = node_weights(np.exp(parameters[1]), in_df).T[..., None]
            surfaces.append((shares * np.array([t.surfaces(terms) for t in tables])).sum(axis=0))
    else:
        tables = [table_for(estimator.family, kernel)]
        surfaces = [tables[0].surfaces(tables[0].series.basis(tau, 1))]

    def scores(u: Array) -> Array:
        x, fold = kernel.transform(u), tables[0].folding
        pairs = list(zip(*np.triu_indices(len(x), 1), strict=True))
        return np.array([sum(fold.evaluate(s, x[[i, j]]) for i, j in pairs) for s in surfaces])

    return scores


def likelihood_scores(estimator: Estimator, parameters: Array) -> Scores:
    """ψ is the gradient of log c, in τ and in Student's log ν."""
    if not estimator.free_df:
        return lambda u: estimator.family.score(u, parameters[0][:, None])[None]

    def one(u: Array, tau: float, log_df: float) -> Array:
        def log_c(family: TauFamily) -> Array:
            return np.asarray(family.log_density(family.features(u), family.theta(tau)))

        below, here, above = (StudentSlice(np.exp(log_df + k * _STEP)) for k in (-1, 0, 1))
        return np.array([here.score(u, tau), (log_c(above) - log_c(below)) / (2 * _STEP)])

    return lambda u: np.stack([one(u[:, r], *p) for r, p in enumerate(parameters.T)], axis=1)


def _by_sandwich(
    scores: Callable[[Estimator, Array], Scores], samples: Samples, estimates: Estimates
) -> Array:
    log_df = [] if estimates.df is None else [np.log(estimates.df)]
    parameters = np.array([estimates.tau[:, 0], *log_df])
    scores_at = partial(scores, estimates.estimator)
    held, unbounded = estimates.df_at_boundary, scores is likelihood_scores
    return influence(samples, scores_at, parameters, held, leave_one_out=unbounded)[:, None]


INFLUENCES: dict[str, Callable[[Samples, Estimates], Array]] = {
    "mmd": partial(_by_sandwich, _mmd_scores),
    "cml": partial(_by_sandwich, likelihood_scores),
    "itau": _kendall_influence,
    "reweighted": reweighted_influence,
}
"""By method: unrotated samples and estimates to each row's influence on τ̂, (R, 1 or P, n)."""
