"""The file itself. in_browser.py tests what it does."""

import re
import shutil
from pathlib import Path

from copula_mmd.study.__main__ import main
from copula_mmd.study.files.paths import EXPLORER
from copula_mmd.study.report import outputs
from copula_mmd.study.report.explorer import page
from copula_mmd.study.report.explorer.page import PackedScenario


def test_the_same_results_give_the_same_page(explored_briefly, monkeypatch):
    monkeypatch.chdir(explored_briefly)
    first = Path(EXPLORER).read_bytes()
    main("explorer", "choosy", "crowd", "words")
    assert Path(EXPLORER).read_bytes() == first


def test_the_page_keeps_the_licence_of_plotly(explored_briefly):
    text = (explored_briefly / EXPLORER).read_text()
    assert re.search(r"plotly\.js v\d", text)
    assert "Permission is hereby granted" in text


def test_past_the_limit_the_largest_scenarios_are_left_out_and_named():
    sizes = {"middling": 4_000_000, "vast": 6_000_000, "slight": 1000}
    scenarios = [
        PackedScenario(name, name, "", size // 50, "A" * size) for name, size in sizes.items()
    ]
    content, (refusal,) = page.render(scenarios)
    assert len(content) <= 10_000_000
    assert re.findall(rb'data-scenario="(\w+)"', content) == [b"middling", b"slight"]
    assert "its 120,000 rows would take this page past 10 MB" in refusal
    assert "results/vast/summary.parquet" in refusal
    assert refusal.encode() in content


def test_an_edit_to_a_script_changes_the_fingerprint(tmp_path, monkeypatch):
    before = outputs.explorer_code()
    monkeypatch.setattr(outputs, "ASSETS", shutil.copytree(outputs.ASSETS, tmp_path / "assets"))
    assert outputs.explorer_code() == before
    (outputs.ASSETS / "main.js").write_text("")
    assert outputs.explorer_code() != before
