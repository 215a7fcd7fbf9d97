"""Describes a scenario for a paper.

The parts are the aims, data, estimands, methods and performance measures (ADEMP). They follow the
plan and not the text of the YAML, so every default is stated. Only the results can tell what a
user's function returns, so the estimands and the measures are those that the summary holds.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.columns import PAIRED, STATISTICS, measures_among
from copula_mmd.study.design.procedure import ORACLE, Label, Procedure, library_method
from copula_mmd.study.design.sources import Generated, Member, OwnFamily, RealTable, family_title
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.files.storage import write_bytes
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.plugins.arguments import written
from copula_mmd.study.report import vocabulary
from copula_mmd.study.report.footnotes import failed_fits
from copula_mmd.study.report.markup import latex, plain_markdown, stand_ins
from copula_mmd.study.report.rows import read_summary
from copula_mmd.study.report.wording import Wording
from copula_mmd.study.spec.scenario import Brief

_METHODS = {
    "mmd": "minimum maximum mean discrepancy",
    "joint-mmd": "minimum maximum mean discrepancy of all columns at once",
    "cml": "maximum likelihood",
    "itau": "inversion of Kendall’s τ",
    "irho": "inversion of Spearman’s ρ",
    "reweighted": "a bounded likelihood, checked against the MMD fit",
}
_MEASURES = {
    "bias": "the mean error",
    "mse": "the mean squared error",
    "rmse": "the root of the mean squared error",
    "sd": "the standard deviation of the errors",
    "median_bias": "the median error",
    "mad": "the median absolute deviation of the errors from their median",
    "relative_bias": "the mean error over the true value",
    "coverage": "the share of intervals that hold the true value",
    "rejected": "the share of p-values at or below 1 − level, or 0.05 if no level is stated",
    "seconds": "the mean time of a fit, which depends on the machine",
}
_SYMBOLS = {"corner_width": "corner width"}
_USUAL = {
    "rotation": 0,
    "fitted_rotation": 0,
    "outlier_count": "fixed",
    "outlier_columns": "all",
    "ties": "interval",
}
"""Values that go without saying."""


class Topic(NamedTuple):
    """One part of a description: a paragraph, and a list under it."""

    heading: str
    text: str
    items: tuple[str, ...] = ()


class Named(NamedTuple):
    """A family, a contamination or an estimator, with its own settings."""

    name: str
    settings: tuple[tuple[str, Any], ...]

    @classmethod
    def of(cls, name: str, settings: Mapping[str, Any]) -> "Named":
        return cls(name, tuple(_said(settings).items()))


def describe(plan: Plan, aim: str, summary: pd.DataFrame) -> list[Topic]:
    """Return the five parts of a scenario's description."""
    return [
        Topic("Aims", aim or "None is stated."),
        _data(plan),
        _estimands(summary),
        _methods(plan, summary),
        _measures(plan, summary),
    ]


def _data(plan: Plan) -> Topic:
    cells = "1 cell" if len(plan.cells) == 1 else f"{len(plan.cells):,} cells"
    text = (
        f"The design has {cells} of {plan.replicates:,} data sets, "
        f"drawn with seed {plan.seed}. A data set has n rows and d columns."
    )
    if any(cell.epsilon for cell in plan.cells):
        text += " A share ε of the rows, or of all values if cellwise, is replaced by outliers."
    if any(len(set(cell.pair_taus)) > 1 for cell in plan.cells if cell.tau is not None):
        text += " Where τ differs between pairs of columns, its mean is given."
    if any(cell.margins for cell in plan.cells):
        text += " Margins are laws of SciPy with their shapes, and are applied last."
    if any(isinstance(cell.source, RealTable) for cell in plan.cells):
        text += " A table's τ is that of all its complete rows."
    if shared := next(iter(plan.cells)).shared:
        names = ", ".join(map(vocabulary.symbol, shared))
        text += f" Cells that differ only in {names} start from the same random numbers."
    grids = _grids(map(_axes_of, plan.cells))
    return Topic("Data", f"{text} Each line has all its combinations.", tuple(map(_line, grids)))


