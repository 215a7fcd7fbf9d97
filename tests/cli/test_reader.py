"""Files as people save them give the numbers of the clean file, or a message with the cause."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from copula_mmd import InputError, reader

FRAME = pd.DataFrame(
    {"loss": [1234.5, 20.25, 3.0, 45678.75, 0.5, 61.0], "move": [-1.5, 2.25, 0.125, -4.0, 8.5, 7.0]}
)
CSV = FRAME.to_csv(index=False)
DATED = FRAME.assign(day=pd.date_range("2024-01-01", periods=6), site="Le Havre, port")
DATED = DATED[["day", "loss", "site", "move"]]
R_TABLE = FRAME.set_axis(range(1, 7))


@pytest.fixture
def read(tmp_path):
    def read(content, columns=(), name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return reader.read(path, list(columns), **options)

    return read


def spelt(style, sep=","):
    return FRAME.map(style).to_csv(index=False, sep=sep)


def workbook(**sheets):
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="openpyxl") as book:
        for name, (frame, options) in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, **options)
    return buffer.getvalue()


GERMAN = str.maketrans(",.", ".,")
SAVED = {
    "clean": CSV,
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "bars": FRAME.to_csv(index=False, sep="|"),
    "aligned": FRAME.to_string(index=False),
    "padded": CSV.replace(",", " ,  "),
    "semicolons": DATED.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "bom and crlf": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CSV.replace("\n", "\r"),
    "utf-16": DATED.to_csv(index=False, sep="\t").encode("utf-16"),
    "windows-1252": DATED.assign(site="Zürich Süd").to_csv(index=False).encode("cp1252"),
    "write.csv": R_TABLE.to_csv(quoting=2),
    "write.table": R_TABLE.to_csv(sep=" ", quoting=2, index_label=False),
    "spaces and decimal commas": FRAME.to_csv(index=False, sep=" ", decimal=","),
    "the same under a title": "Claims, 2024\n" + FRAME.to_csv(index=False, sep=" ", decimal=","),
    "padded with zero bytes": CSV + "\n" * 200 + "\0",
    "savetxt": "# " + FRAME.to_csv(index=False, sep=" "),
    "id": FRAME.set_axis([7, 3, 9, 1, 4, 12]).to_csv(index_label="claim_id"),
    "flag": FRAME.assign(censored=[0, 0, 1, 0, 1, 0]).to_csv(index=False),
    "counter": R_TABLE.to_csv(index_label="case"),
    "title": "Claims, by day\nExported,2024\n\n" + CSV,
    "title with a quotation": 'The 5" pipe\n' + CSV,
    "sep line": "sep=;\n" + FRAME.to_csv(index=False, sep=";"),
    "units": CSV.replace("\n", "\n(EUR),(%)\n", 1),
    "empty rows": CSV.replace("\n", "\n\n,\n"),
    "trailing delimiter": CSV.replace("\n", ",\n"),
    "comments": "# made by hand\n" + CSV.replace("3.0,", "# checked\n3.0,"),
    "repeated header": CSV.replace("3.0,", "loss,move\n3.0,"),
    "total and source": DATED.to_csv(index=False) + "Total,46998,,12.375\n\nSource: the books\n",
    "statistics": DATED.to_csv(index=False)
    + "Mean,7833,,2.1\nStd. dev.,18547,,4.8\nMax,45679,,8.5",
    "total without a label": CSV + "\n46998,12.375\n",
    "compact dates": FRAME.assign(on=[20240130 + k for k in (0, 1, 71, 72, 75, 76)]).to_csv(),
    "months": FRAME.assign(on=[f"0{k}.2024" for k in range(1, 7)]).to_csv(index=False),
    "month and day": FRAME.assign(Month=[1, 1, 2, 3, 3, 4], day=[9, 30, 2, 5, 7, 1]).to_csv(),
    "camel id": FRAME.set_axis([7, 3, 9, 1, 4, 12]).to_csv(index_label="PolicyID"),
    "below a limit": CSV.replace("\n", "\n<0.5,<0.1\n", 1),
    "margin": CSV.replace("2.25", "2.25,check this"),
    "text over two lines": DATED.assign(site="a\nb").to_csv(index=False),
    "thousands": spelt("{:,}".format),
    "german thousands": spelt(lambda x: f"{x:,}".translate(GERMAN), ";"),
    "french thousands": spelt(lambda x: f"{x:,}".replace(",", "\u202f").replace(".", ","), "\t"),
    "accounting": spelt(lambda x: f"${x:,}" if x > 0 else f"(${-x:,})"),
    "trailing minus": spelt(lambda x: f"{abs(x)}{'-' * (x < 0)}"),
    "per cent": spelt(lambda x: f"{100 * x}%".replace("-", "−")),
    "exponents": spelt("{:.8E}".format),
}


@pytest.mark.parametrize("columns", [(), ("LOSS", "move")])
@pytest.mark.parametrize("kind", SAVED)
def test_text_as_people_save_it(read, kind, columns):
    values = read(SAVED[kind], columns).values
    assert list(values) == ["loss", "move"]
    assert values.to_numpy() == pytest.approx(FRAME.to_numpy())


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("name", "cell"), [("Año", "{}"), ("µg/m³", "{}"), ("a", "£{}"), ("a", "{} €")]
)
def test_a_few_letters_among_many_numbers_are_decoded(read, name, cell, encoding):
    x = np.random.default_rng(0).random((80, 2)).round(3)
    text = f"{name};b\n" + "".join(f"{cell.format(a)};{b}\n" for a, b in x)
    values = read(text.encode(encoding)).values
    assert values.to_dict("list") == {name: x[:, 0].tolist(), "b": x[:, 1].tolist()}


def test_a_lone_minus_sign_is_still_utf_8(read):
    text = "a,b\n\N{MINUS SIGN}0.5,2.5\n" + "".join(f"{k}.25,{k * k % 7}.5\n" for k in range(60))
    assert read(text.encode()).values["a"].iloc[0] == -0.5


def test_another_encoding_keeps_its_numbers_and_can_be_named(read):
    content = CSV.replace("loss", "Расход").encode("cp1251")
    assert read(content).values.to_numpy().tolist() == FRAME.to_numpy().tolist()
    assert list(read(content, encoding="cp1251").values) == ["Расход", "move"]
    for wrong in ("utf-8", "klingon"):
        with pytest.raises(InputError, match="--encoding cannot read"):
            read(content, encoding=wrong)


def test_workbooks_and_parquet(read):
    notes = pd.DataFrame({"About": ["Claims of 2024"]}), {}
    book = workbook(notes=notes, data=(DATED, {"startrow": 2, "startcol": 1}))
    for content, name in [
        (book, "a.XLSX"),
        (DATED.iloc[[0, 1, 2, 3, 4, 5]].to_parquet(), "a.parquet"),
    ]:
        reading = read(content, name=name)
        assert reading.values.to_dict("list") == FRAME.to_dict("list")
        assert reading.labels.iloc[1].startswith("2024-01-02")


def test_several_sheets_of_numbers_need_a_choice(read):
    book = workbook(north=(FRAME, {}), south=(2 * FRAME, {}))
    with pytest.raises(InputError, match=r"'north', 'south'.*--sheet"):
        read(book, name="a.xlsx")
    assert read(book, name="a.xlsx", sheet="South").values.loc[2, "loss"] == 2469


@pytest.mark.parametrize("marker", ["", "NA", "n/a", "NaN", "#N/A", "#DIV/0!", "-", "NULL"])
def test_missing_values_keep_their_rows(read, marker):
    values = read(CSV.replace("1234.5", marker).replace("7.0", marker)).values
    assert np.argwhere(values.isna()).tolist() == [[0, 0], [5, 1]]


def test_a_file_without_a_header_says_so_and_numbers_can_be_a_header(read):
    reading = read(FRAME.to_csv(index=False, header=False), ["2", "1"])
    assert reading.values.to_numpy().tolist() == FRAME.to_numpy()[:, ::-1].tolist()
    assert "Line 1 was read as data" in reading.notes[0]
    assert list(read(CSV.replace("loss,move", "10,50"), header=1).values) == ["10", "50"]
    assert list(read(CSV.replace("loss,move", "0,1")).values) == ["0", "1"]


def test_ranks_in_their_own_order_are_data(read):
    assert read("a,b\n1,2\n2,1\n3,5\n4,3\n5,4\n").values.shape == (5, 2)


def test_a_doubtful_decimal_mark_is_settled_by_evidence_or_by_the_user(read):
    doubtful = "a;b\n1.234;5\n987;7\n2.500;6\n"
    with pytest.raises(InputError, match=r"'1.234' in line 2, which may be 1.234 or 1234"):
        read(doubtful)
    assert read(doubtful, decimal=".").values["a"].tolist() == [1.234, 987, 2.5]
    assert read(doubtful.replace(";7", ";7,5")).values["a"].tolist() == [1234, 987, 2500]
    assert read(doubtful.replace(";", ",")).values["a"].tolist() == [1.234, 987, 2.5]
    assert read(doubtful.replace("987", "9.870")).values["a"].rank().tolist() == [1, 3, 2]


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("", (), "empty"),
        (",,\n,,\n", (), "empty"),
        ("loss,move\n", (), "no rows"),
        (bytes(range(256)) * 9, (), "not text"),
        (FRAME[["loss"]].to_csv(index=False), (), "only one column of numbers, 'loss'"),
        (R_TABLE[["loss"]].to_csv(index_label="id"), (), r"Not used: 'id' \(labels\)"),
        (CSV, ["loss"], "Only one column is chosen"),
        (CSV, ["loss", "mvoe"], "Did you mean 'move'"),
        (CSV.replace("move", "loss"), ["loss", "2"], "1 and 2 are both named"),
        (DATED.to_csv(index=False), ["loss", "site"], "'site' has 'Le Havre, port' in line 2"),
        (CSV.replace("20.25", "<0.1"), (), "'loss' has '<0.1' in line 3, which is not a number"),
        (CSV.replace("1234.5", "n.d."), (), "'n.d.' in line 2"),
        (CSV.replace("20.25", '"20,25"'), (), "line 3, whose decimal mark"),
        (CSV.replace("45678", "45,678"), (), "Line 5 has more cells"),
        (CSV.replace(".", ","), (), "Line 2 has more cells"),
        (CSV + "1,2\n" * 300 + "1,2,3\n", (), "line 308"),
        (CSV.replace("20.25", '"20.25'), (), "never closed"),
        (FRAME.assign(z=1).to_string(index=False).replace("20.25", ""), (), "Line 3 has 2 cells"),
        ("45.2,7.1\n" + CSV, (), "--header 2"),
        ("1," * 3000, (), "limit is 2,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_the_cause(read, content, columns, message):
    with pytest.raises(InputError, match=message):
        read(content, columns)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_a_file_that_is_not_what_its_name_says(read, name):
    with pytest.raises(InputError, match=r"not (a )?readable"):
        read(CSV, name=name)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(10**9)
    with pytest.raises(InputError, match="1,000 MB"):
        reader.read(path, [])


@settings(max_examples=15, derandomize=True, deadline=None, phases=[Phase.generate])
@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=1),
    st.sampled_from(",;\t "),
    st.sampled_from(".,"),
)
def test_any_floats_come_back_exactly(tmp_path_factory, rows, sep, decimal):
    frame, path = (
        pd.DataFrame([*rows, (0.5, 0.5)], columns=["x", "y"]),
        tmp_path_factory.mktemp("x") / "x.txt",
    )
    frame.to_csv(path, index=False, sep=sep, decimal=decimal)
    assert reader.read(path, []).values.to_dict("list") == frame.to_dict("list")
