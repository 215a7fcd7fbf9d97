"""Vines in a study, and the measures that judge them."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

import copula_mmd as cm
from copula_mmd.errors import InputError
from copula_mmd.study.replay import replay

TOP = Path(__file__).parents[3]
INDEPENDENT = "def estimate(u, family): return {'tau': 0, 'logpdf': lambda u: 0 * u[:, 0]}"
FORTY_IN_A_CORNER = """
def draw(n, rng):
    x = rng.normal(size=(n, 1)) + rng.normal(size=(n, 2))
    x[:40] += [-50, 50]
    return x
"""


def test_the_divergence_is_that_of_the_closed_form(folder):
    folder.write("own.py", INDEPENDENT)
    folder.run("""
        replicates: 20
        data: {family: gaussian, theta: 0.6, n: 30}
        estimators:
          - {function: own.py:estimate, measure: divergence}
          - {method: itau, measure: divergence}
    """)
    fits = folder.table("estimates")
    rho = fits.theta_hat.fillna(0)
    exact = (1 - 0.6 * rho) / (1 - rho**2) - 1 + np.log((1 - rho**2) / (1 - 0.6**2)) / 2
    for _, gap in (fits.divergence - exact).groupby(fits.estimator):
        assert abs(gap.mean()) < 3 * gap.sem() < 0.01


def test_a_vine_is_the_one_that_users_get(folder):
    folder.plan("""
        data: {family: clayton, tau: 0.5, n: 200, d: 3, contamination: top-left, epsilon: 0.1}
        estimators: {family: vine, measure: [false-alarms, divergence]}
    """)
    again = replay("s", 0, root=folder.root)
    found, fit = again.fit("reweighted as vine"), cm.fit(again.u, "vine", serial=False)
    assert found["tau_hat"] == pytest.approx(fit.tau[np.triu_indices(3, 1)].mean(), abs=0.005)
    assert found["false_alarms"] == np.sum(fit.suspects >= 20) / 180
    assert 0 < found["divergence"] < 0.3


def test_a_vine_by_mmd_takes_the_kernels_options(folder):
    folder.plan("""
        data: {family: gaussian, tau: 0.5, n: 100}
        estimators: {family: vine, method: mmd, gamma: 0.3, label: V}
    """)
    again = replay("s", 0, root=folder.root)
    assert again.fit("V")["tau_hat"] == cm.fit(again.u, "vine", gamma=0.3, serial=False).tau


def test_false_alarms_are_the_suspects_that_were_not_replaced(folder):
    folder.write("own.py", "def kept(clean): return clean")
    folder.write("truth.py", FORTY_IN_A_CORNER)
    folder.plan("""
        data: {function: truth.py:draw, tau: 0.3, n: 300, contamination: own.py:kept, epsilon: 0.05}
        estimators: {method: itau, family: frank, measure: false-alarms}
    """)
    assert replay("s", 0, root=folder.root).fit("itau as frank")["false_alarms"] == 25 / 285


def test_a_divergence_without_a_density_is_refused(folder):
    with pytest.raises(InputError, match="needs data with a density"):
        folder.plan("""
            data: {family: marshall-olkin, tau: 0.5, n: 30}
            estimators: {method: mmd, measure: divergence}
        """)


def test_the_scenario_states_the_tau_of_its_vine():
    stated = YAML(typ="safe").load(TOP / "config/scenarios/vines.yaml")["data"]["tau"]
    vine = runpy.run_path(str(TOP / "plugins/vines.py"))["truth"]()
    np.testing.assert_allclose(stated, vine.tau, atol=0.005)
