"""The web console in real Chromium, teaching live sessions."""

import json
import math
import re
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest
import rclpy
from playwright.sync_api import expect
from sensor_msgs.msg import Joy

from cba_core.teacher.seat.pad import BROWSER
from cba_core.vision.picture import Picture
from cba_experiments.rigs.processes import probe, until
from cba_msgs.msg import Observation
from cba_sim.beacon.task import UNSEEN_ANGLE
from support.command import cba
from support.repeating import repeating
from support.running import run_session
from teacher_gui.legibility import assert_legible

ANY = re.compile(".")


def seen(page):
    """Wait until a key would count, and give the id that it would label."""
    return page.wait_for_function("() => document.getElementById('actions').dataset.ready").json_value()


def answer(page, session, key):
    subject = seen(page)
    page.keyboard.press(key)
    # A routed socket moves only while playwright has the thread.
    entry = until(lambda: session.log().label(subject), lambda: page.wait_for_timeout(30))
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


def test_a_car_is_driven_corrected_and_frozen_behind_a_token(open_page, tmp_path):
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
        assert_legible(page, tabs=("demonstrations", "teach"))
        page.keyboard.press(".")
        until(lambda: session.log().inputs >= before + 3)
        assert {entry.action for entry in session.log().standing()} == {"stay"}
        # A key that finds no question soon is dropped.
        until(
            lambda: "left" in {entry.action for entry in session.log().standing()},
            lambda: page.keyboard.press("a", delay=300),
        )
        page.evaluate("dispatchEvent(new Event('blur'))")
        expect(page.locator("#drive")).to_contain_text("Live driving")

        page.select_option("#phase", "autonomous")
        until(lambda: any(step["chooser"] == "robot" for step in steps(session, robot)[-1:]))
        expect(page.locator("#autonomy-chart polyline")).to_have_attribute("points", ANY)
        page.click("#pause")
        expect(page.locator("#banner")).to_contain_text("Paused")
        page.keyboard.press("c")
        expect(page.locator("#asked-caption")).to_contain_text("As it was")
        expect(page.locator("#past-scene .robot")).to_be_visible()
        expect(page.locator("#scene .robot")).to_be_visible()
        assert_legible(page, tabs=("teach",))
        entry = answer(page, session, "d")
        assert (entry.kind, entry.action) == ("correction", "right")
        expect(page.locator("#past")).to_be_hidden()
        until(lambda: session.log().phase(robot) == "autonomous")
        page.click("[data-tab=demonstrations]")
        expect(page.locator("#entries")).to_contain_text("(correction)")
        page.mouse.move(0, 0)
        page.keyboard.press("u")
        expect(page.locator("#entries")).not_to_contain_text("(correction)")

    policy = json.loads(cba("freeze", session.folder, "--json").out)["file"]
    (again := tmp_path / "again").mkdir()
    settings = {"domain": "driving", "options": {"steps": 5}, "robots": 1, "speed": 15}
    with run_session(again, port=session.port, token="another", frozen=policy, **settings):
        expect(page.locator("#banner")).to_contain_text("started again with another token")
        page.goto(session.url + "?token=another")
        expect(page.locator("#readiness")).to_contain_text("holds no test")
        expect(page.locator("#next")).to_contain_text("frozen policy")
        expect(page.locator("#results")).to_contain_text(re.compile("Episode \\d+ (failed|succeeded)"))
        expect(page.locator("#actions")).to_be_hidden()
        page.click("[data-tab=learned]")
        expect(page.locator("#fidelity")).to_contain_text("These rules match")
        expect(page.locator("#why")).not_to_contain_text("Correct it")


def test_the_goal_the_rules_and_a_map_are_shown(page, fleet):
    expect(page.locator("#goal")).to_contain_text("nearest beacon")
    expect(page.locator("#verdict")).to_contain_text("Not ready")
    page.click("#fleet [data-robot=robot1]")
    expect(page.locator("#robot-name")).to_have_text("robot1")
    entry = answer(page, fleet, "a")
    page.click("[data-tab=learned]")
    expect(page.locator("#fidelity")).to_contain_text("These rules match")
    expect(page.locator("#rules li").first).to_be_visible()
    expect(page.locator("#map circle")).to_have_count(len(fleet.log().standing(entry.policy)))
    page.select_option("#map-across", "B2_a")
    expect(page.locator("#map")).to_contain_text("103° right")
    page.locator("#map circle").last.click()
    expect(page.locator("#filter")).to_have_value(f"id:{entry.ref}")
    expect(page.locator("#lesson-scene .selected")).to_be_visible()
    assert_legible(page, tabs=("learned", "stated", "settings", "keys", "teach", "demonstrations"))
    page.click("[data-enlarge=lesson]")
    assert page.locator("#lesson-scene").bounding_box()["width"] > 700
    page.click("[data-enlarge=lesson]")


