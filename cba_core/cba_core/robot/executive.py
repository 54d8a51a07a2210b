"""Confident execution for one robot: a state machine that acts, or stops and asks."""

from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Protocol, TypeVar

from cba_core.enums import SETBACKS, Activity, Chooser, Phase, Reason
from cba_core.kinds.values import State
from cba_core.method import RECENT_STEPS, Context, Decision
from cba_core.records import ON_THE_MOVE, Control, Goal, Observation, Request, Shared, Status, Step
from cba_core.robot.hesitation import Hesitation
from cba_core.robot.policy import Policy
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
    STOPPED = auto()  # something holds the robot, or it has no reading
    SENSING = auto()  # it waits for a standstill, or for its policy to catch up, and then decides
    ASKING = auto()  # it stands, with a request open
    ACTING = auto()  # a goal is under way
    CALLING = auto()  # it cannot stand still, so it goes on with its best guess while a request is open


class Link(Protocol):
    """How a robot's learner reaches the rest of the session."""

    def ask(self, request: Request) -> None: ...
    def act(self, step: Step, goal: Goal) -> None: ...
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
    episodes: Mapping[str, Episode] = field(default_factory=dict)  # of the robots that end their own
    queue: dict[str, None] = field(default_factory=dict)  # the robots that are asking, oldest first


