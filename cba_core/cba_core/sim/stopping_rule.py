"""Decides when a scripted session has ended: at "ready" or success, at the budget, or with nothing to teach."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from cba_core.config.session import Session
from cba_core.errors import Failure
from cba_core.readiness.background import Progress
from cba_core.readiness.conditions import has_simulator
from cba_core.readiness.examiner import Examiner
from cba_core.readiness.ledger import Test
from cba_core.robot.executive import Watcher
from cba_core.robot.policy import Policy, Worker, inline
from cba_core.sim.evaluation import Models, assess, evaluate
from cba_core.sim.scripted_teacher import teacher_seconds, watching_seconds
from cba_core.sim.simulated_test import as_deployed, fitted, play_test
from cba_core.storage.log import Log
from cba_core.storage.summary import summarize
from cba_core.storage.timeline import Timeline
from cba_core.teacher.inputs.recorder import InputRecorder
from cba_core.teacher.state import TeachingState

# Evaluating after every input would cost far more than teaching does.
# A test of more robots takes a minute, so it waits until an episode has shown all that it has to teach.
LARGE_FLEET = 100
STOPPING_STREAM = 1
REPORTING_STREAM = 2
# A trial takes as long on the session clock as it does beside a person, who goes on teaching meanwhile.
TRIAL_DECISIONS_A_SECOND = 7000
_TRIES = 3  # of a test that raises an error
_CALM_EPISODES = 2  # that succeed with close calls at most, after which the script tests its own robots


def report_on(session: Session, models: Models, watch: Watcher | None = None) -> dict[str, float]:
    """Return a full evaluation, on episodes that no stopping rule has seen: always acting, and as deployed."""
    if session.simulation is None:
        return {}
    play = partial(assess, session.simulation, models, session.seed, REPORTING_STREAM)
    alone = play(autonomy=session.autonomy)
    acting = play(watch=watch) if alone.asked or watch else alone
    measures = {f"measure.{name}": value for name, value in acting.measures.items()}
    return {"success": acting.success, "success_alone": alone.success, "asked": alone.asked, **measures}


class StoppingRule:
    """The script stops when the session says "ready", or else at a hidden test of success."""

    def __init__(
        self, teaching: TeachingState, recorder: InputRecorder, policies: Mapping[str, Policy], worker: Worker
    ) -> None:
        self.busy = False
        self.result: dict[str, Any] | None = None
        self._teaching = teaching
        self._recorder = recorder
        self._policies = policies
        self._worker = worker
        self._session, self._script = session, script = teaching.session, teaching.session.script
        real = session.has_hardware
        # A script cannot see how a real robot's episode went, unless the session file says.
        self._until_ready = script.until == "ready" and script.evaluate and (session.episode.ends or not real)
        self._domain = session.simulation if script.evaluate and not (real and self._until_ready) else None
        tries = self._until_ready and has_simulator(session)
        self.readiness = Examiner(teaching, recorder, self._start_test if tries else None)
        may_move_unasked = script.begins_tests or not real or session.in_ros_simulator
        self._may_begin_tests = may_move_unasked and not self.readiness.unasked
        self._calm = 0, teaching.control.episode  # the troubles so far, and the first episode to follow them
        self._examined = self._revision = 0  # the log's inputs and length, when last examined
        self._episode = teaching.control.episode
        self._inputs_at_episode = teaching.log.inputs
        self._idle_episodes = 0
        self._polled_at = -1.0

    @property
    def exhausted(self) -> bool:
        """Whether the budget is spent, or there has long been nothing to teach."""
        inputs = self._teaching.log.inputs
        episode = self._teaching.control.episode
        background = self.readiness.background
        if episode != self._episode:
            idle = not (self._teaching.log.test or (background and background.running))
            self._idle_episodes = self._idle_episodes + idle if inputs == self._inputs_at_episode else 0
            self._episode = episode
            self._inputs_at_episode = inputs
        waits = bool(background and background.pending)
        return inputs >= self._session.budget or (self._idle_episodes >= self._script.patience and not waits)

    def look(self) -> None:
        """Evaluate the frozen policy if that is due. The evaluation teaches nothing."""
        if self.busy or self.result:
            return
        between = self._teaching.control.episode != self._episode
        last = self.exhausted
        inputs = self._teaching.log.inputs
        if self._until_ready:
            self._follow_verdict(last)
            return
        grown = inputs >= math.ceil(self._examined * self._script.growth)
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
        return (
            log
            if self._worker is inline and not revision
            else Log(log.entries[:revision], tasks=self._teaching.tasks)
        )

    def pursue_verdict(self) -> None:
        """With no simulator to test in, the script begins a test once teaching has gone calm."""
        teaching = self._teaching
        examiner = self.readiness
        troubles = teaching.troubles
        # Once a tick, however often a node looks, so that a session on DDS runs as one without it does.
        if self._polled_at != teaching.timeline.time:
            self._polled_at = teaching.timeline.time
            examiner.poll(self._polled_at)
        if background := examiner.background:
            if background.errors >= _TRIES and background.progress:
                raise Failure(f"the test failed {_TRIES} times: {background.progress.error}")
        elif test := examiner.running:
            self._calm = troubles, teaching.control.episode
            if not teaching.referee.begun and examiner.next_test().left < test.left and test.spent:
                self._recorder.switch_test(False)
        elif troubles != self._calm[0]:
            self._calm = troubles, teaching.control.episode + 1
        elif self._until_ready and self._may_begin_tests and not examiner.verdict.ready:
            since = [success for episode, success in teaching.results if episode >= self._calm[1]]
            if sum(since[-_CALM_EPISODES:]) >= _CALM_EPISODES:
                self._recorder.switch_test(True)

    def _follow_verdict(self, last: bool) -> None:
        self.pursue_verdict()
        if failure := self._teaching.control.reset_failure:
            raise Failure(f"the reset failed: {failure}")
        verdict = self.readiness.verdict
        if not self.busy and (verdict.ready or last):
            log = self._snapshot(verdict.revision if verdict.ready else None)
            self._apart(
                partial(self._report, log, self.readiness.passed), partial(self._end, ready=verdict.ready)
            )

    def _report(self, log: Log, passed: Test | None = None) -> dict[str, float]:
        if self._domain is None:
            return {}
        models = fitted(self._session, log, self._policies)
        return report_on(self._session, as_deployed(self._session, models, passed, log) if passed else models)

    def _sit(self, log: Log, last: bool) -> tuple[float | None, dict[str, float]]:
        """Return the success that decides whether to stop and, on stopping, the figures from other episodes."""
        if self._domain is None:
            return None, {}
        session = self._session
        target = self._script.target
        models = fitted(session, log, self._policies)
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
        self.result["teacher_seconds"] = teacher_seconds(self._script, teaching.log, teaching.tasks)
        self.result["watching_seconds"] = watching_seconds(
            self._script, teaching.log, teaching.tasks, teaching.timeline.time
        )
        if ready is not None:
            self.result |= {"ready": ready, "converged": ready}
        teaching.timeline.save()
        teaching.store.set(result=self.result | {"revision": self._revision})

    def _start_test(self, test: Test) -> "_TestOnTheClock":
        course = play_test(self._session, test, self._snapshot(test.revision), self._policies)
        return _TestOnTheClock(self._teaching.timeline, test, course, self._apart)


class _TestOnTheClock:
    """Plays no further ahead than the session's clock allows, since an input may cancel it."""

    def __init__(self, timeline: Timeline, test: Test, course: Iterator[Progress], apart: Worker) -> None:
        self._timeline = timeline
        self._began = timeline.time
        self._course = course
        self._apart = apart
        self._shown = Progress(test)
        self._played: Progress | None = self._shown  # none while it plays

    def progress(self) -> Progress:
        played = self._played
        allowed = (self._timeline.time - self._began) * TRIAL_DECISIONS_A_SECOND
        if played and played.decisions <= allowed:
            self._shown = played
            if not (played.ended or played.error):
                self._played = None
                self._apart(partial(self._play, allowed), partial(setattr, self, "_played"))
        return self._shown

    def _play(self, allowed: float) -> Progress:
        try:
            return next(
                progress for progress in self._course if progress.ended or progress.decisions > allowed
            )
        except Exception as error:
            return replace(self._shown, error=str(error) or repr(error))

    def cancel(self) -> None:
        """It plays only when it is asked for its progress."""
