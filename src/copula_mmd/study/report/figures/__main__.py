"""python -m copula_mmd.study.report.figures SCENARIO: draws a scenario's figures."""

import json
import sys
from pathlib import Path

from copula_mmd.study import startup
from copula_mmd.study.files.paths import Paths, figure_path
from copula_mmd.study.files.storage import atomic
from copula_mmd.study.report.figures import files as pictures
from copula_mmd.study.report.figures.draw import draw, save
from copula_mmd.study.report.rows import read_summary
from copula_mmd.study.spec.reports import FIGURES


def main(scenario: str) -> None:
    files = Paths(scenario)
    summary = read_summary(Path(files.summary))
    figures = FIGURES.validate_json(Path(files.figures).read_bytes())
    styles = json.loads(Path(pictures.styles_path(scenario)).read_bytes())
    for name, figure in figures.items():
        page = draw(figure, summary, Path(files.estimates), styles[name])
        paths = [Path(figure_path(scenario, name, x)) for x in pictures.FORMATS]
        save(page, paths, styles[name])
        with atomic(pictures.caption_path(scenario, name)) as partial:
            partial.write_bytes(pictures.caption(figure).encode())


if __name__ == "__main__":
    startup.settle_imports()
    main(*sys.argv[1:])
