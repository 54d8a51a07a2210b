"""How a policy runs in its test, and once it has passed that: in a session and deployed alike."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

from cba_core.enums import Reason
from cba_core.kinds.declaration import Declaration
from cba_core.kinds.values import State
from cba_core.method import Context, Decision, Model, Wrapper
from cba_core.methods.region import MARGIN
from cba_core.task import Task

Where = Callable[[Sequence[State]], Sequence[bool]]  # says of each state whether the policy may be bold there


def everywhere(states: Sequence[State]) -> list[bool]:
    """A policy that is being tested is bold wherever the test takes it."""
    return [True] * len(states)


def within_ranges(task: Task, recorded: Collection[State], states: Sequence[State]) -> list[bool]:
    """A file from before format 6 does not say where its test went, so the declared ranges stand for that.

    The states of its `recorded` decisions count too, since they lie among its lessons.
    """

    def within(feature: Declaration, value: Any) -> bool:
        if feature.each:
            return all(within(*pair) for row in value for pair in zip(feature.each, row, strict=True))
        if feature.low is None or feature.high is None or value == feature.unseen:
            return True
        margin = MARGIN * (feature.high - feature.low)
        return bool(feature.low - margin <= value <= feature.high + margin)

    return [state in recorded or all(map(within, task.features, state)) for state in states]


@dataclass(frozen=True)
class BoldModel(Wrapper):
    """Where it may be bold, it runs at full autonomy and acts on close calls. Elsewhere it is as wary as before."""

    model: Model
    where: Where = everywhere

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        def decided(chosen: Sequence[bool], autonomy: float) -> list[Decision]:
            if not any(chosen):
                return []
            return self.model.decide_all(
                list(compress(states, chosen)), autonomy, list(compress(contexts, chosen))
            )

        inside = list(self.where(states))
        bold = map(_acting_on_close_call, decided(inside, 1.0))
        wary = iter(decided([not one for one in inside], autonomy))
        return [next(bold if one else wary) for one in inside]


def _acting_on_close_call(decision: Decision) -> Decision:
    return (
        replace(decision, ask=False, reason=Reason.CONFIDENT) if decision.reason == Reason.TORN else decision
    )
