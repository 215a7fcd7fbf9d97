import json
from pathlib import Path

import pytest

from copula_mmd.errors import InputError
from copula_mmd.study.plan.check import default_figures
from copula_mmd.study.plan.load import load_study
from copula_mmd.study.report.outputs import brief_of
from copula_mmd.study.spec.scenario import Brief

DATA = "{family: [gaussian, clayton], tau: 0.5, n: 100}"
ESTIMATORS = "{method: [cml, mmd]}"


def planned(folder, data=DATA, estimators=ESTIMATORS, **reports):
    lines = [f"{kind}: {json.dumps({'f': keys})}" for kind, keys in reports.items()]
    return folder.plan("\n".join([f"data: {data}", f"estimators: {estimators}", *lines]))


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
def test_a_mistake_in_a_figure_is_named(folder, keys, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        planned(folder, figures={"x": "n", "y": "mse"} | keys)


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
def test_a_mistake_in_a_finding_is_named(folder, keys, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        planned(folder, findings={"claim": "", "below": 1} | keys)


def test_a_figure_as_people_type_it_reaches_its_job_unchanged(folder):
    where = {"Family": "Clayton", "n": {"from": "1e2"}, "scale": ["normal", None]}
    planned(folder, figures={"x": "N", "y": "RMSE", "where": where})
    brief = brief_of(load_study(folder.root), "s")
    figures = brief.figures
    assert (figures["f"].x, figures["f"].y) == ("n", ["rmse"])
    assert Brief.model_validate_json(brief.model_dump_json(by_alias=True)) == brief


def test_default_figures_follow_the_longest_axis_and_not_a_default_bandwidth(folder):
    rows = planned(folder).rows()
    assert len({row["gamma"] for row in rows} - {None}) == 2
    assert default_figures(rows)["rmse"].x == "family"
    grid = DATA.replace("100", "[10, 20, 30], contamination: uniform, epsilon: [0, 0.1]")
    figures = default_figures(planned(folder, grid).rows())
    assert {name: x.x for name, x in figures.items()} == {"bias": "n", "rmse": "n"}


def test_a_plugins_parameter_is_an_axis_like_any_other(folder):
    folder.write("own.py", "def f(u, trim): return 0")
    entries = f"[{ESTIMATORS}, {{function: 'own.py:f', params: {{trim: [0.05, 0.1]}}}}]"
    heatmap = {"kind": "heatmap", "x": "n", "y": "trim", "value": "mse"}
    plan = planned(folder, estimators=entries, figures=heatmap)
    assert default_figures(plan.rows())["rmse"].x == "trim"
    for keys, message in [
        ({"color": "trimm"}, "Did you mean 'trim'"),
        ({"where": {"trim": 0.2}}, "It takes 0.05, 0.1"),
    ]:
        with pytest.raises(InputError, match=message):
            planned(folder, estimators=entries, figures={"x": "n", "y": "mse"} | keys)


def test_a_function_that_returns_a_p_value_has_the_default_level(folder):
    code = """
        def answer(found):
            return {"p_value": found}

        def check(u):
            if len(u) == 30:
                raise ValueError
            return answer(0.04)

        def estimate(u):
            return 0  # Without a p_value.
    """
    folder.write("own.py", code)
    folder.run("""
        replicates: 2
        data: {family: [frank, joe], tau: 0.5, n: [20, 30]}
        estimators:
          - {method: itau, measure: goodness-of-fit, resamples: 19}
          - {function: "own.py:check"}
          - {function: "own.py:check", level: 0.99}
          - {method: cml}
          - {function: "own.py:estimate"}
    """)
    expected = {"itau": 0.95, "own.check": 0.95, "own.check level=0.99": 0.99}
    expected |= {"cml": 0, "own.estimate": 0}
    for name in ("summary", "estimates"):
        rows = folder.table(name)
        assert set(zip(rows.estimator, rows.level.fillna(0), strict=True)) == set(expected.items())
    own = folder.table("summary").query("n == 20 and estimand == 'tau' and method == 'function'")
    assert set(own.dropna(subset="rejected")[["level", "rejected"]].itertuples(index=False)) == {
        (0.95, 1),
        (0.99, 0),
    }


def test_a_figure_may_ask_for_the_level_that_a_function_has_only_as_a_test(folder):
    folder.write("own.py", "def f(u): return 0")

    def plan(level):
        figure = {"x": "n", "y": "rejected", "where": {"level": level}}
        return planned(folder, estimators="{function: 'own.py:f'}", figures=figure)

    plan([0.95, None])
    with pytest.raises(InputError, match=r"It takes 0\.95"):
        plan(0.9)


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
