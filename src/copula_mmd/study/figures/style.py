"""How every figure looks."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

from matplotlib import colormaps
from matplotlib.colors import to_hex

WIDTH = 7.0
"""Inches: a journal's full text width."""

Z = 1.96
"""Bands and bars reach this many Monte Carlo standard errors to each side."""

BAND_OPACITY = 0.2
INK = "#222222"
GREY = "#666666"

RC: dict[Any, Any] = {
    # Both fonts come with Matplotlib, so every machine draws the same letters.
    "font.family": ["STIXGeneral", "DejaVu Serif"],
    "font.size": 9,
    "text.parse_math": False,  # A dollar sign in a label is a dollar sign.
    "mathtext.fontset": "stix",
    "axes.titlesize": 9,
    "axes.titlepad": 4,
    "axes.linewidth": 0.6,
    "axes.edgecolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8e8e8",
    "grid.linewidth": 0.5,
    **{f"{axis}tick.labelsize": 8 for axis in "xy"},
    **{f"{axis}tick.major.{key}": x for axis in "xy" for key, x in [("size", 3), ("width", 0.6)]},
    "lines.linewidth": 1.1,
    "lines.markersize": 2.8,
    "lines.markeredgewidth": 0,
    "legend.frameon": False,
    "legend.handlelength": 2.4,
    "legend.columnspacing": 1.4,
    "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
    "savefig.dpi": 200,
}

# Okabe and Ito's colours belong to the estimators, and Paul Tol's to everything else. Both sets
# are safe for colour-blind readers, and markers repeat the distinction in grey print.
_ESTIMATORS = {
    "CML": ("#D55E00", "s"),
    "Inverted τ": ("#E69F00", "D"),
    "MMD, uniform scale": ("#56B4E9", "^"),
    "MMD, normal scale": ("#0072B2", "o"),
    "Reweighted": ("#009E73", "v"),
    "Chosen by AIC": ("#D55E00", "s"),
    "Chosen by MMD": ("#0072B2", "o"),
}
_COLORS = ("#332288", "#44AA99", "#AA4499", "#999933", "#222222", "#CC6677", "#117733", "#888888")
_MARKERS = "o^svDPX<>"
DASHES: Sequence[Any] = (
    "-",
    (0, (4, 1.6)),
    (0, (1, 1.3)),
    (0, (5, 1.3, 1, 1.3)),
    (0, (8, 2)),
    (0, (2, 3)),
)

_ITALICS = str.maketrans("τθεγαnd", "𝜏𝜃𝜀𝛾𝛼𝑛𝑑")


def palette(values: Sequence[Any]) -> dict[Any, tuple[str, str]]:
    """A colour and a marker for each value: an estimator's own, or a ramp for many numbers."""
    others = [value for value in values if value not in _ESTIMATORS]
    colors: Sequence[str] = _COLORS
    if len(others) > len(_COLORS) or (len(others) > 3 and not isinstance(others[0], str)):
        colors = [to_hex(colormaps["viridis"](0.9 * i / len(others))) for i in range(len(others))]
    looks = zip(colors, itertools.cycle(_MARKERS))
    return _ESTIMATORS | dict(zip(others, looks, strict=False))


def typeset(text: str) -> str:
    """Sets symbols in italics by their Unicode letters, which needs no markup in the text.

    >>> typeset("descent, n = 50")
    'descent, 𝑛 = 50'
    """
    return re.sub(r"(?<![\w'-])[τθεγαnd](?![\w'-])", lambda x: x[0].translate(_ITALICS), text)
