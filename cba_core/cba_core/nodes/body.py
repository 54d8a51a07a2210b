"""The ROS interface of one robot's body, the same for a simulator and a bridge."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from std_srvs.srv import Trigger

from cba_core import records
from cba_core.enums import StepOutcome
from cba_core.nodes.convert import to_message, to_record
from cba_core.nodes.qos import LATCHED
from cba_core.nodes.session_node import SessionNode
from cba_core.robot.interlock import Refusal
from cba_msgs import msg
from cba_msgs.action import Execute

# Every status message lists all goals that are still kept, so results are not kept long.
RESULT_SECONDS = 1


def open_motion_log(node: SessionNode) -> IO[str] | None:
    path = node.fixed("motion_log", "", "File to which each motion is appended as a line of JSON.")
    return Path(path).open("a", buffering=1) if path else None


class BodyPort:
    """`execute` starts a goal, or says why not. `cancel` and `stop` halt the robot."""

    def __init__(
        self,
        node: SessionNode,
        robot: str,
        execute: Callable[[records.Goal], Refusal | None],
        cancel: Callable[[], None],
        stop: Callable[[], None],
        motion_log: IO[str] | None = None,
    ) -> None:
        node.claim(f"{robot}/body")
        self._robot = robot
        self._motion_log = motion_log
        self._execute = execute
        self._cancel = cancel
        self._stop = stop
        self._newest = records.Observation()
        self._message = msg.Observation()
        self._running: Any = None
        self._publisher = node.create_publisher(msg.Observation, f"{robot}/observation", LATCHED)
        self._server = ActionServer(
            node,
            Execute,
            f"{robot}/execute",
            lambda _: Execute.Result(),
            goal_callback=self._on_goal,
            handle_accepted_callback=self._on_accepted,
            cancel_callback=self._on_cancel,
            result_timeout=RESULT_SECONDS,
        )
        node.create_service(Trigger, f"{robot}/stop", self._on_stop)

    def report(self, observation: records.Observation) -> None:
        """Publish an observation. One made at a standstill also ends the running goal."""
        self._newest = observation
        self._message = to_message(observation, msg.Observation)
        self._publisher.publish(self._message)
        if not observation.moving:
            self._conclude(observation.outcome, observation.detail)
        elif observation.progress and self._running:
            self._running.publish_feedback(Execute.Feedback(progress=observation.progress))

    def _conclude(self, outcome: str, detail: str = "") -> None:
        message = self._message

        def conclude(handle: Any) -> Any:
            ending = handle.succeed if outcome == StepOutcome.DONE else handle.abort
            (handle.canceled if handle.is_cancel_requested else ending)()
            return Execute.Result(outcome=outcome, detail=detail, observation=message)

        # The goal is executed only now, since a coroutine that waits for the robot is polled at every event.
        running = self._running
        self._running = None
        if running:
            running.execute(conclude)

    def _on_goal(self, message: Any) -> GoalResponse:
        return GoalResponse.ACCEPT if self.take(to_record(message, records.Goal)) else GoalResponse.REJECT

    def take(self, goal: records.Goal) -> bool:
        before = self._newest
        if self._execute(goal):
            return False
        self._conclude(StepOutcome.DONE)  # a goal that is replaced on the move has served its turn
        if self._motion_log:
            reading = dict(zip(before.names, before.values, strict=True))
            motion = vars(goal) | {"robot": self._robot, "wall": time.time(), "reading": reading}
            print(json.dumps(motion), file=self._motion_log)
        return True

    def _on_accepted(self, handle: Any) -> None:
        self._running = handle

    def _on_cancel(self, handle: Any) -> CancelResponse:
        if handle is not self._running:
            return CancelResponse.REJECT
        self._cancel()
        return CancelResponse.ACCEPT

    def _on_stop(self, _: Any, response: Any) -> Any:
        self._stop()
        state = (
            f"has not stopped yet ({self._newest.hold}), and is held" if self._newest.moving else "is stopped"
        )
        response.success = True
        response.message = f"{self._robot} {state} until the next release"
        return response
