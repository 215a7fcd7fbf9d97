"""A user's family as the truth, the model and the outliers, and a user's generator."""

import pickle

import numpy as np
import pytest
from scipy import stats

from copula_mmd.errors import InputError
from copula_mmd.study.replay import replay

FAMILIES = """
import copula_mmd as cm

FGM = cm.define_family(
    "fgm",
    cdf=lambda u, v, theta: u * v * (1 + theta * (1 - u) * (1 - v)),
    pdf=lambda u, v, theta: 1 + theta * (1 - 2 * u) * (1 - 2 * v),
)
Two = cm.define_family(
    "two",
    cdf=lambda u, v, alpha, b: u * v * (1 + alpha * (1 - u) * (1 - v) * (1 - b + b * u * v)),
    parameters={"alpha": (0, 1), "b": (0, 1)},
)

def estimate(u, family):
    return cm.fit(u, family, method="itau").tau
"""
FGM = "own.py:FGM"
GENERATORS = """
import numpy as np

def normal(n, d, rng, tau, stretch=1):
    rho = np.sin(np.pi / 2 * np.where(np.eye(d), 1, tau))
    return 50 + stretch * rng.multivariate_normal(np.zeros(d), rho, n)

def short(n, rng): return rng.random((n - 1, 2))
def zero(u, family): return 0
"""


@pytest.fixture(scope="module")
def done(new_folder):
    folder = new_folder()
    folder.write("own.py", FAMILIES)
    folder.run(f"""
        replicates: 4
        data:
          - {{family: {FGM}, tau: 0.15, n: 2000}}
          - {{family: own.py:Two, tau: 0.05, params: {{b: [0.2, 0.5]}}, n: 50}}
          - family: frank
            tau: 0.6
            n: 2000
            epsilon: 0.9
            contamination: ["{FGM}:-0.2", {{function: {FGM}, params: {{theta: -0.9}}}}]
        estimators:
          - {{method: cml, where: {{tau: 0.15}}}}
          - {{method: itau, family: {FGM}, where: {{n: 2000}}}}
          - {{function: own.py:estimate, where: {{tau: 0.15}}}}
          - {{method: mmd, params: {{b: 0.5}}, where: {{n: 50}}}}
        figures: {{own: {{x: b, y: bias, where: {{estimand: alpha}}}}}}
    """)
    return folder


def test_a_defined_family_is_the_truth_and_the_model(done):
    fits = done.table("estimates").query("tau == 0.15")
    assert set(fits.family) == set(fits.fitted_family) == {FGM}
    np.testing.assert_allclose(fits.theta, 4.5 * 0.15, atol=1e-5)
    np.testing.assert_allclose(fits.tau_hat, 0.15, atol=0.06)
    cml, itau, own = (some for _, some in fits.groupby("estimator", sort=False))
    np.testing.assert_allclose(cml.theta_error, 4.5 * cml.tau_error, atol=1e-4)
    np.testing.assert_allclose(own.tau_hat, itau.tau_hat, atol=1e-6)
    again = replay("s", 2, root=done.root, tau=0.15)
    assert again.fit("cml")["tau_hat"] == cml.tau_hat.iloc[2]


def test_its_parameters_are_columns_and_estimands(done):
    rows = done.table("summary").query("n == 50")
    assert set(rows.estimand) == {"tau", "alpha"}
    assert (set(rows.b), set(rows.fitted_b), rows.failed.sum()) == ({0.2, 0.5}, {0.5}, 0)
    fits = done.table("estimates").query("n == 50")
    assert fits.alpha.isna().all()
    np.testing.assert_allclose(fits.alpha_error, fits.alpha_hat - fits.data_alpha)


def test_a_defined_family_makes_outliers(done):
    for where in ({"contamination": f"{FGM}:-0.2"}, {"contamination_theta": -0.9}):
        again = replay("s", 0, root=done.root, **where)
        tau = stats.kendalltau(*again.x[again.outliers].T).statistic
        assert tau == pytest.approx(-0.2, abs=0.05)