def _axes_of(cell: Cell) -> dict[str, Any]:
    """Return the settings of a cell that are worth stating."""
    source, outliers = cell.source, cell.contamination
    settings = {name: x for (owner, name), x in cell.params.items() if owner == "data"}
    settings.pop("margins", None)
    strength = {"tau": cell.tau, "theta": cell.parameters.get("theta")}
    if isinstance(source, Member):
        name = f"{family_title(str(cell.family))} copula"
        name += f", defined by {cell.family}" if isinstance(cell.family, OwnFamily) else ""
        settings = {"rotation": cell.rotation, **cell.parameters}
        settings.pop("theta", None)
        for values in (settings, strength):
            values.pop(cell.derived or "", None)
    else:
        how = "by the function" if isinstance(source, Generated) else "with replacement from"
        name = f"{source.given_name or 'Rows'}, drawn {how} {source}"

    kind = outliers.spelling if outliers.given_name else None
    own = (
        {"kind": kind, "corner_width": outliers.width}
        | dict(outliers.kind_params)
        | outliers.params
    )
    contaminated = {
        "contamination": Named.of(f"{outliers.title} outliers", own),
        **{axis: cell.columns[axis] for axis in ("epsilon", "outlier_count", "outlier_columns")},
    }
    return _said(
        {"source": Named.of(name, settings), **strength, "n": cell.n, "d": cell.d}
        | (
            {"contamination": Named("no outliers", ())}
            if outliers.spelling == "none"
            else contaminated
        )
        | {"levels": cell.levels, "margins": cell.margins}
    )


def _estimands(summary: pd.DataFrame) -> Topic:
    estimands = summary.loc[summary["bias"].notna(), "estimand"].unique()
    if not len(estimands):
        return Topic("Estimands", "None: no method gives an estimate whose true value is known.")
    text = "These are properties of the law of the clean rows."
    if any(name not in ("tau", "lower_tail", "upper_tail") for name in estimands):
        text += " A parameter has no error where another family than the true one is fitted."
    if summary["d"].max() > 2:
        text += " Errors are averaged over the pairs of columns."
    names = (
        vocabulary.title(x) if x == "tau" else vocabulary.word("estimand", x) for x in estimands
    )
    return Topic("Estimands", text, tuple(names))


def _methods(plan: Plan, summary: pd.DataFrame) -> Topic:
    levels = dict(zip(summary["label"], summary["level"], strict=True))
    uses: defaultdict[tuple[str, str], list[tuple[Procedure, Cell]]] = defaultdict(list)
    for cell, procedures in plan.cells.items():
        for label, procedure in procedures.items():
            if procedure.function:  # Only the results show that a function is a test.
                procedure = procedure._replace(level=procedure.level or levels[label] or None)
            uses[label, _method(label, procedure)].append((procedure, cell))
    estimators = []
    for (_, name), each in uses.items():
        cells = f"{len(each):,} of {len(plan.cells):,}" if len(each) < len(plan.cells) else None
        estimators.append(Named.of(name, _settings(each) | {"cells": cells}))
    text = (
        "The methods of a cell get the same data sets. Unless stated, a method gets the ranks and "
        "is told the true family if there is one, and a built-in one takes ties as intervals."
    )
    if any(not procedure.takes_ranks for procedure in plan.procedures):
        text += (
            " In place of the ranks, fitted margins give uniforms: by the true margins if known, "
            "and else by the named law of SciPy, fitted by maximum likelihood."
        )
    if any(procedure.serial for procedure in plan.procedures):
        text += " A serial method takes the rows for a time series."
    return Topic("Methods", text, tuple(_by_name(estimators)))


def _method(label: str, procedure: Procedure) -> str:
    if procedure.function:
        how = f"the function {procedure.function}"
    elif procedure.criterion:
        how = f"the family that the criterion {procedure.criterion} chooses"
    elif library_method(procedure.method) == "cml" and procedure.takes_ranks:
        how = "maximum pseudo-likelihood"
    else:
        how = _METHODS[library_method(procedure.method)]
    if procedure.method == ORACLE:
        how += ", on the clean rows alone"
    if "goodness-of-fit" in procedure.measures:
        how += ", with the MMD test of fit"
    given = label.name if isinstance(label, Label) else None
    row = {key: x or vocabulary.ABSENT for key, x in procedure.columns.items()}
    row["estimator"] = label
    return f"{given or vocabulary.estimator_name(row)}: {how}"


def _settings(uses: list[tuple[Procedure, Cell]]) -> dict[str, Any]:
    """Return one estimator's settings. One that follows the cell, as γ may, is told as such."""
    unsaid = ["method", "function", "criterion"]
    if all(
        x.criterion or (x.fitted_family, x.fitted_rotation or 0) == (cell.family, cell.rotation)
        for x, cell in uses
    ):
        unsaid += ["fitted_family", "fitted_rotation"]
    each = [
        x.columns | {name: value for (_, name), value in x.params.items()}
        for x in dict.fromkeys(x for x, _ in uses)
    ]
    settings = {}
    for key in dict.fromkeys(key for some in each for key in some if key not in unsaid):
        taken = list(dict.fromkeys(some.get(key) for some in each))
        words = " or ".join("none" if x is None else _word(key, x) for x in taken)
        settings[key] = taken[0] if len(taken) == 1 else f"{words} by cell"
    return settings


