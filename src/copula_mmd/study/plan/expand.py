"""Expands a scenario's `data` into its cells."""

import hashlib
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.errors import InputError, choose
from copula_mmd.families.family import MAX_DIMENSION
from copula_mmd.families.rotation import check_shape
from copula_mmd.models import COPULAS
from copula_mmd.study.design import contamination, sources
from copula_mmd.study.design.cells import Cell
from copula_mmd.study.design.columns import CELL, SHAPES, ParamColumns, check_names
from copula_mmd.study.design.margin_laws import check_complete, laws_of
from copula_mmd.study.design.sources import AnyFamily, class_of
from copula_mmd.study.plugins.arguments import DENSITY, GENERATOR, Role
from copula_mmd.study.plugins.plugin import Plugin
from copula_mmd.study.spec.fields import combinations
from copula_mmd.study.spec.grids import READING, DataBlock, TauMatrix
from copula_mmd.study.spec.scenario import Scenario
from copula_mmd.study.spec.yamlfile import Mistake, under

MAX_CELLS = 10_000
MAX_VALUES = 20_000_000
_AXES = ("margins", "n", "contamination", "epsilon", "outlier_count", "outlier_columns", "levels")
"""The axes that a cell has beside its truth, from the one that varies slowest."""


class _Truth(NamedTuple):
    """The first fields of a `Cell`: the law of its clean rows."""

    source: sources.Source
    tau: float | None
    d: int
    derived: str | None = None


def expand_data(scenario: Scenario, root: Path) -> list[Cell]:
    """Return the distinct cells of all blocks, in the order of the file."""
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
    _check_names_differ(cells.values())
    shared = _shared_axes(scenario.share_draws, cells.values())
    return [replace(cell, shared=shared) if shared else cell for cell in cells.values()]


def _shared_axes(typed: list[str], cells: Iterable[Cell]) -> tuple[str, ...]:
    """Return the axes under `share_draws`, sorted, and by the names that cells have for them."""
    params = ParamColumns.of(cell.params for cell in cells)
    names = {name: name for name in CELL if name not in ("scenario", "cell")}
    names |= {column: name for (_, name), column in params.names.items()}
    names |= {name: name for name in names.values()} | {"function": "family"}
    shared = set()
    for i, name in enumerate(typed):
        with under("share_draws", i):
            shared.add(names[choose("axis of the data", name, names)])
    return tuple(sorted(shared))


def _check_names_differ(cells: Iterable[Cell]) -> None:
    """Refuse two laws under one name, which the results could not tell apart."""
    laws: dict[str, str] = {}
    truths: dict[object, str] = {}
    for cell in cells:
        law, name = cell.contamination, cell.columns["family"]
        if laws.setdefault(law.label, law.spelling) != law.spelling:
            raise Mistake(["data"], f"two contaminations are called {law.label!r}")
        source = str(cell.family or cell.source)
        if truths.setdefault(name, source) != source:
            raise Mistake(["data"], f"two kinds of data are called {name!r}")


def _cells(block: DataBlock, root: Path) -> Iterator[Cell]:
    """Yield a block's cells: each law of the clean rows, with each combination of `_AXES`."""
    if block.table is not None:
        with under("table"):
            truths = [_real_table(block, block.table, root)]
    elif block.function:
        truths = list(_generated(block, block.function, root))
    else:
        truths = _members(block, root)
    dimensions = list(dict.fromkeys(truth.d for truth in truths))
    for (i, margins), d in itertools.product(enumerate(block.margins), dimensions):
        with under("margins", i):
            for margin in laws_of(margins, d):
                check_complete(margin)
    widths = [2 if which == "pair" else d for d in dimensions for which in block.outlier_columns]
    laws = list(_contaminations(block, widths, root))
    is_clean = all(law[widths[0]].spelling == "none" for law in laws)
    if is_clean and max(block.epsilon) > 0:
        raise Mistake(["epsilon"], "outliers need a contamination, such as top-left")
    if not is_clean and "epsilon" not in block.model_fields_set:
        raise Mistake(["contamination"], "give epsilon too, the share of outliers")
    if (values := max(block.n) * max(dimensions)) > MAX_VALUES:
        raise Mistake(["n"], f"n times d is {values:,}; the limit is {MAX_VALUES:,}")

    axes: dict[str, Any] = {key: getattr(block, key) or [None] for key in _AXES}
    for truth, given in itertools.product(truths, combinations(axes | {"contamination": laws})):
        law = given["contamination"][2 if given["outlier_columns"] == "pair" else truth.d]
        epsilon = 0.0 if law.spelling == "none" else given["epsilon"] + 0.0  # Never -0.0.
        yield Cell(**truth._asdict() | given | {"contamination": law, "epsilon": epsilon})


