"""The explorer in a real Chromium, against the Parquet. `make test-browser` runs this file."""

import re
import shutil
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest

from copula_mmd.study.__main__ import main
from copula_mmd.study.files.paths import EXPLORER
from copula_mmd.study.report.rows import read_summary
from copula_mmd.study.report.tables.grid import arrange
from copula_mmd.study.spec.reports import TableSpec

LAPTOP, PHONE = {"width": 1366, "height": 800}, {"width": 390, "height": 740}
NAMES = {"cml": "CML", "itau": "Inverted τ", "Shaky": "Shaky"}
MARKUP = '</script><img src=x onerror="window.ran = 1">'


def number(text):
    return float(text.replace("−", "-").replace(",", ""))


def assert_shown(text, value, error):
    """A value has four digits, and its error two."""
    shown_value, shown_error = map(number, re.search(r"(\S+) ± (\S+)", text).groups())
    assert shown_value == pytest.approx(value, rel=6e-4)
    assert shown_error == pytest.approx(error, rel=0.051)


class Reader:
    """Uses the page as a person does."""

    def __init__(self, page, root):
        self.page, self.root = page, root

    def table(self, scenario, name="summary"):
        rows = pd.read_parquet(self.root / f"results/{scenario}/{name}.parquet")
        return rows[rows["estimand"] == "tau"] if "estimand" in rows else rows

    def open(self, scenario, where=(), **keys):
        filters = {f"where.{axis}": ids for axis, ids in dict(where).items()}
        query = urlencode({"scenario": scenario, **keys, **filters}, doseq=True)
        self.visit(f"{(self.root / 'results/explorer.html').as_uri()}#{query}")

    def visit(self, url):
        self.page.goto(url)
        self.settle()

    def settle(self):
        self.page.evaluate(
            "new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)))"
        )
        self.page.wait_for_selector("#explorer[aria-busy=false]")

    def control(self, name):
        return self.page.locator(f'[id="{name}"]')

    def choose(self, name, words):
        self.control(name).select_option(label=words)
        self.settle()

    def click(self, name):
        self.control(name).click()
        self.settle()

    def tick(self, axis, words):
        values = self.page.locator(f'details:has(> [id="filter.{axis}"])')
        if values.get_attribute("open") is None:
            self.control(f"filter.{axis}").click()
        values.get_by_label(words, exact=True).click()
        self.settle()

    def text(self, name):
        return self.control(name).inner_text().replace("\xa0", " ")

    def panels(self, bands=False):
        """The traces that Plotly holds, by the panel's title."""
        found = self.page.evaluate(
            """[...document.querySelectorAll("#panels figure")].map(
                (panel) => [panel.firstChild.textContent, panel.lastChild.data])"""
        )
        return {
            title.replace("\xa0", " "): [x for x in traces if ("fill" in x) == bands]
            for title, traces in found
        }

    def hover(self, mark):
        """Points at the middle of an element, and reads the tooltip."""
        mark.scroll_into_view_if_needed()
        box = mark.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        tooltip = self.page.locator(".hovertext")
        tooltip.wait_for()
        return "\n".join(tooltip.locator("tspan.line").all_text_contents()).replace("\xa0", " ")

    def rows(self, name):
        rows = self.control(name).evaluate(
            "x => [...x.querySelector('tbody').rows].map(y => [...y.cells].map(z => z.innerText))"
        )
        return [[cell.replace("\xa0", " ") for cell in row] for row in rows]

    def printed(self, scenario, **keys):
        """The table that these keys declare."""
        folder = self.root / "results" / scenario
        summary = read_summary(folder / "summary.parquet")
        return arrange(TableSpec.model_validate(keys), summary, folder / "estimates.parquet")

    def download(self):
        with self.page.expect_download() as download:
            self.control("download").click()
        return pd.read_csv(download.value.path())


