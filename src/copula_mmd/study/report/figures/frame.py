"""Places the panels and their text on a page of a given width, which grows as tall as it must.

Each text is measured once, and every tick and label is then fixed. Matplotlib's own layout would
shrink the panels instead, and find each of those again for every pass and every format.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.ticker import FixedLocator, NullFormatter, NullLocator
from matplotlib.transforms import ScaledTranslation, Transform

from copula_mmd.display import style
from copula_mmd.study.report.figures.ticks import Categories, Numbers, Tick, TickScale, finest
from copula_mmd.study.report.figures.typesetter import LEADING, TextBox, Typesetter

# In inches.
_MARGIN = 0.04
_GAP = 0.13
_SPACE = 0.06
_BAR = 0.12


@dataclass
class Lettering:
    """All the text around the panels."""

    x_scale: TickScale = field(default_factory=Numbers)
    y_scale: TickScale = field(default_factory=Numbers)
    x: str = ""
    y: str = ""
    tops: Sequence[list[str]] = ()
    """For each panel, the phrases of its heading."""
    sides: Sequence[list[str]] = ()
    """For each row of panels, the phrases at its side."""
    title: str = ""
    legend: list[tuple[str, Artist]] = field(default_factory=list)
    handle_length: float = 2.4
    bar: tuple[ScalarMappable, TickScale, str] | None = None
    footnote: Sequence[str] = ()
    verbatim: Sequence[str] = ()
    """The user's own texts, in which no letter is set as a symbol."""


