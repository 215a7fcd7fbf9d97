"""Saved vines and joint models: those with nonparametric pairs, and those of release 0.2.0."""

import json
from pathlib import Path

import numpy as np
import pytest

import copula_mmd as cm
from copula_mmd.data.samples import Samples
from copula_mmd.inference.nonparametric import fit_nonparametric

RELEASED = Path(__file__).parents[1] / "released" / "9f90172"
FITS, JOINTS = (
    json.loads((RELEASED / f"{kind}-expected.json").read_text()) for kind in ("fits", "joints")
)
COPULA = fit_nonparametric(Samples.ranked(cm.Tawn(3, 0.4, 0.9).rvs(200, rng=0)[None]))
LONE = cm.Vine([[(0, 1, (), COPULA)]])
VINE = cm.Vine([[(1, 0, (), COPULA), (1, 2, (), cm.Gumbel(2))], [(0, 2, (1,), COPULA)]])


def saved_joint(copula):
    margins = cm.fit(copula.rvs(100, rng=0), "gaussian", method="itau").joint().margins
    return cm.Joint(copula.with_columns(range(copula.d)), tuple(margins.values()), False).to_json()


def saved_fit(vine):
    """The released vine's fit, with other trees."""
    saved = json.loads((RELEASED / "fits" / "vine.json").read_text())
    saved.pop("uncertainty", None)
    trees = json.loads(saved_joint(vine))["copula"]
    return json.dumps(saved | trees | {"columns": list(range(vine.d)), "format_version": 2})


@pytest.mark.parametrize("copula", [COPULA, LONE, VINE], ids=["pair", "one edge", "vine"])
def test_a_joint_model_loads_exactly(copula):
    text = saved_joint(copula)
    loaded = cm.Joint.from_json(text)
    assert (loaded.copula, loaded.to_json()) == (copula, text)
    assert json.loads(text)["format_version"] == 2


@pytest.mark.parametrize("vine", [LONE, VINE], ids=["one edge", "vine"])
def test_a_vines_fit_loads_exactly(vine):
    text = cm.Fit.from_json(saved_fit(vine)).to_json()
    loaded = cm.Fit.from_json(text)
    assert loaded.copula == vine
    assert loaded.copula.edges[0].copula.effective_parameters == COPULA.effective_parameters
    assert np.array_equal(loaded.tau, vine.tau)
    assert "nonparametric" in loaded.summary()
    assert json.loads(text)["format_version"] == 2


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"grid": None}, "needs grid"),
        ({"grid": COPULA.grid[1:].tolist()}, "square"),
        ({"grid": [[1.0], [1.0, 1.0]]}, "square"),
        ({"grid": (1.001 * COPULA.grid).tolist()}, "uniform"),
        ({"grid": [[3, -1], [-1, 3]]}, "positive"),
        ({"grid": [["1", "1"], ["1", "1"]]}, "grid"),
        ({"grid": [[float("nan")] * 2] * 2}, "grid"),
        ({"effective_parameters": None}, "effective_parameters"),
        ({"effective_parameters": -1}, "effective_parameters"),
        ({"rotation": 90}, "rotation"),
        ({"parameters": {"theta": 1.0}}, "parameters"),
        ({"family": "independence"}, "only a nonparametric"),
    ],
)
def test_a_damaged_pair_is_refused(damage, message):
    fit, joint = json.loads(saved_fit(LONE)), json.loads(saved_joint(COPULA))
    fit["trees"][0][0] |= damage
    joint["copula"] |= damage
    for cls, saved in [(cm.Fit, fit), (cm.Joint, joint)]:
        with pytest.raises(cm.InputError, match=f"damaged.*{message}"):
            cls.from_json(json.dumps(saved))


@pytest.mark.parametrize("name", FITS)
def test_the_fits_of_the_second_release_load_whole(name):
    fit = cm.Fit.from_json((RELEASED / "fits" / f"{name}.json").read_bytes())
    expected = dict(FITS[name])
    point = [0.3, 0.4, 0.6][: fit.copula.d]
    assert fit.copula.logpdf(point) == pytest.approx(expected.pop("logpdf"), rel=1e-9)
    assert (fit.family, fit.method) == (expected.pop("family"), expected.pop("method"))
    for key, value in expected.items():
        found = fit.confidence_interval() if key == "interval" else getattr(fit, key)
        assert np.array(found) == pytest.approx(np.array(value), rel=1e-9), key


@pytest.mark.parametrize("name", JOINTS)
def test_the_joint_models_of_the_second_release_load_whole(name):
    text = (RELEASED / "joints" / f"{name}.json").read_text()
    joint = cm.Joint.from_json(text)
    answers = [joint.probability(above={"rain": 2, "flow": 1.5}), joint.quantile("flow", 0.99)]
    assert answers == pytest.approx(list(JOINTS[name].values()), rel=1e-9)
    assert json.loads(joint.to_json())["copula"] == json.loads(text)["copula"]


def test_a_vine_of_parametric_pairs_keeps_the_first_version():
    fit = cm.Fit.from_json((RELEASED / "fits" / "vine.json").read_bytes())
    assert json.loads(fit.to_json())["format_version"] == 1
