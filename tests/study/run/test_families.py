"""Every built-in family as truth, contamination and model, against the library's single fits."""

import numpy as np
import pytest

import copula_mmd as cm
from copula_mmd.models import COPULAS
from copula_mmd.study.design.columns import PARAMETERS, SHAPES
from copula_mmd.study.replay import replay
from copula_mmd.study.spec.grids import DataBlock, EstimatorEntry

MEMBERS = {
    "bb1": {"theta": 0.7, "delta": 1.5},
    "bb6": {"theta": 1.5, "delta": 1.4},
    "bb7": {"theta": 1.6, "delta": 0.9},
    "bb8": {"theta": 4.0, "delta": 0.8},
    "tawn": {"theta": 3.0, "psi1": 0.5, "psi2": 0.9},
    "student": {"theta": 0.6, "df": 3.0},
    "independence": {},
}


def keys(values):
    return "".join(f", {key}: {value}" for key, value in values.items())


def test_each_parameter_of_each_family_is_an_axis():
    assert set(PARAMETERS) <= DataBlock.model_fields.keys()
    assert set(SHAPES) <= EstimatorEntry.model_fields.keys()


@pytest.mark.parametrize("name", MEMBERS)
def test_a_study_records_what_a_single_fit_finds(folder, name):
    parameters = MEMBERS[name]
    rotation = 180 if 180 in COPULAS[name].family.rotations else 0
    truth = COPULAS[name](**parameters, rotation=rotation)
    asked = ["lower_tail", "upper_tail", *parameters]
    folder.run(f"""
        replicates: 2
        data: {{family: {name}, rotation: {rotation}, n: 200{keys(parameters)}}}
        estimators: {{method: [mmd, cml], interval: asymptotic, estimands: {asked}}}
    """)
    data = replay("s", 1, root=folder.root).x
    for row in folder.table("estimates").query("replicate == 1").to_dict("records"):
        fit = cm.fit(data, name, method=row["method"], rotation=rotation, serial=False)
        assert row["tau_error"] == pytest.approx(fit.tau - truth.tau, abs=1e-9)
        for key, value in parameters.items():
            assert row[f"{key}_error"] == pytest.approx(fit.parameters[key] - value)
            low, high = fit.confidence_interval(parameter=key)
            assert (row[f"{key}_low"], row[f"{key}_high"]) == pytest.approx((low, high))
            assert row[f"{key}_covered"] == (low <= value <= high)
        errors = np.subtract(fit.copula.tail_dependence, truth.tail_dependence)
        assert [row["lower_tail_error"], row["upper_tail_error"]] == pytest.approx(errors)
    summary = folder.table("summary")
    assert set(summary.estimand) == {"tau", *asked}
    assert summary[["bias", "rmse", "coverage"]].notna().all(axis=None)


def test_a_tail_that_follows_tau_has_the_interval_of_tau(folder):
    """Gumbel's upper tail is 2 - 2^(1 - τ). The two intervals agree to first order."""
    folder.run("""
        replicates: 2
        data: {family: gumbel, tau: 0.5, n: 5000}
        estimators: {method: cml, interval: asymptotic, estimands: upper_tail}
    """)
    fits = folder.table("estimates")
    for end in ("low", "high"):
        mapped = 2 - 2 ** (1 - fits[f"tau_{end}"].to_numpy())
        assert fits[f"upper_tail_{end}"].to_numpy() == pytest.approx(mapped, abs=3e-4)


def test_a_matrix_has_tails_by_pair(folder):
    folder.run("""
        replicates: 2
        data: {family: student, tau: 0.5, n: 200, d: 3}
        estimators: {method: mmd, interval: asymptotic, estimands: [df, upper_tail]}
    """)
    fit = cm.fit(replay("s", 0, root=folder.root).x, "student", method="mmd")
    tails = [fit.copula.pair(i, j).tail_dependence[1] for i, j in [(0, 1), (0, 2), (1, 2)]]
    row = folder.table("estimates").iloc[0]
    assert row.upper_tail_low < row.upper_tail_hat == pytest.approx(np.mean(tails))
    assert row.df_error == pytest.approx(fit.df - 4)


