"""The default method once fitted: plain arrays that need only numpy, so that a frozen file can hold it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cba_core.arrays import Array
from cba_core.enums import Reason
from cba_core.kinds.values import State
from cba_core.method import Context, choices_in
from cba_core.methods.default.committee.fitted import Committee
from cba_core.methods.gated import leeway
from cba_core.task.choice import Choice

# After so many steps to and fro, only a lesson this much nearer excuses them.
_SWAY_STEPS, _VERY_NEAR = 24, 0.05
_GLIDE = 3  # times its sharpest bend, that a smooth path spans
_UNSETTLED = 2  # how many lessons the belief counts for that an answer would remove all doubt
_DISTANCES_AT_ONCE = 500_000  # bounds the memory of many decisions


@dataclass(frozen=True, eq=False)
class Folding:
    """Replaces a state by the first of its images in dictionary order, with "not seen" last.

    Each array has a row for each image. `special` holds pairs of values that replace each other, and
    `marks` further columns, by which a model can tell the images apart after all.
    """

    actions: Array
    sources: Array
    signs: Array
    special: Array
    unseen: Array
    marks: Array | None

    def __call__(self, states: Array) -> tuple[Array, Array]:
        """The folded states and, for each, the index that every action takes there."""
        first = np.zeros(len(states), dtype=int)
        if len(self.actions) > 1:
            states, first = self._first_images(states)
        return states if self.marks is None else np.hstack([states, self.marks[first]]), self.actions[first]

    def _first_images(self, states: Array) -> tuple[Array, Array]:
        sources = states[:, self.sources]
        images = sources * self.signs
        for old, new in self.special:
            np.copyto(images, new, where=sources == old)
        keys = np.where(images == self.unseen, math.inf, images)
        first = np.lexsort(keys.transpose(2, 0, 1)[::-1])[:, 0]
        return images[np.arange(len(states)), first], first


@dataclass(frozen=True, eq=False)
class Encoding:
    """Folds by symmetry, then adds a yes-or-no column for each span of values of a `flagged` feature."""

    fold: Folding
    flagged: Array
    lows: Array
    highs: Array
    ranges: Array  # the width of each column's declared range, or 0

    def __call__(self, states: Sequence[State] | Array) -> tuple[Array, Array]:
        """A row for each state, and the label that each of the task's actions has in that row."""
        folded, labels = self.fold(np.array(states, dtype=float))
        if not len(self.flagged):
            return folded, labels
        values = folded[:, self.flagged]
        return np.concatenate([folded, (values >= self.lows) & (values <= self.highs)], axis=1), labels

    def labelled(self, states: Array, actions: Array) -> tuple[Array, Array]:
        """A row for each state, and the label that its own action has there."""
        points, labels = self(states)
        return points, labels[np.arange(len(states)), actions]


def keys(states: Array) -> Array:
    """Each state as one value. Adding zero makes -0.0 into 0.0."""
    return (states + 0.0).view(f"V{8 * states.shape[1]}").ravel()


@dataclass(frozen=True, eq=False)
class CommitteePredictor:
    """A committee that is outweighed by what the teacher said in the very same state."""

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
class Familiarity:
    """Whether a point is far `outside` every box from `low` to `high`, or beyond `limit` from the scaled `points`."""

    low: Array
    high: Array
    outside: Array
    centre: Array
    scale: Array
    points: Array
    limit: float

    @cached_property
    def _squares(self) -> Array:
        return np.square(self.points).sum(axis=1)

    def unfamiliar(self, points: Array, stretch: float) -> list[bool]:
        beyond = np.maximum(self.low - points[:, None], points[:, None] - self.high)
        outside = (beyond > self.outside * stretch).any(axis=2).all(axis=1)
        scaled, at_once = (points - self.centre) * self.scale, _DISTANCES_AT_ONCE // len(self.points) + 1
        nearest = np.square(scaled).sum(axis=1)
        for at in range(0, len(points), at_once):
            nearest[at : at + at_once] += (self._squares - 2 * scaled[at : at + at_once] @ self.points.T).min(
                axis=1
            )
        return (outside | (nearest > (self.limit * stretch) ** 2)).tolist()

    def near(self, point: Array, among: int, radius: float) -> Array:
        """For each of the last points, whether it is that near."""
        return np.square(self.points[-among:] - (point - self.centre) * self.scale).sum(axis=1) < radius**2


@dataclass(frozen=True, eq=False)
class LoopDetector:
    """Whether a robot repeats itself and is back where it was, with no lesson there to say that it should."""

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
        action, choices = self.actions[label], choices_in(recent)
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
    """Whether it has long gone to and fro with no headway, as a step that overshoots does between two good lessons."""
    last = recent[-_SWAY_STEPS:]
    actions = [action for _, action in last]
    long = len(last) == _SWAY_STEPS and actions[2:] == actions[:-2]
    return long and not _has_trend(np.array([state for state, _ in last]))


def _glides(path: Array, period: int) -> bool:
    """Whether what goes to and fro also moves on smoothly from round to round, as in balancing. Noise does not."""
    changes, rounds = np.diff(path, axis=0), path[::-period]
    swings = (changes > 0).any(axis=0) & (changes < 0).any(axis=0)
    bends = np.abs(np.diff(rounds, 2, axis=0)).max(axis=0)
    return bool((swings & (np.ptp(rounds, axis=0) > _GLIDE * bends + 1e-9)).any())


def _has_trend(path: Array) -> bool:
    """Noise can make a robot seem to be back, but hardly makes a feature follow the clock."""
    varying = path[:, np.ptp(path, axis=0) > 0]
    if not varying.size:
        return False
    times = np.linspace(-1, 1, len(path))
    scores = times @ (varying - varying.mean(axis=0)) / (varying.std(axis=0) * np.linalg.norm(times))
    # The greatest of n normal scores is about the root of 2 log n.
    return bool(np.abs(scores).max() > 1 + math.sqrt(2 * math.log(len(scores))))


@dataclass(frozen=True, eq=False)
class FittedDoubtGate:
    """Asks in an unfamiliar state, if the runner-up is more than `bar` times as likely as the best, or in a loop."""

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
        slack, points = leeway(autonomy), self.encoding(states)[0]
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
        if doubt <= bar or state in self._settled:
            return False
        if self.lasting is None:
            return True
        lasting = self.lasting[self.familiarity.near(point, len(self.lasting), self.radius)]
        return doubt > bar + lasting.sum() / (len(lasting) + _UNSETTLED)
