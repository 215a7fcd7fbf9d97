"""Turns an entry under `estimators:` into labelled procedures for the cells that it suits."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple, cast

from copula_mmd.errors import InputError, NotApplicable, number_in
from copula_mmd.families.rotation import check_shape
from copula_mmd.inference.selection import CRITERIA
from copula_mmd.methods import METHODS, Estimator, Model
from copula_mmd.methods.model import TAILS
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.columns import (
    AVERAGED,
    ON_REQUEST,
    SHAPES,
    ParamColumns,
    check_names,
    errors,
)
from copula_mmd.study.design.margin_laws import KNOWN, RANKS, laws_of
from copula_mmd.study.design.procedure import (
    DEFAULT_LEVEL,
    ORACLE,
    USERS_CRITERION,
    VINE,
    Label,
    Procedure,
    distance_bound,
    library_method,
)
from copula_mmd.study.design.sources import SYMBOLS, AnyFamily, RealTable, class_of, using
from copula_mmd.study.files.fingerprint import api_code
from copula_mmd.study.plan.check import choose_rows
from copula_mmd.study.plan.expand_data import families
from copula_mmd.study.plugins.arguments import ESTIMATOR, Value, written
from copula_mmd.study.plugins.plugin import Plugin
from copula_mmd.study.spec.document import Mistake, under
from copula_mmd.study.spec.entry import EstimatorEntry
from copula_mmd.study.spec.fields import combinations

MAX_ESTIMATORS = 2_000
Labelled = list[tuple[Label, Procedure]]

_FIELDS = {key: f"fitted_{key}" for key in ("family", "rotation", *SHAPES)}
_DEFAULTS: dict[str, Any] = {
    "kernel": "gaussian",
    "solver": "global",
    "start": "kendall",
    "level": DEFAULT_LEVEL,
    "ties": "interval",
    "margins": RANKS,
    "serial": False,
}
_WORDS = {
    **dict.fromkeys(("method", "criterion", "scale", "kernel"), "{}"),
    **{"gamma": "γ={:.10g}", "alpha": "α={:.10g}", "solver": "{}", "start": "{}"},
    **{"interval": "{}", "level": "level={:.10g}", "resamples": "B={}"},
    **{"family": "as {}", "rotation": "{}°"},
    **{key: f"{SYMBOLS.get(key, key)}={{:.10g}}" for key in SHAPES},
    "ties": "ties={}",
    "set_aside": "set_aside={}",
    "margins": "margins={}",
    "serial": "serial={}",
}
_NEEDS_A_MODEL = ("distance", "goodness-of-fit")


class _Truth(NamedTuple):
    """What an estimator's defaults take from its cell."""

    family: AnyFamily | None
    rotation: int
    d: int
    df: float | None
    has_density: bool
    has_known_margins: bool
    has_few_rows: bool
    """Whether n ≤ d."""


def resolve_entry(
    entry: EstimatorEntry, cells: list[Cell], root: Path
) -> Iterator[tuple[Cell, Labelled]]:
    """An estimator is skipped where it does not apply, and refused if that is everywhere."""
    if entry.size > MAX_ESTIMATORS:
        raise InputError(f"{entry.size:,} estimators; the limit is {MAX_ESTIMATORS:,}")
    plugin = None
    if entry.function:
        with under("params"):
            check_names(entry.params)
        with under("function"):
            plugin = Plugin.find(entry.function, root, ESTIMATOR, entry.params)
    axes = entry.axes
    if entry.family:
        axes["family"] = families(entry.family, root)

    truths = {cell: _truth(cell, plugin) for cell in _chosen(entry, cells)}
    by_truth: dict[_Truth, Labelled] = {truth: [] for truth in truths.values()}
    for options in combinations(axes):
        for params in combinations(entry.params):
            refusals = []
            for truth, labelled in by_truth.items():
                try:
                    procedure = _resolve(entry, options, params, plugin, truth)
                    labelled.append((_label(entry, options, procedure), procedure))
                except NotApplicable as refusal:
                    refusals.append(refusal)
            if len(refusals) == len(by_truth):
                asked = ", ".join(f"{key}: {value}" for key, value in (options | params).items())
                raise InputError(f"{{{asked}}} applies to no cell. {refusals[0]}")

    _check_use(entry, [procedure for some in by_truth.values() for _, procedure in some])
    if "distance" in entry.measure and any(cell.contamination.is_cellwise for cell in truths):
        raise Mistake(["measure"], "the distance needs outliers that are rows, and not cells")
    return ((cell, by_truth[truth]) for cell, truth in truths.items())


