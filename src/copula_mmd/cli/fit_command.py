"""The `fit` command: its options, and the order of its work."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from copula_mmd.cli.destination import check_new, check_output, replacing
from copula_mmd.cli.terminal import Progress, reported

if TYPE_CHECKING:
    from copula_mmd.cli.comparison import Comparison

FORMATS = {
    "--scores": (".csv", ".parquet"),
    "--report": (".html", ".htm"),
    "--joint": (".json",),
    "--plot": (".pdf", ".png", ".svg"),
}

_PLOTTED_TREES = 3

_FILE = typer.Argument(
    metavar="FILE",
    help="Delimited text, also in gzip; an Excel workbook; Parquet; or - for standard input.",
)
_COLUMN = Option(
    "--column",
    "-c",
    metavar="NAME",
    help="A column's name or number; give two or more. By default, all that hold numbers.",
)
_FAMILY = Option(
    metavar="NAME", help="A family such as gumbel, vine or nonparametric; auto chooses one."
)
_METHOD = Option(
    metavar="NAME",
    help="The fit to save, test and draw. By default reweighted, or mmd with a kernel option.",
)
_SET_ASIDE = Option(
    metavar="WHAT",
    help="errors (the default), groups, nothing, or the file's lines, such as 3,17,40-45.",
)
_KERNEL = Option(metavar="NAME", help="The MMD's kernel; by default gaussian.")
_SCALE = Option(metavar="NAME", help="Its scale: normal, the default, or uniform.")
_INTERVAL = Option(metavar="NAME", help="asymptotic, bootstrap, subsampling or none.")
_ENCODING = Option(metavar="NAME", help="For text that is neither Unicode nor Windows-1252.")
_TIES = Option(metavar="NAME", help="interval, or average for R's average ranks.")
_JOINT = Option(help="Save the copula with its margins to this JSON file, for `simulate`.")
_WEIGHTS = Option(metavar="NAME", help="A column that says how much each row counts.")
_REPORT = Option(help="Write the data, outliers, candidates, estimates and tails to an HTML file.")
_SCORES = Option(help="Write the rows, with their outlier scores, to a new CSV or Parquet file.")
_FORCE = Option("--force", help="Let --scores replace a file that exists.")
_SERIAL = Option(help="Whether the rows are a time series. By default, their order decides.")


def fit(
    file: Annotated[Path, _FILE],
    column: Annotated[list[str] | None, _COLUMN] = None,
    weights: Annotated[str | None, _WEIGHTS] = None,
    family: Annotated[str, _FAMILY] = "auto",
    rotation: Annotated[int, Option(help="0, 90, 180 or 270, with --family.")] = 0,
    method: Annotated[str | None, _METHOD] = None,
    set_aside: Annotated[str | None, _SET_ASIDE] = None,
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
    report: Annotated[Path | None, _REPORT] = None,
    scores: Annotated[Path | None, _SCORES] = None,
    force: Annotated[bool, _FORCE] = False,
) -> None:
    """Find the errors in a file, and fit a copula by four methods."""
    from copula_mmd import reader
    from copula_mmd.api.request import given_options
    from copula_mmd.cli import exports, printout
    from copula_mmd.cli.comparison import FitOptions, compare

    outputs = {"--scores": scores, "--report": report, "--joint": joint, "--plot": plot}
    files = {option: path for option, path in outputs.items() if path is not None}
    with reported():
        for option, path in files.items():
            check_output(option, path, FORMATS[option], file)
        if scores and not force:  # It may be another file of data.
            check_new(scores)
        kernel_options = given_options(kernel=kernel, scale=scale, gamma=gamma)
        options = FitOptions(
            family,
            rotation,
            method,
            set_aside,
            kernel_options,
            interval,
            level,
            test,
            resamples,
            seed,
            rank,
            ties,
            serial,
            in_full=as_json,
            lists_every_pair=as_json or report is not None,
        )
        text = None
        try:
            with closing(Progress()) as progress:
                progress.step("Reading the file")
                reading = reader.read(
                    file,
                    column or [],
                    weights=weights,
                    sheet=sheet,
                    header=header,
                    decimal=decimal,
                    encoding=encoding,
                )
                comparison = compare(reading, options, progress)
                progress.step("Gathering the results")
                text = exports.as_json(comparison) if as_json else printout.as_text(comparison)
                for option, path in files.items():
                    progress.step(f"Writing the file of {option}")
                    with replacing(path) as draft:
                        _write(option, draft, comparison, file)
        finally:
            # A file that fails does not cost the results, and a closed pipe costs no file.
            if text is not None:
                typer.echo(text)


def _write(option: str, path: Path, comparison: "Comparison", source: Path) -> None:
    from copula_mmd.vine import Vine

    if option == "--scores":
        from copula_mmd.cli.exports import write_scores

        write_scores(comparison, path)
    elif option == "--report":
        from copula_mmd.cli.html_report import as_page

        path.write_text(as_page(comparison, source), encoding="utf-8")
    elif option == "--joint":
        path.write_text(comparison.fit.joint().to_json(), encoding="utf-8")
    elif isinstance(comparison.fit.copula, Vine):
        from copula_mmd.vine.trees import save_trees

        save_trees(comparison.fit.copula, _PLOTTED_TREES, path)
    else:
        from copula_mmd.display.plots import overview

        overview(comparison.fit.result.view(), path)
