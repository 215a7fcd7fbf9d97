"""Refuses, before any job starts, a figure, table or finding that its scenario cannot supply."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from copula_mmd.errors import InputError, choose
from copula_mmd.study.design.columns import (
    ERRORS,
    ESTIMANDS,
    INTERVAL,
    MEASURES,
    SHAPES,
    STATISTICS,
    SUMMARY,
    errors,
    intervals,
)
from copula_mmd.study.design.outlier_laws import SETTINGS
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.spec.document import Keys, Mistake, under
from copula_mmd.study.spec.reports import FIGURES, FigureSpec, FindingSpec, TableSpec
from copula_mmd.study.spec.view import AXES, Labels, Span, View, Where, matching, meets, satisfies

MAX_DECLARED = 500
MAX_ENTRIES = 5_000
"""Of one table: some twenty pages."""

Row = Mapping[str, object]
"""One estimator in one cell."""

Views = Mapping[str, Mapping[str, View]]
"""A scenario's figures, tables and findings, under those keys."""


def check(views: Views, rows: Iterable[Row]) -> None:
    rows = list(rows)
    axes = [*AXES, *own_axes(rows)]
    for kind, declared in views.items():
        if len(declared) > MAX_DECLARED:
            raise InputError(f"{kind}: there are {len(declared):,}; the limit is {MAX_DECLARED}")
        for name, view in declared.items():
            with under(kind, name):
                _check_names(view, axes)
            key = f"{kind}.{name}"
            kept = choose_rows(f"{key}.where", view.where, rows)
            if isinstance(view, FigureSpec):
                _need_values(key, view.position, kept)
                _check_labels(key, view.labels, [*axes, *view.measures, "x", "y", "value"], rows)
            if isinstance(view, TableSpec):
                _need_values(key, view.axes, kept)
                _check_labels(key, view.labels, [*axes, *view.measures], rows)
                _check_size(key, view, kept)
            if isinstance(view, FindingSpec):
                _check_finding(key, view, kept)
                if view.figure:
                    with under(kind, name, "figure"):
                        _need_one_of("figure", view.figure, views["figures"] or ("bias", "rmse"))


def own_axes(rows: Iterable[Row]) -> list[str]:
    """The columns that the scenario's plug-ins add."""
    names = dict.fromkeys(name for row in rows for name in row)
    return [name for name in names if name not in SUMMARY]


def _check_names(view: View, axes: list[str]) -> None:
    named: dict[str, Iterable[str]] = {**view.roles, "where": view.where, "reduce": view.reduce}
    if isinstance(view, FindingSpec):
        named |= {"of": view.of or {}, "against": view.against or {}}
    for key, names in named.items():
        for name in names:
            with under(key, name):
                _need_one_of("axis", name, axes)


def _check_labels(key: str, labels: Labels, names: list[str], rows: Sequence[Row]) -> None:
    for name, words in labels.items():
        if isinstance(words, str):
            if name not in names:
                nearest = difflib.get_close_matches(name.lower(), names, n=1)
                hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
                raise InputError(
                    f"{key}.labels: {name!r} is no axis or measure here.{hint} A value is renamed "
                    "under its axis, as in {estimator: {cml: Likelihood}}."
                )
        else:
            choose_rows(f"{key}.labels.{name}", {name: [*words]}, rows)


def _check_size(key: str, table: TableSpec, rows: Sequence[Row]) -> None:
    collapsed = {tuple(row.get(axis) for axis in table.reduce) for row in rows}
    if (entries := len(rows) * len(table.value) // len(collapsed)) > MAX_ENTRIES:
        advice = "Choose some with `where`, or collapse an axis with `reduce`."
        raise InputError(f"{key}: {entries:,} entries; the limit is {MAX_ENTRIES:,}. {advice}")


def _need_one_of(what: str, name: str, names: Iterable[str]) -> None:
    if (meant := choose(what, name, names)) != name:
        raise InputError(f"write {name!r} as {meant!r}")


def _check_finding(key: str, finding: FindingSpec, rows: Sequence[Row]) -> None:
    choose_rows(f"{key}.of", finding.of or {}, rows)
    choose_rows(f"{key}.against", finding.against or {}, rows)
    if finding.x:
        _need_values(key, [finding.x], rows)
        if any(isinstance(row.get(finding.x), str) for row in rows):
            raise InputError(f"{key}.x: {finding.x} is not a number")


def check_recorded(views: Views, plan: Plan, root: Path) -> dict[str, Keys]:
    """Refuse a measure or an estimand that nothing records.

    Returns the per-fit columns that only a function's answers can supply, with the keys that ask.
    """
    needs = {
        **{x: (x, "that estimand") for x in ERRORS},
        **{x: (x, "an `interval` for that estimand") for x in INTERVAL},
        **dict.fromkeys(("coverage", "length"), ("tau_length", "an `interval`")),
        **{x: (x, f"`measure: {name}`") for name, some in MEASURES.items() for x in some},
        "correct": ("correct", "`family: auto`"),
    }
    possible = set(plan.outputs)
    for x in (x for x in plan.procedures if x.function):
        possible.update(errors(x.estimands), intervals(x.estimands), MEASURES["standard-error"])
        possible.update(MEASURES["goodness-of-fit"])
    awaited: dict[str, Keys] = {}
    for kind, declared in views.items():
        for name, view in declared.items():
            is_per_fit = isinstance(view, FigureSpec) and view.per_fit
            known = sorted(plan.outputs) if is_per_fit else [*STATISTICS, *plan.summaries]
            for measure in view.measures:
                if measure in needs:
                    column, lack = needs[measure]
                    if column not in possible:
                        raise Mistake([kind, name], f"{measure} needs an estimator with {lack}")
                elif measure not in known:
                    if not _may_be_returned(measure, known, plan, root):
                        with under(kind, name, _key_of(view, measure)):
                            _need_one_of("measure", measure, known)
                    awaited[measure] = (kind, name, _key_of(view, measure))
            wanted = view.where.get("estimand")
            for estimand in ESTIMANDS:
                if satisfies(estimand, wanted) and f"{estimand}_error" not in possible:
                    advice = "name it under an entry's `estimands`"
                    raise Mistake([kind, name], f"no estimator records {estimand}: {advice}")
    return awaited


def _key_of(view: View, measure: str) -> str:
    return next((x for x in ("per", "value") if measure in (getattr(view, x, None) or ())), "y")


def _may_be_returned(name: str, known: list[str], plan: Plan, root: Path) -> bool:
    """Return whether a function may return this key. What looks like a slip must be in its code."""
    if not difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.75):
        return bool(plan.functions)
    files = (root / file for function in plan.functions for file in function.modules)
    return any(name.encode() in file.read_bytes() for file in files)


