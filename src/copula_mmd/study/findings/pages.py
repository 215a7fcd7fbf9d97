"""Tables as Markdown and as HTML. Whatever a scenario's author wrote stays plain text."""

import html
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Table(NamedTuple):
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class Section(NamedTuple):
    title: str
    text: str
    tables: Sequence[Table] = ()


_STYLE = """
body { font: 14px/1.45 system-ui, sans-serif; color: #222; background: white; margin: 2em; }
h2 { margin: 1.8em 0 0; }
p { max-width: 60em; }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums; }
summary { cursor: pointer; font-weight: 600; }
th, td { text-align: left; vertical-align: top; padding: 0.25em 0.7em; }
th { border-block: 1px solid #222; background: white; position: sticky; top: 0; }
td { border-bottom: 1px solid #e4e4e4; }
.short { white-space: nowrap; }
.holds, .fails { font-weight: 600; }
.holds, .likely-holds { color: #0072B2; }
.fails, .likely-fails { color: #B34700; }
"""


def as_html(head: Section, sections: Iterable[Section]) -> str:
    parts = [
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">',
        f"{_element('title', head.title)}<style>{_STYLE}</style>",
    ]
    for section in (head, *sections):
        parts.append(_element("h1" if section is head else "h2", section.title))
        parts += (_element("p", paragraph) for paragraph in section.text.split("\n\n"))
        parts += map(_table, section.tables)
    return "\n".join([*parts, "</html>\n"])


def _table(table: Table) -> str:
    """A table with a caption is folded under it."""
    header = "".join(_element("th", name) for name in table.header)
    lines = [header, *("".join(map(_cell, row)) for row in table.rows)]
    text = "<table>\n" + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table>"
    if table.caption:
        return f"<details>{_element('summary', table.caption)}{text}</details>"
    return text


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{html.escape(text)}</{tag}>"


def _cell(text: str) -> str:
    verdict = text.replace(" ", "-") if re.fullmatch("(likely )?(holds|fails)", text) else ""
    classes = f' class="short {verdict}"' if len(text) < 22 else ""
    return f"<td{classes}>{html.escape(text)}</td>"


def as_markdown(head: Section, sections: Iterable[Section]) -> str:
    blocks = []
    for section in (head, *sections):
        blocks.append(f"{'#' if section is head else '##'} {_plain(section.title)}")
        blocks += map(_plain, section.text.split("\n\n"))
        for caption, header, rows in section.tables:
            lines = (header, ["---"] * len(header), *rows)
            blocks += [
                _plain(caption),
                "\n".join(f"| {' | '.join(map(_plain, x))} |" for x in lines),
            ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _plain(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|#$&~]", r"\\\g<0>", " ".join(text.split()))
