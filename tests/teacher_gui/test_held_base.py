"""What the console says of a ROS base with a camera while something holds it, blocks it or tests it."""

import math
import re
from array import array
from dataclasses import dataclass

import pytest
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from playwright.sync_api import expect
from sensor_msgs.msg import Image, LaserScan
from std_srvs.srv import Trigger

from cba_core.enums import StopCommand
from cba_core.storage.store import Store
from cba_core.teacher.stop_state import StopState
from cba_experiments.rigs.processes import probe
from support.repeating import repeating
from support.running import run_session
from teacher_gui.driving import hold_stick_until, wait_until_it_asks
from teacher_gui.legibility import assert_legible

SESSION = {
    "body": "hardware",
    "driver": "base",
    "task": {
        "features": [{"name": "front", "low": 0, "high": 2, "unit": "m"}, {"name": "view", "image": True}],
        "actions": [
            "go",
            "turn",
            {"name": "back", "parameters": [{"name": "speed", "low": -0.1, "high": 0, "unit": "m/s"}]},
        ],
    },
    "phases": {"start": "teleoperation"},
    "driver_options": {
        "cmd_vel_timeout": 0.5,
        "patience": 2,
        "laser_yaw": 0,
        "features": {"front": {"scan": "scan", "from": -20, "to": 20}, "view": {"image": "image"}},
        "primitives": {
            "go": {"linear": 0.2, "seconds": 0.2},
            "turn": {"angular": 0.5, "seconds": 0.2},
            "back": {"linear": "speed", "seconds": 0.2},
        },
    },
}
GUARD = 0.2 + 0.2 * 2  # its distance, and what `go` covers within the patience


@dataclass
class Room:
    wall: float = 1.0
    light: int = 40


def be_a_base(node, room):
    node.create_subscription(Twist, "/cmd_vel", lambda _: None, 1)
    topics = {"/scan": LaserScan, "/odom": Odometry, "/image": Image}
    scans, odometry, images = (node.create_publisher(kind, topic, 1) for topic, kind in topics.items())

    def report():
        noise = node.get_clock().now().nanoseconds % 97
        ranges = array("f", [room.wall + noise / 1e5] * 90)
        scans.publish(LaserScan(angle_increment=math.tau / 90, range_max=4.0, ranges=ranges))
        odometry.publish(Odometry())
        pixels = bytes([noise, *[room.light] * (32 * 24 * 3 - 1)])
        images.publish(Image(height=24, width=32, encoding="rgb8", step=96, data=pixels))

    return repeating(0.1, report)


class Console:
    def __init__(self, page, ros, session):
        self.page, self.ros, self.session = page, ros, session

    def says(self, part, text):
        self.ros.until(lambda: text in " ".join(self.page.locator(part).all_text_contents()))

    def answer(self, key):
        """If a late reading makes the robot ask anew, the new question gets the key."""
        pressed_for = set()

        def is_answered():
            subject = self.page.get_attribute("#actions", "data-ready")
            if not subject or subject in pressed_for:
                return False
            if any(map(self.session.log().label, pressed_for)):
                return True
            pressed_for.add(subject)
            self.page.keyboard.press(key)
            return False

        self.ros.until(is_answered)


def test_it_is_resumed_held_blocked_and_tested(open_page, tmp_path):
    (folder := tmp_path / "out").mkdir()
    Store.write(folder).close()
    StopState("earlier", folder, real_robots=True).command(StopCommand.NEW_EPISODE)
    room = Room()
    with run_session(tmp_path, **SESSION) as session, probe(session.domain) as ros, be_a_base(ros.node, room):
        console = Console(open_page(session, held=True), ros, session)
        one_key_ends_the_wait_for_put_back(console)
        a_blocked_step_is_not_suggested_again(console, room)
        a_held_robot_shows_its_picture_and_takes_no_stick(console, room)
        a_failing_test_ends_and_says_what_to_teach(console)

        def shows_the_picture(view):
            assert console.page.get_by_alt_text("view").bounding_box()["height"] > 40, view

        assert_legible(console.page, tabs=("demonstrations", "teach"), look=shows_the_picture)


