"""What the workflow needs to know of a scenario's figures. Light enough for every start-up."""

import html
from pathlib import Path

from pydantic import TypeAdapter

from copula_mmd.study.figures.spec import Figure

FOLDER = Path("results/figures")
FORMATS = ("pdf", "png")
FIGURES = TypeAdapter(dict[str, Figure])


def figure_path(scenario: str, figure: str, suffix: str) -> str:
    """A figure's name has no dot, so no two figures share a path."""
    return (FOLDER / f"{scenario}.{figure}.{suffix}").as_posix()


def drawn(scenario: str) -> list[Path]:
    """The files that hold a scenario's figures now."""
    files = (path for suffix in FORMATS for path in FOLDER.glob(f"*.{suffix}"))
    return [path for path in files if path.stem.rpartition(".")[0] == scenario]


def specification(figures: dict[str, Figure]) -> str:
    """All that decides the pictures. A caption appears only in the report."""
    return FIGURES.dump_json(figures, by_alias=True, exclude={"__all__": {"caption"}}).decode()


def caption(figure: Figure, aim: str) -> str:
    """Plain text for Snakemake's report, which reads it as a Jinja template and then as RST."""
    text = html.escape(" ".join((figure.caption or aim).split())).replace("{", "&#123;")
    return f".. raw:: html\n\n   <p>{text}</p>\n"
