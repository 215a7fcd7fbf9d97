"""Robust estimation of copulas by Maximum Mean Discrepancy.

>>> import copula_mmd as cm
>>> data = cm.Gumbel.from_tau(0.5).rvs(5000, rng=0)
>>> round(cm.fit(data, "gumbel").tau, 1)
0.5

Each name is imported on first use, so that the command line and the study's jobs start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_EXPORTS = {
    "data.dataset": ("pseudo_observations",),
    "api.cautions": ("CopulaWarning",),
    "api.fitting": ("fit",),
    "api.interval": ("Interval",),
    "api.fit": ("Fit", "GoodnessOfFit"),
    "api.selection": ("Candidate", "Selection", "select"),
    "errors": ("InputError", "NotApplicable"),
    "inference.bound": ("mmd_bound",),
    "mmd.embedding": ("mean_embedding", "mmd_distance", "mmd_squared", "witness"),
    "models": ("Copula",),
    "models.defined": ("define_family",),
    "models.distances": ("lp_distance", "sup_distance"),
    "models.vinecopulib": ("to_pyvinecopulib",),
}

if TYPE_CHECKING:
    from copula_mmd.api.cautions import CopulaWarning as CopulaWarning
    from copula_mmd.api.fit import Fit as Fit
    from copula_mmd.api.fit import GoodnessOfFit as GoodnessOfFit
    from copula_mmd.api.fitting import fit as fit
    from copula_mmd.api.interval import Interval as Interval
    from copula_mmd.api.selection import Candidate as Candidate
    from copula_mmd.api.selection import Selection as Selection
    from copula_mmd.api.selection import select as select
    from copula_mmd.data.dataset import pseudo_observations as pseudo_observations
    from copula_mmd.errors import InputError as InputError
    from copula_mmd.errors import NotApplicable as NotApplicable
    from copula_mmd.inference.bound import mmd_bound as mmd_bound
    from copula_mmd.mmd.embedding import mean_embedding as mean_embedding
    from copula_mmd.mmd.embedding import mmd_distance as mmd_distance
    from copula_mmd.mmd.embedding import mmd_squared as mmd_squared
    from copula_mmd.mmd.embedding import witness as witness
    from copula_mmd.models import *  # noqa: F403
    from copula_mmd.models.defined import define_family as define_family
    from copula_mmd.models.distances import lp_distance as lp_distance
    from copula_mmd.models.distances import sup_distance as sup_distance
    from copula_mmd.models.vinecopulib import to_pyvinecopulib as to_pyvinecopulib

    __version__: str
else:

    def _copulas() -> dict[str, type]:
        catalogue = import_module("copula_mmd.models").COPULAS
        return {cls.__name__: cls for cls in catalogue.values()}

    def __getattr__(name: str) -> object:
        home = next((module for module, names in _EXPORTS.items() if name in names), None)
        if home:
            value = getattr(import_module(f"copula_mmd.{home}"), name)
        elif name == "__version__":
            value = import_module("importlib.metadata").version("copula-mmd")
        elif name == "__all__":
            value = sorted([*_copulas(), *(x for names in _EXPORTS.values() for x in names)])
        elif name[:1].isupper() and name in _copulas():
            value = _copulas()[name]
        else:
            raise AttributeError(f"module 'copula_mmd' has no attribute {name!r}")
        globals()[name] = value
        return value

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
