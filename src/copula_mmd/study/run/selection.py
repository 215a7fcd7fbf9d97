"""`family: auto`: the choice of a family for each data set."""

import warnings

import numpy as np

from copula_mmd.api.cautions import CopulaWarning
from copula_mmd.api.fitting import fit
from copula_mmd.data.samples import Samples
from copula_mmd.inference.selection import candidates, rank_families
from copula_mmd.numerics import Array
from copula_mmd.study.design.procedure import USERS_CRITERION, Procedure
from copula_mmd.study.run.batch import Batch, Columns


def select(batch: Batch, procedure: Procedure) -> tuple[Array, Columns]:
    """τ̂ by each data set's chosen family, and whether that is the true one."""
    assert procedure.criterion
    if procedure.criterion == USERS_CRITERION:
        tau, names = _as_users_do(batch.x, procedure)
    else:
        tau, names = _by_criterion(batch.samples, procedure.criterion)
    chosen = np.array(names, object)
    true = batch.each(lambda cell: _name(str(cell.family), cell.rotation))
    is_a_candidate = batch.each(lambda cell: isinstance(cell.family, str))
    correct = np.where(is_a_candidate, chosen == true, np.nan)
    return tau, {"selected_family": chosen, "correct": correct}


def _as_users_do(data_sets: Array, procedure: Procedure) -> tuple[Array, list[str]]:
    """Calls `cm.fit` itself, so that the rule that is measured cannot drift from the default."""
    assert procedure.ties
    taus, names, serial = [], [], bool(procedure.serial)
    for x in data_sets:
        with warnings.catch_warnings(action="ignore", category=CopulaWarning):
            best = fit(x, set_aside=procedure.set_aside, ties=procedure.ties, serial=serial)
        taus.append(best.result.taus)
        names.append(_name(best.family, best.rotation))
    return np.array(taus), names


def _by_criterion(samples: Samples, criterion: str) -> tuple[Array, list[str]]:
    ranking = rank_families([samples], criterion, candidates(criterion, samples.d))
    models = [ranking.candidates[k].model for k in ranking.best]
    return ranking.best_tau(samples), [_name(x.family.name, x.rotation) for x in models]


def _name(family: str, rotation: int) -> str:
    return f"{family}@{rotation}" if rotation else family
