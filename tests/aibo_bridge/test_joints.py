"""Joints are read by name, live and from a bag."""

import csv
import io
import json

import pytest
from geometry_msgs.msg import Twist, Vector3
from rclpy.serialization import serialize_message
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import JointState

from cba_aibo_bridge.driver import NoReading, Setup
from cba_aibo_bridge.ros.driver import RosBase
from cba_aibo_bridge.ros.sensors import Sensors
from cba_core import Feature, Task
from support.command import cba


def options(field):
    source = {"topic": "joint_states", "type": "sensor_msgs/msg/JointState", "field": field}
    return {"guard": False, "features": {"lift": source}, "primitives": {"go": {"linear": 0.2, "seconds": 1}}}


def joints(**positions):
    return JointState(name=list(positions), position=list(positions.values()))


class Clock:
    """Supplies messages at times that the test sets."""

    seconds = 0.0

    def now(self):
        return self.seconds

    ros_time = now

    def resolve(self, topic):
        return f"/{topic.lstrip('/')}"


def hearing(field, *messages):
    setup, clock = Setup("r", Task([Feature("lift")], ["go"])), Clock()
    sensors = Sensors(setup, RosBase(setup, **options(field)).options, clock)
    for message in messages:
        clock.seconds += 0.3
        sensors.hear("/joint_states", message)
    return sensors


def test_a_joint_outlasts_a_message_about_other_joints_only_while_it_is_fresh():
    arm, gripper = joints(pan=0.0, lift=0.4), joints(finger=0.1)
    assert hearing("position.lift", arm, gripper).values() == {"lift": 0.4}
    with pytest.raises(NoReading):
        hearing("position.lift", arm, gripper, gripper).values()


def test_a_misspelt_joint_is_named_with_the_real_one():
    with pytest.raises(NoReading, match=r"joint 'lfit'.*lift"):
        hearing("position.lfit", joints(pan=0.0, lift=0.4)).values()


def test_a_joint_that_is_given_by_its_place_gets_advice():
    assert "write position.lift" in hearing("position.1", joints(pan=0.0, lift=0.4)).advice()["sources"]


@pytest.mark.parametrize("field", ["position.lift", "position.1"])
def test_a_bag_whose_joints_change_order_gives_the_same_joint(tmp_path, field):
    store = get_typestore(Stores.LATEST)
    with Writer(tmp_path / "bag", version=8) as bag:
        states = bag.add_connection("/joint_states", "sensor_msgs/msg/JointState", typestore=store)
        commands = bag.add_connection("/cmd_vel", "geometry_msgs/msg/Twist", typestore=store)
        for step in range(6):
            state = joints(pan=-1.0, lift=float(step)) if step < 3 else joints(lift=float(step), pan=-1.0)
            bag.write(states, (step + 10) * 10**8, serialize_message(state))
            bag.write(commands, (step + 10) * 10**8 + 1, serialize_message(Twist(linear=Vector3(x=0.2))))
    task = {"features": [{"name": "lift"}], "actions": ["go"]}
    session = {"body": "hardware", "driver": "base", "task": task, "driver_options": options(field)}
    (tmp_path / "session.yaml").write_text(json.dumps(session))
    assert (
        cba("import", tmp_path / "out", tmp_path / "bag", "--session", tmp_path / "session.yaml").status == 0
    )
    rows = csv.DictReader(io.StringIO(cba("export", tmp_path / "out").out))
    assert [float(row["lift"]) for row in rows] == list(range(6))
