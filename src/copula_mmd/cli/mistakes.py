"""A user's mistake ends a command with one line, and no traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from copula_mmd.errors import InputError


@contextmanager
def reported() -> Iterator[None]:
    from copula_mmd.display.report import printable

    try:
        yield
    except InputError as mistake:
        typer.echo(f"Error: {printable(mistake)}", err=True)
        raise typer.Exit(1) from None
    except BrokenPipeError:
        raise  # The reader of the output has gone, which Typer handles quietly.
    except OSError as error:
        cause = f"{error.strerror}: {error.filename!r}" if error.filename else printable(error)
        typer.echo(f"Error: {cause}", err=True)
        raise typer.Exit(1) from None
