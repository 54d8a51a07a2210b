"""Runs a frozen policy from a program of your own, with no ROS, by the executive that ran it in its test."""

import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cba_core.config.policy_file import opened
from cba_core.config.skill_files import Body
from cba_core.enums import JobStatus, Phase, SettingKey, StepOutcome
from cba_core.errors import InputError, about, unknown
from cba_core.frozen import load_frozen
from cba_core.kinds.number import finite
from cba_core.readiness.frozen_verdict import changed_skills
from cba_core.records import Control, Goal, Observation, Request, Shared, Step
from cba_core.robot.executive import Executive, Situation, step_all
from cba_core.robot.jobs import Order, Repertoire
from cba_core.robot.orders import read_order
from cba_core.robot.policy import Policy
from cba_core.robot.team import Team
from cba_core.skills import frozen_skills
from cba_core.storage.log import Log
from cba_core.task import Task
from cba_core.task.choice import Choice
from cba_core.task.episode import Episode
from cba_core.task.taught_skill import within

_OUTCOMES = (StepOutcome.DONE, StepOutcome.BLOCKED, StepOutcome.FAILED, StepOutcome.CANCELLED)


class FrozenJob:
    """A frozen policy, with its taught skills and with what ends its episodes.

    Args:
        path: The file that `cba freeze` wrote. The files of its skills are found from there.
        policy: Which of the file's policies, if it has several.
        episode: The `success`, `failure` or `seconds` to use in place of those that it was taught with.
    """

    def __init__(self, path: Path | str, policy: str = "", episode: Mapping[str, Any] | None = None) -> None:
        path = Path(path)
        models = load_frozen(path)
        with opened(path) as data:
            if not policy and len(models) == 1:
                [policy] = models
            if policy not in models:
                raise InputError(unknown("policy", policy, models))
            own = data["policies"][policy]
            given = _given_ends(episode or {})
            self.task: Task = models[policy].task.remembering(Episode(**given).conditions)
            self.episode: Episode = _ending(data.get("episode") or {}, given, self.task)
            # Its skills may have been taught with other primitives of the same names.
            body = Body(self.task, list(own.get("skills", ())), own.get("body") or None, served=False)
            skills = body.skills(self.task, own.get("skills", {}), path.parent, [path.resolve()])
            self._repertoire = Repertoire(body.task, skills, frozen_skills(within(skills), [path]))
            if changed := changed_skills(data.get("tested"), within(skills)):
                warnings.warn(
                    f"{path} is not ready: it passed its test, but then {' and '.join(changed)} changed.",
                    stacklevel=2,
                )
        self._policy = Policy(policy, None, models[policy].ordered_as(self.task))

    @property
    def body(self) -> Task:
        """What your program has to sense and carry out, for the policy and for all of its skills."""
        return self._repertoire.body

    def begin(
        self, values: Mapping[str, Any] | None = None, clock: Callable[[], float] = time.monotonic
    ) -> "JobRun":
        """Begin a run, with nothing remembered. Several runs may be under way at once.

        Args:
            values: What the job is about: a value for any of the features that have `source: goal`.
            clock: Gives the seconds by which memories and the episode are timed, if a step is given no `time`.
        """
        return JobRun(self.task, self._policy, self.episode, self._repertoire, values or {}, clock)


def _given_ends(given: Mapping[str, Any]) -> Mapping[str, Any]:
    with about("episode"):
        if strangers := [key for key in given if key not in ("success", "failure", "seconds")]:
            raise InputError(unknown("key", strangers[0], ("success", "failure", "seconds")))
    return given


def _ending(taught: Mapping[str, Any], given: Mapping[str, Any], task: Task) -> Episode:
    whole = replace(Episode(**taught), **given)
    Episode(**given).check(task)
    episode = whole.using_only(task.known_names)
    if episode.success != whole.success:
        raise InputError(
            f"it was taught to end when `{whole.success}`, which only its simulator can tell. Say that in its "
            "own features, as episode={'success': ...}, or give 'false' to let it go on"
        )
    return episode


