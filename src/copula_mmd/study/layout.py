"""Where a scenario's files lie, from the study's root."""

from typing import NamedTuple

RESERVED = ("published", "figures", "tables")
"""Folders under results/ that belong to no scenario."""

COMBINED = "results/summary.parquet"


class Layout(NamedTuple):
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
        """Written as a run starts, so that its jobs need not read and expand the YAML again."""
        return f".snakemake/copula-mmd/{self.scenario}.pickle"
