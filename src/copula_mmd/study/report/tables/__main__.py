"""python -m copula_mmd.study.report.tables SCENARIO: writes a scenario's tables."""

import sys
from pathlib import Path

from copula_mmd.study import startup
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.files.storage import atomic
from copula_mmd.study.report.rows import read_summary
from copula_mmd.study.report.tables import files
from copula_mmd.study.report.tables.formats import as_csv, as_markdown
from copula_mmd.study.report.tables.grid import arrange
from copula_mmd.study.report.tables.latex import as_latex
from copula_mmd.study.spec.reports import TABLES


def main(scenario: str) -> None:
    results = Paths(scenario)
    summary = read_summary(Path(results.summary))
    tables = TABLES.validate_json(Path(files.specification_path(scenario)).read_bytes())
    for name, table in tables.items():
        grid = arrange(table, summary, Path(results.estimates))
        key = f"{scenario}.{name}"
        texts = {"tex": as_latex(grid, key), "csv": as_csv(grid), "md": as_markdown(grid)}
        for suffix, text in texts.items():
            with atomic(files.table_path(scenario, name, suffix)) as partial:
                partial.write_bytes(text.encode())


if __name__ == "__main__":
    startup.settle_imports()
    main(*sys.argv[1:])
