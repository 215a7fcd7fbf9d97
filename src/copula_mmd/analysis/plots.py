"""The three diagnostic plots. Each shows one pair of columns."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy.special import ndtr

from copula_mmd.analysis.report import printable
from copula_mmd.analysis.style import BAND_OPACITY, GREY, INK, METHOD_COLORS, RC, WIDTH, typeset
from copula_mmd.data.samples import Samples
from copula_mmd.errors import InputError
from copula_mmd.families import TauFamily
from copula_mmd.families.rotation import tau_sign
from copula_mmd.inference.discrepancy import pair_kernel, squared_norm
from copula_mmd.inference.intervals import confidence_intervals
from copula_mmd.methods import Estimator
from copula_mmd.mmd.grid import NORMAL_REACH
from copula_mmd.mmd.tables import table_for
from copula_mmd.models import Copula
from copula_mmd.numerics import Array

if TYPE_CHECKING:
    from copula_mmd.analysis.result import Fit

MASSES = (0.99, 0.9, 0.5)
"""The share of the fitted copula inside each contour."""

_MOST_POINTS = 5000
_GAMMAS = {"normal": (0.2, 0.4, 0.8, 1.6, 3.2), "uniform": (0.05, 0.1, 0.2, 0.4, 0.8)}
_CELLS = 160
_NAMES = {"mmd": "MMD", "cml": "CML", "itau": typeset("Inverted τ"), "reweighted": "Reweighted"}
_MARKERS = {"mmd": "o", "cml": "s", "itau": "D", "reweighted": "v"}
_HOLLOW: dict[str, Any] = {"ls": "", "ms": 6, "mew": 1.2, "fillstyle": "none", "clip_on": False}
_DASHES = {"cml": "--", "itau": ":", "reweighted": "-."}


class View(NamedTuple):
    """A fit, seen in two of its columns."""

    fit: "Fit"
    columns: tuple[int, int]

    @property
    def samples(self) -> Samples:
        return self.fit.data.samples.pair(*self.columns)

    @property
    def copula(self) -> Copula:
        return self.fit.copula.pair(*self.columns)

    def estimator(self, method: str) -> Estimator:
        """The same model for this pair alone, with Student's ν held at its estimate."""
        fit = self.fit
        return Estimator.resolve(fit.family, method=method, rotation=fit.rotation, df=fit.df)


def draw(
    plot: Callable[[View, Axes], None], fit: "Fit", ax: Axes | None, pair: tuple[Any, Any] | None
) -> Axes:
    view = _view(fit, pair)
    with rc_context(RC):
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(figsize=(WIDTH / 2, WIDTH / 2), layout="constrained")[1]
        plot(view, ax)
    for text in ax.findobj(Text):  # The font of a caller's own axes may lack the italic symbols.
        text.set_fontfamily(RC["font.family"])
    return ax


def overview(fit: "Fit", path: Path) -> None:
    """Save all three plots as one figure, which needs no display."""
    view = _view(fit, None)
    with rc_context(RC):
        figure = Figure(figsize=(1.35 * WIDTH, 0.5 * WIDTH), layout="constrained")
        for k, plot in enumerate((data_and_contours, criterion, bandwidth)):
            plot(view, figure.add_subplot(1, 3, k + 1))
        figure.savefig(path)


def _view(fit: "Fit", pair: tuple[Any, Any] | None) -> View:
    """The columns that `pair` names; by default, those in which the worst row stands out."""
    pairs = fit.data.samples.pairs
    if pair is None:
        worst = fit.outliers.pairs[fit.outliers.scores.argmax()] if len(pairs) > 1 else 0
        return View(fit, pairs[worst])
    names = list(pair) if np.iterable(pair) and not isinstance(pair, str) else []
    found = tuple(j for j, name in enumerate(fit.columns) if name in names)
    if len(names) != 2 or len(found) != 2:
        raise InputError(f"pair must be two of the columns {list(fit.columns)}, not {pair!r}.")
    return View(fit, found)


