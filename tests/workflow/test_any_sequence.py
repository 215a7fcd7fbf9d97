"""After any sequence of edits, quick looks, flags, renames and kills, a plain run gives the results
of a fresh one. On the way no stored fit changes, and none is made again unless it is forced.

SEQUENCES=20 STEPS=25 pytest tests/workflow/test_any_sequence.py runs the long version.
"""

import json
import os
import random
import shutil
import signal
import time
from collections import Counter

import pandas as pd
import pyarrow.parquet as pq
import pytest

SEQUENCES, STEPS = int(os.environ.get("SEQUENCES", 1)), int(os.environ.get("STEPS", 9))
PLUGIN = """
import os

def estimate(x):
    import helper
    with open(os.environ["CALLS"], "a") as calls:
        print(helper.SCALE, x[0, 0].hex(), file=calls)
    return helper.SCALE * x[0, 0]
"""
ESTIMATORS = [{"method": "itau"}, {"method": "cml"}, {"function": "own.py:estimate"}]
FLAGS = [
    *(["-n"], ["-n", "--config", "replicates=7"], ["--summary"], ["--notemp"], ["--force"]),
    *(["--keep-going"], ["--delete-all-output"], ["--forcerun", "aggregate"], ["--until", "fit"]),
    *(["--touch"], ["--touch", "--forceall"], ["--forceall"], ["--forcerun", "fit"]),
    *(["--rerun-triggers", "mtime"], ["--config", "job_seconds=0.003"], ["--config", "seed=2"]),
]


class User:
    """Does random things to a study, and checks the store after each command."""

    def __init__(self, study, seed, folder):
        self.study, self.rng, self.folder = study, random.Random(seed), folder
        self.finished_calls = set()
        shutil.rmtree(study.root / "config/scenarios")
        study.write("own.py", PLUGIN)
        self.edit_helper()
        self.write_scenario("a")

    def scenario_file(self):
        return self.rng.choice(sorted(self.study.root.glob("config/scenarios/*")))

    def target(self):
        own = f"results/{self.scenario_file().stem}/summary.parquet"
        return self.rng.choice([own, own, "results/summary.parquet", "all"])

    def write_scenario(self, name):
        """From so few choices, edits often undo each other, and scenarios share cells."""
        taus = self.rng.sample([0.2, 0.5], self.rng.randint(1, 2))
        scenario = {
            "replicates": self.rng.choice([3, 5]),
            "data": {"family": "frank", "tau": taus, "n": 20},
            "estimators": self.rng.sample(ESTIMATORS, self.rng.randint(2, 3)),
            "figures": {"error": {"x": "tau", "y": self.rng.choice(["bias", "rmse"])}},
        }
        self.study.write(f"config/scenarios/{name}.yaml", json.dumps(scenario))

    def edit_scenario(self):
        names = [path.stem for path in sorted(self.study.root.glob("config/scenarios/*"))]
        self.write_scenario(self.rng.choice(names if len(names) > 1 else [*names, "b"]))

    def edit_helper(self):
        self.study.write("helper.py", f"SCALE = {self.rng.choice([0.25, 0.5])}")

    def rename(self):
        path = self.scenario_file()
        path.rename(path.with_stem(self.rng.choice("abc")))

    def copy(self):
        self.study = self.study.visible_copy(self.folder / f"copy-{self.rng.random()}")

    def forget(self):
        shutil.rmtree(self.study.root / ".snakemake", ignore_errors=True)

    def look_quickly(self):
        self.command(self.target(), "--config", f"replicates={self.rng.choice([2, 4, 6])}")

    def use_flags(self):
        self.command(self.target(), *self.rng.choice(FLAGS))

    def kill(self):
        flags = self.rng.choice([[], [], ["--forceall"]])
        self.command(self.target(), *flags, ending=self.rng.choice([signal.SIGKILL, signal.SIGINT]))

    def command(self, *arguments, ending=None):
        print("snakemake", *arguments, ending or "")
        calls, before = self.folder / "calls.txt", self.study.store()
        calls.write_text("")
        if ending:
            self.interrupt(arguments, ending, CALLS=str(calls))
        else:
            self.study.run(*arguments, CALLS=str(calls))
        after, made = self.study.store(), calls.read_text().splitlines()
        assert before.items() <= after.items()

        is_forced = "--forceall" in arguments or arguments[-2:] == ("--forcerun", "fit")
        new = Counter(self.fits_in(after.keys() - before.keys()))
        assert set(new.values()) <= {1}
        assert len(made) == len(set(made))
        if not is_forced:
            assert new.keys().isdisjoint(self.fits_in(before))
            assert self.finished_calls.isdisjoint(made)
        if not ending:
            self.finished_calls.update(made)

    def interrupt(self, arguments, ending, **variables):
        jobs, delay = self.rng.randint(1, 4), self.rng.random()
        process = self.study.start(*arguments, "--cores", "2", "--printshellcmds", **variables)
        for line in process.stdout:
            if not (jobs := jobs - line.startswith(("localrule", "rule"))):
                time.sleep(delay)
                os.killpg(process.pid, ending)
                break
        process.communicate()
        if ending == signal.SIGKILL:
            self.study.run("--unlock")

    def fits_in(self, names):
        for name in names:
            footer = pq.read_metadata(self.study.root / "results/fits" / name).metadata
            listed = json.loads(footer[b"copula_mmd_contents"])
            for cell, start, stop, some in listed["spans"]:
                for procedure in listed["procedures"][some]:
                    yield from ((listed["seed"], cell, procedure, i) for i in range(start, stop))


@pytest.mark.parametrize("seed", range(SEQUENCES))
def test_a_plain_run_then_gives_the_results_of_a_fresh_one(fresh, seed, tmp_path):
    user = User(fresh, seed, tmp_path)
    edits = [User.edit_scenario, User.edit_scenario, User.edit_helper, User.rename]
    commands = [User.look_quickly, User.use_flags, User.use_flags, User.kill]
    deck = [*edits, *commands, User.copy, User.forget]
    user.command("results/a/summary.parquet")
    for step in user.rng.sample(deck, STEPS, counts=[1 + STEPS // len(deck)] * len(deck)):
        print(step.__name__)
        step(user)
    user.command()
    assert user.study.run() == {}

    new = user.study.visible_copy(tmp_path / "fresh")
    shutil.rmtree(new.root / "results")
    new.run(CALLS=os.devnull)
    for path in new.root.glob("results/**/*.*"):
        name = path.relative_to(new.root)
        if "fits" in name.parts or path.is_dir():
            continue
        if path.suffix == ".parquet":
            ours, theirs = map(pd.read_parquet, (user.study.root / name, path))
            pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
        else:
            assert (user.study.root / name).read_bytes() == path.read_bytes(), name
