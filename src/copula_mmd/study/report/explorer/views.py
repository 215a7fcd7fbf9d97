"""The views that a scenario offers ready-made: its figures, and the authors' dashboards."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from copula_mmd.study.report.explorer.axes import level_id, measure_names
from copula_mmd.study.report.maths import readable
from copula_mmd.study.report.rows import keep_rows, select
from copula_mmd.study.spec.figure import Figure

DASHBOARD = "dashboard"

_MAP = {"kind": "heatmap", "x": "gamma", "y": "tau", "value": "mse", "log": "value"}
_AS_PUBLISHED = {"kernel": "gaussian", "solver": "descent", "start": "random"}
_ADVICE = "by descent from a random start, as in the paper. The filters have the other settings."
_DASHBOARDS = {
    "bandwidth": {
        "where": _AS_PUBLISHED,
        "facet": ["epsilon", "scale"],
        "caption": f"The MSE over τ and γ for the Gaussian family, {_ADVICE}",
    },
    "bandwidth-families": {
        "where": _AS_PUBLISHED | {"epsilon": 0.05},
        "facet": ["family", "scale"],
        "caption": f"The MSE over τ and γ for each of the other families, {_ADVICE}",
    },
}
DASHBOARD_TITLES = {"bandwidth": "Gaussian family", "bandwidth-families": "Other families"}


def ready_made(scenario: str, figures: Mapping[str, Figure], rows: pd.DataFrame) -> dict[str, Any]:
    """By name, in the form of `assets/link.js`. The first is the one that the scenario opens on."""
    views = {name: _view(figure, rows) for name, figure in figures.items()}
    if scenario in _DASHBOARDS:
        dashboard = Figure.model_validate(_MAP | _DASHBOARDS[scenario])
        # A user's scenario of that name may be about something else.
        kept = select(rows, dashboard.where, dashboard.axes)
        if all(kept[axis].nunique() > 1 for axis in dashboard.position):
            views.setdefault(DASHBOARD, _view(dashboard, rows))
    return views


def _view(figure: Figure, rows: pd.DataFrame) -> dict[str, Any]:
    """The page shows one measure of the summary. A figure of several, or of single fits, becomes
    the nearest such view, to which its caption no longer applies."""
    measure = figure.measures[0].removeprefix("tau_")
    if measure not in measure_names(rows):
        measure = "mse"
    is_as_drawn = figure.measures == [measure] and not figure.per_fit
    where = figure.where
    if "estimand" not in (*figure.axes, *figure.reduce):
        where = {"estimand": "tau", **where}
    return {
        "caption": readable(figure.caption) if is_as_drawn else "",
        "measure": measure,
        "x": figure.x or "estimator",
        "y": figure.y[0] if figure.value else "",
        "colour": figure.color or "",
        "dashes": figure.linestyle or "",
        "panels": figure.facet,
        "where": dict(_filter(rows, axis, condition) for axis, condition in where.items()),
        "reduce": figure.reduce,
        "logX": "x" in figure.log and not figure.value,
        "logValue": ("value" if figure.value else "y") in figure.log,
        "points": figure.kind in ("points", "box"),
        "ownRange": figure.free_y,
        "reference": figure.heights if is_as_drawn else [],
    }


def _filter(rows: pd.DataFrame, axis: str, condition: Any) -> tuple[str, list[str]]:
    """A condition as an axis and the ids that meet it."""
    kept = keep_rows(rows, {axis: condition})
    if axis == "estimator" and rows[axis].isin(kept[axis]).sum() > len(kept):
        axis = "label"  # It picks some of the estimators that share a name.
    return axis, [level_id(value) for value in kept[axis].unique()]
