"""Simulated bodies: a domain's world behind the interface that real robots have."""

import json
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cba_core.config.session import Session
from cba_core.domain import Domain, World, attempts
from cba_core.enums import StepOutcome
from cba_core.errors import about
from cba_core.plugins.slow_calls import A_STEP, watched
from cba_core.records import Control, Goal, Observation, Tick
from cba_core.robot.interlock import Interlock, Refusal
from cba_core.task.choice import Choice


class Simulation:
    """`report` hears each robot's new observations."""

    def __init__(
        self, session: Session, domain: Domain, boot_id: str, report: Callable[[str, Observation], None]
    ) -> None:
        self.world: World | None = None
        self.control = Control()
        self.time = 0.0
        self._tasks = {robot: session.body_task(robot) for robot in session.simulated}
        self.interlocks = {robot: Interlock(boot_id, task) for robot, task in self._tasks.items()}
        self._session = session
        self._domain = domain
        self._boot_id = boot_id
        self._report = report
        self._names = {robot: tuple(f.name for f in self._tasks[robot].sensed) for robot in self.interlocks}
        self._readings: dict[str, dict[str, float]] = {}
        self.over = False
        self._starting: dict[str, Choice] = {}
        self._ticks = 0

    def hear(self, control: Control) -> bool:
        news = [interlock.hear(control) for interlock in self.interlocks.values()]
        if not any(news):
            return False
        new_episode = self.world is None or control.episode != self.control.episode
        self.control = control
        self._halt_all()
        if new_episode:
            self.world = None  # a world may hold something that the next one needs
            present = self._session.present(control.episode)
            self.world = self._domain.world(
                np.random.default_rng([self._session.seed, 0, control.episode]), present
            )
            self._readings = {robot: self._read(self.world, robot) for robot in present}
            self.over = False
        self._report_all()
        return True

    def execute(self, robot: str, goal: Goal) -> Refusal | None:
        """Start a primitive, or say why not."""
        refusal = self.interlocks[robot].admit(goal, Refusal.HELD if self._idle(robot) else None)
        if not refusal:
            self._starting[robot] = self._tasks[robot].choice(goal.action)
        return refusal

    def cancel(self, robot: str) -> None:
        self._halt(robot)
        self._announce(robot)

    def stop(self, robot: str) -> None:
        self.interlocks[robot].stop()
        self.cancel(robot)

    @property
    def running(self) -> bool:
        return self.world is not None and not self.over and not self.control.holds

    def advance(self) -> None:
        if self.world is None or not self.running:
            return
        self.time += self._domain.tick
        # By name, so that the world's noise does not depend on which goal arrived first.
        for robot, action in sorted(self._starting.items()):
            self.world.start(robot, action)
        self._starting.clear()
        with watched(A_STEP):
            done = self.world.advance()
        for robot in done:
            blocked = self.world.blocked(robot)
            self.interlocks[robot].finished(StepOutcome.BLOCKED if blocked else StepOutcome.DONE, blocked)
            self._readings[robot] = self._read(self.world, robot)
        self.over = self.world.over
        for robot in done:
            self._announce(robot)
        if self.over:
            self._halt_all()
            self._report_all()

    def next_tick(self) -> Tick:
        self._ticks += 1
        ended = self.world if self.over else None
        return Tick(
            self._boot_id,
            self._ticks,
            self.time,
            self.control.episode,
            self.control.epoch,
            tuple(self.interlocks),
            tuple(interlock.number for interlock in self.interlocks.values()),
            over=self.over,
            success=float(ended.success) if ended else 0.0,
            measures=json.dumps(ended.measures(), default=float) if ended else "",
            runs=attempts(ended, list(self._readings)) if ended and ended.apart else (),
            why=ended.why_failed() if ended and ended.success < 1 else "",
        )

    def observation(self, robot: str) -> Observation:
        reading = self._readings.get(robot, {})
        resting = bool(reading and self.world and self.world.resting(robot))
        held = self.over or bool(self._finished(robot))
        seen = self.interlocks[robot].observation(self.time, reading, resting, held, self._idle(robot))
        return replace(seen, simulated=True, simulated_time=self.time)

    def _finished(self, robot: str) -> str:
        return self.world.finished(robot) if self.world and robot in self._readings else ""

    def _idle(self, robot: str) -> str:
        if self.over:
            return "the episode has ended"
        if robot not in self._readings:
            return "not in this episode"
        return self._finished(robot) if self._readings[robot] else "waiting for its turn"

    def _read(self, world: World, robot: str) -> dict[str, float]:
        with about(f"the body of {robot}"):
            if not (reading := world.observe(robot)):
                return {}
            return dict(zip(self._names[robot], self._tasks[robot].check_reading(reading), strict=True))

    def _halt(self, robot: str) -> None:
        if self.world and self.interlocks[robot].moving:
            if self._starting.pop(robot, None) is None:
                self.world.halt(robot)
            self.interlocks[robot].finished(StepOutcome.CANCELLED)
            self._readings[robot] = self._read(self.world, robot)

    def _halt_all(self) -> None:
        for robot in self.interlocks:
            self._halt(robot)

    def _announce(self, robot: str) -> None:
        self.interlocks[robot].observed()
        self._report(robot, self.observation(robot))

    def _report_all(self) -> None:
        for robot in self.interlocks:
            self._announce(robot)
