"""The simulation study: scenarios are planned, simulated, fitted and summarised here.

docs/contributing.md follows one replicate from its YAML to its figure, and defines the words that
this code uses.
"""

import sys
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]

TEMPLATE = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parents[1]
"""The wheel's copy of the top of the repository. An editable install reads the checkout."""

RULES = str(TEMPLATE / "workflow" / "rules" / "main.smk")
"""What every study's Snakefile includes. Users' folders hold this name, so it must stay."""


def __getattr__(name: str) -> object:
    if name == "workflow":  # The first thing that the rules in a folder of 0.1.0 ask for.
        sys.exit("This folder was made by copula-mmd 0.1.0. Run: copula-mmd upgrade .")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
