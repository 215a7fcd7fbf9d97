"""Params, arguments by name and intervals: a plug-in can do what a built-in one can."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import copula_mmd as cm
from copula_mmd.errors import InputError
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.files.storage import read_metadata
from copula_mmd.study.replay import replay
from copula_mmd.study.results.aggregate import combine

OWN = """
import numpy as np
import copula_mmd as cm

def typed(u, family, k, how, flag, gamma=0.0):
    assert (type(k), type(how), type(flag)) == (int, str, bool)
    return k / 10 + len(how) / 100 + flag / 1000

def shifted(u, shift): return shift / 10
def spoil(clean, shift, scale=1): return scale * clean + shift
def anything(u, family, **params): return 0
def likelihood(u, family): return cm.fit(u, family, method="cml", ties="average").tau
def unrotated(u, x): return {"tau": x[0, 0], "low": u[0, 0] - 2, "high": 1}
def first(x, family): return x[0, 0]
def told(u, family, level, df=7): return {"tau": df / 10, "low": -level, "high": level}
def with_error(u, family): return {"tau": u[0, 0], "standard_error": 0.1}
"""
DATA = "family: frank, tau: 0.5, n: 30"
SPOILT = DATA + ", epsilon: 0.1, contamination: {function: own.py:spoil, params: {%s}}"


@pytest.fixture
def run(folder):
    folder.write("own.py", OWN)

    def run(data, *entries, replicates=2):
        listed = ", ".join(f"{{{entry}}}" for entry in entries)
        folder.run(f"{{replicates: {replicates}, data: {{{data}}}, estimators: [{listed}]}}")
        return folder.table("estimates")

    return run


def test_params_keep_their_types_and_are_columns(run, folder):
    params = "k: {from: 1, to: 2, step: 1}, how: [a, bcd], flag: [true, false], gamma: 0.5"
    entry = f"function: own.py:typed, params: {{{params}}}, label: $\\tau_k$"
    fits = run(DATA, entry, "method: itau")
    own = fits.query("method == 'function'")
    assert len(own) == 8 * 2
    expected = own.k / 10 + own.how.str.len() / 100 + own.flag / 1000
    np.testing.assert_allclose(own.tau_hat, expected.astype(float))
    assert set(own.gamma) == {0.5}
    assert own.estimator.iloc[0] == "$\\tau_k$ k=1 how=a flag=true"
    assert fits.query("method == 'itau'")[["k", "how", "flag"]].isna().all(axis=None)
    assert {"k", "how", "flag"} <= set(folder.table("summary"))
    metadata = read_metadata(folder.root / Paths("s").summary)
    assert metadata["params"] == {"data": [], "estimator": ["flag", "how", "k"]}


def test_a_contamination_gets_the_rows_that_it_replaces(run, folder):
    run(SPOILT % "shift: [1, 3]", "method: [itau, cml]")
    assert set(folder.table("differences")["shift"]) == {1, 3}
    again = replay("s", 1, root=folder.root, shift=3)
    assert again.outliers.sum() == 3
    assert ((again.x > 3) == again.outliers[:, None]).all()
    assert (again.x < 4).all()


def test_a_name_that_is_taken_gets_its_owner_in_front(run):
    entry = "function: own.py:shifted, params: {shift: [4, 5]}"
    fits = run(SPOILT % "shift: [1, 3], scale: 2", entry, "method: mmd")
    assert set(fits["shift"]) == {1, 3}
    assert (set(fits.contamination_scale), set(fits.scale.dropna())) == ({2}, {"normal"})
    own = fits.query("method == 'function'")
    assert len(own) == 8
    assert own.tau_hat.equals(own.estimator_shift / 10)


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("function: own.py:anything, params: {n: 1}", "a column n already"),
        ("function: own.py:anything, params: {rng: 1}", "itself gives anything its rng"),
        ("function: own.py:shifted, params: {shfit: 1}", "shifted must take"),
        ("function: own.py:anything, params: {k: [[1, 2]]}", "a param is a number"),
        ("function: own.py:anything, params: {k: []}", "a param is a number"),
        ("function: own.py:anything, gamma: 0.9", "uses this key"),
        ("function: own.py:anything, measure: distance", "needs a built-in method"),
        ("method: cml, params: {trim: 0.1}", "no family that this entry fits has"),
    ],
)
def test_a_mistake_is_refused_before_any_job(run, entry, words):
    with pytest.raises(InputError, match=f"line 1: .*{words}"):
        run(DATA, entry)


def test_summaries_whose_params_differ_in_type_are_combined(run, folder):
    paths = []
    for i, value in enumerate(["1", "0.5", "auto"]):
        run(DATA, f"function: own.py:anything, params: {{k: {value}}}")
        paths.append((folder.root / Paths("s").summary).rename(folder.root / f"{i}.parquet"))
    for count, expected in ((2, [1, 0.5]), (3, ["1", "0.5", "auto"])):
        combine(paths[:count], folder.root / "all.parquet", {"seed": 1, "fingerprint": ""})
        assert (
            cm.read_results(folder.root / "all.parquet").query("estimand == 'tau'").k.tolist()
            == expected
        )


def test_arguments_by_name(run, folder):
    data = "family: [student, frank], df: 3, tau: 0.5, n: 30"
    fits = run(data, "function: own.py:told, level: [0.4, 0.9]", "function: own.py:first")
    told = fits.query("function == 'own.py:told'")
    assert (told.tau_hat == told.family.map({"student": 0.3, "frank": 0.7})).all()
    summary = folder.table("summary").query("function == 'own.py:told' and estimand == 'tau'")
    assert summary.coverage.tolist() == [0, 1, 0, 1]
    assert summary.length.equals(2 * summary.level)
    again = replay("s", 0, root=folder.root, family="frank")
    assert again.fit("own.first")["tau_hat"] == again.x[0, 0] != again.u[0, 0]


SIGNATURES = [
    *("x", "u", "x, family", "x, u", "u, x", "family, x", "x, rng", "x, family, u"),
    *("x, model", "x, model=None", "x, model, u", "rows, model, x", "rng, x, trim=0.1"),
    *("x, /", "x, u, /", "x, family, /", "x, *others", "x, **others", "u, family, *, x"),
]


@pytest.fixture(scope="module")
def signatures_run(new_folder):
    """A study with a function of each signature, which saves the arguments of its last call."""
    folder, code = new_folder(), ["import numpy as np"]
    for i, arguments in enumerate(SIGNATURES):
        keep = f"np.save('seen{i}.npy', {{k: v for k, v in locals().items() if k != 'rng'}})"
        code.append(f"def f{i}({arguments}): {keep}; return 0")
    folder.write("seen.py", "\n".join(code))
    entries = ", ".join(f"{{function: seen.py:f{i}}}" for i in range(len(SIGNATURES)))
    folder.run(f"{{replicates: 2, data: {{{DATA}}}, estimators: [{entries}]}}")
    assert set(folder.table("estimates").status) == {"ok"}
    return folder.root, replay("s", 1, root=folder.root)


@pytest.mark.parametrize("arguments", SIGNATURES)
def test_a_name_of_the_study_means_the_same_in_any_place(signatures_run, arguments):
    root, last = signatures_run
    meanings = {"x": last.x, "u": last.u, "rows": last.u, "family": "frank", "model": "frank"}
    seen = np.load(root / f"seen{SIGNATURES.index(arguments)}.npy", allow_pickle=True).item()
    seen.pop("others", None)
    assert seen
    for name, value in seen.items():
        np.testing.assert_array_equal(value, (meanings | {"trim": 0.1})[name])


@pytest.mark.parametrize("arguments", ["rows, x", "rows, rng", "family, rows"])
def test_an_unknown_name_is_refused_where_its_place_does_not_tell(run, folder, arguments):
    folder.write("odd.py", f"def f({arguments}): return 0")
    with pytest.raises(InputError, match="each needs the study's own name"):
        run(DATA, "function: odd.py:f")


def test_a_rotation_is_undone_in_the_raw_rows_and_redone_in_the_interval(run, folder):
    fit = run("family: joe, rotation: 90, tau: -0.5, n: 30", "function: own.py:unrotated").iloc[0]
    again = replay("s", 0, root=folder.root)
    expected = (again.x[0, 0] - 1, -1, 1 + again.u[0, 0])
    assert (fit.tau_hat, fit.tau_low, fit.tau_high) == pytest.approx(expected)


def test_a_standard_error_gives_an_asymptotic_interval(run):
    fits = run(DATA, "function: own.py:with_error, interval: asymptotic, level: 0.9")
    reach = stats.norm.ppf(0.95) * 0.1 / (1 - fits.tau_hat**2)
    np.testing.assert_allclose(fits.tau_high, np.tanh(np.arctanh(fits.tau_hat) + reach))
    np.testing.assert_allclose(fits.studentised, fits.tau_error / 0.1)


def test_resampling_a_plugin_gives_the_interval_of_the_method_that_it_wraps(run):
    how = ", interval: [bootstrap, subsampling], resamples: 19"
    data = "family: gaussian, tau: 0.4, n: 100"
    fits = run(data, "function: own.py:likelihood" + how, "method: cml" + how)
    own, built_in = fits[["tau_low", "tau_high"]].to_numpy().reshape(2, -1)
    np.testing.assert_allclose(own, built_in, atol=1e-6, equal_nan=False)


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ("{'tau': 0, 'lower': 0}", "the keys tau, lower"),
        ("{'low': 0}", "the keys low"),
        ("{'tau': 0, 'low': 0.2, 'high': 0.1}", "low above its high"),
        ("{'tau': 0, 'standard_error': -1}", "not a possible standard_error"),
    ],
)
def test_a_wrong_dict_is_a_failed_fit(run, folder, result, words):
    folder.write("wrong.py", f"def estimate(u, family): return {result}")
    assert pd.Series(run(DATA, "function: wrong.py:estimate").reason).str.contains(words).all()
