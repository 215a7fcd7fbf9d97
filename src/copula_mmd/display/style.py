"""The look that the diagnostic plots share with the study's figures."""

import re
from typing import Any

WIDTH = 7.0
"""Inches: a journal's full text width."""

BAND_OPACITY = 0.2
INK = "#222222"
GREY = "#666666"

RC: dict[Any, Any] = {
    # Both fonts come with Matplotlib, so every machine draws the same letters.
    "font.family": ["STIXGeneral", "DejaVu Serif"],
    "font.size": 9,
    "text.parse_math": False,  # A dollar sign in a label is a dollar sign.
    "mathtext.fontset": "stix",
    "axes.titlesize": "medium",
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
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "xtick.major.size": 3,
    "ytick.major.size": 3,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.1,
    "lines.markersize": 2.8,
    "lines.markeredgewidth": 0,
    "legend.frameon": False,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.4,
    "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
    "savefig.dpi": 200,
}

_ITALICS = str.maketrans("τθεγαδnd", "𝜏𝜃𝜀𝛾𝛼𝛿𝑛𝑑")


def typeset(text: str) -> str:
    """Set symbols in italics by their Unicode letters, which needs no markup in the text.

    >>> typeset("descent, n = 50")
    'descent, 𝑛 = 50'
    """
    return re.sub(r"(?<![\w'-])[τθεγαδnd](?![\w'-])", lambda x: x[0].translate(_ITALICS), text)
