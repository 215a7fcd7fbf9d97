"""Makes an estimator's label: a name, and then whatever tells it from the others."""

from collections.abc import Collection, Mapping
from pathlib import Path

from copula_mmd.methods import METHODS
from copula_mmd.study.design.columns import SHAPES
from copula_mmd.study.design.margin_laws import RANKS
from copula_mmd.study.design.procedure import DEFAULT_LEVEL, ORACLE, Label, Procedure
from copula_mmd.study.design.sources import SYMBOLS
from copula_mmd.study.plugins.arguments import written
from copula_mmd.study.spec.grids import EstimatorEntry

_WORDS = {  # How each axis of an entry is written, in the order of a label.
    **dict.fromkeys(("method", "criterion", "scale", "kernel"), "{}"),
    **{"gamma": "γ={}", "alpha": "α={}", "solver": "{}", "start": "{}"},
    **{"interval": "{}", "level": "level={}", "resamples": "B={}"},
    **{"family": "as {}", "rotation": "{}°"},
    **{key: SYMBOLS.get(key, key) + "={}" for key in SHAPES},
    **{key: key + "={}" for key in ("ties", "set_aside", "margins", "serial")},
}
_UNSAID = {
    **{"kernel": "gaussian", "solver": "global", "start": "kendall", "level": DEFAULT_LEVEL},
    **{"ties": "interval", "margins": RANKS, "serial": False},
}


def axis_values(procedure: Procedure) -> dict[str, object]:
    """Return the value that a procedure has for each axis of an entry, or None."""
    values = procedure._asdict() | procedure.columns
    return {key: values.get(f"fitted_{key}", values.get(key)) for key in _WORDS}


def label_of(procedure: Procedure, entry: EstimatorEntry) -> Label:
    """Return a procedure's label in the results, such as "mmd normal γ=0.5"."""
    values, function = axis_values(procedure), procedure.function
    name = entry.label or _name(procedure)
    if entry.label:
        shown: Collection[str] = [key for key, axis in entry.axes.items() if len(axis) > 1]
    else:
        shown = _unusual_axes(procedure, entry, values)
    used = (key for key in _WORDS if key in shown and values[key] is not None)
    words = [_WORDS[key].format(written(values[key])) for key in used]
    params = function.values if function else dict(procedure.held)
    for key, axis in entry.params.items():
        if key in params and (len(axis) > 1 or not entry.label):
            words.append(f"{key}={written(params[key])}")
    return Label(" ".join([name, *words]), name if entry.label or function else None)


def _name(procedure: Procedure) -> str:
    prefix = f"{ORACLE} " if procedure.method == ORACLE else ""
    if function := procedure.function:
        return f"{prefix}{Path(function.file).stem}.{function.name}"
    return f"{prefix}auto" if procedure.criterion else procedure.method


def _unusual_axes(
    procedure: Procedure, entry: EstimatorEntry, values: Mapping[str, object]
) -> set[str]:
    """Return the axes to show for an entry without a label: those that are not at a default."""
    unsaid = _UNSAID | {"set_aside": "errors" if procedure.method == "reweighted" else None}
    shown = {key for key in entry.axes if values[key] != unsaid.get(key)} - {"method"}
    if procedure.criterion:
        return (shown - {"family"}) | {"criterion"}
    if procedure.scale and METHODS[procedure.method].scale_colours:
        shown.add("scale")
    return shown - {"resamples"} if len(entry.resamples) == 1 else shown