class JobRun:
    """One run of a `FrozenJob`. Call `step` until that gives None, and then look at `status` and `reason`."""

    def __init__(
        self,
        task: Task,
        policy: Policy,
        episode: Episode,
        repertoire: Repertoire,
        values: Mapping[str, Any],
        clock: Callable[[], float],
    ) -> None:
        log = Log(first_settings={SettingKey.PHASE: Phase.CONFIDENT, SettingKey.AUTONOMY: "0"})
        self._team = Team(in_step=False)
        situation = Situation(log, self._team, Control(), current=True, unattended=True, serving=True)
        situation.episodes = {"": episode}
        self._executive = executive = Executive("", "own", task, policy, _NoLink(), situation, repertoire)
        executive.admitted = True
        self._body = repertoire.body
        read_order("", values, (), executive.job, self._body)
        self._values = dict(values)
        self._clock = clock
        self._steps = 0
        self._teammates = 0
        self._cancelled = False
        executive.begin(Order())

    @property
    def status(self) -> JobStatus:
        """It is `running`, `succeeded`, `failed`, `unsure` or `cancelled`."""
        return JobStatus.CANCELLED if self._cancelled else self._executive.standing

    @property
    def reason(self) -> str:
        """Why it has ended without success, if it has."""
        outcome = self._executive.run.outcome
        return outcome.why if outcome else ""

    @property
    def steps(self) -> list[str]:
        """The choice that is under way at each depth: first those of taught skills, and last the primitive."""
        return self._executive.doing

    @property
    def state(self) -> dict[str, Any]:
        """The policy's newest state by name, with what it remembers. It is empty before the first step."""
        job = self._executive.jobs.outer
        return job.task.named(job.state) if job.reading else {}

    def step(
        self,
        reading: Mapping[str, Any],
        time: float | None = None,
        outcome: str = StepOutcome.DONE,
        teammates: Sequence[Mapping[str, Any]] = (),
    ) -> Choice | None:
        """Return the primitive to carry out next, or None if the run has ended and the robot is to stand.

        Args:
            reading: What the robot senses now, by name. What is remembered or computed is left out.
            time: The seconds on your own clock, such as a simulator's.
            outcome: How the last primitive ended: `done`, `blocked`, `failed` or `cancelled`.
            teammates: What each of the other robots shares now, by name.
        """
        if outcome not in _OUTCOMES:
            raise InputError(unknown("outcome", outcome, map(str, _OUTCOMES)))
        if not hasattr(reading, "keys"):
            raise InputError(f"expected a reading as a dict of values by name, got {reading!r:.60}")
        if self.status is not JobStatus.RUNNING:
            return None
        reading = {**reading, **self._values}
        sensed = {feature.name: feature.read(value) for feature, value in self._body.pick(reading)}
        with about("time"):
            now = self._clock() if time is None else finite(time)
        self._hear(teammates)
        executive = self._executive
        self._steps += 1
        seen = Observation(now, "", self._steps, tuple(sensed), tuple(sensed.values()))
        if executive.goal:
            seen = replace(seen, last_decision=executive.goal.decision_id, outcome=StepOutcome(outcome))
        executive.observe(seen)
        step_all([executive])
        if executive.goal is None:
            return None
        return self._body.choice_for_body(self._body.choice(executive.goal.action), reading)

    def cancel(self) -> None:
        """End the run, unless it has ended."""
        if self.status is JobStatus.RUNNING:
            self._cancelled = True
            self._executive.run.fail("it was cancelled")

    def _hear(self, teammates: Sequence[Mapping[str, Any]]) -> None:
        features = [feature for feature in self._body.sensed if feature.source == "shared"]
        with about("teammates"):
            for number, shared in enumerate(teammates):
                told = {one.name: one.read(shared[one.name]) for one in features if one.name in shared}
                self._team.alive(str(number), "other")
                self._team.hear(Shared(str(number), "other", 0, tuple(told), tuple(told.values())))
        for number in range(len(teammates), self._teammates):
            self._team.gone(str(number))
        self._teammates = len(teammates)


class _NoLink:
    """The program reads from the executive what it has decided, so nothing has to be sent."""

    def ask(self, request: Request) -> None: ...
    def act(self, step: Step, goal: Goal) -> None: ...
    def delegate(self, step: Step) -> None: ...
    def cancel(self) -> None: ...
    def share(self, shared: Shared) -> None: ...
