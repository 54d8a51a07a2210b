"""Detections that are deleted, late, old or in no frame, on a clock that the test turns."""

import math

import pytest
from geometry_msgs.msg import Point, PointStamped, Pose
from std_msgs.msg import Float32, Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from aibo_bridge.test_recorded_drives import stamp
from aibo_bridge.test_sensing import PRIMITIVES, Robot, listed
from aibo_bridge.test_skills import link
from cba_aibo_bridge.driver import NoReading, Setup
from cba_aibo_bridge.ros.driver import RosBase
from cba_aibo_bridge.ros.sensors import Sensors
from cba_core import Feature, Task

PARTS = {
    "topic": "parts",
    "type": "visualization_msgs/msg/MarkerArray",
    "list": "markers",
    "position": "pose",
}
SPOT = {"topic": "spot", "type": "geometry_msgs/msg/PointStamped"}


def marker(id, x=0.0, frame="map", at=0.0, **fields):
    header = Header(frame_id=frame, stamp=stamp(at))
    return Marker(header=header, id=id, pose=Pose(position=Point(x=float(x))), **fields)


def array(*markers):
    return MarkerArray(markers=list(markers))


def dated(parent, child, x, at, yaw=0.0):
    one = link(parent, child, float(x), yaw=yaw)
    one.header.stamp = stamp(at)
    return TFMessage(transforms=[one])


def drive(robot, steps, frame="camera", speed=1.0):
    """The frame moves along x, and is at 0 when this returns."""
    for step in reversed(range(steps)):
        robot.after("/tf", dated("map", frame, -0.1 * step * speed, robot.time + 0.1))


@pytest.mark.parametrize(
    ("markers", "left"),
    [
        ([marker(0, frame="", action=Marker.DELETEALL)], []),
        ([marker(1), marker(0, action=Marker.DELETEALL), marker(2)], [2]),
        ([marker(1, ns="a"), marker(2, ns="b"), marker(0, ns="a", action=Marker.DELETEALL)], [2]),
        ([marker(1), marker(2), marker(1, action=Marker.DELETE), marker(3, action=Marker.DELETE)], [2]),
    ],
)
def test_a_marker_that_deletes_is_no_object(markers, left):
    robot = Robot(PARTS, declared=listed("id", "x"), frame="map")
    assert [one["id"] for one in robot.after("/parts", array(*markers))] == left


def test_a_marker_that_deletes_is_no_point():
    first = Robot(
        {"topic": "parts", "type": PARTS["type"], "field": "markers.0"}, "", {"point": 2}, frame="map"
    )
    assert first.after("/parts", array(marker(0, action=Marker.DELETEALL), marker(1, 3))) == (3, 0)
    one = Robot({"topic": "part", "type": "visualization_msgs/msg/Marker"}, "", {"point": 2}, frame="map")
    assert one.after("/part", marker(1, 3)) == (3, 0)
    assert "has deleted its marker" in one.after("/part", marker(1, action=Marker.DELETE))


def test_old_items_in_an_array_with_no_header_hold_the_robot():
    robot = Robot(PARTS, declared=listed("x"), frame="map")
    old = array(marker(1, 1, at=robot.time), marker(2, 2, at=robot.time - 60))
    assert "60 s in the past" in robot.after("/parts", old)
    robot = Robot(PARTS, declared=listed("x"), frame="map", check_stamps=False)
    assert robot.after("/parts", old) == [{"x": 1}, {"x": 2}]


def test_a_late_detection_is_placed_by_where_its_camera_was():
    robot = Robot(PARTS | {"max_age": 30}, declared=listed("x"), frame="map")
    drive(robot, 10)
    late = array(marker(1, 2.35, "camera", robot.time - 0.35))
    assert robot.after("/parts", late, 0) == [pytest.approx({"x": 2}, abs=1e-4)]
    drive(robot, 150, speed=3)
    assert robot.sensors.values()["x"] == [pytest.approx({"x": 2}, abs=1e-4)]


def test_a_late_detection_is_measured_from_where_the_base_is_now():
    robot = Robot(PARTS, declared=listed("distance"), frame="map")
    drive(robot, 10, "base_link")
    late = array(marker(1, 2.3, "base_link", robot.time - 0.3))
    assert robot.after("/parts", late, 0) == [pytest.approx({"distance": 2}, abs=1e-4)]


def test_a_late_point_allows_for_a_turn_of_its_camera():
    robot = Robot(SPOT, declared={"point": 2}, frame="map")
    for yaw in (math.pi - 0.1, 0.1 - math.pi):
        robot.after("/tf", dated("map", "camera", 0, robot.time + 0.2, yaw), 0.2)
    seen = PointStamped(header=Header(frame_id="camera", stamp=stamp(robot.time - 0.1)), point=Point(x=1.0))
    assert robot.after("/spot", seen, 0) == pytest.approx((-1, 0), abs=1e-4)


def test_a_late_frame_is_placed_by_where_its_camera_was():
    robot = Robot({"tf": "tag"}, declared={"point": 2}, frame="map")
    drive(robot, 10)
    assert robot.after("/tf", dated("camera", "tag", 2.3, robot.time - 0.3), 0) == pytest.approx(
        (2, 0), abs=1e-4
    )


@pytest.mark.parametrize(("steps", "seconds", "age"), [(2, 0, 0.4), (10, 0.4, 0)])
def test_a_detection_of_a_time_that_tf_does_not_cover_holds_the_robot(steps, seconds, age):
    robot = Robot(PARTS, declared=listed("x"), frame="map")
    drive(robot, steps)
    seen = array(marker(1, 2, "camera", robot.time + seconds - age))
    assert "at the time of its stamp" in robot.after("/parts", seen, seconds)


def test_an_empty_frame_id_holds_the_robot_unless_the_source_names_the_frame():
    unnamed = array(marker(1, 3, ""))
    assert "frame_id is empty" in Robot(PARTS, declared=listed("x"), frame="map").after("/parts", unnamed)
    assert "frame_id is empty" in Robot(SPOT, declared={"point": 2}, frame="map").after(
        "/spot", PointStamped()
    )
    named = Robot(PARTS | {"frame": "map"}, declared=listed("x"), frame="map")
    assert named.after("/parts", unnamed) == [{"x": 3}]


def test_only_a_served_robot_goes_without_the_topic_of_what_a_goal_may_give():
    task = Task([Feature("own"), Feature("wanted", source="goal")], list(PRIMITIVES))
    features = {name: {"topic": name, "type": "std_msgs/msg/Float32", "field": "data"} for name in task.names}
    options = RosBase(Setup("r", task), features=features, primitives=PRIMITIVES).options
    clock = Robot(features["own"])
    served, taught = (Sensors(Setup("r", task, served=served), options, clock) for served in (True, False))
    for sensors in (served, taught):
        sensors.hear("/own", Float32(data=1.0))
    assert (served.values(), served.prompt) == ({"own": 1, "wanted": "unrecorded"}, ["/own"])
    with pytest.raises(NoReading, match="silent"):
        taught.values()
    served.hear("/wanted", Float32(data=2.0))
    assert served.values() == {"own": 1, "wanted": 2}