def _contaminations(
    block: DataBlock, widths: list[int], root: Path
) -> Iterator[dict[int, contamination.Contamination]]:
    """Yield each of a block's contaminations, by the number of columns that it replaces."""
    for i, outliers in enumerate(block.contamination):
        name, given = outliers.kind or outliers.function or "", outliers.label
        for params in combinations(outliers.params):
            with under("contamination", i):
                laws = {d: contamination.parse(name, d, root, params) for d in widths}
                if given and laws[widths[0]].spelling == "none":
                    raise InputError("none takes no label")
            yield {d: replace(x, title=given or x.title, given_name=given) for d, x in laws.items()}


def find_families(names: list[str], root: Path) -> list[AnyFamily]:
    """Return the families under a key `family`, with the user's own imported."""
    found: list[AnyFamily] = []
    for i, name in enumerate(names):
        with under("family", i):
            found.append(sources.OwnFamily.find(name, root) if ".py" in name else name)
    return found


def _members(block: DataBlock, root: Path) -> list[_Truth]:
    """Return the copulas of a block that names families."""
    families = find_families(block.family, root)
    _check_parameters_are_used(block, families)
    truths: list[_Truth] = []
    for family, rotation in itertools.product(families, block.rotation):
        with sources.using(family):
            truths += _members_of(family, rotation, block)
    return truths


def _check_parameters_are_used(block: DataBlock, families: list[AnyFamily]) -> None:
    """Refuse a parameter that no family has. Each family ignores those that it lacks."""
    known = dict.fromkeys(x for family in families for x in class_of(family).family.parameters)
    if not known and (block.theta or any(block.tau)):
        raise InputError(f"{families[0]} has no parameter: leave out tau and theta")
    is_built_in = all(isinstance(family, str) for family in families)
    if known and is_built_in and not (block.tau or block.theta or block.params):
        raise InputError("give either tau or theta")
    for key in block.params:
        if key not in known:
            has = ", ".join(known) or "none"
            raise Mistake(["params", key], f"no family here has this parameter. They have {has}")
        if key in ("theta", *SHAPES) and getattr(block, key):
            raise Mistake(["params", key], f"the block gives {key} twice")
    for key in SHAPES:
        if getattr(block, key) and key not in known:
            owners = " or ".join(x for x, cls in COPULAS.items() if key in cls.family.parameters)
            raise Mistake([key], f"{key} belongs to the {owners} family, which this block lacks")


def _members_of(family: AnyFamily, rotation: int, block: DataBlock) -> Iterator[_Truth]:
    """Yield one family's copulas at this rotation, for each d and each set of parameters."""
    formulas = class_of(family).family
    for d in block.d:
        with under("d", block.d.index(d)), _advising_to_split(block.family):
            check_shape(formulas, 0, d)
        with under("rotation", block.rotation.index(rotation)), _advising_to_split(block.family):
            check_shape(formulas, rotation, d)
    axes = _parameter_axes(block, family)
    free = [name for name in formulas.parameters if name not in axes]
    if missing := free[1:] if block.tau else free:
        if missing[-1] in SHAPES:
            key = next(name for name in missing if name in SHAPES)
            raise InputError(f"give {key} too, which the {family} family needs")
        hint = "" if block.tau else ", or tau in place of the first"
        raise Mistake(["family"], f"{family} needs {', '.join(missing)} under params{hint}")
    if block.tau and axes and not free:
        raise Mistake(["tau"], f"all parameters of {family} are given, so leave out tau")

    others: list[Sequence[object]] = [block.family, block.rotation, block.d]
    others += [values for name, values in axes.items() if name != "theta"]
    # The strength of dependence varies slowest, whether τ or θ sets it.
    key, axes = ("tau", {"tau": block.tau} | axes) if free else ("theta", axes)
    for given, d in itertools.product(combinations(axes), block.d):
        listed = getattr(block, key)
        place = listed.index(given[key]) if given.get(key) in listed else 0
        with under(key, place), _advising_to_split(*others):
            member = sources.Member.of(family, given, rotation, d)
        tau = given["tau"] if free else member.copula.pair(0, 1).tau
        yield _Truth(member, tau + 0.0, d, derived=free[0] if free else "tau")


