"""The command, from its start to its last line."""

from tables import returns_file, simulated_file
from timing import BIN, Rows, measured, python

COMMAND = BIN / "copula-mmd"


def command_start() -> Rows:
    seconds = min(measured([COMMAND, "--help"]).seconds for _ in range(5))
    yield "copula-mmd --help", f"{seconds:.2f} s", "≤ 0.5 s"
    heavy = python(
        "import sys, copula_mmd.cli; from copula_mmd import fit\n"
        "print(*{'pandas', 'matplotlib', 'snakemake'} & set(sys.modules))"
    )
    yield "pandas, matplotlib or Snakemake imported", heavy or "none", "none"


def command_fits() -> Rows:
    limits = {simulated_file(1000, 2): 3, returns_file(): 20, simulated_file(1000, 100): 120}
    for path, most in limits.items():
        seconds = measured([COMMAND, "fit", path]).seconds
        yield f"copula-mmd fit {path.name}", f"{seconds:.1f} s", f"≤ {most} s"
