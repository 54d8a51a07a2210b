"""The `driver_options` of a ROS robot: their schema and their defaults."""

from typing import Any

from cba_aibo_bridge.driver import LONGEST_PRIMITIVE
from cba_aibo_bridge.option_schemas import FLAG, NUMBER, POSITIVE, SPEED, TEXT, record, table
from cba_aibo_bridge.ros.fields import FIELD
from cba_aibo_bridge.ros.motors import PERIOD
from cba_core.task.moves import Speeds

DEFAULTS: dict[str, Any] = {
    "cmd_vel": "cmd_vel",
    "stamped": False,
    "acceleration": 1.0,
    "angular_acceleration": 5.0,
    "settle": 0.1,
    "odometry": "odom",
    "zero_is_far": False,
    "rep_117": False,
    "check_stamps": True,
    "battery": "battery_state",
    "patience": 0.45,  # outlasts one lost scan at 5 Hz
    "guard": {},
}
GUARD: dict[str, Any] = {"scan": "scan", "distance": 0.2, "angle": 70}
SPEEDS = record(
    "seconds",
    **dict.fromkeys(Speeds._fields, SPEED),
    whole=FLAG,
    seconds=POSITIVE | {"maximum": LONGEST_PRIMITIVE},
)
OPTIONS = record(
    "primitives",
    "features",
    primitives=table({"type": "object"}),
    features=table({"type": "object"}),
    guard=record(scan=TEXT, distance=POSITIVE, angle=POSITIVE | {"maximum": 180})
    | {"type": ["object", "boolean"]},
    bumper=FIELD,
    settle=NUMBER | {"minimum": 0, "maximum": 5},
    laser_yaw=NUMBER,
    cmd_vel_timeout=NUMBER | {"minimum": 2 * PERIOD},
    **dict.fromkeys(("cmd_vel", "odometry", "battery", "base_frame", "frame", "tf"), TEXT),
    **dict.fromkeys(("stamped", "zero_is_far", "rep_117", "check_stamps"), FLAG),
    **dict.fromkeys(
        ("max_linear", "max_angular", "max_sideways", "acceleration", "angular_acceleration", "patience"),
        POSITIVE,
    ),
)
