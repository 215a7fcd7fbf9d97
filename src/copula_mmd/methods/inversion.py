"""Estimators that match a rank correlation of the model to that of the data.

With ties, the model is rounded as the data are before its correlation is taken. Where all pairs of
columns share one parameter, the mean of their correlations is matched.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from copula_mmd.data.ranks import concordance, sum_above, untied
from copula_mmd.data.samples import Samples
from copula_mmd.errors import NotApplicable
from copula_mmd.families import Family, TauFamily
from copula_mmd.families.spearman import RhoOfTau, rho_of_tau, spearman_rho
from copula_mmd.methods import cml
from copula_mmd.methods.correlation import pair_indices
from copula_mmd.methods.losses import BinnedLoss, Loss
from copula_mmd.methods.method import Generators, Method
from copula_mmd.methods.model import Model
from copula_mmd.methods.pairs import by_pair, over_pairs
from copula_mmd.methods.profile import fit_by_slices, tau_family
from copula_mmd.methods.sandwich import Sandwich
from copula_mmd.numerics import Array, Real

_MEMBERS_CHECKED = 17
_QUADRATURE_ERROR = 1e-4
"""A bound on the error of a family's ρ, even where its cdf has a kink off the diagonals."""


@dataclass(frozen=True)
class Inversion(Method):
    """A subclass defines the correlation: of samples, of a family, and of a table of bins."""

    takes_known_margins = False

    @abstractmethod
    def of_samples(self, samples: Samples) -> Array:
        """Return the correlation of every pair (R, P), in samples without gaps."""

    @abstractmethod
    def influence_on_pair(self, pair: Samples) -> Array:
        """Return each row's influence (R, n) on the correlation of two columns."""

    @abstractmethod
    def of_family(self, family: Family, x: Array) -> Array:
        """Return the correlation (m,) at coordinates (m, K)."""

    @abstractmethod
    def of_table(self, table: Array) -> Array:
        """Return the correlation of masses (..., a, b), up to a factor that their margins set."""

    @abstractmethod
    def table_gradient(self, table: Array) -> Array:
        """Return the gradient (a, b) of `of_table`."""

    @abstractmethod
    def of_tau(self, family: Family) -> "RhoOfTau | _Identity":
        """Return the correlation as a function of τ, with its `inverse` and its `slope`."""

    def fit(self, samples: Samples, model: Model, start: Array | None, rngs: Generators) -> Array:
        if not model.is_indexed_by_tau:
            return np.array([self._mismatch(x, model.family).minimiser() for x in samples.each()])
        assert isinstance(model.family, TauFamily)
        return self._taus(model, samples, model.family)

    def influences(self, samples: Samples, model: Model, x: Array) -> Iterator[Array]:
        if not model.is_indexed_by_tau:
            losses = [self._mismatch(sample, model.family) for sample in samples.each()]
            yield from Sandwich.of_losses(losses, x).influences(model, x)
            return

        def of_batch(pairs: Samples, positions: list[int]) -> Iterator[Array]:
            on_tau = self._influence_on_tau(pairs, model.family, model.of_pairs(x, positions))
            return map(samples.among_all, positions, on_tau.reshape(len(positions), len(x), -1))

        if model.has_matrix:
            yield from by_pair(samples, of_batch)
            return
        terms = zip(samples.pair_weights, by_pair(samples, of_batch), strict=True)
        yield np.asarray(sum(weight * term for weight, term in terms) / model.pair_count)

    def _taus(self, model: Model, samples: Samples, family: TauFamily) -> Array:
        if samples.is_pairwise:
            values = over_pairs(samples, lambda pairs, _: self._unrounded(pairs, family))
        else:
            values = self.of_samples(samples)
        if model.has_matrix:
            return model.consistent(self.of_tau(family).inverse(values))
        if model.d > 2:
            values = np.average(values, axis=1, weights=samples.pair_weights, keepdims=True)
        return np.asarray(self.of_tau(family).inverse(values).clip(*model.limits))

    def _unrounded(self, pairs: Samples, family: TauFamily) -> Array:
        """Return the correlations (R,) that some pairs would have without their ties."""
        if not pairs.is_coarse:
            return self.of_samples(pairs)[:, 0]
        if pairs.replicates > 1:
            return np.concatenate([self._unrounded(pair, family) for pair in pairs.each()])
        tau, _ = _BinnedMismatch(pairs, family, self).least_over_tau(family.search[0])
        return np.array([self.of_tau(family)(tau)])

    def _influence_on_tau(self, pair: Samples, family: Family, x: Array) -> Array:
        if not pair.is_coarse:
            return np.asarray(self.influence_on_pair(pair) / self.of_tau(family).slope(x[:, :1]))
        each = zip(pair.each(), x, strict=True)
        losses = [_BinnedMismatch(sample, tau_family(family, at), self) for sample, at in each]
        filling, hessian = Sandwich.of_losses(losses, x[:, :1])
        return np.asarray(-filling[0] / np.maximum(np.abs(hessian[:, 0]), 1e-100))

    def _mismatch(self, pair: Samples, family: Family) -> Loss:
        return (_BinnedMismatch if pair.is_coarse else _UntiedMismatch)(pair, family, self)


