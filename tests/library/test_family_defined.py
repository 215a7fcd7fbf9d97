"""`define_family`, against the built-in families and closed forms."""

import copy
import pickle
from functools import cache
from math import exp

import numpy as np
import pytest
from scipy import stats

import copula_mmd as cm
from copula_mmd.families import TauFamily
from copula_mmd.families.checks import spread_over
from copula_mmd.models import COPULAS, copula_of

INF = np.inf
POINTS = np.random.default_rng(0).uniform(0.02, 0.98, (50, 2))


def fgm(u, v, theta):
    return u * v * (1 + theta * (1 - u) * (1 - v))


def fgm_pdf(u, v, theta):
    return 1 + theta * (1 - 2 * u) * (1 - 2 * v)


def amh(u, v, theta):
    return u * v / (1 - theta * (1 - u) * (1 - v))


def clayton(u, v, theta):
    return (u**-theta + v**-theta - 1) ** (-1 / theta)


def clayton_pdf(u, v, theta):
    return (1 + theta) * (u * v) ** (-1 - theta) * (u**-theta + v**-theta - 1) ** (-2 - 1 / theta)


def gumbel(u, v, theta):
    return np.exp(-(((-np.log(u)) ** theta + (-np.log(v)) ** theta) ** (1 / theta)))


def frank(u, v, theta):
    return (
        -np.log(1 + (np.exp(-theta * u) - 1) * (np.exp(-theta * v) - 1) / (np.exp(-theta) - 1))
        / theta
    )


def plackett(u, v, theta):
    s = 1 + (theta - 1) * (u + v)
    return (s - np.sqrt(s**2 - 4 * theta * (theta - 1) * u * v)) / (2 * (theta - 1))


def bb1(u, v, theta, delta):
    return (1 + ((u**-theta - 1) ** delta + (v**-theta - 1) ** delta) ** (1 / delta)) ** (
        -1 / theta
    )


def tawn(u, v, theta, psi1, psi2):
    return u ** (1 - psi1) * v ** (1 - psi2) * gumbel(u**psi1, v**psi2, theta)


def shocks(u, v, alpha, beta):
    return np.minimum(u ** (1 - alpha) * v, u * v ** (1 - beta))


DEFINITIONS = {
    "clayton": {"cdf": clayton, "pdf": clayton_pdf, "parameters": {"theta": (0, INF)}},
    "gumbel": {"cdf": gumbel, "parameters": {"theta": (1, INF)}, "exchangeable": True},
    "frank": {"cdf": frank, "parameters": {"theta": (-INF, INF)}, "two_sided": True},
    "plackett": {"cdf": plackett, "parameters": {"theta": (0, INF)}},
    "bb1": {"cdf": bb1, "parameters": {"theta": (0, INF), "delta": (1, INF)}},
    "tawn": {"cdf": tawn, "parameters": {"theta": (1, 20), "psi1": (0, 1), "psi2": (0, 1)}},
    "shocks": {"cdf": shocks, "parameters": {"alpha": (0, 1), "beta": (0, 1)}},
    "fgm": {"cdf": fgm, "pdf": fgm_pdf},
}


@cache
def defined(name):
    return cm.define_family(name, **DEFINITIONS[name])


@pytest.mark.parametrize(
    "known",
    [
        *(cm.Clayton(0), cm.Clayton(1e-12), cm.Clayton(2), cm.Clayton(6, rotation=180)),
        *(cm.Gumbel(2.5, rotation=90), cm.Frank(0), cm.Frank(-7), cm.Plackett(1), cm.Plackett(9)),
        *(cm.BB1(0, 2), cm.BB1(0.8, 1.7), cm.Tawn(3, 0.4, 0.9), cm.Tawn(3, 0.4, 0.9, rotation=270)),
    ],
    ids=repr,
)
def test_a_textbook_formula_gives_the_built_in_copula(known):
    own = defined(known.family.name)(**known.parameters, rotation=known.rotation)
    np.testing.assert_allclose(own.cdf(POINTS), known.cdf(POINTS), atol=1e-8)
    for function in ("hfunc1", "hfunc2", "hinv1", "hinv2"):
        expected = getattr(known, function)(POINTS)
        np.testing.assert_allclose(getattr(own, function)(POINTS), expected, atol=1e-4)
    # Next to a 0/0, the formula itself is noisy.
    assert own.tau == pytest.approx(known.tau, abs=3e-7 if abs(known.tau) < 1e-9 else 1e-7)
    assert own.tail_dependence == pytest.approx(known.tail_dependence, abs=2e-3)
    if own.family.has_density:
        np.testing.assert_allclose(own.pdf(POINTS), known.pdf(POINTS), rtol=1e-7)


