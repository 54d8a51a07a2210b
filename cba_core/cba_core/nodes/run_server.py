"""The action `<robot>/run`, by which other software has a deployed robot do one job."""

import math
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.node import Node
from rclpy.task import Future

from cba_core.enums import JobStatus
from cba_core.nodes.callers import Callers
from cba_core.nodes.running import every
from cba_core.robot.errand import Errand
from cba_core.robot.executive import Executive
from cba_msgs.action import Run

_POLL_SECONDS = 0.05
_LOOK_SECONDS = 0.5
_RESULT_SECONDS = 60
_DELIVERY_SECONDS = 0.5  # for a caller to fetch a result


@dataclass(eq=False)
class _Goal:
    handle: Any
    errand: Errand
    result: Future = field(default_factory=Future)
    feedback: tuple[str, int] = ("", 0)
    expected: bool = False  # its caller is being watched


class RunServer:
    """Has one goal at a time. Another is taken only while that one's robot is coming to a standstill.

    Args:
        node: The node that offers the action.
        executive: The robot's.
        names: What a goal may call the robot's own policy.
        why_stopped: Says why no goal can begin until somebody releases the robot, if that is so.
        changed: Lets the executive act on what has just been asked of it.
        say: Gets a line for each job that begins or ends.
    """

    def __init__(
        self,
        node: Node,
        executive: Executive,
        names: Collection[str],
        why_stopped: Callable[[], str],
        changed: Callable[[], None],
        say: Callable[[str], None],
    ) -> None:
        self._executive = executive
        self._names = names
        self._changed = changed
        self._why_stopped = why_stopped
        self._say = lambda text: say(f"{executive.name}: {text}")
        self._goals: list[_Goal] = []  # oldest first
        self._concluded = -math.inf  # when the last goal got its result
        name = f"{executive.name}/run"
        self._server = ActionServer(
            node,
            Run,
            name,
            self._execute,
            goal_callback=self._on_goal,
            handle_accepted_callback=self._on_accepted,
            cancel_callback=self._on_cancel,
            result_timeout=_RESULT_SECONDS,
        )
        self._results: dict[bytes, Future] = {}
        self._callers = Callers(node, Run, name, time.monotonic)
        every(node, _POLL_SECONDS, self._poll)
        every(node, _LOOK_SECONDS, self._callers.look)

    def end(self, status: JobStatus, reason: str) -> None:
        """End every goal, also one that has yet to begin."""
        for goal in self._goals:
            goal.errand.end(status, reason)

    @property
    def owes_result(self) -> bool:
        """Whether some caller may yet have to get its result."""
        return bool(self._goals) or time.monotonic() - self._concluded < _DELIVERY_SECONDS

    def abandon(self) -> None:
        """Give each goal that has ended its result, although its robot is not known to stand."""
        for goal in [goal for goal in self._goals if goal.errand.ending]:
            self._conclude(goal, "; the robot may still be moving")

    def _on_goal(self, _: Any) -> GoalResponse:
        if any(not goal.errand.ending for goal in self._goals):
            self._say("rejected a goal, since it has one; cancel that first")
            return GoalResponse.REJECT
        return GoalResponse.ACCEPT

    def _on_accepted(self, handle: Any) -> None:
        asked = handle.request
        errand = Errand(self._executive, self._names, asked.policy, asked.values, time.monotonic)
        if stopped := self._why_stopped():
            errand.end(JobStatus.FAILED, stopped)
        self._goals.append(goal := _Goal(handle, errand))
        self._results[bytes(handle.goal_id.uuid)] = goal.result
        handle.execute()
        self._poll()

    async def _execute(self, handle: Any) -> Any:
        result = await self._results.pop(bytes(handle.goal_id.uuid))
        if result.outcome == JobStatus.SUCCEEDED:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return result

    def _on_cancel(self, handle: Any) -> CancelResponse:
        for goal in self._goals:
            if goal.handle is handle:
                goal.errand.end(JobStatus.CANCELLED, "its caller cancelled it")
        self._changed()
        return CancelResponse.ACCEPT

    def _poll(self) -> None:
        if not self._goals:
            return
        goal = self._goals[0]
        errand = goal.errand
        if not goal.expected:
            goal.expected = True
            self._callers.expect()
        elif not errand.ending and (absence := self._callers.absence()):
            errand.end(JobStatus.FAILED, absence)
        before = errand.stage
        errand.poll(self._callers.confirmed)
        if errand.stage != before or errand.ending:
            self._changed()
        if errand.is_over:
            self._conclude(goal)
        elif goal.feedback != (news := (errand.doing, int(2 * time.monotonic()))):
            goal.feedback = news
            goal.handle.publish_feedback(
                Run.Feedback(doing=errand.doing, steps=errand.steps, seconds=float(errand.seconds))
            )

    def _conclude(self, goal: _Goal, warning: str = "") -> None:
        assert goal.errand.ending
        status, reason = goal.errand.ending
        reason = (reason + warning).removeprefix("; ")
        self._concluded = time.monotonic()
        self._goals.remove(goal)
        self._say(f"{goal.errand.name}: {status}{f': {reason}' if reason else ''}")
        goal.result.set_result(
            Run.Result(outcome=str(status), reason=reason, seconds=float(goal.errand.seconds))
        )
