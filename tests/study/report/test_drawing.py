import itertools
import math

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from scipy import stats

from copula_mmd.study.report.figures.draw import save
from copula_mmd.study.report.figures.panels import MAX_PANELS, arrange
from copula_mmd.study.report.rows import select
from copula_mmd.study.spec.reports import FigureSpec

SWEEP = ["cml", "mmd normal 0.1", "mmd normal 0.8", "mmd uniform 0.1", "mmd uniform 0.8"]
ONE = {"where": {"estimator": "_hidden"}}


def curves(ax):
    return sorted(list(line.get_ydata()) for line in ax.lines if len(line.get_ydata()))


def legend(page):
    return [text.get_text() for text in page.legends[0].get_texts()]


def test_a_line_runs_in_order_of_x_inside_its_monte_carlo_band(results):
    (ax,) = (
        results(lambda row: row["n"] / 100, mcse=0.1, n=[300, 100, 200]).draw(x="n", y="mse").axes
    )
    assert ax.lines[0].get_xydata().tolist() == [[100, 1], [200, 2], [300, 3]]
    band = ax.collections[0].get_paths()[0].vertices
    assert set(band[band[:, 0] == 200, 1].round(6)) == {1.804, 2.196}


def test_an_axis_without_a_role_gets_panels_and_is_not_averaged(results):
    data = results(lambda row: row["n"] + row["tau"], n=[1, 2], tau=[0.25, 0.5])
    page = data.draw(x="n", y="bias")
    assert [curves(ax) for ax in page.axes] == [[[1.25, 2.25]], [[1.5, 2.5]]]
    assert [ax.get_title() for ax in page.axes] == ["𝜏 = 0.25", "𝜏 = 0.5"]


def test_data_without_ties_get_a_panel_of_their_own(results):
    data = results(lambda row: row["levels"] or 0, n=[1, 2], levels=[None, 10])
    page = data.draw(x="n", y="bias")
    assert [curves(ax) for ax in page.axes] == [[[0, 0]], [[10, 10]]]
    assert [ax.get_title() for ax in page.axes] == ["no ties", "tied to 10 values"]


def test_the_worst_case_along_a_sweep_has_cml_as_a_level_line_in_each_panel(results):
    def value(row):
        return abs(row["tau"]) * (row["gamma"] or 9) * (2 if row["scale"] == "uniform" else 1)

    page = results(value, SWEEP, tau=[-1, 0.5, 3]).draw(
        x="gamma", y="mse", where={"tau": {"to": 1}}, reduce={"tau": "max"}, color="kernel",
        facet="scale",
    )  # fmt: skip
    assert [curves(ax) for ax in page.axes] == [[[0.1, 0.8], [9, 9]], [[0.2, 1.6], [9, 9]]]
    assert legend(page) == ["Gaussian kernel", "CML"]


def test_the_params_of_plugins_go_on_any_axis_or_get_a_role_of_their_own(results):
    estimators = ["cml", "mine trim=1", "mine trim=2"]
    data = results(lambda row: row["shift"] + row.get("trim", 0), estimators, shift=[10, 20])
    page = data.draw(x="trim", y="mse")
    assert [ax.get_title() for ax in page.axes] == ["shift = 10", "shift = 20"]
    assert curves(page.axes[1]) == [[20, 20], [21, 22]]
    page = data.draw(x="shift", y="mse", color="trim")
    assert legend(page) == ["mine, trim = 1", "mine, trim = 2", "CML"]
    page = data.draw(x="shift", y="mse", where={"estimator": "mine"})
    assert curves(page.axes[0]) == [[11, 21], [12, 22]]


def test_an_estimator_has_one_colour_whatever_stands_beside_it(results):
    def colours(estimators):
        page = results(lambda row: 1.0, estimators, n=[1, 2]).draw(x="n", y="mse")
        return dict(zip(legend(page), (x.get_color() for x in page.axes[0].lines), strict=True))

    many, few = colours(["mine", "cml", "itau", "mmd normal 0.8"]), colours(["mmd normal 0.4"])
    assert len(set(many.values())) == 4
    assert few.items() <= many.items()


def test_a_heatmap_puts_each_value_on_its_tile(results):
    data = results(lambda row: row["tau"] + (row["gamma"] or 0), SWEEP[:3], tau=[2, 1])
    ax, _ = data.draw(kind="heatmap", x="gamma", y="tau", value="mse").axes
    assert ax.images[0].get_array().tolist() == [[1.1, 1.8], [2.1, 2.8]]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0.1", "0.8"]


def test_a_box_spans_the_quartiles_of_its_own_fits(results):
    data = results(
        lambda row: 1.0, fits=lambda row: {"tau_hat": np.arange(5) * row["n"]}, n=[1, 10]
    )
    (ax,) = data.draw(kind="box", x="n", y="tau_hat").axes
    assert [set(box.get_path().vertices[:, 1]) for box in ax.patches] == [{1, 3}, {10, 30}]


