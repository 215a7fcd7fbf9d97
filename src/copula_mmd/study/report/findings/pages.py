"""Renders sections as Markdown and HTML. A user's words stay text, and mathematics is Unicode."""

import base64
import html
import io
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from jinja2 import Template
from PIL import Image

from copula_mmd.display.report import markdown_text
from copula_mmd.study.files.paths import TABLES_FOLDER
from copula_mmd.study.report.markup import plain_markdown, readable

_MOST_PIXELS = (1600, 16_000)
"""Twice the page's width, and about the most that WebP can hold."""

_HTML = """\
{% macro table(listing) %}
<details><summary>{{ listing.title }}</summary><div class="wide"><table>
<tr>{% for cell in listing.header %}<th>{{ cell }}</th>{% endfor %}</tr>
{% for row in listing.rows %}
<tr>{% for cell in row %}<td>{{ cell }}</td>{% endfor %}</tr>
{% endfor %}
</table></div>{% if listing.note %}<p>{{ listing.note }}</p>{% endif %}</details>
{% endmacro %}
<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ sections[0].title }}</title>
<style>
body { font: 16px/1.45 system-ui, sans-serif; color: #222; background: white; max-width: 52em;
  margin: 1em auto 4em; padding: 0 1em; overflow-wrap: break-word; }
h2, h3 { margin: 1.6em 0 0; }
h3 { font-size: 1.25em; border-top: 1px solid #bbb; padding-top: 0.8em; }
p, ol { margin: 0.5em 0; }
a, summary { color: #0066A1; cursor: pointer; }
figure { margin: 1.5em 0 0.8em; }
figcaption, details, .evidence { font-size: 0.9em; }
details { margin: 0.5em 0; }
img { display: block; max-width: 100%; margin: auto; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; margin: 0.5em 0; font-variant-numeric: tabular-nums; }
th, td { text-align: left; vertical-align: top; padding: 0.25em 0.8em 0.25em 0; }
th { border-bottom: 1px solid #222; }
td { border-bottom: 1px solid #e4e4e4; }
td + td { white-space: nowrap; }
.claim { --ink: #666; border-left: 4px solid var(--ink); padding-left: 0.8em; margin: 1em 0; }
.claim[data-verdict*="holds"] { --ink: #0066A1; }
.claim[data-verdict*="fails"] { --ink: #B34700; }
.claim[data-verdict^="likely"] { border-left-style: dotted; }
.claim p { margin: 0.15em 0; }
.claim b { color: var(--ink); }
.claim td:last-child { white-space: normal; }
.evidence, .source, .claim td:last-child { color: #555; }
@media screen and (max-width: 600px) {
  img:focus { max-width: none; }
  figcaption::after { content: " Tap to enlarge."; color: #555; }
  .claim tr { display: grid; grid-template-columns: 1fr auto 6em; border-top: 1px solid #e4e4e4; }
  .claim td, .claim th { border: 0; min-width: 0; }
  .claim td:last-child { grid-column: 1 / -1; padding-top: 0; }
  .claim th:last-child { display: none; }
}
@media print { figure, .claim { break-inside: avoid; } h2, h3 { break-after: avoid; } }
</style>
{% for section in sections %}
<h{{ section.level }} id="{{ anchor(section.title) }}">{{ section.title }}</h{{ section.level }}>
{% for paragraph in section.paragraphs %}<p>{{ paragraph }}</p>{% endfor %}
{% for block in section.blocks %}
{% if block.entries is defined %}
<ol>{% for title, remark in block.entries %}
<li><a href="#{{ anchor(title) }}">{{ title }}</a>{% if remark %}: {{ remark }}{% endif %}</li>
{% endfor %}</ol>
{% elif block.caption is defined %}
{% set image %}{% if has_pictures %}
<div class="wide"><img tabindex="0" alt="{{ block.name }}" {{ block.embedded() | xmlattr }}></div>
{% else %}<p>The figure {{ block.name }} is in the menu, under its scenario.</p>{% endif %}
{% endset %}
{% if block.is_folded %}
<details><summary>{{ block.caption or block.name }}</summary>{{ image }}</details>
{% else %}
<figure>{{ image }}<figcaption>{{ block.caption }}</figcaption></figure>
{% endif %}
{% elif block.claim is defined %}
<div class="claim" data-verdict="{{ block.verdict }}">
<p><b>{{ block.verdict | capitalize }}.</b>
{% if block.source %}<span class="source">{{ block.source }}:</span>{% endif %}
 {{ block.claim }}</p>
<p class="evidence">{{ block.evidence }}</p>
{% if block.numbers %}{{ table(block.numbers) }}{% endif %}
</div>
{% else %}{{ table(block) }}{% endif %}
{% endfor %}
{% endfor %}
</html>
"""


