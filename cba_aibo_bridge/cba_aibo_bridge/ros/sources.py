"""Where each feature of a ROS robot comes from. A new kind of source is one class, listed in `_SOURCES`."""

import math
from collections.abc import Mapping
from typing import Any

from nav_msgs.msg import Odometry
from sensor_msgs.msg import CompressedImage, Image, LaserScan

from cba_aibo_bridge.option_schemas import FLAG, NUMBER, POSITIVE, TEXT, record
from cba_aibo_bridge.ros.camera import picture_in
from cba_aibo_bridge.ros.feeds import Feed, Feeds
from cba_aibo_bridge.ros.fields import FIELD, Field
from cba_aibo_bridge.ros.list_sources import Array, FrameSet
from cba_aibo_bridge.ros.odometry import ODOMETRY
from cba_aibo_bridge.ros.point_sources import FramePoint, MessagePoint, NumbersPoint
from cba_aibo_bridge.ros.source import DEGREES, PLACE, Source, measure
from cba_core.config.yaml_file import check
from cba_core.errors import InputError
from cba_core.kinds.units import unit_named
from cba_core.task.feature import Feature

_STANDARD_PACKAGES = ("sensor_msgs/", "geometry_msgs/", "nav_msgs/", "control_msgs/", "trajectory_msgs/")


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
        self._seen = feeds.trees.watch(options["tf"], options.get("max_age", 1.0))
        self._feature, self._value = feature, options["value"]

    def read(self) -> float | None:
        if places := [pose.at for pose in self._seen().values()]:
            return measure(self._value, self._feature, min(places, key=PLACE["distance"]))
        if self._feature.unseen is None:
            raise InputError("the frame is not seen; give the feature an 'unseen' value")
        return self._feature.unseen


class Camera(Source):
    key, gives = "image", "picture"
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
        self._path: str = options["field"]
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
        return None if value is None or math.isnan(value) else value

    def advice(self) -> str:
        joints = list(self._feed.message.name) if self._feed.joints and self._feed.message else []
        quantity, _, place = self._path.partition(".")
        if place in joints or not place.isdecimal() or int(place) >= len(joints):
            return ""
        return (
            f"{self._path} may be another joint after a restart, since {self.origin} has no fixed order; "
            f"write {quantity}.{joints[int(place)]}"
        )


_SOURCES: tuple[type[Source], ...] = (Sector, Travel, Place, FrameSet, Array, Camera, Value)
_POINT_SOURCES: tuple[type[Source], ...] = (FramePoint, NumbersPoint, MessagePoint)


def make_source(feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> Source:
    sources = _POINT_SOURCES if feature.point else _SOURCES
    source = next((source for source in sources if source.key in options), None)
    if source is None:
        raise InputError(f"expected one of the keys {', '.join(source.key for source in sources)}")
    check(options, source.schema)
    if "picture" in (kinds := {feature.kind_name, source.gives}) and len(kinds) > 1:
        raise InputError("a picture needs both 'image: TOPIC' here and 'image: true' in the task")
    if "list" in kinds and len(kinds) > 1:
        raise InputError("a list of objects needs both 'list' or 'frames' here and 'each' in the task")
    _check_units(feature, options)
    return source(feature, options, feeds)


def _check_units(feature: Feature, options: Mapping[str, Any]) -> None:
    """ROS's own messages hold metres and radians (REP 103), which a feature in another unit would mislabel."""
    kind = str(options.get("type", ""))
    if kind and not (kind.startswith(_STANDARD_PACKAGES) and not kind.endswith(("NavSatFix", "Joy"))):
        return
    for one in feature.each or [feature]:
        unit, is_bearing = (
            unit_named(one.unit),
            "bearing" in (options.get("value"), feature.each and one.name),
        )
        if unit and unit.size != 1 and not (is_bearing and one.unit in DEGREES):
            raise InputError(
                f"ROS gives this in metres, radians and seconds, but {one.name!r} is declared in {one.unit}. "
                "Declare it in those units; the screen shows radians as degrees"
            )
