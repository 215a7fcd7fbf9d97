"""P(X ≤ b) for a normal or Student vector, with a relative error that stays small in the tail.

X = LZ/S, with Z standard normal and νS² chi-squared. Each Zₖ is drawn in turn below the limit that
the earlier ones leave it (Genz, 1992), from a normal law whose mean is shifted to where the
probability lies (Botev, 2017). S is shrunk likewise. The draws are seeded Sobol points.
"""

import numpy as np
from scipy.special import erfcx, gammaincinv, log_ndtr, logsumexp, ndtri_exp, softmax

from copula_mmd.numerics import Array, inside

_DRAWS = 2**15
_PILOT_DRAWS = 2**10
# A normal variable never passes this, and its square is safe.
_FAR = 1e8


def orthant_probabilities(limits: Array, correlation: Array, df: float) -> Array:
    """Return the probability below each row of `limits` (m, d). The normal law has df = ∞."""
    from scipy.stats import qmc  # Slow to import, and seldom needed.

    uniforms = inside(qmc.Sobol(len(correlation) + 1, rng=0).random(_DRAWS).T)
    log_w = np.log(uniforms[1:])
    radii = np.sqrt(2 * gammaincinv(df / 2, uniforms[0]) / df) if df < np.inf else None
    log_probabilities = []
    for row in limits:
        order = np.argsort(row)  # The tightest limit first leaves the least to chance.
        b, root = row[order], np.linalg.cholesky(correlation[np.ix_(order, order)])
        if radii is None:
            terms = _normal_terms(b, np.ones(1), root, log_w)
        else:
            terms = _student_terms(b, radii, df, root, log_w)
        log_probabilities.append(logsumexp(terms) - np.log(_DRAWS))
    return np.asarray(np.exp(log_probabilities))


def _normal_terms(b: Array, radii: Array, root: Array, log_w: Array) -> Array:
    """Return, for each draw, the log of an unbiased estimate of P(LZ ≤ b · radius)."""
    unit, b = root / np.diag(root)[:, None], np.clip(b, -_FAR, _FAR) / np.diag(root)
    shifts = _shifts(b * np.median(radii), unit)
    z, terms = np.zeros_like(log_w), np.zeros(log_w.shape[1])
    for k, shift in enumerate(shifts):
        log_mass = log_ndtr(b[k] * radii - unit[k, :k] @ z[:k] - shift)
        z[k] = shift + ndtri_exp(log_w[k] + log_mass)
        terms += log_mass + shift * (shift / 2 - z[k])
    return terms


def _shifts(b: Array, unit: Array) -> Array:
    """Return the minimax shifts (L' - I)m, where mₖ = E[Z | Z ≤ tₖ] at t = b - (LL' - I)m."""
    from scipy.optimize import root

    identity = np.eye(len(b))
    coupling = unit @ unit.T - identity

    def residual_and_jacobian(m: Array) -> tuple[Array, Array]:
        t = np.minimum(b - coupling @ m, 30)
        hazard = np.sqrt(2 / np.pi) / erfcx(-t / np.sqrt(2))
        return m + hazard, identity + np.clip(hazard * (t + hazard), 0, 1)[:, None] * coupling

    means = root(residual_and_jacobian, np.zeros(len(b)), jac=True, method="lm").x
    return np.asarray((unit.T - identity) @ means)


def _student_terms(b: Array, radii: Array, df: float, root: Array, log_w: Array) -> Array:
    """Return, for each draw, the log of an unbiased estimate of P(LZ ≤ bS)."""

    def terms(shrink: float, count: int) -> Array:
        log_ratio = df * (np.log(shrink) + (1 - shrink**2) * radii[:count] ** 2 / 2)
        normal = _normal_terms(b * shrink, radii[:count], root, log_w[:, :count])
        return np.asarray(log_ratio + normal)

    # S is drawn `shrink` times its usual size. Pilots match that to the mean of S² in the orthant.
    shrink = 1 / np.hypot(1, min(b[0], 0) / np.sqrt(df))
    squares = radii[:_PILOT_DRAWS] ** 2
    for _ in range(4):
        shrink *= np.sqrt(softmax(terms(shrink, _PILOT_DRAWS)) @ squares / squares.mean())
    return terms(shrink, _DRAWS)
