"""The README, the pins and the .gitignore of a study's folder."""

import subprocess
from importlib.metadata import version

from copula_mmd import __version__
from copula_mmd.study.folder import create, upgrade


def test_the_pins_are_the_installed_versions_of_what_the_package_needs(tmp_path):
    assert create(tmp_path) == []
    text = (tmp_path / "requirements.txt").read_text()
    pins = dict(line.split("==") for line in text.splitlines() if not line.startswith("#"))
    assert pins == {name: version(name) for name in pins}
    assert {"numpy", "snakemake", "pydantic-core"} <= pins.keys()
    assert {"copula-mmd", "mypy", "hypothesis"}.isdisjoint(pins)
    assert f"copula-mmd {__version__}" in text
    assert "/" not in text


def test_git_takes_the_published_results_and_no_others(tmp_path):
    create(tmp_path, starter=True)
    for name in ("results/published/summary.parquet", "results/fits/1.parquet", "logs/a.log"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    listing = ["git", "ls-files", "--others", "--exclude-standard"]
    taken = subprocess.check_output(listing, cwd=tmp_path, text=True).split()
    made = [name for name in taken if name.startswith(("results", "logs"))]
    assert made == ["results/published/summary.parquet"]
    assert {"README.md", "requirements.txt", "plugins/mine.py"} < set(taken)


def test_the_users_own_files_stay(tmp_path):
    own = [tmp_path / name for name in ("README.md", "requirements.txt", ".gitignore")]
    for path in own:
        path.write_text("mine")
    assert len(create(tmp_path)) == 3
    (note,) = upgrade(tmp_path)
    assert "requirements.txt is your own" in note
    assert {path.read_text() for path in own} == {"mine"}


def test_an_upgrade_pins_anew_and_keeps_the_users_lines_and_the_old_file(tmp_path):
    create(tmp_path)
    path = tmp_path / "requirements.txt"
    new = path.read_text() + "statsmodels==0.14\n"
    old = new.replace(f"numpy=={version('numpy')}", "numpy==1.0")
    path.write_text(old)
    (note,) = upgrade(tmp_path)
    assert "now pins" in note
    assert path.read_text() == new
    assert (tmp_path / "before-upgrade/requirements.txt").read_text() == old
    assert upgrade(tmp_path) == []
