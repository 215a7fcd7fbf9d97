"""Files as agencies and spreadsheets publish them, gzip, standard input, and other formats."""

import gzip
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import copula_mmd as cm
from copula_mmd import reader
from copula_mmd.cli import app
from copula_mmd.reader import sheet

FILES = Path(__file__).parent / "files"
# The five files hold the same numbers.
X = np.loadtxt(FILES / "ndbc.txt", usecols=(5, 6))
FRAME = pd.DataFrame(X, columns=["a", "b"])
CSV = FRAME.to_csv(index=False).encode()


@pytest.fixture
def read(tmp_path):
    def read(content, columns=(), name="data.csv", **options):
        (path := tmp_path / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return reader.read(path, list(columns), **options)

    return read


def rows(template, x=X):
    return "".join(
        template.format(a=a, b=b, k=k, day=1 + k // 24, hour=k % 24) + "\n"
        for k, (a, b) in enumerate(x)
    )


@pytest.mark.parametrize(
    ("name", "columns", "mark", "meaning"),
    [
        ("worldbank.csv", ["2021", "2022"], "no mark", None),
        ("usgs-daily.rdb", ["68478_00060_00003", "68479_00065_00003"], "no mark", None),
        ("ndbc.txt", ["WSPD", "WVHT"], "no mark", None),
        ("eurostat.tsv", ["2021", "2022"], "\t: \t", np.nan),
        ("excel-accounting.csv", ["Loss", "Cost"], "$ -", 0),
    ],
)
def test_published_files_give_their_names_and_numbers(name, columns, mark, meaning):
    expected = X.copy()
    lines = (FILES / name).read_text("utf-8").splitlines()[-60:]
    expected[[mark in line for line in lines], 0] = meaning
    for wanted in ([], columns):
        values = reader.read(FILES / name, wanted).values
        assert list(values) == columns
        np.testing.assert_array_equal(values, expected)


LAYOUTS = {
    "years, of which some are empty": (
        "Source,WDI,\n\nUpdated,2024-06-28,\n\nCountry,Code,1960,2000,2010,2023,\n"
        + rows("Land {k},C{k},,{a},{b},,"),
        ["2000", "2010"],
    ),
    "falling years": ("geo\\time\t2022 \t2021 \n" + rows("R{k}\t{a} \t{b} "), ["2022", "2021"]),
    "a year with a flag": ("Land,2021,2022*\n" + rows("L{k},{a},{b}"), ["2021", "2022*"]),
    "months": ("Land,202112,202201\n" + rows("L{k},{a},{b}"), ["202112", "202201"]),
    "ids that start as comments do": ("#,a,b\n" + rows("#{k},{a},{b}"), ["a", "b"]),
    "a year beside a word": ("Country,2021,Area\n" + rows("L{k},{a},{b}"), ["2021", "Area"]),
    "years under a group's name": (
        ",GDP,GDP\nLand,2020,2021\n" + rows("L{k},{a},{b}"),
        ["2020", "2021"],
    ),
    "columns of flags, and a legend": (
        "Dataset:,GDP,,,\nTIME,2021,,2022,\n"
        + rows("R{k},{a},p,{b},")
        + "\nSpecial value,,,,\n:,not available,,,\np,provisional,,,\n",
        ["2021", "2022"],
    ),
    "a source below": (
        "Name,Code,2021 [YR2021],2022 [YR2022]\n"
        + rows("L{k},C{k},{a},{b}")
        + ",,,\n,,,\nData from database: WDI,,,\nLast Updated: 06/28/2024,,,\n",
        ["2021 [YR2021]", "2022 [YR2022]"],
    ),
    "many comments": (
        "# A remark, of 2024; and more\n" * 300 + "q\th\n14n\t14n\n" + rows("{a}\t{b}"),
        ["q", "h"],
    ),
    "prose above spaces": (
        "# Use these data freely\n# but say whose they are, please\n# year month co2 unc\n"
        + rows("2020 {day} {a} {b}"),
        ["co2", "unc"],
    ),
    "a logger's four lines": (
        "TOA5,hill,CR1000,1234,Std.32,CPU:a.CR1,99,Hourly\nTIMESTAMP,RECORD,Wind,Temp\n"
        "TS,RN,meters/second,Deg C\n,,Avg,Avg\n" + rows("2020-01-0{day} {hour}:00,{k},{a},{b}"),
        ["Wind", "Temp"],
    ),
    "unknown units": ("t,sal,chl\n,psu,rfu\n" + rows("t{k},{a},{b}"), ["sal", "chl"]),
    "units under fewer columns": (
        "Hill station\nyyyy mm tmax rain\n degC mm\n" + rows("2020 {day} {a} {b}"),
        ["tmax", "rain"],
    ),
    "a ticker under the names": (
        "Price,Close,High\nTicker,ABC,ABC\n" + rows("2020-01-0{day},{a},{b}"),
        ["Close", "High"],
    ),
    "short parts of a date": (
        "YEAR,MO,DY,HR,T2M,WS\n" + rows("2020,{day},{day},{hour},{a},{b}"),
        ["T2M", "WS"],
    ),
    "units on every page": (
        "q,h\ncfs,ft\n" + rows("{a},{b}", X[:30]) + "#\nq,h\ncfs,ft\n" + rows("{a},{b}", X[30:]),
        ["q", "h"],
    ),
    "names that are also marks": ("Claims\nX,M\n" + rows("{a},{b}"), ["X", "M"]),
}


@pytest.mark.parametrize("kind", LAYOUTS)
def test_the_header_is_the_line_of_names(read, kind):
    text, names = LAYOUTS[kind]
    assert read(text).values.to_dict("list") == dict(zip(names, X.T.tolist(), strict=True))


def test_years_head_whole_numbers_but_are_data_under_names(read):
    whole = X.round().astype(int)
    assert list(read("Land,2010,2020\n" + rows("L{k},{a},{b}", whole)).values) == ["2010", "2020"]
    values = read("a,b\n1950,2010\n" + rows("{a},{b}", whole)).values
    assert values.loc[2].to_dict() == {"a": 1950, "b": 2010}


def test_rain_in_mm_and_a_heart_rate_are_no_parts_of_a_date(read):
    text = "year,mm,day,hr\n" + rows("2020,{a},{day},{b}", (10 * X).astype(int))
    assert list(read(text).values) == ["mm", "hr"]


@pytest.mark.parametrize(
    ("cell", "value", "note"),
    [
        *[(x, np.nan, "as missing") for x in [":", ": c", "MM", "M", "x", "(D)", "[c]", "***"]],
        *[(x, 12.5, "ignored") for x in ["12.5 p", "12.5 bep", "12.5 [r]", "12.5*"]],
        *[(x, 0, "as zero") for x in [" $ -   ", "$-", " -   € ", "£ -", " -   "]],
        ("12.5% e", 0.125, "ignored"),
        (" $ (12.50)", -12.5, None),
        ("..", np.nan, None),
        (" - ", np.nan, None),
    ],
)
def test_a_mark_is_read_for_what_it_means_and_noted(read, cell, value, note):
    reading = read(f"a,b\n{cell},1.5\n" + rows("{a},{b}") + f"2.5,{cell}\n")
    np.testing.assert_array_equal(reading.values, [[value, 1.5], *X, [2.5, value]])
    assert [note in x and "line 2" in x for x in reading.notes] == [True] * bool(note)


@pytest.mark.parametrize("cell", ["5 k", "5 m", "5 bn", "5 sec", "5b", "T"])
def test_a_scale_is_no_flag(read, cell):
    with pytest.raises(cm.InputError, match="line 62, which is not a number"):
        read("a,b\n" + rows("{a},{b}") + f"{cell},1.5\n")


def test_a_mistyped_value_beside_a_missing_one_is_no_line_of_units(read):
    with pytest.raises(cm.InputError, match="'about 5' in line 2"):
        read("site,a,b\ns,about 5,\n" + rows("s{k},{a},{b}"))


@settings(max_examples=12, derandomize=True, deadline=None, phases=[Phase.generate])
@given(
    st.integers(0, 1000),
    st.sampled_from([0.1, 0.5, 0.8]),
    st.sampled_from(",;\t"),
    st.sampled_from(["", "NA", "..", ":"]),
)
def test_missing_cells_leave_the_rest_of_their_rows(tmp_path_factory, seed, share, sep, mark):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.lognormal(3, 1, (80, 4)).round(2), columns=list("abcd"))
    frame = frame.mask(rng.random(frame.shape) < share)
    labelled = frame.assign(site=[f"site {k} of 80" for k in range(80)], land="UK")
    labelled.to_csv(path := tmp_path_factory.mktemp("x") / "x", index=False, sep=sep, na_rep=mark)
    np.testing.assert_array_equal(reader.read(path, []).values, frame)


def test_series_may_start_late_or_end_early(read):
    x = np.random.default_rng(0).normal(size=(600, 4)).round(3)
    x[400:, 2:], x[:300, 0] = np.nan, np.nan
    lines = pd.DataFrame(x, columns=list("abcd")).assign(empty="").iloc[:, [0, 1, 4, 2, 3]]
    lines = lines.to_csv(index=False).splitlines()
    np.testing.assert_array_equal(read("\n".join([*lines[:301], "", *lines[301:]])).values, x)


def workbook():
    FRAME.set_axis([2021, 2022], axis=1).to_excel(buffer := io.BytesIO(), index=False)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv.gz", CSV), ("a.csv", CSV), ("a.xlsx.GZ", workbook()), ("a.pq.gz", FRAME.to_parquet())],
    ids=lambda value: str(value)[:9],
)
def test_gzip_is_unpacked(read, name, content):
    np.testing.assert_array_equal(read(gzip.compress(content), name=name).values, X)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", workbook(), "ZIP archive. Unpack"),
        ("a.csv", workbook(), "ZIP archive or a workbook"),
        ("a.DTA", b"<stata_dta>", "Stata file. Save the table as CSV"),
        ("a.tar.gz", gzip.compress(CSV), "tar archive"),
        ("a.rds", gzip.compress(b"X\n\0"), "an R file"),
        ("a.json", FRAME.to_json(), "JSON"),
        ("a.csv.gz", gzip.compress(CSV)[:-20], "gzip file is damaged"),
        ("a.csv.gz", gzip.compress(CSV)[:10] + CSV, "gzip file is damaged"),
        ("a.csv.gz", gzip.compress(CSV * 100), "the limit is"),
    ],
    ids=lambda value: str(value)[:9],
)
def test_a_file_that_is_not_read_is_named(read, monkeypatch, name, content, message):
    monkeypatch.setattr(sheet, "MAX_BYTES", 20_000)
    with pytest.raises(cm.InputError, match=message):
        read(content, name=name)


@pytest.mark.parametrize(
    "content", [CSV, gzip.compress(CSV), FRAME.to_parquet()], ids=["text", "gzip", "parquet"]
)
def test_standard_input_is_fitted_scored_and_reported(tmp_path, monkeypatch, content):
    monkeypatch.chdir(tmp_path)
    Path("rows.csv").write_text("old")
    options = "fit - --family gumbel --interval none --json --scores rows.csv --force"
    report = " --report a.html" if content == CSV else ""
    result = CliRunner().invoke(app, options + report, input=content, catch_exceptions=False)
    assert json.loads(result.stdout)["tau"] == pytest.approx(cm.fit(X, "gumbel").tau)
    pd.testing.assert_frame_equal(pd.read_csv("rows.csv")[["a", "b"]], FRAME)
    assert not report or "in standard input" in Path("a.html").read_text("utf-8")


def test_the_version_is_shown():
    result = CliRunner().invoke(app, ["--version"])
    assert (result.exit_code, result.stdout) == (0, f"copula-mmd {cm.__version__}\n")
