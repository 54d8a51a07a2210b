"""Notices when a robot with plain actions goes round in circles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cba_core.arrays import Array
from cba_core.kinds.values import State
from cba_core.method import choices_in
from cba_core.methods.default.folding import Folding
from cba_core.task.choice import Choice

# After so many steps to and fro, only a lesson this much nearer excuses them.
_SWAY_STEPS, _VERY_NEAR = 24, 0.05
_GLIDE = 3  # times its sharpest bend, that a smooth path spans


@dataclass(frozen=True, eq=False)
class LoopDetector:
    """Tells whether a robot repeats itself and is back where it was, with no lesson there to say that it should."""

    actions: tuple[str, ...]  # the predictor's
    places: Array  # of each among the task's
    fold: Folding
    states: Array  # of the lessons, folded
    labels: Array
    tolerance: Array  # of each feature
    steps: tuple[int, ...]  # how long it must have gone on, for a pattern of 1, 2, ... actions
    stages: tuple[int, ...] = ()  # the columns of the categories that the robot senses

    def __call__(
        self, state: State, label: int, recent: Sequence[tuple[State, Choice]], stretch: float
    ) -> bool:
        action = self.actions[label]
        choices = choices_in(recent)
        for period, usual in enumerate(self.steps, 1):
            steps = max(round(usual * stretch), 2 * period)
            if steps <= len(recent) and choices[-period] == action:
                done = choices[-steps:]
                # One action over and over is no pattern of two.
                if done[period:] == done[:-period] and (period == 1 or done[1:] != done[:-1]):
                    path = np.array([*(then for then, _ in recent[-steps:]), state])
                    nearness = _VERY_NEAR if period == 2 and _sways(recent) else 1
                    return self._is_back(path, period) and not self._shown(path, label, nearness)
        return False

    def _is_back(self, path: Array, period: int) -> bool:
        if period > 1:
            # Work that goes in cycles may meet a state again by chance, but hardly twice running.
            near = (np.abs(path[[-1 - period, -1 - 2 * period]] - path[-1]) <= self.tolerance).all()
            return bool(near) and not _glides(path, period)
        # Slow headway is headway, so it must be no further off than in one step.
        tolerance = np.minimum(self.tolerance, np.median(np.abs(np.diff(path, axis=0)), axis=0))
        is_back = (np.abs(path[: len(path) // 2] - path[-1]) <= tolerance).all(axis=1).any()
        return bool(is_back) and not _has_trend(path)

    def _shown(self, path: Array, label: int, nearness: float) -> bool:
        folded, labels = self.fold(path[-1:])
        lessons = self.states[self.labels == labels[0, self.places[label]]]
        # Work that goes through stages, such as holding and not, needs a lesson only at the same stage.
        staged = np.ptp(path, axis=0)[list(self.stages)].any()
        tolerance = np.where(self.tolerance > 0, np.inf, 0) if staged else nearness * self.tolerance
        return bool((np.abs(lessons - folded) <= tolerance).all(axis=1).any())


def _sways(recent: Sequence[tuple[State, Choice]]) -> bool:
    """Return whether it has long gone to and fro with no headway, as a step that overshoots two lessons does."""
    last = recent[-_SWAY_STEPS:]
    actions = [action for _, action in last]
    long = len(last) == _SWAY_STEPS and actions[2:] == actions[:-2]
    return long and not _has_trend(np.array([state for state, _ in last]))


def _glides(path: Array, period: int) -> bool:
    """Return whether what goes to and fro also moves on smoothly from round to round, as in balancing.

    Noise does not.
    """
    changes = np.diff(path, axis=0)
    rounds = path[::-period]
    swings = (changes > 0).any(axis=0) & (changes < 0).any(axis=0)
    bends = np.abs(np.diff(rounds, 2, axis=0)).max(axis=0)
    return bool((swings & (np.ptp(rounds, axis=0) > _GLIDE * bends + 1e-9)).any())


def _has_trend(path: Array) -> bool:
    """Return whether a feature follows the clock. Noise can make a robot seem to be back, but hardly does that."""
    varying = path[:, np.ptp(path, axis=0) > 0]
    if not varying.size:
        return False
    times = np.linspace(-1, 1, len(path))
    scores = times @ (varying - varying.mean(axis=0)) / (varying.std(axis=0) * np.linalg.norm(times))
    # The greatest of n normal scores is about the root of 2 log n.
    return bool(np.abs(scores).max() > 1 + math.sqrt(2 * math.log(len(scores))))
