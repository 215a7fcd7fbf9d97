"""The likelihood of untied batches, under a model with one τ for all pairs."""

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.families import Family, TauFamily
from copula_mmd.methods.profile import profile_of
from copula_mmd.methods.sandwich import Scores
from copula_mmd.methods.search import Objective
from copula_mmd.models import Gaussian
from copula_mmd.numerics import Array, blocks

_POINTS_AT_ONCE = 2**13
_STEP = 1e-4


def negative_log_likelihood(samples: Samples, family: TauFamily) -> Objective:
    """(replicates, τ) to the mean of -log c over the rows."""
    if family == Gaussian.family:
        return _gaussian_objective(samples)
    features, weights = family.features(samples.points), samples.weights

    def objective(which: Array, tau: Array) -> Array:
        theta, total = np.asarray(family.theta(tau))[:, None], np.zeros(len(which))
        for part in blocks(len(which), _POINTS_AT_ONCE // samples.n):
            for rows in blocks(samples.n, _POINTS_AT_ONCE):
                log_c = family.log_density(features[:, which[part], rows], theta[part])
                if weights is not None:
                    log_c = log_c * weights[which[part], rows]
                total[part] -= np.sum(log_c, axis=-1)
        return np.asarray(total / samples.n)

    return objective


def _gaussian_objective(samples: Samples) -> Objective:
    """The Gaussian likelihood depends on the data only through two means."""
    x, y = samples.on_scale("normal")
    squares, product = samples.mean(x * x + y * y), samples.mean(x * y)

    def objective(which: Array, tau: Array) -> Array:
        rho, spread = np.sin(tau * np.pi / 2), np.cos(tau * np.pi / 2) ** 2
        quadratic = rho * (rho * squares[which] - 2 * product[which]) / spread
        return np.asarray((np.log(spread) + quadratic) / 2)

    return objective


def scores(family: Family, x: Array) -> Scores:
    """ψ is the gradient of log c, at the coordinates (R, K)."""
    profile = profile_of(family)
    if profile is None:
        assert isinstance(family, TauFamily)
        return lambda u: family.score(u, x)[None]

    def one(u: Array, tau: float, shared: float) -> Array:
        def log_c(held: TauFamily) -> Array:
            return np.asarray(held.log_density(held.features(u), held.theta(tau)))

        below, here, above = (profile.slice_at(shared + k * _STEP) for k in (-1, 0, 1))
        return np.array([here.score(u, tau), (log_c(above) - log_c(below)) / (2 * _STEP)])

    return lambda u: np.stack([one(u[:, r], *estimate) for r, estimate in enumerate(x)], axis=1)