def test_the_page_says_the_match_as_given_and_counts_the_doubts_that_it_leaves_out(page, fleet):
    doubts = [{"id": "a", "number": 1, "action": "Left", "instead": "Right"}]
    learned = {"match": "These scores match.", "notes": ["A note."], "doubts": doubts, "suspects": [1, 2, 3]}
    draw = """async (learned) => {
        const beside = document.querySelector("script[type=module]").src;
        (await import(new URL("learned.js", beside))).drawLearned({ learned });
        return ["fidelity", "suspects-title"].map((id) => document.getElementById(id).textContent);
    }"""
    assert page.evaluate(draw, learned) == [
        "These scores match. A note.",
        "Doubtful lessons: the first 1 of 3",
    ]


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


def test_demonstrations_are_filtered_relabelled_and_deleted(page, fleet):
    answer(page, fleet, "a")
    entry = answer(page, fleet, "e")
    page.keyboard.press("/")
    page.keyboard.type("search")
    expect(page.locator("#entries li")).to_have_count(1)
    expect(page.locator("#found")).to_contain_text("1 found")
    page.select_option(f"[data-lesson='{entry.ref}'] select", "Stop")
    until(lambda: fleet.log().label(entry.ref).action == "Stop")
    expect(page.locator("#entries li")).to_have_count(0)
    page.locator("#filter").blur()
    later = answer(page, fleet, "a")
    page.fill("#filter", "")
    number = page.locator(f"[data-lesson='{later.ref}'] .number")
    before = number.text_content()
    page.fill("#filter", "stop")
    expect(page.locator("#entries li")).to_have_count(1)
    expect(page.locator("#lesson")).to_be_visible()  # which moves the button
    page.click(f"[data-lesson='{entry.ref}'] button")
    until(lambda: fleet.log().label(entry.ref) is None)
    page.fill("#filter", before)
    expect(number).to_have_text(before)


def named(page, name):
    page.fill("#teacher", name)
    page.keyboard.press("Enter")
    return page


def test_two_teachers_share_the_fleet(page, open_page, fleet):
    held_back, release = [], []

    def hold_d(route):
        release.append(route.connect_to_server().send)
        route.on_message(lambda text: (held_back.append if '"key":"d"' in text else release[-1])(text))

    named(page, "Ann")
    other = named(open_page(fleet, lambda tab: tab.route_web_socket("**/socket", hold_d)), "Bo")
    expect(page.locator("#queue")).to_contain_text("with Bo")
    expect(other.locator("#queue")).to_contain_text("with Ann")
    assert seen(page) != seen(other)

    # Each undoes only their own, even after a reload.
    anns, bos = answer(page, fleet, "a"), answer(other, fleet, "e")
    assert (anns.teacher, bos.teacher) == ("Ann", "Bo")
    page.reload()
    seen(page)
    page.keyboard.press("u")
    expect(page.locator("#notice")).to_contain_text(f"{anns.robot}: withdrew Left")
    assert (fleet.log().label(anns.ref), bool(fleet.log().label(bos.ref))) == (None, True)

    # Of two answers the first wins, and the late one lands on no other robot.
    other.click(f"#queue [data-robot={page.inner_text('#robot-name')}]")
    other.wait_for_function("id => document.getElementById('actions').dataset.ready === id", arg=seen(page))
    other.keyboard.press("d")
    until(lambda: held_back, lambda: other.wait_for_timeout(30))
    entry = answer(page, fleet, "a")
    release[-1](held_back[0])
    expect(other.locator("#notice.refused")).to_contain_text("already been answered")
    assert fleet.log().standing()[-1] == entry

    # A robot that is taken over is marked, followed from answer to answer, and handed back to its phase.
    robot = entry.robot
    page.click(f"#fleet [data-robot={robot}]")
    expect(page.locator("#follow")).to_be_visible()
    page.select_option("#phase", "autonomous")
    expect(page.locator("#notice")).to_contain_text("is now autonomous")
    page.keyboard.press("t")
    expect(page.locator("#why")).to_contain_text("You are driving")
    expect(other.locator(f"#fleet [data-robot={robot}]")).to_contain_text("driven by Ann")
    expect(other.locator("#why")).to_contain_text("Ann is driving")
    assert [answer(page, fleet, "a").robot for _ in range(2)] == [robot, robot]
    page.reload()
    page.click(f"#fleet [data-robot={robot}]")
    expect(page.locator("#why")).to_contain_text("You are driving")
    page.keyboard.press("t")
    until(lambda: fleet.log().phase(robot) == "autonomous")
    page.click("[data-tab=settings]")
    page.select_option("#fleet-phase", "teleoperation")
    until(lambda: fleet.log().phase(robot) == "teleoperation")


