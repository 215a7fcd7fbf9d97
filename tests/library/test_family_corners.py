"""Every function keeps its relative accuracy in every corner, against mpmath.

The reference is the textbook cdf alone, rotated and differenced with a thousand digits.
"""

import copy
import itertools

import numpy as np
import pytest
from mpmath import mp
from scipy import integrate, special

import copula_mmd as cm
from copula_mmd.families.student import t_cdf, t_quantile


def archimedean(generator, inverse):
    return lambda u, v, t, d: inverse(generator(u, t, d) + generator(v, t, d), t, d)


def joe(u, t):
    return -mp.expm1(t * mp.log1p(-u))


def tawn(u, v, t, psi1, psi2):
    x, y = -mp.log(u), -mp.log(v)
    return mp.exp(-(1 - psi1) * x - (1 - psi2) * y - ((psi1 * x) ** t + (psi2 * y) ** t) ** (1 / t))


CDFS = {
    "bb1": archimedean(
        lambda u, t, d: (u**-t - 1) ** d, lambda s, t, d: (1 + s ** (1 / d)) ** (-1 / t)
    ),
    "bb6": archimedean(
        lambda u, t, d: (-mp.log1p(-((1 - u) ** t))) ** d,
        lambda s, t, d: 1 - (-mp.expm1(-(s ** (1 / d)))) ** (1 / t),
    ),
    "bb7": archimedean(
        lambda u, t, d: mp.expm1(-d * mp.log1p(-((1 - u) ** t))),
        lambda s, t, d: 1 - (-mp.expm1(-mp.log1p(s) / d)) ** (1 / t),
    ),
    "bb8": lambda u, v, t, d: joe(joe(d * u, t) * joe(d * v, t) / joe(d, t), 1 / t) / d,
    "tawn": tawn,
    "independence": lambda u, v: u * v,
    "clayton": lambda u, v, t: (u**-t + v**-t - 1) ** (-1 / t),
    "gumbel": lambda u, v, t: mp.exp(-(((-mp.log(u)) ** t + (-mp.log(v)) ** t) ** (1 / t))),
    "frank": lambda u, v, t: -mp.log1p(mp.expm1(-t * u) * mp.expm1(-t * v) / mp.expm1(-t)) / t,
    "joe": lambda u, v, t: 1 - ((1 - u) ** t + (1 - v) ** t - ((1 - u) * (1 - v)) ** t) ** (1 / t),
    "plackett": lambda u, v, t: (
        (1 + (t - 1) * (u + v) - mp.sqrt((1 + (t - 1) * (u + v)) ** 2 - 4 * t * (t - 1) * u * v))
        / (2 * (t - 1))
    ),
    "marshall-olkin": lambda u, v, t: min(u, v) * max(u, v) ** (1 - t),
}
MEMBERS = [
    *(cm.Clayton(1e-6), cm.Clayton(2), cm.Clayton(60), cm.Gumbel(1.00001), cm.Gumbel(30)),
    *(cm.Joe(1.00001), cm.Joe(2.5), cm.Joe(40), cm.MarshallOlkin(1e-6), cm.MarshallOlkin(0.9)),
    *(cm.Frank(1e-6), cm.Frank(-200), cm.Frank(9), cm.Plackett(1e-9), cm.Plackett(1e5)),
    *(cm.BB1(1e-5, 1.00001), cm.BB1(3, 6), cm.BB6(1.00001, 1.00001), cm.BB6(4, 3)),
    *(cm.BB7(1.00001, 1e-5), cm.BB7(9, 12), cm.BB8(1.00001, 1), cm.BB8(12, 0.8), cm.BB8(900, 0.01)),
    *(cm.Tawn(3, 0.3, 1), cm.Tawn(40, 0.9, 0.05), cm.Independence()),
]
every_rotation = pytest.mark.parametrize(
    "copula",
    [type(c)(**c.parameters, rotation=turn) for c in MEMBERS for turn in c.family.rotations],
    ids=repr,
)
POINTS = [
    *itertools.product([1e-17, 1 - 1e-12], [1.3e-17, 1 - 1.1e-12]),
    *[(1e-100, 3e-100), (1e-250, 0.4), (0.6, 1e-9), (1e-9, 1 - 2e-9), (0.3, 0.45), (2e-3, 1e-3)],
]


