"""The explorer in a real Chromium, against the Parquet. `make test-browser` runs this file."""

import itertools
import re
import shutil
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

LAPTOP, PHONE = {"width": 1366, "height": 800}, {"width": 375, "height": 740}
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
        rows = self.control(name).locator("tbody tr").all_inner_texts()
        return [row.replace("\xa0", " ").split("\t") for row in rows]

    def download(self):
        with self.page.expect_download() as download:
            self.control("download").click()
        return pd.read_csv(download.value.path())


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "These tests need chromium on PATH."
    with sync_playwright() as playwright:
        # Playwright itself turns off the browser's background requests.
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )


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


def test_the_page_alone_opens_offline_on_the_first_figure(reader, tmp_path):
    reader.page.context.set_offline(True)
    reader.visit(shutil.copy(reader.root / "results/explorer.html", tmp_path / "a.html").as_uri())
    rows = reader.table("small").query("epsilon == 0.1")
    assert reader.text("aim") == "Which is best?"
    assert reader.text("caption") == "With outliers."
    assert f"{rows['failed'].sum()} failed fits" in reader.text("notes")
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
    reader.choose("cell.n", "90")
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
    ranked = rows.sort_values("mse")
    shown = reader.rows("ranking-table")
    assert [row[1].partition(" (")[0] for row in shown] == [NAMES[x] for x in ranked["estimator"]]
    for row, own in zip(shown, ranked.itertuples(), strict=True):
        assert_shown(row[2], own.mse, own.mse_mcse)


def test_every_paired_error_agrees_with_the_single_fits(reader):
    cell = reader.table("small")["cell"].iloc[-1]
    fits = reader.table("small", "estimates").query("cell == @cell")
    assert (fits["status"] == "failed").any()
    errors = fits.pivot(index="replicate", columns="estimator", values="tau_error")
    for own, versus in itertools.permutations(NAMES, 2):
        a, b = errors[[own, versus]].dropna().to_numpy().T
        root = np.sqrt(len(a))
        shown = {}
        for measure in ("mse", "bias"):
            reader.open("small", cell=cell, versus=versus, rank=measure)
            (shown[measure],) = [x for x in reader.rows("ranking-table") if NAMES[own] in x[1]]
            assert shown[measure][-2] == "paired"
        ratio = np.mean(a**2) / np.mean(b**2)
        error = np.std(a**2 - ratio * b**2, ddof=1) / root / np.mean(b**2)
        assert_shown(shown["mse"][3], ratio, error)
        assert_shown(shown["mse"][4], np.mean(a**2 - b**2), np.std(a**2 - b**2, ddof=1) / root)
        assert_shown(shown["bias"][3], np.mean(a - b), np.std(a - b, ddof=1) / root)


@pytest.mark.parametrize(("measure", "part"), [("coverage", "covered"), ("length", "length")])
def test_intervals_are_ranked_as_in_a_table_and_with_paired_errors(reader, measure, part):
    fits = reader.table("intervals", "estimates").dropna(subset="reach")
    values = fits.pivot(index="replicate", columns="reach", values=f"tau_{part}")
    loss = (values.mean() - 0.95).abs() if measure == "coverage" else values.mean()
    assert loss.idxmin() != values.mean().idxmax()
    reader.open("intervals", rank=measure, versus="Wide reach=1")
    *shown, without = reader.rows("ranking-table")
    assert [number(row[1].split()[-1]) for row in shown] == loss.sort_values().index.tolist()
    assert (without[1], without[4]) == ("Inverted τ", "")
    for row in shown:
        if (reach := number(row[1].split()[-1])) != 1:
            gaps = values[reach] - values[1]
            assert_shown(row[3], gaps.mean(), gaps.sem())
            assert row[4] == "paired"


def test_past_twelve_estimators_only_errors_against_the_first_are_called_paired(reader):
    rows = reader.table("bandwidth").query("tau == 0.4")
    reader.open("bandwidth", cell=rows["cell"].iloc[0])
    assert [row[5] for row in reader.rows("ranking-table") if row[1] != "CML"] == ["paired"] * 12

    reader.choose("versus", "MMD, normal scale, γ\xa0=\xa01.4, true minimiser")
    shown = {row[1]: row for row in reader.rows("ranking-table")}
    assert [name for name, row in shown.items() if row[5] == "paired"] == ["CML"]
    assert sum(row[5] == "unpaired" for row in shown.values()) == 11
    assert "only the pairs with the first one are stored" in reader.text("ranking-notes")
    a, b = (rows.query("solver == 'global' and gamma == @x").iloc[0] for x in (0.6, 1.4))
    difference = shown["MMD, normal scale, γ = 0.6, true minimiser"][4]
    assert_shown(difference, a["mse"] - b["mse"], np.hypot(a["mse_mcse"], b["mse_mcse"]))


def test_the_dashboard_maps_the_mse_over_tau_and_gamma(reader):
    reader.open("small")
    reader.page.get_by_role("link", name="Gaussian family").click()
    reader.settle()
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
    assert "τ = 0.4" in reader.text("ranking-cell")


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
    assert "by = 0.4, flip = true, rule = soft" in reader.text("ranking-table")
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
    assert {row[1] for row in reader.rows("ranking-table")} == names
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
    assert "No result meets these filters" in reader.text("panels")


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
    assert (focused(), reader.text("heading")) == ("measure", "MSE against n")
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
    reader.page.set_viewport_size(LAPTOP)