def one_key_ends_the_wait_for_put_back(console):
    console.says("#scene .reading", "1 m")
    console.says("#why", "until you press R")
    console.page.keyboard.press("p")
    console.says("#notice.refused", "Then press R")
    console.page.keyboard.press("r")
    console.says("#robot-status", "asking")


def a_blocked_step_is_not_suggested_again(console, room):
    page = console.page
    room.wall = GUARD + 0.02
    console.says("#scene .reading", f"{room.wall:.2f}")
    reach = "path => Math.hypot(...path.getAttribute('d').match(/L(\\S+) (\\S+)A/).slice(1).map(Number))"
    guards = [path.evaluate(reach) for path in page.locator("#scene .wedge path").all()]
    metre = page.locator("#scene .sector").evaluate(reach) / room.wall
    assert sorted(guard / metre for guard in guards) == pytest.approx([0.2, 0.4, GUARD], abs=0.01)
    for key in "211":
        console.answer(key)
        assert "blocked" not in page.inner_text("#why")
    room.wall = GUARD - 0.02
    console.says("#scene .reading", f"{room.wall:.2f}")
    console.answer("1")
    console.says("#why", "Its last step was blocked")
    console.says("#actions .marked", "turn")
    room.wall = 1.0


def a_held_robot_shows_its_picture_and_takes_no_stick(console, room):
    page = console.page
    expect(page.locator("#dials .ends span")).to_have_text(["0.1 m/s back", "0 m/s"])
    console.ros.call(Trigger, "robot1/stop")
    console.says("#why", "It stands still")
    console.says("#asked-caption", "What it sees now")
    room.light = 220
    brightness = """image => {
      const canvas = new OffscreenCanvas(1, 1).getContext('2d');
      canvas.drawImage(image, 0, 0, 1, 1);
      return canvas.getImageData(0, 0, 1, 1).data[1];
    }"""
    console.ros.until(lambda: page.get_by_alt_text("view").evaluate(brightness) > 200)
    assert page.get_by_alt_text("view").bounding_box()["height"] > page.viewport_size["height"] / 3

    page.hover("#stick", position={"x": 60, "y": 100})
    page.mouse.down()
    console.says("#notice.refused", "The stick cannot move it now")
    console.ros.until(page.locator("#release-robot").is_visible)
    page.keyboard.press("r")
    wait_until_it_asks(page)
    page.mouse.up()
    assert all(event.data["chooser"] != "stick" for event in console.session.events("step"))

    page.evaluate("""() => {
      const why = document.getElementById('why');
      window.told = new Set();
      new MutationObserver(() => told.add(why.textContent)).observe(why, { childList: true });
    }""")
    before = page.text_content("#answers")
    hold_stick_until(page, {"x": 60, "y": 100}, lambda: page.text_content("#answers") != before)
    assert any(event.data["chooser"] == "stick" for event in console.session.events("step"))
    told = " ".join(page.evaluate("[...told]"))
    assert "follows your stick" in told and "alone" not in told
    console.says("#pictures button", "back(speed=")


def a_failing_test_ends_and_says_what_to_teach(console):
    page = console.page
    page.select_option("#phase", "confident")
    console.says("#notice", "is now confident")
    console.says("#next", "Press = to begin a test. It needs 40 good episodes if none fails.")
    page.keyboard.press("=")
    console.says("#readiness", "It needs 40 good episodes")

    resumed = set()

    def fail_an_episode():
        # An episode may fail before the banner is seen to go, so only its number tells it from the next.
        episode, banner = page.evaluate(
            "['episode', 'banner'].map(id => document.getElementById(id).textContent)"
        )
        if episode in resumed:
            page.keyboard.type("[[")
        elif "Put the robots back" in banner and console.session.log().test:
            resumed.add(episode)
            page.keyboard.press("p")
        return "the test has ended" in page.inner_text("#readiness")

    console.ros.until(fail_an_episode)
    expect(page.locator("#next")).to_contain_text(
        re.compile("Teach it what went wrong.*an earlier test has failed")
    )
