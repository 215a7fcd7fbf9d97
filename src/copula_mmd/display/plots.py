"""The three diagnostic plots, each of one pair of columns, and the columns' labels in pictures."""

import textwrap
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import east_asian_width

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font, get_font_names
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation
from scipy.special import ndtr

from copula_mmd.data.samples import Samples
from copula_mmd.display import style
from copula_mmd.display.report import printable, shortened
from copula_mmd.display.style import BAND_OPACITY, GREY, INK, WIDTH, typeset
from copula_mmd.inference.discrepancy import criterion_along, pair_kernel
from copula_mmd.inference.intervals import Intervals
from copula_mmd.methods import METHODS, Estimates, Estimator, Model
from copula_mmd.methods.mmd import MinimumMMD
from copula_mmd.methods.mmd.criterion import squared_norm
from copula_mmd.mmd.splines import NORMAL_REACH
from copula_mmd.models import Copula, Gaussian
from copula_mmd.numerics import Array
from copula_mmd.outliers.findings import Finding
from copula_mmd.outliers.screened import Screened

MASSES = (0.99, 0.9, 0.5)
"""The share of the fitted copula inside each contour."""

MOST_POINTS = 5000
_GAMMAS = {"normal": (0.2, 0.4, 0.8, 1.6, 3.2), "uniform": (0.05, 0.1, 0.2, 0.4, 0.8)}
_BINS = 160
_GROUP_MARKERS = "x+1"
GROUP_COLOURS = {False: METHODS["cml"].colour, True: METHODS["mmd"].colour}
"""By whether the group was kept."""
_MARKERS = {"mmd": "o", "cml": "s", "itau": "D"}
_HOLLOW: dict[str, Any] = {"ls": "", "ms": 6, "mew": 1.2, "fillstyle": "none", "clip_on": False}
_DASHES = {"cml": "--", "itau": ":"}

_LABEL_WIDTH = 30
_EAST_ASIAN = {
    *("Noto Sans CJK JP", "WenQuanYi Micro Hei"),  # Linux
    *("Microsoft YaHei", "Malgun Gothic"),  # Windows
    "Arial Unicode MS",  # macOS
}
FONTS = [*style.RC["font.family"], *sorted(_EAST_ASIAN.intersection(get_font_names()))]
RC: dict[Any, Any] = style.RC | {"font.family": FONTS}


