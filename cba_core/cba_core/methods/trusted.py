"""A policy as it runs once it is ready."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cba_core.kinds.values import State
from cba_core.method import CONFIDENT, TORN, Context, Decision, Model


@dataclass(frozen=True)
class TrustedModel(Model):
    """It acts on close calls. A state unlike any shown still stops it, as at any autonomy."""

    model: Model

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        decisions = self.model.decide_all(states, 1.0, contexts)
        return [replace(d, ask=False, reason=CONFIDENT) if d.reason == TORN else d for d in decisions]

    def predict(self, states: Sequence[State]) -> list[str]:
        return self.model.predict(states)
