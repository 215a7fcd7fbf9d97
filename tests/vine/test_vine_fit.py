"""`cm.fit(data, "vine")`, on rows from a known vine."""

import doctest
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy import stats
from scipy.special import ndtri

import copula_mmd as cm
from copula_mmd.data.samples import Samples
from copula_mmd.methods.reweighted.likelihood import soft_likelihood
from copula_mmd.vine.edge_data import EdgeData

TRUTH = cm.Vine(
    [
        [(0, 1, (), cm.Clayton(3)), (1, 2, (), cm.Gumbel(2.5)), (2, 3, (), cm.Frank(-8))],
        [(0, 2, (1,), cm.Independence()), (1, 3, (2,), cm.Gaussian(0.4))],
    ]
)
CLEAN = ndtri(TRUTH.rvs(1000, rng=0))
KENDALL = pd.DataFrame(CLEAN).corr("kendall").to_numpy()
TEST = TRUTH.rvs(4000, rng=1)
FEW = ["gaussian", "clayton", "gumbel", "frank"]
NAMES = ["rain", "flow", "$x$", "heat"]


def divergence(fit):
    return (TRUTH.logpdf(TEST) - fit.copula.logpdf(TEST)).mean()


@pytest.fixture(scope="module")
def fit():
    table = pd.DataFrame(CLEAN.copy(), columns=NAMES, index=range(100, 1100))
    table.iloc[:50, 0] = -999
    table.iloc[-1, 1] = np.nan
    return cm.fit(table, "vine", families=FEW, nan_policy="omit")


@pytest.fixture(scope="module")
def small():
    return cm.fit(CLEAN[:300, :3], "vine", families=FEW, method="cml")


def test_it_finds_the_structure_and_the_families(fit):
    dependent = (edge for edge in fit.copula.edges if not edge.is_independent)
    found = {edge[:3]: edge.copula.family.name for edge in dependent}
    assert [found[j, j + 1, ()] for j in range(3)] == ["clayton", "gumbel", "frank"]
    assert (1, 3, (2,)) in found
    # An independent pair is given a family in one sample in five, but a weak one.
    assert all(abs(edge.copula.tau) < 0.09 for tree in fit.copula.trees[2:] for edge in tree)
    assert np.asarray(fit.tau) == pytest.approx(KENDALL, abs=0.04)
    assert fit.pair("rain", "flow").theta == fit.parameters["rain, flow: theta"]
    assert (fit.family, fit.method, fit.status, fit.omitted) == ("vine", "reweighted", "ok", 0)


def test_only_the_first_tree_falls_back_on_the_mmd():
    z = CLEAN[:, :3].copy()
    z[:100] = [2, -2, 2] + 0.6 * np.random.default_rng(0).standard_normal((100, 3))
    fit = cm.fit(z, "vine", families=["frank"], set_aside="nothing")
    first_tree, (later,) = fit.copula.trees
    u, given = cm.pseudo_observations(z), {}
    for edge in first_tree:
        alone = cm.fit(z[:, [edge.first, edge.second]], "frank", set_aside="nothing")
        assert edge.copula.tau == pytest.approx(alone.tau)
        given |= edge.passed_on(u[:, edge.first], u[:, edge.second])
    pair = EdgeData(Samples.ranked(z[None]), "reweighted").pair(
        later, *map(given.get, later.inputs)
    )
    likeliest = soft_likelihood(pair, cm.Frank.family).minimiser()
    assert later.copula.tau == pytest.approx(likeliest.item(), abs=1e-3)


def test_a_bad_cell_costs_only_its_own_edges(fit):
    assert set(range(100, 150)) <= set(fit.suspects)
    cells = fit.cell_weights
    assert cells.iloc[:50, 0].max() < 0.01 < 0.8 < cells.iloc[:50, 2:].mean().min()
    assert cells.loc[1099, "flow"] == 0 < cells.loc[1099, "heat"]
    assert fit.weights.iloc[:50].mean() < 0.7 < fit.weights.iloc[50:].mean()
    assert fit.pair(1, 2) == cm.fit(CLEAN[:-1, 1:3], "gumbel").copula
    assert "50 rows with rain = -999" in fit.summary()


def test_a_second_group_spoils_cml_but_can_be_set_aside():
    losses = []
    for rng in np.random.default_rng(0).spawn(7):
        x = ndtri(TRUTH.rvs(1000, rng=rng))
        x[:50] = [-1, 1, -1, -1] + 0.3 * rng.standard_normal((50, 4))
        reference = divergence(cm.fit(x[50:], "vine", families=FEW, method="cml"))
        losses.append(divergence(cm.fit(x, "vine", families=FEW, set_aside="groups")) - reference)
    assert np.median(losses) < 0.02
    assert divergence(cm.fit(x, "vine", families=FEW, method="cml")) > reference + 0.1


@pytest.mark.parametrize("method", ["mmd", "cml", "itau"])
def test_each_method_fits_the_pairs(method):
    fit = cm.fit(CLEAN, "vine", families=FEW, method=method)
    assert fit.pair(0, 1) == cm.fit(CLEAN[:, :2], "clayton", method=method).copula
    assert divergence(fit) < 0.05
    assert fit.weights is None


def test_ties_are_intervals_in_every_tree():
    x = np.column_stack([np.maximum(CLEAN[:, 0], 0), CLEAN[:, 1:3].round(), CLEAN[:, 3]])
    fit = cm.fit(x, "vine", families=FEW, method="cml")
    assert fit.tau == pytest.approx(KENDALL, abs=0.05)
    shuffled = cm.fit(x[np.argsort(x[:, 3])], "vine", families=FEW, method="cml", serial=False)
    assert shuffled.parameters == pytest.approx(fit.parameters, abs=1e-4)
    two = cm.fit(x[:, :2], "vine", families="clayton", method="cml")
    assert two.aic == pytest.approx(cm.fit(x[:, :2], "clayton", method="cml").aic, rel=1e-4)


