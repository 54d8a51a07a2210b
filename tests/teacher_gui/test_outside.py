"""Simulators that others wrote, taught over DDS from their own pictures."""

import os
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from cba_core.config.yaml_file import read_yaml
from cba_experiments.rigs.console import Teacher
from cba_experiments.rigs.processes import EXAMPLES, until
from support.running import run_session
from teacher_gui.legibility import assert_legible

pytest.importorskip("pettingzoo")

# How far ahead and to the left of the ringed robot its place is drawn, on a picture that is ten cells wide.
PLACE_IN_CELLS = """() => {
  const centre = (part) => (({ x, y, width, height }) => [x + width / 2, y + height / 2])(part.getBoundingClientRect());
  const place = [...document.querySelectorAll('#scene .ring')].find((ring) => ring.textContent === 'Its place');
  const [own, nose] = ['halo', 'nose'].map((part) => centre(document.querySelector(`#scene .selected .${part}`)));
  if (!place) return null;
  const from = (there, unit) => there.map((x, axis) => (x - own[axis]) / unit);
  const facing = from(nose, Math.hypot(...from(nose, 1)));
  const [x, y] = from(centre(place.firstChild), document.querySelector('#scene image').getBBox().width / 10);
  return [x * facing[0] + y * facing[1], x * facing[1] - y * facing[0]].map(Math.round);
}"""


@pytest.fixture
def display(monkeypatch):
    """Two of them draw with OpenGL."""
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    heard, told = os.pipe()
    with subprocess.Popen(["Xvfb", "-displayfd", str(told), "-nolisten", "tcp"], pass_fds=[told]) as server:
        os.close(told)
        with os.fdopen(heard) as number:
            monkeypatch.setenv("DISPLAY", f":{number.readline().strip()}")
        yield
        server.terminate()


@pytest.mark.parametrize(
    ("name", "robots", "key", "action", "objects", "drawn_in"),
    [
        ("highway", 1, "a", "SLOWER", "cars", "#scene"),
        ("spread", 3, "w", "up", "landmarks", "#around"),
        ("foraging", 2, "e", "LOAD", "food", "#scene"),
        ("warehouse", 2, "a", "LEFT", "Other robot", "#scene"),
    ],
)
def test_it_is_taught_from_its_own_picture(
    name, robots, key, action, objects, drawn_in, display, open_page, tmp_path
):
    # Tests in the background would only slow this one down.
    settings = read_yaml(EXAMPLES / "outside" / f"{name}.yaml") | {"script": {}, "simulated": False}
    with run_session(tmp_path, **settings, phases={"start": "teleoperation"}, speed=10) as session:
        page = open_page(session)
        expect(page.locator("#queue li")).to_have_count(robots)
        first = until(lambda: page.get_attribute("#scene image", "href"))
        expect(page.locator("#objects caption").first).to_contain_text(objects)
        expect(page.locator("#name")).to_have_text(name)
        expect(page.locator(f"{drawn_in} .selected .name")).to_have_text(page.inner_text("#robot-name"))
        expect(page.locator(f"{drawn_in} .ring").first).to_be_visible()
        drawn = name == "warehouse" and until(lambda: page.evaluate(PLACE_IN_CELLS))

        Teacher(page, lambda shown: key).answer(2 * robots)
        until(lambda: len(session.log().standing()) == 2 * robots)
        assert {entry.action for entry in session.log().standing()} == {action}
        assert not drawn or drawn == list(session.log().standing()[0].state[1:3])
        assert name == "foraging" or until(lambda: page.get_attribute("#scene image", "href") != first)

        page.click("[data-tab=demonstrations]")
        page.locator("#entries li").last.click(position={"x": 5, "y": 5})
        expect(page.locator("#lesson-scene image")).to_have_attribute("href", first)
        if name in ("highway", "spread"):
            assert_legible(page, tabs=("demonstrations", "teach"))