def draft(page, kind, action, when):
    page.select_option("#draft-kind", kind)
    page.fill("#draft-subject", action)
    page.fill("#draft-text", when)


def state(page):
    page.click("#say")
    expect(page.locator("#draft-text")).to_have_value("")


def undo(page, told):
    page.click("#undo")
    expect(page.locator("#notice")).to_contain_text(told)


def test_rules_are_tried_truly_named_when_crossed_and_safe_from_anothers_undo(page, open_page, fleet):
    eve, flo = named(page, "Eve"), named(open_page(fleet), "Flo")
    earlier, lesson = answer(eve, fleet, "a"), answer(eve, fleet, "a")
    lefts = sum(one.action == "Left" for one in fleet.log().standing())
    for teacher in (eve, flo):
        teacher.click("[data-tab=stated]")
    rules, preview = eve.locator("#statements li > span"), eve.locator("#draft-preview")

    # A rule that is changed to the same text is not replaced by the next.
    draft(eve, "never", "Left", "true")
    state(eve)
    eve.click("#statements button:text('Edit')")
    state(eve)
    draft(eve, "never", "Left", "myBeaconID == -1")
    expect(preview).to_contain_text(f"{lefts} of them disagree")
    draft(eve, "do", "Left", "myBeaconID == -1")
    expect(preview).to_contain_text("It can never fire")
    draft(eve, "do", "Right", "myBeaconID == -1")
    state(eve)
    expect(rules).to_have_count(2)

    flo.click("[data-tab=demonstrations]")
    menu = flo.locator(f"[data-lesson='{lesson.ref}'] select")
    expect(flo.locator(f"[data-lesson='{lesson.ref}'] .overruled")).to_be_visible()
    menu.select_option("Stop")
    expect(flo.locator("#notice.refused")).to_contain_text("If “Parked at” is no beacon: Right.")
    menu.select_option("Right")
    expect(flo.locator("#notice")).to_contain_text("relabelled as Right")
    flo.click("[data-tab=stated]")
    flo.locator("#statements button:text('Edit')").first.click()
    eve.locator("#statements button:text('Edit')").first.click()
    flo.fill("#draft-text", "myBeaconID == 1")
    state(flo)
    expect(preview).to_contain_text("Someone else has changed this")
    expect(eve.locator("#say")).to_be_disabled()
    for teacher, order in ((eve, "pick"), (flo, "round_robin")):
        teacher.click("[data-tab=settings]")
        teacher.select_option("#order", order)
        expect(teacher.locator("#notice")).to_contain_text(order)

    undo(eve, "arbitration of the session, has been changed by someone else")
    undo(eve, "the rule for Right, has been changed by someone else")
    undo(eve, "Stated: the rule against Left")
    undo(eve, "is taken back")
    undo(eve, f"{lesson.robot}, has been changed by someone else")
    undo(eve, f"withdrew Left, lesson #{fleet.log().numbers[earlier.ref]}")
    expect(rules).to_have_text(["If “Parked at” is B1: Right."])
    flo.select_option("#order", "fifo")
    flo.click("[data-tab=stated]")
    flo.click("#statements button:text('Take back')")
    expect(rules).to_have_count(0)


