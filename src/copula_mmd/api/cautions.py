"""A fit's warnings: of data that the model cannot describe, or that cannot identify it."""

import warnings
from collections.abc import Hashable, Sequence

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.inference.discrepancy import fitted_loss, pair_kernel
from copula_mmd.methods import Estimates, Estimator, Model
from copula_mmd.methods.unidentified import extremes
from copula_mmd.outliers.screened import Screened

_MOST_NAMED = 3
_NEAR_ZERO = 0.01
"""The solvers descent and sgd stop a little short of the boundary that they are pushed against."""
_CLEARLY_NEGATIVE = 4
"""Standard errors of Spearman's rho, under independence."""


class CopulaWarning(UserWarning):
    """A warning that the fit was made, but the model does not suit the data.

    >>> import warnings, copula_mmd as cm
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     fit = cm.fit(cm.Gaussian(-0.5).rvs(200, rng=0), "gumbel")
    >>> caught[0].category.__name__, fit.warnings[0][:33]
    ('CopulaWarning', 'The data have negative dependence')
    """


def warn(messages: tuple[str, ...]) -> None:
    """Raise warnings against the line that called the public function."""
    for message in messages:
        warnings.warn(message, CopulaWarning, stacklevel=3)


def cautions(screened: Screened, estimates: Estimates) -> tuple[str, ...]:
    """Return the text of each warning about a fit."""
    samples, columns, model = screened.samples.for_fitting, screened.data.columns, estimates.model
    sign = _wrong_sign(samples, estimates) or _negative_pair(samples, columns, model)
    ties = _undecided(samples, columns, model) if samples.is_coarse else None
    return (*screened.data.warnings, *filter(None, [sign, ties, _too_few_rows(samples, model)]))


def _too_few_rows(samples: Samples, model: Model) -> str | None:
    if not model.has_matrix or samples.n > samples.d:
        return None
    return (
        f"{samples.n} rows cannot determine the {model.family.name} copula's correlation matrix of "
        f"{samples.d} columns. Use more rows than columns, or a family with one parameter."
    )


def _wrong_sign(samples: Samples, estimates: Estimates) -> str | None:
    """Return a warning that names the model to use, if the data's dependence has the other sign."""
    model = estimates.model
    if not model.is_one_sided or abs(estimates.tau[0, 0]) > _NEAR_ZERO:
        return None
    kendall = float(samples.kendall.mean())
    if kendall * model.sign >= 0:
        return None
    if model.d > 2:
        advice = "Above two dimensions, use the gaussian or the student family."
    else:
        opposite = (90, 270) if kendall < 0 else (0, 180)
        better, other = sorted(opposite, key=lambda rotation: _loss(samples, model, rotation))
        advice = f"Use rotation={better}, which fits them better than rotation={other}."
    return (
        f"The data have {'negative' if kendall < 0 else 'positive'} dependence (Kendall's tau is "
        f"{kendall:.3f}), which the {model.family.name} copula at rotation {model.rotation} cannot "
        f"have. {advice}"
    )


def _loss(samples: Samples, model: Model, rotation: int) -> float:
    estimator = Estimator.of(Model(model.family, rotation, 2))
    return float(fitted_loss(samples, estimator.fit(samples), pair_kernel(estimator))[0])


def _negative_pair(samples: Samples, columns: Sequence[Hashable], model: Model) -> str | None:
    """Return a warning if one τ for all pairs hides a pair of clearly negative dependence."""
    if model.d == 2 or model.has_matrix or not model.family.parameters:
        return None
    spearman = np.corrcoef(samples.ranks[:, 0])
    i, j = divmod(int(spearman.argmin()), model.d)
    if spearman[i, j] * np.sqrt(samples.n - 1) > -_CLEARLY_NEGATIVE:
        return None
    return (
        f"Columns {columns[i]!r} and {columns[j]!r} have negative dependence (Spearman's "
        f"rho is {spearman[i, j]:.3f}), but the {model.family.name} copula gives all pairs one "
        "tau, which cannot be negative. Use the gaussian or the student family."
    )


def _undecided(samples: Samples, columns: Sequence[Hashable], model: Model) -> str | None:
    """Return a warning if ties leave τ, or the other parameters, unidentified."""
    pairs = [samples.pairs[found.position] for found in extremes(samples)]
    if pairs and model.family.parameters:
        named = [f"{columns[i]!r} and {columns[j]!r}" for i, j in pairs[:_MOST_NAMED]]
        more = f", and {len(pairs) - _MOST_NAMED} more" if len(pairs) > _MOST_NAMED else ""
        return (
            f"tau cannot be identified for columns {'; '.join(named)}{more}: they are so tied that "
            "no two rows contradict perfect dependence. The data only bound it: see the interval."
        )
    if len(model.family.parameters) > 1 and samples.is_binary:
        return (
            f"The {model.family.name} copula's parameters cannot be identified from columns of two "
            "values, which give one number for each pair. Use a family with one parameter."
        )
    return None
