"""The docs' examples print what they show, their links lead somewhere, and no name is left out."""

import ast
import doctest
import inspect
import re
import shlex
from pathlib import Path

import pytest
from matplotlib import pyplot
from typer.testing import CliRunner

import copula_mmd as cm
from copula_mmd.cli import app
from copula_mmd.models import COPULAS

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
STUDY_MANUAL = sorted(ROOT.glob("config/*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(DOCS.glob("*.md")), *STUDY_MANUAL]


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


def documented(heading=""):
    """The names that open a piece of code in the reference, or in one section of it."""
    text = (DOCS / "api.md").read_text("utf-8")
    if heading:
        text = re.search(rf"(?ms)^#+ {heading}\n(.*?)(?=^#|\Z)", text)[1]
    return set(re.findall(r"(?m)^(?:cm\.|Fit\.)?(\w+)", "\n".join(text.split("`")[1::2])))


def test_the_reference_has_every_public_name():
    assert set(cm.__all__) - documented() == set()


def test_the_reference_has_every_option_of_fit_and_no_other():
    text = (DOCS / "api.md").read_text("utf-8")
    table = re.search(r"(?s)\| option \| default \|.*?\n\n", text)[0]
    shown = dict(re.findall(r"(?m)^\| `(\w+)` \| `(.*?)` \|", table))
    options = list(inspect.signature(cm.fit).parameters.values())[2:]
    assert {name: ast.literal_eval(x) for name, x in shown.items()} == {
        option.name: option.default for option in options
    }


def test_the_reference_has_every_member_of_a_fit():
    members = {name for name in dir(cm.Fit) if not name.startswith("_")}
    internal = {"result"}
    assert members - documented("`Fit`") - internal == set()


@pytest.mark.parametrize("page", ["../README.md", "method.md", "outliers.md"])
def test_the_other_examples_run_as_shown(page):
    result = doctest.testfile(str(DOCS / page), module_relative=False, encoding="utf-8")
    assert result.attempted > result.failed == 0


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def links(page):
    """The file and the anchor of each link that does not lead to the web."""
    found = re.findall(r'(?:\]\(|src=")(?!https?:)([^)"#]*)#?([^)"]*)', prose(page))
    return [((page.parent / name).resolve() if name else page, anchor) for name, anchor in found]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    assert [path for path, _ in links(page) if not path.exists()] == []
    assert [(path, name) for path, name in links(page) if name and name not in anchors(path)] == []


def test_the_links_of_the_study_manual_work_in_a_study_folder(tmp_path):
    assert CliRunner().invoke(app, ["init", "--starter", str(tmp_path)]).exit_code == 0
    for page in STUDY_MANUAL:
        copy = tmp_path / page.relative_to(ROOT)
        assert [path for path, _ in links(copy) if not path.exists()] == []


def test_the_page_for_contributors_names_only_files_that_exist():
    package = Path(cm.__file__).parent
    starts = [ROOT, package, package / "study", package / "study/report/figures"]
    names = re.findall(r"`(\w[\w/]*(?:/|\.(?:pyi?|smk|sha256)))`", prose(DOCS / "contributing.md"))
    assert names
    assert [name for name in names if not any((x / name).exists() for x in starts)] == []


def test_every_family_is_a_public_name():
    assert all(getattr(cm, cls.__name__) is cls for cls in COPULAS.values())
