# The public names. lazy-loader reads this file, and so do type checkers.

from .api.cautions import CopulaWarning as CopulaWarning
from .api.fit import Fit as Fit
from .api.fit import VineFit as VineFit
from .api.fitting import fit as fit
from .api.selection import Candidate as Candidate
from .api.selection import Selection as Selection
from .api.selection import select as select
from .data.dataset import pseudo_observations as pseudo_observations
from .errors import InputError as InputError
from .errors import NotApplicable as NotApplicable
from .fits.goodness import GoodnessOfFit as GoodnessOfFit
from .fits.interval import Interval as Interval
from .inference.bound import mmd_bound as mmd_bound
from .joint.distribution import Joint as Joint
from .mmd.embedding import mean_embedding as mean_embedding
from .mmd.embedding import mmd_distance as mmd_distance
from .mmd.embedding import mmd_squared as mmd_squared
from .mmd.embedding import witness as witness
from .models import BB1 as BB1
from .models import BB6 as BB6
from .models import BB7 as BB7
from .models import BB8 as BB8
from .models import Clayton as Clayton
from .models import Copula as Copula
from .models import Frank as Frank
from .models import Gaussian as Gaussian
from .models import Gumbel as Gumbel
from .models import Independence as Independence
from .models import Joe as Joe
from .models import MarshallOlkin as MarshallOlkin
from .models import Nonparametric as Nonparametric
from .models import Plackett as Plackett
from .models import Student as Student
from .models import Tawn as Tawn
from .models.defined import define_family as define_family
from .models.distances import lp_distance as lp_distance
from .models.distances import sup_distance as sup_distance
from .outliers.findings import Finding as Finding
from .study.results.reading import read_results as read_results
from .vine import Vine as Vine
from .vine.export import to_pyvinecopulib as to_pyvinecopulib

__version__: str
