"""A robot's job, and the taught skills that run within it. The innermost one decides."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from cba_core.enums import StepOutcome
from cba_core.kinds.computed import OUTCOMES
from cba_core.records import Goal, Observation
from cba_core.robot.job import Call, Job
from cba_core.robot.policy import Policy
from cba_core.robot.senses import Senses
from cba_core.storage.log import Log
from cba_core.task import Task
from cba_core.task.choice import Choice
from cba_core.task.episode import Episode, Outcome
from cba_core.task.memory import Reading
from cba_core.task.taught_skill import Skills


@dataclass(frozen=True)
class Repertoire:
    """What a robot can do besides the primitives of its own task.

    Args:
        body: All that its body senses and does, for its own task and for the skills.
        skills: The taught skills, by the action that each carries out or the name by which a goal asks for it.
        policies: The policy of each taught skill, at any depth, by its name.
    """

    body: Task
    skills: Skills = field(default_factory=dict)
    policies: Mapping[str, Policy] = field(default_factory=dict)


@dataclass(frozen=True)
class Order:
    """What a caller has asked for.

    Args:
        given: The values that it gives for features of the robot's own task.
        step: The choice of one taught skill, if only that is to run, and not the robot's own policy.
        given_to_step: The values that it gives for that skill's features.
    """

    given: Reading = field(default_factory=dict)
    step: Choice | None = None
    given_to_step: Reading = field(default_factory=dict)


@dataclass
class _Sent:
    """A goal whose end has not been heard."""

    goal: Goal
    job: Job
    choice: Choice
    reading: Reading  # on which it was chosen
    remembered: bool = False


class Jobs:
    """Begins and ends a robot's jobs, and keeps their readings and memories up to date."""

    def __init__(
        self, task: Task, policy: Policy, episode: Episode, repertoire: Repertoire, senses: Senses
    ) -> None:
        self._own = task, policy, episode
        self._repertoire = repertoire
        self._senses = senses
        self._sent: _Sent | None = None
        self.only_one_step = False
        self._stack: list[Job] = []
        self.begin(Order())

    @property
    def outer(self) -> Job:
        return self._stack[0]

    @property
    def inner(self) -> Job:
        return self._stack[-1]

    @property
    def calls(self) -> list[Call]:
        """The steps for which taught skills are running, the outermost first."""
        return [job.call for job in self._stack if job.call]

    def begin(self, order: Order, follows_success: bool = False) -> None:
        """Begin afresh, with nothing remembered."""
        task, policy, episode = self._own
        self.only_one_step = order.step is not None
        episode = Episode() if order.step else episode
        skills = self._repertoire.skills
        self._stack = [Job(task, policy, episode, self._senses, skills, order.given, None, follows_success)]
        self.outer.decides = not order.step
        self._sent = None
        self.outer.hear()
        if order.step:
            call = Call(self.outer, skills[order.step.action], order.step, self.outer.reading)
            self.enter(call, order.given_to_step)

    def enter(self, call: Call, given: Mapping[str, Any] | None = None) -> None:
        """Begin a taught skill."""
        skill = call.skill
        policy = self._repertoire.policies[skill.name]
        call.caller.setback = None
        self._stack.append(Job(skill.task, policy, skill.episode, self._senses, skill.skills, given, call))
        self.inner.hear()

    def sent(self, goal: Goal, choice: Choice) -> None:
        """Note the goal that carries out a choice of the innermost job."""
        self._sent = _Sent(goal, self.inner, choice, self.inner.reading)
        self.inner.setback = None
        for job in self._stack:
            job.note_goal()

    def hear(self, seen: Observation | None) -> None:
        """Take what the senses have just heard."""
        sent = self._sent
        if sent and seen and seen.last_decision == sent.goal.decision_id:
            # While the robot cannot decide, the rules must see the past in which the step was chosen.
            may_decide = seen.steerable or seen.outcome in OUTCOMES
            if may_decide and not sent.remembered:
                sent.job.memory.began(sent.choice, sent.reading)
                sent.remembered = True
            if seen.outcome in OUTCOMES:
                sent.job.memory.ended(seen.outcome)
            if seen.outcome != StepOutcome.PENDING:
                self._sent = None
        for job in self._stack:
            job.hear()

    def judge(self, seen: Observation, acting: bool, taken_over: bool) -> None:
        """Move each job's clock on, and end those whose episodes say so."""
        # A primitive that cannot be steered is judged when it is over, as it was while it was taught.
        in_a_primitive = seen.moving and not seen.steerable
        for job in self._stack:
            job.run.tick(seen.time, acting and not taken_over)
            if taken_over or not (job.episode.ends and job.reading):
                continue
            if in_a_primitive:
                job.run.judge_time()
            else:
                job.run.judge(job.state)

    def forbidden(self, choice: Choice, log: Log, job: Job | None = None) -> str:
        """Return the rule against a choice of a job, which by default is the innermost, if there is one.

        The rules and the boxes of the jobs around it hold too, for any action that has the same name.
        """
        job = job or self.inner
        callers = reversed(self._stack[: self._stack.index(job) + 1])
        return next(filter(None, (one.objection(choice, job, log) for one in callers)), "")

    def cancel_overruled(self, log: Log) -> None:
        """Cancel each skill that a rule now forbids, or whose choice the teacher has corrected or taken back."""
        for caller, job in pairwise(self._stack):
            call = job.call
            assert call
            if job.run.outcome:
                continue
            if rule := self.forbidden(job.called_as, log, caller):
                _cancel(job, f"a rule forbids it. {rule}")
            elif _is_corrected(call, log):
                _cancel(job, "the teacher has corrected it")

    def cancel_skills(self, why: str) -> None:
        """Cancel all skills, since someone has stepped in. What was in the robot's way may be gone too."""
        self.outer.setback = None
        for job in self._stack[1:]:
            _cancel(job, why)

    @property
    def skill_has_ended(self) -> bool:
        return any(job.run.outcome for job in self._stack[1:])

    def leave_ended(self) -> None:
        """Give the robot back to the caller of the outermost skill that has ended."""
        at, job = next((at, job) for at, job in enumerate(self._stack) if at and job.run.outcome)
        outcome: Outcome | None = job.run.outcome
        assert outcome
        del self._stack[at:]
        if self.only_one_step and at == 1:
            self.outer.run.outcome = self.outer.run.outcome or outcome
        else:
            self.inner.skill_ended(job, outcome)


def _cancel(job: Job, why: str) -> None:
    if job.call and not job.run.outcome:
        job.call.cancelled = True
        job.run.fail(why)


def _is_corrected(call: Call, log: Log) -> bool:
    label = log.label(call.answered or call.decision_id)
    if label is None:
        return bool(call.answered)
    return not call.caller.task.agree(label.action, call.choice)
