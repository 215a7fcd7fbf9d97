"""The weights, the rows with their scores, the report, and the view of many columns."""

import csv
import json
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import copula_mmd as cm
from copula_mmd.api import choice
from copula_mmd.cli import app, comparison
from copula_mmd.data.samples import Samples
from copula_mmd.display import tails

U = cm.Gumbel.from_tau(0.6).rvs(300, rng=0)
U[10:22, 1] = -999
DATA = pd.DataFrame({"site": [f"s{i}" for i in range(300)], "rain": U[:, 0], "flow": U[:, 1]})
DATA.loc[3, "rain"] = None
WEIGHTS = np.random.default_rng(0).uniform(0.5, 2, 300).round(2)
WIDE = pd.DataFrame(
    cm.Gaussian((-0.7) ** np.abs(np.subtract.outer(range(24), range(24)))).rvs(100, rng=0)
).add_prefix("x")
QUICK = "--family", "gumbel", "--interval", "none"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*options, data=DATA, **saving):
        data.to_csv("data.csv", index=False, **saving)
        return CliRunner().invoke(app, ["fit", "data.csv", *options], catch_exceptions=False)

    return run


def test_weights_reach_every_fit_and_are_not_fitted_themselves(run):
    found = json.loads(run(*QUICK, "--weights", "W", "--json", data=DATA.assign(w=WEIGHTS)).stdout)
    assert found["columns"] == ["rain", "flow"]
    pair, options = DATA[["rain", "flow"]], {"nan_policy": "omit"}
    assert found["tau"] == pytest.approx(cm.fit(pair, "gumbel", weights=WEIGHTS, **options).tau)
    inliers = pair.drop([row["row"] - 1 for row in found["suspects"]])
    refit = cm.fit(inliers, "gumbel", method="cml", weights=WEIGHTS[inliers.index], **options)
    assert found["methods"]["cml"]["tau_without_suspects"] == pytest.approx(refit.tau)


@pytest.mark.parametrize(
    ("options", "weights", "message"),
    [
        ("--weights w", -WEIGHTS, "not negative: line 2"),
        ("--weights site", WEIGHTS, "'s0' in line 2, which is not a number"),
        ("--weights w -c w -c rain", WEIGHTS, "cannot be a --column too"),
        ("--scores data.csv --force", WEIGHTS, "would overwrite"),
        ("--report data.txt", WEIGHTS, "ends in .html"),
    ],
)
def test_a_mistake_is_named(run, options, weights, message):
    result = run(*options.split(), data=DATA.assign(w=weights))
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_weights_whose_decimal_mark_is_in_doubt_are_refused_though_their_ranks_are_not(run):
    whole = pd.DataFrame(
        {"a": [5, 3, 9, 1, 7, 4], "b": [2, 8, 6, 3, 9, 1], "w": ["1", "2.500"] * 3}
    )
    assert "Give the decimal mark" in run("--weights", "w", data=whole, sep=";").stderr


def test_the_rows_are_written_with_their_scores_weights_and_reasons(run):
    weights = np.where(np.arange(300) == 5, 0, WEIGHTS)
    run(*QUICK, "--weights", "w", "--scores", "out.csv", data=DATA.assign(w=weights))
    found = pd.read_csv("out.csv")
    pd.testing.assert_frame_equal(found[DATA.columns], DATA)
    fit = cm.fit(DATA[["rain", "flow"]], "gumbel", weights=weights, nan_policy="omit")
    np.testing.assert_allclose(found.outlier_score, fit.outlier_scores, atol=1e-3)
    np.testing.assert_allclose(found.fit_weight, fit.weights, atol=1e-4)
    assert set(found.index[found.suspect.eq(True)]) == set(fit.suspects)
    assert found.reason[10:22].str.contains("flow = -999").all()
    assert found.reason[3] == "left out for a missing value"
    assert found.reason[5] == "left out for a weight of 0"


def test_no_cell_of_the_scores_is_a_formula(run, tmp_path):
    texts = ["=1+1", "@SUM(A1)", "+A1", "-A1", "a;=A1", "-2.5", "plain"]
    data = DATA.assign(site=np.resize(texts, 300), reason="mine").rename(columns={"flow": "=B2"})
    run(*QUICK, "--scores", "out.csv", data=data)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert (header[2], header[3], header[-1]) == ("'=B2", "reason", "reason_2")
    expected = ["'=1+1", "'@SUM(A1)", "'+A1", "'-A1", "a;'=A1", "-2.5", "plain"]
    assert [row[0] for row in rows[:7]] == expected
    assert rows[10][2] == "-999.0"


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_other_columns_of_a_parquet_file_come_back_exactly(tmp_path, suffix):
    data, out = DATA.assign(id=2**60 + np.arange(300), note="=x"), tmp_path / f"out.{suffix}"
    data.to_parquet(file := tmp_path / "data.parquet")
    options = "-c", "rain", "-c", "flow", "--scores", str(out)
    CliRunner().invoke(app, ["fit", str(file), *QUICK, *options], catch_exceptions=False)
    found = getattr(pd, f"read_{suffix}")(out)
    assert found.id.tolist() == data.id.tolist()
    assert found.note[0] == {"csv": "'=x", "parquet": "=x"}[suffix]


