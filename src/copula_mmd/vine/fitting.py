"""The options of a vine's fit, and the rule by which `cm.fit(data)` considers one."""

import re
from collections.abc import Iterable
from functools import partial
from typing import Any

from copula_mmd.data.dataset import Dataset
from copula_mmd.errors import InputError, choose, integer_in
from copula_mmd.families.family import MAX_DIMENSION
from copula_mmd.inference import selection
from copula_mmd.methods import Estimates, Estimator
from copula_mmd.models import Copula, Nonparametric, copula_class
from copula_mmd.outliers.screened import Screened
from copula_mmd.pace import OnProgress
from copula_mmd.vine.edge_data import EdgeData
from copula_mmd.vine.export import SHARED
from copula_mmd.vine.growth import CRITERION_OF_METHOD, Growth, PairControls
from copula_mmd.vine.likelihood import VuongTest, gain_over
from copula_mmd.vine.result import VineResult

Families = Iterable[str | type[Copula]] | None

NONPARAMETRIC = "nonparametric"
FOR_WEAK_PAIRS = ("independence", "gaussian", "student", "frank", "clayton", "gumbel")
MAX_CELLS = 5 * 10**6
TRIAL_PAIRS = 45
"""`cm.fit(data)` tries as many trees as fit in so many pairs, but at least one."""


class GrowingVine:
    """A vine for a screened table. Its first trees can be tested before the rest are grown.

    `options` describe the kernel.
    """

    def __init__(
        self,
        screened: Screened,
        method: str | None,
        options: dict[str, Any],
        families: Families = None,
    ) -> None:
        data, self._screened, self._d = screened.data, screened, screened.samples.d
        method = choose("method for a vine", method or "reweighted", CRITERION_OF_METHOD)
        if not self.applies(data, method):
            raise InputError(
                f"A vine takes at most {MAX_CELLS:,} cells, not {data.n:,} rows of {self._d} "
                "columns."
            )
        controls = _controls(data, method, options, families)
        self._growth = Growth(EdgeData(screened.samples, method), controls)

    @staticmethod
    def applies(data: Dataset, method: str) -> bool:
        return method in CRITERION_OF_METHOD and data.n * data.samples.d <= MAX_CELLS

    def against(self, rival: Estimates, progress: OnProgress) -> VuongTest:
        """Grow the first trees, and test them against the fit of one family."""
        rows, d = self._growth.rows, self._d
        trees = d - 1 if d * (d - 1) // 2 <= TRIAL_PAIRS else max(TRIAL_PAIRS // (d - 1), 1)
        vine = self._growth.vine(trees, progress)
        if rows.method == "mmd":  # It sets nothing aside, but outliers must not decide the test.
            rows = EdgeData(self._screened.screening.rest, "reweighted")
        return VuongTest(trees, *gain_over(rows, vine, rival))

    def finished(self, progress: OnProgress, truncation: int | None = None) -> VineResult:
        growth, most_trees = self._growth, self._d if truncation is None else truncation
        vine = growth.vine(integer_in("truncation", most_trees, 1, MAX_DIMENSION), progress)
        return VineResult(vine, self._screened, growth.rows, growth.controls)


def is_nonparametric(family: object) -> bool:
    name = re.sub(r"[\W_]", "", family.lower()) if isinstance(family, str) else None
    return name == NONPARAMETRIC or family is Nonparametric


def _controls(
    data: Dataset, method: str, options: dict[str, Any], families: Families
) -> PairControls:
    allows_nonparametric = method == "reweighted"
    if families is None:
        classes = [copula_class(name) for name in SHARED]
        if method in ("itau", "irho"):
            classes = [cls for cls in classes if len(cls.family.parameters) == 1]
    else:
        listed = [families] if isinstance(families, str | type) else list(families)
        classes = [copula_class(family) for family in listed if not is_nonparametric(family)]
        allows_nonparametric = len(classes) < len(listed)
    if not (classes or allows_nonparametric):
        raise InputError("families is empty: name some, or pass None for the default.")
    for cls in classes:
        if not cls.family.has_density:
            raise InputError(f"A vine's pairs need a density, and {cls.family.name} has none.")
        Estimator.resolve(cls, method=method, **options)  # Raises if the method cannot fit it.
    criterion = CRITERION_OF_METHOD[method]
    candidates = selection.candidates(
        criterion, 2, [*classes, "independence"] if classes else [], **options
    )
    kernel = selection.common_kernel(**options) if criterion == "mmd" else None
    estimator_of = partial(Estimator.of, method=method, **options)
    few = [x for x in candidates if families is not None or x.model.family.name in FOR_WEAK_PAIRS]
    ranked_by = selection.BY_DENSITY if method == "reweighted" else criterion
    return PairControls(
        candidates=candidates,
        for_weak_pairs=few,
        criterion=ranked_by,
        kernel=kernel,
        estimator_of=estimator_of,
        serial=data.serial,
        must_export=families is None,
        allows_nonparametric=allows_nonparametric,
        pair_count=len(data.samples.pairs),
    )
