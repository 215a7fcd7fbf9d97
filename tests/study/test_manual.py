"""config/README.md is true."""

import re
from pathlib import Path

import pytest

from copula_mmd.study.scenario import Block, Entry, Scenario, Settings

MANUAL = (Path(__file__).parents[2] / "config/README.md").read_text("utf-8")


def test_the_worked_example_runs_and_replays(folder, monkeypatch):
    plugin, scenario, replaying = re.findall(r"```(?:python|yaml)\n(.*?)```", MANUAL, re.DOTALL)
    folder.write("plugins/blomqvist.py", plugin)
    plan = folder.plan(scenario)
    assert f"{len(plan.grid)} cells and {plan.fits:,} fits" in MANUAL
    folder.run(replicates=18)

    monkeypatch.chdir(folder.root)
    exec(replaying.replace('"median"', '"s"'), names := {})
    cell = "n == 200 and contamination == 'top-left' and epsilon == 0.05"
    fits = folder.table("estimates").query(f"{cell} and estimator == 'Blomqvist'")
    assert names["replicate"].fit("Blomqvist")["tau_hat"] == fits.tau_hat.iloc[17]


@pytest.mark.parametrize("model", [Scenario, Block, Entry, Settings])
def test_every_key_is_described(model):
    assert [key for key in model.model_fields if f"`{key}`" not in MANUAL] == []
