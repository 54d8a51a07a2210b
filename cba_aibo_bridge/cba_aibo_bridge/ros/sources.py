"""Where each feature of a ROS robot comes from. A new kind of source is one class here, listed in `_SOURCES`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from numbers import Real
from operator import itemgetter
from typing import Any, ClassVar

import numpy as np
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CompressedImage, Image, LaserScan

from cba_aibo_bridge.option_schemas import FLAG, NUMBER, POSITIVE, TEXT, record
from cba_aibo_bridge.ros.camera import picture_in
from cba_aibo_bridge.ros.feeds import Feed, Feeds
from cba_aibo_bridge.ros.interfaces import fields_of, interface
from cba_aibo_bridge.ros.odometry import ODOMETRY
from cba_core.config.yaml_file import check
from cba_core.errors import InputError, about, unknown
from cba_core.feature import Feature

PLACE: dict[str, Callable[[Any], float]] = {
    "distance": lambda at: math.hypot(*at),
    "bearing": lambda at: math.atan2(at[1], at[0]),
    **{axis: itemgetter(index) for index, axis in enumerate("xyz")},
}
_DEGREES = ("deg", "degrees", "°")
FIELD = record("topic", "type", "field", topic=TEXT, type=TEXT, field=TEXT)


class Source(ABC):
    """It asks `feeds` for the topics and frames that it needs. They see to freshness, live and in a recording."""

    key: ClassVar[str]  # that marks it in the session file
    schema: ClassVar[dict[str, Any]]
    origin: str  # the topic, for messages to people

    @abstractmethod
    def __init__(self, feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> None: ...

    @abstractmethod
    def read(self) -> Any:
        """The feature's value now, or None if there is none."""


class Sector(Source):
    key, schema = "scan", record("from", "to", scan=TEXT, to=NUMBER, **{"from": NUMBER})

    def __init__(self, feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> None:
        if feature.high is None:
            raise InputError(
                "the task must give this feature a 'high', which is its value with nothing in range"
            )
        self._farthest, self._bearings = feature.high, (options["from"], options["to"])
        self._laser, self.origin = feeds.laser(options["scan"]), feeds.topic(options["scan"], LaserScan).name

    def read(self) -> float | None:
        nearest = self._laser.nearest(*self._bearings)
        return None if nearest is None else min(nearest, self._farthest)


class Travel(Source):
    key, schema = "odometry", record("value", odometry=TEXT, value={"enum": list(ODOMETRY)})

    def __init__(self, feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> None:
        self._feed, self._value = feeds.topic(options["odometry"], Odometry), ODOMETRY[options["value"]]
        self.origin = self._feed.name
        if options["value"] in ("x", "y", "yaw"):
            self._feed.content = lambda message: [ODOMETRY[key](message) for key in ("x", "y", "yaw")]

    def read(self) -> float:
        return self._value(self._feed.message)


class Place(Source):
    key, schema = "tf", record("value", tf=TEXT, value={"enum": list(PLACE)}, max_age=POSITIVE)
    origin = "TF"

    def __init__(self, feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> None:
        self._locate = feeds.trees.watch(options["tf"], options.get("max_age", 1.0))
        self._value, self._unseen = PLACE[options["value"]], feature.unseen
        self._in_degrees = options["value"] == "bearing" and feature.unit in _DEGREES

    def read(self) -> float | None:
        if (at := self._locate()) is None:
            if self._unseen is None:
                raise InputError("the frame is not seen; give the feature an 'unseen' value")
            return self._unseen
        return math.degrees(self._value(at)) if self._in_degrees else float(self._value(at))


class Camera(Source):
    key = "image"
    schema = record(
        image=TEXT, compressed=FLAG, max_age=POSITIVE, bits={"type": "integer", "minimum": 8, "maximum": 16}
    )

    def __init__(self, feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> None:
        compressed = options.get("compressed", options["image"].endswith("/compressed"))
        self._feed = feeds.topic(
            options["image"], CompressedImage if compressed else Image, options.get("max_age")
        )
        self._feed.content = lambda message: bytes(message.data)
        self._bits, self.origin = options.get("bits"), self._feed.name
        self._converted: tuple[Any, Any] = (None, None)

    def read(self) -> Any:
        if self._converted[0] is not (message := self._feed.message):
            self._converted = message, picture_in(message, self._bits)
        return self._converted[1]


class Value(Source):
    key, schema = "topic", record(*FIELD["required"], **FIELD["properties"], max_age=POSITIVE)

    def __init__(self, feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> None:
        self._feature, self._field = feature, Field(options, lists=False)
        self._feed: Feed = feeds.topic(options["topic"], self._field.kind, options.get("max_age"))
        self.origin = self._feed.name

    def read(self) -> Any:
        """In REP 117, +Inf is nothing in range and -Inf is too near to measure."""
        feature, message = self._feature, self._feed.message
        value, ranging = self._field.read(message), hasattr(message, "max_range")
        if value == math.inf:
            farthest = feature.unseen, feature.high, message.max_range if ranging else None
            return next((float(x) for x in farthest if x is not None), None)
        if value == -math.inf:
            return max(feature.low or 0.0, 0.0) if ranging else feature.low
        return value


_SOURCES: tuple[type[Source], ...] = (Sector, Travel, Place, Camera, Value)


def make_source(feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> Source:
    source = next((source for source in _SOURCES if source.key in options), None)
    if source is None:
        raise InputError(f"expected one of the keys {', '.join(source.key for source in _SOURCES)}")
    check(options, source.schema)
    if feature.image != (source is Camera):
        raise InputError("a picture needs both 'image: TOPIC' here and 'image: true' in the task")
    return source(feature, options, feeds)


class Field:
    """A path into a message, such as `pose.position.x` or `data.0`. With `lists` it may end at a list."""

    def __init__(self, options: Mapping[str, Any], lists: bool) -> None:
        with about("type"):
            self.kind = interface(options["type"], "msg")
        self._path, self._lists = options["field"].split("."), lists
        try:
            with about("field"):
                follow(self.kind(), self._path)
            if self.read(self.kind()) is None:
                raise InputError(f"field: {options['field']!r} is not a number")
        except IndexError:
            pass  # an empty message says nothing about what its lists will hold

    def read(self, message: Any) -> Any:
        try:
            value = follow(message, self._path)
        except (IndexError, InputError):
            return None
        if isinstance(value, Real | np.bool_):
            return float(value)
        listed = self._lists and hasattr(value, "__len__") and not isinstance(value, str)
        return list(value) if listed else None


def follow(value: Any, path: list[str]) -> Any:
    for part in path:
        if part.isdecimal() and hasattr(value, "__getitem__"):
            value = value[int(part)]
        elif part in fields_of(value):
            value = getattr(value, part)
        else:
            raise InputError(unknown("field", part, fields_of(value)))
    return value