def _options_of(procedure: Procedure) -> dict[str, object]:
    """Return the value that a procedure has for each axis of an entry, or None."""
    values = procedure._asdict() | procedure.columns
    return {key: values[_FIELDS.get(key, key)] for key in _WORDS}


def _check_use(entry: EstimatorEntry, procedures: list[Procedure]) -> None:
    described = [_options_of(procedure) for procedure in procedures]
    for key in entry.axes:
        if all(options[key] is None for options in described):
            raise Mistake([key], "none of the estimators in this entry uses this key")
    held = {name for procedure in procedures for name, _ in procedure.held}
    for name in () if entry.function else entry.params:
        if name not in held and name in EstimatorEntry.model_fields:
            raise Mistake(["params", name], f"write {name} as a key of the entry, not under params")
        if name not in held:
            raise Mistake(["params", name], "no family that this entry fits has this parameter")
    for i, estimand in enumerate(entry.estimands):
        if not any(estimand in procedure.estimands for procedure in procedures):
            raise Mistake(["estimands", i], "none of the estimators in this entry estimates this")


def _truth(cell: Cell, plugin: Plugin | None) -> _Truth:
    df = cell.parameters.get("df") if plugin and plugin.asks("df") else None
    is_known = not (isinstance(cell.source, RealTable) or cell.levels)
    return _Truth(
        cell.family, cell.rotation, cell.d, df, cell.has_density, is_known, cell.n <= cell.d
    )


def _chosen(entry: EstimatorEntry, cells: list[Cell]) -> list[Cell]:
    params = ParamColumns.of(cell.params for cell in cells)
    rows = [params.of_cell(cell.columns, cell.params) for cell in cells]
    for key in entry.where:
        if key not in rows[0]:
            raise Mistake(["where", key], f"the keys of a cell are {', '.join(rows[0])}")
    rows = [row | {"cell": cell} for row, cell in zip(rows, cells, strict=True)]
    return [cast(Cell, row["cell"]) for row in choose_rows("where", entry.where, rows)]


def _resolve(
    entry: EstimatorEntry,
    options: dict[str, Any],
    params: dict[str, Value],
    plugin: Plugin | None,
    truth: _Truth,
) -> Procedure:
    family, measures = options.get("family", truth.family), tuple(sorted(set(entry.measure)))
    serial = options.get("serial")
    if family in ("auto", VINE) and truth.has_few_rows:
        raise NotApplicable(f"`family: {family}` needs more rows than columns.")
    if family == "auto":
        if set(measures) - {"time"} or "interval" in options:
            raise InputError("intervals and measures need a built-in method and a named family")
        return _selection(options, truth.d)._replace(measures=measures, serial=serial)
    if "divergence" in measures and not truth.has_density:
        raise NotApplicable("The divergence needs data with a density: a generator's `logpdf`.")
    if family == VINE:
        return _vine(options, measures)._replace(serial=serial)
    if "distance" in measures and truth.family is None:
        raise NotApplicable("The distance needs data from a family.")

    rotations = class_of(family).family.rotations if family else (0,)
    rotation = options.get("rotation", truth.rotation if truth.rotation in rotations else 0)
    if plugin:
        found = _function(entry, plugin.given(params), options, family, rotation, truth)
    elif family is None:
        raise NotApplicable("These data come from no family, so name the family to fit.")
    else:
        with using(family):
            found = _built_in(entry, options, params, family, rotation, truth)

    interval = options.get("interval")
    level, resamples = options.get("level", _DEFAULTS["level"]), options.get("resamples", 1000)
    is_a_test = "goodness-of-fit" in measures
    is_resampled = is_a_test or interval in ("bootstrap", "subsampling")
    if is_resampled and (resamples + 1) * (1 - level) < 1 - 1e-9:
        raise Mistake(["resamples"], f"{resamples} resamples are too few for the level {level}")
    may_test = "level" in options and (plugin or is_a_test)
    found = found._replace(
        interval=interval,
        level=level if interval or may_test or (plugin and plugin.asks("level")) else None,
        resamples=resamples if is_resampled else None,
        measures=measures,
        serial=serial,
    )
    if not found.takes_ranks:
        _check_margins(found, truth)
    return found