@pytest.fixture(scope="module")
def window(browser):
    """One for all tests, since loading Plotly is most of their cost."""
    page, faults = browser.new_page(viewport=LAPTOP), []
    page.on("console", lambda x: faults.append(x.text) if x.type in ("error", "warning") else None)
    page.on("pageerror", faults.append)
    local = ("file:", "data:", "blob:")
    page.on("request", lambda x: None if x.url.startswith(local) else faults.append(x.url))
    return page, faults


@pytest.fixture
def reader(window, explored):
    """Every test also checks that the page logs no error, and asks nothing of a network."""
    page, faults = window
    faults.clear()
    yield Reader(page, explored)
    page.mouse.move(0, 0)
    assert faults == []


def assert_lines(traces, rows, measure, x="n"):
    lines = [own.sort_values(x) for _, own in rows.groupby("estimator", sort=False)]
    for trace, line in zip(traces, lines, strict=True):
        assert trace["x"] == line[x].tolist()
        np.testing.assert_allclose(trace["y"], line[measure], rtol=1e-6)


def test_the_same_results_give_the_same_page_in_every_scenario(explored, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(explored, tmp_path / "study"))
    names = "small", "apart", "bandwidth", "choosy", "crowd", "intervals", "own", "uneven", "words"
    main("explorer", *names)
    assert Path(EXPLORER).read_bytes() == (explored / EXPLORER).read_bytes()


def test_the_page_alone_opens_offline_on_the_first_figure(reader, tmp_path):
    reader.page.context.set_offline(True)
    reader.visit(shutil.copy(reader.root / "results/explorer.html", tmp_path / "a.html").as_uri())
    rows = reader.table("small").query("epsilon == 0.1")
    assert reader.text("aim") == "Which is best?"
    assert reader.text("caption") == "With outliers."
    assert f"{rows['failed'].sum()} of 72 fits by Shaky" in reader.text("notes")
    assert "Share of outliers ε: 0.1" in reader.text("active")
    assert "uneven\nWho wins where all were run?" in reader.text("questions")
    assert list(reader.panels()) == ["Gaussian", "Frank"]
    for title, traces in reader.panels().items():
        assert_lines(traces, rows[rows["family"] == title.lower()], "rmse")
    line = rows.query("family == 'frank' and estimator == 'cml'")
    value, reach = line["rmse"].to_numpy(), 1.96 * line["rmse_mcse"].to_numpy()
    outline = [*(value - reach), *(value + reach)[::-1]]
    np.testing.assert_allclose(reader.panels(bands=True)["Frank"][0]["y"], outline, rtol=1e-5)


def test_a_view_made_with_the_controls_is_restored_by_its_link(reader):
    reader.open("small")
    reader.choose("measure", "Bias")
    reader.tick("family", "Frank")
    reader.tick("estimator", "CML")
    reader.tick("estimator", "Shaky")
    reader.control("filter.epsilon").click()
    reader.click("all.epsilon")
    reader.choose("panels.0", "Share of outliers ε")
    reader.choose("cell", "ε\xa0=\xa00, n\xa0=\xa090")
    rows = reader.table("small").query("family == 'frank' and estimator != 'itau'")
    panels, ranking, link = reader.panels(), reader.text("ranking"), reader.page.url
    assert list(panels) == ["ε = 0", "ε = 0.1"]
    assert_lines(panels["ε = 0"], rows.query("epsilon == 0"), "bias")
    assert reader.text("caption") == ""

    reader.page.goto("about:blank")
    reader.visit(link)
    assert (reader.panels(), reader.text("ranking")) == (panels, ranking)
    assert reader.control("measure").input_value() == "bias"

    reader.choose("measure", "MSE")
    reader.page.go_back()
    reader.settle()
    assert reader.panels() == panels


