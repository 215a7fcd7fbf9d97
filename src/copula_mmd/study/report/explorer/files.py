"""What the workflow needs to know of the explorer. Light enough for every start-up."""

from importlib.metadata import version
from pathlib import Path

from copula_mmd.study.files.fingerprint import digest, report_code

ASSETS = Path(__file__).with_name("assets")


def page_code() -> str:
    """All that can change the page, but for the results."""
    assets = sorted(path for path in ASSETS.iterdir() if path.suffix in (".js", ".css", ".html"))
    return digest(report_code(), [path.read_bytes() for path in assets], version("plotly"))
