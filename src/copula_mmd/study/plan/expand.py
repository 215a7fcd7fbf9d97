"""Expands a scenario into its cells, and into the labelled estimators of each."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from copula_mmd.errors import InputError
from copula_mmd.families.rotation import check_shape
from copula_mmd.models import COPULAS
from copula_mmd.study.design import contamination
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.columns import SHAPES
from copula_mmd.study.design.jobs import Design
from copula_mmd.study.plan.resolve import resolve_entry
from copula_mmd.study.spec.block import Block
from copula_mmd.study.spec.reader import Mistake, under
from copula_mmd.study.spec.scenario import Scenario

MAX_CELLS = 10_000
MAX_PAIRS = 200_000
MAX_VALUES = 20_000_000


def expand(scenario: Scenario, root: Path) -> Design:
    size = sum(block.size for block in scenario.data)
    if size > MAX_CELLS:
        raise Mistake(["data"], f"the grid has {size:,} cells; the limit is {MAX_CELLS:,}")
    cells: dict[str, Cell] = {}
    for i, block in enumerate(scenario.data):
        with under("data", i):
            for cell in _cells(block, root):
                if cells.setdefault(cell.label, cell).contamination.key != cell.contamination.key:
                    raise Mistake(["contamination"], f"the cell {cell.label} has two labels")
    _check_labels(cells.values())

    size = len(cells) * sum(math.prod(map(len, e.axes.values())) for e in scenario.estimators)
    if size > MAX_PAIRS:
        message = f"cells times estimators is {size:,}; the limit is {MAX_PAIRS:,}"
        raise Mistake(["estimators"], message)
    grid: Design = {cell: {} for cell in cells.values()}
    for i, entry in enumerate(scenario.estimators):
        with under("estimators", i):
            for cell, labelled in resolve_entry(entry, list(grid), root):
                known = grid[cell]
                for label, procedure in labelled:
                    if known.setdefault(label, procedure) != procedure:
                        raise InputError(
                            f"another estimator is called {str(label)!r}: give a label"
                        )
    for cell, procedures in grid.items():
        if not procedures:
            raise Mistake(["estimators"], f"no estimator applies to the cell {cell.label}")
    return grid


def _check_labels(cells: Iterable[Cell]) -> None:
    """Two laws under one name could not be told apart in the results."""
    names: dict[str, str] = {}
    for law in (cell.contamination for cell in cells):
        if names.setdefault(law.key, law.label) != law.label:
            raise Mistake(["data"], f"two contaminations are called {law.key!r}")


def _cells(block: Block, root: Path) -> Iterator[Cell]:
    variants = [
        (i, outliers, params)
        for i, outliers in enumerate(block.contamination)
        for params in outliers.combinations()
    ]
    laws = {}
    for variant, (i, outliers, params) in enumerate(variants):
        for d, which in itertools.product(block.d, block.outlier_columns):
            with under("contamination", i):
                law = contamination.parse(outliers.name, 2 if which == "pair" else d, root, params)
                if outliers.label and law.label == "none":
                    raise InputError("none takes no label")
            laws[variant, d, which] = law.called(outliers.label)
    if max(block.epsilon) > 0 and all(law.label == "none" for law in laws.values()):
        raise Mistake(["epsilon"], "outliers need a contamination, such as top-left")
    if "epsilon" not in block.model_fields_set and any(x.label != "none" for x in laws.values()):
        raise Mistake(["contamination"], "give epsilon too, the share of outliers")
    if (values := max(block.n) * max(block.d)) > MAX_VALUES:
        raise Mistake(["n"], f"n times d is {values:,}; the limit is {MAX_VALUES:,}")
    if min(block.n) <= max(block.d):
        raise Mistake(["n"], f"a data set needs more rows than columns, and d is {max(block.d)}")

    spoiling = (range(len(variants)), block.epsilon, block.outlier_count, block.outlier_columns)
    axes: tuple[Sequence[Any], ...] = (block.n, *spoiling, block.levels or (None,))
    for truth in _truths(block):
        for n, variant, epsilon, count, which, levels in itertools.product(*axes):
            law = laws[variant, truth["d"], which]
            yield Cell(
                **truth,
                n=n,
                contamination=law,
                epsilon=0.0 if law.label == "none" else epsilon + 0.0,
                outlier_count=count,
                outlier_columns=which,
                levels=levels,
            )


@contextmanager
def _or_split(*axes: Sequence[object]) -> Iterator[None]:
    """A value that is refused may be meant for only a part of these axes."""
    try:
        yield
    except InputError as error:
        if all(len(axis) == 1 for axis in axes):
            raise
        advice = "A block runs every combination: to leave one out, make `data` a list of blocks."
        raise InputError(f"{error} {advice}") from None


def _truths(block: Block) -> Iterator[dict[str, Any]]:
    """A family ignores the axes of parameters that it lacks."""
    given = "tau" if block.tau else "theta"
    for family, rotation in itertools.product(block.family, block.rotation):
        cls = COPULAS[family]
        for d in block.d:
            with under("d", block.d.index(d)), _or_split(block.family):
                check_shape(cls.family, 0, d)
            with under("rotation", block.rotation.index(rotation)), _or_split(block.family):
                check_shape(cls.family, rotation, d)
        strengths = (block.tau or block.theta) if cls.family.parameters else [0.0]
        axes = (enumerate(strengths), _shapes(block, family), block.d)
        for (i, value), shape, d in itertools.product(*axes):
            is_by_tau = given == "tau" or not cls.family.parameters
            shape_axes = (block.values(key, family) for key in shape)
            with under(given, i), _or_split(block.family, block.rotation, block.d, *shape_axes):
                build = cls.from_tau if is_by_tau else cls
                pair = build(value, rotation=rotation, d=d, **shape).pair(0, 1)
            yield {
                "family": family,
                "rotation": rotation,
                "tau": (value if is_by_tau else pair.tau) + 0.0,
                "parameters": tuple((key, float(x)) for key, x in pair.parameters.items()),
                "d": d,
            }


def _shapes(block: Block, name: str) -> list[dict[str, float]]:
    """Every combination of the family's parameters beyond θ."""
    family = COPULAS[name].family
    axes = {key: block.values(key, name) for key in family.parameters if key in SHAPES}
    for key, values in axes.items():
        for i, value in enumerate(values):
            with under(key, i), _or_split(block.family):
                family.checked(key, value)
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
