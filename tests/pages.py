"""Opening a page in a real browser."""

import os
import shutil

import pytest

CHROMIUM = os.environ.get("TEST_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-pings"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH, or TEST_CHROMIUM")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page(offline=True)


@pytest.fixture
def visit(tab):
    """Opens a file. No page may raise an error, break its own policy or fetch anything."""
    trouble = []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: message.type == "error" and trouble.append(message.text),
        "request": lambda request: request.is_navigation_request() or trouble.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_file(path, width=1280, media="screen", scheme="light", ready=".frame:not(:empty)"):
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(media=media, color_scheme=scheme)
        tab.goto(path.as_uri())
        tab.wait_for_selector(ready)
        return tab

    yield open_file
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


def texts(tab, selector):
    return [" ".join(text.split()) for text in tab.locator(selector).all_text_contents()]