def _need_values(key: str, axes: list[str], rows: Sequence[Row]) -> None:
    for axis in axes:
        if axis != "estimand" and all(row.get(axis) is None for row in rows):
            raise InputError(f"{key}: {axis} does not apply to any of the estimators shown")


def choose_rows(key: str, where: Where, rows: Sequence[Row]) -> Sequence[Row]:
    """The rows that meet `where`, each of whose values must occur: else it is a typing error."""
    for axis, condition in where.items():
        taken: set[object] = {row.get(axis) for row in rows}
        if axis == "estimand":  # Those of a user's family are columns too.
            taken = {*ESTIMANDS, *(name.removeprefix("data_") for name in own_axes(rows))}
        for option in condition if isinstance(condition, list) else [condition]:
            if not any(meets(value, option) for value in taken):
                raise InputError(f"{key}: {_absent(axis, option, taken)}")
    # A plan has one row for both estimands.
    described = {axis: condition for axis, condition in where.items() if axis != "estimand"}
    positions = matching(described, lambda axis: [row.get(axis) for row in rows], len(rows))
    kept = [rows[i] for i in positions]
    if not kept:
        raise InputError(f"{key}: no estimator in any cell meets all of these conditions at once")
    return kept


def _absent(axis: str, option: object, taken: Iterable[object]) -> str:
    values = sorted((value for value in taken if value is not None), key=str)
    names = [f"{value:.10g}" if isinstance(value, float) else str(value) for value in values]
    if isinstance(option, str) and names:
        try:
            return f"write {option!r} as {choose(axis, option, names)!r}"
        except InputError as unknown:
            return str(unknown)
    wish = f"{option:.10g}" if isinstance(option, float) else option or "null"
    wish = "in that range" if isinstance(option, Span) else wish
    return f"{axis} is never {wish} here. It takes {', '.join(names) or 'no value'}."


_ORDERED = ("epsilon", "n", "tau", "gamma", "d", *SHAPES, *SETTINGS)
_NAMED = ("contamination", "family", "rotation", "estimator")


def default_figures(rows: Iterable[Row]) -> dict[str, FigureSpec]:
    """Bias and RMSE along the longest numeric axis, or else side by side for each name."""
    rows = list(rows)
    own = [x for x in own_axes(rows) if not any(isinstance(row.get(x), str) for row in rows)]
    length = {axis: _length(rows, axis) for axis in (*_ORDERED, *own, *_NAMED)}
    x = max([*_ORDERED, *own], key=length.__getitem__)
    if length[x] == 1:
        x = next((axis for axis in _NAMED if length[axis] > 1), "estimator")
    log = ["x"] if x in ("n", "gamma") else []
    return FIGURES.validate_python(
        {
            "bias": {"x": x, "y": "bias", "log": log, "reference": 0},
            "rmse": {"x": x, "y": "rmse", "log": [*log, "y"]},
        }
    )


def _length(rows: list[Row], axis: str) -> int:
    """The most values that one line would have. A value that only follows from a name is no
    axis: the default γ, the sign of τ at a rotation, or ε = 0 without a contamination."""
    names = ("family", "rotation", "contamination", "fitted_family", "scale")
    lines: dict[tuple[object, ...], set[object]] = {}
    for row in rows:
        line = () if axis in _NAMED else tuple(row[name] for name in names)
        lines.setdefault(line, set()).add(row.get(axis))
    return max(1, *(len(values - {None}) for values in lines.values()))
