"""What a ROS robot senses, from its messages as they come: live, or out of a recording."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from sensor_msgs.msg import LaserScan

from cba_aibo_bridge.driver import NoReading, Setup, check_covers
from cba_aibo_bridge.ros.features import Source, check_topic, feature_source
from cba_aibo_bridge.ros.frames import Frames, yawed
from cba_aibo_bridge.ros.laser import Laser
from cba_core.errors import InputError, about

_BASE_FRAMES = ["base_link", "base_footprint"]


class Sensors:
    """`resolve` gives a topic's full name, and `has_tf` whether anything publishes static transforms."""

    def __init__(
        self,
        setup: Setup,
        options: Mapping[str, Any],
        resolve: Callable[[str], str],
        has_tf: Callable[[], bool],
        clock: Callable[[], float],
        guard_scan: str | None = None,
    ) -> None:
        self._options, self._resolve, self._has_tf, self._clock = options, resolve, has_tf, clock
        self._bases = [options["base_frame"]] if "base_frame" in options else _BASE_FRAMES
        self._own_bases = [f"{setup.address.strip('/')}/{base}" for base in self._bases] + self._bases
        self.frames = Frames(clock)
        with about("guard.scan"):
            guarding = [] if guard_scan is None else [Source(check_topic(guard_scan), LaserScan, bool)]
        self.lasers = {source.topic: Laser() for source in guarding}
        check_covers("features", "feature", options["features"], (f.name for f in setup.task.sensed))
        self._features: dict[str, Source] = {}
        for feature in setup.task.sensed:
            with about(f"features.{feature.name}"):
                given = options["features"][feature.name]
                self._features[feature.name] = feature_source(feature, given, self.lasers, self._locate)
        self._located = [given["tf"] for given in options["features"].values() if "tf" in given]
        self.sources = [source for source in (*guarding, *self._features.values()) if source.topic]
        self.uses_tf = bool(self.lasers or self._located)
        self.newest: dict[str, tuple[Any, float]] = {}
        self._flaws: dict[str, str] = {}

    def hear(self, topic: str, message: Any, flaw: str = "") -> bool:
        """Whether the message counts."""
        self._flaws[topic] = flaw or (self._scan(topic, message) if topic in self.lasers else "")
        if not self._flaws[topic]:
            self.newest[topic] = message, self._clock()
        return not self._flaws[topic]

    def _scan(self, topic: str, message: Any) -> str:
        """Take a scan, or say why it is as good as none."""
        if not len(message.ranges) or not math.isfinite(message.angle_min + message.angle_increment):
            return "has no rays"
        mounting = self._mounting(message)
        if mounting is None and self._has_tf():
            frame = message.header.frame_id
            return f"is in the frame {frame!r}, which TF does not place on the base; set 'base_frame' or 'laser_yaw'"
        self.lasers[topic].update(message, yawed(0) if mounting is None else mounting)
        if not (self.lasers[topic].has_seen or self._options["zero_is_far"]):
            return "has had no valid ray; if the laser works and nothing is in its range, set 'zero_is_far'"
        return "has no valid ray" if self.lasers[topic].blind else ""

    def _mounting(self, scan: Any) -> np.ndarray | None:
        if "laser_yaw" in self._options or not scan.header.frame_id:
            return yawed(self._options.get("laser_yaw", 0))
        return self.frames.rotation(scan.header.frame_id, self._bases)

    def _locate(self, frame: str, max_age: float) -> np.ndarray | None:
        return self.frames.locate(frame, self._own_bases, max_age)

    def complaint(self) -> str:
        for source in self.sources:
            topic = self._resolve(source.topic)
            if flaw := self._flaws.get(source.topic):
                return f"{topic} {flaw}"
            if self._clock() - self.newest.get(source.topic, (None, -math.inf))[1] > (source.max_age or 1):
                return f"no fresh {source.kind.__name__} on {topic}"
        # Otherwise a robot with no TF at all would act on "not seen".
        if self._located and not any(map(self.frames.knows, self._own_bases)):
            return f"TF has no frame {' or '.join(self._bases)}; set 'base_frame'"
        return ""

    def advice(self) -> dict[str, str]:
        advice = {}
        for topic, laser in self.lasers.items():
            if self._mounting(self.newest[topic][0]) is None:
                advice["mounting"] = f"no TF for {self._resolve(topic)}, so its zero is taken to point ahead"
            if laser.blank > 0.1:
                advice["laser"] = f"{laser.blank:.0%} of its rays have no return; see that this is open space"
        if never := sorted({frame for frame in self._located if not self.frames.knows(frame)}):
            advice["frames"] = f"TF has not named {', '.join(never)}; see that it does when in view"
        return advice

    def values(self) -> dict[str, float]:
        values = {}
        for name, source in self._features.items():
            try:
                values[name] = source.read(source.topic and self.newest[source.topic][0])
            except InputError as error:
                raise NoReading(f"{self._resolve(source.topic)}: {error}") from None
            if values[name] is None:
                hint = "" if source.topic else "; give the feature an 'unseen' value"
                raise NoReading(
                    f"{self._resolve(source.topic or 'tf')} holds no valid value for {name}{hint}"
                )
        return values
