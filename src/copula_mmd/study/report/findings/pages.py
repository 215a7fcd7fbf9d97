"""A page of tables, as Markdown and HTML. A user's words stay text, and mathematics is Unicode."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from jinja2 import Template

from copula_mmd.display.report import markdown_text
from copula_mmd.study.report.maths import readable

_HTML = """\
<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ sections[0].title }}</title>
<style>
body { font: 14px/1.45 system-ui, sans-serif; color: #222; background: white; margin: 2em; }
h2, h3 { margin: 1.8em 0 0; }
p { max-width: 60em; }
a { color: #0072B2; }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums; }
summary { cursor: pointer; font-weight: 600; }
th, td { text-align: left; vertical-align: top; padding: 0.25em 0.7em; }
th { border-block: 1px solid #222; background: white; position: sticky; top: 0; }
td { border-bottom: 1px solid #e4e4e4; max-width: 42em; }
[data-text] { white-space: nowrap; }
[data-text="holds"], [data-text="fails"], [data-text^="fails in"] { font-weight: 600; }
[data-text="holds"], [data-text^="likely holds"] { color: #0072B2; }
[data-text^="fails"], [data-text^="likely fails"] { color: #B34700; }
</style>
{% for section in sections %}
<h{{ section.level }}>{{ section.title }}</h{{ section.level }}>
{% for paragraph in section.paragraphs %}<p>{{ paragraph }}</p>{% endfor %}
{% for listing in section.listings %}
{% if listing.title %}<details><summary>{{ listing.title }}</summary>{% endif %}
<table>
<tr>{% for cell in listing.header %}<th>{{ cell }}</th>{% endfor %}</tr>
{% for row in listing.rows %}
<tr>{% for cell in row %}
{% if cell is string %}
<td{% if cell | length < 26 %} data-text="{{ cell }}"{% endif %}>{{ cell }}</td>
{%- else %}
<td data-text><a href="{{ cell.url }}">{{ cell.text }}</a></td>
{%- endif %}
{% endfor %}</tr>
{% endfor %}
</table>
{% if listing.title %}</details>{% endif %}
{% endfor %}
{% endfor %}
</html>
"""


class Link(NamedTuple):
    text: str
    path: str

    @property
    def url(self) -> str:
        return quote(self.path)


class Listing(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str | Link]]
    title: str = ""
    """In HTML, one with a title is folded under it."""


class Section(NamedTuple):
    title: str
    text: str
    listings: Sequence[Listing] = ()
    level: int = 2

    @property
    def paragraphs(self) -> list[str]:
        return [paragraph for paragraph in self.text.split("\n\n") if paragraph]


def as_html(sections: Sequence[Section]) -> str:
    template: Template = Template(_HTML, autoescape=True, trim_blocks=True, finalize=_shown)
    return template.render(sections=sections)


def _shown(value: object) -> object:
    return readable(value) if isinstance(value, str) else value


def as_markdown(sections: Sequence[Section]) -> str:
    blocks = []
    for section in sections:
        blocks.append(f"{'#' * section.level} {_markdown(section.title)}")
        blocks += map(_markdown, section.paragraphs)
        for listing in section.listings:
            rows = [listing.header, ["---"] * len(listing.header), *listing.rows]
            lines = (f"| {' | '.join(map(_markdown, row))} |" for row in rows)
            blocks += [_markdown(listing.title), "\n".join(lines)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _markdown(cell: str | Link) -> str:
    if isinstance(cell, Link):
        return f"[{markdown_text(cell.text)}]({cell.url})"
    return markdown_text(readable(cell))
