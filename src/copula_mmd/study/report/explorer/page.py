"""Packs the scenarios, our scripts and Plotly's into one file, within its limit of size."""

import base64
import gzip
import json
from collections.abc import Mapping, Sequence
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from copula_mmd.study.design.columns import measures_among, with_mcse
from copula_mmd.study.files.paths import EXPLORER, Paths
from copula_mmd.study.files.storage import read_metadata, write_bytes
from copula_mmd.study.report.comparing import MIN_REPLICATES, ROUGH_IN_WORDS, Z, aim_of
from copula_mmd.study.report.explorer import views
from copula_mmd.study.report.explorer.rankings import OUTCOMES, rankings
from copula_mmd.study.report.markup import readable
from copula_mmd.study.report.outputs import ASSETS
from copula_mmd.study.report.rows import read_summary, values_of
from copula_mmd.study.report.wording import REDUCTIONS, Wording
from copula_mmd.study.spec.scenario import Brief

MAX_BYTES = 10_000_000


class PackedScenario(NamedTuple):
    name: str
    title: str
    aim: str
    rows: int
    packed: str


def write(*briefs: Brief) -> None:
    page, refusals = render([read_scenario(brief) for brief in briefs])
    for refusal in refusals:
        print(refusal)
    write_bytes(EXPLORER, page)


def read_scenario(brief: Brief) -> PackedScenario:
    """Return all that the page knows of one scenario."""
    name, files = brief.scenario, Paths(brief.scenario)
    rows = read_summary(Path(files.summary))
    values = views.axis_values(rows)
    # Where every fit failed, the page still needs a measure to say so.
    measures = [x for x in measures_among(list(rows.columns)) if rows[x].notna().any()] or ["mse"]
    ready = {key: views.ready_made(x, rows, measures) for key, x in brief.figures.items()}
    tables = {
        "codes": pd.DataFrame({axis: views.codes(x) for axis, x in values.items()}),
        "numbers": rows[["replicates", "failed", "boundary", *with_mcse(*measures)]],
    }
    shown = {
        measure: [view.rows for view in ready.values() if view.measure == measure]
        for measure in measures
        if aim_of(measure) != "none"
    }
    tables |= rankings(rows, shown, Path(files.estimates))
    origin = read_metadata(files.summary)
    title, aim = readable(brief.title), readable(brief.aim)
    words = Wording(rows)
    by_estimand = [rows[rows["estimand"] == x] for x in values_of(rows["estimand"])]
    head = {
        "name": name,
        "title": title,
        "aim": aim,
        "origin": f"Seed {origin['seed']}, copula-mmd {origin['versions']['copula-mmd']}.",
        "axes": list(views.describe_axes(rows, values, words)),
        "measures": [views.describe_measure(measure, by_estimand, words) for measure in measures],
        "figures": [(key, {"caption": x.caption, "query": x.query}) for key, x in ready.items()],
    }
    return PackedScenario(name, title, aim, len(rows), _packed_tables(head, **tables))


def render(scenarios: Sequence[PackedScenario]) -> tuple[bytes, list[str]]:
    """Return the page, and a sentence for each of the largest scenarios that it has no room for."""
    jinja = Environment(loader=FileSystemLoader(ASSETS), autoescape=True, undefined=StrictUndefined)
    template = jinja.get_template("page.html")
    rule = {"z": Z, "outcomes": OUTCOMES, "minReplicates": MIN_REPLICATES, "rough": ROUGH_IN_WORDS}
    fixed = {"modules": _modules(), "rule": rule | {"reductions": REDUCTIONS}, **_plotly()}
    kept, refusals = list(scenarios), list[str]()
    while True:
        page = template.render(scenarios=kept, refusals=refusals, **fixed).encode()
        if len(page) <= MAX_BYTES:
            return page, refusals
        largest = max(kept, key=lambda scenario: len(scenario.packed))
        kept.remove(largest)
        refusals.append(
            f"The scenario {largest.name} is left out: its {largest.rows:,} rows would take this "
            f"page past {MAX_BYTES / 1e6:g} MB. They are in {Paths(largest.name).summary}."
        )


def _modules() -> dict[str, str]:
    """Return an import map, by which the modules import each other inside one file."""
    encoded = {path.name: base64.b64encode(path.read_bytes()) for path in ASSETS.glob("*.js")}
    return {name: f"data:text/javascript;base64,{text.decode()}" for name, text in encoded.items()}


def _plotly() -> dict[str, str]:
    """Return Plotly's script, and its licence for the foot of the page."""
    script: str = get_plotlyjs()
    banner = script.partition("*/")[0].strip("/*\n")
    licence = distribution("plotly").read_text("licenses/LICENSE.txt") or ""
    notice = "\n".join([*(line.lstrip("* ") for line in banner.splitlines()), "", licence])
    return {"plotly": _packed(script.encode()), "plotly_notice": notice}


def _packed(content: bytes) -> str:
    """Compress bytes into text, without a date, so that the same results give the same page."""
    return base64.b64encode(gzip.compress(content, compresslevel=6, mtime=0)).decode()


def _packed_tables(head: Mapping[str, object], **tables: pd.DataFrame) -> str:
    """Pack a line of JSON and then the tables' columns. `assets/scenario.js` unpacks them."""
    shapes, bodies = {}, []
    for name, table in tables.items():
        # Single precision, as in results/published/. What it cannot hold becomes infinite.
        with np.errstate(over="ignore"):
            values = table.to_numpy(float).T.astype("<f4", order="C")
        shapes[name] = {"columns": list(table), "length": values.shape[1]}
        # A column's first bytes stand together, then its second ones: those compress better.
        bytes_of_values = values.view(np.uint8).reshape(*values.shape, 4)
        bodies.append(bytes_of_values.transpose(0, 2, 1).tobytes())
    line = json.dumps({**head, "tables": shapes}, allow_nan=False, separators=(",", ":"))
    return _packed(b"".join([line.encode(), b"\n", *bodies]))
