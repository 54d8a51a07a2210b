"""Confident execution for one robot: act, or stop and ask."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from cba_core.method import Decision
from cba_core.records import Control, Goal, Observation, Request, Shared, Status, Step
from cba_core.robot.policy import Policy
from cba_core.storage.log import Log
from cba_core.task import State, Task


class Link(Protocol):
    """How a robot's learner reaches the rest of the session."""

    def ask(self, request: Request) -> None: ...
    def act(self, step: Step, goal: Goal) -> None: ...
    def share(self, shared: Shared) -> None: ...


@dataclass
class Situation:
    """What the robots of one process know in common."""

    log: Log
    teammates: Callable[[str], Sequence[Mapping[str, float]]]
    control: Control | None = None
    current: bool = False  # the log is as long as the teacher node last said
    run_length: int = 1
    wait_for_refits: bool = False
    unattended: bool = False  # nobody will answer, so a waiting robot keeps looking


class Executive:
    def __init__(self, name: str, boot_id: str, task: Task, policy: Policy, link: Link, situation: Situation):
        self.name, self.task, self.policy = name, task, policy
        self.observation: Observation | None = None
        self.reading: dict[str, float] = {}
        self.request: Request | None = None
        self.goal: Goal | None = None
        self.last_decision = ""
        self.admitted = False
        self.activity = "starting"
        self._boot_id, self._link, self._situation = boot_id, link, situation
        self._serial = 0
        self._asked_in: tuple[str, int] = ("", 0)
        self._considered: object = None
        self._run_left = 0

    @property
    def status(self) -> Status:
        request_id = self.request.id if self.request else ""
        return Status(self.name, self._boot_id, self.activity, self.policy.revision, request_id)

    def observe(self, observation: Observation | None) -> None:
        """Take the body's newest report, or None when the body has gone silent."""
        known = self.observation
        if (
            observation
            and known
            and observation.boot_id == known.boot_id
            and observation.number < known.number
        ):
            return
        self.observation, self.reading = observation, {}
        if observation is None:
            self.goal = None
        if observation is None or not observation.names:
            return
        named = dict(zip(observation.names, observation.values, strict=False))
        self.reading = dict(
            zip((f.name for f in self.task.sensed), self.task.check_reading(named), strict=True)
        )

    def step(self) -> None:
        observation, control = self.observation, self._situation.control
        if not self.admitted or control is None:
            self._stand("starting")
        elif observation is None or not (self.reading or control.repositioning):
            self._stand("no_body")
        elif control.holds or observation.held or observation.epoch != control.epoch:
            self._stand("held")
        elif self._under_way(observation):
            self.activity = "acting"
        else:
            self._choose(observation)

    def _stand(self, activity: str) -> None:
        self.activity, self._run_left = activity, 0
        self.withdraw()

    def _under_way(self, observation: Observation) -> bool:
        goal = self.goal
        # A goal that the body would now refuse is as good as answered.
        if goal and (
            observation.last_decision == goal.decision_id
            or (observation.boot_id, observation.epoch) != (goal.boot_id, goal.epoch)
        ):
            self.goal = None
        return self.goal is not None or observation.moving

    def _choose(self, observation: Observation) -> None:
        situation, log = self._situation, self._situation.log
        if self._asked_in != (observation.boot_id, observation.epoch):
            self.withdraw()
        if not situation.current:
            self.activity = "learning"
            return
        if self.request and self.request.id in log.labels:
            self._carry_out(self.request, observation)
            if self.goal:
                return
        phase, autonomy = log.setting("phase", self.name), float(log.setting("autonomy", self.name))
        led = phase == "teleoperation" or self._run_left > 0
        if self.policy.fitting and (situation.wait_for_refits or (not led and self._awaits_own_lesson())):
            self.activity = "asking" if self.request else "learning"
            return
        # A waiting robot looks again only when it has learned something, so noise cannot set it off.
        considered = (self.policy.model, phase, autonomy, observation.number if situation.unattended else 0)
        if self.request and considered == self._considered:
            self.activity = "asking"
            return
        self._considered = considered
        state = self.task.assemble(self.reading, situation.teammates(self.name))
        decision = self.policy.decide(state, autonomy)
        if decision.action is not None and not led and (not decision.ask or phase == "autonomous"):
            self._act(state, decision.action, decision.confidence, observation)
        elif self.policy.fitting and not led and not self.request:
            self.activity = "learning"
        else:
            if self.request and self.request.state != state:
                state = self.request.state
                decision = replace(self.policy.decide(state, autonomy), reason=decision.reason)
            self._ask(state, decision, "teleoperation" if led else decision.reason, observation)

    def _awaits_own_lesson(self) -> bool:
        """Only other robots' demonstrations may be left for later: anything else can make an action wrong."""
        return any(
            entry.policy == self.policy.name and (entry.robot == self.name or entry.kind != "demonstration")
            for entry in self._situation.log.entries[self.policy.revision :]
        )

    def _carry_out(self, request: Request, observation: Observation) -> None:
        if answer := self._situation.log.label(request.id):
            leads_run = request.reason != "teleoperation"
            self._run_left = self._situation.run_length - 1 if leads_run else max(self._run_left - 1, 0)
            self._act(request.state, answer.action, request.confidence, observation, request.id)
        self.withdraw()

    def _ask(self, state: State, decision: Decision, reason: str, observation: Observation) -> None:
        self.request = Request(
            self.request.id if self.request else self._new_id(),
            self.name,
            self.policy.name,
            state,
            decision.action or "",
            decision.rival or "",
            decision.confidence,
            reason,
            self.policy.revision,
            observation.episode,
        )
        self._asked_in = (observation.boot_id, observation.epoch)
        self.activity = "asking"
        self._link.ask(self.request)

    def _act(
        self, state: State, action: str, confidence: float, observation: Observation, answered: str = ""
    ) -> None:
        self.withdraw()
        self.last_decision = self._new_id()
        self.goal = Goal(
            self.last_decision, action, observation.boot_id, observation.epoch, observation.number
        )
        self.activity = "acting"
        step = Step(
            self.last_decision,
            self.name,
            self.policy.name,
            state,
            action,
            confidence,
            self.policy.revision,
            "teacher" if answered else "robot",
            answered,
            observation.episode,
            observation.resting,
        )
        self._link.act(step, self.goal)

    def withdraw(self) -> None:
        """Close the open request. An answer to it will still be learned from, but will not be carried out."""
        if self.request:
            self.request = None
            self._link.ask(Request("", self.name))

    def _new_id(self) -> str:
        self._serial += 1
        return f"{self.name}-{self._boot_id}-{self._serial}"