def test_tau_gives_theta_and_a_family_ignores_the_axes_of_others(folder):
    plan = folder.plan("""
        data: {family: [bb1, gumbel, independence], tau: 0.75, delta: [1, 2], n: 50}
        estimators: {method: cml}
    """)
    found = [(x["family"], x["tau"], x["theta"], x["delta"]) for x in plan.rows()]
    assert found == [  # For BB1, τ = 1 - 2/(δ(θ + 2)).
        ("bb1", 0.75, pytest.approx(6), 1),
        ("bb1", 0.75, pytest.approx(2), 2),
        ("gumbel", 0.75, 4, None),
        ("independence", 0, None, None),
    ]


def test_a_parameter_counts_only_in_its_own_family_and_a_tail_in_any(folder):
    folder.run("""
        replicates: 2
        data: {family: bb1, tau: 0.5, delta: 1.5, n: 99, contamination: "bb7:0.3:0.5", epsilon: 0.1}
        estimators:
          - {method: cml, family: [bb1, bb7], estimands: lower_tail}
          - {method: cml, delta: 1.5}
    """)
    assert folder.table("summary").groupby("estimator").estimand.agg(list).to_dict() == {
        "cml as bb1": ["tau", "theta", "delta", "lower_tail"],
        "cml as bb7": ["tau", "lower_tail"],
        "cml δ=1.5": ["tau", "theta"],
    }


def test_what_is_not_asked_for_is_not_stored(folder):
    folder.run("data: {family: student, tau: 0.5, n: 50}\nestimators: {method: cml}", replicates=2)
    assert set(folder.table("summary").estimand) == {"tau", "theta"}
    assert {"delta", "df_error", "lower_tail_hat"}.isdisjoint(folder.table("estimates"))


@pytest.mark.parametrize(
    ("data", "entry", "words"),
    [
        ("family: bb1, tau: 0.5", "", "give delta too"),
        ("family: bb1, tau: 0.5, delta: 0.5", "", "data.delta = 0.5"),
        ("family: bb1, tau: 0.2, delta: [1, 2]", "", "cannot have tau = 0.2.*list of blocks"),
        ("family: frank, tau: 0.5, psi1: 1", "", "psi1 belongs to the tawn family"),
        ("family: independence, tau: 0.5", "", "no parameter"),
        ("family: frank, tau: 0.5", ", estimands: df", "estimands = df: none of the estimators"),
        ("family: frank, tau: 0.5", ", delta: 2", "uses this key"),
        ("family: frank, tau: 0.5, epsilon: 0.1, contamination: 'bb1:0.5'", "", "bb1:0.5:delta"),
    ],
)
def test_a_mistake_is_named(folder, data, entry, words):
    with pytest.raises(cm.InputError, match=words):
        folder.plan(f"data: {{n: 50, {data}}}\nestimators: {{method: cml{entry}}}")


def test_a_figure_of_an_estimand_that_nobody_records_is_refused(folder):
    with pytest.raises(cm.InputError, match="no estimator records upper_tail"):
        folder.plan("""
            data: {family: joe, tau: 0.5, n: 50}
            estimators: {method: cml}
            figures: {f: {x: n, y: bias, where: {estimand: upper_tail}}}
        """)


def test_ties_are_treated_as_the_entry_says(folder):
    folder.run("""
        replicates: 2
        data: {family: clayton, tau: 0.5, n: 300, levels: 3}
        estimators: {method: mmd, ties: [interval, average]}
    """)
    data = replay("s", 0, root=folder.root).x
    rows = folder.table("estimates").query("replicate == 0")
    assert rows.estimator.tolist() == ["mmd normal", "mmd normal ties=average"]
    expected = [cm.fit(data, "clayton", method="mmd", ties=x).tau for x in rows.ties]
    assert rows.tau_hat.tolist() == pytest.approx(expected)
    assert abs(expected[0] - expected[1]) > 0.01


def test_outliers_in_the_first_rows_are_not_taken_for_serial_dependence(folder):
    folder.run("""
        replicates: 2
        data: {family: gaussian, tau: 0.5, n: 500, contamination: top-left, epsilon: 0.2}
        estimators: {method: cml, interval: asymptotic}
    """)
    shuffled = np.random.default_rng(0).permutation(replay("s", 0, root=folder.root).x)
    ends = cm.fit(shuffled, "gaussian", method="cml", serial=False).confidence_interval()
    row = folder.table("estimates").iloc[0]
    assert (row.tau_low, row.tau_high) == pytest.approx(tuple(ends), abs=1e-5)
