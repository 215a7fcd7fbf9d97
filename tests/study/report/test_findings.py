import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import optimize, stats

from copula_mmd.study.report.findings.chapters import Claim, ScenarioClaims, sections, with_error
from copula_mmd.study.report.findings.pages import (
    ClaimBlock,
    ContentsBlock,
    FigureBlock,
    PageSection,
    TableBlock,
    as_html,
    as_markdown,
)
from copula_mmd.study.spec.reports import FigureSpec, FindingSpec
from copula_mmd.study.spec.scenario import Brief

MMD = "mmd normal 0.8"
RATIO = {"kind": "ratio", "of": {"method": "mmd"}, "against": {"method": "cml"}, "below": 1}


@pytest.mark.parametrize(
    ("coverage", "verdict"),
    [(0.95, "holds"), (0.935, "likely holds"), (0.975, "likely fails"), (0.91, "fails")],
)
def test_the_verdict_weighs_the_distance_from_a_limit_by_the_error(results, coverage, verdict):
    data = results(lambda row: coverage if row["n"] == 2 else 0.95, mcse=0.005, n=[1, 2, 3])
    (row,) = data.check(y="coverage", above=0.93, below=0.97)
    assert (row.value, row.mcse, row.verdict) == (coverage, 0.005, verdict)


def test_a_failed_claim_names_its_worst_case_in_each_group(results):
    data = results(lambda row: row["n"] * row["tau"], n=[1, 2], tau=[0.25, 0.75])
    assert [(x.setting, x.verdict, x.note) for x in data.check(by="n", below=1)] == [
        ("n = 1", "holds", "The least favourable of 2 cases (τ = 0.75); the claim is met in 2."),
        ("n = 2", "fails", "The least favourable of 2 cases (τ = 0.75); the claim is met in 1."),
    ]


@pytest.mark.parametrize("counts", [{"replicates": 20}, {"failed": 80}])
def test_few_replicates_decide_nothing(results, counts):
    (row,) = results(lambda row: 0.5, counts=counts, n=[1]).check(below=1)
    assert (row.value, row.verdict) == (0.5, "undecided")


@pytest.mark.parametrize("reduce", [{}, {"n": "max"}, {"n": "min"}, {"n": "mean"}])
def test_a_cell_without_a_number_keeps_a_claim_from_holding(results, reduce):
    data = results(lambda row: math.nan if row["n"] == 2 else 0.5, n=[1, 2, 3])
    (row,) = data.check(below=1, reduce=reduce)
    assert row.verdict == "undecided"
    assert row.note.startswith("There is no number for “CML”")


def test_a_case_without_a_number_is_not_counted_as_one_that_misses(results):
    data = results(lambda row: [0.5, math.nan, 2][row["n"]], n=[0, 1, 2])
    (row,) = data.check(below=1)
    assert row.verdict == "fails"
    assert row.note.endswith("the claim is met in 1, and there is no number in 1.")


@pytest.mark.parametrize(("replicates", "verdict"), [(30, "likely holds"), (300, "holds")])
def test_a_share_of_zero_is_as_sure_as_its_wilson_interval(results, replicates, verdict):
    data = results(lambda row: 0.0, mcse=0.0, counts={"replicates": replicates}, n=[1])
    (row,) = data.check(y="rejected", below=0.05)
    wilson = stats.binomtest(0, replicates).proportion_ci(method="wilson")
    assert (1.96 * row.mcse, row.verdict) == (pytest.approx(wilson.high, rel=1e-3), verdict)


def test_a_mean_over_independent_cells_has_the_error_of_a_mean(results):
    data = results(lambda row: row["n"], mcse=0.2, n=[1, 2, 3, 6])
    (row,) = data.check(reduce={"n": "mean"}, below=9)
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
    (row,) = data.check(**RATIO)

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
    each = [(row.value, row.mcse) for row in data.check(**keys, by="n")]
    np.testing.assert_allclose(each, np.transpose([[-0.1, -0.2], errors]))
    (row,) = data.check(**keys, reduce={"n": "mean"})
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
    first, second = data.check(**RATIO | sides, by="n")
    for row in (first, second):
        assert (row.value, row.mcse) == pytest.approx((1.5, 1.5 * 0.01 * math.sqrt(2)))


def test_a_ratio_by_bandwidth_compares_like_with_like(results):
    sweep = [f"mmd {scale} {gamma}" for scale in ("normal", "uniform") for gamma in (0.1, 0.8)]
    data = results(lambda row: row["gamma"] * (2 if row["scale"] == "normal" else 1), sweep, n=[1])
    sides = {"of": {"scale": "normal"}, "against": {"scale": "uniform"}}
    assert [row.value for row in data.check(**RATIO | sides, y="rmse", by="gamma")] == [2, 2]


