import numpy as np
import pytest

from copula_mmd.data.samples import Samples
from copula_mmd.inference.covariance import standard_errors
from copula_mmd.inference.intervals import INTERVALS, Intervals, default_subsample_size
from copula_mmd.methods import Estimator, Model
from copula_mmd.models import COPULAS, Clayton, Gaussian, Student, Tawn


def fitted(copula, n, replicates, method="mmd", prepare=Samples.ranked):
    samples = prepare(copula.rvs(n * replicates, rng=0).reshape(replicates, n, -1))
    estimator = Estimator.resolve(
        copula.family.name, method=method, rotation=copula.rotation, d=copula.d
    )
    return samples, estimator.fit(samples)


def confidence_intervals(samples, estimates, **options):
    return Intervals(**options).ends(samples, estimates)


def assert_matches_the_spread(samples, estimates):
    some = slice(100)  # An error varies far less than an estimate, so fewer fix its median.
    errors = standard_errors(samples.take(some), estimates.take(some))
    ratio = np.median(errors) / estimates.tau[:, 0].std()
    assert ratio == pytest.approx(1, abs=4 / np.sqrt(2 * samples.replicates))


@pytest.mark.parametrize(
    ("family", "method"),
    [(family, "mmd") for family in COPULAS if Model.resolve(family).is_indexed_by_tau]
    + [(family, method) for family in ("gaussian", "gumbel") for method in ("cml", "itau")],
)
def test_standard_errors_match_the_spread_of_estimates(family, method):
    assert_matches_the_spread(*fitted(COPULAS[family].from_tau(0.5), 400, 500, method))


@pytest.mark.parametrize("method", ["mmd", "cml", "itau"])
def test_standard_errors_with_ties_rotation_and_more_columns(method):
    def with_ties(x):
        return Samples.ranked(np.floor(8 * x))

    assert_matches_the_spread(*fitted(Clayton(2, rotation=90), 300, 400, method, with_ties))
    assert_matches_the_spread(*fitted(Clayton(2, d=3), 200, 400, method))


@pytest.mark.parametrize(
    ("prepare", "variance_of_rho"), [(Samples.ranked, 0.51**2), (Samples.given, 0.51**2 / 1.49)]
)
def test_gaussian_cml_has_its_known_variance(prepare, variance_of_rho):
    """n Var ρ̂ is (1 - ρ²)² from ranks, and smaller by 1 + ρ² where the margins are known."""
    errors = standard_errors(*fitted(Gaussian(0.7), 200_000, 1, "cml", prepare))
    expected = np.sqrt(variance_of_rho / 200_000) * 2 / np.pi / np.sqrt(0.51)
    assert errors == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("scale", ["normal", "uniform"])
@pytest.mark.parametrize("family", ["clayton", "student", "tawn"])
def test_an_influence_on_the_mmd_is_the_slope_of_the_estimate_in_a_weight(family, scale):
    n, step = 2000, 0.01
    truth = {"clayton": Clayton(2), "student": Student(0.6, df=3), "tawn": Tawn(3, 0.4, 0.7)}
    u, estimator = truth[family].rvs(n, rng=0)[None], Estimator.resolve(family, scale=scale)
    x = estimator.fit(Samples.ranked(u)).coordinates
    influence = next(estimator.method.influences(Samples.ranked(u), estimator.model, x))
    push = np.sign(influence) - np.sign(influence).mean()
    up, down = (estimator.fit(Samples.ranked(u, 1 + s * push)) for s in (step, -step))
    slope = (up.coordinates[0, 0] - down.coordinates[0, 0]) / (2 * step)
    assert np.vdot(influence, push) / n == pytest.approx(slope, rel=0.02)


def test_student_cml_agrees_with_the_bootstrap():
    fit = fitted(COPULAS["student"](0.6, df=4), 600, 1, "cml")
    asymptotic = np.ptp(confidence_intervals(*fit, level=0.8))
    bootstrap = np.ptp(confidence_intervals(*fit, level=0.8, method="bootstrap", resamples=200))
    assert asymptotic == pytest.approx(bootstrap, rel=0.2)


@pytest.mark.parametrize(
    ("copula", "method"),
    [(Gaussian.from_tau(0.5), "mmd"), (Gaussian.from_tau(0.7), "cml"), (Clayton(0), "mmd")],
)
def test_default_intervals_cover_in_small_samples(copula, method):
    low, high = confidence_intervals(*fitted(copula, 100, 4000, method))
    assert 0.93 <= np.mean((low <= copula.tau) & (copula.tau <= high)) <= 0.97


@pytest.mark.parametrize("method", ["bootstrap", "subsampling"])
def test_resampling_gives_the_asymptotic_length(method):
    fit = fitted(Gaussian.from_tau(0.5), 1000, 1)
    length = np.ptp(confidence_intervals(*fit, method=method))
    assert length == pytest.approx(np.ptp(confidence_intervals(*fit)), rel=0.15)


@pytest.mark.parametrize("method", INTERVALS)
@pytest.mark.parametrize("rotation", [0, 270])
def test_intervals_hold_the_estimate_and_stay_in_range(method, rotation):
    samples, estimates = fitted(Clayton(0.1, rotation=rotation), 60, 12)
    low, high = confidence_intervals(samples, estimates, method=method, resamples=100)
    least, most = estimates.model.tau_range
    assert (
        (least <= low) & (low <= estimates.tau) & (estimates.tau <= high) & (high <= most)
    ).all()
    assert (low < high).all()
    assert np.mean((low == 0) | (high == 0)) > 0.5


def test_a_matrix_gets_an_interval_for_each_pair():
    truth = Gaussian([[1, 0.8, 0], [0.8, 1, -0.4], [0, -0.4, 1]])
    samples, estimates = fitted(truth, 1000, 1)
    low, high = confidence_intervals(samples, estimates, level=0.9999)
    taus = truth.tau[np.triu_indices(3, 1)]
    assert ((low < taus) & (taus < high)).all()
    errors = standard_errors(samples, estimates)
    assert np.ravel(high - low) == pytest.approx(2 * 3.89 * errors.ravel(), rel=0.05)


def test_subsamples_have_the_papers_sizes():
    assert [default_subsample_size(n) for n in (1000, 2000)] == [144, 263]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"level": 95}, "level must be"),
        ({"method": "bootstrp"}, "Did you mean 'bootstrap'"),
        ({"method": "bootstrap", "resamples": 10}, "more than 10 resamples"),
        ({"method": "subsampling", "subsample_size": 50}, "from 3 to 49"),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        confidence_intervals(*fitted(Gaussian(0.5), 50, 1), **options)


@pytest.mark.parametrize("method", ["bootstrap", "subsampling"])
def test_resamples_that_all_sit_on_the_boundary_leave_an_interval(method):
    samples, estimator = (
        Samples.ranked(Gaussian(-0.8).rvs(80, rng=0)[None]),
        Estimator.resolve("gumbel"),
    )
    low, high = confidence_intervals(samples, estimator.fit(samples), method=method)
    assert low == 0 < high