def exact_cdf(copula):
    def c(u, v):
        return CDFS[copula.family.name](u, v, *map(mp.mpf, copula.parameters.values()))

    return {
        0: c,
        90: lambda u, v: v - c(1 - u, v),
        180: lambda u, v: u + v - 1 + c(1 - u, 1 - v),
        270: lambda u, v: u - c(u, 1 - v),
    }[copula.rotation]


def close(value, exact, rel=1e-8):
    return value == pytest.approx(float(exact), rel=rel, abs=1e-290)


@every_rotation
def test_values_in_the_corners(copula):
    cdf = exact_cdf(copula)
    functions = [copula.cdf, copula.hfunc1, copula.hfunc2]
    for point, *values in zip(POINTS, *(f(POINTS) for f in functions), strict=True):
        with mp.workdps(360 - int(np.log10(point[0]) + np.log10(point[1]))):
            u, v = map(mp.mpf, point)
            du, dv = u * (1 - u) * 1e-14, v * (1 - v) * 1e-14
            here, right, above = cdf(u, v), cdf(u + du, v), cdf(u, v + dv)
            pdf = (cdf(u + du, v + dv) - right - above + here) / (du * dv)
            exact = [here, (right - here) / du, (above - here) / dv]
        assert all(map(close, values, exact)), point
        if copula.family.has_density:
            assert close(copula.pdf(point), pdf), point


@every_rotation
def test_inverses_in_the_corners(copula):
    """The true inverse lies within a relative 1e-8 of the one returned."""
    cdf = exact_cdf(copula)
    cases = [(copula.hinv1(POINTS), cdf), (copula.hinv2(np.fliplr(POINTS)), lambda u, v: cdf(v, u))]
    for inverses, c in cases:
        for (given, w), found in zip(POINTS, inverses, strict=True):
            if found < 1e-290:
                continue
            with mp.workdps(60 - int(np.log10(given) + np.log10(w) + np.log10(found))):
                u = mp.mpf(given)
                du = u * (1 - u) * 1e-25
                low, high = mp.mpf(found * (1 - 1e-8)), mp.mpf(found * (1 + 1e-8))
                assert (c(u + du, low) - c(u, low)) / du <= w, (given, w)
                assert high >= 1 or (c(u + du, high) - c(u, high)) / du >= w, (given, w)


@pytest.mark.parametrize(
    "copula",
    [
        cm.BB6(1.3, 2),
        cm.BB6(99, 1),
        cm.BB7(2, 0.4),
        cm.BB7(30, 98),
        cm.BB8(5, 0.999),
        cm.BB8(2e4, 0.01),
    ],
    ids=repr,
)
def test_archimedean_tau(copula):
    """τ = 1 + 4∫ φ/φ' = 1 + 4∫ 1/(log φ)'."""
    t, d = map(mp.mpf, copula.parameters.values())
    generator = {
        "bb6": lambda u: (-mp.log1p(-((1 - u) ** t))) ** d,
        "bb7": lambda u: mp.expm1(-d * mp.log1p(-((1 - u) ** t))),
        "bb8": lambda u: -mp.log1p(((1 - d) ** t - (1 - d * u) ** t) / joe(d, t)),
    }[copula.family.name]

    def ratio(u):
        with mp.workdps(50):
            u, step = mp.mpf(u), mp.mpf(1e-20)
            return float(step / mp.log(generator(u + step) / generator(u)))

    integral, _ = integrate.quad(ratio, 0, 1, points=[0.01, 0.1, 0.9, 0.99], epsabs=1e-10)
    assert copula.tau == pytest.approx(1 + 4 * integral, abs=1e-9)


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("function", ["logpdf", "cdf", "hfunc1", "hfunc2", "hinv1", "hinv2"])
def test_bb1_at_its_bound_is_gumbel_in_the_farthest_corners(function, rotation):
    points = list(itertools.product([1e-300, 3e-297, 0.4, 1 - 1e-16], repeat=2))
    found, exact = (
        getattr(copula, function)(points)
        for copula in (cm.BB1(0, 1.7, rotation=rotation), cm.Gumbel(1.7, rotation=rotation))
    )
    if function == "logpdf":
        np.testing.assert_allclose(found, exact, rtol=0, atol=1e-8)
    else:
        np.testing.assert_allclose(found, exact, rtol=1e-8, atol=1e-288)