def test_exact_normal_quantiles_lie_on_the_diagonal_of_a_qq_plot(results):
    exact = stats.norm.ppf((np.arange(400) + 0.5) / 400)
    data = results(lambda row: 1.0, fits=lambda row: {"studentised": exact[::-1]}, n=[1])
    x, y = data.draw(kind="qq", y="studentised").axes[0].lines[0].get_data()
    np.testing.assert_allclose(y, x)
    assert (y[0], y[-1]) == (exact[0], exact[-1])


def intervals(hat, below, above, truth=0.5):
    low, high = hat - below, hat + above
    parts = {"hat": hat, "error": hat - truth, "low": low, "high": high}
    return {f"tau_{x}": y for x, y in parts.items()} | {
        "tau_covered": 1.0 * ((low <= truth) & (truth <= high))
    }


def test_a_zip_plot_ranks_normal_intervals_by_z_and_marks_the_level_and_the_coverage(results):
    rng = np.random.default_rng(0)
    errors, arms = rng.normal(0, 0.1, 200), rng.uniform(0.1, 0.2, 200)
    data = results(lambda row: 1.0, fits=lambda row: intervals(0.5 + errors, arms, arms), n=[1])
    data.summary["level"] = 0.9
    (ax,) = data.draw(kind="zip", y="tau").axes
    (lines,), order = ax.collections, np.argsort(abs(errors) / arms)
    ends = np.array(lines.get_segments())[:, :, 0]
    np.testing.assert_allclose(ends, np.transpose([errors - arms, errors + arms])[order])
    covers = abs(errors) <= arms
    is_like_the_first = (lines.get_colors() == lines.get_colors()[0]).all(axis=1)
    assert is_like_the_first.tolist() == covers[order].tolist()
    assert [90, 90] in curves(ax)
    (band,), reach = ax.patches, 196 * stats.sem(covers, ddof=0)
    assert (band.get_y(), band.get_height()) == pytest.approx(
        (100 * covers.mean() - reach, 2 * reach)
    )


def test_a_zip_plot_has_every_miss_on_top_and_a_panel_for_each_estimator(results):
    # The second is far from the truth, but covers it with its long arm. The third is one-sided.
    hat, below, above = np.array([[0.52, 0.9, 0.4], [0.01, 0.5, 0.1], [0.5, 0.01, np.inf]])
    data = results(
        lambda row: 1.0, ["cml", "itau"], fits=lambda row: intervals(hat, below, above), n=[1]
    )
    page = data.draw(kind="zip", y="tau")
    assert [ax.get_title() for ax in page.axes] == ["CML", "Inverted 𝜏"]
    ends = np.array(page.axes[1].collections[0].get_segments())[:, :, 0]
    np.testing.assert_allclose(ends[:, 0], [-0.2, -0.1, 0.01])
    assert ends[0, 1] == page.axes[1].get_xlim()[1]


def test_two_variants_of_an_estimator_are_filled_and_hollow_points_in_one_panel(results):
    data = results(lambda row: row["gamma"] or 1, SWEEP[:3], n=[1])
    (ax,) = data.draw(kind="points", x="n", y="mse").axes
    assert len({line.get_xdata()[0] for line in ax.lines}) == 3
    hollow = [x.get_ydata()[0] for x in ax.lines if x.get_markerfacecolor() == "white"]
    assert hollow == [0.8]


def test_a_mean_is_over_the_cells_that_all_share_and_says_so(results):
    data = results(lambda row: row["tau"], ["cml", "itau"], n=[1, 2], tau=[1, 3])
    rows = data.summary
    data = data._replace(summary=rows[(rows["label"] == "itau") | (rows["tau"] == 1)])
    page = data.draw(x="n", y="mse", reduce={"tau": "mean"})
    assert curves(page.axes[0]) == [[1, 1], [1, 1]]
    assert "leaves out 2 of 4" in " ".join(page.get_supxlabel().split())


def test_an_estimator_that_lacks_the_estimand_is_named(results):
    data = results(lambda row: 1.0, ["cml", "mine"], n=[1, 2])
    data = data._replace(summary=data.summary.query("label == 'cml' or estimand == 'tau'"))
    page = data.draw(x="n", y="mse", where={"estimand": "theta"})
    assert page.axes[0].get_ylabel() == "MSE of 𝜃"
    assert "not shown: mine." in " ".join(page.get_supxlabel().split())


def test_panels_with_their_own_ranges_say_so(results):
    data = results(lambda row: row["tau"], n=[1, 2], tau=[1, 3])
    notes = (data.draw(x="n", y="mse", free_y=x).get_supxlabel() for x in (False, True))
    assert ["own vertical range" in " ".join(note.split()) for note in notes] == [False, True]


def test_a_logarithmic_scale_never_hides_a_value(results):
    keys = {"x": "epsilon", "y": "bias", "log": ["x", "y"]}
    (ax,) = results(lambda row: row["epsilon"] + 1, epsilon=[0, 0.1]).draw(**keys).axes
    assert (ax.get_xscale(), ax.get_yscale()) == ("linear", "log")


