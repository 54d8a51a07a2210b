"""Confident execution for one robot: a state machine that acts, or stops and asks."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Protocol, TypeVar

from cba_core.enums import SETBACKS, Activity, Chooser, JobStatus, Phase, Reason
from cba_core.kinds.values import State
from cba_core.method import Context, Decision
from cba_core.records import ON_THE_MOVE, Control, Goal, Observation, Request, Shared, Status, Step
from cba_core.robot.hesitation import Hesitation
from cba_core.robot.job import Call, Job, Setback
from cba_core.robot.jobs import Jobs, Order, Repertoire
from cba_core.robot.policy import Policy
from cba_core.robot.retries import Retries
from cba_core.robot.senses import Senses
from cba_core.robot.stick import Steering, Stretch, teaches
from cba_core.robot.team import Team
from cba_core.storage.log import Log
from cba_core.task import Task
from cba_core.task.choice import Choice
from cba_core.task.episode import Episode
from cba_core.task.run import Run

T = TypeVar("T")
# It yields each state that its policy must decide on, and is sent the decision.
Deciding = Generator[State, Decision, T]


class Mode(Enum):
    STOPPED = auto()  # something holds the robot, it has no reading, or it has no job
    SENSING = auto()  # it waits for a standstill, or for its policy to catch up, and then decides
    ASKING = auto()  # it stands, with a request open
    ACTING = auto()  # a goal is under way
    CALLING = auto()  # it cannot stand still, so it goes on with its best guess while a request is open


class Link(Protocol):
    """How a robot's learner reaches the rest of the session."""

    def ask(self, request: Request) -> None: ...
    def act(self, step: Step, goal: Goal) -> None: ...
    def delegate(self, step: Step) -> None: ...
    def cancel(self) -> None: ...
    def share(self, shared: Shared) -> None: ...


@dataclass
class Situation:
    """What the robots of one process know in common."""

    log: Log
    team: Team
    control: Control | None = None
    current: bool = False  # the log is as long as the teacher node last said
    run_length: int = 1
    wait_for_refits: bool = False
    unattended: bool = False  # nobody will answer, so a waiting robot keeps looking
    serving: bool = False  # a robot moves only for a job that someone has begun
    episodes: Mapping[str, Episode] = field(default_factory=dict)  # of the robots that end their own
    queue: dict[str, None] = field(default_factory=dict)  # the robots that are asking, oldest first


