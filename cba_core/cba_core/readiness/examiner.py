"""Keeps a running session's verdict up to date, and holds the tests that the teacher begins."""

import json
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from cba_core.enums import EvidenceSource, Phase, StopCommand
from cba_core.readiness.background import Background, Running
from cba_core.readiness.conditions import keep_conditions, own_source
from cba_core.readiness.frozen_verdict import frozen_verdict
from cba_core.readiness.ledger import Ledger, Test
from cba_core.readiness.unasked import UnaskedTests
from cba_core.readiness.verdict import (
    Readiness,
    holds,
    is_decided,
    judge,
    never_shown,
    standing,
    still_to_pass,
    verdict_of,
)
from cba_core.records import Control, Ending, Step
from cba_core.storage.entries.entry import Entry
from cba_core.teacher.inputs.recorder import InputRecorder
from cba_core.teacher.members import Member
from cba_core.teacher.state import TeachingState

_MOST_STEPS = 20_000  # of an episode, that are kept until it has ended
_WHAT_TO_TEACH = "Teach it what went wrong: answer its questions, and the spot checks from failed episodes."


class Examiner:
    def __init__(
        self, teaching: TeachingState, recorder: InputRecorder, start: Callable[[Test], Running] | None = None
    ) -> None:
        """`start` begins a test in the background."""
        self._teaching = teaching
        self._recorder = recorder
        self._session = teaching.session
        self._log = teaching.log
        self.subject = keep_conditions(teaching.store, teaching.session)
        self._ledger = Ledger(teaching.store)
        self.background = Background(teaching, self._ledger, self.subject, start) if start else None
        episode = teaching.session.episode
        goes_on_alone = episode.judges_success and teaching.session.resets and not teaching.session.frozen
        self.unasked = UnaskedTests(teaching) if teaching.session.in_ros_simulator and goes_on_alone else None
        self._judged: tuple[object, Readiness] = None, Readiness()
        self._resuming = False
        self._steps: deque[Step] = deque(maxlen=_MOST_STEPS)  # of this episode, if it is part of a test
        self._announced: object = None
        recorder.settings.test_obstacle = self.obstacle
        recorder.listeners.append(self._hear_entry)
        teaching.step_listeners.append(self._hear_step)
        teaching.referee.listeners.append(self._hear_ending)
        teaching.stop_state.listeners.append(self._hear_control)
        if self.unasked:
            recorder.listeners.append(self.unasked.hear_entry)
            teaching.referee.listeners.append(self.unasked.hear_ending)
        self._resume()
        self._tell_robots()

    @property
    def _live(self) -> Test | None:
        """The newest test of the session's own robots."""
        return next(
            (test for test in reversed(self._ledger.tests) if test.source != EvidenceSource.BACKGROUND), None
        )

    @property
    def running(self) -> Test | None:
        return self._live if self._log.test else None

    @property
    def passed(self) -> Test | None:
        """The test by which the policy is ready, if it is."""
        test = standing(self._ledger.tests, self.subject, self._log)
        return test if test and test.passed else None

    def _resume(self) -> None:
        """A test goes on where it was left, but an episode that was cut off has failed."""
        test = self._live
        episode = self._teaching.control.episode
        if test and test.under_way:
            self._ledger.keep(test.after(Ending(episode, (0.0,), "the session ended during it")))
            self._teaching.stop_state.command(StopCommand.NEW_EPISODE)
        if self._log.test and not (test and holds(test, self.subject, self._log)):
            self._recorder.switch_test(False)

    def obstacle(self) -> str:
        """Return why the teacher cannot begin a test now, if there is a reason."""
        session = self._session
        log = self._log
        led = [robot for robot in self._teaching.members if log.phase(robot) == Phase.TELEOPERATION]
        reasons = {
            "A test is running already.": log.test,
            "A frozen policy keeps the verdict that it was frozen with.": session.frozen,
            "This simulator is tested in the background, whenever you give no input.": self.in_background,
            "Test real robots in a session with no simulated ones.": 0
            < len(session.simulated)
            < len(session.names),
            "Teach it first.": not all(log.standing(policy) for policy in session.policies),
            f"Hand back {', '.join(led)} first.": led,
            "Wait until every robot has joined.": session.present(self._teaching.control.episode)
            != session.simulated,
        }
        return next((reason for reason, applies in reasons.items() if applies), "")

    @property
    def in_background(self) -> bool:
        return self.background is not None and self._session.simulated == self._session.names

    def next_test(self) -> Test:
        source = own_source(self._session)
        return self._ledger.declare(source, self.subject.tested(False), self._log, self._session.ready)

    def _hear_entry(self, entry: Entry) -> None:
        if entry.revision == self._log.test and not self._resuming:
            if self.background:
                self.background.close()
            self._ledger.keep(self.next_test())

    def _hear_control(self, control: Control) -> None:
        if control.reset_failure and self.running:
            self._recorder.switch_test(False)

    def _hear_step(self, member: Member) -> None:
        if (test := self.running) and self._teaching.referee.begun:
            self._steps.append(member.newest_step)
            if not test.under_way:
                self._ledger.keep(replace(test, under_way=True))

    def _hear_ending(self, ending: Ending) -> None:
        self._count(ending)
        # Before the test ends, so that a policy which has passed runs on as it was tested with no gap.
        self._tell_robots()
        if (test := self.running) and (test.passed or test.hopeless):
            self._recorder.switch_test(False)

    def _tell_robots(self) -> None:
        """Write in the log where each policy is ready, so that its robots go on as they were tested."""
        log = self._log
        if self._session.frozen or self._announced == (log.revision, self._ledger.tests):
            return
        test = self.passed
        # A simulator's verdict makes no real robot bolder while it is being taught.
        if test and test.source == EvidenceSource.BACKGROUND and self._session.has_hardware:
            test = None
        for policy, task in self._session.taught.items():
            told = log.passed.get(policy)
            in_force = told if told and told.region and told.revision > log.last_surprise else None
            if test and not (in_force and in_force.test == test.number):
                if region := test.covered(policy, task, log):
                    self._recorder.note_test(policy, test.number, json.dumps(region.to_plain()))
            elif in_force and not test:
                self._recorder.note_test(policy, in_force.test, "")
        self._announced = log.revision, self._ledger.tests

    def _count(self, ending: Ending) -> None:
        episode = ending.episode
        live = self._live
        for test in self._ledger.tests:
            if test.source != EvidenceSource.BACKGROUND and any(
                known.episode == episode for known in test.endings
            ):
                self._ledger.keep(amended := replace(test.after(ending), under_way=test.under_way))
                # The mark that ended the test was a slip.
                if test is live and (test.passed or test.hopeless) and not amended.passed:
                    self._reopen(amended)
                return
        if live and self._teaching.referee.testing and episode == self._teaching.control.episode - 1:
            went_well = [self._steps] if ending.success else []
            self._ledger.keep(live.after(ending).having_met(self._session, went_well))
        self._steps.clear()

    def _reopen(self, test: Test) -> None:
        if not test.hopeless and holds(test, self.subject, self._log) and not self._teaching.referee.begun:
            self._resuming = True
            self._recorder.switch_test(True)
            self._resuming = False

    @property
    def _is_decided(self) -> bool:
        return is_decided(self._ledger.tests, self.subject, self._log)

    def poll(self, now: float) -> None:
        if self.background and not self.running:
            self.background.poll(now)
        if self.unasked and self.unasked.is_due(now) and not (self._is_decided or self.obstacle()):
            self._recorder.switch_test(True)
        self._tell_robots()

    @property
    def verdict(self) -> Readiness:
        progress = self.background and (self.background.progress, self.background.running)
        evidence = self._log.revision, self._ledger.tests, progress, self._teaching.control.reset_failure
        if evidence != self._judged[0]:
            self._judged = evidence, self._judge()
        return self._judged[1]

    def _judge(self) -> Readiness:
        if self._session.frozen:
            return frozen_verdict(self._session)
        if test := self.running:
            watch = "Only watch: to stop, help or teach a robot fails its episode."
            return replace(verdict_of(test, testing=True), missing=[watch])
        verdict = judge(self._ledger.tests, self.subject, self._log)
        background = self.background
        if verdict.ready:
            return replace(verdict, missing=self._advice())
        progress = background.progress if background else None
        if background and progress and background.running:
            apart = "It runs out of sight, apart from the episodes on screen."
            if progress.waiting:
                apart = f"The test is held up: {progress.waiting}."
            return replace(verdict_of(progress.test, testing=True), ready=False, missing=[apart])
        missing = [*self._advice(), *(progress.notes if progress else ())]
        declared = self._ledger.declare(EvidenceSource.BACKGROUND, {}, self._log, self._session.ready)
        coming = declared if self.in_background else self.next_test()
        if progress and progress.error:
            missing.insert(0, f"The test could not be run, and will be tried again: {progress.error}")
        elif verdict.failures:
            missing.insert(0, _WHAT_TO_TEACH)
        if failure := self._teaching.control.reset_failure:
            missing.insert(0, f"No test can go on, because the reset failed: {failure}.")
        if self.unasked and not (self.unasked.declined or self._is_decided):
            when = "A test begins once an episode has needed no more than close calls, or when you press =."
            missing.append(f"{when} It needs {still_to_pass(coming)}")
        elif not self.in_background:
            missing.append(f"Press = to begin a test. It needs {still_to_pass(coming)}")
        if self._session.in_ros_simulator and not self.unasked:
            missing.append("To have it tested with nobody there, give 'episode' a 'success' and a 'reset'.")
        if background:
            unseen = "After a lesson, it is tested in a hidden simulator once you are idle."
            missing.append(f"{unseen} It needs {still_to_pass(declared)}" if self.in_background else unseen)
        if (
            not background
            and self._session.simulated == self._session.names
            and self._session.virtual is None
        ):
            offer = f"If nothing real can move, add 'simulated: true' to {self._session.path.name}"
            missing.append(f"{offer}, and it will be tested in the background.")
        return replace(verdict, missing=missing, left=coming.left)

    def _advice(self) -> list[str]:
        """Return what the lessons lack: a memory that would settle their conflicts, or an action."""
        teaching = self._teaching
        own = {name: task for name, task in teaching.tasks.items() if name not in self._session.skills}
        return [*teaching.hindsight.proposals(self._log, teaching.tasks), *never_shown(self._log, own)]

    def close(self) -> None:
        if self.background:
            self.background.close()
