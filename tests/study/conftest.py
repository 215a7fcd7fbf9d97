import textwrap

import pandas as pd
import pytest

from copula_mmd.study.__main__ import run
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.plan.load import load_study
from copula_mmd.study.plan.store import Store


class Folder:
    """A study with one scenario, whose jobs run in this process."""

    def __init__(self, root):
        self.root = root
        self.write("config/config.yaml", "seed: 1")

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        is_text = isinstance(content, str)
        path.write_bytes(textwrap.dedent(content).lstrip().encode() if is_text else content)

    def plan(self, scenario=None, **settings):
        if scenario is not None:
            self.write("config/scenarios/s.yaml", scenario)
        return load_study(self.root, settings).plans["s"]

    def run(self, scenario=None, **settings):
        """Every job, whatever is at hand."""
        return self._run(self.plan(scenario, **settings))

    def resume(self, scenario=None, **settings):
        """As the workflow runs it. Returns the number of fits that it took."""
        plan = self.plan(scenario, **settings)
        store = Store(self.root, plan.seed)
        plan = self._run(plan.resumed(store.usable, store.next_generation))
        return sum(job.fits for job in plan.fittings.values())

    def _run(self, plan):
        for step, keys in (("simulate", plan.simulations), ("fit", plan.fittings)):
            for key in keys:
                run(step, plan, key, self.root)
        run("aggregate", plan, plan.fingerprint, self.root)
        return plan

    def table(self, name):
        table = pd.read_parquet(self.root / getattr(Paths("s"), name))
        return table.astype(dict.fromkeys(table.select_dtypes("category"), object))

    def data(self, plan):
        paths = (self.root / Paths("s").data(key) for key in plan.simulations)
        return pd.concat(map(pd.read_parquet, paths), ignore_index=True)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture(scope="session")
def new_folder(tmp_path_factory):
    return lambda: Folder(tmp_path_factory.mktemp("study"))
