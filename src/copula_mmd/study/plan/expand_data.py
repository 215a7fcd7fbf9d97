"""The laws of the clean rows that a block of `data` asks for."""

import hashlib
import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.errors import InputError
from copula_mmd.families.family import MAX_DIMENSION
from copula_mmd.families.rotation import check_shape
from copula_mmd.study.design.columns import SHAPES, check_names
from copula_mmd.study.design.sources import (
    AnyFamily,
    Generated,
    Member,
    OwnFamily,
    RealTable,
    Source,
    class_of,
    using,
)
from copula_mmd.study.plugins.arguments import DENSITY, GENERATOR, Role
from copula_mmd.study.plugins.plugin import Plugin
from copula_mmd.study.spec.block import READING, DataBlock, TauMatrix
from copula_mmd.study.spec.document import Mistake, under
from copula_mmd.study.spec.fields import combinations


class Truth(NamedTuple):
    source: Source
    tau: float | None
    d: int
    derived: str | None
    """The one of τ and the first parameter that follows from the other."""


def truths(block: DataBlock, root: Path) -> Iterator[Truth]:
    if block.table is not None:
        with under("table"):
            table = _real_table(block, block.table, root)
        yield table
        return
    if block.function:
        yield from _generated(block, block.function, root)
        return
    named = families(block.family, root)
    _check_keys(block, named)
    for family, rotation in itertools.product(named, block.rotation):
        with using(family):
            members = list(_members(block, family, rotation))
        yield from members


def families(names: list[str], root: Path) -> list[AnyFamily]:
    """Those under a key `family`."""
    found: list[AnyFamily] = []
    for i, name in enumerate(names):
        with under("family", i):
            found.append(OwnFamily.find(name, root) if ".py" in name else name)
    return found


def _generated(block: DataBlock, function: str, root: Path) -> Iterator[Truth]:
    def role(usual: Role) -> Role:
        """Without a true theta, that name is free for a param."""
        return usual._replace(optional=(*usual.optional, "theta")) if block.theta else usual

    with under("params"):
        check_names(block.params)
    with under("function"):
        plugin = Plugin.find(function, root, role(GENERATOR), block.params)
    with under("logpdf"):
        logpdf = block.logpdf and Plugin.find(block.logpdf, root, role(DENSITY), block.params)
    for key in ("tau", "theta"):
        if len(getattr(block, key)) > 1 and not plugin.asks(key):
            advice = f"To give each value of a param its own {key}, make `data` a list of blocks."
            raise Mistake([key], f"{plugin.name} takes no {key}, so only one can be true. {advice}")
    for tau, theta, params, d in itertools.product(
        block.tau or (None,), block.theta or (None,), combinations(block.params), block.d
    ):
        pairs = tau.pairs if isinstance(tau, TauMatrix) else () if tau is None else (tau + 0.0,)
        density = logpdf.given(params) if logpdf else None
        source = Generated(plugin.given(params), _uneven(pairs), theta, density, block.label)
        yield Truth(source, _mean(pairs), d, None)


def _uneven(pair_taus: tuple[float, ...]) -> tuple[float, ...]:
    return pair_taus if len(set(pair_taus)) > 1 else ()


def _mean(pair_taus: tuple[float, ...]) -> float | None:
    return float(np.mean(pair_taus)) if _uneven(pair_taus) else next(iter(pair_taus), None)


def _real_table(block: DataBlock, file: str, root: Path) -> Truth:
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
    pairs = tuple(Samples.ranked(rows[None]).kendall[0].tolist())
    name = f"{path.as_posix()} ({', '.join(map(str, values.columns))})"
    table = RealTable(
        name, hashlib.sha256(rows.tobytes()).hexdigest(), _uneven(pairs), block.label, rows
    )
    return Truth(table, _mean(pairs), d, None)


def _check_keys(block: DataBlock, named: list[AnyFamily]) -> None:
    """A family ignores the axes of parameters that it lacks, but some family must have each."""
    known = dict.fromkeys(x for family in named for x in class_of(family).family.parameters)
    for key in block.params:
        if key not in known:
            has = ", ".join(known) or "none"
            raise Mistake(["params", key], f"no family here has this parameter. They have {has}")
        if key in ("theta", *SHAPES) and getattr(block, key):
            raise Mistake(["params", key], f"the block gives {key} twice")
    for key in SHAPES:
        if getattr(block, key) and key not in known:
            raise Mistake([key], "no family here has this parameter")


@contextmanager
def _or_split(*axes: Sequence[object]) -> Iterator[None]:
    """A value that is refused may be meant for only a part of these axes."""
    try:
        yield
    except InputError as error:
        if all(len(axis) <= 1 for axis in axes):
            raise
        advice = "A block runs every combination: to leave one out, make `data` a list of blocks."
        raise InputError(f"{error} {advice}") from None


def _members(block: DataBlock, family: AnyFamily, rotation: int) -> Iterator[Truth]:
    cls = class_of(family)
    for d in block.d:
        with under("d", block.d.index(d)), _or_split(block.family):
            check_shape(cls.family, 0, d)
        with under("rotation", block.rotation.index(rotation)), _or_split(block.family):
            check_shape(cls.family, rotation, d)
    axes = _parameter_axes(block, family)
    free = [name for name in cls.family.parameters if name not in axes]
    if len(free) > bool(block.tau):
        missing = ", ".join(free[1:] if block.tau else free)
        hint = "" if block.tau else ", or tau in place of the first"
        raise Mistake(["family"], f"{family} needs {missing} under params{hint}")
    if block.tau and axes and not free:
        raise Mistake(["tau"], f"all parameters of {family} are given, so leave out tau")

    # The strength of dependence varies slowest, whether τ or θ sets it.
    key = "tau" if free else "theta"
    others: list[Sequence[object]] = [block.family, block.rotation, block.d]
    others += [values for name, values in axes.items() if name != "theta"]
    for (i, tau), given, d in itertools.product(
        enumerate(block.tau if free else [None]), combinations(axes), block.d
    ):
        place = block.theta.index(given["theta"]) if given.get("theta") in block.theta else i
        with under(key, place), _or_split(*others):
            if tau is None:
                pair = cls(**given, rotation=rotation, d=d).pair(0, 1)
            else:
                pair = cls.from_tau(tau, **given, rotation=rotation, d=d).pair(0, 1)
        true_tau = pair.tau if tau is None else tau
        yield Truth(Member.like(pair, family, d), true_tau + 0.0, d, free[0] if free else "tau")


def _parameter_axes(block: DataBlock, family: AnyFamily) -> dict[str, list[float]]:
    """The values of each parameter that is given, or has a default."""
    cls = class_of(family)
    axes = {}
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
        for i, value in enumerate(values if name != "theta" or name in block.params else []):
            with under(*keys, i), _or_split(block.family):
                cls.family.checked(name, value)
        if values or name in cls.defaults:
            axes[name] = [float(value) for value in values or [cls.defaults[name]]]
    return axes
