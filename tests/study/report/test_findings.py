import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from copula_mmd.study.report.findings.claims import Claim, sections, with_error
from copula_mmd.study.report.findings.pages import Listing, Section, as_html, as_markdown
from copula_mmd.study.spec.figure import Figure
from copula_mmd.study.spec.finding import Brief, Finding

MMD = "mmd normal 0.8"
RATIO = {"kind": "ratio", "of": {"method": "mmd"}, "against": {"method": "cml"}, "below": 1}


@pytest.mark.parametrize(
    ("coverage", "verdict"),
    [(0.95, "holds"), (0.935, "likely holds"), (0.975, "likely fails"), (0.91, "fails")],
)
def test_the_verdict_weighs_the_distance_from_a_limit_by_the_error(results, coverage, verdict):
    data = results(lambda row: coverage if row["n"] == 2 else 0.95, mcse=0.005, n=[1, 2, 3])
    (row,) = data.judge(y="coverage", above=0.93, below=0.97)
    assert (row.value, row.mcse, row.verdict) == (coverage, 0.005, verdict)


def test_a_failed_claim_names_its_worst_case_in_each_group(results):
    data = results(lambda row: row["n"] * row["tau"], n=[1, 2], tau=[0.25, 0.75])
    assert [(x.setting, x.verdict, x.note) for x in data.judge(by="n", below=1)] == [
        ("n = 1", "holds", "met in 2 of 2 cases, shown: τ = 0.75"),
        ("n = 2", "fails", "met in 1 of 2 cases, shown: τ = 0.75"),
    ]


@pytest.mark.parametrize("counts", [{"replicates": 20}, {"failed": 80}])
def test_few_replicates_decide_nothing(results, counts):
    (row,) = results(lambda row: 0.5, counts=counts, n=[1]).judge(below=1)
    assert (row.value, row.verdict) == (0.5, "undecided")


@pytest.mark.parametrize("reduce", [{}, {"n": "max"}, {"n": "min"}, {"n": "mean"}])
def test_a_cell_without_a_number_keeps_a_claim_from_holding(results, reduce):
    data = results(lambda row: math.nan if row["n"] == 2 else 0.5, n=[1, 2, 3])
    assert data.judge(below=1, reduce=reduce)[0].verdict == "undecided"


def test_a_mean_over_independent_cells_has_the_error_of_a_mean(results):
    data = results(lambda row: row["n"], mcse=0.2, n=[1, 2, 3, 6])
    (row,) = data.judge(reduce={"n": "mean"}, below=9)
    assert (row.value, row.mcse) == pytest.approx((3, 0.1))


def test_a_ratio_on_the_same_data_has_the_error_that_a_paired_bootstrap_finds(results):
    rng = np.random.default_rng(0)
    cml = rng.standard_normal(500)
    squares = {"cml": cml**2, "mmd": (cml + 0.3 * rng.standard_normal(500)) ** 2}
    squares["mmd"][0] = math.nan
    data = results(
        lambda row: 1.0,
        ["cml", MMD],
        fits=lambda row: {"tau_squared_error": squares[row["method"]]},
        n=[1],
    )
    (row,) = data.judge(**RATIO)

    def ratio(a, b, axis=-1):
        return a.mean(axis) / b.mean(axis)

    both = (squares["mmd"][1:], squares["cml"][1:])
    bootstrap = stats.bootstrap(both, ratio, paired=True, n_resamples=2000, method="basic", rng=rng)
    assert row.value == pytest.approx(ratio(*both))
    assert row.mcse == pytest.approx(bootstrap.standard_error, rel=0.06)


def test_a_difference_is_paired_and_its_mean_over_cells_has_the_error_of_a_mean(results):
    def fits(row):
        misses = {"cml": 10, "mmd": 10 + 10 * row["n"]}[row["method"]]
        return {"correct": np.arange(100) >= misses}

    data = results(lambda row: 1.0, ["cml", MMD], fits=fits, n=[1, 2])
    keys = RATIO | {"kind": "difference", "y": "correct"}
    errors = [math.sqrt(p * (1 - p) / 99) for p in (0.1, 0.2)]
    each = [(row.value, row.mcse) for row in data.judge(**keys, by="n")]
    np.testing.assert_allclose(each, np.transpose([[-0.1, -0.2], errors]))
    (row,) = data.judge(**keys, reduce={"n": "mean"})
    assert (row.value, row.mcse) == pytest.approx((-0.15, math.hypot(*errors) / 2))


def test_a_ratio_against_another_cell_treats_the_two_as_independent(results):
    data = results(
        lambda row: row["n"] * (1 + row["epsilon"]),
        ["cml", MMD],
        mcse=lambda row: 0.01 * row["n"] * (1 + row["epsilon"]),
        epsilon=[0, 0.5],
        n=[1, 2],
    )
    sides = {"of": {"method": "mmd", "epsilon": 0.5}, "against": {"method": "cml", "epsilon": 0}}
    first, second = data.judge(**RATIO | sides, by="n")
    for row in (first, second):
        assert (row.value, row.mcse) == pytest.approx((1.5, 1.5 * 0.01 * math.sqrt(2)))


