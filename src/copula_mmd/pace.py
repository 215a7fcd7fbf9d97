"""The progress of long work, and a warning of how long it will take."""

import logging
from collections.abc import Callable, Iterator, Sequence
from time import monotonic
from typing import TypeAlias, TypeVar

T = TypeVar("T")
OnProgress: TypeAlias = Callable[[int, int], object] | None
"""Called with (done, total) as work goes on."""

LONG_SECONDS = 300
_TRIAL_SECONDS = 2


def paced(steps: Sequence[T], work: str, advice: str = "") -> Iterator[T]:
    """Yield steps of about equal length, and log a warning once if the rest will take long."""
    start, is_estimated = monotonic(), False
    for done, step in enumerate(steps):
        elapsed = monotonic() - start
        # The first step alone would mislead, since it builds the tables.
        if not is_estimated and done >= 2 and elapsed > _TRIAL_SECONDS:
            is_estimated = True
            left = elapsed / done * (len(steps) - done)
            if left > LONG_SECONDS:
                message = f"{work} will take about {duration(left)} more. {advice}"
                logging.getLogger("copula_mmd").warning(message.strip())
        yield step


def paced_resamples(steps: Sequence[T], count: int) -> Iterator[T]:
    return paced(steps, f"Fitting {count:,} resamples", "Fewer resamples are quicker.")


def duration(seconds: float) -> str:
    """Return a time in round words.

    >>> duration(0.2), duration(43), duration(200), duration(36_000)
    ('5 seconds', '45 seconds', '3 minutes', '10 hours')
    """
    if seconds < 90:
        return f"{max(5 * round(seconds / 5), 5)} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.0f} hours"
