"""One robot's learner node: the topics of an executive."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionClient
from rclpy.parameter import Parameter

from cba_core import records
from cba_core.nodes.convert import to_message, to_record
from cba_core.nodes.fleet_node import FleetNode
from cba_core.nodes.qos import LATCHED, RECENT, STREAM
from cba_msgs import msg
from cba_msgs.action import Execute

RESEND_SECONDS = 1.0


class LearnerNode(FleetNode):
    def __init__(self, namespace: str, observe: Callable[[records.Observation], None]) -> None:
        # Each service is two more endpoints for every process to discover, and a host has the parameters.
        super().__init__(
            "learner",
            namespace=namespace,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
            parameter_overrides=[Parameter("start_type_description_service", value=False)],
        )
        self._request = self.create_publisher(msg.Request, "demonstration_request", LATCHED)
        self._decision = self.create_publisher(msg.Decision, "decision", RECENT)
        self._shared = self.create_publisher(msg.Shared, "shared", LATCHED)
        self._status = self.create_publisher(msg.Status, "status", STREAM)
        self._goals = ActionClient(self, Execute, "execute")
        self._sent = 0.0
        self._running: Any = None
        # Results are read from this topic, which unlike a goal's handle outlasts a restart of either side.
        self.create_subscription(
            msg.Observation, "observation", lambda m: observe(to_record(m, records.Observation)), LATCHED
        )

    def ask(self, request: records.Request) -> None:
        self._request.publish(to_message(request, msg.Request))

    def act(self, step: records.Step, goal: records.Goal) -> None:
        self._decision.publish(to_message(step, msg.Decision))
        self._send(goal)

    def resend(self, goal: records.Goal) -> None:
        if time.monotonic() - self._sent > RESEND_SECONDS:
            self._send(goal)

    def _send(self, goal: records.Goal) -> None:
        self._sent = time.monotonic()
        self._goals.send_goal_async(to_message(goal, Execute.Goal)).add_done_callback(self._on_reply)

    def _on_reply(self, reply: Any) -> None:
        if reply.result().accepted:
            self._running = reply.result()

    def cancel(self) -> None:
        if self._running:
            self._running.cancel_goal_async()

    def share(self, shared: records.Shared) -> None:
        self._shared.publish(to_message(shared, msg.Shared))

    def beat(self, status: records.Status) -> None:
        self._status.publish(to_message(status, msg.Status))
