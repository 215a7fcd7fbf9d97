"""Runs one job: verify FOUND TOTAL, or refresh FILE…"""

import sys
from pathlib import Path

import pandas as pd

from copula_mmd.study.files.paths import COMBINED, FITS, PUBLISHED
from copula_mmd.study.files.storage import read_metadata
from copula_mmd.study.publish.refresh import refresh
from copula_mmd.study.publish.verify import compare


def verify(summary: Path) -> bool:
    """Prints each difference, then the outcome."""
    published = Path(PUBLISHED, summary.name)
    if not published.exists():
        print(f"There is no {published} to compare with. The target `publish` writes it.")
        return False
    result = compare(pd.read_parquet(summary), pd.read_parquet(published))
    for difference in result.differences:
        print(difference)
    if result.not_run:
        print(f"Published, but not run here, so not compared: {', '.join(result.not_run)}.")
    if result.not_published:
        print(f"Run here, but not published, so not compared: {', '.join(result.not_published)}.")
    if not result.compared:
        print("NOT VERIFIED: this run and the published one have no scenario in common.")
    elif result.differences:
        for who, path in (("This run", summary), ("Published", published)):
            print(f"{who}: {_origin(path)}.")
        print(f"NOT VERIFIED. Differences, listed above: {len(result.differences):,}.")
    else:
        rows = sum(result.compared.values())
        print(f"Verified: all {rows:,} published rows of {', '.join(result.compared)} agree.")
    return bool(result.compared) and not result.differences


def _origin(path: Path) -> str:
    try:
        origin = read_metadata(path)
    except (KeyError, TypeError):
        return "the file does not record its seed and versions"
    versions = (f"{name} {version}" for name, version in origin["versions"].items())
    return ", ".join([f"seed {origin['seed']}", *versions])


def main(command: str, *arguments: str) -> None:
    if command == "refresh":
        return refresh(Path(PUBLISHED), Path(COMBINED), map(Path, arguments))
    found, total = map(int, arguments)
    agrees = verify(Path(COMBINED))
    print(f"This run made {total - found:,} fits, and found {found:,} in {FITS}/.")
    if found:
        print("To make them all anew, add --forceall.")
    sys.exit(0 if agrees else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
