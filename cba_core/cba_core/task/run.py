"""Follows robots through one episode, for `Episode.judge`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from cba_core.kinds.values import State
from cba_core.task.description import Task
from cba_core.task.episode import Episode, Outcome
from cba_core.task.memory import Memory


class Run:
    """One robot's run through one episode. Once it has an `outcome`, that never changes.

    A run that `follows_success` begins where the last one succeeded. It has to leave that place, by more than its
    sensors' noise, before it can succeed again.
    """

    def __init__(self, episode: Episode, task: Task, follows_success: bool = False) -> None:
        self.outcome: Outcome | None = None
        self.begun = False  # the robot has taken a step
        self.seconds = 0.0  # for which it has acted
        self._episode, self._task = episode, task
        self._may_succeed = not follows_success
        self._start: State | None = None
        self._time: float | None = None

    def tick(self, time: float, acting: bool) -> None:
        """Move the clock on. `acting` says whether the robot has been acting since the last call."""
        if acting and self._time is not None:
            self.seconds += max(time - self._time, 0)
        self._time = time
        self.begun |= acting

    def judge(self, state: State, last: bool = False) -> None:
        """End the run if the episode says so. `last` says that the world has ended it by itself."""
        if self.outcome:
            return
        team = [self._task.known(state)]
        self.outcome = self._episode.judge(
            team, self.seconds, last, self._may_succeed, self._task.words.clause
        )
        if self._may_succeed:
            return
        self._start = self._start or state
        at_goal = self._episode.share_succeeding(team)
        self._may_succeed = not at_goal and self._has_left(self._start, state)
        if at_goal and self.outcome and self._episode.out_of_time(self.seconds):
            self.outcome = Outcome(0.0, "it never left the place of its last success")

    def judge_time(self) -> None:
        """End the run if its time is up, in a state that is not to be judged."""
        if not self.outcome and self._episode.out_of_time(self.seconds):
            timed = replace(self._episode, failure="")
            self.outcome = timed.judge([{}], self.seconds, may_succeed=False, say=self._task.words.clause)

    def _has_left(self, start: State, state: State) -> bool:
        """Return whether a feature that the success depends on has changed by more than "the same world" allows.

        What is remembered began afresh with this run, so it has. Categories have no noise, so they have too.
        """
        names = self._task.names_in(self._episode.success or "true")
        for definition in reversed(self._task.definitions):
            names |= self._task.names_in(definition.expression) if definition.name in names else set()
        used = [one for one in zip(self._task.features, start, state, strict=True) if one[0].name in names]
        if used and all(feature.codes for feature, _, _ in used):
            return True
        return any(
            feature.looks_back or feature.gap(then, now) > feature.kind.tolerance(then, 0.0)
            for feature, then, now in used
        )

    def fail(self, why: str) -> None:
        self.outcome = self.outcome or Outcome(0.0, why)


class TeamStates:
    """Works out each simulated robot's state from its readings and actions, as the robot itself does."""

    def __init__(self, tasks: Mapping[str, Task], episode: Episode) -> None:
        self._tasks = tasks
        self._memories = {robot: Memory(task) for robot, task in tasks.items()}
        self._readings: dict[str, dict[str, Any]] = {}
        self._shared: dict[str, dict[str, Any]] = {}
        # In a large fleet, what is computed from teammates costs far more than all else.
        self._needs_teammates = any(
            episode.names & {*task.define, *(f.name for f in task.features if f.compute or f.looks_back)}
            for task in tasks.values()
        )

    def hear(self, robot: str, reading: Mapping[str, Any], time: float) -> None:
        task = self._tasks[robot]
        checked = dict(zip((f.name for f in task.sensed), task.check_reading(reading), strict=True))
        self._readings[robot] = checked
        self._shared[robot] = {name: checked[name] for name in task.shared}
        self._memories[robot].hear(checked, time, partial(self._present, robot))

    def began(self, robot: str, choice: str) -> None:
        self._memories[robot].began(choice, self._readings.get(robot, {}))

    def ended(self, robot: str, outcome: str) -> None:
        self._memories[robot].ended(outcome)

    def state(self, robot: str) -> State:
        return self._memories[robot].recall(self._present(robot))

    def _present(self, robot: str) -> State:
        others = self._shared.items() if self._needs_teammates else ()
        teammates = [shared for other, shared in others if other != robot]
        return self._tasks[robot].assemble(self._readings[robot], teammates)
