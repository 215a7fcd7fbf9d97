"""Puts the scenarios, our scripts and Plotly's into one file, within its limit of size."""

import base64
from collections.abc import Sequence
from importlib.metadata import distribution

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from copula_mmd.study.files.paths import EXPLORER, Paths
from copula_mmd.study.files.storage import atomic
from copula_mmd.study.report.comparison import ROUGH_IN_WORDS
from copula_mmd.study.report.conventions import MIN_REPLICATES, Z
from copula_mmd.study.report.explorer.contests import VERDICTS
from copula_mmd.study.report.explorer.packing import packed
from copula_mmd.study.report.explorer.scenario import Scenario, read_scenario
from copula_mmd.study.report.outputs import ASSETS

MAX_BYTES = 10_000_000


def render(scenarios: Sequence[Scenario]) -> tuple[bytes, list[str]]:
    """The page, and a sentence for each scenario that it has no room for: the largest ones."""
    environment = Environment(
        loader=FileSystemLoader(ASSETS), autoescape=True, undefined=StrictUndefined
    )
    template = environment.get_template("page.html")
    rule = {"z": Z, "verdicts": VERDICTS, "minReplicates": MIN_REPLICATES, "rough": ROUGH_IN_WORDS}
    fixed = {"modules": _modules(), "rule": rule, **_plotly()}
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
    """An import map. With it, the modules import each other inside one file, and need no build."""
    encoded = {path.name: base64.b64encode(path.read_bytes()) for path in ASSETS.glob("*.js")}
    return {name: f"data:text/javascript;base64,{text.decode()}" for name, text in encoded.items()}


def _plotly() -> dict[str, str]:
    """The script keeps the notices of all that it bundles. Its own stands readable in the page."""
    script: str = get_plotlyjs()
    banner = script.partition("*/")[0].strip("/*\n")
    licence = distribution("plotly").read_text("licenses/LICENSE.txt") or ""
    notice = "\n".join([*(line.lstrip("* ") for line in banner.splitlines()), "", licence])
    return {"plotly": packed(script.encode()), "plotly_notice": notice}


def write(*names: str) -> None:
    page, refusals = render([read_scenario(name) for name in names])
    for refusal in refusals:
        print(refusal)
    with atomic(EXPLORER) as partial:
        partial.write_bytes(page)
