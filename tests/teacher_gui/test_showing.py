"""Places and objects are shown to one running session from the console, a terminal and RViz's topics."""

import json
import math
import re
import shutil
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import pytest
from geometry_msgs.msg import Point, PointStamped, Pose, PoseStamped, Quaternion
from playwright.sync_api import expect
from std_msgs.msg import Header
from visualization_msgs.msg import InteractiveMarkerFeedback as Feedback
from visualization_msgs.srv import GetInteractiveMarkers

from cba_core.config.yaml_file import read_yaml
from cba_core.nodes.programs import python_module
from cba_core.scene import Scene
from cba_core.task.choice import Choice
from cba_experiments.rigs.processes import environment, probe, until
from support.running import run_session
from teacher_gui.conftest import pages
from teacher_gui.driving import hold_stick_until
from teacher_gui.legibility import assert_legible, faults_on
from teacher_gui.test_terminal import ASKS, read, teach, terminal

TABLE = Path(__file__).parent / "table"
PUCK = 0.1234, 0.7123, 0.02


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    shutil.copy(TABLE / "world.py", folder)
    with run_session(folder, **read_yaml(TABLE / "session.yaml")) as session:
        yield session


@pytest.fixture(scope="module")
def console(browser, table):
    with pages(browser) as open_page:
        yield open_page(table, viewport={"width": 1366, "height": 768})


@pytest.fixture
def page(console):
    wait_for_question(console)
    return console


def test_two_clicks_show_a_place_to_within_four_millimetres(page, table):
    page.mouse.click(*pixel(page, "above", -0.371, 0.643))
    page.mouse.click(*pixel(page, "side", -0.36, 0.313))
    page.click("#dials button:text('closed')")
    values = give(page, table, "Enter")
    assert math.dist(values["to"][:3], (-0.371, 0.643, 0.313)) < 0.004 and values["grip"] == "closed"


def test_a_click_beside_a_thing_snaps_to_it_and_a_handle_turns_the_place(page, table):
    x, y = centre(page, "#above [data-thing=puck] .halo")
    page.mouse.click(x + 4, y - 4)
    expect(page.locator("#dials output").first).to_have_text("0.123 m")
    page.hover("#above .handle")
    page.mouse.down()
    page.mouse.move(x, y - 80)
    page.mouse.up()
    expect(page.locator("#dials output").nth(3)).to_have_text("90°")
    page.click("#dials button:text('open')")
    place = give(page, table, "Enter")["to"]
    assert (place[:2], place[3]) == (PUCK[:2], pytest.approx(math.pi / 2, abs=0.02))


def test_the_page_says_what_an_answer_meant_and_one_click_takes_another_reading(page, table):
    page.mouse.click(*pixel(page, "above", *PUCK[:2]))
    page.mouse.click(*pixel(page, "side", PUCK[0], 0.12))
    page.click("#dials button:text('open')")
    expect(page.locator("#place-words")).to_contain_text("10 cm above the puck")
    given = give(page, table, "Enter")["to"]
    expect(page.locator("#meanings [aria-pressed=true]")).to_contain_text("10 cm above the puck")
    other = page.locator("#meanings button").last
    words = other.text_content()
    other.click()
    expect(page.locator("#meanings [aria-pressed=true]")).to_have_text(words)
    pinned = Choice.parse(table.log().standing()[-1].action).values["to"]
    assert pinned == given and pinned.anchor not in ("", "puck")


def test_a_clicked_object_is_given_and_can_be_shown_again(page, table):
    page.mouse.click(*centre(page, "#above [data-thing^=blue] .halo"))
    expect(page.locator("#above .chosen")).to_contain_text("blue")
    assert give(page, table, "2")["ball"] == (0.3, 0.8, 2)
    page.click("[data-tab=demonstrations]")
    page.locator("#entries .number").first.click()
    expect(page.locator("#amend")).to_be_visible()
    assert_legible(page, tabs=("teach", "demonstrations"))
    page.evaluate("window.answered = null")
    page.click("#amend")
    expect(page.locator("#pointing-hint")).to_contain_text("As it was in lesson #")
    wait_for_question(page)
    page.click("#objects td:text('green')")
    expect(page.locator("#above .chosen")).to_contain_text("green")
    count = len(table.log().standing())
    page.keyboard.press("Enter")
    until(lambda: table.log().standing()[-1].action == "pick(ball=[-0.2, 0.9, 1])")
    assert len(table.log().standing()) == count
    expect(page.locator("#past")).to_be_hidden()


def test_the_stick_brings_the_hand_to_a_place_and_here_teaches_it(page, table):
    page.click("#dials button:text('open')")
    before = table.log().standing()
    start = hand(page)
    hold_stick_until(page, {"x": 42, "y": 80}, lambda: hand(page)[1] < start[1] - 0.06)
    expect(page.locator("#pointing-hint")).to_contain_text("Press H")
    wait_for_question(page)
    page.click("#dials button:text('closed')")
    end = hand(page)
    place = give(page, table, "h")["to"]
    assert table.log().standing()[:-1] == before
    assert table.log().standing()[-1].state[0][:3] == pytest.approx(start, abs=1e-3)
    assert place[:3] == pytest.approx(end, abs=1e-3)


def test_a_world_that_cannot_be_drawn_says_why_beside_the_views(open_page, table):
    why = "The environment gives no picture (an OpenGL platform library has not been loaded). " * 3
    undrawn = {"scene": Scene((0, 0, 4, 1), (), why).to_json()}

    def route(socket):
        socket.connect_to_server().on_message(
            lambda text: socket.send(json.dumps(json.loads(text) | undrawn))
        )

    laptop = {"width": 1366, "height": 768}
    page = open_page(table, lambda page: page.route_web_socket("**/socket", route), viewport=laptop)
    expect(page.get_by_text(why.strip())).to_be_visible()
    assert not faults_on(page)