@pytest.mark.parametrize("name", DEFINITIONS)
def test_the_search_box_is_sound(name):
    family, axis = defined(name).family, np.array([1e-9, 1e-3, 0.2, 0.7, 1 - 1e-9])
    assert not isinstance(family, TauFamily)
    x = spread_over(family, 10).T
    p = family.at(x)
    np.testing.assert_allclose(family.coordinates(*p), x, atol=1e-9)
    grids = family.cdf_grid(axis, axis[1:], *p)
    for grid, values in zip(grids, zip(*p, strict=True), strict=True):
        copula = copula_of(family, values)
        assert type(copula) is defined(name)
        assert grid[2, 2] == pytest.approx(copula.cdf([0.2, 0.7]), abs=1e-15)
        if family.has_density:
            assert np.isfinite(copula.logpdf(np.c_[axis, axis])).all()


@pytest.mark.parametrize(
    ("name", "reach"), [("clayton", 0.97), ("gumbel", 0.97), ("plackett", 0.97), ("frank", 0.8)]
)
def test_the_coordinate_is_like_tau(name, reach):
    family = defined(name).family
    taus = family.tau(*family.at(np.linspace(*family.search[0], 21)[None]))
    assert taus[-1] > reach
    assert np.diff(taus).max() < 2 * np.diff(taus).min()


def test_a_narrow_family():
    cls = defined("fgm")
    assert cls(0.9).tau == pytest.approx(0.2, abs=1e-7)
    assert cls.from_tau(-0.1).theta == pytest.approx(-0.45, abs=1e-6)
    assert cls.from_tau(2 / 9).theta == pytest.approx(1, abs=1e-6)
    with pytest.raises(cm.InputError, match=r"runs from -0\.2222 to 0\.2222"):
        cls.from_tau(0.5)
    with pytest.raises(cm.InputError, match=r"in \[-1, 1\]"):
        cls(1.5)


def test_a_singular_family_with_no_symmetry():
    copula = defined("shocks")(alpha=0.3, beta=0.8)
    tau = 0.24 / (1.1 - 0.24)
    assert copula.tau == pytest.approx(tau, abs=2e-4)
    assert copula.tail_dependence == pytest.approx((0, 0.3), abs=1e-3)
    u, v = copula.rvs(10_000, rng=0).T
    assert np.mean(abs(u**0.3 / v**0.8 - 1) < 1e-4) == pytest.approx(tau, abs=0.02)
    assert stats.kstest(v, "uniform").pvalue > 1e-3
    with pytest.raises(cm.NotApplicable, match="no density"):
        copula.pdf([0.5, 0.5])


def test_a_definition_affects_nothing_else():
    first, second = (cm.define_family("gumbel", cdf=fgm) for _ in range(2))
    assert len({first(1), second(1), cm.Gumbel(1)}) == 3
    assert len({first.family, second.family, cm.Gumbel.family}) == 3
    assert first.family.holding(theta=1) != second.family.holding(theta=1)
    assert COPULAS["gumbel"] is cm.Gumbel
    with pytest.raises(cm.NotApplicable, match="no defined family"):
        cm.to_pyvinecopulib(first(1))


def test_a_defined_copula_is_a_value():
    copula = defined("shocks")(0.3, 0.8, rotation=90)
    for twin in (pickle.loads(pickle.dumps(copula)), copy.deepcopy(copula)):
        assert twin == copula
        assert type(twin) is type(copula)
    assert repr(copula) == "Shocks(alpha=0.3, beta=0.8, rotation=90)"


def test_arguments_go_by_name_where_the_function_has_the_names():
    def draw(n, theta, rng):
        return cm.Clayton(theta).rvs(n, rng=rng)

    cls = cm.define_family("mine", cdf=clayton, parameters={"theta": (0, 9)}, sample=draw)
    np.testing.assert_array_equal(cls(2).rvs(5, rng=3), cm.Clayton(2).rvs(5, rng=3))
    swapped = cm.define_family("mine", cdf=shocks, parameters={"beta": (0, 1), "alpha": (0, 1)})
    assert swapped(0.8, 0.3).cdf([0.2, 0.6]) == pytest.approx(shocks(0.2, 0.6, 0.3, 0.8))


