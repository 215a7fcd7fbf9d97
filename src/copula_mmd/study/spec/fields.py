"""The types of a scenario's values. An axis is one value, a list, or a range with its end."""

import itertools
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    GetPydanticSchema,
    WithJsonSchema,
)

from copula_mmd.errors import InputError, choose

MAX_VALUES = 10_000
_MAX_TEXT = 200
_RANGE_KEYS = ("from", "to", "step")
_MINUS = "\N{MINUS SIGN}"
"""A number that is pasted from a paper has this where a keyboard gives a hyphen."""

T = TypeVar("T")


class StrictModel(BaseModel):
    """A mapping in a scenario file. An unknown key is a mistake."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True
    )


def several(item: object) -> BeforeValidator:
    """Return a validator that lets one value stand for a list of one."""
    return BeforeValidator(
        lambda given: given if isinstance(given, list) else [given],
        json_schema_input_type=item | list[item],  # type: ignore[valid-type]
    )


def one_of(what: str, names: Collection[str], *, or_own: bool = False) -> BeforeValidator:
    """Return a validator of these names in any letter case, and with `or_own` of "file.py:name"."""

    def spelt(typed: object) -> str:
        return str(typed) if or_own and ".py" in str(typed) else choose(what, str(typed), names)

    schema: Any = Literal[tuple(names)]
    if or_own:
        schema |= Annotated[str, Field(pattern=r"\.py:")]
    return BeforeValidator(spelt, json_schema_input_type=schema)


def range_of(mapping: Mapping[str, object]) -> tuple[Decimal, Decimal, int]:
    """Return a range's start, its step and its number of values."""
    ends = {choose("key of a range", str(key), _RANGE_KEYS): x for key, x in mapping.items()}
    try:
        start, stop, step = (Decimal(str(ends[key]).replace(_MINUS, "-")) for key in _RANGE_KEYS)
        count = ((stop - start) / step).to_integral_value("ROUND_FLOOR") + 1
        is_empty = count < 1
    except (KeyError, ArithmeticError, ValueError):
        raise InputError("a range needs three numbers: from, to and a step other than 0") from None
    if is_empty:
        raise InputError("the range is empty: its step leads away from its end")
    if count > MAX_VALUES:
        raise InputError(f"the range has {count:,.15g} values; the limit is {MAX_VALUES:,}")
    return start, step, int(count)


def _values(axis: object, checked: Callable[[object], object]) -> list[object]:
    """Return an axis's values. Decimal arithmetic gives a range the floats that one would type.

    >>> _values([7, {"from": 0.1, "to": 0.4, "step": 0.1}], _plain_value)
    [7, 0.1, 0.2, 0.3, 0.4]
    """
    values: list[object] = []
    for item in axis if isinstance(axis, list) and axis else [axis]:
        if isinstance(item, dict) and item.keys() & _RANGE_KEYS:
            start, step, count = range_of(item)
            number = int if all(type(end) is int for end in item.values()) else float
            values += [checked(number(start + i * step)) for i in range(count)]
        else:
            values.append(checked(item))
        if len(values) > MAX_VALUES:
            raise InputError(f"an axis may have at most {MAX_VALUES:,} values")
    return values


def _plain_value(value: object) -> object:
    if value == []:
        raise InputError("an empty list leaves the grid empty")
    if value is None or isinstance(value, bool):
        raise InputError("expected a number or a name")
    return value.replace(_MINUS, "-") if isinstance(value, str) else value


def _param_value(value: object) -> object:
    """Return a value for a user's function, in the type that it was written in."""
    if isinstance(value, str) and value.startswith(_MINUS):
        with suppress(ValueError):
            value = -int(value[1:]) if value[1:].isdecimal() else -float(value[1:])
    if not isinstance(value, bool | int | float | str):
        raise InputError("a param is a number, a text, true or false, or a list or range of those")
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError("a number must be finite")
    if isinstance(value, int) and abs(value) >= 2**63:
        raise InputError("a whole number may have at most 18 digits")
    if isinstance(value, str) and not (value.isprintable() and 0 < len(value) <= _MAX_TEXT):
        raise InputError(f"a text needs 1 to {_MAX_TEXT} characters, on one line")
    return value


def _axis_schema(core: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
    """Return the JSON Schema of all that `_values` accepts."""
    item = handler(core)["items"]
    if item.get("type", "string") != "string":
        ends = {key: {"type": "number"} for key in _RANGE_KEYS}
        span = {"type": "object", "properties": ends, "additionalProperties": False}
        item = {"anyOf": [item, span | {"required": list(_RANGE_KEYS)}]}
    return {"anyOf": [item, {"type": "array", "items": item, "minItems": 1}]}


_AXIS_SCHEMA = GetPydanticSchema(get_pydantic_json_schema=_axis_schema)
_Param = Annotated[Any, WithJsonSchema({"type": ["number", "string", "boolean"]})]

Axis = Annotated[list[T], BeforeValidator(partial(_values, checked=_plain_value)), _AXIS_SCHEMA]
Identifier = Annotated[str, Field(pattern=r"^[^\W\d]\w*$", max_length=60)]
ParamAxes = dict[
    Identifier,
    Annotated[list[_Param], BeforeValidator(partial(_values, checked=_param_value)), _AXIS_SCHEMA],
]
Positive = Annotated[float, Field(gt=0)]
GivenName = Annotated[str, Field(min_length=1, max_length=_MAX_TEXT)]


def combinations(axes: Mapping[str, Sequence[T]]) -> Iterator[dict[str, T]]:
    for values in itertools.product(*axes.values()):
        yield dict(zip(axes, values, strict=True))


def count_combinations(axes: Mapping[str, Sequence[object]]) -> int:
    return math.prod(map(len, axes.values()))
