"""What the workflow needs to know of a scenario's figures. Light enough for every start-up."""

import html
from collections.abc import Collection
from pathlib import Path

from copula_mmd.study.files.paths import FIGURES_FOLDER, RUN, figure_path
from copula_mmd.study.spec.reports import FIGURES, FigureSpec

FOLDER = Path(FIGURES_FOLDER)
FORMATS = ("pdf", "png")


def caption_path(scenario: str, figure: str) -> str:
    return f"results/.captions/{scenario}.{figure}.rst"


def styles_path(scenario: str) -> str:
    return f"{RUN}/{scenario}.styles.json"


def outputs(scenario: str, figures: Collection[str]) -> list[str]:
    """Every file that drawing these figures writes."""
    pictures = [figure_path(scenario, name, suffix) for name in figures for suffix in FORMATS]
    return [*pictures, *(caption_path(scenario, name) for name in figures)]


def captioned(figures: dict[str, FigureSpec], aim: str) -> dict[str, FigureSpec]:
    """A figure without a caption takes its scenario's aim."""
    return {
        name: figure.model_copy(update={"caption": figure.caption or aim})
        for name, figure in figures.items()
    }


def specification(figures: dict[str, FigureSpec]) -> str:
    return FIGURES.dump_json(figures, by_alias=True).decode()


def caption(figure: FigureSpec) -> str:
    """Plain text for Snakemake's report, which reads it as a Jinja template and then as RST."""
    text = html.escape(" ".join(figure.caption.split())).replace("{", "&#123;")
    return f".. raw:: html\n\n   <p>{text}</p>\n"