class Executive:
    """Runs one robot. `task` and `policy` are its own, and a taught skill that runs for them has others."""

    def __init__(
        self,
        name: str,
        boot_id: str,
        task: Task,
        policy: Policy,
        link: Link,
        situation: Situation,
        repertoire: Repertoire | None = None,
    ) -> None:
        repertoire = repertoire or Repertoire(task)
        self.name = name
        self.task = task
        self.policy = policy
        self.mode = Mode.STOPPED
        self.senses = Senses(name, boot_id, repertoire.body, situation.team, link.share)
        self.request: Request | None = None
        self.goal: Goal | None = None  # sent, and not yet taken up or refused
        self.last_decision = ""
        self.admitted = False
        self._boot_id = boot_id
        self._link = link
        self._situation = situation
        self._asked_in: tuple[str, int] = ("", 0)
        self._considered: object = None
        self._obeying = False  # its newest goal is the teacher's answer
        self._doing: Choice | None = None  # what its newest goal carries out
        self._chosen_on = 0  # the number of the observation
        self._dealt_with = ""  # the decision whose setback is no longer a reason to ask
        self._run_left = 0
        self._serial = 0
        self._episode = 0  # that its body is in
        self._ends = situation.episodes.get(name, Episode())
        self.jobs = Jobs(task, policy, self._ends, repertoire, self.senses)
        self._idle = situation.serving
        self._epoch = 0  # of its body's last report
        self._hesitation = Hesitation()
        self._retries = Retries()
        self.steering: Steering | None = None  # while a teacher holds the stick
        self._stretch: Stretch | None = None

    @property
    def job(self) -> Job:
        """The job that decides now."""
        return self.jobs.inner

    @property
    def run(self) -> Run:
        return self.jobs.outer.run

    def begin(self, order: Order) -> None:
        """Begin a job for a caller. The robot must be at a standstill."""
        self._stop()
        self._idle = False
        self._retries = Retries()
        self._hesitation = Hesitation()
        self._dealt_with = self.observation.last_decision if self.observation else ""
        self._doing = None
        self.mode = Mode.SENSING
        self.jobs.begin(order)

    def rest(self) -> None:
        """End a caller's job, and wait for the next."""
        self._idle = True
        self.withdraw()

    @property
    def standing(self) -> JobStatus:
        """How its own job stands."""
        if self.run.outcome is None:
            return JobStatus.RUNNING
        if self.run.outcome.success == 1:
            return JobStatus.SUCCEEDED
        unsure = self.request and self._gave_up() and self.request.reason not in SETBACKS
        return JobStatus.UNSURE if unsure else JobStatus.FAILED

    @property
    def doing(self) -> list[str]:
        """The choice that is under way at each depth, as a person reads it."""
        steps = [call.caller.task.describe(call.choice) for call in self.jobs.calls]
        return [*steps, self.job.task.describe(self._doing)] if self._doing and self._acting else steps

    @property
    def obstacle(self) -> str:
        """What keeps the robot from moving, if anything does."""
        stoppage = self._stoppage()
        return stoppage[1] if stoppage else ""

    def turn(self) -> Deciding[None]:
        """Run the state machine, for `step_all`. A skill that begins or ends leaves another job to decide."""
        job = None
        while job is not self.job:
            job = self.job
            self.mode = yield from self._next_mode()

    def _next_mode(self) -> Deciding[Mode]:
        seen = self.observation
        if seen is None or self._stoppage():
            return self._stop()
        if self._idle or self._finished(seen):
            if self.in_motion(seen):
                self._link.cancel()
            # A request that has ended the run stays open, for the field record and the spot checks.
            return Mode.STOPPED if self._gave_up() else self._stop()
        if self.job.call:
            self.jobs.cancel_overruled(self._situation.log)
            if self.jobs.skill_has_ended:
                return self._leave_skill(seen)
        if self._under_way(seen):
            if self._has_become_forbidden(seen):
                self._link.cancel()
            return Mode.CALLING if self._calling else Mode.ACTING
        mode = self._asking(self.request, seen) if self.request else Mode.SENSING
        return (yield from self._sensing(seen)) if mode is Mode.SENSING else mode

    def in_motion(self, seen: Observation) -> bool:
        """Return whether its body moves, or has been told to."""
        return self._goal_pending(seen) or seen.moving

    def _leave_skill(self, seen: Observation) -> Mode:
        """The caller goes on from a standstill."""
        self.withdraw()
        if self.in_motion(seen):
            self._link.cancel()
            return Mode.ACTING
        self.jobs.leave_ended()
        self._change_job(seen)
        return Mode.SENSING

    def _change_job(self, seen: Observation) -> None:
        """Forget what only the job that decided until now could make sense of."""
        self._hesitation = Hesitation()
        self._dealt_with = seen.last_decision
        self._doing = None
        self._stretch = None
        self.steering = None

    def _has_become_forbidden(self, seen: Observation) -> bool:
        """Return whether a reading that came during a primitive has made a rule forbid it."""
        return seen.moving and seen.number > self._chosen_on and bool(self._forbidden(self._doing))

    @property
    def _calling(self) -> bool:
        return self.mode is Mode.CALLING and self.request is not None

    @property
    def _acting(self) -> bool:
        return self.mode in (Mode.ACTING, Mode.CALLING)

    def _finished(self, seen: Observation) -> bool:
        """Return whether its episode has ended. A robot that is taken over may be driven anywhere."""
        if self._ends.ends or self.job.call or self._situation.serving:
            self.jobs.judge(seen, self._acting, self._taken_over)
        return self.run.outcome is not None

    def _gave_up(self) -> bool:
        outcome = self.run.outcome
        return bool(self.request and outcome and outcome.why == self.request.why_it_stood)

    @property
    def _alone(self) -> bool:
        """Whether it has to manage with no teacher, as it does when it is deployed or tested."""
        return self._situation.unattended or self._situation.log.test > 0

    @property
    def _asking_fails(self) -> bool:
        """Whether having to ask ends its run. A deployed robot that is never put back waits, and then goes on."""
        situation = self._situation
        deployed = situation.unattended and self._ends.put_back
        return situation.serving or (self._ends.ends and (situation.log.test > 0 or deployed))

    def _stop(self) -> Mode:
        self._run_left = 0
        self._stretch = None
        self._hesitation.forget()
        self.withdraw()
        return Mode.STOPPED

    def _asking(self, request: Request, seen: Observation) -> Mode:
        log = self._situation.log
        moved_on = not self.job.still_in(request.state)
        calling = self._calling
        if self._asked_in != (seen.boot_id, seen.epoch):
            self.withdraw()
        elif self._situation.current and request.id in log.labels:
            self.withdraw()
            self._hesitation.forget()
            if answer := log.label(request.id):
                self._dealt_with = request.decision_id
                if not (moved_on or calling or self._forbidden(answer.action)):
                    return self._obey(request, self.job.task.choice(answer.action), seen)
        elif self._situation.unattended:
            self._hesitation.wait_alone(self.job.state, self.job.still_in)
            if moved_on and request.decision_id:
                self._dealt_with = request.decision_id
        # A waiting robot looks again only when it has learned something, so noise cannot set it off.
        waits = self.request and not calling and self._outlook(seen) == self._considered
        return Mode.ASKING if waits else Mode.SENSING

    def _sensing(self, seen: Observation) -> Deciding[Mode]:
        if self._behind():
            return Mode.CALLING if self._calling else Mode.ASKING if self.request else Mode.SENSING
        self._considered = self._outlook(seen)
        state = self.job.state
        if steering := self._steered(seen):
            return (yield from self._follow_stick(steering, state, seen))
        self._stretch = None
        decision = self._overrule((yield state), seen)
        if self._may_act(decision) and (doubted := self._hesitation.state) and not seen.moving:
            # It is sure now only because it stands. What it has to learn is the state that made it brake.
            on_the_move = self._overrule((yield doubted), seen)
            if not self._may_act(on_the_move):
                state = doubted
                decision = _met_on_the_move(on_the_move)
        if (choice := decision.choice) and self._may_act(decision):
            if decision.ask and not (self.request or self._alone):
                self._open(state, decision, seen, Mode.CALLING)
            return self._act(state, choice, decision.confidence, seen)
        if self._calling:
            self.withdraw()
        if seen.moving:
            if not self._led:
                self._hesitation.brake(state)
            self._link.cancel()
            return Mode.SENSING
        if self.job.policy.fitting and not self._led and not self.request:
            return Mode.SENSING
        return (yield from self._ask(state, decision, seen))

    def _steered(self, seen: Observation) -> Steering | None:
        """A stick moves only a robot that is taken over, and never on into what has just blocked it."""
        steering = self.steering
        if not steering or steering.epoch != seen.epoch or not self._taken_over:
            return None
        again = seen.outcome in SETBACKS and self.job.task.agree(steering.choice, self._doing)
        return None if again or self._forbidden(steering.choice) else steering

    def _follow_stick(self, steering: Steering, state: State, seen: Observation) -> Deciding[Mode]:
        stretch = self._stretch = self._stretch or Stretch(seen.stamp)
        lesson = ""
        if steering.teaches and not self.job.policy.fitting and (moment := stretch.answered(seen.stamp)):
            decision = yield moment[1]
            if teaches(self.job.task, steering.choice, decision):
                lesson = moment[0]
                stretch.taught(seen.stamp)
        mode = self._act(state, self.job.task.choice(steering.choice), 1.0, seen, Chooser.STICK, lesson)
        stretch.add(seen.stamp, self.last_decision, state)
        return mode

    def _may_act(self, decision: Decision) -> bool:
        goes_on = self.job.task.keep_going and decision.reason not in (
            *SETBACKS,
            Reason.FORBIDDEN,
            Reason.TELEOPERATION,
        )
        return decision.choice is not None and (goes_on or not decision.ask)

    def _forbidden(self, choice: str | None) -> str:
        """Return the rule against a choice just now, if any.

        It holds whatever the policy is, and before that is refitted.
        """
        return self.jobs.forbidden(self.job.task.parse(choice), self._situation.log) if choice else ""

    def _setback(self, seen: Observation) -> Setback | None:
        """Return what went wrong in its last step, unless that has been dealt with."""
        # No guard watches the way to a place, so a changed world does not show that it is free.
        if self._situation.unattended and self.job.task.points_at_things and self._retries.spent:
            return self._retries.spent
        setback = self.job.setback
        if setback is None and seen.outcome in SETBACKS:
            setback = Setback(seen.last_decision, seen.outcome, seen.detail)
        return setback if setback and setback.decision_id != self._dealt_with else None

    def _overrule(self, decision: Decision, seen: Observation) -> Decision:
        """Return the policy's decision, unless a rule, a setback or the phase overrules it."""
        if rule := self._forbidden(decision.choice):
            decision = Decision(
                None, 0.0, True, Reason.FORBIDDEN, detail=f"A rule forbids what it would do. {rule}"
            )
        if (setback := self._setback(seen)) and (decision.ask or not self.job.memory.may_recover):
            return replace(decision, ask=True, reason=setback.outcome)
        if self._led:
            return replace(decision, ask=True, reason=Reason.TELEOPERATION)
        always_acts = self._phase == Phase.AUTONOMOUS and not self._situation.log.test
        return replace(decision, ask=False) if always_acts else decision

    @property
    def autonomy(self) -> float:
        return self._situation.log.autonomy(self.name)

    @property
    def context(self) -> Context:
        return Context(
            tuple(self.job.recent), [robot for robot in self._situation.queue if robot != self.name]
        )

    def _stoppage(self) -> tuple[Activity, str] | None:
        """Return the activity of a robot that may not move, and why in words."""
        seen = self.observation
        control = self._situation.control
        if not self.admitted or control is None:
            return Activity.STARTING, "waiting for the session"
        if seen is None:
            return Activity.NO_BODY, "the program that drives it has ended or is stuck"
        if not (self.senses.reading or control.repositioning):
            return Activity.NO_BODY, seen.hold or "its body has no valid reading"
        if control.holds or seen.held or seen.epoch != control.epoch:
            # Its body knows what keeps its reset from running.
            return Activity.HELD, (
                not control.resetting and control.hold
            ) or seen.hold or "it has yet to hear from the session"
        return None

    def _goal_pending(self, seen: Observation) -> bool:
        goal = self.goal
        # A goal that the body would now refuse is as good as answered.
        if goal and (
            seen.last_decision == goal.decision_id or (seen.boot_id, seen.epoch) != (goal.boot_id, goal.epoch)
        ):
            self.goal = None
        return self.goal is not None

    def _under_way(self, seen: Observation) -> bool:
        # An answer runs to its end, or the teacher would be asked again a few centimetres on.
        obeys = self._obeying and not (seen.moving and self._forbidden(self._doing))
        return self._goal_pending(seen) or (seen.moving and (obeys or not seen.steerable))

    def _behind(self) -> bool:
        """Return whether it must wait for its policy. Only other robots' demonstrations may be left for later."""
        situation = self._situation
        policy = self.job.policy
        if not situation.current or not policy.fitting:
            return not situation.current
        own_lessons = (
            entry.outdates(policy.name, self.name) for entry in situation.log.entries[policy.revision :]
        )
        may_wait = not (self._led or self.job.task.keep_going)
        return situation.wait_for_refits or situation.log.test > 0 or (may_wait and any(own_lessons))

    def _outlook(self, seen: Observation) -> object:
        reading = seen.number if self._situation.unattended else 0
        return (
            self.job.policy.model,
            self._phase,
            self.autonomy,
            self.job.policy.bold,
            self._situation.log.test,
            reading,
            self.steering,
        )

    @property
    def _phase(self) -> Phase:
        return self._situation.log.phase(self.name)

    @property
    def _taken_over(self) -> bool:
        """Whether the teacher chooses every step. A skill that was chosen in that way runs by itself."""
        return self._phase == Phase.TELEOPERATION and not any(call.led for call in self.jobs.calls)

    @property
    def _led(self) -> bool:
        return (self._run_left > 0 and not self.job.call) or self._taken_over

    def _ask(self, state: State, decision: Decision, seen: Observation) -> Deciding[Mode]:
        reason = decision.reason
        # An open request keeps the state that the teacher is looking at.
        if self.request and self.request.state != state:
            state = self.request.state
            decision = replace(self._overrule((yield state), seen), reason=reason)
            if self.request.met_on_the_move:
                decision = _met_on_the_move(decision)
        self._open(state, decision, seen, Mode.ASKING)
        return Mode.ASKING

    def _open(self, state: State, decision: Decision, seen: Observation, mode: Mode) -> None:
        setback = self._setback(seen) if decision.reason in SETBACKS else None
        self.request = Request(
            self.request.id if self.request else self._new_id(),
            self.name,
            self.job.name,
            state,
            decision.choice or "",
            decision.rival or "",
            decision.confidence,
            decision.reason,
            self.job.policy.revision,
            seen.episode,
            setback.detail if setback else decision.detail,
            setback.decision_id if setback else "",
        )
        self._asked_in = seen.boot_id, seen.epoch
        self.mode = mode
        if mode is Mode.ASKING:
            self._situation.queue[self.name] = None
            if self._asking_fails and decision.reason != Reason.TELEOPERATION:
                self.run.fail(self.request.why_it_stood)
        self._link.ask(self.request)

    def _obey(self, request: Request, action: Choice, seen: Observation) -> Mode:
        leads_run = request.reason != Reason.TELEOPERATION
        if not self.job.call:
            self._run_left = self._situation.run_length - 1 if leads_run else max(self._run_left - 1, 0)
        return self._act(request.state, action, request.confidence, seen, Chooser.TEACHER, request.id)

    def _act(
        self,
        state: State,
        action: Choice,
        confidence: float,
        seen: Observation,
        chooser: Chooser = Chooser.ROBOT,
        answered: str = "",
    ) -> Mode:
        job = self.job
        skill = job.skills.get(action.action)
        if skill or not self._calling:
            self.withdraw()
        self._hesitation.forget()
        if seen.moving:
            self._hesitation.step_on_the_move()
        step = Step(
            self._new_id(),
            self.name,
            job.name,
            state,
            action,
            confidence,
            job.policy.revision,
            chooser,
            answered,
            seen.episode,
            seen.resting,
        )
        if not seen.resting:
            job.recent.append((state, action))
        if skill:
            obeyed = answered if chooser is Chooser.TEACHER else ""
            self._change_job(seen)
            self.jobs.enter(Call(job, skill, action, job.reading, step.id, obeyed, self._taken_over))
            self._link.delegate(step)
            return Mode.STOPPED  # until the skill has decided
        self.last_decision = step.id
        self._obeying = chooser is Chooser.TEACHER
        self._doing = action
        self._chosen_on = seen.number
        by_teacher = chooser != Chooser.ROBOT
        self.goal = Goal(step.id, job.on_body(action), seen.boot_id, seen.epoch, seen.number, by_teacher)
        self.jobs.sent(self.goal, action)
        self._link.act(step, self.goal)
        return Mode.CALLING if self._calling else Mode.ACTING

    def withdraw(self) -> None:
        """Close the open request. An answer to it will still be learned from, but will not be carried out."""
        if self.request:
            self.request = None
            self._situation.queue.pop(self.name, None)
            self._link.ask(Request("", self.name))

    def observe(self, observation: Observation | None) -> None:
        """Take the body's newest report, or None when the body has gone silent."""
        if observation is None:
            self.goal = None
        elif self.senses.is_overtaken(observation):
            return
        try:
            self.senses.hear(observation)
        finally:
            if observation and observation.episode != self._episode:
                self._episode = observation.episode
                self._begin_episode()
            elif observation and observation.epoch != self._epoch:
                self.jobs.cancel_skills("it was stopped")
            self._epoch = observation.epoch if observation else self._epoch
            if observation:
                self._retries.hear(observation)
            self.jobs.hear(observation)

    def _begin_episode(self) -> None:
        if self._situation.serving:
            self.run.fail("its simulated world has begun a new episode")
            return
        succeeded = self.run.outcome is not None and self.run.outcome.success == 1
        self.jobs.begin(Order(), follows_success=succeeded and not self._ends.put_back)
        self._hesitation = Hesitation()
        self._retries = Retries()

    @property
    def observation(self) -> Observation | None:
        return self.senses.observation

    @property
    def status(self) -> Status:
        activity, hold = self._activity()
        asked = self.request.id if self.request else ""
        progress = self.observation.progress if self.observation else ""
        return Status(
            self.name, self._boot_id, activity, self.policy.revision, asked, hold, progress, self._episode
        )

    def _activity(self) -> tuple[Activity, str]:
        """Return what it is doing, and what keeps it from moving, in words."""
        seen = self.observation
        stoppage = self._stoppage()
        outcome = self.run.outcome
        if seen and seen.reset:
            return Activity(seen.reset), seen.hold
        if stoppage and seen and seen.moving:
            return Activity.STOPPING, seen.hold
        if self._idle and not stoppage:
            return Activity.IDLE, "waiting for a goal"
        if outcome and not (self._idle or (stoppage and stoppage[0] is Activity.HELD)):
            if outcome.success:
                return Activity.SUCCEEDED, "its episode has succeeded"
            return Activity.FAILED, outcome.why
        if stoppage:
            return stoppage
        detail = self.request.detail if self.request else ""
        if self._acting or (seen and seen.moving):
            return Activity.ACTING, detail
        return Activity.ASKING if self.request else Activity.LEARNING, detail

    def _new_id(self) -> str:
        self._serial += 1
        return f"{self.name}-{self._boot_id}-{self._serial}"


def _met_on_the_move(decision: Decision) -> Decision:
    return replace(decision, detail=f"{decision.detail} {ON_THE_MOVE}".lstrip())


Watcher = Callable[[str, State, Decision], None]  # hears each decision, under its robot's name or its skill's


def step_all(executives: Iterable[Executive], watch: Watcher | None = None) -> None:
    """Let each robot act or ask. A policy decides for all of its robots in one call, which costs far less."""
    turns: list[tuple[Executive, Deciding[None], Any]] = [(one, one.turn(), None) for one in executives]
    while turns:
        batches = defaultdict(list)
        for executive, turn, decided in turns:
            try:
                state = turn.send(decided)
            except StopIteration:
                continue
            batches[executive.job.policy, executive.autonomy].append((executive, turn, state))
        turns = []
        for (policy, autonomy), batch in batches.items():
            states = [state for *_, state in batch]
            contexts = [executive.context for executive, *_ in batch]
            decisions = policy.decide_all(states, autonomy, contexts)
            for (executive, turn, state), decision in zip(batch, decisions, strict=True):
                if watch:
                    watch(executive.job.name if executive.job.call else executive.name, state, decision)
                turns.append((executive, turn, decision))
