"""python -m copula_mmd.study.report STEP SCENARIO...: writes one kind of report."""

import sys
from importlib import import_module

# Each module has a function `write`. Only the one asked for is imported: most need no Matplotlib.
_MODULES = {
    "figures": "figures.draw",
    "tables": "tables.formats",
    "findings": "findings.chapters",
    "explorer": "explorer.page",
    "description": "description",
}


def run(step: str, *scenarios: str) -> None:
    import_module(f"copula_mmd.study.report.{_MODULES[step]}").write(*scenarios)


if __name__ == "__main__":
    run(*sys.argv[1:])
