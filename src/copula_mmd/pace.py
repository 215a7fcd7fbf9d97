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
    """Steps of about equal length. The first seconds tell how long all of them will take."""
    start, is_judged = monotonic(), False
    for done, step in enumerate(steps):
        elapsed = monotonic() - start
        # The first step alone would mislead, since it builds the tables.
        if not is_judged and done >= 2 and elapsed > _TRIAL_SECONDS:
            is_judged = True
            left = elapsed / done * (len(steps) - done)
            if left > LONG_SECONDS:
                message = f"{work} will take about {_duration(left)} more. {advice}"
                logging.getLogger("copula_mmd").warning(message.strip())
        yield step


def paced_resamples(steps: Sequence[T], count: int) -> Iterator[T]:
    return paced(steps, f"Fitting {count:,} resamples", "Fewer resamples are quicker.")


def _duration(seconds: float) -> str:
    minutes = seconds / 60
    return f"{minutes:.0f} minutes" if minutes < 120 else f"{minutes / 60:.0f} hours"
