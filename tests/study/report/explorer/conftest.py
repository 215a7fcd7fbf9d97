"""A small study that is really run, and the explorer that is built from it."""

from contextlib import chdir

import pytest

from copula_mmd.study.__main__ import main, run
from copula_mmd.study.plan.load import load_study
from copula_mmd.study.schedule.fits import FitJobs
from copula_mmd.study.schedule.products import Products

PLUGIN = """
    import numpy as np

    import copula_mmd as cm

    def shaky(u, family, rng):
        if rng.random() < 0.3:
            raise ValueError("not this time")
        return 0.6 * np.corrcoef(u.T)[0, 1]

    def choosy(u, family):
        tau = 0.7 * np.corrcoef(u.T)[0, 1]
        if abs(tau - 0.5) > 0.04:
            raise ValueError("too far off")
        return (tau + 0.5) / 2

    def half(u, family):
        return 0.5

    def shrunk(u, family, by, flip, rule):
        return by * np.corrcoef(u.T)[0, 1] * (-1 if flip else 1) + 0.01 * len(rule)

    def wide(u, family, reach):
        tau = 0.75 * np.corrcoef(u.T)[0, 1]
        return {"tau": tau, "low": tau - reach * u[0, 0], "high": tau + reach * u[0, 0]}

    def corner(count, d, rng, width):
        return rng.uniform(0, width, (count, d))

    FGM = cm.define_family(
        "fgm",
        cdf=lambda u, v, strength: u * v * (1 + strength * (1 - u) * (1 - v)),
        parameters={"strength": (-1, 1)},
    )
"""
SCENARIOS = {
    "small": """
        title: A small one
        order: 1
        aim: Which is best?
        replicates: 12
        data: {family: [gaussian, frank], tau: 0.5, n: [30, 60, 90],
               contamination: top-left, epsilon: [0, 0.1]}
        estimators:
          - {method: [cml, itau]}
          - {function: "plugins/own.py:shaky", label: Shaky}
        figures:
          error: {x: n, y: rmse, facet: family, where: {epsilon: 0.1}, caption: With outliers.}
          spread: {kind: box, x: n, y: tau_hat}
    """,
    "bandwidth": """
        replicates: 4
        data: {family: gaussian, tau: [0.2, 0.4, 0.6], n: 30}
        estimators:
          - {method: cml}
          - {method: mmd, gamma: [0.6, 0.8, 1, 1.4], solver: [descent, global],
             start: [random, kendall]}
        figures:
          worst: {x: gamma, y: mse, reduce: {tau: max}, color: solver, log: y,
                  where: {start: [random, null]}}
    """,
    "uneven": """
        aim: Who wins where all were run?
        replicates: 10
        data: {family: [gaussian, frank, clayton], tau: 0.5, n: [30, 40]}
        estimators:
          - {method: oracle}
          - {method: cml, where: {family: [gaussian, frank]}}
          - {method: mmd, scale: [uniform, normal]}
          - {method: itau, family: joe, label: Wrong}
    """,
    "choosy": """
        replicates: 20
        data: {family: gaussian, tau: 0.5, n: [30, 60]}
        estimators:
          - {method: [cml, itau]}
          - {function: "plugins/own.py:choosy", label: Choosy}
    """,
    "crowd": """
        replicates: 4
        data: {family: gaussian, tau: 0.5, n: [30, 40]}
        estimators:
          function: plugins/own.py:shrunk
          params: {by: {from: 0, to: 0.7, step: 0.05}, flip: false, rule: a}
    """,
    "apart": """
        replicates: 3
        data:
          - {family: gaussian, tau: [0.1, 0.3], n: 30}
          - {family: frank, tau: [0.2, 0.4], n: 30}
        estimators: {method: itau}
    """,
    "intervals": """
        replicates: 20
        data: {family: gaussian, tau: 0.5, n: 30}
        estimators:
          - {function: "plugins/own.py:wide", params: {reach: [0.1, 1, 50]}, label: Wide}
          - {method: itau}
    """,
    "words": r"""
        aim: '</script><script>window.ran = 1</script> {{ 7 * 7 }} <!-- "so"'
        replicates: 3
        data:
          family: gaussian
          tau: 0.5
          n: 30
          epsilon: 0.1
          contamination: [top-left, {kind: code, label: '<b>a</b> &amp; %{y}'}]
        estimators:
          - {method: cml, label: '</script><img src=x onerror="window.ran = 1">'}
          - {method: itau, label: '=1+1, "twice"'}
          - {function: "plugins/own.py:half", label: 'Half, $\alpha_1$'}
    """,
    "own": """
        replicates: 3
        share_draws: contamination
        data:
          family: "plugins/own.py:FGM"
          tau: 0.1
          n: 30
          epsilon: 0.1
          contamination: {function: "plugins/own.py:corner", params: {width: [0.1, 0.2]}}
        estimators:
          - {method: itau}
          - function: "plugins/own.py:shrunk"
            params: {by: [0.2, 0.4, 0.6], flip: [false, true], rule: [soft, "@hard"]}
        figures:
          sweep: {x: by, y: bias, where: {flip: [true, null]}}
    """,
}


@pytest.fixture(scope="session")
def explored(new_folder):
    """The root of a study of all the scenarios."""
    return explore(new_folder(), SCENARIOS)


@pytest.fixture(scope="session")
def explored_briefly(new_folder):
    """The root of a study with failed fits, a crowded cell and awkward words."""
    return explore(new_folder(), ["choosy", "crowd", "words"])


def explore(folder, names):
    folder.write("plugins/own.py", PLUGIN)
    for name in names:
        folder.write(f"config/scenarios/{name}.yaml", SCENARIOS[name])
    with chdir(folder.root):
        study = load_study(folder.root)
        for plan in study.plans.values():
            steps = {"simulate": plan.simulations, "fit": plan.fittings}
            for step, keys in (steps | {"aggregate": [plan.fingerprint]}).items():
                for key in keys:
                    run(step, plan, key, folder.root)
        products = Products(study, FitJobs(study))
        products.explorer.prepare(folder.root)
        main("explorer", *products.in_order)
    return folder.root
