"""`copula-mmd upgrade` on folders of 0.1.0 and 0.2.0. test_installed.py runs them afterwards."""

import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from copula_mmd.cli import app
from copula_mmd.study import TEMPLATE
from copula_mmd.study.folder import create

RELEASED = Path(__file__).parents[1] / "released"
each_release = pytest.mark.parametrize("old", ["study", "study-0.2.0"], indirect=True)


@pytest.fixture
def old(request, tmp_path):
    source = RELEASED / getattr(request, "param", "study")
    return Path(shutil.copytree(source, tmp_path / "old study"))


def upgrade(folder, exit_code=0):
    result = CliRunner().invoke(app, ["upgrade", str(folder)])
    assert result.exit_code == exit_code, result.output
    return result.output


def files(folder):
    paths = (x for x in folder.rglob("*") if x.is_file() and "__pycache__" not in x.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def append(path):
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as file:
        file.write("# Mine.\n")
    return path.read_bytes()


@each_release
def test_a_folder_that_was_not_upgraded_names_the_command(old, fresh):
    fresh.root, before = old, files(old / "results")
    fresh.run(fails=True)
    assert files(old / "results") == before
    assert "copula-mmd upgrade ." in fresh.output
    assert not any(word in fresh.output for word in ("Traceback", "File ", "Error"))


@each_release
def test_an_unedited_folder_becomes_a_new_one_with_the_users_files(old, tmp_path):
    create(tmp_path / "new")
    shipped = ("config/scenarios/", "plugins/")
    new = {k: x for k, x in files(tmp_path / "new").items() if not k.startswith(shipped)}
    users = {k: x for k, x in files(old).items() if k.startswith((*shipped, "config/config.yaml"))}
    users |= {f"before-upgrade/results/{k}": x for k, x in files(old / "results").items()}
    for _ in range(2):
        assert "You edited" not in upgrade(old)
        assert files(old) == new | users
    assert not (old / "workflow").exists()


def test_edits_are_kept_and_named(old):
    replaced = {name: append(old / name) for name in ("Snakefile", "workflow/rules/study.smk")}
    kept = {name: append(old / name) for name in ("profiles/default/config.yaml", "workflow/my.py")}
    output = upgrade(old)
    assert replaced.items() <= files(old / "before-upgrade").items()
    assert kept.items() <= files(old).items()
    assert files(old / "profiles/default.new") == files(TEMPLATE / "profiles/default")
    for name in (*replaced, "profiles/default"):
        assert f"You edited {name}" in output


@pytest.mark.parametrize("old", ["study-0.2.0"], indirect=True)
def test_published_results_and_the_users_own_stay_and_hidden_ones_come_into_sight(old):
    for name in ("published/summary.parquet", "mine/notes.txt", ".outdated/summary.parquet"):
        append(old / "results" / name)
    assert "before-upgrade/results" in upgrade(old)
    assert files(old / "results").keys() == {"published/summary.parquet", "mine/notes.txt"}
    kept = files(old / "before-upgrade/results").keys()
    assert {"published/summary.parquet", "outdated/summary.parquet"} < kept


def test_a_summary_is_kept_though_its_estimates_were_deleted(old):
    (old / "results/kept/estimates.parquet").unlink()
    before = files(old / "results")
    upgrade(old)
    assert files(old / "before-upgrade/results") == before


def test_todays_results_stay(finished):
    (finished.root / "results/mine").mkdir()
    shutil.copy(finished.root / "results/summary.parquet", finished.root / "results/mine")
    before = files(finished.root / "results")
    upgrade(finished.root)
    assert files(finished.root / "results") == before


def test_rules_added_to_todays_snakefile_stay(tmp_path):
    create(tmp_path)
    append(tmp_path / "Snakefile")
    append(tmp_path / "workflow/mine.smk")
    before = files(tmp_path)
    upgrade(tmp_path)
    assert files(tmp_path) == before


def test_the_checkout_itself_is_left_alone(tmp_path, monkeypatch):
    create(tmp_path)
    monkeypatch.setattr("copula_mmd.study.folder.TEMPLATE", tmp_path)
    before = files(tmp_path)
    upgrade(tmp_path)
    assert files(tmp_path) == before


def test_a_folder_that_is_no_study_is_left_alone(tmp_path):
    append(tmp_path / "Snakefile")
    assert "is not a study" in upgrade(tmp_path, exit_code=1)
    assert files(tmp_path) == {"Snakefile": b"# Mine.\n"}