def test_tabs_keep_their_teachers_and_a_late_name_keeps_its_undo(open_page, fleet):
    first = open_page(fleet)
    (second := first.context.new_page()).goto(fleet.url)
    own = answer(first, fleet, "a")
    first.click("[data-tab=demonstrations]")
    expect(first.locator(f"[data-lesson='{own.ref}']")).to_be_visible()
    first.click("[data-tab=teach]")
    expect(named(first, "Cy").locator("#notice")).to_contain_text("now credited to Cy")
    named(second, "Di").click("[data-tab=demonstrations]")
    second.fill("#filter", f"id:{own.ref}")
    expect(second.locator("#entries li")).to_have_count(1)
    second.select_option("#entries select", "Stop")
    expect(second.locator("#entries")).to_contain_text("Cy, relabelled by Di")
    assert ",Cy,Di," in cba("export", fleet.folder).out
    first.reload()
    expect(first.locator("#teacher")).to_have_value("Cy")
    second.click("#undo")
    expect(second.locator("#entries .teacher")).to_have_text("Cy")
    second.close()
    seen(first)
    first.keyboard.press("u")
    until(lambda: fleet.log().label(own.ref) is None)


def test_a_robot_goes_on_if_its_corrector_leaves_and_keys_say_why_they_do_nothing(page, fleet):
    for key, why in {
        ".": "no action to coast with",
        "r": "Nothing is stopped",
        "]": "scored for you",
    }.items():
        page.keyboard.press(key)
        expect(page.locator("#notice.refused")).to_contain_text(why)
    robot = answer(page, fleet, "a").robot
    page.click(f"#fleet [data-robot={robot}]")
    expect(page.locator("#robot-name")).to_have_text(robot)
    page.select_option("#phase", "confident")
    expect(page.locator("#notice")).to_contain_text("is now confident")
    page.keyboard.press("c")
    expect(page.locator("#fleet .taken")).to_contain_text("held by")
    page.reload()
    until(lambda: fleet.log().phase(robot) == "confident")
    page.click("[data-tab=settings]")
    page.select_option("#fleet-phase", "teleoperation")
    until(lambda: fleet.log().phase(robot) == "teleoperation")


def test_all_that_decides_an_answer_is_in_view_on_a_laptop(open_page, fleet):
    page = open_page(fleet, viewport={"width": 1366, "height": 768})
    answer(page, fleet, "a")
    for part in (
        "#goal",
        "#next",
        "#readings tr:last-child td:nth-child(2)",
        "#fleet li:last-child",
        "#actions",
    ):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)


def test_any_lesson_is_found_and_opened_from_beside_a_question(page, fleet):
    answer(page, fleet, "a")
    entry = answer(page, fleet, "a")
    page.keyboard.press("/")
    page.keyboard.type(f"#{fleet.log().numbers[entry.ref]} {entry.robot} Others at B3 < 9")
    expect(page.locator("#found")).to_contain_text("1 found")
    expect(page.locator("#entries .state")).to_contain_text("Others at B3")
    # An angle is stored in radians, and one that is out of view as a number.
    for beacon, angle in enumerate(entry.state[1:6:2], 1):
        degrees, own = math.degrees(angle), f"id:{entry.ref} Direction of B{beacon}"
        fitting = f"> {degrees - 1:.1f} B{beacon}_a < {degrees + 1:.1f}°"
        page.fill("#filter", f"{own} > 100")
        expect(page.locator("#found")).to_contain_text("0 found")
        page.fill("#filter", f"{own} {'= not seen' if angle == UNSEEN_ANGLE else fitting}")
        expect(page.locator("#found")).to_contain_text("1 found")
    page.fill("#filter", f"id:{entry.ref}")
    expect(page.locator("#entries li")).to_have_count(1)
    page.fill("#filter", " and ".join(page.locator("#entries .state span span").all_inner_texts()))
    expect(page.locator("#entries li").first).to_have_attribute("data-lesson", entry.ref)
    page.fill("#filter", "Distanse to B1 < 1000 mm")
    expect(page.locator("#found.refused")).to_contain_text("did you mean 'Distance to B1'")
    page.click(f"#fleet [data-robot={entry.robot}]")
    expect(page.locator("#robot-name")).to_have_text(entry.robot)
    page.locator("#readings th button").first.click()
    expect(page.locator("#filter")).to_have_value(re.compile("^id:"))
    expect(page.locator("#entries li")).to_have_count(1)


