"""One HTML file of text, tables and pictures. It runs no script and asks no server for anything."""

import base64
import io
from collections.abc import Sequence
from typing import NamedTuple

from jinja2 import Environment
from matplotlib.axes import Axes
from PIL import Image

from copula_mmd.display.report import Report, html_table, printable

_DPI = 200
_EMS_AN_INCH = 7.4

_HTML = """\
<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ title | printable }}</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: white; max-width: 56em;
  margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere; }
h1 { font-size: 1.6em; line-height: 1.2; }
h2 { font-size: 1.3em; margin-top: 1.6em; border-bottom: 1px solid #ccc; }
h3 { font-size: 1em; margin: 1.4em 0 0.5em; }
nav a { display: inline-block; margin-right: 1em; color: #0072B2; }
img { max-width: 100%; vertical-align: top; }
.table { overflow-x: auto; }
table { border-collapse: collapse; margin: 0.5em 0; font-variant-numeric: tabular-nums; }
th, td { padding: 0.2em 0.7em; border-bottom: 1px solid #e4e4e4; text-align: right;
  white-space: pre; overflow-wrap: normal; word-break: keep-all; }
.long { white-space: pre-wrap; overflow-wrap: anywhere; min-width: 8em; }
th:first-child { text-align: left; }
thead th { border-block: 1px solid #222; }
tbody th { font-weight: 400; }
.note { color: #555; font-size: 0.9em; margin: 0.3em 0; }
@media screen and (max-width: 40em) {
  body { margin: 1em auto; padding: 0 0.7em; }
  table { font-size: 12px; }
  th, td { padding-inline: 0.25em; white-space: pre-wrap; }
  /* Long names get a line of their own, above their numbers. */
  table:has(tbody th.long) {
    width: 100%;
    & tr { display: flex; flex-wrap: wrap; }
    & tr > * { flex: 1 1 0; }
    & tr > :first-child { flex-basis: 100%; border: 0; }
  }
}
@page { margin: 15mm; }
@media print {
  body { font-size: 9pt; max-width: none; margin: 0; padding: 0; }
  nav { display: none; }
  .table { overflow: visible; }
  h2, h3 { break-after: avoid; }
  tr { break-inside: avoid; }
}
</style>
<h1>{{ title | printable }}</h1>
<nav>
{% for chapter in chapters %}<a href="#part-{{ loop.index }}">{{ chapter.title }}</a> {% endfor %}
</nav>
{% for chapter in chapters %}
<h2 id="part-{{ loop.index }}">{{ chapter.title }}</h2>
{% for part in chapter.parts %}
{% if part is string %}
<p>{{ part | printable }}</p>
{% elif part.png is defined %}
<img src="data:image/png;base64,{{ part.png }}" style="width: {{ part.width }}em"
  alt="{{ part.description | printable }}">
{% else %}
{% if part.title %}<h3>{{ part.title | printable }}</h3>{% endif %}
{% if part.rows %}<div class="table">{{ table(part) | safe }}</div>{% endif %}
{% endif %}
{% for note in part.notes %}<p class="note">{{ note | printable }}</p>{% endfor %}
{% endfor %}
{% endfor %}
</html>
"""


class Picture(NamedTuple):
    png: str
    """In base 64."""
    width: float
    """In the page's ems, so that its letters keep their size beside the text."""
    description: str

    @classmethod
    def of(cls, ax: Axes, description: str) -> "Picture":
        content = io.BytesIO()
        ax.figure.figure.savefig(content, format="png", dpi=_DPI, bbox_inches="tight")
        width = round(_EMS_AN_INCH * Image.open(content).width / _DPI, 1)
        return cls(base64.b64encode(content.getvalue()).decode(), width, description)


class Chapter(NamedTuple):
    title: str
    parts: Sequence[str | Report | Picture]


def as_html(title: str, chapters: Sequence[Chapter]) -> str:
    environment = Environment(autoescape=True, trim_blocks=True)
    environment.filters["printable"] = printable
    template = environment.from_string(_HTML)
    return template.render(title=title, chapters=chapters, table=_table)


def _table(report: Report) -> str:
    return html_table([[printable(cell) for cell in row] for row in report.rows])
