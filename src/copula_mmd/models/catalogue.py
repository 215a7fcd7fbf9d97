"""The built-in copulas, and the table that gives their names to fits, scenarios and the command."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from copula_mmd.errors import choose
from copula_mmd.families import Family
from copula_mmd.families.bb1 import BB1Family
from copula_mmd.families.clayton import ClaytonFamily
from copula_mmd.families.defined import DefinedFamily
from copula_mmd.families.frank import FrankFamily
from copula_mmd.families.gaussian import GaussianFamily
from copula_mmd.families.gumbel import GumbelFamily
from copula_mmd.families.independence import IndependenceFamily
from copula_mmd.families.joe import JoeFamily
from copula_mmd.families.joe_distortion import BB6Family, BB7Family, BB8Family
from copula_mmd.families.marshall_olkin import MarshallOlkinFamily
from copula_mmd.families.plackett import PlackettFamily
from copula_mmd.families.student import StudentFamily
from copula_mmd.families.tawn import TawnFamily
from copula_mmd.models.copula import Copula
from copula_mmd.models.defined import defined_class
from copula_mmd.models.elliptical import EllipticalCopula


class Gaussian(EllipticalCopula):
    """The Gaussian copula: θ is a correlation in (-1, 1), or a correlation matrix."""

    family = GaussianFamily()


class Student(EllipticalCopula):
    """The Student copula: θ is a correlation or a correlation matrix, and df ≥ 1."""

    family = StudentFamily()
    defaults = MappingProxyType({"df": 4.0})
    df: float


class Clayton(Copula):
    """The Clayton copula, θ ≥ 0: τ = θ/(θ + 2), with dependence in the lower tail."""

    family = ClaytonFamily()


class Gumbel(Copula):
    """The Gumbel copula, θ ≥ 1: τ = 1 - 1/θ, with dependence in the upper tail."""

    family = GumbelFamily()


class Frank(Copula):
    """The Frank copula, θ of either sign (θ ≥ 0 for d > 2), with no tail dependence."""

    family = FrankFamily()


class Joe(Copula):
    """The Joe copula, θ ≥ 1, with stronger upper-tail dependence than Gumbel's at the same τ."""

    family = JoeFamily()


class Plackett(Copula):
    """The Plackett copula: θ is an odds ratio, below 1 for negative dependence."""

    family = PlackettFamily()


class MarshallOlkin(Copula):
    """The Marshall-Olkin copula, θ = α in [0, 1]: mass τ = α/(2 - α) lies on the diagonal."""

    family = MarshallOlkinFamily()


class BB1(Copula):
    """The BB1 copula, θ ≥ 0 and δ ≥ 1: between Clayton and Gumbel, with both tails."""

    family = BB1Family()
    delta: float


class BB6(Copula):
    """The BB6 copula, θ ≥ 1 and δ ≥ 1: between Joe and Gumbel, with an upper tail."""

    family = BB6Family()
    delta: float


class BB7(Copula):
    """The BB7 copula: θ ≥ 1 sets the upper tail as in Joe, and δ ≥ 0 the lower as in Clayton."""

    family = BB7Family()
    delta: float


class BB8(Copula):
    """The BB8 copula, θ ≥ 1 and δ in [0, 1]: between Joe (δ = 1) and Frank (δ near 0)."""

    family = BB8Family()
    delta: float


class Tawn(Copula):
    """The Tawn copula: Gumbel's θ ≥ 1, binding shares ψ₁ and ψ₂ of the two coordinates."""

    family = TawnFamily()
    psi1: float
    psi2: float


class Independence(Copula):
    """The copula of independent coordinates. It has no parameters."""

    family = IndependenceFamily()


_CLASSES = (
    Clayton,
    Frank,
    Gaussian,
    Gumbel,
    Joe,
    MarshallOlkin,
    Plackett,
    Student,
    BB1,
    BB6,
    BB7,
    BB8,
    Tawn,
    Independence,
)

COPULAS: Mapping[str, type[Copula]] = MappingProxyType({c.family.name: c for c in _CLASSES})
"""Every built-in copula, by its family's name."""


def copula_class(family: str | type[Copula]) -> type[Copula]:
    """A built-in class by its name, or any class as it is."""
    has_one = isinstance(getattr(family, "family", None), Family)
    if isinstance(family, type) and issubclass(family, Copula) and has_one:
        return family
    return COPULAS[choose("family", family, COPULAS)]


def copula_of(family: Family, p: Sequence[Any], *, rotation: int = 0, d: int = 2) -> Copula:
    """The copula with parameters `p` of any family: built in or defined, whole or partly held."""
    whole = family.whole
    cls = defined_class(whole) if isinstance(whole, DefinedFamily) else COPULAS[whole.name]
    free = dict(zip(family.parameters, p, strict=True))
    return cls(**free, **family.held, rotation=rotation, d=d)
