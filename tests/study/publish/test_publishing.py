import math
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from copula_mmd.errors import InputError
from copula_mmd.study.folder import create
from copula_mmd.study.plan.load import load_study
from copula_mmd.study.publish import check_publishable, refresh
from copula_mmd.study.verify import compare

PUBLISHED = pd.DataFrame(
    {"scenario": "s", "cell": ["n=1", "n=2"], "estimator": "cml", "estimand": "tau"}
    | {"replicates": 200, "failed": 0, "mse": 0.01, "mse_mcse": 0.001}
)

SCENARIO = "{replicates: 4, data: {family: gaussian, tau: 0.5, n: 20}, estimators: [method: itau]}"


def test_rounding_and_the_order_of_rows_are_no_difference():
    fresh = PUBLISHED.assign(mse=0.01 + 1e-7)[::-1]
    assert compare(fresh, PUBLISHED).differences == []


@pytest.mark.parametrize(
    ("column", "value"), [("mse", 0.0101), ("mse", math.nan), ("mse_mcse", 0.002), ("failed", 1)]
)
def test_a_cell_that_differs_is_named(column, value):
    fresh = PUBLISHED.copy()
    fresh.loc[1, column] = value
    (difference,) = compare(fresh, PUBLISHED).differences
    assert difference.startswith(f"s | n=2 | cml | tau: {column} {value}, published")


def test_a_missing_cell_differs_and_a_missing_scenario_is_listed():
    published = pd.concat([PUBLISHED, PUBLISHED.assign(scenario="long")])
    result = compare(PUBLISHED[:1], published)
    assert result.differences == ["s | n=2 | cml | tau: not in this run"]
    assert result.not_run == ["long"]


def test_another_number_of_replicates_is_one_difference():
    fresh = PUBLISHED.assign(replicates=20, mse=0.02)
    assert compare(fresh, PUBLISHED).differences == ["s: 20 replicates, published 200"]


@pytest.mark.parametrize(
    ("published", "fresh"),
    [
        ({"best_distance": 5.31047e-7, "bound": 0.592363}, {"best_distance": 5.31142e-7}),
        ({"best_distance": 3.17e-5, "bound": 0.592395}, {"best_distance": 0, "bound": 0.592363}),
        ({"sd": 0, "sd_mcse": math.nan}, {"sd": 7e-9, "sd_mcse": 3e-10}),
        ({"mse": 0, "rmse": 0, "rmse_mcse": 0}, {"mse": 1e-18, "rmse": 1e-9, "rmse_mcse": 1e-10}),
        ({"mse": 0, "mse_ratio": math.nan}, {"mse": 1e-32, "mse_ratio": 1.0}),
        ({"mse": 1e-32, "mse_ratio": 4e29}, {"mse_ratio": 1e29}),
        ({"standard_error": 1e-16, "studentised": 3e15}, {"studentised": -2e14}),
        ({"bias_difference": 2e-9, "bias_difference_mcse": 1e-9}, {"bias_difference": -3e-9}),
        ({"boundary": 17}, {"boundary": 18}),
        ({"coverage": 1, "coverage_mcse": 0}, {"coverage": 0.995, "coverage_mcse": 0.004987}),
    ],
)
def test_what_rounding_can_do_is_no_difference(published, fresh):
    old = PUBLISHED.assign(**published)
    assert compare(old.assign(**fresh), old).differences == []


@pytest.mark.parametrize(
    ("published", "fresh"),
    [
        ({"best_distance": 0}, {"best_distance": 0.001}),
        ({"sd": 0}, {"sd": 1e-5}),
        ({"mse": 1e-6, "mse_mcse": 1e-7}, {"mse": 1.01e-6}),
        ({"mse_ratio": 1}, {"mse_ratio": 1.001}),
        ({"boundary": 17}, {"boundary": 19}),
        ({"coverage": 0.95, "coverage_mcse": 0.015}, {"coverage": 0.96}),
    ],
)
def test_a_little_more_is_one(published, fresh):
    old = PUBLISHED.assign(**published)
    assert len(compare(old.assign(**fresh), old).differences) == 2


def test_the_published_rows_would_show_a_shift_of_a_fifth_of_their_monte_carlo_error():
    rows = pd.read_parquet(Path(__file__).parents[3] / "results/published/summary.parquet")
    rows = rows[rows["bias_mcse"] > 1e-5][::20]
    signs = np.random.default_rng(0).choice([-1, 1], len(rows))
    shifted = rows.assign(bias=rows["bias"] + signs * rows["bias_mcse"] / 5)
    assert len(compare(shifted, rows).differences) > 0.99 * len(rows) > 1000


@pytest.fixture
def root(tmp_path):
    create(root := tmp_path / "study")
    shutil.rmtree(root / "config/scenarios")
    (root / "config/scenarios").mkdir()
    (root / "config/scenarios/small.yaml").write_text(SCENARIO)
    return root


@pytest.mark.parametrize("override", [{"replicates": 2}, {"replicates": 900}, {"seed": 1}])
def test_an_override_that_changes_results_is_not_published(root, override):
    check_publishable(load_study(root, {"job_seconds": 600}), ["small"])
    with pytest.raises(InputError, match=f"publish refuses {next(iter(override))}="):
        check_publishable(load_study(root, override), ["small"])


@pytest.mark.parametrize(("scenario", "now"), [("small", 4), ("removed", 0)])
def test_a_poorer_run_does_not_replace_the_published_one(root, scenario, now):
    (root / "results/published").mkdir(parents=True)
    PUBLISHED.assign(scenario=scenario).to_parquet(root / "results/published/summary.parquet")
    with pytest.raises(InputError, match=f"200 replicates of {scenario} by {now}"):
        check_publishable(load_study(root), ["small"])


def test_a_publication_that_fails_leaves_the_last_one_whole(tmp_path):
    folder, summary = tmp_path / "published", tmp_path / "summary.parquet"
    findings, broken = tmp_path / "findings.md", tmp_path / "broken.png"
    (folder / "figures").mkdir(parents=True)
    (folder / "tables").mkdir()
    names = ("figures/old.png", "findings.md", "notes.txt", "tables/s.old.tex", "tables/mine.tex")
    before = {folder / name: name for name in names}
    for path, text in (before | {findings: "new", broken: "no picture"}).items():
        path.write_text(text)
    PUBLISHED.to_parquet(summary)
    with pytest.raises(OSError, match="broken"):
        refresh(folder, summary, [findings, broken])
    assert {path: path.read_text() for path in folder.rglob("*.*")} == before

    refresh(folder, summary, [findings])
    kept = {"findings.md", "notes.txt", "mine.tex", summary.name}
    assert {x.name for x in folder.rglob("*.*")} == kept
    assert not list(tmp_path.glob(".*"))
