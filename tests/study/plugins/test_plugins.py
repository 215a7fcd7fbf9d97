"""A user's own estimators and contaminations."""

import json
from pathlib import Path

import numpy as np
import pytest

from copula_mmd.errors import InputError
from copula_mmd.study.files.storage import read_metadata
from copula_mmd.study.replay import replay

SCENARIO = """
replicates: 30
data: {family: frank, tau: 0.5, n: 40, contamination: "own/law.py:draw", epsilon: 0.1}
estimators: [method: itau, function: "own/rule.py:estimate"]
"""
LAW = "def draw(count, d, rng): return rng.random((count, d))"


@pytest.fixture
def own(folder):
    folder.write("own/law.py", LAW)
    folder.write("own/rule.py", "def estimate(u, family): return u[0, 0]")
    return folder


def test_an_estimator_that_raises_leaves_counted_rows_that_replay(own):
    rule = """
        def estimate(u, family):
            assert family == "frank"
            first, u[:] = u[0, 0], 0
            if first < 0.3:
                raise KeyError("unlucky")
            return first
    """
    own.write("own/rule.py", rule)
    plan = own.run(SCENARIO)
    first = own.data(plan).drop_duplicates(["replicate", "u1"]).groupby("replicate").u1
    first = first.agg(lambda u: u.rank().iloc[0] / 41).to_numpy()
    fits = own.table("estimates").query("estimator == 'rule.estimate'")
    np.testing.assert_array_equal(fits.tau_hat, np.where(first < 0.3, np.nan, first))

    failed = fits.query("status == 'failed'")
    assert 0 < len(failed) == (first < 0.3).sum()
    assert set(failed.reason) == {"KeyError: 'unlucky'"}
    row = own.table("summary").set_index(["estimator", "estimand"]).loc["rule.estimate", "tau"]
    assert (row.replicates, row.failed) == (30, len(failed))
    assert (row.bias, row.bias_mcse) == pytest.approx(
        (fits.tau_hat.mean() - 0.5, fits.tau_hat.sem())
    )
    assert set(own.table("differences").replicates) == {30 - len(failed)}
    assert read_metadata(own.root / "results/s/summary.parquet")["failed"] == len(failed)
    with pytest.raises(KeyError, match="unlucky"):
        replay("s", failed.replicate.iloc[0], root=own.root).fit("rule.estimate")


NO_TAUS = [
    *["None", "float('nan')", "7", "'half'", "u", "exit(3)", "'0.5'", "True", "0.5 + 0.1j"],
    *["np.complex128(0.5)", "np.eye(2) * 1j", "np.ma.masked", "np.timedelta64(0)"],
]


def test_a_result_that_is_no_tau_is_a_failed_fit(own):
    own.write("own/rule.py", "import numpy as np\ndef estimate(u, result): return eval(result)")
    entry = f'{{function: "own/rule.py:estimate", params: {{result: {json.dumps(NO_TAUS)}}}}}'
    own.run(SCENARIO.replace('function: "own/rule.py:estimate"', entry), replicates=3)
    summary = own.table("summary").query("estimand == 'tau'")
    assert summary.result.tolist()[1:] == NO_TAUS
    assert summary.failed.tolist() == [0, *[3] * len(NO_TAUS)]
    assert summary.mse.isna().tolist() == [False, *[True] * len(NO_TAUS)]


def test_a_contamination_that_raises_fails_every_fit_of_that_replicate(own):
    own.write("own/law.py", "def draw(count, d, rng): return rng.random((count, d)) * 1.1")
    own.run(SCENARIO)
    fits = own.table("estimates")
    per_replicate = (fits.status == "failed").groupby(fits.replicate).sum()
    assert set(per_replicate) == {0, 2}
    assert fits.query("status == 'failed'").reason.str.contains("outside the unit cube").all()
    kept = fits.query("status == 'ok' and method == 'itau'").iloc[-1]
    assert replay("s", kept.replicate, root=own.root).fit("itau")["tau_hat"] == kept.tau_hat


def test_an_estimator_may_ask_for_a_seeded_generator(own):
    own.write("own/rule.py", "def estimate(u, family, rng): return rng.random()")
    own.run(SCENARIO)
    values = own.table("estimates").query("method == 'function'").tau_hat
    assert values.is_unique
    assert replay("s", 4, root=own.root).fit("rule.estimate")["tau_hat"] == values.iloc[4]


