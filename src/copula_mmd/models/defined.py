"""Makes a copula class from a user's own cdf."""

import keyword
import re
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, ClassVar
from uuid import UUID
from weakref import WeakValueDictionary

import numpy as np

from copula_mmd.errors import InputError, real_array, shown
from copula_mmd.families.defined import DefinedFamily, numerical
from copula_mmd.families.family import Bounds
from copula_mmd.models.copula import Copula

MAX_PARAMETERS = 6

_TAKEN = {*dir(Copula), "family", "rotation", "d", "rng", "n", "self", "cls"}


def define_family(
    name: str,
    *,
    cdf: Callable[..., Any],
    parameters: Mapping[str, Bounds] = MappingProxyType({"theta": (-1, 1)}),
    pdf: Callable[..., Any] | None = None,
    sample: Callable[..., Any] | None = None,
    exchangeable: bool = False,
    two_sided: bool = False,
) -> type[Copula]:
    """Make a class of bivariate copulas from a cdf. It works wherever a built-in class does.

    The definition is checked on a grid, and raises `InputError` if it is no copula. The
    h-functions, τ and the tail coefficients follow numerically.

    Args:
        name: The name in summaries and saved fits. It is not registered, so pass the class itself.
        cdf: `cdf(u, v, *parameters)`, for NumPy arrays u and v and one number a parameter.
        parameters: Up to six names with their bounds (low, high), which may be infinite.
        pdf: The density, with the same arguments. Without it there is no likelihood.
        sample: `sample(rng, n, *parameters)`, of shape (n, 2). By default, `hfunc1` is inverted.
        exchangeable: Whether C(u, v) = C(v, u).
        two_sided: Whether negating the first parameter mirrors the copula.

    Returns:
        A subclass of `Copula` that takes these parameters.

    >>> import copula_mmd as cm
    >>> cdf = lambda u, v, theta: u * v * (1 + theta * (1 - u) * (1 - v))
    >>> FGM = cm.define_family("fgm", cdf=cdf, parameters={"theta": (-1, 1)})
    >>> round(FGM(0.9).tau, 4)
    0.2
    """
    if not (isinstance(name, str) and name.strip() and name.isprintable() and len(name) <= 60):
        raise InputError(f"A family's name must be 1 to 60 characters of text, not {shown(name)}.")
    for what, function in {"cdf": cdf, "pdf": pdf, "sample": sample}.items():
        if not callable(function) and (function is not None or what == "cdf"):
            raise InputError(f"{what} must be a function, not {shown(function)}.")
    bounds = _checked_bounds(parameters)
    low, high = next(iter(bounds.values()), (0, 1))
    if two_sided and low != -high:
        raise InputError("A two-sided family's first parameter must have bounds (-a, a).")
    family = DefinedFamily(
        name, bounds, cdf, pdf, sample, exchangeable=bool(exchangeable), two_sided=bool(two_sided)
    )
    return defined_class(family)


def _checked_bounds(parameters: Mapping[str, Bounds]) -> dict[str, Bounds]:
    if not isinstance(parameters, Mapping) or len(parameters) > MAX_PARAMETERS:
        raise InputError(
            f"parameters must give up to {MAX_PARAMETERS} names their bounds, as "
            f"{{'theta': (0, 1)}} does, not {shown(parameters)}."
        )
    checked = {}
    for name, given in parameters.items():
        is_a_name = isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name)
        if not is_a_name or name in _TAKEN:
            raise InputError(
                f"A parameter cannot be named {shown(name)}: it needs a Python name that a copula "
                "does not use already."
            )
        ends = real_array(given, f"The bounds of {name} must be numbers")
        if ends.shape != (2,) or not ends[0] < ends[1]:
            raise InputError(
                f"The bounds of {name} must be (low, high) with low < high, not {shown(given)}. "
                "Either may be infinite."
            )
        checked[name] = (float(ends[0]), float(ends[1]))
    return checked


class DefinedCopula(Copula):
    family: ClassVar[DefinedFamily]

    def __init__(self, *values: Any, rotation: int = 0, d: int = 2, **named: Any) -> None:
        super().__init__(*values, rotation=rotation, d=d, **named)
        self.family.check_member(*self.parameters.values())

    def _checked(self, name: str, value: object) -> Any:
        return self.family.checked(name, value)

    @property
    def tail_dependence(self) -> tuple[float, float]:
        """The coefficients (lower, upper), from the rotated cdf: any corner may have a tail."""
        return numerical.tail_dependence(lambda u, v: self.cdf(np.column_stack([u, v])))

    def __reduce__(self) -> tuple[Any, ...]:
        """The class has no importable name, so its family is pickled in its place."""
        return _restored, (self.family, self.parameters, self.rotation)


_classes: WeakValueDictionary[UUID, type[Copula]] = WeakValueDictionary()


def defined_class(family: DefinedFamily) -> type[Copula]:
    """Return the one class of this family's copulas."""
    if (cls := _classes.get(family.token)) is None:
        name = re.sub(r"\W", "", family.name.title()) or "Defined"
        members = {"family": family, "__doc__": f"The {family.name} copula, from `define_family`."}
        cls = _classes[family.token] = type(name, (DefinedCopula,), members)
    return cls


def _restored(family: DefinedFamily, parameters: dict[str, Any], rotation: int) -> Copula:
    return defined_class(family)(**parameters, rotation=rotation)
