"""Follows the tutorials by their text in an empty folder, and makes their pictures and the README animation."""

import io
import re
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from PIL import Image
from playwright.sync_api import sync_playwright

from cba_experiments.rigs import gazebo
from cba_experiments.rigs.console import Shown, Teacher, number, open_browser
from cba_experiments.rigs.ir_sim import base_in
from cba_experiments.rigs.processes import CBA, EXAMPLES, environment, own_domain, started, until

DOCS = EXAMPLES.parent / "docs"
_FRAMES = 45
_FRAME_SIZE = (910, 512)
_FRAME_MS = 500


def _beacon_key(shown: Shown) -> str:
    full = {name: number(shown[f"Others at {name}"]) >= 1 for name in ("B1", "B2", "B3")}
    if (parked := shown["Parked at"]) in full:
        return "e" if full[parked] else "s"
    seen = [(shown[f"Distance to {name}"], shown[f"Direction of {name}"]) for name in full if not full[name]]
    if not (free := [(number(distance), side) for distance, side in seen if distance != "not seen"]):
        return "e"
    distance, side = min(free)
    return "s" if distance < 550 else "w" if number(side) <= 20 else "a" if "left" in side else "d"


def _car_key(shown: Shown) -> str:
    return "a" if number(shown["speed"]) < 0 else "d"


def _wall_key(shown: Shown) -> str:
    front = number(shown["front"])
    right = number(shown["right"])
    return "s" if front < 0.36 else "a" if right < 0.32 else "d" if right > 0.44 else "w"


def _dock_key(shown: Shown) -> str:
    return "w" if number(shown["bearing"]) <= 15 else "a" if "left" in shown["bearing"] else "d"


# For each tutorial: the keys that it tells the reader to press, and the picture of each of its sessions, if any.
TUTORIALS: dict[str, tuple[Callable[[Shown], str], list[str]]] = {
    "first-fleet": (_beacon_key, ["console"]),
    "own-simulator": (_car_key, ["simulator"]),
    "own-robot": (_wall_key, ["", "robot"]),
    "gazebo": (_dock_key, [""]),
}


def commands(tutorial: str, folder: Path) -> Iterator[list[str]]:
    """A block that begins with a file's name is saved under that name when it is reached."""
    for language, block in re.findall(
        r"```(\w+)\n(.*?)```", (DOCS / "tutorials" / f"{tutorial}.md").read_text(), re.S
    ):
        if language == "sh":
            yield from map(shlex.split, block.splitlines())
        else:
            (folder / block.splitlines()[0].removeprefix("# ")).write_text(block)


@dataclass
class Reader:
    browser: Any
    folder: Path
    cba: str = CBA
    answers: int | None = None  # in each simulated session; with None it teaches until "ready"
    images: Path | None = None

    def follow(self, tutorial: str) -> list[str]:
        """Return what each command printed."""
        key, pictures = TUTORIALS[tutorial]
        printed = []
        names = iter(pictures)
        with own_domain() as domain, ExitStack() as robot:
            for _, verb, *words in commands(tutorial, self.folder):
                if "--robot" in words:
                    is_gazebo = tutorial == "gazebo"
                    robot.enter_context(
                        gazebo.world("dock", domain) if is_gazebo else base_in("room.yaml", domain)
                    )
                printed.append(self._run(domain, verb, words, key, next(names) if verb == "run" else ""))
        return printed

    def _run(
        self, domain: int, verb: str, words: list[str], key: Callable[[Shown], str], picture: str
    ) -> str:
        with tempfile.NamedTemporaryFile("w") as log:
            options: dict[str, Any] = {"cwd": self.folder, "stdout": log, "stderr": log}
            read = Path(log.name).read_text
            if verb == "run":
                with started(domain, self.cba, verb, *words, **options):
                    address = until(lambda: re.search(r"http://\S+", read()))[0]
                    self._teach(address, key, "hardware" in words, picture)
            elif verb == "deploy":
                with started(domain, self.cba, verb, *words, **options):
                    until(lambda: re.search(": (running|stands still|its episode)", read()))
            elif subprocess.call([self.cba, verb, *words], env=environment(domain), **options):
                raise RuntimeError(f"cba {verb} failed: {read()}")
            return read()

    def _teach(self, address: str, key: Callable[[Shown], str], real: bool, picture: str) -> None:
        page = self.browser.new_page(viewport={"width": 1366, "height": 768})
        until(lambda: _opens(page, address))
        teacher = Teacher(page, key)
        frames = []
        until(lambda: page.locator("#fleet li").count())
        if real or "Press R" in page.text_content("#banner"):
            until(lambda: _released(page) and (teacher.look() or "acting alone" in page.text_content("#why")))
        page.wait_for_function("() => document.querySelector('#scene > g > *, #scene image[href]')")
        if self.images and picture:
            teacher.answer(4 * (picture == "simulator"))
            page.wait_for_timeout(3000)
            page.screenshot(path=self.images / f"{picture}.png")
        while not (real or teacher.ready or teacher.answers == self.answers):
            if self.images and picture == "console":
                frames.append(page.screenshot())
            teacher.look()
            page.wait_for_timeout(100)
        if self.images and frames:
            page.screenshot(path=self.images / "ready.png")
            _animate([*frames, page.screenshot()], self.images / "teaching.gif")
        page.wait_for_function(
            "n => document.getElementById('answers').textContent >= n", arg=min(teacher.answers, 1)
        )
        click.echo(f"{teacher.answers} answers; {page.text_content('#verdict')}", err=True)
        page.close()


def _opens(page: Any, address: str) -> bool:
    try:
        return bool(page.goto(address))
    except Exception:  # the address is printed just before the server listens
        return False


def _released(page: Any) -> bool:
    """A robot is stopped whenever it connects, so one press may come too early."""
    if stopped := page.locator("[data-command=release]:visible").count():
        page.keyboard.press("r")
        page.wait_for_timeout(300)
    return not stopped


def _animate(screenshots: list[bytes], path: Path) -> None:
    """The whole session, sped up."""
    kept = screenshots[::-1][:: len(screenshots) // _FRAMES + 1][::-1]
    first, *rest = (Image.open(io.BytesIO(png)).resize(_FRAME_SIZE, Image.Resampling.LANCZOS) for png in kept)
    durations = [*[_FRAME_MS] * len(rest), 6 * _FRAME_MS]
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(TUTORIALS)))
@click.option(
    "--cba", default=CBA, help="The command to follow them with, such as that of an installed package."
)
def main(names: tuple[str, ...], cba: str) -> None:
    with sync_playwright() as playwright:
        browser = open_browser(playwright)
        for name in names or [name for name in TUTORIALS if name != "gazebo" or not gazebo.missing()]:
            with tempfile.TemporaryDirectory() as folder:
                click.echo("\n".join(Reader(browser, Path(folder), cba, images=DOCS / "images").follow(name)))


if __name__ == "__main__":
    main()
