"""A titled table with notes, as plain text, HTML or Markdown. Users' text stays text in all."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

WIDTH = 88

_WORD = re.compile(r"([^\W_]+)[\W_]*")
# Some locales split a line at semicolons or tabs, and a cell then starts after each.
_FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[ "]*[=+\-@＝＋－＠])')

# The two classes keep a notebook from reading dollar signs as mathematics.
_HTML = """\
<div class="tex2jax_ignore mathjax_ignore"><strong>{{ report.title }}</strong>
{{ table | safe }}
{% for note in report.notes %}<p>{{ note }}</p>{% endfor %}
</div>"""

# A page may break a long cell anywhere, and so keep the numbers whole.
_TABLE = """\
{% macro cell(tag, text) %}
<{{ tag }}{% if text is long %} class="long"{% endif %}>{{ text }}</{{ tag }}>
{%- endmacro %}
<table>
{% for header in rows[:1] %}
<thead><tr>{% for text in header %}{{ cell("th", text) }}{% endfor %}</tr></thead>
{% endfor %}
{% for row in rows[1:] %}
<tr>{% for text in row %}{{ cell("th" if loop.first else "td", text) }}{% endfor %}</tr>
{% endfor %}
</table>"""


@dataclass(frozen=True)
class Report:
    """One titled table with notes. The page of `--report` is made of many: see `document`."""

    title: str
    rows: Sequence[Sequence[str]] = ()
    """The header first. The first column is aligned left, and the others right."""
    notes: Sequence[str] = ()

    def text(self) -> str:
        r"""Return the table with its title and notes, wrapped for a terminal.

        >>> print(Report("Sizes", [["", "n"], ["a\nb", "10"]], ["A note."]).text())
        Sizes
        <BLANKLINE>
               n
        a\nb  10
        <BLANKLINE>
        A note.
        """
        from tabulate import tabulate

        table = tabulate(
            [[printable(cell) for cell in row] for row in self.rows],
            tablefmt="plain",
            colglobalalign="right",
            colalign=["left"],
            disable_numparse=True,
            preserve_whitespace=True,
        )
        parts = _wrap(self.title), table, "\n".join(map(_wrap, self.notes))
        return "\n\n".join(filter(None, parts))

    def html(self) -> str:
        from jinja2 import Template

        template: Template = Template(_HTML, autoescape=True, trim_blocks=True)
        return template.render(report=self, table=html_table(self.rows))

    def markdown(self) -> str:
        from tabulate import tabulate

        header, *rows = ([markdown_text(cell) for cell in row] for row in self.rows)
        # Without alignment, a long sentence does not pad its whole column.
        table = tabulate(rows, header, "github", disable_numparse=True, stralign=None)
        parts = markdown_text(self.title), table, *map(markdown_text, self.notes)
        return "\n\n".join(filter(None, parts))


def html_table(rows: Sequence[Sequence[str]]) -> str:
    from jinja2 import Environment

    environment = Environment(autoescape=True, trim_blocks=True)
    environment.tests["long"] = _is_long
    return environment.from_string(_TABLE).render(rows=rows)


def _is_long(cell: str) -> bool:
    """Return whether a cell may break. Counted in bytes, a wide Chinese letter weighs more."""
    return bool(re.search(rb"\S{15}|.{30}", cell.encode(errors="replace")))


def markdown_text(text: str) -> str:
    """Return the text on one line, with a backslash before each character that could be markup."""
    return re.sub(r"[\\`*_\[\]<>|#$&~]", r"\\\g<0>", " ".join(text.split()))


def spreadsheet_text(cell: str) -> str:
    """Return a CSV cell with an apostrophe before whatever a spreadsheet would run as a formula.

    >>> spreadsheet_text("=1+1"), spreadsheet_text("a-b"), spreadsheet_text("a;@b")
    ("'=1+1", 'a-b', "a;'@b")
    """
    return _FORMULA.sub("'", cell)


def printable(text: object) -> str:
    """Spell out the control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def shortened(columns: Sequence[object], width: int) -> list[str]:
    """Return names of at most `width` letters. Long ones first lose the words that they all share.

    >>> shortened(["daily_flow_at_Passau_bridge", "daily_flow_at_Linz_bridge", "rain"], 12)
    ['…Passau…', '…Linz…', 'rain']
    """
    names = [printable(name) for name in columns]
    words = [set(_WORD.findall(name)) for name in names if len(name) > width]
    shared = set.intersection(*words) if len(words) > 1 else set()

    def short(name: str) -> str:
        own = _WORD.sub(lambda word: "…" if word[1] in shared else word[0], name)
        name = re.sub(r"[\W_]*…", "…", own) if _WORD.search(own) else name
        half = (width - 1) // 2
        return name if len(name) <= width else f"{name[:half]}…{name[-half:]}"

    return [short(name) if len(name) > width else name for name in names]


def _wrap(text: str) -> str:
    return textwrap.fill(printable(text), WIDTH, break_on_hyphens=False, break_long_words=False)
