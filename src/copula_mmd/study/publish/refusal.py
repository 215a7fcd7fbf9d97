"""Refuses, before any work, to publish a run that would be a poorer record."""

from collections.abc import Collection
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from copula_mmd.errors import InputError
from copula_mmd.study.files.paths import PUBLISHED
from copula_mmd.study.plan.load import Study, read_settings

_HARMLESS = ("job_seconds",)
"""The settings that change no result."""


def check_publishable(study: Study, scenarios: Collection[str]) -> None:
    """`scenarios` are those that the run's summary will hold."""
    written = dict(read_settings(study.root))
    for key, value in study.settings:
        if key not in _HARMLESS and value != written[key]:
            raise InputError(
                f"publish refuses {key}={value}, which config/config.yaml does not say: "
                "nobody could verify the results from the folder. Run it without that override."
            )
    if not scenarios:
        raise InputError("publish refuses a study with no scenario.")
    for name, before in _published_replicates(study.root).items():
        now = study.plans[name].replicates if name in scenarios else 0
        if now < before:
            raise InputError(
                f"publish refuses to replace {before:,} replicates of {name} by {now:,}. "
                f"If you mean it, delete {PUBLISHED}/summary.parquet first."
            )


def _published_replicates(root: Path) -> dict[str, int]:
    try:
        with pq.ParquetFile(root / PUBLISHED / "summary.parquet") as file:
            rows = file.read(["scenario", "replicates"]).to_pylist()
    except (OSError, pa.ArrowException):  # Missing or damaged, which publishing mends.
        return {}
    return {row["scenario"]: row["replicates"] for row in rows}
