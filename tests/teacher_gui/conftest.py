import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support.live import PATIENCE


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser):
    """Opens a session's console. A script error, or a request to anywhere else, fails the test."""
    contexts, faults = [], []

    def open_page(session, prepare=lambda page: None, query="", **options):
        contexts.append(browser.new_context(reduced_motion="reduce", **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(session.url) or faults.append(request.url))
        prepare(page)
        page.goto(session.url + query)
        expect(page.locator("#fleet li").first).to_be_visible()
        expect(page.locator("#banner")).to_be_hidden()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
