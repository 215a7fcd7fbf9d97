"""python -m copula_mmd.study.figures SCENARIO SPECIFICATION: draws a scenario's figures."""

import sys
from pathlib import Path

from copula_mmd.study.figures.draw import draw, save
from copula_mmd.study.figures.files import FIGURES, FORMATS, drawn, figure_path
from copula_mmd.study.figures.rows import read_summary
from copula_mmd.study.layout import Layout


def main(scenario: str, specification: str) -> None:
    for path in drawn(scenario):  # A figure that was renamed or removed must not linger.
        path.unlink()
    files = Layout(scenario)
    summary = read_summary(Path(files.summary))
    for name, figure in FIGURES.validate_json(Path(specification).read_bytes()).items():
        page = draw(figure, summary, Path(files.estimates))
        save(page, [Path(figure_path(scenario, name, suffix)) for suffix in FORMATS])


if __name__ == "__main__":
    main(*sys.argv[1:])
