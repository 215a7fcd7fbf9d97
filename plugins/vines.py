"""The truth and the rival of the scenario `vines`.

The slow imports wait inside the functions, because every run imports this file as it plans.
"""

from functools import cache
from itertools import combinations

import numpy as np

import copula_mmd as cm

TAU_DRAWS = 2**12


@cache
def truth():
    first = [
        (0, 1, (), cm.Clayton.from_tau(0.5)),
        (1, 2, (), cm.Gumbel.from_tau(0.6)),
        (2, 3, (), cm.Student.from_tau(0.5, df=4)),
        (2, 4, (), cm.Frank.from_tau(-0.4)),
    ]
    second = [
        (0, 2, (1,), cm.Gaussian.from_tau(0.3)),
        (1, 3, (2,), cm.Clayton.from_tau(0.25, rotation=180)),
        (3, 4, (2,), cm.Frank.from_tau(0.2)),
    ]
    third = [(0, 3, (1, 2), cm.Gaussian.from_tau(0.15)), (1, 4, (2, 3), cm.Independence())]
    return cm.Vine([first, second, third])


def draw(n, rng):
    return truth().rvs(n, rng=rng)


def logpdf(u):
    return truth().logpdf(u)


def pyvinecopulib(u, family):
    """Its own choice of a vine, among all its parametric families."""
    import pyvinecopulib as pv

    controls = pv.FitControlsVinecop(family_set=pv.families.parametric)
    vine = pv.Vinecop.from_data(u, controls=controls)
    drawn, tau = vine.sample(TAU_DRAWS, qrng=True, seeds=[1]), np.eye(vine.dim)
    for i, j in combinations(range(vine.dim), 2):
        tau[i, j] = tau[j, i] = pv.utils.wdm(drawn[:, i], drawn[:, j], "kendall")
    return {"tau": tau, "logpdf": vine.logpdf}
