"""What the loaders of fits, vines and joint models share: the JSON's checks, and their errors."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from copula_mmd.errors import InputError, NotApplicable
from copula_mmd.families.bilinear import GridFamily
from copula_mmd.models import COPULAS, Copula, Nonparametric, copula_class


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


def parsed(text: str | bytes) -> dict[str, Any]:
    """The JSON's object. Any other JSON counts as an empty one."""
    try:
        # In bytes, `json` finds the encoding and the byte order mark itself.
        document = json.loads(text.encode() if isinstance(text, str) else text)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"Expected the JSON text that `to_json` returns: {error}.") from error
    return document if isinstance(document, dict) else {}


def saved_document(text: str | bytes, format_name: str, newest: int) -> dict[str, Any]:
    """The JSON's object, if it has this format in a version that can be read."""
    document, what = parsed(text), format_name.removeprefix("copula-mmd ")
    if document.get("format") != format_name:
        raise InputError(f'The JSON is not a saved {what}: it lacks "format": "{format_name}".')
    version = document.get("format_version")
    if type(version) is not int or not 1 <= version <= newest:
        raise InputError(
            f"The {what} has format version {version!r:.20}, and this release reads 1 to {newest}."
        )
    return document


@contextmanager
def load_errors(what: str) -> Iterator[None]:
    """Say which saved thing an error belongs to."""
    try:
        yield
    except NotApplicable as refusal:
        raise InputError(f"The saved {what} cannot be loaded: {refusal}") from None
    except ValidationError as failure:
        error = failure.errors()[0]
        cause = f"{'.'.join(map(str, error['loc']))}: {error['msg']}."
        raise InputError(f"The saved {what} is damaged: {cause}") from None
    except InputError as error:
        raise InputError(f"The saved {what} is damaged: {error}") from None


def saved_class(name: str, built_in: bool, family: type[Copula] | None) -> type[Copula]:
    if family is None and not built_in:
        raise NotApplicable(f"{name!r:.60} is a family of your own, so pass it as family=.")
    cls = copula_class(name if family is None else family)
    if cls.family.name != name:
        raise NotApplicable(f"its family is {name!r:.60}, not {cls.family.name!r}.")
    return cls


def check_parameter_names(cls: type[Copula], saved: Collection[str]) -> None:
    names = cls.family.parameters
    if sorted(saved) != sorted(names):
        raise InputError(f"the parameters of {cls.family.name} are {', '.join(names) or 'none'}.")


class SavedCopula(Strict):
    """A vine's pair, or a joint model's copula. Only a nonparametric one has the last two keys."""

    family: str
    built_in: bool
    rotation: int
    parameters: dict[str, float | list[list[float]]]
    effective_parameters: float | None = None
    grid: list[list[float]] | None = None

    @staticmethod
    def plain(copula: Copula) -> dict[str, Any]:
        """Return the copula's keys and values, ready for JSON."""
        saved = {
            "family": copula.family.name,
            "built_in": type(copula) in (*COPULAS.values(), Nonparametric),
            "rotation": copula.rotation,
            "parameters": {name: np.asarray(x).tolist() for name, x in copula.parameters.items()},
        }
        if isinstance(copula, Nonparametric):
            saved.update(
                effective_parameters=copula.effective_parameters, grid=copula.grid.tolist()
            )
        return saved

    def copula(self, own_family: type[Copula] | None, d: int = 2) -> Copula:
        if self.built_in and self.family == GridFamily.name:
            if self.grid is None or self.effective_parameters is None:
                raise InputError("a nonparametric copula needs grid and effective_parameters.")
            if self.parameters or self.rotation or d != 2:
                raise InputError("a nonparametric copula is a pair with no parameters or rotation.")
            return Nonparametric(self.grid, self.effective_parameters)
        if self.grid is not None:
            raise InputError(f"only a nonparametric copula has a grid, not {self.family!r:.60}.")
        cls = saved_class(self.family, self.built_in, own_family)
        check_parameter_names(cls, self.parameters)
        values = (self.parameters[name] for name in cls.family.parameters)
        return cls(*values, rotation=self.rotation, d=d)
