"""`family: vine`: a vine for each data set."""

import warnings

import numpy as np

from copula_mmd.api.cautions import CopulaWarning
from copula_mmd.api.fitting import fit
from copula_mmd.study.design.procedure import VINE, Procedure
from copula_mmd.study.run.batch import Batch
from copula_mmd.study.run.measures import Fitted
from copula_mmd.vine import Vine

TAU_DRAWS = 2**12
"""A quarter of what `fit.tau` takes, which would cost half as much as the fit."""


def fit_vines(batch: Batch, procedure: Procedure) -> Fitted:
    """Calls `cm.fit` itself, so that the vine that is measured is the one that users get."""
    keys = ("method", "ties", "set_aside", "kernel", "scale", "gamma", "alpha")
    options = {key: getattr(procedure, key) for key in keys}
    taus, logpdfs = [], []
    for x in batch.x:
        with warnings.catch_warnings(action="ignore", category=CopulaWarning):
            result = fit(x, VINE, serial=bool(procedure.serial), **options)
        vine = result.copula
        assert isinstance(vine, Vine)
        taus.append(vine.simulated_tau(TAU_DRAWS)[np.triu_indices(vine.d, 1)])
        logpdfs.append(vine.logpdf)
    return Fitted(np.array(taus), logpdfs=logpdfs)