def data_and_contours(view: View, ax: Axes) -> None:
    fit, z = view.fit, view.samples.on_scale("normal")[:, 0].clip(-NORMAL_REACH, NORMAL_REACH)
    reach = max(np.abs(z).max() + 0.3, 3.4)
    suspects, here = fit.outliers.suspects, fit.data.samples.pairs.index(view.columns)
    suspects = suspects[fit.outliers.pairs[suspects] == here]
    sound = _thinned(np.delete(z, suspects, axis=1))
    size = float(np.clip(250 / np.sqrt(sound.shape[1]), 3, 14))
    label = "Rows" if fit.n - len(suspects) <= _MOST_POINTS else f"{_MOST_POINTS:,} of the rows"
    ax.scatter(sound[0], sound[1], s=size, color=GREY, alpha=0.6, linewidths=0, label=label)
    if len(suspects):
        marks: dict[str, Any] = {"marker": "x", "color": METHOD_COLORS["cml"], "linewidths": 0.9}
        x, y = _thinned(z[:, suspects])
        ax.scatter(x, y, s=16, label=f"{len(suspects):,} suspect", **marks)

    # Masses of cells need only the cdf, so a singular copula has contours too.
    edges = np.linspace(-reach, reach, _CELLS + 1)
    cdf = view.copula.cdf(ndtr(np.stack(np.meshgrid(edges, edges), axis=-1)))
    mass, centres = np.diff(np.diff(cdf, axis=0), axis=1), (edges[1:] + edges[:-1]) / 2
    by_size = np.sort(mass, axis=None)[::-1]
    levels = np.unique(np.interp(MASSES, by_size.clip(0).cumsum(), by_size))
    color = METHOD_COLORS[fit.method]
    ax.contour(centres, centres, mass, levels, colors=color, linewidths=0.9)
    ax.plot([], [], color=color, label="50, 90, 99% of the fit")

    ax.set(xlim=(-reach, reach), ylim=(-reach, reach))
    for axis, j in zip((ax.xaxis, ax.yaxis), view.columns, strict=True):
        name = fit.columns[j] if isinstance(fit.columns[j], str) else f"Column {fit.columns[j]}"
        axis.set_label_text(f"{printable(name):.40} (normal score)", parse_math=False)
    rotation = f", rotated {fit.rotation}°" if fit.rotation else ""
    tau = f"{view.copula.tau:.3f}".replace("-", "−")
    _finish(ax, f"{fit.family.title()} copula{rotation}, τ = {tau}")


def _thinned(z: Array) -> Array:
    """At most `_MOST_POINTS` of the points, whatever their order."""
    chosen = np.random.default_rng(0).permutation(z.shape[1])[:_MOST_POINTS]
    return z[:, np.lexsort(z)[chosen]]


def criterion(view: View, ax: Axes) -> None:
    fit, samples, kernel = view.fit, view.samples, pair_kernel(view.fit.estimator)
    family = view.copula.theta_family
    assert isinstance(family, TauFamily)
    table = table_for(family, kernel)
    terms = table.criterion(samples.rotated(fit.rotation))[0]
    norm = squared_norm(samples, kernel)[0]

    def mmd_squared(tau: Array) -> Array:
        return np.asarray(norm + table.series.basis(tau_sign(fit.rotation) * tau) @ terms)

    taus = np.linspace(*view.estimator("mmd").tau_range, 400)
    ax.plot(taus, mmd_squared(taus), color=INK)
    for method, tau in _estimates(view).items():
        look = {"color": METHOD_COLORS[method], "marker": _MARKERS[method], **_HOLLOW}
        ax.plot(tau, mmd_squared(np.array(tau)), label=_NAMES[method], **look)
    ax.set(xlabel=typeset("τ"), ylabel="MMD²")
    ax.set_ylim(bottom=0)
    _finish(ax, f"The criterion at γ = {kernel.gamma:g}")


def bandwidth(view: View, ax: Axes) -> None:
    samples, kernel = view.samples, pair_kernel(view.fit.estimator)
    ticks, color = _GAMMAS[kernel.scale], METHOD_COLORS["mmd"]
    gammas, path = np.geomspace(ticks[0], ticks[-1], 2 * len(ticks) - 1), []
    for gamma in gammas:
        estimator = replace(view.estimator("mmd"), kernel=replace(kernel, gamma=float(gamma)))
        estimates = estimator.fit(samples)
        path.append([estimates.tau, *confidence_intervals(samples, estimator, estimates)])
    tau, low, high = np.array(path)[..., 0, 0].T
    ax.fill_between(gammas, low, high, color=color, alpha=BAND_OPACITY, linewidth=0)
    ax.plot(gammas, tau, "o-", color=color, label="MMD, 95% band")
    for method, other in _estimates(view).items():
        if method in _DASHES:
            ax.axhline(other, color=METHOD_COLORS[method], ls=_DASHES[method], label=_NAMES[method])
    ax.set(xscale="log", xlabel=typeset(f"γ, on the {kernel.scale} scale"), ylabel=typeset("τ"))
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.minorticks_off()
    _finish(ax, "The estimate over the bandwidth")


def _estimates(view: View) -> dict[str, float]:
    """The fit's own τ̂, and that of each method without a kernel."""
    methods = ["cml", "itau"] if view.copula.family.has_density else ["itau"]
    others = {method: view.estimator(method).fit(view.samples).tau[0, 0] for method in methods}
    return others | {view.fit.method: view.copula.tau}


def _finish(ax: Axes, title: str) -> None:
    ax.set_title(typeset(title), pad=20)
    # Above the axes, where it can hide no outlier.
    spacing: dict[str, Any] = {"handlelength": 1.5, "columnspacing": 1, "borderaxespad": 0}
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, fontsize=8, **spacing)
