"""Fits procedures to batches of data sets. A fit that fails becomes a row with its reason."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from copula_mmd.api.cautions import CopulaWarning
from copula_mmd.api.fit import Fit
from copula_mmd.api.fitting import fit
from copula_mmd.data.samples import Samples
from copula_mmd.inference.intervals import Intervals, follows_tau, parameter_ends
from copula_mmd.inference.selection import candidates, rank_families
from copula_mmd.methods import Estimates, Estimator
from copula_mmd.methods.model import TAILS
from copula_mmd.numerics import Array
from copula_mmd.study.design.procedure import (
    ORACLE,
    ORACLE_FITS_BY,
    USERS_CRITERION,
    VINE,
    Procedure,
)
from copula_mmd.study.design.sources import using
from copula_mmd.study.plugins.plugin import FAILURES, reason
from copula_mmd.study.run.batch import Batch
from copula_mmd.study.run.measures import MEASURES, OF_SUSPECTS, Fitted
from copula_mmd.study.run.own_estimator import call_on_each
from copula_mmd.study.run.shards import Columns, empty
from copula_mmd.vine import Vine

TAU_DRAWS = 2**12
"""The draws for a vine's τ. Four times as many, as in `fit.tau`, would add half to its cost."""


def attempt(batch: Batch, procedure: Procedure) -> Columns:
    """Return the columns of `evaluate`, with a `reason` for each data set on which it raises."""
    try:
        return evaluate(batch, procedure)
    except FAILURES as error:
        if len(batch) == 1:
            return {"reason": np.array([reason(error)], object)}
    # Halving finds the failures. A plug-in fits one data set at a time, so it would repeat work.
    parts = np.array_split(np.arange(len(batch)), len(batch) if procedure.function else 2)
    return _joined(attempt(batch.take(part), procedure) for part in parts)


def evaluate(batch: Batch, procedure: Procedure) -> Columns:
    """Return the per-fit columns of one procedure on a batch."""
    if procedure.method == ORACLE:
        positions, parts = zip(*batch.without_outliers(), strict=True)
        found = _joined(evaluate(x, procedure._replace(method=ORACLE_FITS_BY)) for x in parts)
        order = np.concatenate(positions).argsort()
        return {name: values[order] for name, values in found.items()}
    if len(batch) > 1 and (procedure.serial or "time" in procedure.measures):
        return _joined(evaluate(one, procedure) for one in batch.one_by_one())
    if "time" in procedure.measures:
        return _timed(batch, procedure)
    if procedure.margins and not procedure.takes_ranks:
        batch = batch.with_margins(procedure.margins)
    if procedure.ties == "average":
        batch = replace(batch, samples=batch.samples.with_average_ranks)
    if procedure.function:
        return _by_function(batch, procedure)
    if procedure.set_aside and not procedure.api_code:  # `cm.fit` sets rows aside by itself.
        return _without_suspects(batch, procedure)
    if procedure.criterion:
        return _by_choice(batch, procedure)
    if procedure.fitted_family == VINE:
        return _by_vine(batch, procedure)
    with using(procedure.fitted_family):
        return _by_method(batch, procedure)


def _joined(parts: Iterable[Columns]) -> Columns:
    """Return the columns of consecutive parts of a batch, which need not all have the same ones."""
    parts = list(parts)
    sizes = [len(next(iter(part.values()))) for part in parts]

    def column(name: str) -> Array:
        each = zip(parts, sizes, strict=True)
        return np.concatenate([x[name] if name in x else empty(name, size) for x, size in each])

    return {name: column(name) for name in dict.fromkeys(name for x in parts for name in x)}


def _timed(batch: Batch, procedure: Procedure) -> Columns:
    """Return the columns of one data set with their wall time, as if it were the only one."""
    untimed = procedure._replace(measures=tuple(x for x in procedure.measures if x != "time"))
    if procedure not in batch.warmed_up:  # A first call pays for imports, tables or the start of R.
        evaluate(batch, untimed)
        batch.warmed_up.add(procedure)
    start = perf_counter()
    found = evaluate(replace(batch, samples=Samples.ranked(batch.x)), untimed)
    return found | {"seconds": np.array([perf_counter() - start])}


