"""What stands among and beside a table's rows: totals, units, ids, and a second table."""

import datetime
import decimal
import uuid
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import copula_mmd as cm
from copula_mmd import reader

RNG = np.random.default_rng(0)
X = np.c_[RNG.lognormal(7, 1, 60), RNG.normal(0, 10, 60)].round(2)
OTHER = np.c_[RNG.normal(170, 8, 30), RNG.normal(72, 8, 30)].round(1)
HEADER = "name,loss,expense"


def line(label, values):
    return ",".join([label, *(f"{x:.2f}" for x in values)])


def lines(x):
    return [line(f"site {chr(97 + k % 26)}{k}", row) for k, row in enumerate(x)]


ROWS, OTHER_ROWS = lines(X), lines(OTHER)


@pytest.fixture
def read(tmp_path):
    def read(rows, columns=(), **options):
        (path := tmp_path / "data.csv").write_text("\n".join(rows), encoding="utf-8")
        return reader.read(path, list(columns), **options)

    return read


def without_labels(rows):
    return [row.partition(",")[2] for row in rows]


def total(label, start=0, stop=60):
    return line(label, X[start:stop].sum(axis=0))


def groups(label, start, stop, above=False):
    rows = []
    for k in range(start, stop, 10):
        subtotal = [total(label, k, k + 10)]
        rows += subtotal + ROWS[k : k + 10] if above else ROWS[k : k + 10] + subtotal
    return rows


TOTALS = {
    "top": lambda x: [total(x), *ROWS],
    "end": lambda x: [*ROWS, total(x)],
    "sorted in": lambda x: [*ROWS[:25], total(x), *ROWS[25:]],
    "so far": lambda x: [*ROWS[:25], total(x, 0, 25), *ROWS[25:]],
    "of a part": lambda x: [*ROWS[:45], total(x, 20, 45), *ROWS[45:]],
    "below groups": lambda x: [*groups(x, 0, 60), total(x)],
    "above groups": lambda x: [total(x), *groups(x, 0, 60, above=True)],
    "top, and below groups": lambda x: [total(x), *groups(x, 0, 60)],
    "nested": lambda x: [
        *[*groups(x, 0, 30), total(x, 0, 30)],
        *[*groups(x, 30, 60), total(x, 30, 60), total(x)],
    ],
}


OF_ALL_ROWS = ["top", "end", "sorted in"]


def with_totals(kind, label):
    """Return the file's lines, and the numbers of those that are totals."""
    rows = [HEADER, *TOTALS[kind](label or "")]
    totals = [k + 1 for k, row in enumerate(rows) if k and row not in ROWS]
    return without_labels(rows) if label is None else rows, totals


@pytest.mark.parametrize(
    ("kind", "label"), [*product(TOTALS, ["North total"]), *product(OF_ALL_ROWS, ["World", None])]
)
def test_totals_are_skipped_and_named(read, kind, label):
    rows, totals = with_totals(kind, label)
    reading = read(rows)
    assert reading.values.to_numpy().tolist() == X.tolist()
    assert f"skipped: {totals[0]}" in reading.notes[0]


@pytest.mark.parametrize("label", ["World", None])
@pytest.mark.parametrize("kind", [kind for kind in TOTALS if kind not in OF_ALL_ROWS])
def test_the_sum_of_a_group_without_a_label_is_refused_with_its_line(read, kind, label):
    rows, totals = with_totals(kind, label)
    with pytest.raises(cm.InputError, match=rf"Line ({'|'.join(map(str, totals))}) is the sum"):
        read(rows)


@pytest.mark.parametrize(
    "extra",
    [
        [line("Total", [X[:, 0].sum(), X[:, 1].mean()])],
        [f"Total,{X[:, 0].sum():.0f},"],
        [line("Subtotal", [1, 2])],
        [
            "",
            "Statistic,a,b",
            line("Mean", X.mean(axis=0)),
            line("Max", X.max(axis=0)),
            total("Sum"),
        ],
    ],
)
def test_other_summaries_are_skipped(read, extra):
    assert read([HEADER, *ROWS, *extra]).values.to_numpy().tolist() == X.tolist()


