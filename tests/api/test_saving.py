import itertools
import json
from pathlib import Path

import numpy as np
import pytest

import copula_mmd as cm

X = cm.Student(-0.6, df=4).rvs(200, rng=0)
WIDE = cm.Gumbel(2, d=3).rvs(100, rng=0)
VERSION_1 = (Path(__file__).parent / "fit_version_1.json").read_text()
RELEASED = Path(__file__).parents[1] / "released"
EXPECTED = json.loads((RELEASED / "fits-expected.json").read_text())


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
    assert loaded.to_json() == fit.to_json()
    assert fit.summary().startswith(loaded.summary())  # What follows needs the data.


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
        (edited(format_version=3), "format version 3"),
        (VERSION_1.replace('"tau"', '"tao"'), "lacks the key 'tau'"),
        (edited(tau=0.5), "tau must lie in"),
        (edited(theta=3.0), "disagree"),
        (edited(family="vine"), "Unknown family"),
        (edited(standard_error=-0.04), "cannot be negative"),
        (
            edited(interval={"level": 0.95, "method": "asymptotic", "low": 0, "high": -1}),
            "hold tau",
        ),
        (edited(n=0), "n: Input should be greater"),
        (edited(columns="ab"), "columns: Input should be a valid list"),
        (edited(columns=["a"]), "damaged"),
        (edited(tau=True), "tau: Input should be a valid number"),
        (VERSION_1.replace("250", "9" * 5000), "Expected the JSON text"),
        ("[" * 10**5, "Expected the JSON text"),
        (None, "Expected the JSON text"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_damaged_text_is_refused(text, message):
    with pytest.raises(cm.InputError, match=message):
        cm.Fit.from_json(text)


@pytest.mark.parametrize("name", EXPECTED)
def test_the_fits_of_the_first_release_load_whole(name):
    fit = cm.Fit.from_json((RELEASED / "fits" / f"{name}.json").read_bytes())
    for key, expected in EXPECTED[name].items():
        found = fit.confidence_interval() if key == "interval" else getattr(fit, key)
        if isinstance(expected, float | list):
            assert np.array(found) == pytest.approx(np.array(expected), rel=1e-9), key
        else:
            assert found == expected, key
    assert cm.Fit.from_json(fit.to_json()).summary() == fit.summary()


def test_the_first_command_saved_an_interval_which_implies_its_standard_error():
    fit = cm.Fit.from_json((RELEASED / "fits" / "command.json").read_text())
    assert fit.confidence_interval() == (0.4392432958269533, 0.6035219965266221)
    # (artanh(high) - artanh(low)) / (2 · 1.959964) · (1 - τ²), by mpmath.
    assert fit.standard_error == pytest.approx(0.0419396215168, rel=1e-9)


@pytest.mark.parametrize("name", [name for name in EXPECTED if name != "command"])
def test_an_implied_standard_error_is_the_one_that_the_first_release_computed(name):
    saved = json.loads((RELEASED / "fits" / f"{name}.json").read_text())
    errors = np.array(saved.pop("standard_error"))
    saved["methods"] = {saved["method"]: {"interval": saved.pop("interval")}}
    assert cm.Fit.from_json(json.dumps(saved)).standard_error == pytest.approx(errors)


@pytest.mark.parametrize("encoding", [None, "utf-8", "utf-16-le"])
def test_a_byte_order_mark_is_accepted(encoding):
    text = "\ufeff" + VERSION_1
    assert cm.Fit.from_json(text.encode(encoding) if encoding else text).tau == -0.5


NONSENSE = [10**400, -(10**400), float("nan"), [[[]]], {"a": {}}, [[1.0], [1.0, 2.0]]]


@pytest.mark.parametrize("name", ["clayton-90-cml", "student-mmd", "gaussian-d4"])
def test_nonsense_under_any_key_is_an_input_error(name):
    saved = json.loads((RELEASED / "fits" / f"{name}.json").read_text())
    for key, value in itertools.product(saved, NONSENSE):
        with pytest.raises(cm.InputError):
            cm.Fit.from_json(json.dumps(saved | {key: value}))
