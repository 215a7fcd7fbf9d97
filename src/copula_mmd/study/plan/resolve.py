"""Turns an entry under `estimators` into a procedure for each cell and each combination of axes."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple, Self

from copula_mmd.errors import InputError, NotApplicable, number_in
from copula_mmd.families.rotation import check_shape
from copula_mmd.inference.selection import CRITERIA
from copula_mmd.methods import Estimator, Model
from copula_mmd.methods.model import TAILS
from copula_mmd.study.design import columns
from copula_mmd.study.design import procedure as procedures
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.margin_laws import KNOWN, RANKS, laws_of
from copula_mmd.study.design.procedure import ORACLE, VINE, Label, Procedure, library_method
from copula_mmd.study.design.sources import AnyFamily, RealTable, class_of, using
from copula_mmd.study.files.fingerprint import api_code
from copula_mmd.study.plan.check import choose_rows
from copula_mmd.study.plan.expand import find_families
from copula_mmd.study.plan.naming import axis_values, label_of
from copula_mmd.study.plugins.arguments import ESTIMATOR, Value
from copula_mmd.study.plugins.plugin import Plugin
from copula_mmd.study.spec.fields import combinations
from copula_mmd.study.spec.grids import EstimatorEntry
from copula_mmd.study.spec.yamlfile import Mistake, under

MAX_ESTIMATORS = 2_000
_NEED_A_MODEL = ("distance", "goodness-of-fit")


class _Traits(NamedTuple):
    """What a procedure takes from its cell. Cells with equal traits share their procedures."""

    family: AnyFamily | None
    rotation: int
    d: int
    df: float | None
    has_density: bool
    has_known_margins: bool
    has_few_rows: bool

    @classmethod
    def of(cls, cell: Cell) -> Self:
        is_known = not (isinstance(cell.source, RealTable) or cell.levels)
        df, has_few_rows = cell.parameters.get("df"), cell.n <= cell.d
        return cls(cell.family, cell.rotation, cell.d, df, cell.has_density, is_known, has_few_rows)


def resolve_entry(
    entry: EstimatorEntry, cells: list[Cell], root: Path
) -> dict[Cell, list[tuple[Label, Procedure]]]:
    """Return each cell's labelled procedures. An estimator must apply to at least one cell."""
    if entry.size > MAX_ESTIMATORS:
        raise InputError(f"{entry.size:,} estimators; the limit is {MAX_ESTIMATORS:,}")
    function = None
    if entry.function:
        with under("params"):
            columns.check_names(entry.params)
        with under("function"):
            function = Plugin.find(entry.function, root, ESTIMATOR, entry.params)
    axes = entry.axes | ({"family": find_families(entry.family, root)} if entry.family else {})

    traits = {cell: _Traits.of(cell) for cell in _chosen_cells(entry, cells)}
    labelled: dict[_Traits, list[tuple[Label, Procedure]]] = {x: [] for x in traits.values()}
    for options in combinations(axes):
        for params in combinations(entry.params):
            refusals = []
            for cell, found in labelled.items():
                try:
                    procedure = _Combination(entry, options, params, function, cell).resolved()
                    found.append((label_of(procedure, entry), procedure))
                except NotApplicable as refusal:
                    refusals.append(refusal)
            if len(refusals) == len(labelled):
                asked = ", ".join(f"{key}: {value}" for key, value in (options | params).items())
                raise InputError(f"{{{asked}}} applies to no cell. {refusals[0]}")

    _check_keys_are_used(entry, [x for found in labelled.values() for _, x in found])
    if "distance" in entry.measure and any(x.contamination.is_cellwise for x in traits):
        raise Mistake(["measure"], "the distance needs outliers that are rows, and not cells")
    return {x: labelled[own] for x, own in traits.items()}


def _chosen_cells(entry: EstimatorEntry, cells: list[Cell]) -> list[Cell]:
    if not entry.where:
        return cells
    params = columns.ParamColumns.of(cell.params for cell in cells)
    rows = [params.of_cell(cell.columns, cell.params) for cell in cells]
    for key in entry.where:
        if key not in rows[0]:
            raise Mistake(["where", key], f"the keys of a cell are {', '.join(rows[0])}")
    kept = set(map(id, choose_rows(entry.where, rows, "where")))
    return [cell for cell, row in zip(cells, rows, strict=True) if id(row) in kept]


