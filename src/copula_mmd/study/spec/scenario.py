"""The keys of a scenario file that decide what is drawn and fitted."""

# ruff: noqa: RUF012 (pydantic copies each default)

import json
from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from copula_mmd.study.spec.block import DataBlock
from copula_mmd.study.spec.entry import EstimatorEntry
from copula_mmd.study.spec.fields import Finite, Identifier, OneOf, Positive, Strict, several
from copula_mmd.study.spec.reports import FigureSpec, FindingSpec, TableSpec
from copula_mmd.study.spec.view import Name, View

MAX_REPLICATES = 10_000_000

Replicates = Annotated[int, Field(ge=2, le=MAX_REPLICATES)]
Blocks = Annotated[list[DataBlock], Field(min_length=1), several(DataBlock)]
Entries = Annotated[list[EstimatorEntry], Field(min_length=1), several(EstimatorEntry)]


class Simulation(Strict):
    replicates: Replicates = 200
    """Data sets in each cell. A Monte Carlo error needs two."""
    share_draws: Annotated[list[str], several(str)] = []
    """Axes of the data. Cells that differ only in these start from the same random numbers."""
    data: Blocks
    estimators: Entries
    summaries: dict[Identifier, str] = {}
    """Your own measures, each a function "file.py:name" of the errors (R,) in one cell."""


class Scenario(Simulation):
    """One question, and the simulation that answers it."""

    title: str = ""
    """A heading for the scenario on the pages of results. The default is the file's name."""
    order: int | None = None
    """Its place on those pages, least first. Scenarios without one follow, by name."""
    aim: str = ""
    """The question, in a sentence."""
    group: Annotated[str, OneOf("group", ("paper", "extended"))] | None = None
    """The target that builds it. The default run leaves out the extended group."""
    figures: dict[Name, FigureSpec] = {}
    tables: dict[Name, TableSpec] = {}
    findings: dict[Name, FindingSpec] = {}

    @property
    def views(self) -> dict[str, Mapping[str, View]]:
        """All that looks at the results, by its key."""
        return {"figures": self.figures, "tables": self.tables, "findings": self.findings}


class Brief(Strict):
    """What the pages need from a scenario's file."""

    scenario: str
    title: str
    aim: str
    captions: dict[str, str]
    """By figure."""
    findings: dict[str, FindingSpec]

    @classmethod
    def of(cls, name: str, scenario: Scenario, figures: Mapping[str, FigureSpec]) -> str:
        """Return a scenario's brief as JSON."""
        return cls(
            scenario=name,
            title=scenario.title or name,
            aim=scenario.aim,
            captions={key: figure.caption for key, figure in figures.items()},
            findings={key: finding.linked(figures) for key, finding in scenario.findings.items()},
        ).model_dump_json(by_alias=True)


class Settings(Finite):
    """What holds for every scenario."""

    seed: Annotated[int, Field(ge=0)]
    """The master seed."""
    replicates: Replicates | None = None
    """Overrides every scenario's count. A Monte Carlo error needs two."""
    job_seconds: Positive = 30
    """The processor time that a job aims at. Results do not depend on it."""
    style: str | None = None
    """A Matplotlib style file for every figure."""


def json_schema() -> str:
    """The content of config/scenario.schema.json, which gives editors completion."""
    return json.dumps(Scenario.model_json_schema(), indent=2)


if __name__ == "__main__":
    print(json_schema())
