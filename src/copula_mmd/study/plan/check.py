"""Checks figures, tables and findings against what a plan will record, and supplies defaults."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches

from copula_mmd.errors import InputError, choose
from copula_mmd.study.design import columns
from copula_mmd.study.design.outlier_laws import KIND_PARAMS
from copula_mmd.study.design.procedure import DEFAULT_LEVEL
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.spec.reports import FigureSpec, FindingSpec, TableSpec
from copula_mmd.study.spec.scenario import Scenario
from copula_mmd.study.spec.view import AXES, Between, View, Where, satisfies
from copula_mmd.study.spec.yamlfile import Keys, Mistake, under

MAX_DECLARED = 500
MAX_TABLE_ENTRIES = 5_000

Rows = Sequence[Mapping[str, object]]
"""A row for each estimator in each cell, as from `Plan.rows`."""

_NEEDS = {  # A measure's per-fit column, and what an estimator needs to record that.
    **{x: (x, "that estimand") for x in columns.ERRORS},
    **{x: (x, "an `interval` for that estimand") for x in columns.INTERVAL},
    **dict.fromkeys(("coverage", "length"), ("tau_length", "an `interval`")),
    **{x: (x, f"`measure: {name}`") for name, some in columns.MEASURES.items() for x in some},
    "correct": ("correct", "`family: auto`"),
}


def check_reports(scenario: Scenario, plan: Plan) -> dict[str, Keys]:
    """Refuse, before any job starts, a report that the plan cannot supply.

    Returns the measures that only a user's function can supply, each with the keys that ask for
    it. Whether one did is known only once the fits are made.
    """
    rows, possible = plan.rows(), set(plan.outputs)
    # Any function may turn out to be a test, and then has a level.
    rows += [x | {"level": DEFAULT_LEVEL} for x in rows if x["function"] and not x["level"]]
    for x in plan.procedures:
        if x.function:
            possible.update(columns.errors(x.estimands), columns.intervals(x.estimands))
            possible.update(columns.MEASURES["standard-error"], columns.MEASURES["goodness-of-fit"])
    awaited: dict[str, Keys] = {}
    for kind, views in scenario.views.items():
        if len(views) > MAX_DECLARED:
            raise Mistake([kind], f"there are {len(views):,}; the limit is {MAX_DECLARED}")
        for name, view in views.items():
            with under(kind, name):
                _check_axes(view, rows, scenario.figures or ("bias", "rmse"))
                for measure, key in _check_measures(view, plan, possible):
                    awaited[measure] = (kind, name, key)
    return awaited


def _check_measures(view: View, plan: Plan, possible: set[str]) -> Iterator[tuple[str, str]]:
    """Refuse a measure that nothing records. Yield any that a function may return, with its key."""
    is_per_fit = isinstance(view, FigureSpec) and view.per_fit
    known = sorted(plan.outputs) if is_per_fit else [*columns.STATISTICS, *plan.summaries]
    for measure in view.measures:
        if measure in _NEEDS:
            column, need = _NEEDS[measure]
            if column not in possible:
                raise InputError(f"{measure} needs an estimator with {need}")
        elif measure not in known:
            key = "per" if measure == getattr(view, "per", None) else "y"
            key = "value" if getattr(view, "value", None) else key
            if not plan.functions:
                _need_one_of("measure", measure, known, key)
            yield measure, key
    for estimand in columns.ESTIMANDS:
        if satisfies(estimand, view.where.get("estimand")) and f"{estimand}_error" not in possible:
            advice = "name it under an entry's `estimands`"
            raise InputError(f"no estimator records {estimand}: {advice}")


def _check_axes(view: View, rows: Rows, figures: Collection[str]) -> None:
    """Refuse an axis or a value that a figure, table or finding names and the plan lacks."""
    axes = [*AXES, *_own_axes(rows)]
    sides = {key: getattr(view, key, None) or {} for key in ("of", "against")}
    for key, names in {**view.roles, "where": view.where, "reduce": view.reduce, **sides}.items():
        for name in names:
            _need_one_of("axis", name, axes, key, name)
    kept = choose_rows(view.where, rows, "where")
    if isinstance(view, FigureSpec):
        _need_values(view.position, kept)
        _check_own_words(view, [*axes, "x", "y", "value"], rows)
    elif isinstance(view, TableSpec):
        _need_values(view.axes, kept)
        _check_own_words(view, axes, rows)
        collapsed = {tuple(row.get(axis) for axis in view.reduce) for row in kept}
        results = {(row["cell"], row["estimator"]) for row in kept}
        if (entries := len(results) * len(view.value) // len(collapsed)) > MAX_TABLE_ENTRIES:
            advice = "Choose some with `where`, or collapse an axis with `reduce`."
            raise InputError(f"{entries:,} entries; the limit is {MAX_TABLE_ENTRIES:,}. {advice}")
    elif isinstance(view, FindingSpec):
        for key, side in sides.items():
            choose_rows(side, kept, key)
        _need_values(view.roles["x"], kept)
        if view.x and any(isinstance(row.get(view.x), str) for row in kept):
            raise Mistake(["x"], f"{view.x} is not a number")
        if view.figure:
            _need_one_of("figure", view.figure, figures, "figure")


def _own_axes(rows: Rows) -> list[str]:
    return [name for name in rows[0] if name not in columns.SUMMARY]


def _need_one_of(what: str, name: str, names: Iterable[str], *keys: str) -> None:
    with under(*keys):
        if (meant := choose(what, name, names)) != name:
            raise InputError(f"write {name!r} as {meant!r}")


def _need_values(axes: list[str], rows: Rows) -> None:
    for axis in axes:
        if axis != "estimand" and all(row.get(axis) is None for row in rows):
            raise InputError(f"{axis} does not apply to any of the estimators shown")


def _check_own_words(view: FigureSpec | TableSpec, axes: list[str], rows: Rows) -> None:
    names = [*axes, *view.measures]
    for name, words in view.labels.items():
        if not isinstance(words, str):
            choose_rows({name: [*words]}, rows, "labels")
        elif name not in names:
            nearest = get_close_matches(name.lower(), names, n=1)
            hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
            advice = "A value is renamed under its axis, as in {estimator: {cml: Likelihood}}."
            raise Mistake(["labels"], f"{name!r} is no axis or measure here.{hint} {advice}")


def choose_rows(where: Where, rows: Rows, key: str) -> Rows:
    """Return the rows that meet the `where` under a key. A value that never occurs is a mistake."""
    kept = rows
    for axis, condition in where.items():
        if axis == "estimand":  # The parameters of a user's family are columns too.
            values: set[object] = {x.removeprefix("data_") for x in _own_axes(rows)}
            values.update(columns.ESTIMANDS)
        else:
            values = {row.get(axis) for row in rows}
        for option in condition if isinstance(condition, list) else [condition]:
            if not any(satisfies(value, option) for value in values):
                raise Mistake([key, axis], _absent(axis, option, values))
        if axis != "estimand":  # One row stands for all of them.
            wanted = {value for value in values if satisfies(value, condition)}
            kept = [row for row in kept if row.get(axis) in wanted]
    if not kept:
        raise Mistake([key], "no estimator in any cell meets all of these conditions at once")
    return kept


def _absent(axis: str, option: object, values: Iterable[object]) -> str:
    present = sorted((value for value in values if value is not None), key=str)
    names = [f"{value:.10g}" if isinstance(value, float) else str(value) for value in present]
    if isinstance(option, str) and names:
        try:
            return f"write {option!r} as {choose(axis, option, names)!r}"
        except InputError as unknown:
            return str(unknown)
    wish = f"{option:.10g}" if isinstance(option, float) else option or "null"
    wish = "in that range" if isinstance(option, Between) else wish
    return f"{axis} is never {wish} here. It takes {', '.join(names) or 'no value'}."


def default_figures(rows: Rows) -> dict[str, FigureSpec]:
    """Return bias and RMSE along the longest numeric axis, or else side by side for each name."""
    own = [x for x in _own_axes(rows) if not any(isinstance(row[x], str) for row in rows)]
    numeric = ("epsilon", "n", "tau", "gamma", "d", *columns.SHAPES, *KIND_PARAMS, *own)
    # A value that only follows from a name makes no line: the default γ, the sign of τ at a
    # rotation, or ε = 0 without a contamination.
    names = ("family", "rotation", "contamination", "fitted_family", "scale")
    lines: dict[tuple[object, ...], list[Mapping[str, object]]] = {}
    for row in rows:
        lines.setdefault(tuple(row[name] for name in names), []).append(row)

    def length(axis: str, lines: Iterable[Rows] = lines.values()) -> int:
        return max(len({row[axis] for row in line} - {None}) for line in lines)

    x = max(numeric, key=length)
    if length(x) <= 1:
        named = ("contamination", "family", "rotation")
        x = next((axis for axis in named if length(axis, [rows]) > 1), "estimator")
    log = ["x"] if x in ("n", "gamma") else []
    bias = {"x": x, "y": "bias", "log": log, "reference": 0}
    rmse = {"x": x, "y": "rmse", "log": [*log, "y"]}
    return {"bias": FigureSpec.model_validate(bias), "rmse": FigureSpec.model_validate(rmse)}