def _measures(plan: Plan, summary: pd.DataFrame) -> Topic:
    meanings = _MEASURES | {name: f"{x} of the errors" for name, x in plan.summaries.items()}
    words = Wording(summary)
    meanings |= dict.fromkeys(PAIRED, f"against {words.reference(summary)}, on the same data sets")
    items = []
    for name in (x for x in measures_among(list(summary.columns)) if summary[x].notna().any()):
        returned = None if name in STATISTICS else "the mean of this output of a function"
        meaning = meanings.get(name, returned)
        items.append(f"{vocabulary.title(name)}: {meaning}" if meaning else vocabulary.title(name))
    failed = failed_fits(summary, words) or "No fit failed."
    text = f"Each has its Monte Carlo standard error. {failed}"
    return Topic("Performance measures", text, tuple(items))


def _said(values: Mapping[str, Any]) -> dict[str, Any]:
    """Drop the values that are missing or go without saying."""
    return {key: x for key, x in values.items() if x is not None and x != _USUAL.get(key)}


def _grids(points: Iterable[Mapping[str, Any]]) -> list[dict[str, tuple[Any, ...]]]:
    """Return grids whose combinations are exactly these points.

    >>> _grids([{"n": 1, "d": 2}, {"n": 1, "d": 3}, {"n": 5, "d": 2}, {"n": 5, "d": 3}, {"n": 9}])
    [{'n': (1, 5), 'd': (2, 3)}, {'n': (9,)}]
    """
    grids = [{axis: (value,) for axis, value in point.items()} for point in points]
    for axis in reversed(dict.fromkeys(axis for grid in grids for axis in grid)):
        merged: dict[object, dict[str, Any]] = {}
        for grid in grids:
            others = tuple((x, None if x == axis else frozenset(grid[x])) for x in grid)
            if (alike := merged.setdefault(others, grid)) is not grid and axis in grid:
                alike[axis] = tuple(dict.fromkeys(alike[axis] + grid[axis]))
        grids = list(merged.values())
    return grids


def _line(grid: Mapping[str, tuple[Any, ...]]) -> str:
    """Return a grid in words.

    >>> _line({"tau": (0.2, -0.5), "source": (Named("Frank", ()), Named("Joe", ()))})
    'τ = −0.5, 0.2; Frank or Joe'
    """
    phrases = []
    for axis, values in grid.items():
        if isinstance(values[0], Named):
            phrases.append(" or ".join(_by_name(values)))
        else:
            in_order = values if any(isinstance(x, str) for x in values) else sorted(values)
            words = ", ".join(_word(axis, value) for value in in_order)
            phrases.append(f"{_SYMBOLS.get(axis) or vocabulary.symbol(axis)} = {words}")
    return "; ".join(phrases)


def _by_name(things: Iterable[Named]) -> Iterator[str]:
    """Yield each name with its settings, merged into as few grids as hold them."""
    settings: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    for thing in things:
        settings[thing.name].append(dict(thing.settings))
    for name, points in settings.items():
        yield from (f"{name} ({_line(grid)})" if grid else name for grid in _grids(points))


def _word(axis: str, value: object) -> str:
    """Return a value in words. A number has no comma, since commas part the values."""
    if isinstance(value, str):
        return vocabulary.word(axis, value)
    return (f"{value:.6g}" if isinstance(value, float) else written(value)).replace("-", "−")


def as_markdown(title: str, parts: Iterable[Topic]) -> str:
    blocks = [f"# {plain_markdown(title)}"]
    for part in parts:
        items = "\n".join(f"- {plain_markdown(item)}" for item in part.items)
        blocks += [f"**{part.heading}.** {plain_markdown(part.text)}", items]
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_latex(title: str, parts: Iterable[Topic]) -> str:
    r"""Return source for \input, which needs no package."""
    lines = [rf"\subsection*{{{latex(title)}}}"]
    for part in parts:
        lines += [rf"\paragraph{{{part.heading}.}} {latex(part.text)}"]
        if part.items:
            items = (rf"\item {latex(item)}" for item in part.items)
            lines += [r"\begin{itemize}\raggedright", *items, r"\end{itemize}"]
    return "\n".join([*stand_ins(lines), *lines, ""])


def write(brief: Brief) -> None:
    files = Paths(brief.scenario)
    parts = describe(Plan.read(brief.scenario), brief.aim, read_summary(Path(files.summary)))
    for path, render in zip(files.descriptions, (as_markdown, as_latex), strict=True):
        write_bytes(path, render(brief.title, parts).encode())
