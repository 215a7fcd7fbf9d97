"""A fit is made once and stored once, and the results do not show in what order."""

import math
import shutil

import pandas as pd
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from copula_mmd.cli import app
from copula_mmd.errors import InputError
from copula_mmd.study.plan.load import load_study
from copula_mmd.study.plan.store import Store
from copula_mmd.study.schedule.fits import FitJobs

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
    paths = folder.root.glob("results/fits/*.parquet")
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


def test_a_copy_of_the_visible_files_has_the_fits_and_notices_an_edited_helper(folder, new_folder):
    folder.write("own.py", "def f(u):\n    import helper\n    return helper.TAU")
    text = "{replicates: 2, data: {family: joe, tau: 0.3, n: 9}, estimators: [function: own.py:f]}"
    for tau in (0.1, 0.2):
        folder.write("helper.py", f"TAU = {tau}")
        assert folder.resume(text) == 2
    copy, hidden = new_folder(), shutil.ignore_patterns(".*")
    shutil.copytree(folder.root, copy.root, ignore=hidden, dirs_exist_ok=True)
    for tau, fits in ((0.2, 0), (0.3, 2), (0.1, 0)):
        copy.write("helper.py", f"TAU = {tau}")
        assert copy.resume() == fits
        assert set(copy.table("estimates").tau_hat) == {tau}


def test_two_scenarios_of_one_run_share_their_fits(folder):
    folder.write("config/scenarios/s.yaml", scenario(4, [0.3], "itau"))
    folder.write("config/scenarios/wider.yaml", scenario(5, [0.3, 0.5], "itau"))
    fits = FitJobs(load_study(folder.root))
    first, wider = fits.plan("s"), fits.plan("wider")
    assert [sum(job.fits for job in x.fittings.values()) for x in (first, wider)] == [4, 10 - 4]
    assert set(first.files) < set(wider.files)


def test_each_seed_has_its_own_fits(folder):
    assert folder.resume(scenario(4, [0.5], "itau")) == 4
    assert [folder.resume(seed=seed) for seed in (2, 1, 2)] == [4, 0, 0]


def test_no_damage_to_a_file_of_fits_goes_unseen(folder):
    folder.resume(scenario(4, [0.5], "itau"))
    (path,) = folder.root.glob("results/fits/*")
    whole, name = path.read_bytes(), f"results/fits/{path.name}"
    for place in range(0, len(whole), 23):
        flipped = bytes(255 - byte for byte in whole[place : place + 8])
        for content in (whole[:place] + flipped + whole[place + 8 :], whole[:place]):
            path.write_bytes(content)
            assert Store(folder.root, 1).damaged == [name], place
    assert [folder.resume(), folder.resume()] == [4, 0]


def test_the_latest_of_two_fits_counts_even_if_it_failed(folder, monkeypatch):
    code = "import os\ndef f(u): return {'tau': float(os.environ['TAU']), 'low': -1}"
    folder.write("own.py", code)
    text = "{data: {family: joe, tau: 0.5, n: 20}, estimators: [function: own.py:f]}"
    monkeypatch.setenv("TAU", "0.5")
    folder.resume(text, replicates=4)
    monkeypatch.setenv("TAU", "unnoticed")
    folder._run(folder.plan(replicates=2).resumed([], generation=2))
    assert "tau_low" not in folder.table("estimates")
    assert folder.resume(replicates=4) == 0
    fits = folder.table("estimates")
    assert fits.status.tolist() == ["failed", "failed", "ok", "ok"]
    assert (
        fits.tau_low.isna().tolist() == fits.reason.notna().tolist() == [True, True, False, False]
    )


def test_clean_asks_and_deletes_only_what_no_scenario_needs(folder):
    def clean(*options, answer=""):
        return CliRunner().invoke(app, ["clean", str(folder.root), *options], input=answer)

    def files():
        return set(folder.root.glob("results/fits/*"))

    folder.resume(scenario(4, [0.3], "itau"))
    (unused,) = files()
    folder.resume(scenario(4, [0.5], "itau"))
    needed = files() - {unused}
    folder.resume(seed=2)
    folder.write("results/fits/9-0123456789abcdef.parquet", "damaged")
    folder.write("results/fits/.77.9-0123456789abcdef.parquet", "unfinished")
    folder.write("results/fits/notes.txt", "mine")
    before = files()
    for answer in ("", "\n", "n\n"):
        result = clean(answer=answer)
        assert (result.exit_code, files()) == (1, before)
    assert f"{unused}\n" in result.output
    assert clean(answer="y\n").exit_code == 0
    assert files() == needed | {folder.root / "results/fits/notes.txt"}
    assert folder.resume() == 0
    assert "nothing to delete" in clean("--yes").output

    folder.write("config/scenarios/s.yaml", "a mistake")
    assert clean("--yes").exit_code == 1
    assert needed < files()


def test_a_file_of_fits_that_cannot_be_opened_is_not_taken_for_a_damaged_one(folder):
    folder.resume(scenario(4, [0.3], "itau"))
    (path,) = folder.root.glob("results/fits/*")
    path.unlink()
    path.symlink_to(folder.root / "unmounted" / path.name)
    for command in (["clean", "--yes"], ["plan"]):
        result = CliRunner().invoke(app, [*command, str(folder.root)])
        assert (result.exit_code, path.is_symlink()) == (1, True)
        assert f"Cannot read {path}" in result.output


def test_clean_names_a_file_that_it_cannot_delete(folder):
    folder.resume(scenario(4, [0.3], "itau"))
    (folder.root / "results/fits/.7.9-0123456789abcdef.parquet").mkdir()
    result = CliRunner().invoke(app, ["clean", "--yes", str(folder.root)])
    assert (result.exit_code, "Cannot delete" in result.output) == (1, True)


def test_a_damaged_record_of_a_helper_is_named(folder):
    folder.write("own.py", "def f(u):\n    import helper\n    return helper.TAU")
    folder.write("helper.py", "TAU = 0.1")
    folder.resume("{data: {family: joe, tau: 0.3, n: 9}, estimators: [function: own.py:f]}")
    record = next(folder.root.glob("results/fits/reads/*/*.json"))
    record.write_text("")
    with pytest.raises(InputError, match=f"{record.name} is damaged"):
        folder.plan()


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
