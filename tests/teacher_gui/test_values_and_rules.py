"""The console on a task whose action has values."""

import pytest
from playwright.sync_api import expect

from cba_core.config.yaml_file import read_yaml
from cba_core.task.choice import Choice
from cba_experiments.rigs.processes import EXAMPLES, until
from support.running import run_session
from teacher_gui.driving import hold_stick_until


@pytest.fixture(scope="module")
def steered(tmp_path_factory):
    settings = read_yaml(EXAMPLES / "wall_following" / "stick.yaml") | {"script": {}, "simulated": False}
    with run_session(tmp_path_factory.mktemp("stick"), **settings) as session:
        yield session


def test_values_are_set_and_driven_and_rules_are_stated(open_page, steered):
    page = open_page(steered, viewport={"width": 1366, "height": 768})
    page.wait_for_function("() => document.getElementById('actions').dataset.ready")
    page.locator("[data-dial='drive.speed']").fill("0.1")
    for key in (";", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator("#dials output")).to_have_text(["0.1 m/s", "0.1 rad/s"])
    assert len(page.get_attribute("#scene .path", "points").split()) > 10
    page.keyboard.press("Enter")
    assert until(lambda: steered.log().standing())[0].action == "drive(speed=0.1, turn=0.1)"

    def has_driven_and_taught():
        steps = sum(event.data["chooser"] == "stick" for event in steered.events("step"))
        return steps >= 8 and len(steered.log().standing()) > 1

    hold_stick_until(page, {"x": 25, "y": 25}, has_driven_and_taught)
    driven = [Choice.parse(entry.action).values for entry in steered.log().standing()[1:]]
    assert 1 <= len(driven) <= 4 and all(values["turn"] > 0.4 for values in driven)

    page.click("[data-tab=stated]")
    page.fill("#draft-subject", "drive(speed=0.1, turn=0.1)")
    page.fill("#draft-text", "frnot < 2")
    expect(page.locator("#draft-preview.refused")).to_contain_text("front")
    page.fill("#draft-text", "front > 0.02")
    expect(page.locator("#draft-lessons li")).to_have_count(len(driven))
    page.click("#say")
    page.click("#statements button:text('Edit')")
    page.fill("#draft-text", "front < 0.01")
    expect(page.locator("#draft-preview")).to_contain_text("applies to 0 of")
    page.click("#say")
    expect(page.locator("#statements input")).to_have_value("0.01")
    page.keyboard.press("u")
    expect(page.locator("#statements input")).to_have_value("0.02")
