"""A session on a lab's network settings, and a session file from a running robot. All of it stays on loopback."""

import socket
from contextlib import ExitStack, contextmanager, suppress

import pytest
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.action import ActionServer
from sensor_msgs.msg import Image, LaserScan
from std_msgs.msg import Bool, Header
from tf2_msgs.msg import TFMessage

from aibo_bridge.test_skills import link
from cba_aibo_bridge.ros.live import STATIC
from cba_bringup.interface_packages import find_packages, in_order
from cba_core.config.session_file import load_session
from cba_core.errors import InputError
from cba_core.nodes import distribution
from cba_core.nodes.network import confine, inherited_environment, ros_environment
from cba_experiments.rigs.processes import CBA, awaits_release, probe, started
from cba_msgs import msg, srv
from cba_msgs.action import Skill
from support.command import cba


@pytest.fixture
def silent_server():
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.setblocking(False)
        yield server, f"127.0.0.1:{server.getsockname()[1]}"


@contextmanager
def crowded(domain, processes):
    """Takes the ports that so many other ROS processes would."""
    with ExitStack() as ports:
        for index in range(2 * processes):
            with suppress(OSError):
                ports.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(
                    ("127.0.0.1", 7410 + 250 * domain + index)
                )
        yield


def test_a_computer_with_no_room_for_a_session_says_so(domain, monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(domain))
    with crowded(domain, 95):
        done = cba("run", "sorting")
    assert done.status and f"95 ROS processes are running in domain {domain}" in done.err


def test_a_local_session_works_whatever_the_shell_has_set_and_in_a_crowd(domain, tmp_path, silent_server):
    server, address = silent_server
    (tmp_path / "lab.xml").write_text("<profiles><broken")
    shell = [f"ROS_DISCOVERY_SERVER={address}", "ROS_SUPER_CLIENT=True", "RMW_IMPLEMENTATION=rmw_zenoh_cpp"]
    shell += [f"FAST{name}_DEFAULT_PROFILES_FILE={tmp_path}/lab.xml" for name in ("RTPS", "DDS")]
    command = "env", *shell, CBA, "run", "sorting", "--teacher", "none", "--out", tmp_path / "out"
    # The probe is an ordinary ROS process, which looks at only 32 others.
    with crowded(domain, 85), started(domain, *command), probe(domain) as ros:
        ros.newest(msg.Queue, "teacher/queue", lambda queue: queue.items)
    with pytest.raises(BlockingIOError):
        server.recv(1)


def test_a_networked_session_keeps_the_labs_settings(monkeypatch):
    monkeypatch.setenv("ROS_DISCOVERY_SERVER", "127.0.0.1:11811")
    monkeypatch.setenv("RMW_IMPLEMENTATION", "")
    own = ros_environment("localhost", ["lab-pc"])
    assert "ROS_DISCOVERY_SERVER" not in own
    assert (own["ROS_AUTOMATIC_DISCOVERY_RANGE"], own["ROS_SUPER_CLIENT"]) == ("SUBNET", "True")
    assert "ROS_DISCOVERY_SERVER" not in inherited_environment({"ROS_DISCOVERY_SERVER": "127.0.0.1:11811"})


def test_what_a_middleware_cannot_do_is_refused(monkeypatch):
    monkeypatch.setattr(distribution, "rclpy_version", lambda: (3, 3, 15))
    with pytest.raises(InputError, match="Humble has no static peers"):
        ros_environment("localhost", ["lab-pc"])
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_zenoh_cpp")
    done = cba("run", "turtlebot4", "--body", "hardware")
    assert (done.status, "cannot be kept to this computer" in done.err) == (2, True)


def test_a_socket_that_is_bound_to_every_address_is_tied_to_loopback():
    with socket.socket(type=socket.SOCK_DGRAM) as wide:
        wide.bind(("", 0))
        confine()
        assert wide.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16) == b"lo\0"


def test_a_running_base_gets_a_session_that_asks_its_first_question(domain, tmp_path):
    commands = []
    with probe(domain, "/tb1") as ros:
        node = ros.node
        node.declare_parameter("cmd_vel_timeout", 0.5)
        node.create_subscription(TwistStamped, "cmd_vel", commands.append, 1)
        mounting = TFMessage(transforms=[link("base_link", "laser", yaw=1.5708)])
        node.create_publisher(TFMessage, "tf_static", STATIC).publish(mounting)
        for kind, topic in ((Odometry, "wheels/odom"), (Bool, "bumper"), (Image, "eye/image_raw")):
            node.create_publisher(kind, topic, 1)
        ActionServer(node, Skill, "dock", commands.append)
        scans = node.create_publisher(LaserScan, "scan", 1)

        def scan():
            # Its half circle is turned to the left and behind, so it sees nothing on the right.
            header = Header(stamp=node.get_clock().now().to_msg(), frame_id="laser")
            shape = {"angle_min": -2.2, "angle_increment": 0.035, "range_max": 8.0}
            scans.publish(LaserScan(header=header, ranges=[1.0] * 90, **shape))

        node.create_timer(0.1, scan)
        init = CBA, "init", tmp_path, "--robot", "tb1", "--network", "localhost"
        with started(domain, *init) as process:
            ros.until(lambda: process.poll() is not None)
        assert (process.returncode, commands, [f.name for f in tmp_path.iterdir()]) == (
            0,
            [],
            ["session.yaml"],
        )
        text, options = (
            (tmp_path / "session.yaml").read_text(),
            load_session(tmp_path / "session.yaml").robots[0].driver_options,
        )
        assert [options[key] for key in ("stamped", "cmd_vel_timeout", "odometry")] == [
            True,
            0.5,
            "wheels/odom",
        ]
        assert (list(options["features"]), options["bumper"]["field"]) == (["front", "left"], "data")
        assert all(found in text for found in ("eye/image_raw", "cba_msgs/action/Skill", "base_link, laser"))

        with started(domain, CBA, "run", tmp_path / "session.yaml", "--teacher", "none", cwd=tmp_path):
            ros.newest(msg.Observation, "/cba/robot1/observation", awaits_release)
            ros.call(srv.Command, "/cba/teacher/release")
            queue = ros.newest(msg.Queue, "/cba/teacher/queue", lambda queue: queue.items)
    assert list(queue.items[0].request.state) == [1.0, 1.0]
    assert not any(command.twist.linear.x or command.twist.angular.z for command in commands)


def test_interface_packages_are_built_after_those_that_they_need(tmp_path):
    def package(name, definition):
        (tmp_path / name / "msg").mkdir(parents=True)
        (tmp_path / name / "package.xml").write_text(f"<package><name>{name}</name></package>")
        (tmp_path / name / "msg" / "Thing.msg").write_text(definition)

    package(
        "arm_msgs", "# see other_msgs/Thing\nhand_msgs/Thing[] hands\ntrajectory_msgs/JointTrajectory path"
    )
    with pytest.raises(InputError, match="arm_msgs needs hand_msgs;"):
        in_order(find_packages(tmp_path), [])
    package("hand_msgs", "bool closed")
    package("unwanted_msgs", "absent_msgs/Thing thing")
    assert [one.name for one in in_order(find_packages(tmp_path), ["arm_msgs"])] == ["hand_msgs", "arm_msgs"]
