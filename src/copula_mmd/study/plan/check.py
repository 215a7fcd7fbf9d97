"""Refuses, before any job starts, a figure or a finding that its scenario cannot supply."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from copula_mmd.errors import InputError, choose
from copula_mmd.study.design.columns import ERRORS, ESTIMANDS, INTERVAL, MEASURES
from copula_mmd.study.spec.figure import Figure
from copula_mmd.study.spec.finding import Finding
from copula_mmd.study.spec.view import Span, Where, matching, satisfies

MAX_DECLARED = 500

Row = Mapping[str, object]
"""One estimator in one cell."""


def check(
    figures: Mapping[str, Figure], findings: Mapping[str, Finding], rows: Iterable[Row]
) -> None:
    for key, declared in (("figures", figures), ("findings", findings)):
        if len(declared) > MAX_DECLARED:
            raise InputError(f"{key}: there are {len(declared):,}; the limit is {MAX_DECLARED}")
    rows = list(rows)
    for name, figure in figures.items():
        kept = choose_rows(f"figures.{name}.where", figure.where, rows)
        _need_values(f"figures.{name}", figure.position, kept)
    for name, finding in findings.items():
        kept = choose_rows(f"findings.{name}.where", finding.where, rows)
        choose_rows(f"findings.{name}.of", finding.of or {}, kept)
        choose_rows(f"findings.{name}.against", finding.against or {}, kept)
        if finding.x:
            _need_values(f"findings.{name}", [finding.x], kept)
            if any(isinstance(row[finding.x], str) for row in kept):
                raise InputError(f"findings.{name}.x: {finding.x} is not a number")


def check_recorded(
    figures: Mapping[str, Figure], findings: Mapping[str, Finding], outputs: Collection[str]
) -> None:
    """`outputs` are the per-fit columns that some estimator needs."""
    needs = {
        **{x: (x, "that estimand") for x in ERRORS},
        **{x: (x, "an `interval` for that estimand") for x in INTERVAL},
        **dict.fromkeys(("coverage", "length"), ("tau_length", "an `interval`")),
        **{x: (x, f"`measure: {name}`") for name, some in MEASURES.items() for x in some},
        "correct": ("correct", "`family: auto`"),
    }
    asked = [(f"figures.{name}", x) for name, one in figures.items() for x in one.measures]
    asked += [(f"findings.{name}", x) for name, f in findings.items() for x in (f.y, f.per or f.y)]
    for key, measure in asked:
        if measure in needs and needs[measure][0] not in outputs:
            raise InputError(f"{key}: {measure} needs an estimator with {needs[measure][1]}")
    for kind, declared in (("figures", figures), ("findings", findings)):
        for name, view in declared.items():
            wanted = view.where.get("estimand")
            for estimand in ESTIMANDS:
                if satisfies(estimand, wanted) and f"{estimand}_error" not in outputs:
                    advice = "name it under an entry's `estimands`"
                    raise InputError(f"{kind}.{name}: no estimator records {estimand}: {advice}")


def _need_values(key: str, axes: list[str], rows: Sequence[Row]) -> None:
    for axis in axes:
        if axis != "estimand" and all(row[axis] is None for row in rows):
            raise InputError(f"{key}: {axis} does not apply to any of the estimators shown")


def choose_rows(key: str, where: Where, rows: Sequence[Row]) -> Sequence[Row]:
    """The rows that meet `where`, each of whose values must occur: else it is a typing error."""
    for axis, condition in where.items():
        taken = set(ESTIMANDS) if axis == "estimand" else {row[axis] for row in rows}
        for option in condition if isinstance(condition, list) else [condition]:
            if not any(satisfies(value, option) for value in taken):
                raise InputError(f"{key}: {_absent(axis, option, taken)}")
    # A plan has one row for both estimands.
    described = {axis: condition for axis, condition in where.items() if axis != "estimand"}
    positions = matching(described, lambda axis: [row[axis] for row in rows], len(rows))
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
