"""The Monte Carlo uncertainty around a measure."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import NDArray

from copula_mmd.study.report.conventions import SHARES, Z

REACH = f"±{Z} Monte Carlo standard errors"


def with_band(rows: pd.DataFrame, log: bool) -> NDArray[np.float64]:
    """The values, and their bands' lower and upper ends, (3, rows). On a logarithmic scale the band
    is that of the logarithm, by the delta method, so that it never reaches zero."""
    value = rows["value"].to_numpy(float)
    reach = Z * np.array([[0], [-1], [1]]) * np.nan_to_num(rows["mcse"].to_numpy(float))
    band = value * np.exp(np.clip(reach / value, -5, 5)) if log else value + reach
    return np.asarray(np.where(rows["measure"].isin(SHARES), band.clip(0, 1), band))


def mark_failures(ax: Axes, at: NDArray[np.float64], rows: pd.DataFrame, color: str) -> None:
    """Put a dagger on each point that leaves out failed fits, since it may look better for it."""
    for x, value, failed in zip(at, rows["value"], rows["failed"], strict=True):
        if failed and np.isfinite(value):
            ax.annotate("†", (x, value), (2, 2), textcoords="offset points", color=color)