def _check_margins(procedure: Procedure, truth: _Truth) -> None:
    """Refuse what cannot be done with known or fitted margins."""
    assert procedure.margins
    if procedure.set_aside or "distance" in procedure.measures:
        raise NotApplicable("set_aside and the distance need `margins: ranks`.")
    if procedure.margins == KNOWN:
        if not truth.has_known_margins:
            raise NotApplicable("The margins of a real table, or of `levels`, are not known.")
        return
    with under("margins"):
        laws_of(procedure.margins, truth.d)
    has_error_or_test = any(x in procedure.measures for x in ("standard-error", "goodness-of-fit"))
    if (procedure.interval or has_error_or_test) and not procedure.function:
        raise NotApplicable("Built-in intervals, errors and tests do not allow for a fitted law.")


def _function(
    entry: EstimatorEntry,
    plugin: Plugin,
    options: dict[str, Any],
    family: AnyFamily | None,
    rotation: int,
    truth: _Truth,
) -> Procedure:
    for measure in _NEEDS_A_MODEL:
        if measure in entry.measure:
            raise InputError(f"the measure {measure} needs a built-in method and a named family")
    if rotation and family is None:
        raise NotApplicable("A rotation needs a family.")
    if rotation and family:
        check_shape(class_of(family).family, rotation, truth.d)
    df = options.get("df", truth.df) if plugin.asks("df") else None
    parameters = class_of(family).family.parameters if family else ()
    tails = [name for name in TAILS if name in entry.estimands]
    return Procedure(
        method=options.get("method", "function"),
        fitted_family=family,
        fitted_rotation=rotation if rotation or "rotation" in options else None,
        held=() if df is None else (("df", df),),
        function=plugin,
        margins=options.get("margins", RANKS),
        estimands=tuple(dict.fromkeys(["tau", *parameters, "theta", *tails])),
    )


def _built_in(
    entry: EstimatorEntry,
    options: dict[str, Any],
    params: dict[str, Value],
    family: AnyFamily,
    rotation: int,
    truth: _Truth,
) -> Procedure:
    method, cls = options.get("method", "mmd"), class_of(family)
    known = {key: options[key] for key in SHAPES if key in options} | params
    held = {
        name: number_in(name, known[name], *bounds)
        for name, bounds in cls.family.parameters.items()
        if name in known
    }
    keys = ("kernel", "scale", "gamma", "alpha", "solver")
    given = {key: options[key] for key in keys if key in options}
    model = Model.resolve(cls, rotation, truth.d, **held)
    if model.has_matrix and truth.has_few_rows:
        raise NotApplicable("A correlation matrix needs more rows than columns.")
    estimator = Estimator.of(model, library_method(method), **given)
    if "distance" in entry.measure:
        distance_bound(estimator)
    if "divergence" in entry.measure and not cls.family.has_density:
        raise NotApplicable(f"The divergence needs a density, which {family} lacks.")

    kernel = estimator.kernel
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
        solver=estimator.solver,
        start=options.get("start", "kendall") if estimator.solver in ("descent", "sgd") else None,
        ties=options.get("ties", _DEFAULTS["ties"]) if margins in (None, RANKS) else None,
        set_aside=_set_aside(method, options),
        margins=margins,
        parameters=tuple(cls.family.parameters),
        estimands=_estimands(model, entry.estimands),
    )


