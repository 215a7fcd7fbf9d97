"""What figures, tables and pages say of plug-ins that differ in params and in what they return."""

import pytest

from copula_mmd.errors import InputError
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.report.figures.draw import draw
from copula_mmd.study.report.figures.palette import palette
from copula_mmd.study.report.findings.chapters import measures_section
from copula_mmd.study.report.findings.pages import PageSection, TableBlock, as_html
from copula_mmd.study.report.findings.pages import as_markdown as page_as_markdown
from copula_mmd.study.report.rows import read_summary
from copula_mmd.study.report.tables.formats import as_markdown
from copula_mmd.study.report.tables.grid import arrange
from copula_mmd.study.report.wording import Wording
from copula_mmd.study.spec.reports import FigureSpec, TableSpec
from copula_mmd.study.spec.scenario import Brief

OWN = """
def clip(u, family, gamma): return {"tau": u[0, 0] / gamma, "low": -0.5}
def bare(u, family, rule): return 1 / int(u[0, 0] > 0.3) - 1
def broken(u, family): raise ValueError
def spoil(clean, score): return clean + score
"""
SCENARIO = """
    replicates: 8
    data: {family: frank, tau: 0.5, n: [20, 30], epsilon: 0.1,
           contamination: {function: own.py:spoil, params: {score: 2}, label: Raised}}
    estimators:
      - {function: own.py:clip, params: {gamma: [1, 2]}, label: Clip}
      - {function: own.py:bare, params: {rule: [hard, soft]}, label: Bare}
      - {function: own.py:broken, label: Broken}
"""


@pytest.fixture(scope="module")
def own(new_folder):
    """The summary, and the path of the estimates."""
    folder = new_folder()
    folder.write("own.py", OWN)
    folder.run(SCENARIO)
    return read_summary(folder.root / Paths("s").summary), folder.root / Paths("s").estimates


def legend(page):
    return [text.get_text() for text in page.legends[0].get_texts()]


def test_a_param_with_a_built_in_name_gets_no_built_in_meaning(own, results):
    words = Wording(own[0])
    assert (words.title("gamma"), words.phrase("score", 2.0)) == ("γ", "score = 2")
    built_in = results(lambda row: 1.0, ["mmd normal 0.4"], n=[1]).summary
    assert Wording(built_in).title("gamma") == "Bandwidth γ"


def test_a_label_renames_a_param_that_holds_texts(own):
    words = Wording(own[0], {"rule": "Threshold"})
    assert [words.phrase("rule", x) for x in ("soft", "")] == ["Threshold = soft", ""]


def test_a_parameter_of_an_own_family_is_named_as_an_estimand(own):
    assert Wording(own[0]).phrase("estimand", "a") == "estimating a"


def test_an_option_of_a_built_in_method_is_refused_under_params(folder):
    data = "data: {family: frank, tau: 0.5, n: 20}"
    with pytest.raises(InputError, match="write gamma as a key of the entry"):
        folder.plan(data + "\nestimators: {method: mmd, params: {gamma: 1}}")


def test_an_estimator_without_an_interval_has_no_place_under_coverage(own):
    for figure in (FigureSpec(x="n", y="coverage"), FigureSpec(kind="box", x="n", y="tau_length")):
        assert {text.split(",")[0] for text in legend(draw(figure, *own))} == {"Clip", "Broken"}
    header = as_markdown(arrange(TableSpec(rows="n", value=["bias", "coverage"]), *own)).split(
        "\n"
    )[0]
    assert "Bias, Bare" in header
    assert "Coverage, Bare" not in header
    assert "Coverage, Broken" in header


def test_the_main_tables_mark_failures_and_drop_no_estimator_without_a_word(own):
    summary, brief = own[0], Brief(scenario="s", title="", aim="")
    section = measures_section(brief, summary)
    assert "16 of 16 by Broken" in section.text
    tables = {listing.title: listing for listing in section.blocks}
    bias, failed = tables["Bias in τ"], summary.query("estimand == 'tau' and n == 20")["failed"]
    assert bias.header[1:] == summary["label"].unique().tolist()
    assert [entry.endswith("†") for entry in bias.rows[0][1:]] == (failed > 0).tolist()
    assert "Coverage not recorded, so not shown: Bare." in as_html([section])


def test_an_own_estimator_gets_another_marker_than_the_built_in_one_beside_it():
    looks = palette(["Mine", "MMD, normal scale", "CML"])
    assert len({marker for _, marker in looks.values()}) == 3


def test_the_footnote_of_a_map_is_about_the_estimators_on_it(own):
    page = draw(FigureSpec(kind="heatmap", x="gamma", y="n", value="mse"), *own)
    footnote = page.get_supxlabel()
    assert footnote.startswith("Clip;")
    assert "rule" not in footnote
    assert "failed" not in footnote


def test_colours_for_a_param_say_whose_it_is(own):
    texts = legend(draw(FigureSpec(x="n", y="bias", color="gamma"), *own))
    assert [text[-1] for text in texts if text.startswith("Clip, ")] == ["1", "2"]


@pytest.mark.parametrize("page", [as_html, page_as_markdown])
def test_a_page_of_findings_shows_mathematics_in_unicode(page):
    listing = TableBlock([r"$\alpha_1$"], [[r"$\gamma < 2$ <b>"]], "Table")
    text = page([PageSection("Title", r"Is $\tau$ small?", [listing])])
    assert all(words in text for words in ("α₁", "γ ", "Is τ small?"))
    assert "$" not in text
    assert " <b>" not in text
