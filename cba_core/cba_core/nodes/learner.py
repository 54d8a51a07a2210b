"""One robot's learner node: the topics of an executive."""

import uuid
from collections.abc import Callable

from rclpy.parameter import Parameter

from cba_core import records
from cba_core.nodes.calls import Caller
from cba_core.nodes.convert import to_message, to_record
from cba_core.nodes.fleet_node import FleetNode
from cba_core.nodes.qos import LATCHED, RECENT, STREAM
from cba_msgs import msg
from cba_msgs.action import Execute

SendGoal = Execute.Impl.SendGoalService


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
        # The observation topic tells how a goal ended, even across restarts, so only this part is needed.
        self.goals = Caller(self, SendGoal, "execute/_action/send_goal")
        self.create_subscription(
            msg.Observation, "observation", lambda m: observe(to_record(m, records.Observation)), LATCHED
        )

    def ask(self, request: records.Request) -> None:
        self._request.publish(to_message(request, msg.Request))

    def act(self, step: records.Step, goal: records.Goal) -> None:
        self._decision.publish(to_message(step, msg.Decision))
        self.send(goal)

    def send(self, goal: records.Goal) -> None:
        request = SendGoal.Request(goal=to_message(goal, Execute.Goal))
        request.goal_id.uuid = list(uuid.uuid4().bytes)
        self.goals.call(request)

    def share(self, shared: records.Shared) -> None:
        self._shared.publish(to_message(shared, msg.Shared))

    def beat(self, status: records.Status) -> None:
        self._status.publish(to_message(status, msg.Status))