@pytest.mark.parametrize(
    "copula",
    [*MEMBERS, cm.Frank(-2000), cm.Nonparametric([[1.9, 0.1], [0.1, 1.9]], 1)],
    ids=repr,
)
def test_no_conditional_function_rounds_out_of_the_unit_interval(copula):
    levels = [1e-300, 1e-17, *np.linspace(0.03, 0.97, 9), 1 - 3e-16, 1 - 1e-16]
    points = list(itertools.product(levels, repeat=2))
    for function in (copula.hfunc1, copula.hfunc2, copula.hinv1, copula.hinv2):
        values = function(points)
        assert ((values >= 0) & (values <= 1)).all()


def test_an_atom_counts_at_every_rotation():
    assert cm.MarshallOlkin(0.5).hfunc1([0.25, 0.25]) == pytest.approx(0.5)
    mirrored = cm.MarshallOlkin(0.5, rotation=180)
    assert mirrored.hfunc1([0.75, 0.75]) == pytest.approx(0.75)


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("level", [1e-300, 0.5, 1 - 1e-16])
def test_perfect_dependence_has_one_quantile_at_every_level(rotation, level):
    copula = cm.MarshallOlkin(1, rotation=rotation)
    expected = 0.1 if rotation in (90, 270) else 0.9
    assert copula.hinv1([0.9, level]) == pytest.approx(expected)
    assert copula.hinv2([level, 0.9]) == pytest.approx(expected)


class Law:
    """The normal law, or Student's, in mpmath."""

    def __init__(self, df):
        self.df = df and mp.mpf(df)

    def cdf(self, x):
        if not self.df:
            return mp.ncdf(x)
        tail = mp.betainc(self.df / 2, 0.5, 0, self.df / (self.df + x * x), regularized=True) / 2
        return tail if x < 0 else 1 - tail

    def log_pdf(self, q, d):
        if not (nu := self.df):
            return -q / 2 - d * mp.log(2 * mp.pi) / 2
        constant = mp.loggamma((nu + d) / 2) - mp.loggamma(nu / 2) - d * mp.log(nu * mp.pi) / 2
        return constant - (nu + d) / 2 * mp.log1p(q / nu)


@pytest.mark.parametrize("rho", [-0.7, 0.6, 0.999])
@pytest.mark.parametrize(
    ("df", "far"),
    [(None, 8), (None, 36), (1, 1e290), (2, 1e140), (4.5, 1e60), (30, 1e9), (900, 50)],
)
def test_elliptical_values_in_the_corners(df, far, rho):
    copula, law = cm.Student(rho, df=df) if df else cm.Gaussian(rho), Law(df)
    for x, y in [(-far, -far), (-far, -0.5 * far), (-far, 1), (-2, -far)]:
        with mp.workdps(30):
            x, y, spread = mp.mpf(x), mp.mpf(y), 1 - mp.mpf(rho) ** 2
            point = [float(law.cdf(x)), float(law.cdf(y))]
            joint = law.log_pdf(x * x + (y - rho * x) ** 2 / spread, 2) - mp.log(spread) / 2
            logpdf = joint - law.log_pdf(x * x, 1) - law.log_pdf(y * y, 1)
            scale = mp.sqrt(spread * ((df + x * x) / (df + 1) if df else 1))
            h = Law(df and df + 1).cdf((y - rho * x) / scale)
        assert close(copula.logpdf(point), logpdf)
        assert close(copula.hfunc1(point), h)
        if 1e-290 < h < 0.99 and y != 1:  # There, Student's h is flat to rounding.
            assert close(copula.hinv1([point[0], float(h)]), point[1])
        # h is now known to be right, and the cdf is its integral.
        low, high = sorted(point)
        depth = np.linspace(0, 1, 2**12 + 1) ** 4 * np.log(low / 1e-300)
        values = copula.hfunc1(np.c_[low * np.exp(-depth), np.full_like(depth, high)])
        if low > 1e-285:
            integral = low * integrate.simpson(values * np.exp(-depth), x=depth)
            assert close(copula.cdf(point), integral, rel=1e-6)


def test_student_density_is_not_clipped():
    assert cm.Student(0.6).logpdf([1e-300, 1e-300]) == pytest.approx(688.78, abs=0.005)


def one_factor_cdf(x, loadings, df):
    """With correlations aᵢaⱼ, the coordinates are independent given one normal and the scale."""
    z = np.linspace(-40, 40, 801)[:, None]

    def normal(limits):
        given = special.log_ndtr((limits - loadings * z) / np.sqrt(1 - loadings**2)).sum(axis=1)
        return np.exp(given - z[:, 0] ** 2 / 2).sum() * 0.1 / np.sqrt(2 * np.pi)

    if df is None:
        return normal(x)
    half_squares = np.exp(np.arange(-30, 6, 0.25) - np.log1p(x.min() ** 2 / df))
    weights = 0.25 * half_squares ** (df / 2) * np.exp(-half_squares) / special.gamma(df / 2)
    return weights @ [normal(x * np.sqrt(2 * s / df)) for s in half_squares]


