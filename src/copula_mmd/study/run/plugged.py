"""Calls a user's estimator on each data set, and makes its intervals."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from copula_mmd.data.samples import Samples
from copula_mmd.families.rotation import rotate, tau_sign
from copula_mmd.inference.intervals import default_subsample_size
from copula_mmd.inference.resampling import resampled_rows
from copula_mmd.numerics import Array
from copula_mmd.study.design.procedure import Procedure, identity
from copula_mmd.study.design.truths import OwnFamily, class_of, using
from copula_mmd.study.plugins.crashes import Call, noted
from copula_mmd.study.plugins.plugin import FAILURES, reals, reason
from copula_mmd.study.run.batch import Batch
from copula_mmd.study.run.measures import LogDensity

_STRONGEST = 1 - 1e-9
"""Keeps atanh τ finite."""


class Answer(NamedTuple):
    """What a function says of one data set, for each pair of columns. NaN where it says nothing."""

    tau: Array
    low: Array
    high: Array
    standard_error: Array
    logpdf: LogDensity | None


def answers(batch: Batch, procedure: Procedure) -> list[Answer]:
    plugin = procedure.function
    assert plugin
    rngs = batch.generators("solver") if plugin.needs_rng else [None] * len(batch)
    resampling = batch.generators("interval") if procedure.resamples else None
    found = []
    for i, (cell, replicate) in enumerate(batch.data_sets):
        call = Call(str(plugin), cell.label, replicate, identity(procedure))
        with noted(call), using(procedure.fitted_family):
            ask = _Asker(procedure, batch, rngs[i])
            sample, x = batch.samples.take(slice(i, i + 1)), batch.x[i]
            answer = ask(sample.u[0], x)
            if resampling:
                answer = _resampled(answer, ask, sample, x, resampling[i])
        if procedure.interval == "asymptotic" and np.isnan(answer.low).all():
            answer = _by_standard_error(answer, procedure)
        found.append(answer)
    return found


class _Asker(NamedTuple):
    procedure: Procedure
    batch: Batch
    rng: np.random.Generator | None

    def __call__(self, u: Array, x: Array) -> Answer:
        """A function that cannot be told the rotation gets rows without it."""
        procedure, plugin, (n, d) = self.procedure, self.procedure.function, u.shape
        assert plugin
        family, rotation = procedure.fitted_family, procedure.fitted_rotation or 0
        undone = 0 if plugin.asks("rotation") else rotation
        if undone:  # Through the ranks, which are whole numbers, so that nothing is rounded.
            u = rotate(np.rint(u.T * (2 * n + 2)), undone, 2 * n + 2).T / (2 * n + 2)
        value = plugin.call(
            self.batch.root,
            u=u.copy(),
            family=class_of(family) if isinstance(family, OwnFamily) else family,
            rng=self.rng,
            rotation=rotation,
            df=dict(procedure.held).get("df"),
            level=procedure.level,
            x=rotate(x.T, undone).T.copy() if plugin.asks("x") else None,
        )
        answer = _understood(value, d, plugin.name)
        if undone and (logpdf := answer.logpdf):
            answer = answer._replace(logpdf=lambda u: logpdf(rotate(u.T, undone).T))
        if tau_sign(undone) > 0:
            return answer
        return answer._replace(tau=-answer.tau, low=-answer.high, high=-answer.low)


def _understood(value: object, d: int, who: str) -> Answer:
    given: dict[str, Any] = dict(value) if isinstance(value, Mapping) else {"tau": value}
    if "tau" not in given or not given.keys() <= set(Answer._fields):
        keys, others = ", ".join(map(str, given)), ", ".join(Answer._fields[1:])
        raise ValueError(f"{who} returned the keys {keys}, not tau and any of {others}")
    tau = _by_pair(given.pop("tau"), d, who, "a tau in [-1, 1]", -1, 1)
    parts = {key: x for key, x in given.items() if x is not None}

    def part(key: str, least: float, absent: float) -> Array:
        if key not in parts:
            return np.full(tau.shape, absent)
        return _by_pair(parts[key], d, who, f"a possible {key}", least, np.inf)

    # An interval with one end reaches to the end of τ's range.
    reach = 1.0 if parts.keys() & {"low", "high"} else np.nan
    low, high = part("low", -np.inf, -reach), part("high", -np.inf, reach)
    if (low > high).any():
        raise ValueError(f"{who} returned a low above its high")
    return Answer(tau, low, high, part("standard_error", 0, np.nan), parts.get("logpdf"))


def _by_pair(value: object, d: int, who: str, wanted: str, least: float, most: float) -> Array:
    """A number for each pair of columns, from one number or a (d, d) matrix."""
    numbers = reals(value, who)
    is_truth_value = np.asarray(value).dtype == bool
    if numbers.size == 1:
        numbers = np.full((d, d), numbers.item())
    if numbers.shape == (d, d) and not is_truth_value:
        pairs = numbers[~np.tri(d, dtype=bool)]
        if (np.isfinite(pairs) & (least <= pairs) & (pairs <= most)).all():
            return np.asarray(pairs)
    raise ValueError(f"{who} returned {value!r:.80}, not {wanted}")


def _by_standard_error(answer: Answer, procedure: Procedure) -> Answer:
    """atanh τ̂ ± a normal quantile times se/(1 - τ̂²)."""
    assert procedure.level
    if np.isnan(answer.standard_error).any():
        raise ValueError("an asymptotic interval needs a standard_error, or low and high")
    spread = answer.standard_error / (1 - answer.tau.clip(-_STRONGEST, _STRONGEST) ** 2)
    return _around(answer, ndtri((1 + procedure.level) / 2) * spread)


def _resampled(
    answer: Answer, ask: _Asker, sample: Samples, x: Array, rng: np.random.Generator
) -> Answer:
    """The interval of `Intervals`, from the same resamples that a built-in method gets."""
    procedure, n = ask.procedure, sample.n
    assert procedure.resamples
    assert procedure.level
    size = default_subsample_size(n) if procedure.interval == "subsampling" else None
    taus, failures = [], []
    for _ in range(procedure.resamples):
        rows = resampled_rows(sample, 1, rng, size)
        try:
            taus.append(ask(sample.of_rows(rows).u[0], x[rows[0]]).tau)
        except FAILURES as error:
            failures.append(reason(error))
    if len(failures) > len(taus):
        raise ArithmeticError(f"most resamples failed, the first with {failures[0]}")
    reach = np.quantile(
        np.abs(_z(np.array(taus)) - _z(answer.tau)), procedure.level, 0, method="weibull"
    )
    return _around(answer, reach * np.sqrt(size / (n - size)) if size else reach)


def _z(tau: Array) -> Array:
    return np.asarray(np.arctanh(tau.clip(-_STRONGEST, _STRONGEST)))


def _around(answer: Answer, reach: Array) -> Answer:
    z = _z(answer.tau)
    return answer._replace(low=np.tanh(z - reach), high=np.tanh(z + reach))
