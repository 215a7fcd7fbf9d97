"""Scenario files as people write them, rightly and wrongly."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from copula_mmd.errors import InputError
from copula_mmd.study.spec.scenario import json_schema

CONFIG = Path(__file__).parents[3] / "config"
CLEAN = """\
aim: Où est le biais?
replicates: 10
data:
  family: [gaussian, clayton]
  tau: 0.5
  n: 1000
  contamination: top-left
  epsilon: 0.001
estimators:
  - {method: cml}
  - {method: mmd, gamma: 0.4, label: café}
"""


@pytest.mark.parametrize(
    ("right", "wrong", "expected"),
    [
        ("replicates:", "replicate:", ["line 2", "replicate = 10", "did you mean 'replicates'"]),
        ("  epsilon:", "  epsilom:", ["line 8", "data.epsilom", "did you mean 'epsilon'"]),
        ("gamma:", "gama:", ["line 11", "estimators[2].gama = 0.4", "did you mean 'gamma'"]),
        ("clayton]", "claiton]", ["line 4", "data.family = claiton", "Did you mean 'clayton'"]),
        ("top-left", "topleft", ["line 7", "contamination = topleft", "Did you mean 'top-left'"]),
        ("top-left", "top-left:2", ["line 7", "width"]),
        ("top-left", "gaussian", ["line 7", "gaussian:0.5"]),
        ("top-left", "[gaussian: -0.8]", ["line 7", "no space after its colon"]),
        ("top-left", "missing.py:draw", ["line 7", "no file missing.py"]),
        ("top-left", "none", ["line 8", "need a contamination"]),
        ("  epsilon: 0.001\n", "", ["line 7", "give epsilon"]),
        ("0.001", "5", ["line 8", "data.epsilon = 5", "or equal to 1", "0.05 is 5%"]),
        ("0.001", "5%", ["line 8", "data.epsilon = 5%", "number"]),
        ("0.001", ".nan", ["line 8", "data.epsilon"]),
        ("tau: 0.5", "tau: 0,5", ["line 5", "data.tau = 0,5", "no comma"]),
        ("tau: 0.5", "tau: 0.5\n  rotation: [0, 90]", ["line 6", "= 90", "list of blocks"]),
        ("Où est", "Question: où est", ["line 1", "in quotes"]),
        ("replicates: 10", "replicates: 1", ["line 2", "Monte Carlo error needs two"]),
        ("tau: 0.5", "tau: [0.2, -0.5]", ["line 5", "data.tau = -0.5", "clayton", "rotation 90"]),
        ("tau: 0.5", "tau: true", ["line 5", "data.tau = true"]),
        ("tau: 0.5", "tau: 0.5\n  theta: 2", ["either tau or theta"]),
        ("tau: 0.5", "tau: 0.5\n  rotation: 180", ["line 6", "rotation = 180", "gaussian"]),
        ("tau: 0.5", "tau: 0.5\n  tau: 0.6", ["line 6", "duplicate key", "tau"]),
        ("tau: 0.5", "tau: []", ["line 5", "data.tau", "empty"]),
        ("tau: 0.5", "tau: {from: 0.5, to: 0.1, step: 0.1}", ["line 5", "empty"]),
        ("tau: 0.5", "tau: {from: 0.1, to: 0.5, step: 0}", ["line 5", "step other than 0"]),
        ("tau: 0.5", "tau: {from: 0.1, to: 0.5, stepp: 1}", ["line 5", "Did you mean 'step'"]),
        ("tau: 0.5", "tau: {from: 0, to: 0.9, step: 1e-12}", ["line 5", "limit is 10,000"]),
        ("tau: 0.5", "tau: {from: 0, to: 0.9, step: 1e-4}", ["18,002 cells", "limit is 10,000"]),
        ("n: 1000", "n: {start: 10, stop: 20}", ["line 6", "from, to and step"]),
        ("n: 1000", "n: 10.5", ["line 6", "data.n = 10.5", "integer"]),
        ("  n: 1000\n", "", ["data", "the key n is missing"]),
        ("  n: 1000", "\tn: 1000", ["line 6", "not tabs"]),
        ("[gaussian, clayton]", "marshall-olkin", ["line 10", "applies to no cell", "density"]),
        ("{method: cml}", "{method: mle}", ["line 10", "estimators[1].method = mle", "cml"]),
        ("{method: cml}", "{method: cml, gamma: 1}", ["line 10", "gamma = 1", "uses this key"]),
        ("{method: cml}", "{method: cml, label: café}", ["line 11", "another estimator"]),
        ("{method: cml}", "{method: cml, where: {n: 100}}", ["line 10", "never 100", "1000"]),
        ("{method: cml}", "{method: cml, where: {gamma: 1}}", ["line 10", "keys of a cell"]),
        ("gamma: 0.4", "gamma: 1e-9", ["line 11", "gamma", "1e-09"]),
        ("gamma: 0.4", "interval: bootstrap, level: 0.999, resamples: 50", ["too few"]),
        ("replicates: 10", "figures: {f: {x: n, y: mse, kind: line}}", ["line 2", "'lines'"]),
        ("replicates: 10", "figures: {f: {x: n, y: mse, colour: n}}", ["line 2", "'color'"]),
        ("replicates: 10", "figures: {f: {x: n, y: mse, where: {n: 7}}}", ["f.where", "never 7"]),
        ("replicates: 10", "figures: {f: {x: n, y: coverage}}", ["figures.f", "`interval`"]),
        (CLEAN, "", ["key: value"]),
    ],
)
def test_a_mistake_is_named_with_its_place(folder, right, wrong, expected):
    with pytest.raises(InputError) as refusal:
        folder.plan(CLEAN.replace(right, wrong))
    for words in ["s.yaml", *expected]:
        assert words in str(refusal.value)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace("0.001", "1e-3").replace("1000", "1e3"),
        CLEAN.replace("gaussian", "Gaussian").replace("top-left", "Top_Left:0.001"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        CLEAN.replace("cml", "CML").replace("0.5", '"0.50"'),
        CLEAN.replace("tau: 0.5", "tau: [0.5, 0.5]  # twice"),
        CLEAN.replace("Où est le biais?", "2024") + "figures: {f: {x: n, y: mse}}",
    ],
)
def test_another_spelling_gives_the_same_jobs(folder, content):
    clean, other = folder.plan(CLEAN), folder.plan(content)
    assert (other.fingerprint, other.fittings.keys()) == (clean.fingerprint, clean.fittings.keys())


def test_a_pasted_minus_sign_is_a_minus_in_a_number_and_stays_in_a_label(folder):
    plan = folder.plan("""
        data: {family: frank, tau: [−0.5, {from: −0.2, to: 0, step: 0.2}], n: 50}
        estimators: {method: itau, label: 1−x}
    """)
    assert [(cell.tau, *labels) for cell, labels in plan.cells.items()] == [
        (tau, "1−x") for tau in (-0.5, -0.2, 0)
    ]


@pytest.mark.parametrize(
    "name", ["a b.yaml", "$(touch x).yaml", "-x.yaml", "published.yaml", "S.yml", "t.yaml.txt"]
)
def test_a_file_name_that_cannot_name_a_folder_is_refused(folder, name):
    folder.write(f"config/scenarios/{name}", CLEAN)
    with pytest.raises(InputError, match=re.escape(name)):
        folder.plan(CLEAN)


def test_an_editors_leftovers_are_no_scenarios(folder):
    for name in ("._s.yaml", "s.yaml~", "notes.txt"):
        folder.write(f"config/scenarios/{name}", b"\0")
    assert folder.plan(CLEAN).name == "s"


@pytest.mark.parametrize(
    ("setting", "expected"),
    [({"replicate": 20}, "--config replicate=20.*'replicates'"), ({"replicates": 0}, "equal to 2")],
)
def test_a_mistaken_override_is_named(folder, setting, expected):
    with pytest.raises(InputError, match=expected):
        folder.plan(CLEAN, **setting)


def test_the_committed_schema_is_that_of_the_models():
    assert (CONFIG / "scenario.schema.json").read_text().strip() == json_schema(), "make schema"


def test_the_schema_accepts_the_shipped_scenarios_and_not_a_misspelt_one():
    validator = jsonschema.Draft202012Validator(json.loads(json_schema()))
    paths = list(CONFIG.glob("scenarios/*.yaml"))
    assert paths
    for path in paths:
        validator.validate(YAML(typ="safe").load(path))
    assert not validator.is_valid(YAML(typ="safe").load(CLEAN.replace("clayton", "claiton")))


def doubling(template, first, times=40):
    """Anchors of which each names the one before twice."""
    lines = [f"- &a{i + 1} {template.replace('*', f'*a{i}')}" for i in range(times)]
    return "\n".join(["data:", f"- &a0 {first}", *lines])


LONG_RANGE = "{from: 5, to: 9999, step: 1}"
HUGE = {
    "lists": ((Path(__file__).parent / "aliases.yaml").read_text(), "500,000 characters"),
    "mappings": (doubling("{a: *, b: *}", "{}"), "500,000 characters"),
    "merge keys": (doubling("{<<: [*, *]}", "{n: 5}"), "500,000 characters"),
    "keys": (doubling("{? [*, *] : 1}", "[1]"), "500,000 characters"),
    "a long text": (doubling("[*, *]", "x" * 5000, times=8), "500,000 characters"),
    "ranges": (f"data: [&b {{n: {LONG_RANGE}}}{', *b' * 99}]", "500,000 characters"),
    "merged ranges": (
        f"data: [&s {{step: 1}}{', {n: {<<: *s, from: 5, to: 9999}}' * 99}]",
        "500,000 characters",
    ),
    "a vast range": (CLEAN.replace("1000", "{from: 5, to: 1e999990, step: 1}"), "limit is 10,000"),
    "a list in itself": ("data: &a [*a]", "inside the value that it names"),
    "a merge of itself": ("data: &a {<<: *a}", "inside the value that it names"),
    "brackets": ("data: " + "[" * 50_000 + "]" * 50_000, "100 levels deep"),
    "a chain of aliases": (doubling("[*]", "[1]", times=150), "100 levels deep"),
    "figures": (
        CLEAN + "figures:\n  f: &f {x: n, y: mse}\n" + "".join(f"  f{i}: *f\n" for i in range(500)),
        "limit is 500",
    ),
}


@pytest.mark.parametrize("kind", HUGE)
def test_a_small_file_that_stands_for_a_huge_one_is_refused(folder, kind):
    content, expected = HUGE[kind]
    with pytest.raises(InputError, match=f"s.yaml.*{expected}"):
        folder.plan(content)


def test_anchors_and_merge_keys_stand_for_what_they_name(folder):
    written_out = folder.plan("""
        data:
          - {family: frank, tau: [0.2, 0.5], n: 50}
          - {family: frank, tau: [0.2, 0.5], n: 80}
          - {family: joe, tau: [0.2, 0.5], n: 50}
        estimators: {method: itau}
    """)
    anchored = folder.plan("""
        data:
          - &first {family: frank, tau: &taus [0.2, 0.5], n: 50}
          - {<<: *first, n: 80}
          - {family: joe, tau: *taus, n: 50}
        estimators: {method: itau}
    """)
    assert anchored.fingerprint == written_out.fingerprint
