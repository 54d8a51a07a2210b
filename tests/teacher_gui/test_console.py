"""The web console in real Chromium, teaching live sessions."""

import json
import re
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect

from cba_msgs.msg import Observation
from support.live import probe, until
from support.running import run_session

ANY = re.compile(".")


def seen(page):
    """Wait until a key would count, and give the id that it would label."""
    return page.wait_for_function("() => document.getElementById('actions').dataset.ready").json_value()


def answer(page, session, key):
    subject = seen(page)
    page.keyboard.press(key)
    entry = until(lambda: session.log().label(subject))
    if entry.kind == "demonstration":
        expect(page.locator("#actions")).not_to_have_attribute("data-ready", subject)
    return entry


def steps(session, robot):
    return [event.data for event in session.events("step") if event.robot == robot]


def rewriting(change):
    """A socket route that passes on what the server sends as `change` returns it, if it does."""

    def route(socket):
        socket.connect_to_server().on_message(lambda text: (new := change(text)) and socket.send(new))

    return route


@pytest.fixture
def page(open_page, fleet):
    page = open_page(fleet)
    expect(page.locator("#queue li")).to_have_count(3)
    return page


def test_one_key_answers_moves_the_robot_and_moves_on(page, fleet):
    expect(page.locator("#scene .marker.asking")).to_have_count(3)
    expect(page.locator("#readings")).to_contain_text("Parked at")
    entry = answer(page, fleet, "a")
    assert entry.action == "Left"
    until(lambda: [step for step in steps(fleet, entry.robot) if step["action"] == "Left"])
    expect(page.locator("#robot-name")).not_to_have_text(entry.robot)
    page.keyboard.press("u")
    until(lambda: fleet.log().label(entry.ref) is None)


def test_a_held_or_hasty_key_labels_nothing(page, fleet):
    first, before = seen(page), fleet.log().inputs
    # The hasty key goes down with the first, and is handled only once the next request is on screen.
    page.evaluate("""async () => {
      const press = (key, repeat) => new KeyboardEvent("keydown", { key, repeat, bubbles: true });
      const [held, meant, hasty] = [press("w", true), press("d", false), press("s", false)];
      const actions = document.getElementById("actions").dataset, first = actions.ready;
      for (const event of [held, meant]) document.body.dispatchEvent(event);
      while (["", first].includes(actions.ready)) await new Promise(requestAnimationFrame);
      document.body.dispatchEvent(hasty);
    }""")
    assert answer(page, fleet, "a").action == "Left"
    assert (fleet.log().label(first).action, fleet.log().inputs) == ("Right", before + 2)


def test_of_two_tabs_the_first_answer_wins(page, open_page, fleet):
    commands, release = [], []

    def hold_commands(route):
        release.append(route.connect_to_server().send)
        route.on_message(lambda text: (commands.append if '"key"' in text else release[-1])(text))

    slow = open_page(fleet, lambda tab: tab.route_web_socket("**/socket", hold_commands))
    slow.click(f"#queue [data-robot={page.inner_text('#robot-name')}]")
    slow.wait_for_function("id => document.getElementById('actions').dataset.ready === id", arg=seen(page))
    slow.keyboard.press("d")
    until(lambda: commands, lambda: slow.wait_for_timeout(30))
    entry = answer(page, fleet, "a")
    release[-1](commands[0])
    expect(slow.locator("#notice.refused")).to_contain_text("already been answered")
    assert fleet.log().label(entry.ref).action == "Left"


def test_demonstrations_are_filtered_relabelled_and_deleted(page, fleet):
    answer(page, fleet, "a")
    entry = answer(page, fleet, "e")
    page.keyboard.press("/")
    page.keyboard.type("search")
    expect(page.locator("#entries tr")).to_have_count(1)
    expect(page.locator("#found")).to_contain_text("1 found")
    page.select_option("#entries select", "Stop")
    until(lambda: fleet.log().label(entry.ref).action == "Stop")
    expect(page.locator("#entries tr")).to_have_count(0)
    page.fill("#filter", "stop")
    page.click("#entries button")
    until(lambda: fleet.log().label(entry.ref) is None)


def named(page, name):
    page.fill("#teacher", name)
    page.keyboard.press("Enter")
    return page


