"""Densities, cdfs, h-functions, their inverses and samplers. Ties make no difference to them."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import cycle, product
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
from tables import COLUMNS, ROWS, Shape
from timing import Case

import copula_mmd as cm

BY_TAU = (
    *(cm.Gaussian, cm.Student, cm.Clayton, cm.Gumbel, cm.Frank, cm.Joe),
    *(cm.Plackett, cm.MarshallOlkin),
)
WEAK = [
    *(cls.from_tau(0.2) for cls in BY_TAU),
    *(cm.BB1(0.2, 1.15), cm.BB6(1.2, 1.15), cm.BB7(1.2, 0.3), cm.BB8(2, 0.7)),
    *(cm.Tawn(1.5, 0.6, 0.9), cm.Student(0.3, df=7.3), cm.Independence()),
]
STRONG = [
    *(cls.from_tau(0.8) for cls in BY_TAU),
    *(cm.BB1(2, 2.5), cm.BB6(2.5, 2.8), cm.BB7(5, 6), cm.BB8(8, 0.95), cm.Tawn(8, 0.8, 0.95)),
]
FIVE = (cm.Gaussian, cm.Clayton, cm.Gumbel, cm.Frank, cm.Joe)


class Subject(NamedTuple):
    ours: cm.Copula
    theirs: Any
    u: np.ndarray


def _exported(copula: cm.Copula) -> Any:
    try:
        return cm.to_pyvinecopulib(copula)
    except cm.NotApplicable:
        return None


def _cases(
    name: str, copula: cm.Copula, n: int, operations: list[str], left_out: tuple[str, ...] = ()
) -> Iterator[Case]:
    """Yield a case for each operation, at n of the copula's own draws."""
    theirs = _exported(copula)
    prepare = cache(lambda: Subject(copula, theirs, np.asfortranarray(copula.rvs(n, rng=0))))
    for operation in operations:
        rivals = {} if theirs is None else {"pyvinecopulib": partial(_theirs, operation)}
        if isinstance(copula, cm.Vine) and operation == "cdf":
            matched = partial(_theirs, operation, N=2**16)
            rivals = {"pyvinecopulib": matched, "its defaults": rivals["pyvinecopulib"]}
        label = f"{name} {operation} n={n} d={copula.d}"
        yield Case(label, prepare, partial(_ours, operation), rivals, operation in left_out)


def _ours(operation: str, subject: Subject) -> object:
    if operation == "rvs":
        return subject.ours.rvs(len(subject.u), rng=0)
    if operation == "conditional_rvs":
        return subject.ours.rvs(len(subject.u), rng=0, given={subject.ours.order[0]: 0.9})
    return methodcaller(operation, subject.u)(subject.ours)


def _theirs(operation: str, subject: Subject, **options: int) -> object:
    if operation == "rvs":
        return subject.theirs.sample(len(subject.u), seeds=[1])
    if operation == "conditional_rvs":
        return subject.theirs.sample_conditional(np.full((len(subject.u), 1), 0.9), seeds=[1])
    return methodcaller(operation, subject.u, **options)(subject.theirs)


def _members() -> Iterator[cm.Copula]:
    for members, rotations in ((WEAK, (0, 90, 270)), (STRONG, (0, 180))):
        for copula, rotation in product(members, rotations):
            if rotation in copula.family.rotations:
                yield type(copula)(**copula.parameters, rotation=rotation)
    yield cm.fit(cm.Clayton(2).rvs(1000, rng=0), "nonparametric").copula


def pairs() -> Iterator[Case]:
    """the functions of every pair family, under weak and strong dependence"""
    for copula, n in product(_members(), ROWS):
        name = f"{copula.family.name} tau={copula.tau:.2f} rotation={copula.rotation}"
        density = ["pdf"] if copula.family.has_density else []
        operations = [*density, "cdf", "hfunc1", "hfunc2", "hinv1", "hinv2", "rvs"]
        yield from _cases(name, copula, n, operations, ("hfunc2", "hinv2") if n > 1000 else ())


def matrices() -> Iterator[Case]:
    """the functions of single families above two columns, which pyvinecopulib lacks"""
    for cls, d, n in product((cm.Student, *FIVE), COLUMNS[1:], ROWS):
        is_integrated = cls in (cm.Gaussian, cm.Student)
        left_out = ("cdf",) if is_integrated and Shape(n, d).exceeds((0, 100, 0)) else ()
        copula = cls.from_tau(0.5, d=d)
        yield from _cases(cls.family.name, copula, n, ["pdf", "cdf", "rvs"], left_out)


def _chain(d: int, depth: int) -> cm.Vine:
    """Return a D-vine of five families, whose dependence falls from tree to tree."""
    classes = cycle(FIVE)
    return cm.Vine(
        [
            (j, j + t + 1, range(j + 1, j + t + 1), next(classes).from_tau(0.5 / (t + 1)))
            for j in range(d - 1 - t)
        ]
        for t in range(min(depth, d - 1))
    )


def vines() -> Iterator[Case]:
    """the functions of vines: all trees at 10 columns, and two trees at 100"""
    operations = ["pdf", "cdf", "rosenblatt", "inverse_rosenblatt", "rvs", "conditional_rvs"]
    for vine, n in product([_chain(2, 1), _chain(10, 9), _chain(100, 2)], ROWS):
        left_out = ("cdf", "conditional_rvs") if Shape(n, vine.d).exceeds((1000, 1000, 100)) else ()
        yield from _cases("vine", vine, n, operations, left_out)