def test_a_density_may_have_a_singular_limit():
    def pdf(u, v, t):
        q = (1 + (t - 1) * (u + v)) ** 2 - 4 * t * (t - 1) * u * v
        return t * (1 + (t - 1) * (u + v - 2 * u * v)) / q**1.5

    cls = cm.define_family("mine", cdf=plackett, pdf=pdf, parameters={"theta": (0, INF)})
    np.testing.assert_allclose(cls(3).pdf(POINTS), cm.Plackett(3).pdf(POINTS))
    assert cls.family.tau(*cls.family.at(np.array(cls.family.search)[:, 0])) > -0.99


def test_a_search_that_rounding_cuts_short_of_its_bounds_is_told():
    with pytest.warns(UserWarning, match=r"keep theta from -35 to 2\d"):
        cm.define_family("mine", cdf=frank, parameters={"theta": (-35, 35)})


def test_rounding_is_not_mistaken_for_a_fault():
    def bb7(u, v, theta, delta):
        return 1 - (1 - clayton(1 - (1 - u) ** theta, 1 - (1 - v) ** theta, delta)) ** (1 / theta)

    with pytest.warns(UserWarning, match="loses its digits"):
        cls = cm.define_family("mine", cdf=bb7, parameters={"theta": (1, 6), "delta": (0, 25)})
    np.testing.assert_allclose(cls(2, 1.5).cdf(POINTS), cm.BB7(2, 1.5).cdf(POINTS))


def test_parameters_beyond_the_floats_are_refused():
    with pytest.raises(cm.InputError, match=r"theta = 900.*overflows"):
        defined("clayton")(900)


UNIT = {"a": (0, 1), "b": (0, 1)}


@pytest.mark.parametrize(
    ("definition", "reason"),
    [
        ({"cdf": lambda u, v, t: u * v**2}, "margins are not uniform"),
        ({"cdf": lambda u, v, t: u + v - 1}, "not grounded"),
        ({"parameters": {"theta": (-1, 1.02)}}, r"theta = 1\.0.*not 2-increasing"),
        ({"parameters": {"theta": (-INF, 1)}}, r"theta = -1\.0.*not 2-increasing"),
        ({"cdf": lambda u, v, t: fgm(u, v, np.sqrt(t + 0.5) / 2)}, r"theta = -0\.5.*NaN"),
        ({"cdf": lambda u, v, t: fgm(u, v, 3 if -0.4 < t < -0.37 else t)}, r"theta = -0\.3"),
        ({"cdf": lambda u, v, a, b: fgm(u, v, 1.1 * a * b), "parameters": UNIT}, "a = .*b = "),
        ({"cdf": clayton, "parameters": {"theta": (-1, 5)}}, "theta = -"),
        ({"cdf": amh, "parameters": {"theta": (-1, 1.5)}}, "theta = 1"),
        ({"cdf": lambda u, v, t: 0.25}, r"shape \(\)"),
        ({"cdf": lambda u, v, t: u * v + 0j}, "not real numbers"),
        ({"cdf": lambda u, v, t: exp(u) * v}, "given arrays u and v, it raises TypeError"),
        ({"cdf": "u * v"}, "must be a function"),
        ({"pdf": lambda u, v, t: fgm_pdf(u, v, 0.95 * t)}, "pdf of mine disagrees"),
        ({"pdf": lambda u, v, t: np.sqrt(u - 0.5)}, "pdf of mine fails at theta = .*: it is nan"),
        (
            {
                "cdf": shocks,
                "parameters": UNIT,
                "pdf": lambda u, v, a, b: np.where(u**a > v**b, (1 - a) * u**-a, (1 - b) * v**-b),
            },
            "singular",
        ),
        ({"sample": lambda rng, n, t: rng.random((n, 2))}, "sampler of mine disagrees"),
        ({"sample": lambda rng, n, t: rng.random((2, n))}, "returns shape"),
        ({"cdf": shocks, "parameters": UNIT, "exchangeable": True}, "declared exchangeable"),
        (
            {"cdf": amh, "two_sided": True},
            "declared two-sided",
        ),
        ({"parameters": {"theta": (0, 1)}, "two_sided": True}, r"\(-a, a\)"),
        ({"parameters": {"theta": (1, -1)}}, "low < high"),
        ({"parameters": {"tau": (-1, 1)}}, "cannot be named 'tau'"),
        ({"parameters": ["theta"]}, "names their bounds"),
    ],
)
def test_what_is_no_copula_is_refused_with_the_reason(definition, reason):
    with pytest.raises(cm.InputError, match=reason):
        cm.define_family("mine", **{"cdf": fgm} | definition)
