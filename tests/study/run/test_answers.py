"""Whatever a function returns becomes a column, and a measure like the built-in ones."""

import numpy as np
import pytest
from scipy import stats

import copula_mmd as cm
from copula_mmd.errors import InputError
from copula_mmd.study.replay import replay
from copula_mmd.study.verify import compare

OWN = """
import time

import numpy as np
from scipy import stats

import copula_mmd as cm


def kendall(u):
    return stats.kendalltau(*u.T).statistic


def clayton_theta(u):
    tau = abs(kendall(u))
    return {"theta": 2 * tau / (1 - tau), "standard_error": 0.3}


def fitted(u, family):
    return cm.fit(u, family, method="cml", serial=False)


def independence(u):
    test = stats.kendalltau(*u.T)
    return {"p.value": test.pvalue, "statistic": test.statistic, "gamma": 2, "is_odd": True}


def student(u):
    return {"tau": kendall(u), "df": 5, "df_low": 2, "df_high": 4.5}


def sometimes(u):
    return {"tau": 0.1, **({"extra": u[0, 0]} if u[0, 0] > 0.5 else {})}


def slow(u):
    time.sleep(0.02)
    return 0.5


def bad(u, case):
    return [
        {"tua": 0.3},
        {"theta": -3},
        {"tau": 0.1, "note": "text"},
        {"tau": 0.1, "p_value": 1.5},
        {"tau": 0.1, "steps": [1, 2]},
        {"theta": 2, "low": 1},
        {"tau": None},
        {"p_value": None},
        {"tau": 0.1, "Tau": 0.2},
    ][case]


def gumbel_theta(u):
    return {"Theta": 1 / (1 - kendall(u)), "theta.se": 9}


def bb1(u):
    return {"theta": 0.5, "delta": 1.5}


def blomqvist(u):
    return 2 * np.mean((u[:, 0] > 0.5) == (u[:, 1] > 0.5)) - 1


def median(errors):
    return np.median(errors)


def q90(errors):
    return np.quantile(np.abs(errors), 0.9)


def average(errors):
    return errors.mean()


def broken(errors):
    raise KeyError("no")


def draw(n, rng, theta):
    return cm.Clayton(theta).rvs(n, rng=rng)
"""
CLAYTON = "family: clayton, tau: 0.4, n: 60"


@pytest.fixture
def run(folder):
    folder.write("own.py", OWN)

    def run(data, *entries, replicates=12, more=""):
        listed = ", ".join(f"{{{entry}}}" for entry in entries)
        folder.run(f"replicates: {replicates}\ndata: {{{data}}}\nestimators: [{listed}]\n{more}")
        return folder.table("estimates"), folder.table("summary")

    return run


@pytest.mark.parametrize(
    "data",
    [
        "family: [gaussian, clayton, gumbel, frank, plackett], tau: 0.4",
        "family: gumbel, rotation: [90, 180], theta: 2",
        "family: student, tau: -0.3",
    ],
)
def test_tau_gives_the_theta_of_the_inverted_tau(run, data):
    fits, summary = run(f"{data}, n: 60", "method: itau", "function: own.py:kendall")
    built_in, own = (fits[fits.method == x].theta_hat.to_numpy() for x in ("itau", "function"))
    np.testing.assert_allclose(own, built_in, rtol=1e-9)
    ratios = summary.query("estimand == 'theta' and method == 'function'").mse_ratio
    assert len(ratios) == fits.cell.nunique()
    np.testing.assert_allclose(ratios, 1)


def test_theta_gives_tau_with_its_interval_and_its_error(run):
    fits, summary = run(CLAYTON, "function: own.py:clayton_theta, interval: asymptotic")
    theta, reach = fits.theta_hat, 0.3 * stats.norm.ppf(0.975)
    np.testing.assert_allclose(fits.tau_hat, theta / (theta + 2))
    np.testing.assert_allclose(fits.theta_high, theta + reach)
    np.testing.assert_allclose(fits.tau_high, (theta + reach) / (theta + reach + 2))
    np.testing.assert_allclose(fits.standard_error, 0.3 * 2 / (theta + 2) ** 2, rtol=1e-5)
    assert summary.coverage.tolist() == [fits.theta_covered.mean()] * 2


