"""The mean of -log c over one sample, at any coordinates of any family."""

from functools import cached_property

import numpy as np

from copula_mmd.data.ranks import sum_at
from copula_mmd.data.samples import Samples
from copula_mmd.families import Family, TauFamily
from copula_mmd.methods.box import Objective
from copula_mmd.methods.cml.rectangles import Rectangles, rectangles_of
from copula_mmd.methods.losses import Loss, Sum
from copula_mmd.methods.profile import profile_of
from copula_mmd.methods.sandwich import Scores, influence_on_mean
from copula_mmd.models import Gaussian
from copula_mmd.numerics import Array, blocks

_POINTS_AT_ONCE = 2**15


def likelihood(sample: Samples, family: Family) -> Loss:
    """Above two dimensions, the sum over the pairs."""
    pairs = sample.each_pair()
    losses = [(TiedLikelihood if x.is_coarse else UntiedLikelihood)(x, family) for x in pairs]
    return losses[0] if len(losses) == 1 else Sum(sample, losses)


class UntiedLikelihood(Loss):
    @cached_property
    def _losses(self) -> Objective:
        return _mean_losses(self.sample, self.family)

    def values(self, x: Array) -> Array:
        return np.asarray(self._losses(np.zeros(1, dtype=int), x.T[:, None])[0])

    def influence(self, x: Array) -> Array:
        def loss(u: Array) -> Array:
            log_c = self.family.log_density(self.family.features(u), *self.family.at(x))
            return -np.asarray(log_c)

        return np.asarray(influence_on_mean(self.sample, loss)[0])


class TiedLikelihood(Loss):
    @property
    def _distinct(self) -> tuple[Rectangles, Array]:
        """The distinct rectangles, and which of them each row is."""
        return self.sample.remembered("rectangles", None, lambda: rectangles_of(self.sample))

    def values(self, x: Array) -> Array:
        rectangles, of_row = self._distinct
        shares = np.bincount(of_row, self.sample.shares[0])
        parts = blocks(len(x), _POINTS_AT_ONCE // len(shares))
        return np.concatenate([-rectangles.log_density(self.family, x[k]) @ shares for k in parts])

    def influence(self, x: Array) -> Array:
        """A row lifts the upper end of its own interval, and both ends of those above it."""
        rectangles, of_row = self._distinct
        log_c, slopes = rectangles.log_density_and_slopes(self.family, x)
        total = log_c[None, of_row]
        for ranks, (low, high) in zip(self.sample.ranks, slopes[..., of_row], strict=True):
            higher, _ = sum_at(ranks, (low + high) * self.sample.shares)
            _, same = sum_at(ranks, high * self.sample.shares)
            total = total + higher + same
        return np.asarray(-self.sample.centred(total)[0])


_STEP = 1e-4


def negative_log_likelihood(samples: Samples, family: TauFamily) -> Objective:
    """Return the mean of -log c of untied samples, as a function of replicates and their taus."""
    if family == Gaussian.family:
        return _gaussian_objective(samples)
    losses = _mean_losses(samples, family)
    return lambda which, tau: losses(which, tau[None])


def _mean_losses(samples: Samples, family: Family) -> Objective:
    """Return the map from replicates (k,) and coordinates (K, k, m) to means of -log c (k, m)."""
    features, weights, n = family.features(samples.points), samples.weights, samples.n

    def losses(which: Array, x: Array) -> Array:
        parameters, total = np.array(family.at(x))[..., None], np.zeros(x.shape[1:])
        most_rows = max(_POINTS_AT_ONCE // x.shape[2], 1)
        for part in blocks(len(which), most_rows // n):
            for rows in blocks(n, most_rows):
                own = features[:, which[part], None, rows]
                log_c = np.asarray(family.log_density(own, *parameters[:, part]))
                if weights is not None:
                    log_c = log_c * weights[which[part], None, rows]
                total[part] -= log_c.sum(axis=-1)
        return np.asarray(total / (n if weights is None else weights.sum(axis=1)[which, None]))

    return losses


def _gaussian_objective(samples: Samples) -> Objective:
    """The Gaussian likelihood depends on the data only through two means."""
    x, y = samples.on_scale("normal")
    squares, product = samples.mean(x * x + y * y), samples.mean(x * y)

    def objective(which: Array, tau: Array) -> Array:
        rho, spread = np.sin(tau * np.pi / 2), np.cos(tau * np.pi / 2) ** 2
        quadratic = rho * (rho * squares[which, None] - 2 * product[which, None]) / spread
        return np.asarray((np.log(spread) + quadratic) / 2)

    return objective


def scores(family: Family, x: Array) -> Scores:
    """ψ is the gradient of log c, at the coordinates (R, K)."""
    profile = profile_of(family)
    if profile is None:
        assert isinstance(family, TauFamily)
        return lambda u: family.score(u, x)[None]

    def on_slice(u: Array, tau: Array, shared: float) -> Array:
        def log_c(held: TauFamily) -> Array:
            return np.asarray(held.log_density(held.features(u), held.theta(tau)))

        below, here, above = (profile.slice_at(shared + k * _STEP) for k in (-1, 0, 1))
        return np.array([here.score(u, tau), (log_c(above) - log_c(below)) / (2 * _STEP)])

    def both(u: Array) -> Array:
        psi = np.empty((2, *u.shape[1:]))
        for shared in np.unique(x[:, 1]):  # The pairs of a matrix all have the same.
            which = x[:, 1] == shared
            psi[:, which] = on_slice(u[:, which], x[which, :1], shared)
        return psi

    return both