def test_hover_gives_a_value_and_a_click_ranks_its_cell(reader):
    reader.open("small")
    point = reader.page.locator(".plot").last.locator(".trace:has(.point)").first.locator(".point")
    rows = reader.table("small").query("family == 'frank' and epsilon == 0.1 and n == 60")
    tooltip = reader.hover(point.nth(1))
    assert_shown(tooltip, *rows.query("estimator == 'cml'")[["rmse", "rmse_mcse"]].iloc[0])
    assert all(words in tooltip for words in ("CML", "n = 60", "Frank", "12 replicates"))

    reader.page.mouse.down()
    reader.page.mouse.up()
    reader.settle()
    ranked = rows.sort_values(["failed", "rmse"])
    shown = reader.rows("ranking-table")
    assert [row[0].splitlines()[0] for row in shown] == [NAMES[x] for x in ranked["estimator"]]
    for row, own in zip(shown, ranked.itertuples(), strict=True):
        assert_shown(row[1], own.rmse, own.rmse_mcse)


def test_an_estimator_with_failed_fits_is_compared_on_the_replicates_that_both_fitted(reader):
    cell = reader.table("small")["cell"].iloc[-1]
    fits = reader.table("small", "estimates").query("cell == @cell")
    squares = fits.pivot(index="replicate", columns="estimator", values="tau_squared_error")
    gaps = (squares["Shaky"] - squares["cml"]).dropna()
    reader.open("small", {"estimator": ["CML", "Shaky"]}, measure="mse", cell=cell)
    _, (name, _, behind, _) = reader.rows("ranking-table")
    assert name == f"Shaky\n{12 - len(gaps)} of 12 fits failed"
    assert f"on the {len(gaps)} replicates that both fitted" in behind
    assert_shown(behind, gaps.mean(), gaps.sem())


@pytest.mark.parametrize(
    ("scenario", "measures", "where", "expected"),
    [
        ("small", ["rmse", "bias"], {}, {"best", "tied", "worse"}),
        ("choosy", ["mse"], {}, {"undecided"}),
        ("small", ["sd"], {"method": ["itau", "cml"]}, {"best", "tied"}),
        ("uneven", ["mse_ratio"], {}, {"best", "tied", ""}),
        ("intervals", ["coverage", "length"], {"method": ["function"]}, {"best", "worse"}),
        ("bandwidth", ["mse"], {}, {"best", "tied"}),
        ("bandwidth", ["mse"], {"start": ["random", None]}, {"best", "tied"}),
    ],
)
def test_the_outcomes_are_those_of_a_table(reader, scenario, measures, where, expected):
    ids = {axis: [x or "" for x in values] for axis, values in where.items()} | {"estimand": "tau"}
    seen = set()
    for measure in measures:
        grid = reader.printed(scenario, value=measure, where=where)
        cells = reader.table(scenario).drop_duplicates("cell")
        sure = 0
        for row, entries in zip(grid.rows, grid.entries, strict=True):
            cell = cells.merge(pd.DataFrame([row])) if row else cells
            reader.open(scenario, ids, measure=measure, x="n", cell=cell["cell"].item())
            shown = [(number(x[1].split()[0]), x[3]) for x in reader.rows("ranking-table")]
            wanted = [(float(f"{x.value:.4g}"), x.outcome) for x in entries if np.isfinite(x.value)]
            found, answer = [outcome for _, outcome in wanted], reader.text("ranking-answer")
            if "undecided" in found:
                assert answer.startswith("None is best")
                assert "best" not in [outcome for _, outcome in shown]
            else:
                assert sorted(shown) == sorted(wanted)
                is_sure = found.count("best") == 1 and "tied" not in found
                assert answer.endswith("and surely so.") == is_sure
                sure += is_sure
            seen.update(found)
        if len(cells) > 1:
            doubts = re.findall(r"(?:none is surely best in|leave) (\d+)", reader.text("answer"))
            assert len(cells) - sum(map(int, doubts)) == sure
    assert seen >= expected


def test_past_twelve_estimators_a_filter_of_ones_own_ranks_them_all_and_says_so(reader):
    reader.open("bandwidth", {"gamma": ["0.8", "1"]}, figure="worst")
    sizes = set()
    for place in range(3):
        reader.control("cell").select_option(index=place)
        reader.settle()
        sizes.add(size := len(reader.rows("ranking-table")))
        assert ("the filters hide are ranked too" in reader.text("ranking-notes")) == (size == 13)
    assert 13 in sizes


