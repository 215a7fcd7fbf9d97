"""Turns an entry under `estimators:` into labelled procedures for the cells that it suits."""

import itertools
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, cast

from copula_mmd.errors import InputError, NotApplicable
from copula_mmd.families.rotation import check_shape
from copula_mmd.inference.selection import CRITERIA
from copula_mmd.methods import METHODS, Estimator
from copula_mmd.methods.model import TAILS
from copula_mmd.models import COPULAS
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.columns import ON_REQUEST, SHAPES
from copula_mmd.study.design.procedure import (
    ORACLE,
    USERS_CRITERION,
    Label,
    Procedure,
    distance_bound,
    library_method,
)
from copula_mmd.study.design.words import SYMBOLS
from copula_mmd.study.files.fingerprint import api_code
from copula_mmd.study.plan.check import choose_rows
from copula_mmd.study.plugins.plugin import Plugin
from copula_mmd.study.spec.entry import Entry
from copula_mmd.study.spec.reader import Mistake, under

MAX_ESTIMATORS = 2_000
Labelled = list[tuple[Label, Procedure]]

_FIELDS = {key: f"fitted_{key}" for key in ("family", "rotation", *SHAPES)}
_DEFAULTS: dict[str, Any] = {
    "kernel": "gaussian",
    "solver": "global",
    "start": "kendall",
    "level": 0.95,
    "ties": "interval",
}
_WORDS = {
    **dict.fromkeys(("method", "criterion", "scale", "kernel"), "{}"),
    **{"gamma": "γ={:.10g}", "alpha": "α={:.10g}", "solver": "{}", "start": "{}"},
    **{"interval": "{}", "level": "level={:.10g}", "resamples": "B={}"},
    **{"family": "as {}", "rotation": "{}°"},
    **{key: f"{SYMBOLS.get(key, key)}={{:.10g}}" for key in SHAPES},
    "ties": "ties={}",
}


def resolve_entry(entry: Entry, cells: list[Cell], root: Path) -> Iterator[tuple[Cell, Labelled]]:
    """An estimator is skipped where it does not apply, and refused if that is everywhere."""
    plugin = None
    if entry.function:
        with under("function"):
            plugin = Plugin.find(entry.function, root, ("u", "family"), ("rng", "rotation"))
    chosen = _chosen(entry, cells)
    axes = entry.axes
    combinations = [dict(zip(axes, x, strict=True)) for x in itertools.product(*axes.values())]
    if len(combinations) > MAX_ESTIMATORS:
        raise InputError(f"{len(combinations):,} estimators; the limit is {MAX_ESTIMATORS:,}")

    by_truth: dict[tuple[str, int, int], Labelled] = {_truth(cell): [] for cell in chosen}
    for options in combinations:
        refusals = []
        for truth, labelled in by_truth.items():
            try:
                procedure = _resolve(entry, options, plugin, *truth)
                labelled.append((_label(entry, options, procedure), procedure))
            except NotApplicable as refusal:
                refusals.append(refusal)
        if len(refusals) == len(by_truth):
            asked = ", ".join(f"{key}: {value}" for key, value in options.items())
            raise InputError(f"{{{asked}}} applies to no cell. {refusals[0]}")

    procedures = [procedure for labelled in by_truth.values() for _, procedure in labelled]
    described = [procedure.columns for procedure in procedures]
    if "distance" in entry.measure and any(cell.contamination.is_cellwise for cell in chosen):
        raise Mistake(["measure"], "the distance needs outliers that are rows, and not cells")
    for key in axes:
        if all(columns[_FIELDS.get(key, key)] is None for columns in described):
            raise Mistake([key], "none of the estimators in this entry uses this key")
    for i, estimand in enumerate(entry.estimands):
        if not any(estimand in procedure.estimands for procedure in procedures):
            raise Mistake(["estimands", i], "none of the estimators in this entry estimates this")
    return ((cell, by_truth[_truth(cell)]) for cell in chosen)


def _truth(cell: Cell) -> tuple[str, int, int]:
    return cell.family, cell.rotation, cell.d


def _chosen(entry: Entry, cells: list[Cell]) -> list[Cell]:
    for key in entry.where:
        if key not in cells[0].columns:
            raise Mistake(["where", key], f"the keys of a cell are {', '.join(cells[0].columns)}")
    kept = choose_rows("where", entry.where, [cell.columns | {"cell": cell} for cell in cells])
    return [cast(Cell, row["cell"]) for row in kept]


