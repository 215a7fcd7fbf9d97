"""No command loses a stored fit, and whatever can use one does."""

import os
import time

import pandas as pd
import pytest
from typer.testing import CliRunner

from copula_mmd.cli import app

SUMMARY = "results/small/summary.parquet"
ONE_SCENARIO = {"simulate": 1, "fit": 1, "aggregate": 1}
OTHER = "{replicates: 4, data: {family: joe, tau: 0.3, n: [20, 30]}, estimators: [method: itau]}"
FILLING = """
import resource

def f(u):
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    return 0.0
"""
WAITING = """
import pathlib, time

def estimate(u, family):
    pathlib.Path("waiting").touch()
    while not pathlib.Path("go").exists():
        time.sleep(0.05)
    return 0.0
"""


def results(study):
    paths = (path for path in (study.root / "results").rglob("*") if path.is_file())
    return {str(path.relative_to(study.root)): path.read_bytes() for path in paths}


def test_a_forced_quick_look_keeps_all_fits_and_leaves_other_files_alone(finished):
    finished.write("config/scenarios/other.yaml", OTHER)
    finished.run("results/other/summary.parquet")
    before, stored, estimates = results(finished), finished.store(), finished.table()
    quick = (SUMMARY, "--config", "replicates=2")
    assert finished.run(*quick, "--notemp", "--forceall") == ONE_SCENARIO
    assert stored.items() < finished.store().items()
    changed = {name for name, _ in before.items() - results(finished).items()}
    assert changed == {
        f"results/small/{x}.parquet" for x in ("estimates", "summary", "differences")
    }
    assert finished.run(SUMMARY) == {"aggregate": 1}
    pd.testing.assert_frame_equal(finished.table(), estimates, check_exact=True)


def test_a_renamed_scenario_in_a_copy_of_the_visible_files_fits_nothing(first_run, tmp_path):
    copy = first_run.visible_copy(tmp_path / "copy")
    (copy.root / "config/scenarios/small.yaml").rename(copy.root / "config/scenarios/new.yaml")
    assert copy.run("results/new/summary.parquet") == {"aggregate": 1}
    assert copy.table("new/estimates").tau_hat.equals(first_run.table().tau_hat)


def test_an_edit_counts_in_a_copy_whose_dates_lie_in_the_future(first_run, tmp_path):
    copy, later = first_run.visible_copy(tmp_path / "copy"), time.time() + 7200
    for path in copy.root.rglob("*"):
        os.utime(path, (later, later))
    copy.edit("replicates: 6", "replicates: 4")
    assert copy.run(SUMMARY) == {"aggregate": 1}
    assert set(copy.table("small/summary").replicates) == {4}


@pytest.mark.parametrize("loss", ["damaged", "deleted"])
def test_a_lost_file_of_fits_is_made_again(finished, loss):
    (path,) = finished.root.glob("results/fits/*.parquet")
    whole, before = path.read_bytes(), finished.table()
    path.unlink()
    if loss == "damaged":
        path.write_bytes(whole[:100] + b"8 bytes!" + whole[108:])
    assert finished.run(SUMMARY) == ONE_SCENARIO
    assert (f"results/fits/{path.name} is damaged" in finished.output) == (loss == "damaged")
    pd.testing.assert_frame_equal(finished.table(), before, check_exact=True)


def test_a_full_disk_is_named_and_leaves_nothing_in_the_store(fresh):
    fresh.write("own.py", FILLING)
    fresh.write("config/scenarios/small.yaml", OTHER.replace("method: itau", "function: own.py:f"))
    fresh.run(SUMMARY, fails=True)
    assert "Cannot read or write this job's files" in fresh.output
    assert "Traceback" not in fresh.output
    assert not list(fresh.root.glob("results/fits/*.parquet"))


def test_deleting_all_output_keeps_the_fits(finished):
    stored = finished.store()
    finished.run("--delete-all-output", "--forceall")
    assert results(finished).keys() == {f"results/fits/{name}" for name in stored}
    assert finished.store() == stored


def test_nothing_else_writes_during_a_run_and_the_run_finishes(fresh):
    fresh.write("config/scenarios/other.yaml", OTHER)
    fresh.write("own.py", WAITING)
    fresh.edit("figures:", "  - {function: own.py:estimate}\nfigures:")
    first = fresh.start(SUMMARY, "--cores", "1")
    try:
        while not (fresh.root / "waiting").exists() and first.poll() is None:
            time.sleep(0.05)
        assert "fit" in fresh.run("-n", "--config", "replicates=9")
        cleaning = CliRunner().invoke(app, ["clean", str(fresh.root), "--yes"])
        fresh.run("results/other/summary.parquet", "--config", "replicates=3", fails=True)
    finally:
        (fresh.root / "go").touch()
        output = first.communicate()[0]
    for refusal in (fresh.output, cleaning.output):
        assert refusal.splitlines()[-1].startswith("Another run has locked this folder")
    assert "Traceback" not in fresh.output
    assert first.returncode == 0, output
    assert set(fresh.table("small/summary").replicates) == {6}
