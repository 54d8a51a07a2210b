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

pytest.importorskip("pettingzoo")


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
    ("name", "robots", "key", "action", "objects"),
    [
        ("highway", 1, "a", "SLOWER", "cars"),
        ("spread", 3, "w", "up", "landmarks"),
        ("foraging", 2, "e", "LOAD", "food"),
        ("warehouse", 2, "a", "LEFT", "other"),
    ],
)
def test_it_is_taught_from_its_own_picture(name, robots, key, action, objects, display, open_page, tmp_path):
    # Tests in the background would only slow this one down.
    settings = read_yaml(EXAMPLES / "outside" / f"{name}.yaml") | {"script": {}, "simulated": False}
    with run_session(tmp_path, **settings, phases={"start": "teleoperation"}, speed=10) as session:
        page = open_page(session)
        expect(page.locator("#queue li")).to_have_count(robots)
        first = until(lambda: page.get_attribute("#scene image", "href"))
        expect(page.locator("#objects caption").first).to_contain_text(objects)

        Teacher(page, lambda shown: key).answer(2 * robots)
        until(lambda: len(session.log().standing()) == 2 * robots)
        assert {entry.action for entry in session.log().standing()} == {action}
        assert name == "foraging" or until(lambda: page.get_attribute("#scene image", "href") != first)

        page.click("[data-tab=demonstrations]")
        page.locator("#entries li").last.click(position={"x": 5, "y": 5})
        expect(page.locator("#lesson-scene image")).to_have_attribute("href", first)
