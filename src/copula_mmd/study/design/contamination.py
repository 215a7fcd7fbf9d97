"""The law that a cell's outliers are drawn from, and how a scenario names it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from copula_mmd.errors import InputError, choose, number_in
from copula_mmd.models import COPULAS
from copula_mmd.numerics import Array
from copula_mmd.study.design import sources
from copula_mmd.study.design.columns import check_names
from copula_mmd.study.design.outlier_laws import CELLS, KINDS
from copula_mmd.study.design.sources import AnyFamily, Member, OwnFamily
from copula_mmd.study.plugins.arguments import CONTAMINATION, Value
from copula_mmd.study.plugins.plugin import Plugin, finite_rows

CORNERS = {"top-left": (0, 1), "top-right": (1, 1), "bottom-left": (0, 0), "bottom-right": (1, 0)}
DEFAULT_WIDTH = 0.001
_BUILT_IN = (*CORNERS, "none", "uniform", "diagonal", *COPULAS, *KINDS)


@dataclass(frozen=True)
class Contamination:
    """A user's function, a copula, a corner, the diagonal, or one of `KINDS`."""

    spelling: str
    """Its name in scenarios, spelt in one standard way. The seeds derive from it."""
    title: str = field(repr=False)
    """Its name in figures."""
    given_name: str | None = field(default=None, repr=False)
    """The user's name for it, which takes the place of the others everywhere but in the seeds."""
    function: Plugin | None = None
    member: Member | None = None
    member_params: tuple[tuple[str, float], ...] = ()
    """The copula's numbers that the scenario gives under `params`, and not in the spelling."""
    width: float | None = None
    """A corner's width."""
    kind_params: tuple[tuple[str, float], ...] = ()
    """The parameters of one of `KINDS`."""

    @property
    def params(self) -> dict[str, Value]:
        return self.function.values if self.function else dict(self.member_params)

    @property
    def plugin(self) -> Plugin | None:
        return sources.plugin_of(self.member.family) if self.member else self.function

    @property
    def takes_uniforms(self) -> bool:
        """Whether it needs the clean rows in the unit cube, and not on their own scale."""
        return not (self.function and self.function.asks("clean"))

    @property
    def label(self) -> str:
        """Its label in the results, in the column `contamination`."""
        return self.given_name or self.spelling

    @property
    def is_cellwise(self) -> bool:
        """Whether ε is a share of the single values, and not of the rows."""
        return self.spelling == CELLS

    def spoil(self, clean: Array, rng: np.random.Generator, root: Path) -> Array:
        """Return the outliers (count, d) that take the place of these rows."""
        count, d = clean.shape
        if self.function:
            value = self.function.call(root, count=count, d=d, rng=rng, clean=clean.copy())
            points = finite_rows(value, clean.shape, self.spelling)
            may_be_gross = self.function.params or not self.takes_uniforms
            if not (may_be_gross or ((points >= 0) & (points <= 1)).all()):
                raise ValueError(f"{self.spelling} returned points outside the unit cube")
            return points
        if self.member:
            return self.member.rvs(count, rng)
        if self.width:  # Above two dimensions the corner's coordinates alternate.
            corner = (CORNERS[self.spelling.partition(":")[0]] * d)[:d]
            return np.asarray(np.abs(corner - self.width * rng.random((count, d))))
        if self.spelling == "diagonal":
            return rng.random((count, 1)).repeat(d, axis=1)
        return KINDS[self.spelling].spoil(clean, rng, **dict(self.kind_params))


def parse(text: str, d: int, root: Path, params: Mapping[str, Value]) -> Contamination:
    """Return the law in d dimensions that a scenario names.

    >>> [parse(x, 2, Path(), {}).label for x in ("Clayton@90:-0.50", "top-left:1e-3")]
    ['clayton@90:-0.5', 'top-left']
    """
    name, rotation, numbers = _split(text)
    if name in COPULAS:
        return _copula(name, rotation, numbers, params, d)
    if ".py" in name and Plugin.locate(name, root).is_family:
        with sources.using(family := OwnFamily.find(name, root)):
            return _copula(family, rotation, numbers, params, d)
    if (name in KINDS or ".py" in name) and (rotation or numbers):
        key = "kind" if name in KINDS else "function"
        raise InputError(f"give {name} its numbers by name: {{{key}: {name}, params: {{…}}}}")
    if ".py" in name:
        check_names(params)
        plugin = Plugin.find(name, root, CONTAMINATION, params).given(params)
        return Contamination(str(plugin), str(plugin), function=plugin)
    if params and not (name in KINDS and KINDS[name].defaults):
        raise InputError(f"{name} takes no params")
    if name in KINDS:
        return Contamination(name, KINDS[name].title, kind_params=_kind_params(name, params, d))
    if name in CORNERS:
        return _corner(name, rotation, numbers)
    if rotation or numbers:
        raise InputError(f"{name} takes no numbers")
    if name == "diagonal":
        return Contamination(name, name)
    return Contamination(name, name, member=Member("gaussian", (("theta", 0.0),), 0, d))


