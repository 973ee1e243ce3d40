"""A lesson in real JupyterLab, under Chromium."""

import os
import shutil
import sys

import pytest

from lab import jupyterlab

BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


def test_moving_a_control_changes_the_picture(tmp_path):
    if not os.environ.get("CI"):  # in CI a missing browser is a failure
        pytest.importorskip(
            "playwright", reason="the browser test needs `pip install playwright` and Chromium"
        )
        if not BROWSER:
            pytest.skip("the browser test needs Chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    command = [sys.executable, "-m", "cudalab", "lab", tmp_path / "my course"]
    with jupyterlab(command, tmp_path) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=QUIET)
        page = browser.new_page(viewport={"width": 1200, "height": 16000})  # every cell in view
        page.set_default_timeout(60_000)
        page.goto(f"{server['url']}lab/tree/notebooks/03_block_grid.ipynb?token={server['token']}")
        page.get_by_text("| Idle").wait_for()
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        page.get_by_text("Running on the CPU simulator").wait_for()
        picture = page.locator("img.widget-image")
        picture.wait_for()
        before, address = picture.screenshot(), picture.get_attribute("src")
        page.locator(".widget-dropdown select").first.select_option(label="(16, 16, 1)")
        expect(picture).not_to_have_attribute("src", address, timeout=30_000)
        assert picture.screenshot() != before
        assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