@dataclass
class _Mismatch(Loss):
    """Half the squared difference of the model's correlation and the sample's."""

    method: Inversion


class _UntiedMismatch(_Mismatch):
    def _excess(self, x: Array) -> Array:
        observed = self.method.of_samples(self.sample)[0, 0]
        return np.asarray(self.method.of_family(self.family, x) - observed)

    def values(self, x: Array) -> Array:
        return np.asarray(self._excess(x) ** 2 / 2)

    def influence(self, x: Array) -> Array:
        return np.asarray(-self._excess(x[None]) * self.method.influence_on_pair(self.sample)[0])


class _BinnedMismatch(_Mismatch, BinnedLoss):
    """The mismatch of two tables. Their margins are equal, so no denominator is needed."""

    def _excess(self, masses: Array) -> Array:
        return np.asarray(self.method.of_table(masses) - self.method.of_table(self.table.shares))

    def of_masses(self, masses: Array) -> Array:
        return np.asarray(self._excess(masses) ** 2 / 2)

    def gradients(self, masses: Array) -> tuple[Array, Array]:
        excess, gradient = self._excess(masses), self.method.table_gradient
        return -excess * gradient(self.table.shares), excess * gradient(masses)


def _below_less_above(masses: Array, axis: int) -> Array:
    """Return for each bin the mass before it along the axis -2 or -1, less the mass after it."""
    places = np.arange(masses.shape[axis], dtype=float)
    signs = np.sign(places[:, None] - places)
    return np.asarray(signs @ masses if axis == -2 else masses @ signs.T)


@dataclass(frozen=True)
class InvertedTau(Inversion):
    """Kendall's τ. It says nothing of Student's df, which then comes from the likelihood."""

    name, title, colour = "itau", "Inverted τ", "#E69F00"

    def check(self, model: Model) -> None:
        if (count := len(model.family.parameters)) > 1 and not model.is_indexed_by_tau:
            raise NotApplicable(
                f"itau finds one parameter, and the {model.family.name} copula has {count}."
            )

    def fit(self, samples: Samples, model: Model, start: Array | None, rngs: Generators) -> Array:
        if not model.profile:
            return super().fit(samples, model, start, rngs)
        if samples.is_coarse:
            return fit_by_slices(samples, model.family, partial(self._fit_slice, model))
        slices = model.profile.slices
        tau = self._taus(model, samples, slices[0])  # Without ties, every slice has the same τ.
        losses = np.stack([cml.mean_loss(samples, model, held, tau) for held in slices], axis=1)
        return np.column_stack([tau, model.profile.best(losses)])

    def _fit_slice(self, model: Model, samples: Samples, family: TauFamily) -> tuple[Array, Array]:
        tau = self._taus(model, samples, family)
        return tau, cml.mean_loss(samples, model, family, tau)

    def influences(self, samples: Samples, model: Model, x: Array) -> Iterator[Array]:
        on_taus = super().influences(samples, model, x)
        if model.has_matrix or not model.profile:
            yield from on_taus
            return
        on_tau = next(on_taus)
        yield on_tau
        filling, hessian = cml.sandwich(model, samples, x)
        yield -(filling[1] + hessian[:, 1, :1] * on_tau) / hessian[:, 1, 1:]

    def of_samples(self, samples: Samples) -> Array:
        return samples.kendall

    def influence_on_pair(self, pair: Samples) -> Array:
        """Return Hoeffding's projection of tau-b = S/√(Tx Ty), where T counts untied pairs."""
        x, y = (untied(ranks, pair.n * pair.shares) for ranks in pair.ranks)
        x_mean, y_mean = pair.mean(x)[:, None], pair.mean(y)[:, None]
        of_excess = (
            2 * concordance(pair.ranks[0], pair.ranks[1], pair.weights) / np.sqrt(x_mean * y_mean)
        )
        return pair.centred(of_excess - pair.kendall * (x / x_mean + y / y_mean))

    def of_family(self, family: Family, x: Array) -> Array:
        return np.asarray(family.tau(*family.at(x.T)))

    def of_table(self, table: Array) -> Array:
        return np.asarray((table * _concordance(table)).sum(axis=(-2, -1)))

    def table_gradient(self, table: Array) -> Array:
        return 2 * _concordance(table)

    def of_tau(self, family: Family) -> "_Identity":
        return _Identity()


