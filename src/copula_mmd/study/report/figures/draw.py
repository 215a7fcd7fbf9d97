"""From a declared figure and a scenario's results to a page, and from the page to files."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import matplotlib.figure
import matplotlib.style
import pandas as pd

from copula_mmd.display import style
from copula_mmd.study.files.storage import atomic
from copula_mmd.study.report.figures import box, heatmap, lines, points, qq
from copula_mmd.study.report.figures.canvas import Canvas
from copula_mmd.study.report.figures.footnote import omissions, setting
from copula_mmd.study.report.figures.layout import Layout, Panel, arrange
from copula_mmd.study.report.rows import levels, read_fits, select
from copula_mmd.study.spec.figure import Figure

KINDS = {
    "lines": lines.draw,
    "points": points.draw,
    "heatmap": heatmap.draw,
    "box": box.draw,
    "qq": qq.draw,
}
"""Each draws on a canvas, and returns a sentence on how it shows the Monte Carlo error."""

# A date or a version in the file would change its bytes from run to run.
_METADATA = {
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    "png": {"Software": None},
}
_STYLE: list[Any] = ["default", style.RC]  # "default" sets aside the user's matplotlibrc


def draw(figure: Figure, summary: pd.DataFrame, estimates: Path) -> matplotlib.figure.Figure:
    rows = select(summary, figure.where, [*figure.axes, *figure.reduce])
    with matplotlib.style.context(_STYLE):
        if rows.empty:
            page = matplotlib.figure.Figure((style.WIDTH, 1))
            page.text(0.5, 0.5, "No result meets this figure's conditions.", ha="center")
            return page
        if figure.kind == "lines" and not _is_a_range(levels(rows[figure.position[0]])):
            figure = figure.model_copy(update={"kind": "points"})
        layout = arrange(figure, rows)
        if figure.per_fit:
            layout = _with_fits(layout, read_fits(estimates, rows, figure.y[0]), figure)
        canvas = Canvas(figure, layout, summary)
        errors = KINDS[figure.kind](canvas)
        notes = [setting(figure, rows, layout), errors, *omissions(rows, layout)]
        canvas.footnote([note for note in notes if note])
        # Laid out once, not again for each format.
        engine = canvas.page.get_layout_engine()
        assert engine is not None
        engine.execute(canvas.page)
        canvas.page.set_layout_engine(None)
    return canvas.page


def save(page: matplotlib.figure.Figure, paths: Iterable[Path]) -> None:
    with matplotlib.style.context(_STYLE):
        for path in paths:
            kind = path.suffix.removeprefix(".")
            with atomic(path) as partial:
                page.savefig(partial, format=kind, metadata=_METADATA[kind])


def _is_a_range(values: list[Any]) -> bool:
    """A line through names, or through one point, would mean nothing."""
    return len(values) > 1 and not isinstance(values[0], str)


def _with_fits(layout: Layout, fits: pd.DataFrame, figure: Figure) -> Layout:
    """The same layout, with each summary row replaced by its fits."""
    needed = {"cell", "label", "baseline", layout.color, *figure.position}

    def expanded(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[[column for column in rows if column in needed]].merge(fits)

    panels = [Panel(panel.key, expanded(panel.rows)) for panel in layout.panels]
    return replace(layout, rows=expanded(layout.rows), panels=panels)
