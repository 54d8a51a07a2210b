"""The console on a ROS base, whose messages the test publishes."""

import json
import math
import re
from array import array
from contextlib import ExitStack, contextmanager

from geometry_msgs.msg import TransformStamped, Twist
from nav_msgs.msg import OccupancyGrid, Odometry
from playwright.sync_api import expect
from sensor_msgs.msg import LaserScan
from tf2_msgs.msg import TFMessage

from cba_core.nodes.qos import LATCHED
from cba_core.storage.entries.task_changes import StatementChange
from cba_experiments.rigs.processes import probe, until
from support.command import cba
from support.repeating import repeating
from support.running import run_session
from teacher_gui.driving import wait_until_it_asks

SESSION = {
    "body": "hardware",
    "driver": "base",
    "task": {
        "features": [{"name": "front", "low": 0, "high": 2, "unit": "m"}, {"name": "dock", "unseen": 9}],
        "actions": ["go", "turn"],
    },
    "phases": {"start": "teleoperation"},
    "driver_options": {
        "cmd_vel_timeout": 0.5,
        "patience": 1.5,
        "laser_yaw": 0,
        "features": {
            "front": {"scan": "scan", "from": -20, "to": 20},
            "dock": {"tf": "dock", "value": "distance"},
        },
        "primitives": {"go": {"linear": 0.1, "seconds": 0.2}, "turn": {"angular": 0.5, "seconds": 0.2}},
    },
}
# It turns within half a metre of a wall. The last lesson is a slip.
LESSONS = [(n / 20, "turn") for n in range(4, 10)] + [(n / 10, "go") for n in range(6, 16)] + [(1.35, "turn")]


def import_lessons(folder):
    (session := folder / "session.yaml").write_text(json.dumps(SESSION))
    rows = "".join(f"{front},0.5,{action}\n" for front, action in LESSONS)
    (table := folder / "lessons.csv").write_text("front,dock,action\n" + rows)
    assert cba("import", folder / "out", table, "--session", session).status == 0


def link(parent, child, x):
    stamped = TransformStamped(child_frame_id=child)
    stamped.header.frame_id, stamped.transform.translation.x = parent, x
    return stamped


@contextmanager
def be_a_base(node):
    grid = OccupancyGrid(data=array("b", [0, 100] * 800))
    grid.header.frame_id, grid.info.resolution, grid.info.width, grid.info.height = "map", 0.1, 40, 40
    node.create_publisher(OccupancyGrid, "/map", LATCHED).publish(grid)
    frames = TFMessage(transforms=[link("map", "base_link", 1.0), link("base_link", "dock", 0.5)])
    node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(frames)
    node.create_subscription(Twist, "/cmd_vel", lambda _: None, 1)
    scans, odometry = (
        node.create_publisher(LaserScan, "/scan", 1),
        node.create_publisher(Odometry, "/odom", 1),
    )

    def report():
        ranges = array("f", [1.0 + node.get_clock().now().nanoseconds % 97 / 1e5] * 90)
        scans.publish(LaserScan(angle_increment=math.tau / 90, range_max=4.0, ranges=ranges))
        odometry.publish(Odometry())

    with repeating(0.1, report):
        yield
    node.destroy_publisher(scans)