class ContentsBlock(NamedTuple):
    entries: Sequence[tuple[str, str]]
    """The titles of sections, each with a remark."""


class TableBlock(NamedTuple):
    """A table, which the HTML folds under its title."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str
    note: str = ""


class FigureBlock(NamedTuple):
    path: str
    caption: str
    is_folded: bool = False

    @property
    def name(self) -> str:
        return Path(self.path).stem

    def embedded(self) -> dict[str, object]:
        """Return an image's attributes. It is in the page, which can then be sent on its own."""
        packed = io.BytesIO()
        with Image.open(self.path) as drawn:
            width = round(120 * drawn.width / drawn.info["dpi"][0])  # 9 pt text becomes 15 px.
            image = drawn.convert("RGB")
        image.thumbnail(_MOST_PIXELS)
        image.save(packed, "WEBP", quality=80, method=2)
        source = f"data:image/webp;base64,{base64.b64encode(packed.getvalue()).decode()}"
        return {"width": width, "src": source}


class ClaimBlock(NamedTuple):
    """A claim with its verdict."""

    source: str
    claim: str
    verdict: str
    evidence: str
    numbers: TableBlock | None


Block = ContentsBlock | TableBlock | FigureBlock | ClaimBlock


class PageSection(NamedTuple):
    title: str
    text: str
    blocks: Sequence[Block] = ()
    level: int = 2

    @property
    def paragraphs(self) -> list[str]:
        return [paragraph for paragraph in self.text.split("\n\n") if paragraph]


def _anchor(title: str) -> str:
    """Return the name that GitHub gives a heading, so that one link serves both pages."""
    return re.sub(r"[^\w -]", "", readable(title).strip().lower()).replace(" ", "-")


def as_html(sections: Sequence[PageSection], has_pictures: bool = True) -> str:
    template: Template = Template(_HTML, autoescape=True, trim_blocks=True, finalize=_shown)
    return template.render(sections=sections, anchor=_anchor, has_pictures=has_pictures)


def _shown(value: object) -> object:
    return readable(value) if type(value) is str else value  # Jinja's markup is a subclass.


def as_markdown(sections: Sequence[PageSection]) -> str:
    parts = []
    for section in sections:
        parts.append(f"{'#' * section.level} {plain_markdown(section.title)}")
        parts += map(plain_markdown, section.paragraphs)
        parts += (part for block in section.blocks for part in _markdown_parts(block))
    return "\n\n".join(filter(None, parts)) + "\n"


def _markdown_parts(block: Block) -> Iterator[str]:
    match block:
        case ContentsBlock(entries):
            links = ((f"[{plain_markdown(x)}](#{_anchor(x)})", remark) for x, remark in entries)
            yield "\n".join(f"1. {': '.join(filter(None, line))}" for line in links)
        case FigureBlock(path, caption, is_folded):
            url = quote(Path(os.path.relpath(path, TABLES_FOLDER)).as_posix())
            link = f"[{markdown_text(block.name)}]({url})"
            yield f"{link}: {plain_markdown(caption)}" if is_folded else f"!{link}"
            yield "" if is_folded else plain_markdown(caption)
        case ClaimBlock(source, claim, verdict, evidence, numbers):
            yield f"**{verdict.capitalize()}.** {source and f'{source}: '}{plain_markdown(claim)}"
            yield f"> {plain_markdown(evidence)}"
            yield from _markdown_parts(numbers) if numbers else ()
        case TableBlock(header, rows, title, note):
            lines = [header, ["---"] * len(header), *rows]
            yield f"<details><summary>{html.escape(readable(title))}</summary>"
            yield "\n".join(f"| {' | '.join(map(plain_markdown, line))} |" for line in lines)
            yield from (plain_markdown(note), "</details>")