def test_a_total_in_a_column_of_years_leaves_it_one_of_labels(read):
    rows = [line(str(1960 + k // 2), row) for k, row in enumerate(X)]
    assert (
        read(["year,a,b", total("Total 1960-89"), *rows]).values.to_numpy().tolist() == X.tolist()
    )


@pytest.mark.parametrize("label", ["Total", "Total SA", "Max", "SD", "Mean", ""])
@pytest.mark.parametrize("at", [1, 59])
def test_a_true_row_is_kept_whatever_its_name(read, label, at):
    rows = [*ROWS[:at], line(label, X[at]), *ROWS[at + 1 :]]
    assert read([HEADER, *rows, total("Total")]).values.to_numpy().tolist() == X.tolist()


def test_a_lone_sum_of_two_rows_is_data_but_regular_short_sums_are_not(read):
    assert len(read([HEADER, *ROWS[:30], total("pack", 28, 30), *ROWS[30:]]).values) == 61
    quarters = [row for k in range(0, 60, 3) for row in [*ROWS[k : k + 3], total("Q", k, k + 3)]]
    with pytest.raises(cm.InputError, match="is the sum of the 3 rows"):
        read([HEADER, *quarters])
    labelled = [row.replace("Q", "Subtotal") for row in quarters]
    assert read([HEADER, *labelled]).values.to_numpy().tolist() == X.tolist()


def test_a_total_sums_the_values_that_are_there(read):
    x = np.where(np.random.default_rng(0).random(X.shape) < 0.3, np.nan, X)
    rows = [HEADER, *lines(x), line("World", np.nansum(x, axis=0))]
    rows[1:4] = [line("SD", row) for row in x[:3]]
    np.testing.assert_array_equal(read(rows).values, x)


DRAWS = {
    "counts": lambda rng, n: rng.poisson(1.5, (n, 2)),
    "changes": lambda rng, n: rng.integers(-9, 10, (n, 2)),
    "returns": lambda rng, n: rng.standard_t(3, (n, 2)).round(2),
    "heavy tails": lambda rng, n: rng.pareto(0.7, (n, 2)).round(),
    "round sums": lambda rng, n: 250 * rng.geometric(0.3, (n, 2)) * (rng.random((n, 1)) < 0.5),
    "centred": lambda rng, n: np.r_[(x := rng.normal(size=(n, 2))) - x.mean(axis=0), [[0, 0]]],
}


@pytest.mark.parametrize("kind", DRAWS)
def test_sums_by_chance_are_data(kind):
    rng = np.random.default_rng(1)
    for n in [8, 30, 300] * 8:
        values = pd.DataFrame(DRAWS[kind](rng, n), dtype=float)
        assert not reader.find_totals(values, [])[0].any()


@pytest.mark.parametrize("labels", [["all"], ["n"], ["all", "some", "none"], ["mean", "max"]])
def test_a_common_label_is_a_category(read, labels):
    counts = np.random.default_rng(0).poisson(1.5, (90, 2))
    rows = [line(labels[k % len(labels)], row) for k, row in enumerate(counts)]
    assert read([HEADER, *rows]).values.to_numpy().tolist() == counts.tolist()


@pytest.mark.parametrize("label", ["Total", ""])
def test_subtotals_of_small_counts_bear_each_other_out(read, label):
    counts = np.random.default_rng(0).poisson(3, (6, 10, 2))
    rows = [row for group in counts for row in [*lines(group), line(label, group.sum(axis=0))]]
    assert read([HEADER, *rows]).values.to_numpy().tolist() == counts.reshape(-1, 2).tolist()


def test_years_above_whole_numbers_start_a_table(read):
    rows = lines(X.round())
    rows = [row.replace(".00", "") for row in [*rows, "region,2020,2021", *rows]]
    with pytest.raises(cm.InputError, match="second table starts at line 62"):
        read([HEADER, *rows])


def test_two_titles_side_by_side_head_two_tables(read):
    rows = [f"{left},{right}" for left, right in zip(ROWS[:30], OTHER_ROWS, strict=True)]
    with pytest.raises(cm.InputError, match="beside the first, at column 4"):
        read(["Claims,,,Staff,,", f"{HEADER},who,height,weight", *rows])


def test_a_total_that_does_not_add_up_is_not_guessed_at(read):
    with pytest.raises(cm.InputError, match="line 52 says that it is a total"):
        read([HEADER, *ROWS[:50], total("Total")])


@pytest.mark.parametrize(
    "between",
    [
        ["", "region,2020,2021"],
        ["region,2021,2020"],
        ["", "dose,10,50"],
        ["", "who,height,weight"],
        ["who,height,weight"],
        ["name,expense,loss"],
        ["", "Year 2021", HEADER],
        ["Year 2021", HEADER],
        ["", "2021", HEADER],
        ["", "Staff, 2021", "", "who,height,weight"],
        ["", "Staff"],
    ],
    ids=" | ".join,
)
def test_a_second_table_below_is_refused_with_its_line(read, between):
    start = 64 if between[0] == "" else 63
    with pytest.raises(cm.InputError, match=rf"second table starts at line {start}\b"):
        read(["Year 2020", HEADER, *ROWS, *between, *OTHER_ROWS])


def test_other_values_below_an_empty_line_are_read_with_a_note_that_names_the_line(read):
    reading = read([HEADER, *ROWS, "", *OTHER_ROWS])
    assert len(reading.values) == 90
    assert "From line 63, below an empty line" in reading.notes[0]
    assert len(read([HEADER, *ROWS[:30], "", *ROWS[30:]]).notes) == len(read([HEADER, *ROWS]).notes)


def test_two_rows_with_one_code_are_not_each_others_sum(read):
    code = line("site", [9.97e36, 9.97e36])
    assert len(read([HEADER, *ROWS[:9], code, *ROWS[9:], code]).values) == 62


def test_the_second_table_can_be_read_by_its_header(read):
    rows = [HEADER + ",more", *ROWS, "", "Staff", "region,2020,2021", *OTHER_ROWS]
    with pytest.raises(cm.InputError, match=r"line 63\..*--header 64"):
        read(rows)
    assert read(rows, header=64).values.to_numpy().tolist() == OTHER.tolist()


@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, *ROWS[:30], "", *ROWS[30:]],
        [HEADER, *ROWS[:30], "", HEADER, *ROWS[30:]],
        ["Claims", HEADER, *ROWS[:30], "", "Claims", HEADER, *ROWS[30:]],
        [HEADER, "North", *ROWS[:30], total("Total", 0, 30), "", "South", *ROWS[30:]],
        [HEADER, *ROWS[:30], "", "site z,NA,NA", *ROWS[30:]],
    ],
)
def test_pages_and_groups_are_one_table(read, rows):
    assert read(rows).values.dropna().to_numpy().tolist() == X.tolist()


