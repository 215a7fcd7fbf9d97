"""A label travels from the scenario to the legend as it was written."""

import pytest
from matplotlib.colors import to_hex

from copula_mmd.study.files.paths import Paths
from copula_mmd.study.report.figures.draw import draw
from copula_mmd.study.report.footnotes import setting
from copula_mmd.study.report.rows import read_summary, select
from copula_mmd.study.report.wording import Wording
from copula_mmd.study.spec.reports import FigureSpec

DATA = "replicates: 2\ndata: {family: frank, tau: 0.5, n: [20, 30]}\nestimators:\n"


def legend(folder, entries):
    """Each text of the legend with its colour."""
    folder.write("mine.py", "def t05(u, family): return 0.4\ndef t10(u, family): return 0.3")
    folder.run(DATA + "".join(f"- {entry}\n" for entry in entries))
    summary, estimates = (folder.root / x for x in (Paths("s").summary, Paths("s").estimates))
    (box,) = draw(FigureSpec(x="n", y="rmse"), read_summary(summary), estimates).legends
    colours = (to_hex(handle.get_color()) for handle in box.legend_handles)
    return dict(zip((text.get_text() for text in box.get_texts()), colours, strict=True))


@pytest.mark.parametrize(
    "labels",
    [
        ["Trim k=5", "Trim k=10"],
        ["Turned 90°", "Turned 180°"],
        ["My function", "My frank"],
        ["mmd", "auto"],
    ],
)
@pytest.mark.parametrize(
    "estimators",
    [['function: "mine.py:t05"', 'function: "mine.py:t10"'], ["method: cml", "method: itau"]],
)
def test_labels_are_drawn_as_written_in_a_colour_each(folder, labels, estimators):
    entries = [f"{{{x}, label: {label}}}" for x, label in zip(estimators, labels, strict=True)]
    colours = legend(folder, entries)
    assert list(colours) == folder.table("summary").estimator.unique().tolist() == labels
    assert len(set(colours.values())) == 2


def test_a_sweep_keeps_one_name_and_its_keys_in_the_results(folder):
    entries = [
        "{method: mmd, gamma: [1, 2], label: Wide k=1}",
        "{method: cml, family: gaussian}",
        "{function: 'mine.py:t05'}",
    ]
    assert {text.split(",")[0] for text in legend(folder, entries)} >= {
        "Wide k=1",
        "CML",
        "mine.t05",
    }
    keys = folder.table("summary").estimator.unique().tolist()
    assert keys == ["Wide k=1 γ=1", "Wide k=1 γ=2", "cml as gaussian", "mine.t05"]


def test_a_name_that_changes_under_the_same_key_is_summarised_again(folder):
    plain = folder.plan(DATA + "- {method: cml}")
    assert folder.plan(DATA + "- {method: cml, label: cml}").fingerprint != plain.fingerprint


def test_a_contamination_is_put_in_words_and_chosen_by_its_key(folder):
    titles = {
        "clayton@90:-0.5": "Clayton (rotated 90°, τ = −0.5)",
        "top-left:0.05": "top-left (width 0.05)",
        "tawn:0.3:0.5:1": "Tawn (τ = 0.3, ψ₁ = 0.5, ψ₂ = 1)",
        "independence": "Independence",
        "top.py:draw": "top.py:draw",
    }
    folder.write("top.py", "def draw(count, d, rng): return rng.random((count, d))")
    block = f"family: frank, tau: 0.5, n: 20, epsilon: 0.1, contamination: {list(titles)}"
    folder.run(f"replicates: 2\ndata: {{{block}}}\nestimators: {{method: itau}}")
    rows = read_summary(folder.root / Paths("s").summary)
    for key, title in titles.items():
        assert select(rows, {"contamination": key}, [])["contamination"].item() == title


def test_a_share_of_outliers_without_panels_is_in_the_footnote(folder):
    block = "family: joe, tau: 0.5, n: 20, contamination: [none, uniform], epsilon: 0.1"
    folder.run(f"replicates: 2\ndata: {{{block}}}\nestimators: {{method: itau}}")
    summary, estimates = (folder.root / x for x in (Paths("s").summary, Paths("s").estimates))
    page = draw(FigureSpec(x="contamination", y="bias"), read_summary(summary), estimates)
    assert "𝜀 = 0.1 where there are outliers" in " ".join(page.get_supxlabel().split())


def words_for(folder, scenario):
    folder.run(scenario)
    summary = read_summary(folder.root / Paths("s").summary)
    return Wording(summary), select(summary, {}, [])


@pytest.mark.parametrize(
    ("entries", "reference"),
    [
        ("{method: [oracle, cml]}", "the oracle"),
        ("{method: [itau, cml]}", "Inverted τ"),
        ("{method: mmd, gamma: [2, 1]}", "MMD, normal scale, γ = 2"),
        ("[{method: itau, where: {n: 20}}, {method: cml}]", "each setting’s first estimator"),
    ],
)
def test_a_paired_measure_names_its_reference(folder, entries, reference):
    words, rows = words_for(folder, f"{DATA} {entries}")
    assert words.measure_title(["mse_ratio"], rows) == f"MSE of τ relative to {reference}"
    assert words.measure_title(["bias_difference"], rows) == f"Bias in τ minus that of {reference}"


def test_a_rate_of_rejection_names_its_test(folder):
    words, rows = words_for(
        folder, DATA + "- {method: mmd, measure: goodness-of-fit, resamples: 19}"
    )
    assert words.measure_title(["rejected"], rows) == "Rejection rate of the MMD test of fit at 5%"


def test_margins_are_put_in_words(folder):
    data = "{family: frank, tau: 0.5, n: 20, margins: 'norm/t:3'}"
    words, _ = words_for(
        folder, f"replicates: 2\ndata: {data}\nestimators: {{method: cml, margins: norm}}"
    )
    said = words.describe({"margins": "norm/t:3", "fitted_margins": "norm"})
    assert said == "normal / t(3) margins, margins fitted as normal"


def test_a_generator_without_a_label_is_named_by_its_file(folder):
    folder.write("plugins/mine.py", "def draw(n, d, rng): return rng.random((n, d))")
    data = "{function: 'plugins/mine.py:draw', tau: 0, n: 20}"
    folder.run(f"replicates: 2\ndata: {data}\nestimators: {{method: itau, family: frank}}")
    rows = read_summary(folder.root / Paths("s").summary)
    assert "data from mine.py:draw;" in setting(FigureSpec(x="n", y="mse"), rows, [], Wording(rows))
