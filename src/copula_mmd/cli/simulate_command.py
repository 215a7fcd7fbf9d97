"""The `simulate` command: rows drawn from a saved joint model, or uniforms from a saved fit."""

import math
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer
from typer import Option

from copula_mmd.cli.destination import check_new, check_output, replacing
from copula_mmd.cli.terminal import Progress, reported
from copula_mmd.display.report import printable, spreadsheet_text
from copula_mmd.errors import InputError, integer_in

if TYPE_CHECKING:
    import pandas as pd

    from copula_mmd.joint.distribution import Joint

FORMATS = (".csv", ".parquet")
MAX_MODEL_BYTES = 2**28

_ROWS_AT_ONCE = 2**14

_MODEL = typer.Argument(metavar="MODEL", help="The JSON of `fit --joint`, or of `fit --json`.")
_GIVEN = Option(
    metavar="NAME=VALUE",
    help="A column's value, or its range as NAME=LOW..HIGH, NAME=LOW.. or NAME=..HIGH. Repeatable.",
)
_OUTPUT = Option("--output", "-o", help="A new CSV or Parquet file. By default, CSV is printed.")


def simulate(
    model: Annotated[Path, _MODEL],
    rows: Annotated[int, Option("--rows", "-n", help="How many to draw.")] = 1000,
    given: Annotated[list[str] | None, _GIVEN] = None,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same rows.")] = 0,
    output: Annotated[Path | None, _OUTPUT] = None,
    force: Annotated[bool, Option("--force", help="Replace the output if it exists.")] = False,
) -> None:
    """Draw rows from a saved model: in the data's units, or uniforms from a fit alone."""
    with reported(), closing(Progress()) as progress:
        if output:
            check_output("--output", output, FORMATS, model)
            if not force:
                check_new(output)
        joint = _loaded(model)
        tables = _drawn(joint, rows, seed, _conditions(given or [], joint), progress)
        if output is None:
            _write_csv(tables, sys.stdout)
            return
        with replacing(output) as draft:
            if output.suffix.lower() == ".parquet":
                _write_parquet(tables, draft)
            else:
                with draft.open("w", encoding="utf-8", newline="") as file:
                    _write_csv(tables, file)


def _drawn(
    joint: "Joint", rows: int, seed: int, given: dict[Any, Any], progress: Progress
) -> Iterator["pd.DataFrame"]:
    """Yield the rows in parts, which bounds the memory. Zero rows give one part, for the header."""
    import numpy as np
    import pandas as pd

    from copula_mmd.models.copula import MAX_DRAWN_VALUES

    names = [str(column) for column in joint.columns]
    rng = np.random.default_rng(seed)
    integer_in("The sample size", rows, 0, MAX_DRAWN_VALUES // len(names))
    count = progress.step("Drawing rows")
    for done in range(0, max(rows, 1), _ROWS_AT_ONCE):
        size = min(_ROWS_AT_ONCE, rows - done)
        yield pd.DataFrame(joint.rvs(size, rng=rng, given=given)).set_axis(names, axis=1)
        count(done + size, rows)


def _write_parquet(tables: Iterator["pd.DataFrame"], path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    first = pa.Table.from_pandas(next(tables), preserve_index=False)
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(pa.Table.from_pandas(table, first.schema, preserve_index=False))


def _write_csv(tables: Iterator["pd.DataFrame"], file: TextIO) -> None:
    for part, table in enumerate(tables):
        header = [spreadsheet_text(printable(name)) for name in table.columns]
        table.to_csv(file, header=False if part else header, index=False, lineterminator="\n")


def _loaded(path: Path) -> "Joint":
    from copula_mmd.api.fit import Fit
    from copula_mmd.fits import saving
    from copula_mmd.fits.documents import parsed
    from copula_mmd.joint.distribution import Joint

    if path.stat().st_size > MAX_MODEL_BYTES:
        raise InputError(f"{str(path)!r} is too large for a saved model.")
    text = path.read_bytes()
    try:
        is_a_fit = parsed(text).get("format") in (saving.FORMAT, saving.VINE_FORMAT)
    except InputError as error:
        raise InputError(f"{str(path)!r} is not a model from `fit --joint`. {error}") from None
    if not is_a_fit:
        return Joint.from_json(text)

    from scipy.stats import uniform

    fit = Fit.from_json(text)
    typer.echo("A fit has no margins, so these are uniforms. `fit --joint` saves both.", err=True)
    return fit.joint(margins=dict.fromkeys(fit.columns, uniform()))


def _conditions(options: list[str], joint: "Joint") -> dict[Any, Any]:
    columns = {str(column): column for column in joint.columns}
    found: dict[Any, Any] = {}
    for option in options:
        name, equals, value = option.rpartition("=")
        if not equals:
            raise InputError(f"--given needs NAME=VALUE or NAME=LOW..HIGH, not {option!r}.")
        column = columns.get(name, columns.get(name.strip(), name))
        if column in found:
            raise InputError(f"--given names {name!r} twice.")
        low, dots, high = value.partition("..")
        if dots:
            found[column] = [_number(end, option) if end.strip() else None for end in (low, high)]
        else:
            found[column] = _number(value, option)
    return found


def _number(text: str, option: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if math.isnan(number):
        raise InputError(f"--given {option!r}: {text!r} is not a number such as 1250.5.")
    return number
