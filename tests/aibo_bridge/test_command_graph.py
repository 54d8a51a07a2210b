"""Which topic of a base gets our commands, when other nodes stand before its wheels."""

from contextlib import contextmanager

import pytest
from geometry_msgs.msg import Twist
from rclpy.node import Node
from rclpy.parameter import Parameter

from cba_aibo_bridge.fleet import make_drivers
from cba_aibo_bridge.ros.command_graph import CommandGraph
from cba_aibo_bridge.ros.survey import Found, Survey
from cba_bringup.robot_session import robot_session
from cba_core.config.session_file import load_session
from cba_experiments.rigs.processes import probe

MUX = {"a": ("in_a", 100), "b": ("in_b", 10), "off": ("in_c", 0)}
PRIORITIES = {f"topics.{name}.topic": topic for name, (topic, _) in MUX.items()}
PRIORITIES |= {f"topics.{name}.priority": priority for name, (_, priority) in MUX.items()}
BASE = ("base", ["cmd_vel"], "wheel_speeds", {"cmd_vel_timeout": 0.5})
SMOOTHER = ("velocity_smoother", ["cmd_vel_nav"], "cmd_vel_smoothed", {})


def monitor(output):
    return "collision_monitor", ["cmd_vel_smoothed"], output, {"cmd_vel_in_topic": "cmd_vel_smoothed"}


@contextmanager
def robot(domain, *parts):
    """Each part is a node's name, inputs, output and parameters."""
    with probe(domain, "/tb1") as ros:
        survey = Survey(ros.node, "tb1")
        nodes = []
        for name, inputs, output, parameters in parts:
            overrides = [Parameter(key, value=value) for key, value in parameters.items()]
            node = Node(
                name,
                namespace="/tb1",
                context=ros.node.context,
                parameter_overrides=overrides,
                automatically_declare_parameters_from_overrides=True,
            )
            for topic in inputs:
                node.create_subscription(Twist, topic, print, 1)
            node.create_publisher(Twist, output, 1)
            ros.node.executor.add_node(node)
            nodes.append(node)
        yield ros.node, survey
        for node in nodes:
            node.destroy_node()


@pytest.mark.parametrize(
    ("relays", "topic", "timeout"),
    [
        ([], "cmd_vel", 0.5),
        ([("twist_mux", ["in_a", "in_b", "in_c"], "cmd_vel", PRIORITIES)], "in_b", 0.5),
        ([("mux", ["cmd_vel_joy", "teleop/cmd_vel", "wanted_speed"], "cmd_vel", {})], "wanted_speed", None),
        ([monitor("cmd_vel")], "cmd_vel_smoothed", 0.5),
        ([SMOOTHER, monitor("cmd_vel")], "cmd_vel_nav", None),
        ([SMOOTHER, monitor("in_b"), ("mux", ["in_a", "in_b"], "cmd_vel", PRIORITIES)], "cmd_vel_nav", None),
    ],
)
def test_commands_go_in_before_every_relay(domain, relays, topic, timeout):
    with robot(domain, BASE, *relays) as (_, survey):
        found = Found()
        survey.find_base(found)
    assert (next(iter(found.cmd_vels)), found.timeout) == (topic, timeout)
    assert found.relays == [f"/tb1/{name}" for name, *_ in relays]
    assert ("The wheels hear cmd_vel," in " ".join(found.why_this_input)) == bool(relays)


def test_a_controller_that_reads_the_bases_speed_is_no_relay(domain):
    with robot(domain, BASE, ("follower", ["wheel_speeds"], "cmd_vel", {})) as (node, _):
        assert CommandGraph(node).route("/tb1/cmd_vel").topic == "/tb1/cmd_vel"


def test_a_session_that_names_a_relays_output_is_told_an_input(domain):
    with robot(domain, BASE, SMOOTHER, monitor("cmd_vel")) as (node, _):
        graph = CommandGraph(node)
    assert "/tb1/collision_monitor" in graph.bypass_warning("/tb1/cmd_vel")
    assert graph.bypass_warning("/tb1/cmd_vel").endswith("such as /tb1/cmd_vel_nav")
    assert graph.bypass_warning("/tb1/cmd_vel_nav") == ""


@pytest.mark.parametrize(
    ("parameters", "has", "lacks"),
    [
        ({"front_left_wheel_command_joint_name": "fl"}, "slide_left", "back_left"),
        ({"steering_joints_names": ["left", "right"]}, "back_left", "turn_left"),
        ({}, "turn_left", "slide_left"),
    ],
)
def test_a_controller_s_wheels_decide_which_steps_are_written(domain, tmp_path, parameters, has, lacks):
    controller = "controller", ["controller/reference"], "speeds", parameters | {"reference_timeout": 0.5}
    with robot(domain, controller) as (_, survey):
        found = Found(lasers={"scan": {"placed": True, "bearings": [0]}})
        survey.find_base(found)
    (file := tmp_path / "session.yaml").write_text(robot_session(["/tb1"], "localhost", found))
    [driver] = make_drivers(load_session(file)).values()
    assert (driver.target, driver.options["cmd_vel_timeout"]) == ("/tb1/controller/reference", 0.5)
    assert has in driver.setup.task.actions and lacks not in driver.setup.task.actions
