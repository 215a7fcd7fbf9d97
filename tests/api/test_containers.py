"""What a container says of its columns is kept: an index is no data, and an order is obeyed."""

import datetime
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import copula_mmd as cm

X = cm.Gumbel.from_tau(0.5).rvs(60, rng=0)
FRAME = pd.DataFrame(X, columns=["a", "b"])
GRADES = np.floor(4 * X[:, 1]).astype(int)


def stored(frame):
    return io.BytesIO(frame.to_parquet(row_group_size=25))


INDEXES = {
    "filtered": pd.Index(np.arange(60) ** 2),
    "floats": pd.Index(X[::-1, 0], name="depth"),
    "text": pd.Index([f"site {k}" for k in range(60)]),
    "dates": pd.date_range("2024-01-01", periods=60, name="day"),
    "levels": pd.MultiIndex.from_arrays([X[::-1, 0], GRADES], names=["depth", None]),
    "named as a column": pd.Index(X[::-1, 0], name="a"),
}


@pytest.mark.parametrize("kind", INDEXES)
@pytest.mark.parametrize(
    "convert", [pa.table, pa.RecordBatch.from_pandas, lambda x: pq.read_table(stored(x))]
)
def test_a_stored_index_is_not_data(kind, convert):
    fit = cm.fit(convert(FRAME.set_axis(INDEXES[kind])), "gumbel")
    assert (fit.columns, fit.tau) == (("a", "b"), cm.fit(X, "gumbel").tau)


def test_an_unnamed_index_is_known_without_the_metadata():
    table = pl.read_parquet(stored(FRAME.set_axis(INDEXES["filtered"])))
    assert cm.fit(table, "gumbel").columns == ("a", "b")


CONTAINERS = {
    "pandas": lambda x: x,
    "series": lambda x: {"a": x.a, "b": x.b},
    "categorical": lambda x: {"a": X[:, 0], "b": x.b.array},
    "arrow": pa.table,
    "arrow columns": lambda x: {"a": x.a, "b": pa.array(x.b)},
    "pandas on arrow": lambda x: pa.table(x).to_pandas(types_mapper=pd.ArrowDtype),
}
TEXT_CONTAINERS = CONTAINERS | {
    "parquet": lambda x: pq.read_table(stored(x)),
    "polars": lambda x: pl.DataFrame({"a": X[:, 0], "b": polars_column(x.b)}),
    "polars columns": lambda x: {"a": X[:, 0], "b": polars_column(x.b)},
}


def polars_column(column):
    dtype = pl.Enum(list(column.cat.categories)) if column.cat.ordered else pl.Categorical
    return pl.Series(pa.array(column).to_pylist(), dtype=dtype)


def graded(labels, ordered=True, codes=GRADES):
    return FRAME.assign(b=pd.Categorical.from_codes(codes, labels, ordered=ordered))


@pytest.mark.parametrize(
    ("labels", "kind"),
    [([4, 3, 2, 1], kind) for kind in CONTAINERS]
    + [(list(labels), kind) for labels in ("4321", "dacb") for kind in TEXT_CONTAINERS],
    ids=str,
)
def test_ordered_categories_are_ranked_as_declared(labels, kind):
    convert = TEXT_CONTAINERS[kind]
    ranks = np.asarray(cm.pseudo_observations(convert(graded(labels))))
    assert (ranks == cm.pseudo_observations(np.c_[X[:, 0], GRADES])).all()
    with pytest.raises(cm.InputError, match=r"'b' has a missing value \(NaN\) in row 0\."):
        cm.fit(convert(graded(labels, codes=[-1, *GRADES[1:]])), "gumbel")


@pytest.mark.parametrize("kind", TEXT_CONTAINERS)
def test_unordered_labels_are_refused(kind):
    with pytest.raises(cm.InputError, match=r"'b' is not numeric.*ordered Categorical"):
        cm.fit(TEXT_CONTAINERS[kind](graded(list("dacb"), ordered=False)), "gumbel")


@pytest.mark.parametrize("kind", CONTAINERS)
def test_unordered_numbers_are_ranked_by_value(kind):
    ranks = cm.pseudo_observations(CONTAINERS[kind](graded([4, 3, 2, 1], ordered=False)))
    assert (np.asarray(ranks) == cm.pseudo_observations(np.c_[X[:, 0], -GRADES])).all()


def test_chunks_may_lack_categories_but_not_reorder_them():
    def table(*orders):
        chunks = [pa.DictionaryArray.from_arrays([0, 1], list(x), ordered=True) for x in orders]
        return pa.table({"a": range(4), "b": pa.chunked_array(chunks)})

    assert cm.pseudo_observations(table("ba", "zcba"))[:, 1].tolist() == [0.6, 0.8, 0.2, 0.4]
    with pytest.raises(cm.InputError, match="different orders"):
        cm.pseudo_observations(table("ab", "ba"))


@pytest.mark.parametrize(
    "column",
    [
        np.arange(60).astype("datetime64[ns]"),
        np.arange(60).astype("timedelta64[ns]"),
        [datetime.time(0, k) for k in range(60)],
        [[k, k] for k in range(60)],
        [{"k": k} for k in range(60)],
    ],
)
def test_an_arrow_column_that_holds_no_numbers_is_named(column):
    with pytest.raises(cm.InputError, match="'b' is not numeric"):
        cm.fit(pa.table({"a": X[:, 0], "b": column}), "gumbel")


def test_fitting_an_array_imports_no_library_of_tables():
    code = """if True:
        import sys, copula_mmd as cm
        fit = cm.fit(cm.Gumbel(2).rvs(50, rng=0), "gumbel")
        assert "pydantic" not in sys.modules  # Only saving and loading need it.
        fit.to_json()
        print({"pandas", "pyarrow"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_draws_stay_among_ordered_categories():
    u = cm.Gumbel(2).rvs(200, rng=0)
    grade = pd.cut(u[:, 0], [0, 0.5, 0.8, 0.95, 0.99, 1], labels=list("abcde"))
    drawn = (
        cm.fit(pd.DataFrame({"grade": grade, "y": u[:, 1]}), "gumbel").joint().rvs(20_000, rng=0)
    )
    assert set(drawn.grade) == set(grade.codes)
