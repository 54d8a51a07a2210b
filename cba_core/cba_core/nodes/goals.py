"""The two ways from a learner to its body: the robot's action, or one topic for a large simulated fleet."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.task import Future

from cba_core import records
from cba_core.nodes.convert import to_message, to_record
from cba_core.nodes.running import once_soon
from cba_msgs import msg
from cba_msgs.action import Execute

RESEND_SECONDS = 1.0
MOST_ACTIONS = 50  # simulated robots. An action costs eight endpoints, and five messages for each step
_TOPIC = "learners/goals"
_KEPT = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class ByAction:
    def __init__(self, node: Node, observe: Callable[[Any], None]) -> None:
        self._client = ActionClient(node, Execute, "execute")
        self._observe = observe
        self._sent = 0.0
        self._unanswered: Future | None = None  # the body's reply to the newest goal
        self._running: Any = None

    def send(self, goal: records.Goal) -> None:
        self._sent = time.monotonic()
        self._unanswered = self._client.send_goal_async(to_message(goal, Execute.Goal))
        self._unanswered.add_done_callback(self._on_reply)

    def resend(self, goal: records.Goal) -> None:
        if self._unanswered is not None and time.monotonic() - self._sent > RESEND_SECONDS:
            self.send(goal)

    def cancel(self) -> None:
        if self._running:
            self._running.cancel_goal_async()

    def _on_reply(self, reply: Future) -> None:
        if reply is self._unanswered:
            self._unanswered = None
        if reply.result().accepted:
            self._running = reply.result()
            self._running.get_result_async().add_done_callback(self._on_result)

    def _on_result(self, reply: Future) -> None:
        """The topic has the same observation, and outlasts a restart. Whichever comes first ends the step."""
        if (result := reply.result().result).outcome:
            self._observe(result.observation)


class Batches:
    """A learner host's side of the topic."""

    def __init__(self, node: Node) -> None:
        self._publisher = node.create_publisher(msg.Goals, _TOPIC, _KEPT)
        self._unsent: dict[str, Any] = {}
        self._send_soon = once_soon(node, self._send)

    def add(self, robot: str, goal: records.Goal) -> None:
        self._unsent[robot] = to_message(goal, msg.Goal)
        self._send_soon()

    def _send(self) -> None:
        goals = self._unsent
        self._unsent = {}
        self._publisher.publish(msg.Goals(robots=list(goals), goals=list(goals.values())))


class ByBatch:
    def __init__(self, batches: Batches, robot: str) -> None:
        self._batches = batches
        self._robot = robot

    def send(self, goal: records.Goal) -> None:
        self._batches.add(self._robot, goal)

    def resend(self, goal: records.Goal) -> None:
        """The topic keeps it until the simulator has it."""

    def cancel(self) -> None:
        """Simulated robots decide only at a standstill."""


def hear_batches(node: Node, hear: Callable[[str, records.Goal], object]) -> None:
    def on_batch(batch: Any) -> None:
        for robot, goal in zip(batch.robots, batch.goals, strict=False):
            hear(robot, to_record(goal, records.Goal))

    node.create_subscription(msg.Goals, _TOPIC, on_batch, _KEPT)
