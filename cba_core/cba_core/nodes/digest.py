"""All robots' heartbeats and steps on two topics, so that a listener needs no endpoints for each robot."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from cba_core.nodes.qos import RECENT
from cba_core.nodes.running import once_soon
from cba_msgs import msg

STATUSES = "learners/statuses"
DECISIONS = "learners/decisions"
_STATUSES_AT_ONCE = 50  # one lost packet loses the whole message
_BACKLOG = 1000  # messages, of all hosts together


class Digest:
    """A learner host's side. Simulated robots decide together, and each of the `real` ones on its own."""

    def __init__(self, node: Node, real: int) -> None:
        recent = QoSProfile(depth=RECENT.depth * (1 + real), durability=RECENT.durability)
        self._statuses = node.create_publisher(msg.Statuses, STATUSES, _BACKLOG)
        self._decisions = node.create_publisher(msg.Decisions, DECISIONS, recent)
        self._unsent: list[Any] = []
        self._send_soon = once_soon(node, self._send)

    def beat(self, statuses: list[Any]) -> None:
        for first in range(0, len(statuses), _STATUSES_AT_ONCE):
            self._statuses.publish(msg.Statuses(statuses=statuses[first : first + _STATUSES_AT_ONCE]))

    def add(self, decision: Any) -> None:
        self._unsent.append(decision)
        self._send_soon()

    def _send(self) -> None:
        decisions = self._unsent
        self._unsent = []
        self._decisions.publish(msg.Decisions(decisions=decisions))


def hear_statuses(node: Node, hear: Callable[[Any], None]) -> None:
    # The next heartbeat is as good as a lost one, and must not wait for it to be sent again.
    qos = QoSProfile(depth=_BACKLOG, reliability=ReliabilityPolicy.BEST_EFFORT)
    node.create_subscription(msg.Statuses, STATUSES, partial(_hear_each, hear, "statuses"), qos)


def hear_decisions(node: Node, hear: Callable[[Any], None]) -> None:
    qos = QoSProfile(depth=_BACKLOG, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    node.create_subscription(msg.Decisions, DECISIONS, partial(_hear_each, hear, "decisions"), qos)


def _hear_each(hear: Callable[[Any], None], field: str, batch: Any) -> None:
    for message in getattr(batch, field):
        hear(message)