def test_the_answer_gives_the_widest_gap_beside_the_counts_of_wins(reader):
    reader.open("small", {"estimand": "tau", "estimator": ["CML", "Inverted τ"]}, measure="mse")
    mse = reader.table("small").pivot(index="cell", columns="estimator", values="mse")
    gaps = mse["cml"] - mse["itau"]
    told = re.search(r"widest sure gap is (\S+), by which CML is behind", reader.text("answer"))
    assert number(told[1]) == pytest.approx(gaps.max(), rel=0.051)
    reader.open("crowd", {"estimand": "tau"}, measure="mse", x="n")  # It lacks the widest gaps.
    assert "2 settings" in reader.text("answer")
    assert "gap" not in reader.text("answer")


def test_a_measure_without_an_aim_has_no_winner(reader):
    reader.open("small", measure="bias_difference")
    assert "No estimator is called best" in reader.text("answer")
    assert {row[3] for row in reader.rows("ranking-table")} == {""}


@pytest.mark.parametrize("reduce", [{"family": "mean"}, {"family": "min"}, {"scale": "min"}])
def test_a_collapse_gives_the_values_of_a_table_in_the_chart_and_the_download(reader, reduce):
    grid = reader.printed("uneven", value="mse", reduce=reduce)
    wanted = sorted(x.value for row in grid.entries for x in row if np.isfinite(x.value))
    collapse = {f"reduce.{axis}": how for axis, how in reduce.items()}
    reader.open("uneven", {"estimand": "tau"}, measure="mse", x="n", **collapse)
    drawn = [y for traces in reader.panels().values() for trace in traces for y in trace["y"]]
    np.testing.assert_allclose(sorted(drawn), wanted, rtol=1e-6)
    assert "settings before the collapse" in reader.text("answer")
    plotted = reader.download().drop_duplicates(["method", "plotted"])["plotted"]
    np.testing.assert_allclose(sorted(plotted), wanted, rtol=1e-6)
    if "family" in reduce:
        assert "leaves out 2 of 6 (Clayton)" in reader.text("unshared")
        assert reader.text("unshared") in grid.remarks
    else:
        assert re.findall("MMD.*", reader.text("key")) == ["MMD"]


def test_a_click_on_a_map_chooses_its_cell(reader):
    where = {"estimand": "tau", "start": "random"}
    reader.open("bandwidth", where, measure="mse", x="gamma", y="tau", logValue=1)
    rows = reader.table("bandwidth").query("start == 'random'")
    ((tiles,),) = reader.panels().values()
    expected = rows.pivot(index="tau", columns="gamma", values="mse")
    np.testing.assert_allclose(10 ** np.array(tiles["z"]), expected, rtol=1e-6)

    reader.tick("gamma", "0.6")
    reader.tick("gamma", "0.8")
    reader.tick("gamma", "1")
    middle = rows.query("tau == 0.4 and gamma == 0.8").iloc[0]
    assert_shown(reader.hover(reader.page.locator(".nsewdrag")), middle["mse"], middle["mse_mcse"])
    reader.page.mouse.down()
    reader.page.mouse.up()
    reader.settle()
    assert "cell=" in reader.page.url
    assert "τ = 0.4" in reader.text("ranking-heading")


