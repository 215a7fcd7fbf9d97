"""Result files of every release open whole, in today's columns."""

import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import copula_mmd as cm
from copula_mmd.study.design import columns
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.results.aggregate import combine
from copula_mmd.study.verify import compare

RELEASED = Path(__file__).parents[2] / "released/study"
KEPT = RELEASED / "results/kept"


@pytest.fixture(scope="module")
def today(new_folder):
    """The released scenario, run again."""
    folder = new_folder()
    folder.write("plugins/mine.py", (RELEASED / "plugins/mine.py").read_bytes())
    folder.run((RELEASED / "config/scenarios/kept.yaml").read_bytes(), seed=20220101)
    return folder.root / "results/s"


@pytest.mark.parametrize("name", ["summary", "differences", "estimates"])
def test_a_released_file_opens_whole_and_like_a_new_one(today, name):
    stored = pd.read_parquet(KEPT / f"{name}.parquet")
    old, new = (cm.read_results(folder / f"{name}.parquet") for folder in (KEPT, today))
    pd.testing.assert_frame_equal(old[stored.columns], stored)
    assert list(old.dtypes.astype(str).items()) == list(new.dtypes.astype(str).items())
    assert (old.attrs["format_version"], new.attrs["format_version"]) == (1, 2)
    assert old[["delta", "psi1", "psi2"]].isna().all(axis=None)
    if name != "differences":
        for rows, ties in ((old, "average"), (new, "interval")):
            assert rows.ties.isna().equals(rows.method == "function")
            assert set(rows.ties.dropna()) == {ties}


def test_a_seed_gives_the_released_results(today):
    fresh = pd.read_parquet(today / "summary.parquet").assign(scenario="kept")
    result = compare(fresh, pd.read_parquet(KEPT / "summary.parquet"))
    assert result.compared == {
        "kept": len(fresh.query("method != 'function' or estimand == 'tau'"))
    }
    assert result.differences == []


def test_summaries_with_different_columns_are_combined(today, folder):
    folder.run("""
        replicates: 2
        data: {family: bb1, tau: 0.5, delta: 1.5, n: 50}
        estimators: {method: cml}
    """)
    parts = [today / "summary.parquet", folder.root / Paths("s").summary]
    combine(parts, folder.root / "all.parquet", {"seed": 1, "fingerprint": ""})
    rows = cm.read_results(folder.root / "all.parquet")
    assert tuple(rows.columns) == columns.SUMMARY
    pd.testing.assert_frame_equal(rows, pd.concat(map(cm.read_results, parts), ignore_index=True))


def test_any_other_file_is_refused_with_the_reason(today, tmp_path):
    table = pq.read_table(KEPT / "summary.parquet")
    later = json.loads(table.schema.metadata[b"copula_mmd"]) | {"format_version": 99}
    table = table.replace_schema_metadata({"copula_mmd": json.dumps(later)})
    pq.write_table(table, tmp_path / "later")
    pq.write_table(pa.table({"a": [1]}), tmp_path / "foreign")
    (tmp_path / "cut").write_bytes((KEPT / "summary.parquet").read_bytes()[:-100])
    for path, words in {
        tmp_path / "later": "version 99.*Upgrade",
        tmp_path / "foreign": "no format version",
        tmp_path / "cut": "damaged",
        tmp_path / "absent": "no file",
        tmp_path: "is a folder",
        next(today.parent.glob("fits/*.parquet")): "a job's own file",
        None: "Give the path",
    }.items():
        with pytest.raises(cm.InputError, match=words):
            cm.read_results(path)
