"""The MMD between samples and their fitted copulas, for whole batches, from the tables.

MMD² = ‖mₙ‖² + L(τ̂), where mₙ is the sample's embedding and L the estimators' criterion. Above
two dimensions, both terms are means over the pairs of columns.
"""

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.families.rotation import tau_sign
from copula_mmd.kernels import Kernel
from copula_mmd.methods import Estimates, Estimator
from copula_mmd.methods.degrees import NODE_FAMILIES, node_weights
from copula_mmd.methods.mmd import criterion
from copula_mmd.mmd.grid import grid_for
from copula_mmd.mmd.smoothing import smooth
from copula_mmd.mmd.tables import tau_series
from copula_mmd.numerics import Array, blocks

_ENTRIES_AT_ONCE = 2**21


def pair_kernel(estimator: Estimator) -> Kernel:
    """The kernel by which to judge a fit: its own, or else its family's default for a pair."""
    kernel = estimator.kernel or Estimator.resolve(estimator.family.name).kernel
    assert kernel is not None
    return kernel


def fitted_criterion(samples: Samples, estimates: Estimates, kernel: Kernel) -> Array:
    """L as series in the unrotated τ, (R, terms), at the estimated ν if there is one."""
    unrotated = samples.rotated(estimates.estimator.rotation)
    if estimates.df is None:
        return criterion(unrotated, estimates.estimator.family, kernel)
    at_nodes = np.array([criterion(unrotated, family, kernel) for family in NODE_FAMILIES])
    return np.asarray((node_weights(estimates.df).T[..., None] * at_nodes).sum(axis=0))


def fitted_loss(samples: Samples, estimates: Estimates, kernel: Kernel) -> Array:
    """L(τ̂), (R,)."""
    estimator = estimates.estimator
    series = tau_series(estimator.family, kernel)
    tau = tau_sign(estimator.rotation) * estimates.tau
    parts = (samples.pair(*pair) for pair in samples.pairs) if estimator.has_matrix else [samples]
    losses = [
        series.evaluate(fitted_criterion(part, estimates, kernel), tau[:, p])
        for p, part in enumerate(parts)
    ]
    return np.asarray(sum(losses) / len(losses))


def squared_norm(samples: Samples, kernel: Kernel) -> Array:
    """‖mₙ‖² = (1/n²) ΣΣ k(Uᵢ, Uⱼ), (R,), in time linear in n."""
    grid, total = grid_for(kernel), np.zeros(samples.replicates)
    for part in blocks(samples.replicates, _ENTRIES_AT_ONCE // grid.size**2):
        for i, j in samples.pairs:
            pair = samples.take(part).pair(i, j).on_scale(kernel.scale)
            weights = np.array([grid.deposit(x) for x in pair.swapaxes(0, 1)])
            total[part] += (weights * smooth(weights, kernel, grid)).sum(axis=(1, 2))
    return total / len(samples.pairs)
