"""The study's manual, in config/, is true."""

import doctest
import re
from pathlib import Path

import pytest

from copula_mmd.study.spec.grids import DataBlock, EstimatorEntry
from copula_mmd.study.spec.scenario import Scenario, Settings


def page(name):
    return (Path(__file__).parents[3] / "config" / name).read_text("utf-8")


def blocks(language, name):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


def test_the_walk_through_runs_as_shown_and_replays(folder, monkeypatch):
    folder.write("config/config.yaml", page("config.yaml"))
    first, *additions = blocks("yaml", "README.md")
    plan = folder.run(first)
    assert f"{len(plan.cells)} cells and {plan.fits:,} fits" in page("README.md")

    monkeypatch.chdir(folder.root)
    (reading,) = blocks("pycon", "README.md")
    example = doctest.DocTestParser().get_doctest(
        reading.replace("results/outliers/", "results/s/"), {}, "README.md", None, 0
    )
    result = doctest.DocTestRunner().run(example)
    assert result.attempted > result.failed == 0

    folder.write("plugins/blomqvist.py", *blocks("python", "README.md"))
    folder.run("".join([first, *additions]), replicates=18)
    exec(blocks("python", "functions.md")[-1].replace('"outliers"', '"s"'), names := {})
    cell = "n == 200 and contamination == 'top-left' and epsilon == 0.05"
    fits = folder.table("estimates").query(f"{cell} and estimator == 'Blomqvist'")
    assert names["replicate"].fit("Blomqvist")["tau_hat"] == fits.tau_hat.iloc[17]


def keys_of_tables(name, heading):
    """The keys in the first column of the tables under a heading."""
    section = page(name).split(f"# {heading}\n")[1].split("\n#")[0]
    tables = re.findall(
        r"^\| (?:key|axis|other key|setting) \|.*?\n\n", section + "\n", re.S | re.M
    )
    firsts = re.findall(r"^\|(.*?)\|", "".join(tables), re.M)
    return set(re.findall(r"`(\w+)`", "".join(firsts)))


@pytest.mark.parametrize(
    ("model", "heading"),
    [(Scenario, "Keys"), (DataBlock, "`data`"), (EstimatorEntry, "`estimators`")],
)
def test_each_key_has_a_row_and_each_row_a_key(model, heading):
    told_beside_another = {"alpha", "criterion", "level", "resamples"}
    assert (
        keys_of_tables("scenarios.md", heading) == model.model_fields.keys() - told_beside_another
    )


def test_the_settings_are_listed():
    assert keys_of_tables("running.md", "Settings") == Settings.model_fields.keys()
