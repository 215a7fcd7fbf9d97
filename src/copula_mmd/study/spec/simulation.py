"""The keys of a scenario file that decide what is drawn and fitted."""

from typing import Annotated

from pydantic import Field

from copula_mmd.study.spec.axes import Identifier
from copula_mmd.study.spec.block import Block
from copula_mmd.study.spec.entry import Entry
from copula_mmd.study.spec.fields import Strict, several

MAX_REPLICATES = 10_000_000

Replicates = Annotated[int, Field(ge=2, le=MAX_REPLICATES)]
Blocks = Annotated[list[Block], Field(min_length=1), several(Block)]
Entries = Annotated[list[Entry], Field(min_length=1), several(Entry)]


class Simulation(Strict):
    replicates: Replicates = 200
    """Data sets in each cell. A Monte Carlo error needs two."""
    share_draws: Annotated[list[str], several(str)] = []  # noqa: RUF012
    """Axes of the data. Cells that differ only in these start from the same random numbers."""
    data: Blocks
    estimators: Entries
    summaries: dict[Identifier, str] = {}  # noqa: RUF012
    """Your own measures, each a function "file.py:name" of the errors (R,) in one cell."""
