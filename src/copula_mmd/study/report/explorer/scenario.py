"""All that the page knows of one scenario, packed."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from copula_mmd.study.design.columns import with_mcse
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.files.storage import read_metadata
from copula_mmd.study.report.explorer import axes, pairs, views
from copula_mmd.study.report.explorer.packing import packed_tables
from copula_mmd.study.report.maths import readable
from copula_mmd.study.report.rows import read_summary
from copula_mmd.study.spec.figure import FIGURES
from copula_mmd.study.spec.finding import Brief


class Scenario(NamedTuple):
    name: str
    rows: int
    dashboard: str | None
    """The title of the link to its dashboard."""
    packed: str


def read_scenario(name: str) -> Scenario:
    files = Paths(name)
    rows = read_summary(Path(files.summary))
    figures = FIGURES.validate_json(Path(files.figures).read_bytes())
    values, measures = axes.axis_values(rows), axes.measure_names(rows)
    ready_made = views.ready_made(name, figures, rows)
    origin = read_metadata(files.summary)
    head = {
        "name": name,
        "aim": readable(Brief.model_validate_json(Path(files.brief).read_bytes()).aim),
        "origin": f"Seed {origin['seed']}, copula-mmd {origin['versions']['copula-mmd']}.",
        "axes": axes.describe_axes(rows, values),
        "measures": [axes.describe_measure(measure) for measure in measures],
        "figures": list(ready_made.items()),
    }
    compared = pairs.compared(Path(files.differences), rows)
    packed = packed_tables(
        head,
        codes=pd.DataFrame({axis: axes.codes(x) for axis, x in values.items()}),
        numbers=rows[[*axes.COUNTS, *with_mcse(*measures)]],
        pairs=pairs.not_in_the_summary(compared, rows),
        errors=pairs.further_errors(compared, rows, measures, Path(files.estimates)),
    )
    dashboard = views.DASHBOARD_TITLES.get(name) if views.DASHBOARD in ready_made else None
    return Scenario(name, len(rows), dashboard, packed)
