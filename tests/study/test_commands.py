import pickle
import subprocess
import sys

from typer.testing import CliRunner

from copula_mmd.cli import app
from copula_mmd.study.plan.load import load_study
from copula_mmd.study.replay import replay

SCENARIO = """
data: {family: [frank, marshall-olkin], tau: [0.1, 0.2, 0.3], n: 50}
estimators: [method: [cml, itau]]
"""


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_plan_counts_cells_fits_and_jobs_and_writes_nothing(folder):
    folder.write("config/scenarios/mine.yaml", SCENARIO)
    words = invoke("plan", folder.root, "--replicates", 1000).output.split()
    assert words[words.index("mine") :][:5] == ["mine", "6", "1,000", "9,000", "3"]
    assert [path.name for path in folder.root.iterdir()] == ["config"]


def test_plan_reports_the_mistakes_of_every_file(folder):
    folder.write("config/scenarios/a.yaml", SCENARIO.replace("frank", "frnk"))
    folder.write("config/scenarios/b.yaml", SCENARIO.replace("50", "'[bold]50'"))
    result = invoke("plan", folder.root)
    assert result.exit_code == 1
    assert "a.yaml, line 1" in result.output
    assert "b.yaml, line 1: data.n = [bold]50" in result.output


def test_init_never_overwrites(folder):
    result = invoke("init", folder.root)
    assert result.exit_code == 1
    assert "already has config" in result.output
    assert not (folder.root / "Snakefile").exists()


def test_the_starter_runs_with_one_example_of_each_plugin(tmp_path):
    assert invoke("init", tmp_path, "--starter").exit_code == 0
    study = load_study(tmp_path, {"replicates": 2})
    names = {plugin.name for plan in study.plans.values() for plugin in plan.plugins}
    assert names == {"estimate", "spoil", "FGM", "draw"}
    for name, plan in study.plans.items():
        again = replay(name, 0, root=tmp_path, cell=list(plan.cells)[-1].label)
        assert all(abs(again.fit(label)["tau_error"]) < 0.3 for label in again.estimators)


def test_a_job_that_draws_or_fits_does_without_the_heavy_imports(folder):
    (folder.root / "plan.pickle").write_bytes(pickle.dumps(folder.plan(SCENARIO, replicates=2)))
    code = """if True:
        import pickle, sys
        from pathlib import Path
        from copula_mmd.study.__main__ import run
        plan = pickle.loads(Path("plan.pickle").read_bytes())
        run("simulate", plan, *plan.simulations, Path())
        run("fit", plan, *plan.fittings, Path())
        print(*sys.modules)
    """
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=folder.root, text=True)
    heavy = {"pandas", "matplotlib", "pydantic", "scipy.stats", "snakemake"}
    assert heavy.isdisjoint(loaded.split())