def test_sorted_rows_may_have_an_empty_line(read):
    rows = lines(np.sort(X, axis=0))
    assert len(read([HEADER, *rows[:30], "", *rows[30:]]).values) == 60


@pytest.mark.parametrize(
    ("spacer", "header", "length"),
    [
        (",,", "who,height,weight", 60),
        (",,", HEADER, 30),
        (",", HEADER, 60),
        (",", "who,height,weight", 30),
    ],
)
def test_a_second_table_beside_the_first_needs_a_choice(read, spacer, header, length):
    right = [header, *(2 * OTHER_ROWS)[:length], *[",,"] * (60 - length)]
    rows = [spacer.join(pair) for pair in zip([HEADER, *ROWS], right, strict=True)]
    with pytest.raises(cm.InputError, match="beside the first, at column 4"):
        read(rows)
    assert read(rows, ["2", "3"]).values.to_numpy().tolist() == X.tolist()


def test_an_empty_column_alone_divides_nothing(read):
    rows = [",,".join(row.rsplit(",", 1)) for row in [HEADER, *ROWS]]
    assert read(rows).values.to_numpy().tolist() == X.tolist()


@pytest.mark.parametrize("last", [11, 30])
def test_stray_quotes_that_swallow_rows_are_refused(read, last):
    rows = [HEADER, *ROWS]
    rows[10], rows[last] = '"' + rows[10], rows[last].replace(",", '",', 1)
    with pytest.raises(cm.InputError, match=f"line 11 opens a cell that spans {last - 9} lines"):
        read(rows)


