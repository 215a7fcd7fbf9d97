"""What the workflow needs to know of a scenario's tables. Light enough for every start-up."""

from collections.abc import Collection

from copula_mmd.study.files.paths import RUN, TABLES_FOLDER
from copula_mmd.study.spec.reports import TABLES, TableSpec

FORMATS = ("tex", "csv", "md")


def table_path(scenario: str, table: str, suffix: str) -> str:
    return f"{TABLES_FOLDER}/{scenario}.{table}.{suffix}"


def specification_path(scenario: str) -> str:
    return f"{RUN}/{scenario}.tables.json"


def outputs(scenario: str, tables: Collection[str]) -> list[str]:
    return [table_path(scenario, name, suffix) for name in tables for suffix in FORMATS]


def specification(tables: dict[str, TableSpec]) -> str:
    return TABLES.dump_json(tables, by_alias=True).decode()
