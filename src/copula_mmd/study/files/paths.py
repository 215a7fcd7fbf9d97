"""Where a scenario's files lie, from the study's root."""

from typing import NamedTuple

RESERVED = ("published", "figures", "tables")
"""Folders under results/ that belong to no scenario."""

RESULTS = "results"
COMBINED = "results/summary.parquet"
EXPLORER = "results/explorer.html"
FIGURES_FOLDER = "results/figures"
TABLES_FOLDER = "results/tables"
PUBLISHED = "results/published"
RECEIPTS = "results/.receipts"
OUTDATED = "results/.outdated"
RUN = ".snakemake/copula-mmd"
"""What a run writes for its own jobs as it starts."""


class _Findings(NamedTuple):
    parquet: str = "results/tables/findings.parquet"
    markdown: str = "results/tables/findings.md"
    html: str = "results/tables/findings.html"
    measures: str = "results/tables/summary.html"


FINDINGS = _Findings()


class Paths(NamedTuple):
    scenario: str

    def data(self, key: str) -> str:
        return f"results/{self.scenario}/data/{key}.parquet"

    def shard(self, key: str) -> str:
        return f"results/{self.scenario}/shards/{key}.parquet"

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
    def tables(self) -> tuple[str, str, str]:
        return self.estimates, self.summary, self.differences

    @property
    def plan(self) -> str:
        return f"{RUN}/{self.scenario}.pickle"

    @property
    def temporary(self) -> str:
        return f"{RUN}/{self.scenario}.temporary.txt"

    @property
    def figures(self) -> str:
        return f"{RUN}/{self.scenario}.figures.json"

    @property
    def brief(self) -> str:
        return f"{RUN}/{self.scenario}.brief.json"
