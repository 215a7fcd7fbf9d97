"""What a command says on stderr: its progress, once the work has lasted, and a user's mistake."""

import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

import typer

from copula_mmd.display.report import printable
from copula_mmd.errors import InputError
from copula_mmd.pace import duration

QUIET_SECONDS = 2.0


@contextmanager
def reported() -> Iterator[None]:
    """End the command with one line, and no traceback, after a mistake in its input."""
    try:
        yield
    except BrokenPipeError:
        raise  # The reader of the output has gone, which Typer handles quietly.
    except (InputError, OSError) as error:
        cause = printable(error)
        if isinstance(error, OSError) and error.filename:
            cause = f"{error.strerror}: {error.filename!r}"
        typer.echo(f"Error: {cause}", err=True)
        raise typer.Exit(1) from None


class Progress:
    """Names the current step and, if that step is counted, the time that it still needs."""

    def __init__(self) -> None:
        self.step("Starting")
        self._closed = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)
        self._ticker.start()

    def step(self, text: str) -> Callable[[int, int], None]:
        """Start a step, and return the function that is told its (done, total)."""
        self._text, self._count, self._began = text, (0, 0), monotonic()

        def tell(done: int, total: int) -> None:
            self._count = done, total

        return tell

    def close(self) -> None:
        self._closed.set()
        self._ticker.join()

    def line(self, elapsed: float) -> str:
        """Return the line to show when the step has lasted so many seconds."""
        done, total = self._count
        if not 0 < done < total:
            return f"{self._text} ..."
        left = duration(elapsed * (total - done) / done)
        return f"{self._text}, {done:,} of {total:,}: about {left} left"

    def _tick(self) -> None:
        is_terminal = sys.stderr.isatty()
        wait, width = QUIET_SECONDS, 0
        while not self._closed.wait(wait):
            line = self.line(monotonic() - self._began)
            if is_terminal:  # One line, which must not wrap, is written over and over.
                line = line[: shutil.get_terminal_size().columns - 1]
                typer.echo(f"\r{line:{width}}", err=True, nl=False)
                width = len(line)
            else:
                typer.echo(line, err=True)
            wait = 1 if is_terminal else 5
        if width:
            typer.echo(f"\r{'':{width}}\r", err=True, nl=False)
