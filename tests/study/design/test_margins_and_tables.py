"""Data with SciPy's margins or from a real table, and estimators that know or fit the margins."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import copula_mmd as cm
from copula_mmd.errors import InputError
from copula_mmd.study.replay import replay


def scenario(data, *entries, replicates=4):
    listed = ", ".join(f"{{{entry}}}" for entry in entries)
    return f"replicates: {replicates}\ndata: {{{data}}}\nestimators: [{listed}]"


@pytest.mark.parametrize("kind", ["top-left", "code", "one-column", "both-signs"])
def test_margins_change_no_rank(folder, kind):
    data = f"family: gumbel, tau: 0.4, n: 50, contamination: {kind}, epsilon: 0.1"
    folder.run(scenario(data, "method: [cml, mmd]"))
    plain = folder.table("estimates").tau_hat.tolist()
    margins = "margins: [norm, 'T:3', 'lognorm:0.5/pareto:0.5']"
    folder.run(scenario(f"{data}, {margins}", "method: [cml, mmd]"))
    by_margins = folder.table("estimates").groupby("margins").tau_hat.apply(list).to_dict()
    assert by_margins == dict.fromkeys(["norm", "t:3", "lognorm:0.5/pareto:0.5"], plain)


def test_the_rows_have_their_margins(folder):
    folder.plan(scenario("family: frank, tau: 0.4, n: 500", "method: cml"))
    u = replay("s", 0, root=folder.root).x
    folder.plan(
        scenario("family: frank, tau: 0.4, n: 500, margins: 't:3:1:2/expon'", "method: cml")
    )
    expected = np.c_[stats.t(3, 1, 2).ppf(u[:, 0]), stats.expon.ppf(u[:, 1])]
    np.testing.assert_allclose(replay("s", 0, root=folder.root).x, expected)


def test_the_variances_of_the_gaussian_copula_are_the_closed_forms(folder):
    data = "family: gaussian, theta: 0.7, n: 1000"
    folder.run(scenario(data, "method: cml, margins: [ranks, known]", replicates=1500))
    rows = folder.table("summary").query("estimand == 'theta'").set_index("fitted_margins")
    for margins, variance in (("ranks", 0.51**2), ("known", 0.51**2 / 1.49)):
        row = rows.loc[margins]
        assert row.sd == pytest.approx(np.sqrt(variance / 1000), abs=4 * row.sd_mcse)


def test_the_full_mle_and_ifm_are_those_of_brute_force(folder):
    data = "family: clayton, theta: 2, n: 100, margins: 'lognorm:0.5'"
    folder.run(scenario(data, "method: [cml, itau], margins: [known, norm, lognorm]"))
    x = replay("s", 0, root=folder.root).x
    uniforms = {
        "known": stats.lognorm(0.5).cdf(x),
        "norm": stats.norm.cdf(stats.zscore(x)),
        "lognorm": stats.norm.cdf(stats.zscore(np.log(x))),
    }
    fits = folder.table("estimates").query("replicate == 0").set_index("fitted_margins")
    assert fits.method.to_dict() == dict.fromkeys(uniforms, "cml") | {"ranks": "itau"}
    for name, u in uniforms.items():
        best = optimize.minimize_scalar(
            lambda theta, u=u: -cm.Clayton(theta).logpdf(u).sum(), bounds=(0.1, 9)
        )
        assert fits.theta_hat[name] == pytest.approx(best.x, rel=1e-3)


def test_a_function_gets_the_uniforms_of_its_margins(folder):
    folder.write("own.py", "def first(u, x): return {'tau': 0, 'u': u[0, 0], 'x': x[0, 0]}")
    data = "family: frank, tau: 0.4, n: 20, margins: logistic"
    folder.run(scenario(data, "function: own.py:first, margins: known"))
    fits = folder.table("estimates")
    np.testing.assert_allclose(fits.u, stats.logistic.cdf(fits.x))


def test_undoing_a_rotation_keeps_the_margins(folder):
    folder.write("own.py", "def first(u, x): return {'tau': 0, 'u': u[0, 0], 'x': x[0, 0]}")
    data = "family: clayton, rotation: [90, 180], theta: 2, n: 20, margins: expon"
    folder.run(scenario(data, "function: own.py:first, margins: known"))
    fits = folder.table("estimates")
    np.testing.assert_allclose(fits.u, stats.expon.cdf(fits.x))


def test_a_param_may_still_be_called_margins(folder):
    folder.write("own.py", "def draw(n, d, rng, margins): return rng.random((n, d))")
    data = "function: own.py:draw, tau: 0, n: 20, params: {margins: [light, heavy]}"
    folder.run(scenario(data, "method: itau, family: frank"))
    assert folder.table("summary").margins.tolist() == ["light", "heavy"]


def test_one_parameter_needs_no_more_rows_than_columns(folder):
    data = "family: [clayton, gaussian], tau: 0.5, n: 10, d: 30"
    with pytest.raises(InputError, match="more rows than columns"):
        folder.plan(scenario(data, "method: cml, family: gaussian"))
    folder.run(scenario(data, "method: [cml, itau, irho, mmd, oracle], family: clayton"))
    assert folder.table("summary").failed.sum() == 0


@pytest.mark.parametrize(
    ("data", "entry", "words"),
    [
        ("margins: nrom", "", "line 2: data.margins.*Did you mean 'norm'"),
        ("margins: t", "", "line 2: data.margins.*t:DF"),
        ("margins: 't:-1'", "", "does not allow"),
        ("margins: 'poisson:2'", "", "discrete"),
        ("margins: 'norm:0:1:2'", "", "at most loc, scale"),
        ("margins: 'norm:0:x'", "", "scale must be a positive number"),
        ("margins: norm/norm/norm", "", "each of the 2 columns"),
        ("columns: [a, b]", "", "needs a table"),
        ("", "margins: rank", "line 3: .*did you mean ranks"),
        ("", "margins: norm, interval: asymptotic", "fitted law"),
        ("", "margins: known, set_aside: errors", "need `margins: ranks`"),
    ],
)
def test_a_mistake_in_the_margins_is_named(folder, data, entry, words):
    with pytest.raises(InputError, match=words):
        folder.plan(scenario(f"family: frank, tau: 0.4, n: 20, {data}", f"method: cml, {entry}"))


@pytest.fixture
def claims(folder):
    table = pd.DataFrame(cm.Gumbel(2).rvs(400, rng=0) / 2, columns=["loss", "alae"]).round(6)
    folder.write("claims.csv", table.assign(year=2020).to_csv(index=False))
    return table


TABLE = "table: claims.csv, columns: [loss, alae], n: 100"
ENTRY = "method: itau, family: gumbel"


def test_rows_come_from_the_table_and_outliers_lie_beyond_them(folder, claims):
    folder.run(scenario(f"{TABLE}, contamination: top-left, epsilon: 0.05", ENTRY))
    assert folder.table("summary").tau[0] == pytest.approx(stats.kendalltau(*claims.T.values)[0])
    x = replay("s", 0, root=folder.root).x
    assert set(map(tuple, x[5:])) <= set(map(tuple, claims.values))
    assert (x[:5, 0] < claims.loss.quantile(0.05)).all()
    assert (x[:5, 0] < x[5:, 0].min()).all()
    assert (x[:5, 1] > x[5:, 1].max()).all()
    assert x.max() < 0.6  # By rank, though the values lie in the unit cube.


def test_an_edit_to_the_table_refits_and_another_spelling_does_not(folder, claims):
    assert folder.resume(scenario(TABLE, ENTRY)) == 4
    folder.write(
        "claims.csv", "Claims\n\n" + claims.to_csv(index=False, sep=";", decimal=",") + ";0,5"
    )
    assert folder.resume() == 0
    claims.iloc[7, 0] += 1e-6
    folder.write("claims.csv", claims.to_csv(index=False))
    assert folder.resume() == 4


@pytest.mark.parametrize(
    ("data", "entry", "words"),
    [
        ("table: none.csv, n: 50", ENTRY, "line 2: data.table = none.csv"),
        ("table: claims.csv, columns: [loss, alea], n: 50", ENTRY, "line 2.*alae"),
        ("table: claims.csv, columns: loss, n: 50", ENTRY, "line 2"),
        ("table: claims.csv, columns: [loss, year], n: 50", ENTRY, "'year'"),
        (f"{TABLE}, tau: 0.3", ENTRY, "a table takes no tau"),
        (TABLE, "method: cml", "name the family"),
        (TABLE, "method: cml, family: frank, margins: known", "margins of a real table"),
    ],
)
def test_a_mistake_with_a_table_is_named(folder, claims, data, entry, words):
    with pytest.raises(InputError, match=words):
        folder.plan(scenario(data, entry))
