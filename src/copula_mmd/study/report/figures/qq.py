"""The quantiles of single fits against those of the standard normal law."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtri

from copula_mmd.display import style
from copula_mmd.study.report.figures.canvas import Canvas


def draw(canvas: Canvas) -> str:
    canvas.scale("x", pd.Series([0.5]))
    canvas.scale("y", canvas.layout.rows["value"])
    for ax, panel in canvas.panels():
        sizes = []
        for look, fits in canvas.series(panel):
            look["linestyle"] = ""
            values = np.sort(fits["value"].dropna().to_numpy(float))
            if size := len(values):
                sizes.append(size)
                ranks = _ranks(size)
                ax.plot(ndtri((ranks - 0.5) / size), values[ranks - 1], **look)
        if size := min(sizes, default=0):
            # The k-th of m uniform order statistics has the law Beta(k, m + 1 - k).
            ranks = _ranks(size)
            low, high = ndtri(betaincinv(ranks, size + 1 - ranks, [[0.025], [0.975]]))
            normal = ndtri((ranks - 0.5) / size)
            ax.fill_between(normal, low, high, color=style.GREY, alpha=style.BAND_OPACITY, lw=0)
            ax.plot(normal, normal, color=style.GREY, linewidth=0.6, zorder=1)
    canvas.label("Normal quantile", canvas.measure_title())
    canvas.legend(linestyle="", markersize=4)
    return "Bands: where 95% of standard normal samples of this size lie, point by point."


def _ranks(size: int) -> np.ndarray:
    """Ranks evenly spaced on the normal scale: every extreme, and no pile of marks between."""
    shares = (np.arange(size) + 0.5) / size
    _, first = np.unique(np.round(ndtri(shares) * 10), return_index=True)
    return np.asarray(np.union1d(first, [size - 1]) + 1)