@pytest.mark.parametrize(
    "units",
    ["unit,-,-", "Units,,", ",-,-", "text,EUR,EUR", "-,$,%", ",(000),(%)", "units,1,kg", ",m³/s,1"],
)
def test_a_row_of_units_is_neither_data_nor_the_header(read, units):
    reading = read([HEADER, units, *ROWS])
    assert reading.values.to_dict("list") == {"loss": list(X[:, 0]), "expense": list(X[:, 1])}
    assert "skipped: 2." in reading.notes[0]


def with_column(name, cells):
    return [f"{a},{b}" for a, b in zip([name, *cells], [HEADER, *ROWS], strict=True)]


@pytest.mark.parametrize(
    "name", ["policy_no", "Policy Number", "ClaimNr", "claim #", "ID_client", "zip", "account"]
)
def test_ids_are_left_out_and_named(read, name):
    reading = read(with_column(name, np.random.default_rng(0).choice(10**5, 60)))
    assert list(reading.values) == ["loss", "expense"]
    assert f"{name!r} (labels)" in reading.notes[0]


@pytest.mark.parametrize(("name", "most"), [("claim_number", 6), ("paid", 10**5), ("claim", 10**5)])
def test_counts_and_whole_amounts_are_no_ids(read, name, most):
    reading = read(with_column(name, np.random.default_rng(0).choice(most, 60)))
    assert list(reading.values) == [name, "loss", "expense"]


FRAME = pd.DataFrame(X, columns=["loss", "expense"])


@pytest.mark.parametrize("columns", [[], ["loss", "expense"]])
def test_parquet_columns_of_any_other_type_do_no_harm(tmp_path, columns):
    others = {
        "binary": [b"\xff\xfe"] * 60,
        "time": pa.array(range(60), pa.time64("ns")),
        "duration": pa.array(range(60), pa.duration("ns")),
        "far": pa.array([datetime.date(9999, 1, 1)] * 60),
        "zoned": pa.array(range(60), pa.timestamp("ns", "Europe/Paris")),
        "list": [[k] for k in range(60)],
        "struct": [{"loss": k} for k in range(60)],
        "map": pa.array([[("k", 1)]] * 60, pa.map_(pa.string(), pa.int8())),
        "uuid": pa.array([uuid.UUID(int=k).bytes for k in range(60)], pa.binary(16)),
        "null": pa.nulls(60),
    }
    loss = [decimal.Decimal(f"{x:.2f}") for x in X[:, 0]]
    pq.write_table(pa.table(others | {"loss": loss, "expense": X[:, 1]}), tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(
        reader.read(tmp_path / "a.parquet", columns).values,
        FRAME.set_axis(pd.RangeIndex(1, 61, name="row")),
    )


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(X[::-1, 0]),
        pd.Index(X[::-1, 0], name="depth"),
        pd.MultiIndex.from_arrays(X[::-1].T, names=["depth", None]),
    ],
)
def test_a_stored_index_labels_the_rows(tmp_path, index):
    FRAME.set_axis(index).to_parquet(tmp_path / "a.parquet")
    reading = reader.read(tmp_path / "a.parquet", [])
    assert reading.values.to_numpy().tolist() == X.tolist()
    assert reading.labels.tolist() == X[::-1, 0].tolist()


def test_parquet_categories_are_ranked_as_declared_where_the_file_keeps_the_order(tmp_path):
    codes, path = np.arange(60) % 7 % 3, tmp_path / "a.parquet"
    for labels in (["low", "mid", "high"], ["3", "2", "1"]):
        FRAME.assign(grade=pd.Categorical.from_codes(codes, labels, True)).to_parquet(path)
        assert reader.read(path, []).values["grade"].tolist() == codes.tolist()
    FRAME.assign(grade=pd.Categorical.from_codes(codes, [3, 2, 1], True)).to_parquet(path)
    assert "does not keep the order" in reader.read(path, []).notes[0]