def test_the_scene_shows_readings_and_previews_and_zooms_on_the_selected_robot(page):
    seen(page)
    expect(page.locator("#scene .preview")).to_have_count(4)
    expect(page.locator("#scene .reading .sector")).to_have_count(1)
    halo = page.locator("#scene .selected .halo")
    before = halo.bounding_box()["width"]
    page.hover("#scene")
    page.mouse.wheel(0, -600)
    until(lambda: halo.bounding_box()["width"] > 2 * before)
    expect(halo).to_be_in_viewport()
    page.click("#live [aria-label='Zoom out']", click_count=4)
    until(lambda: halo.bounding_box()["width"] == pytest.approx(before, abs=1))


def test_a_key_while_paused_says_so(page):
    page.keyboard.press("p")
    expect(page.locator("#banner")).to_contain_text("Paused")
    expect(page.locator("#queue li")).to_have_count(0)
    page.keyboard.press("w")
    expect(page.locator("#notice.refused")).to_have_text("Paused.")
    page.keyboard.press("p")


def drive_and_unplug(page, fleet, hold):
    """`hold` puts down controls of a gamepad, or with None unplugs it."""

    def lessons(since):
        return [entry.action for entry in fleet.log().standing()[since:]]

    hold([])
    until(lambda: "LB" in page.inner_text("#gamepad") and page.get_attribute("#actions", "data-ready"))
    before = fleet.log().inputs
    subject = seen(page)
    hold(["X"])

    def press_again():
        # A button that is down when a late report arrives is rightly not taken as pressed.
        page.wait_for_timeout(300)
        if page.get_attribute("#actions", "data-ready") == subject:
            hold([])
            hold(["X"])

    until(lambda: lessons(before), press_again)

    def drive():
        # On a busy machine a report can be late, which rightly ends the drive.
        if page.get_attribute("#actions", "data-ready") != "live":
            hold([])
            until(lambda: "LB" in page.inner_text("#gamepad"))
            hold(["LB", "→"])
        return len(lessons(before)) > 3

    until(drive)
    hold(None)
    expect(page.locator("#gamepad")).to_be_hidden()
    expect(page.locator("#robot-status")).to_have_text("asking")
    assert (lessons(before)[0], set(lessons(before + 1))) == ("Search", {"Right"})
    assert fleet.log().label(seen(page)) is None


def test_the_browsers_gamepad_answers_and_drives_until_it_is_unplugged(page, fleet):
    # No device can be plugged in here, so the test stands in for the browser's list of them.
    plug = """async (down) => {
      const buttons = down?.map((pressed) => ({ pressed }));
      const pad = down && { connected: true, mapping: "standard", axes: [0, 0, 0, 0], buttons };
      let polled;
      navigator.getGamepads = () => (polled(), [null, pad]);
      await new Promise((done) => ((polled = done), dispatchEvent(new Event("gamepadconnected"))));
    }"""

    def hold(held):
        page.evaluate(plug, None if held is None else [name in held for name in BROWSER.buttons.split()])

    drive_and_unplug(page, fleet, hold)


def test_a_ros_gamepad_answers_and_drives_in_the_window_that_takes_it(page, fleet):
    with probe(fleet.domain) as ros:
        driver = rclpy.create_node("game_controller_node", namespace="cba", context=ros.node.context)
        publisher, state = driver.create_publisher(Joy, "joy", 10), []

        def report():
            for message in state[:]:
                publisher.publish(message)

        def hold(held):
            indices = {{"X": 2, "LB": 9, "→": 14}[name] for name in held or ()}
            state[:] = (
                [] if held is None else [Joy(axes=[0.0] * 6, buttons=[int(n in indices) for n in range(21)])]
            )
            report()

        with repeating(0.05, report):
            hold([])
            until(page.locator("#joy").is_visible)
            page.keyboard.press(",")
            drive_and_unplug(page, fleet, hold)
    page.click("#joy")