def labels_of(columns: Sequence[Hashable]) -> list[str]:
    """Return a distinct label for each column. One that cannot be drawn becomes its number."""
    fonts = [get_font(findfont(family)) for family in FONTS]
    is_wide = any(east_asian_width(x) == "W" for name in columns for x in str(name))
    names = shortened(columns, _LABEL_WIDTH // 2 if is_wide else _LABEL_WIDTH)

    def label(number: int, name: str) -> str:
        if not all(any(font.get_char_index(ord(x)) for font in fonts) for x in name):
            return f"column #{number}"
        return f"#{number} {name}" if names.count(name) > 1 else name

    return [label(number, name) for number, name in enumerate(names, start=1)]


class PairOfFit(NamedTuple):
    """A fit, seen in two of its columns."""

    screened: Screened
    estimator: Estimator
    copula: Copula
    """The fitted copula of the two columns."""
    columns: tuple[int, int]

    @property
    def samples(self) -> Samples:
        return self.screened.data.samples.pair(*self.columns)

    @property
    def rows(self) -> Array:
        """The positions of the rows that have a value in both columns."""
        return self.screened.data.samples.rows_of(*self.columns)

    @property
    def labels(self) -> tuple[Hashable, ...]:
        """What the picture calls each of the fit's columns. A position stays a number."""
        columns = self.screened.data.columns
        labels = zip(columns, labels_of(columns), strict=True)
        return tuple(label if isinstance(name, str) else name for name, label in labels)

    def any_of(self, kept: bool) -> Array:
        """Return which of the `rows` are suspects, or belong to a kept group."""
        masks = (mask for mask, _ in self.marked(kept))
        return np.asarray(np.any([np.zeros(len(self.rows), bool), *masks], axis=0))

    def marked(self, kept: bool) -> list[tuple[Array, str]]:
        """Return each set of suspects, or each kept group: a mask of `rows`, and its words."""
        groups = self.screened.groups_in(*self.columns, kept=kept)
        label = "Kept: " if kept else ""
        data = replace(self.screened.data, columns=self.labels)
        found = [(np.isin(self.rows, x.members), Finding.of(x, data)) for x in groups]
        return [(mask, label + printable(finding)) for mask, finding in found if mask.any()]

    @property
    def model(self) -> Model:
        """The copulas that differ from the fit in their first parameter alone, if it has one."""
        held = dict(list(self.copula.parameters.items())[1:])
        family = self.copula.family.holding(**held) if self.copula.parameters else Gaussian.family
        return Model(family, self.copula.rotation, 2)


def draw(plot: Callable[[PairOfFit, Axes], None], view: PairOfFit, ax: Axes | None) -> Axes:
    """Draw one of the plots on `ax`, or else on a new pyplot figure."""
    with rc_context(RC):
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(figsize=(WIDTH / 2, WIDTH / 2), layout="constrained")[1]
        plot(view, ax)
    for text in ax.findobj(Text):  # The font of a caller's own axes may lack the italic symbols.
        text.set_fontfamily(RC["font.family"])
    return ax


def overview(view: PairOfFit, path: Path) -> None:
    """Save all three plots as one figure, which needs no display."""
    with rc_context(RC):
        figure = Figure(figsize=(1.35 * WIDTH, 0.5 * WIDTH), layout="constrained")
        for k, plot in enumerate((data_and_contours, criterion, bandwidth)):
            plot(view, figure.add_subplot(1, 3, k + 1))
        figure.savefig(path)


def data_and_contours(view: PairOfFit, ax: Axes) -> None:
    """Draw the rows as normal scores, under the contours of the fitted copula."""
    z = view.samples.on_scale("normal")[:, 0].clip(-NORMAL_REACH, NORMAL_REACH)
    reach = max(np.abs(z).max() + 0.3, 3.4)
    is_marked = view.any_of(kept=False) | view.any_of(kept=True)
    others = _thinned(z[:, ~is_marked])
    size = float(np.clip(250 / np.sqrt(max(others.shape[1], 1)), 3, 14))
    label = "Rows" if (~is_marked).sum() <= MOST_POINTS else f"{MOST_POINTS:,} of the rows"
    ax.scatter(others[0], others[1], s=size, color=GREY, alpha=0.6, linewidths=0, label=label)
    if is_marked.any():
        _mark(ax, z, view)

    # Masses of bins need only the cdf, so a singular copula has contours too.
    edges = np.linspace(-reach, reach, _BINS + 1)
    cdf = view.copula.cdf(ndtr(np.stack(np.meshgrid(edges, edges), axis=-1)))
    mass = np.diff(np.diff(cdf, axis=0), axis=1)
    centres = (edges[1:] + edges[:-1]) / 2
    by_size = np.sort(mass, axis=None)[::-1]
    levels = np.unique(np.interp(MASSES, by_size.clip(0).cumsum(), by_size))
    color = view.estimator.method.colour
    ax.contour(centres, centres, mass, levels, colors=color, linewidths=0.9)
    ax.plot([], [], color=color, label="50, 90, 99% of the fit")

    ax.set(xlim=(-reach, reach), ylim=(-reach, reach))
    names = view.labels
    for axis, j in zip((ax.xaxis, ax.yaxis), view.columns, strict=True):
        name = names[j] if isinstance(names[j], str) else f"Column {names[j]}"
        axis.set_label_text(f"{name} (normal score)", parse_math=False)
    rotation = f", rotated {view.copula.rotation}°" if view.copula.rotation else ""
    tau = f"{view.copula.tau:.3f}".replace("-", "−")
    _finish(ax, f"{_capitalised(view.copula.family.name)} copula{rotation}, τ = {tau}")


def _mark(ax: Axes, z: Array, view: PairOfFit) -> None:
    """Mark the largest sets of suspects and of kept rows, and name them under the plot."""
    marks, texts, most = [], [], len(_GROUP_MARKERS)
    for kept, colour in GROUP_COLOURS.items():
        sets = view.marked(kept)
        if len(sets) > most:  # The last mark is then for all the rest.
            rest = [mask for mask, _ in sets[most - 1 :]]
            what = "groups that were kept" if kept else "sets of suspects"
            sets[most - 1 :] = [(np.any(rest, axis=0), f"{len(rest):,} smaller {what}")]
        for (mask, words), marker in zip(sets, _GROUP_MARKERS, strict=False):
            x, y = _thinned(z[:, mask])
            marks.append(ax.scatter(x, y, marker=marker, s=16, color=colour, linewidths=0.9))
            texts.append(textwrap.fill(words, 52, max_lines=4))
    below = ScaledTranslation(0, -0.45, ax.figure.dpi_scale_trans)
    legend = Legend(ax, marks, texts, loc="upper center", fontsize=8, borderaxespad=0)
    legend.set_bbox_to_anchor((0.5, 0), ax.transAxes + below)
    for text in legend.get_texts():
        text.set_parse_math(False)
    ax.add_artist(legend).set_clip_on(False)


def _thinned(z: Array) -> Array:
    """Return at most `MOST_POINTS` of the points (2, n), the same ones in any order of the rows."""
    chosen = np.random.default_rng(0).permutation(z.shape[1])[:MOST_POINTS]
    return z[:, np.lexsort(z)[chosen]]


def _capitalised(family: str) -> str:
    return family.upper() if family.startswith("bb") else printable(family.title())


def criterion(view: PairOfFit, ax: Axes) -> None:
    """Draw MMD² over τ, with a mark at each method's estimate."""
    kernel, estimator = pair_kernel(view.estimator), Estimator.of(view.model)
    low, high = view.model.box
    path = Estimates(estimator, np.linspace(low, high, 200))
    losses = criterion_along(
        view.samples.rotated(view.model.rotation), view.model, kernel, path.coordinates
    )
    order = path.tau[:, 0].argsort()
    taus = path.tau[order, 0]
    squares = losses[order] + squared_norm(view.samples, kernel)
    ax.plot(taus, squares, color=INK)
    for name, tau in _estimates(view).items():
        look = {"color": METHODS[name].colour, "marker": _MARKERS.get(name, "v"), **_HOLLOW}
        ax.plot(tau, np.interp(tau, taus, squares), label=typeset(METHODS[name].title), **look)
    ax.set(xlabel=typeset("τ"), ylabel="MMD²")
    ax.set_ylim(bottom=0)
    _finish(ax, f"The criterion at γ = {kernel.gamma:g}")


def bandwidth(view: PairOfFit, ax: Axes) -> None:
    """Draw the MMD estimate of τ over γ, beside the estimates that need no γ."""
    samples, kernel = view.samples, pair_kernel(view.estimator)
    ticks, color = _GAMMAS[kernel.scale], METHODS["mmd"].colour
    gammas = np.geomspace(ticks[0], ticks[-1], 2 * len(ticks) - 1)
    path = []
    for gamma in gammas:
        method = MinimumMMD(replace(kernel, gamma=float(gamma)))
        estimates = Estimator(view.model, method).fit(samples)
        path.append(
            [estimates.tau, *Intervals(serial=view.screened.data.serial).ends(samples, estimates)]
        )
    tau, low, high = np.array(path)[..., 0, 0].T
    ax.fill_between(gammas, low, high, color=color, alpha=BAND_OPACITY, linewidth=0)
    ax.plot(gammas, tau, "o-", color=color, label="MMD, 95% band")
    for name, other in _estimates(view).items():
        if name != "mmd":
            look: dict[str, Any] = {"color": METHODS[name].colour, "ls": _DASHES.get(name, "-.")}
            ax.axhline(other, label=typeset(METHODS[name].title), **look)
    ax.set(xscale="log", xlabel=typeset(f"γ, on the {kernel.scale} scale"), ylabel=typeset("τ"))
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.minorticks_off()
    _finish(ax, "The estimate over the bandwidth")


def _estimates(view: PairOfFit) -> dict[str, float]:
    """Return the fit's own τ̂, and that of the MMD and of each method without a kernel."""
    methods = ["mmd", "cml", "itau"] if view.model.family.has_density else ["mmd", "itau"]
    others = {x: Estimator.of(view.model, x).fit(view.samples).tau[0, 0] for x in methods}
    return others | {view.estimator.method.name: view.copula.tau}


def _finish(ax: Axes, title: str) -> None:
    ax.set_title(typeset(title), pad=20)
    # Above the axes, where it can hide no outlier.
    spacing: dict[str, Any] = {"handlelength": 1.5, "columnspacing": 1, "borderaxespad": 0}
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, fontsize=8, **spacing)
