"""A model under a task's rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cba_core.arrays import Array
from cba_core.enums import Reason
from cba_core.kinds.values import State
from cba_core.method import NO_CONTEXT, UNTAUGHT, Context, Decision, Model, Wrapper
from cba_core.task import Task
from cba_core.task.choice import Choice
from cba_core.task.statements import Rule


@dataclass(frozen=True)
class ActiveRules:
    """Holds the rules that apply in one state: those that bar an action, and the first that commands one."""

    barred: Mapping[str, Rule]  # by action
    command: Rule | None
    names: Mapping[str, Any]  # the state, for the rules that speak of values

    @classmethod
    def of(cls, task: Task, names: Mapping[str, Any]) -> "ActiveRules":
        """Return the rules that apply in a state, which is given as `Task.known` returns it."""
        rules = task.state_rules
        active = cls({rule.never: rule for rule in rules if rule.never and rule.applies(names)}, None, names)
        for rule in rules:
            if rule.do and rule.applies(names) and not active.forbidding(task, task.parse(rule.do)):
                return replace(active, command=rule)
        return active

    def forbidding(self, task: Task, choice: Choice) -> Rule | None:
        """Return the rule that forbids a choice, if any does."""
        return self.barred.get(choice.action) or task.forbids_values(self.names, choice)

    def against(self, task: Task, choice: str) -> Rule | None:
        """Return the rule that forbids a choice or commands another, if any does."""
        overruled = self.command if self.command and not task.agree(self.command.do, choice) else None
        return self.forbidding(task, task.parse(choice)) or overruled


@dataclass(frozen=True, eq=False)
class RuleModel(Wrapper):
    """Obeys the rules, and leaves the rest to `model`.

    `model` gets each state with the defined features after it, and is None while nothing else is taught.
    """

    task: Task
    model: Model | None
    # For each defined feature, what stands for minus infinity, and for infinity or no value. Empty to add none.
    ends: Array
    findings: tuple[str, ...] = ()

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.findings, *super().notes)

    def extended(self, state: State, names: Mapping[str, Any]) -> State:
        """Return a state with the value of each defined feature after it."""
        added = []
        for name, (low, high) in zip(self.task.define, self.ends.tolist(), strict=False):
            value = names[name]
            stand_in = low if value < 0 else high
            added.append(value if abs(value) < 1e30 else stand_in)
        return (*state, *added)

    def convert(self, states: Sequence[State]) -> list[State]:
        return [self.extended(state, self.task.known(state) if len(self.ends) else {}) for state in states]

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        known = list(map(self.task.known, states))
        rules = [ActiveRules.of(self.task, names) for names in known]
        learned = {}
        if self.model and (left := [at for at, active in enumerate(rules) if not active.command]):
            pasts = [contexts[at].through(self.convert) for at in left]
            extended = [self.extended(states[at], known[at]) for at in left]
            learned = dict(zip(left, self.model.decide_all(extended, autonomy, pasts), strict=True))
        return [self._obeying(active, learned.get(at, UNTAUGHT)) for at, active in enumerate(rules)]

    def _obeying(self, active: ActiveRules, learned: Decision) -> Decision:
        """Return the learned decision if the rules allow it, and else what they leave."""
        task = self.task
        barred = active.barred
        if active.command:
            return Decision.of(task.choice(active.command.do), 1.0, False, Reason.STATED)
        left = [action for action in task.actions if action not in barred]
        if not left:
            why = " ".join(dict.fromkeys(str(task.words.of(rule)) for rule in barred.values()))
            return Decision(
                None, 0.0, True, Reason.FORBIDDEN, detail=f"The rules leave it nothing to do. {why}"
            )
        rival = learned.rival if learned.rival and not active.forbidding(task, learned.rival) else None
        choice = learned.choice if task.value_rules or learned.action in barred else None
        if not (choice and (rule := active.forbidding(task, choice))):
            return learned if rival == learned.rival else replace(learned, rival=rival)
        if (
            len(left) == 1
            and left[0] not in task.parameters
            and learned.reason in (Reason.CONFIDENT, Reason.TORN)
        ):
            return Decision(left[0], 1.0, False, Reason.STATED)
        reason = (
            learned.reason if learned.ask and (rival or learned.reason != Reason.TORN) else Reason.FORBIDDEN
        )
        wanted = learned.action if learned.action in barred else task.describe(choice)
        why = f"It would have chosen {wanted}, but a rule forbids that. {task.words.of(rule)}"
        return Decision.of(rival, 0.0, True, reason, why)

    def predict(self, states: Sequence[State]) -> list[Any]:
        """Return the best choice for each state, or None where the rules forbid all that it knows."""
        decisions = self.decide_all(states, 1.0, [NO_CONTEXT] * len(states))
        choices = [decision.choice for decision in decisions]
        # A decision suggests the nearest place within bounds, where a prediction has none.
        asking = [at for at, one in enumerate(decisions) if one.ask and self.task.points_at_things]
        if asking and self.model:
            learned = self.model.predict(self.convert([states[at] for at in asking]))
            for at, choice in zip(asking, learned, strict=True):
                choices[at] = choice and choices[at]
        return choices

    def beliefs(self, state: State) -> dict[str | None, float]:
        names = self.task.known(state)
        if self.model is None or (active := ActiveRules.of(self.task, names)).command or active.barred:
            return Model.beliefs(self, state)
        return self.model.beliefs(self.extended(state, names))


def bound_by(task: Task, model: Model) -> Model:
    """Return a model that was taught without the task's "never" rules, and is now held to them."""
    nevers = [rule for rule in task.rules if rule.never]
    return RuleModel(replace(task, rules=nevers), model, np.zeros((0, 2))) if nevers else model


def overruling(task: Task, state: State, choice: str) -> Rule | None:
    """Return the rule that keeps a robot from making a choice in a state, if any does."""
    return ActiveRules.of(task, task.known(state)).against(task, choice) if task.rules else None
