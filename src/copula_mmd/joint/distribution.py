"""The class `Joint`: a copula with margins, which answers in the data's units."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from copula_mmd.errors import (
    NotApplicable,
    choose,
    integer_in,
    number_in,
    random_generator,
    real_array,
)
from copula_mmd.fits.interval import Interval
from copula_mmd.fits.result import Result, seeded_generator
from copula_mmd.joint import bootstrap, questions
from copula_mmd.joint.fitting import JointFitter
from copula_mmd.joint.margin import Margin
from copula_mmd.joint.questions import ByColumn, Given, Questions
from copula_mmd.models import Copula
from copula_mmd.models.conditional import Dependence, dependence_of
from copula_mmd.models.conditional.dependence import DRAWS
from copula_mmd.models.normal_scores import Estimate
from copula_mmd.numerics import Array, Seed
from copula_mmd.pace import OnProgress
from copula_mmd.vine import Vine

MAX_VALUES_IN_UNITS = 10**8


@dataclass(frozen=True, eq=False, repr=False)
class Joint:
    """A copula with a margin for each column. It comes from `Fit.joint` or `Joint.from_json`.

    >>> import copula_mmd as cm
    >>> u = cm.Gumbel(2).rvs(1000, rng=0)
    >>> joint = cm.fit({"rain": 50 * u[:, 0], "flow": 10 * u[:, 1]}, "gumbel").joint()
    >>> round(joint.probability(above={"flow": 7}, given={"rain": (25, None)}), 1)
    0.5
    """

    copula: Copula
    """The copula of the columns."""
    _margins: tuple[Margin, ...]
    _is_frame: bool
    _fitter: JointFitter | None = None

    @property
    def columns(self) -> tuple[Hashable, ...]:
        """The names of the columns, or their positions if they have no names."""
        return self.copula.columns

    @property
    def margins(self) -> dict[Hashable, Margin]:
        """Each column's law, with `cdf`, `sf`, `ppf` and `isf`."""
        return dict(zip(self.columns, self._margins, strict=True))

    @cached_property
    def _dependence(self) -> Dependence:
        copula = self.copula
        return copula.dependence if isinstance(copula, Vine) else dependence_of(copula)

    @property
    def _questions(self) -> Questions:
        return Questions(self.columns, self._margins)

    def rvs(self, n: int, *, rng: Seed = None, given: ByColumn = None) -> Any:
        """Draw rows in the data's units.

        Args:
            n: the number of rows.
            rng: a seed or a NumPy generator.
            given: a value or a range by column, as in `probability`.

        Returns:
            A DataFrame if the columns have names, and else an array (n, d).

        >>> import copula_mmd as cm
        >>> joint = cm.fit(10 * cm.Gumbel(2).rvs(1000, rng=0), "gumbel").joint()
        >>> joint.rvs(3, rng=0, given={0: 9.0})[:, 0].tolist()
        [9.0, 9.0, 9.0]
        """
        n = integer_in("The sample size", n, 0, MAX_VALUES_IN_UNITS // len(self.columns))
        known = self._questions.given(given)
        scores = self._dependence.sample(n, random_generator(rng), known.condition)
        x = np.column_stack([self._values(j, z, known) for j, z in enumerate(scores)])
        if not self._is_frame:
            return x
        import pandas as pd

        return pd.DataFrame(x, columns=pd.Index(self.columns))

    def _values(self, j: int, z: Array, given: Given) -> Array:
        if j in given.values:
            return np.full(z.shape, given.values[j])
        low, high = given.ranges.get(j, (-np.inf, np.inf))
        return np.asarray(np.clip(self._margins[j].value(z), low, high))

    def probability(
        self,
        *,
        above: ByColumn = None,
        below: ByColumn = None,
        given: ByColumn = None,
        kind: str = "and",
    ) -> Estimate:
        """Return the probability that a row meets some limits.

        Args:
            above: a limit x by column, for X > x.
            below: a limit x by column, for X ≤ x.
            given: the condition. For each of some columns it holds a value, or a range (low, high)
                for low < X ≤ high, with None for an open end.
            kind: "and" for all of the limits, or "or" for at least one.

        Returns:
            A float with a `standard_error`, which is 0 unless it took Monte Carlo draws.

        >>> import copula_mmd as cm
        >>> joint = cm.fit(10 * cm.Gumbel(2).rvs(1000, rng=0), "gumbel").joint()
        >>> round(joint.probability(above={0: 5, 1: 5}, kind="or"), 1)
        0.6
        """
        is_all = choose("kind", kind, ("and", "or")) == "and"
        known = self._questions.given(given)
        limits, facts = self._questions.limits(above, below, known)
        whole = self._dependence.chance_given(known.condition)
        if is_all and not all(facts):
            return Estimate(0.0)
        if not is_all and any(facts):
            return Estimate(1.0)
        if is_all:
            parts = [self._dependence.chance(questions.all_of(limits, known.condition))]
        else:
            # The errors of m terms average out, so each needs about 1/√m of the draws.
            halvings = min(len(limits).bit_length() // 2, 3)
            draws = DRAWS // 2**halvings
            events = enumerate(questions.any_of(limits, known.condition))
            parts = [self._dependence.chance(event, draws, seed) for seed, event in events]
        chance = min(sum(parts) / whole, 1.0)
        # Both ends of the ratio share their draws, so their errors add at worst.
        error = np.hypot.reduce([part.standard_error for part in parts], initial=0.0)
        return Estimate(chance, (error + chance * whole.standard_error) / whole)

    def return_period(
        self,
        *,
        above: ByColumn = None,
        below: ByColumn = None,
        given: ByColumn = None,
        kind: str = "and",
        rows_per_year: float = 1.0,
    ) -> Estimate:
        """Return the mean time between rows that meet some limits.

        Args:
            above, below, given, kind: as in `probability`.
            rows_per_year: 365.25 for daily rows, or the mean number of events in a year.

        Returns:
            The years 1/(`rows_per_year` · probability), as a float with a `standard_error`.

        >>> import copula_mmd as cm
        >>> joint = cm.fit(10 * cm.Gumbel(2).rvs(1000, rng=0), "gumbel").joint()
        >>> round(joint.return_period(above={0: joint.quantile(0, 0.98)}))
        50
        """
        rate = number_in("rows_per_year", rows_per_year, 0, np.inf, ends=False)
        chance = self.probability(above=above, below=below, given=given, kind=kind)
        if rate * chance == 0:
            return Estimate(np.inf, np.inf if chance.standard_error else 0.0)
        years = 1 / (rate * chance)
        return Estimate(years, years * (chance.standard_error / chance))

    def quantile(self, column: Hashable, q: ArrayLike, *, given: ByColumn = None) -> Any:
        """Return the least x with P(column ≤ x | given) ≥ q.

        Args:
            column: the column's name or position.
            q: a probability strictly between 0 and 1, or an array of them.
            given: a value or a range by column, as in `probability`.

        Returns:
            A float, or an array of the shape of `q`.

        >>> import copula_mmd as cm
        >>> joint = cm.fit(10 * cm.Gumbel(2).rvs(1000, rng=0), "gumbel").joint()
        >>> round(joint.quantile(1, 0.5, given={0: 9.9}))
        10
        """
        j = questions.position(self.columns, column)
        known = self._questions.given(given)
        chances = real_array(q, "q must be numbers")
        for chance in chances.flat:
            number_in("q", chance, 0, 1, ends=False)
        scores = ndtri(chances.ravel())
        if j not in known.values:
            scores = np.array([self._dependence.quantile(j, z, known.condition) for z in scores])
        x = self._values(j, scores, known).reshape(chances.shape)
        return x if x.ndim else float(x)

    def confidence_interval(
        self,
        function: Callable[["Joint"], Any],
        level: float = 0.95,
        *,
        resamples: int = 200,
        rng: Seed = None,
        progress: OnProgress = None,
    ) -> Interval:
        """Return a bootstrap percentile interval for a function of the joint model.

        Each resample refits the copula and the margins, and draws the tails of default margins from
        their posterior. A time series is resampled in blocks.

        Args:
            function: takes a `Joint`, and returns a number, an array or a pandas object.
            level: the confidence level, between 0 and 1.
            resamples: the number of refits.
            rng: the seed of the resamples. None is a fixed seed.
            progress: a function that is called with (done, total) as the work goes on.

        Returns:
            An `Interval` whose ends have the shape of the function's value.

        >>> import copula_mmd as cm
        >>> joint = cm.fit(10 * cm.Gumbel(2).rvs(1000, rng=0), "gumbel").joint()
        >>> low, high = joint.confidence_interval(lambda j: j.quantile(0, 0.5), resamples=50)
        >>> 4 < low < high < 6
        True
        """
        if (fitter := self._fitter) is None:
            raise NotApplicable(
                "An interval needs the data, which a loaded or resampled joint model lacks. "
                "Fit the data again, and call `joint()`."
            )

        def refitted(count: int) -> Iterator["Joint | None"]:
            for parts in fitter.resamples(count, seeded_generator(rng)):
                yield Joint(*parts, self._is_frame) if parts else None

        serial = fitter.result.dataset.serial
        return bootstrap.interval(self, refitted, function, level, resamples, serial, progress)

    def to_json(self) -> str:
        """Save the joint model. A default margin holds up to about 4,000 of its column's values.

        Returns:
            The JSON text that `Joint.from_json` loads.

        >>> import copula_mmd as cm
        >>> joint = cm.fit(10 * cm.Gumbel(2).rvs(1000, rng=0), "gumbel").joint()
        >>> joint.to_json()[:35]
        '{"format": "copula-mmd joint model"'
        """
        from copula_mmd.joint.saving import dumps  # Only saving and loading need pydantic.

        return dumps(self.copula, self._margins, self._is_frame)

    @classmethod
    def from_json(cls, text: str | bytes, *, family: type[Copula] | None = None) -> Self:
        """Load a saved joint model.

        Args:
            text: what `to_json` returned, or what `copula-mmd fit --joint` wrote.
            family: the class of a family of your own, since code is never saved.

        Returns:
            A `Joint` that gives the same answers. It has no rows, and so no intervals.

        >>> import copula_mmd as cm
        >>> joint = cm.fit(10 * cm.Gumbel(2).rvs(1000, rng=0), "gumbel").joint()
        >>> cm.Joint.from_json(joint.to_json()).quantile(0, 0.99) == joint.quantile(0, 0.99)
        True
        """
        from copula_mmd.joint.saving import loads

        return cls(*loads(text, family))

    def __repr__(self) -> str:
        copula = self.copula
        is_short = copula.d == 2 or isinstance(copula, Vine)
        name = repr(copula) if is_short else f"the {copula.family.name} copula"
        margins = (f"  {column}: {margin!r}" for column, margin in self.margins.items())
        return "\n".join([f"Joint model of {name}", *margins])


def joint_of(result: Result, margins: ByColumn, bounds: ByColumn) -> Joint:
    """Return the joint model of a fit, from the arguments of `Fit.joint`."""
    fitter = JointFitter(result, margins, bounds)
    has_names = result.description.columns != tuple(range(result.copula.d))
    if not result.has_data:
        return Joint(result.copula, fitter.margins(), has_names)
    is_frame = has_names or result.dataset.index is not None
    return Joint(result.copula, fitter.margins(), is_frame, fitter)
