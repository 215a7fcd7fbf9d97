"""The parts that the saved forms of fits, vines and joint models share.

Each saved form is a pydantic model, which both writes and checks the JSON. Its fields stand in the
order of the keys, with those of the last base class first. Pydantic is slow to import, so only
saving and loading import these modules.
"""

import json
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from copula_mmd.errors import InputError, NotApplicable
from copula_mmd.families.bilinear import GridFamily
from copula_mmd.fits.result import Description
from copula_mmd.models import COPULAS, Copula, Nonparametric, copula_class

NumberOrMatrix = float | list[list[float]]


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class Header(Strict):
    format: str
    format_version: int

    def text(self, indent: int | None = None) -> str:
        """Return the JSON of the fields that were given."""
        return json.dumps(self.model_dump(exclude_unset=True), indent=indent, allow_nan=False)


def parsed(text: str | bytes) -> dict[str, Any]:
    """Return the object in a JSON text. Any other JSON counts as an empty object."""
    try:
        # In bytes, `json` finds the encoding and the byte order mark itself.
        document = json.loads(text.encode() if isinstance(text, str) else text)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"Expected the JSON text that `to_json` returns: {error}.") from error
    return document if isinstance(document, dict) else {}


@contextmanager
def loading(document: dict[str, Any], format_name: str, newest: int) -> Iterator[None]:
    """Check a document's format and version, and turn any failure to load into an `InputError`."""
    what = format_name.removeprefix("copula-mmd ")
    if document.get("format") != format_name:
        raise InputError(f'The JSON is not a saved {what}: it lacks "format": "{format_name}".')
    version = document.get("format_version")
    if type(version) is not int or not 1 <= version <= newest:
        raise InputError(
            f"The {what} has format version {version!r:.20}, and this release reads 1 to {newest}."
        )
    try:
        yield
    except NotApplicable as refusal:
        raise InputError(f"The saved {what} cannot be loaded: {refusal}") from None
    except ValidationError as failure:
        error = failure.errors()[0]
        # Pydantic's path also names the member of a union that it tried, which is no key.
        key = ".".join(str(part) for part in error["loc"] if part not in ("float", "int"))
        if error["type"] == "missing":
            raise InputError(f"The saved {what} lacks the key {key!r}.") from None
        raise InputError(f"The saved {what} is damaged: {key}: {error['msg']}.") from None
    except ValueError as error:
        raise InputError(f"The saved {what} is damaged: {error}") from None


def saved_names(columns: Sequence[Hashable]) -> list[int | str]:
    return [int(name) if isinstance(name, Integral) else str(name) for name in columns]


class SavedData(Strict):
    """The `Description` of a fit's data."""

    columns: list[int | str]
    n: int = Field(gt=0, lt=2**63)
    omitted: int = Field(ge=0, lt=2**63)
    ties: Literal["interval", "average"]
    rounded: bool
    weighted: bool
    serial_dependence: bool

    @staticmethod
    def fields_of(data: Description) -> dict[str, Any]:
        return vars(data) | {"columns": saved_names(data.columns)}

    def description(self) -> Description:
        facts = self.model_dump(include=set(SavedData.model_fields))
        facts["columns"] = tuple(self.columns)
        return Description(**facts)


class SavedCopula(Strict):
    """A copula of one family. Only the nonparametric copula has the last two keys."""

    family: str
    built_in: bool
    rotation: int
    parameters: dict[str, NumberOrMatrix]
    effective_parameters: float | None = None
    grid: list[list[float]] | None = None

    @classmethod
    def of(cls, copula: Copula, **more: Any) -> Self:
        if isinstance(copula, Nonparametric):
            more.update(effective_parameters=copula.effective_parameters, grid=copula.grid.tolist())
        return cls(
            family=copula.family.name,
            built_in=type(copula) in (*COPULAS.values(), Nonparametric),
            rotation=copula.rotation,
            parameters={name: np.asarray(x).tolist() for name, x in copula.parameters.items()},
            **more,
        )

    def copula(self, own_family: type[Copula] | None, d: int = 2) -> Copula:
        """Return the copula. Code is never saved, so a user's own family must be passed again."""
        if self.built_in and self.family == GridFamily.name:
            if self.grid is None or self.effective_parameters is None:
                raise InputError("a nonparametric copula needs grid and effective_parameters.")
            if self.parameters or self.rotation or d != 2:
                raise InputError("a nonparametric copula is a pair with no parameters or rotation.")
            return Nonparametric(self.grid, self.effective_parameters)
        if self.grid is not None:
            raise InputError(f"only a nonparametric copula has a grid, not {self.family!r:.60}.")
        if own_family is None and not self.built_in:
            raise NotApplicable(
                f"{self.family!r:.60} is a family of your own, so pass it as family=."
            )
        cls = copula_class(self.family if own_family is None else own_family)
        names = cls.family.parameters
        if cls.family.name != self.family:
            raise NotApplicable(f"its family is {self.family!r:.60}, not {cls.family.name!r}.")
        if sorted(self.parameters) != sorted(names):
            raise InputError(f"the parameters of {self.family} are {', '.join(names) or 'none'}.")
        copula = cls(*(self.parameters[name] for name in names), rotation=self.rotation, d=d)
        if copula.d != d:
            raise InputError(f"theta does not have the shape that {d} columns give it.")
        return copula
