"""Writes a scenario's tables as CSV, Markdown and LaTeX."""

import csv
import io
import itertools
import math
import re
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

from copula_mmd.display.report import spreadsheet_text
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.files.storage import write_bytes
from copula_mmd.study.report import outputs
from copula_mmd.study.report.comparing import BEST, TIED
from copula_mmd.study.report.markup import latex, markdown, stand_ins
from copula_mmd.study.report.rows import Key, read_summary
from copula_mmd.study.report.tables.grid import NOTHING, TableEntry, TableGrid, arrange
from copula_mmd.study.spec.scenario import Brief

_LOOKS = {BEST: r"\textbf{%s}", TIED: r"\underline{%s}", "": "%s"}
_SHRINK = (
    r"\ifdim\wd0>\linewidth\ifdefined\resizebox",
    r"\setbox0=\hbox{\resizebox{\linewidth}{!}{\box0}}%",
    r"\fi\fi",
)
_OPENING = r"% Needs \usepackage{booktabs}. With graphicx, a wide table shrinks to the line."


def write(brief: Brief) -> None:
    scenario, files = brief.scenario, Paths(brief.scenario)
    summary = read_summary(Path(files.summary))
    for name, table in brief.tables.items():
        grid = arrange(table, summary, Path(files.estimates))
        key = f"{scenario}.{name}"
        texts = {"tex": as_latex(grid, key), "csv": as_csv(grid), "md": as_markdown(grid)}
        for suffix, text in texts.items():
            write_bytes(outputs.table_path(scenario, name, suffix), text.encode())


def as_csv(grid: TableGrid) -> str:
    """Return a table as CSV, with three columns for each of its own: value, error and mark.

    If any fit failed, a fourth counts those.
    """
    has_failures = any(entry.failed for row in grid.entries for entry in row)
    parts = ["", " mcse", " mark", " failed"] if has_failures else ["", " mcse", " mark"]
    names = [_name(grid, column) for column in grid.columns]
    header = [*grid.rows[0], *(name + part for name in names for part in parts)]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(spreadsheet_text, header))
    for row, entries in zip(grid.rows, grid.entries, strict=True):
        cells = [_csv_key(grid, axis, value) for axis, value in row.items()]
        for entry in entries:
            cells += [x if math.isfinite(x) else "" for x in (entry.value, entry.mcse)]
            cells += [entry.mark, entry.failed] if has_failures else [entry.mark]
        writer.writerow(cells)
    return text.getvalue()


def as_markdown(grid: TableGrid) -> str:
    names = [*grid.stub_titles(), *(_name(grid, column) for column in grid.columns)]
    lines = [list(map(markdown, names))]
    lines.append([":--"] * len(grid.rows[0]) + ["--:"] * len(grid.columns))
    for row, entries in zip(grid.rows, grid.entries, strict=True):
        lines.append([*map(markdown, grid.stub(row)), *map(_markdown_entry, entries)])
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    notes = " ".join(map(markdown, grid.notes(tied_look="Italic")))
    return "\n\n".join(filter(None, [markdown(grid.table.caption), table, notes])) + "\n"


def _csv_key(grid: TableGrid, axis: str, value: str | float) -> str | float:
    if isinstance(value, str):
        return spreadsheet_text(grid.words.word(axis, value))
    return int(value) if float(value).is_integer() else value  # A column with gaps holds floats.


def _name(grid: TableGrid, column: Key) -> str:
    return ", ".join(filter(None, grid.heading(column)))


def _markdown_entry(entry: TableEntry) -> str:
    dagger = "†" if entry.failed else ""
    if not math.isfinite(entry.value):
        return NOTHING + dagger
    emphasis = {BEST: "**", TIED: "*"}.get(entry.mark, "")
    value, error = entry.rounded(entry.value), entry.rounded(entry.mcse)
    return f"{emphasis}{value}{emphasis} ({error}){dagger}"


def as_latex(grid: TableGrid, key: str) -> str:
    r"""Return a table for \input. Without a caption it is a box, for the author's own float."""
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
    if notes := " ".join(map(latex, grid.notes(tied_look="Underlined"))):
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
        anchor = re.sub(r"[^A-Za-z0-9_.-]", lambda x: f"u{ord(x[0]):x}", key)
        caption = rf"\caption{{{latex(grid.table.caption)}}}\label{{tab:{anchor}}}\smallskip"
        opening, lines, closing = r"\begin{table}", [r"\centering", caption, *lines], r"\end{table}"
    else:
        opening, closing = r"\begingroup", r"\endgroup"
    return "\n".join([_OPENING, opening, *stand_ins(lines), *lines, closing, ""])


def _header(grid: TableGrid) -> Iterator[str]:
    """Yield a line for each axis, on which a heading spans the columns that share it."""
    stub = [latex(title) for title in grid.stub_titles()]
    headings = [grid.heading(column) for column in grid.columns]
    for depth in range(1, len(headings[0])):
        cells, rules, first = [""] * len(stub), [], len(stub) + 1
        for outer, group in itertools.groupby(headings, itemgetter(slice(depth))):
            spanned = list(group)
            # A heading with nothing beneath it goes down to the last line.
            text = latex(outer[-1]) if any(any(x[depth:]) for x in spanned) else ""
            cells.append(rf"\multicolumn{{{len(spanned)}}}{{c}}{{{text}}}")
            if text:
                rules.append(rf"\cmidrule(lr){{{first}-{first + len(spanned) - 1}}}")
            first += len(spanned)
        if rules:
            yield _latex_line(cells)
            yield " ".join(rules)
    lowest = [_lowest(heading, headings) for heading in headings]
    yield _latex_line([*stub, *map(latex, lowest)])


def _lowest(heading: list[str], headings: list[list[str]]) -> str:
    """Return a column's innermost phrase, unless that already spans it and others."""
    depth = max(i for i, phrase in enumerate(heading) if phrase) + 1
    is_above = any(x[:depth] == heading[:depth] and any(x[depth:]) for x in headings)
    return "" if is_above else heading[depth - 1]


def _body(grid: TableGrid) -> Iterator[str]:
    """Yield the rows. An outer key is written once, at the top of its rows."""
    above: list[object] = []
    for row, entries in zip(grid.rows, grid.entries, strict=True):
        keys = list(row.values())
        same = next((i for i, x in enumerate(above) if x != keys[i]), 0)
        if above and not same and len(keys) > 1:
            yield r"\addlinespace"
        stub = [""] * same + [latex(word) for word in grid.stub(row)[same:]]
        yield _latex_line([*stub, *map(_latex_entry, entries)])
        above = keys


def _latex_entry(entry: TableEntry) -> str:
    text = _LOOKS[entry.mark] % latex(entry.rounded(entry.value))
    if math.isfinite(entry.value):
        text += f" ({latex(entry.rounded(entry.mcse))})"
    return text + r"\rlap{$^\dagger$}" if entry.failed else text


def _latex_line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
