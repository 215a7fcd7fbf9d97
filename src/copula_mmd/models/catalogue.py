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
from copula_mmd.models.correlated import EllipticalCopula
from copula_mmd.models.defined import defined_class


class Gaussian(EllipticalCopula):
    """The Gaussian copula, which has no tail dependence.

    Args:
        theta: A correlation in (-1, 1), or a correlation matrix.
        d: The number of coordinates, if one correlation stands for every pair.

    >>> import copula_mmd as cm
    >>> round(cm.Gaussian(0.5).tau, 3)
    0.333
    """

    family = GaussianFamily()


class Student(EllipticalCopula):
    """The Student copula, which has equal dependence in both tails.

    Args:
        theta: A correlation in (-1, 1), or a correlation matrix.
        df: The degrees of freedom, from 1 to 10⁶.
        d: The number of coordinates, if one correlation stands for every pair.

    >>> import copula_mmd as cm
    >>> [round(x, 3) for x in cm.Student(0.5, df=4).tail_dependence]
    [0.253, 0.253]
    """

    family = StudentFamily()
    defaults = MappingProxyType({"df": 4.0})
    df: float


class Clayton(Copula):
    """The Clayton copula, (Σ uⱼ^(-θ) - d + 1)^(-1/θ), which has dependence in the lower tail.

    Args:
        theta: At least 0. Kendall's τ is θ/(θ + 2).
        rotation: 0 or 180, or 90 or 270 for negative dependence.
        d: The number of coordinates, all pairs alike. Above 2, the rotation is 0 or 180.

    >>> import copula_mmd as cm
    >>> cm.Clayton(2).tau
    0.5
    """

    family = ClaytonFamily()


class Gumbel(Copula):
    """The Gumbel copula, exp(-(Σ (-log uⱼ)^θ)^(1/θ)), which has dependence in the upper tail.

    Args:
        theta: At least 1. Kendall's τ is 1 - 1/θ.
        rotation: 0 or 180, or 90 or 270 for negative dependence.
        d: The number of coordinates, all pairs alike. Above 2, the rotation is 0 or 180.

    >>> import copula_mmd as cm
    >>> cm.Gumbel(2, rotation=90).tau
    -0.5
    """

    family = GumbelFamily()


class Frank(Copula):
    """The Frank copula, which has no tail dependence.

    Args:
        theta: Any number, with the sign of τ. Above two dimensions, at least 0.
        d: The number of coordinates, all pairs alike.

    >>> import copula_mmd as cm
    >>> round(cm.Frank(-5).tau, 3)
    -0.457
    """

    family = FrankFamily()


class Joe(Copula):
    """The Joe copula, whose upper tail is more dependent than Gumbel's at the same τ.

    Args:
        theta: At least 1, which is independence.
        rotation: 0 or 180, or 90 or 270 for negative dependence.
        d: The number of coordinates, all pairs alike. Above 2, the rotation is 0 or 180.

    >>> import copula_mmd as cm
    >>> round(cm.Joe(2).tau, 3)
    0.355
    """

    family = JoeFamily()


class Plackett(Copula):
    """The bivariate Plackett copula, which has the same odds ratio at every point.

    Args:
        theta: The odds ratio: positive, and below 1 for negative dependence.

    >>> import copula_mmd as cm
    >>> round(cm.Plackett(9).tau, 3)
    0.458
    """

    family = PlackettFamily()


class MarshallOlkin(Copula):
    """The bivariate Marshall-Olkin copula, min(u, v) max(u, v)^(1-θ), which has no density.

    Args:
        theta: From 0 to 1. The mass on the diagonal and Kendall's τ are both θ/(2 - θ).
        rotation: 0 or 180, or 90 or 270 for negative dependence.

    >>> import copula_mmd as cm
    >>> cm.MarshallOlkin(0.4).tau
    0.25
    """

    family = MarshallOlkinFamily()