def _parameter_axes(block: DataBlock, family: AnyFamily) -> dict[str, list[float]]:
    """Return the values of each parameter that is given, or has a default."""
    cls, axes = class_of(family), {}
    for position, name in enumerate(cls.family.parameters):
        keys: tuple[str, ...] = ("params", name)
        if name in block.params:
            values = block.params[name]
        elif name in ("theta", *SHAPES):
            keys, values = (name,), getattr(block, name)
        elif position == 0 and "theta" not in cls.family.parameters:
            keys, values = ("theta",), block.theta
        else:
            values = []
        if name != "theta" or name in block.params:  # θ is checked with the other parameters.
            for i, value in enumerate(values):
                with under(*keys, i), _advising_to_split(block.family):
                    cls.family.checked(name, value)
        if values or name in cls.defaults:
            axes[name] = [float(value) for value in values or [cls.defaults[name]]]
    return axes


@contextmanager
def _advising_to_split(*axes: Sequence[object]) -> Iterator[None]:
    """Add advice to an error inside, whose value may be meant for only a part of these axes."""
    try:
        yield
    except InputError as error:
        if all(len(axis) <= 1 for axis in axes):
            raise
        advice = "A block runs every combination: to leave one out, make `data` a list of blocks."
        raise InputError(f"{error} {advice}") from None


def _generated(block: DataBlock, function: str, root: Path) -> Iterator[_Truth]:
    """Yield the laws of a block that names a function, for each declared truth and param."""

    def find(key: str, reference: str, role: Role) -> Plugin:
        if block.theta:  # Without a true θ, that name is free for a param.
            role = role._replace(optional=(*role.optional, "theta"))
        with under(key):
            return Plugin.find(reference, root, role, block.params)

    with under("params"):
        check_names(block.params)
    plugin = find("function", function, GENERATOR)
    logpdf = find("logpdf", block.logpdf, DENSITY) if block.logpdf else None
    for key in ("tau", "theta"):
        if len(getattr(block, key)) > 1 and not plugin.asks(key):
            advice = f"To give each value of a param its own {key}, make `data` a list of blocks."
            raise Mistake([key], f"{plugin.name} takes no {key}, so only one can be true. {advice}")
    for tau, theta, params, d in itertools.product(
        block.tau or (None,), block.theta or (None,), combinations(block.params), block.d
    ):
        taus = tau.pairs if isinstance(tau, TauMatrix) else () if tau is None else (tau + 0.0,)
        mean, pairs = _mean_and_pairs(taus) if taus else (None, ())
        density = logpdf.given(params) if logpdf else None
        source = sources.Generated(plugin.given(params), pairs, theta, density, block.label)
        yield _Truth(source, mean, d)


def _mean_and_pairs(taus: tuple[float, ...]) -> tuple[float, tuple[float, ...]]:
    """Return the mean τ of the pairs of columns, and each pair's unless they are all the same."""
    return (float(np.mean(taus)), taus) if len(set(taus)) > 1 else (taus[0], ())


def _real_table(block: DataBlock, file: str, root: Path) -> _Truth:
    """Return a file's complete rows. The truth is their Kendall's τ."""
    from copula_mmd.reader import read  # It brings pandas, which other scenarios do without.

    path = Path(file.replace("\\", "/"))
    try:
        options = {key: getattr(block, key) for key in READING}
        values = read((root / path).absolute(), block.columns, **options).values.dropna()
    except OSError as error:
        raise InputError(f"cannot read it from the study's root: {error.strerror}") from None
    except InputError as error:  # The reader speaks of the command's options.
        message = re.sub(r"--column\b", "`columns`", str(error))
        raise InputError(re.sub(rf"--({'|'.join(READING)})\b", r"`\1`", message)) from None
    rows = np.ascontiguousarray(values, dtype=float)
    if not 2 <= (d := rows.shape[1]) <= MAX_DIMENSION:
        raise InputError(f"a table needs 2 to {MAX_DIMENSION} columns, and this one has {d}")
    for name, column in values.items():
        if column.nunique() < 2 or not np.isfinite(column).all():
            raise InputError(f"in the complete rows, {name!r} needs finite values that vary")
    mean, pairs = _mean_and_pairs(tuple(Samples.ranked(rows[None]).kendall[0].tolist()))
    name = f"{path.as_posix()} ({', '.join(map(str, values.columns))})"
    content = hashlib.sha256(rows.tobytes()).hexdigest()
    return _Truth(sources.RealTable(name, content, pairs, block.label, rows), mean, d)
