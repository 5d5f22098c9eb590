"""A browser for the pages that the commands write."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM_FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS.split())


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a file, which must then ask for nothing else and log no error."""
    page, requests, problems = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)

    def open_page():
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield open_page
    page.close()
    assert (requests, problems) == ([(tmp_path / "page.html").as_uri()], [])