def test_a_theta_just_outside_its_range_is_kept(run):
    fits, _ = run("family: gumbel, tau: 0.05, n: 20", "function: own.py:gumbel_theta")
    assert set(fits.status) == {"ok"}
    assert fits.theta_hat.min() < 1
    np.testing.assert_allclose(fits.tau_hat, (1 - 1 / fits.theta_hat).clip(0), atol=1e-12)


def test_all_the_parameters_give_tau(run):
    fits, _ = run("family: bb1, rotation: 90, theta: 1, delta: 2, n: 20", "function: own.py:bb1")
    np.testing.assert_allclose(fits.tau_hat, -(1 - 2 / (1.5 * 2.5)))


def test_the_error_of_a_median_is_the_bootstraps_for_an_estimate_with_few_values(run):
    more = "summaries: {median: 'own.py:median'}"
    data = "family: gaussian, tau: 0.3, n: 100"
    _, summary = run(data, "function: own.py:blomqvist", replicates=101, more=more)
    np.testing.assert_allclose(summary.median_bias_mcse, summary.median_mcse, rtol=0.3)


def test_a_fit_is_an_answer(run):
    options = "interval: asymptotic, measure: [standard-error, divergence], estimands: lower_tail"
    data = "family: [clayton, bb1], delta: 1.5, tau: 0.5, n: 80"
    entries = (f"{who}, {options}" for who in ("method: cml", "function: own.py:fitted"))
    fits, _ = run(data, *entries, replicates=2)
    names = ["tau_hat", "theta_error", "delta_error", "lower_tail_error", "tau_low", "delta_high"]
    built_in, own = (
        fits.loc[fits.method == x, [*names, "standard_error", "divergence"]]
        for x in ("cml", "function")
    )
    np.testing.assert_allclose(own, built_in, rtol=1e-6)


def test_a_test_needs_no_tau_and_rejects_at_any_level(run, folder):
    entry = "function: own.py:independence, level: [0.5, 0.9]"
    fits, summary = run("family: gaussian, tau: 0.1, n: 30", entry, replicates=40)
    assert set(fits.status) == {"ok"}
    assert fits.rejected.equals((fits.p_value <= 1 - fits.level + 1e-12).astype(float))
    assert summary.rejected.tolist() == fits.groupby("level").rejected.mean().tolist()
    assert summary.rejected.is_monotonic_decreasing
    assert summary.bias.isna().all()
    assert summary.statistic_mcse[0] == pytest.approx(stats.sem(fits.statistic[:40]))
    assert (summary.returned_gamma == 2).all()  # The results have a gamma of their own.
    assert (summary.is_odd == 1).all()
    again = replay("s", 3, root=folder.root).fit(fits.estimator[0])
    assert again["statistic"] == fits.statistic[3]


def test_the_built_in_test_rejects_at_any_level(run):
    entry = "method: itau, measure: goodness-of-fit, resamples: 19, level: [0.5, 0.9]"
    fits, _ = run(CLAYTON, entry)
    assert fits.rejected.equals((fits.p_value <= 1 - fits.level + 1e-12).astype(float))
    assert fits.rejected.any()


def test_any_parameter_is_an_estimand(run):
    _, summary = run("family: student, df: 4, tau: 0.4, n: 30", "function: own.py:student")
    row = summary.set_index("estimand").loc["df"]
    assert (row.bias, row.relative_bias, row.coverage, row.length) == (1, 0.25, 1, 2.5)


@pytest.mark.parametrize("job_seconds", [30, 0.001])
def test_a_key_may_come_in_some_fits_only(run, folder, job_seconds):
    folder.write("config/config.yaml", f"{{seed: 1, job_seconds: {job_seconds}}}")
    fits, summary = run(CLAYTON, "method: itau", "function: own.py:sometimes")
    assert 0 < fits.extra.count() < 12
    assert summary.extra.dropna().tolist() == pytest.approx([fits.extra.mean()] * 2)