def test_a_weight_is_a_row_written_so_many_times():
    copies = np.where(CLEAN[:, 1] * CLEAN[:, 3] > 0, 3, 1)
    options = {"families": "gaussian", "method": "cml", "serial": False, "ties": "average"}
    weighted = cm.fit(CLEAN, "vine", weights=copies, **options)
    assert weighted.tau == pytest.approx(
        cm.fit(CLEAN.repeat(copies, 0), "vine", **options).tau, abs=0.02
    )
    assert abs(weighted.tau[1, 3] - TRUTH.tau[1, 3]) > 0.1


def test_the_bootstrap_agrees_with_a_pairs_formula(small):
    pair = cm.fit(CLEAN[:300, :2], "clayton", method="cml")
    low, high = small.confidence_interval(0.8, resamples=150)
    assert high[0, 1] - low[0, 1] == pytest.approx(2 * 1.28 * pair.standard_error, rel=0.35)
    assert low[0, 2] < small.tau[0, 2] < high[0, 2]
    low, high = small.confidence_interval(0.8, resamples=20, parameter="0, 1: theta")
    assert low < pair.theta < high


def test_a_pair_that_was_called_independent_still_has_an_interval():
    samples = (cm.Independence(d=3).rvs(400, rng=seed) for seed in range(20))
    fits = (cm.fit(x, "vine", families=FEW, method="cml") for x in samples)
    fit = next(fit for fit in fits if all(edge.is_independent for edge in fit.copula.edges))
    assert len(fit.copula.trees) == 1
    low, high = fit.confidence_interval(0.8, resamples=100)
    assert (high - low)[np.triu_indices(3, 1)] == pytest.approx(2 * 1.28 / 30, rel=0.5)


def test_json_both_ways(fit):
    loaded = cm.Fit.from_json(fit.to_json())
    assert loaded.copula == fit.copula
    assert (loaded.columns, loaded.aic, loaded.omitted) == (fit.columns, fit.aic, 0)
    assert loaded.to_json() == fit.to_json()
    assert "rain, flow" in loaded.summary()
    with pytest.raises(cm.NotApplicable, match="needs the data"):
        loaded.confidence_interval()
    damaged = json.loads(fit.to_json())
    damaged["trees"][0].pop()
    with pytest.raises(cm.InputError, match="damaged"):
        cm.Fit.from_json(json.dumps(damaged))


def test_the_joint_model_answers_and_is_saved(fit, small):
    joint = fit.joint()
    assert joint.margins["rain"].ppf(0.01) > -4
    exact = TRUTH.pair(1, 2).hinv1([stats.norm.cdf(1), 0.9])
    assert joint.quantile("$x$", 0.9, given={"flow": 1.0}) == pytest.approx(ndtri(exact), abs=0.15)
    loaded, given = cm.Joint.from_json(joint.to_json()), {"rain": 0.5, "heat": (0, None)}
    assert loaded.rvs(5, rng=0, given=given).equals(joint.rvs(5, rng=0, given=given))

    def both_high(joint):
        return joint.probability(above={0: 1, 2: 1})

    low, high = small.joint().confidence_interval(both_high, 0.8, resamples=20)
    assert low < both_high(small.joint()) < high


def test_the_plots_name_columns_and_families(fit):
    pyplot.switch_backend("agg")
    texts = [text.get_text().split("\n")[0] for text in fit.plot().texts]
    assert sorted(texts) == sorted([*NAMES, "clayton", "gumbel", "frank"])
    assert len(fit.plot_trees().axes) == len(fit.copula.trees) > 1
    pyplot.close("all")


def test_the_default_takes_a_vine_only_if_it_is_clearly_better():
    assert cm.fit(CLEAN[:500, :3]).family == "vine"
    assert cm.fit(cm.Gaussian(0.5, d=3).rvs(500, rng=0)).family == "gaussian"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"families": []}, "empty"),
        ({"families": ["marshall-olkin"]}, "density"),
        ({"method": "joint-mmd"}, "method"),
        ({"rotation": 90}, "no rotation"),
        ({"truncation": 0}, "truncation"),
        ({"family": "gumbel", "families": FEW}, "belongs to a vine"),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(cm.InputError, match=cause):
        cm.fit(CLEAN, **{"family": "vine", **options})


def test_the_page_runs_as_shown():
    page = Path(__file__).parents[2] / "docs" / "vines.md"
    options = {"encoding": "utf-8", "optionflags": doctest.NORMALIZE_WHITESPACE}
    result = doctest.testfile(str(page), module_relative=False, **options)
    assert result.attempted > result.failed == 0


def test_a_far_upper_tail_is_right_or_owns_to_its_error(small):
    joint = small.joint(margins=dict.fromkeys(range(3), stats.norm()))
    mirrored = cm.Gumbel(small.pair(1, 2).theta, rotation=180)
    for level in (5, 9):
        chance = joint.probability(above={1: level, 2: level})
        exact = mirrored.cdf([stats.norm.sf(level)] * 2)
        assert abs(chance - exact) <= max(chance.standard_error, 1e-4 * exact) < 1e-10


def test_a_pair_of_the_first_tree_is_drawn_with_its_data(fit):
    pyplot.switch_backend("agg")
    assert fit.plot(pair=("rain", "flow")).get_title().startswith("Clayton copula")
    with pytest.raises(cm.NotApplicable, match="first tree"):
        fit.plot(pair=("rain", "heat"))
    pyplot.close("all")
