"""Sources of points, which are all given in the session's fixed frame."""

from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, cast

import numpy as np

from cba_aibo_bridge.option_schemas import POSITIVE, TEXT, record
from cba_aibo_bridge.ros.feeds import Feeds
from cba_aibo_bridge.ros.fields import Field, follow
from cba_aibo_bridge.ros.headers import along, seen_in
from cba_aibo_bridge.ros.interfaces import example, interface
from cba_aibo_bridge.ros.poses import Pose
from cba_aibo_bridge.ros.source import Source
from cba_core.errors import InputError, about
from cba_core.kinds.point import Point
from cba_core.task.feature import Feature


class PointSource(Source):
    gives = "point"

    def __init__(self, feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> None:
        feeds.trees.need_fixed()
        self._kind = cast(Point, feature.kind)
        self._trees = feeds.trees

    @abstractmethod
    def _pose(self) -> Pose | None: ...

    def read(self) -> tuple[float, ...] | None:
        value = (pose := self._pose()) and pose.value(self._kind.size, self._kind.orientation)
        return value if value and np.isfinite(value).all() else None


class FramePoint(PointSource):
    key, origin = "tf", "TF"
    schema = record(tf=TEXT, max_age=POSITIVE)

    def __init__(self, feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> None:
        super().__init__(feature, options, feeds)
        self._name = options["tf"]
        self._seen = feeds.trees.watch(self._name, options.get("max_age", 1.0), fixed=True)

    def _pose(self) -> Pose:
        poses = list(self._seen().values())
        if len(poses) > 1:
            raise InputError(f"{len(poses)} frames fit {self._name!r}, and a point is only one")
        if not poses:
            raise InputError(f"the frame {self._name!r} is not seen in {self._trees.fixed!r}")
        return poses[0]


class MessagePoint(PointSource):
    """A point or a pose in a message, which is in the frame of the nearest header."""

    key = "topic"
    schema = record("type", topic=TEXT, type=TEXT, field=TEXT, frame=TEXT, max_age=POSITIVE)

    def __init__(self, feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> None:
        super().__init__(feature, options, feeds)
        with about("type"):
            kind = interface(options["type"], "msg")
        self._path = list(filter(None, options.get("field", "").split(".")))
        self._frame: str | None = options.get("frame")
        # An example's lists have only one item.
        with about("field"), suppress(IndexError):
            Pose.of_message(follow(example(kind), self._path)).value(self._kind.size, self._kind.orientation)
        self._feed = feeds.topic(options["topic"], kind, options.get("max_age"))
        self.origin = self._feed.name

    def _pose(self) -> Pose | None:
        message = self._feed.message
        try:
            pose = Pose.of_message(follow(message, self._path))
        except IndexError:
            return None
        return self._trees.moved(pose, seen_in(along(message, self._path), self._frame), "")


class NumbersPoint(PointSource):
    """A point whose parts are separate numbers of one message, as the joints of a gantry are."""

    key = "fields"
    schema = record(
        "topic", "type", topic=TEXT, type=TEXT, fields={"type": "array", "items": TEXT}, max_age=POSITIVE
    )

    def __init__(self, feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> None:
        super().__init__(feature, options, feeds)
        if len(options["fields"]) != len(self._kind.parts):
            raise InputError(f"fields: expected one for each of {', '.join(self._kind.parts)}")
        self._fields = [Field({**options, "field": path}, lists=False) for path in options["fields"]]
        self._feed = feeds.topic(options["topic"], self._fields[0].kind, options.get("max_age"))
        self.origin = self._feed.name

    def _pose(self) -> Pose | None:
        message = self._feed.message
        numbers = [field.read(message) for field in self._fields]
        if None in numbers or not np.isfinite(numbers).all():
            return None
        pose = Pose.of_value(self._kind.check(numbers), self._kind.size)
        # Joints have no frame, so their header usually names none.
        return self._trees.moved(pose, seen_in([message], ""), "")
