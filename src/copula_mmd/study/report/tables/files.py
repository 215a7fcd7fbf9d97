"""What the workflow needs to know of a scenario's tables. Light enough for every start-up."""

from collections.abc import Collection
from pathlib import Path

from copula_mmd.study.files.paths import RUN, TABLES_FOLDER
from copula_mmd.study.spec.table import TABLES, Table

FORMATS = ("tex", "csv", "md")


def table_path(scenario: str, table: str, suffix: str) -> str:
    return f"{TABLES_FOLDER}/{scenario}.{table}.{suffix}"


def specification_path(scenario: str) -> str:
    return f"{RUN}/{scenario}.tables.json"


def outputs(scenario: str, tables: Collection[str]) -> list[str]:
    return [table_path(scenario, name, suffix) for name in tables for suffix in FORMATS]


def written(scenarios: Collection[str]) -> list[Path]:
    """The files that hold these scenarios' tables now, declared or not."""
    files = (path for suffix in FORMATS for path in Path(TABLES_FOLDER).glob(f"*.{suffix}"))
    return [path for path in files if path.stem.rpartition(".")[0] in scenarios]


def specification(tables: dict[str, Table]) -> str:
    return TABLES.dump_json(tables, by_alias=True).decode()
