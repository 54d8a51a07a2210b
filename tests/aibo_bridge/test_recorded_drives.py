"""A drive gives the lessons that its driver gave, however it was recorded."""

import csv
import io
import json
import math

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from aibo_bridge.test_bags import twist, write_bag
from aibo_bridge.test_skills import link
from cba_aibo_bridge.ros.driver import RosBase
from cba_aibo_bridge.ros.recording.files import _several_recordings
from cba_core import Action, Feature, Parameter, Task
from cba_core.storage.bags import Account, Bag
from support.command import cba

EPOCH = 1.7e9
SPEEDS = {"forward": (0.2, 0.0), "turn": (0.0, 1.0), "wait": (0.0, 0.0)}
APPROACHES = [round(1.52 - 0.05 * step, 2) for step in range(24)] * 4
DRIVE = [(front, "turn" if front < 0.5 else "forward") for front in APPROACHES]


def stamp(seconds):
    return Time(sec=int(seconds), nanosec=round(seconds % 1 * 1e9) % 10**9)


def recording(steps=DRIVE, delay=0.0, clock=lambda t: EPOCH + t, also=(), keys=False, frozen=()):
    """A step every 0.1 s. The laser is mounted backwards. `clock` is the robot's, and `delay` that of its scans."""
    messages = [(0.0, "/tf_static", TFMessage(transforms=[link("base_link", "laser", yaw=math.pi)]))]
    rng, last, ranges = np.random.default_rng(0), None, []
    for number, (front, action) in enumerate(steps):
        now, command = 10 + number / 10, twist(*SPEEDS[action])
        header = Header(stamp=stamp(clock(now)), frame_id="laser")
        ranges = ranges if number in frozen else [2 + rng.random(), 3.0, front, 3.0]
        scan = LaserScan(header=header, angle_increment=math.pi / 2, range_max=8.0, ranges=ranges)
        messages.append((now + delay, "/scan", scan))
        if "clock" in also:
            messages.append((now, "/clock", Clock(clock=header.stamp)))
        if "odom" in also:
            odometry = Odometry(header=header)
            odometry.twist.twist = twist(*SPEEDS[last or "wait"])
            messages.append((now + delay, "/odom", odometry))
        if "stamped" in also or "stamped here" in also:
            at = clock(now + 0.02) if "stamped" in also else EPOCH + now + 0.02
            command = TwistStamped(header=Header(stamp=stamp(at)), twist=command)
        if not keys or action != last:
            messages.append((now + 0.02, "/cmd_vel", command))
        last = action
    return sorted(((EPOCH + at, *rest) for at, *rest in messages), key=lambda message: message[0])


@pytest.fixture
def imported(tmp_path):
    def run(messages, *arguments, **options):
        moves = {action: {"linear": v, "angular": w, "seconds": 1} for action, (v, w) in SPEEDS.items()}
        session = {
            "body": "hardware",
            "driver": "base",
            "task": {"features": [{"name": "front", "high": 2}], "actions": list(SPEEDS)},
            "driver_options": {
                "features": {"front": {"scan": "scan", "from": -10, "to": 10}},
                "primitives": moves,
            }
            | options,
        }
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        bag = write_bag(folder / "bag", messages)
        (folder / "session.yaml").write_text(json.dumps(session))
        done = cba("import", folder / "out", bag, "--session", folder / "session.yaml", *arguments)
        rows = csv.DictReader(io.StringIO(cba("export", folder / "out").out))
        done.lessons = [(round(float(row["front"]), 2), row["action"]) for row in rows]
        return done

    return run


@pytest.mark.parametrize(
    "how",
    [
        {"delay": 0.8},
        {"delay": 3.0, "also": ["odom"]},
        {"clock": lambda t: EPOCH + t - 0.7, "also": ["odom"]},
        {"clock": lambda t: EPOCH + t - 2, "delay": 0.8, "also": ["stamped"]},
        {"clock": lambda t: EPOCH + t + 2, "also": ["stamped here"]},
        {"clock": lambda t: EPOCH + t - 3600},
        {"clock": lambda t: t / 2},
        {"clock": lambda t: t / 2, "delay": 0.8, "also": ["clock"]},
        {"keys": True},
        {"keys": True, "delay": 0.8, "also": ["odom"]},
    ],
)
def test_readings_and_commands_are_paired_by_when_they_were_true(imported, how):
    assert imported(recording(**how)).lessons == DRIVE


