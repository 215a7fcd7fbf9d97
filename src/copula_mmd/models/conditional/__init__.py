"""Any copula's draws, chances and quantiles, given some of its coordinates."""

from copula_mmd.errors import NotApplicable
from copula_mmd.models.conditional.archimedean_chain import ARCHIMEDEAN_CHAINS
from copula_mmd.models.conditional.chain import Chained
from copula_mmd.models.conditional.dependence import Condition, Dependence, Span
from copula_mmd.models.conditional.elliptical_chain import EllipticalChain
from copula_mmd.models.conditional.pair import PairChain
from copula_mmd.models.copula import Copula
from copula_mmd.models.correlated import EllipticalCopula

__all__ = ["Condition", "Dependence", "Span", "dependence_of"]

_NEGLIGIBLE_TAU = 1e-10


def dependence_of(copula: Copula) -> Dependence:
    """Return the conditional laws of a copula of one family. A vine has its own `dependence`."""
    if copula.d == 2:
        return Chained(copula, PairChain)
    if isinstance(copula, EllipticalCopula) or abs(copula.tau[0, 1]) < _NEGLIGIBLE_TAU:
        return Chained(copula, EllipticalChain)
    if copula.family.name in ARCHIMEDEAN_CHAINS:
        return Chained(copula, ARCHIMEDEAN_CHAINS[copula.family.name])
    raise NotApplicable(f"The {copula.family.name} copula has no conditional laws above d = 2.")
