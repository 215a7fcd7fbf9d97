"""The `copula-mmd` command. Each command imports what it needs when it runs, so help is quick."""

import io
import sys

import typer

from copula_mmd.cli import fit, simulate, study

app = typer.Typer(
    help="Robust estimation of copulas by Maximum Mean Discrepancy.",
    no_args_is_help=True,
    add_completion=False,
    # A mistake in the arguments is echoed as it was typed, and a crash shows none of the data.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@app.callback()
def _escape_what_the_output_cannot_encode() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


app.command()(fit.fit)
app.command()(simulate.simulate)
app.command()(study.init)
app.command()(study.upgrade)
app.command()(study.plan)