@pytest.mark.parametrize(("how", "offset"), [({"delay": 2}, 0), ({"clock": lambda t: EPOCH + t - 2}, 2)])
def test_a_lag_that_may_be_a_delay_or_a_clock_is_refused_until_that_is_said(imported, how, offset):
    refused = imported(recording(**how))
    assert (refused.status, "--clock-offset 2.00" in refused.err) == (2, True)
    assert imported(recording(**how), "--clock-offset", offset).lessons == DRIVE


def test_a_laser_that_the_bag_does_not_place_is_refused(imported):
    refused = imported(recording()[1:])
    assert (refused.status, "'laser_yaw'" in refused.err) == (2, True)
    assert imported(recording()[1:], laser_yaw=180).lessons == DRIVE


def test_idling_is_left_out_and_said_but_waiting_for_something_is_kept(imported):
    idle, door = [(1.52, "wait")] * 300, [(0.6, "wait")] * 30
    done = imported(recording([*idle, *DRIVE, *door, *DRIVE, *idle[:30], *DRIVE, *idle[:20]]))
    assert done.lessons == [*DRIVE, *door, *DRIVE, *DRIVE]
    assert "Left out 350 steps" in done.err
    assert "318 lessons: 252 forward, 36 turn, 30 wait" in done.err


def test_a_command_holds_no_longer_than_the_bases_time_out(imported):
    lessons = imported(recording(keys=True), cmd_vel_timeout=0.5).lessons
    assert [front for front, action in lessons[:24] if action == "forward"] == APPROACHES[:6]


def test_a_laser_that_hung_teaches_nothing_from_then_until_it_is_back(imported):
    done = imported(recording(frozen=range(10, 40)))
    assert (done.lessons, "has not changed" in done.err) == (DRIVE[:10] + DRIVE[40:], True)


def test_a_drive_keeps_its_true_speeds_where_an_action_has_values(tmp_path):
    sent = [
        (0.13, 0.0, 0.4),
        (0.2, -0.07, -0.9),
        (0.6, 0.0, 0.0),
        (math.nan, 0.0, 0.0),
        (0.0, 0.0, 1.5),
        (0.01, 0.1, 0.0),
    ]
    messages, commands = recording(DRIVE[: len(sent)]), iter(sent)
    for command in (message for _, topic, message in messages if topic == "/cmd_vel"):
        command.linear.x, command.linear.y, command.angular.z = next(commands)
    ranges = [Parameter("v", 0, 0.2), Parameter("side", -0.1, 0.1), Parameter("w", -1, 1)]
    task = Task([Feature("front", high=2)], [Action("drive", ranges), "spin"])
    drive = {"linear": "v", "sideways": "side", "angular": "w", "seconds": 1}
    options = {
        "features": {"front": {"scan": "scan", "from": -10, "to": 10}},
        "primitives": {"drive": drive, "spin": {"angular": 1.5, "seconds": 1}},
    }
    bag, account = Bag(write_bag(tmp_path / "bag", messages)), Account()
    assert [choice for _, choice in RosBase.read_bag(bag, task, "", options, account)] == [
        "drive(v=0.13, side=0, w=0.4)",
        "drive(v=0.2, side=-0.07, w=-0.9)",
        "spin",
        "drive(v=0.01, side=0.1, w=0)",
    ]
    assert account.counts["fitted_none"] == 2


@pytest.mark.parametrize(
    ("names", "several"),
    [
        ("lab_0.mcap lab_1.mcap", False),
        ("0_lab_2026_06_01-10_00_00.mcap 1_lab_2026_06_01-10_05_00.mcap", False),
        ("0_lab_2026_06_01-10_00_00.mcap 0_lab_2026_06_02-10_00_00.mcap", True),
        ("lab_0.mcap hall_0.mcap", True),
    ],
)
def test_the_files_of_one_recording_are_known_by_their_names(names, several):
    assert _several_recordings(names.split()) == several
