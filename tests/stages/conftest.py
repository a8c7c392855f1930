"""Headless Chromium, which is kept offline and opens only the file that it is given."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no chromium on the PATH")
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=[f"--disable-{what}" for what in quiet]
        )


@pytest.fixture
def visit(browser):
    """Opens a file. No page may fetch anything, raise, or be refused anything by its own policy."""
    complaints, pages = [], []

    def open_page(path, **options):
        address = path.absolute().as_uri()
        pages.append(page := browser.new_page(offline=True, **options))
        page.on("request", lambda r: r.url.startswith((address, "data:")) or complaints.append(r.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.goto(address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert complaints == []
