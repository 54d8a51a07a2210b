"""Opens every tab of a console on every size of screen. Tests call it on the sessions that they have anyway."""

from pathlib import Path

SCREENS = {"laptop": (1280, 800), "low laptop": (1366, 768), "tablet": (1024, 768), "phone": (390, 844)}
_FIND_FAULTS = (Path(__file__).parent / "legibility.js").read_text()
_OUT_OF_VIEW = """(selector) => [...document.querySelectorAll(selector)].filter((part) => {
  const { left, top, width, height } = part.getBoundingClientRect();
  return width && !part.contains(document.elementFromPoint(left + width / 2, top + height - 2));
}).map((part) => `out of view: ${part.textContent}`)"""


def faults_on(page):
    return page.evaluate(_FIND_FAULTS)


def assert_legible(page, tabs=("demonstrations", "learned", "stated", "teach"), look=lambda name: None):
    """It ends on the last of the tabs. `look` is called on each view."""
    before, faults = page.viewport_size, {}
    for screen, (width, height) in SCREENS.items():
        page.set_viewport_size({"width": width, "height": height})
        for tab in tabs:
            page.evaluate(
                "(tab) => (document.querySelector(`[data-tab=${tab}]`).click(), scrollTo(0, 0))", tab
            )
            found = faults_on(page)
            needed = ["#stop", "#tabs button"]
            if tab == "teach":
                needed += ["#actions button"] + ["#readings .deciding"] * (screen != "phone")
            if found := found + page.evaluate(_OUT_OF_VIEW, ", ".join(needed)):
                faults[f"{tab} on a {screen}"] = found
            look(f"{tab} {screen}")
    page.set_viewport_size(before)
    assert not faults, faults
