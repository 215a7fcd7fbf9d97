"""The commands that belong to the simulation study."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from copula_mmd.errors import InputError

_MOST_LISTED = 10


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
        notes = create(folder, starter=starter)
    for note in notes:
        typer.echo(note)
    typer.echo(
        f"The study is ready. Run it:\n  cd {shlex.quote(str(folder))}\n  snakemake --cores 8"
    )


def upgrade(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Bring a study folder up to this release. Earlier results move to before-upgrade/."""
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
    mcse: Annotated[
        str | None,
        typer.Option(
            metavar="ERROR",
            help="Say how many replicates this Monte Carlo error needs: 0.001, or 5% of the value.",
        ),
    ] = None,
    measure: Annotated[str, typer.Option(help="The measure that --mcse is about.")] = "rmse",
) -> None:
    """Check every scenario, and print its cells, its fits and the work left. Nothing runs."""
    from copula_mmd.cli.workload import precision, workload
    from copula_mmd.study.plan.load import load_study
    from copula_mmd.study.results.precision import Goal, measures_at_hand

    overrides = {"replicates": replicates, "job_seconds": job_seconds}
    with _refusing():
        study = load_study(folder, {key: x for key, x in overrides.items() if x is not None})
        own = measures_at_hand(study.plans.values(), study.root)
        goal = None if mcse is None else Goal.read(measure, mcse, own)
        typer.echo(workload(study).text())
        if goal:
            typer.echo(f"\n{precision(study, goal).text()}")


def clean(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")] = Path(),
    yes: Annotated[bool, typer.Option("--yes", help="Delete without asking.")] = False,
) -> None:
    """Show the stored fits that no scenario needs, and ask whether to delete them."""
    from copula_mmd.study.clean import delete, unneeded

    with _refusing():
        kinds = unneeded(folder)
    if not kinds:
        typer.echo("There is nothing to delete.")
        return
    for kind, paths in kinds.items():
        megabytes = sum(path.stat().st_size for path in paths) / 1e6
        typer.echo(f"{kind.capitalize()} ({megabytes:,.1f} MB):")
        typer.echo("".join(f"  {path}\n" for path in paths[:_MOST_LISTED]), nl=False)
        if len(paths) > _MOST_LISTED:
            typer.echo(f"  and {len(paths) - _MOST_LISTED:,} more")
    if not yes:
        typer.echo("A scenario needs only what config.yaml asks for, and nothing from a --config.")
        typer.confirm("Delete these files for good?", abort=True)
    with _refusing():
        delete(path for paths in kinds.values() for path in paths)
    typer.echo(f"Files deleted: {sum(map(len, kinds.values())):,}.")