def test_two_teachers_get_different_robots_and_undo_only_their_own(page, open_page, fleet):
    named(page, "Ann")
    other = named(open_page(fleet), "Bo")
    expect(page.locator("#queue")).to_contain_text("with Bo")
    expect(other.locator("#queue")).to_contain_text("with Ann")
    assert seen(page) != seen(other)
    anns, bos = answer(page, fleet, "a"), answer(other, fleet, "d")
    assert (anns.teacher, bos.teacher) == ("Ann", "Bo")
    page.reload()
    seen(page)
    page.keyboard.press("u")
    until(lambda: fleet.log().label(anns.ref) is None)
    assert fleet.log().label(bos.ref)


def test_a_menu_that_was_left_takes_no_key_and_no_row_moves_under_the_pointer(page, fleet):
    first = answer(page, fleet, "a")
    page.click("[data-tab=demonstrations]")
    row = page.locator("#entries tr").first
    expect(row.locator("select")).to_have_value("Left")
    place = row.locator("button").bounding_box()
    page.mouse.move(place["x"] + 5, place["y"] + 5)
    row.locator("select").focus()
    second = answer(page, fleet, "s")
    assert fleet.log().label(first.ref).action == "Left"
    expect(page.locator("#found")).to_contain_text(f"{fleet.log().inputs} in all")
    page.mouse.click(place["x"] + 5, place["y"] + 5)
    until(lambda: fleet.log().label(first.ref) is None)
    assert fleet.log().label(second.ref).action == "Stop"


def test_an_answer_with_no_reply_is_accounted_for(page, fleet):
    teacher, subject = fleet.node("cba_core.nodes.teacher"), seen(page)
    teacher.suspend()
    try:
        page.keyboard.press("a")
        expect(page.locator("#notice")).to_contain_text("did not reply")
    finally:
        teacher.resume()
    expect(page.locator("#notice")).to_contain_text(re.compile("Stored after all|was not stored"))
    assert bool(fleet.log().label(subject)) == ("after all" in page.inner_text("#notice"))


def test_the_goal_and_the_rules_are_shown(page, fleet):
    expect(page.locator("#goal")).to_contain_text("nearest beacon")
    expect(page.locator("#readiness")).to_contain_text("Not ready")
    expect(page.locator("#scene .preview")).to_have_count(4)
    answer(page, fleet, "a")
    page.click("[data-tab=learned]")
    expect(page.locator("#fidelity")).to_contain_text("These rules match")
    expect(page.locator("#rules li").first).to_be_visible()


def test_stop_all_on_a_tablet_holds_until_released(open_page, fleet):
    page = open_page(fleet, viewport={"width": 800, "height": 600}, has_touch=True)
    page.locator("#drawer").scroll_into_view_if_needed()
    expect(page.locator("#stop")).to_be_in_viewport()
    page.tap("#stop")
    expect(page.locator("#banner")).to_contain_text("All robots are stopped")
    expect(page.locator("#fleet .held")).to_have_count(3)
    page.reload()
    expect(page.locator("#banner")).to_contain_text("All robots are stopped")
    expect(page.locator("#corrections")).to_be_in_viewport()
    page.keyboard.type("nn")
    expect(page.locator("#notice.refused")).to_contain_text("no new episode")
    page.tap("#release")
    expect(page.locator("#queue li")).to_have_count(3)


def test_stop_all_reaches_the_bodies_without_the_teacher_node(page, fleet):
    teacher = fleet.node("cba_core.nodes.teacher")
    with probe(fleet.domain) as ros:
        topic = f"{page.inner_text('#robot-name')}/observation"
        ros.newest(Observation, topic, lambda observation: not observation.held, qos=1)
        teacher.suspend()
        try:
            expect(page.locator("#banner")).to_contain_text("the teacher node is silent")
            page.keyboard.press("x")
            ros.newest(Observation, topic, lambda observation: observation.held)
        finally:
            teacher.resume()
    page.click("#release")
    expect(page.locator("#queue li")).to_have_count(3)


def test_the_page_recovers_and_sends_nothing_from_while_it_was_away(page, fleet):
    console, before = fleet.node("cba_teacher_gui.web.node"), fleet.log().inputs
    seen(page)
    console.suspend()
    try:
        expect(page.locator("#banner")).to_contain_text("Connection lost")
        page.keyboard.press("w")
        expect(page.locator("#notice")).to_contain_text("Not sent")
    finally:
        console.kill()  # `cba run` starts another
    expect(page.locator("#banner")).to_be_hidden()
    assert answer(page, fleet, "a").action == "Left"
    assert fleet.log().inputs == before + 1


