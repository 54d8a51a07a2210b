"""The features that a robot remembers, within one episode."""

import math
from collections import Counter
from collections.abc import Mapping

from cba_core.enums import StepOutcome
from cba_core.kinds.computed import NOTHING_YET, Computed
from cba_core.kinds.values import State
from cba_core.task import Task
from cba_core.task.feature import Feature

RETRIES = 2  # failures of one action, with no success between, that a policy may deal with alone


class Memory:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._rules = {i: f.compute for i, f in enumerate(task.features) if f.compute and f.remembers}
        self._action = self._outcome = NOTHING_YET
        self._before: Mapping[str, float] = {}  # the reading on which that action was chosen
        self._reading: Mapping[str, float] = {}
        self._now = 0.0
        self._held: dict[int, float] = {}
        self._failures: Counter[str] = Counter()

    def hear(self, reading: Mapping[str, float], time: float) -> None:
        self._reading, self._now = reading, time
        for index, rule in self._rules.items():
            if rule.op == "since" and _holds(rule, self._source(rule), reading[rule.of]):
                self._held[index] = time

    def began(self, action: str, reading: Mapping[str, float]) -> None:
        """An action that is still under way has gone well so far."""
        self._action, self._outcome, self._before = self._task.action(action).name, StepOutcome.DONE, reading

    def ended(self, outcome: str) -> None:
        self._outcome = outcome
        if outcome in (StepOutcome.DONE, StepOutcome.FAILED):
            self._failures[self._action] = (
                self._failures[self._action] + 1 if outcome == StepOutcome.FAILED else 0
            )

    @property
    def may_recover(self) -> bool:
        """A policy that sees a failure in its state can be taught what to do about it."""
        sees = any(rule.op == "last_outcome" for rule in self._rules.values())
        return sees and self._outcome == StepOutcome.FAILED and self._failures[self._action] <= RETRIES

    def recall(self, state: State) -> State:
        if not self._rules:
            return state
        return tuple(self._value(i, self._rules[i]) if i in self._rules else x for i, x in enumerate(state))

    def _value(self, index: int, rule: Computed) -> float:
        feature = self._task.features[index]
        if rule.op == "since":
            # A clock that was set back says nothing about how long ago it was.
            seconds = self._now - self._held.get(index, -math.inf)
            return float(seconds if 0 <= seconds < (feature.high or 0) else feature.high or 0)
        if rule.op == "change":
            now = self._reading[rule.of]
            then = self._before.get(rule.of, now)
            return (
                0.0
                if self._source(rule).unseen in (now, then)
                else self._source(rule).kind.difference(now, then)
            )
        return feature.codes[self._action if rule.op == "last_action" else self._outcome]

    def _source(self, rule: Computed) -> Feature:
        return self._task.features[self._task.index(rule.of)]


def _holds(rule: Computed, feature: Feature, value: float) -> bool:
    if rule.equals is not None:
        return value == feature.read(rule.equals)
    if value == feature.unseen:
        return False
    if rule.above is None and rule.below is None:
        return feature.unseen is not None or value != 0
    return (rule.above is None or value > rule.above) and (rule.below is None or value < rule.below)
