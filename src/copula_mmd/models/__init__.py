"""What users hold: copulas, the catalogue of their names, and what can be done with one."""

from copula_mmd.models.catalogue import *  # noqa: F403
from copula_mmd.models.catalogue import COPULAS as COPULAS
from copula_mmd.models.catalogue import copula_class as copula_class
from copula_mmd.models.catalogue import copula_of as copula_of
from copula_mmd.models.copula import Copula as Copula
from copula_mmd.models.nonparametric import Nonparametric as Nonparametric
