"""The guide's examples run and print what it shows, and the reference leaves no name out."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from matplotlib import pyplot
from typer.testing import CliRunner

import copula_mmd as cm
from copula_mmd.cli import app

DOCS = Path(__file__).parents[2] / "docs"


def test_the_guide_runs_as_shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    guide = DOCS / "guide.md"
    options = {"encoding": "utf-8", "optionflags": doctest.NORMALIZE_WHITESPACE}
    result = doctest.testfile(str(guide), module_relative=False, **options)
    pyplot.close("all")
    assert result.attempted > result.failed == 0
    [(command, shown)] = re.findall(
        r"\$ copula-mmd (.*?)\n(.*?)```", guide.read_text("utf-8"), re.S
    )
    assert CliRunner().invoke(app, shlex.split(command)).stdout == shown


def test_the_reference_has_every_public_name():
    words = set(re.findall(r"\w+", (DOCS / "api.md").read_text("utf-8")))
    assert set(cm.__all__) - words == set()


@pytest.mark.parametrize("page", ["../README.md", "reweighted.md"])
def test_the_other_examples_run_as_shown(page):
    result = doctest.testfile(str(DOCS / page), module_relative=False, encoding="utf-8")
    assert result.attempted > result.failed == 0