def failing(results, who, value=0.5):
    """MMD's MSE is `value` times CML's. One of the two fails on 52 replicates of 100."""

    def fits(row):
        squares = np.linspace(1, 2, 100) * (value if row["method"] == "mmd" else 1)
        return {
            "tau_squared_error": np.where(
                (row["method"] == who) & (np.arange(100) >= 48), np.nan, squares
            )
        }

    data = results(
        lambda row: value if row["method"] == "mmd" else 1, ["cml", MMD], fits=fits, n=[1]
    )
    data.summary.loc[data.summary["method"] == who, "failed"] = 52
    return data


@pytest.mark.parametrize("reduce", [{}, {"n": "mean"}])
@pytest.mark.parametrize(
    ("who", "ratio", "verdict"),
    [
        ("mmd", 0.5, "undecided"),
        ("mmd", 2, "fails"),
        ("cml", 0.5, "holds"),
        ("cml", 2, "undecided"),
    ],
)
def test_no_estimator_wins_on_the_replicates_that_it_chose(results, who, ratio, verdict, reduce):
    (row,) = failing(results, who, ratio).check(**RATIO, reduce=reduce)
    assert (row.value, row.verdict) == (pytest.approx(ratio), verdict)
    assert "52 of 100" in row.note


@pytest.mark.parametrize(
    ("keys", "verdict"),
    [
        ({"below": 1}, "undecided"),
        ({"below": 0.1}, "fails"),
        ({"above": 0.1}, "holds"),
        ({"y": "coverage", "above": 0.1}, "undecided"),
    ],
)
def test_failed_fits_never_help_an_estimator_meet_a_limit(results, keys, verdict):
    (row,) = failing(results, "mmd").check(where={"method": "mmd"}, **keys)
    assert row.verdict == verdict


@pytest.mark.parametrize(
    "keys",
    [
        {"below": 100},
        {"below": 100, "by": "estimator"},
        RATIO | {"against": {"method": ["cml", "function"]}, "below": 2},
        RATIO | {"of": {"method": "function"}, "below": 2, "by": "n"},
    ],
)
def test_a_claim_does_not_hold_without_one_of_its_estimators(results, keys):
    data = results(lambda row: 1.0, ["cml", MMD, "mine"], n=[1])
    data = data._replace(summary=data.summary.query("label != 'mine' or estimand == 'tau'"))
    last = data.check(**keys, where={"estimand": "theta"})[-1]
    assert last.verdict == "undecided"
    assert re.search("No estimate of θ.*mine", last.note)


def test_means_by_estimator_are_over_the_cells_that_all_share(results):
    data = results(lambda row: row["n"], ["cml", MMD], n=[1, 3])
    data = data._replace(summary=data.summary.query("method == 'mmd' or n == 1"))
    rows = data.check(by="estimator", reduce={"n": "mean"}, below=9)
    assert [row.value for row in rows] == [1, 1]
    assert "leaves out 1 of 2" in rows[1].note


def test_a_ratio_names_both_sides_and_the_cells_without_the_rival(results):
    data = results(lambda row: 1.0, ["cml", MMD], n=[1, 3])
    data = data._replace(summary=data.summary.query("method == 'mmd' or n == 1"))
    (row,) = data.check(**RATIO)
    assert row.quantity == "MSE of τ, as the ratio of “MMD, normal scale” to “CML”"
    assert row.note == "There is no “CML” to compare with in 1 of 2 cells."


def test_the_slope_and_its_error_are_those_of_weighted_least_squares(results):
    n, rmse = np.array([10, 100, 1000, 5000]), np.array([0.3, 0.11, 0.03, 0.015])
    data = results(lambda row: rmse[n == row["n"]].item(), mcse=0.002, n=n.tolist())
    (row,) = data.check(kind="slope", x="n", y="rmse", below=0)
    line, covariance = optimize.curve_fit(
        lambda x, a, b: a * x + b, np.log(n), np.log(rmse), sigma=0.002 / rmse, absolute_sigma=True
    )
    assert (row.value, row.mcse**2) == pytest.approx((line[0], covariance[0, 0]), rel=1e-5)


def test_a_power_law_crosses_where_algebra_says_with_its_relative_error_doubled(results):
    data = results(
        lambda row: 60 / row["n"] ** 0.5, mcse=lambda row: 0.6 / row["n"] ** 0.5, n=[90, 900, 3600]
    )
    keys = {"kind": "crossing", "x": "n", "y": "bound", "below": 1000}
    (row,) = data.check(threshold=math.sqrt(2), **keys)
    # The crossing lies midway between two points, so it averages their errors of 1% each.
    assert (row.value, row.mcse) == pytest.approx((1800, 1800 * 2 * 0.01 / math.sqrt(2)))
    assert data.check(threshold=0.1, **keys)[0].verdict == "undecided"


