"""python -m copula_mmd.study.figures SCENARIO FINGERPRINT: draws a scenario's figures."""

import sys
from pathlib import Path

from copula_mmd.study import receipts
from copula_mmd.study.figures import files as pictures
from copula_mmd.study.figures.draw import draw, save
from copula_mmd.study.figures.rows import read_summary
from copula_mmd.study.layout import Layout
from copula_mmd.study.storage import atomic


def main(scenario: str, fingerprint: str) -> None:
    files = Layout(scenario)
    summary = read_summary(Path(files.summary))
    figures = pictures.FIGURES.validate_json(Path(files.figures).read_bytes())
    for name, figure in figures.items():
        page = draw(figure, summary, Path(files.estimates))
        save(page, [Path(pictures.figure_path(scenario, name, x)) for x in pictures.FORMATS])
        with atomic(pictures.caption_path(scenario, name)) as partial:
            partial.write_bytes(pictures.caption(figure).encode())
    receipts.issue(pictures.outputs(scenario, figures), fingerprint)


if __name__ == "__main__":
    main(*sys.argv[1:])
