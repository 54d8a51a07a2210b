"""Confident execution for one robot: a state machine that acts, or stops and asks."""

from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Protocol, TypeVar

from cba_core.kinds.values import State
from cba_core.method import FORBIDDEN, RECENT_STEPS, TORN, Context, Decision
from cba_core.records import SAID, SETBACKS, Control, Goal, Observation, Request, Shared, Status, Step
from cba_core.robot.policy import Policy
from cba_core.robot.run import Run
from cba_core.robot.senses import Senses
from cba_core.robot.stick import STICK, Steering, Stretch, teaches
from cba_core.robot.team import Team
from cba_core.storage.log import Log
from cba_core.task import Task
from cba_core.task.episode import Episode

T = TypeVar("T")
# It yields each state that its policy must decide on, and is sent the decision.
Deciding = Generator[State, Decision, T]


class Mode(Enum):
    STOPPED = auto()  # something holds the robot, or it has no reading
    SENSING = auto()  # it waits for a standstill, or for its policy to catch up, and then decides
    ASKING = auto()  # it stands, with a request open
    ACTING = auto()  # a goal is under way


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
        self.name, self.task, self.policy = name, task, policy
        self.mode = Mode.STOPPED
        self.senses = Senses(name, boot_id, task, situation.team, link.share)
        self.request: Request | None = None
        self.goal: Goal | None = None  # sent, and not yet taken up or refused
        self.last_decision = ""
        self.admitted = False
        self._boot_id, self._link, self._situation = boot_id, link, situation
        self._asked_in: tuple[str, int] = ("", 0)
        self._considered: object = None
        self._obeying = False  # its newest goal is the teacher's answer
        self._doing = ""  # the choice in its newest goal
        self._calling = False  # it goes on while its request is open
        self._dealt_with = ""  # the decision whose setback is no longer a reason to ask
        self._run_left = 0
        self._serial = 0
        self._run = Run()
        self.steering: Steering | None = None  # while a teacher holds the stick
        self._stretch: Stretch | None = None
        self._recent: deque[tuple[State, str]] = deque(maxlen=RECENT_STEPS)

    def turn(self) -> Deciding[None]:
        """One pass of the state machine, for `step_all` to run."""
        seen = self.observation
        if seen is None or self._stoppage():
            self.mode = self._stop()
        elif self._finished(seen):
            if seen.moving or self.goal:
                self._link.cancel()
            self.mode = self._stop()
        elif self._under_way(seen):
            self.mode = Mode.ACTING
        else:
            self.mode = self._asking(self.request, seen) if self.request else Mode.SENSING
            if self.mode is Mode.SENSING:
                self.mode = yield from self._sensing(seen)

    def _finished(self, seen: Observation) -> bool:
        """Whether its episode has ended. One that is taken over may be driven anywhere."""
        episode = self._situation.episodes.get(self.name)
        if episode and self._setting("phase") != "teleoperation":
            acting = self.mode is Mode.ACTING
            self._run.hear(episode, self.task.named(self.senses.state), seen.stamp, acting)
        return self._run.outcome is not None

    def _stop(self) -> Mode:
        self._run_left, self._stretch = 0, None
        self.withdraw()
        return Mode.STOPPED

    def _asking(self, request: Request, seen: Observation) -> Mode:
        log, moved_on = self._situation.log, not self.senses.still_in(request.state)
        calling = self._calling
        if self._asked_in != (seen.boot_id, seen.epoch):
            self.withdraw()
        elif self._situation.current and request.id in log.labels:
            self.withdraw()
            if answer := log.label(request.id):
                self._dealt_with = request.decision_id
                if not (moved_on or calling or self._forbidden(answer.action)):
                    return self._obey(request, answer.action, seen)
        elif self._situation.unattended and moved_on:
            self._dealt_with = request.decision_id
        # A waiting robot looks again only when it has learned something, so noise cannot set it off.
        waits = self.request and not calling and self._outlook(seen) == self._considered
        return Mode.ASKING if waits else Mode.SENSING

    def _sensing(self, seen: Observation) -> Deciding[Mode]:
        if self._behind():
            return Mode.ASKING if self.request and not self._calling else Mode.SENSING
        self._considered = self._outlook(seen)
        state = self.senses.state
        if steering := self._steered(seen):
            return (yield from self._follow_stick(steering, state, seen))
        self._stretch = None
        decision = self._overrule((yield state), seen)
        if (choice := decision.choice) and (not decision.ask or self._goes_on(decision)):
            if decision.ask and not (self.request or self._situation.unattended):
                self._open(state, decision, seen, calling=True)
            return self._act(state, choice, decision.confidence, seen)
        if self._calling:
            self.withdraw()
        if seen.moving:
            self._link.cancel()
            return Mode.SENSING
        if self.policy.fitting and not self._led and not self.request:
            return Mode.SENSING
        return (yield from self._ask(state, decision, seen))

    def _steered(self, seen: Observation) -> Steering | None:
        """A stick moves only a robot that is taken over, and never on into what has just blocked it."""
        steering = self.steering
        if not steering or steering.epoch != seen.epoch or self._setting("phase") != "teleoperation":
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
        self._act(state, steering.choice, 1.0, seen, STICK, lesson)
        stretch.add(seen.stamp, self.last_decision, state)
        return Mode.ACTING

    def _goes_on(self, decision: Decision) -> bool:
        return self.task.keep_going and decision.reason not in (*SETBACKS, FORBIDDEN, "teleoperation")

    def _forbidden(self, choice: str | None) -> str:
        """The rule against a choice just now, if any. It holds whatever the policy is, and before that is refitted."""
        task = self._situation.log.told(self.task)
        rule = task.forbids(self.senses.state, choice) if choice and task.rules else None
        return f"{rule}." if rule else ""

    def _overrule(self, decision: Decision, seen: Observation) -> Decision:
        """The policy's decision, unless a rule, a setback or the phase overrules it."""
        if rule := self._forbidden(decision.choice):
            decision = Decision(None, 0.0, True, FORBIDDEN, detail=f"A rule forbids what it would do. {rule}")
        recovers = self.senses.memory.may_recover and not decision.ask
        if seen.outcome in SETBACKS and seen.last_decision != self._dealt_with and not recovers:
            return replace(decision, ask=True, reason=seen.outcome)
        if self._led:
            return replace(decision, ask=True, reason="teleoperation")
        # In a test it does as it would if it were ready, and deployed.
        bold = decision.reason == TORN if self._situation.log.test else self._setting("phase") == "autonomous"
        return replace(decision, ask=False) if bold else decision

    @property
    def autonomy(self) -> float:
        return 1.0 if self._situation.log.test else float(self._setting("autonomy"))

    @property
    def context(self) -> Context:
        return Context(tuple(self._recent), [robot for robot in self._situation.queue if robot != self.name])

    def _stoppage(self) -> tuple[str, str] | None:
        """The activity of a robot that may not move, and why in words."""
        seen, control = self.observation, self._situation.control
        if not self.admitted or control is None:
            return "starting", "waiting for the session"
        if seen is None:
            return "no_body", "the program that drives it is not running"
        if not (self.senses.reading or control.repositioning):
            return "no_body", seen.hold or "its body has no valid reading"
        if control.holds or seen.held or seen.epoch != control.epoch:
            return "held", control.hold or seen.hold or "it has yet to hear from the session"
        return None

    def _under_way(self, seen: Observation) -> bool:
        goal = self.goal
        # A goal that the body would now refuse is as good as answered.
        if goal and (
            seen.last_decision == goal.decision_id or (seen.boot_id, seen.epoch) != (goal.boot_id, goal.epoch)
        ):
            self.goal = None
        # An answer runs to its end, or the teacher would be asked again a few centimetres on.
        obeys = self._obeying and not (seen.moving and self._forbidden(self._doing))
        return self.goal is not None or (seen.moving and (obeys or not seen.steerable))

    def _behind(self) -> bool:
        """Only other robots' demonstrations may be left for later: anything else can make an action wrong."""
        situation, policy = self._situation, self.policy
        if not situation.current or not policy.fitting:
            return not situation.current
        own_lessons = (
            entry.key == SAID
            or (entry.policy == policy.name and (entry.robot == self.name or entry.kind != "demonstration"))
            for entry in situation.log.entries[policy.revision :]
        )
        may_wait = not (self._led or self.task.keep_going)
        return situation.wait_for_refits or situation.log.test > 0 or (may_wait and any(own_lessons))

    def _outlook(self, seen: Observation) -> object:
        reading = seen.number if self._situation.unattended else 0
        return (
            self.policy.model,
            self._setting("phase"),
            self.autonomy,
            self._situation.log.test,
            reading,
            self.steering,
        )

    def _setting(self, key: str) -> str:
        return self._situation.log.setting(key, self.name)

    @property
    def _led(self) -> bool:
        return self._run_left > 0 or self._setting("phase") == "teleoperation"

    def _ask(self, state: State, decision: Decision, seen: Observation) -> Deciding[Mode]:
        reason = decision.reason
        # An open request keeps the state that the teacher is looking at.
        if self.request and self.request.state != state:
            state = self.request.state
            decision = replace(self._overrule((yield state), seen), reason=reason)
        self._open(state, decision, seen)
        return Mode.ASKING

    def _open(self, state: State, decision: Decision, seen: Observation, calling: bool = False) -> None:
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
        self._asked_in, self._calling = (seen.boot_id, seen.epoch), calling
        if not calling:
            self._situation.queue[self.name] = None
        self._link.ask(self.request)

    def _obey(self, request: Request, action: str, seen: Observation) -> Mode:
        leads_run = request.reason != "teleoperation"
        self._run_left = self._situation.run_length - 1 if leads_run else max(self._run_left - 1, 0)
        return self._act(request.state, action, request.confidence, seen, "teacher", request.id)

    def _act(
        self,
        state: State,
        action: str,
        confidence: float,
        seen: Observation,
        chooser: str = "robot",
        answered: str = "",
    ) -> Mode:
        if not self._calling:
            self.withdraw()
        self.last_decision, self._obeying, self._doing = self._new_id(), chooser == "teacher", action
        self.goal = Goal(
            self.last_decision, action, seen.boot_id, seen.epoch, seen.number, chooser != "robot"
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
        return Mode.ACTING

    def withdraw(self) -> None:
        """Close the open request. An answer to it will still be learned from, but will not be carried out."""
        if self.request:
            self.request, self._calling = None, False
            self._situation.queue.pop(self.name, None)
            self._link.ask(Request("", self.name))

    def observe(self, observation: Observation | None) -> None:
        """Take the body's newest report, or None when the body has gone silent."""
        if observation is None:
            self.goal = None
        elif self.observation and self.observation.episode < observation.episode:
            self._recent.clear()
        if observation and observation.episode != self._run.episode:
            self._run = Run(observation.episode)
        self.senses.hear(observation)

    @property
    def observation(self) -> Observation | None:
        return self.senses.observation

    @property
    def status(self) -> Status:
        request, moving = self.request, self.observation and self.observation.moving
        activity = "acting" if moving or self.mode is Mode.ACTING else "asking" if request else "learning"
        activity, hold = self._stoppage() or (activity, request.detail if request else "")
        if moving and self._stoppage():
            activity, hold = "stopping", self.observation.hold if self.observation else hold
        elif (outcome := self._run.outcome) and activity != "held":
            activity, hold = (
                ("succeeded", "its episode has succeeded") if outcome.success else ("failed", outcome.why)
            )
        asked, progress = request.id if request else "", self.observation.progress if self.observation else ""
        revision, episode = self.policy.revision, self._run.episode
        return Status(self.name, self._boot_id, activity, revision, asked, hold, progress, episode)

    def _new_id(self) -> str:
        self._serial += 1
        return f"{self.name}-{self._boot_id}-{self._serial}"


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
            states, contexts = [state for *_, state in batch], [executive.context for executive, *_ in batch]
            decisions = policy.decide_all(states, autonomy, contexts)
            for (executive, turn, state), decision in zip(batch, decisions, strict=True):
                if watch:
                    watch(executive.name, state, decision)
                turns.append((executive, turn, decision))
