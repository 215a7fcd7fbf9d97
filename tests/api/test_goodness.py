import numpy as np
import pytest

import copula_mmd as cm
from copula_mmd.data.samples import Samples
from copula_mmd.inference.discrepancy import goodness_of_fit
from copula_mmd.methods import Estimator


@pytest.mark.parametrize(
    ("family", "options"),
    [
        ("gaussian", {"method": "mmd"}),
        ("student", {"method": "itau"}),
        ("joe", {"rotation": 180, "gamma": 0.8}),
    ],
)
def test_the_statistic_is_n_times_the_mmd_of_an_asymmetric_sample(family, options):
    u = cm.Clayton(3).rvs(300, rng=0)
    u[:30] = [0, 0.9] + 0.1 * u[:30]
    fit = cm.fit(u, family, **options)
    expected = 300 * cm.mmd_squared(cm.pseudo_observations(u), fit.copula)
    assert fit.goodness_of_fit(resamples=1).statistic == pytest.approx(expected, rel=2e-3)


def test_above_two_dimensions_the_statistic_is_a_mean_over_pairs():
    u = cm.pseudo_observations(cm.Gaussian([[1, 0.8, 0], [0.8, 1, 0], [0, 0, 1]]).rvs(100, rng=0))
    fit = cm.fit(u, "gaussian", gamma=0.8)
    pairs = [cm.mmd_squared(u[:, p], fit.copula.pair(*p)) for p in [(0, 1), (0, 2), (1, 2)]]
    test = fit.goodness_of_fit(resamples=3)
    assert test.statistic == pytest.approx(100 * np.mean(pairs), rel=2e-3)


@pytest.mark.parametrize("levels", [10**9, 8])
def test_p_values_are_uniform_under_the_null_with_and_without_ties(levels):
    replicates, rng = 200, np.random.default_rng(0)
    u = cm.Gaussian.from_tau(0.5).rvs(replicates * 80, rng=rng).reshape(replicates, 80, 2)
    samples, estimator = Samples.ranked(np.floor(levels * u)), Estimator.resolve("gaussian")
    p = goodness_of_fit(
        samples, estimator.fit(samples), resamples=19, rngs=rng.spawn(replicates)
    ).p_value
    for level in (0.05, 0.5):
        error = np.sqrt(level * (1 - level) / replicates)
        assert np.mean(p <= level) == pytest.approx(level, abs=3 * error)


def test_a_wrong_family_is_rejected_and_progress_is_told():
    fit, told = cm.fit(cm.Clayton(2).rvs(500, rng=0), "gaussian"), []
    assert fit.goodness_of_fit(resamples=199, progress=lambda *x: told.append(x)).p_value == 1 / 200
    assert told[0] < told[-1] == (199, 199)


@pytest.mark.parametrize("d", [2, 3])
def test_a_reweighted_fit_is_tested_as_the_papers_is(d):
    u = cm.Gaussian(0.5, d=d).rvs(200, rng=0)
    fits = (cm.fit(u, "gaussian", method=method) for method in ("reweighted", "mmd"))
    first, second = (fit.goodness_of_fit(resamples=19) for fit in fits)
    assert first == second
    assert first.method == "mmd"


def test_given_uniforms_are_tested_with_their_margins():
    u = cm.Gaussian(0.5).rvs(300, rng=0) ** 2
    assert cm.fit(u, "gaussian", rank=False).goodness_of_fit(resamples=99).p_value == 0.01


def test_too_much_work_is_refused_at_once():
    fit = cm.fit(cm.Gaussian(0.5).rvs(100_001, rng=0), "gaussian")
    with pytest.raises(ValueError, match="fewer resamples"):
        fit.goodness_of_fit(resamples=100_000)
