"""What each kind of plug-in is given, and how that is matched to a function's own arguments."""

from collections.abc import Collection, Mapping
from inspect import Parameter, Signature
from typing import NamedTuple, Self

from copula_mmd.errors import InputError

Value = bool | int | float | str


def written(value: object) -> str:
    """Return a value as a scenario spells it.

    >>> written(0.1 + 0.2), written(True), written(3)
    ('0.3', 'true', '3')
    """
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.10g}" if isinstance(value, float) else str(value)


class Role(NamedTuple):
    """The arguments that one kind of plug-in can get."""

    arguments: tuple[str, ...]
    """By these names, or in this order under names that the study does not use."""
    optional: tuple[str, ...] = ()
    """By name, for a function that asks."""


ESTIMATOR = Role(("u", "family"), ("rng", "rotation", "df", "level", "x"))
CONTAMINATION = Role(("count", "d", "rng"), ("clean",))
GENERATOR = Role(("n", "d", "rng"), ("tau",))
DENSITY = Role(("u",), ("tau",))
SUMMARY = Role(("errors",), ("truth",))


class Binding(NamedTuple):
    """How one function takes the arguments of its role."""

    by_position: tuple[str, ...] = ()
    by_name: tuple[str, ...] = ()
    with_default: tuple[str, ...] = ()

    @classmethod
    def of(cls, who: str, signature: Signature | None, role: Role, params: Collection[str]) -> Self:
        """Return how a function takes its role's arguments, or raise InputError if it cannot."""
        available = (*role.arguments, *role.optional)
        for name in params:
            if name in available:
                advice = "make df a key of the entry" if name == "df" else "rename that param"
                raise InputError(f"the study itself gives {who} its {name}: {advice}")
        demand = f"{who} must take ({', '.join([*role.arguments, *params])})"
        if signature is None:
            raise InputError(f"{demand}: its arguments cannot be told; wrap it in a function")

        own = signature.parameters
        by_position = _by_position(signature, role, params)
        by_name = [name for name in available if name in own and name not in by_position]
        try:
            signature.bind(*by_position, **dict.fromkeys([*by_name, *params]))
        except TypeError as error:
            extras = f" It may also ask for {', '.join(role.optional)}." if role.optional else ""
            order = "" if by_position else " In another order, each needs the study's own name."
            raise InputError(f"{demand}: {error}.{extras}{order}") from None
        with_default = (name for name in by_name if own[name].default is not Parameter.empty)
        return cls(by_position, tuple(by_name), tuple(with_default))

    def arguments(self, available: Mapping[str, object]) -> tuple[list[object], dict[str, object]]:
        """Return a call's arguments. Where the study has None, the function's default stands."""
        named = {
            name: available[name]
            for name in self.by_name
            if available[name] is not None or name not in self.with_default
        }
        return [available[name] for name in self.by_position], named


def _by_position(signature: Signature, role: Role, params: Collection[str]) -> tuple[str, ...]:
    """Return the arguments that a function gets by position. It gets the others by name.

    One of the study's own names means the same in any place. Any other name gets the argument of
    its place, but only if the function keeps to the usual order.
    """
    leading = [x for x in signature.parameters.values() if x.kind <= x.POSITIONAL_OR_KEYWORD]
    leading = leading[: len(role.arguments)]
    available = {*role.arguments, *role.optional}
    known = {place: x.name for place, x in enumerate(leading) if x.name in {*available, *params}}
    if leading and len(known) == len(leading):
        return tuple(x.name for x in leading if x.kind == x.POSITIONAL_ONLY and x.name in available)
    given = tuple(known.get(place, usual) for place, usual in enumerate(role.arguments))
    # The raw rows may stand in the place of the ranks.
    is_in_order = given == role.arguments or (role == ESTIMATOR and given == ("x", "family"))
    return given if is_in_order else ()