def _check_keys_are_used(entry: EstimatorEntry, found: list[Procedure]) -> None:
    """Refuse a key of an entry that has no effect on any of its procedures."""
    for key in entry.axes:
        if all(axis_values(x)[key] is None for x in found):
            raise Mistake([key], "none of the estimators in this entry uses this key")
    held = {name for x in found for name, _ in x.held}
    for name in () if entry.function else entry.params:
        if name not in held and name in EstimatorEntry.model_fields:
            raise Mistake(["params", name], f"write {name} as a key of the entry, not under params")
        if name not in held:
            raise Mistake(["params", name], "no family that this entry fits has this parameter")
    for i, estimand in enumerate(entry.estimands):
        if not any(estimand in x.estimands for x in found):
            raise Mistake(["estimands", i], "none of the estimators in this entry estimates this")


class _Combination(NamedTuple):
    """One combination of an entry's axes, in one kind of cell."""

    entry: EstimatorEntry
    options: dict[str, Any]
    params: dict[str, Value]
    function: Plugin | None
    cell: _Traits

    def resolved(self) -> Procedure:
        """Return the procedure with its defaults filled in, or raise NotApplicable."""
        family, measures = self.options.get("family", self.cell.family), self.entry.measure
        if family in ("auto", VINE) and self.cell.has_few_rows:
            raise NotApplicable(f"`family: {family}` needs more rows than columns.")
        if family == "auto":
            found = self._selection()
        elif "divergence" in measures and not self.cell.has_density:
            raise NotApplicable("The divergence needs data with a density: a generator's `logpdf`.")
        elif family == VINE:
            found = self._vine()
        elif "distance" in measures and self.cell.family is None:
            raise NotApplicable("The distance needs data from a family.")
        else:
            with using(family):
                found = self._own(self.function, family) if self.function else self._method(family)
            found = self._with_inference(found)
            self._check_margins(found)
        return found._replace(
            measures=tuple(sorted(set(measures))), serial=self.options.get("serial")
        )

    def _rotation(self, family: AnyFamily | None) -> int:
        """Return the entry's rotation, or else the cell's if the fitted family has that."""
        rotations = class_of(family).family.rotations if family else (0,)
        usual = self.cell.rotation if self.cell.rotation in rotations else 0
        return int(self.options.get("rotation", usual))

    def _set_aside(self, method: str) -> str | None:
        usual = "errors" if method == "reweighted" else None
        return None if method == ORACLE else self.options.get("set_aside", usual)

    def _method(self, family: AnyFamily | None) -> Procedure:
        """Return the procedure of a built-in method that fits one named family."""
        if family is None:
            raise NotApplicable("These data come from no family, so name the family to fit.")
        options, cls = self.options, class_of(family)
        known = {key: options[key] for key in columns.SHAPES if key in options} | self.params
        bounds = cls.family.parameters
        held = {
            name: number_in(name, known[name], *bounds[name]) for name in bounds if name in known
        }
        model = Model.resolve(cls, self._rotation(family), self.cell.d, **held)
        if model.has_matrix and self.cell.has_few_rows:
            raise NotApplicable("A correlation matrix needs more rows than columns.")
        method = options["method"]
        given = {key: options[key] for key in procedures.METHOD_OPTIONS if key in options}
        estimator = Estimator.of(model, library_method(method), **given)
        if "distance" in self.entry.measure:
            procedures.distance_bound(estimator)
        if "divergence" in self.entry.measure and not cls.family.has_density:
            raise NotApplicable(f"The divergence needs a density, which {family} lacks.")

        kernel, solver = estimator.kernel, estimator.solver
        margins = options.get("margins", RANKS) if estimator.method.takes_known_margins else None
        return Procedure(
            method=method,
            fitted_family=family,
            fitted_rotation=model.rotation,
            held=tuple(held.items()),
            scale=kernel.scale if kernel else None,
            gamma=kernel.gamma if kernel else None,
            kernel=kernel.name if kernel else None,
            alpha=kernel.alpha if kernel and kernel.name.startswith("inv") else None,
            solver=solver,
            start=options.get("start", "kendall") if solver in ("descent", "sgd") else None,
            ties=options.get("ties", "interval") if margins in (None, RANKS) else None,
            set_aside=self._set_aside(method),
            margins=margins,
            parameters=tuple(bounds),
            estimands=_estimands(model.family.parameters, self.entry.estimands),
        )

    def _own(self, function: Plugin, family: AnyFamily | None) -> Procedure:
        """Return the procedure that calls a user's function."""
        for measure in _NEED_A_MODEL:
            if measure in self.entry.measure:
                raise InputError(
                    f"the measure {measure} needs a built-in method and a named family"
                )
        if rotation := self._rotation(family):
            if family is None:
                raise NotApplicable("A rotation needs a family.")
            check_shape(class_of(family).family, rotation, self.cell.d)
        df = self.options.get("df", self.cell.df) if function.asks("df") else None
        parameters = class_of(family).family.parameters if family else ()
        tails = [name for name in TAILS if name in self.entry.estimands]
        return Procedure(
            method=self.options.get("method", "function"),
            fitted_family=family,
            fitted_rotation=rotation if rotation or "rotation" in self.options else None,
            held=() if df is None else (("df", df),),
            function=function.given(self.params),
            margins=self.options.get("margins", RANKS),
            estimands=tuple(dict.fromkeys(["tau", *parameters, "theta", *tails])),
        )

    def _with_inference(self, found: Procedure) -> Procedure:
        """Return the procedure with its interval, and the level and resamples if it uses those."""
        interval, resamples = self.options.get("interval"), self.options.get("resamples", 1000)
        level = self.options.get("level", procedures.DEFAULT_LEVEL)
        is_a_test = "goodness-of-fit" in self.entry.measure
        is_resampled = is_a_test or interval in ("bootstrap", "subsampling")
        if is_resampled and (resamples + 1) * (1 - level) < 1 - 1e-9:
            raise Mistake(["resamples"], f"{resamples} resamples are too few for the level {level}")
        is_told = self.function and ("level" in self.options or self.function.asks("level"))
        return found._replace(
            interval=interval,
            level=level if interval or is_a_test or is_told else None,
            resamples=resamples if is_resampled else None,
        )

    def _check_margins(self, found: Procedure) -> None:
        """Refuse what cannot be done with known or fitted margins."""
        if found.margins is None or found.takes_ranks:
            return
        if found.set_aside or "distance" in self.entry.measure:
            raise NotApplicable("set_aside and the distance need `margins: ranks`.")
        if found.margins == KNOWN:
            if not self.cell.has_known_margins:
                raise NotApplicable("The margins of a real table, or of `levels`, are not known.")
            return
        with under("margins"):
            laws_of(found.margins, self.cell.d)
        errors_or_test = {"standard-error", "goodness-of-fit"} & set(self.entry.measure)
        if (found.interval or errors_or_test) and not found.function:
            raise NotApplicable(
                "Built-in intervals, errors and tests do not allow for a fitted law."
            )

    def _vine(self) -> Procedure:
        """Return the procedure of `family: vine`."""
        options, method = self.options, self.options.get("method", "reweighted")
        if method == "joint-mmd":
            raise NotApplicable("A vine is fitted pair by pair, and not by joint-mmd.")
        if "interval" in options or {"standard-error", *_NEED_A_MODEL} & set(self.entry.measure):
            raise NotApplicable("A vine takes no interval, standard error, distance or test here.")
        ties, rule = options.get("ties", "interval"), self._set_aside(method)
        found = Procedure(method, VINE, ties=ties, set_aside=rule, api_code=api_code())
        if method != "mmd":
            return found
        kernel: dict[str, Any] = {key: options.get(key) for key in ("kernel", "gamma", "alpha")}
        return found._replace(scale=options.get("scale", "normal"), **kernel)

    def _selection(self) -> Procedure:
        """Return the procedure of `family: auto`."""
        options = self.options
        if set(self.entry.measure) - {"time"} or "interval" in options:
            raise InputError("intervals and measures need a built-in method and a named family")
        asked = library_method(options.get("method", "mmd"))
        suited = (name for name, method in CRITERIA.items() if method == asked)
        criterion = options.get("criterion", next(suited, "mmd"))
        method = options.get("method", CRITERIA[criterion])
        if library_method(method) != CRITERIA[criterion]:
            raise NotApplicable(
                f"The criterion {criterion} compares fits by {CRITERIA[criterion]}."
            )
        ties, rule = options.get("ties", "interval"), self._set_aside(method)
        api = api_code() if criterion == procedures.USERS_CRITERION else None
        return Procedure(
            method, "auto", criterion=criterion, ties=ties, set_aside=rule, api_code=api
        )


def _estimands(parameters: Collection[str], asked: Collection[str]) -> tuple[str, ...]:
    for name in parameters:
        if name in TAILS or not set(columns.errors([name])).isdisjoint(columns.AVERAGED):
            raise InputError(f"the results need the name {name}: rename that parameter")
    possible = ("tau", *parameters, *TAILS)
    return tuple(name for name in possible if name in asked or name not in columns.ON_REQUEST)
