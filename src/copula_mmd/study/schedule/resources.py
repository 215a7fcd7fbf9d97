"""What a job asks of a cluster."""

import math


def _doubled(attempt: int) -> int:
    return int(2 ** (attempt - 1))


def minutes(seconds: float, attempt: int) -> int:
    """A time limit with room for a slow node, doubled at each retry."""
    return math.ceil(10 + 5 * seconds / 60) * _doubled(attempt)


def megabytes(estimate: float, attempt: int) -> int:
    return math.ceil(estimate) * _doubled(attempt)
