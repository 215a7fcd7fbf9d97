"""The parts from which the formats of scenarios, figures and findings are built."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
)

from copula_mmd.errors import choose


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
