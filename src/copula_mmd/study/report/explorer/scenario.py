"""All that the page knows of one scenario, packed."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from copula_mmd.study.design.columns import with_mcse
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.files.storage import read_metadata
from copula_mmd.study.report.comparison import aim_of
from copula_mmd.study.report.explorer import axes
from copula_mmd.study.report.explorer.contests import contests
from copula_mmd.study.report.explorer.packing import packed_tables
from copula_mmd.study.report.explorer.views import ready_made
from copula_mmd.study.report.maths import readable
from copula_mmd.study.report.rows import levels, measure_names, read_summary
from copula_mmd.study.report.wording import Wording
from copula_mmd.study.spec.reports import FIGURES
from copula_mmd.study.spec.scenario import Brief


class Scenario(NamedTuple):
    name: str
    title: str
    aim: str
    rows: int
    packed: str


def read_scenario(name: str) -> Scenario:
    files = Paths(name)
    rows = read_summary(Path(files.summary))
    brief = Brief.model_validate_json(Path(files.brief).read_bytes())
    figures = FIGURES.validate_json(Path(files.figures).read_bytes())
    values = axes.axis_values(rows)
    # Where every fit failed, the page still needs a measure to say so.
    measures = [x for x in measure_names(rows) if rows[x].notna().any()] or ["mse"]
    views = {key: ready_made(figure, rows, measures) for key, figure in figures.items()}
    tables = {
        "codes": pd.DataFrame({axis: axes.codes(x) for axis, x in values.items()}),
        "numbers": rows[[*axes.COUNTS, *with_mcse(*measures)]],
    }
    for measure in (x for x in measures if aim_of(x) != "none"):
        shown = [view.rows for view in views.values() if view.measure == measure]
        places, pairs = contests(rows, measure, shown, Path(files.estimates))
        tables |= {f"places.{measure}": places, f"pairs.{measure}": pairs}
    origin = read_metadata(files.summary)
    title, aim = readable(brief.title), readable(brief.aim)
    wordings = [Wording({}, rows, rows[rows["estimand"] == x]) for x in levels(rows["estimand"])]
    head = {
        "name": name,
        "title": title,
        "aim": aim,
        "origin": f"Seed {origin['seed']}, copula-mmd {origin['versions']['copula-mmd']}.",
        "axes": axes.describe_axes(rows, values),
        "measures": [axes.describe_measure(measure, wordings) for measure in measures],
        "figures": [(key, {"caption": x.caption, "query": x.query}) for key, x in views.items()],
    }
    return Scenario(name, title, aim, len(rows), packed_tables(head, **tables))
