"""`copula-mmd init` from a real installation, outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

CHECKOUT = Path(__file__).parents[2]
PARTS = ("Snakefile", "config", "profiles", "workflow")


def call(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def contents(root):
    paths = (path for part in PARTS for path in [root / part, *(root / part).rglob("*")])
    files = (path for path in paths if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(root): (path.read_bytes(), os.access(path, os.X_OK)) for path in files}


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_package_makes_a_study_that_runs(origin, tmp_path, fresh, first_run):
    source, site, made = tmp_path / "source", tmp_path / "site", tmp_path / "made"
    source.mkdir()
    for name in (*PARTS, "src", "pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        (shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy)(
            CHECKOUT / name, source / name
        )
    expected = contents(source)
    pip, offline = (
        (sys.executable, "-m", "pip"),
        ("--no-deps", "--no-index", "--no-build-isolation"),
    )
    if origin == "wheel":
        call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=source)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        author = ("-c", "user.name=test", "-c", "user.email=test@example.org")
        for command in (["init"], ["add", "."], [*author, "commit", "-m", "Test"]):
            call("git", *command, cwd=source)
        requirement = f"git+{source.as_uri()}"
    call(*pip, "install", *offline, "--target", site, requirement)
    shutil.rmtree(source)

    command, environment = site / "bin/copula-mmd", os.environ | {"PYTHONPATH": str(site)}
    call(command, "init", made, env=environment)
    assert (site / "copula_mmd/template/Snakefile").exists()
    assert contents(made) == expected

    shutil.rmtree(made / "config/scenarios")
    shutil.copytree(fresh.root / "config/scenarios", made / "config/scenarios")
    fresh.root, fresh.package = made, site
    fresh.run("--cores", "8")
    assert (made / "results/figures/small.error.pdf").exists()
    pd.testing.assert_frame_equal(fresh.table("summary"), first_run.table("summary"))
