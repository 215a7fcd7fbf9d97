"""A table as CSV, for programs and spreadsheets, and as Markdown."""

import csv
import io
import math
from pathlib import Path

from copula_mmd.display.report import markdown_text, spreadsheet_text
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.files.storage import atomic
from copula_mmd.study.report import outputs
from copula_mmd.study.report.comparison import BEST, TIED
from copula_mmd.study.report.maths import pieces
from copula_mmd.study.report.rows import Key, read_summary
from copula_mmd.study.report.tables.grid import NOTHING, Entry, Grid, arrange
from copula_mmd.study.report.tables.latex import as_latex
from copula_mmd.study.spec.reports import TABLES

# Where Markdown knows no mathematics, these would be a tag, a new cell or a link.
_IN_MATHS = {"<": r"\lt ", ">": r"\gt ", r"\|": r"\Vert ", "|": r"\vert ", "](": "] ("}


def as_csv(grid: Grid) -> str:
    """Each column of the table becomes three: its value at full precision, its error, its mark.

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
        cells = [
            spreadsheet_text(grid.words.word(axis, value))
            if isinstance(value, str)
            else _exact(value)
            for axis, value in row.items()
        ]
        for entry in entries:
            cells += [x if math.isfinite(x) else "" for x in (entry.value, entry.mcse)]
            cells += [entry.mark, entry.failed] if has_failures else [entry.mark]
        writer.writerow(cells)
    return text.getvalue()


def as_markdown(grid: Grid) -> str:
    names = [*grid.stub_titles(), *(_name(grid, column) for column in grid.columns)]
    lines = [list(map(_markdown, names))]
    lines.append([":--"] * len(grid.rows[0]) + ["--:"] * len(grid.columns))
    for row, entries in zip(grid.rows, grid.entries, strict=True):
        lines.append([*map(_markdown, grid.stub(row)), *map(_entry, entries)])
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    notes = " ".join(map(_markdown, grid.notes(tied_look="Italic")))
    return "\n\n".join(filter(None, [_markdown(grid.table.caption), table, notes])) + "\n"


def _exact(number: float) -> float:
    """A whole number stays one, though its column has gaps."""
    return int(number) if float(number).is_integer() else number


def _name(grid: Grid, column: Key) -> str:
    return ", ".join(filter(None, grid.heading(column)))


def _entry(entry: Entry) -> str:
    dagger = "†" if entry.failed else ""
    if not math.isfinite(entry.value):
        return NOTHING + dagger
    emphasis = {BEST: "**", TIED: "*"}.get(entry.mark, "")
    value, error = entry.rounded(entry.value), entry.rounded(entry.mcse)
    return f"{emphasis}{value}{emphasis} ({error}){dagger}"


def _markdown(text: str) -> str:
    parts = []
    for part, is_maths in pieces(" ".join(text.split())):
        if is_maths:
            for sign, command in _IN_MATHS.items():
                part = part.replace(sign, command)
            parts.append(f"${part.strip()}$")
        else:
            parts.append(" ".join(map(markdown_text, part.split(" "))))
    return "".join(parts)


def write(scenario: str) -> None:
    results = Paths(scenario)
    summary = read_summary(Path(results.summary))
    tables = TABLES.validate_json(Path(outputs.table_specs_path(scenario)).read_bytes())
    for name, table in tables.items():
        grid = arrange(table, summary, Path(results.estimates))
        key = f"{scenario}.{name}"
        texts = {"tex": as_latex(grid, key), "csv": as_csv(grid), "md": as_markdown(grid)}
        for suffix, text in texts.items():
            with atomic(outputs.table_path(scenario, name, suffix)) as partial:
                partial.write_bytes(text.encode())
