"""The process that hosts learner nodes, one for each of its robots."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.node import Node

from cba_core import records
from cba_core.errors import InputError
from cba_core.frozen import frozen_policies
from cba_core.nodes.convert import to_message, to_record
from cba_core.nodes.digest import Digest, hear_statuses
from cba_core.nodes.goals import MOST_ACTIONS, Batches
from cba_core.nodes.learner import LearnerNode
from cba_core.nodes.qos import LATCHED, STREAM
from cba_core.nodes.running import background, every, once_soon, run_fleet_node
from cba_core.nodes.session_node import SessionNode
from cba_core.nodes.steering import hear_steering
from cba_core.nodes.teacher_link import TeacherLink
from cba_core.robot.group import RobotGroup
from cba_core.robot.liveness import HEARTBEAT, REAL_ROBOT_HEARTBEAT, Watchlist
from cba_core.robot.stick import LAPSE_SECONDS, Steering
from cba_core.sim.lockstep import request_mark
from cba_core.skills import skill_policies
from cba_msgs import msg


class LearnerHost(SessionNode):
    def __init__(self) -> None:
        super().__init__("learners")
        robots = self.chosen_robots(
            self.session.names, "robot", "Comma-separated robots to host; empty for all of the session's."
        )
        for robot in robots:
            self.claim(f"{robot}/learner")
        self._simulated = [robot for robot in robots if robot in self.session.simulated]
        self._real = [robot for robot in robots if robot not in self.session.simulated]
        self._digest = Digest(self, len(self._real))
        batches = Batches(self) if len(self.session.simulated) > MOST_ACTIONS else None
        self.learners = {
            r: LearnerNode(
                self, self._digest, r, partial(self._on_observation, r), None if r in self._real else batches
            )
            for r in robots
        }
        self._background = background(self)
        policies = frozen_policies(self.session) if self.session.frozen else None
        skills = skill_policies(self.session)
        self._group = RobotGroup(self.session, self.boot_id, self.learners, self._refit, policies, skills)
        self._bodies = Watchlist()
        self._teammates = Watchlist()
        self._followed = set(robots)
        self._tick: records.Tick | None = None
        self._settled = records.Settled(robots[0], "", 0, 0, 0, tuple(self._simulated))
        self._step_soon = once_soon(self, self._step)
        self._teacher = TeacherLink(self, self._group, self._step)
        self._settled_publisher = self.create_publisher(msg.Settled, "settled", STREAM)
        self.create_subscription(msg.Tick, "world", self._on_tick, LATCHED)
        if (
            any(feature.compute for robot in robots for feature in self.session.tasks[robot].features)
            or skills
        ):
            self._follow(self.session.names)
            hear_statuses(self, self._on_teammate)
            self.create_subscription(
                msg.Fleet, "teacher/fleet", lambda fleet: self._follow(r.name for r in fleet.robots), LATCHED
            )
        if "gate" in self.session.method_options:  # a user's own may look at the queue
            self.create_subscription(msg.Queue, "teacher/queue", self._on_queue, LATCHED)
        self._steered: dict[str, float] = {}  # when each stick was last heard
        if not self.session.frozen and any(task.parameters for task in self.session.taught.values()):
            hear_steering(self, self._on_steering)
            every(self, 0.05, self._drop_silent_sticks)
        every(self, HEARTBEAT, self._beat)
        if self._real:
            every(self, REAL_ROBOT_HEARTBEAT, partial(self._send_status, self._real))

    def _refit(self, job: Any, done: Any) -> None:
        def adopt(model: Any) -> None:
            done(model)
            self._step()

        self._background(job, adopt)

    def _follow(self, robots: Any) -> None:
        """Listen to teammates in other processes."""
        for robot in set(robots) - self._followed:
            self._followed.add(robot)
            self.create_subscription(
                msg.Shared,
                f"{robot}/shared",
                lambda m: self._group.team.hear(to_record(m, records.Shared)),
                LATCHED,
            )

    def _on_teammate(self, status: Any) -> None:
        if status.robot in self._followed and status.robot not in self.learners:
            self._teammates.heard(status.robot)
            self._group.team.alive(status.robot, status.boot_id)

    def _on_steering(self, steering: Steering) -> None:
        if executive := self._group.executives.get(steering.robot):
            executive.steering = None
            if steering.choice:
                executive.steering = replace(
                    steering, choice=executive.job.task.check_action(steering.choice)
                )
                self._steered[steering.robot] = time.monotonic()
            if executive.request:
                self._group.step([steering.robot])

    def _drop_silent_sticks(self) -> None:
        for robot, heard in list(self._steered.items()):
            if time.monotonic() - heard > LAPSE_SECONDS:
                del self._steered[robot]
                self._group.executives[robot].steering = None

    def _on_queue(self, queue: Any) -> None:
        self._group.hear_queue(item.request.robot for item in queue.items)

    def _on_observation(self, robot: str, observation: records.Observation) -> None:
        self._bodies.heard(robot)
        try:
            self._group.hear_observation(robot, observation)
        except InputError as error:
            self.get_logger().error(f"{robot} stands still: {error}", throttle_duration_sec=5)
        if robot in self._real:
            self._group.step([robot])
        elif self._tick and self._settled.tick != self._tick.number:
            self._step_soon()

    def _on_tick(self, message: Any) -> None:
        tick = to_record(message, records.Tick)
        if tick.robots and tick != self._tick:
            self._tick = tick
            self._step_soon()

    def _step(self) -> None:
        tick = self._tick
        if tick is None or not self._in_step(tick):
            self._group.step(filter(self._needs_no_tick, self.learners))
            return
        self._group.step()
        executives = [self._group.executives[robot] for robot in self._simulated]
        if not executives or (
            self.session.repeatable and (self._group.fitting or not self._group.situation.current)
        ):
            return
        settled = records.Settled(
            self._settled.party,
            tick.boot_id,
            tick.number,
            self._group.log.revision,
            tick.epoch,
            self._settled.robots,
            tuple(request_mark(executive.request) for executive in executives),
            tuple(executive.goal.decision_id if executive.goal else "" for executive in executives),
        )
        if settled != self._settled:
            self._settled = settled
            self._settled_publisher.publish(to_message(settled, msg.Settled))

    def _needs_no_tick(self, robot: str) -> bool:
        """An answer need not wait for another robot's lost observation, unless the run must be repeatable."""
        request = self._group.executives[robot].request
        answered = request is not None and request.id in self._group.log.labels
        return robot in self._real or robot not in self._bodies or (answered and not self.session.repeatable)

    def _in_step(self, tick: records.Tick) -> bool:
        """Simulated robots decide only on a whole tick, so that each sees what its teammates saw in it."""
        numbers = dict(zip(tick.robots, tick.observations, strict=False))
        for robot in self._simulated:
            executive = self._group.executives[robot]
            seen = executive.observation
            if seen is None or (seen.boot_id, seen.number) != (tick.boot_id, numbers.get(robot)):
                return False
            if self.session.repeatable and not executive.admitted:
                return False
        control = self._group.situation.control
        return not self.session.repeatable or (control is not None and control.epoch == tick.epoch)

    def _beat(self) -> None:
        for robot in self._bodies.expire():
            self._group.hear_observation(robot, None)
        for robot in self._teammates.expire():
            self._group.team.gone(robot)
        for robot, executive in self._group.executives.items():
            goal = executive.goal
            seen = executive.observation
            if goal and seen and seen.last_decision != goal.decision_id:
                self.learners[robot].goals.resend(goal)
        self._teacher.poll()
        self._step()
        self._send_status(self._simulated)
        if self._simulated and any(executive.admitted for executive in self._group.executives.values()):
            self._settled_publisher.publish(to_message(self._settled, msg.Settled))

    def _send_status(self, robots: list[str]) -> None:
        executives = (self._group.executives[robot] for robot in robots)
        statuses = [to_message(one.status, msg.Status) for one in executives if one.admitted]
        for status in statuses:
            self.learners[status.robot].beat(status)
        self._digest.beat(statuses)


def main() -> None:
    def make_nodes() -> list[Node]:
        host = LearnerHost()
        return [host, *host.learners.values()]

    run_fleet_node(make_nodes)


if __name__ == "__main__":
    main()
