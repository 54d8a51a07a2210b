"""Markers for RViz, and teaching through the interactive markers' own topics."""

import subprocess
import sys

import numpy as np
import pytest
from frontends.running import environment
from rclpy.serialization import serialize_message
from visualization_msgs.msg import InteractiveMarkerFeedback, InteractiveMarkerUpdate, Marker, MarkerArray
from visualization_msgs.srv import GetInteractiveMarkers

from cba_bringup.sessions import open_session
from cba_core.nodes.qos import LATCHED
from cba_core.records import QueueItem, Request
from cba_teacher_gui.markers import shapes
from cba_teacher_gui.view import View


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


@pytest.fixture
def markers_node(fleet):
    command = [sys.executable, "-P", "-m", "cba_teacher_gui.markers.node", "--ros-args", "-r", "__ns:=/cba"]
    with subprocess.Popen(command, env=environment(fleet.domain)) as process:
        yield
        process.terminate()
    assert process.returncode == 0


def test_a_menu_answers_its_own_request_and_no_later_one(fleet, markers_node, ros_node):
    with ros_node(fleet) as (node, spin_until):
        scenes, updates = [], []
        node.create_subscription(MarkerArray, "markers/scene", scenes.append, LATCHED)
        node.create_subscription(InteractiveMarkerUpdate, "markers/robots/update", updates.append, 100)
        feedback = node.create_publisher(InteractiveMarkerFeedback, "markers/robots/feedback", 10)
        getter = node.create_client(GetInteractiveMarkers, "markers/robots/get_interactive_markers")
        spin_until(lambda: feedback.get_subscription_count() and getter.service_is_ready())

        def menu(wanted):
            """The first robot's entries by title, as soon as they are as wanted."""
            replies = []

            def ask():
                if not replies or replies[-1].done() or len(replies) % 20 == 0:
                    replies.append(getter.call_async(GetInteractiveMarkers.Request()))
                else:
                    replies.append(replies[-1])
                for marker in (m for reply in replies if reply.done() for m in reply.result().markers[:1]):
                    entries = {entry.title: (marker.name, entry.id) for entry in marker.menu_entries}
                    if wanted(entries):
                        return entries
                return None

            return spin_until(ask)

        def choose(robot, entry):
            kind = InteractiveMarkerFeedback.MENU_SELECT
            feedback.publish(
                InteractiveMarkerFeedback(marker_name=robot, event_type=kind, menu_entry_id=entry)
            )

        old = menu(lambda entries: "Do: Left" in entries)
        spin_until(
            lambda: (
                scenes
                and sum(m.type == Marker.TEXT_VIEW_FACING and "asking" in m.text for m in scenes[-1].markers)
                == 3
            )
        )
        spin_until(lambda: choose(*old["Do: Left"]) or fleet.log().inputs)
        new = menu(lambda entries: entries.get("Do: Right", old["Do: Right"]) != old["Do: Right"])
        choose(*old["Do: Forward"])
        choose(*new["Do: Right"])
        spin_until(lambda: fleet.log().inputs == 2)
        robot = old["Do: Left"][0]
        assert [(e.robot, e.action) for e in fleet.log().standing()] == [(robot, "Left"), (robot, "Right")]

        choose(*old["Stop all"])
        menu(lambda entries: "Release" in entries and "Do: Left" not in entries)
        spin_until(lambda: any("stopped" in marker.text for marker in scenes[-1].markers))
        numbers = [update.seq_num for update in updates]
        assert numbers == list(range(numbers[0], numbers[0] + len(numbers)))
