"""A titled table with notes, as plain text, HTML or Markdown. Users' text stays text in all."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

WIDTH = 88

# The two classes keep a notebook from reading dollar signs as mathematics.
_HTML = """\
<div class="tex2jax_ignore mathjax_ignore"><strong>{{ report.title }}</strong>
{{ table | safe }}
{% for note in report.notes %}<p>{{ note }}</p>{% endfor %}
</div>"""

_TABLE = """\
<table>
{% for header in rows[:1] %}
<tr>{% for cell in header %}<th>{{ cell }}</th>{% endfor %}</tr>
{% endfor %}
{% for row in rows[1:] %}
<tr><th>{{ row[0] }}</th>{% for cell in row[1:] %}
<td>{{ cell }}</td>
{%- endfor %}</tr>
{% endfor %}
</table>"""


@dataclass(frozen=True)
class Report:
    title: str
    rows: Sequence[Sequence[str]] = ()
    """The header first. The first column is aligned left, and the others right."""
    notes: Sequence[str] = ()

    def text(self) -> str:
        r"""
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
    from jinja2 import Template

    template: Template = Template(_TABLE, autoescape=True, trim_blocks=True)
    return template.render(rows=rows)


def markdown_text(text: str) -> str:
    """On one line, with a backslash before each character that could be markup."""
    return re.sub(r"[\\`*_\[\]<>|#$&~]", r"\\\g<0>", " ".join(text.split()))


def printable(text: object) -> str:
    """Spell out the control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def _wrap(text: str) -> str:
    return textwrap.fill(printable(text), WIDTH, break_on_hyphens=False, break_long_words=False)
