import json
from pathlib import Path

import numpy as np
import pytest

import copula_mmd as cm

X = cm.Student(-0.6, df=4).rvs(200, rng=0)
WIDE = cm.Gumbel(2, d=3).rvs(100, rng=0)
VERSION_1 = (Path(__file__).parent / "fit_version_1.json").read_text()


@pytest.mark.parametrize(
    ("data", "family", "options"),
    [
        (X, "gaussian", {"scale": "uniform", "gamma": 0.3, "solver": "descent"}),
        (X, "student", {}),
        (X, "student", {"df": 7, "method": "cml"}),
        (X, "clayton", {"rotation": 270, "method": "reweighted"}),
        (X, "frank", {"kernel": lambda r: 1 / (1 + (r**2).sum(axis=-1)), "scale": "uniform"}),
        (WIDE, "student", {"method": "itau"}),
        (WIDE, "gumbel", {"rotation": 180}),
    ],
)
def test_a_round_trip_loses_nothing_but_the_data(data, family, options):
    fit = cm.fit(data, family, **options)
    loaded = cm.Fit.from_json(fit.to_json())
    assert loaded.copula == fit.copula
    assert np.array_equal(loaded.standard_error, fit.standard_error)
    assert np.array_equal(loaded.confidence_interval(), fit.confidence_interval())
    assert (loaded.summary(), loaded.to_json()) == (fit.summary(), fit.to_json())


def test_version_1_still_loads():
    fit = cm.Fit.from_json(VERSION_1)
    assert fit.copula == cm.Clayton(2.0, rotation=90)
    assert (fit.n, fit.omitted, fit.columns) == (250, 3, ("rain", "flow"))
    assert (fit.standard_error, fit.estimator.kernel.gamma) == (0.04, 0.4)
    assert fit.confidence_interval(parameter="theta") == pytest.approx((4 / 3, 3))


@pytest.mark.parametrize(
    "use",
    [
        lambda fit: fit.confidence_interval(0.9),
        lambda fit: fit.confidence_interval(method="bootstrap"),
        lambda fit: fit.goodness_of_fit(),
        lambda fit: fit.outlier_scores,
        lambda fit: fit.plot(),
    ],
)
def test_a_loaded_fit_says_what_needs_the_data(use):
    with pytest.raises(cm.NotApplicable, match="needs the data"):
        use(cm.Fit.from_json(VERSION_1))


def test_a_fit_saved_without_uncertainty_still_shows_and_saves():
    text = cm.fit(X, "frank").to_json(uncertainty=False)
    loaded = cm.Fit.from_json(text)
    assert "interval" not in loaded.summary()
    assert loaded.to_json() == text


def edited(**changes):
    return json.dumps(json.loads(VERSION_1) | changes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fit.json", "Expected the JSON text"),
        ("[]", "not a saved fit"),
        (edited(format_version=2), "format version 2"),
        (VERSION_1.replace('"tau"', '"tao"'), "lacks the key 'tau'"),
        (edited(tau=0.5), "tau must lie in"),
        (edited(theta=3.0), "disagree"),
        (edited(family="vine"), "Unknown family"),
    ],
)
def test_damaged_text_is_refused(text, message):
    with pytest.raises(cm.InputError, match=message):
        cm.Fit.from_json(text)
