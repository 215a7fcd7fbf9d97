"""What the workflow needs to know of the reports: their paths and their jobs' instructions.

Snakemake imports this module at every start, so it imports neither pandas nor Matplotlib.
"""

import difflib
import re
from collections.abc import Collection, Mapping
from importlib.metadata import version
from pathlib import Path

from copula_mmd.errors import InputError
from copula_mmd.study.files.fingerprint import digest, report_code
from copula_mmd.study.files.paths import TABLES_FOLDER, figure_path
from copula_mmd.study.plan.check import default_figures
from copula_mmd.study.plan.load import Study
from copula_mmd.study.spec.scenario import Brief
from copula_mmd.study.spec.yamlfile import Document

FIGURE_FORMATS = ("pdf", "png")
TABLE_FORMATS = ("tex", "csv", "md")
ASSETS = Path(__file__).with_name("explorer") / "assets"

Style = Mapping[str, str]
"""Matplotlib's settings, as a style file spells them."""

_BEFORE_A_COMMENT = re.compile(r'(?:"[^"]*"|[^#])*')


def caption_path(scenario: str, figure: str) -> str:
    return f"results/.captions/{scenario}.{figure}.rst"


def table_path(scenario: str, table: str, suffix: str) -> str:
    return f"{TABLES_FOLDER}/{scenario}.{table}.{suffix}"


def of_figures(scenario: str, figures: Collection[str]) -> list[str]:
    """Return every file that drawing these figures writes."""
    pictures = [figure_path(scenario, name, x) for name in figures for x in FIGURE_FORMATS]
    return [*pictures, *(caption_path(scenario, name) for name in figures)]


def of_tables(scenario: str, tables: Collection[str]) -> list[str]:
    return [table_path(scenario, name, suffix) for name in tables for suffix in TABLE_FORMATS]


def explorer_code() -> str:
    """Return a hash of all that can change the explorer, but for the results."""
    assets = sorted(path for path in ASSETS.iterdir() if path.suffix in (".js", ".css", ".html"))
    return digest(report_code(), [path.read_bytes() for path in assets], version("plotly"))


def brief_of(study: Study, name: str) -> Brief:
    """Return a scenario's reports with their defaults filled in, and their style files read."""
    scenario, shared = study.scenarios[name], study.settings.style
    figures = {
        key: figure.model_copy(update={"caption": figure.caption or scenario.aim})
        for key, figure in (scenario.figures or default_figures(study.plans[name].rows())).items()
    }
    paths = {shared, *(figure.style for figure in figures.values())}
    styles = {path: _read_style(study.root / path) if path else {} for path in paths}
    return Brief(
        scenario=name,
        title=scenario.title or name,
        aim=scenario.aim,
        figures=figures,
        styles={key: styles[shared] | styles[figure.style] for key, figure in figures.items()},
        tables=scenario.tables,
        findings={key: finding.linked(figures) for key, finding in scenario.findings.items()},
    )


def _read_style(path: Path) -> dict[str, str]:
    """Read a style file, and refuse a mistake. Matplotlib's reader only logs a warning."""
    import matplotlib  # Slow, and most studies have no style.

    known, settings = matplotlib.RcParams(), {}
    for number, line in enumerate(Document.read(path).text.splitlines(), start=1):
        if not (content := _BEFORE_A_COMMENT.findall(line)[0].strip()):
            continue
        key, colon, value = (part.strip() for part in content.partition(":"))
        place = f"{path}, line {number}"
        if not colon:
            raise InputError(f"{place}: expected a line of the form `key: value`")
        if key not in known.validate:
            nearest = difflib.get_close_matches(key, known.validate, n=1)
            hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
            raise InputError(f"{place}: Matplotlib has no setting {key!r}.{hint}")
        settings[key] = re.sub(r'^"(.*)"$', r"\1", value)
        try:
            known.validate[key](settings[key])
        except (ValueError, TypeError) as error:
            hint = " A # starts a comment: write a colour without it." if "#" in line else ""
            raise InputError(f"{place}: {key}: {error}.{hint}") from None
    return settings
