"""A joint model as JSON. Code is never saved or run: a SciPy law is its name and its numbers."""

import json
from collections.abc import Hashable
from dataclasses import asdict
from numbers import Integral
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Discriminator, Field, Tag, model_validator

from copula_mmd.errors import InputError, NotApplicable
from copula_mmd.families.family import MAX_DIMENSION
from copula_mmd.fits.documents import (
    SavedCopula,
    Strict,
    load_errors,
    saved_document,
)
from copula_mmd.joint.fitted_margin import FittedMargin
from copula_mmd.joint.form import MOST_DECIMALS, Lattice
from copula_mmd.joint.margin import LawMargin, Margin
from copula_mmd.joint.tail import Tail
from copula_mmd.models import Copula
from copula_mmd.vine import Vine
from copula_mmd.vine.saving import SavedTrees, least_version, trees_of

FORMAT = "copula-mmd joint model"
VERSION = 2

_Parameter = float | Literal["inf", "-inf"]
"""JSON has no infinity, which may end a truncated law."""


class _Tail(Strict):
    start: float
    bound: float | None
    shape: float
    scale: float = Field(gt=0)
    record: float = Field(gt=0)

    @model_validator(mode="after")
    def _is_a_law(self) -> Self:
        if self.bound is not None and self.bound <= self.start:
            raise ValueError("a tail's bound must lie beyond its start")
        if self.scale + self.shape * self.record <= 0:
            raise ValueError("a tail must reach its record")
        return self


class _Lattice(Strict):
    origin: int = Field(gt=-(2**53), lt=2**53)
    stride: int = Field(gt=0, lt=2**53)
    decimals: int = Field(ge=0, le=MOST_DECIMALS)


class _Fitted(Strict):
    kind: Literal["fitted"]
    knots: list[float] = Field(min_length=1)
    chances: list[Annotated[float, Field(ge=0, le=1)]]
    lower: _Tail | None
    upper: _Tail | None
    lattice: _Lattice | None
    discrete: bool

    @model_validator(mode="after")
    def _is_a_law(self) -> Self:
        knots, chances = self.knots, self.chances
        if len(knots) != len(chances) or knots != sorted(knots) or chances != sorted(chances):
            raise ValueError("knots and chances must be as many, and never fall")
        if (chances[0] > 0) != bool(self.lower) or (chances[-1] < 1) != bool(self.upper):
            raise ValueError("the chances must run from 0 to 1, or leave the rest to a tail")
        return self

    def margin(self) -> Margin:
        lower, upper = (Tail(**x.model_dump()) if x else None for x in (self.lower, self.upper))
        lattice = Lattice(**self.lattice.model_dump()) if self.lattice else None
        body = np.array(self.knots), np.array(self.chances)
        return FittedMargin(*body, lower, upper, lattice, self.discrete)


class _Law(Strict):
    kind: Literal["scipy"]
    name: str
    args: list[_Parameter]
    keywords: dict[str, _Parameter]

    def margin(self) -> Margin:
        if (law := _scipy_law(self.name)) is None:
            raise InputError(f"scipy.stats has no law {self.name!r:.60}.")
        keywords = {name: float(value) for name, value in self.keywords.items()}
        try:
            return LawMargin(law(*map(float, self.args), **keywords))
        except TypeError:
            raise InputError(f"these are not the parameters of {self.name}.") from None


def _kind(copula: Any) -> str:
    return "vine" if isinstance(copula, dict) and "trees" in copula else "family"


class _Saved(Strict):
    columns: list[int | str] = Field(min_length=2, max_length=MAX_DIMENSION)
    frame: bool
    copula: Annotated[
        Annotated[SavedTrees, Tag("vine")] | Annotated[SavedCopula, Tag("family")],
        Discriminator(_kind),
    ]
    margins: list[Annotated[_Fitted | _Law, Field(discriminator="kind")]]


def _scipy_law(name: str) -> Any:
    from scipy import stats  # Slow to import, and seldom needed.

    law = vars(stats).get(name)
    return law if isinstance(law, stats.rv_continuous | stats.rv_discrete) else None


def dumps(copula: Copula, margins: tuple[Margin, ...], is_frame: bool) -> str:
    saved = {
        "format": FORMAT,
        "format_version": least_version(copula),
        "columns": [int(x) if isinstance(x, Integral) else str(x) for x in copula.columns],
        "frame": is_frame,
        "copula": trees_of(copula) if isinstance(copula, Vine) else SavedCopula.plain(copula),
        "margins": list(map(_margin, copula.columns, margins)),
    }
    return json.dumps(saved, allow_nan=False)


def _margin(column: Hashable, margin: Margin) -> dict[str, Any]:
    if isinstance(margin, FittedMargin):
        parts = {"lower": margin.lower, "upper": margin.upper, "lattice": margin.lattice}
        return {
            "kind": "fitted",
            **{key: asdict(part) if part else None for key, part in parts.items()},
            "discrete": margin.is_discrete,
            "knots": margin.knots.tolist(),
            "chances": margin.chances.tolist(),
        }
    law: Any = getattr(margin, "law", None)
    family = getattr(law, "dist", None)
    if family is None or type(family) is not type(_scipy_law(family.name)):
        raise NotApplicable(
            f"The margin of {column!r} cannot be saved. Only the default margins can, and frozen "
            "laws that scipy.stats has by name, such as stats.norm(0, 1)."
        )
    keywords = {name: _number(value) for name, value in law.kwds.items()}
    args = list(map(_number, law.args))
    return {"kind": "scipy", "name": family.name, "args": args, "keywords": keywords}


def _number(value: Any) -> float | str:
    return float(value) if np.isfinite(value) else str(float(value))


def loads(
    text: str | bytes, family: type[Copula] | None
) -> tuple[Copula, tuple[Margin, ...], bool]:
    document = saved_document(text, FORMAT, VERSION)
    with load_errors("joint model"):
        saved = _Saved.model_validate(document)
        if not len(saved.margins) == len(saved.columns) == len(set(saved.columns)):
            raise InputError("each column needs its own name, and one margin.")
        return _copula(saved, family), tuple(x.margin() for x in saved.margins), saved.frame


def _copula(saved: _Saved, family: type[Copula] | None) -> Copula:
    own = saved.copula
    if isinstance(own, SavedTrees):
        return own.vine(saved.columns, family)
    return own.copula(family, len(saved.columns)).with_columns(saved.columns)