@pytest.mark.parametrize(
    "keys",
    [
        {"x": "n", "y": "mse", "log": ["x", "y"], "reduce": {"tau": "mean"}},
        {"kind": "points", "x": "n", "y": "mse", "log": "y", "reduce": {"tau": "max"}},
        {"kind": "heatmap", "x": "n", "y": "tau", "value": "mse", "log": "value"},
        {"kind": "box", "x": "n", "y": "tau_length", "color": "tau"},
        {"kind": "qq", "y": "studentised", "color": "tau", "where": {"n": 1}},
        {"kind": "zip", "y": "tau"},
    ],
    ids=lambda keys: keys.get("kind", "lines"),
)
def test_a_figure_of_failed_fits_says_so(results, keys):
    data = results(
        lambda row: math.nan, mcse=math.nan, counts={"failed": 100}, n=[1, 2], tau=[0, 1]
    )
    note = " ".join(data.draw(**keys).get_supxlabel().split())
    assert "Failed fits are left out" in note
    assert "no value to show" in note


def test_whatever_the_roles_each_row_is_shown_and_none_shares_its_mark(results):
    data = results(lambda row: 1.0, ["mine", *SWEEP], n=[1, 2], levels=[None, 5])
    rows = select(data.summary, {}, [])
    axes = ["n", "levels", "estimator", "method", "kernel", "scale", "gamma"]
    rng = np.random.default_rng(0)
    for _ in range(40):
        x, *others = rng.permutation(axes).tolist()
        roles = rng.permutation(["color", "linestyle", "facet"])[: rng.integers(4)].tolist()
        figure = FigureSpec.model_validate(
            {"x": x, "y": "mse", **dict(zip(roles, others, strict=False))}
        )
        layout = arrange(figure, rows)
        mark = [x, layout.color, *layout.dashes, "baseline"]
        assert not any(panel.duplicated(mark).any() for _, panel in layout.panels), figure
        assert len({i for _, panel in layout.panels for i in panel.index}) == len(rows), figure


def test_panels_past_the_limit_are_counted(results):
    rows = select(results(lambda row: 1.0, n=[1, 2], tau=range(MAX_PANELS + 2)).summary, {}, [])
    layout = arrange(FigureSpec(x="n", y="mse"), rows)
    assert (len(layout.panels), layout.omitted) == (MAX_PANELS, 2)


@pytest.mark.parametrize(
    ("keys", "style"),
    [
        ({"log": ["x", "y"]}, {}),
        ({"width": "84 mm", "free_y": True, "title": "A title that is too long " * 4}, {}),
        (
            {"width": "12 cm", "x": "contamination", "facet": "d", "reference": 1},
            {"font.size": "12"},
        ),
        ({"width": "84 mm", "kind": "heatmap", "y": "d", "value": "mse", "facet": [], **ONE}, {}),
    ],
)
def test_no_text_overlaps_or_leaves_the_page(results, keys, style):
    names = [r"costs $5 or $\frac{6", "_hidden", "an estimator with a long name of many words"]
    kinds = ["student:0.5:3", "bottom-left:0.05", "plugins/outliers.py:draw", "gaussian:-0.8"]
    data = results(lambda row: 1e-5 * row["n"], names, n=[50, 10000], contamination=kinds, d=[2, 3])
    page = data.draw(style, **{"x": "n", "y": "mse", "facet": ["d", "contamination"]} | keys)

    drawn = []
    for text in page.findobj(Text):
        text.draw = lambda renderer, text=text: drawn.append(text)
    FigureCanvasAgg(page).draw()
    boxes = {x: x.get_window_extent() for x in drawn if x.get_visible() and x.get_text()}
    assert len(boxes) > 20
    level = [x for x in boxes if x.get_rotation() != 45]  # The boxes of slanted text may overlap.
    assert not [(a, b) for a, b in itertools.combinations(level, 2) if boxes[a].overlaps(boxes[b])]
    assert not [(x, ax) for x in boxes for ax in page.axes if boxes[x].overlaps(ax.bbox)]
    assert all(page.bbox.count_contains(box.corners()) == 4 for box in boxes.values())


def test_the_same_results_give_the_same_bytes(results, tmp_path, monkeypatch):
    data = results(lambda row: row["n"], n=[1, 2])
    for day in (1, 2):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(86_400 * day))
        save(data.draw(x="n", y="mse"), [tmp_path / f"{day}.pdf", tmp_path / f"{day}.png"])
    for suffix, magic in (("pdf", b"%PDF"), ("png", b"\x89PNG")):
        first, second = ((tmp_path / f"{day}.{suffix}").read_bytes() for day in (1, 2))
        assert first == second
        assert first.startswith(magic)


def test_labels_at_the_very_ends_of_an_axis_keep_clear_of_the_next_panel(results):
    data = results(lambda row: 1.0, tau=[-0.091, 0.091], n=[1, 2, 3, 4], epsilon=[0, 0.1])
    page = data.draw(x="tau", y="mse", facet=["epsilon", "n"])
    page.draw_without_rendering()
    boxes = [label.get_window_extent() for ax in page.axes for label in ax.get_xticklabels()]
    assert len(boxes) >= 8
    assert all(boxes[i].x1 < boxes[i + 1].x0 for i in range(len(boxes) - 1))