class _Identity:
    def __call__(self, tau: Real) -> Array:
        return np.asarray(tau)

    def inverse(self, tau: Array) -> Array:
        return tau

    def slope(self, tau: Array) -> float:
        return 1.0


def _concordance(table: Array) -> Array:
    """Return for each bin of (..., a, b) its concordant mass less its discordant mass."""
    return _below_less_above(_below_less_above(table, -2), -1)


@dataclass(frozen=True)
class InvertedRho(Inversion):
    """Spearman's ρ, the correlation of the ranks."""

    name, title, colour = "irho", "Inverted ρ", "#8C510A"

    def check(self, model: Model) -> None:
        family, count = model.family, len(model.family.parameters)
        if count > 1:
            advice = " Give df, on which Spearman's rho depends too." if model.profile else ""
            raise NotApplicable(
                f"irho finds one parameter, and the {family.name} copula has {count}.{advice}"
            )
        if count == 1 and not model.is_indexed_by_tau and not _is_identified(family):
            raise NotApplicable(
                f"irho cannot fit the {family.name} copula, in which different parameters have "
                "the same Spearman's rho."
            )

    def of_samples(self, samples: Samples) -> Array:
        products = samples.scatter
        if samples.weights is not None:
            scaled = (_centred_ranks(samples) * np.sqrt(samples.shares)).transpose(1, 0, 2)
            products = np.vecdot(scaled[:, :, None], scaled[:, None])
        (i, j), squares = pair_indices(samples.d), products.diagonal(0, 1, 2)
        with np.errstate(invalid="ignore"):  # A constant column gives NaN.
            return np.ascontiguousarray(products[:, i, j] / np.sqrt(squares[:, i] * squares[:, j]))

    def influence_on_pair(self, pair: Samples) -> Array:
        """Return the influence on Pearson's correlation, and add that through the others' ranks."""
        rho, deviations = self.of_samples(pair), _centred_ranks(pair)
        spread = np.sqrt(pair.mean(deviations**2))[..., None]
        z = deviations / spread
        total = z[0] * z[1] - rho * (z[0] ** 2 + z[1] ** 2) / 2
        for ranks, slopes in zip(pair.ranks, (z[::-1] - rho * z) / spread, strict=True):
            total += sum_above(ranks, slopes * pair.shares)
        return pair.centred(total)

    def of_family(self, family: Family, x: Array) -> Array:
        return spearman_rho(family, x)

    def of_table(self, table: Array) -> Array:
        x, y = _bin_ranks(table)
        return np.asarray((table * x * y).sum(axis=(-2, -1)))

    def table_gradient(self, table: Array) -> Array:
        """Return each bin's own product of ranks, and what its mass does to the other ranks."""
        x, y = _bin_ranks(table)
        through_x = _below_less_above((table * y).sum(axis=-1, keepdims=True), -2)
        through_y = _below_less_above((table * x).sum(axis=-2, keepdims=True), -1)
        return np.asarray(x * y - through_x - through_y)

    def of_tau(self, family: Family) -> RhoOfTau:
        return rho_of_tau(family)


def _centred_ranks(samples: Samples) -> Array:
    """Return the average ranks (d, R, n) as shares of the rows' weight, from -1/2 to 1/2."""
    if samples.weights is None:
        return np.asarray((samples.ranks - (samples.n + 1.0)) / (2 * samples.n))
    return np.array([0.5 - sum_above(ranks, samples.shares) for ranks in samples.ranks])


def _bin_ranks(table: Array) -> tuple[Array, Array]:
    """Return the bins' average ranks on a scale from -1 to 1: (..., a, 1) and (..., 1, b)."""
    rows, columns = table.sum(axis=-1, keepdims=True), table.sum(axis=-2, keepdims=True)
    return _below_less_above(rows, -2), _below_less_above(columns, -1)


@lru_cache(maxsize=32)
def _is_identified(family: Family) -> bool:
    """Return whether ρ moves with a family's one parameter, and always in the same direction."""
    rho = spearman_rho(family, np.linspace(*family.search[0], _MEMBERS_CHECKED)[:, None])
    steps = np.diff(rho)
    return bool((steps > _QUADRATURE_ERROR).any() != (steps < -_QUADRATURE_ERROR).any())
