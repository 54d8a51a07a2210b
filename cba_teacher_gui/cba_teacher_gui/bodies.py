"""Follows what the robots on screen sense, for a live picture, and so that a teacher can say "here"."""

import time
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from rclpy.node import Node

from cba_core.nodes.convert import to_record
from cba_core.nodes.qos import LATCHED
from cba_core.records import Observation
from cba_core.robot.liveness import SILENCE
from cba_msgs import msg


class BodyFollower:
    """Keeps `observations` up to date. A body that has fallen silent has none."""

    def __init__(self, node: Node, observations: dict[str, Observation], changed: Callable[[], None]) -> None:
        self._node = node
        self._observations = observations
        self._changed = changed
        self._subscriptions: dict[str, Any] = {}
        self._heard: dict[str, float] = {}

    def follow(self, robots: Collection[str]) -> None:
        for robot in self._subscriptions.keys() - robots:
            self._node.destroy_subscription(self._subscriptions.pop(robot))
        for robot in robots - self._subscriptions.keys():
            self._subscriptions[robot] = self._node.create_subscription(
                msg.Observation, f"{robot}/observation", partial(self._hear, robot), LATCHED
            )
        for robot in list(self._observations):
            if robot not in robots or time.monotonic() - self._heard[robot] > SILENCE:
                del self._observations[robot]
                self._changed()

    def _hear(self, robot: str, message: msg.Observation) -> None:
        known = self._observations.get(robot)
        seen = self._observations[robot] = to_record(message, Observation)
        self._heard[robot] = time.monotonic()
        if known is None or known.values != seen.values:
            self._changed()
