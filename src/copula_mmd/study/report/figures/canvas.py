"""What each kind of figure draws on: the panels, the look of each series, and the words."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from copula_mmd.display import style
from copula_mmd.study.report.figures.frame import Frame, Lettering
from copula_mmd.study.report.figures.palette import DASHES, FILLS, is_built_in, palette
from copula_mmd.study.report.figures.panels import Layout
from copula_mmd.study.report.figures.ticks import Categories, Numbers
from copula_mmd.study.report.rows import Key, groups, in_order, values_of
from copula_mmd.study.report.vocabulary import ABSENT, number
from copula_mmd.study.report.wording import Wording
from copula_mmd.study.spec.reports import FigureSpec, inches

MAX_LEGEND = 30
"""The most entries for numbers along a ramp of colours. Every name has an entry."""

_STRIPE = "#f4f4f4"
_EVIDENT = 6
"""Up to this many values, each has a tick, so uneven steps between them need no note."""


class Canvas:
    """A page with empty panels. A kind of figure draws on them, and `finish` adds the text."""

    def __init__(
        self,
        figure: FigureSpec,
        layout: Layout,
        summary: pd.DataFrame,
        shown: pd.DataFrame,
        width: float,
        colors: Sequence[str],
    ) -> None:
        """Make empty panels for the `shown` rows of a summary. `colors` are the user's, if any."""
        self.figure, self.layout = figure, layout
        self.words, self.lettering = Wording(summary, figure.labels), Lettering()
        self.measure_title = self.words.measure_title(figure.measures, shown, figure.reduce)
        self.panel_width = (width - layout.margins) / layout.columns
        self.page = Figure((width, 1))
        self.limits: dict[str, Any] = {}
        """The `xlim` and `ylim` that a kind of figure fixes. Others follow from what is drawn."""
        self.notes: list[str] = []
        self._uneven: list[str] = []
        self.axes: list[Axes] = []
        for _ in layout.panels:
            first = self.axes[0] if self.axes else None
            shared: dict[str, Any] = {"sharex": first, "sharey": None if figure.free_y else first}
            # Matplotlib would find the limits of all panels again after each band.
            self.axes.append(self.page.add_axes((0, 0, 1, 1), autoscale_on=False, **shared))

        self._colors = in_order(layout.rows, [layout.color, "baseline"])
        dashed = [x for x in in_order(layout.rows, layout.dashes) if set(x.values()) - {ABSENT}]
        styles = FILLS if figure.kind == "points" else [{"linestyle": dash} for dash in DASHES]
        self._dashes = list(zip(dashed, itertools.cycle(styles)))
        self._series = in_order(layout.rows, [layout.color, "baseline", *layout.dashes])
        # Colours go by the whole scenario, so that they agree between its figures.
        self._baselines = palette(values_of(summary["estimator"]), colors)
        taken = [self._baselines[name][0] for name in values_of(layout.rows["baseline"])]
        self._palette = palette(values_of(summary[layout.color]), colors, taken)
        self._owner = _owner_of_the_colours(layout.rows, summary)

        named = summary.loc[summary["contamination"] == summary["contamination_label"]]
        self.lettering.verbatim = [
            *(name for name in values_of(summary["estimator"]) if not is_built_in(name)),
            *values_of(named["contamination"]),
            *self.words.given,
            *(text for text in (figure.title, figure.footnote) if isinstance(text, str)),
            *(figure.reference if isinstance(figure.reference, dict) else ()),
        ]

    def panels(self) -> Iterator[tuple[Axes, pd.DataFrame]]:
        return zip(self.axes, (rows for _, rows in self.layout.panels), strict=True)

    def series(self, rows: pd.DataFrame) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
        """Yield each series' colour, marker and dashes as Matplotlib's keywords, and its rows."""
        for key, group in groups(rows, [*self._colors[0], *self.layout.dashes]):
            yield self._look(key), group

    def dodge(self, rows: pd.DataFrame, span: float) -> tuple[float, float]:
        """Return the offset and the width of one series, where all stand side by side in `span`."""
        if self.layout.color == self.figure.x and not self.layout.dashes:
            return 0, span
        place = self._series.index({axis: rows[axis].iloc[0] for axis in self._series[0]})
        room = span / len(self._series)
        return (place + 0.5) * room - span / 2, room

    def _look(self, key: Key) -> dict[str, Any]:
        """Return a series' colour, marker and dashes, as Matplotlib's keywords."""
        if key.get("baseline"):
            color, marker = self._baselines[key["baseline"]]
        else:
            color, marker = self._palette.get(key.get(self.layout.color), (style.INK, ""))
        dash = next((dash for own, dash in self._dashes if own.items() <= key.items()), {})
        if self.figure.kind == "points":
            marker = marker or "o"
        return {"color": color, "marker": marker, "linestyle": "-", **dash}

    def scale(self, name: str, values: "pd.Series[Any]") -> bool:
        """Set the x or y scale, and tell whether it is logarithmic. No value may be hidden."""
        known = values.dropna()
        log = name in self.figure.log and len(known) > 0 and bool((known > 0).all())
        if log:
            for ax in self.axes if name == "y" and self.figure.free_y else self.axes[:1]:
                ax.set(**{f"{name}scale": "log"})
        if name == "x":
            self.lettering.x_scale = Numbers(log, whole=bool((known % 1 == 0).all()))
        else:
            self.lettering.y_scale = Numbers(log)
        return log

    def categories(self, axis: str) -> tuple[list[Any], Categories]:
        """Return an axis's values, and a scale that has them at the positions 0, 1, …"""
        values = [key[axis] for key in in_order(self.layout.rows, [axis])]
        words = [self.words.word(axis, value) or "none" for value in values]
        return values, Categories(words, are_names=isinstance(values[0], str))

    def side_by_side(self, axis: str) -> list[Any]:
        """Set an axis's values at equal steps along x, and return them."""
        values, self.lettering.x_scale = self.categories(axis)
        self.limits["xlim"] = -0.5, len(values) - 0.5
        for ax in self.axes:
            ax.grid(False, axis="x")
            if self.figure.kind == "points" and len(self._series) > 1:
                for place in range(1, len(values), 2):  # Stripes keep a value's points together.
                    ax.axvspan(place - 0.5, place + 0.5, color=_STRIPE, lw=0, zorder=0)
        if len(values) > _EVIDENT:
            self.note_if_uneven(axis, values)
        return values

    def note_if_uneven(self, axis: str, values: Sequence[Any]) -> None:
        """Note that an axis's numbers are unevenly spaced, though drawn at equal steps."""
        steps = np.diff([value for value in values if not isinstance(value, str)])
        if len(steps) and not np.allclose(steps, steps[0], atol=0):
            self._uneven.append(axis)
            if ("x" if axis == self.figure.x else "y") in self.figure.labels:
                self.notes.append(f"The steps of {self.words.symbol(axis)} are uneven.")

    def name(self, role: str, default: str) -> str:
        """Return the user's words for `x`, `y` or `value`, or else the default."""
        given = self.figure.labels.get(role)
        return given if isinstance(given, str) else default

    def name_axes(self, x: str, y: str) -> None:
        self.lettering.x, self.lettering.y = self.name("x", x), self.name("y", y)

    def axis_title(self, axis: str) -> str:
        title = self.words.title(axis)
        return f"{title} (uneven steps)" if axis in self._uneven else title

    def legend(self, **overrides: Any) -> None:
        """Add an entry for each colour and each dash pattern, or for each series if fewer."""
        keys = self._series
        if len(keys) >= len(self._colors) + len(self._dashes):
            keys = [*self._colors, *(key for key, _ in self._dashes)]
        ramp = [key for key in keys if not isinstance(key.get(self.layout.color, ""), str)]
        listed = ramp[:: max(math.ceil(len(ramp) / MAX_LEGEND), 1)]
        for key in (key for key in keys if key in listed or key not in ramp):
            look = self._look(key) | overrides
            if self.figure.kind == "lines" and self._is_horizontal(key):
                look["marker"] = ""
            is_coloured = key.get(self.layout.color, ABSENT) != ABSENT
            named = {"estimator": self._owner, **key} if is_coloured and self._owner else key
            entry = self.words.describe(named) or "none", Line2D([], [], **look)
            self.lettering.legend.append(entry)
        self.lettering.handle_length = 0.8 if overrides else rcParams["legend.handlelength"]

    def _is_horizontal(self, key: Key) -> bool:
        """Tell whether a series lacks the x axis, and so is a horizontal line."""
        rows = self.layout.rows
        own = np.all([rows[axis].to_numpy() == value for axis, value in key.items()], axis=0)
        return bool((rows[self.figure.position[0]].to_numpy()[own] == ABSENT).all())

    def _references(self) -> None:
        """Draw the reference lines. Each but a lone zero is in the legend."""
        given, heights = self.figure.reference, {}
        if isinstance(given, dict):
            heights = {name: [height] for name, height in given.items()}
        elif given:
            told = ", ".join(number(height) for height in given)
            heights = {f"Reference: {told}" if any(given) else "": given}
        for (name, some), dash in zip(heights.items(), itertools.cycle(DASHES)):
            look: dict[str, Any] = {"color": style.GREY, "linewidth": 0.6, "linestyle": dash}
            for ax, height in itertools.product(self.axes, some):
                ax.axhline(height, zorder=1, **look)
            if name:
                self.lettering.legend.append((name, Line2D([], [], **look)))
                self.lettering.handle_length = max(self.lettering.handle_length, 1.5)

    def finish(self, footnote: Iterable[str]) -> Figure:
        """Set the limits, add the reference lines and all text, and return the page."""
        for ax in self.axes:
            ax.autoscale()
        self.axes[0].set(**self.limits)
        self._references()
        text, columns, cut = self.lettering, self.layout.columns, self.layout.side
        keys = [list(key.items()) for key, _ in self.layout.panels]
        text.tops = [
            self.words.phrases(dict(key[cut:])) if place < columns or not cut else []
            for place, key in enumerate(keys)
        ]
        text.sides = [self.words.phrases(dict(key[:cut])) for key in keys[::columns] if cut]
        text.title, text.footnote = self.figure.title, list(filter(None, footnote))
        Frame(self.page, columns, text).arrange(self._panel_height(), free_y=self.figure.free_y)
        return self.page

    def _panel_height(self) -> float:
        if self.figure.panel_height:
            return inches(self.figure.panel_height)
        if len(self.axes) == self.layout.columns:
            return min(max(0.95 * self.panel_width, 1.3), 2.2)
        return min(max(0.8 * self.panel_width, 1.25), 1.8)


def _owner_of_the_colours(rows: pd.DataFrame, summary: pd.DataFrame) -> str | None:
    """Return the user's estimator whose param has the colours, so that the legend can name it."""
    if not values_of(rows["baseline"]):
        return None
    coloured = rows.loc[rows["baseline"] == ABSENT, "label"]
    names = values_of(summary.loc[summary["label"].isin(coloured), "estimator"])
    return names[0] if len(names) == 1 and not is_built_in(names[0]) else None
