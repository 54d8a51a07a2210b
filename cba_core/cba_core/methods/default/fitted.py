"""The default method once fitted: what it believes, and when it asks. It needs only numpy."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cba_core.arrays import Array
from cba_core.enums import Reason
from cba_core.kinds.values import State
from cba_core.method import Context
from cba_core.methods.default.committee.fitted import Committee
from cba_core.methods.default.encoding import Encoding, keys
from cba_core.methods.default.familiarity import Familiarity
from cba_core.methods.default.loops import LoopDetector
from cba_core.methods.gated import leeway

_UNSETTLED = 2  # how many lessons the belief counts for that an answer would remove all doubt


@dataclass(frozen=True, eq=False)
class CommitteePredictor:
    """Gives the committee's beliefs, which are outweighed by what the teacher said in the very same state."""

    actions: tuple[str, ...]
    encoding: Encoding
    committee: Committee
    answered: Array  # states
    answers: Array  # for each, the weight of every action
    notes: tuple[str, ...]

    @cached_property
    def _rows(self) -> dict[bytes, int]:
        return {key: row for row, key in enumerate(keys(self.answered).tolist())}

    def __call__(self, states: Sequence[State]) -> Array:
        points, labels = self.encoding(states)
        beliefs = self.committee(points)[np.arange(len(states))[:, None], labels]
        for belief, key in zip(beliefs, keys(np.array(states)).tolist(), strict=True):
            if (row := self._rows.get(key)) is not None:
                belief += self.answers[row]
                belief /= belief.sum()
        return beliefs


@dataclass(frozen=True, eq=False)
class FittedDoubtGate:
    """The default rule for when to ask.

    It asks in an unfamiliar state, in a loop, or if the runner-up is more than `bar` times as likely as the best
    action. `gate.py` sets these bounds from the lessons.
    """

    encoding: Encoding
    familiarity: Familiarity
    bar: float
    settled: Array  # states in which asking again would not help
    # For each of the last lessons, the doubt that an answer nearby would not remove, or not be worth asking for.
    lasting: Array | None
    radius: float
    circling: LoopDetector

    @cached_property
    def _settled(self) -> set[State]:
        return set(map(tuple, self.settled.tolist()))

    def __call__(
        self, states: Sequence[State], beliefs: Array, autonomy: float, contexts: Sequence[Context]
    ) -> list[str]:
        slack = leeway(autonomy)
        points = self.encoding(states)[0]
        reasons: list[str] = []
        unfamiliar = self.familiarity.unfamiliar(points, slack**0.5)
        for row, (state, belief) in enumerate(zip(states, beliefs.tolist(), strict=True)):
            best, second, *_ = sorted([*belief, 0.0], reverse=True)
            if unfamiliar[row]:
                reasons.append(Reason.UNFAMILIAR)
            # Before a close call, on which a ready policy acts.
            elif self.circling(state, belief.index(best), contexts[row].recent, slack**0.5):
                reasons.append(Reason.CIRCLING)
            elif self._torn(state, points[row], second / best, self.bar * slack):
                reasons.append(Reason.TORN)
            else:
                reasons.append(Reason.CONFIDENT)
        return reasons

    def _torn(self, state: State, point: Array, doubt: float, bar: float) -> bool:
        """Return whether the doubt is over the bar, by more than answers nearby have failed to remove."""
        if doubt <= bar or state in self._settled:
            return False
        if self.lasting is None:
            return True
        lasting = self.lasting[self.familiarity.near(point, len(self.lasting), self.radius)]
        return doubt > bar + lasting.sum() / (len(lasting) + _UNSETTLED)