def test_a_plan_with_defined_families_reaches_its_jobs(done):
    plan = done.plan()
    assert pickle.loads(pickle.dumps(plan)).rows() == plan.rows()


@pytest.mark.parametrize(
    ("block", "words"),
    [
        (f"family: {FGM}, tau: 0.5", "its tau runs from -0.2222 to 0.2222"),
        (f"family: {FGM}, tau: 0.1, d: 3", "is bivariate"),
        ("family: own.py:Two, tau: 0.05", "needs b under params"),
        ("family: own.py:Two, tau: 0.05, params: {c: 1}", "They have alpha, b"),
        ("family: own.py:Two, tau: 0.05, params: {alpha: 1, b: 1}", "leave out tau"),
        ("family: own.py:estimate, tau: 0.1", "not a class from cm.define_family"),
        (f"function: {FGM}, tau: 0.1", "is a family"),
        ("function: draw.py:normal", "give tau too"),
        ("function: draw.py:normal, tau: 0.1", "name the family to fit"),
        ("function: draw.py:short, tau: [0.1, 0.2]", "only one can be true"),
        ("function: draw.py:normal, tau: [[1, 0.1], [0.2, 1]]", "symmetric"),
        ("function: draw.py:normal, tau: [[1, 0.1], [0.1, 1]], d: 3", "d must be 2"),
        ("family: frank, tau: [[1, 0.1], [0.1, 1]]", "needs a function"),
    ],
)
def test_a_mistake_is_refused_before_any_job(done, block, words):
    done.write("draw.py", GENERATORS)
    done.write(
        "config/scenarios/t.yaml", f"{{data: {{{block}, n: 9}}, estimators: {{method: mmd}}}}"
    )
    try:
        with pytest.raises(InputError, match=f"t.yaml, line 1: .*{words}"):
            done.plan()
    finally:
        (done.root / "config/scenarios/t.yaml").unlink()


def test_errors_are_measured_from_each_pairs_own_tau(folder):
    folder.write("draw.py", GENERATORS)
    folder.run("""
        replicates: 2
        data:
          function: draw.py:normal
          label: My law
          tau: [[1, 0.6, 0], [0.6, 1, 0.3], [0, 0.3, 1]]
          params: {stretch: [1, 5]}
          n: 3000
        estimators: [{method: itau, family: gaussian}, {function: draw.py:zero}]
    """)
    rows = folder.table("summary").set_index(["method", "stretch"])
    assert (set(rows.family), set(rows.d), set(rows.estimand)) == ({"My law"}, {3}, {"tau"})
    np.testing.assert_allclose(rows.tau, 0.3)
    np.testing.assert_allclose(rows.mse["function"], (0.6**2 + 0.3**2) / 3)
    assert (rows.rmse["itau"] < 0.03).all()


def test_outliers_and_levels_follow_a_generators_margins(folder):
    folder.write("draw.py", GENERATORS)
    folder.plan("""
        data:
          - &law {function: draw.py:normal, tau: 0.5, n: 100}
          - {<<: *law, contamination: [top-left, code], epsilon: 0.1}
          - {<<: *law, levels: 4}
        estimators: {function: draw.py:zero}
    """)
    corner, code = (
        replay("s", 0, root=folder.root, contamination=x).x for x in ("top-left", "code")
    )
    assert corner[:10, 0].max() < corner[10:, 0].min()
    assert corner[:10, 1].min() > corner[10:, 1].max()
    assert np.abs(corner - 50).max() < 5
    assert len(set(code[:10, 0])) == 1
    assert code[0, 0] < 0 < code[:, 1].min()
    tied = replay("s", 0, root=folder.root, levels=4).x
    assert np.unique(tied[:, 0], return_counts=True)[1].tolist() == [25] * 4


def test_a_generator_that_fails_leaves_failed_rows(folder):
    folder.write("draw.py", GENERATORS)
    folder.run("""
        replicates: 2
        data: {function: draw.py:short, tau: 0, n: 20}
        estimators: {method: itau, family: frank}
    """)
    assert folder.table("estimates").reason.str.contains(r"shape \(19, 2\)").tolist() == [True] * 2
