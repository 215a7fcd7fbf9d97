"""`fit.joint()` as its users meet it."""

import doctest
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import copula_mmd as cm

DOCS = Path(__file__).parents[2] / "docs"
NORMAL = {"a": stats.norm(1, 2), "b": stats.norm(0, 3)}


@pytest.fixture(scope="module")
def fit():
    z = stats.norm.ppf(cm.Gaussian(0.6).rvs(500, rng=0))
    return cm.fit(pd.DataFrame({"a": 1 + 2 * z[:, 0], "b": 3 * z[:, 1]}), "gaussian", method="cml")


@pytest.fixture(scope="module")
def weather():
    u = cm.Gumbel(2, d=3).rvs(800, rng=0)
    rain = np.where(u[:, 0] < 0.6, 0, stats.expon(scale=8).ppf((u[:, 0] - 0.6).clip(0) / 0.4))
    table = {"rain": rain, "flow": stats.lognorm(1).ppf(u[:, 1]), "alarm": np.ceil(4 * u[:, 2])}
    return cm.fit(pd.DataFrame(table), "gumbel", method="itau").joint()


def test_normal_margins_give_the_normal_law(fit):
    joint, rho = fit.joint(margins=NORMAL), fit.theta
    b = stats.norm(3 * rho * 1.5, 3 * np.sqrt(1 - rho**2))
    q = [1e-12, 0.5, 0.99]
    assert joint.quantile("b", q, given={"a": 4}) == pytest.approx(b.ppf(q))
    tail = joint.probability(above={"b": 30}, given={"a": 4})
    assert tail == pytest.approx(b.sf(30), rel=1e-8, abs=0)
    assert stats.kstest(joint.rvs(3000, rng=0, given={"a": 4})["b"], b.cdf).pvalue > 0.001
    both = 0.25 + np.arcsin(rho) / (2 * np.pi)
    assert joint.probability(above={"a": 1, "b": 0}) == pytest.approx(both)
    assert joint.probability(above={"a": 1}, below={"b": 0}) == pytest.approx(0.5 - both)
    assert joint.probability(above={"b": 0}, given={"a": (1, None)}) == pytest.approx(2 * both)
    assert joint.probability(above={"a": 1}, below={"a": 3}) == pytest.approx(0.3413447)
    assert joint.probability(above={"a": 3}, below={"a": -1}, kind="or") == pytest.approx(0.3173105)
    assert joint.return_period(above={"a": 1, "b": 0}, rows_per_year=4) == pytest.approx(
        0.25 / both
    )
    assert joint.return_period(above={"a": 1, "b": 0}, kind="or") == pytest.approx(1 / (1 - both))
    far = {"a": 21, "b": 30}
    either = 2 * stats.norm.sf(10) - joint.probability(above=far)
    assert joint.probability(above=far, kind="or") == pytest.approx(either, rel=1e-9, abs=0)


def test_limits_on_a_given_column_are_facts(fit):
    joint, given = fit.joint(), {"a": 2.0}
    assert joint.probability(above={"a": 2}, given=given) == 0
    assert joint.probability(below={"a": 2}, given=given) == 1
    assert joint.probability(above={"a": 2}, given=given, kind="or") == 0
    assert joint.probability(above={"a": 1, "b": 9}, given=given, kind="or") == 1
    assert joint.return_period(above={"a": np.inf}) == np.inf
    assert joint.quantile("a", 0.3, given={"a": True}) == 1
    assert joint.quantile("a", 0.3, given=pd.Series(given)) == 2


@pytest.mark.parametrize("given", [{"rain": 0}, {"rain": 0, "alarm": 3}, {"rain": (10, None)}])
def test_a_given_atom_or_range_is_the_rows_that_have_it(weather, given):
    rows = weather.rvs(200_000, rng=0)
    for name, value in given.items():
        rows = rows[rows[name] > value[0] if isinstance(value, tuple) else rows[name] == value]
    drawn = weather.rvs(8000, rng=1, given=given)
    for name in rows:
        assert stats.ks_2samp(rows[name], drawn[name], method="asymp").pvalue > 1e-4
    flow = weather.quantile("flow", 0.9, given=given)
    assert (rows["flow"] <= flow).mean() == pytest.approx(0.9, abs=0.01)
    chance = weather.probability(above={"flow": 1, "alarm": 3}, given=given, kind="or")
    assert chance == pytest.approx(((rows["flow"] > 1) | (rows["alarm"] > 3)).mean(), abs=0.012)


