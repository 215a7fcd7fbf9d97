"""Kernels k(u, v) = κ(r) of the scaled difference r = (h(u) - h(v))/γ, with h = id or Φ⁻¹."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from scipy.special import ndtri

from copula_mmd.errors import InputError, choose, number_in
from copula_mmd.numerics import Array, inside

Profile: TypeAlias = Callable[[Array], Array]
"""A user's κ: differences r of shape (..., d) to values of shape (...)."""

SCALES = ("uniform", "normal")
GAMMA_RANGE = (0.01, 100.0)


def _l1(r: Array) -> Array:
    return np.asarray(np.abs(r).sum(axis=0))


def _l2_squared(r: Array) -> Array:
    return np.asarray(np.einsum("j...,j...->...", r, r))


KERNELS: dict[str, Callable[[Array, float], Array]] = {
    "gaussian": lambda r, alpha: np.exp(-_l2_squared(r)),
    "exp-l2": lambda r, alpha: np.exp(-np.sqrt(_l2_squared(r))),
    "exp-l1": lambda r, alpha: np.exp(-_l1(r)),
    "inv-l2": lambda r, alpha: (1 + np.sqrt(_l2_squared(r))) ** -alpha,
    "inv-l1": lambda r, alpha: (1 + _l1(r)) ** -alpha,
}


@dataclass(frozen=True)
class Kernel:
    """A kernel with its scale and bandwidth. Points have their coordinates first: (d, ...).

    >>> k = Kernel.resolve("exp-l1", scale="uniform", gamma=0.5)
    >>> float(k(np.array([0.25, 0.5]), np.array([0.5, 0.75])).round(4))
    0.3679
    """

    name: str
    scale: str
    gamma: float
    alpha: float = 1.0
    profile: Profile | None = None

    @classmethod
    def resolve(cls, kernel: str | Profile, *, scale: str, gamma: float, alpha: float = 1) -> Self:
        """Return the kernel that a user asked for, checked."""
        scale = choose("scale", scale, SCALES)
        gamma = number_in("gamma", gamma, *GAMMA_RANGE)
        alpha = number_in("alpha", alpha, 0.01, 20)
        if callable(kernel):
            _check_profile(kernel)
            return cls("custom", scale, gamma, alpha, kernel)
        return cls(choose("kernel", kernel, KERNELS), scale, gamma, alpha)

    @property
    def is_product(self) -> bool:
        """Whether κ(r) = Π κ(rⱼ)."""
        return self.name in ("gaussian", "exp-l1")

    def transform(self, u: Array) -> Array:
        """Return h(u)."""
        return u if self.scale == "uniform" else np.asarray(ndtri(inside(u)))

    def of_difference(self, difference: Array) -> Array:
        """Return κ at h(u) - h(v)."""
        r = difference / self.gamma
        if self.profile is not None:
            return np.asarray(self.profile(np.moveaxis(r, 0, -1)), dtype=float)
        return KERNELS[self.name](r, self.alpha)

    def __call__(self, u: Array, v: Array) -> Array:
        return self.of_difference(self.transform(u) - self.transform(v))


def _check_profile(profile: Profile) -> None:
    """Refuse a function that is no kernel, or lacks the symmetries that the tables rely on."""
    contract = "A kernel function takes one array r of shape (..., d) and returns shape (...)"
    points = np.random.default_rng(0).normal(size=(64, 2)) * np.geomspace(0.1, 3, 64)[:, None]
    r = points[:, None] - points
    try:
        gram = np.asarray(profile(r), dtype=float)
    except TypeError as error:
        raise InputError(f"{contract}, but calling it failed: {error}") from error
    if gram.shape != r.shape[:-1]:
        raise InputError(f"{contract}, but it turned shape {r.shape} into {gram.shape}.")
    if not np.isfinite(gram).all() or np.ptp(gram) == 0:
        raise InputError("The kernel function must be finite, and not constant.")
    if not all(np.allclose(profile(image), gram) for image in (r * [-1, 1], r[..., ::-1])):
        raise InputError("The kernel function must ignore the signs and the order of r's entries.")
    # Only differences of laws meet the kernel, so -‖r‖, the energy distance, is allowed too.
    centring = np.eye(len(gram)) - 1 / len(gram)
    spectrum = np.linalg.eigvalsh(centring @ gram @ centring)
    if spectrum[0] < -1e-8 * abs(spectrum[-1]):
        raise InputError("The kernel function is not positive definite, so it defines no MMD.")
