"""One robot's learner node: the topics of an executive."""

import time
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

from action_msgs.msg import GoalInfo
from action_msgs.srv import CancelGoal
from rcl_interfaces.msg import ParameterEvent
from rclpy.node import Node
from rclpy.parameter import Parameter
from unique_identifier_msgs.msg import UUID

from cba_core import records
from cba_core.nodes.convert import to_message, to_record
from cba_core.nodes.digest import Digest
from cba_core.nodes.fleet_node import FleetNode
from cba_core.nodes.qos import LATCHED, RECENT, STREAM
from cba_msgs import msg
from cba_msgs.action import Execute

RESEND_SECONDS = 1.0


class LearnerNode(FleetNode):
    def __init__(
        self,
        host: Node,
        digest: Digest,
        robot: str,
        observe: Callable[[records.Observation], None],
        real: bool,
    ) -> None:
        self._host, self._digest = host, digest
        # Each service is two more endpoints for every process to discover, and a host has the parameters.
        super().__init__(
            "learner",
            namespace=f"{host.get_namespace().rstrip('/')}/{robot}",
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
            parameter_overrides=[Parameter("start_type_description_service", value=False)],
        )
        self._request = self.create_publisher(msg.Request, "demonstration_request", LATCHED)
        self._decision = self.create_publisher(msg.Decision, "decision", RECENT)
        self._shared = self.create_publisher(msg.Shared, "shared", LATCHED)
        self._status = self.create_publisher(msg.Status, "status", STREAM)
        # Two of the action's services are all that it needs, at half the endpoints of an action client.
        self._goals = self.create_client(Execute.Impl.SendGoalService, "execute/_action/send_goal")
        # Simulated robots decide only at a standstill, and so never cancel.
        self._cancels = self.create_client(CancelGoal, "execute/_action/cancel_goal") if real else None
        self._sent = 0.0
        self._unanswered: UUID | None = None  # the newest goal
        self._running: Any = None
        # Results are read from this topic, which unlike a goal's handle outlasts a restart of either side.
        self.create_subscription(
            msg.Observation, "observation", lambda m: observe(to_record(m, records.Observation)), LATCHED
        )

    def create_publisher(self, msg_type: Any, *arguments: Any, **options: Any) -> Any:
        """rclpy gives every node a publisher of parameter events. The host's serves for all."""
        if msg_type is ParameterEvent:
            return next(one for one in self._host.publishers if one.msg_type is ParameterEvent)
        return super().create_publisher(msg_type, *arguments, **options)

    def ask(self, request: records.Request) -> None:
        self._request.publish(to_message(request, msg.Request))

    def act(self, step: records.Step, goal: records.Goal) -> None:
        self._decision.publish(decision := to_message(step, msg.Decision))
        self._digest.add(decision)
        self._send(goal)

    def resend(self, goal: records.Goal) -> None:
        if self._unanswered is not None and time.monotonic() - self._sent > RESEND_SECONDS:
            self._send(goal)

    def _send(self, goal: records.Goal) -> None:
        self._sent = time.monotonic()
        self._unanswered = name = UUID(uuid=list(uuid.uuid4().bytes))
        request = Execute.Impl.SendGoalService.Request(goal_id=name, goal=to_message(goal, Execute.Goal))
        self._goals.call_async(request).add_done_callback(partial(self._on_reply, name))

    def _on_reply(self, name: UUID, reply: Any) -> None:
        if name is self._unanswered:
            self._unanswered = None
        if reply.result().accepted:
            self._running = name

    def cancel(self) -> None:
        if self._cancels and self._running is not None:
            self._cancels.call_async(CancelGoal.Request(goal_info=GoalInfo(goal_id=self._running)))

    def share(self, shared: records.Shared) -> None:
        self._shared.publish(to_message(shared, msg.Shared))

    def beat(self, status: Any) -> None:
        self._status.publish(status)
