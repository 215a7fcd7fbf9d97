"""An axis of a scenario's grid: one value, a list, or a range with its end included."""

from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, GetCoreSchemaHandler, GetJsonSchemaHandler

from copula_mmd.errors import InputError, choose

MAX_VALUES = 10_000
_RANGE_KEYS = ("from", "to", "step")


def _typed(value: object) -> object:
    """A number pasted from a paper has a minus sign where a keyboard gives a hyphen."""
    return value.replace("\N{MINUS SIGN}", "-") if isinstance(value, str) else value


def _range(ends: dict[str, object]) -> list[float]:
    """Decimal arithmetic gives the very floats that the same values would as a typed list.

    >>> _range({"from": 0.1, "to": 0.4, "step": 0.1})
    [0.1, 0.2, 0.3, 0.4]
    """
    given = {choose("key of a range", str(key), _RANGE_KEYS): end for key, end in ends.items()}
    try:
        start, stop, step = (Decimal(str(_typed(given[key]))) for key in _RANGE_KEYS)
        last = int(((stop - start) / step).to_integral_value("ROUND_FLOOR"))
    except (KeyError, ArithmeticError, ValueError):
        raise InputError("a range needs three numbers: from, to and a step other than 0") from None
    if last < 0:
        raise InputError("the range is empty: its step leads away from its end")
    if last >= MAX_VALUES:
        raise InputError(f"the range has {last + 1:,} values; the limit is {MAX_VALUES:,}")
    return [float(start + i * step) for i in range(last + 1)]


def _values(axis: object) -> list[object]:
    values: list[object] = []
    for item in axis if isinstance(axis, list) else [axis]:
        if item is None or isinstance(item, bool):
            raise InputError("expected a number or a name")
        if isinstance(item, dict) and item.keys() & _RANGE_KEYS:
            values += _range(item)
        else:
            values.append(_typed(item))
        if len(values) > MAX_VALUES:
            raise InputError(f"an axis may have at most {MAX_VALUES:,} values")
    if not values:
        raise InputError("an empty list leaves the grid empty")
    return values


class _AxisSchema:
    """Tells the JSON Schema what `_values` accepts."""

    def __get_pydantic_json_schema__(self, core: Any, handler: GetJsonSchemaHandler) -> Any:
        item = handler(core)["items"]
        if item.get("type") in ("number", "integer"):
            ends = {key: {"type": "number"} for key in _RANGE_KEYS}
            span = {"type": "object", "properties": ends, "additionalProperties": False}
            item = {"anyOf": [item, span | {"required": list(_RANGE_KEYS)}]}
        return {"anyOf": [item, {"type": "array", "items": item, "minItems": 1}]}


T = TypeVar("T")
Axis = Annotated[list[T], BeforeValidator(_values), _AxisSchema()]


@dataclass(frozen=True, eq=False)
class OneOf:
    """Annotates a string as one of some names, in any letter case."""

    what: str
    names: Collection[str]

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        canonical = BeforeValidator(lambda name: choose(self.what, str(name), list(self.names)))
        return canonical.__get_pydantic_core_schema__(source, handler)

    def __get_pydantic_json_schema__(self, core: Any, handler: GetJsonSchemaHandler) -> Any:
        return {"enum": list(self.names)}
