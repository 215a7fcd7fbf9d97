"""The `fit` command: its options, and the order of its work."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from copula_mmd.cli.mistakes import reported
from copula_mmd.cli.progress import Progress
from copula_mmd.errors import InputError

PLOT_FORMATS = (".pdf", ".png", ".svg")

_FILE = typer.Argument(metavar="FILE", help="Delimited text, an Excel workbook or Parquet.")
_COLUMN = Option(
    "--column",
    "-c",
    metavar="NAME",
    help="A column's name or number; give two or more. By default, all that hold numbers.",
)
_FAMILY = Option(metavar="NAME", help="A family, such as gaussian or gumbel; auto chooses one.")
_METHOD = Option(
    metavar="NAME",
    help="The fit to save, test and draw. By default reweighted, or mmd with a kernel option.",
)
_KERNEL = Option(metavar="NAME", help="The MMD's kernel; by default gaussian.")
_SCALE = Option(metavar="NAME", help="Its scale: normal, the default, or uniform.")
_INTERVAL = Option(metavar="NAME", help="asymptotic, bootstrap, subsampling or none.")
_ENCODING = Option(metavar="NAME", help="For text that is neither Unicode nor Windows-1252.")
_TIES = Option(metavar="NAME", help="interval, or average for R's average ranks.")
_JOINT = Option(help="Save the copula with its margins to this JSON file, for `simulate`.")
_SERIAL = Option(help="Whether the rows are a time series. By default, their order decides.")


def fit(
    file: Annotated[Path, _FILE],
    column: Annotated[list[str] | None, _COLUMN] = None,
    family: Annotated[str, _FAMILY] = "auto",
    rotation: Annotated[int, Option(help="0, 90, 180 or 270, with --family.")] = 0,
    method: Annotated[str | None, _METHOD] = None,
    kernel: Annotated[str | None, _KERNEL] = None,
    scale: Annotated[str | None, _SCALE] = None,
    gamma: Annotated[float | None, Option(help="The bandwidth; by default the family's.")] = None,
    interval: Annotated[str, _INTERVAL] = "asymptotic",
    level: Annotated[float, Option(help="The intervals' confidence level.")] = 0.95,
    test: Annotated[bool, Option("--test", help="Test the goodness of fit too.")] = False,
    resamples: Annotated[int, Option(help="For the test and for resampled intervals.")] = 1000,
    seed: Annotated[int, Option(min=0, help="For the same.")] = 0,
    rank: Annotated[bool, Option(help="Rank the values, or take uniforms as they are.")] = True,
    ties: Annotated[str, _TIES] = "interval",
    serial: Annotated[bool | None, _SERIAL] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="A workbook's sheet.")] = None,
    header: Annotated[int | None, Option(min=0, help="The header's line; 0 for none.")] = None,
    decimal: Annotated[str | None, Option(metavar=".|,", help="The decimal mark.")] = None,
    encoding: Annotated[str | None, _ENCODING] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of tables.")] = False,
    plot: Annotated[Path | None, Option(help="Draw the diagnostics to a PDF, PNG or SVG.")] = None,
    joint: Annotated[Path | None, _JOINT] = None,
) -> None:
    """Find the outliers in a file, and fit a copula by four methods."""
    from copula_mmd.api.defaults import named
    from copula_mmd.cli import output, reader
    from copula_mmd.cli.comparison import Request, compare

    with reported(), closing(Progress()) as progress:
        if plot:
            _check_output("--plot", plot, PLOT_FORMATS, file)
        if joint:
            _check_output("--joint", joint, (".json",), file)
        kernel_options = named(kernel=kernel, scale=scale, gamma=gamma)
        request = Request(
            family,
            rotation,
            method,
            kernel_options,
            interval,
            level,
            test,
            resamples,
            seed,
            rank,
            ties,
            serial,
        )
        progress.step("Reading the file")
        reading = reader.read(
            file, column or [], sheet=sheet, header=header, decimal=decimal, encoding=encoding
        )
        comparison = compare(reading.values, request, progress)
        show = output.as_json if as_json else output.as_text
        typer.echo(show(comparison, reading))
        if joint:
            joint.write_text(comparison.fit.joint().to_json(), encoding="utf-8")
        if plot:
            from copula_mmd.api.fit import subject
            from copula_mmd.display.plots import overview

            progress.step("Drawing")
            overview(subject(comparison.fit), plot)


def _check_output(option: str, path: Path, formats: tuple[str, ...], file: Path) -> None:
    if path.exists() and path.samefile(file):
        raise InputError(f"{option} names the file of data, which it would overwrite.")
    if path.suffix.lower() not in formats:
        raise InputError(f"{option} needs a file name that ends in {' or '.join(formats)}.")
    if not path.parent.is_dir():
        raise InputError(f"{option}: there is no folder {str(path.parent)!r}.")
