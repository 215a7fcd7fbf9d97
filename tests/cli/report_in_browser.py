"""The fit report in a real Chromium, on paper and on a phone. `make test-browser` runs this."""

import json
import re
import subprocess
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri
from typer.testing import CliRunner

import copula_mmd as cm
from copula_mmd.cli import app

ELEMENTS = ["U", "Li", "Co", "K", "Cs", "Sc", "Ti", "Zn", "Pb", "Sn"]
LONG = [f"stream_sediment_log_ppm_of_dry_{element}" for element in ELEMENTS]
CHINESE = [f"河流沉积物样品中按干重计算的{element}的浓度" for element in "铀锂钴钾"]
CHAIN = cm.Vine([[(j, j + 1, (), cm.Clayton(3) if j % 2 else cm.Gumbel(2)) for j in range(3)]])


def matrix():
    x = ndtri(
        cm.Gaussian((-0.8) ** np.abs(np.subtract.outer(range(10), range(10)))).rvs(300, rng=0)
    )
    x[:45, 3] = -999
    return pd.DataFrame(x, columns=LONG), "--family gaussian"


def vine():
    x = ndtri(CHAIN.rvs(400, rng=0))
    x[:5, 0] = -999
    return pd.DataFrame(x, columns=CHINESE), ""


def pair():
    x = 1e9 + 1e8 * ndtri(cm.Gumbel(2).rvs(300, rng=0))
    x[:12, 0] = -999
    return pd.DataFrame(x, columns=LONG[:2]).assign(w=np.resize([1, 2, 3], 300)), "--weights w"


def curve():
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    return pd.DataFrame({LONG[0]: x, CHINESE[0]: x**2 + 0.3 * noise}), ""


@pytest.fixture(scope="module", params=[matrix, vine, pair, curve])
def report(request, browser, tmp_path_factory):
    """The open page, and the same fit as JSON."""
    folder, (data, options) = tmp_path_factory.mktemp("report"), request.param()
    data.to_csv(folder / "data.csv", index=False)
    arguments = ["fit", str(folder / "data.csv"), *options.split()]
    CliRunner().invoke(
        app, [*arguments, "--report", str(folder / "r.html")], catch_exceptions=False
    )
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto((folder / "r.html").as_uri())
    return page, json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout)


def printed(page):
    """The text of each A4 sheet. What runs off the paper is not in it."""
    command = ["pdftotext", "-layout", "-", "-"]
    return subprocess.check_output(command, input=page.pdf(format="A4")).decode().split("\f")


def test_every_number_is_printed_in_its_row(report):
    page, _ = report
    text = "".join(printed(page))
    rows = page.locator("tbody tr").evaluate_all(
        "all => all.map(row => [...row.querySelectorAll('td:not(.long)')].map(x => x.textContent))"
    )
    assert len(rows) > 20
    for cells in rows:
        assert re.search(r"\s+".join(map(re.escape, " ".join(cells).split())), text), cells


def test_the_printed_pairs_and_suspects_are_those_of_the_json(report):
    page, found = report
    sheets, own = printed(page), found["methods"][found["method"]]
    text, columns = "".join(sheets), found["columns"]
    assert f"The {found['family']} " in sheets[0]
    assert re.search(r"\d\.\d{3} to -?\d\.\d{3}", sheets[0])
    for i, j in combinations(range(len(columns)), 2):
        tau = found["tau"] if len(columns) == 2 else found["tau"][i][j]
        numbers = f"{tau:z.3f}"
        if len(columns) == 10:
            low, high = (own["interval"][end][i][j] for end in ("low", "high"))
            numbers += rf" +{low:z.3f} to {high:z.3f}"
            numbers = rf"{columns[i]},\s+(?:{columns[j]} +{numbers}|{numbers}.*\s+{columns[j]})"
        assert re.search(numbers, text), (i, j)
    for suspect in found["suspects"]:
        assert re.search(rf"(?m)^ *{suspect['line']} +{suspect['score']:.1f}", text)
    assert all(name in "".join(text.split()) for name in columns)


def test_nothing_is_off_the_screen_of_a_phone(report):
    page, _ = report
    outside = page.locator("body *").evaluate_all(
        "all => all.filter(x => x.getBoundingClientRect().right > 390).map(x => x.outerHTML)"
    )
    assert [x[:100] for x in outside] == []
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.get_by_text("Kendall's tau").first.bounding_box()["y"] < 700
