"""The paper's recursion τ ← clip(τ - g/√i), on the exact gradient and on its noisy estimate.

The third solver, `global`, is `Series.minimiser`.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.families import TauFamily
from copula_mmd.kernels import Kernel
from copula_mmd.mmd.series import Series
from copula_mmd.mmd.tables import tau_series
from copula_mmd.numerics import Array, inside

BURN_IN = 100
AVERAGED = 100
DRAWS = 10

_STEP_SIZES = 1 / np.sqrt(np.arange(1, BURN_IN + AVERAGED + 1))
_INTERVALS = 396


@cache
def lattice_slopes(series: Series) -> Array:
    """Return the terms' slopes on an even lattice, in its units. The end repeats, as padding."""
    taus, step = np.linspace(series.low, series.high, _INTERVALS + 1, retstep=True)
    return np.ascontiguousarray(series.basis(np.append(taus, series.high), 1).T / step)


def descent(series: Series, gradients: Array, start: Array) -> Array:
    """Run the recursion from each start (R,), interpolating the gradients on the lattice."""
    span, flat = series.high - series.low, gradients.ravel()
    following, offsets = flat[1:], np.arange(0, len(flat), gradients.shape[1])
    position = np.clip((start - series.low) / span, 0, 1) * _INTERVALS
    total = np.zeros(len(start))
    for i, size in enumerate(_STEP_SIZES):
        below = np.floor(position)
        index = below.astype(np.intp) + offsets
        here, above = flat.take(index, mode="clip"), following.take(index, mode="clip")
        position -= size * (here + (position - below) * (above - here))
        np.minimum(np.maximum(position, 0, out=position), _INTERVALS, out=position)
        if i >= BURN_IN:
            total += position
    return np.asarray(series.low + span * (total / (AVERAGED * _INTERVALS)))


def noisy_gradient(
    family: TauFamily,
    kernel: Kernel,
    x: Array,
    tau: float,
    rng: np.random.Generator,
    rounded: Callable[[Array], Array] = np.asarray,
) -> float:
    """Return the mean of 2 ∂τ log c(U) [k(U, V) - k(Uᵢ, U)], with U, V ~ P_τ for each x = h(Uᵢ).

    The kernel sees U and V `rounded` as the data are.
    """
    n = x.shape[1]
    draws = inside(family.sample(rng, 2 * n, 2, float(family.theta(tau))))
    u, v = np.split(kernel.transform(rounded(draws)), 2, axis=1)
    contrast = kernel.of_difference(u - v) - kernel.of_difference(x - u)
    return float(2 * np.mean(family.score(draws[:, :n], tau) * contrast))


def sgd(
    family: TauFamily, kernel: Kernel, sample: Samples, start: float, rng: np.random.Generator
) -> float:
    """Run the paper's algorithm on a batch of one. Weighted rows are drawn by their weights."""
    series = tau_series(family)
    # A singular family's score has infinite variance at τ = 0, so the walk stays just above it.
    low = series.low if family.has_density else 1e-3
    x = sample.on_scale(kernel.scale)[:, 0]
    rounded: Callable[[Array], Array] = np.asarray
    if sample.is_coarse:
        table = sample.contingency
        rounded = table.rounded
        x = kernel.transform(np.array([bins.centres[bins.of_row] for bins in (table.x, table.y)]))
    rows = np.tile(np.lexsort(x), DRAWS)
    path = [float(np.clip(start, low, series.high))]
    for size in _STEP_SIZES:
        if sample.weights is not None:
            rows = rng.choice(sample.n, len(rows), p=sample.shares[0])
        gradient = noisy_gradient(family, kernel, x.take(rows, axis=1), path[-1], rng, rounded)
        path.append(float(np.clip(path[-1] - size * gradient, low, series.high)))
    return float(np.mean(path[-AVERAGED:]))
