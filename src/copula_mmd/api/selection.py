"""`cm.select`: the choice of a family for one data set."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from copula_mmd.api.cautions import warn
from copula_mmd.api.fit import Fit
from copula_mmd.api.request import fit_prepared, given_options
from copula_mmd.data.dataset import prepare
from copula_mmd.data.samples import Samples
from copula_mmd.display.report import Report
from copula_mmd.errors import InputError, choose
from copula_mmd.fits import summaries
from copula_mmd.inference import selection
from copula_mmd.kernels import Kernel, Profile
from copula_mmd.methods import Estimator, Model
from copula_mmd.models import Copula, Gaussian
from copula_mmd.outliers.screened import Screened
from copula_mmd.pace import OnProgress

_TITLES = {"reweighted": "the likelihood of the inliers", "mmd": "MMD", "aic": "AIC"}
_MISFITS = {"reweighted": "misfit", "mmd": "n MMD^2", "aic": "-2 log L"}


@dataclass(frozen=True, eq=False, repr=False)
class Candidate:
    """A family at one rotation, with its score in a `Selection`.

    Attributes:
        misfit: -2 log-likelihood or, by "mmd", the MMD² from the data to the nearest member.
        price: the penalty for its parameters, in the same unit.

    >>> from copula_mmd import Clayton
    >>> best = select(Clayton(3).rvs(300, rng=0), ["clayton", "frank"])[0]
    >>> best.fit.family, best.price
    ('clayton', 4.0)
    """

    estimator: Estimator
    screened: Screened
    misfit: float
    price: float

    @property
    def score(self) -> float:
        """The misfit plus the penalty. The least wins."""
        return self.misfit + self.price

    @cached_property
    def fit(self) -> Fit:
        """What `cm.fit` gives for the family. It is fitted when first asked for."""
        return fit_prepared(self.screened, self.estimator)

    def __repr__(self) -> str:
        name = self.estimator.model.name
        return f"<Candidate {name}: misfit={self.misfit:.6g}, price={self.price:.6g}>"


@dataclass(frozen=True, repr=False)
class Selection:
    """The result of `cm.select`: a sequence of `Candidate`, the best first.

    Attributes:
        candidates: each family, at each rotation that has the winner's sign of dependence.
        criterion: "reweighted", "mmd" or "aic".
        kernel: under "mmd", the kernel by which all were scored.
        set_aside: the number of suspect rows that the scores leave out.

    >>> from copula_mmd import Frank
    >>> selection = select(Frank(8).rvs(500, rng=0), ["gaussian", "frank"])
    >>> [candidate.fit.family for candidate in selection]
    ['frank', 'gaussian']
    """

    candidates: tuple[Candidate, ...]
    criterion: str
    kernel: Kernel | None
    set_aside: int

    @property
    def best(self) -> Fit:
        """The fit of the winner."""
        return self.candidates[0].fit

    def report(self) -> Report:
        best, by_mmd = self.best, self.criterion == "mmd"
        unit, digits = (best.n - self.set_aside, 3) if by_mmd else (1, 1)
        rows = [["family", "tau", "others", _MISFITS[self.criterion], "penalty", "score"]]
        for c in self.candidates:
            others = list(c.fit.parameters.items())[1:]
            shape = " ".join(f"{name}={value:.3g}" for name, value in others)
            scores = (f"{unit * x:z.{digits}f}" for x in (c.misfit, c.price, c.score))
            rows.append(
                [c.fit.result.model.name, f"{c.fit.result.taus.mean():.3f}", shape, *scores]
            )
        notes = [summaries.kernel_note(self.kernel)] if self.kernel else []
        samples = best.result.screened.samples.for_fitting
        if _fits_any_family(samples):
            cause = "of two values" if samples.is_binary else "that move as one"
            notes.append(f"Two columns {cause} cannot tell families apart.")
        if self.set_aside:
            fits = "" if best.result.screened.leaves_out else "; tau uses every row"
            notes.append(f"The scores leave out the suspect rows ({self.set_aside:,}){fits}.")
        d = best.result.model.d
        if self.criterion == "reweighted":
            pairwise = f", summed over the pairs and divided by {d - 1}" if d > 2 else ""
            notes.append(f"The misfit is -2 times a bounded log-likelihood{pairwise}.")
        elif self.criterion == "aic" and d > 2 and samples.is_pairwise:
            rows[0][3] = "misfit"
            notes.append("With ties or gaps, the misfit is -2 times a pairwise log-likelihood.")
        if d > 2:
            means = "tau and MMD^2 are means" if by_mmd else "tau is a mean"
            notes.append(f"{means} over the pairs.")
        return Report(f"Families by {_TITLES[self.criterion]}, the best first", rows, notes)

    def summary(self) -> str:
        """Describe the candidates.

        Returns:
            A table in plain text, with each candidate's τ, misfit, penalty and score.

        >>> from copula_mmd import Frank
        >>> print(select(Frank(8).rvs(500, rng=0), "frank").summary())  # doctest: +ELLIPSIS
        Families by the likelihood of the inliers, the best first
        ...
        """
        return self.report().text()

    def _repr_html_(self) -> str:
        return self.report().html()

    __repr__ = summary

    def __len__(self) -> int:
        return len(self.candidates)

    def __getitem__(self, position: int) -> Candidate:
        return self.candidates[position]

    def __iter__(self) -> Iterator[Candidate]:
        return iter(self.candidates)


def select(
    data: ArrayLike,
    families: Iterable[str | type[Copula]] | None = None,
    *,
    criterion: str | None = None,
    ignore_suspects: bool = False,
    set_aside: str | ArrayLike | None = None,
    weights: ArrayLike | None = None,
    ties: str = "interval",
    serial: bool | None = None,
    kernel: str | Profile | None = None,
    scale: str | None = None,
    gamma: float | None = None,
    alpha: float | None = None,
    nan_policy: str = "raise",
    rank: bool = True,
) -> Selection:
    """Rank copula families by how well they describe the columns of `data`.

    Every rotation competes. Those with the winner's sign of dependence are returned.

    Args:
        data: raw values (n, d), as for `fit`.
        families: names or classes; by default every built-in family that applies.
        criterion: "reweighted", the bounded likelihood of the rows that are no errors; "mmd";
            or "aic". The default is reweighted, but mmd if a kernel option is given.
        ignore_suspects: lets mmd and aic, too, score the families without the suspect rows.
        set_aside, weights, ties, serial, kernel, scale, gamma, alpha, nan_policy, rank:
            as for `fit`.

    Returns:
        A `Selection` of candidates, the best first.

    >>> from copula_mmd.models import Gumbel
    >>> best = select(Gumbel.from_tau(-0.6, rotation=90).rvs(2000, rng=0)).best
    >>> best.family, best.rotation
    ('gumbel', 90)
    """
    options = given_options(kernel=kernel, scale=scale, gamma=gamma, alpha=alpha)
    if criterion is None:
        criterion = "mmd" if options else "reweighted"
    table = prepare(data, nan_policy, rank, ties, weights, serial)
    criterion = choose("criterion", criterion, selection.CRITERIA)
    screened = Screened.of(table, set_aside, by_default=criterion == "reweighted")
    estimators = candidates_for(screened.samples, families, criterion, options)
    result = selection_among(screened, estimators, criterion, options, None, ignore_suspects)
    warn(result.best.warnings)
    return result


def selection_among(
    screened: Screened,
    estimators: list[Estimator],
    criterion: str,
    options: dict[str, Any],
    progress: OnProgress,
    ignore_suspects: bool,
) -> Selection:
    """Score the candidates on a screened table. `options` describe the kernel."""
    kernel = selection.common_kernel(**options) if criterion == "mmd" else None
    scored = replace(screened, leaves_out=True) if ignore_suspects else screened
    set_aside = len(scored.screening.suspects) if scored.leaves_out else 0
    samples, serial = scored.samples.for_fitting, screened.data.serial
    ranking = selection.rank_families([samples], criterion, estimators, kernel, progress, serial)

    best, *others = ranking.order()
    shown = [k for k in others if _may_have(estimators[k].model, ranking.tau.item(best))]
    tables = ranking.misfit, ranking.penalty
    candidates = tuple(
        Candidate(estimators[k], screened, *(x.item(k) for x in tables)) for k in (best, *shown)
    )
    return Selection(candidates, criterion, kernel, set_aside)


def candidates_for(
    samples: Samples,
    families: Iterable[str | type[Copula]] | None,
    criterion: str,
    options: dict[str, Any],
) -> list[Estimator]:
    names = [families] if isinstance(families, str | type) else families
    estimators = selection.candidates(criterion, samples.d, names, **options)
    if _fits_any_family(samples):
        estimators = [x for x in estimators if x.model.family == Gaussian.family] or estimators
    if not estimators:
        raise InputError("families is empty: name some, or pass None for all.")
    return estimators


def _fits_any_family(samples: Samples) -> bool:
    """Return whether every family fits, as with a 2 × 2 table or columns that move as one."""
    return samples.d == 2 and (samples.is_binary or bool(samples.perfect_dependence.any()))


def _may_have(model: Model, tau: float) -> bool:
    """Return whether the model is worth showing beside a winner with this τ."""
    return model.d > 2 or len(model.family.rotations) == 1 or model.sign * tau >= 0
