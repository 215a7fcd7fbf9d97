"""What a method of estimation provides. Methods see only unrotated samples.

The replicates of a batch that reaches a method are all coarse, or none is. Samples with gaps come
one at a time, and have more than two columns.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import ClassVar, Self, TypeAlias

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.errors import NotApplicable
from copula_mmd.kernels import Kernel
from copula_mmd.methods.model import Model
from copula_mmd.numerics import Array

Generators: TypeAlias = Sequence[np.random.Generator] | None


@dataclass(frozen=True)
class Method(ABC):
    """A method with its settings. Those that it has no use for are None."""

    name: ClassVar[str]
    title: ClassVar[str]
    """Its name in figures."""
    colour: ClassVar[str]
    """Safe for colour-blind readers: one of Okabe and Ito's, as far as those go."""
    scale_colours: ClassVar[Mapping[str, str]] = MappingProxyType({})
    """Given where each scale counts as an estimator of its own, with the scale in its name."""
    needs_density: ClassVar[bool] = False
    takes_known_margins: ClassVar[bool] = True
    """Whether `Samples.known` gives the method's own form for known margins."""
    resamples_a_matrix: ClassVar[bool] = False
    """Whether the errors of an untied correlation matrix come from refits, which cost far more."""

    kernel: Kernel | None = None
    solver: str | None = None

    @classmethod
    def default_gamma(cls, model: Model, scale: str) -> float:
        return model.family.default_gamma[scale]

    @classmethod
    def configured(cls, kernel: Kernel, solver: str) -> Self:
        """The method, with the settings that it uses."""
        return cls()

    def check(self, model: Model) -> None:
        """Raise NotApplicable for a model that the method cannot fit."""
        if self.needs_density and not model.family.has_density:
            raise NotApplicable(
                f"{self.name} needs a density, and the {model.family.name} copula has none."
            )

    @abstractmethod
    def fit(self, samples: Samples, model: Model, start: Array | None, rngs: Generators) -> Array:
        """The coordinates (R, M). `start` (R,) and `rngs` are for solvers that walk."""

    @abstractmethod
    def influences(self, samples: Samples, model: Model, x: Array) -> Iterator[Array]:
        """Each row's influence (R, n) on one coordinate after another, at the estimates (R, M).

        It stops early where there is no formula, and resampling then does the rest.
        """

    @abstractmethod
    def microseconds(self, model: Model, n: int) -> float:
        """A rough time for one pair of untied columns in a batch, to size the study's jobs."""

    def tied_microseconds(self, model: Model) -> float:
        """What ties add. Tied samples are fitted one at a time, on a table that is free of n."""
        return 4_000.0 * (10 if model.profile else 1)