class Frame:
    """Places the panels and the text of one page.

    Each private method sets one kind of text, and returns the inches that it takes.
    """

    def __init__(self, page: Figure, columns: int, lettering: Lettering) -> None:
        self._page, self._axes, self._columns = page, page.axes, columns
        self._type, self._text = Typesetter(page, lettering.verbatim), lettering
        self._rows = [page.axes[i : i + columns] for i in range(0, len(page.axes), columns)]
        self._width = page.get_figwidth()
        self._inner = self._width - 2 * _MARGIN

    def arrange(self, panel_height: float, *, free_y: bool) -> None:
        """Set all text, make the page as tall as it needs, and put each panel in its place."""
        y_ticks = self._y_ticks(panel_height, free_y)
        left = _MARGIN + y_ticks + self._y_name(panel_height)
        sides = self._sides(panel_height)
        bar, bar_room = self._bar(len(self._rows) * panel_height)
        right = _MARGIN + sides + bar_room
        gap = _SPACE + y_ticks if free_y else _GAP

        x_ticks, before, after = self._x_ticks(self._panel_width(left, right, gap), left)
        left, right = max(left, _MARGIN + before), max(right, _MARGIN + after)
        width = self._panel_width(left, right, gap)
        below = x_ticks + self._x_name(width, x_ticks)
        headings = self._headings(width)

        # From here on, heights are measured from the foot of the page.
        foot = _MARGIN + self._footnote()
        y = bottom = foot + below
        places = {}
        for row, heading in reversed(list(zip(self._rows, headings, strict=True))):
            for column, ax in enumerate(row):
                places[ax] = (left + column * (width + gap), y, width, panel_height)
            top = y + panel_height
            y = top + (heading + 1.5 * _SPACE if heading else _GAP)
        if bar:
            places[bar] = (self._width - _MARGIN - bar_room + _SPACE, bottom, _BAR, top - bottom)
        height = self._head(top + max(headings[0], _SPACE)) + _MARGIN

        self._page.set_size_inches(self._width, height)
        beside = left - y_ticks - _points("axes.labelpad")
        self._axes[0].yaxis.set_label_coords(beside, (bottom + top) / 2, self._page.dpi_scale_trans)
        for ax, (x, y, across, up) in places.items():
            ax.set_position((x / self._width, y / height, across / self._width, up / height))

    def _panel_width(self, left: float, right: float, gap: float) -> float:
        room = self._width - left - right - gap * (self._columns - 1)
        return max(room / self._columns, _GAP)

    def _tick_label(self, name: str, tick: Tick) -> TextBox:
        return self._type.line(tick.text, _setting(f"{name}tick.labelsize"))

    def _fix(self, axis: Axis, name: str, ticks: list[Tick]) -> list[TextBox]:
        labels = [self._tick_label(name, tick) for tick in ticks]
        texts = {tick.at: label.text for tick, label in zip(ticks, labels, strict=True)}
        axis.set_major_locator(FixedLocator(list(texts)))
        axis.set_major_formatter(lambda at, _: texts[at])
        axis.set_minor_formatter(NullFormatter())
        if not _setting(f"{name}tick.minor.visible"):
            axis.set_minor_locator(NullLocator())
        return labels

    def _upright_ticks(self, ax: Axes, scale: TickScale, inches: float) -> float:
        """Set the ticks of a vertical axis."""
        lines = 1.2 if isinstance(scale, Categories) else 1.9
        room = lines * _em("ytick.labelsize")
        ticks = finest(scale.choices(*ax.set_ylim(ax.get_ylim())), inches, lambda _: room)
        return _reach("y") + max((x.width for x in self._fix(ax.yaxis, "y", ticks)), default=0)

    def _y_ticks(self, height: float, free_y: bool) -> float:
        for place, ax in enumerate(self._axes):
            ax.tick_params(labelleft=free_y or place % self._columns == 0)
        own = self._axes if free_y else self._axes[:1]
        return max(self._upright_ticks(ax, self._text.y_scale, height) for ax in own)

    def _x_ticks(self, width: float, left: float) -> tuple[float, float, float]:
        """Return the labels' height, and how far they jut out to the left and to the right."""
        first, scale, em = self._axes[0], self._text.x_scale, _em("xtick.labelsize")
        limits = first.set_xlim(first.get_xlim())

        def room(tick: Tick) -> float:
            return self._tick_label("x", tick).width + 0.7 * em

        def candidates() -> Iterator[list[Tick]]:
            """Yield choices of ticks, each followed by the first tick of the next panel."""
            choices = list(scale.choices(*limits))
            inner = [ticks[1:-1] for ticks in choices if len(ticks) > 3]
            for ticks in (*choices, *inner, *choices[-1:]):  # If none fits, the coarsest is taken.
                again = ticks[0]._replace(share=ticks[0].share + 1 + _GAP / width)
                yield [*ticks, again] if self._columns > 1 else ticks

        ticks, angle = [x for x in finest(candidates(), width, room) if x.share <= 1.001], 0
        if isinstance(scale, Categories) and scale.are_names and len(ticks) < len(scale.words):
            ticks = finest(scale.choices(*limits), width, lambda _: em)
            longest = max(room(tick) for tick in ticks)
            has_room = width / len(ticks) >= 1.35 * em and longest < left + self._width / 5
            angle = 45 if has_room else 90
        labels = self._fix(first.xaxis, "x", ticks)

        for place, ax in enumerate(self._axes):
            is_lowest = place + self._columns >= len(self._axes)
            ax.tick_params(labelbottom=is_lowest)
            for label in ax.get_xticklabels() if angle and is_lowest else []:
                upright = "top" if angle == 45 else "center"
                label.set(rotation=angle, ha="right", va=upright, rotation_mode="anchor")

        sine, cosine = math.sin(math.radians(angle)), math.cos(math.radians(angle))
        height = before = after = 0.0
        for tick, block in zip(ticks, labels, strict=True):
            height = max(height, block.width * sine + block.height * cosine)
            to_left = block.width * cosine if angle else block.width / 2
            before = max(before, to_left - tick.share * width)
            after = max(after, (em if angle else to_left) - (1 - tick.share) * width)
        return _reach("x") + height, before, after

    def _axis_name(self, text: str, inches: float) -> tuple[TextBox, float]:
        """Return an axis's name, broken into lines, and the room that it takes."""
        font = rcParams["axes.labelsize"], rcParams["axes.labelweight"]
        block = self._type.block(text, inches, *font)
        return block, block.height + _points("axes.labelpad") if text else 0

    def _shifted(self, ax: Axes, x: float, y: float) -> Transform:
        return ax.transAxes + ScaledTranslation(x, y, self._page.dpi_scale_trans)

    def _x_name(self, width: float, ticks: float) -> float:
        block, room = self._axis_name(self._text.x, width)
        for ax in self._axes:
            ax.set_xlabel(block.text if ax in self._rows[-1] else "", linespacing=LEADING)
            shifted = self._shifted(ax, 0, -ticks - _points("axes.labelpad"))
            ax.xaxis.set_label_coords(0.5, 0, shifted)
        return room

    def _y_name(self, height: float) -> float:
        """Name the y axis once for all rows of panels."""
        block, room = self._axis_name(self._text.y, len(self._rows) * height + _SPACE)
        self._axes[0].set_ylabel(block.text, linespacing=LEADING)
        return room

    def _phrases(self, headings: Sequence[list[str]], inches: float) -> list[TextBox]:
        """Set each heading on one line if all fit, and otherwise with a line for each phrase."""
        font = rcParams["axes.titlesize"], rcParams["axes.titleweight"]
        blocks = [self._type.line(", ".join(phrases), *font) for phrases in headings]
        if any(block.width > inches for block in blocks):
            return [self._type.block("\n".join(phrases), inches, *font) for phrases in headings]
        return blocks

    def _headings(self, width: float) -> list[float]:
        """Set the panels' headings, and return their height above each row."""
        heights = [0.0] * len(self._rows)
        blocks = self._phrases(self._text.tops, width)
        for place, (ax, block) in enumerate(zip(self._axes, blocks, strict=True)):
            # Without a given y, Matplotlib makes a slow search for room above the ticks.
            ax.set_title(block.text, y=1, linespacing=LEADING)
            row = place // self._columns
            if block.text:
                heights[row] = max(heights[row], block.height + _points("axes.titlepad"))
        return heights

    def _sides(self, height: float) -> float:
        blocks = self._phrases(self._text.sides, height)
        for row, block in zip(self._rows, blocks, strict=False):
            row[-1].text(
                1, 0.5, block.text, transform=self._shifted(row[-1], _SPACE, 0),
                fontsize=rcParams["axes.titlesize"], fontweight=rcParams["axes.titleweight"],
                rotation=270, rotation_mode="anchor", ha="center", va="bottom", linespacing=LEADING,
            )  # fmt: skip
        return max((block.height + _SPACE for block in blocks), default=0)

    def _bar(self, height: float) -> tuple[Axes | None, float]:
        if not self._text.bar:
            return None, 0
        colours, scale, name = self._text.bar
        block, room = self._axis_name(name, height)
        ax = self._page.add_axes((0, 0, 1, 1))
        self._page.colorbar(colours, cax=ax).set_label(block.text, linespacing=LEADING)
        return ax, _SPACE + _BAR + self._upright_ticks(ax, scale, height) + room

    def _footnote(self) -> float:
        """Set the footnote on one line if that fits, and otherwise a line for each sentence."""
        if not self._text.footnote:
            return 0
        block = self._type.line(" ".join(self._text.footnote), "small")
        if block.width > self._inner:
            block = self._type.block("\n".join(self._text.footnote), self._inner, "small")
        self._page.supxlabel(
            block.text, x=self._width / 2, y=_MARGIN, transform=self._page.dpi_scale_trans,
            fontsize="small", fontweight=None, color=style.GREY, linespacing=LEADING,
        )  # fmt: skip
        return block.height + 1.5 * _SPACE

    def _head(self, y: float) -> float:
        """Stack the legend and the title from this height on, and return their top."""
        inches = self._page.dpi_scale_trans
        if self._text.legend:
            legend = self._legend()
            legend.set_bbox_to_anchor((self._width / 2, y + _SPACE), inches)
            y += _SPACE + legend.get_window_extent(self._type.renderer).height / self._page.dpi
        if self._text.title:
            font = rcParams["figure.titlesize"], rcParams["figure.titleweight"]
            block = self._type.block(self._text.title, self._inner, *font)
            self._page.suptitle(
                block.text, x=self._width / 2, y=y + _SPACE, transform=inches, va="bottom",
                linespacing=LEADING,
            )  # fmt: skip
            y += _SPACE + block.height
        return y

    def _legend(self) -> Legend:
        """Add the legend, in as few lines as the page's width allows."""
        em, length = _em("legend.fontsize"), self._text.handle_length
        handle = em * (length + rcParams["legend.handletextpad"])
        spacing = em * rcParams["legend.columnspacing"]
        room = self._inner - 2 * em * rcParams["legend.borderpad"]
        texts, artists = zip(*self._text.legend, strict=True)
        blocks = [self._type.block(x, room - handle, rcParams["legend.fontsize"]) for x in texts]
        widths = [handle + block.width + spacing for block in blocks]
        for lines in range(1, len(texts) + 1):
            columns = math.ceil(len(texts) / lines)
            if sum(map(max, np.array_split(widths, columns))) - spacing <= room:
                break
        look: dict[str, Any] = {"loc": "lower center", "borderaxespad": 0, "handlelength": length}
        return self._page.legend(artists, [block.text for block in blocks], ncols=columns, **look)


def _setting(name: str) -> Any:
    return rcParams[name]  # type: ignore[index]


def _points(setting: str) -> float:
    """Return a setting that Matplotlib keeps in points, in inches."""
    return float(_setting(setting)) / 72


def _em(setting: str) -> float:
    return FontProperties(size=_setting(setting)).get_size_in_points() / 72


def _reach(name: str) -> float:
    """Return the inches from an axis to its ticks' labels."""
    outside = {"out": 1, "inout": 0.5, "in": 0}[_setting(f"{name}tick.direction")]
    return outside * _points(f"{name}tick.major.size") + _points(f"{name}tick.major.pad")
