"""Where each feature of a ROS base comes from: a laser sector, odometry, a TF frame, a camera, or any field."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from operator import itemgetter
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.exceptions import InvalidTopicNameException
from rclpy.validate_full_topic_name import validate_full_topic_name
from sensor_msgs.msg import CompressedImage, Image, LaserScan

from cba_aibo_bridge.option_schemas import FLAG, NUMBER, POSITIVE, TEXT, record
from cba_aibo_bridge.ros.camera import picture_in
from cba_aibo_bridge.ros.interfaces import interface
from cba_aibo_bridge.ros.laser import Laser
from cba_core.config.yaml_file import check
from cba_core.errors import InputError, about, unknown
from cba_core.feature import Feature


def _yaw(odometry: Any) -> float:
    q = odometry.pose.pose.orientation
    return math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y * q.y + q.z * q.z))


ODOMETRY: dict[str, Callable[[Any], float]] = {
    "x": lambda odometry: odometry.pose.pose.position.x,
    "y": lambda odometry: odometry.pose.pose.position.y,
    "yaw": _yaw,
    "speed": lambda odometry: odometry.twist.twist.linear.x,
    "turn_rate": lambda odometry: odometry.twist.twist.angular.z,
}
PLACE: dict[str, Callable[[Any], float]] = {
    "distance": lambda at: math.hypot(*at),
    "bearing": lambda at: math.atan2(at[1], at[0]),
    **{axis: itemgetter(index) for index, axis in enumerate("xyz")},
}
_DEGREES = ("deg", "degrees", "°")
FIELD = record("topic", "type", "field", topic=TEXT, type=TEXT, field=TEXT)
_SCHEMAS = {
    "scan": record("from", "to", scan=TEXT, to=NUMBER, **{"from": NUMBER}),
    "odometry": record("value", odometry=TEXT, value={"enum": list(ODOMETRY)}),
    "tf": record("value", tf=TEXT, value={"enum": list(PLACE)}, max_age=POSITIVE),
    "image": record(image=TEXT, compressed=FLAG, max_age=POSITIVE),
    "topic": record(*FIELD["required"], **FIELD["properties"], max_age=POSITIVE),
}


@dataclass(frozen=True)
class Source:
    topic: str  # empty for TF
    kind: type
    read: Callable[[Any], Any]  # gives None when the message holds no value
    max_age: float | None = None  # for a slow topic, which is not waited for


def check_topic(name: str) -> str:
    try:
        # As a full name it can hold no ~ or {}, which would mean the bridge's own node.
        validate_full_topic_name(name if name.startswith("/") else f"/{name}")
    except (InvalidTopicNameException, ValueError):
        raise InputError(f"{name!r} is not a ROS name, such as 'scan' or '/tb1/scan'") from None
    return name


def feature_source(
    feature: Feature,
    options: Mapping[str, Any],
    lasers: dict[str, Laser],
    locate: Callable[[str, float], Any],
) -> Source:
    kind = next((kind for kind in _SCHEMAS if kind in options), None)
    if kind is None:
        raise InputError(f"expected one of the keys {', '.join(_SCHEMAS)}")
    check(options, _SCHEMAS[kind])
    if feature.image != (kind == "image"):
        raise InputError("a picture needs both 'image: TOPIC' here and 'image: true' in the task")
    if kind == "image":
        compressed = options.get("compressed", options["image"].endswith("/compressed"))
        topic = check_topic(options["image"])
        return Source(topic, CompressedImage if compressed else Image, picture_in, options.get("max_age"))
    if kind == "topic":
        return field_source(options, lists=False)
    if kind == "tf":

        def place(_: Any) -> float | None:
            at = locate(options["tf"], options.get("max_age", 1.0))
            if at is None:
                return feature.unseen
            value = float(PLACE[options["value"]](at))
            return (
                math.degrees(value) if options["value"] == "bearing" and feature.unit in _DEGREES else value
            )

        return Source("", object, place)
    if kind == "odometry":
        return Source(check_topic(options["odometry"]), Odometry, ODOMETRY[options["value"]])
    if (farthest := feature.high) is None:
        raise InputError("the task must give this feature a 'high', which is its value with nothing in range")

    laser = lasers.setdefault(options["scan"], Laser())

    def read(_: Any) -> float | None:
        nearest = laser.nearest(options["from"], options["to"])
        return None if nearest is None else min(nearest, farthest)

    return Source(check_topic(options["scan"]), LaserScan, read)


def field_source(options: Mapping[str, Any], lists: bool) -> Source:
    """A path such as `pose.position.x` or `data.0`. With `lists` it may end at a list."""
    with about("type"):
        kind = interface(options["type"], "msg")
    path = options["field"].split(".")

    def read(message: Any) -> Any:
        try:
            value = _follow(message, path)
        except (IndexError, InputError):
            return None
        if isinstance(value, Real | np.bool_):
            return float(value)
        return list(value) if lists and hasattr(value, "__len__") and not isinstance(value, str) else None

    try:
        with about("field"):
            _follow(kind(), path)
        if read(kind()) is None:
            raise InputError(f"field: {options['field']!r} is not a number")
    except IndexError:
        pass  # an empty message says nothing about what its lists will hold
    return Source(check_topic(options["topic"]), kind, read, options.get("max_age"))


def _follow(value: Any, path: list[str]) -> Any:
    for part in path:
        # A message out of a bag is a dataclass.
        fields = getattr(value, "get_fields_and_field_types", dict)() or getattr(
            value, "__dataclass_fields__", {}
        )
        if part.isdecimal() and hasattr(value, "__getitem__"):
            value = value[int(part)]
        elif part in fields:
            value = getattr(value, part)
        else:
            raise InputError(unknown("field", part, fields))
    return value