@pytest.mark.parametrize("df", [None, 1.5, 4, 20])
@pytest.mark.parametrize(
    ("u", "loadings"),
    [
        ([1e-6] * 3, [0.5**0.5] * 3),
        ([1e-30, 1e-12, 0.9], [0.9, 0.5, 0.3]),
        ([0.01, 1e-4, 0.02, 0.3], [0.8, -0.6, 0.7, -0.2]),
        ([0.6, 0.9, 0.7], [0.9, 0.8, -0.5]),
        ([1e-5] * 10, [0.6] * 10),
    ],
)
def test_the_cdf_of_many_columns_in_the_tail(u, loadings, df):
    loadings = np.array(loadings)
    matrix = np.where(np.eye(len(u)), 1, np.outer(loadings, loadings))
    copula = cm.Student(matrix, df=df) if df else cm.Gaussian(matrix)
    x = special.stdtrit(df, u) if df else special.ndtri(u)
    assert close(copula.cdf(u), one_factor_cdf(x, loadings, df), rel=2e-3)


def test_an_elliptical_cdf_does_not_depend_on_its_batch():
    u = np.random.default_rng(0).random((5000, 2))
    copula = cm.Student(0.4)
    whole = copula.cdf(u)
    for count in (1, 7, 300):
        np.testing.assert_array_equal(copula.cdf(u[:count]), whole[:count])


@pytest.mark.parametrize("df", [1, 1.5, 2, 2.5, 4, 17, 300, 1e4])
def test_the_t_law_has_twelve_digits_inside_its_polynomials_and_beyond(df):
    u = np.concatenate([np.geomspace(1e-30, 1e-4, 12), np.geomspace(2e-4, 0.49, 40), [0.7, 0.9999]])
    x = t_quantile(df, u)
    with mp.workdps(30):
        exact = [float(Law(df).cdf(mp.mpf(value))) for value in x]
    np.testing.assert_allclose(u, exact, rtol=1e-12)
    np.testing.assert_allclose(t_cdf(df, x), exact, rtol=1e-12)


@pytest.mark.parametrize("df", [None, 1, 4, 7.3, 20, 50, 900])
@pytest.mark.parametrize("rho", [-0.999, -0.6, 0.05, 0.45, 0.9, 0.9999])
def test_the_short_rule_for_an_elliptical_cdf_agrees_with_the_long_one(df, rho):
    family = (cm.Student(rho, df=df) if df else cm.Gaussian(rho)).theta_family
    u = special.ndtr(np.random.default_rng(0).uniform(-5, 4, (2, 300)))
    quick = family.cdf(u, rho)
    exacting = copy.copy(family)
    exacting.least_quick_cdf = 1
    np.testing.assert_allclose(quick, exacting.cdf(u, rho), rtol=1e-8)


@every_rotation
def test_inverses_bracket_their_level_at_any_point(copula):
    """The iterations behind an inverse must converge far from the few points that mpmath checks."""
    rng = np.random.default_rng(0)
    given, w = special.expit(np.sinh(rng.uniform(-6, 4, (2, 300))))
    found = copula.hinv1(np.c_[given, w])
    below, above = (
        copula.hfunc1(np.c_[given, np.minimum(found * (1 + step), 1)]) for step in (-1e-8, 1e-8)
    )
    assert ((below <= w * (1 + 1e-12)) | (found < 1e-280)).all()
    assert ((above >= w * (1 - 1e-12)) | (found < 1e-280)).all()


@pytest.mark.parametrize("function", ["cdf", "pdf", "hfunc2", "hinv1"])
@pytest.mark.parametrize(
    "copula", [cm.Joe(3, rotation=180), cm.BB7(2, 1), cm.Gaussian(0.8)], ids=repr
)
def test_a_value_does_not_depend_on_the_other_points(copula, function):
    u, at = np.random.default_rng(0).random((9000, 2)), getattr(copula, function)
    whole = at(u)
    np.testing.assert_array_equal(at(u[8150:8250]), whole[8150:8250])
    assert at(u[3]) == whole[3]
    assert at(u[:0]).shape == (0,)
