"""Draws a scenario's figures, and saves them."""

import html
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.figure import Figure

from copula_mmd.display import style
from copula_mmd.study.design.columns import measures_among
from copula_mmd.study.files.paths import Paths, figure_path
from copula_mmd.study.files.storage import atomic, write_bytes
from copula_mmd.study.report import outputs
from copula_mmd.study.report.figures.canvas import Canvas
from copula_mmd.study.report.figures.kinds import KINDS, ZIP_COLUMNS
from copula_mmd.study.report.figures.panels import Layout, arrange
from copula_mmd.study.report.footnotes import Footnote, footnote
from copula_mmd.study.report.outputs import Style
from copula_mmd.study.report.rows import (
    read_summary,
    recorded,
    select,
    values_of,
    without_scale,
)
from copula_mmd.study.report.vocabulary import ABSENT
from copula_mmd.study.results.terms import EstimatesReader
from copula_mmd.study.spec.reports import FigureSpec, inches
from copula_mmd.study.spec.scenario import Brief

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


def write(brief: Brief) -> None:
    """Draw each of a scenario's figures, and save it with its caption."""
    scenario, files = brief.scenario, Paths(brief.scenario)
    summary = read_summary(Path(files.summary))
    for name, figure in brief.figures.items():
        page = draw(figure, summary, Path(files.estimates), brief.styles[name])
        paths = [Path(figure_path(scenario, name, x)) for x in outputs.FIGURE_FORMATS]
        save(page, paths, brief.styles[name])
        write_bytes(outputs.caption_path(scenario, name), _caption(figure).encode())


def draw(
    figure: FigureSpec, summary: pd.DataFrame, estimates: Path, own: Style | None = None
) -> Figure:
    """Return the page of a declared figure, with the user's `own` style on top of ours."""
    own = own or {}
    summary = without_scale(summary) if "scale" in figure.reduce else summary
    where = {**figure.where, "estimand": figure.y[0]} if figure.kind == "zip" else figure.where
    selected = select(summary, where, [*figure.axes, *figure.reduce])
    if figure.kind == "heatmap":
        selected = selected[(selected[figure.position] != ABSENT).all(axis=1)]
    measures = [_summarised(x, summary) if figure.per_fit else x for x in figure.measures]
    rows = recorded(selected, measures)
    with _styled(own):
        width = rcParams["figure.figsize"][0] if "figure.figsize" in own else None
        width = inches(figure.width) if figure.width else width
        if rows.empty:
            page = Figure((width or style.WIDTH, 1))
            page.text(0.5, 0.5, "No result meets this figure's conditions.", ha="center", wrap=True)
            return page
        across = values_of(rows[figure.x]) if figure.x else []
        # A line through names, or through one point, would mean nothing.
        if figure.kind == "lines" and (len(across) < 2 or isinstance(across[0], str)):
            figure = figure.model_copy(update={"kind": "points"})
        layout = arrange(figure, rows, width or math.inf)
        alone = 1 if figure.kind in ("points", "box") and len(across) > 6 else 0.7
        width = width or style.WIDTH * {1: alone, 5: 1.15, 6: 1.3}.get(layout.columns, 1)
        if figure.per_fit:
            layout = _with_fits(layout, figure, rows, estimates)
        cycle = rcParams["axes.prop_cycle"].by_key() if "axes.prop_cycle" in own else {}
        canvas = Canvas(figure, layout, summary, rows, width, cycle.get("color", ()))
        errors = KINDS[figure.kind](canvas)
        if figure.footnote is True:
            shown = [axis for axis in layout.shown if axis in rows]
            shared = footnote(figure, summary, selected, measures, shown, canvas.words)
            return canvas.finish(_sentences(canvas, shared, errors))
        return canvas.finish([figure.footnote or ""])


def save(page: Figure, paths: Iterable[Path], own: Style | None = None) -> None:
    with _styled(own or {}):
        for path in paths:
            kind = path.suffix.removeprefix(".")
            with atomic(path) as partial:
                page.savefig(partial, format=kind, **_OPTIONS[kind])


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


def _summarised(column: str, rows: pd.DataFrame) -> str:
    """Return a measure of the summary that an estimator has if it fills this per-fit column."""
    if column in measures_among(list(rows.columns)):
        return column
    return "length" if column.endswith(("_low", "_high", "_length", "_covered")) else "mse"


def _sentences(canvas: Canvas, shared: Footnote, errors: str) -> Iterator[str]:
    """Yield the figure's footnote: its setting, how it shows `errors`, and what it leaves out."""
    figure, layout = canvas.figure, canvas.layout
    yield from (shared.setting, errors, *canvas.notes)
    if figure.free_y and len(layout.panels) > 1:
        yield "Each panel has its own vertical range."
    if figure.kind != "heatmap":  # A map leaves out on purpose the estimators that lack its axes.
        yield shared.absent
    yield shared.unshared
    if shared.failed:
        yield f"† {shared.failed}" if figure.kind in ("lines", "points") else shared.failed
    if layout.omitted:
        yield f"{layout.omitted:,} more panels are not shown: choose some with “where”."
    if layout.rows["value"].isna().all():
        yield "There is no value to show."


def _with_fits(layout: Layout, figure: FigureSpec, rows: pd.DataFrame, estimates: Path) -> Layout:
    """Replace each summary row of a layout by its fits, with the figure's column as `value`."""
    keys = rows[["cell", "label"]].drop_duplicates()
    reader = EstimatesReader(estimates, keys["cell"], keys["label"])
    values = reader.column(figure.measures[0])
    fits = keys.iloc[np.arange(len(keys)).repeat(values.shape[1])].assign(value=values.ravel())
    for part in ZIP_COLUMNS if figure.kind == "zip" else ():
        fits[part] = reader.column(f"{figure.y[0]}_{part}").ravel()
    needed = {"cell", "label", "level", "baseline", layout.color, *figure.position}
    columns = [column for column in layout.rows if column in needed]
    panels = [(key, panel[columns].merge(fits)) for key, panel in layout.panels]
    return replace(layout, rows=layout.rows[columns].merge(fits), panels=panels)


def _caption(figure: FigureSpec) -> str:
    """Return a caption for Snakemake's report, which reads it as Jinja and then as RST."""
    text = html.escape(" ".join(figure.caption.split())).replace("{", "&#123;")
    return f".. raw:: html\n\n   <p>{text}</p>\n"
