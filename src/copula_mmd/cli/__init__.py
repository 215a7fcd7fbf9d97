"""The `copula-mmd` command. Each command imports what it needs when it runs, so help is quick."""

import io
import sys
from typing import Annotated

import typer

from copula_mmd import __version__
from copula_mmd.cli import fit_command, simulate_command, study_commands

app = typer.Typer(
    help="Robust estimation of copulas by Maximum Mean Discrepancy.",
    no_args_is_help=True,
    add_completion=False,
    # A mistake in the arguments is echoed as it was typed, and a crash shows none of the data.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"copula-mmd {__version__}")
        raise typer.Exit


_VERSION = typer.Option(
    "--version", callback=_print_version, is_eager=True, help="Show the version and exit."
)


@app.callback()
def _start(version: Annotated[bool, _VERSION] = False) -> None:
    # Escape the characters that the output's encoding lacks.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


app.command()(fit_command.fit)
app.command()(simulate_command.simulate)
app.command()(study_commands.init)
app.command()(study_commands.upgrade)
app.command()(study_commands.plan)
app.command()(study_commands.clean)
