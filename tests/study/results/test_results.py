"""The tables of a finished study, against SciPy and pandas."""

import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from scipy import stats

from copula_mmd.errors import InputError
from copula_mmd.study.design import columns
from copula_mmd.study.files.storage import read_metadata
from copula_mmd.study.replay import replay
from copula_mmd.study.results import summarise
from copula_mmd.study.results.aggregate import aggregate
from copula_mmd.study.results.reading import OPTIONAL

SCENARIO = """
replicates: 12
data:
  - {family: clayton, tau: [0.05, 0.5], n: 60, contamination: top-left, epsilon: [0, 0.05]}
  - {family: frank, tau: 0.4, n: 40, d: 3}
estimators:
  - {method: itau, interval: asymptotic, level: 0.8}
  - {method: cml, family: gaussian}
  - {method: mmd, solver: [global, descent], start: random}
  - {method: cml, interval: bootstrap, resamples: 19, where: {tau: 0.5, epsilon: 0}}
"""
KEY = ["cell", "estimator", "replicate"]


@pytest.fixture(scope="module")
def done(new_folder):
    folder = new_folder()
    folder.run(SCENARIO)
    return folder


def test_itau_is_kendalls_tau_of_the_stored_data(done):
    data = done.data(done.plan()).query("u3.isna()")
    kendall = data.groupby(["cell", "replicate"], observed=True).apply(
        lambda x: stats.kendalltau(x.u1, x.u2).statistic
    )
    fits = done.table("estimates").query("method == 'itau' and d == 2")
    fits = fits.assign(
        kendall=kendall[pd.MultiIndex.from_frame(fits[["cell", "replicate"]])].values
    )
    assert len(fits) == 48
    np.testing.assert_allclose(fits.tau_hat, fits.kendall.clip(0), atol=1e-12)
    np.testing.assert_allclose(fits.theta_hat, 2 * fits.tau_hat / (1 - fits.tau_hat))
    assert set(fits.status) == {"ok", "boundary"}
    assert ((fits.status == "boundary") == (fits.kendall <= 0)).all()


def test_the_summary_follows_from_the_estimates(done):
    fits = done.table("estimates").groupby(["cell", "estimator"])
    summary = done.table("summary")
    assert list(summary) == [name for name in columns.SUMMARY if name not in OPTIONAL]
    for row in summary.query("d == 2").itertuples():
        group, x = fits.get_group((row.cell, row.estimator)), row.estimand
        error = group[f"{x}_hat"] - group[x]
        rmse = np.sqrt(np.mean(error**2))
        covered = group[x].between(group[f"{x}_low"], group[f"{x}_high"])
        p = covered.mean() if pd.notna(row.interval) else np.nan
        expected = {
            "replicates": 12,
            "boundary": (group.status == "boundary").sum(),
            "bias": error.mean(),
            "bias_mcse": error.sem(),
            "mse": rmse**2,
            "mse_mcse": (error**2).sem(),
            "rmse": rmse,
            "rmse_mcse": (error**2).sem() / (2 * rmse),
            "sd": error.std(),
            "coverage": p,
            "coverage_mcse": np.sqrt(p * (1 - p) / 12),
            "length": (group[f"{x}_high"] - group[f"{x}_low"]).mean(),
        }
        found = {name: getattr(row, name) for name in expected}
        assert found == pytest.approx(expected, nan_ok=True, abs=1e-8)


def test_theta_is_an_estimand_only_for_the_true_family(done):
    estimands = done.table("summary").groupby("fitted_family").estimand.agg(set)
    assert estimands["gaussian"] == {"tau"}
    assert estimands["clayton"] == {"tau", "theta"}


def test_errors_above_two_dimensions_are_means_over_pairs(done):
    fit = done.table("estimates").query("d == 3 and estimator == 'cml as gaussian'").iloc[0]
    # Pairs differ, so the mean of their squares exceeds the square of their mean.
    assert fit.tau_squared_error > fit.tau_error**2 + 1e-6
    assert fit.tau_error == pytest.approx(fit.tau_hat - 0.4)


def test_differences_are_paired(done):
    errors = done.table("estimates").set_index(KEY).sort_index()
    differences = done.table("differences")
    assert len(differences.query("tau == 0.05 and epsilon == 0 and estimand == 'tau'")) == 4 * 3
    for row in differences.query("d == 2").itertuples():
        a, b = (errors[f"{row.estimand}_error"][row.cell, x] for x in (row.estimator, row.versus))
        assert row.bias_difference == pytest.approx((a - b).mean())
        assert row.mse_difference == pytest.approx((a**2 - b**2).mean())
        assert row.mse_difference_mcse == pytest.approx((a**2 - b**2).sem())


