"""No file looks current that is not, and only a real run changes the folder."""

import os
import shutil
import time

import pytest

from copula_mmd.study.files import receipts

SUMMARY = "results/small/summary.parquet"
LONG = "{group: extended, data: {family: joe, tau: 0.3, n: [20, 30]}, estimators: [method: itau]}"
WAITING = """
import pathlib, time

def estimate(u, family):
    pathlib.Path("waiting").touch()
    while not pathlib.Path("go").exists():
        time.sleep(0.05)
    return 0.0
"""


def contents(folder):
    """Every path under the folder but Snakemake's own, with the bytes of each file."""
    paths = (path.relative_to(folder) for path in folder.rglob("*"))
    ours = (path for path in paths if path.parts[0] != ".snakemake")
    return {str(x): (folder / x).is_file() and (folder / x).read_bytes() for x in ours}


def shown(study):
    """The tables and figures that a user sees under results/."""
    files = contents(study.root / "results").items()
    return {name: x for name, x in files if x and name[0] != "." and "shards" not in name}


def overwrite(path, share=0.5):
    content = bytearray(path.read_bytes())
    start = int(share * (len(content) - 8))
    content[start : start + 8] = bytes(255 - byte for byte in content[start : start + 8])
    path.write_bytes(content)


@pytest.mark.parametrize("share", [0, 0.01, 0.3, 0.6, 0.9, 0.99, 1])
def test_eight_bytes_anywhere_void_a_receipt(share, first_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / SUMMARY).parent.mkdir(parents=True)
    shutil.copy(first_run.root / SUMMARY, SUMMARY)
    assert not receipts.is_current(SUMMARY, "one")
    receipts.issue([SUMMARY], "one")
    assert receipts.is_current(SUMMARY, "one")
    assert not receipts.is_current(SUMMARY, "another")
    overwrite(tmp_path / SUMMARY, share)
    assert not receipts.is_current(SUMMARY, "one")


def test_a_dry_run_and_lint_leave_the_folder_as_it_is(fresh, finished):
    finished.edit("y: rmse", "y: bias, caption: Another.")
    overwrite(finished.root / SUMMARY)
    fresh.write("helper.py", "TAU = 0.0")
    fresh.write("own.py", "import helper\ndef estimate(u, family): return helper.TAU")
    fresh.edit("figures:", "  - {function: own.py:estimate}\nfigures:")
    for study in (fresh, finished):
        before = contents(study.root)
        assert "fit" in study.run("-n", "--config", "replicates=9")
        study.run("--lint")
        assert contents(study.root) == before
    assert not (fresh.root / ".snakemake/copula-mmd").exists()


def test_dates_and_snakemakes_records_decide_nothing(finished):
    shutil.rmtree(finished.root / ".snakemake")
    for path in finished.root.glob("results/small/**/*.parquet"):
        os.utime(path, (time.time() + 60,) * 2 if "estimates" in path.name else None)
    assert finished.run() == {}


def test_damaged_and_deleted_files_come_back_as_they_were(finished):
    results, before = finished.root / "results", shown(finished)
    overwrite(results / "summary.parquet")
    os.truncate(results / "figures/small.error.png", 100)
    (results / "tables/summary.html").unlink()
    assert finished.run("-n") == {"plot_small": 1, "combine": 1, "tabulate": 1}
    overwrite(results / "small/differences.parquet")
    assert finished.run() == {
        "aggregate": 1,
        "plot_small": 1,
        "combine": 1,
        "tabulate": 1,
        "explore": 1,
    }
    assert shown(finished) == before


def test_damaged_estimates_hide_no_work_further_down(finished):
    os.truncate(finished.root / "results/small/estimates.parquet", 100)
    finished.edit("y: rmse", "y: bias")
    assert {"fit", "plot_small", "verify"} <= finished.run("-n", "all", "verify").keys()


def test_one_target_after_an_edit_leaves_nothing_old_in_sight_and_loses_nothing(finished):
    finished.write("results/figures/my.own.png", "mine")
    before = shown(finished)
    finished.edit("{method: mmd}", "{method: mmd, label: Robust}")
    finished.edit("  error:", "  renamed:")
    assert finished.run(SUMMARY) == {"aggregate": 1}
    tables = {f"small/{name}.parquet" for name in ("estimates", "summary", "differences")}
    assert shown(finished).keys() == {*tables, "figures/my.own.png"}
    assert "moved to results/.outdated/" in finished.output
    del (
        before["figures/my.own.png"],
        before["small/estimates.parquet"],
    )  # The new ones have its fits.
    assert before.items() <= contents(finished.root / "results/.outdated").items()


def test_a_quick_look_at_one_group_hides_the_other_which_returns_without_fitting(finished):
    finished.write("config/scenarios/long.yaml", LONG)
    finished.run("extended", "--config", "replicates=3")
    assert not [name for name in shown(finished) if "small" in name]
    assert set(finished.table("summary").scenario) == {"long"}
    assert finished.run("-n") == {
        "aggregate": 1,
        "plot_small": 1,
        "combine": 1,
        "tabulate": 1,
        "explore": 1,
    }


def test_what_is_forced_takes_the_files_made_from_it_along(finished):
    planned = finished.run("-n", "--forcerun", "aggregate")
    assert planned == {"aggregate": 1, "plot_small": 1, "combine": 1, "tabulate": 1, "explore": 1}
    finished.run(SUMMARY, "--force")
    assert {name.partition("/")[0] for name in shown(finished)} == {"small"}


def test_a_second_run_is_locked_out_and_the_first_finishes(fresh):
    fresh.write("config/scenarios/long.yaml", LONG)
    fresh.write("own.py", WAITING)
    fresh.edit("figures:", "  - {function: own.py:estimate}\nfigures:")
    first = fresh.start(SUMMARY, "--cores", "1")
    try:
        while not (fresh.root / "waiting").exists() and first.poll() is None:
            time.sleep(0.05)
        fresh.run("results/long/summary.parquet", "--config", "replicates=3", fails=True)
    finally:
        (fresh.root / "go").touch()
        output = first.communicate()[0]
    assert "Another run has locked this folder" in fresh.output
    assert "Traceback" not in fresh.output
    assert first.returncode == 0, output
    assert set(fresh.table("small/summary").replicates) == {6}