def test_a_reduction_is_as_asked_and_an_estimator_without_x_is_level(reader):
    reader.open("bandwidth")
    rows = reader.table("bandwidth")
    ((level, descent, _),) = (sorted(x, key=lambda t: t["mode"]) for x in reader.panels().values())
    np.testing.assert_allclose(level["y"], rows.query("method == 'cml'")["mse"].max(), rtol=1e-6)
    by_gamma = rows.query("start == 'random'").groupby("gamma")
    np.testing.assert_allclose(descent["y"], by_gamma["mse"].max(), rtol=1e-6)

    reader.control("filter.tau").click()
    reader.choose("reduce.tau", "Only the mean result")
    reader.page.get_by_text("These values as a table").click()
    reader.settle()
    (shown,) = [x for x in reader.rows("value-table") if x[1:3] == ["descent", "1"]]
    own = by_gamma.get_group(1)
    assert_shown(" ± ".join(shown[-2:]), own["mse"].mean(), np.linalg.norm(own["mse_mcse"]) / 3)


@pytest.mark.parametrize(
    ("scenario", "roles"),
    [
        ("small", {"x": "n"}),
        ("small", {"x": "estimator", "colour": "epsilon"}),
        ("small", {"x": "n", "y": "epsilon"}),
        ("bandwidth", {"x": "tau", "colour": "solver"}),
        ("own", {"x": "width"}),
        ("bandwidth", {"x": "solver", "panels": "start"}),
    ],
)
def test_with_axes_left_over_every_row_still_has_a_place_of_its_own(reader, scenario, roles):
    reader.open(scenario, measure="mse", where={"estimand": "tau"}, **roles)
    drawn = set()
    while True:
        for traces in reader.panels().values():
            looks = [(x.get("marker", {}).get("color"), x.get("line")) for x in traces]
            assert len(set(map(str, looks))) == len(traces)
            assert all(len(set(x["x"])) == len(x["x"]) for x in traces)
            drawn.update(row for x in traces for row in np.ravel(x["customdata"]).tolist())
        if not reader.page.locator("#next:enabled").count():
            break
        reader.click("next")
    assert drawn == set(reader.table(scenario).index)
    assert "So that no rows are mixed" in reader.text("notes")


def test_families_are_not_joined_where_their_taus_differ(reader):
    reader.open("apart", measure="mse", x="tau", where={"estimand": "tau"})
    along = {title: [x["x"] for x in traces] for title, traces in reader.panels().items()}
    assert along == {"Gaussian": [[0.1, 0.3]], "Frank": [[0.2, 0.4]]}


def test_a_plugins_params_are_axes_like_any_other(reader):
    reader.open("own")
    reader.tick("rule", "@hard")
    rows = reader.table("own").query("flip == True and rule == '@hard'")
    assert list(reader.panels()) == ["width = 0.1", "width = 0.2"]
    assert_lines(
        reader.panels()["width = 0.2"],
        rows.query("width == 0.2").assign(estimator=""),
        "bias",
        x="by",
    )
    assert "by = 0.4" in reader.text("ranking-table")
    assert set(reader.download()["rule"]) == {"'@hard"}


def test_a_mean_over_cells_that_share_their_draws_has_a_bound_for_its_error(reader):
    where = {"estimand": "tau", "method": "itau"}
    reader.open("own", where, measure="bias", x="n", **{"reduce.width": "mean"})
    rows = reader.table("own").query("method == 'itau'")
    tooltip = reader.hover(reader.page.locator(".point"))
    assert_shown(tooltip, rows["bias"].mean(), rows["bias_mcse"].mean())
    assert "width" not in tooltip
    assert "its error is an upper bound" in reader.text("notes")


def test_the_download_holds_the_rows_of_the_view(reader):
    reader.open("small")
    found = reader.download()
    rows = reader.table("small").query("epsilon == 0.1").reset_index(drop=True)
    rows = rows.dropna(axis="columns", how="all")
    pd.testing.assert_frame_equal(found[rows.columns], rows, check_dtype=False, rtol=1e-6, atol=0)


