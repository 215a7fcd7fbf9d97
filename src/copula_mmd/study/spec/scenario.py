"""The formats of a scenario file and of config/config.yaml."""

# ruff: noqa: RUF012 (pydantic copies each default)

import json
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from copula_mmd.study.files.paths import Paths
from copula_mmd.study.spec.fields import Identifier, StrictModel, one_of, several
from copula_mmd.study.spec.grids import DataBlock, EstimatorEntry
from copula_mmd.study.spec.reports import FigureSpec, FindingSpec, TableSpec
from copula_mmd.study.spec.view import View

MAX_REPLICATES = 10_000_000

Replicates = Annotated[int, Field(ge=2, le=MAX_REPLICATES)]
Name = Annotated[str, Field(pattern=r"^\w[\w-]*$", max_length=80)]
"""The key of a figure, a table or a finding. It may become part of a file name."""


class Scenario(StrictModel):
    """One question, and the simulation that answers it."""

    replicates: Replicates = 200
    """Data sets in each cell. A Monte Carlo error needs two."""
    share_draws: Annotated[list[str], several(str)] = []
    """Axes of the data. Cells that differ only in these start from the same random numbers."""
    data: Annotated[list[DataBlock], Field(min_length=1), several(DataBlock)]
    estimators: Annotated[list[EstimatorEntry], Field(min_length=1), several(EstimatorEntry)]
    summaries: dict[Identifier, str] = {}
    """Your own measures, each a function "file.py:name" of the errors (R,) in one cell."""
    title: str = ""
    """A heading for the scenario on the pages of results. The default is the file's name."""
    order: int | None = None
    """Its place on those pages, least first. Scenarios without one follow, by name."""
    aim: str = ""
    """The question, in a sentence."""
    group: Annotated[str, one_of("group", ("paper", "extended"))] | None = None
    """The target that builds it. The default run leaves out the extended group."""
    figures: dict[Name, FigureSpec] = {}
    tables: dict[Name, TableSpec] = {}
    findings: dict[Name, FindingSpec] = {}

    @property
    def views(self) -> dict[str, Mapping[str, View]]:
        """The figures, the tables and the findings, under those keys."""
        return {"figures": self.figures, "tables": self.tables, "findings": self.findings}


class Brief(StrictModel):
    """What the reports need of a scenario. Their jobs read this in place of the YAML."""

    scenario: str
    title: str
    aim: str
    figures: dict[str, FigureSpec] = {}
    styles: dict[str, dict[str, str]] = {}
    """Matplotlib's settings, by figure."""
    tables: dict[str, TableSpec] = {}
    findings: dict[str, FindingSpec] = {}

    @classmethod
    def read(cls, scenario: str) -> Self:
        return cls.model_validate_json(Path(Paths(scenario).brief).read_bytes())


class Settings(StrictModel):
    """The settings that hold for every scenario."""

    seed: Annotated[int, Field(ge=0)]
    """The master seed."""
    replicates: Replicates | None = None
    """Overrides every scenario's count. A Monte Carlo error needs two."""
    job_seconds: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 30
    """The processor time that a job aims at. Results do not depend on it."""
    style: str | None = None
    """A Matplotlib style file for every figure."""

    @model_validator(mode="before")
    @classmethod
    def _drop_foreign_keys(cls, given: dict[str, object]) -> dict[str, object]:
        """Leave other keys to the user's own rules. A likely misspelling stays, to be refused."""
        names = list(cls.model_fields)
        return {k: x for k, x in given.items() if get_close_matches(str(k).lower(), names, 1, 0.8)}


def json_schema() -> str:
    """Return the content of config/scenario.schema.json, which gives editors completion."""
    return json.dumps(Scenario.model_json_schema(), indent=2)


if __name__ == "__main__":
    print(json_schema())
