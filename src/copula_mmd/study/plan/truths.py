"""The laws of the clean rows that a block of `data` asks for."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from copula_mmd.errors import InputError
from copula_mmd.families.rotation import check_shape
from copula_mmd.study.design.columns import SHAPES
from copula_mmd.study.design.params import check_names
from copula_mmd.study.design.truths import (
    AnyFamily,
    Generated,
    Member,
    OwnFamily,
    class_of,
    using,
)
from copula_mmd.study.plugins.arguments import DENSITY, GENERATOR
from copula_mmd.study.plugins.plugin import Plugin
from copula_mmd.study.spec.axes import combinations
from copula_mmd.study.spec.block import Block, TauMatrix
from copula_mmd.study.spec.reader import Mistake, under


class Truth(NamedTuple):
    source: Member | Generated
    tau: float
    d: int
    derived: str | None
    """The one of τ and the first parameter that follows from the other."""


def truths(block: Block, root: Path) -> Iterator[Truth]:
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


def _generated(block: Block, function: str, root: Path) -> Iterator[Truth]:
    with under("params"):
        check_names(block.params)
    with under("function"):
        plugin = Plugin.find(function, root, GENERATOR, block.params)
    with under("logpdf"):
        logpdf = Plugin.find(block.logpdf, root, DENSITY, block.params) if block.logpdf else None
    if len(block.tau) > 1 and not plugin.asks("tau"):
        advice = "To give each value of a param its own tau, make `data` a list of blocks."
        raise Mistake(["tau"], f"{plugin.name} takes no tau, so only one can be true. {advice}")
    for tau, params, d in itertools.product(block.tau, combinations(block.params), block.d):
        pairs = tau.pairs if isinstance(tau, TauMatrix) else (tau + 0.0,)
        is_even = len(set(pairs)) == 1
        density = logpdf.given(params) if logpdf else None
        source = Generated(plugin.given(params), () if is_even else pairs, density, block.label)
        yield Truth(source, pairs[0] if is_even else float(np.mean(pairs)), d, None)


def _check_keys(block: Block, named: list[AnyFamily]) -> None:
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


def _members(block: Block, family: AnyFamily, rotation: int) -> Iterator[Truth]:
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


def _parameter_axes(block: Block, family: AnyFamily) -> dict[str, list[float]]:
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
