"""A scenario measures the rule that users get."""

import shutil

import numpy as np
import pytest

import copula_mmd as cm
from copula_mmd.study.files import fingerprint
from copula_mmd.study.replay import replay

DATA = "{family: clayton, tau: 0.5, n: 300, contamination: code, epsilon: 0.1%s}"


@pytest.mark.parametrize("more", ["", ", d: 3", ", levels: 4"])
def test_the_reweighted_choice_is_that_of_fit(folder, more):
    folder.plan(f"{{data: {DATA % more}, estimators: {{method: reweighted, family: auto}}}}")
    replicate = replay("s", 0, root=folder.root)
    found, fit = replicate.fit("auto reweighted"), cm.fit(replicate.x, serial=False)
    assert found["selected_family"].partition("@")[0] == fit.family
    taus = np.asarray(fit.tau)[np.triu_indices(3, 1)] if "d: 3" in more else fit.tau
    assert found["tau_hat"] == pytest.approx(np.mean(taus))


def test_a_choice_without_a_method_is_by_mmd(folder):
    plan = folder.plan(
        f"{{data: {DATA % ''}, estimators: [family: auto, {{method: cml, family: auto}}]}}"
    )
    assert {(x.method, x.criterion) for x in plan.procedures} == {("mmd", "mmd"), ("cml", "aic")}


def test_the_share_of_suspects_is_that_of_fit(folder):
    entry = "{method: [reweighted, oracle], measure: suspects}"
    folder.plan(f"{{data: {DATA % ''}, estimators: {entry}}}")
    replicate = replay("s", 0, root=folder.root)
    share = replicate.fit("reweighted")["suspect_share"]
    assert share == len(cm.fit(replicate.x, "clayton", serial=False).suspects) / 300
    assert share == pytest.approx(0.1, abs=0.02)
    assert replicate.fit("oracle")["suspect_share"] < 0.02


@pytest.mark.parametrize(
    ("module", "refitted"), [("outliers/clusters.py", 2), ("api/fitting.py", 1)]
)
def test_an_edit_refits_what_it_can_change(folder, tmp_path, monkeypatch, module, refitted):
    package = tmp_path / "package"
    shutil.copytree(fingerprint.PACKAGE, package, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(fingerprint, "PACKAGE", package)
    monkeypatch.setattr(fingerprint, "_modules", fingerprint._modules.__wrapped__)  # Never cached.

    def keys():
        entries = ("{method: reweighted}", "{method: reweighted, family: auto}")
        plans = (folder.plan(f"{{data: {DATA % ''}, estimators: {x}}}") for x in entries)
        return {frozenset(plan.fittings) for plan in plans}

    before = keys()
    assert (package / module).exists()
    with (package / module).open("a") as file:
        file.write("# An edit.\n")
    assert len(keys() - before) == refitted


def test_the_hashes_name_only_folders_that_exist():
    listed = {*fingerprint._NO_MATHEMATICS, *fingerprint._FITTING} - {"template/"}
    assert [x for x in listed if fingerprint.source_hash(x) == fingerprint.digest()] == []