def _set_aside(method: str, options: dict[str, Any]) -> str | None:
    rule: str | None = options.get("set_aside", "errors" if method == "reweighted" else None)
    return None if method == ORACLE else rule


def _estimands(model: Model, asked: Collection[str]) -> tuple[str, ...]:
    for name in model.family.parameters:
        if name in TAILS or not set(errors([name])).isdisjoint(AVERAGED):
            raise InputError(f"the results need the name {name}: rename that parameter")
    possible = ("tau", *model.family.parameters, *TAILS)
    return tuple(name for name in possible if name in asked or name not in ON_REQUEST)


def _vine(options: dict[str, Any], measures: tuple[str, ...]) -> Procedure:
    method = options.get("method", "reweighted")
    if method == "joint-mmd":
        raise NotApplicable("A vine is fitted pair by pair, and not by joint-mmd.")
    if "interval" in options or not set(measures).isdisjoint(("standard-error", *_NEEDS_A_MODEL)):
        raise NotApplicable("A vine takes no interval, standard error, distance or test here.")
    ties = options.get("ties", _DEFAULTS["ties"])
    found = Procedure(method, VINE, ties=ties, measures=measures, api_code=api_code())
    found = found._replace(set_aside=_set_aside(method, options))
    if method != "mmd":
        return found
    kernel: dict[str, Any] = {key: options.get(key) for key in ("kernel", "gamma", "alpha")}
    return found._replace(scale=options.get("scale", "normal"), **kernel)


def _selection(options: dict[str, Any], d: int) -> Procedure:
    asked = library_method(options.get("method", "mmd"))
    suited = (name for name, method in CRITERIA.items() if method == asked)
    criterion = options.get("criterion", next(suited, "mmd"))
    method = options.get("method", CRITERIA[criterion])
    if library_method(method) != CRITERIA[criterion]:
        raise NotApplicable(f"The criterion {criterion} compares fits by {CRITERIA[criterion]}.")
    ties = options.get("ties", _DEFAULTS["ties"])
    api = api_code() if criterion == USERS_CRITERION else None
    rule = _set_aside(method, options)
    return Procedure(method, "auto", criterion=criterion, ties=ties, set_aside=rule, api_code=api)


def _label(entry: EstimatorEntry, options: dict[str, Any], procedure: Procedure) -> Label:
    """A name, then whatever tells this estimator from its neighbours."""
    values = _options_of(procedure)
    shown: Collection[str]
    if entry.label:
        name, shown = entry.label, [key for key, axis in entry.axes.items() if len(axis) > 1]
    elif procedure.criterion:
        name = "oracle auto" if procedure.method == ORACLE else "auto"
        shown = {
            "criterion",
            "set_aside",
            *(["ties"] if procedure.ties != _DEFAULTS["ties"] else []),
            *(["serial"] if procedure.serial else []),
        }
    else:
        name = procedure.method
        if procedure.function:
            name = f"{ORACLE + ' ' if name == ORACLE else ''}{procedure.function.label}"
        shown = {key for key in options if values[key] != _DEFAULTS.get(key)} - {"method"}
        shown |= {"scale"} if procedure.scale and METHODS[procedure.method].scale_colours else set()
        shown -= {"resamples"} if len(entry.resamples) == 1 else set()
    if procedure.set_aside == _set_aside(procedure.method, {}) and not entry.label:
        shown = set(shown) - {"set_aside"}
    used = (key for key in _WORDS if key in shown and values[key] is not None)
    spelt = values | {"serial": written(procedure.serial)}
    words = [_WORDS[key].format(spelt[key]) for key in used]
    params = procedure.function.values if procedure.function else dict(procedure.held)
    for key, axis in entry.params.items():
        if key in params and (len(axis) > 1 or not entry.label):
            words.append(f"{key}={written(params[key])}")
    text = " ".join([name, *words])
    return Label(text, name if entry.label or procedure.function else None)