def test_the_best_bandwidth_minimises_the_worst_case_and_is_unsure_on_a_plateau(results):
    def best(mcse):
        data = results(
            lambda row: abs((row["gamma"] or 0.4) - row["tau"]),
            ["cml", *(f"mmd normal {gamma}" for gamma in (0.1, 0.4, 0.7))],
            mcse=mcse,
            tau=[0.1, 0.7],
        )
        keys = {"x": "gamma", "reduce": {"tau": "max"}, "above": 0.3, "below": 0.5}
        return data.check(kind="best", **keys)[0]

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


@pytest.fixture
def drawn(tmp_path, monkeypatch):
    """Runs in a folder that has the figures `bias` and `érror` of the scenarios `s` and `t`."""
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "results/figures").mkdir(parents=True)
    for name in ("s.bias", "s.érror", "t.bias", "t.érror"):
        Image.new("RGB", (20, 10)).save(folder / f"{name}.png", dpi=(200, 200))


def test_a_users_words_stay_text_on_both_pages(drawn):
    text, path = '"><script>|τ| *x*\n[a](b)', "results/figures/s.bias.png"
    listing = TableBlock([text], [[text]], text)
    blocks = [ContentsBlock([(text, "")]), listing, ClaimBlock("", text, "holds", text, listing)]
    page = [
        PageSection(text, text, [*blocks, FigureBlock(path, text), FigureBlock(path, text, True)])
    ]
    assert "<script>" not in as_html(page) + as_markdown(page)
    assert '| "\\>\\<script\\>\\|τ\\| \\*x\\* \\[a\\](b) |\n' in as_markdown(page)


def chapter(data, scenario, **declared):
    figures = {"bias": FigureSpec(x="n", y="bias"), "érror": FigureSpec(x="n", y="rmse")}
    findings = {
        x: FindingSpec(claim=f"{x}.", **keys).linked(figures) for x, keys in declared.items()
    }
    captioned = {
        x: figures[x].model_copy(update={"caption": f"Caption of {scenario}.{x}."}) for x in figures
    }
    brief = Brief(
        scenario=scenario, title=f"On {scenario}", aim="", figures=captioned, findings=findings
    )
    return ScenarioClaims(
        brief, [Claim(x, findings[x], data.check(**declared[x])) for x in declared]
    )


@pytest.mark.parametrize("render", [as_html, as_markdown])
def test_the_papers_scenarios_come_first_with_each_claim_under_its_figure(results, drawn, render):
    data = results(lambda row: row["n"], n=[1, 2, 3])
    ours = chapter(data, "s", Ours={"below": 9, "figure": "bias"}, Unseen={"y": "sd", "below": 9})
    doubted = {"source": "challenge", "by": "n", "below": 1.5}
    theirs = chapter(data, "t", Doubted=doubted, Theirs={"source": "paper", "by": "n", "below": 9})
    page = render(list(sections([ours, theirs])))
    in_order = [
        *("The paper’s results", "1 claim holds. Of those added here, 1 claim fails"),
        *("Caption of t.érror.", "Holds.", "Theirs."),
        *("For n = 3: MSE of τ by “CML” = 3.0000 ± 0.0010, where the claim needs ≤ 9.",),
        *("Fails in 2 of 3.", "Not the paper’s claim", "Doubted.", "Beyond the paper"),
        *("Caption of s.bias.", "Ours.", "Caption of s.érror.", "Unseen."),
    ]
    assert re.search(".*".join(map(re.escape, in_order)), page, re.DOTALL)


def test_a_caption_that_only_repeats_the_aim_is_left_out(results, drawn):
    brief = chapter(results(lambda row: 1.0, n=[1]), "s").brief
    page = as_html(
        list(sections([ScenarioClaims(brief.model_copy(update={"aim": "Caption of s.bias."}), [])]))
    )
    assert (page.count("Caption of s.bias."), page.count("Caption of s.érror.")) == (1, 1)


def test_a_users_page_has_no_word_of_the_paper_and_needs_no_other_file(results, drawn):
    data = results(lambda row: row["n"], n=[1, 2])
    doubted = {"source": "challenge", "below": 1}
    page = list(sections([chapter(data, "s", A={"below": 9}, B=doubted), chapter(data, "t")]))
    html, markdown = as_html(page), as_markdown(page)
    assert "paper" not in html + markdown
    assert html.count('src="data:image/') == html.count("<figure>") == 4
    assert re.findall('href="(.*?)"', html) == ["#on-s", "#on-t"]
    assert 'id="on-t"' in html
    assert "![t.érror](../figures/t.%C3%A9rror.png)" in markdown
