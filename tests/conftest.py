import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    """A real Chromium, for the files that `make test-browser` runs."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "These tests need chromium on PATH."
    with sync_playwright() as playwright:
        # Playwright itself turns off the browser's background requests.
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )
