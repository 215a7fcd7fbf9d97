"""`copula-mmd init` and `upgrade` from a real installation, outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

CHECKOUT = Path(__file__).parents[2]
RELEASED = CHECKOUT / "tests/released/study"
PARTS = ("Snakefile", "config", "plugins", "profiles")


def call(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def contents(root):
    paths = (path for part in PARTS for path in [root / part, *(root / part).rglob("*")])
    files = (path for path in paths if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(root): (path.read_bytes(), os.access(path, os.X_OK)) for path in files}


def install(origin, top):
    """Returns where the package is, and what `init` must write. The source is then gone."""
    source, site = top / "source", top / "site"
    source.mkdir()
    files = ("pyproject.toml", "README.md", "LICENSE", ".gitignore")
    for name in (*PARTS, "starter", "workflow", "src", *files):
        (shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy)(
            CHECKOUT / name, source / name
        )
    expected = contents(source)
    pip, offline = (
        (sys.executable, "-m", "pip"),
        ("--no-deps", "--no-index", "--no-build-isolation"),
    )
    if origin == "wheel":
        call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", top, cwd=source)
        (requirement,) = top.glob("*.whl")
    else:
        author = ("-c", "user.name=test", "-c", "user.email=test@example.org")
        for command in (["init"], ["add", "."], [*author, "commit", "-m", "Test"]):
            call("git", *command, cwd=source)
        requirement = f"git+{source.as_uri()}"
    call(*pip, "install", *offline, "--target", site, requirement)
    shutil.rmtree(source)
    return site, expected


def command(site, *arguments):
    return call(site / "bin/copula-mmd", *arguments, env=os.environ | {"PYTHONPATH": str(site)})


def test_a_package_installed_from_git_makes_a_study_that_runs(tmp_path, fresh, first_run):
    site, expected = install("git", tmp_path)
    made = tmp_path / "made"
    command(site, "init", made)
    for_the_archive = ("README.md", "requirements.txt", ".gitignore")
    assert {path.name for path in made.iterdir()} == {*PARTS, *for_the_archive}
    assert contents(made) == expected

    shutil.rmtree(made / "config/scenarios")
    shutil.copytree(fresh.root / "config/scenarios", made / "config/scenarios")
    fresh.root, fresh.package = made, site
    fresh.run("--cores", "8")
    assert (made / "results/figures/small.error.pdf").exists()
    pd.testing.assert_frame_equal(fresh.table("summary"), first_run.table("summary"))


def without_a_functions_theta(rows, functions):
    """The releases took no θ from a function's τ."""
    is_own = rows.filter(["estimator", "versus"]).isin(functions).any(axis=1)
    if "estimand" in rows:
        return rows[~(is_own & (rows.estimand == "theta"))].reset_index(drop=True)
    rows.loc[is_own, rows.columns.str.startswith("theta_")] = float("nan")
    return rows


def test_a_wheel_upgrades_the_study_of_each_release_which_gives_its_estimates(tmp_path, fresh):
    fresh.package, _ = install("wheel", tmp_path)
    assert (fresh.package / "snakemake_logger_plugin_copula_mmd/__init__.py").exists()
    assert (fresh.package / "copula_mmd/study/plugins/driver.R").exists()
    # The intervals of 0.2.0's study differ in their sixth digit from one machine to another.
    for release, target, atol in (
        ("study", "results/kept/summary.parquet", 1e-8),
        ("study-0.2.0", "results/tables/kept.rmse.md", 1e-5),
    ):
        source = RELEASED.with_name(release)
        fresh.root = Path(shutil.copytree(source, tmp_path / release))
        command(fresh.package, "upgrade", fresh.root)
        fresh.run(target)
        assert (fresh.root / target).exists()
        functions = list(fresh.table("kept/summary").query("method == 'function'").estimator)
        for name in ("estimates", "summary", "differences"):
            path = f"results/kept/{name}.parquet"
            stored = pd.read_parquet(source / path)
            again = without_a_functions_theta(fresh.table(f"kept/{name}"), functions)
            pd.testing.assert_frame_equal(again[stored.columns], stored, rtol=1e-6, atol=atol)
            kept = fresh.root / "before-upgrade" / path
            assert kept.read_bytes() == (source / path).read_bytes()


@pytest.mark.parametrize(
    ("name", "rows"), [("estimates", 270), ("summary", 81), ("differences", 288)]
)
def test_the_results_of_the_first_release_open_whole(name, rows):
    table = pq.read_table(
        RELEASED / f"results/kept/{name}.parquet", page_checksum_verification=True
    )
    table.validate(full=True)
    assert table.num_rows == rows
