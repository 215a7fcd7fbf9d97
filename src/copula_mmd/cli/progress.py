"""Progress on stderr, which stays silent while the work is short."""

import shutil
import sys
import threading
import time
from collections.abc import Callable

import typer

QUIET_SECONDS = 2.0

_SECONDS_APART = {"terminal": 1.0, "log": 5.0}
_PRIOR_SECONDS = 2.0
"""How much work it takes for the pace seen to count as much as the pace expected."""


class Progress:
    """Names the step and the time left, once the work has taken `QUIET_SECONDS`.

    Work is measured in the seconds that it should take. The pace so far corrects that.
    """

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._text, self._count = "Starting", ""
        self._done = self._step = self._ahead = 0.0
        self._share_done = self._step_began = 0.0
        self._is_terminal = sys.stderr.isatty()
        self._closed = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)
        self._ticker.start()

    def expect(self, work: float) -> None:
        """Say how much work the steps that have not begun amount to."""
        self._ahead = work

    def step(self, text: str, work: float = 0.0) -> None:
        self._done += self._step
        if not self._done:  # Steps without a measure, such as reading, say nothing of the pace.
            self._start = time.monotonic()
        self._step_began = time.monotonic() - self._start
        self._ahead = max(self._ahead - work, 0)
        self._text, self._count, self._step, self._share_done = text, "", work, 0.0

    def counted(self, text: str, work: float = 0.0) -> Callable[[int, int], None]:
        """Start a step, and return the function that tells it (done, total)."""
        self.step(text, work)

        def tell(done: int, total: int) -> None:
            self._count, self._share_done = f", {done:,} of {total:,}", done / total

        return tell

    def itemised(self, text: str, work_of_each: float) -> Callable[[int, int], None]:
        """The same for a step that learns its total as it goes."""
        count = self.counted(text)

        def tell(done: int, total: int) -> None:
            self._step = work_of_each * total
            count(done, total)

        return tell

    def close(self) -> None:
        self._closed.set()
        self._ticker.join()

    def line(self, elapsed: float) -> str:
        if not self._step + self._ahead:
            return f"{self._text} ..."
        reached = self._share_done * self._step
        if not reached:  # A step that is not counted goes at the pace so far, until it is late.
            earlier = (self._step_began + _PRIOR_SECONDS) / (self._done + _PRIOR_SECONDS)
            reached = min((elapsed - self._step_began) / earlier, 0.8 * self._step)
        pace = (elapsed + _PRIOR_SECONDS) / (self._done + reached + _PRIOR_SECONDS)
        left = pace * (self._step - reached + self._ahead)
        return f"{self._text}{self._count}: about {_duration(left)} left"

    def _tick(self) -> None:
        wait, width = QUIET_SECONDS, 0
        while not self._closed.wait(wait):
            line = self.line(time.monotonic() - self._start)
            if self._is_terminal:  # One line, which must not wrap, is written over and over.
                line = line[: shutil.get_terminal_size().columns - 1]
                typer.echo(f"\r{line:{width}}", err=True, nl=False)
                width = len(line)
            else:
                typer.echo(line, err=True)
            wait = _SECONDS_APART["terminal" if self._is_terminal else "log"]
        if width:
            typer.echo(f"\r{'':{width}}\r", err=True, nl=False)


def _duration(seconds: float) -> str:
    """
    >>> _duration(0.2), _duration(43), _duration(200), _duration(9000)
    ('1 s', '45 s', '3 min', '2.5 h')
    """
    if seconds < 10:
        return f"{max(round(seconds), 1)} s"
    if seconds < 90:
        return f"{5 * round(seconds / 5)} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
