"""Progress on stderr, which stays silent while the work is short."""

import threading
import time
from collections.abc import Callable

import typer

QUIET_SECONDS = 2.0


class Progress:
    """Names a step once it has taken `QUIET_SECONDS`."""

    def __init__(self) -> None:
        self._timer: threading.Timer | None = None

    def step(self, text: str) -> None:
        self.close()
        self._timer = threading.Timer(QUIET_SECONDS, _show, [f"{text} ..."])
        self._timer.start()

    def counted(self, text: str) -> Callable[[int, int], None]:
        """Start a step, and return the function that tells it (done, total)."""
        self.step(text)
        shown = time.monotonic()

        def tell(done: int, total: int) -> None:
            nonlocal shown
            if time.monotonic() > shown + 2 * QUIET_SECONDS:
                _show(f"{text}: {done:,} of {total:,}")
                shown = time.monotonic()

        return tell

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer.join()


def _show(text: str) -> None:
    typer.echo(text, err=True)