def test_the_draws_come_in_the_container_of_the_data(fit):
    x = fit.result.dataset.values
    assert list(fit.joint().rvs(0)) == ["a", "b"]
    assert fit.joint().rvs(0, given={"a": (0, 1)}).shape == (0, 2)
    assert fit.joint().rvs(2, given={"a": 1, "b": 2}).to_numpy().tolist() == [[1, 2]] * 2
    assert isinstance(cm.fit(x, "frank", method="itau").joint().rvs(3, given={0: 1}), np.ndarray)
    numbered = cm.fit(pd.DataFrame(x, columns=[1, 0]), "frank", method="itau").joint()
    assert (numbered.rvs(3, given={0: 1.5})[0] == 1.5).all()


@pytest.mark.parametrize("method", ["reweighted", "mmd"])
def test_misprints_stay_out_of_the_margins_and_a_crash_stays_in(method):
    returns = 0.01 * stats.t(4).ppf(cm.Student(0.5, 4, d=3).rvs(1000, rng=0))
    returns[500] = [-0.15, -0.12, -0.13]
    days, spoilt = [100, 101, 300, 301, 700, 701], returns.copy()
    spoilt[days, 0] += np.log(10) * np.tile([1, -1], 3)
    # The true returns of those days are lost, and one of them may have been a record.
    calm, clean, found = (
        cm.fit(x, "gaussian", method=method).joint().quantile(0, 1e-3)
        for x in (np.delete(returns, [500, *days], 0), np.delete(returns, days, 0), spoilt)
    )
    assert found == pytest.approx(clean, rel=0.02)
    assert found < 1.05 * calm


def test_a_code_stays_out_and_row_weights_count():
    x = stats.norm.ppf(cm.Gaussian(0.6).rvs(6000, rng=0))
    coded = x.copy()
    coded[::20, 0] = -999
    assert cm.fit(coded, "gaussian").joint().quantile(0, 0.01) == pytest.approx(-2.33, abs=0.2)
    tilted = cm.fit(x, "gaussian", method="cml", weights=np.exp(x[:, 0] / 2)).joint()
    assert tilted.quantile(0, 0.5) == pytest.approx(0.5, abs=0.1)


def test_the_bootstrap_refits_the_margins_and_the_copula(fit):
    median = fit.joint(margins={"a": stats.norm}).confidence_interval(
        lambda j: j.quantile("a", 0.5), resamples=400
    )
    assert median.high - median.low == pytest.approx(2 * 1.96 * 2 / np.sqrt(500), rel=0.2)
    ends = fit.joint(margins=NORMAL).confidence_interval(
        lambda j: pd.Series({"tau": j.copula.tau, "median": j.quantile("a", 0.5)})
    )
    assert [end["tau"] for end in ends] == pytest.approx(fit.confidence_interval(), abs=0.015)
    assert [end["median"] for end in ends] == [1, 1]


@pytest.mark.parametrize("law", [stats.norm(), stats.expon(), stats.t(3)])
def test_an_interval_reaches_a_quantile_far_past_the_record(law):
    x = law.ppf((np.arange(300) + 0.5) / 300)
    x = x.clip(max=x[-2] + 0.01)  # A mild record, as a quarter of all samples have.
    table = np.column_stack([x, np.random.default_rng(0).permutation(x)])
    joint = cm.fit(table, "gaussian", method="itau").joint()
    low, high = joint.confidence_interval(lambda j: j.quantile(0, 0.999), resamples=500)
    assert low < law.ppf(0.999) < high < 3 * law.ppf(0.999)


