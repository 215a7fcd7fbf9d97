"""One HTML file of text, tables and pictures. It runs no script and asks no server for anything."""

import base64
import io
from collections.abc import Sequence
from typing import NamedTuple

from jinja2 import Environment
from matplotlib.figure import Figure

from copula_mmd.display.report import Report, html_table, printable

_FOLDED_ROWS = 40

_HTML = """\
<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ title | printable }}</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: white; max-width: 56em;
  margin: 2em auto; padding: 0 1em; overflow-wrap: break-word; }
h2 { margin-top: 2em; border-bottom: 1px solid #ccc; }
h3, summary { font-size: 1em; font-weight: 600; margin: 1.5em 0 0.5em; }
summary { cursor: pointer; }
nav a { margin-right: 1.2em; color: #0072B2; }
img { max-width: 100%; }
.table { overflow-x: auto; }
table { border-collapse: collapse; margin: 0.5em 0; font-variant-numeric: tabular-nums; }
th, td { padding: 0.2em 0.8em; text-align: right; white-space: pre; }
th, td { border-bottom: 1px solid #e4e4e4; }
th:first-child { text-align: left; }
tr:first-child th { border-block: 1px solid #222; }
tr + tr th { font-weight: 400; }
.note { color: #555; font-size: 0.9em; margin: 0.3em 0; }
@media print { nav { display: none; } h2, h3 { break-after: avoid; } }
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
<img src="data:image/png;base64,{{ part.png }}" width="{{ part.width }}"
  alt="{{ part.description | printable }}">
{% elif part.rows | length > folded_rows %}
<details><summary>{{ part.title | printable }}</summary>
<div class="table">{{ table(part) | safe }}</div></details>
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
    width: int
    description: str

    @classmethod
    def of(cls, figure: Figure, description: str) -> "Picture":
        content = io.BytesIO()
        figure.savefig(content, format="png", dpi=170)
        width = round(120 * figure.get_figwidth())
        return cls(base64.b64encode(content.getvalue()).decode(), width, description)


class Chapter(NamedTuple):
    title: str
    parts: Sequence[str | Report | Picture]


def as_html(title: str, chapters: Sequence[Chapter]) -> str:
    environment = Environment(autoescape=True, trim_blocks=True)
    environment.filters["printable"] = printable
    template = environment.from_string(_HTML)
    return template.render(title=title, chapters=chapters, table=_table, folded_rows=_FOLDED_ROWS)


def _table(report: Report) -> str:
    return html_table([[printable(cell) for cell in row] for row in report.rows])
