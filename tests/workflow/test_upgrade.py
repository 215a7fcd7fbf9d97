"""`copula-mmd upgrade` on a folder of 0.1.0. test_installed.py runs the upgraded study."""

import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from copula_mmd.cli import app
from copula_mmd.study import TEMPLATE
from copula_mmd.study.folder import create

RELEASED = Path(__file__).parents[1] / "released/study"


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copytree(RELEASED, tmp_path / "old study"))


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


def test_a_folder_that_was_not_upgraded_names_the_command(old, fresh):
    fresh.root = old
    fresh.run(fails=True)
    assert "copula-mmd upgrade ." in fresh.output
    assert not any(word in fresh.output for word in ("Traceback", "File ", "Error"))


def test_an_unedited_folder_becomes_a_new_one_with_the_users_files(old, tmp_path):
    create(tmp_path / "new")
    shipped = ("config/scenarios/", "plugins/")
    new = {k: x for k, x in files(tmp_path / "new").items() if not k.startswith(shipped)}
    ours = ("Snakefile", "workflow", "profiles")
    users = {name: x for name, x in files(old).items() if not name.startswith(ours)}
    for _ in range(2):
        assert "You edited" not in upgrade(old)
        assert files(old) == new | users
    assert not (old / "workflow").exists()


def test_edits_are_kept_and_named(old):
    replaced = {name: append(old / name) for name in ("Snakefile", "workflow/rules/study.smk")}
    kept = {name: append(old / name) for name in ("profiles/default/config.yaml", "workflow/my.py")}
    output = upgrade(old)
    assert files(old / "before-upgrade") == replaced
    assert kept.items() <= files(old).items()
    assert files(old / "profiles/default.new") == files(TEMPLATE / "profiles/default")
    for name in (*replaced, "profiles/default"):
        assert f"You edited {name}" in output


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
