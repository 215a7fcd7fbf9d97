import json
import os
import queue
import subprocess
import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import copula_mmd as cm
from copula_mmd.cli import app, terminal

U = cm.Gumbel.from_tau(0.6).rvs(600, rng=0)
U[10:16] = [0, 0.999] + 0.001 * U[10:16]
DATA = pd.DataFrame({"name": [f"[b]{i}" for i in range(600)], "rain": U[:, 0], "flow": U[:, 1]})
DATA.loc[3, "rain"] = DATA.loc[4, "name"] = None
PAIR = DATA[["rain", "flow"]].dropna()


@pytest.fixture
def run(tmp_path):
    def run(*options, data=DATA):
        data.to_csv(tmp_path / "data.csv", index=False)
        arguments = ["fit", str(tmp_path / "data.csv"), *map(str, options)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run


def test_help_imports_nothing_heavy():
    code = """if True:
        import sys
        from copula_mmd.cli import app
        app(["--help"], standalone_mode=False)
        print({"numpy", "pandas", "matplotlib", "snakemake"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("set()\n")


def test_by_default_it_chooses_a_family_and_shows_its_fits_and_the_suspects(run):
    text = run().stdout
    assert "599 rows of rain, flow (1 left out" in text
    best = cm.select(PAIR, ignore_suspects=True).best
    assert best.copula.tail_dependence[1] > 0.5  # As Gumbel's copula has.
    assert f"The {best.result.model.name} copula" in text
    for method in ("mmd", "cml"):
        fit = cm.fit(PAIR, best.family, rotation=best.rotation, method=method)
        assert "{:.3f} to {:.3f}".format(*fit.confidence_interval()) in text
    assert all(f"{i + 2} ([b]{i})" in text for i in range(10, 16))


def test_json_has_the_chosen_method_on_top_and_loads_as_a_fit(run):
    options = "--column flow --column rain --family Joe --rotation 180 --method cml --json"
    text = run(*options.split()).stdout
    found, fit = json.loads(text), cm.fit(PAIR[["flow", "rain"]], "joe", rotation=180, method="cml")
    assert (found["tau"], found["n"], found["omitted"]) == (pytest.approx(fit.tau), 599, 1)
    assert list(found["methods"]) == ["reweighted", "mmd", "cml", "itau"]
    assert cm.Fit.from_json(text).columns == ("flow", "rain")


def test_json_lists_the_suspects_and_the_fits_without_them(run):
    found = json.loads(run("--json").stdout)
    assert sorted(row["row"] for row in found["suspects"]) == list(range(11, 17))
    assert found["selection"][0]["family"] == found["family"]
    assert sorted(row for group in found["outliers"] for row in group["rows"]) == list(
        range(11, 17)
    )
    assert found["method"] == "reweighted"
    del found["methods"]["reweighted"]  # It has left them out already.
    for method, shown in found["methods"].items():
        inliers, rotation = PAIR.drop(range(10, 16)), found["rotation"]
        clean = cm.fit(inliers, found["family"], rotation=rotation, method=method)
        assert shown["tau_without_suspects"] == pytest.approx(clean.tau)


def test_options_reach_the_library(run):
    options = "--family frank --scale uniform --gamma 0.3 --interval bootstrap --level 0.8 "
    found = json.loads(
        run(*(options + "--resamples 19 --seed 4 --test --no-rank --json").split()).stdout
    )
    fit = cm.fit(PAIR, "frank", scale="uniform", gamma=0.3, rank=False)
    ends = fit.confidence_interval(0.8, method="bootstrap", resamples=19, rng=4)
    assert (found["methods"]["mmd"]["interval"]["low"], found["tau"]) == (ends.low, fit.tau)
    assert found["goodness_of_fit"]["p_value"] == fit.goodness_of_fit(resamples=19, rng=4).p_value


def test_more_columns_give_a_row_a_pair(run):
    data = pd.DataFrame(cm.Gaussian(0.8, d=3).rvs(200, rng=0), columns=list("abc"))
    data.loc[:9, ["a", "c"]] = 0, 1
    text = run("--family", "gaussian", "--interval", "none", data=data).stdout
    assert f"{cm.fit(data, 'gaussian').tau[1, 2]:.3f}" in text.split("tau of b, c")[1].split()[0]
    assert "a = 0, c = 1" in text


def test_boundaries_and_missing_densities_are_explained(run):
    text = run("--family", "marshall-olkin", data=PAIR * [1, -1]).stdout
    assert "Use rotation=" in text
    assert "mmd, itau: The estimate is independence" in text
    assert "cml need a density" in text


def test_a_poor_fit_is_not_blamed_on_outliers(run):
    lower_tail = pd.DataFrame(cm.Clayton(5).rvs(2000, rng=0), columns=["rain", "flow"])
    assert "Suspect rows: 0 of" in run("--family", "gaussian", data=lower_tail).stdout


def test_ties_are_intervals_unless_average_ranks_are_asked_for(run):
    tied = (PAIR * 2).round()
    assert "Tied values count as intervals" in run("--family", "gaussian", data=tied).stdout
    options = "--family", "gaussian", "--method", "itau", "--ties", "average", "--json"
    saved = json.loads(run(*options, data=tied).stdout)
    assert saved["tau"] == pytest.approx(tied.corr("kendall").iloc[0, 1])


def test_every_parameter_is_shown_with_its_interval(run):
    methods = json.loads(run("--family", "bb1", "--json").stdout)["methods"]
    assert list(methods) == ["reweighted", "mmd", "cml"]
    expected = cm.fit(PAIR, "bb1").confidence_interval(parameter="delta")
    found = methods["reweighted"]["parameter_intervals"]["delta"]
    assert (found["low"], found["high"]) == pytest.approx(expected)
    assert f"{expected.low:.3f} to {expected.high:.3f}" in run("--family", "bb1").stdout


def test_the_plot_is_written(run, tmp_path):
    run("--family", "gaussian", "--scale", "uniform", "--plot", tmp_path / "fit.pdf")
    assert (tmp_path / "fit.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("options", "data", "message"),
    [
        ("--family gumble", DATA, "Did you mean 'gumbel'"),
        ("--rotation 90", DATA, "needs --family"),
        ("--family nonparametric --gamma 0.5", DATA, "--gamma is the MMD"),
        ("--level 95", DATA, "--level must be"),
        ("--plot fit.txt", DATA, "ends in .pdf"),
        ("--plot absent/fit.png", DATA, "no folder 'absent'"),
        ("--family marshall-olkin --method cml", DATA, "needs a density"),
        ("--json", DATA.assign(flow=np.inf), "'flow' has an infinite value in line 2"),
        ("--json", DATA.assign(flow=2), "'flow' is constant"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_one_line_on_stderr(run, options, data, message):
    result = run(*options.split(), data=data)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert message in result.stderr


def test_a_missing_file_is_named(tmp_path):
    result = CliRunner().invoke(app, ["fit", str(tmp_path / "absent.csv")])
    assert result.exit_code == 1
    assert "absent.csv" in result.stderr


def test_progress_is_silent_until_the_work_has_lasted(monkeypatch):
    lines = queue.Queue()
    monkeypatch.setattr(terminal.typer, "echo", lambda line, err: lines.put((line, err)))
    monkeypatch.setattr(terminal, "QUIET_SECONDS", 3600)
    terminal.Progress().close()
    assert lines.empty()
    monkeypatch.setattr(terminal, "QUIET_SECONDS", 0)
    with closing(terminal.Progress()):
        assert lines.get(timeout=60) == ("Starting ...", True)


def test_the_time_left_follows_the_pace_so_far():
    with closing(terminal.Progress()) as shown:
        count = shown.step("Testing")
        assert shown.line(elapsed=600) == "Testing ..."
        count(30, 60)
        assert shown.line(elapsed=600) == "Testing, 30 of 60: about 10 minutes left"
        assert shown.line(elapsed=1200) == "Testing, 30 of 60: about 20 minutes left"
        count(30, 120)  # A vine learns its total as it grows.
        assert shown.line(elapsed=600) == "Testing, 30 of 120: about 30 minutes left"


@pytest.mark.parametrize(("level", "method"), [(0.95, "asymptotic"), (0.8, "bootstrap")])
def test_json_loads_with_its_intervals_and_standard_error(run, level, method):
    options = f"--family gumbel --method itau --level {level} --interval {method} --resamples 19"
    loaded = cm.Fit.from_json(run(*options.split(), "--json").stdout)
    fit = cm.fit(PAIR, "gumbel", method="itau")
    asked = fit.confidence_interval(level, method=method, resamples=19)
    assert loaded.confidence_interval(level, method=method) == pytest.approx(asked)
    assert loaded.confidence_interval() == pytest.approx(fit.confidence_interval())
    assert loaded.standard_error == pytest.approx(fit.standard_error)


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_the_plot_never_overwrites_the_data(tmp_path, link):
    DATA.to_csv(file := tmp_path / "data.svg", index=False)
    before, plot = file.read_bytes(), tmp_path / ".." / tmp_path.name / "data.svg"
    if link:
        link(file, plot := tmp_path / "other.png")
    result = CliRunner().invoke(app, ["fit", str(file), "--plot", str(plot)])
    assert (result.exit_code, file.read_bytes()) == (1, before)
    assert "would overwrite" in result.stderr


def test_a_name_that_the_output_cannot_encode_is_escaped(tmp_path):
    PAIR.set_axis(["Δp", "débit"], axis=1).to_csv(file := tmp_path / "data.csv", index=False)
    result = CliRunner(charset="cp1252").invoke(app, ["fit", str(file), "--family", "gumbel"])
    assert result.exit_code == 0
    assert r"599 rows of \u0394p, débit" in result.stdout


@pytest.fixture
def grouped():
    """Rows 1 to 40 are a loose group, and rows 41 to 50 have a code."""
    z = stats.norm.ppf(cm.Gumbel(2).rvs(500, rng=0))
    z[:40], z[40:50, 1] = np.random.default_rng(1).normal([2.5, -1], 0.5, (40, 2)), -999
    return pd.DataFrame(z, columns=["a", "b"])


def test_it_says_what_was_left_out_and_kept_and_how_to_change_that(run, grouped, tmp_path):
    files = "--report", str(tmp_path / "r.html"), "--scores", str(tmp_path / "s.csv")
    text = " ".join(run("--family", "gumbel", *files, data=grouped).stdout.split())
    line = "10 rows set aside as errors; 1 group kept. To change that, --set-aside groups"
    assert line in text
    assert line in (tmp_path / "r.html").read_text()
    assert pd.read_csv(tmp_path / "s.csv").reason[:40].str.startswith("kept: ").mean() > 0.8


@pytest.mark.parametrize(
    ("option", "rule"), [("Groups", "groups"), ("nothing", "nothing"), ("1-50, 51", range(50))]
)
def test_set_aside_is_that_of_the_library(run, grouped, option, rule):
    found = json.loads(
        run("--family", "gumbel", "--set-aside", option, "--json", data=grouped).stdout
    )
    fit = cm.fit(grouped, "gumbel", set_aside=rule)
    assert found["tau"] == pytest.approx(fit.tau)
    assert {x["row"] - 1 for x in found["suspects"]} == set(fit.suspects)
    assert [x["tau_without"] for x in found["groups"]] == pytest.approx(
        [x.tau_without for x in fit.groups]
    )


def test_missing_cells_and_a_curve_reach_every_output(run, tmp_path):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(300, 3)), columns=list("abc"))
    data["b"] = data.a**2 + 0.3 * data.b
    data = data.mask(rng.random(data.shape) < 0.1)
    data.loc[:5, "c"] = -999
    for columns, family in [("ab", "nonparametric"), ("abc", "vine")]:
        files = {"--report": "r.html", "--plot": "p.png", "--joint": "j.json"}
        options = [x for option, name in files.items() for x in (option, str(tmp_path / name))]
        text = run(*options, "--json", data=data[list(columns)]).stdout
        fit = cm.Fit.from_json(text)
        assert (fit.family, fit.n) == (family, (data[list(columns)].count(axis=1) > 1).sum())
        assert "nonparametric" in (tmp_path / "r.html").read_text()
        assert cm.Joint.from_json((tmp_path / "j.json").read_text()).rvs(5).notna().all(axis=None)
