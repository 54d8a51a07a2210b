"""One robot's learner node: the topics of an executive."""

from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import ParameterEvent
from rclpy.node import Node
from rclpy.parameter import Parameter

from cba_core import records
from cba_core.nodes.convert import to_message, to_record
from cba_core.nodes.digest import Digest
from cba_core.nodes.fleet_node import FleetNode
from cba_core.nodes.goals import Batches, ByAction, ByBatch
from cba_core.nodes.qos import LATCHED, RECENT, STREAM
from cba_msgs import msg


class LearnerNode(FleetNode):
    def __init__(
        self,
        host: Node,
        digest: Digest,
        robot: str,
        observe: Callable[[records.Observation], None],
        batches: Batches | None,
    ) -> None:
        self._host = host
        self._digest = digest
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

        def on_observation(message: Any) -> None:
            observe(to_record(message, records.Observation))

        self.goals = ByBatch(batches, robot) if batches else ByAction(self, on_observation)
        self.create_subscription(msg.Observation, "observation", on_observation, LATCHED)

    def create_publisher(self, msg_type: Any, *arguments: Any, **options: Any) -> Any:
        """rclpy gives every node a publisher of parameter events. The host's serves for all."""
        if msg_type is ParameterEvent:
            return next(one for one in self._host.publishers if one.msg_type is ParameterEvent)
        return super().create_publisher(msg_type, *arguments, **options)

    def ask(self, request: records.Request) -> None:
        self._request.publish(to_message(request, msg.Request))

    def act(self, step: records.Step, goal: records.Goal) -> None:
        self.delegate(step)
        self.goals.send(goal)

    def delegate(self, step: records.Step) -> None:
        """Tell of a step. One that a taught skill carries out has no goal of its own."""
        self._decision.publish(decision := to_message(step, msg.Decision))
        self._digest.add(decision)

    def cancel(self) -> None:
        self.goals.cancel()

    def share(self, shared: records.Shared) -> None:
        self._shared.publish(to_message(shared, msg.Shared))

    def beat(self, status: Any) -> None:
        self._status.publish(status)
