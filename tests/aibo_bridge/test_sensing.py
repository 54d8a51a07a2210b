"""What a robot makes of its messages, on a clock that the test turns, and the same out of a bag."""

import math
import random
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest
import rclpy
from geometry_msgs.msg import Point, Pose, PoseArray
from nav_msgs.msg import Odometry
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan, Range
from std_msgs.msg import Float32, Float32MultiArray, Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from aibo_bridge.test_bags import image, twist, write_bag
from aibo_bridge.test_recorded_drives import EPOCH, stamp
from aibo_bridge.test_skills import link
from cba_aibo_bridge.driver import NoReading, Setup
from cba_aibo_bridge.ros.driver import RosBase
from cba_aibo_bridge.ros.laser import Laser
from cba_aibo_bridge.ros.live import STATIC, Live
from cba_aibo_bridge.ros.sensors import Sensors
from cba_core.errors import InputError
from cba_core.kinds.computed import Computed
from cba_core.storage.bags import Account, Bag
from cba_core.task import Task
from cba_core.task.feature import Feature
from cba_core.task.memory import Memory
from cba_core.task.moves import Speeds
from cba_experiments.rigs.processes import probe

PRIMITIVES = {"go": {"linear": 0.2, "seconds": 1}, "turn": {"angular": 1, "seconds": 1}}
SONAR = {"topic": "sonar", "type": "sensor_msgs/msg/Range", "field": "range"}
DOCK = {"tf": "dock", "value": "distance"}


class Robot:
    """A supplier of messages, for one feature."""

    def __init__(self, source, address="", declared=None, **options):
        self.time, self.topics = EPOCH, set()
        feature = Feature(
            "x", **({"image": True} if "image" in source else declared or {"high": 4, "unseen": 9})
        )
        setup = Setup("r", Task([feature], list(PRIMITIVES)), address=address)
        driver = RosBase(setup, features={"x": source}, primitives=PRIMITIVES, **options)
        self.resolve, self.published = driver.resolve, self.topics.__contains__
        self.now = self.ros_time = lambda: self.time
        self.sensors = Sensors(setup, driver.options, self)

    def after(self, topic, message, seconds=0.1):
        self.time += seconds
        self.topics.add(topic)
        self.sensors.hear(topic, message)
        try:
            return self.sensors.values()["x"]
        except NoReading as reason:
            return str(reason)


def dock(x, at=0.0, base="base_link"):
    stamped = link(base, "dock", x)
    stamped.header.stamp = stamp(at)
    return TFMessage(transforms=[stamped])


def scan(front, **header):
    ranges = [front, math.inf, math.inf, math.inf]
    return LaserScan(header=Header(**header), angle_increment=math.pi / 2, range_max=8.0, ranges=ranges)


@pytest.mark.parametrize(
    ("source", "make"),
    [
        ({"image": "eye"}, lambda shade: image(np.full((2, 2, 3), shade), "rgb8")),
        ({"scan": "eye", "from": -9, "to": 9}, lambda front: scan(float(front))),
    ],
)
def test_a_sensor_that_does_not_change_while_the_robot_moves_has_failed(source, make):
    robot = Robot(source)
    failed = lambda content: "has not changed" in str(robot.after("/eye", make(content)))  # noqa: E731
    assert not any(failed(1) for _ in range(50))
    robot.sensors.hear_command(Speeds(0.2, 0))
    assert [failed(1) for _ in range(12)][7::4] == [False, True]
    robot.sensors.hear_command(Speeds(0, 0))
    assert (failed(1), failed(2)) == (True, False)


def test_neither_open_space_nor_a_base_that_is_stuck_is_taken_for_a_failed_laser():
    robot = Robot({"scan": "scan", "from": -9, "to": 9})
    robot.sensors.hear_command(Speeds(0.2, 0))
    assert {robot.after("/scan", scan(math.inf)) for _ in range(30)} == {4}
    robot = Robot({"scan": "scan", "from": -9, "to": 9})
    robot.sensors.hear_command(Speeds(0.2, 0))
    assert {(robot.after("/odom", Odometry()), robot.after("/scan", scan(1.0)))[1] for _ in range(30)} == {1}


