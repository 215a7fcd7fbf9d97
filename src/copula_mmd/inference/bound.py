"""The paper's finite-sample inequality. With probability at least 1 - δ - ν,

MMD(P_θ̂, P₀) ≤ inf MMD(P_θ, P₀) + √(8 sup k/n) (1 + √(-log δ)) + √(4d² ‖D²k‖∞ log(2d/ν)/n).
"""

from collections.abc import Sequence

import numpy as np

from copula_mmd.errors import NotApplicable, integer_in, number_in
from copula_mmd.families import TauFamily
from copula_mmd.kernels import Kernel, Profile
from copula_mmd.methods import Estimator
from copula_mmd.mmd.embedding import inner_product
from copula_mmd.mmd.tables import tau_series
from copula_mmd.models import Copula
from copula_mmd.numerics import Array

DISTANCE_RESOLUTION = 1e-4
"""The series for MMD² is good to about 10⁻⁸, so a distance below this cannot be told from 0."""


def mmd_bound(
    n: int,
    *,
    d: int = 2,
    kernel: str | Profile = "gaussian",
    scale: str = "uniform",
    gamma: float = 0.25,
    delta: float = 0.025,
    nu: float = 0.025,
) -> float:
    """Return how far the fit's MMD to the truth may exceed the least one in its family.

    The bound holds with probability at least 1 - δ - ν. It needs a kernel that is C² on the closed
    cube, which leaves the Gaussian one on the uniform scale: sup k = 1 and ‖D²k‖∞ = 2/γ².

    Args:
        n: The number of rows.
        d: The number of columns.
        kernel: Only "gaussian" has a bound. Any other raises `NotApplicable`.
        scale: Only "uniform" has a bound.
        gamma: The bandwidth.
        delta: The chance δ that the sampling error exceeds its term.
        nu: The chance ν that the error of the ranks exceeds its term.

    Returns:
        √(8/n) (1 + √(-log δ)) + √(8d² log(2d/ν)/(nγ²)).

    >>> round(mmd_bound(10_000), 3)
    0.592
    """
    k = Kernel.resolve(kernel, scale=scale, gamma=gamma)
    if (k.name, k.scale) != ("gaussian", "uniform"):
        cause = {
            "gaussian": "Φ⁻¹ has unbounded derivatives at 0 and 1",
            "custom": "a custom kernel's derivatives are not known",
        }.get(k.name, f"{k.name} has a cusp where u = v")
        raise NotApplicable(
            f"The bound needs a kernel that is C² on the closed cube, and {cause}. "
            "Use the gaussian kernel on the uniform scale."
        )
    n, d = integer_in("n", n, 1, 10**18), integer_in("d", d, 2, 10**6)
    delta = number_in("delta", delta, 0, 1, ends=False)
    nu = number_in("nu", nu, 0, 1 - delta, ends=False)
    sampling = np.sqrt(8 / n) * (1 + np.sqrt(-np.log(delta)))
    ranking = np.sqrt(4 * d**2 * (2 / k.gamma**2) * np.log(2 * d / nu) / n)
    return float(sampling + ranking)


def distance_to_truth(
    estimator: Estimator, tau: Array, truth: Sequence[tuple[float, Copula | Array]]
) -> tuple[Array, float]:
    """Return MMD(P_τ, P₀) at each τ (R,), and its least value over the family.

    P₀ is a mixture: pairs of a share and a copula or points (m, 2).
    """
    kernel, model = estimator.kernel, estimator.model
    if kernel is None or model.d > 2 or not isinstance(model.family, TauFamily):
        raise NotApplicable("The distance to the truth needs a kernel and one bivariate parameter.")
    parts = [(share, law if isinstance(law, Copula) else law.T) for share, law in truth if share]

    def with_truth(law: Copula | Array) -> float:
        return sum(share * inner_product(law, part, kernel) for share, part in parts)

    series = tau_series(model.family, kernel)
    own = sum(s * with_truth(law) for s, law in parts)
    members = map(model.copula, series.nodes[:, None])
    squares = [inner_product(x, x, kernel) - 2 * with_truth(x) + own for x in members]
    terms = np.array(squares) @ series.from_values
    taus = np.append(model.sign * tau, series.minimiser(terms))
    distances = np.sqrt(np.maximum(series.evaluate(terms, taus), 0))
    least = float(distances[-1])
    return distances[:-1], least if least > DISTANCE_RESOLUTION else 0.0
