"""Markers for RViz, and teaching through the interactive markers' own topics."""

import sys

import numpy as np
import pytest
from rclpy.serialization import serialize_message
from visualization_msgs.msg import InteractiveMarkerFeedback, InteractiveMarkerUpdate, MarkerArray
from visualization_msgs.srv import GetInteractiveMarkers

from cba_core.config.packaged import open_session
from cba_core.records import QueueItem, Request
from cba_core.teacher.seat.view import View
from cba_teacher_gui.markers import shapes
from support.live import probe, started


@pytest.mark.parametrize("name", ["beacon", "driving", "couch", "sorting"])
def test_every_domain_shows_each_robot_with_its_status(name):
    session = open_session(name)
    world = session.simulation.world(np.random.default_rng(0), session.names)
    queue = tuple(QueueItem(Request(robot, robot), 0.0) for robot in session.names)
    view = View(connected=True, scene=world.scene().to_json(), queue=queue)
    markers = shapes.markers(view, shapes.fitted(view), "")
    assert {f"{robot}\nasking" for robot in session.names} <= {marker.text for marker in markers}
    assert all(max(abs(m.pose.position.x), abs(m.pose.position.y)) < 0.6 * shapes.SIZE for m in markers)
    assert serialize_message(MarkerArray(markers=markers))


def test_a_menu_answers_its_own_request_and_no_later_one(fleet):
    command = [sys.executable, "-P", "-m", "cba_teacher_gui.markers.node", "--ros-args", "-r", "__ns:=/cba"]
    with started(fleet.domain, *command), probe(fleet.domain) as ros:
        updates = ros.heard(InteractiveMarkerUpdate, "markers/robots/update", qos=100)
        feedback = ros.node.create_publisher(InteractiveMarkerFeedback, "markers/robots/feedback", 10)

        def menu(wanted):
            """The ids of robot1's entries by title, as soon as they are as wanted."""

            def read():
                handles = ros.call(GetInteractiveMarkers, "markers/robots/get_interactive_markers").markers
                entries = {e.title: e.id for h in handles if h.name == "robot1" for e in h.menu_entries}
                return wanted(entries) and entries

            return ros.until(read)

        def choose(entry):
            kind = InteractiveMarkerFeedback.MENU_SELECT
            feedback.publish(
                InteractiveMarkerFeedback(marker_name="robot1", event_type=kind, menu_entry_id=entry)
            )

        def shows(text):
            ros.newest(MarkerArray, "markers/scene", lambda scene: text in {m.text for m in scene.markers})

        shows("robot1\nasking")
        old = menu(lambda entries: "Do: Left" in entries)
        ros.until(lambda: choose(old["Do: Left"]) or fleet.log().inputs)
        new = menu(lambda entries: entries.get("Do: Search", old["Do: Search"]) != old["Do: Search"])
        choose(old["Do: Forward"])
        choose(new["Do: Search"])
        ros.until(lambda: fleet.log().inputs == 2)
        assert [(e.robot, e.action) for e in fleet.log().standing()] == [
            ("robot1", "Left"),
            ("robot1", "Search"),
        ]

        choose(old["Stop all"])
        shows("All robots are stopped.")
        menu(lambda entries: "Release" in entries and "Do: Left" not in entries)
        numbers = [update.seq_num for update in updates]
        assert numbers == list(range(numbers[0], numbers[0] + len(numbers)))
