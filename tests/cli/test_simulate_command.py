"""`fit --joint` saves a model, and `simulate` draws from it."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import copula_mmd as cm
from copula_mmd.cli import app, simulate_command

RELEASED = Path(__file__).parents[1] / "released" / "fits"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulate")
    x = -100 * np.log1p(-cm.Gumbel(2).rvs(300, rng=0))
    pd.DataFrame(x, columns=["peak", "=volume, m³"]).to_csv(folder / "x.csv", index=False)
    saved = folder / "model.json"
    assert run("fit", folder / "x.csv", "--family", "gumbel", "--joint", saved).exit_code == 0
    return saved


def test_the_command_draws_what_the_library_does(model, tmp_path):
    joint = cm.Joint.from_json(model.read_bytes())
    assert joint.quantile("peak", 0.5) == pytest.approx(69, rel=0.2)
    for option, given in [("250", 250), ("250..", (250, None)), ("..2.5e1", (None, 25))]:
        printed = run("simulate", model, "-n", 20, "--seed", 3, "--given", f"peak={option}").stdout
        expected = joint.rvs(20, rng=3, given={"peak": given})
        assert pd.read_csv(io.StringIO(printed)).to_numpy() == pytest.approx(expected.to_numpy())
    assert printed.startswith('peak,"\'=volume, m³"\n')
    run("simulate", model, "-o", tmp_path / "x.parquet", "--given", "=volume, m³=50")
    expected = joint.rvs(1000, rng=0, given={"=volume, m³": 50})
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "x.parquet"), expected)


@pytest.mark.parametrize("file", ["clayton-90-cml.json", "command.json", "student-d3-cml.json"])
def test_a_saved_fit_gives_uniforms(file):
    result = run("simulate", RELEASED / file, "-n", 2000)
    u = pd.read_csv(io.StringIO(result.stdout))
    copula = cm.Fit.from_json((RELEASED / file).read_bytes()).copula
    assert u.to_numpy() == pytest.approx(copula.rvs(2000, rng=0))
    assert "uniforms" in result.stderr


def test_no_file_is_replaced_unasked(model):
    data = model.with_name("x.csv")
    before = data.read_bytes()
    assert "--force" in run("simulate", model, "-o", data).stderr
    assert "would overwrite" in run("fit", data, "--joint", data).stderr
    assert data.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--given", "peak"], "NAME=VALUE"),
        (["--given", "peak=1,5"], "not a number"),
        (["--given", "depth=1"], "no column 'depth'"),
        (["--given", "peak=-1"], "cannot be -1"),
        (["--given", "peak=1", "--given", "peak=2"], "twice"),
        (["-n", "-1"], "sample size"),
        (["-o", "x.xlsx"], ".csv or .parquet"),
    ],
)
def test_a_bad_option_names_its_cause(model, options, message):
    result = run("simulate", model, *options)
    assert result.exit_code == 1
    assert message in result.stderr


def test_a_file_that_is_no_model_is_refused(model):
    assert "is not a model" in run("simulate", model.with_name("x.csv")).stderr
    assert "No such file" in run("simulate", model.with_name("none.json")).stderr


def test_rows_drawn_in_parts_are_one_table_without_repeats(model, monkeypatch):
    monkeypatch.setattr(simulate_command, "_ROWS_AT_ONCE", 7)
    table = pd.read_csv(io.StringIO(run("simulate", model, "-n", 20).stdout))
    assert (len(table), table.peak.nunique(), table.peak.dtype) == (20, 20, float)
    assert run("simulate", model, "-n", 0).stdout.count("\n") == 1
