"""Teaches in the web console, by what the page shows alone."""

import re
import shutil
from collections.abc import Callable
from typing import Any

from cba_experiments.rigs.processes import until

Shown = dict[str, Any]  # by title: a reading's text, or a row of texts for each object
_SHOWN = """() => {
  const texts = (row) => [...row.cells].map((cell) => cell.textContent);
  const readings = [...document.querySelectorAll('#readings tbody tr')].map((row) => texts(row).slice(0, 2));
  const lists = [...document.querySelectorAll('#objects table')].map((table) =>
    [table.caption.textContent.split(':')[0], [...table.tBodies[0].rows].map(texts)]);
  const verdict = document.getElementById('verdict').textContent;
  return [document.getElementById('actions').dataset.ready, verdict, Object.fromEntries([...readings, ...lists])];
}"""

# Each window would load the address bar's pop-ups, which cost more than the console does.
_POP_UPS = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI"
# Our list takes the place of Playwright's. Of that, these would disturb its control of a page, or go online.
_DISTURBING = "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,HttpsUpgrades,PaintHolding"
_ONLINE = "AimEnabled,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch"


def open_browser(playwright: Any) -> Any:
    """Start the Chromium that is on the PATH."""
    return playwright.chromium.launch(
        executable_path=shutil.which("chromium"),
        args=[f"--disable-features={_POP_UPS},{_DISTURBING},{_ONLINE}"],
    )


def number(text: str) -> float:
    """Return the number in a reading such as "-0.3 m", or NaN if it has none."""
    found = re.search(r"-?\d+\.?\d*(e-?\d+)?", text.replace("\N{MINUS SIGN}", "-"))
    return float(found[0]) if found else float("nan")


class Teacher:
    """`key` gives the key to press for what is shown."""

    def __init__(self, page: Any, key: Callable[[Shown], str]) -> None:
        self.page = page
        self._key = key
        self._answered = ""
        self.answers = 0
        self.ready = False

    def look(self) -> bool:
        """Answer the question on the screen, if there is one."""
        question, verdict, shown = self.page.evaluate(_SHOWN)
        self.ready = verdict.startswith("Ready")
        if asked := bool(question) and question != self._answered:
            self.page.keyboard.press(self._key(shown))
            self._answered, self.answers = question, self.answers + 1
        return asked

    def answer(self, count: int) -> None:
        for _ in range(count):
            until(self.look)

    def teach_until_ready(self) -> None:
        while not self.ready:
            until(lambda: self.look() or self.ready)
