"""What one job reads and writes, and whether that is current."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from copula_mmd.study.files import receipts


@dataclass(frozen=True)
class Product:
    """The files of one job."""

    fingerprint: str
    outputs: list[str]
    sources: "list[Product] | Callable[[], list[Product]]"
    """What it is made from. A scenario's jobs are planned only when they are asked for."""
    is_intermediate: bool = False
    """Then it may be missing, for as long as no other job needs it."""

    @cached_property
    def needs(self) -> list["Product"]:
        return self.sources() if callable(self.sources) else self.sources

    @property
    def inputs(self) -> list[str]:
        return [path for product in self.needs for path in product.outputs]

    @cached_property
    def current(self) -> list[str]:
        return [path for path in self.outputs if receipts.is_current(path, self.fingerprint)]

    @property
    def is_stale(self) -> bool:
        if self.is_intermediate and not any(Path(path).exists() for path in self.outputs):
            return False
        return self.current != self.outputs

    @cached_property
    def is_settled(self) -> bool:
        """Whether nothing is stale, here or on the way here."""
        return not self.is_stale and all(product.is_settled for product in self.needs)