def test_an_exponential_tail_gets_about_the_interval_of_theory():
    """The delta method for u + σt + σξt²/2, where k·Cov(σ, ξ) = [[2, -1], [-1, 1]] at ξ = 0."""
    n, k, depth = 10_000, 300, np.log(30)
    x = stats.expon.ppf((np.arange(n) + 0.5) / n)
    table = np.column_stack([x, np.random.default_rng(0).permutation(x)])
    joint = cm.fit(table, "gaussian", method="itau").joint(margins={1: stats.expon()})
    ends = joint.confidence_interval(lambda j: j.quantile(0, 0.999), resamples=300)
    variance = (1 + 2 * depth**2 - depth**3 + depth**4 / 4) / k
    assert np.ptp(ends) == pytest.approx(2 * 1.96 * np.sqrt(variance), rel=0.2)


def test_the_tails_of_dependent_columns_move_together_in_resamples():
    x = stats.norm.ppf(cm.Gaussian(0.995).rvs(500, rng=0))
    low, high = (
        cm.fit(x, "gaussian", method="itau")
        .joint()
        .confidence_interval(
            lambda j: [j.quantile(0, 0.99), j.quantile(0, 0.99) - j.quantile(1, 0.99)]
        )
    )
    alone, difference = high - low
    assert difference < 0.7 * alone  # Independent tails would give √2 times as much.


def quantile_intervals(x, q):
    """The intervals for a quantile with the rows taken as found, and as independent."""
    for serial in (None, False):
        joint = cm.fit(x, "gaussian", method="itau", serial=serial).joint(margins={1: stats.norm()})
        yield joint.confidence_interval(lambda j: j.quantile(0, q), resamples=100)


def test_repeated_extremes_in_a_series_count_for_less():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((400, 2)).repeat(8, axis=0) + 0.01 * rng.standard_normal((3200, 2))
    series, rows = quantile_intervals(x, 0.999)
    assert np.ptp(series) > 1.7 * np.ptp(rows)


def test_counts_and_prices_keep_their_kind():
    u = cm.pseudo_observations(cm.Gaussian(0.5).rvs(200, rng=0))  # So the counts are typical.
    claims, price = stats.poisson(1.2).ppf(u[:, 0]).clip(max=4), (50 * np.exp(u[:, 1])).round(2)
    joint = cm.fit({"claims": claims, "price": price}, "gaussian", method="cml").joint()
    assert 0.003 < joint.probability(above={"claims": 4}) < 0.016
    drawn = joint.rvs(500, rng=0, given={"claims": 5})["price"]
    assert (drawn == drawn.round(2)).all()
    assert drawn.median() > np.quantile(price, 0.75)


def test_a_series_is_resampled_in_blocks():
    x = signal.lfilter([1], [1, -0.8], stats.norm.ppf(cm.Gaussian(0.5).rvs(1500, rng=0)), axis=0)
    series, rows = quantile_intervals(x, 0.5)
    assert np.ptp(series) > 1.7 * np.ptp(rows)
    assert "serial" in series.note


def test_a_saved_model_gives_the_same_answers(fit, weather):
    laws = {"a": stats.truncnorm(0, np.inf, scale=2), "b": stats.poisson(mu=3)}
    for joint in (weather, fit.joint(bounds={"a": (-20, 20)}), fit.joint(margins=laws)):
        loaded = cm.Joint.from_json(joint.to_json().encode("utf-8-sig"))
        pd.testing.assert_frame_equal(
            loaded.rvs(500, rng=0), joint.rvs(500, rng=0), check_exact=True
        )
    with pytest.raises(cm.NotApplicable, match="needs the data"):
        loaded.confidence_interval(lambda j: 1.0)
    with pytest.raises(cm.NotApplicable, match="cannot be saved"):
        fit.joint(margins={"a": stats.Normal()}).to_json()


def test_format_version_1_still_loads():
    joint = cm.Joint.from_json((Path(__file__).parent / "joint_version_1.json").read_bytes())
    assert joint.copula == cm.Gumbel(2, d=3)
    assert joint.quantile("rain", [0.3, 0.7, 0.95]) == pytest.approx([0, 5, 10 + 8 * (2**0.25 - 1)])
    assert joint.quantile("storms", [0.1, 0.6]).tolist() == [0, 2]
    assert joint.quantile("level", 0.5) == 3


