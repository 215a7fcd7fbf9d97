"""The page that each kind of figure draws on: panels, titles, a legend and a footnote."""

import itertools
import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib.figure
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from copula_mmd.display import style
from copula_mmd.study.report.figures.layout import Layout
from copula_mmd.study.report.figures.palette import DASHES, palette
from copula_mmd.study.report.figures.scales import set_ticks
from copula_mmd.study.report.labels import ABSENT, describe, phrases, word
from copula_mmd.study.report.rows import Key, groups, levels
from copula_mmd.study.spec.figure import Figure

MAX_LEGEND = 30
_LETTERS_PER_INCH = 16


def _fitted(text: str, inches: float) -> str:
    """Breaks text into lines of about that width, never around an equals sign."""
    lines = textwrap.wrap(text.replace(" = ", "\0=\0"), max(8, int(inches * _LETTERS_PER_INCH)))
    return style.typeset("\n".join(lines).replace("\0", " "))


def _headings(keys: list[Key], inches: float) -> list[str]:
    """Each on one line if all fit, and otherwise with a line for each axis."""
    headings = [_fitted(describe(key), inches) for key in keys]
    if any("\n" in heading for heading in headings):
        return ["\n".join(_fitted(text, inches) for text in phrases(key)) for key in keys]
    return headings


