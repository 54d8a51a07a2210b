"""A whole session in one process, on a simulated clock: the objects of ROS, with calls for messages."""

import json
from typing import Any

from cba_core.config.session import Session
from cba_core.enums import Activity
from cba_core.errors import InputError
from cba_core.records import Control, Goal, Observation, Request, Shared, Status, Step
from cba_core.robot.group import RobotGroup
from cba_core.robot.policy import inline
from cba_core.sim.bodies import Simulation
from cba_core.sim.person import scripted_teacher
from cba_core.sim.stopping_rule import StoppingRule
from cba_core.skills import skill_policies
from cba_core.storage.store import Store
from cba_core.teacher.inputs.recorder import InputRecorder
from cba_core.teacher.state import TeachingState
from cba_core.terminal.progress import Pulse


class OfflineSession:
    def __init__(self, session: Session, store: Store | None = None) -> None:
        if session.simulation is None or not session.repeatable:
            raise InputError(
                "a session without ROS needs a domain, simulated bodies and the scripted teacher"
            )
        self.teaching = TeachingState(session, store or Store.in_memory())
        self.recorder = InputRecorder(self.teaching)
        # Ids must differ from those of an earlier run on the same store.
        boot_id = f"offline{self.teaching.log.revision}x{self.teaching.timeline.tally.steps.total()}"
        links = dict.fromkeys(session.names, self)
        self.group = RobotGroup(session, boot_id, links, inline, skills=skill_policies(session))
        self.simulation = Simulation(session, session.simulation, boot_id, self._observed)
        self.teacher = scripted_teacher(self.teaching, self.recorder)
        self._tick = session.simulation.tick
        self._pulse = Pulse()
        self.recorder.listeners.append(lambda entry: self.group.hear_entries([entry], entry.revision))
        self.teaching.stop_state.listeners.append(self._control_changed)
        self.group.hear_entries(self.teaching.log.entries, self.teaching.log.revision)
        for robot, executive in self.group.executives.items():
            executive.admitted = True
            self.teaching.hear_status(Status(robot, boot_id, Activity.ACTING))
        self._control_changed(self.teaching.control)
        self.stopping_rule = StoppingRule(self.teaching, self.recorder, self.group.policies, inline)

    def run(self) -> dict[str, Any]:
        """Teach until success or the budget, and return the figures."""
        while self.stopping_rule.result is None:
            self.step()
        return self.stopping_rule.result

    def run_until_clean(self) -> None:
        """Teach on, within the budget, to the papers' stopping rule: an episode that needs no teacher."""
        teaching = self.teaching
        tally = self.teaching.timeline.tally
        # The episode in progress has already needed the teacher.
        before = None
        for _ in range(teaching.session.script.patience):
            ended = self.run_episode()
            troubles = tally.waits, tally.wrong, teaching.log.inputs
            if not ended or troubles == before:
                break
            before = troubles
        teaching.timeline.save()

    def run_episode(self) -> bool:
        """Teach, with no test, to the end of the episode. False if the budget is spent first."""
        teaching = self.teaching
        episode = self.teaching.control.episode
        while teaching.control.episode == episode and teaching.log.inputs < teaching.session.budget:
            self.step(examine=False)
        return teaching.control.episode != episode

    def step(self, examine: bool = True) -> None:
        """One tick: robots decide, the teacher attends, robots hear the answer, and the world moves."""
        revision = self.teaching.log.revision
        self._pulse(self._progress)
        self.group.step()
        self.teacher.attend()
        if self.teaching.log.revision != revision:
            self.group.step()
        if examine:
            self.stopping_rule.look()
        if not (examine and self.stopping_rule.result):
            self._advance()

    def _progress(self) -> str:
        session = self.teaching.session
        log = self.teaching.log
        episode = self.teaching.control.episode
        return (
            f"Seed {session.seed}: {log.inputs} of at most {session.budget} inputs, in episode {episode + 1}"
        )

    def _advance(self) -> None:
        self.simulation.advance()
        self.teaching.advance(self._tick)
        if self.simulation.over:
            tick = self.simulation.next_tick()
            self.teaching.end_episode(tick.success, json.loads(tick.measures), tick.runs, tick.why)
            self.teaching.timeline.save()

    def ask(self, request: Request) -> None:
        self.teaching.hear_request(request)

    def act(self, step: Step, goal: Goal) -> None:
        self.teaching.hear_step(step)
        self.simulation.execute(step.robot, goal)

    def delegate(self, step: Step) -> None:
        self.teaching.hear_step(step)

    def cancel(self) -> None:
        """Simulated robots decide only at a standstill."""

    def share(self, shared: Shared) -> None:
        """The group has told its own robots, and there are no others."""

    def _observed(self, robot: str, observation: Observation) -> None:
        self.group.hear_observation(robot, observation)

    def _control_changed(self, control: Control) -> None:
        self.group.hear_control(control)
        self.simulation.hear(control)
