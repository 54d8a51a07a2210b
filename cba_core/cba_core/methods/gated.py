"""Act or ask: a model says what is likely, and a gate whether that is enough to act on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cba_core.method import NO_CONTEXT, Context, Decision
from cba_core.methods.examples import Array
from cba_core.task import State

CONFIDENT, TORN, UNFAMILIAR = "confident", "torn", "unfamiliar"
_BATCH = 256  # states at a time, which bounds the memory of a prediction


class Predictor(Protocol):
    @property
    def actions(self) -> tuple[str, ...]: ...

    def __call__(self, states: Sequence[State]) -> Array:
        """For each state, the confidence in each of `actions`, from 0 to 1."""


class Gate(Protocol):
    def __call__(
        self, states: Sequence[State], beliefs: Array, autonomy: float, contexts: Sequence[Context]
    ) -> list[str]:
        """For each state, CONFIDENT or the reason to ask."""


@dataclass(frozen=True, eq=False)
class GatedModel:
    predictor: Predictor
    gate: Gate

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        beliefs, actions, decisions = self._beliefs(states), self.predictor.actions, []
        for belief, reason in zip(beliefs, self.gate(states, beliefs, autonomy, contexts), strict=True):
            best, second = best_two(belief)
            rival = actions[second] if second != best and belief[second] > 0 else None
            decisions.append(Decision(actions[best], float(belief[best]), reason != CONFIDENT, reason, rival))
        return decisions

    def decide(self, state: State, autonomy: float) -> Decision:
        return self.decide_all([state], autonomy, [NO_CONTEXT])[0]

    def predict(self, states: Sequence[State]) -> list[str]:
        return [self.predictor.actions[best] for best in self._beliefs(states).argmax(axis=1).tolist()]

    def _beliefs(self, states: Sequence[State]) -> Array:
        return np.concatenate(
            [self.predictor(states[at : at + _BATCH]) for at in range(0, len(states), _BATCH)]
        )


def leeway(autonomy: float) -> float:
    """How much more doubt than usual is put up with: from 1/4 at autonomy 0, through 1, to 4."""
    return float(16 ** (autonomy - 0.5))


def best_two(confidences: Array) -> tuple[int, int]:
    """The best action and the second best, which are the same if only one is known."""
    order = np.argsort(-confidences, kind="stable")
    return int(order[0]), int(order[min(1, len(order) - 1)])
