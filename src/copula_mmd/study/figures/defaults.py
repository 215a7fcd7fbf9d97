"""The figures of a scenario that declares none."""

from collections.abc import Iterable

from copula_mmd.study.figures.check import Row
from copula_mmd.study.figures.files import FIGURES
from copula_mmd.study.figures.spec import Figure

_ORDERED = ("epsilon", "n", "tau", "gamma", "d", "df")
_NAMED = ("contamination", "family", "estimator")


def default_figures(rows: Iterable[Row]) -> dict[str, Figure]:
    """Bias and RMSE along the longest numeric axis, or else side by side for each name."""
    rows = list(rows)
    length = {axis: _length(rows, axis) for axis in (*_ORDERED, *_NAMED)}
    x = max(_ORDERED, key=length.__getitem__)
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
    """The most values that one line would have: the default γ varies, but only with the family
    and the scale."""
    lines: dict[tuple[object, ...], set[object]] = {}
    for row in rows:
        line = () if axis in _NAMED else (row["family"], row["fitted_family"], row["scale"])
        lines.setdefault(line, set()).add(row[axis])
    return max(map(len, lines.values()))