def _resolve(
    entry: Entry,
    options: dict[str, Any],
    plugin: Plugin | None,
    true_family: str,
    true_rotation: int,
    d: int,
) -> Procedure:
    family, measures = options.get("family", true_family), tuple(sorted(set(entry.measure)))
    if (plugin or family == "auto") and (measures or "interval" in options):
        raise InputError("intervals and measures need a built-in method and a named family")
    if family == "auto":
        return _selection(options, d)

    has_true_rotation = true_rotation in COPULAS[family].family.rotations
    rotation = options.get("rotation", true_rotation if has_true_rotation else 0)
    if plugin:
        if rotation:
            check_shape(COPULAS[family].family, rotation, d)
        applies = rotation or "rotation" in options
        return Procedure("function", family, rotation if applies else None, function=plugin)

    method = options.get("method", "mmd")
    keys = ("kernel", "scale", "gamma", "alpha", "solver")
    given = {key: options[key] for key in keys if key in options}
    held = {key: options[key] for key in COPULAS[family].family.parameters if key in options}
    estimator = Estimator.resolve(
        family, method=library_method(method), d=d, rotation=rotation, **given, **held
    )
    if "distance" in measures:
        distance_bound(estimator)

    kernel, interval = estimator.kernel, options.get("interval")
    level, resamples = options.get("level", _DEFAULTS["level"]), options.get("resamples", 1000)
    is_resampled = interval in ("bootstrap", "subsampling")
    if is_resampled and (resamples + 1) * (1 - level) < 1 - 1e-9:
        raise Mistake(["resamples"], f"{resamples} resamples are too few for the level {level}")
    return Procedure(
        method=method,
        fitted_family=family,
        fitted_rotation=estimator.model.rotation,
        held=tuple(held.items()),
        scale=kernel.scale if kernel else None,
        gamma=kernel.gamma if kernel else None,
        kernel=kernel.name if kernel else None,
        alpha=kernel.alpha if kernel and kernel.name.startswith("inv") else None,
        solver=estimator.solver,
        start=options.get("start", "kendall") if estimator.solver in ("descent", "sgd") else None,
        interval=interval,
        level=level if interval else None,
        resamples=resamples if is_resampled or "goodness-of-fit" in measures else None,
        ties=options.get("ties", _DEFAULTS["ties"]),
        measures=measures,
        estimands=_estimands(estimator, entry.estimands),
    )


def _estimands(estimator: Estimator, asked: Collection[str]) -> tuple[str, ...]:
    possible = ("tau", *estimator.model.family.parameters, *TAILS)
    return tuple(name for name in possible if name in asked or name not in ON_REQUEST)


def _selection(options: dict[str, Any], d: int) -> Procedure:
    asked = library_method(options.get("method", "mmd"))
    suited = (name for name, method in CRITERIA.items() if method == asked)
    criterion = options.get("criterion", next(suited, "mmd"))
    method = options.get("method", CRITERIA[criterion])
    if library_method(method) != CRITERIA[criterion]:
        raise NotApplicable(f"The criterion {criterion} compares fits by {CRITERIA[criterion]}.")
    ties = options.get("ties", _DEFAULTS["ties"])
    api = api_code() if criterion == USERS_CRITERION else None
    return Procedure(method, "auto", criterion=criterion, ties=ties, api_code=api)


def _label(entry: Entry, options: dict[str, Any], procedure: Procedure) -> Label:
    """A name, then whatever tells this estimator from its neighbours."""
    described = procedure.columns
    values = {key: described[_FIELDS.get(key, key)] for key in _WORDS}
    shown: Collection[str]
    if entry.label:
        name, shown = entry.label, [key for key, axis in entry.axes.items() if len(axis) > 1]
    elif procedure.criterion:
        name = "oracle auto" if procedure.method == ORACLE else "auto"
        shown = ["criterion"] if procedure.ties == _DEFAULTS["ties"] else ["criterion", "ties"]
    else:
        name = procedure.function.label if procedure.function else procedure.method
        shown = {key for key in options if values[key] != _DEFAULTS.get(key)} - {"method"}
        shown |= {"scale"} if procedure.scale and METHODS[procedure.method].scale_colours else set()
        shown -= {"resamples"} if len(entry.resamples) == 1 else set()
    used = (key for key in _WORDS if key in shown and values[key] is not None)
    text = " ".join([name, *(_WORDS[key].format(values[key]) for key in used)])
    return Label(text, name if entry.label or procedure.function else None)
