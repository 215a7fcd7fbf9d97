"""The log-likelihood of any fit, by whatever method, and the parameters that it spent."""

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.methods import Estimates, Model
from copula_mmd.methods.cml import mean_loss
from copula_mmd.numerics import Array


def log_likelihood(samples: Samples, estimates: Estimates) -> Array:
    """Σ log c (R,), with weights of mean 1. A tied row has the mean of c over its rectangle."""
    model, means = estimates.model, np.zeros(samples.replicates)
    if not model.family.parameters:
        return means
    for r, sample in enumerate(samples.each()):
        if sample.is_pairwise:
            unrotated = sample.rotated(model.rotation)
            x = estimates.coordinates[[r]]
            used = np.mean([sample.weights_in(i, j) @ sample.shares[0] for i, j in sample.pairs])
            means[r] = -used * mean_loss(unrotated, model, model.family, x)[0]
        else:
            means[r] = sample.mean(estimates.copula(r).logpdf(sample.u))[0]
    return np.asarray(samples.n * means)


def parameter_count(model: Model) -> int:
    return int(model.box.shape[1])
