"""The shipped rivals, against brute force."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.special import ndtr
from scipy.stats import norm

import copula_mmd as cm

FILE = Path(__file__).parents[3] / "plugins/rivals.py"
RIVALS = runpy.run_path(str(FILE))
CASES = [(cm.Gaussian, -0.4), (cm.Clayton, 0.5), (cm.Gumbel, 0.3), (cm.Frank, 0.6)]


def spoilt(cls, tau, seed=0):
    x = cls.from_tau(tau).rvs(300, rng=seed)
    x[:15] = [0, 1] + 0.001 * x[:15]
    return cm.pseudo_observations(x)


def least_on_a_grid(loss, cls):
    coarse = np.arange(-0.9 if cls.family.two_sided else 0.05, 0.91, 0.05)
    near = min(coarse, key=lambda tau: loss(cls.from_tau(tau)))
    return min(near + np.arange(-0.048, 0.05, 0.002), key=lambda tau: loss(cls.from_tau(tau)))


@pytest.mark.parametrize(("cls", "tau"), CASES)
def test_the_power_divergence_is_least_at_the_estimate(cls, tau):
    u, alpha = spoilt(cls, tau), 0.5
    z, step = np.linspace(-6, 6, 161, retstep=True)
    points = np.reshape(np.meshgrid(ndtr(z), ndtr(z)), (2, -1)).T
    areas = np.outer(norm.pdf(z), norm.pdf(z)).ravel() * step**2

    def divergence(copula):
        integral = areas @ copula.pdf(points) ** (1 + alpha)
        return integral - (1 + 1 / alpha) * np.mean(copula.pdf(u) ** alpha)

    found = RIVALS["power_divergence"](u, cls.family.name)
    assert found == pytest.approx(least_on_a_grid(divergence, cls), abs=0.002)


@pytest.mark.parametrize("rho", [-0.9, 0.3, 0.95])
def test_the_integral_has_the_gaussian_closed_form(rho):
    alpha = 0.5
    exact = (1 - rho**2) ** (-alpha / 2) / np.sqrt(1 - (alpha * rho) ** 2)
    found = RIVALS["_log_integral"]("gaussian", alpha)(np.arctanh(2 * np.arcsin(rho) / np.pi))
    assert np.exp(found) == pytest.approx(exact, rel=1e-4)


@pytest.mark.parametrize(("cls", "tau"), CASES)
def test_the_trimmed_likelihood_is_greatest_at_its_maximiser(cls, tau):
    def miss(u):
        brute = least_on_a_grid(lambda c: -sum(sorted(c.logpdf(u), reverse=True)[:270]), cls)
        return abs(RIVALS["_trimmed_maximiser"](u, cls.family.name, 0.1) - brute)

    # Now and then trimming makes two maxima close together, and the search ends in the lower.
    assert np.median([miss(spoilt(cls, tau, seed)) for seed in range(5)]) < 0.002


@pytest.mark.parametrize("name", ["power_divergence", "trimmed_likelihood"])
@pytest.mark.parametrize(("cls", "tau"), CASES[:2])
def test_a_rival_is_consistent_on_clean_data(name, cls, tau):
    u = cm.pseudo_observations(cls.from_tau(tau).rvs(60_000, rng=1))
    assert RIVALS[name](u, cls.family.name) == pytest.approx(tau, abs=0.015)


def test_a_rival_in_a_study_fails_with_its_reason_where_it_does_not_apply(folder):
    (folder.root / "plugins").mkdir()
    shutil.copy(FILE, folder.root / "plugins")
    folder.run("""
        replicates: 2
        data: {family: gaussian, tau: 0.5, n: 200, d: [2, 3]}
        estimators: {function: "plugins/rivals.py:power_divergence"}
    """)
    fits = folder.table("estimates")
    assert fits.status.tolist() == ["ok", "ok", "failed", "failed"]
    assert "two columns" in fits.reason.iloc[-1]
