"""A user's own estimators and contaminations."""

import numpy as np
import pytest

from copula_mmd.errors import InputError
from copula_mmd.study.replay import replay
from copula_mmd.study.storage import read_metadata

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
    row = own.table("summary").set_index("estimator").loc["rule.estimate"]
    assert (row.replicates, row.failed) == (30, len(failed))
    assert (row.bias, row.bias_mcse) == pytest.approx(
        (fits.tau_hat.mean() - 0.5, fits.tau_hat.sem())
    )
    assert set(own.table("differences").replicates) == {30 - len(failed)}
    assert read_metadata(own.root / "results/s/summary.parquet")["failed"] == len(failed)
    with pytest.raises(KeyError, match="unlucky"):
        replay("s", failed.replicate.iloc[0], root=own.root).fit("rule.estimate")


@pytest.mark.parametrize("result", ["None", "float('nan')", "7", "'half'", "u", "exit(3)"])
def test_a_result_that_is_no_tau_is_a_failed_fit(own, result):
    own.write("own/rule.py", f"def estimate(u, family): return {result}")
    own.run(SCENARIO, replicates=3)
    summary = own.table("summary").query("estimand == 'tau'")
    assert summary.failed.tolist() == [0, 3]
    assert summary.mse.isna().tolist() == [False, True]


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


def test_editing_a_file_or_its_helper_renames_only_the_jobs_that_use_it(own):
    own.write("own/rule_helper.py", "VALUE = 0.1")
    own.write(
        "own/rule.py", "import rule_helper\ndef estimate(u, family): return rule_helper.VALUE"
    )
    before = set(own.plan(SCENARIO).fittings)
    own.write("own/rule_helper.py", "VALUE = 0.2")
    plan = own.plan()
    assert len(before - set(plan.fittings)) == 1
    assert len({job.data.key for job in plan.fittings.values()}) == 2
    own.write("own/law.py", LAW + " / 2")
    assert set(plan.fittings).isdisjoint(own.plan().fittings)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def estimat(u, family): ...", "Did you mean 'estimat'"),
        ("def estimate(u): ...", r"must take \(u, family\)"),
        ("def estimate(u, family:", "cannot be imported: SyntaxError"),
        ("import no_such_module", "cannot be imported: ModuleNotFoundError"),
    ],
)
def test_a_broken_file_is_refused_before_any_job(own, code, expected):
    own.write("own/rule.py", code)
    with pytest.raises(InputError, match=f"s.yaml, line 3: .*{expected}"):
        own.plan(SCENARIO)
