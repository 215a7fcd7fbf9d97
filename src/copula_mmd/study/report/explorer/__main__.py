"""python -m copula_mmd.study.report.explorer SCENARIO...: writes the page."""

import sys

from copula_mmd.study import startup
from copula_mmd.study.files.paths import EXPLORER
from copula_mmd.study.files.storage import atomic
from copula_mmd.study.report.explorer.page import render
from copula_mmd.study.report.explorer.scenario import read_scenario


def main(*names: str) -> None:
    page, refusals = render([read_scenario(name) for name in names])
    for refusal in refusals:
        print(refusal)
    with atomic(EXPLORER) as partial:
        partial.write_bytes(page)


if __name__ == "__main__":
    startup.settle_imports()
    main(*sys.argv[1:])
