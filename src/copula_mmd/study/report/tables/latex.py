"""A table as LaTeX, for \\input in a document that loads booktabs."""

import itertools
import math
import re
from collections.abc import Iterator
from operator import itemgetter

from copula_mmd.study.report.comparison import BEST, TIED
from copula_mmd.study.report.tables.escaping import STAND_INS, escaped
from copula_mmd.study.report.tables.grid import Entry, Grid

_LOOKS = {BEST: r"\textbf{%s}", TIED: r"\underline{%s}", "": "%s"}
_SHRINK = (
    r"\ifdim\wd0>\linewidth\ifdefined\resizebox",
    r"\setbox0=\hbox{\resizebox{\linewidth}{!}{\box0}}%",
    r"\fi\fi",
)
_OPENING = r"% Needs \usepackage{booktabs}. With graphicx, a wide table shrinks to the line."


def as_latex(grid: Grid, key: str) -> str:
    """Without a caption it is a box, which can stand in the author's own table environment."""
    lines = [
        r"\setbox0=\hbox{%",
        rf"\begin{{tabular}}{{{'l' * len(grid.rows[0])}{'r' * len(grid.columns)}}}",
        r"\toprule",
        *_header(grid),
        r"\midrule",
        *_body(grid),
        r"\bottomrule",
        r"\end{tabular}}%",
        *_SHRINK,
    ]
    if notes := " ".join(map(escaped, grid.notes(tied_look="Underlined"))):
        # The notes are as wide as the table, or as half the line if that is more.
        lines += [
            r"\begin{minipage}{\ifdim\wd0>0.5\linewidth\wd0\else0.5\linewidth\fi}",
            r"\centerline{\box0}\smallskip\footnotesize",
            notes,
            r"\end{minipage}%",
        ]
    else:
        lines.append(r"\mbox{\box0}%")
    lines = [r"\small\setlength{\tabcolsep}{4pt}%", *lines]
    if grid.table.caption:
        label = re.sub(r"[^A-Za-z0-9_.-]", lambda x: f"u{ord(x[0]):x}", key)
        caption = rf"\caption{{{escaped(grid.table.caption)}}}\label{{tab:{label}}}\smallskip"
        opening, lines, closing = r"\begin{table}", [r"\centering", caption, *lines], r"\end{table}"
    else:
        opening, closing = r"\begingroup", r"\endgroup"
    used = set(re.findall(r"\\[a-zA-Z]+", "\n".join(lines)))
    provided = [rf"\providecommand{{{x}}}{{{y}}}%" for x, y in STAND_INS.items() if x in used]
    return "\n".join([_OPENING, opening, *provided, *lines, closing, ""])


def _header(grid: Grid) -> Iterator[str]:
    """A line for each axis, on which a heading spans the columns that share it."""
    stub = [escaped(title) for title in grid.stub_titles()]
    headings = [grid.heading(column) for column in grid.columns]
    for depth in range(1, len(headings[0])):
        cells, rules, first = [""] * len(stub), [], len(stub) + 1
        for outer, group in itertools.groupby(headings, itemgetter(slice(depth))):
            spanned = list(group)
            # A heading with nothing beneath it goes down to the last line.
            text = escaped(outer[-1]) if any(any(x[depth:]) for x in spanned) else ""
            cells.append(rf"\multicolumn{{{len(spanned)}}}{{c}}{{{text}}}")
            if text:
                rules.append(rf"\cmidrule(lr){{{first}-{first + len(spanned) - 1}}}")
            first += len(spanned)
        if rules:
            yield _line(cells)
            yield " ".join(rules)
    lowest = [_lowest(heading, headings) for heading in headings]
    yield _line([*stub, *map(escaped, lowest)])


def _lowest(heading: list[str], headings: list[list[str]]) -> str:
    """The innermost phrase, unless it already spans this column and others."""
    depth = max(i for i, phrase in enumerate(heading) if phrase) + 1
    is_above = any(x[:depth] == heading[:depth] and any(x[depth:]) for x in headings)
    return "" if is_above else heading[depth - 1]


def _body(grid: Grid) -> Iterator[str]:
    """An outer key is written once, at the top of its rows."""
    above: list[object] = []
    for row, entries in zip(grid.rows, grid.entries, strict=True):
        keys = list(row.values())
        same = next((i for i, x in enumerate(above) if x != keys[i]), 0)
        if above and not same and len(keys) > 1:
            yield r"\addlinespace"
        stub = [""] * same + [escaped(word) for word in grid.stub(row)[same:]]
        yield _line([*stub, *map(_entry, entries)])
        above = keys


def _entry(entry: Entry) -> str:
    text = _LOOKS[entry.mark] % escaped(entry.rounded(entry.value))
    if math.isfinite(entry.value):
        text += f" ({escaped(entry.rounded(entry.mcse))})"
    return text + r"\rlap{$^\dagger$}" if entry.failed else text


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
