"""Scales and ticks that stay legible in a small panel."""

import math
from collections.abc import Sequence

from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, Locator, MaxNLocator, NullLocator

from copula_mmd.study.report.labels import number


class _RoundLogLocator(Locator):
    """The finest of 1-2-5, 1-3, decades and every few decades that gives at most `most` ticks."""

    def __init__(self, most: int) -> None:
        self.most = most

    def __call__(self) -> Sequence[float]:
        assert self.axis is not None
        low, high = sorted(self.axis.get_view_interval())
        decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        if high < 6 * low:
            even = MaxNLocator(self.most - 1, steps=[1, 2, 5]).tick_values(low, high)
            return [x for x in even if x > 0]
        for steps in ((1, 2, 5), (1, 3), (1,)):
            ticks = [x for k in decades for step in steps if low <= (x := step * 10.0**k) <= high]
            if len(ticks) <= self.most:
                return ticks
        return ticks[:: math.ceil(len(ticks) / self.most)]

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        if not 0 < v0 <= v1 < math.inf:
            return 0.1, 10.0
        return (v0 / 2, v1 * 2) if math.isclose(v0, v1) else (v0, v1)


def _decimal(value: float, _: int) -> str:
    """
    >>> _decimal(0.00002, 0), _decimal(1e-9, 0)
    ('0.00002', '1e−09')
    """
    return f"{value:.7f}".rstrip("0") if 1e-6 <= value < 1e-4 else number(value)


def set_ticks(axis: Axis, *, log: bool, most: int, integer: bool = False) -> None:
    """At most `most` round ticks, written out as decimals on a logarithmic scale too."""
    if log:
        axis.set_major_locator(_RoundLogLocator(most))
        axis.set_major_formatter(FuncFormatter(_decimal))
    else:
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=integer))
    axis.set_minor_locator(NullLocator())
