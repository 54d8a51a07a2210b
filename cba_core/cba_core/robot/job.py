"""One policy's run on one robot. While a step of it is another policy, that one has a job of its own."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple

from cba_core.enums import StepOutcome
from cba_core.errors import InputError, about
from cba_core.kinds.member import Member
from cba_core.kinds.number import Number
from cba_core.kinds.values import State, Unrecorded
from cba_core.method import RECENT_STEPS
from cba_core.robot.objections import objection
from cba_core.robot.policy import Policy
from cba_core.robot.senses import Senses
from cba_core.storage.log import Log
from cba_core.task import Task
from cba_core.task.choice import Choice
from cba_core.task.episode import Episode, Outcome
from cba_core.task.expressions import Expression
from cba_core.task.feature import Feature
from cba_core.task.memory import Memory, Reading
from cba_core.task.run import Run
from cba_core.task.taught_skill import Skills, TaughtSkill

_MOST_EMPTY_STEPS = 8  # skills in a row that may be over before they begin


class Setback(NamedTuple):
    """A step that was blocked or has failed."""

    decision_id: str
    outcome: StepOutcome
    detail: str


@dataclass
class Call:
    """The step of a job for which a taught skill runs."""

    caller: Job
    skill: TaughtSkill
    choice: Choice
    reading: Reading  # the caller's, when it chose
    decision_id: str = ""
    answered: str = ""  # the request whose answer it carries out
    led: bool = False  # a teacher who was choosing every step chose it, so that take-over is not of the skill
    cancelled: bool = False


class Job:
    """Has a policy's own view of the robot: its reading, its memory and how its run stands.

    Args:
        task, policy, episode: What it senses and does, what decides, and what ends it.
        senses: Those of the robot, which all of its jobs share.
        skills: The taught skills that carry out some of its actions.
        given: The values that whoever began it has given for some of its features.
        call: The step for which it runs, if it is a taught skill.
        follows_success: Whether it begins where the last run succeeded.
    """

    def __init__(
        self,
        task: Task,
        policy: Policy,
        episode: Episode,
        senses: Senses,
        skills: Skills,
        given: Reading | None = None,
        call: Call | None = None,
        follows_success: bool = False,
    ) -> None:
        self.task = task
        self.policy = policy
        self.episode = episode
        self.skills = skills
        self.call = call
        self.name = call.skill.name if call else policy.name
        self.called_as = call.choice if call else Choice("")  # with each object as it was last seen
        self.run = Run(episode, task, follows_success)
        self.memory = Memory(task)
        self.recent: deque[tuple[State, Choice]] = deque(maxlen=RECENT_STEPS)
        self.reading: Reading = {}  # empty unless the robot has a valid one
        self.setback: Setback | None = None  # of its last step, if that was a taught skill
        self.has_moved = False  # it, or a skill within it, has sent a goal to the body
        self.decides = True  # it does not if it only lends its rules to one step
        self._senses = senses
        self._noise = senses.noise.seen_by(task, call.skill.features if call else {})
        self._given = given or {}
        self._empty_steps: list[Choice] = []

    @property
    def state(self) -> State:
        """Its readings, and what is computed from its teammates' and from its past."""
        return self.memory.recall(self._present())

    def _present(self) -> State:
        return self._senses.with_teammates(self.task, self.reading)

    def hear(self) -> None:
        """Take the robot's newest reading. A caller must have heard it first."""
        senses = self._senses
        self.reading = {}
        if not (senses.reading and senses.observation) or (self.call and not self.call.caller.reading):
            return
        try:
            self.reading = self._read(senses.reading)
        except InputError as error:
            self.run.fail(str(error))
            return
        if flaw := self._lacking() or self.memory.confusion(self.reading):
            self.run.fail(flaw)
        self.memory.hear(self.reading, senses.observation.time, self._present)

    def _lacking(self) -> str:
        """Return which value it has neither from its goal nor from its body, in words."""
        for one in self.task.sensed if self.decides else ():
            if one.source == "goal" and isinstance(self.reading[one.name], Unrecorded):
                return f"its goal gave no {one.name}, and the robot has no current reading of it"
        return ""

    def _read(self, body: Reading) -> Reading:
        if self.call is None and self.task is self._senses.task and not self._given:
            return body
        names = self.call.skill.features if self.call else {}
        given = {**self._given, **(self._from_caller(self.call) if self.call else {})}
        # What only a goal can give is lacking while the robot waits for one, or runs only one of its skills.
        return {
            one.name: given[one.name]
            if one.name in given
            else body.get(names.get(one.name, one.name), one.stand_in)
            for one in self.task.sensed
        }

    def _from_caller(self, call: Call) -> dict[str, Any]:
        if not call.skill.given:
            return {}
        task = call.caller.task
        state = call.caller.state
        self.called_as = choice = _as_now(task, state, call.choice)
        values = {one.name: one.known(choice.values[one.name]) for one in task.action(choice).parameters}
        names = task.known(state) | values
        features = {feature.name: feature for feature in self.task.sensed}
        with about("given"):
            return {
                name: _encoded(features[name], Expression(text)(names))
                for name, text in call.skill.given.items()
            }

    def objection(self, choice: Choice, chooser: Job, log: Log) -> str:
        """Return in words why it forbids a choice of its own, or of a skill within it, if it does."""
        task = log.told(self.task)
        if not (self.reading and choice.action in task.actions):
            return ""
        theirs = task if chooser is self else chooser.task
        if (task.rules or chooser is not self) and (why := objection(task, self.state, choice, theirs)):
            return why
        # What a teacher has stated is in a frozen policy's own task, and not in the session's.
        taught = self.policy.taught
        if taught and any(rule.never == choice.action and rule not in task.rules for rule in taught.rules):
            return objection(taught, taught.state_from(task, self.state), choice, theirs)
        return ""

    def still_in(self, state: State) -> bool:
        """Return whether the robot still senses what it did in a state of this job."""
        return self._noise.explains(state, self.reading)

    def on_body(self, choice: Choice) -> Choice:
        """Return a choice in the words of the body's task."""
        body = self._senses.task
        if self.task is body:
            return choice
        action = body.action(self.call.skill.actions[choice.action] if self.call else choice.action)
        values = dict(choice.values)
        for own, taken in zip(self.task.action(choice).parameters, action.parameters, strict=True):
            if isinstance(own.kind, Member) and isinstance(taken.kind, Member):
                # The two lists may differ in what they remember of each object.
                row = dict(zip(own.kind.objects.names, values[own.name], strict=True))
                values[own.name] = [row.get(name, 0.0) for name in taken.kind.objects.names]
        return Choice(action.name, values)

    def skill_ended(self, inner: Job, outcome: Outcome) -> None:
        """Take the end of the skill that ran for its last step."""
        call = inner.call
        assert call
        why = outcome.why
        ending = StepOutcome.DONE if outcome.success == 1 else StepOutcome.FAILED
        if inner.has_moved:
            self._empty_steps.clear()
        elif ending is StepOutcome.DONE:
            # The robot would choose it again for ever.
            if call.choice in self._empty_steps or len(self._empty_steps) >= _MOST_EMPTY_STEPS:
                ending = StepOutcome.FAILED
                why = "it was over before it began, and so gets the robot nowhere"
            self._empty_steps.append(call.choice)
        if call.cancelled:
            ending = StepOutcome.CANCELLED
        self.memory.began(call.choice, call.reading)
        self.memory.ended(ending)
        if ending is StepOutcome.FAILED:
            self.setback = Setback(call.decision_id, ending, f"{inner.name}: {why}")

    def note_goal(self) -> None:
        """Note that a goal goes to the body for it, or for a skill within it."""
        self.has_moved = True
        self._empty_steps.clear()


def _as_now(task: Task, state: State, choice: Choice) -> Choice:
    """Return a choice with each of its objects as a state has it."""
    values = dict(choice.values)
    for parameter in task.action(choice).parameters:
        if parameter.of:
            at = task.index(parameter.of)
            listed = task.features[at]
            if (row := listed.identified(state[at], values[parameter.name][listed.identity()])) is None:
                raise InputError(f"its {parameter.name} is no longer among the {parameter.of}")
            values[parameter.name] = row
    return Choice(choice.action, values)


def _encoded(feature: Feature, value: Any) -> Any:
    if isinstance(value, float) and math.isnan(value) and feature.unseen is not None:
        return feature.unseen
    if isinstance(feature.kind, Number) and isinstance(value, float):
        value = feature.kind.wrapped(value)
    return feature.read(float(value) if isinstance(value, bool) else value)
