"""The commands that belong to the simulation study."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from copula_mmd.errors import InputError


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except InputError as mistake:
        typer.echo(mistake, err=True)
        raise typer.Exit(1) from None


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    starter: Annotated[
        bool,
        typer.Option("--starter", help="A small study with your own functions, not the paper's."),
    ] = False,
) -> None:
    """Make a ready study folder, with a Snakefile, profiles and the paper's scenarios."""
    from copula_mmd.study.folder import create

    with _refusing():
        create(folder, starter=starter)
    typer.echo(
        f"The study is ready. Run it:\n  cd {shlex.quote(str(folder))}\n  snakemake --cores 8"
    )


def upgrade(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Bring a study folder up to this release. Its settings, plug-ins and results are kept."""
    from copula_mmd.study.folder import upgrade

    with _refusing():
        notes = upgrade(folder)
    for note in notes:
        typer.echo(note)
    typer.echo(f"{folder} is up to date.")


def plan(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")] = Path(),
    replicates: Annotated[int | None, typer.Option(help="In place of each scenario's.")] = None,
    job_seconds: Annotated[float | None, typer.Option(help="In place of the setting.")] = None,
) -> None:
    """Check every scenario, and print its cells, fits and jobs. Nothing runs."""
    from copula_mmd.display.report import Report
    from copula_mmd.study.plan.load import load_study

    overrides = {"replicates": replicates, "job_seconds": job_seconds}
    with _refusing():
        study = load_study(folder, {key: x for key, x in overrides.items() if x is not None})

    rows = [["scenario", "group", "cells", "replicates", "fits", "jobs", "minutes"]]
    for name, x in study.plans.items():
        sizes = (len(x.cells), x.replicates, x.fits, len(x.jobs))
        minutes = sum(job.seconds for job in x.jobs) / 60
        group = study.scenarios[name].group or ""
        rows.append([name, group, *(f"{size:,}" for size in sizes), f"{minutes:,.1f}"])
    note = "Jobs leave out figures. Minutes are a rough guess, on one core."
    typer.echo(Report("", rows, [note]).text())
