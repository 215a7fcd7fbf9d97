"""Every speed target, with its rival in the same run: python benchmarks/speed [PART ...].

The studies run the last commit. To time a real table, set RETURNS to a CSV file of numbers.
"""

import os
import platform
import re
import sys
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")

import command
import fits
import numpy as np
import studies
from rich.console import Console
from rich.table import Table

PARTS = {
    part.__name__: part
    for part in (
        studies.paper,
        studies.default_run,
        fits.warm_fits,
        fits.several_parameters,
        fits.default_fits,
        fits.choice_of_family,
        fits.vine,
        fits.against_sgd,
        fits.start_up,
        fits.first_fits,
        fits.sweep,
        fits.large_samples,
        fits.memory,
        fits.other_work,
        command.command_start,
        command.command_fits,
    )
}


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, NumPy {np.__version__}"
    )


def main(*names: str) -> None:
    if unknown := set(names) - PARTS.keys():
        sys.exit(f"There is no part {min(unknown)}. The parts are {', '.join(PARTS)}.")
    table, console = Table("work", "measured", "target", title=hardware()), Console(width=120)
    for name in names or PARTS:
        with console.status(name.replace("_", " ")):
            for row in PARTS[name]():
                table.add_row(*row)
    console.print(table)


if __name__ == "__main__":
    main(*sys.argv[1:])