def test_a_family_of_ones_own_is_passed_again():
    own = cm.define_family("fgm", cdf=lambda u, v, theta: u * v * (1 + theta * (1 - u) * (1 - v)))
    joint = cm.fit(own(0.8).rvs(200, rng=0), own, method="itau").joint()
    assert cm.Joint.from_json(joint.to_json(), family=own).copula == joint.copula
    with pytest.raises(cm.InputError, match="family="):
        cm.Joint.from_json(joint.to_json())


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda x: x.update(format_version=3), "version 3"),
        (lambda x: x.update(format="copula-mmd fit"), "not a saved joint model"),
        (lambda x: x.pop("copula"), "lacks the key 'copula'"),
        (lambda x: x["margins"].pop(), "one margin"),
        (lambda x: x["copula"].update(parameters={"theta": 2}), "correlation"),
        (lambda x: x["copula"].update(parameters={}), "parameters of gaussian"),
        (lambda x: x["margins"][0].update(name="describe"), "no law 'describe'"),
        (lambda x: x["margins"][0].update(args=[0, -1]), "in its range"),
        (lambda x: x["margins"][0].update(args=[0, 1, 2]), "not the parameters"),
        (lambda x: x["margins"][1]["knots"].reverse(), "never fall"),
        (lambda x: x["margins"][1].update(upper=None), "leave the rest to a tail"),
        (lambda x: x["margins"][1]["upper"].update(scale=0), "upper.scale"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(fit, edit, message):
    saved = json.loads(fit.joint(margins={"a": stats.norm()}).to_json())
    edit(saved)
    with pytest.raises(cm.InputError, match=message):
        cm.Joint.from_json(json.dumps(saved))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda j: j.rvs(5, given={"snow": 1}), "no column 'snow'"),
        (lambda j: j.rvs(5, given={"rain": -1}), "'rain' cannot be -1"),
        (lambda j: j.rvs(5, given={"alarm": 2.5}), "'alarm' cannot be 2.5"),
        (lambda j: j.rvs(5, given={"alarm": (4, None)}), "cannot lie above 4"),
        (lambda j: j.rvs(5, given={"rain": np.nan}), "must be a number"),
        (lambda j: j.rvs(5, given={"rain": 1, 0: 2}), "twice"),
        (lambda j: j.rvs(5, given=[1, 2]), "dict by column"),
        (lambda j: j.rvs(10**9), "sample size"),
        (lambda j: j.probability(), "Name a limit"),
        (lambda j: j.probability(above={"rain": "3"}), "must be a number"),
        (lambda j: j.return_period(above={"rain": 3}, kind="xor"), "Unknown kind"),
        (lambda j: j.quantile("rain", 99), "q must be"),
        (lambda j: j.confidence_interval(0.95), "must be a function"),
        (lambda j: j.confidence_interval(lambda j: None), "must return numbers"),
        (lambda j: j.confidence_interval(lambda j: 1, resamples=10), "more than 10 resamples"),
    ],
)
def test_a_bad_question_names_its_cause(weather, call, message):
    with pytest.raises(cm.InputError, match=message):
        call(weather)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"margins": {"a": "norm"}}, "margin of 'a'.*no SciPy law"),
        ({"margins": {"a": stats.norm(0, -1)}}, "in its range"),
        ({"margins": {"a": stats.poisson}}, "Freeze it"),
        ({"bounds": {"a": (0, None)}}, "outside its bounds"),
        ({"bounds": {"a": 3}}, r"must be \(low, high\)"),
    ],
)
def test_a_bad_margin_names_its_cause(fit, options, message):
    with pytest.raises(cm.InputError, match=message):
        fit.joint(**options)


def test_a_loaded_fit_needs_every_margin(fit):
    loaded = cm.Fit.from_json(fit.to_json())
    assert loaded.joint(margins=NORMAL).quantile("a", 0.5) == 1
    with pytest.raises(cm.NotApplicable, match="margin of 'b'"):
        loaded.joint(margins={"a": stats.norm()})


def test_the_worked_examples_run_as_shown():
    options = {"encoding": "utf-8", "optionflags": doctest.NORMALIZE_WHITESPACE}
    result = doctest.testfile(str(DOCS / "joint.md"), module_relative=False, **options)
    assert result.attempted > result.failed == 0
