"""The likelihood of untied batches, under an elliptical family with a correlation matrix."""

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.families import TauFamily
from copula_mmd.families.elliptical import EllipticalFamily
from copula_mmd.methods.correlation import from_taus, matrix_of, minimise_over_correlations, taus_of
from copula_mmd.numerics import Array


def likeliest_taus(samples: Samples, family: TauFamily) -> Array:
    """The taus (R, P) of the likeliest correlation matrices, searched from Kendall's."""
    assert isinstance(family, EllipticalFamily)
    features, d = family.features(samples.points), samples.d

    def one(x: Array, shares: Array, kendall: Array) -> Array:
        def objective(correlation: Array) -> tuple[float, Array]:
            precision = np.linalg.inv(correlation)
            y = precision @ x
            q = np.einsum("jn,jn->n", x, y)
            value = np.linalg.slogdet(correlation)[1] / 2 - family.log_generator(q, d) @ shares
            return value, precision / 2 + (y * (shares * family.log_generator_slope(q, d))) @ y.T

        return taus_of(minimise_over_correlations(objective, from_taus(kendall, d, 0.01)))

    quantiles = features[:-1].swapaxes(0, 1)
    return np.array(list(map(one, quantiles, samples.shares, samples.kendall)))


def matrix_loss(samples: Samples, family: TauFamily, tau: Array) -> Array:
    """The mean of -log c (R,) at the taus (R, P)."""
    assert isinstance(family, EllipticalFamily)
    features = family.features(samples.points)
    matrices = enumerate(matrix_of(np.asarray(family.theta(tau)), samples.d))
    return -samples.mean(
        np.array([family.joint_log_density(features[:, r], m) for r, m in matrices])
    )
