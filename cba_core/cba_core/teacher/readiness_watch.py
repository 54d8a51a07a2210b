"""Keeps a session's verdict up to date, with a trial whenever the teacher is idle and the last one is stale."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from cba_core.errors import Failure
from cba_core.sim.trial import Trial, keep_trial, stored_trial
from cba_core.teacher.readiness import Readiness, overall
from cba_core.teacher.state import TeachingState

IDLE_SECONDS = 5.0
_TESTING = "A test in the simulator, which runs while you give no input."


class Running(Protocol):
    def result(self) -> Trial | None:
        """None until it has ended."""

    def cancel(self) -> None: ...


class ReadinessWatch:
    def __init__(self, teaching: TeachingState, start: Callable[[], Running] | None, now: float) -> None:
        """With no way to `start` a trial, the verdict rests on unaided episodes."""
        self.trial = stored_trial(teaching.store, teaching.log)
        self._teaching, self._start = teaching, start
        self._running: Running | None = None
        self._judged: tuple[object, Readiness] = None, Readiness()
        self._started_at = 0  # the revision under trial
        self._revision, self._idle_since = teaching.log.revision, now

    def poll(self, now: float) -> None:
        teaching, log = self._teaching, self._teaching.log
        if log.revision != self._revision:
            self._revision, self._idle_since = log.revision, now
        idle = now - self._idle_since >= IDLE_SECONDS
        if self._running and log.last_surprise > self._started_at:
            self.close()
        elif self._running and (trial := self._running.result()):
            self.close()
            self.trial = trial
            teaching.spot_checks.suggest(trial.doubts)
            with suppress(Failure):  # on a full disk it is only tried again later
                keep_trial(teaching.store, trial)
        elif self._start and idle and log.changed and not (self._running or self._current):
            self._running, self._started_at = self._start(), log.revision

    @property
    def _current(self) -> bool:
        return self.trial is not None and self.trial.stands(self._teaching.log)

    @property
    def verdict(self) -> Readiness:
        teaching, tried = self._teaching, self.trial.verdict if self.trial else None
        evidence = teaching.log.revision, teaching.timeline.tally.episodes, self.trial
        if evidence == self._judged[0]:
            return self._judged[1]
        if self._start and not self._current:
            tried = replace(tried or Readiness(source="simulated"), ready=False, missing=[_TESTING])
        self._judged = evidence, overall(teaching.log, teaching.tasks, teaching.timeline.tally.unaided, tried)
        return self._judged[1]

    def close(self) -> None:
        if self._running:
            self._running.cancel()
        self._running = None
