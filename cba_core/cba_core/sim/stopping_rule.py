"""Decides when a scripted session has ended: at success or "ready", at the budget, or with nothing to teach."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from cba_core.config.session import Session
from cba_core.method import Model
from cba_core.methods.trusted import TrustedModel
from cba_core.robot.executive import Watcher
from cba_core.robot.policy import Policy, Worker, inline
from cba_core.sim.evaluation import Models, assess, evaluate
from cba_core.sim.scripted_teacher import teacher_seconds
from cba_core.sim.trial import Trial, run_trial
from cba_core.storage.log import Log
from cba_core.storage.summary import summarize
from cba_core.storage.timeline import Timeline
from cba_core.teacher.readiness_watch import ReadinessWatch
from cba_core.teacher.state import TeachingState

# Evaluating after every input would cost far more than teaching does.
GROWTH_BETWEEN_EXAMS = 1.1
# A test of more robots takes a minute, so it waits until an episode has shown all that it has to teach.
LARGE_FLEET = 100
STOPPING_STREAM, REPORTING_STREAM = 1, 2
# A trial takes as long on the session clock as it does beside a person, who goes on teaching meanwhile.
TRIAL_DECISIONS_A_SECOND = 7000


def _fitted(policies: Mapping[str, Policy], log: Log) -> dict[str, Model | None]:
    for policy in policies.values():
        policy.refresh(log, inline)
    return {name: policy.model for name, policy in policies.items()}


def robots_models(session: Session, policies: Mapping[str, Policy], log: Log, ready: bool = False) -> Models:
    fitted = {name: TrustedModel(m) if m and ready else m for name, m in _fitted(policies, log).items()}
    return {robot: fitted[session.policy_of(robot)] for robot in session.names}


def report_on(session: Session, models: Models, watch: Watcher | None = None) -> dict[str, float]:
    """A full evaluation, on episodes that no stopping rule has seen: always acting, and as deployed."""
    if session.simulation is None:
        return {}
    play = partial(assess, session.simulation, models, session.seed, REPORTING_STREAM)
    alone = play(autonomy=session.autonomy)
    acting = play(watch=watch) if alone.asked or watch else alone
    measures = {f"measure.{name}": value for name, value in acting.measures.items()}
    return {"success": acting.success, "success_alone": alone.success, "asked": alone.asked, **measures}


class StoppingRule:
    """The exact script stops at a hidden test of success, and the person when the session says "ready"."""

    def __init__(self, teaching: TeachingState, policies: Mapping[str, Policy], worker: Worker) -> None:
        self.busy = False
        self.result: dict[str, Any] | None = None
        self._teaching, self._policies, self._worker = teaching, policies, worker
        self._session, self._script = teaching.session, teaching.session.script
        self._domain = self._session.simulation if self._script.evaluate else None
        tries = self._domain and self._script.person and self._session.repeatable
        self.readiness = ReadinessWatch(
            teaching, self._start_trial if tries else None, teaching.timeline.time
        )
        self._examined = self._revision = 0  # the log's inputs and length, when last examined
        self._episode = teaching.control.episode
        self._inputs_at_episode = teaching.log.inputs
        self._idle_episodes = 0

    @property
    def exhausted(self) -> bool:
        """Whether the budget is spent, or there has long been nothing to teach."""
        inputs, episode = self._teaching.log.inputs, self._teaching.control.episode
        if episode != self._episode:
            self._idle_episodes = self._idle_episodes + 1 if inputs == self._inputs_at_episode else 0
            self._episode, self._inputs_at_episode = episode, inputs
        # "Ready" takes about 100 episodes.
        patience = self._script.patience * (2 if self._script.person else 1)
        return inputs >= self._session.budget or self._idle_episodes >= patience

    def look(self) -> None:
        """Evaluate the frozen policy if that is due. The evaluation teaches nothing."""
        if self.busy or self.result:
            return
        between = self._teaching.control.episode != self._episode
        last, inputs = self.exhausted, self._teaching.log.inputs
        if self._script.person:
            self._follow_verdict(last)
            return
        grown = inputs >= math.ceil(self._examined * GROWTH_BETWEEN_EXAMS)
        due = between if len(self._session.names) > LARGE_FLEET else grown or self._idle_episodes
        if last or (inputs > self._examined and due):
            self._examined = inputs
            self._apart(partial(self._sit, self._snapshot(), last), partial(self._record, inputs, last))

    def _apart(self, job: Callable[[], Any], done: Callable[[Any], None]) -> None:
        """The session's clock and the scripted teacher wait for the job."""

        def finish(result: Any) -> None:
            self.busy = False
            done(result)

        self.busy, self._revision = True, self._teaching.log.revision
        self._worker(job, finish)

    def _snapshot(self, revision: int | None = None) -> Log:
        log = self._teaching.log
        return log if self._worker is inline and not revision else Log(log.entries[:revision])

    def _follow_verdict(self, last: bool) -> None:
        teaching = self._teaching
        self.readiness.poll(teaching.timeline.time)
        verdict = self.readiness.verdict
        if not self.busy and (verdict.ready or last):
            log = self._snapshot(verdict.revision if verdict.ready else None)
            self._apart(partial(self._report, log, verdict.ready), partial(self._end, ready=verdict.ready))

    def _report(self, log: Log, ready: bool = False) -> dict[str, float]:
        session = self._session
        return report_on(session, robots_models(session, self._policies, log, ready)) if self._domain else {}

    def _sit(self, log: Log, last: bool) -> tuple[float | None, dict[str, float]]:
        """The success that decides whether to stop and, on stopping, the figures from other episodes."""
        if self._domain is None:
            return None, {}
        session, target = self._session, self._script.target
        models = robots_models(session, self._policies, log)
        success = evaluate(self._domain, models, session.seed, STOPPING_STREAM, give_up_below=target)
        return success, self._report(log) if last or success >= target else {}

    def _record(self, inputs: int, last: bool, marks: tuple[float | None, dict[str, float]]) -> None:
        success, reported = marks
        converged = success is not None and success >= self._script.target
        if success is not None:
            self._teaching.timeline.note("evaluation", inputs=inputs, success=success)
        if converged or last:
            self._end(reported | ({"converged": converged} if reported else {}))

    def _end(self, reported: dict[str, Any], ready: bool | None = None) -> None:
        teaching = self._teaching
        self.result = summarize(teaching.log, teaching.timeline.tally, teaching.timeline.time) | reported
        self.result["teacher_seconds"] = teacher_seconds(self._script, teaching.log)
        if ready is not None:
            self.result |= {"ready": ready, "converged": ready}
        teaching.timeline.save()
        teaching.store.set(result=self.result | {"revision": self._revision})

    def _start_trial(self) -> "_TrialOnTheClock":
        session, log = self._session, self._snapshot(self._teaching.log.revision)

        def course() -> Iterator[Trial]:
            models = _fitted(self._policies, log)
            yield from run_trial(self._domain, session.robot_policies, models, log, session.seed)

        return _TrialOnTheClock(self._teaching.timeline, course(), self._apart)


class _TrialOnTheClock:
    """Plays no further ahead than the session's clock allows, since an input may cancel it."""

    def __init__(self, timeline: Timeline, course: Iterator[Trial], apart: Worker) -> None:
        self._timeline, self._began, self._course, self._apart = timeline, timeline.time, course, apart
        self._trial: Trial | None = None  # none while it plays
        self._play(0)

    def result(self) -> Trial | None:
        trial, allowed = self._trial, (self._timeline.time - self._began) * TRIAL_DECISIONS_A_SECOND
        if trial is None or trial.decisions > allowed:
            return None
        if not trial.ended:
            self._play(allowed)
        return trial if trial.ended else None

    def _play(self, allowed: float) -> None:
        self._trial = None
        further = (trial for trial in self._course if trial.ended or trial.decisions > allowed)
        self._apart(partial(next, further), partial(setattr, self, "_trial"))

    def cancel(self) -> None:
        """It plays only when it is asked for its result."""
