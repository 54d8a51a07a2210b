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

_DISTANCES_AT_ONCE = 500_000  # bounds the memory of many decisions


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


def _keys(states: Array) -> list[bytes]:
    """Adding zero makes -0.0 into 0.0."""
    return (states + 0.0).view(f"V{8 * states.shape[1]}").ravel().tolist()


@dataclass(frozen=True, eq=False)
class Recalling:
    """A committee that is outweighed by what the teacher said in the very same state."""

    actions: tuple[str, ...]
    encoding: Encoding
    committee: Committee
    answered: Array  # states
    answers: Array  # for each, the weight of every action

    @cached_property
    def _rows(self) -> dict[bytes, int]:
        return {key: row for row, key in enumerate(_keys(self.answered))}

    def __call__(self, states: Sequence[State]) -> Array:
        points, labels = self.encoding(states)
        beliefs = self.committee(points)[np.arange(len(states))[:, None], labels]
        for belief, key in zip(beliefs, _keys(np.array(states)), strict=True):
            if (row := self._rows.get(key)) is not None:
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

    def unfamiliar(self, points: Array, stretch: float) -> list[bool]:
        outside = (np.maximum(self.low - points, points - self.high) > self.outside * stretch).any(axis=1)
        scaled, at_once = (points - self.centre) * self.scale, _DISTANCES_AT_ONCE // len(self.points) + 1
        nearest = np.square(scaled).sum(axis=1)
        for at in range(0, len(points), at_once):
            nearest[at : at + at_once] += (self._squares - 2 * scaled[at : at + at_once] @ self.points.T).min(
                axis=1
            )
        return (outside | (nearest > (self.limit * stretch) ** 2)).tolist()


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
        unfamiliar = self.familiarity.unfamiliar(self.encoding(states)[0], slack**0.5)
        for state, far, belief in zip(states, unfamiliar, beliefs.tolist(), strict=True):
            best, second, *_ = sorted([*belief, 0.0], reverse=True)
            if far:
                reasons.append(UNFAMILIAR)
            elif second > self.bar * slack * best and state not in self._settled:
                reasons.append(TORN)
            else:
                reasons.append(CONFIDENT)
        return reasons
