"""The parts from which the formats of scenarios, figures and findings are built."""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    WithJsonSchema,
)

from copula_mmd.errors import InputError, choose


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True
    )


def several(item: object) -> BeforeValidator:
    """Lets one value stand for a list of one."""
    return BeforeValidator(
        lambda given: given if isinstance(given, list) else [given],
        json_schema_input_type=item | list[item],  # type: ignore[valid-type]
    )


@dataclass(frozen=True, eq=False)
class OneOf:
    """Annotates a string as one of some names, in any letter case."""

    what: str
    names: Collection[str]

    def _canonical(self, name: object) -> str:
        return choose(self.what, str(name), list(self.names))

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        return BeforeValidator(self._canonical).__get_pydantic_core_schema__(source, handler)

    def __get_pydantic_json_schema__(self, core: Any, handler: GetJsonSchemaHandler) -> Any:
        return {"enum": list(dict.fromkeys(self.names))}


class NameOrOwn(OneOf):
    """The same, or a user's own, as "file.py:name"."""

    def _canonical(self, name: object) -> str:
        return str(name) if ".py" in str(name) else super()._canonical(name)

    def __get_pydantic_json_schema__(self, core: Any, handler: GetJsonSchemaHandler) -> Any:
        own = {"type": "string", "pattern": r"\.py:"}
        return {"anyOf": [super().__get_pydantic_json_schema__(core, handler), own]}


class Finite(Strict):
    model_config = ConfigDict(allow_inf_nan=False)


Positive = Annotated[float, Field(gt=0)]
Caption = Annotated[str, Field(min_length=1, max_length=200)]


MAX_VALUES = 10_000
_MAX_TEXT = 200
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


def _param_values(axis: object) -> list[object]:
    """A function gets each value in the type that it was written in."""
    values: list[object] = []
    for item in axis if isinstance(axis, list) and axis else [axis]:
        if isinstance(item, dict) and item.keys() & _RANGE_KEYS:
            is_whole = all(type(end) is int for end in item.values())
            values += [int(x) if is_whole else x for x in _range(item)]
        else:
            values.append(_param_value(item))
        if len(values) > MAX_VALUES:
            raise InputError(f"an axis may have at most {MAX_VALUES:,} values")
    return values


def _param_value(value: object) -> object:
    if isinstance(value, str) and value.startswith("\N{MINUS SIGN}"):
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


def _one_or_several(item: dict[str, Any], *, has_ranges: bool) -> dict[str, Any]:
    if has_ranges:
        ends = {key: {"type": "number"} for key in _RANGE_KEYS}
        span = {"type": "object", "properties": ends, "additionalProperties": False}
        item = {"anyOf": [item, span | {"required": list(_RANGE_KEYS)}]}
    return {"anyOf": [item, {"type": "array", "items": item, "minItems": 1}]}


class _AxisSchema:
    """Tells the JSON Schema what `_values` accepts."""

    def __get_pydantic_json_schema__(self, core: Any, handler: GetJsonSchemaHandler) -> Any:
        item = handler(core)["items"]
        return _one_or_several(item, has_ranges=item.get("type") in ("number", "integer"))


T = TypeVar("T")
Axis = Annotated[list[T], BeforeValidator(_values), _AxisSchema()]

Identifier = Annotated[str, Field(pattern=r"^[^\W\d]\w*$", max_length=60)]
_ParamAxis = Annotated[
    list[Any],
    BeforeValidator(_param_values),
    WithJsonSchema(_one_or_several({"type": ["number", "string", "boolean"]}, has_ranges=True)),
]
ParamAxes = dict[Identifier, _ParamAxis]


def combinations(axes: Mapping[str, Sequence[T]]) -> Iterator[dict[str, T]]:
    for values in itertools.product(*axes.values()):
        yield dict(zip(axes, values, strict=True))


def size_of(axes: Mapping[str, Sequence[object]]) -> int:
    """The number of their combinations."""
    return math.prod(map(len, axes.values()))