def _split(text: str) -> tuple[str, int, list[float]]:
    """Return the parts of name[@rotation][:number]…, where the name may be file.py:name."""
    if text.strip().lower().startswith("cluster:"):
        return choose("contamination", text, KINDS), 0, []
    if ".r:" in text.lower():
        raise InputError("a contamination must be a function in Python, and not in R")
    file, separator, rest = text.rpartition(".py:")
    head, *fields = rest.split(":")
    head, _, rotation = head.partition("@")
    name = file + separator + head if ".py" in text else choose("contamination", head, _BUILT_IN)
    try:
        return name, int(rotation or 0), [float(number) for number in fields]
    except ValueError:
        raise InputError(f"{text!r} should have numbers after : and @") from None


def _numbers(name: str, params: Mapping[str, Value], known: list[str]) -> dict[str, float]:
    """Return a law's params, each a finite number under a known name."""
    return {
        choose(f"parameter of {name}", key, known): number_in(key, x, -np.inf, np.inf) + 0.0
        for key, x in sorted(params.items())
    }


def _kind_params(name: str, params: Mapping[str, Value], d: int) -> tuple[tuple[str, float], ...]:
    values = {key: float(value) for key, value in KINDS[name].defaults.items()}
    values |= _numbers(name, params, list(values))
    if values.get("column", 1) not in range(1, d + 1):
        raise InputError(f"column must be a whole number from 1 to {d}, not {values['column']:g}")
    if values.get("spread", 0) < 0:
        raise InputError("spread is a standard deviation, so it cannot be negative")
    return tuple(values.items())


def _corner(name: str, rotation: int, numbers: list[float]) -> Contamination:
    if rotation or len(numbers) > 1:
        raise InputError(f"{name} takes only a width")
    width = number_in("A corner's width", numbers[0] if numbers else DEFAULT_WIDTH, 1e-12, 1)
    if width == DEFAULT_WIDTH:
        return Contamination(name, name, width=width)
    return Contamination(f"{name}:{width:.10g}", f"{name} (width {width:.10g})", width=width)


def _copula(
    family: AnyFamily, rotation: int, numbers: list[float], params: Mapping[str, Value], d: int
) -> Contamination:
    """Return a copula's law. The numbers are τ, and then the parameters after the first."""
    cls, name = sources.class_of(family), str(family)
    parameters = list(cls.family.parameters)
    keys = ["tau", *parameters[1:]] if parameters else []
    spelt = {key: x + 0.0 for key, x in zip(keys, numbers, strict=False)}
    named = _numbers(name, params, ["tau", *parameters])
    given = {**cls.defaults, **spelt, **named}
    if len(numbers) > len(keys) or len(given) != len(keys) or spelt.keys() & named.keys():
        if not keys:
            raise InputError(f"{name} takes no numbers")
        form = ":".join([name, "0.5", *keys[1:]])
        raise InputError(f"write the copula with its {' and '.join(keys)}, as {form}")
    member = Member.of(family, given, rotation, d)

    head = f"{name}@{rotation}" if rotation else name
    spelling = ":".join([head, *(f"{x:.10g}" for x in spelt.values())])
    details = [f"rotated {rotation}°"] if rotation else []
    details += [f"{sources.SYMBOLS.get(key, key)} = {x:.10g}" for key, x in spelt.items()]
    in_brackets = f" ({', '.join(details)})".replace("-", "−") if details else ""
    title = sources.family_title(name) + in_brackets
    return Contamination(spelling, title, member=member, member_params=tuple(named.items()))
