"""A fit is made once and stored once, and the results do not show in what order."""

import math

import pandas as pd
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from copula_mmd.cli import app

OWN = """
def plain(u, family, k): return k * u[0, 0]
def bounded(u, family): return {"tau": 1 / int(u[0, 0] > 0.3) - 1, "low": -u[0, 1]}
"""
ENTRIES = {
    "itau": "{method: itau, interval: asymptotic}",
    "twin": "{method: itau, interval: asymptotic, label: Twin}",
    "mmd": "{method: mmd, solver: descent, start: random}",
    "plain": "{function: own.py:plain, params: {k: [0.1, 0.2]}}",
    "bounded": "{function: own.py:bounded}",
}


def scenario(replicates, taus, entries):
    data = f"{{family: clayton, tau: {taus}, n: 20, contamination: uniform, epsilon: 0.1}}"
    listed = ", ".join(ENTRIES[name] for name in entries.split())
    return f"{{replicates: {replicates}, data: {data}, estimators: [{listed}]}}"


def stored_fits(folder):
    paths = [*folder.root.glob("results/s/shards/*"), folder.root / "results/s/estimates.parquet"]
    return sum(pq.read_metadata(path).num_rows for path in paths)


def test_an_edit_fits_only_what_is_new_and_gives_the_results_of_a_fresh_run(folder, new_folder):
    fresh, total = new_folder(), 0
    for study in (folder, fresh):
        study.write("own.py", OWN)
    for edit, fits in [
        ((4, [0.05], "itau bounded"), 8),
        ((6, [0.05], "itau bounded"), 4),
        ((6, [0.5, 0.05], "bounded itau"), 12),
        ((3, [0.05, 0.5], "plain mmd"), 18),
        ((7, [0.5], "itau mmd plain bounded"), 1 + 4 + 8 + 1),
        ((2, [0.05], "plain"), 0),
        ((6, [0.05, 0.5], "bounded itau"), 0),
    ]:
        assert folder.resume(scenario(*edit), job_seconds=0.01 * edit[0]) == fits
        total += fits
        assert stored_fits(folder) == total
        fresh.run(scenario(*edit))
        for name in ("estimates", "summary", "differences"):
            pd.testing.assert_frame_equal(folder.table(name), fresh.table(name), check_exact=True)
    assert set(folder.table("estimates").status) == {"ok", "boundary", "failed"}
    assert folder.resume(scenario(6, [0.5], "twin itau")) == 0


def test_other_seeds_and_damaged_files_are_not_at_hand(folder):
    assert folder.resume(scenario(4, [0.5], "itau")) == 4
    assert [folder.resume(seed=seed) for seed in (2, 1, 2)] == [4, 0, 0]
    path = folder.root / "results/s/estimates.parquet"
    path.write_bytes(path.read_bytes().replace(b"PAR1", b"PAR2", 1))
    assert folder.resume(seed=2) == 4


def test_an_edited_family_refits_where_it_is_the_truth_or_the_model(folder):
    family = "import copula_mmd as cm\nOwn = cm.Frank\n"
    folder.write("own.py", family)
    folder.resume("""
        replicates: 2
        data: {family: [own.py:Own, gaussian], tau: 0.3, n: 20}
        estimators: {method: itau, family: [own.py:Own, gaussian]}
    """)
    folder.write("own.py", family.replace("Frank", "Joe"))
    assert folder.resume() == 3 * 2


@pytest.mark.parametrize("goal", ["0.01", "5%"])
def test_plan_says_what_an_error_needs_and_what_is_left(folder, goal):
    def words(*options):
        result = CliRunner().invoke(app, ["plan", str(folder.root), *options])
        rows = (line.split() for line in result.output.replace(",", "").splitlines())
        return [row[1:] for row in rows if row[:1] == ["s"]]

    folder.resume(scenario(10, [0.3, 0.5], "itau"))
    rows = folder.table("summary").query("estimand == 'tau'")
    worst = (rows.rmse_mcse / (0.05 * rows.rmse if "%" in goal else 0.01)).max()
    needed = math.ceil(10 * worst**2)
    work, precision = words("--mcse", goal)
    assert work[:5] == ["2", "10", "20", "0", "0"]
    assert precision[2:4] == [str(needed), str(2 * (needed - 10))]
    assert words("--replicates", "25")[0][2:5] == ["50", "3", "30"]


def test_plan_says_when_an_error_is_judged_without_some_rows(folder):
    def output():
        return CliRunner().invoke(app, ["plan", str(folder.root), "--mcse", "0.01"]).output

    folder.resume(scenario(4, [0.3], "itau"))
    assert "may need more" not in output()
    folder.plan(scenario(4, [0.3, 0.5], "itau mmd"))
    assert "may need more: 3." in output()
