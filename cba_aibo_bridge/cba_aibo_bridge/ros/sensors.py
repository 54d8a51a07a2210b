"""The one way from a ROS robot's messages to its features, whether they come live or out of a recording."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from nav_msgs.msg import Odometry
from tf2_msgs.msg import TFMessage

from cba_aibo_bridge.driver import NoReading, Setup, check_covers
from cba_aibo_bridge.ros.feeds import Feeds
from cba_aibo_bridge.ros.list_sources import ListSource, Sighting
from cba_aibo_bridge.ros.odometry import Odometer, moves
from cba_aibo_bridge.ros.source import Source
from cba_aibo_bridge.ros.sources import make_source
from cba_aibo_bridge.ros.supplier import Supplier
from cba_core.errors import InputError, about
from cba_core.kinds.values import UNRECORDED
from cba_core.task.feature import Feature
from cba_core.task.moves import Speeds

_RECENT = 0.3  # seconds for which odometry's word holds


class Sensors:
    def __init__(
        self, setup: Setup, options: Mapping[str, Any], supplier: Supplier, guard_scan: str | None = None
    ) -> None:
        self._supplier, self._options = supplier, options
        self.feeds, self.odometer = Feeds(setup.address, options, supplier), Odometer()
        if guard_scan is not None:
            with about("guard.scan"):
                self.feeds.laser(guard_scan)
        check_covers("features", "feature", options["features"], (f.name for f in setup.task.sensed))
        self._sources: dict[str, Source] = {}
        # A goal may give these, so a served robot does not wait for them.
        self._optional = {one.name for one in setup.task.sensed if setup.served and one.source == "goal"}
        self._add_sources(one for one in setup.task.sensed if one.name not in self._optional)
        self.vital = list(self.feeds.topics.values())  # the feeds without which it has no reading
        self._add_sources(one for one in setup.task.sensed if one.name in self._optional)
        # The topics that are waited for, by full name. The first sets the pace.
        self.prompt = list(dict.fromkeys(feed.name for feed in self.vital if feed.max_age is None))
        self.odometry = supplier.resolve(options["odometry"])
        self._command, self._commanded = Speeds(), -math.inf
        self._moved, self._counted = 0.0, math.inf  # seconds of motion in all, and up to when

    def _add_sources(self, features: Iterable[Feature]) -> None:
        for feature in features:
            with about(f"features.{feature.name}"):
                options = self._options["features"][feature.name]
                self._sources[feature.name] = make_source(feature, options, self.feeds)

    @property
    def needed(self) -> dict[str, type]:
        """The topics of its features, by full name."""
        return {feed.name: feed.kind for feed in self.feeds.topics.values()}

    @property
    def topics(self) -> dict[str, type]:
        """All that it listens to."""
        trees = self.feeds.trees
        frames = dict.fromkeys(trees.topics if trees.places or self.feeds.lasers else (), TFMessage)
        return {self.odometry: Odometry} | frames | self.needed

    def hear(self, name: str, message: Any) -> bool:
        """Take a message from the topic of this full name. Gives whether it is a new reading."""
        self._count_motion()
        if name in self.feeds.trees.topics:
            for stamped in message.transforms:
                self.feeds.trees.hear(name, stamped)
        if name == self.odometry and hasattr(message, "twist"):
            self.odometer.hear(message, self._supplier.now())
        believed = [
            feed.hear(message, self._moved) for feed in self.feeds.topics.values() if feed.name == name
        ]
        return any(believed)

    def hear_command(self, speeds: Speeds) -> None:
        self._count_motion()
        self._command, self._commanded = speeds, self._supplier.now()

    @property
    def command(self) -> Speeds:
        """The speeds that the base obeys now. Without a time-out of its own, it keeps the last for ever."""
        lapsed = self._supplier.now() - self._commanded > self._options.get("cmd_vel_timeout", math.inf)
        return Speeds() if lapsed else self._command

    @property
    def moving(self) -> bool:
        """Whether the base moves: by its odometry, as far as that can tell, and else by what it was told."""
        now, command = self._supplier.now(), self.command
        can_tell = now - self.odometer.heard < _RECENT and moves(command)
        return now - self.odometer.progressed < _RECENT or (any(command) and not can_tell)

    def _count_motion(self) -> None:
        now = self._supplier.now()
        self._moved, self._counted = self._moved + self.moving * max(now - self._counted, 0), now

    def forget(self) -> None:
        """Someone has looked at the robot, and its sensors are free and working."""
        for laser in self.feeds.lasers.values():
            laser.forget()
        for feed in self.feeds.topics.values():
            feed.forget()

    def complaint(self) -> str:
        complaints = (feed.complaint() for feed in self.vital)
        return next(filter(None, complaints), "") or self.feeds.trees.complaint()

    def advice(self) -> dict[str, str]:
        advice, trees = {}, self.feeds.trees
        for topic, laser in self.feeds.lasers.items():
            feed = self.feeds.topics[topic]
            if self.feeds.mounting(feed.message) is None:
                advice["mounting"] = f"no TF for {feed.name}, so its zero is taken to point ahead"
            if laser.blank > 0.1:
                advice["laser"] = f"{laser.blank:.0%} of its rays have no return; see that this is open space"
        if never := trees.never_named:
            advice["frames"] = f"its TF tree has not named {', '.join(never)}; see that it does when in view"
        if warnings := list(filter(None, (source.advice() for source in self._sources.values()))):
            advice["sources"] = "; ".join(warnings)
        return advice

    def values(self) -> dict[str, Any]:
        if complaint := self.complaint():
            raise NoReading(complaint)
        return {
            name: self._if_known(name) if name in self._optional else self._read(name, source.read)
            for name, source in self._sources.items()
        }

    def _if_known(self, name: str) -> Any:
        try:
            return self.value(name)
        except NoReading:
            return UNRECORDED

    def value(self, name: str) -> Any:
        """Return one feature's value, whatever has become of the other features' topics."""
        source = self._sources[name]
        feeds = (feed for feed in self.feeds.topics.values() if feed.name == source.origin)
        if complaint := next(filter(None, (feed.complaint() for feed in feeds)), ""):
            raise NoReading(complaint)
        return self._read(name, source.read)

    def sightings(self, name: str) -> list[Sighting]:
        """Return the objects of a list that are seen now."""
        if complaint := self.complaint():
            raise NoReading(complaint)
        if name in self._optional:
            self.value(name)
        return list(self._read(name, self._list(name).sightings))

    def example(self, name: str) -> Sighting:
        """Return an object such as a list's source reports."""
        return self._list(name).example

    def _list(self, name: str) -> ListSource:
        if not isinstance(source := self._sources.get(name), ListSource):
            raise InputError(
                f"the objects of {name!r} are not sensed by the robot, so none can be sent to it"
            )
        return source

    def _read(self, name: str, read: Callable[[], Any]) -> Any:
        origin = self._sources[name].origin
        try:
            value = read()
        except InputError as error:
            raise NoReading(f"it cannot read {name} ({origin}: {error})") from None
        if value is None:
            raise NoReading(f"it cannot read {name} ({origin} holds no valid value)")
        return value
