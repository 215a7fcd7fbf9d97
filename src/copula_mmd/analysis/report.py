"""A titled table with notes, as plain text or as HTML. Users' text stays text in both."""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

WIDTH = 88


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
        rows = [[printable(cell) for cell in row] for row in self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = (
            "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
            for first, *rest in rows
        )
        parts = _wrap(self.title), "\n".join(table), "\n".join(map(_wrap, self.notes))
        return "\n\n".join(filter(None, parts))

    def html(self) -> str:
        rows = (
            "".join(_element("td" if i and j else "th", cell) for j, cell in enumerate(row))
            for i, row in enumerate(self.rows)
        )
        table = "".join(f"<tr>{row}</tr>" for row in rows)
        notes = "".join(_element("p", note) for note in self.notes)
        # These classes keep a notebook from reading dollar signs as mathematics.
        opening = '<div class="tex2jax_ignore mathjax_ignore">'
        return f"{opening}{_element('strong', self.title)}<table>{table}</table>{notes}</div>"


def printable(text: object) -> str:
    """Spell out the control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def _wrap(text: str) -> str:
    return textwrap.fill(printable(text), WIDTH, break_on_hyphens=False, break_long_words=False)


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{html.escape(text)}</{tag}>"