def test_a_sweep_is_compared_with_its_first_estimator_alone(folder):
    folder.run("""
        replicates: 2
        data: {family: gaussian, tau: 0.5, n: 20}
        estimators: [method: itau, {method: mmd, gamma: {from: 1, to: 2.2, step: 0.1}}]
    """)
    assert folder.table("differences").query("estimand == 'tau'").versus.tolist() == ["itau"] * 13


def test_monte_carlo_errors_are_the_spread_over_repeated_studies():
    rng = np.random.default_rng(0)
    shared = rng.gamma(8, size=(1000, 400)) - 7
    error = np.concatenate([shared, 0.8 * shared + rng.normal(size=shared.shape)])
    first, second = (
        {"error": e, "squared_error": e**2, "hat": e + 3}.get for e in np.split(error, 2)
    )
    found = {name: formula(first) for name, formula in summarise.OF_ERRORS.items()}
    found |= {name: formula(first, second) for name, formula in summarise.OF_PAIRS.items()}
    assert len(found) == 10
    for name, (value, mcse, _) in found.items():
        assert mcse.mean() == pytest.approx(value.std(), rel=0.1), name


def test_results_do_not_depend_on_the_size_of_jobs(done, folder):
    assert len(folder.run(SCENARIO, job_seconds=0.004).fittings) > 10 * len(done.plan().fittings)
    for name in ("estimates", "summary", "differences"):
        pd.testing.assert_frame_equal(folder.table(name), done.table(name), check_exact=True)


def test_results_do_not_depend_on_other_cells_estimators_or_replicates(done, folder):
    folder.run("""
        replicates: 5
        data: {family: clayton, tau: [0.7, 0.5], n: 60, contamination: top-left, epsilon: 0}
        estimators:
          - {method: cml, interval: bootstrap, resamples: 19}
          - {method: mmd, solver: descent, start: random}
    """)
    few = folder.table("estimates").query("tau == 0.5").set_index(KEY)[["tau_hat", "tau_low"]]
    many = done.table("estimates").set_index(KEY).loc[few.index, few.columns]
    assert len(few) == 10
    pd.testing.assert_frame_equal(few, many, check_exact=True)


def test_another_seed_gives_other_data(done):
    first, second = (replay("s", 0, root=done.root, seed=seed, d=3).x for seed in (1, 2))
    assert not np.isin(first, second).any()


def test_a_replay_gives_the_stored_row(done):
    for row in done.table("estimates").query("replicate == 7 and tau > 0.3").itertuples():
        again = replay("s", 7, root=done.root, cell=row.cell)
        assert again.fit(row.estimator)["tau_hat"] == row.tau_hat
        assert again.outliers.sum() == int(row.epsilon * row.n)
    with pytest.raises(InputError, match="4 cells match"):
        replay("s", 7, root=done.root, family="clayton")


def test_every_file_says_where_it_came_from(done):
    paths = list((done.root / "results").rglob("*.parquet"))
    assert {path.parent.name for path in paths} == {"s", "data", "fits"}
    for metadata in map(read_metadata, paths):
        assert (metadata["format_version"], metadata["seed"]) == (2, 1)
        assert metadata["versions"]["numpy"] == np.__version__


@pytest.fixture(scope="module")
def in_many_shards(new_folder):
    folder = new_folder()
    scenario = "{data: {family: gaussian, tau: 0.5, n: 20}, estimators: [method: [itau, cml]]}"
    return folder.root, folder.run(scenario, replicates=20, job_seconds=1e-4)


@pytest.mark.parametrize("damage", ["truncate", "delete", "swap", "flip a bit"])
def test_a_damaged_shard_is_refused(in_many_shards, folder, damage):
    root, plan = in_many_shards
    shutil.copytree(root, folder.root, dirs_exist_ok=True)
    shard, other, *_ = (folder.root / path for path in plan.files)
    content = bytearray(shard.read_bytes())
    if damage == "flip a bit":
        columns = pq.read_metadata(shard).row_group(0).to_dict()["columns"]
        (tau,) = (x for x in columns if x["path_in_schema"] == "tau_hat")
        content[tau["data_page_offset"] + tau["total_compressed_size"] - 1] ^= 1
    shard.write_bytes({"truncate": content[:-9], "swap": other.read_bytes()}.get(damage, content))
    if damage == "delete":
        shard.unlink()
    with pytest.raises(InputError, match=shard.name):
        aggregate(plan, folder.root)