def test_a_menu_that_was_left_takes_no_key_and_no_row_moves_under_the_pointer(page, fleet):
    first = answer(page, fleet, "a")
    page.click("[data-tab=demonstrations]")
    row = page.locator("#entries li").first
    # At first the tab shows its last search, and any lesson which that opened narrows the rows.
    expect(row).to_have_attribute("data-lesson", first.ref)
    expect(page.locator("#lesson")).to_be_hidden()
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


def test_a_tablet_with_long_names_keeps_steady_and_a_stop_holds_until_released(open_page, fleet):
    long = rewriting(
        lambda text: re.sub(r'("|: )(Forward|Parked at|robot2|cba)(?!-)', r"\1\2" + "_long" * 11, text)
    )
    tablet = {"viewport": {"width": 800, "height": 600}, "has_touch": True}
    page = open_page(fleet, lambda page: page.route_web_socket("**/socket", long), **tablet)
    places = []
    for _ in range(2):
        answer(page, fleet, "a")
        places.append([button.bounding_box() for button in page.locator("#actions button").all()])
    assert places[0] == places[1]
    page.tap("[data-tab=demonstrations]")
    expect(page.locator("#entries")).to_contain_text("_long")
    assert page.evaluate("document.documentElement.scrollWidth") == 800
    expect(page.locator("#stop")).to_be_in_viewport(ratio=1)
    page.tap("#stop")
    expect(page.locator("#banner")).to_contain_text("All robots are stopped")
    expect(page.locator("#fleet .held")).to_have_count(3)
    page.reload()
    expect(page.locator("#banner")).to_contain_text("All robots are stopped")
    expect(page.locator("#short-verdict")).to_be_in_viewport()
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
            expect(page.locator("#banner")).to_contain_text("the session does not answer")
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


def test_a_release_just_after_a_reconnection_says_why_it_is_not_sent_and_then_works(open_page, fleet):
    sockets, late = [], None

    def route(socket):
        sockets.append(socket)

        def hear(text):
            if late is not None and socket is not old:
                late.append(text)
                text = json.dumps({key: part for key, part in json.loads(text).items() if key == "notice"})
            socket.send(text)

        socket.connect_to_server().on_message(hear)

    page = open_page(fleet, lambda page: page.route_web_socket("**/socket", route))
    page.keyboard.press("x")
    expect(page.locator("#banner")).to_contain_text("All robots are stopped")
    # The page reconnects, but the new screen is slow to reach it.
    old, late = sockets[-1], []
    old.close()
    until(lambda: late, lambda: page.wait_for_timeout(30))
    page.keyboard.press("r")
    expect(page.locator("#notice.refused")).to_contain_text("has only just come back")
    screens, late = late, None
    for text in screens:
        sockets[-1].send(text)
    expect(page.locator("#banner")).to_contain_text("All robots are stopped")
    page.keyboard.press("r")
    expect(page.locator("#queue li")).to_have_count(3)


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


def test_names_stay_text_pictures_and_gauges_stand_in_for_a_scene_and_a_request_chimes(open_page, fleet):
    markup, uri = "<img src=x>", Picture.of(np.zeros((3, 4, 3), np.uint8)).uri
    pictures = [{"name": "view", "uri": uri, "similar": [{"id": "q", "action": "Forward", "uri": uri}]}]

    @rewriting
    def of_another_task(text):
        # Requests that teleoperation causes are silent, so they are given another reason.
        text = text.replace('"reason": "teleoperation"', '"reason": "torn"')
        return re.sub(
            "Forward|Parked at", markup, json.dumps(json.loads(text) | {"scene": "", "pictures": pictures})
        )

    def prepare(page):
        page.add_init_script(
            "OscillatorNode.prototype.start = function () { window.chimed = true; this.stop = () => {}; }"
        )
        page.route_web_socket("**/socket", of_another_task)

    page = open_page(fleet, prepare)
    for part in ("#actions", "#readings", "#gauges", "#pictures"):
        expect(page.locator(part)).to_contain_text(markup)
    expect(page.locator("#gauges")).to_be_visible()
    expect(page.locator("main img")).to_have_count(2)
    expect(page.get_by_alt_text("view")).to_have_js_property("naturalWidth", 4)
    until(lambda: answer(page, fleet, "a") and page.evaluate("window.chimed"))
