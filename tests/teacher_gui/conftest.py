import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from cba_experiments.rigs.console import open_browser
from cba_experiments.rigs.processes import PATIENCE, until


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield open_browser(playwright)


@contextmanager
def pages(browser):
    """Opens a session's console. A script error, or a request to anywhere else, is a failure."""
    contexts, faults = [], []

    def open_page(session, prepare=lambda page: None, query="", held=False, **options):
        contexts.append(browser.new_context(reduced_motion="reduce", **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", faults.append)
        own = session.url, "data:"
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        prepare(page)
        page.goto(session.url + query)
        expect(page.locator("#fleet li").first).to_be_visible()
        expect(page.locator("#banner")).to_be_visible(visible=held)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def open_page(browser):
    with pages(browser) as open_page:
        yield open_page


@pytest.fixture(scope="module")
def shared_page(browser, fleet):
    with pages(browser) as open_page:
        yield open_page(fleet)


@pytest.fixture
def page(shared_page):
    """Opening a page costs more than most tests do, so they take turns at one."""
    # These leave a control, a tab and a robot.
    for _ in range(3):
        shared_page.keyboard.press("Escape")
    # Until the page shows that the robot was left, a key would be for that robot's question, and be refused.
    until(shared_page.locator("#follow").is_hidden, lambda: shared_page.keyboard.press("Escape", delay=30))
    # Without the event, the list would keep what the last test had found.
    shared_page.locator("#filter").evaluate(
        "box => ((box.value = ''), box.dispatchEvent(new Event('input')))"
    )
    shared_page.click("[data-tab=teach]")
    expect(shared_page.locator("#queue li")).to_have_count(3)
    return shared_page
