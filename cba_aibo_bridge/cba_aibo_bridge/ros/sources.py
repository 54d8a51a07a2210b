"""Where each feature of a ROS robot comes from. A new kind of source is one class here, listed in `_SOURCES`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from numbers import Real
from operator import itemgetter
from typing import Any, ClassVar

from nav_msgs.msg import Odometry
from sensor_msgs.msg import CompressedImage, Image, LaserScan

from cba_aibo_bridge.option_schemas import FLAG, NUMBER, POSITIVE, TEXT, record, table
from cba_aibo_bridge.ros.camera import picture_in
from cba_aibo_bridge.ros.feeds import Feed, Feeds
from cba_aibo_bridge.ros.fields import FIELD, Field, follow
from cba_aibo_bridge.ros.interfaces import example, fields_of
from cba_aibo_bridge.ros.odometry import ODOMETRY
from cba_core.config.yaml_file import check
from cba_core.errors import InputError, about, unknown
from cba_core.kinds.objects import Objects
from cba_core.kinds.units import unit_named
from cba_core.task.feature import Feature

PLACE: dict[str, Callable[[Any], float]] = {
    "distance": lambda at: math.hypot(*at),
    "bearing": lambda at: math.atan2(at[1], at[0]),
    **{axis: itemgetter(index) for index, axis in enumerate("xyz")},
}
_STANDARD_PACKAGES = ("sensor_msgs/", "geometry_msgs/", "nav_msgs/", "control_msgs/", "trajectory_msgs/")
_DEGREES = ("deg", "degrees", "°")


class Source(ABC):
    """It asks `feeds` for the topics and frames that it needs. They see to freshness, live and in a recording."""

    key: ClassVar[str]  # that marks it in the session file
    schema: ClassVar[dict[str, Any]]
    gives: ClassVar[str] = "number"  # or a picture, or a list
    origin: str  # the topic, for messages to people

    @abstractmethod
    def __init__(self, feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> None: ...

    @abstractmethod
    def read(self) -> Any:
        """The feature's value now, or None if there is none."""

    def advice(self) -> str:
        """Return a warning for `cba doctor`, or nothing."""
        return ""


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
        if places := list(self._seen().values()):
            return _measure(self._value, self._feature, min(places, key=PLACE["distance"]))
        if self._feature.unseen is None:
            raise InputError("the frame is not seen; give the feature an 'unseen' value")
        return self._feature.unseen


def _measure(value: str, feature: Feature, at: Any) -> float:
    in_degrees = value == "bearing" and feature.unit in _DEGREES
    return math.degrees(PLACE[value](at)) if in_degrees else float(PLACE[value](at))


class FrameSet(Source):
    key, gives, origin = "frames", "list", "TF"
    schema = record(frames={"type": ["string", "array"], "items": TEXT, "minItems": 1}, max_age=POSITIVE)

    def __init__(self, feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> None:
        patterns = [options["frames"]] if isinstance(options["frames"], str) else options["frames"]
        self._watches = [feeds.trees.watch(pattern, options.get("max_age", 1.0)) for pattern in patterns]
        self._feature, self._each = feature, feature.each or ()
        for one in self._each:
            if one.name not in PLACE and not (one.name == "frame" and one.categories):
                raise InputError(
                    f"{one.name!r}: a frame has only {', '.join(PLACE)}, and the category 'frame'"
                )

    def read(self) -> Any:
        seen = {name: at for watch in self._watches for name, at in watch().items()}
        rows = (
            [name if one.name == "frame" else _measure(one.name, one, at) for one in self._each]
            for name, at in seen.items()
        )
        return _nearest(self._feature, rows)


class Array(Source):
    """A list of messages, or of numbers that are taken a row at a time."""

    key, gives = "list", "list"
    schema = record(
        "topic", "type", topic=TEXT, type=TEXT, list=TEXT, each=table(TEXT), position=TEXT, max_age=POSITIVE
    )

    def __init__(self, feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> None:
        self._list = Field({**options, "field": options["list"]}, lists=True)
        self._feed = feeds.topic(options["topic"], self._list.kind, options.get("max_age"))
        self._feature, self._trees, self.origin = feature, feeds.trees, self._feed.name
        self._each, self._position = feature.each or (), options.get("position")
        given, names = options.get("each", {}), [one.name for one in self._each]
        if strangers := [name for name in given if name not in names]:
            raise InputError(f"each: {unknown('attribute', strangers[0], names)}")
        placed = PLACE.keys() - given.keys() if self._position is not None else set()
        self._paths = {name: given.get(name, name).split(".") for name in names if name not in placed}
        feeds.trees.places |= bool(placed)
        if not isinstance(items := self._list.read(example(self._list.kind)), list):
            raise InputError(f"list: {options['list']!r} is not a list")
        with suppress(IndexError):  # an example's lists of numbers are empty
            for item in filter(fields_of, items):
                self._point(item)
                for name, path in self._paths.items():
                    with about(f"each.{name}"):
                        if not isinstance(follow(item, path), Real | str):
                            raise InputError(f"{'.'.join(path)!r} is no number or word")

    def _point(self, item: Any) -> list[float]:
        with about("position"):
            path = self._position.split(".") if self._position else []
            return [follow(item, [*path, axis]) for axis in "xyz"] if self._position is not None else []

    def read(self) -> Any:
        message, width = self._feed.message, len(self._each)
        if (items := self._list.read(message)) is None:
            return None
        if all(map(fields_of, items)):
            return _nearest(self._feature, (self._row(item, message) for item in items))
        if len(items) % width:
            raise InputError(f"its {len(items)} values make no rows of {width}")
        return _nearest(self._feature, (items[at : at + width] for at in range(0, len(items), width)))

    def _row(self, item: Any, message: Any) -> list[Any]:
        frames = (getattr(getattr(one, "header", None), "frame_id", "") for one in (item, message))
        placed = len(self._paths) < len(self._each)
        at = self._trees.place(next(filter(None, frames), ""), self._point(item)) if placed else None
        try:
            return [
                follow(item, self._paths[one.name])
                if one.name in self._paths
                else _measure(one.name, one, at)
                for one in self._each
            ]
        except IndexError:
            raise InputError("an object lacks one of its values") from None


def _nearest(feature: Feature, rows: Iterable[Any]) -> Any:
    """Return the nearest objects, as many as the feature holds."""
    kind = feature.kind
    assert isinstance(kind, Objects)
    return kind.decode(kind.nearest_first(kind.check([row])[0] for row in rows)[: kind.most])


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


def make_source(feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> Source:
    source = next((source for source in _SOURCES if source.key in options), None)
    if source is None:
        raise InputError(f"expected one of the keys {', '.join(source.key for source in _SOURCES)}")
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
        if unit and unit.size != 1 and not (is_bearing and one.unit in _DEGREES):
            raise InputError(
                f"ROS gives this in metres, radians and seconds, but {one.name!r} is declared in {one.unit}. "
                "Declare it in those units; the screen shows radians as degrees"
            )
