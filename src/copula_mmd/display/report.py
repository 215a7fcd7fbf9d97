"""A titled table with notes, as plain text or as HTML. Users' text stays text in both."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

WIDTH = 88

# The two classes keep a notebook from reading dollar signs as mathematics.
_HTML = """\
<div class="tex2jax_ignore mathjax_ignore"><strong>{{ report.title }}</strong>
<table>
{% for header in report.rows[:1] %}
<tr>{% for cell in header %}<th>{{ cell }}</th>{% endfor %}</tr>
{% endfor %}
{% for row in report.rows[1:] %}
<tr><th>{{ row[0] }}</th>{% for cell in row[1:] %}<td>{{ cell }}</td>{% endfor %}</tr>
{% endfor %}
</table>
{% for note in report.notes %}<p>{{ note }}</p>{% endfor %}
</div>"""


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
        return template.render(report=self)


def printable(text: object) -> str:
    """Spell out the control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def _wrap(text: str) -> str:
    return textwrap.fill(printable(text), WIDTH, break_on_hyphens=False, break_long_words=False)
