"""The colours, markers and dashes that tell series apart. The rest of the look is shared with the
diagnostic plots, in `copula_mmd.display.style`."""

import itertools
from collections.abc import Sequence
from typing import Any

from matplotlib import colormaps
from matplotlib.colors import to_hex

from copula_mmd.inference.selection import CRITERIA
from copula_mmd.methods import METHODS
from copula_mmd.study.report.labels import (
    ORACLE_CHOICE_NAME,
    ORACLE_NAME,
    criterion_name,
    method_name,
)

# Okabe and Ito's colours belong to the estimators, and Paul Tol's to everything else. Both sets
# are safe for colour-blind readers, and markers repeat the distinction in grey print.
_COLORS = ("#332288", "#44AA99", "#AA4499", "#999933", "#222222", "#CC6677", "#117733", "#888888")
_LIKE_AN_ESTIMATOR = ("#44AA99", "#222222", "#117733")
"""Close to the colours of reweighting and of the oracle, so beside estimators they come last."""
_MARKERS = "o^svDPX<>"
_METHOD_MARKERS = "osDvPX<>"
DASHES: Sequence[Any] = (
    "-",
    (0, (4, 1.6)),
    (0, (1, 1.3)),
    (0, (5, 1.3, 1, 1.3)),
    (0, (8, 2)),
    (0, (2, 3)),
)


def _estimator_looks() -> dict[str, tuple[str, str]]:
    """By name. A choice of family looks like the method whose fits it compares."""
    markers = dict(zip(METHODS, itertools.cycle(_METHOD_MARKERS)))
    looks = {}
    for name, method in METHODS.items():
        looks[method.title] = method.colour, markers[name]
        for scale, colour in method.scale_colours.items():
            marker = markers[name] if colour == method.colour else "^"
            looks[method_name(method, scale)] = colour, marker
    for criterion, name in CRITERIA.items():
        looks[criterion_name(criterion)] = METHODS[name].colour, markers[name]
    return looks | dict.fromkeys((ORACLE_NAME, ORACLE_CHOICE_NAME), ("#000000", "*"))


_ESTIMATORS = _estimator_looks()


def palette(values: Sequence[Any]) -> dict[Any, tuple[str, str]]:
    """A colour and a marker for each value: an estimator's own, or a ramp for many numbers."""
    others = [value for value in values if value not in _ESTIMATORS]
    colors: Sequence[str] = _COLORS
    if len(others) < len(values):
        colors = sorted(_COLORS, key=_LIKE_AN_ESTIMATOR.__contains__)
    if len(others) > len(_COLORS) or (len(others) > 3 and not isinstance(others[0], str)):
        colors = [to_hex(colormaps["viridis"](0.9 * i / len(others))) for i in range(len(others))]
    looks = zip(colors, itertools.cycle(_MARKERS))
    return _ESTIMATORS | dict(zip(others, looks, strict=False))
