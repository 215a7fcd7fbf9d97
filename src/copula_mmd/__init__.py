"""Robust estimation of copulas by Maximum Mean Discrepancy.

>>> import copula_mmd as cm
>>> data = cm.Gumbel.from_tau(0.5).rvs(5000, rng=0)
>>> round(cm.fit(data, "gumbel").tau, 1)
0.5

`__init__.pyi` lists the public names. Each is imported on first use, so that the command line and
the study's jobs start quickly.
"""

import lazy_loader

__version__ = "0.3.0"

__getattr__, _names, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __dir__() -> list[str]:
    return [*_names(), "__version__"]
