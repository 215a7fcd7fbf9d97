"""Time every public operation, beside pyvinecopulib or an earlier commit, and print the ratios.

    python benchmarks/speed                        everything
    python benchmarks/speed fits vines             two parts
    python benchmarks/speed pairs -k 'gumbel.*hinv1' -k 'n=1000 '

The parts `earlier`, `paper` and `tests` run the last commit, not the working tree. Set RETURNS to a
CSV file of VineCopula's daxreturns, or a simulated table of that size stands in for it.
"""

import argparse
import os
import platform
import re
import warnings
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")

import commands
import fits
import functions
import numpy as np
from timing import Case, best_seconds

PARTS = {
    part.__name__: part
    for part in (
        functions.pairs,
        functions.matrices,
        functions.vines,
        fits.fits,
        fits.results,
        commands.command,
        commands.earlier,
        commands.paper,
        commands.tests,
    )
}


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, NumPy {np.__version__}"
    )


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def report(case: Case) -> str:
    """Return our time, and for each rival its time and ours over it."""
    ours, *others = best_seconds(case)
    beside = [
        f"{ours / theirs:6.2f} × {rival} ({duration(theirs)})"
        for rival, theirs in zip(case.rivals, others, strict=True)
    ]
    return "  ".join([f"{duration(ours):>10}", *beside])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("-k", action="append", default=[], help="a pattern that a row must match")
    parser.add_argument("--all", action="store_true", help="time the rows that are left out too")
    parser.add_argument("--list", action="store_true", help="name the rows, and time nothing")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"There is no part {min(unknown)}. The parts are {', '.join(PARTS)}.")
    warnings.simplefilter("ignore", UserWarning)  # Such as that of too few rows for a matrix.
    print(hardware())
    for part in options.parts or PARTS:
        print(f"\n{part}: {PARTS[part].__doc__}")
        for case in PARTS[part]():
            label = f"{case.name} ".ljust(60)
            if not all(re.search(pattern, label) for pattern in options.k):
                continue
            if case.is_left_out and not options.all:
                print(label, "left out, to save minutes: --all times it")
            else:
                print(label, "" if options.list else report(case), flush=True)


if __name__ == "__main__":
    main()
