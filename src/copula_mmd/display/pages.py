"""A page of tables, as Markdown and as HTML. Whatever a user wrote stays plain text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from jinja2 import Template

from copula_mmd.display.report import Report, html_table, markdown_text

_HTML = """\
<!doctype html>
<html lang="en"><meta charset="utf-8">
<title>{{ sections[0].title }}</title>
<style>
body { font: 14px/1.45 system-ui, sans-serif; color: #222; background: white; margin: 2em; }
h2 { margin: 1.8em 0 0; }
p { max-width: 60em; }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums; }
tr > th:only-of-type { position: static; border-top: 0; border-color: #e4e4e4; font-weight: 400; }
summary { cursor: pointer; font-weight: 600; }
th, td { text-align: left; vertical-align: top; padding: 0.25em 0.7em; }
th { border-block: 1px solid #222; background: white; position: sticky; top: 0; }
td { border-bottom: 1px solid #e4e4e4; }
[data-text] { white-space: nowrap; }
[data-text="holds"], [data-text="fails"] { font-weight: 600; }
[data-text="holds"], [data-text="likely holds"] { color: #0072B2; }
[data-text="fails"], [data-text="likely fails"] { color: #B34700; }
</style>
{% for section in sections %}
{% set heading = "h1" if loop.first else "h2" %}
<{{ heading }}>{{ section.title }}</{{ heading }}>
{% for paragraph in section.paragraphs %}<p>{{ paragraph }}</p>{% endfor %}
{% for report in section.reports %}
{% if report.title %}<details><summary>{{ report.title }}</summary>{% endif %}
{{ html_table(report.rows, short=22) | safe }}
{% if report.title %}</details>{% endif %}
{% endfor %}
{% endfor %}
</html>
"""


class Section(NamedTuple):
    title: str
    text: str
    reports: Sequence[Report] = ()
    """In HTML, one with a title is folded under it."""

    @property
    def paragraphs(self) -> list[str]:
        return self.text.split("\n\n")


def as_html(head: Section, sections: Iterable[Section]) -> str:
    template: Template = Template(_HTML, autoescape=True, trim_blocks=True)
    return template.render(sections=[head, *sections], html_table=html_table)


def as_markdown(head: Section, sections: Iterable[Section]) -> str:
    blocks = []
    for section in (head, *sections):
        blocks.append(f"{'#' if section is head else '##'} {markdown_text(section.title)}")
        blocks += map(markdown_text, section.paragraphs)
        blocks += (report.markdown() for report in section.reports)
    return "\n\n".join(filter(None, blocks)) + "\n"
