"""Inversion of Kendall's τ. With ties, the model is rounded as the data are before its τ is taken.

τ says nothing of a second parameter, such as Student's df, which then comes from the likelihood.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from copula_mmd.data.ranks import concordance, untied
from copula_mmd.data.samples import Samples
from copula_mmd.errors import NotApplicable
from copula_mmd.families import Family, TauFamily
from copula_mmd.methods import cml
from copula_mmd.methods.correlation import consistent_taus
from copula_mmd.methods.losses import BinnedLoss, Loss
from copula_mmd.methods.method import Generators, Method
from copula_mmd.methods.model import Model
from copula_mmd.methods.profile import fit_by_slices, tau_family
from copula_mmd.methods.sandwich import Sandwich
from copula_mmd.numerics import Array


@dataclass(frozen=True)
class InvertedTau(Method):
    name, title, colour = "itau", "Inverted τ", "#E69F00"

    def check(self, model: Model) -> None:
        if (count := len(model.family.parameters)) > 1 and not model.is_indexed_by_tau:
            raise NotApplicable(
                f"itau finds one parameter, and the {model.family.name} copula has {count}."
            )

    def fit(self, samples: Samples, model: Model, start: Array | None, rngs: Generators) -> Array:
        if not model.is_indexed_by_tau:
            return np.array([_gap(x, model.family).minimiser() for x in samples.each()])
        if model.profile and not samples.is_coarse:  # Without ties, every slice has the same τ.
            slices = model.profile.slices
            tau = _taus(model, samples, slices[0])
            losses = np.stack([cml.mean_loss(samples, model, held, tau) for held in slices], axis=1)
            return np.column_stack([tau, model.profile.best(losses)])
        return fit_by_slices(samples, model.family, partial(_fit_slice, model))

    def influences(self, samples: Samples, model: Model, x: Array) -> Iterator[Array]:
        if not model.is_indexed_by_tau:
            gaps = [_gap(sample, model.family) for sample in samples.each()]
            yield from Sandwich.of_losses(gaps, x).influences(model, x)
            return
        pairs = enumerate(samples.each_pair())
        by_pair = (
            samples.among_all(p, _tau_influence(pair, model.family, model.of_pair(x, p)))
            for p, pair in pairs
        )
        if model.has_matrix:
            yield from by_pair
            return
        terms = zip(samples.pair_weights, by_pair, strict=True)
        on_tau = np.asarray(sum(weight * term for weight, term in terms) / model.pair_count)
        yield on_tau
        if model.profile:
            filling, hessian = cml.sandwich(model, samples, x)
            yield -(filling[1] + hessian[:, 1, :1] * on_tau) / hessian[:, 1, 1:]

    def microseconds(self, model: Model, n: int) -> float:
        return (10 + 0.15 * n) * (15 if model.profile else 1)


def _fit_slice(model: Model, samples: Samples, family: TauFamily) -> tuple[Array, Array]:
    tau = _taus(model, samples, family)
    return tau, cml.mean_loss(samples, model, family, tau) if model.profile else np.zeros(len(tau))


def _taus(model: Model, samples: Samples, family: TauFamily) -> Array:
    tau = samples.kendall
    if samples.is_coarse:
        tau = np.array([[_tau(pair, family) for pair in x.each_pair()] for x in samples.each()])
    if model.has_matrix:
        return consistent_taus(tau, model.d)
    mean = np.average(tau, axis=1, weights=samples.pair_weights, keepdims=True)
    return np.asarray(np.clip(mean, *model.limits))


def _tau(pair: Samples, family: TauFamily) -> float:
    if not pair.is_coarse:
        return float(pair.kendall[0, 0])
    return BinnedGap(pair, family).least_over_tau(family.search[0])[0]


def _tau_influence(pair: Samples, family: Family, x: Array) -> Array:
    if not pair.is_coarse:
        return _kendall_influence(pair)
    gaps = [BinnedGap(s, tau_family(family, at)) for s, at in zip(pair.each(), x, strict=True)]
    filling, hessian = Sandwich.of_losses(gaps, x[:, :1])
    return np.asarray(-filling[0] / np.maximum(np.abs(hessian[:, 0]), 1e-100))


def _kendall_influence(pair: Samples) -> Array:
    """Hoeffding's projection of tau-b = S/√(Tx Ty), where T counts the untied pairs."""
    x, y = (untied(ranks, pair.n * pair.shares) for ranks in pair.ranks)
    x_mean, y_mean = pair.mean(x)[:, None], pair.mean(y)[:, None]
    of_excess = (
        2 * concordance(pair.ranks[0], pair.ranks[1], pair.weights) / np.sqrt(x_mean * y_mean)
    )
    return pair.centred(of_excess - pair.kendall * (x / x_mean + y / y_mean))


def _gap(pair: Samples, family: Family) -> Loss:
    return (BinnedGap if pair.is_coarse else UntiedGap)(pair, family)


class UntiedGap(Loss):
    """Half the squared difference of the model's τ and the sample's."""

    def _gap(self, x: Array) -> Array:
        return np.asarray(self.family.tau(*self.family.at(x.T)) - self.sample.kendall[0, 0])

    def values(self, x: Array) -> Array:
        return np.asarray(self._gap(x) ** 2 / 2)

    def influence(self, x: Array) -> Array:
        return np.asarray(-self._gap(x) * _kendall_influence(self.sample)[0])


class BinnedGap(BinnedLoss):
    """The same on the bins. Both tables have the same ties, so tau-b needs no denominator."""

    def _gap(self, masses: Array) -> Array:
        model, data = (
            (x * _concordance(x)).sum(axis=(-2, -1)) for x in (masses, self.table.shares)
        )
        return np.asarray(model - data)

    def of_masses(self, masses: Array) -> Array:
        return np.asarray(self._gap(masses) ** 2 / 2)

    def gradients(self, masses: Array) -> tuple[Array, Array]:
        gap = self._gap(masses)
        return -2 * gap * _concordance(self.table.shares), 2 * gap * _concordance(masses)


def _concordance(table: Array) -> Array:
    """For each cell of (..., a, b), the mass that is concordant with it less the discordant."""
    for axis in (-2, -1):
        below = table.cumsum(axis) - table
        table = below - (table.sum(axis, keepdims=True) - below - table)
    return table
