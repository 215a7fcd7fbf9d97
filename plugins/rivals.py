"""Two robust rivals of MMD, for a pair of columns and a family with a density and one parameter.

Student's degrees of freedom are held at 4. Both take the ranks as they are, outliers among them.
"""

from functools import cache

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize_scalar
from scipy.special import ndtr, roots_hermitenorm

import copula_mmd as cm

FAMILIES = {
    cls.family.name: cls
    for cls in (cm.Gaussian, cm.Student, cm.Clayton, cm.Gumbel, cm.Frank, cm.Joe, cm.Plackett)
}
LARGEST_TAU = 0.95


def power_divergence(u, family, alpha=0.5):
    """The τ that minimises the density power divergence of Basu, Harris, Hjort and Jones (1998),

        ∫ c^(1+α) − (1 + 1/α) mean c(uᵢ)^α.

    As α falls to 0 this becomes maximum likelihood. From α = 1 on, the integral can be infinite.
    """
    _check(u, family)
    log_integral = _log_integral(family, alpha)

    def divergence(tau):
        powers = np.exp(alpha * _copula(family, tau).logpdf(u))
        return np.exp(log_integral(np.arctanh(tau))) - (1 + 1 / alpha) * powers.mean()

    return _minimiser(divergence, family)


def trimmed_likelihood(u, family, trim=0.1):
    """The τ that maximises the sum of the n − ⌊trim · n⌋ largest log-densities.

    The rows that are trimmed are those that speak against dependence, so on clean data that τ is
    too strong. As for the minimum covariance determinant, the model's own bias is then undone.
    """
    _check(u, family)
    limits, true_taus = _limits_of_trimming(family, trim)
    return float(np.interp(_trimmed_maximiser(u, family, trim), limits, true_taus))


def _check(u, family):
    if family not in FAMILIES or u.shape[1] != 2:
        raise ValueError(f"this estimator fits two columns, by one of {', '.join(FAMILIES)}")


def _copula(family, tau):
    return FAMILIES[family].from_tau(tau)


def _taus(family, step):
    """A grid over the family's range of τ, with both ends."""
    lowest = -LARGEST_TAU if FAMILIES[family].family.two_sided else 0
    return np.linspace(lowest, LARGEST_TAU, round((LARGEST_TAU - lowest) / step) + 1)


def _minimiser(loss, family):
    """A robust loss can have several minima, so a scan comes before the search."""
    taus = _taus(family, step=0.1)
    best = np.argmin([loss(tau) for tau in taus])
    bracket = taus[max(best - 1, 0)], taus[min(best + 1, len(taus) - 1)]
    return float(minimize_scalar(loss, bounds=bracket, options={"xatol": 3e-4}).x)


def _through_model(copula, uniforms):
    """Independent uniforms (m, 2), carried to the copula's law."""
    return np.column_stack([uniforms[:, 0], copula.hinv1(uniforms)])


@cache
def _log_integral(family, alpha):
    """log ∫ c^(1+α) = log E c(U)^α, by Gauss–Hermite, as a smooth function of artanh τ."""
    scores, weights = roots_hermitenorm(20)
    nodes = np.reshape(np.meshgrid(ndtr(scores), ndtr(scores)), (2, -1)).T
    weights = np.outer(weights, weights).ravel() / (2 * np.pi)
    taus = _taus(family, step=0.025)
    integrals = []
    for tau in taus:
        copula = _copula(family, tau)
        integrals.append(weights @ np.exp(alpha * copula.logpdf(_through_model(copula, nodes))))
    return CubicSpline(np.arctanh(taus), np.log(integrals))


def _trimmed_maximiser(u, family, trim):
    dropped = int(trim * len(u) + 1e-9)

    def loss(tau):
        return -np.sort(_copula(family, tau).logpdf(u))[dropped:].sum()

    return _minimiser(loss, family)


@cache
def _limits_of_trimming(family, trim):
    """Where the trimmed maximiser tends on clean data, and the true τ of each such limit.

    An even lattice, whose size and generator are Fibonacci numbers, stands for an endless sample.
    """
    size, step = 4181, 2584
    lattice = (np.outer(np.arange(size), [1, step]) % size + 0.5) / size
    taus = _taus(family, step=0.05)
    samples = (_through_model(_copula(family, tau), lattice) for tau in taus)
    limits = [_trimmed_maximiser(sample, family, trim) for sample in samples]
    return np.maximum.accumulate(limits), taus
