"""Calls a user's estimator on each data set, and makes its intervals."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from copula_mmd.families.rotation import rotate
from copula_mmd.inference.intervals import default_subsample_size
from copula_mmd.inference.resampling import resampled_rows
from copula_mmd.numerics import Array, inside
from copula_mmd.study.design.margin_laws import KNOWN, Law, by_columns
from copula_mmd.study.design.procedure import Procedure, identity
from copula_mmd.study.design.sources import OwnFamily, class_of, using
from copula_mmd.study.plugins.crashes import Call, noted
from copula_mmd.study.plugins.plugin import FAILURES, reason
from copula_mmd.study.run.answers import Answer, GivenEstimate, Strength, checked_answer, stacked
from copula_mmd.study.run.batch import Batch
from copula_mmd.study.run.measures import LogDensity
from copula_mmd.study.run.shards import Columns

_STRONGEST = 1 - 1e-9
"""Keeps atanh τ finite."""


def call_on_each(
    batch: Batch, procedure: Procedure
) -> tuple[dict[str, GivenEstimate], Columns, list[LogDensity | None]]:
    """Return the function's estimates (R, P), its other numbers (R,), and its densities."""
    plugin = procedure.function
    assert plugin
    rngs = batch.generators("solver") if plugin.needs_rng else [None] * len(batch)
    resampling = batch.generators("interval") if procedure.resamples else None
    answers = []
    with using(procedure.fitted_family):
        for i, (cell, replicate) in enumerate(batch.data_sets):
            with noted(Call(str(plugin), cell.label, replicate, identity(procedure))):
                call = _Caller(procedure, batch.root, cell.margins, rngs[i])
                answer = call(batch.samples.u[i], batch.x[i])
                if resampling:
                    answer = _resampled(answer, call, batch.take(np.array([i])), resampling[i])
            if procedure.interval == "asymptotic":
                answer = _by_standard_errors(answer, procedure)
            answers.append(answer)
        estimates, numbers = stacked(answers, len(batch.samples.pairs))
        if strength := Strength.of(procedure):
            estimates = strength.completed(estimates)
    return estimates, numbers, [answer.logpdf for answer in answers]


class _Caller(NamedTuple):
    """Calls a procedure's function on one data set, or on its resamples."""

    procedure: Procedure
    root: Path
    margins: str | None
    """The laws of the data's columns."""
    rng: np.random.Generator | None

    def __call__(self, u: Array, x: Array) -> Answer:
        """Return the answer for these rows, unrotated first if the function takes no rotation."""
        procedure, plugin, (n, d) = self.procedure, self.procedure.function, u.shape
        assert plugin
        family, rotation = procedure.fitted_family, procedure.fitted_rotation or 0
        undone = 0 if plugin.asks("rotation") else rotation
        if undone and procedure.takes_ranks:  # Ranks are whole numbers, so nothing is rounded.
            u = rotate(np.rint(u.T * (2 * n + 2)), undone, 2 * n + 2).T / (2 * n + 2)
        elif undone:
            u = inside(rotate(u.T, undone).T)
        value = plugin.call(
            self.root,
            u=u.copy(),
            family=class_of(family) if isinstance(family, OwnFamily) else family,
            rng=self.rng,
            rotation=rotation,
            df=dict(procedure.held).get("df"),
            level=procedure.level,
            x=self._unrotated(x, undone).copy() if plugin.asks("x") else None,
        )
        try:
            answer = checked_answer(value, procedure, rotation - undone, d)
        except (TypeError, ValueError) as error:
            error.args = (f"{error} ({plugin.place(self.root)})",)
            raise
        return answer.rotated(undone) if undone else answer

    def _unrotated(self, x: Array, rotation: int) -> Array:
        """Return the raw rows with a rotation undone, and with the margins that they had."""
        if not (rotation and self.margins):
            return rotate(x.T, rotation).T
        u = by_columns(Law.uniforms, self.margins, x)
        return by_columns(Law.quantiles, self.margins, rotate(u.T, rotation).T)


def _by_standard_errors(answer: Answer, procedure: Procedure) -> Answer:
    """Return the answer with a normal interval for each estimate that has no interval."""
    assert procedure.level
    estimates = dict(answer.estimates)
    for name, x in estimates.items():
        if np.isnan(x.low).all():
            slope = 1 / (1 - x.value.clip(-_STRONGEST, _STRONGEST) ** 2) if name == "tau" else 1
            reach = ndtri((1 + procedure.level) / 2) * slope * x.standard_error
            estimates[name] = _around(name, x, reach)
    if all(np.isnan(x.low).any() for x in estimates.values()):
        raise ValueError("an asymptotic interval needs a standard_error, or low and high")
    return answer._replace(estimates=estimates)


def _resampled(answer: Answer, call: _Caller, batch: Batch, rng: np.random.Generator) -> Answer:
    """Give each estimate the interval of `Intervals`, from the resamples that a method gets."""
    procedure, sample, x, n = call.procedure, batch.samples, batch.x[0], batch.samples.n
    assert procedure.resamples
    assert procedure.level
    size = default_subsample_size(n) if procedure.interval == "subsampling" else None
    laws = None if procedure.takes_ranks or procedure.margins == KNOWN else procedure.margins
    answers, failures, serial = [], [], batch.series(procedure)
    for _ in range(procedure.resamples):
        rows = resampled_rows(sample, 1, rng, size, serial)
        try:
            u = by_columns(Law.fitted_cdf, laws, x[rows[0]]) if laws else sample.of_rows(rows).u[0]
            answers.append(call(u, x[rows[0]]))
        except FAILURES as error:
            failures.append(reason(error))
    if len(failures) > len(answers):
        raise ArithmeticError(f"most resamples failed, the first with {failures[0]}")

    def with_interval(name: str, estimate: GivenEstimate) -> GivenEstimate:
        again = np.array([x.estimates[name].value for x in answers if name in x.estimates])
        distances = np.abs(_z(name, again) - _z(name, estimate.value))
        reach = np.quantile(distances, procedure.level or 0, 0, method="weibull")
        return _around(name, estimate, reach * np.sqrt(size / (n - size)) if size else reach)

    return answer._replace(estimates={x: with_interval(x, y) for x, y in answer.estimates.items()})


def _z(name: str, value: Array) -> Array:
    """Return an estimate on the scale of its interval: atanh for τ, and else its own."""
    return np.asarray(np.arctanh(value.clip(-_STRONGEST, _STRONGEST))) if name == "tau" else value


def _around(name: str, estimate: GivenEstimate, reach: Array) -> GivenEstimate:
    z = _z(name, estimate.value)
    low, high = np.tanh([z - reach, z + reach]) if name == "tau" else (z - reach, z + reach)
    return estimate._replace(low=low, high=high)
