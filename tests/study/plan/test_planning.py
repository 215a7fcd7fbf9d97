"""From a file to cells, estimators and jobs."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from copula_mmd.study.plan.check import default_figures
from copula_mmd.study.schedule.fits import minutes
from copula_mmd.study.spec.fields import Axis

SWEEP = """
data:
  - {family: [gaussian, clayton], tau: [0.2, 0.5], n: [100, 1000]}
  - {family: marshall-olkin, theta: 0.5, n: 1000}
estimators:
  - {method: cml}
  - {method: itau, where: {n: 100}}
  - method: mmd
    gamma: {from: 0.1, to: 2, step: 0.1}
    solver: [global, descent]
    start: [kendall, random]
"""


@given(st.integers(-900, 900), st.integers(1, 50), st.integers(0, 40))
@settings(derandomize=True, max_examples=50)
def test_a_range_holds_the_numbers_that_one_would_type(start, step, count):
    typed = [float(f"{start + i * step}e-4") for i in range(count + 1)]
    span = {"from": typed[0], "to": typed[-1], "step": float(f"{step}e-4")}
    assert TypeAdapter(Axis[float]).validate_python(span) == typed


def test_estimators_are_skipped_limited_and_merged(folder):
    counts = Counter((row["family"], row["n"], row["method"]) for row in folder.plan(SWEEP).rows())
    assert counts["marshall-olkin", 1000, "cml"] == counts["clayton", 1000, "itau"] == 0
    assert counts["clayton", 100, "cml"] == counts["clayton", 100, "itau"] == 2
    assert counts["marshall-olkin", 1000, "mmd"] == 20 * 3  # global has no start.


def test_defaults_are_recorded_as_resolved(folder):
    plan = folder.plan("""
        data: {family: clayton, rotation: 90, theta: 2, n: 50}
        estimators:
          - {method: mmd, scale: uniform}
          - {method: cml, family: frank}
          - {method: mmd, label: wide, kernel: exp-l1, gamma: [1, 2]}
    """)
    own, other, *wide = plan.rows()
    expected = {"tau": -0.5, "d": 2, "kernel": "gaussian", "gamma": 0.1, "solver": "global"}
    assert own.items() >= (expected | {"start": None, "fitted_rotation": 90}).items()
    assert other.items() >= {"fitted_rotation": 0, "kernel": None, "solver": None}.items()
    labels = [row["estimator"] for row in (own, other, *wide)]
    assert labels == ["mmd uniform", "cml as frank", "wide γ=1", "wide γ=2"]


@given(st.integers(2, 10**6), st.floats(0.001, 1000))
@settings(derandomize=True, max_examples=15, deadline=None)
def test_the_jobs_do_each_fit_exactly_once_and_stay_few(new_folder, replicates, job_seconds):
    plan = new_folder().plan(SWEEP, replicates=replicates, job_seconds=job_seconds)
    done = {(cell, x): [] for cell, labelled in plan.cells.items() for x in labelled.values()}
    for job in plan.fittings.values():
        for (cell, some), procedures in job.work.items():
            for procedure in procedures:
                done[cell, procedure].append((some.start, some.stop))
    for spans in done.values():
        starts, stops = zip(*sorted(spans), strict=True)
        assert (*starts, replicates) == (0, *stops)
    assert len(plan.jobs) < 1000


def test_a_sweep_builds_no_table_in_two_jobs(folder):
    plan = folder.plan(SWEEP, job_seconds=1.2)
    tables = [
        table
        for job in plan.fittings.values()
        for table in {(x.fitted_family, x.gamma) for xs in job.work.values() for x in xs if x.gamma}
    ]
    assert len(plan.fittings) > 3
    assert len(tables) == len(set(tables)) == 3 * 20


def test_a_sweep_over_families_fits_each_data_set_in_one_job(folder):
    scenario = """
        data: {family: [clayton, gumbel, frank], tau: 0.5, n: 100}
        estimators: {method: mmd, scale: normal, gamma: {from: 0.05, to: 0.14, step: 0.007}}
    """
    jobs = folder.plan(scenario).fittings.values()
    assert [len(job.work) for job in jobs] == [1, 1, 1]


def test_requests_follow_the_size_of_a_job(folder):
    def largest(n):
        scenario = f"{{data: {{family: frank, tau: 0.5, n: {n}}}, estimators: [method: cml]}}"
        jobs = folder.plan(scenario, job_seconds=1e6).fittings.values()
        return max((job.seconds, job.megabytes) for job in jobs)

    small, large = largest(1000), largest(10**7)
    assert large[0] > 1000 * small[0]
    assert large[1] > 2000 > small[1]


@pytest.mark.parametrize(
    ("old", "new"),
    [("0.2,", "0.3,"), ("to: 2", "to: 1"), ("method: itau", "method: cml, label: b")],
)
def test_an_edit_changes_the_fingerprint(folder, old, new):
    assert folder.plan(SWEEP).fingerprint != folder.plan(SWEEP.replace(old, new)).fingerprint


def test_a_new_label_keeps_the_fits(folder):
    before, after = folder.plan(SWEEP), folder.plan(SWEEP.replace("cml}", "cml, label: MLE}"))
    assert before.fingerprint != after.fingerprint
    assert before.fittings.keys() == after.fittings.keys()


def test_a_default_figure_does_not_run_along_an_epsilon_that_only_names_clean_data(folder):
    plan = folder.plan("""
        data: {family: joe, tau: 0.5, n: 50, contamination: [none, uniform], epsilon: 0.1}
        estimators: {method: itau}
    """)
    assert default_figures(plan.rows())["bias"].x == "contamination"


def test_only_a_job_that_calls_plugins_gets_hours(folder):
    folder.write("mine.py", "def f(u, family): return 0\ndef g(count, d, rng): return 0")
    data = "data: {family: joe, tau: 0.5, n: 50, epsilon: 0.1, contamination: %s}\n"

    def limits(contamination, entry, attempt):
        plan = folder.plan(data % contamination + f"estimators: {{{entry}}}")
        return [minutes(job, attempt) // 60 for job in plan.jobs]

    # The jobs are a simulation, a fit and the aggregation.
    assert limits("uniform", "method: cml", 3) == [0, 0, 0]
    assert limits("uniform", "function: 'mine.py:f'", 1) == [0, 1, 0]
    assert limits("uniform", "function: 'mine.py:f'", 3) == [0, 36, 0]
    assert limits("'mine.py:g'", "method: cml", 2) == [6, 0, 0]