def test_editing_a_file_renames_only_the_jobs_that_use_it(own):
    before = set(own.plan(SCENARIO).fittings)
    own.write("own/rule.py", "def estimate(u, family): return 0")
    plan = own.plan()
    assert len(before - set(plan.fittings)) == 1
    assert len(plan.simulations) == 1
    own.write("own/law.py", LAW + " / 2")
    assert set(plan.fittings).isdisjoint(own.plan().fittings)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def estimat(u, family): ...", "Did you mean 'estimat'"),
        ("def estimate(rows): ...", r"must take \(u, family\)"),
        ("def estimate(u, family:", "cannot be imported: SyntaxError"),
        ("import no_such_module", "cannot be imported: ModuleNotFoundError"),
    ],
)
def test_a_broken_file_is_refused_before_any_job(own, code, expected):
    own.write("own/rule.py", code)
    with pytest.raises(InputError, match=f"s.yaml, line 3: .*{expected}"):
        own.plan(SCENARIO)


@pytest.mark.parametrize("result", ["Fraction(1, 4)", "Decimal('0.25')", "np.float32([0.25])"])
def test_any_real_number_is_a_tau(own, result):
    imports = "import numpy as np\nfrom decimal import Decimal\nfrom fractions import Fraction"
    own.write("own/rule.py", f"{imports}\ndef estimate(u, family): return {result}")
    own.run(SCENARIO, replicates=2)
    assert own.table("estimates").query("method == 'function'").tau_hat.tolist() == [0.25, 0.25]


@pytest.mark.parametrize("change", ["+ 0.1j", ".astype(str)", ".astype(object) + 0j"])
def test_outliers_that_are_not_real_fail_their_replicate(own, change):
    own.write("own/law.py", LAW + change)
    own.run(SCENARIO, replicates=2)
    assert own.table("estimates").reason.str.contains("not real numbers").tolist() == [True] * 4


def test_a_change_of_directory_ends_with_its_call(own, monkeypatch):
    own.write("own/value.txt", "0.25")
    rule = """
        import os
        os.chdir("own")
        def estimate(u, family):
            value = float(open("value.txt").read())
            os.chdir("..")
            return value
    """
    own.write("own/rule.py", rule)
    own.write("own/law.py", "import os\n" + LAW.replace("return", "os.chdir('own'); return"))
    monkeypatch.chdir(own.root)
    home, own.root = Path.cwd(), Path()
    own.run(SCENARIO, replicates=3)
    assert Path.cwd() == home
    assert own.table("estimates").query("method == 'function'").tau_hat.tolist() == [0.25] * 3


LIKELIHOOD = """
import numpy as np
import copula_mmd as cm

def untold(u, family):
    return cm.fit(u, family, method="cml").tau

def told(u, family, rotation):
    return cm.fit(u, family, method="cml", rotation=rotation).tau
"""


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("family: clayton, theta: 2, rotation: [0, 90, 180, 270]", ""),
        ("family: clayton, theta: 2, rotation: 180, d: 3", ""),
        ("family: clayton, theta: 2, rotation: [90, 180]", ", family: [gumbel, frank]"),
        ("family: gaussian, tau: -0.5", ", family: [joe, clayton], rotation: [90, 270]"),
        ("family: clayton, theta: 2, rotation: 180", ", rotation: 0"),
    ],
)
def test_a_plugin_fits_the_rotation_that_a_built_in_method_does(folder, data, options):
    folder.write("ml.py", LIKELIHOOD)
    folder.run(f"""
        replicates: 2
        data: {{{data}, n: 100}}
        estimators:
          - {{method: cml{options}}}
          - {{function: "ml.py:untold"{options}}}
          - {{function: "ml.py:told"{options}}}
    """)
    fits = folder.table("estimates").fillna({"function": "cml", "fitted_rotation": 0})
    key = ["cell", "fitted_family", "fitted_rotation", "replicate"]
    taus = fits.pivot(index=key, columns="function", values="tau_hat")
    for function in ("ml.py:untold", "ml.py:told"):
        np.testing.assert_allclose(taus[function], taus["cml"], atol=1e-7, equal_nan=False)
    summary = folder.table("summary")
    is_own = summary.method == "function"
    assert set(summary.estimand[is_own]) == set(summary.estimand[~is_own])


def test_a_matrix_is_mapped_back_from_a_rotation(folder):
    rule = "import pandas\ndef kendall(u, family): return pandas.DataFrame(u).corr('kendall')"
    folder.write("rule.py", rule)
    folder.run("""
        replicates: 2
        data: {family: gumbel, tau: -0.6, rotation: 270, n: 50}
        estimators: [method: itau, function: "rule.py:kendall"]
    """)
    built_in, own = folder.table("estimates").tau_hat.to_numpy().reshape(2, 2)
    np.testing.assert_allclose(own, built_in)
