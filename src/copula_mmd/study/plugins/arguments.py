"""What each kind of plug-in is given, and how that is matched to a function's own arguments."""

from collections.abc import Collection, Mapping
from inspect import Parameter, Signature
from typing import NamedTuple, Self

from copula_mmd.errors import InputError

Value = bool | int | float | str


class Param(NamedTuple):
    """One of a scenario's `params`, at one of its values."""

    name: str
    value: Value
    kind: str
    """The value's type. Python takes 1, 1.0 and True for equal, and a function may not."""

    @classmethod
    def of(cls, name: str, value: Value) -> Self:
        return cls(name, value, type(value).__name__)


def written(value: object) -> str:
    """A value as a scenario spells it.

    >>> written(0.1 + 0.2), written(True), written(3)
    ('0.3', 'true', '3')
    """
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.10g}" if isinstance(value, float) else str(value)


class Role(NamedTuple):
    arguments: tuple[str, ...]
    """In order, under any names."""
    optional: tuple[str, ...] = ()
    """By name, for a function that asks."""


ESTIMATOR = Role(("u", "family"), ("rng", "rotation", "df", "level", "x"))
CONTAMINATION = Role(("count", "d", "rng"), ("clean",))
GENERATOR = Role(("n", "d", "rng"), ("tau",))
DENSITY = Role(("u",), ("tau",))


class Binding(NamedTuple):
    """How one function takes what its role offers."""

    by_position: tuple[str, ...] = ()
    by_name: tuple[str, ...] = ()
    with_default: tuple[str, ...] = ()

    @classmethod
    def of(cls, who: str, signature: Signature | None, role: Role, params: Collection[str]) -> Self:
        offered = (*role.arguments, *role.optional)
        for name in params:
            if name in offered:
                advice = "make df a key of the entry" if name == "df" else "rename that param"
                raise InputError(f"the study itself gives {who} its {name}: {advice}")
        demand = f"{who} must take ({', '.join([*role.arguments, *params])})"
        if signature is None:
            raise InputError(f"{demand}: its arguments cannot be told; wrap it in a function")

        own = signature.parameters
        leading = [x for x in own.values() if x.kind < Parameter.KEYWORD_ONLY]
        leading = leading[: len(role.arguments)]
        if _goes_by_name(leading, signature, role, params):
            by_position: tuple[str, ...] = ()
            by_name = [name for name in offered if name in own]
        else:
            filled = [x.name for x in leading]
            by_name = [name for name in role.optional if name in own and name not in filled]
            by_position = role.arguments
        try:
            signature.bind(*by_position, **dict.fromkeys([*by_name, *params]))
        except TypeError as error:
            extras = f" It may also ask for {', '.join(role.optional)}." if role.optional else ""
            raise InputError(f"{demand}: {error}.{extras}") from None
        with_default = (name for name in by_name if own[name].default is not Parameter.empty)
        return cls(by_position, tuple(by_name), tuple(with_default))

    def arguments(self, offered: Mapping[str, object]) -> tuple[list[object], dict[str, object]]:
        """Where the study has nothing to offer, the function's own default stands."""
        named = {
            name: offered[name]
            for name in self.by_name
            if offered[name] is not None or name not in self.with_default
        }
        return [offered[name] for name in self.by_position], named


def _goes_by_name(
    leading: list[Parameter], signature: Signature, role: Role, params: Collection[str]
) -> bool:
    """Whether it uses the study's own names, so that it may reorder them and leave some out."""
    if not leading or list(signature.parameters) == [role.arguments[0]]:
        return False
    if leading[0].name == "x":  # A usual name for the first argument, which is not the raw rows.
        return False
    if any(x.kind != Parameter.POSITIONAL_OR_KEYWORD for x in leading):
        return False
    known = {*role.arguments, *role.optional, *params}
    unknown = [x for x in leading if x.name not in known]
    places = zip(leading, role.arguments, strict=False)
    is_reordered = any(x.name in known - {usual} for x, usual in places)
    return not unknown or (is_reordered and all(x.default is not x.empty for x in unknown))
