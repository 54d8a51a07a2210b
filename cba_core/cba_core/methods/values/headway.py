"""Notices when a robot whose actions have values gets nowhere. It needs only numpy, so a frozen file can hold it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cba_core.arrays import Array
from cba_core.enums import Reason
from cba_core.kinds.values import State
from cba_core.method import RECENT_STEPS, Context, Decision, Wrapper, choices_in
from cba_core.methods.gated import leeway
from cba_core.methods.values.fitted import ValueModel
from cba_core.task.choice import Choice

_STEPS = 20  # for which it must have done the same, since one choice may well be right for long
# Shares of a feature's range: what counts as the same place, and as no change at all.
_SAME_PLACE, _NO_CHANGE = 0.05, 0.001
_NEAREST = 4  # lessons that speak for a place with none of its own


@dataclass(frozen=True, eq=False)
class HeadwayCheck(Wrapper):
    """Asks when a robot keeps to one choice and its state stays the same, unless the lessons say that it should."""

    model: ValueModel
    ranges: Array  # of each feature; 0 for a category
    states: Array  # of the newest lessons, oldest first
    choices: tuple[Choice, ...]

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        steps = min(round(_STEPS * leeway(autonomy) ** 0.5), RECENT_STEPS)
        decisions = self.model.decide_all(states, autonomy, contexts)
        for row, (state, decision, context) in enumerate(zip(states, decisions, contexts, strict=True)):
            # This comes before a close call, on which a ready policy acts.
            if decision.reason in (Reason.CONFIDENT, Reason.TORN) and self._is_stuck(
                state, decision, context, steps
            ):
                decisions[row] = replace(decision, ask=True, reason=Reason.CIRCLING)
        return decisions

    def _is_stuck(self, state: State, decision: Decision, context: Context, steps: int) -> bool:
        if len(context.recent) < steps:
            return False
        if not all(self._off(decision, choice) <= 1 for choice in choices_in(context.recent)[-steps:]):
            return False
        path = np.array([*(then for then, _ in context.recent[-steps:]), state], dtype=float)
        return self._stays(path) and not self._is_taught(path[-1], decision)

    def _stays(self, path: Array) -> bool:
        """Return whether no feature has gone further than its noise takes it. Slow headway is headway."""
        half = len(path) // 2
        drift = np.abs(path[half:].mean(axis=0) - path[:half].mean(axis=0))
        noise = np.abs(np.diff(path, axis=0)).mean(axis=0)
        is_near = np.ptp(path, axis=0) <= _SAME_PLACE * self.ranges
        is_steady = drift <= np.maximum(1.5 * noise, _NO_CHANGE * self.ranges)
        return bool((is_near & is_steady).all())

    def _is_taught(self, state: Array, decision: Decision) -> bool:
        """Return whether the teacher's last word on this place was to do the same."""
        gaps = (np.abs(self.states - state) / np.maximum(self.ranges, 1e-12)).max(axis=1)
        if (here := np.flatnonzero(gaps <= _SAME_PLACE)).size:
            return self._off(decision, self.choices[here[-1]]) <= 2
        # Holding still at a goal is taught at a few goals, and not at each.
        nearest = [self.choices[row] for row in np.argsort(gaps, kind="stable")[:_NEAREST]]
        is_all_one_action = all(choice.action == decision.action for choice in nearest)
        is_resting = self._off(decision, None) <= 1
        return is_resting and is_all_one_action and any(self._off(decision, one) <= 1 for one in self.choices)

    def _off(self, decision: Decision, choice: Choice | None) -> float:
        """Return how many tolerances a decision is from a choice, or from values of zero if that is None."""
        if choice and choice.action != decision.action:
            return np.inf
        values = choice.values if choice else dict.fromkeys(decision.parameters, 0.0)
        mode = next((mode for mode in self.model.modes if mode.action == decision.action), None)
        return mode.apart(decision.parameters, values) if mode else 0.0
