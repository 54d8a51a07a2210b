"""Decides when a scripted session has ended: at success, at the budget, or with nothing left to teach."""

import math
from collections.abc import Mapping
from typing import Any

from cba_core.robot.policy import Policy, Worker, inline
from cba_core.sim.evaluation import evaluate
from cba_core.storage.log import Log
from cba_core.storage.summary import summarize
from cba_core.teacher.state import TeachingState

# Evaluating after every input would cost far more than teaching does.
GROWTH_BETWEEN_EXAMS = 1.1
STOPPING_STREAM, REPORTING_STREAM = 1, 2


class StoppingRule:
    def __init__(self, teaching: TeachingState, policies: Mapping[str, Policy], worker: Worker) -> None:
        self.busy = False
        self.result: dict[str, Any] | None = None
        self._teaching, self._policies, self._worker = teaching, policies, worker
        self._session, self._script = teaching.session, teaching.session.script
        self._examined = 0
        self._episode = teaching.control.episode
        self._inputs_at_episode = teaching.log.inputs
        self._idle_episodes = 0

    def look(self) -> None:
        """Evaluate the frozen policy if that is due. The evaluation teaches nothing."""
        if self.busy or self.result:
            return
        inputs = self._teaching.log.inputs
        new_episode = self._teaching.control.episode != self._episode
        if new_episode:
            self._idle_episodes = self._idle_episodes + 1 if inputs == self._inputs_at_episode else 0
            self._episode, self._inputs_at_episode = self._teaching.control.episode, inputs
        last = (
            inputs >= self._script.budget * len(self._policies)
            or self._idle_episodes >= self._script.patience
        )
        grown = inputs >= math.ceil(self._examined * GROWTH_BETWEEN_EXAMS)
        if last or (inputs > self._examined and (grown or self._idle_episodes)):
            self.busy, self._examined = True, inputs
            log = self._teaching.log if self._worker is inline else Log(self._teaching.log.entries)
            self._worker(lambda: self._sit(log, last), lambda marks: self._record(inputs, last, *marks))

    def _sit(self, log: Log, last: bool) -> tuple[float | None, float | None]:
        """The success that decides whether to stop and, on stopping, the success on other episodes."""
        session, domain = self._session, self._session.simulation
        if domain is None or not self._script.evaluate:
            return None, None
        for policy in self._policies.values():
            policy.refresh(log, inline)
        models = {robot: self._policies[session.policy_of(robot)].model for robot in session.names}
        success = evaluate(domain, models, session.seed, STOPPING_STREAM, give_up_below=self._script.target)
        stops = last or success >= self._script.target
        return success, evaluate(domain, models, session.seed, REPORTING_STREAM) if stops else None

    def _record(self, inputs: int, last: bool, success: float | None, reported: float | None) -> None:
        self.busy = False
        teaching = self._teaching
        converged = success is not None and success >= self._script.target
        if success is not None:
            teaching.timeline.note("evaluation", inputs=inputs, success=success)
        if converged or last:
            self.result = summarize(teaching.log, teaching.timeline.tally, teaching.timeline.time)
            if reported is not None:
                self.result |= {"success": reported, "converged": converged}
            teaching.timeline.save()
            teaching.store.set(result=self.result | {"revision": teaching.log.revision})
