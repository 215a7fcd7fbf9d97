"""The colours, markers and dashes that tell series apart. The rest of the look is shared with the
diagnostic plots, in `copula_mmd.display.style`."""

import itertools
from collections.abc import Sequence
from typing import Any

from matplotlib import colormaps
from matplotlib.colors import to_hex

from copula_mmd.methods import METHODS

# Okabe and Ito's colours belong to the estimators, and Paul Tol's to everything else. Both sets
# are safe for colour-blind readers, and markers repeat the distinction in grey print.
_ESTIMATORS = {
    "CML": (METHODS["cml"].colour, "s"),
    "Inverted τ": (METHODS["itau"].colour, "D"),
    "MMD, uniform scale": ("#56B4E9", "^"),
    "MMD, normal scale": (METHODS["mmd"].colour, "o"),
    "Reweighted": (METHODS["reweighted"].colour, "v"),
    "Joint MMD": (METHODS["joint-mmd"].colour, "P"),
    "Chosen by AIC": (METHODS["cml"].colour, "s"),
    "Chosen by MMD": (METHODS["mmd"].colour, "o"),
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


def palette(values: Sequence[Any]) -> dict[Any, tuple[str, str]]:
    """A colour and a marker for each value: an estimator's own, or a ramp for many numbers."""
    others = [value for value in values if value not in _ESTIMATORS]
    colors: Sequence[str] = _COLORS
    if len(others) > len(_COLORS) or (len(others) > 3 and not isinstance(others[0], str)):
        colors = [to_hex(colormaps["viridis"](0.9 * i / len(others))) for i in range(len(others))]
    looks = zip(colors, itertools.cycle(_MARKERS))
    return _ESTIMATORS | dict(zip(others, looks, strict=False))
