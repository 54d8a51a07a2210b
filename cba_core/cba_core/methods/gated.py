"""Act or ask: a model says what is likely, and a gate whether that is enough to act on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from cba_core.arrays import Array
from cba_core.enums import Reason
from cba_core.kinds.values import State
from cba_core.method import Context, Decision, Model
from cba_core.task.choice import Choice

_BATCH = 256  # states at a time, which bounds the memory of a prediction


class Predictor(Protocol):
    """Says how likely each action is."""

    @property
    def actions(self) -> tuple[str, ...]: ...

    def __call__(self, states: Sequence[State]) -> Array:
        """Return, for each state, the confidence in each of `actions`, from 0 to 1."""


class Gate(Protocol):
    """Says whether a robot may act on a predictor's beliefs."""

    def __call__(
        self, states: Sequence[State], beliefs: Array, autonomy: float, contexts: Sequence[Context]
    ) -> list[str]:
        """Return, for each state, Reason.CONFIDENT or the reason to ask."""


@dataclass(frozen=True, eq=False)
class GatedModel(Model):
    """Makes the decision: it takes the predictor's best action, and asks unless the gate is confident."""

    predictor: Predictor
    gate: Gate

    @property
    def notes(self) -> tuple[str, ...]:
        return getattr(self.predictor, "notes", ())

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        beliefs = self._beliefs(states)
        actions = self.predictor.actions
        decisions = []
        reasons = self.gate(states, beliefs, autonomy, contexts)
        ranked = best_two(beliefs).tolist()
        for belief, reason, (best, second) in zip(beliefs.tolist(), reasons, ranked, strict=True):
            rival = self._choices[second] if second != best and belief[second] > 0 else None
            decisions.append(Decision(actions[best], belief[best], reason != Reason.CONFIDENT, reason, rival))
        return decisions

    def beliefs(self, state: State) -> dict[str | None, float]:
        return dict(zip(self.predictor.actions, self.predictor([state])[0].tolist(), strict=True))

    def predict(self, states: Sequence[State]) -> list[Choice]:
        return [self._choices[best] for best in self._beliefs(states).argmax(axis=1).tolist()]

    @cached_property
    def _choices(self) -> list[Choice]:
        return list(map(Choice, self.predictor.actions))

    def _beliefs(self, states: Sequence[State]) -> Array:
        return np.concatenate(
            [self.predictor(states[at : at + _BATCH]) for at in range(0, len(states), _BATCH)]
        )


def leeway(autonomy: float) -> float:
    """Return how much more doubt than usual is put up with: from 1/4 at autonomy 0, through 1, to 4."""
    return float(16 ** (autonomy - 0.5))


def best_two(beliefs: Array) -> Array:
    """Return, for each state, the best action and the second best. They are the same if only one is known."""
    return np.argsort(-beliefs, axis=-1, kind="stable")[..., [0, min(1, beliefs.shape[-1] - 1)]]
