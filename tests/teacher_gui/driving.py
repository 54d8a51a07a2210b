"""Releases and drives a robot on a busy computer, where a late report rightly stops it."""

from cba_experiments.rigs.processes import until

_SCREEN_LAG_MS = 600


def _refusal(page):
    return " ".join(page.locator("#notice.refused").all_text_contents())


def wait_until_it_asks(page):
    """Release the robot whenever the page says that it needs that."""

    def release_if_told():
        page.wait_for_timeout(30)
        if "Press R" in _refusal(page) and page.locator("#release-robot").is_visible():
            page.keyboard.press("r")
            page.wait_for_timeout(_SCREEN_LAG_MS)

    until(lambda: page.text_content("#robot-status") == "asking", release_if_told)


def hold_stick_until(page, position, done):
    """Take the stick again whenever the page says that the drive has ended. Then let go, and await a question."""

    def take():
        page.hover("#stick", position=position)
        page.mouse.down()

    def let_go():
        page.mouse.up()
        wait_until_it_asks(page)

    def keep_driving():
        page.wait_for_timeout(30)
        has_ended = "fell silent" in _refusal(page) or "was stopped" in _refusal(page)
        if has_ended and page.get_attribute("#actions", "data-ready") != "live":
            let_go()
            take()
            page.wait_for_timeout(_SCREEN_LAG_MS)

    take()
    until(done, keep_driving)
    let_go()