@pytest.mark.parametrize("angle", [math.nan, math.inf])
@pytest.mark.parametrize("field", ["angle_min", "angle_increment"])
@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_scan_whose_angles_are_not_finite_proves_nothing(field, angle):
    broken, laser = scan(1.0), Laser()
    setattr(broken, field, angle)
    laser.update(broken, np.eye(3))
    assert (laser.nearest(-180, 180), laser.is_proven(0, 360)) == (None, False)
    assert "empty scans" in Robot({"scan": "scan", "from": -9, "to": 9}).after("/scan", broken)


@pytest.mark.parametrize(("behind", "said"), [(2, "2 s in the past"), (EPOCH - 50, "set 'simulated'")])
def test_a_frame_by_another_clock_holds_the_robot_and_names_the_clocks(behind, said):
    robot = Robot(DOCK)
    assert all(said in robot.after("/tf", dock(0.5, robot.time - behind)) for _ in range(20))
    robot = Robot(DOCK, check_stamps=False)
    assert {robot.after("/tf", dock(0.5, robot.time - behind)) for _ in range(20)} == {0.5}


def test_a_clock_that_is_a_little_behind_never_hides_a_frame_either():
    robot = Robot(DOCK)
    robot.after("/tf", dock(0.5, robot.time - 0.8))
    assert "in the past" in robot.after("/odom", Odometry(), 0.2)


@pytest.mark.parametrize("checked", [True, False])
def test_a_transform_that_is_repeated_under_its_old_stamp_is_not_seen(checked):
    robot = Robot(DOCK, check_stamps=checked)
    seen = [robot.after("/tf", dock(0.5, EPOCH + 0.1)) for _ in range(30)]
    assert (set(seen[:9]), set(seen[12:])) == ({0.5}, {9})


def test_each_robot_has_one_tree():
    robot = Robot(DOCK, "tb1")
    robot.topics.add("/tb1/tf")
    assert "TF has no frame" in robot.after("/tf", dock(0.1))
    assert [robot.after("/tb1/tf", dock(2.0)), robot.after("/tf", dock(0.1))] == [2, 2]
    # In the common tree it goes by its prefix, and by plain names only if no other robot could have them.
    robot = Robot(DOCK, "tb1")
    assert [robot.after("/tf", dock(2.0, base="tb1/base_link")), robot.after("/tf", dock(0.1))] == [2, 9]
    robot = Robot(DOCK, "tb1")
    assert robot.after("/tf", dock(2.0)) == 2
    assert "set 'base_frame' or 'tf'" in robot.after("/odom", Odometry())
    robot = Robot(DOCK, "tb1", tf="/tf")
    assert (robot.after("/odom", Odometry()), robot.after("/tf", dock(2.0)))[1] == 2


@pytest.mark.parametrize(("declared", "far"), [({"high": 4}, 4), ({"unseen": -1}, -1), ({"unit": "m"}, 3)])
def test_a_range_may_be_infinite(declared, far):
    robot = Robot(SONAR, declared=declared)
    read = [robot.after("/sonar", Range(range=x, max_range=3.0)) for x in (math.inf, -math.inf, 1.5)]
    assert read == [far, 0, 1.5]


def flat(value):
    return [len(value), *(x for part in value for x in flat(part))] if isinstance(value, tuple) else [value]


def poses(*places, header):
    return PoseArray(header=header, poses=[Pose(position=Point(x=float(x), y=float(y))) for x, y in places])


def listed(*attributes, **options):
    return {"each": [one if isinstance(one, Feature) else Feature(one) for one in attributes], **options}


BALLS = {"topic": "balls", "type": "geometry_msgs/msg/PoseArray", "list": "poses", "position": "position"}


