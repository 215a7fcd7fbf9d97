"""From a declared figure and a scenario's results to a page, and from the page to files."""

import html
import json
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

import matplotlib.figure
import matplotlib.style
import pandas as pd
from matplotlib import rcParams

from copula_mmd.display import style
from copula_mmd.study.files.paths import Paths, figure_path
from copula_mmd.study.files.storage import atomic
from copula_mmd.study.report import outputs
from copula_mmd.study.report.comparison import in_shared_cells
from copula_mmd.study.report.figures import box, heatmap, lines, points, qq, zipper
from copula_mmd.study.report.figures.canvas import Canvas
from copula_mmd.study.report.figures.layout import Layout, Panel, arrange
from copula_mmd.study.report.labels import ABSENT
from copula_mmd.study.report.outputs import Style
from copula_mmd.study.report.rows import (
    levels,
    measure_names,
    read_fits,
    read_summary,
    recorded,
    select,
    without_scale,
)
from copula_mmd.study.report.setting import absent_estimators, failed_fits, setting, unshared_cells
from copula_mmd.study.report.wording import Wording
from copula_mmd.study.spec.reports import FIGURES, FigureSpec, inches

KINDS = {
    "lines": lines.draw,
    "points": points.draw,
    "heatmap": heatmap.draw,
    "box": box.draw,
    "qq": qq.draw,
    "zip": zipper.draw,
}
"""Each draws on a canvas, and returns a sentence on how it shows the Monte Carlo error."""

# A date or a version in the file would change its bytes from run to run.
_OPTIONS: dict[str, dict[str, Any]] = {
    "pdf": {"metadata": {"CreationDate": None, "Creator": None, "Producer": None}},
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 3}},
}
_FIXED: dict[str, Any] = {
    # The file is as wide as it was asked to be, and the layout is ours.
    "savefig.bbox": None,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    # The typesetter escapes text for Matplotlib's own mathematics, which needs no TeX.
    "text.usetex": False,
    "text.parse_math": True,
}
_NO_STYLE: Style = MappingProxyType({})


@contextmanager
def _styled(own: Style) -> Iterator[None]:
    size = float(own.get("font.size", style.RC["font.size"]))
    ticks = {f"{axis}tick.labelsize": size * 8 / 9 for axis in "xy"}
    ours = {"legend.handlelength": 2.4, **ticks}
    # "default" sets aside the user's matplotlibrc.
    sheets: list[Any] = ["default", style.RC, ours, dict(own), _FIXED]
    with matplotlib.style.context(sheets):
        # Few fonts have the italic symbols.
        rcParams["font.family"] = list(
            dict.fromkeys([*rcParams["font.family"], *style.RC["font.family"]])
        )
        yield


def draw(
    figure: FigureSpec, summary: pd.DataFrame, estimates: Path, own: Style = _NO_STYLE
) -> matplotlib.figure.Figure:
    summary = without_scale(summary) if "scale" in figure.reduce else summary
    rows = recorded(*_placed(figure, summary))
    with _styled(own):
        width = rcParams["figure.figsize"][0] if "figure.figsize" in own else None
        width = inches(figure.width) if figure.width else width
        if rows.empty:
            page = matplotlib.figure.Figure((width or style.WIDTH, 1))
            page.text(0.5, 0.5, "No result meets this figure's conditions.", ha="center", wrap=True)
            return page
        across = levels(rows[figure.x]) if figure.x else []
        if figure.kind == "lines" and not _is_a_range(across):
            figure = figure.model_copy(update={"kind": "points"})
        layout = arrange(figure, rows, width or math.inf)
        alone = 1 if figure.kind in ("points", "box") and len(across) > 6 else 0.7
        width = width or style.WIDTH * {1: alone, 5: 1.15, 6: 1.3}.get(layout.columns, 1)
        if figure.per_fit:
            layout = _with_fits(layout, _fits(figure, rows, estimates), figure)
        cycle = rcParams["axes.prop_cycle"].by_key() if "axes.prop_cycle" in own else {}
        canvas = Canvas(figure, layout, summary, rows, width, cycle.get("color", ()))
        errors = KINDS[figure.kind](canvas)
        notes = [figure.footnote or ""]
        if figure.footnote is True:
            used = rows[in_shared_cells(rows, figure.reduce, _kept(layout, rows))]
            notes = [setting(figure, used if len(used) else rows, layout.shown, canvas.words)]
            notes += [errors, *canvas.notes]
            if figure.free_y and len(layout.panels) > 1:
                notes.append("Each panel has its own vertical range.")
            notes += _omissions(figure, summary, used, layout, canvas.words)
        canvas.finish([str(note) for note in notes if note])
    return canvas.page


