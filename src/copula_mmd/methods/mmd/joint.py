"""The paper's criterion on all d columns at once, which has a closed form for the Gaussian copula.

It suits only data that are close to Gaussian. Heavier tails put more rows near the centre than the
copula does, and the fit answers with correlations that are too strong: see docs/method.md.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from copula_mmd.data.samples import Samples
from copula_mmd.errors import NotApplicable
from copula_mmd.kernels import Kernel
from copula_mmd.methods.correlation import from_taus, minimise_over_correlations, taus_of
from copula_mmd.methods.method import Generators, Method
from copula_mmd.methods.model import Model
from copula_mmd.mmd import closed_form
from copula_mmd.numerics import Array


@dataclass(frozen=True)
class JointMMD(Method):
    name, title, colour = "joint-mmd", "Joint MMD", "#CC79A7"
    settings = ("kernel",)

    kernel: Kernel = NotImplemented

    @classmethod
    def default_gamma(cls, model: Model, scale: str) -> float:
        """Return a γ that grows with d. A smaller wastes data, and a larger admits outliers."""
        return float(round(0.8 * (model.d / 2) ** 0.25, 2))

    def check(self, model: Model) -> None:
        if model.d == 2 or not closed_form.has_closed_form(model.family, self.kernel):
            raise NotApplicable(
                "joint-mmd fits the gaussian family to more than two columns, with the gaussian "
                "kernel on the normal scale."
            )

    def fit(self, samples: Samples, model: Model, start: Array | None, rngs: Generators) -> Array:
        if samples.is_coarse:
            raise NotApplicable(
                'joint-mmd cannot allow for ties. Use mmd, or accept a bias with ties="average".'
            )
        return np.array([self._taus(sample) for sample in samples.each()])

    def _taus(self, sample: Samples) -> Array:
        """Return the taus (P,). Rows with the same gaps share a criterion on their own columns."""
        z, gamma = ndtri(sample.column_uniforms), self.kernel.gamma
        start = from_taus(sample.kendall[0], sample.d, 0.01)
        present = sample.counted[:, 0] >= 0.5
        patterns, pattern_of_row = np.unique(present, axis=1, return_inverse=True)
        terms = []
        for k in np.flatnonzero(patterns.sum(axis=0) >= 2):
            block, rows = np.ix_(patterns[:, k], patterns[:, k]), pattern_of_row.ravel() == k
            shares = sample.shares[0, rows]
            # L shrinks geometrically with d, so the optimiser's tolerances need it in units of A.
            weight = shares.sum() / closed_form.inner_product(start[block], start[block], gamma)
            terms.append((block, z[patterns[:, k]][:, rows], shares / shares.sum(), weight))

        def objective(correlation: Array) -> tuple[float, Array]:
            total, slopes = 0.0, np.zeros(correlation.shape)
            for block, scores, shares, weight in terms:
                value, gradient = closed_form.criterion(correlation[block], scores, shares, gamma)
                total += weight * value
                slopes[block] += weight * gradient
            return total, slopes

        return taus_of(minimise_over_correlations(objective, start))

    def influences(self, samples: Samples, model: Model, x: Array) -> Iterator[Array]:
        """Yield nothing, so that the errors come from refits: the Hessian has d⁴/4 entries."""
        return iter(())
