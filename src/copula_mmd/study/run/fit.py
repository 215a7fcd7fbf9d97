"""Fits procedures to batches of data sets. A fit that fails becomes a row with its reason."""

from collections.abc import Iterable
from dataclasses import replace
from time import perf_counter

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.inference.intervals import Intervals, follows_tau, parameter_ends
from copula_mmd.methods import Estimates, Estimator
from copula_mmd.methods.model import TAILS
from copula_mmd.numerics import Array
from copula_mmd.study.design.procedure import ORACLE, ORACLE_FITS_BY, VINE, Procedure
from copula_mmd.study.design.sources import using
from copula_mmd.study.plugins.plugin import FAILURES, reason
from copula_mmd.study.run.batch import Batch, Columns
from copula_mmd.study.run.measures import MEASURES, OF_SUSPECTS, Fitted
from copula_mmd.study.run.plugged import ask_all
from copula_mmd.study.run.selection import select
from copula_mmd.study.run.vines import fit_vines

_warmed_up: set[Procedure] = set()


def attempt(batch: Batch, procedure: Procedure) -> list[tuple[Array, Columns]]:
    """Positions in the batch with their columns. A batch that raises is halved, to find why."""
    positions = np.arange(len(batch))
    try:
        return [(positions, evaluate(batch, procedure))]
    except FAILURES as error:
        failure = {"reason": np.array([reason(error)], object)}
    if len(batch) == 1:
        return [(positions, failure)]
    # A plug-in fits one data set at a time anyway, and should not repeat its work at each halving.
    parts = np.array_split(positions, len(batch) if procedure.function else 2)
    found = []
    for part in parts:
        for within, columns in attempt(batch.take(part), procedure):
            found.append((part[within], columns))
    return found


def evaluate(batch: Batch, procedure: Procedure) -> Columns:
    """The per-fit columns of one procedure on a batch."""
    if procedure.method == ORACLE:
        return _in_parts(batch.without_outliers(), procedure._replace(method=ORACLE_FITS_BY))
    if len(batch) > 1 and (procedure.serial or "time" in procedure.measures):
        return _in_parts(batch.one_by_one(), procedure)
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
        tau, chosen = select(batch, procedure)
        return _errors("tau", _finite(tau), batch.tau) | chosen
    if procedure.fitted_family == VINE:
        fitted = fit_vines(batch, procedure)
        return _errors("tau", _finite(fitted.tau), batch.tau) | _measured(batch, procedure, fitted)
    with using(procedure.fitted_family):
        return _by_method(batch, procedure)


def _timed(batch: Batch, procedure: Procedure) -> Columns:
    """Return the columns of one data set with their wall time, as if it were the only one."""
    untimed = procedure._replace(measures=tuple(x for x in procedure.measures if x != "time"))
    if procedure not in _warmed_up:  # A first call pays for imports, tables or the start of R.
        evaluate(batch, untimed)
        _warmed_up.add(procedure)
    start = perf_counter()
    found = evaluate(replace(batch, samples=Samples.ranked(batch.x)), untimed)
    return found | {"seconds": np.array([perf_counter() - start])}


def _by_function(batch: Batch, procedure: Procedure) -> Columns:
    estimates, found, logpdfs = ask_all(batch, procedure)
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


def _measured(batch: Batch, procedure: Procedure, fitted: Fitted, *unasked: str) -> Columns:
    found: Columns = {}
    for measure in dict.fromkeys([*procedure.measures, *unasked]):
        found |= MEASURES[measure](batch, procedure, fitted)
    return found


def _by_method(batch: Batch, procedure: Procedure) -> Columns:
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


def _without_suspects(batch: Batch, procedure: Procedure) -> Columns:
    """The suspects are counted in the whole data sets, and all else is measured on the rest."""
    of_whole = tuple(x for x in procedure.measures if x in OF_SUSPECTS)
    of_rest = tuple(x for x in procedure.measures if x not in OF_SUSPECTS)
    parts = batch.without_suspects(procedure)
    found = _in_parts(parts, procedure._replace(set_aside=None, measures=of_rest))
    return found | _measured(batch, procedure._replace(measures=of_whole), Fitted(found["tau_hat"]))


def _in_parts(each: Iterable[tuple[Array, Batch]], procedure: Procedure) -> Columns:
    positions, parts = zip(*each, strict=True)
    found = [evaluate(part, procedure) for part in parts]
    order = np.concatenate(positions).argsort()

    def joined(name: str) -> Array:
        """A function need not return the same keys each time."""
        pieces = zip(found, positions, strict=True)
        return np.concatenate([x.get(name, np.full(len(at), np.nan)) for x, at in pieces])[order]

    return {name: joined(name) for name in dict.fromkeys(name for some in found for name in some)}


def _finite(tau: Array) -> Array:
    if not np.isfinite(tau).all():
        raise ArithmeticError("the estimate is not a finite number")
    return tau


def _errors(estimand: str, estimate: Array, truth: Array) -> Columns:
    """`estimate` is (R, pairs), and `truth` that or (R, 1)."""
    error = estimate - truth
    return {
        f"{estimand}_hat": estimate.mean(axis=1),
        f"{estimand}_error": error.mean(axis=1),
        f"{estimand}_squared_error": (error**2).mean(axis=1),
    }


def _random_start(estimator: Estimator, batch: Batch) -> Array:
    """Uniform on (-0.95, 0.95), or on (0.05, 0.95) for a family with one sign of τ."""
    low = -0.95 if estimator.model.family.two_sided else 0.05
    return estimator.model.sign * (low + (0.95 - low) * batch.start_quantiles)


def _intervals(batch: Batch, procedure: Procedure, estimates: Estimates) -> Columns:
    """Outliers fill the first rows, so the order is taken for time only under `serial`."""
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
        elif follows_tau(estimates.model, name):  # Which spares a second round of resamples.
            low, high = parameter_ends(estimates.model, on_tau)
        else:
            low, high = ends(name)
        found |= _interval(name, low, high, batch.truth(name, procedure))
    return found


def _interval(estimand: str, low: Array, high: Array, truth: Array) -> Columns:
    covered = np.where(np.isnan(truth + low), np.nan, (low <= truth) & (truth <= high))
    parts = {"low": low, "high": high, "length": high - low, "covered": covered}
    return {f"{estimand}_{part}": values.mean(axis=1) for part, values in parts.items()}
