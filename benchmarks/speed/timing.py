"""One row of the sweep, and how it is timed."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Work = Callable[[Any], object]

_LONG = 1.0
"""Seconds. Beside so long a run, the imports and tables of our first call are small."""
_LONG_FOR_A_RIVAL = 0.1
_ENOUGH = 0.02
"""Seconds of repeats for a quick operation."""


class Inputs(list[Any]):
    """Several inputs for one case, whose mean time counts."""


@dataclass(frozen=True)
class Case:
    """`ours` and each of the `rivals` take the result of `prepare`, which is not timed."""

    name: str
    prepare: Callable[[], Any]
    ours: Work
    rivals: dict[str, Work] = field(default_factory=dict)
    is_left_out: bool = False
    clock: Callable[[], float] = time.process_time


def best_seconds(case: Case) -> list[float]:
    """Return our least time, then each rival's. They take turns, so a busy moment hits all."""
    works = [case.ours, *case.rivals.values()]
    times: list[list[float]] = [[] for _ in works]
    limits = [_LONG, *[_LONG_FOR_A_RIVAL] * len(case.rivals)]
    while not all(map(_is_settled, times, limits)):
        for work, seconds, limit in zip(works, times, limits, strict=True):
            if not _is_settled(seconds, limit):
                given = case.prepare()
                inputs = given if isinstance(given, Inputs) else [given]
                start = case.clock()
                for one in inputs:
                    work(one)
                seconds.append((case.clock() - start) / len(inputs))
    return [min(seconds) for seconds in times]


def _is_settled(seconds: list[float], limit: float) -> bool:
    return sum(seconds) > limit or sum(seconds[1:]) > _ENOUGH or len(seconds) > 30
