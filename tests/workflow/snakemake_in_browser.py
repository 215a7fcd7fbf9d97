"""Snakemake's own report in a real Chromium. `make test-browser` runs this file."""

import shutil

import pytest

DECLARED = """\
tables:
  errors: {rows: epsilon, columns: estimator, value: rmse}
findings:
  small:
    claim: The error is small.
    y: rmse
    where: {method: mmd}
    by: epsilon
    below: 1
    figure: error
figures:
"""
OTHER = """\
aim: Another question.
replicates: 3
data: {family: frank, tau: 0.5, n: [20, 30]}
estimators: {method: itau}
"""
MENUS = [
    ["Findings and tables"],
    ["Scenario other"],
    ["Scenario small", "Figures"],
    ["Scenario small", "Tables"],
]


@pytest.fixture(scope="module")
def study(template, copy_of):
    study = copy_of(template)
    study.edit("figures:\n", DECLARED)
    study.write("config/scenarios/other.yaml", OTHER)
    study.run("--cores", "1")
    return study


@pytest.fixture(scope="module", params=["one.html", "packed.zip"])
def address(request, study):
    study.run("--report", request.param)
    assert "WARNING" not in study.output
    if request.param.endswith(".html"):
        return (study.root / request.param).as_uri()
    shutil.unpack_archive(study.root / request.param, study.root)
    return (study.root / "packed/report.html").as_uri()


@pytest.fixture
def page(browser, address):
    page = browser.new_page()
    page.goto(address)
    yield page
    page.close()


def test_a_users_study_is_not_described_as_the_papers(page):
    text = page.locator(".prose").inner_text()
    assert "Findings and tables" in text
    assert not any(word in text for word in ("Alquier", "paper", "MMD", "CML"))
    assert page.locator(".prose a").count() == 0


def follow_links(frame):
    """Return the text of a page in the pane, after checking that each link leads somewhere."""
    frame.locator("h1").wait_for()
    for link in frame.locator("a").all():
        link.click()
        assert frame.locator(":target").inner_text() == link.inner_text()
    # With its pictures, a large study's page would be too large for the pane, and stay blank.
    assert frame.locator("img").count() == 0
    return frame.locator("body").inner_text()


def linked_file(page, link, unpacked):
    """The single page holds each file, and the archive has it in a folder."""
    if not (target := link.get_attribute("href")).startswith("data:"):
        return unpacked / target
    with page.expect_download() as started:
        link.click()
    return started.value.path()


def test_every_link_leads_to_its_page_figure_or_table(page, address, study):
    texts, figures, downloads = {}, [], {}
    for menu in MENUS:
        page.goto("about:blank")
        page.goto(address)
        assert page.get_by_role("link", name="Scenario").count() == 2
        for name in menu:
            page.get_by_role("link", name=name).click()
        for k in range(page.locator("tbody tr").count()):
            row = page.locator("tbody tr").nth(k)
            name, (eye, caption) = row.inner_text().strip(), row.locator("a").all()
            if file_name := eye.get_attribute("download"):
                downloads[file_name] = linked_file(page, eye, study.root / "packed").read_bytes()
            elif menu == MENUS[0]:
                eye.click()
                texts[name] = follow_links(page.frame_locator("iframe"))
            else:
                eye.click()
                picture = page.locator(".p-3 > img")
                assert picture.evaluate("x => x.decode().then(() => x.naturalWidth)") > 500
                figures.append(name)
            caption.click()
            assert len(page.locator("li p").first.inner_text()) > 10
            page.locator("nav ol").get_by_role("link", name=menu[-1], exact=True).click()

    assert "The error is small." in texts["Findings"]
    assert "The figure small.error is in the menu" in texts["Findings"]
    assert "Another question." in texts["Main tables"]
    assert len(figures) == len(list(study.root.glob("results/figures/*.png"))) > 1
    tables = study.root.glob("results/tables/small.errors.*")
    assert downloads == {path.name: path.read_bytes() for path in tables} != {}