def _by_function(batch: Batch, procedure: Procedure) -> Columns:
    """Return the columns of a user's function."""
    estimates, found, logpdfs = call_on_each(batch, procedure)
    for name, estimate in estimates.items():
        truth = batch.truth(name, procedure)
        found |= _errors(name, estimate.value, truth)
        found |= _interval(name, estimate.low, estimate.high, truth)
    if "p_value" in found and "rejected" not in found:
        p_value = found["p_value"]
        found["rejected"] = np.where(np.isnan(p_value), np.nan, p_value <= procedure.test_level)
    tau = estimates["tau"]
    if "standard-error" in procedure.measures and np.isnan(tau.standard_error).any():
        raise ValueError("the function returned no standard_error")
    fitted = Fitted(tau.value, standard_errors=tau.standard_error, logpdfs=logpdfs)
    return found | _measured(batch, procedure, fitted, "standard-error")


def _measured(batch: Batch, procedure: Procedure, fitted: Fitted, *further: str) -> Columns:
    """Return the columns of the procedure's `measure:`, and of these further measures."""
    found: Columns = {}
    for measure in dict.fromkeys([*procedure.measures, *further]):
        found |= MEASURES[measure](batch, procedure, fitted)
    return found


def _by_method(batch: Batch, procedure: Procedure) -> Columns:
    """Return the columns of a built-in method that fits one named family."""
    estimator = procedure.estimator(batch.samples.d)
    start = _random_start(estimator, batch) if procedure.start == "random" else None
    rngs = batch.generators("solver") if procedure.solver == "sgd" else None
    estimates = estimator.fit(batch.samples, start=start, rngs=rngs)
    values = {"tau": _finite(estimates.tau), **estimates.parameters}
    if not set(TAILS).isdisjoint(procedure.estimands):
        values |= estimator.model.tails(estimates.coordinates)

    found = {f"{name}_hat": x.mean(axis=1) for name, x in estimates.parameters.items()}
    found |= {f"{name}_hat": np.full(len(batch), x) for name, x in procedure.held}
    found["boundary"] = estimates.boundary
    for estimand in procedure.estimands:
        found |= _errors(estimand, values[estimand], batch.truth(estimand, procedure))
    if procedure.interval:
        found |= _intervals(batch, procedure, estimates)
    return found | _measured(batch, procedure, Fitted(estimates.tau, estimates))


def _by_choice(batch: Batch, procedure: Procedure) -> Columns:
    """Return τ̂ by each data set's chosen family, and whether that family is the true one."""
    assert procedure.criterion
    if procedure.criterion == USERS_CRITERION:
        taus, names = [], []
        for x in batch.x:
            best = _as_users_fit(x, procedure)
            taus.append(best.result.taus)
            names.append(_name(best.family, best.rotation))
        tau = np.array(taus)
    else:
        samples, criterion = batch.samples, procedure.criterion
        if not samples.varies.all():
            raise ValueError("a column is constant, so it says nothing of dependence")
        ranking = rank_families([samples], criterion, candidates(criterion, samples.d))
        models = [ranking.candidates[k].model for k in ranking.best]
        tau = ranking.best_tau(samples)
        names = [_name(x.family.name, x.rotation) for x in models]
    chosen = np.array(names, object)
    true = batch.each(lambda cell: _name(str(cell.family), cell.rotation))
    is_a_candidate = batch.each(lambda cell: isinstance(cell.family, str))
    correct = np.where(is_a_candidate, chosen == true, np.nan)
    return _errors("tau", _finite(tau), batch.tau) | {"selected_family": chosen, "correct": correct}


def _name(family: str, rotation: int) -> str:
    return f"{family}@{rotation}" if rotation else family


