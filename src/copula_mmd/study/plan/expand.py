"""Expands a scenario into its cells, and into the labelled estimators of each."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from copula_mmd.errors import InputError, choose
from copula_mmd.study.design import contamination
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.columns import CELL, ParamColumns, is_taken
from copula_mmd.study.design.jobs import Design
from copula_mmd.study.design.margin_laws import check_complete, laws_of
from copula_mmd.study.plan.expand_data import truths
from copula_mmd.study.plan.resolve import resolve_entry
from copula_mmd.study.plugins.arguments import SUMMARY
from copula_mmd.study.plugins.plugin import Plugin
from copula_mmd.study.spec.block import DataBlock
from copula_mmd.study.spec.document import Mistake, under
from copula_mmd.study.spec.fields import combinations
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
                known = cells.setdefault(cell.label, cell).columns
                for key in ("family", "contamination"):
                    if known[key] != cell.columns[key]:
                        raise Mistake([key], f"the cell {cell.label} has two labels")
    _check_labels(cells.values())

    size = len(cells) * sum(entry.size for entry in scenario.estimators)
    if size > MAX_PAIRS:
        message = f"cells times estimators is {size:,}; the limit is {MAX_PAIRS:,}"
        raise Mistake(["estimators"], message)
    shared = _shared_axes(scenario.share_draws, cells.values())
    grid: Design = {replace(cell, shared=shared): {} for cell in cells.values()}
    for i, entry in enumerate(scenario.estimators):
        with under("estimators", i):
            for cell, labelled in resolve_entry(entry, list(grid), root):
                for label, procedure in labelled:
                    if grid[cell].setdefault(label, procedure) != procedure:
                        advice = "give another label" if entry.label else "give a label"
                        raise InputError(f"another estimator is called {str(label)!r}: {advice}")
    for cell, procedures in grid.items():
        if not procedures:
            raise Mistake(["estimators"], f"no estimator applies to the cell {cell.label}")
    return grid


def own_summaries(scenario: Scenario, cells: Design, root: Path) -> dict[str, Plugin]:
    """Return the function of each measure under `summaries`."""
    procedures = (x for labelled in cells.values() for x in labelled.values())
    params = ParamColumns.of(x.params for some in (cells, procedures) for x in some)
    found = {}
    for name, function in scenario.summaries.items():
        with under("summaries", name):
            if is_taken(name) or name in params.types:
                raise InputError(f"the results have a column {name} already: rename this measure")
            found[name] = Plugin.find(function, root, SUMMARY)
    return found


def _shared_axes(typed: list[str], cells: Iterable[Cell]) -> tuple[str, ...]:
    """In one order, and by the names that cells have for them."""
    params = ParamColumns.of(cell.params for cell in cells)
    names = {name: name for name in CELL if name not in ("scenario", "cell")}
    names |= {column: name for (_, name), column in params.names.items()}
    names |= {name: name for name in names.values()} | {"function": "family"}
    shared = set()
    for i, name in enumerate(typed):
        with under("share_draws", i):
            shared.add(names[choose("axis of the data", name, names)])
    return tuple(sorted(shared))


def _check_labels(cells: Iterable[Cell]) -> None:
    """Two laws under one name could not be told apart in the results."""
    laws: dict[str, str] = {}
    sources: dict[object, str] = {}
    for cell in cells:
        law, name = cell.contamination, cell.columns["family"]
        if laws.setdefault(law.key, law.label) != law.label:
            raise Mistake(["data"], f"two contaminations are called {law.key!r}")
        source = str(cell.family or cell.source)
        if sources.setdefault(name, source) != source:
            raise Mistake(["data"], f"two kinds of data are called {name!r}")


def _cells(block: DataBlock, root: Path) -> Iterator[Cell]:
    sources = list(truths(block, root))
    dimensions = dict.fromkeys(truth.d for truth in sources)
    for (i, margins), d in itertools.product(enumerate(block.margins), dimensions):
        with under("margins", i):
            for margin in laws_of(margins, d):
                check_complete(margin)
    variants = [
        (i, outliers, params)
        for i, outliers in enumerate(block.contamination)
        for params in combinations(outliers.params)
    ]
    laws = {}
    for variant, (i, outliers, params) in enumerate(variants):
        for d, which in itertools.product(dimensions, block.outlier_columns):
            with under("contamination", i):
                law = contamination.parse(outliers.name, 2 if which == "pair" else d, root, params)
                if outliers.label and law.label == "none":
                    raise InputError("none takes no label")
            laws[variant, d, which] = law.called(outliers.label)
    if max(block.epsilon) > 0 and all(law.label == "none" for law in laws.values()):
        raise Mistake(["epsilon"], "outliers need a contamination, such as top-left")
    if "epsilon" not in block.model_fields_set and any(x.label != "none" for x in laws.values()):
        raise Mistake(["contamination"], "give epsilon too, the share of outliers")
    if (values := max(block.n) * max(dimensions)) > MAX_VALUES:
        raise Mistake(["n"], f"n times d is {values:,}; the limit is {MAX_VALUES:,}")

    spoiling = (range(len(variants)), block.epsilon, block.outlier_count, block.outlier_columns)
    axes: tuple[Sequence[Any], ...] = (
        block.margins or (None,),
        block.n,
        *spoiling,
        block.levels or (None,),
    )
    for truth in sources:
        for margins, n, variant, epsilon, count, which, levels in itertools.product(*axes):
            law = laws[variant, truth.d, which]
            yield Cell(
                *truth,
                n=n,
                contamination=law,
                epsilon=0.0 if law.label == "none" else epsilon + 0.0,
                outlier_count=count,
                outlier_columns=which,
                levels=levels,
                margins=margins,
            )
