"""The newest message of each topic that a robot's features need, and whether it can still be believed."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState, LaserScan

from cba_aibo_bridge.ros.headers import stamps_in
from cba_aibo_bridge.ros.interfaces import check_topic
from cba_aibo_bridge.ros.joints import Joints
from cba_aibo_bridge.ros.laser import Laser, is_empty
from cba_aibo_bridge.ros.markers import deletes, is_marker, without_deleted
from cba_aibo_bridge.ros.poses import yawed
from cba_aibo_bridge.ros.supplier import Supplier, clock_trouble
from cba_aibo_bridge.ros.trees import Trees
from cba_core.errors import InputError

# No real camera or laser gives the very same bytes for this long while it is carried about.
FROZEN_SECONDS = 1.0
_SLACK = 0.05
_SENSORS = {"LaserScan": "laser", "Image": "camera", "CompressedImage": "camera", "Odometry": "odometry"}


class Feed:
    """One topic. A slow one has a `max_age`; any other is waited for, and may be `patience` late."""

    def __init__(
        self, name: str, kind: type, max_age: float | None, options: Mapping[str, Any], supplier: Supplier
    ) -> None:
        self.name, self.kind, self.max_age = name, kind, max_age
        self.message: Any = None
        self.count = 0  # of the messages that were believed
        self.unchanged = 0.0  # seconds of motion for which its content has been the same
        self.content: Callable[[Any], Any] = lambda _: None  # what must change while the robot moves
        self.examine: Callable[[Any], str] = lambda _: ""  # why a message is as good as none
        self._patience, self._checks_stamps = options["patience"], options["check_stamps"]
        self._supplier, self._flaw, self._late = supplier, "", ""
        self._expires = -math.inf
        self.joints = Joints() if kind is JointState else None
        self._last: tuple[Any, float] = (None, 0.0)  # its content, and the robot's seconds of motion by then

    def hear(self, message: Any, moved: float) -> bool:
        """Whether the message counts. `moved` is for how many seconds in all the robot has moved."""
        message, ros_time = without_deleted(message), self._supplier.ros_time()
        stamps = stamps_in(message) if self._checks_stamps else ()
        stamp = max(stamps, key=lambda one: abs(ros_time - one), default=0.0)
        age = stamp and ros_time - stamp
        # A scan may be stamped with its first ray.
        timely = -self._patience <= age <= self._patience + getattr(message, "scan_time", 0)
        self._late = "" if timely else clock_trouble(stamp, ros_time)
        prompt = self.max_age is None
        self._flaw = (self._late if prompt else "") or self._frozen(message, moved) or self.examine(message)
        if is_marker(message) and deletes(message):
            self._flaw = "has deleted its marker"
        if not self._flaw:
            lasts = self._patience + _SLACK if self.max_age is None else self.max_age - max(age, 0)
            now = self._supplier.now()
            self._expires = now + lasts
            self.message = self.joints.merge(message, now, self._expires) if self.joints else message
            self.count += 1
        return not self._flaw

    def _frozen(self, message: Any, moved: float) -> str:
        content = self.content(message)
        if content is None or content != self._last[0]:
            self._last = content, moved
        self.unchanged = moved - self._last[1]
        if self.unchanged < FROZEN_SECONDS:
            return ""
        return "has not changed while the robot moved, so it has failed; restart it"

    def forget(self) -> None:
        self._last = None, 0.0

    def complaint(self) -> str:
        if self._supplier.now() <= self._expires and not self._flaw:
            return ""
        kind, flaw = self.kind.__name__, self._flaw or self._late
        sensor = f"its {_SENSORS.get(kind, 'sensor')}"
        return f"{sensor} ({self.name}) {flaw}" if flaw else f"{sensor} is silent (no {kind} on {self.name})"


class Feeds:
    """Sources ask here for what they need, while the driver is built."""

    def __init__(self, address: str, options: Mapping[str, Any], supplier: Supplier) -> None:
        self.topics: dict[str, Feed] = {}  # by their names in the session
        self.lasers: dict[str, Laser] = {}
        self.trees = Trees(address, options, supplier)
        self._options, self._supplier = options, supplier

    def topic(self, topic: str, kind: type, max_age: float | None = None) -> Feed:
        name = self._supplier.resolve(check_topic(topic))
        feed = self.topics.setdefault(topic, Feed(name, kind, max_age, self._options, self._supplier))
        if feed.kind is not kind:
            raise InputError(f"the topic {topic} is given two message types")
        feed.max_age = max_age and feed.max_age and min(max_age, feed.max_age)
        return feed

    def laser(self, topic: str) -> Laser:
        laser = self.lasers.setdefault(topic, Laser(self._options["rep_117"], self._options["zero_is_far"]))
        feed = self.topic(topic, LaserScan)
        feed.examine, feed.content = lambda scan: self._take_scan(laser, scan), _returns
        return laser

    def _take_scan(self, laser: Laser, scan: Any) -> str:
        if is_empty(scan):
            return "sends empty scans"
        mounting = self.mounting(scan)
        if mounting is None and not self.trees.absent:
            return (
                f"points in an unknown direction (TF does not place {scan.header.frame_id!r} on the base; "
                "set 'laser_yaw' to where its zero points, or see to /tf_static, 'tf' and 'base_frame')"
            )
        laser.update(scan, yawed(0) if mounting is None else mounting)
        if not (laser.has_seen or self._options["zero_is_far"]):
            return "has seen nothing yet (if it works and nothing is in its range, set 'zero_is_far')"
        return "has gone blind" if laser.blind else ""

    def mounting(self, scan: Any) -> np.ndarray | None:
        if "laser_yaw" in self._options or not scan.header.frame_id:
            return yawed(self._options.get("laser_yaw", 0))
        return self.trees.rotation(scan.header.frame_id)


def _returns(scan: Any) -> bytes | None:
    """With nothing in range, a working laser does give the same scan again and again."""
    ranges = np.asarray(scan.ranges, np.float32)
    return ranges.tobytes() if np.any((ranges > 0) & (ranges < scan.range_max)) else None
