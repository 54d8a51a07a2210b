"""Markers for RViz, and teaching through the interactive markers' own topics."""

import cmath
import math

import numpy as np
import pytest
from rclpy.serialization import serialize_message
from visualization_msgs.msg import InteractiveMarkerFeedback, InteractiveMarkerUpdate, MarkerArray
from visualization_msgs.srv import GetInteractiveMarkers

from cba_bringup.rviz_layout import layout_in
from cba_core.config.packaged import open_session
from cba_core.config.yaml_file import read_yaml
from cba_core.nodes.programs import python_module
from cba_core.records import Request
from cba_core.teacher.bodies import describe_bodies
from cba_core.teacher.queue import QueueItem
from cba_core.teacher.seat.view import View
from cba_experiments.rigs.processes import probe, started
from cba_teacher_gui.markers import drawing, shapes
from cba_teacher_gui.window import own_name


def drawn(view, selected=""):
    places = drawing.places(view, "map")
    markers = [shapes.marker(s, place.frame) for place in places for s in drawing.draw(view, place, selected)]
    assert serialize_message(MarkerArray(markers=markers))
    return markers


@pytest.mark.parametrize("name", ["beacon", "driving", "couch", "sorting", "turtlebot"])
def test_every_domain_shows_each_robot_at_true_scale_with_its_question_and_previews(name):
    session = open_session(name)
    scene = session.simulation.world(np.random.default_rng(0), session.names).scene()
    queue = tuple(QueueItem(Request(robot, robot, reason="torn"), 0.0) for robot in session.names)
    markers = drawn(View(connected=True, scene=scene.to_json(), queue=queue))
    texts = {marker.text for marker in markers}
    assert {f"{robot}\nasking" for robot in session.names} <= texts
    assert f"{scene.caption}\nrobot1: It is not sure what to do." in texts
    assert len(texts & set(session.tasks["robot1"].actions)) >= 3
    body = next(shape for shape in scene.shapes if shape.kind == "robot")
    spots = [(marker.pose.position.x, marker.pose.position.y) for marker in markers]
    assert pytest.approx((body.x, body.y), abs=1e-3) in spots


@pytest.mark.parametrize(
    ("addresses", "frames"), [(["tb1"], {"base_link"}), (["tb1", "/tb2"], {"tb1/base_link", "tb2/base_link"})]
)
def test_real_robots_stand_in_their_own_frames_over_their_map_and_lasers(tmp_path, addresses, frames):
    given = {"body": "hardware", "robots": len(addresses), "addresses": addresses}
    session = open_session("turtlebot", given)
    request = Request("q", "robot1", "p", (0.8, 1.0, 0.3), reason="torn")
    view = View(
        True, {"bodies": describe_bodies(session)}, {"p": session.tasks["robot1"]}, (QueueItem(request, 0),)
    )
    markers = drawn(view)
    assert {(marker.header.frame_id, marker.frame_locked) for marker in markers} == {
        (f, True) for f in frames
    }
    at = {m.text: complex(m.pose.position.x, m.pose.position.y) for m in markers if m.text}
    ghosts = [marker.pose.position.x for marker in markers if marker.color.a == 0.25]
    assert pytest.approx(0.15 * 0.7) in ghosts
    assert "robot1\nasking\nIt is not sure what to\ndo." in at
    assert at["Room to the right 0.3 m"] == pytest.approx(cmath.rect(0.3, math.radians(-55)))
    displays = read_yaml(layout_in(tmp_path, session))["Visualization Manager"]["Displays"]
    topics = {display["Topic"]["Value"] for display in displays if display["Enabled"] and "Topic" in display}
    assert topics == {"/map", "markers/scene", *(f"/{address.strip('/')}/scan" for address in addresses)}


def test_the_camera_fits_the_scene_and_a_saved_layout_is_kept(tmp_path):
    file = layout_in(tmp_path, open_session("driving"))
    assert 10 < read_yaml(file)["Visualization Manager"]["Views"]["Current"]["Scale"] < 20
    file.write_text("saved")
    assert layout_in(tmp_path, open_session("driving")).read_text() == "saved"


def test_a_menu_answers_its_own_request_and_no_later_one(fleet):
    command = [*python_module("cba_teacher_gui.markers.node"), "--ros-args", "-r", "__ns:=/cba"]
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
            ros.newest(MarkerArray, "markers/scene", lambda scene: any(text in m.text for m in scene.markers))

        shows("robot1\nasking")
        old = menu(lambda entries: "Do: Left" in entries)
        ros.until(lambda: choose(old["Do: Left"]) or fleet.log().inputs)
        # The entries get new ids once more when the first fit gives the request a suggestion.
        new = menu(lambda entries: "Do: Left (suggested)" in entries)
        assert new["Do: Search"] != old["Do: Search"]
        choose(old["Do: Forward"])
        choose(new["Do: Search"])
        ros.until(lambda: fleet.log().inputs == 2)
        given = [(e.robot, e.action, e.teacher) for e in fleet.log().standing()]
        assert given == [("robot1", action, own_name()) for action in ("Left", "Search")]

        choose(old["Stop all"])
        shows("All robots are stopped.")
        menu(lambda entries: "Release" in entries and "Do: Left" not in entries)
        numbers = [update.seq_num for update in updates]
        assert numbers == list(range(numbers[0], numbers[0] + len(numbers)))