def test_objects_in_a_message_are_placed_from_the_base_and_the_nearest_are_kept():
    robot, header = (
        Robot(BALLS, declared=listed("x", Feature("bearing", unit="deg"), most=2)),
        Header(frame_id="eye"),
    )
    assert "TF does not place" in robot.after("/balls", poses((1, 0), header=header))
    robot.after("/tf_static", TFMessage(transforms=[link("base_link", "eye", 1.0, yaw=math.pi / 2)]))
    seen = robot.after("/balls", poses((0, -8), (1, 0), (0, -1), header=header))
    assert seen == [pytest.approx({"x": 1, "bearing": 45}), pytest.approx({"x": 2, "bearing": 0})]
    assert robot.after("/balls", poses(header=header)) == []
    assert "finite" in robot.after("/balls", poses((math.nan, 0), header=header))
    assert "its sensor is silent (no PoseArray on /balls)" in robot.after("/odom", Odometry(), 1)


def test_objects_may_have_words_or_be_rows_of_numbers():
    source = {"topic": "things", "type": "visualization_msgs/msg/MarkerArray", "list": "markers"}
    declared = listed("size", Feature("ns", categories=["cup", "ball"]))
    robot = Robot(source | {"each": {"size": "scale.x"}}, declared=declared)
    assert robot.after("/things", MarkerArray(markers=[Marker(ns="ball")])) == [{"size": 0, "ns": "ball"}]
    assert "'dog'" in robot.after("/things", MarkerArray(markers=[Marker(ns="dog")]))
    with pytest.raises(InputError, match=r"each\.size: .*'scael'"):
        Robot(source | {"each": {"size": "scael.x"}}, declared=declared)
    robot = Robot(
        source | {"type": "std_msgs/msg/Float32MultiArray", "list": "data"}, declared=listed("x", "y")
    )
    assert robot.after("/things", Float32MultiArray(data=[3.0, 4, 1, 2])) == [
        {"x": 1, "y": 2},
        {"x": 3, "y": 4},
    ]
    assert "no rows of 2" in robot.after("/things", Float32MultiArray(data=[3.0]))


def test_a_set_of_frames_lists_those_that_are_seen_now():
    robot = Robot(
        {"frames": "tag*"}, declared=listed("distance", Feature("frame", categories=["tag1", "tag2"]))
    )
    frames = [link("base_link", name, x) for name, x in (("tag1", 2.0), ("tag2", 1.0), ("dock", 0.5))]
    both = [{"distance": 1, "frame": "tag2"}, {"distance": 2, "frame": "tag1"}]
    assert robot.after("/tf", TFMessage(transforms=frames)) == both
    assert robot.after("/tf", TFMessage(transforms=frames[:1]), 2) == both[1:]


SOURCES = {
    "front": {"scan": "scan", "from": -10, "to": 10},
    "x": {"odometry": "odom", "value": "x"},
    "dock": DOCK,
    "sonar": SONAR | {"max_age": 0.9},
    "load": {"topic": "load", "type": "std_msgs/msg/Float32", "field": "data", "max_age": 60},
    "view": {"image": "eye"},
    "tags": {"frames": "do*"},
    "balls": BALLS,
}
TASK = Task(
    [
        *(Feature(name, high=4) for name in ("front", "x", "sonar", "load")),
        Feature("dock", unseen=9),
        Feature("view", image=True),
        *(Feature(name, each=[Feature("x"), Feature("y")], most=2) for name in ("tags", "balls")),
        Feature("did", compute=Computed("last_action")),
        Feature("nearing", compute=Computed("change", of="front")),
        Feature("lost", high=20, compute=Computed("since", of="dock")),
    ],
    list(PRIMITIVES),
)


def drive(rng, start):
    """Bursts of messages, each burst with its time and the command that follows. Sensors drop out for a while."""
    out, marker = Counter(), dock(1.0, start)
    for step in range(24):
        now = start + step * 0.625
        header, odometry = Header(stamp=stamp(now), frame_id="laser"), Odometry()
        odometry.header, odometry.pose.pose.position.x = header, step / 8
        out -= Counter(list(out))
        out += Counter({name: rng.randint(1, 3) for name in ("scan", "sonar", "eye") if rng.random() < 0.08})
        out += Counter({"marker": 4} if step and rng.random() < 0.15 else {})
        marker = marker if "marker" in out else dock(rng.random(), now)
        picture = image(np.full((4, 4, 3), step * 10), "rgb8", header=header)
        burst = {
            "scan": scan(1 + rng.random(), stamp=header.stamp, frame_id="laser"),
            "odom": odometry,
            "tf": marker,
            "sonar": Range(header=header, range=rng.choice([math.inf, rng.random()])),
            "load": Float32(data=rng.random()),
            "eye": picture,
            "balls": poses(*((rng.random(), rng.random()) for _ in range(rng.randrange(4))), header=header),
        }
        yield now, {name: burst[name] for name in burst if name not in out}, rng.choice(list(PRIMITIVES))