def test_bad_gestures_get_an_error(page):
    send = """(text) => new Promise((done) => {
      const socket = new WebSocket(`ws://${location.host}/socket`);
      socket.onopen = () => socket.send(text);
      socket.onclose = () => done("closed");
      socket.onmessage = ({ data }) => JSON.parse(data).notice && done(JSON.parse(data).notice.message);
    })"""
    gestures = {
        "unknown gesture": {"gesture": "fly"},
        "expected the fields id": {"gesture": "delete", "input_id": "mine"},
        "key: expected printable text": {"gesture": "key", "key": 1},
        "id: expected printable text": {"gesture": "delete", "id": "\ud800"},
        "unknown demonstration": {"gesture": "delete", "id": "nothing"},
        "only just changed": {"gesture": "key", "key": "a", "stamp": "of another page"},
        "closed": {"gesture": "delete", "id": "x" * 10_000},
    }
    for message, gesture in gestures.items():
        assert message in page.evaluate(send, json.dumps(gesture))
    assert "JSON object" in page.evaluate(send, "[" * 5000)


def test_names_stay_text_and_a_task_with_no_scene_gets_gauges(open_page, fleet):
    markup = "<img src=x>"

    @rewriting
    def rename_and_drop_the_scene(text):
        return re.sub("Forward|Parked at", markup, json.dumps(json.loads(text) | {"scene": ""}))

    page = open_page(fleet, lambda page: page.route_web_socket("**/socket", rename_and_drop_the_scene))
    for part in ("#actions", "#readings", "#gauges"):
        expect(page.locator(part)).to_contain_text(markup)
    expect(page.locator("#gauges")).to_be_visible()
    expect(page.locator("main img")).to_have_count(0)


def test_a_new_request_makes_a_sound(open_page, fleet):
    def listen(page):
        page.add_init_script(
            "OscillatorNode.prototype.start = function () { window.chimed = true; this.stop = () => {}; }"
        )
        # Requests that teleoperation causes are silent, so they are given another reason.
        page.route_web_socket(
            "**/socket", rewriting(lambda text: text.replace('"reason": "teleoperation"', '"reason": "torn"'))
        )

    page = open_page(fleet, listen)
    until(lambda: answer(page, fleet, "a") and page.evaluate("window.chimed"))


def test_suggestion_correction_and_live_driving_behind_a_token(open_page, tmp_path):
    with run_session(
        tmp_path, "secret", domain="driving", robots=1, speed=5, phases={"start": "confident"}
    ) as session:
        page = open_page(session, query="?token=secret")
        assert page.url == session.url
        with pytest.raises(HTTPError, match="401"):
            build_opener(ProxyHandler({})).open(session.url + "socket")
        robot = answer(page, session, "w").robot
        page.keyboard.press("t")
        expect(page.locator("#why")).to_contain_text("You are driving")
        expect(page.locator("#actions .marked")).to_contain_text("stay")
        assert answer(page, session, "Enter").action == "stay"

        before = session.log().inputs
        expect(page.locator("#drive")).to_be_visible()
        page.keyboard.press(".")
        until(lambda: session.log().inputs >= before + 3)
        assert {entry.action for entry in session.log().standing()} == {"stay"}
        page.keyboard.press("a")
        until(lambda: "left" in {entry.action for entry in session.log().standing()})
        page.evaluate("dispatchEvent(new Event('blur'))")
        expect(page.locator("#drive")).to_contain_text("Live driving")

        page.select_option("#phase", "autonomous")
        until(lambda: any(step["chooser"] == "robot" for step in steps(session, robot)[-1:]))
        expect(page.locator("#autonomy-chart polyline")).to_have_attribute("points", ANY)
        page.click("#pause")
        expect(page.locator("#banner")).to_contain_text("Paused")
        page.keyboard.press("c")
        expect(page.locator("#caption")).to_contain_text(re.compile("As it was .* step"))
        entry = answer(page, session, "d")
        assert (entry.kind, entry.action) == ("correction", "right")
        expect(page.locator("#past")).to_be_hidden()
        until(lambda: session.log().setting("phase", robot) == "autonomous")
