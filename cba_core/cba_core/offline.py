"""A whole session in one process, on a simulated clock: the objects of ROS, with calls for messages."""

import json
from typing import Any

import numpy as np

from cba_core.clerk import Clerk
from cba_core.crew import Crew
from cba_core.desk import Desk
from cba_core.errors import InputError
from cba_core.examiner import Examiner
from cba_core.policy import inline
from cba_core.records import Control, Goal, Observation, Request, Shared, Status, Step
from cba_core.scripted import ScriptedTeacher
from cba_core.session import Session
from cba_core.simulation import Simulation
from cba_core.store import Store


class OfflineSession:
    def __init__(self, session: Session, store: Store | None = None) -> None:
        if session.simulation is None or not session.repeatable:
            raise InputError(
                "a session without ROS needs a domain, simulated bodies and the scripted teacher"
            )
        self.desk = Desk(session, store or Store.in_memory())
        self.clerk = Clerk(self.desk)
        # Ids must differ from those of an earlier run on the same store.
        boot_id = f"offline{self.desk.log.revision}x{self.desk.journal.tally.steps.total()}"
        self.crew = Crew(session, boot_id, dict.fromkeys(session.names, self), inline)
        self.simulation = Simulation(session, session.simulation, boot_id, self._observed)
        self.teacher = ScriptedTeacher(self.desk, self.clerk, np.random.default_rng([session.seed, 3]))
        self.examiner = Examiner(self.desk, self.crew.policies, inline)
        self._tick = session.simulation.tick
        self.clerk.listeners.append(lambda entry: self.crew.hear_entries([entry], entry.revision))
        self.desk.switchboard.listeners.append(self._control_changed)
        self.crew.hear_entries(self.desk.log.entries, self.desk.log.revision)
        for robot, pilot in self.crew.pilots.items():
            pilot.admitted = True
            self.desk.hear_status(Status(robot, boot_id, "starting"))
        self._control_changed(self.desk.control)

    def run(self) -> dict[str, Any]:
        """Teach until success or the budget, and return the figures."""
        while self.examiner.result is None:
            self.step()
        return self.examiner.result

    def run_until_clean(self) -> None:
        """Teach on, within the budget, to the papers' stopping rule: an episode that needs no teacher."""
        desk, script = self.desk, self.desk.session.script
        tally = desk.journal.tally
        # The episode in progress has already needed the teacher.
        before = None
        for _ in range(script.patience):
            episode = desk.control.episode
            while desk.control.episode == episode and desk.log.inputs < script.budget * len(
                self.crew.policies
            ):
                self.step(examine=False)
            troubles = tally.waits, tally.wrong, desk.log.inputs
            if troubles == before or desk.control.episode == episode:
                break
            before = troubles
        desk.journal.save()

    def step(self, examine: bool = True) -> None:
        """One tick: robots decide, the teacher attends, robots hear the answer, and the world moves."""
        revision = self.desk.log.revision
        self.crew.step()
        self.teacher.attend()
        if self.desk.log.revision != revision:
            self.crew.step()
        if examine:
            self.examiner.look()
        if not (examine and self.examiner.result):
            self._advance()

    def _advance(self) -> None:
        self.simulation.advance()
        self.desk.advance(self._tick)
        if self.simulation.over:
            tick = self.simulation.next_tick()
            self.desk.end_episode(tick.success, json.loads(tick.measures))
            self.desk.journal.save()

    def ask(self, request: Request) -> None:
        self.desk.hear_request(request)

    def act(self, step: Step, goal: Goal) -> None:
        self.desk.hear_step(step)
        self.simulation.execute(step.robot, goal)

    def share(self, shared: Shared) -> None:
        """The crew has told its own robots, and there are no others."""

    def _observed(self, robot: str, observation: Observation, completed: bool) -> None:
        self.crew.hear_observation(robot, observation)

    def _control_changed(self, control: Control) -> None:
        self.crew.hear_control(control)
        self.simulation.hear(control)
