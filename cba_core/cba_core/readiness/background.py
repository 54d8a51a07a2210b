"""Tests a policy in its simulator whenever the teacher is idle and no test holds for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from cba_core.enums import EvidenceSource
from cba_core.readiness.ledger import Ledger, Test
from cba_core.readiness.subject import Subject
from cba_core.readiness.verdict import is_decided
from cba_core.records import Request
from cba_core.teacher.state import TeachingState

IDLE_SECONDS = 5.0
_IDLE_IF_POINTING = 12.0  # It takes longer to point, and a test that begins too soon spends risk in vain.
_LONGEST_WAIT = 300.0  # before a test that raised an error is tried again


@dataclass(frozen=True)
class Progress:
    test: Test
    ended: bool = False
    decisions: int = 0
    doubts: Sequence[Request] = ()  # spot checks, from the episodes that went wrong
    notes: Sequence[str] = ()  # what the fit found out about the teaching
    error: str = ""  # it could not go on, which says nothing of the policy
    scenes: Mapping[str, str] = field(default_factory=dict)  # of the doubts, by id
    waiting: str = ""  # for a call into the simulator that takes too long


class Running(Protocol):
    def progress(self) -> Progress: ...

    def cancel(self) -> None: ...


class Background:
    def __init__(
        self, teaching: TeachingState, ledger: Ledger, subject: Subject, start: Callable[[Test], Running]
    ) -> None:
        self.progress: Progress | None = None  # of the test that runs, or else of the last
        self.errors = 0  # in a row
        self._teaching = teaching
        self._ledger = ledger
        self._subject = subject
        self._start = start
        self._running: Running | None = None
        self._revision = -1
        self._due = 0.0
        points = any(task.points_at_things for task in teaching.tasks.values())
        self._idle = _IDLE_IF_POINTING if points else IDLE_SECONDS
        self._wanted = False

    @property
    def running(self) -> bool:
        return self._running is not None

    @property
    def pending(self) -> bool:
        """Whether a test runs, or is going to."""
        return self.running or self._wanted

    def poll(self, now: float) -> None:
        log = self._teaching.log
        if log.revision != self._revision:
            self._revision, self._due, self._wanted = log.revision, now + self._idle, self._untested()
        if self._running:
            self.progress = progress = self._running.progress()
            if progress.ended or progress.error or log.last_surprise > progress.test.revision:
                self._conclude(progress, now)
        elif self._wanted and now >= self._due:
            test = self._ledger.declare(
                EvidenceSource.BACKGROUND, self._subject.tested(True), log, self._teaching.session.ready
            )
            self.progress, self._running = Progress(test), self._start(test)

    def _untested(self) -> bool:
        teaching = self._teaching
        log = self._teaching.log
        own_tests = (test for test in self._ledger.tests if test.source == EvidenceSource.BACKGROUND)
        taught = all(log.changed.get(policy) for policy in teaching.session.policies)
        return taught and not is_decided(own_tests, self._subject, log)

    def _conclude(self, progress: Progress, now: float) -> None:
        self.close()
        self.errors = self.errors + 1 if progress.error else 0
        if progress.error:
            self._due = now + min(IDLE_SECONDS * 2**self.errors, _LONGEST_WAIT)
        for id, scene in progress.scenes.items():
            self._teaching.scenes.remember(id, scene)
        if progress.doubts:
            self._teaching.spot_checks.suggest(progress.doubts, progress.test.revision)
        self._wanted = self._untested()

    def close(self) -> None:
        """What a test has seen counts against the session's risk, even if it is cut short."""
        if self._running and self.progress:
            self._running.cancel()
            if self.progress.test.endings or self.progress.test.hopeless:
                self._ledger.keep(self.progress.test)
        self._running = None
