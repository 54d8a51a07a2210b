"""Points out of a robot's messages, and places, objects and categories into its goals."""

import math

import numpy as np
import pytest
from geometry_msgs.msg import Point, Pose, PoseArray, PoseStamped, Quaternion
from nav_msgs.msg import Odometry
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from aibo_bridge.test_sensing import BALLS, Robot, listed, poses
from aibo_bridge.test_skills import link
from cba_aibo_bridge.driver import Setup
from cba_aibo_bridge.ros import poses as geometry
from cba_aibo_bridge.ros.driver import RosBase
from cba_core import Action, Feature, Parameter, Task
from cba_core.errors import InputError

# The base stands at (2, 1) on the map, and faces along y.
TREE = TFMessage(
    transforms=[link("map", "base_link", 2.0, 1.0, math.pi / 2), link("base_link", "tool", 0.5, yaw=0.1)]
)
ON_BASE = Header(frame_id="base_link")
AHEAD = Pose(position=Point(x=1.0, z=0.25))


def sensing(source, **declared):
    robot = Robot(source, declared=declared, frame="map")
    robot.after("/tf", TREE)
    return robot


def test_a_quaternion_survives_the_way_through_a_matrix():
    turns = [*Rotation.random(50, np.random.default_rng(0)).as_quat(), (1, 0, 0, 0), (0, 0, 1, 0)]
    for turn in turns:
        back = geometry.Pose.of_value((0, 0, 0, *turn), 3).quaternion
        assert abs(np.dot(back, turn)) == pytest.approx(1)


def test_a_frame_is_a_point_in_the_fixed_frame_for_as_long_as_it_is_seen():
    robot = sensing({"tf": "tool"}, point=2, orientation="yaw")
    assert robot.after("/tf", TREE) == pytest.approx((2, 1.5, math.pi / 2 + 0.1))
    assert "'tool' is not seen" in robot.after("/tf", TFMessage(transforms=TREE.transforms[:1]), 2)


def test_a_pose_in_a_message_is_brought_into_the_fixed_frame():
    source = {"topic": "at", "type": "geometry_msgs/msg/PoseStamped"}
    robot = sensing(source, point=3, orientation="quaternion")
    half = math.sqrt(0.5)
    seen = robot.after("/at", PoseStamped(header=ON_BASE, pose=AHEAD))
    assert seen == pytest.approx((2, 2, 0.25, 0, 0, half, half))
    assert "does not place the frame 'eye'" in robot.after("/at", PoseStamped(header=Header(frame_id="eye")))
    broken = Pose(orientation=Quaternion(w=0.0))
    assert "no orientation" in robot.after("/at", PoseStamped(header=ON_BASE, pose=broken))


def test_odometry_is_a_point():
    robot = sensing({"topic": "odom", "type": "nav_msgs/msg/Odometry"}, point=2)
    odometry = Odometry(header=Header(frame_id="map"))
    odometry.pose.pose = AHEAD
    assert robot.after("/odom", odometry) == (1, 0)


def test_the_first_detection_is_a_point_and_none_is_no_reading():
    robot = sensing({"topic": "seen", "type": "geometry_msgs/msg/PoseArray", "field": "poses.0"}, point=2)
    assert robot.after("/seen", poses((1, 0), header=ON_BASE)) == pytest.approx((2, 2))
    assert "no valid value" in robot.after("/seen", PoseArray(header=ON_BASE))


def test_the_joints_of_a_gantry_are_a_point():
    source = {"topic": "joints", "type": "sensor_msgs/msg/JointState", "fields": ["position.a", "position.b"]}
    assert sensing(source, point=2).after("/joints", JointState(name=["b", "a"], position=[1.0, 2.0])) == (
        2,
        1,
    )


def test_objects_have_coordinates_in_the_fixed_frame_and_distances_from_the_base():
    robot = sensing(BALLS | {"position": ""}, **listed("x", "y", "yaw", "distance"))
    assert robot.after("/balls", poses((3, 0), header=ON_BASE)) == [
        pytest.approx({"x": 2, "y": 4, "yaw": math.pi / 2, "distance": 3})
    ]


def test_a_lost_localisation_is_not_an_empty_list():
    robot = sensing({"frames": "to*"}, **listed("x", "y"))
    assert robot.after("/tf", TREE) == [pytest.approx({"x": 2, "y": 1.5})]
    late = robot.after("/tf", TFMessage(transforms=TREE.transforms[1:]), 2)
    assert "TF does not place base_link in map" in late


PLACE = {"point": 3, "low": [-1] * 3, "high": [1] * 3}
TOPIC = {"topic": "go", "type": "geometry_msgs/msg/PoseStamped", "stop": "here"}
TO = {"pose": {"position": "to"}}
HAND = Parameter("to", **PLACE, moves="hand")
GRIP = Parameter("grip", categories=["open", "shut"])
WIDTH = {"topic": "width", "type": "std_msgs/msg/Float32", "message": {"data": "grip"}}
BALL = Parameter("ball", of="balls")
NAMING = {"topic": "name", "type": "std_msgs/msg/String"}


@pytest.mark.parametrize(
    ("parameter", "primitive", "said"),
    [
        (HAND, TOPIC | {"message": "to"}, "'to' has no orientation"),
        (HAND, {"topic": "go", "type": TOPIC["type"], "message": TO}, "nothing could stop a robot"),
        (Parameter("to", **PLACE), TOPIC | {"message": TO}, "whose parameter has 'moves'"),
        (Parameter("to", **PLACE, unit="cm"), TOPIC | {"message": TO}, "ROS takes places in metres"),
        (HAND, TOPIC | {"message": {"header": "to"}}, "header: .* not a Header"),
        (HAND, TOPIC | {"message": {"pose": {"position": {"x": "to"}}}}, r"as in to\.x"),
        (GRIP, WIDTH, "data: expected float, got 'open'"),
        (GRIP, WIDTH | {"values": {"grip": {"open": 1}}}, "values: grip: expected an entry for 'shut'"),
        (BALL, NAMING | {"message": {"data": "ball.di"}}, "unknown attribute or field 'di'"),
        (BALL, NAMING | {"message": {"data": "a ball"}}, "'ball' is not used"),
        (BALL, NAMING | {"message": {"data": "ball.x"}, "then": {"type": "x"}}, "then: a skill needs"),
    ],
)
def test_a_primitive_that_cannot_carry_its_values_is_refused(parameter, primitive, said):
    task = Task([Feature("hand", point=3), Feature("balls", **listed("x", "y"))], [Action("a", [parameter])])
    features = {"hand": {"tf": "tool"}, "balls": BALLS}
    with pytest.raises(InputError, match=f"primitives.a.*{said}"):
        RosBase(Setup("r", task), features=features, primitives={"a": primitive}, frame="map")


def test_a_point_needs_a_fixed_frame():
    with pytest.raises(InputError, match="as in 'frame: map'"):
        Robot({"tf": "tool"}, declared={"point": 3})
