"""Runs the session's clock and episodes inside the teacher node, and the scripted teacher if there is one."""

import json
import time
from collections.abc import Callable
from typing import Any

from cba_core import records
from cba_core.enums import StopCommand
from cba_core.nodes.clock_follower import ClockFollower
from cba_core.nodes.convert import to_message, to_record
from cba_core.nodes.qos import LATCHED, STREAM
from cba_core.nodes.running import Finished, background, every
from cba_core.nodes.session_node import SessionNode
from cba_core.readiness.examiner import Examiner
from cba_core.robot.group import learning_policy
from cba_core.robot.liveness import HEARTBEAT
from cba_core.robot.simulated_time import RESTARTED, SimulatedTime
from cba_core.sim.lockstep import TEACHER, Barrier, request_mark
from cba_core.sim.person import scripted_teacher
from cba_core.sim.scripted_teacher import ScriptedTeacher
from cba_core.sim.stopping_rule import StoppingRule
from cba_core.skills import skill_policies
from cba_core.teacher.inputs.recorder import InputRecorder
from cba_core.teacher.state import TeachingState
from cba_msgs import msg

CLOCK_PERIOD = 0.05
# A person gets to see how an episode ended.
CURTAIN_SECONDS = 1.5
# How long a repeatable session waits for all of its robots before it starts without some.
MUSTER_SECONDS = 30.0


class SessionClock:
    def __init__(self, node: SessionNode, teaching: TeachingState, recorder: InputRecorder) -> None:
        self._node = node
        self._teaching = teaching
        self._session = teaching.session
        self._tick: records.Tick | None = None
        self._started = self._now = self._tick_heard = time.monotonic()
        self._simulated = SimulatedTime()
        self._follower = ClockFollower(node, self._simulated) if self._session.follows_clock else None
        self._scripted: tuple[ScriptedTeacher, StoppingRule] | None = None
        if self._session.teacher == "scripted":
            self._background = background(node)
            policies = {name: learning_policy(self._session, name) for name in self._session.policies}
            policies |= skill_policies(self._session)
            self._scripted = (
                scripted_teacher(teaching, recorder),
                StoppingRule(teaching, recorder, policies, self._examine),
            )
        node.create_subscription(msg.Tick, "world", self._on_tick, LATCHED)
        if not self._session.repeatable:
            every(node, CLOCK_PERIOD, self._follow_steady_clock)
            return
        self._barrier = Barrier(True, node.get_logger().warning)
        self._attended: records.Tick | None = None
        self._mustered = False
        self._settled = records.Settled(TEACHER, "", 0, 0, 0)
        self._publisher = node.create_publisher(msg.Settled, "settled", STREAM)
        node.create_subscription(msg.Settled, "settled", self._on_settled, STREAM)
        every(node, HEARTBEAT, self._beat)

    @property
    def examiner(self) -> Examiner | None:
        return self._scripted[1].readiness if self._scripted else None

    @property
    def notice(self) -> str:
        """What the teacher must know of the robots' time."""
        is_paused = self._simulated.heard and self._simulated.paused
        return "The simulator is paused: its /clock stands still." if is_paused else ""

    def _robot_seconds(self) -> float | None:
        """Return how far another simulator's clock has gone since the last call."""
        if self._follower is None:
            return None
        before, resets = self._simulated.elapsed, self._simulated.resets
        self._follower.poll()
        if self._simulated.resets != resets:
            self._teaching.referee.interrupt(RESTARTED)
        return self._simulated.elapsed - before

    def _examine(self, job: Callable[[], Any], done: Callable[[Any], None]) -> None:
        def record(marks: Any) -> None:
            done(marks)
            self.poll()

        self._background(job, record)

    def _on_tick(self, message: Any) -> None:
        tick = to_record(message, records.Tick)
        if tick != self._tick:
            self._tick = tick
            self._tick_heard = time.monotonic()
            self.poll()

    def _end_episode(self) -> None:
        tick = self._tick
        control = self._teaching.control
        if tick and tick.over and tick.episode == control.episode and not control.holds:
            self._teaching.end_episode(tick.success, json.loads(tick.measures or "{}"), tick.runs, tick.why)

    def _follow_steady_clock(self) -> None:
        before = self._now
        self._now = time.monotonic()
        robot_seconds = self._robot_seconds()
        # A verdict holds only for the lessons that were examined, so the script and its clock wait for it.
        if self._scripted and not self._examined():
            return
        real = self._session.has_hardware
        self._teaching.advance(
            (self._now - before) * (self._session.speed if self._scripted and not real else 1), robot_seconds
        )
        if self._scripted or self._now - self._tick_heard > CURTAIN_SECONDS / self._session.speed:
            self._end_episode()
        if self._scripted:
            # Emulated robots put themselves back. Only a person can say that real ones are in place.
            if self._teaching.control.repositioning and not self._teaching.control.paused and not real:
                self._teaching.stop_state.command(StopCommand.RESUME)
            self._scripted[0].attend()

    def _examined(self) -> bool:
        """Apply the stopping rule, and say whether its evaluation has finished."""
        assert self._scripted
        stopping_rule = self._scripted[1]
        stopping_rule.look()
        if stopping_rule.result:
            self._node.get_logger().info(f"finished: {json.dumps(stopping_rule.result)}")
            raise Finished
        return not stopping_rule.busy

    def _on_settled(self, message: Any) -> None:
        if message.party != TEACHER:
            self._barrier.hear(to_record(message, records.Settled))
            self.poll()

    def _beat(self) -> None:
        self.poll()
        self._publisher.publish(to_message(self._settled, msg.Settled))

    def poll(self) -> None:
        """In lockstep, take the teacher's turn once everything that the robots did in this tick has arrived."""
        tick = self._tick
        teaching = self._teaching
        domain = self._session.simulation
        if not (self._session.repeatable and self._scripted and tick and domain):
            return
        self._end_episode()
        done = (self._settled.boot_id, self._settled.tick) == (tick.boot_id, tick.number)
        if (
            done
            or tick.epoch != teaching.control.epoch
            or teaching.control.holds
            or not self._heard_all(tick)
        ):
            return
        if self._attended != tick:
            self._attended = tick
            self._scripted[0].attend()
        if self._heard_all(tick) and self._examined():
            # The simulator now steps, and what robots do next must be stamped with the new time.
            teaching.advance(domain.tick)
            self._settled = records.Settled(
                TEACHER, tick.boot_id, tick.number, teaching.log.revision, tick.epoch
            )
            self._publisher.publish(to_message(self._settled, msg.Settled))

    def _heard_all(self, tick: records.Tick) -> bool:
        if not self._barrier.reached(tick, self._teaching.log.revision):
            return False
        hosts = self._barrier.parties.values()
        self._mustered |= sum(len(host.robots) for host in hosts) >= len(self._session.names)
        self._mustered |= time.monotonic() - self._started > MUSTER_SECONDS
        for host in hosts:
            for robot, request, decision in zip(host.robots, host.requests, host.decisions, strict=False):
                member = self._teaching.members.get(robot)
                if member is None or not member.online or request != request_mark(member.request):
                    return False
                if decision and decision not in member.recent:
                    return False
        return self._mustered and bool(hosts)
