"""Where a scenario's files lie, from the study's root."""

from typing import NamedTuple

RESERVED = ("published", "figures", "tables", "fits")
"""Folders under results/ that belong to no scenario."""

RESULTS = "results"
COMBINED = "results/summary.parquet"
EXPLORER = "results/explorer.html"
FIGURES_FOLDER = "results/figures"
TABLES_FOLDER = "results/tables"
PUBLISHED = "results/published"
FITS = "results/fits"
RUN = ".snakemake/copula-mmd"
"""The saved plans, briefs and triggers. If they are lost, all but the fits is made again."""


class _Findings(NamedTuple):
    """The files that the rule `tabulate` writes."""

    parquet: str = "results/tables/findings.parquet"
    markdown: str = "results/tables/findings.md"
    html: str = "results/tables/findings.html"
    measures: str = "results/tables/summary.html"
    claims: str = "results/.captions/findings.html"
    """The findings without their pictures, for Snakemake's report. Its pane holds only 1.5 MB."""


FINDINGS = _Findings()


def fits_path(generation: int | str, key: str) -> str:
    """Return the name of one job's file in the store. Each run that fits has a new generation."""
    return f"{FITS}/{generation}-{key}.parquet"


def figure_path(scenario: str, figure: str, suffix: str) -> str:
    """Return a figure's path. Its name has no dot, so no two figures share a path."""
    return f"{FIGURES_FOLDER}/{scenario}.{figure}.{suffix}"


class Paths(NamedTuple):
    """The paths of one scenario's files."""

    scenario: str

    def data(self, key: str) -> str:
        return f"results/{self.scenario}/data/{key}.parquet"

    @property
    def estimates(self) -> str:
        return f"results/{self.scenario}/estimates.parquet"

    @property
    def summary(self) -> str:
        return f"results/{self.scenario}/summary.parquet"

    @property
    def differences(self) -> str:
        return f"results/{self.scenario}/differences.parquet"

    @property
    def results(self) -> tuple[str, str, str]:
        """The three Parquet files that the rule `aggregate` writes."""
        return self.estimates, self.summary, self.differences

    @property
    def descriptions(self) -> tuple[str, str]:
        return f"results/{self.scenario}/description.md", f"results/{self.scenario}/description.tex"

    @property
    def plan(self) -> str:
        return f"{RUN}/{self.scenario}.pickle"

    @property
    def brief(self) -> str:
        return f"{RUN}/{self.scenario}.brief.json"