def _by_vine(batch: Batch, procedure: Procedure) -> Columns:
    """Return the columns of a vine, whose τ for each pair comes from simulated rows."""
    keys = ("method", "kernel", "scale", "gamma", "alpha")
    options = {key: getattr(procedure, key) for key in keys}
    taus, logpdfs = [], []
    for x in batch.x:
        vine = _as_users_fit(x, procedure, family=VINE, **options).copula
        assert isinstance(vine, Vine)
        taus.append(vine.simulated_tau(TAU_DRAWS)[np.triu_indices(vine.d, 1)])
        logpdfs.append(vine.logpdf)
    fitted = Fitted(_finite(np.array(taus)), logpdfs=logpdfs)
    return _errors("tau", fitted.tau, batch.tau) | _measured(batch, procedure, fitted)


def _as_users_fit(x: Array, procedure: Procedure, **options: Any) -> Fit:
    """Call `cm.fit` itself, so that a study measures the very rule that users get."""
    options |= {"set_aside": procedure.set_aside, "ties": procedure.ties}
    with warnings.catch_warnings(action="ignore", category=CopulaWarning):
        return fit(x, serial=bool(procedure.serial), **options)


def _without_suspects(batch: Batch, procedure: Procedure) -> Columns:
    """Count the suspects in the whole data sets, and fit and measure all else without them."""
    of_whole = tuple(x for x in procedure.measures if x in OF_SUSPECTS)
    of_rest = tuple(x for x in procedure.measures if x not in OF_SUSPECTS)
    on_rest = procedure._replace(set_aside=None, measures=of_rest)
    found = _joined(evaluate(rest, on_rest) for rest in batch.without_suspects(procedure))
    return found | _measured(batch, procedure._replace(measures=of_whole), Fitted(found["tau_hat"]))


def _finite(tau: Array) -> Array:
    if not np.isfinite(tau).all():
        raise ArithmeticError("the estimate is not a finite number")
    return tau


def _errors(estimand: str, estimate: Array, truth: Array) -> Columns:
    """Return an estimand's columns, as means over the pairs. `estimate` is (R, pairs)."""
    error = estimate - truth
    return {
        f"{estimand}_hat": estimate.mean(axis=1),
        f"{estimand}_error": error.mean(axis=1),
        f"{estimand}_squared_error": (error**2).mean(axis=1),
    }


def _random_start(estimator: Estimator, batch: Batch) -> Array:
    """Return starts that are uniform on (-0.95, 0.95), or on (0.05, 0.95) if τ has one sign."""
    low = -0.95 if estimator.model.family.two_sided else 0.05
    return estimator.model.sign * (low + (0.95 - low) * batch.start_quantiles)


def _intervals(batch: Batch, procedure: Procedure, estimates: Estimates) -> Columns:
    """Return the intervals' columns. Rows count as a series only under `serial`."""
    assert procedure.interval
    assert procedure.level
    resamples, serial = procedure.resamples or 0, batch.series(procedure)
    how = Intervals(procedure.level, procedure.interval, resamples, serial=serial)

    def ends(estimand: str) -> Array:
        rngs = batch.generators("interval") if procedure.resamples else None
        return how.ends(batch.samples, estimates, estimand, rngs)

    on_tau = ends("tau")
    if not np.isfinite(on_tau).all():
        raise ArithmeticError("the interval is not finite")
    found: Columns = {}
    for name in procedure.estimands:
        if name == "tau":
            low, high = on_tau
        elif follows_tau(estimates.model, name):  # This saves a second round of resamples.
            low, high = parameter_ends(estimates.model, on_tau)
        else:
            low, high = ends(name)
        found |= _interval(name, low, high, batch.truth(name, procedure))
    return found


def _interval(estimand: str, low: Array, high: Array, truth: Array) -> Columns:
    covered = np.where(np.isnan(truth + low), np.nan, (low <= truth) & (truth <= high))
    parts = {"low": low, "high": high, "length": high - low, "covered": covered}
    return {f"{estimand}_{part}": values.mean(axis=1) for part, values in parts.items()}
