from pathlib import Path

import pytest
from pydantic import ValidationError

from copula_mmd.errors import InputError
from copula_mmd.study.plan.check import check, default_figures
from copula_mmd.study.plan.load import load_study
from copula_mmd.study.report.outputs import specification
from copula_mmd.study.spec.reports import FIGURES, FigureSpec, FindingSpec
from copula_mmd.study.spec.view import AXES

ROWS = [
    dict.fromkeys(AXES) | {"family": family, "fitted_family": family, "n": 100} | estimator
    for family, gamma in (("gaussian", 0.8), ("clayton", 0.4))
    for estimator in ({"method": "cml"}, {"method": "mmd", "scale": "normal", "gamma": gamma})
]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"colour": "n"}, "colour"),
        ({"x": "epsilom"}, "Did you mean 'epsilon'"),
        ({"kind": "heat"}, "Did you mean 'heatmap'"),
        ({"kind": "heatmap", "y": "tau"}, "needs the key value"),
        ({"kind": "box"}, "y for kind box"),
        ({"facet": "n"}, "only one role"),
        ({"where": {"tau": {"form": 0}}}, "Did you mean 'from'"),
        ({"where": {"family": "claytn"}}, "figures.f.where.*Did you mean 'clayton'"),
        ({"where": {"n": [100, 1000]}}, "n is never 1000 here. It takes 100"),
        ({"where": {"method": "cml", "scale": "normal"}}, "at once"),
        ({"x": "gamma", "where": {"method": "cml"}}, "gamma does not apply"),
    ],
)
def test_a_mistake_in_a_figure_is_named(keys, message):
    with pytest.raises((ValidationError, InputError), match=message):
        check({"figures": {"f": FigureSpec.model_validate({"x": "n", "y": "mse"} | keys)}}, ROWS)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"below": None}, "needs a limit"),
        ({"above": 2}, "no number is above 2"),
        ({"kind": "slope"}, "needs the key x"),
        ({"kind": "slope", "x": "family"}, "family is not a number"),
        ({"kind": "ratio", "of": {"method": "itau"}, "against": {}}, "findings.f.of"),
    ],
)
def test_a_mistake_in_a_finding_is_named(keys, message):
    with pytest.raises((ValidationError, InputError), match=message):
        check(
            {"findings": {"f": FindingSpec.model_validate({"claim": "", "below": 1} | keys)}}, ROWS
        )


def test_a_figure_as_people_type_it_reaches_its_job_unchanged():
    where = {"Family": "Clayton", "n": {"from": "1e2"}, "scale": ["normal", None]}
    figures = {"f": FigureSpec.model_validate({"x": "N", "y": "RMSE", "where": where})}
    check({"figures": figures}, ROWS)
    assert (figures["f"].x, figures["f"].y) == ("n", ["rmse"])
    assert FIGURES.validate_json(specification(figures)) == figures


def test_default_figures_follow_the_longest_axis_and_not_a_default_bandwidth():
    assert default_figures(ROWS)["rmse"].x == "family"
    grid = [row | {"n": n, "epsilon": x} for row in ROWS for n in (1, 2, 3) for x in (0, 0.1)]
    assert {name: x.x for name, x in default_figures(grid).items()} == {"bias": "n", "rmse": "n"}


def test_a_plugins_parameter_is_an_axis_like_any_other():
    rows = [*ROWS, *(ROWS[0] | {"method": "function", "trim": x} for x in (0.05, 0.1))]
    assert default_figures(rows)["rmse"].x == "trim"
    check({"figures": {"f": FigureSpec(kind="heatmap", x="n", y="trim", value="mse")}}, rows)
    for keys, message in [
        ({"color": "trimm"}, "Did you mean 'trim'"),
        ({"where": {"trim": 0.2}}, "It takes 0.05, 0.1"),
    ]:
        with pytest.raises(InputError, match=message):
            check({"figures": {"f": FigureSpec(x="n", y="mse", **keys)}}, rows)


def test_the_papers_scenarios_have_the_papers_size():
    study = load_study(Path(__file__).parents[3])
    sweep = 2 * 22 * 3  # scales, bandwidths, solver settings
    assert {name: study.plans[name].fits for name in study.names("paper")} == {
        "bandwidth": 200 * 19 * 2 * (2 + 3 * sweep),
        "bandwidth-families": 200 * 2 * (3 * 9 * (2 + sweep) + 8 * (1 + sweep)),
        "contamination": 200 * 10 * 21 * 4,
        "families": 200 * 21 * (3 * 4 + 3),
        "sample-size": 200 * 11 * 3 * 4,
        "intervals": 100 * 2 * 2 * 2,
    }
