"""config/README.md is true."""

import re
from pathlib import Path

import pytest

from copula_mmd.study.spec.grids import DataBlock, EstimatorEntry
from copula_mmd.study.spec.scenario import Scenario, Settings

MANUAL = (Path(__file__).parents[3] / "config/README.md").read_text("utf-8")
FUNCTIONS = (Path(__file__).parents[3] / "config/functions.md").read_text("utf-8")


def test_the_worked_example_runs_and_replays(folder, monkeypatch):
    plugin, scenario = re.findall(r"```(?:python|yaml)\n(.*?)```", MANUAL, re.DOTALL)[:2]
    (replaying,) = re.findall(r"```python\n(from copula_mmd.study.*?)```", FUNCTIONS, re.DOTALL)
    folder.write("plugins/blomqvist.py", plugin)
    plan = folder.plan(scenario)
    assert f"{len(plan.cells)} cells and {plan.fits:,} fits" in MANUAL
    folder.run(replicates=18)

    monkeypatch.chdir(folder.root)
    exec(replaying.replace('"median"', '"s"'), names := {})
    cell = "n == 200 and contamination == 'top-left' and epsilon == 0.05"
    fits = folder.table("estimates").query(f"{cell} and estimator == 'Blomqvist'")
    assert names["replicate"].fit("Blomqvist")["tau_hat"] == fits.tau_hat.iloc[17]


def keys_of_tables(heading):
    """The keys in the first column of the tables under a heading."""
    section = MANUAL.split(f"# {heading}\n")[1].split("\n#")[0]
    tables = re.findall(r"^\| (?:key|axis|other key) \|.*?\n\n", section + "\n", re.S | re.M)
    firsts = re.findall(r"^\|(.*?)\|", "".join(tables), re.M)
    return set(re.findall(r"`(\w+)`", "".join(firsts)))


@pytest.mark.parametrize(
    ("model", "heading"),
    [(Scenario, "Keys"), (DataBlock, "`data`"), (EstimatorEntry, "`estimators`")],
)
def test_each_key_has_a_row_and_each_row_a_key(model, heading):
    told_beside_another = {"alpha", "criterion", "level", "resamples"}
    assert keys_of_tables(heading) == model.model_fields.keys() - told_beside_another


def test_the_settings_are_listed():
    (sentence,) = re.findall(r"^\[config.yaml\].*", MANUAL, re.M)
    assert set(re.findall(r"`(\w+)`", sentence)) == Settings.model_fields.keys()
