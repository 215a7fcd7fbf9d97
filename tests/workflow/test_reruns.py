"""Never stale: an edit reruns what it touches, and nothing else."""

import shutil

import pandas as pd

SUMMARY = "results/small/summary.parquet"
OTHER = "{replicates: 2, data: {family: joe, tau: 0.3, n: [20, 30]}, estimators: [method: itau]}"
ONE_SCENARIO = {"simulate": 1, "fit": 1, "aggregate": 1}
JOINT = {"combine": 1, "tabulate": 1, "explore": 1}


def test_a_run_builds_everything_and_the_next_has_nothing_to_do(first_run, finished):
    assert first_run.jobs() == ONE_SCENARIO | {"plot_small": 1} | JOINT
    assert len(finished.table()) == 2 * 2 * 6
    pd.testing.assert_frame_equal(finished.table("summary"), finished.table("small/summary"))
    figures = {path.name for path in (finished.root / "results/figures").iterdir()}
    assert figures == {"small.error.pdf", "small.error.png"}
    assert not [*finished.root.glob("results/small/*/*"), *finished.root.rglob("hacked")]

    finished.edit("group: paper", "group: paper  # A comment.")
    assert finished.run("--config", "job_seconds=1e-4") == {}
    assert "Nothing to be done" in finished.output


def test_a_new_scenario_runs_alone_and_leaves_when_removed(finished):
    finished.write("config/scenarios/other.yaml", OTHER)
    finished.write("config/scenarios/long.yaml", OTHER.replace("replicates: 2", "group: extended"))
    assert finished.run() == ONE_SCENARIO | {"plot_other": 1} | JOINT
    assert set(finished.table("summary").scenario) == {"small", "other"}
    assert len(list(finished.root.glob("results/figures/other.*.pdf"))) == 2
    assert finished.run("-n", "extended") == ONE_SCENARIO | {"plot_long": 1} | JOINT

    (finished.root / "config/scenarios/other.yaml").unlink()
    assert finished.run("results/summary.parquet") == {"combine": 1}
    assert (finished.root / "results/other/estimates.parquet").exists()
    assert set(finished.table("summary").scenario) == {"small"}


def test_editing_a_figure_only_redraws(finished):
    finished.edit("y: rmse", "y: bias")
    finished.write("config/scenarios/other.yaml", OTHER)
    assert finished.run("-n", "paper") == {"plot_small": 1, "tabulate": 1, "explore": 1}


def test_editing_an_estimator_refits_and_editing_other_code_does_not(finished):
    package = finished.own_package()
    for name in ("cli/study_commands.py", "api/fitting.py", "study/report/figures/draw.py"):
        assert (package / name).exists()
        with (package / name).open("a") as file:
            file.write("\nEDITED = True\n")
    assert finished.run("-n") == {"plot_small": 1, "tabulate": 1, "explore": 1}

    before = finished.table()
    with (package / "methods/inversion.py").open("a") as file:
        file.write("\n_fit = InvertedTau.fit")
        file.write("\nInvertedTau.fit = lambda *x: _fit(*x) / 2\n")
    assert finished.run(SUMMARY) == ONE_SCENARIO
    factor = (before.method == "itau").map({True: 0.5, False: 1})
    assert (finished.table().tau_hat == factor * before.tau_hat).all()


def test_more_replicates_fit_only_the_new_ones_and_an_override_does_not_linger(finished):
    before = finished.table()
    finished.run(SUMMARY, "--notemp", "--config", "replicates=9")
    more = finished.table()
    assert len(more) == 2 * 2 * 9
    pd.testing.assert_frame_equal(more.query("replicate < 6").reset_index(drop=True), before)
    (kept,) = finished.root.glob("results/small/data/*")
    assert pd.read_parquet(kept).outlier.sum() == (9 - 6) * 5

    shutil.rmtree(finished.root / ".snakemake")
    assert finished.run(SUMMARY) == {"aggregate": 1}
    pd.testing.assert_frame_equal(finished.table(), before)


def test_a_plugin_reruns_alone_and_its_failures_are_counted_aloud(finished):
    finished.write("own.py", "def estimate(u, family): return 0.25")
    finished.edit("estimators:", "estimators:\n  - {function: own.py:estimate}")
    assert finished.run(SUMMARY) == ONE_SCENARIO
    assert "failed" not in finished.output
    finished.edit("0.25", "1 / 0", "own.py")
    assert finished.run(SUMMARY) == ONE_SCENARIO
    assert "small: 12 of 36 fits failed" in finished.output
    assert ": 12 failed, first in replicate 0 of " in finished.output
    assert "ZeroDivisionError" in finished.output


def test_a_mistake_stops_the_run_before_any_job_without_a_traceback(fresh):
    fresh.edit("gaussian", "gausian")
    fresh.run(fails=True)
    assert "small.yaml, line 4: data.family = gausian" in fresh.output
    assert "Did you mean 'gaussian'?" in fresh.output
    assert not any(word in fresh.output for word in ("Traceback", "File ", "SystemExit"))
    assert not (fresh.root / "results").exists()