def test_a_file_is_replaced_only_on_request_and_never_by_half_of_one(run, tmp_path, monkeypatch):
    (old := tmp_path / "old.parquet").write_text("kept")
    assert "--force" in run("--scores", "old.parquet").stderr

    def fill_the_disk(table, path, **options):
        path.write_text("half")
        raise OSError("No space left")

    with monkeypatch.context() as patched:
        patched.setattr(pd.DataFrame, "to_parquet", fill_the_disk)
        result = run(*QUICK, "--scores", "old.parquet", "--force")
    assert (result.exit_code, old.read_text()) == (1, "kept")
    assert "The gumbel copula" in result.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "old.parquet"]
    run(*QUICK, "--scores", "old.parquet", "--force")
    assert len(pd.read_parquet(old)) == 300


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_one_offline_file_in_which_names_stay_text(run, tmp_path):
    name = '"><script>$\\x$'
    data = DATA.assign(site="<b>" + DATA.site).rename(columns={"flow": name})
    run("--family", "gumbel", "--report", "report.html", data=data)
    page, fit = Page(tmp_path / "report.html"), cm.fit(DATA[["rain", "flow"]].dropna(), "gumbel")
    assert not page.tags & {"script", "b", "link"}
    assert {link[:5] for link in page.links} == {"#part", "data:"}
    assert f"12 rows with {name} = -999" in page.text
    assert "12 (<b>s10)" in page.text
    assert "{:.3f} to {:.3f}".format(*fit.confidence_interval()) in page.text
    assert f"upper {fit.copula.tail_dependence[1]:.3f}" in page.text


@pytest.mark.parametrize("rotation", [0, 90])
def test_the_tails_of_rounded_rows_match_their_own_copula(rotation):
    copula, n = cm.Clayton(2, rotation=rotation), 20_000
    pair = Samples.ranked(np.floor(copula.rvs(n, rng=0) * 13)[None])
    for corner in tails.corners(copula):
        found = tails.shares(pair, copula, corner, np.array([0.1, 0.3]))
        assert (found.fitted > 1.5 * found.alone**2).all()
        assert (np.abs(found.together - found.fitted) < 3 * np.sqrt(found.fitted / n)).all()


def test_many_columns_fit_two_screens_and_the_report_has_every_pair(run, tmp_path):
    text = run("--family", "gaussian", "--report", "report.html", data=WIDE).stdout
    assert len(text.splitlines()) < 70
    assert max(map(len, text.splitlines())) <= 88
    fit = cm.fit(WIDE, "gaussian")
    row = re.search(r"(?m)^ 4 x3 (.*)", text)[1]
    assert [int(x) for x in row.split()] == np.rint(100 * fit.tau[3, :3]).tolist()
    assert "of 24 columns" in text
    i, j = np.unravel_index(np.argmin(fit.tau), (24, 24))
    low, high = fit.confidence_interval()
    assert re.search(rf"x{i}, x{j} +{fit.tau[i, j]:.3f} +{low[i, j]:.3f} to {high[i, j]:.3f}", text)
    assert f"x0, x23{fit.tau[0, 23]:.3f}" in Page(tmp_path / "report.html").text


def test_past_the_limit_other_methods_are_left_out_of_the_tables_but_not_of_json(run, monkeypatch):
    monkeypatch.setattr(comparison, "MOST_COLUMNS_COMPARED", 4)
    options, data = ("--family", "gaussian", "--method", "cml"), WIDE.iloc[:, :5]
    assert "reweighted, mmd, itau: not fitted above" in run(*options, data=data).stdout
    methods = json.loads(run(*options, "--json", data=data).stdout)["methods"]
    assert [name for name, x in methods.items() if x["interval"]] == list(methods)
    assert len(methods) == 4


@pytest.mark.parametrize("family", ["gaussian", "student"])
def test_past_the_limit_the_pairs_shown_have_their_own_intervals(run, monkeypatch, family):
    monkeypatch.setattr(comparison, "MOST_COLUMNS_COMPARED", 4)
    data = WIDE.iloc[:, :5]
    text = run("--family", family, "--method", "cml", data=data).stdout
    shown = re.findall(r"(x\d), (x\d) +\S+ +(\S+ to \S+)", text)
    assert len(shown) == 6
    for *pair, interval in shown:
        alone = cm.fit(data[pair], family, method="cml")
        assert interval == "{:.3f} to {:.3f}".format(*alone.confidence_interval())


def test_a_trial_on_a_few_columns_keeps_the_winner_and_the_matrices(run, monkeypatch):
    monkeypatch.setattr(choice, "MOST_COLUMNS_FOR_ALL", 3)
    monkeypatch.setattr(choice, "TRIAL_COLUMNS", 3)
    # Not Clayton, which pairs of columns cannot tell from the rotated Joe.
    data = pd.DataFrame(cm.Frank(6, d=5).rvs(300, rng=0), columns=list("abcde"))
    text = run("--interval", "none", data=data).stdout
    assert "The frank copula" in text
    listed = set(re.findall(r"(?m)^(clayton|gaussian|student|frank|joe) ", text))
    assert {"frank", "gaussian", "student"} <= listed
    assert "clayton" not in listed
    assert "lost a trial on 3 of the columns" in text
