"""The copula families. A line here registers a family with the library, the study and the tests."""

from copula_mmd.families.clayton import Clayton as Clayton
from copula_mmd.families.copula import COPULAS as COPULAS
from copula_mmd.families.copula import Copula as Copula
from copula_mmd.families.copula import copula_class as copula_class
from copula_mmd.families.family import Family as Family
from copula_mmd.families.frank import Frank as Frank
from copula_mmd.families.gaussian import Gaussian as Gaussian
from copula_mmd.families.gumbel import Gumbel as Gumbel
from copula_mmd.families.joe import Joe as Joe
from copula_mmd.families.marshall_olkin import MarshallOlkin as MarshallOlkin
from copula_mmd.families.plackett import Plackett as Plackett
from copula_mmd.families.student import Student as Student
