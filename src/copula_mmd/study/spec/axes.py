"""An axis of a scenario's grid: one value, a list, or a range with its end included."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, GetJsonSchemaHandler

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
    start, step, count = _steps(ends)
    return [float(start + i * step) for i in range(count)]


def range_length(mapping: Mapping[str, object]) -> int:
    """How many values a mapping stands for: none, unless it is a valid range."""
    try:
        return _steps(mapping)[2] if "step" in map(str.lower, mapping) else 0
    except InputError:
        return 0


def _steps(ends: Mapping[str, object]) -> tuple[Decimal, Decimal, int]:
    """A range's start, its step and its number of values."""
    given = {choose("key of a range", str(key), _RANGE_KEYS): end for key, end in ends.items()}
    try:
        start, stop, step = (Decimal(str(_typed(given[key]))) for key in _RANGE_KEYS)
        count = ((stop - start) / step).to_integral_value("ROUND_FLOOR") + 1
        is_empty = count < 1
    except (KeyError, ArithmeticError, ValueError):
        raise InputError("a range needs three numbers: from, to and a step other than 0") from None
    if is_empty:
        raise InputError("the range is empty: its step leads away from its end")
    if count > MAX_VALUES:
        raise InputError(f"the range has {count:,.15g} values; the limit is {MAX_VALUES:,}")
    return start, step, int(count)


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
