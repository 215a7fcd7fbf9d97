"""A joint model as JSON. Code is never saved or run: a SciPy law is its name and its numbers."""

from collections.abc import Hashable
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Discriminator, Field, Tag, model_validator

from copula_mmd.errors import InputError, NotApplicable
from copula_mmd.families.family import MAX_DIMENSION
from copula_mmd.fits.documents import Header, SavedCopula, Strict, loading, parsed, saved_names
from copula_mmd.joint.fitted_margin import FittedMargin
from copula_mmd.joint.form import MOST_DECIMALS, Lattice
from copula_mmd.joint.margin import LawMargin, Margin
from copula_mmd.joint.tail import Tail
from copula_mmd.models import Copula
from copula_mmd.vine import Vine
from copula_mmd.vine.saving import SavedEdge, least_version, vine_of

FORMAT = "copula-mmd joint model"
VERSION = 2

_Parameter = float | Literal["inf", "-inf"]
"""JSON has no infinity, which may end a truncated law."""


def dumps(copula: Copula, margins: tuple[Margin, ...], is_frame: bool) -> str:
    return _SavedJoint(
        format=FORMAT,
        format_version=least_version(copula),
        columns=saved_names(copula.columns),
        frame=is_frame,
        copula=_SavedVine.of(copula) if isinstance(copula, Vine) else SavedCopula.of(copula),
        margins=[
            _SavedFitted.of(margin) if isinstance(margin, FittedMargin) else _SavedLaw.of(x, margin)
            for x, margin in zip(copula.columns, margins, strict=True)
        ],
    ).text()


def loads(
    text: str | bytes, family: type[Copula] | None
) -> tuple[Copula, tuple[Margin, ...], bool]:
    """Return the arguments of `dumps`."""
    document = parsed(text)
    with loading(document, FORMAT, VERSION):
        saved = _SavedJoint.model_validate(document)
        if not len(saved.margins) == len(saved.columns) == len(set(saved.columns)):
            raise InputError("each column needs its own name, and one margin.")
        if isinstance(saved.copula, _SavedVine):
            copula: Copula = vine_of(saved.copula.trees, family)
        else:
            copula = saved.copula.copula(family, len(saved.columns))
        margins = tuple(margin.margin() for margin in saved.margins)
        return copula.with_columns(saved.columns), margins, saved.frame


class _SavedTail(Strict):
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


class _SavedLattice(Strict):
    origin: int = Field(gt=-(2**53), lt=2**53)
    stride: int = Field(gt=0, lt=2**53)
    decimals: int = Field(ge=0, le=MOST_DECIMALS)


class _SavedFitted(Strict):
    kind: Literal["fitted"]
    lower: _SavedTail | None
    upper: _SavedTail | None
    lattice: _SavedLattice | None
    discrete: bool
    knots: list[float] = Field(min_length=1)
    chances: list[Annotated[float, Field(ge=0, le=1)]]

    @model_validator(mode="after")
    def _is_a_law(self) -> Self:
        knots, chances = self.knots, self.chances
        if len(knots) != len(chances) or knots != sorted(knots) or chances != sorted(chances):
            raise ValueError("knots and chances must be as many, and never fall")
        if (chances[0] > 0) != bool(self.lower) or (chances[-1] < 1) != bool(self.upper):
            raise ValueError("the chances must run from 0 to 1, or leave the rest to a tail")
        return self

    @classmethod
    def of(cls, margin: FittedMargin) -> Self:
        lists = {"knots": margin.knots.tolist(), "chances": margin.chances.tolist()}
        return cls.model_validate({"kind": "fitted", **vars(margin), **lists}, from_attributes=True)

    def margin(self) -> Margin:
        lower, upper = (Tail(**x.model_dump()) if x else None for x in (self.lower, self.upper))
        lattice = Lattice(**self.lattice.model_dump()) if self.lattice else None
        body = np.array(self.knots), np.array(self.chances)
        return FittedMargin(*body, lower, upper, lattice, self.discrete)


class _SavedLaw(Strict):
    kind: Literal["scipy"]
    name: str
    args: list[_Parameter]
    keywords: dict[str, _Parameter]

    @classmethod
    def of(cls, column: Hashable, margin: Margin) -> Self:
        law: Any = getattr(margin, "law", None)
        family = getattr(law, "dist", None)
        if family is None or type(family) is not type(_scipy_law(family.name)):
            raise NotApplicable(
                f"The margin of {column!r} cannot be saved. Only the default margins can, and "
                "frozen laws that scipy.stats has by name, such as stats.norm(0, 1)."
            )
        args = list(map(_number, law.args))
        keywords = {name: _number(value) for name, value in law.kwds.items()}
        return cls(kind="scipy", name=family.name, args=args, keywords=keywords)

    def margin(self) -> Margin:
        if (law := _scipy_law(self.name)) is None:
            raise InputError(f"scipy.stats has no law {self.name!r:.60}.")
        keywords = {name: float(value) for name, value in self.keywords.items()}
        try:
            return LawMargin(law(*map(float, self.args), **keywords))
        except TypeError:
            raise InputError(f"these are not the parameters of {self.name}.") from None


def _scipy_law(name: str) -> Any:
    from scipy import stats  # Slow to import, and seldom needed.

    law = vars(stats).get(name)
    return law if isinstance(law, stats.rv_continuous | stats.rv_discrete) else None


def _number(value: Any) -> Any:
    return float(value) if np.isfinite(value) else str(float(value))


class _SavedVine(Strict):
    family: Literal["vine"]
    trees: list[list[SavedEdge]]

    @classmethod
    def of(cls, vine: Vine) -> Self:
        return cls(family="vine", trees=SavedEdge.trees_of(vine))


def _kind(copula: Any) -> str:
    has_trees = "trees" in copula if isinstance(copula, dict) else isinstance(copula, _SavedVine)
    return "vine" if has_trees else "family"


class _SavedJoint(Header):
    columns: list[int | str] = Field(min_length=2, max_length=MAX_DIMENSION)
    frame: bool
    copula: Annotated[
        Annotated[_SavedVine, Tag("vine")] | Annotated[SavedCopula, Tag("family")],
        Discriminator(_kind),
    ]
    margins: list[Annotated[_SavedFitted | _SavedLaw, Field(discriminator="kind")]]
