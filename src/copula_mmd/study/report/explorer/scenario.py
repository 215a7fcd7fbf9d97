"""All that the page knows of one scenario, packed."""

from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from copula_mmd.study.design.columns import PAIRED, with_mcse
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.files.storage import read_metadata
from copula_mmd.study.report.explorer import axes, views
from copula_mmd.study.report.explorer.mathematics import readable
from copula_mmd.study.report.explorer.packing import packed_tables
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
    packed = packed_tables(
        head,
        codes={axis: axes.codes(x) for axis, x in values.items()},
        numbers={column: rows[column] for column in (*axes.COUNTS, *with_mcse(*measures))},
        pairs=_further_pairs(Path(files.differences), rows),
    )
    dashboard = views.DASHBOARD_TITLES.get(name) if views.DASHBOARD in ready_made else None
    return Scenario(name, len(rows), dashboard, packed)


def _further_pairs(differences: Path, rows: pd.DataFrame) -> dict[str, "pd.Series[Any]"]:
    """The paired comparisons of a `row` of the summary with an earlier one, `versus`. The reverse
    follows from it, and the summary itself compares each row with its cell's first."""
    keys, compared = ["cell", "estimand"], list(with_mcse(*PAIRED))
    pairs = pd.read_parquet(differences, columns=[*keys, "estimator", "versus", *compared])
    places = rows[[*keys, "label", "reference"]].reset_index(names="row")
    pairs = pairs.merge(places.rename(columns={"label": "estimator"}))
    others = places[[*keys, "label", "row"]].rename(columns={"label": "versus", "row": "other"})
    pairs = pairs[pairs["versus"] != pairs["reference"]].merge(others)
    pairs = pairs[pairs["other"] < pairs["row"]]
    return {"row": pairs["row"], "versus": pairs["other"], **{x: pairs[x] for x in compared}}
