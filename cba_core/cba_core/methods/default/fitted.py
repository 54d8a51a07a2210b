"""The default method once fitted: plain arrays that need only numpy, so that a frozen file can hold it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cba_core.method import Context
from cba_core.methods.default.committee.fitted import Committee
from cba_core.methods.examples import Array
from cba_core.methods.gated import CONFIDENT, TORN, UNFAMILIAR, leeway
from cba_core.task import State


@dataclass(frozen=True, eq=False)
class Folding:
    """Replaces a state by the first of its images in dictionary order, with "not seen" last.

    Each array has a row for each image. `special` holds pairs of values that replace each other.
    """

    actions: Array
    sources: Array
    signs: Array
    special: Array
    unseen: Array

    def __call__(self, states: Array) -> tuple[Array, Array]:
        """The folded states and, for each, the index that every action takes there."""
        if len(self.actions) == 1:
            return states, np.broadcast_to(self.actions, (len(states), self.actions.shape[1]))
        sources = states[:, self.sources]
        images = sources * self.signs
        for old, new in self.special:
            np.copyto(images, new, where=sources == old)
        keys = np.where(images == self.unseen, math.inf, images)
        first = np.lexsort(keys.transpose(2, 0, 1)[::-1])[:, 0]
        return images[np.arange(len(states)), first], self.actions[first]


@dataclass(frozen=True, eq=False)
class Encoding:
    """Folds by symmetry, then adds a yes-or-no column for each span of values of a `flagged` feature."""

    fold: Folding
    flagged: Array
    lows: Array
    highs: Array
    ranges: Array  # the width of each column's declared range, or 0

    def __call__(self, states: Sequence[State]) -> tuple[Array, Array]:
        """A row for each state, and the label that each of the task's actions has in that row."""
        folded, labels = self.fold(np.array(states, dtype=float))
        if not len(self.flagged):
            return folded, labels
        values = folded[:, self.flagged]
        return np.concatenate([folded, (values >= self.lows) & (values <= self.highs)], axis=1), labels


@dataclass(frozen=True, eq=False)
class Recalling:
    """A committee that is outweighed by what the teacher said in the very same state."""

    actions: tuple[str, ...]
    encoding: Encoding
    committee: Committee
    answered: Array  # states
    answers: Array  # for each, the weight of every action

    @cached_property
    def _rows(self) -> dict[State, int]:
        return {tuple(state): row for row, state in enumerate(self.answered.tolist())}

    def __call__(self, states: Sequence[State]) -> Array:
        points, labels = self.encoding(states)
        beliefs = self.committee(points)[np.arange(len(states))[:, None], labels]
        for belief, state in zip(beliefs, states, strict=True):
            if (row := self._rows.get(state)) is not None:
                belief += self.answers[row]
                belief /= belief.sum()
        return beliefs


@dataclass(frozen=True, eq=False)
class Familiarity:
    """Whether a point is `outside` the values shown, or beyond `limit` from the nearest of the scaled `points`."""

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

    def unfamiliar(self, point: Array, stretch: float) -> bool:
        if (np.maximum(self.low - point, point - self.high) > self.outside * stretch).any():
            return True
        scaled = (point - self.centre) * self.scale
        nearest = (self._squares - self.points @ (2 * scaled)).min() + scaled @ scaled
        return bool(nearest > (self.limit * stretch) ** 2)


@dataclass(frozen=True, eq=False)
class Doubt:
    """Asks in an unfamiliar state, or if the runner-up is more than `bar` times as likely as the best action."""

    encoding: Encoding
    familiarity: Familiarity
    bar: float
    settled: Array  # states in which asking again would not help

    @cached_property
    def _settled(self) -> set[State]:
        return set(map(tuple, self.settled.tolist()))

    def __call__(
        self, states: Sequence[State], beliefs: Array, autonomy: float, contexts: Sequence[Context]
    ) -> list[str]:
        slack, reasons = leeway(autonomy), []
        for state, point, belief in zip(states, self.encoding(states)[0], beliefs.tolist(), strict=True):
            best, second, *_ = sorted([*belief, 0.0], reverse=True)
            if self.familiarity.unfamiliar(point, slack**0.5):
                reasons.append(UNFAMILIAR)
            elif second > self.bar * slack * best and state not in self._settled:
                reasons.append(TORN)
            else:
                reasons.append(CONFIDENT)
        return reasons