def live_states(ros, driver, bursts, mounting, rng):
    """Over DDS, each message a little late and in any order. ROS time is played too, so that nothing waits."""
    node, time, heard = rclpy.create_node("robot", context=ros.node.context), [0.0], []
    node.set_parameters([Parameter("use_sim_time", value=True)])
    ros.node.executor.add_node(node)
    live = Live(driver.resolve)
    live.now = lambda: time[0]
    sensors, memory = Sensors(driver.setup, driver.options, live), Memory(TASK)
    live.attach(node, sensors.topics, lambda *message: heard.append(sensors.hear(*message)))
    publishers = {name: node.create_publisher(kind, name, STATIC) for name, kind in sensors.topics.items()}

    def send(at, name, message):
        time[0], before = at, len(heard)
        node.get_clock().set_ros_time_override(rclpy.time.Time.from_msg(stamp(at)))
        ros.until(publishers[name].get_subscription_count)
        publishers[name].publish(message)
        ros.until(lambda: len(heard) > before)

    send(bursts[0][0], "/tf_static", mounting)
    for now, burst, action in bursts:
        for delay, name in sorted((rng.uniform(0, 0.2), name) for name in burst):
            send(now + delay, f"/{name}", burst[name])
        time[0] = now + 0.25
        sensors.hear_command(Speeds(*(PRIMITIVES[action].get(axis, 0) for axis in ("linear", "angular"))))
        with suppress(NoReading):
            reading = dict(
                zip((f.name for f in TASK.sensed), TASK.check_reading(sensors.values()), strict=True)
            )
            memory.hear(reading, time[0])
            yield memory.recall(TASK.assemble(reading)), action
            memory.began(action, reading)
    node.destroy_node()


@pytest.mark.parametrize("seed", range(6))
def test_the_same_messages_give_the_same_states_live_and_from_a_bag(domain, tmp_path, seed):
    rng, simulated, options = random.Random(seed), seed % 2, {"features": SOURCES, "primitives": PRIMITIVES}
    options |= {"patience": 0.25}
    bursts = list(drive(rng, 100.0 if simulated else EPOCH))
    mounting = TFMessage(transforms=[link("base_link", "laser")])
    with probe(domain) as ros:
        live = list(live_states(ros, RosBase(Setup("r", TASK), **options), bursts, mounting, rng))

    def recorded(at):
        return EPOCH + (at - 100) * 1.7 if simulated else at

    delays = {name: rng.choice([0, 0.8, 2.5]) for name in ("scan", "tf", "sonar", "eye")}
    messages = [(EPOCH + 1, "/tf_static", mounting)]
    messages += [
        (recorded(100 + n / 8), "/clock", Clock(clock=stamp(100 + n / 8))) for n in range(160 * simulated)
    ]
    for now, burst, action in bursts:
        for name, message in burst.items():
            late = delays[name] + rng.uniform(0, 0.7) if name in delays else 0
            messages.append((recorded(now + late), f"/{name}", message))
        speeds = (float(PRIMITIVES[action].get(axis, 0)) for axis in ("linear", "angular"))
        messages.append((recorded(now + 0.25), "/cmd_vel", twist(*speeds)))
    bag = Bag(write_bag(tmp_path / "bag", sorted(messages, key=lambda message: message[0])))
    replayed = list(RosBase.read_bag(bag, TASK, "", options, Account()))
    assert 5 < len(live) < len(bursts)
    assert list(map(flat, replayed)) == [pytest.approx(flat(lesson), abs=1e-4) for lesson in live]
