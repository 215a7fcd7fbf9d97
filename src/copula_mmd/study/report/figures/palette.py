"""The colours, markers and dashes that tell series apart. `display.style` has the rest."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgba_array

from copula_mmd.inference.selection import CRITERIA
from copula_mmd.methods import METHODS
from copula_mmd.numerics import Array
from copula_mmd.study.report.vocabulary import (
    ORACLE_CHOICE_NAME,
    ORACLE_NAME,
    criterion_name,
    method_name,
)

# Okabe and Ito's colours belong to the estimators, and Paul Tol's to everything else. Both sets
# are safe for colour-blind readers, and markers repeat the distinction in grey print.
_COLORS = ("#332288", "#44AA99", "#AA4499", "#999933", "#222222", "#CC6677", "#117733", "#888888")
_LIKE_AN_ESTIMATOR = ("#44AA99", "#222222", "#117733")
"""Colours close to those of reweighting and the oracle. Beside estimators they come last."""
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
FILLS: Sequence[dict[str, Any]] = ({}, {"markerfacecolor": "white", "markeredgewidth": 0.8})
"""Filled and hollow markers, which tell points apart as dashes do lines."""


def _estimator_looks() -> dict[str, tuple[str, str]]:
    """Return each built-in estimator's colour and marker. A criterion has its method's."""
    markers = dict(zip(METHODS, itertools.cycle(_METHOD_MARKERS)))
    looks = {}
    for name, method in METHODS.items():
        looks[method.title] = method.colour, markers[name]
        for scale, colour in method.scale_colours.items():
            marker = markers[name] if colour == method.colour else "^"
            looks[method_name(method, scale)] = colour, marker
    for criterion, name in CRITERIA.items():
        looks[criterion_name(criterion)] = METHODS[name].colour, markers[name]
    return looks | dict.fromkeys((ORACLE_NAME, ORACLE_CHOICE_NAME), ("#000000", "h"))


_ESTIMATORS = _estimator_looks()


def is_built_in(name: str) -> bool:
    return name in _ESTIMATORS


def palette(
    values: Sequence[Any], own: Sequence[str] = (), taken: Sequence[str] = ()
) -> dict[Any, tuple[str, str]]:
    """Return a distinct colour and a marker for each value, avoiding the colours `taken`.

    A user's `own` colours are used first, in order. Without them a built-in estimator has its usual
    colour, and many numbers get a ramp.
    """
    looks: dict[Any, tuple[str, str]] = {}
    used = [to_hex(color) for color in taken]
    for value in values:
        if not own and value in _ESTIMATORS and to_hex(_ESTIMATORS[value][0]) not in used:
            looks[value] = _ESTIMATORS[value]
            used.append(to_hex(looks[value][0]))
    others = [value for value in values if value not in looks]
    preferred = own or (sorted(_COLORS, key=_LIKE_AN_ESTIMATOR.__contains__) if used else _COLORS)
    colors = [color for color in dict.fromkeys(map(to_hex, preferred)) if color not in used]
    if len(others) > max(len(own), 3) and not isinstance(others[0], str):
        colors = [to_hex(colormaps["viridis"](0.9 * i / len(others))) for i in range(len(others))]
    elif len(others) > len(colors):
        colors += _unlike([*used, *colors], len(others) - len(colors))
    markers = sorted(_MARKERS, key=[marker for _, marker in looks.values()].__contains__)
    marked = zip(colors, itertools.cycle(markers))
    return looks | dict(zip(others, marked, strict=False))


def _unlike(colors: Sequence[str], count: int) -> list[str]:
    """Return more colours that show on white, each as far as can be from those before it."""
    grid = np.array(list(itertools.product(np.linspace(0, 1, 24), repeat=3)))
    places = _oklab(grid)
    is_visible = (places[:, 0] > 0.35) & (places[:, 0] < 0.8)
    grid, places = grid[is_visible], places[is_visible]
    nearest = np.linalg.norm(places[:, None] - _oklab(to_rgba_array(colors)[:, :3]), axis=2).min(1)
    found = []
    for _ in range(count):
        farthest = nearest.argmax()
        found.append(to_hex(grid[farthest]))
        nearest = np.minimum(nearest, np.linalg.norm(places - places[farthest], axis=1))
    return found


def _oklab(rgb: Array) -> Array:
    """Return Ottosson's coordinates, in which distance is about the difference an eye sees."""
    to_cones = [[0.412, 0.536, 0.051], [0.212, 0.681, 0.107], [0.088, 0.282, 0.630]]
    to_lab = [[0.210, 0.794, -0.004], [1.978, -2.429, 0.451], [0.026, 0.783, -0.809]]
    return np.asarray(np.cbrt(rgb**2.2 @ np.transpose(to_cones)) @ np.transpose(to_lab))