def wait_for_question(page):
    page.wait_for_function(
        "() => !['', 'live', window.answered].includes(document.getElementById('actions').dataset.ready)"
    )


def give(page, table, key):
    before = table.log().inputs
    page.evaluate("window.answered = document.getElementById('actions').dataset.ready")
    page.keyboard.press(key)
    until(lambda: table.log().inputs > before)
    return Choice.parse(table.log().standing()[-1].action).values


def centre(page, selector):
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def pixel(page, view, across, up):
    """The whole pixel at which a person would find a place, by the bounds that the view draws."""
    box = page.locator(f"#{view} .bounds").evaluate("""(rect) => {
      const [{ left, top }, { x, y, width, height }] = [rect.parentNode.getBoundingClientRect(), rect.getBBox()];
      return [left + x, top + y, width, height];
    }""")
    bottom, top = (0.4, 1) if view == "above" else (0, 0.4)
    return round(box[0] + box[2] * (across + 0.5)), round(box[1] + box[3] * (top - up) / (top - bottom))


def hand(page):
    text = page.locator("#readings tbody td").nth(1).text_content()
    return tuple(map(float, text.partition(" m")[0].split(",")))


def test_a_terminal_chooses_an_object_with_the_arrow_keys(table):
    with terminal(table.domain, "teach") as child:
        child.expect("blue #2")
        child.send("\x1b[B")  # selects the robot, which an open page may be holding
        child.expect(ASKS)
        child.send(">;;;;;")  # to the place's first dial, and on to the ball's

        def shows_green():
            child.send("\x1b[D")
            read(child)
            return re.findall(r"\x1b\[7m(ball\s\w+)", child.before)[-1:] == ["ball\N{NO-BREAK SPACE}green"]

        until(shows_green)
        assert teach(child, table.folder, "2").action == "pick(ball=[-0.2, 0.9, 1])"


class Panel:
    """The process behind RViz's panel, with the panel's own part: to say that each screen was drawn."""

    def __init__(self, domain):
        command = [*python_module("cba_teacher_gui.panel"), "--ros-args", "-r", "__ns:=/cba"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, env=environment(domain), text=True, **pipes)
        self.screen = {}
        threading.Thread(target=self._draw, daemon=True).start()

    def _draw(self):
        with suppress(ValueError, BrokenPipeError):  # The test has closed its pipes.
            for line in self.process.stdout:
                assert line.startswith("{"), line
                self.screen |= (changes := json.loads(line))
                if "stamp" in changes:
                    self.send("drawn")

    def send(self, gesture, **fields):
        line = json.dumps({"gesture": gesture, "stamp": self.screen["stamp"], **fields})
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()


def test_rviz_sets_a_place_by_its_tools_and_its_marker_and_gives_it_from_the_menu(table):
    panel = Panel(table.domain)
    with probe(table.domain) as ros, panel.process:
        goal = ros.node.create_publisher(PoseStamped, "markers/goal", 5)
        point = ros.node.create_publisher(PointStamped, "markers/point", 5)
        feedback = ros.node.create_publisher(Feedback, "markers/answer/feedback", 5)
        on_map = Header(frame_id="map")
        ros.until(lambda: panel.screen.get("robot"))
        panel.send("select", robot="robot1")
        ros.until(lambda: panel.screen.get("ready") and feedback.get_subscription_count())

        def handle():
            markers = ros.call(GetInteractiveMarkers, "markers/answer/get_interactive_markers").markers
            return next(marker for marker in markers if marker.menu_entries)

        def place_becomes(wanted, publisher, message):
            ros.until(lambda: publisher.publish(message) or handle().pose.position == wanted)

        def event(kind, **fields):
            return Feedback(header=on_map, marker_name=handle().name, event_type=kind, **fields)

        elsewhere = PointStamped(header=Header(frame_id="odom"))
        ros.until(lambda: point.publish(elsewhere) or "fixed frame to map" in str(panel.screen["notice"]))
        on_puck = PointStamped(header=on_map, point=Point(x=0.13, y=0.71, z=0.03))
        place_becomes(Point(x=PUCK[0], y=PUCK[1], z=PUCK[2]), point, on_puck)
        dragged = Pose(position=Point(x=0.4, y=0.5, z=9.0))
        place_becomes(Point(x=0.4, y=0.5, z=0.4), feedback, event(Feedback.POSE_UPDATE, pose=dragged))
        facing = Pose(
            position=Point(x=0.45, y=0.95), orientation=Quaternion(z=math.sin(0.5), w=math.cos(0.5))
        )
        place_becomes(Point(x=0.45, y=0.95, z=0.4), goal, PoseStamped(header=on_map, pose=facing))

        before = table.log().inputs
        # The repeats above may have used up this second's gestures.
        ros.until(
            lambda: (
                panel.send("value", id="reach.grip", value="0")
                or panel.screen["values"]["rows"][4]["text"] == "open"
            )
        )
        do = event(Feedback.MENU_SELECT, menu_entry_id=1)
        ros.until(lambda: feedback.publish(do) or table.log().inputs > before)
        assert table.log().inputs == before + 1
        assert table.log().standing()[-1].action == "reach(to=[0.45, 0.95, 0.4, 1], grip=open)"
        panel.process.stdin.close()
        panel.process.wait(30)