def test_a_ratio_by_bandwidth_compares_like_with_like(results):
    sweep = [f"mmd {scale} {gamma}" for scale in ("normal", "uniform") for gamma in (0.1, 0.8)]
    data = results(lambda row: row["gamma"] * (2 if row["scale"] == "normal" else 1), sweep, n=[1])
    sides = {"of": {"scale": "normal"}, "against": {"scale": "uniform"}}
    assert [row.value for row in data.judge(**RATIO | sides, y="rmse", by="gamma")] == [2, 2]


def test_the_slope_and_its_error_are_those_of_weighted_least_squares(results):
    n, rmse = np.array([10, 100, 1000, 5000]), np.array([0.3, 0.11, 0.03, 0.015])
    data = results(lambda row: rmse[n == row["n"]].item(), mcse=0.002, n=n.tolist())
    (row,) = data.judge(kind="slope", x="n", y="rmse", below=0)
    line, covariance = optimize.curve_fit(
        lambda x, a, b: a * x + b, np.log(n), np.log(rmse), sigma=0.002 / rmse, absolute_sigma=True
    )
    assert (row.value, row.mcse**2) == pytest.approx((line[0], covariance[0, 0]), rel=1e-5)


def test_a_power_law_crosses_where_algebra_says_with_its_relative_error_doubled(results):
    data = results(
        lambda row: 60 / row["n"] ** 0.5, mcse=lambda row: 0.6 / row["n"] ** 0.5, n=[90, 900, 3600]
    )
    keys = {"kind": "crossing", "x": "n", "y": "bound", "below": 1000}
    (row,) = data.judge(threshold=math.sqrt(2), **keys)
    # The crossing lies midway between two points, so it averages their errors of 1% each.
    assert (row.value, row.mcse) == pytest.approx((1800, 1800 * 2 * 0.01 / math.sqrt(2)))
    assert data.judge(threshold=0.1, **keys)[0].verdict == "undecided"


def test_the_best_bandwidth_minimises_the_worst_case_and_is_unsure_on_a_plateau(results):
    def best(mcse):
        data = results(
            lambda row: abs((row["gamma"] or 0.4) - row["tau"]),
            ["cml", *(f"mmd normal {gamma}" for gamma in (0.1, 0.4, 0.7))],
            mcse=mcse,
            tau=[0.1, 0.7],
        )
        keys = {"x": "gamma", "reduce": {"tau": "max"}, "above": 0.3, "below": 0.5}
        return data.judge(kind="best", **keys)[0]

    sharp, flat = best(mcse=0.001), best(mcse=100)
    assert (sharp.value, sharp.verdict) == (0.4, "holds")
    assert flat.mcse == pytest.approx(np.std([0.1, 0.4, 0.7]), rel=0.1)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.floats(-1e6, 1e6), st.floats(1e-5, 1e3))
def test_rounding_loses_far_less_than_the_error(value, mcse):
    text = with_error(value, mcse).replace("−", "-").replace(",", "")
    shown, error = map(float, text.split(" ± "))
    assert abs(shown - value) <= 0.051 * mcse
    assert error == pytest.approx(mcse, rel=0.051)


def test_a_claim_stays_text_on_both_pages():
    claim = "<script>|τ| *x*\n[a](b)"
    section = Section(claim, claim, [Listing([claim], [[claim]], claim)])
    assert "<script>" not in as_html([section])
    assert as_markdown([section]).endswith("| \\<script\\>\\|τ\\| \\*x\\* \\[a\\](b) |\n")


def test_the_page_opens_with_the_papers_claims_each_with_its_worst_verdict_and_figure(results):
    data = results(lambda row: row["n"], n=[1, 2, 3])
    figures = {"bias": Figure(x="n", y="bias"), "érror": Figure(x="n", y="rmse")}
    declared = {
        "a": {"claim": "Doubted.", "source": "challenge", "by": "n", "below": 1.5},
        "b": {"claim": "Ours.", "below": 9, "figure": "bias"},
        "c": {"claim": "Theirs.", "source": "paper", "by": "n", "below": 9},
    }
    findings = {name: Finding(**keys).linked(figures) for name, keys in declared.items()}
    brief = Brief(scenario="s", title="s", aim="", captions={}, findings=findings)
    page = list(sections([Claim(brief, name, data.judge(**x)) for name, x in declared.items()]))
    lines = [line for line in as_markdown(page).splitlines() if "../figures/" in line]
    assert [line.split(" | ")[:2] for line in lines] == [
        ["| Theirs.", "holds"],
        ["| Ours.", "holds"],
        ["| Doubted.", "fails in 2 of 3"],
    ]
    assert "3.0000 ± 0.0010, wanted ≤ 9 (n = 3)" in lines[0]
    assert lines[1].endswith("(../figures/s.bias.png) |")
    assert '<a href="../figures/s.%C3%A9rror.png">' in as_html(page)
    assert [x.title.split()[1] for x in page[1:4]] == ["paper's", "study's", "asked"]