def test_a_bad_return_names_its_cause_and_the_line_of_the_function(run):
    entry = "function: own.py:bad, params: {case: {from: 0, to: 8, step: 1}}"
    fits, _ = run("family: gumbel, tau: 0.4, n: 20", entry, replicates=2)
    causes = [
        "keys tua",
        "a theta in [1, ",
        "for note",
        "p_value in",
        "for steps",
        "one end",
        "None",
        "and no tau",
        "two spellings",
    ]
    line = OWN.lstrip().splitlines().index("def bad(u, case):") + 1
    for cause, reason in zip(causes, fits.reason[::2], strict=True):
        assert cause in reason
        assert reason.endswith(f"(own.py, line {line})")


def test_a_generator_may_declare_theta(run):
    data = "function: own.py:draw, theta: [1, 3], n: 50"
    fits, summary = run(data, "method: cml, family: clayton", "function: own.py:clayton_theta")
    np.testing.assert_allclose(fits.theta_error, fits.theta_hat - fits.theta)
    assert (fits.groupby("theta").theta_hat.mean().diff().dropna() > 1).all()
    assert summary.groupby("estimand").bias.count().to_dict() == {"tau": 0, "theta": 4}


def test_robust_measures_and_the_users_own(run):
    more = "summaries: {q90: 'own.py:q90', average: 'own.py:average'}"
    fits, summary = run(CLAYTON, "method: itau", replicates=100, more=more)
    for row in summary.itertuples():
        errors, truth = fits[f"{row.estimand}_error"], getattr(row, row.estimand)
        assert row.median_bias == pytest.approx(errors.median())
        assert row.mad == pytest.approx(stats.median_abs_deviation(errors))
        assert row.relative_bias == pytest.approx(errors.mean() / truth)
        assert row.relative_bias_mcse == pytest.approx(stats.sem(errors) / truth)
        assert row.q90 == pytest.approx(errors.abs().quantile(0.9))
        assert row.average_mcse == pytest.approx(row.bias_mcse, rel=0.2)


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("summaries: {bias: 'own.py:q90'}", "line 4: summaries.bias.* a column bias already"),
        ("summaries: {q: 'own.py:q99'}", "line 4: summaries.q.*Did you mean 'q90'"),
        ("summaries: {q: 'own.py:broken'}", r"own.py, line \d+: .*KeyError"),
        ("figures: {f: {x: n, y: rsme}}", "line 4: figures.f.y.*Did you mean 'rmse'"),
        ("tables: {t: {value: seconds}}", "line 4: tables.t.*`measure: time`"),
        ("tables: {t: {value: extras}}", "line 4: tables.t.value.*own keys are extra"),
    ],
)
def test_an_unknown_measure_is_named_with_its_line(run, more, words):
    with pytest.raises(InputError, match=words):
        run(CLAYTON, "function: own.py:sometimes", more=more)


def test_time_is_measured_then_planned_with_and_never_verified(run, folder):
    entries = ("function: own.py:slow, measure: time", "method: itau")
    fits, summary = run(CLAYTON, *entries, replicates=3)
    assert (fits.query("method == 'function'").seconds >= 0.02).all()  # The length of its sleep.
    assert summary.seconds.isna().equals(summary.method == "itau")
    jobs = folder.plan(replicates=1000).fittings.values()
    assert sum(job.seconds for job in jobs) >= 1000 * summary.seconds.max()
    assert compare(summary.assign(seconds=9 * summary.seconds), summary).differences == []


def test_timing_changes_no_estimate(run):
    fits, _ = run(CLAYTON, "method: mmd", "method: mmd, measure: time, label: Timed")
    assert fits.tau_hat[:12].tolist() == fits.tau_hat[12:].tolist()


def test_serial_gives_the_interval_of_the_library(run, folder):
    entry = "method: [cml, reweighted], serial: [false, true], interval: asymptotic"
    fits, _ = run(CLAYTON, entry, replicates=2)
    x = replay("s", 1, root=folder.root).x
    for row in fits.query("replicate == 1").itertuples():
        ends = cm.fit(x, "clayton", method=row.method, serial=row.serial).confidence_interval()
        assert (row.tau_low, row.tau_high) == pytest.approx(tuple(ends))
    assert fits.tau_low.nunique() == 8
