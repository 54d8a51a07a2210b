"""Decides when a scripted session has ended: at success, at the budget, or with nothing left to teach."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

from cba_core.config.session import Session
from cba_core.robot.policy import Policy, Worker, inline
from cba_core.sim.evaluation import Models, Watcher, assess, evaluate
from cba_core.storage.log import Log
from cba_core.storage.summary import summarize
from cba_core.teacher.state import TeachingState

# Evaluating after every input would cost far more than teaching does.
GROWTH_BETWEEN_EXAMS = 1.1
STOPPING_STREAM, REPORTING_STREAM = 1, 2


def _models(session: Session, policies: Mapping[str, Policy], log: Log) -> Models:
    for policy in policies.values():
        policy.refresh(log, inline)
    return {robot: policies[session.policy_of(robot)].model for robot in session.names}


def report_on(
    session: Session, policies: Mapping[str, Policy], log: Log, watch: Watcher | None = None
) -> dict[str, float]:
    """A full evaluation, on episodes that no stopping rule has seen: always acting, and as deployed."""
    if session.simulation is None:
        return {}
    play = partial(
        assess, session.simulation, _models(session, policies, log), session.seed, REPORTING_STREAM
    )
    acting, alone = play(watch=watch), play(autonomy=session.autonomy)
    measures = {f"measure.{name}": value for name, value in acting.measures.items()}
    return {"success": acting.success, "success_alone": alone.success, "asked": alone.asked, **measures}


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

    def _sit(self, log: Log, last: bool) -> tuple[float | None, dict[str, float]]:
        """The success that decides whether to stop and, on stopping, the figures from other episodes."""
        session, domain = self._session, self._session.simulation
        if domain is None or not self._script.evaluate:
            return None, {}
        models = _models(session, self._policies, log)
        success = evaluate(domain, models, session.seed, STOPPING_STREAM, give_up_below=self._script.target)
        stops = last or success >= self._script.target
        return success, report_on(session, self._policies, log) if stops else {}

    def _record(self, inputs: int, last: bool, success: float | None, reported: dict[str, float]) -> None:
        self.busy = False
        teaching = self._teaching
        converged = success is not None and success >= self._script.target
        if success is not None:
            teaching.timeline.note("evaluation", inputs=inputs, success=success)
        if converged or last:
            self.result = summarize(teaching.log, teaching.timeline.tally, teaching.timeline.time)
            if reported:
                self.result |= reported | {"converged": converged}
            teaching.timeline.save()
            teaching.store.set(result=self.result | {"revision": teaching.log.revision})