def test_a_base_is_drawn_before_its_release_marked_by_hand_and_missed_when_it_goes(open_page, tmp_path):
    import_lessons(tmp_path)
    with run_session(tmp_path, **SESSION) as session, probe(session.domain) as ros, ExitStack() as base:
        page = open_page(session)

        def shows(part, text=""):
            ros.until(
                lambda: text in "".join(page.locator(part).all_text_contents()) and page.locator(part).count()
            )

        shows("#caption", "its laser is silent (no LaserScan on /scan)")
        base.enter_context(be_a_base(ros.node))
        shows("#scene .reading", "1 m")
        shows("#scene image[href^='data:image']")
        shows("#scene .ring", "dock")
        assert page.get_attribute("#scene .dots path", "d").count("M") == 90
        expect(page.locator("#scene .wedge")).to_have_count(1)
        ros.until(page.locator("#release-robot").is_visible)
        page.keyboard.press("r")
        wait_until_it_asks(page)
        because = until(lambda: re.search("Why.*", page.inner_text("#because"), re.DOTALL))[0]
        assert "Why go: “front” is 1 m." in because
        turns_at = re.search(r"At (\S+) m, it would choose turn", because)
        assert 0.4 < float(turns_at[1]) < 0.6
        until(lambda: page.get_attribute("#actions", "data-ready"))
        page.keyboard.press("1")
        ros.until(lambda: session.events("step"))
        page.click("[data-tab=learned]")
        page.keyboard.press("Escape")

        page.dblclick("#went-well")
        shows("#episodes .succeeded")
        page.keyboard.press("u")
        shows("#results", "its mark was taken back")
        assert session.log().inputs == len(LESSONS) + 1
        page.keyboard.press("c")
        shows("#asked-caption", "As it was in episode 1, which is over")
        page.keyboard.press("Escape")

        base.close()
        shows("#caption", "the robot's program has gone")
        expect(page.locator("#scene .reading")).to_have_count(0)
        expect(page.locator("#senses")).to_have_class("old")

        open_a_doubtful_lesson_after_another_has_gone(page, session)
        adopt_and_define(page, session)


def open_a_doubtful_lesson_after_another_has_gone(page, session):
    doubt, said = page.locator("#suspects button").first, "Taught as turn, but the other lessons suggest go."
    expect(doubt).to_have_text(f"#{len(LESSONS)}: {said}")
    expect(page.locator("#rules .against button")).to_have_text([f"#{len(LESSONS)}"])
    first, *_, slip, _ = session.log().standing()
    page.click("[data-tab=demonstrations]")
    page.fill("#filter", f"id:{first.ref}")
    expect(page.locator("#entries li")).to_have_count(1)
    expect(page.locator("#lesson")).to_be_visible()  # which moves the button
    page.click("#entries button")
    until(lambda: session.log().label(first.ref) is None)
    page.mouse.move(0, 0)
    # The list of doubts is hidden, so it is still the one from before the deletion.
    doubt.dispatch_event("click")
    expect(page.locator("#entries li")).to_have_attribute("data-lesson", slip.ref)
    expect(page.locator("#lesson-readings")).to_contain_text("1.35 m")
    expect(page.locator("#entries .number")).to_have_text(f"#{len(LESSONS)}")
    expect(page.locator("#lesson-doubt")).to_have_text(said)


def adopt_and_define(page, session):
    page.click("[data-tab=learned]")
    learned = page.locator("#rules li").first
    words = learned.locator("span").inner_text()
    learned.get_by_text("Adopt").click()
    number = page.locator("#draft-sentence input").first
    expect(page.locator("#draft-preview")).to_contain_text("It applies to")
    assert page.inner_text("#draft-sentence") == words.replace(number.input_value(), "", 1)
    number.fill("")
    expect(page.locator("#draft-preview.refused")).to_contain_text("Type a number")
    number.fill("0.71")
    expect(page.locator("#draft-text")).to_have_value(re.compile(r"front \S+ 0.71"))
    page.click("#say")
    expect(page.locator("#draft-text")).to_have_value("")
    number = page.locator("#statements input").first
    expect(number).to_have_value("0.71")
    number.fill("0.65")
    expect(page.locator("#statements .unsaved")).to_contain_text("Not in force")
    number.press("Enter")
    expect(page.locator("#draft-preview")).to_be_focused()
    until(lambda: "0.65" in str(session.log().entries[-1].statement))
    expect(page.locator("#draft-text")).to_have_value("")

    page.select_option("#draft-kind", "define")
    page.fill("#draft-subject", "spare")
    page.fill("#draft-text", "front - dock")
    expect(page.locator("#draft-preview")).to_have_text("In the lessons it runs from -0.25 to 1.")
    page.click("#say")
    expect(page.locator("#draft-names")).to_contain_text("spare")
    assert [type(entry) for entry in session.log().entries[-2:]] == [StatementChange] * 2