def save(page: matplotlib.figure.Figure, paths: Iterable[Path], own: Style = _NO_STYLE) -> None:
    with _styled(own):
        for path in paths:
            kind = path.suffix.removeprefix(".")
            with atomic(path) as partial:
                page.savefig(partial, format=kind, **_OPTIONS[kind])


def _placed(figure: FigureSpec, summary: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return the rows that have a place in the figure, and the measures that they need."""
    where = {**figure.where, "estimand": figure.y[0]} if figure.kind == "zip" else figure.where
    rows = select(summary, where, [*figure.axes, *figure.reduce])
    if figure.kind == "heatmap":
        rows = rows[(rows[figure.position] != ABSENT).all(axis=1)]
    return rows, [_summarised(x, rows) if figure.per_fit else x for x in figure.measures]


def _summarised(column: str, rows: pd.DataFrame) -> str:
    """A measure of the summary that an estimator has if it fills this per-fit column."""
    if column in measure_names(rows):
        return column
    return "length" if column.endswith(("_low", "_high", "_length", "_covered")) else "mse"


def _kept(layout: Layout, rows: pd.DataFrame) -> list[str]:
    """Return the axes of the summary that remain after `reduce`."""
    return [axis for axis in layout.shown if axis in rows]


def _omissions(
    figure: FigureSpec, summary: pd.DataFrame, used: pd.DataFrame, layout: Layout, words: Wording
) -> Iterator[str]:
    """Say what the figure leaves out. `used` are the rows that its values come from."""
    rows, measures = _placed(figure, summary)
    if figure.kind != "heatmap":  # That leaves out on purpose the estimators that lack its axes.
        yield absent_estimators(summary, figure.where, rows, measures, words)
    rows = recorded(rows, measures)
    yield unshared_cells(rows, figure.reduce, _kept(layout, rows), words)
    if failed := failed_fits(used, words):
        yield f"† {failed}" if figure.kind in ("lines", "points") else failed
    if layout.omitted:
        yield f"{layout.omitted:,} more panels are not shown: choose some with “where”."
    if layout.rows["value"].isna().all():
        yield "There is no value to show."


def _is_a_range(values: list[Any]) -> bool:
    """A line through names, or through one point, would mean nothing."""
    return len(values) > 1 and not isinstance(values[0], str)


def _fits(figure: FigureSpec, rows: pd.DataFrame, estimates: Path) -> pd.DataFrame:
    """Return the single fits, with the figure's column as `value` and any other that it needs."""
    fits = read_fits(estimates, rows, figure.measures[0])
    for part in zipper.PARTS if figure.kind == "zip" else ():
        column = read_fits(estimates, rows, f"{figure.y[0]}_{part}")
        fits = fits.merge(column.rename(columns={"value": part}), how="left")
    return fits


def _with_fits(layout: Layout, fits: pd.DataFrame, figure: FigureSpec) -> Layout:
    """The same layout, with each summary row replaced by its fits."""
    needed = {"cell", "label", "level", "baseline", layout.color, *figure.position}

    def expanded(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[[column for column in rows if column in needed]].merge(fits)

    panels = [Panel(panel.key, expanded(panel.rows)) for panel in layout.panels]
    return replace(layout, rows=expanded(layout.rows), panels=panels)


def write(scenario: str) -> None:
    files = Paths(scenario)
    summary = read_summary(Path(files.summary))
    figures = FIGURES.validate_json(Path(files.figures).read_bytes())
    styles = json.loads(Path(outputs.styles_path(scenario)).read_bytes())
    for name, figure in figures.items():
        page = draw(figure, summary, Path(files.estimates), styles[name])
        paths = [Path(figure_path(scenario, name, x)) for x in outputs.FIGURE_FORMATS]
        save(page, paths, styles[name])
        with atomic(outputs.caption_path(scenario, name)) as partial:
            partial.write_bytes(_caption(figure).encode())


def _caption(figure: FigureSpec) -> str:
    """Plain text for Snakemake's report, which reads it as a Jinja template and then as RST."""
    text = html.escape(" ".join(figure.caption.split())).replace("{", "&#123;")
    return f".. raw:: html\n\n   <p>{text}</p>\n"
