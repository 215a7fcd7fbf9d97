"""A figure's size, words and style, as an author sets them."""

import re

import numpy as np
import pytest
from matplotlib.colors import to_hex, to_rgb
from pydantic import ValidationError

from copula_mmd.errors import InputError
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.plan.load import load_study
from copula_mmd.study.report.figures.draw import save
from copula_mmd.study.report.figures.palette import palette
from copula_mmd.study.schedule.fits import FitJobs
from copula_mmd.study.schedule.products import Products
from copula_mmd.study.spec.reports import FigureSpec


def legend(page):
    return [text.get_text() for text in page.legends[0].get_texts()]


@pytest.mark.parametrize(
    ("width", "points"), [("84mm", 238.11), ("3.5 in", 252), ("17,4 cm", 493.23)]
)
def test_the_file_is_as_wide_as_asked_with_text_at_its_true_size(results, tmp_path, width, points):
    style = {"savefig.bbox": "tight", "figure.figsize": "9, 9"}
    page = results(lambda row: 1.0, n=[1, 2]).draw(style, x="n", y="mse", width=width)
    save(page, [tmp_path / "f.pdf"], style)
    box = re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", (tmp_path / "f.pdf").read_bytes())
    assert float(box[1]) == pytest.approx(points, abs=0.01)
    assert page.axes[0].xaxis.label.get_fontsize() == 9


@pytest.mark.parametrize("width", [84, "84 px", "2 mm", "40 mm", "84 in"])
def test_a_width_without_a_unit_or_beyond_paper_is_refused(width):
    with pytest.raises(ValidationError, match=r"unit|must be"):
        FigureSpec(x="n", y="mse", width=width)


def test_an_authors_words_replace_ours(results):
    data = results(lambda row: 1.0, ["cml", "mine"], n=[1, 2], tau=[0.25, 0.5])
    labels = {"x": "Rows n", "mse": "Risk", "tau": r"$\tau_0$", "estimator": {"cml": "Likelihood"}}
    page = data.draw(x="n", y="mse", title="Case d", labels=labels, footnote="Seed 1.")
    ax = page.axes[0]
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_title()) == (
        "Rows n",
        "Risk",
        r"$\tau_0$ = 0.25",
    )
    assert (page.get_suptitle(), page.get_supxlabel()) == ("Case d", "Seed 1.")
    assert legend(page) == ["Likelihood", "mine"]
    assert not data.draw(x="n", y="mse", footnote="no").get_supxlabel()


def test_mathematics_is_typeset_and_other_dollars_are_dollars(results, tmp_path):
    names = [r"$\hat\tau_{0.1}$ trimmed", "$5 or $6", r"$\frac{6$", "_plan d"]
    page = results(lambda row: 1.0, names, n=[1, 2]).draw(x="n", y="mse")
    assert legend(page) == [names[0], r"\$5 or \$6", r"\$\frac{6\$", "_plan d"]
    save(page, [tmp_path / "f.png"])


def test_every_name_has_a_colour_of_its_own_and_an_entry(results):
    names = ["cml", "MMD", "mmd normal 0.8", *(f"rival{i}" for i in range(37))]
    page = results(lambda row: 1.0, names, n=[1, 2]).draw(x="n", y="mse")
    colours = np.array([to_rgb(line.get_color()) for line in page.legends[0].legend_handles])
    apart = np.linalg.norm(colours[:, None] - colours, axis=2)[np.triu_indices(40, 1)]
    assert apart.min() > 0.08
    assert len({colour for colour, _ in palette([str(i) for i in range(500)]).values()}) == 500


def test_a_level_line_does_not_take_the_colour_of_a_swept_value(results):
    data = results(lambda row: 1.0, ["other", "mine trim=1", "mine trim=2"], n=[1, 2])
    lines = data.draw(x="n", y="mse", color="trim").axes[0].lines
    assert len({to_hex(line.get_color()) for line in lines}) == 3


def test_a_reference_line_is_in_the_legend(results):
    data = results(lambda row: 1.0, n=[1, 2])
    assert legend(data.draw(x="n", y="mse", reference=[1, 1.5])) == ["CML", "Reference: 1, 1.5"]
    assert legend(data.draw(x="n", y="mse", reference={"Target": 2})) == ["CML", "Target"]


def test_an_uneven_axis_of_a_map_says_so_or_is_drawn_to_scale(results):
    data = results(lambda row: row["n"], n=[10, 100, 10000], tau=[0.1, 0.2, 0.3])
    keys = {"kind": "heatmap", "x": "n", "y": "tau", "value": "mse"}
    ax, _ = data.draw(**keys).axes
    assert ["uneven" in text for text in (ax.get_xlabel(), ax.get_ylabel())] == [True, False]
    assert "uneven" in data.draw(**keys, labels={"x": "Size"}).get_supxlabel()
    ax, _ = data.draw(**keys, log="x").axes
    at = {tick.get_text(): tick.get_position()[0] for tick in ax.get_xticklabels()}
    assert at["10,000"] - at["100"] == pytest.approx(2 * (at["100"] - at["10"]))
    assert "uneven" not in ax.get_xlabel()


def test_an_axis_that_only_follows_another_is_still_told(results):
    data = results(lambda row: 1.0, contamination=["none", "uniform"], family=["joe", "frank"])
    data.summary["epsilon"] = data.summary["contamination"].map({"none": 0, "uniform": 0.1})
    data.summary["n"] = data.summary["family"].map({"joe": 50, "frank": 80})
    page = data.draw(x="family", y="mse")
    assert page.axes[1].get_title() == "uniform outliers, 𝜀 = 0.1"
    assert "𝑛 = 50 (Joe), 𝑛 = 80 (Frank)" in page.get_supxlabel()


def test_a_style_sets_the_font_the_colours_and_the_width(results):
    style = {"font.family": "DejaVu Sans", "font.size": "7", "figure.figsize": "3.3, 2"}
    style["axes.prop_cycle"] = "cycler('color', ['112233', '445566'])"
    page = results(lambda row: 1.0, ["cml", "mine"], n=[1, 2]).draw(style, x="n", y="mse")
    label = page.axes[0].xaxis.label
    assert (label.get_fontname(), label.get_fontsize()) == ("DejaVu Sans", 7)
    assert [line.get_color() for line in page.axes[0].lines] == ["#112233", "#445566"]
    assert page.get_figwidth() == 3.3


def test_an_edit_to_a_style_file_redraws_and_a_mistake_in_it_is_named(folder):
    def products(text, encoding="utf-8"):
        folder.write("own.mplstyle", text.encode(encoding))
        study = load_study(folder.root, {"style": "own.mplstyle"})
        return Products(study, FitJobs(study))

    folder.plan("{data: {family: joe, tau: 0.5, n: 20}, estimators: [method: itau]}")
    first, edited = products("font.size: 8"), products("font.size: 7")
    resaved = products("# Mine\r\nfont.size : 8  # pt\r\n", "utf-8-sig")
    assert b'"rmse":{"font.size":"8"}' in first.figures["s"].instructions[Paths("s").brief]
    assert first.figures["s"].fingerprint == resaved.figures["s"].fingerprint
    assert first.figures["s"].fingerprint != edited.figures["s"].fingerprint
    assert first.results("s").fingerprint == edited.results("s").fingerprint
    for text, message in [
        ("\nfont.sise: 8", "line 2.*Did you mean 'font.size'"),
        ("font.size: big", "line 1: font.size"),
    ]:
        with pytest.raises(InputError, match=message):
            products(text)
