"""The figures of a scenario that declares none."""

from collections.abc import Iterable

from copula_mmd.study.design.blunders import SETTINGS
from copula_mmd.study.design.columns import SHAPES
from copula_mmd.study.plan.check import Row, own_axes
from copula_mmd.study.spec.figure import FIGURES, Figure

_ORDERED = ("epsilon", "n", "tau", "gamma", "d", *SHAPES, *SETTINGS)
_NAMED = ("contamination", "family", "rotation", "estimator")


def default_figures(rows: Iterable[Row]) -> dict[str, Figure]:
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