class BB1(Copula):
    """The bivariate BB1 copula, which has dependence in both tails.

    Args:
        theta: At least 0, where the copula is Gumbel's.
        delta: At least 1, where the copula is Clayton's.
        rotation: 0 or 180, or 90 or 270 for negative dependence.

    >>> import copula_mmd as cm
    >>> cm.BB1(2, 2).tau
    0.75
    """

    family = BB1Family()
    delta: float


class BB6(Copula):
    """The bivariate BB6 copula, which has dependence in the upper tail.

    Args:
        theta: At least 1, where the copula is Gumbel's.
        delta: At least 1, where the copula is Joe's.
        rotation: 0 or 180, or 90 or 270 for negative dependence.

    >>> import copula_mmd as cm
    >>> round(cm.BB6(2, 1.5).tau, 3)
    0.57
    """

    family = BB6Family()
    delta: float


class BB7(Copula):
    """The bivariate BB7 copula, which has a parameter for each tail.

    Args:
        theta: At least 1. It sets the upper tail, as in Joe's copula.
        delta: At least 0. It sets the lower tail, as in Clayton's.
        rotation: 0 or 180, or 90 or 270 for negative dependence.

    >>> import copula_mmd as cm
    >>> [round(x, 3) for x in cm.BB7(2, 1).tail_dependence]
    [0.5, 0.586]
    """

    family = BB7Family()
    delta: float


class BB8(Copula):
    """The bivariate BB8 copula, which lies between Joe's and Frank's.

    Args:
        theta: At least 1, which is independence.
        delta: From 0 to 1. The copula is Joe's at 1, and near 0 it is Frank's at θδ.
        rotation: 0 or 180, or 90 or 270 for negative dependence.

    >>> import copula_mmd as cm
    >>> round(cm.BB8(4, 0.8).tau, 3)
    0.456
    """

    family = BB8Family()
    delta: float


class Tawn(Copula):
    """The bivariate Tawn copula: Gumbel's, made asymmetric.

    Args:
        theta: Gumbel's parameter, at least 1.
        psi1, psi2: How much of each coordinate takes part in the dependence, from 0 to 1.
        rotation: 0 or 180, or 90 or 270 for negative dependence.

    >>> import copula_mmd as cm
    >>> round(cm.Tawn(3, psi1=0.4, psi2=1).tau, 3)
    0.321
    """

    family = TawnFamily()
    psi1: float
    psi2: float


class Independence(Copula):
    """The copula of independent coordinates, which has no parameters.

    Args:
        d: The number of coordinates.

    >>> import copula_mmd as cm
    >>> cm.Independence(d=3).cdf([[0.5, 0.5, 0.5]])
    array([0.125])
    """

    family = IndependenceFamily()


_CLASSES = (
    *(Clayton, Frank, Gaussian, Gumbel, Joe, MarshallOlkin, Plackett, Student),
    *(BB1, BB6, BB7, BB8, Tawn, Independence),
)

COPULAS: Mapping[str, type[Copula]] = MappingProxyType({c.family.name: c for c in _CLASSES})
"""Every built-in copula, by its family's name."""


def copula_class(family: str | type[Copula]) -> type[Copula]:
    """Return a built-in class by its name, or any class as it is."""
    has_one = isinstance(getattr(family, "family", None), Family)
    if isinstance(family, type) and issubclass(family, Copula) and has_one:
        return family
    return COPULAS[choose("family", family, COPULAS)]


def copula_of(family: Family, p: Sequence[Any], *, rotation: int = 0, d: int = 2) -> Copula:
    """Return the copula with parameters `p`. The family may be defined, or partly held."""
    whole = family.whole
    cls = defined_class(whole) if isinstance(whole, DefinedFamily) else COPULAS[whole.name]
    free = dict(zip(family.parameters, p, strict=True))
    return cls(**free, **family.held, rotation=rotation, d=d)