class Canvas:
    def __init__(self, figure: Figure, layout: Layout, summary: pd.DataFrame) -> None:
        self.figure, self.layout = figure, layout
        columns = layout.columns
        rows = math.ceil(len(layout.panels) / columns)
        self.width = style.WIDTH * {1: 0.7, 5: 1.15, 6: 1.3}.get(columns, 1)
        self.panel_width = (self.width - (1.7 if figure.value else 0.7)) / columns
        self.panel_height = 2.4 if rows == 1 else min(max(0.8 * self.panel_width, 1.55), 2.1)
        size = (self.width, rows * self.panel_height + 0.9)
        self.page = matplotlib.figure.Figure(size, layout="constrained")
        grid = self.page.add_gridspec(rows, columns)
        self.axes: list[Axes] = []
        for place in range(len(layout.panels)):
            first = self.axes[0] if self.axes else None
            shared = {"sharex": first, "sharey": None if figure.free_y else first}
            self.axes.append(self.page.add_subplot(grid[place], **shared))
        # Colours go by the whole scenario, so that they agree between its figures.
        self._palette = palette(levels(summary[layout.color]))
        self._colors = self._distinct(
            [layout.color, *layout.rows.columns.intersection(["baseline"])]
        )
        dashed = [key for key in self._distinct(layout.dashes) if set(key.values()) - {ABSENT}]
        self._dashes = list(zip(dashed, itertools.cycle(DASHES)))
        self._baselines = palette(levels(summary["estimator"]))

    def _distinct(self, axes: list[str]) -> list[Key]:
        rows = self.layout.rows
        orders = {axis: [*levels(rows[axis]), ABSENT] for axis in axes}
        keys = [key for key, _ in groups(rows, axes)]
        return sorted(keys, key=lambda key: [orders[axis].index(key[axis]) for axis in axes])

    def panels(self) -> Iterator[tuple[Axes, pd.DataFrame]]:
        return zip(self.axes, (panel.rows for panel in self.layout.panels), strict=True)

    def series(self, rows: pd.DataFrame) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
        """The rows of each colour and dash pattern, with those as Matplotlib's keywords."""
        for key, group in groups(rows, [*self._colors[0], *self.layout.dashes]):
            yield self._look(key), group

    def dodge(self, rows: pd.DataFrame, span: float) -> tuple[float, float]:
        """The centre and the width of these rows' share of a span that all colours divide."""
        if self.layout.color == self.figure.x:
            return 0, span
        place = self._colors.index({axis: rows[axis].iloc[0] for axis in self._colors[0]})
        room = span / len(self._colors)
        return (place + 0.5) * room - span / 2, room

    def _look(self, key: Key) -> dict[str, Any]:
        if key.get("baseline"):
            color, marker = self._baselines[key["baseline"]]
        else:
            color, marker = self._palette.get(key.get(self.layout.color), (style.INK, ""))
        dash = next((dash for own, dash in self._dashes if own.items() <= key.items()), "-")
        return {"color": color, "marker": marker, "linestyle": dash}

    def scale(self, name: str, values: "pd.Series[Any]") -> bool:
        """Sets the x or y scale. It stays linear where a logarithm would hide a value."""
        known = values.dropna()
        log = name in self.figure.log and len(known) > 0 and bool((known > 0).all())
        room = self.panel_width * 2.6 if name == "x" else self.panel_height * 3.6
        whole = name == "x" and bool((known % 1 == 0).all())
        for ax in self.axes if name == "y" and self.figure.free_y else self.axes[:1]:
            if log:
                ax.set(**{f"{name}scale": "log"})
            axis = ax.xaxis if name == "x" else ax.yaxis
            set_ticks(axis, log=log, most=min(max(round(room), 4), 8), integer=whole)
        return log

    def categories(self, axis: str) -> list[Any]:
        """Writes an axis's values under the positions 0, 1, … Where they would touch, numbers
        are thinned out and names slanted."""
        values = [key[axis] for key in self._distinct([axis])]
        words = [style.typeset(word(axis, value)) or "none" for value in values]
        room = self.panel_width * _LETTERS_PER_INCH / len(words)
        longest = max(map(len, words))
        named = isinstance(values[0], str)
        stride = math.ceil((2.5 if named else longest + 1) / room)
        crowded = named and longest > room * stride
        self.axes[0].set_xticks(range(0, len(words), stride), words[::stride])
        self.axes[0].set_xlim(-0.5, len(words) - 0.5)
        for ax in self.axes:
            ax.grid(False, axis="x")
            for label in ax.get_xticklabels() if crowded else []:
                label.set(rotation=45, ha="right", rotation_mode="anchor")
        if crowded:
            self._grow(0.7 * longest / _LETTERS_PER_INCH)
        return values

    def label(self, x: str, y: str) -> None:
        """Titles the panels, and names the axes along the grid's outer edges."""
        columns, cut = self.layout.columns, self.layout.side
        keys = [list(panel.key.items()) for panel in self.layout.panels]
        tops = _headings([dict(key[cut:]) for key in keys], self.panel_width)
        sides = _headings([dict(key[:cut]) for key in keys], self.panel_height)
        titled_rows = 1 if cut else math.ceil(len(self.axes) / columns)
        self._grow(0.14 * titled_rows * max(top.count("\n") for top in tops))
        last_row = (len(self.axes) - 1) // columns * columns
        self.page.align_ylabels(self.axes[::columns])
        for place, ax in enumerate(self.axes):
            lowest, leftmost = place + columns >= len(self.axes), place % columns == 0
            ax.tick_params(labelbottom=lowest, labelleft=leftmost or self.figure.free_y)
            ax.set_xlabel(_fitted(x, self.panel_width) if place >= last_row else "")
            ax.set_ylabel(_fitted(y, self.panel_height) if leftmost else "")
            for height in self.figure.reference:
                ax.axhline(height, color=style.GREY, linewidth=0.6, zorder=1)
            if place < columns or not cut:
                # A given y spares Matplotlib a slow search for room above the ticks.
                ax.set_title(tops[place], y=1, linespacing=1.1)
            if cut and place % columns == columns - 1:
                ax.annotate(
                    sides[place], (1, 0.5), (5, 0), "axes fraction", "offset points",
                    rotation=270, rotation_mode="anchor", ha="center", va="bottom", linespacing=1.1,
                )  # fmt: skip

    def legend(self, **overrides: Any) -> None:
        """An entry for each colour and each dash pattern, or for each line if that is shorter."""
        keys = self._distinct([*self._colors[0], *self.layout.dashes])
        if len(keys) >= len(self._colors) + len(self._dashes):
            keys = [*self._colors, *(key for key, _ in self._dashes)]
        entries = []
        for key in keys:
            look = self._look(key) | overrides
            own = self.layout.rows
            for axis, value in key.items():
                own = own[own[axis].isin([value])]
            if self.figure.kind == "lines" and (own[self.figure.position] == ABSENT).all(axis=None):
                look["marker"] = ""
            entries.append((describe(key) or "none", Line2D([], [], **look)))
        entries = entries[:: math.ceil(len(entries) / MAX_LEGEND)]
        texts = [_fitted(text, self.width - 1) for text, _ in entries]
        inches = [len(text) / _LETTERS_PER_INCH + 0.55 for text in texts]
        lines = next(
            (lines for lines in range(1, len(texts)) if _widest(inches, lines) <= self.width),
            len(texts),
        )
        handles = [handle for _, handle in entries]
        ncols = math.ceil(len(texts) / lines)
        length = 0.8 if overrides else 2.4
        self.page.legend(
            handles, texts, loc="outside upper center", ncols=ncols, handlelength=length
        )
        self._grow(0.18 * (lines - 1))

    def footnote(self, sentences: Sequence[str]) -> None:
        """On one line if that fits, and otherwise a line for each sentence."""
        text = _fitted(" ".join(sentences), 1.2 * self.width)
        if "\n" in text:
            text = "\n".join(_fitted(sentence, 1.2 * self.width) for sentence in sentences)
        self.page.supxlabel(text, fontsize=7.5, color=style.GREY, linespacing=1.2)
        self._grow(0.12 * text.count("\n"))

    def _grow(self, inches: float) -> None:
        self.page.set_figheight(self.page.get_figheight() + inches)


def _widest(inches: Sequence[float], lines: int) -> float:
    """The width of a legend whose entries fill columns of that many lines."""
    return sum(max(inches[start : start + lines]) for start in range(0, len(inches), lines))
