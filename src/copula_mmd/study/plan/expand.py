"""Expands a scenario into its cells, and into the labelled estimators of each."""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from copula_mmd.errors import InputError
from copula_mmd.families.rotation import check_shape
from copula_mmd.models import COPULAS
from copula_mmd.study.design import contamination
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.jobs import Design
from copula_mmd.study.plan.resolve import resolve_entry
from copula_mmd.study.spec.reader import Mistake, under
from copula_mmd.study.spec.scenario import Block, Scenario

MAX_CELLS = 10_000
MAX_PAIRS = 200_000
MAX_VALUES = 20_000_000


def expand(scenario: Scenario, root: Path) -> Design:
    size = sum(math.prod(len(axis) or 1 for _, axis in block) for block in scenario.data)
    if size > MAX_CELLS:
        raise Mistake(["data"], f"the grid has {size:,} cells; the limit is {MAX_CELLS:,}")
    cells: dict[str, Cell] = {}
    for i, block in enumerate(scenario.data):
        with under("data", i):
            for cell in _cells(block, root):
                cells.setdefault(cell.label, cell)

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


def _cells(block: Block, root: Path) -> Iterator[Cell]:
    laws = {}
    for text, d, which in itertools.product(block.contamination, block.d, block.outlier_columns):
        with under("contamination", block.contamination.index(text)):
            laws[text, d, which] = contamination.parse(text, 2 if which == "pair" else d, root)
    if max(block.epsilon) > 0 and all(law.label == "none" for law in laws.values()):
        raise Mistake(["epsilon"], "outliers need a contamination, such as top-left")
    if "epsilon" not in block.model_fields_set and any(x.label != "none" for x in laws.values()):
        raise Mistake(["contamination"], "give epsilon too, the share of outliers")
    if (values := max(block.n) * max(block.d)) > MAX_VALUES:
        raise Mistake(["n"], f"n times d is {values:,}; the limit is {MAX_VALUES:,}")
    if min(block.n) <= max(block.d):
        raise Mistake(["n"], f"a data set needs more rows than columns, and d is {max(block.d)}")

    outliers = (block.contamination, block.epsilon, block.outlier_count, block.outlier_columns)
    axes: tuple[Sequence[Any], ...] = (block.n, *outliers, block.levels or (None,))
    for truth in _truths(block):
        for n, text, epsilon, count, which, levels in itertools.product(*axes):
            law = laws[text, truth["d"], which]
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
    given = "tau" if block.tau else "theta"
    values = enumerate(block.tau or block.theta)
    axes = (block.family, block.rotation, values, block.df, block.d)
    for family, rotation, (i, value), df, d in itertools.product(*axes):
        cls = COPULAS[family]
        options: dict[str, Any] = {"df": df} if family == "student" else {}
        with under("d", block.d.index(d)), _or_split(block.family):
            check_shape(cls.family, 0, d)
        with under("rotation", block.rotation.index(rotation)), _or_split(block.family):
            check_shape(cls.family, rotation, d)
        with under("df", block.df.index(df)):
            cls.from_tau(0.5, **options)
        with under(given, i), _or_split(block.family, block.rotation, block.d):
            build = cls.from_tau if given == "tau" else cls
            copula = build(value, rotation=rotation, d=d, **options)
        pair = copula.pair(0, 1)
        yield {
            "family": family,
            "rotation": rotation,
            "tau": (value if given == "tau" else pair.tau) + 0.0,
            "theta": float(pair.theta),
            "df": options.get("df"),
            "d": d,
        }
