"""A label travels from the scenario to the legend as it was written."""

import pytest
from matplotlib.colors import to_hex

from copula_mmd.study.figures.draw import draw
from copula_mmd.study.figures.labels import word
from copula_mmd.study.figures.rows import read_summary
from copula_mmd.study.figures.spec import Figure
from copula_mmd.study.layout import Layout

DATA = "replicates: 2\ndata: {family: frank, tau: 0.5, n: [20, 30]}\nestimators:\n"


def legend(folder, entries):
    """Each text of the legend with its colour."""
    folder.write("mine.py", "def t05(u, family): return 0.4\ndef t10(u, family): return 0.3")
    folder.run(DATA + "".join(f"- {entry}\n" for entry in entries))
    summary, estimates = (folder.root / x for x in (Layout("s").summary, Layout("s").estimates))
    (box,) = draw(Figure(x="n", y="rmse"), read_summary(summary), estimates).legends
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


def test_a_contamination_is_put_in_words():
    assert word("contamination", "clayton@90:-0.5") == "Clayton (rotated 90°, τ = −0.5)"
    assert word("contamination", "top-left:0.05") == "top-left (width 0.05)"
    assert word("contamination", "top.py:draw") == "top.py:draw"
