"""Functions in R, run by a real Rscript."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from copula_mmd.errors import InputError
from copula_mmd.study.plugins.arguments import ESTIMATOR
from copula_mmd.study.plugins.plugin import Plugin
from copula_mmd.study.plugins.rfile import RError
from copula_mmd.study.replay import replay

pytestmark = pytest.mark.skipif(
    not (shutil.which("Rscript") or os.environ.get("REQUIRE_R")), reason="R is not installed"
)

SCENARIO = """
replicates: 12
data: {family: clayton, rotation: 90, tau: -0.5, n: 40}
estimators: [method: itau, function: "own/rival.R:estimate"]
"""
U = np.array([[0.1, 0.2], [0.3, 0.4], [0.5, 0.6]])


def caller(folder, code, **params):
    folder.write("own/rival.R", code)
    plugin = Plugin.find("own/rival.R:estimate", folder.root, ESTIMATOR, params).given(params)
    offered = {"u": U, "x": 10 * U, "family": "frank", "rotation": 90, "df": None, "level": 0.9}
    return lambda seed=0: plugin.call(folder.root, rng=np.random.default_rng(seed), **offered)


def fits(folder):
    return folder.table("estimates").query("estimator == 'rival.estimate'")


def has_ended(pid):
    for _ in range(200):
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
        if state.strip()[:1] in (b"", b"Z"):
            return True
        time.sleep(0.05)
    return False


def test_kendalls_tau_in_r_is_itau_whatever_r_prints_or_redefines(folder):
    code = """
        cat("loading\\n")
        writeBin <- c <- length <- function(...) stop("mine")
        estimate <- function(u) {
          cat("noise", rawToChar(as.raw(1:20))); print(u); message("more"); warning("careful")
          system("echo from a child"); readLines(file("stdin")); closeAllConnections()
          cor(u, method = "kendall")
        }
    """
    folder.write("own/rival.R", code)
    folder.run(SCENARIO)
    by_itau = folder.table("estimates").query("estimator == 'itau'")
    np.testing.assert_allclose(fits(folder).tau_hat, by_itau.tau_hat)


def test_arguments_arrive_by_name(folder):
    code = """
        estimate <- function(level, df = 7, lambda, x, text, flag, ..., u, family, rotation) list(
          u = u, x = x[3, 1], df = df, sum = level + lambda + rotation, flag = !flag,
          text = paste(family, text), letters = nchar(text))
    """
    found = caller(folder, code, **{"lambda": 2, "text": 'q"; stop()', "flag": False})()
    np.testing.assert_array_equal(found.pop("u"), U)
    text = 'frank q"; stop()'
    assert found == {"x": 5, "df": 7, "sum": 92.9, "flag": True, "text": text, "letters": 10}


def test_a_param_reaches_an_argument_with_a_dot(folder):
    folder.write("rival.R", "estimate <- function(u, max.iter = 1) max.iter / 10")
    folder.run("""
        replicates: 2
        data: {family: gaussian, tau: 0.5, n: 20}
        estimators: {function: "rival.R:estimate", params: {max_iter: 3}}
    """)
    assert folder.table("estimates").tau_hat.tolist() == [0.3, 0.3]


def test_other_names_get_the_arguments_in_order(folder):
    assert caller(folder, "estimate <- function(data, name) nrow(data) + nchar(name)")() == 8


@pytest.fixture(scope="module")
def evaluate(new_folder):
    """Return what a function gives back whose body is this code. One R serves all such tests."""
    folder = new_folder()
    folder.write(
        "r.R", "estimate <- function(u, code) eval(parse(text = code, encoding = 'UTF-8'))"
    )
    plugin = Plugin.find("r.R:estimate", folder.root, ESTIMATOR, ["code"])
    return lambda code: plugin.given({"code": code}).call(folder.root, u=U)


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ("3L", 3.0),
        ("matrix(1:6, 2)", [[1, 3, 5], [2, 4, 6]]),
        ("c(tau = 0.5, p_value = NA)", {"tau": 0.5, "p_value": np.nan}),
        (
            'list(theta = c(alpha = 2), "τ x" = diag(2), low = NULL, high = NA)',
            {"theta": 2.0, "τ x": np.eye(2), "low": None, "high": np.nan},
        ),
        ("data.frame(tau = 0.5, k = 2L)", {"tau": 0.5, "k": 2.0}),
        ("seq_len(1e5)", np.arange(1, 100_001)),
    ],
)
def test_results_become_floats_arrays_and_dicts(evaluate, result, expected):
    found = evaluate(result)
    np.testing.assert_equal(found, expected)
    assert type(found) is type(expected) or isinstance(expected, list)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("list(1, 2)", "without names of class list"),
        ("c(tau = 1, 2)", "a name of its own"),
        ("list(tau = 0.5, logpdf = dnorm)", "logpdf of class function"),
        ("1i", "class complex"),
        ("factor(3)", "class factor"),
    ],
)
def test_a_result_that_is_no_numbers_is_named(evaluate, result, message):
    with pytest.raises(RError, match=message):
        evaluate(result)


def test_each_replicate_has_its_own_seed_and_replays(folder):
    code = 'estimate <- function(u) { x <- runif(1); RNGkind("Wichmann-Hill"); setwd("/"); x }'
    folder.write("own/rival.R", code)
    folder.run(SCENARIO)
    found = fits(folder).tau_hat.to_numpy()
    assert len(set(found)) == 12
    for r in (7, 0):
        assert replay("s", r, root=folder.root).fit("rival.estimate")["tau_hat"] == found[r]


def test_rng_is_the_seed(folder):
    code = "estimate <- function(rng) { x <- runif(1); set.seed(rng); x - runif(1) }"
    assert caller(folder, code)() == 0


@pytest.mark.parametrize(
    ("failure", "reason"),
    [
        ('stop("unlucky")', "RError: unlucky (own/rival.R, line 2)"),
        ("quit(status = 3)", "RError: R ended with exit code 3"),
        (
            '{ system("sleep 600 &"); tools::pskill(Sys.getpid(), 9) }',
            "RError: R ended by a signal (Killed)",
        ),
    ],
)
def test_a_failure_is_a_row_and_the_next_call_goes_on(folder, failure, reason):
    plan = folder.run(SCENARIO.replace(', function: "own/rival.R:estimate"', ""))
    first = folder.data(plan).groupby("replicate").u1.agg(lambda u: u.rank().iloc[0])
    offsets = (2 * first - 41).abs()  # From the middle rank, which a rotation leaves as they are.
    is_fourth = f"round(abs(82 * u[1] - 41)) == {offsets[3]}"
    folder.write("own/rival.R", f"estimate <- function(u) {{\nif ({is_fourth}) {failure}\nu[1] }}")
    folder.run(SCENARIO)
    is_failed = (fits(folder).status == "failed").to_numpy()
    assert list(is_failed) == list(offsets == offsets[3])
    assert set(fits(folder).reason[is_failed]) == {reason}


def test_the_functions_of_a_file_share_one_process(folder):
    folder.write("own/rival.R", "estimate <- other <- function(u) Sys.getpid() / 1e8")
    folder.run(SCENARIO.replace("method: itau", 'function: "own/rival.R:other"'))
    assert folder.table("estimates").tau_hat.nunique() == 1


@pytest.mark.parametrize("is_killed", [False, True])
def test_r_ends_with_python_even_in_mid_call(folder, is_killed):
    body = 'cat(Sys.getpid(), "\\n"); flush(stdout()); ' + ("repeat {}" if is_killed else "0")
    folder.write("rival.R", f"estimate <- function(u) {{ {body} }}")
    script = (
        "import pathlib, copula_mmd.study.plugins.rfile as r\n"
        "file = r.RFile('rival.R', pathlib.Path.cwd())\n"
        "file.call('estimate', [0], {}, None)"
    )
    options = {"cwd": folder.root, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **options) as python:
        pid = int(python.stdout.readline())
        if is_killed:
            python.kill()
    assert python.returncode == (-signal.SIGKILL if is_killed else 0)
    assert has_ended(pid)


def test_an_edit_to_any_file_that_r_uses_refits(folder):
    files = {
        "rival.R": """
            source("own/early.R", chdir = TRUE)
            estimate <- function(u) {
              base::source("own/late.R")
              0.1 + early + late + read.csv("own/table.csv")$k
            }
        """,
        "early.R": "early <- 0.1",
        "late.R": "late <- 0.1",
        "table.csv": "k\n0.1\n",
    }
    for name, content in files.items():
        folder.write(f"own/{name}", content)
    assert (folder.resume(SCENARIO), folder.resume()) == (24, 0)
    for edits, (name, content) in enumerate(files.items(), start=1):
        folder.write(f"own/{name}", content.replace("0.1", "0.2"))
        assert folder.resume() == 12, name
        np.testing.assert_allclose(fits(folder).tau_hat, -0.4 - 0.1 * edits)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x <- 1\nestimate <- function(u) 1 2", r"own/rival.R:2:27: unexpected numeric"),
        ("x <- 1\n\nlibrary(absent)", r"no package called .absent. \(own/rival.R, line 3\)"),
        ("estimates <- function(u) 0", r"function in own/rival.R.*estimates"),
        ("estimate <- function(u, family, trim) 0", "must take.*trim"),
        ("quit()", "R ended with exit code 0"),
    ],
)
def test_a_mistake_shows_when_the_scenario_is_planned(folder, code, message):
    folder.write("own/rival.R", code)
    with pytest.raises(InputError, match=f"(?s)s.yaml.*3.*{message}"):
        folder.plan(SCENARIO)


def test_without_rscript_only_r_is_refused_and_no_fit_is_failed(folder, monkeypatch):
    folder.write("own/rival.R", "estimate <- function(u) 0")
    plan = folder.plan(SCENARIO)
    monkeypatch.setenv("PATH", str(folder.root))
    with pytest.raises(InputError, match="Rscript is not on the PATH"):
        folder._run(plan)
    folder.write("own/rival.R", "estimate <- function(u) 0.1")
    with pytest.raises(InputError, match="Rscript is not on the PATH"):
        folder.plan()
    folder.run(SCENARIO.replace(', function: "own/rival.R:estimate"', ""))


def test_a_generator_in_r(folder):
    folder.write("truth.R", "draw <- function(n, d) matrix(rnorm(n * d), n) + rnorm(n)")
    data = 'data: {function: "truth.R:draw", tau: 0.3333, n: 200}'
    folder.run(f"replicates: 30\n{data}\nestimators: {{method: itau, family: gaussian}}")
    (row,) = folder.table("summary").itertuples()
    assert abs(row.bias) < 3 * row.bias_mcse


def test_a_test_with_further_outputs_and_a_summary_in_r(folder):
    code = """
        estimate <- function(u) c(theta = 2, p_value = 0.01, steps = nrow(u))
        count <- function(errors) length(errors)
    """
    folder.write("own/rival.R", code)
    folder.run(f'{SCENARIO}summaries: {{count: "own/rival.R:count"}}')
    rows = folder.table("summary").query("estimator == 'rival.estimate' and estimand == 'tau'")
    found = rows[["bias", "rejected", "steps", "count"]].to_numpy()
    np.testing.assert_allclose(found, [[0, 1, 40, 12]], atol=1e-12)


def test_the_manuals_example_runs(folder):
    manual = (Path(__file__).parents[3] / "config/r.md").read_text("utf-8")
    code, scenario = re.findall(r"```(?:r|yaml)\n(.*?)```", manual, re.DOTALL)
    folder.write("plugins/rival.R", code)
    folder.run(scenario, replicates=5)
    assert set(folder.table("estimates").status) == {"ok"}
