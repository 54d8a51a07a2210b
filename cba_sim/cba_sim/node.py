"""The simulator node: the topics and the clock of a Simulation, for any domain."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from cba_core import records
from cba_core.errors import InputError
from cba_core.nodes.body import BodyPort, open_motion_log
from cba_core.nodes.convert import to_message, to_record
from cba_core.nodes.goals import hear_batches
from cba_core.nodes.qos import LATCHED, STREAM
from cba_core.nodes.running import every, once_soon, run_fleet_node
from cba_core.nodes.scenes import ScenePublisher
from cba_core.nodes.session_node import SessionNode
from cba_core.robot.interlock import Refusal
from cba_core.robot.liveness import HEARTBEAT
from cba_core.sim.bodies import Simulation
from cba_core.sim.lockstep import TEACHER, Barrier
from cba_msgs import msg

SCENE_PERIOD = 0.04


class SimulatorNode(SessionNode):
    def __init__(self) -> None:
        super().__init__("simulator")
        if self.session.simulation is None or not self.session.simulated:
            raise InputError(f"{self.session.path}: no robot has a simulated body")
        self._tick_seconds = self.session.simulation.tick
        speed = ParameterDescriptor(
            description="The most that simulated time may run faster than real time.",
            floating_point_range=[FloatingPointRange(from_value=1e-6, to_value=1e9)],
        )
        self.declare_parameter("speed", float(self.session.speed), speed)
        self._simulation = simulation = Simulation(
            self.session, self.session.simulation, self.boot_id, self._report
        )
        self._barrier = Barrier(self.session.repeatable, self.get_logger().warning)
        self._tick: records.Tick | None = None
        self._paced = self._scene_due = 0.0
        self._stamps: dict[str, float] = {}
        self._reported: set[str] = set()
        motion_log = open_motion_log(self)
        self._ports = {
            robot: BodyPort(
                self,
                robot,
                partial(self._execute, robot),
                partial(self._halt, simulation.cancel, robot),
                partial(self._halt, simulation.stop, robot),
                motion_log,
            )
            for robot in self.session.simulated
        }
        hear_batches(self, lambda robot, goal: robot in self._ports and self._ports[robot].take(goal))
        self._ticks = self.create_publisher(msg.Tick, "world", LATCHED)
        self._scenes = ScenePublisher(self, lambda: simulation.world.scene() if simulation.world else None)
        # /clock is global, so it is published only for a session that asks for it.
        self._sim_clock = (
            self.create_publisher(Clock, "/clock", STREAM) if self.session.use_sim_time else None
        )
        self.create_subscription(msg.Control, "teacher/control", self._on_control, LATCHED)
        self.create_subscription(msg.Settled, "settled", self._on_settled, STREAM)
        self._pace_soon = once_soon(self, self._pace)
        self._pacer = every(self, 0.05, self._pace)
        every(self, 2 * HEARTBEAT, self._beat)
        every(self, 0.1, self._scenes.greet)

    def _report(self, robot: str, observation: records.Observation) -> None:
        self._stamps[robot] = observation.stamp if self._sim_clock else time.time()
        self._reported.add(robot)
        self._ports[robot].report(replace(observation, stamp=self._stamps[robot]))

    def _beat(self) -> None:
        for robot in self._ports.keys() - self._reported:
            stamp = self._stamps.get(robot, 0.0)
            self._ports[robot].report(replace(self._simulation.observation(robot), stamp=stamp))
        self._reported.clear()
        self._show()

    def _execute(self, robot: str, goal: records.Goal) -> Refusal | None:
        self._pace_soon()  # the clock may have been waiting for this goal
        return self._simulation.execute(robot, goal)

    def _halt(self, halt: Any, robot: str) -> None:
        halt(robot)
        self._announce()

    def _on_control(self, message: Any) -> None:
        if self._tick is None and self.session.repeatable:
            self._barrier.hear(records.Settled(TEACHER, "", 0, 0, 0))
        if self._simulation.hear(to_record(message, records.Control)):
            self._scene_due = 0.0
            self._announce()

    def _on_settled(self, message: Any) -> None:
        self._barrier.hear(to_record(message, records.Settled))
        self._pace()

    def _pace(self) -> None:
        """The speed is a ceiling: a tick also waits until every live party has had its say."""
        now, period = time.monotonic(), self._tick_seconds / self.get_parameter("speed").value
        if now < self._paced + period or not self._simulation.running or not self._all_settled():
            return
        # A late tick may be made up for, but by no more than half a period.
        self._paced = max(self._paced + period, now - period / 2)
        self._pacer.timer_period_ns = int(1e9 * min(max(period / 2, 0.01), 0.05))
        self._simulation.advance()
        self._announce()

    def _all_settled(self) -> bool:
        teacher = self._barrier.parties.get(TEACHER)
        if self._tick is None or not self._barrier.reached(self._tick, teacher.revision if teacher else 0):
            return False
        interlocks = self._simulation.interlocks
        return all(
            not decision or robot not in interlocks or interlocks[robot].has_seen(decision)
            for party in self._barrier.parties.values()
            for robot, decision in zip(party.robots, party.decisions, strict=False)
        )

    def _announce(self) -> None:
        if self._sim_clock:
            self._sim_clock.publish(Clock(clock=Time(seconds=self._simulation.time).to_msg()))
        # The scene goes first, so that the teacher node has it when the robots' decisions arrive.
        if time.monotonic() >= self._scene_due or self._simulation.over:
            self._show()
        self._tick = self._simulation.next_tick()
        self._ticks.publish(to_message(self._tick, msg.Tick))

    def _show(self) -> None:
        self._scene_due = time.monotonic() + SCENE_PERIOD * (5 if self.session.repeatable else 1)
        self._scenes.show()


def main() -> None:
    run_fleet_node(SimulatorNode)


if __name__ == "__main__":
    main()