def test_a_users_words_stay_words(reader):
    reader.open("words", measure="bias", x="contamination", where={"estimand": "tau"})
    assert reader.text("aim") == '</script><script>window.ran = 1</script> {{ 7 * 7 }} <!-- "so"'
    names = {MARKUP, '=1+1, "twice"', "Half, α₁"}
    assert all(name in reader.text("key") for name in names)
    assert {row[0] for row in reader.rows("ranking-table")} == names
    assert "<b>a</b> &amp; %{y}" in reader.page.locator(".xtick").all_text_contents()
    tooltip = reader.hover(reader.page.locator(".point").nth(1))
    assert MARKUP in tooltip
    assert "<b>a</b> &amp; %{y}" in tooltip
    assert set(reader.download()["estimator"]) == {MARKUP, '\'=1+1, "twice"', r"Half, $\alpha_1$"}
    assert reader.page.evaluate("window.ran") is None


def test_a_link_from_other_results_says_what_it_cannot_restore(reader):
    reader.open("small", measure="luck", x="n", where={"n": [30, 31], "weather": "wet"})
    assert all(x in reader.text("problem") for x in ("luck", "n = 31", "weather = wet"))
    assert reader.panels()
    reader.open("gone")
    assert "scenario gone" in reader.text("problem")
    reader.open("small", measure="mse", x="n", where={"estimator": "CML", "method": "itau"})
    assert reader.control("problem").is_hidden()
    assert "No result meets" in reader.text("panels")
    reader.click("remove.where.method")
    assert len(reader.panels()) == 8


def test_a_link_to_a_figure_keeps_its_own_filter_too(reader):
    reader.open("small", {"family": "frank"}, figure="error")
    (traces,) = reader.panels().values()
    rows = reader.table("small").query("family == 'frank' and epsilon == 0.1")
    assert_lines(traces, rows, "rmse")


def test_an_estimator_without_the_estimand_is_named(reader):
    reader.open("uneven", {"estimand": "theta"}, measure="mse", x="n")
    assert reader.text("heading") == "MSE of θ against n"
    assert "not shown: Wrong" in reader.text("notes")


@pytest.mark.parametrize("name", ["measure", "x", "y", "colour", "panels.0", "reduce.family"])
def test_going_through_a_menu_and_back_loses_no_setting(reader, name):
    roles = {"measure": "bias", "x": "n", "colour": "estimator", "panels": ["family", "epsilon"]}
    reader.open("small", {"estimand": "tau"}, **roles, **{"reference.bias": 0})
    if not reader.control(name).is_visible():
        reader.control("filter.family").click()
    before, chosen = reader.panels(), reader.control(name).input_value()
    values = reader.control(name).evaluate("x => [...x.options].map(y => y.value)")
    for value in [*values, chosen]:
        reader.control(name).select_option(value)
        reader.settle()
    assert reader.panels() == before
    assert reader.page.evaluate("document.querySelector('.plot').layout.shapes.length") == 1


def test_a_keyboard_is_enough(reader):
    reader.open("small")
    reader.page.reload()
    reader.settle()
    keyboard = reader.page.keyboard

    def focused():
        return reader.page.evaluate("document.activeElement.id")

    def tab_to(name):
        for _ in range(60):
            keyboard.press("Tab")
            if focused() == name:
                return
        pytest.fail(f"Tab does not reach {name}.")

    tab_to("measure")
    keyboard.press("ArrowUp")
    reader.settle()
    assert (focused(), reader.text("heading")) == ("measure", "MSE of τ against n")
    tab_to("filter.family")
    keyboard.press("Enter")
    tab_to("where.family.1")
    keyboard.press("Space")
    reader.settle()
    assert (focused(), list(reader.panels())) == ("where.family.1", ["Frank"])


def test_every_ready_made_view_fits_a_phone(reader):
    reader.page.set_viewport_size(PHONE)
    for scenario in ("small", "bandwidth", "words"):
        reader.open(scenario)
        for figure in reader.page.locator("#figures a").all_inner_texts():
            reader.click(f"figure.{figure}")
            assert reader.page.locator("[aria-current]").inner_text() == figure
            assert reader.panels()
            assert reader.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
            assert reader.control("ranking-table").evaluate("x => x.scrollWidth <= x.clientWidth")
    reader.page.set_viewport_size(LAPTOP)
