"""What a method of estimation provides. Methods see only unrotated samples.

The replicates of a batch that reaches a method are all coarse, or none is. Samples with gaps come
one at a time, and have more than two columns.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import ClassVar, TypeAlias

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.errors import NotApplicable
from copula_mmd.kernels import Kernel
from copula_mmd.methods.model import Model
from copula_mmd.numerics import Array

Generators: TypeAlias = Sequence[np.random.Generator] | None


@dataclass(frozen=True)
class Method(ABC):
    """A method with its settings. A setting that the method does not use is None."""

    name: ClassVar[str]
    title: ClassVar[str]
    """The method's name in figures."""
    colour: ClassVar[str]
    """The method's colour in figures, which colour-blind readers can tell from the others."""
    scale_colours: ClassVar[Mapping[str, str]] = MappingProxyType({})
    """A colour for each scale, if figures show the scales as separate estimators."""
    needs_density: ClassVar[bool] = False
    takes_known_margins: ClassVar[bool] = True
    """Whether `Samples.known` gives the method's own form for known margins."""
    settings: ClassVar[tuple[str, ...]] = ()
    """Which of the fields below the method uses."""

    kernel: Kernel | None = None
    solver: str | None = None

    @classmethod
    def default_gamma(cls, model: Model, scale: str) -> float:
        return model.family.default_gamma[scale]

    def check(self, model: Model) -> None:
        """Raise NotApplicable for a model that the method cannot fit."""
        if self.needs_density and not model.family.has_density:
            raise NotApplicable(
                f"{self.name} needs a density, and the {model.family.name} copula has none."
            )

    @abstractmethod
    def fit(self, samples: Samples, model: Model, start: Array | None, rngs: Generators) -> Array:
        """Return the coordinates (R, M). `start` (R,) and `rngs` are for the paper's solvers."""

    @abstractmethod
    def influences(self, samples: Samples, model: Model, x: Array) -> Iterator[Array]:
        """Yield each row's influence (R, n) on one coordinate after another, at estimates (R, M).

        A method stops early where it has no formula, and resampling then does the rest.
        """