class Executive:
    def __init__(self, name: str, boot_id: str, task: Task, policy: Policy, link: Link, situation: Situation):
        self.name = name
        self.task = task
        self.policy = policy
        self.mode = Mode.STOPPED
        self.senses = Senses(name, boot_id, task, situation.team, link.share)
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
        self._doing = ""  # the choice in its newest goal
        self._dealt_with = ""  # the decision whose setback is no longer a reason to ask
        self._run_left = 0
        self._serial = 0
        self._episode = 0  # that its body is in
        self._ends = situation.episodes.get(name, Episode())
        self.run = Run(self._ends, task)
        self._hesitation = Hesitation()
        self.steering: Steering | None = None  # while a teacher holds the stick
        self._stretch: Stretch | None = None
        self._recent: deque[tuple[State, Choice]] = deque(maxlen=RECENT_STEPS)

    def turn(self) -> Deciding[None]:
        """Make one pass of the state machine, for `step_all` to run."""
        seen = self.observation
        if seen is None or self._stoppage():
            self.mode = self._stop()
        elif self._finished(seen):
            if seen.moving or self._goal_pending(seen):
                self._link.cancel()
            # A request that has ended the run stays open, for the field record and the spot checks.
            self.mode = Mode.STOPPED if self._gave_up() else self._stop()
        elif self._under_way(seen):
            self.mode = Mode.CALLING if self._calling else Mode.ACTING
        else:
            mode = self._asking(self.request, seen) if self.request else Mode.SENSING
            self.mode = (yield from self._sensing(seen)) if mode is Mode.SENSING else mode

    @property
    def _calling(self) -> bool:
        return self.mode is Mode.CALLING and self.request is not None

    @property
    def _acting(self) -> bool:
        return self.mode in (Mode.ACTING, Mode.CALLING)

    def _finished(self, seen: Observation) -> bool:
        """Return whether its episode has ended. A robot that is taken over may be driven anywhere."""
        if self._ends.ends:
            taken_over = self._phase == Phase.TELEOPERATION
            self.run.tick(seen.time, acting=self._acting and not taken_over)
            if not taken_over:
                self.run.judge(self.senses.state)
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
        return self._ends.ends and (situation.log.test > 0 or (situation.unattended and self._ends.put_back))

    def _stop(self) -> Mode:
        self._run_left = 0
        self._stretch = None
        self._hesitation.forget()
        self.withdraw()
        return Mode.STOPPED

    def _asking(self, request: Request, seen: Observation) -> Mode:
        log = self._situation.log
        moved_on = not self.senses.still_in(request.state)
        calling = self._calling
        if self._asked_in != (seen.boot_id, seen.epoch):
            self.withdraw()
        elif self._situation.current and request.id in log.labels:
            self.withdraw()
            self._hesitation.forget()
            if answer := log.label(request.id):
                self._dealt_with = request.decision_id
                if not (moved_on or calling or self._forbidden(answer.action)):
                    return self._obey(request, self.task.choice(answer.action), seen)
        elif self._situation.unattended:
            self._hesitation.wait_alone(self.senses.state, self.senses.still_in)
            if moved_on and request.decision_id:
                self._dealt_with = request.decision_id
        # A waiting robot looks again only when it has learned something, so noise cannot set it off.
        waits = self.request and not calling and self._outlook(seen) == self._considered
        return Mode.ASKING if waits else Mode.SENSING

    def _sensing(self, seen: Observation) -> Deciding[Mode]:
        if self._behind():
            return Mode.CALLING if self._calling else Mode.ASKING if self.request else Mode.SENSING
        self._considered = self._outlook(seen)
        state = self.senses.state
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
        if self.policy.fitting and not self._led and not self.request:
            return Mode.SENSING
        return (yield from self._ask(state, decision, seen))

    def _steered(self, seen: Observation) -> Steering | None:
        """A stick moves only a robot that is taken over, and never on into what has just blocked it."""
        steering = self.steering
        if not steering or steering.epoch != seen.epoch or self._phase != Phase.TELEOPERATION:
            return None
        again = seen.outcome in SETBACKS and self.task.agree(steering.choice, self._doing or None)
        return None if again or self._forbidden(steering.choice) else steering

    def _follow_stick(self, steering: Steering, state: State, seen: Observation) -> Deciding[Mode]:
        stretch = self._stretch = self._stretch or Stretch(seen.stamp)
        lesson = ""
        if steering.teaches and not self.policy.fitting and (moment := stretch.answered(seen.stamp)):
            decision = yield moment[1]
            if teaches(self.task, steering.choice, decision):
                lesson = moment[0]
                stretch.taught(seen.stamp)
        mode = self._act(state, self.task.choice(steering.choice), 1.0, seen, Chooser.STICK, lesson)
        stretch.add(seen.stamp, self.last_decision, state)
        return mode

    def _may_act(self, decision: Decision) -> bool:
        goes_on = self.task.keep_going and decision.reason not in (
            *SETBACKS,
            Reason.FORBIDDEN,
            Reason.TELEOPERATION,
        )
        return decision.choice is not None and (goes_on or not decision.ask)

    def _forbidden(self, choice: str | None) -> str:
        """Return the rule against a choice just now, if any.

        It holds whatever the policy is, and before that is refitted.
        """
        task = self._situation.log.told(self.task)
        rule = task.forbids(self.senses.state, choice) if choice and task.rules else None
        return f"{rule}." if rule else ""

    def _overrule(self, decision: Decision, seen: Observation) -> Decision:
        """Return the policy's decision, unless a rule, a setback or the phase overrules it."""
        if rule := self._forbidden(decision.choice):
            decision = Decision(
                None, 0.0, True, Reason.FORBIDDEN, detail=f"A rule forbids what it would do. {rule}"
            )
        recovers = self.senses.memory.may_recover and not decision.ask
        if seen.outcome in SETBACKS and seen.last_decision != self._dealt_with and not recovers:
            return replace(decision, ask=True, reason=seen.outcome)
        if self._led:
            return replace(decision, ask=True, reason=Reason.TELEOPERATION)
        always_acts = self._phase == Phase.AUTONOMOUS and not self._situation.log.test
        return replace(decision, ask=False) if always_acts else decision

    @property
    def autonomy(self) -> float:
        return self._situation.log.autonomy(self.name)

    @property
    def context(self) -> Context:
        return Context(tuple(self._recent), [robot for robot in self._situation.queue if robot != self.name])

    def _stoppage(self) -> tuple[Activity, str] | None:
        """Return the activity of a robot that may not move, and why in words."""
        seen = self.observation
        control = self._situation.control
        if not self.admitted or control is None:
            return Activity.STARTING, "waiting for the session"
        if seen is None:
            return Activity.NO_BODY, "the program that drives it is not running"
        if not (self.senses.reading or control.repositioning):
            return Activity.NO_BODY, seen.hold or "its body has no valid reading"
        if control.holds or seen.held or seen.epoch != control.epoch:
            return Activity.HELD, control.hold or seen.hold or "it has yet to hear from the session"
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
        policy = self.policy
        if not situation.current or not policy.fitting:
            return not situation.current
        own_lessons = (
            entry.outdates(policy.name, self.name) for entry in situation.log.entries[policy.revision :]
        )
        may_wait = not (self._led or self.task.keep_going)
        return situation.wait_for_refits or situation.log.test > 0 or (may_wait and any(own_lessons))

    def _outlook(self, seen: Observation) -> object:
        reading = seen.number if self._situation.unattended else 0
        return (
            self.policy.model,
            self._phase,
            self.autonomy,
            self.policy.bold,
            self._situation.log.test,
            reading,
            self.steering,
        )

    @property
    def _phase(self) -> Phase:
        return self._situation.log.phase(self.name)

    @property
    def _led(self) -> bool:
        return self._run_left > 0 or self._phase == Phase.TELEOPERATION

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
        setback = decision.reason in SETBACKS
        self.request = Request(
            self.request.id if self.request else self._new_id(),
            self.name,
            self.policy.name,
            state,
            decision.choice or "",
            decision.rival or "",
            decision.confidence,
            decision.reason,
            self.policy.revision,
            seen.episode,
            seen.detail if setback else decision.detail,
            seen.last_decision if setback else "",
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
        if not self._calling:
            self.withdraw()
        self._hesitation.forget()
        if seen.moving:
            self._hesitation.step_on_the_move()
        self.last_decision = self._new_id()
        self._obeying = chooser is Chooser.TEACHER
        self._doing = action
        self.goal = Goal(
            self.last_decision, action, seen.boot_id, seen.epoch, seen.number, chooser != Chooser.ROBOT
        )
        step = Step(
            self.last_decision,
            self.name,
            self.policy.name,
            state,
            action,
            confidence,
            self.policy.revision,
            chooser,
            answered,
            seen.episode,
            seen.resting,
        )
        if not seen.resting:
            self._recent.append((state, action))
        self.senses.sent(self.goal)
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
        elif self.observation and self.observation.episode < observation.episode:
            self._recent.clear()
        if observation and observation.episode != self._episode:
            succeeded = self.run.outcome is not None and self.run.outcome.success == 1
            self.run = Run(self._ends, self.task, follows_success=succeeded and not self._ends.put_back)
            self._episode = observation.episode
            self._hesitation = Hesitation()
        self.senses.hear(observation)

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
        if stoppage and seen and seen.moving:
            return Activity.STOPPING, seen.hold
        if outcome and not (stoppage and stoppage[0] is Activity.HELD):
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


Watcher = Callable[[str, State, Decision], None]  # hears each robot's decisions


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
            batches[executive.policy, executive.autonomy].append((executive, turn, state))
        turns = []
        for (policy, autonomy), batch in batches.items():
            states = [state for *_, state in batch]
            contexts = [executive.context for executive, *_ in batch]
            decisions = policy.decide_all(states, autonomy, contexts)
            for (executive, turn, state), decision in zip(batch, decisions, strict=True):
                if watch:
                    watch(executive.name, state, decision)
                turns.append((executive, turn, decision))
