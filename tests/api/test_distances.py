import math

import numpy as np
import pytest
from scipy import integrate, optimize

import copula_mmd as cm

INDEPENDENT = cm.Gaussian(0.0)


@pytest.mark.parametrize("rho", [-0.999, -0.5, 0.3, 0.95])
def test_gaussian_distances_from_independence_have_closed_forms(rho):
    spearman = 6 / math.pi * math.asin(rho / 2)
    copula = cm.Gaussian(rho)
    assert cm.lp_distance(copula, INDEPENDENT, 1) == pytest.approx(abs(spearman) / 12, rel=1e-6)
    at_centre = math.asin(abs(rho)) / (2 * math.pi)
    assert cm.lp_distance(copula, INDEPENDENT, math.inf) == pytest.approx(at_centre)


def test_l2_between_singular_copulas():
    upper, lower = cm.MarshallOlkin(1), cm.MarshallOlkin(1, rotation=90)
    assert cm.lp_distance(upper, INDEPENDENT) == pytest.approx(90**-0.5)
    assert cm.lp_distance(upper, lower) == pytest.approx(24**-0.5)
    assert cm.lp_distance(upper, upper) == cm.sup_distance(upper, upper) == 0


def test_crossing_cdfs_agree_with_general_purpose_solvers():
    def gap(u, v):
        gumbel = np.exp(-np.hypot(np.log(u), np.log(v)))
        return abs((u**-2 + v**-2 - 1) ** -0.5 - gumbel)

    first, second = cm.Clayton(2), cm.Gumbel(2)
    cubed = integrate.dblquad(lambda u, v: gap(u, v) ** 3, 0, 1, 0, 1, epsabs=1e-11)[0]
    assert cm.lp_distance(first, second, 3) == pytest.approx(cubed ** (1 / 3), rel=1e-5)
    peak = optimize.brute(lambda x: -gap(*x), [(0.05, 0.95)] * 2, full_output=True)[1]
    assert cm.sup_distance(first, second) == pytest.approx(-peak, rel=1e-5)


def test_bad_arguments_are_refused():
    with pytest.raises(ValueError, match="p must be"):
        cm.lp_distance(INDEPENDENT, INDEPENDENT, 0.5)
    with pytest.raises(ValueError, match="bivariate"):
        cm.sup_distance(INDEPENDENT, cm.Joe(2, d=3))
    with pytest.raises(ValueError, match="Expected a copula"):
        cm.sup_distance(INDEPENDENT, "joe")
