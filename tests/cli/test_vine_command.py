"""The command on data that call for a vine."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri
from typer.testing import CliRunner

import copula_mmd as cm
from copula_mmd.cli import app

TRUTH = cm.Vine([[(0, 1, (), cm.Clayton(3)), (1, 2, (), cm.Gumbel(2.5))]])
DATA = pd.DataFrame(10 + ndtri(TRUTH.rvs(400, rng=0)), columns=["rain", "flow", "<b>$x"])
DATA.iloc[:20, 0] = -999
QUICK = "--family", "vine", "--method", "itau"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*options, data=DATA):
        data.to_csv("data.csv", index=False)
        return CliRunner().invoke(app, ["fit", "data.csv", *options], catch_exceptions=False)

    return run


def test_it_chooses_as_the_library_does_and_writes_every_file(run):
    files = "--report report.html --plot trees.pdf --scores rows.csv --joint joint.json"
    printed = run("--json", "--test", "--resamples", "19", *files.split()).stdout
    found, fit = json.loads(printed), cm.fit(DATA)
    assert found["family"] == fit.family == "vine"
    assert cm.Fit.from_json(printed).parameters == pytest.approx(fit.parameters)
    assert found["tau"] == pytest.approx(np.asarray(fit.tau))
    assert found["vine_trial"]["gain"] > 2 * found["vine_trial"]["error"]
    assert found["goodness_of_fit"]["family"] == found["selection"][0]["family"]
    (spoilt,) = (pair for pair in found["first_tree"] if pair["columns"] == ["rain", "flow"])
    oracle, ends = cm.fit(DATA.iloc[20:, :2], "clayton", method="cml").tau, spoilt["interval"]
    assert spoilt["tau"]["cml"] < ends["low"] < oracle < ends["high"]

    page = Path("report.html").read_text("utf-8")
    assert "A vine beats" in page
    assert "20 rows with rain = -999" in page
    assert "<b>" not in page
    assert Path("trees.pdf").read_bytes().startswith(b"%PDF")
    assert pd.read_csv("rows.csv").fit_weight.to_numpy() == pytest.approx(fit.weights, abs=1e-4)
    drawn = CliRunner().invoke(app, ["simulate", "joint.json", "--given", "<b>$x=12"]).stdout
    rain = pd.read_csv(io.StringIO(drawn)).rain
    assert rain.median() == pytest.approx(fit.joint().quantile("rain", 0.5, given={2: 12}), abs=0.1)
    assert rain.min() > 5


def test_weights_reach_the_vine_and_its_pairs_have_their_own_intervals(run):
    weights = np.random.default_rng(0).integers(1, 4, 400)
    text = run(*QUICK, "--weights", "w", data=DATA.assign(w=weights)).stdout
    fit = cm.fit(DATA, "vine", method="itau", weights=weights)
    edge = fit.pair(1, 2)
    options = {"method": "itau", "weights": weights, "rotation": edge.rotation}
    pair = cm.fit(DATA.iloc[:, 1:], type(edge), **options)
    assert "{:.3f}  {:.3f} to {:.3f}".format(pair.tau, *pair.confidence_interval()) in text
    assert re.search(rf"rain, <b>\$x +{fit.tau[0, 2]:.3f}\n", text)


def test_only_a_bootstrap_gives_every_pair_an_interval(run):
    text = run(*QUICK, "--interval", "bootstrap", "--resamples", "19", "--level", "0.8").stdout
    low, high = cm.fit(DATA, "vine", method="itau").confidence_interval(0.8, resamples=19)
    assert f"{low[0, 2]:.3f} to {high[0, 2]:.3f}" in text


def test_many_columns_fit_two_screens(run):
    chain = cm.Vine([[(j, j + 1, (), cm.Frank(3)) for j in range(17)]])
    text = run(*QUICK, data=pd.DataFrame(chain.rvs(150, rng=0)).add_prefix("x")).stdout
    assert len(text.splitlines()) < 80
    assert max(map(len, text.splitlines())) <= 88
    assert "These are the strongest of" in text


@pytest.mark.parametrize("option", ["--test", "--rotation=90", "--method=joint-mmd"])
def test_what_a_vine_cannot_do_is_refused_before_the_file_is_read(option):
    result = CliRunner().invoke(app, ["fit", "absent.csv", "--family", "vine", option])
    assert result.exit_code == 1
    assert option.split("=")[0].strip("-") in result.stderr
