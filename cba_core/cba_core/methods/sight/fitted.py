"""A policy that sees, once fitted. Part of the frozen format."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cba_core.arrays import Array, squared_distances
from cba_core.enums import Reason
from cba_core.kinds.values import State, numbers
from cba_core.method import Context
from cba_core.methods.gated import leeway
from cba_core.vision.embeddings import Embeddings
from cba_core.vision.picture import Picture


@dataclass(frozen=True, eq=False)
class PictureLessons:
    """Holds the states of the lessons, and compares other states with them."""

    pictures: Array  # their columns
    embeddings: tuple[Embeddings, ...]
    others: Array  # the columns of the other features
    scale: Array
    points: Array

    def embed(self, states: Sequence[State]) -> list[Embeddings]:
        """Return the embeddings of each picture in some states."""
        places = zip(self.pictures.tolist(), self.embeddings, strict=True)
        return [
            Embeddings.of(theirs.encoder, [state[column] for state in states]) for column, theirs in places
        ]

    def gaps(self, states: Sequence[State]) -> Array:
        """Return, for each state, how far the strangest of its pictures is from the nearest lesson's."""
        pairs = zip(self.embed(states), self.embeddings, strict=True)
        return np.max([own.strangeness(theirs)[0].min(axis=1) for own, theirs in pairs], axis=0)

    def distances(self, states: Sequence[State]) -> Array:
        """Return the squared distance from each state to each lesson, in the features that are not pictures."""
        return squared_distances(numbers(states)[:, self.others] * self.scale, self.points)

    def keys(self, states: Sequence[State]) -> list[State]:
        """Return the states as numbers, which are equal only where the states are."""
        return [
            tuple(float(Picture(x).digest) if isinstance(x, str) else x for x in state) for state in states
        ]

    def kernels(self, states: Sequence[State], choices: Array) -> list[Array]:
        """Return how like each state is to each lesson, under each choice.

        A choice is a view of each picture, or -1 to ignore it, and then how sharply the other features count.
        """
        likeness = [
            own.likeness(theirs) for own, theirs in zip(self.embed(states), self.embeddings, strict=True)
        ]
        distances = self.distances(states)
        kernels = []
        for *views, sharpness in choices.tolist():
            alike = [each[view] for each, view in zip(likeness, views, strict=True) if view >= 0]
            kernels.append(1 + np.prod([np.exp(-sharpness * distances), *alike], axis=0))
        return kernels


@dataclass(frozen=True, eq=False)
class PictureClassifier:
    """Averages kernel regressions on the actions, each weighted by its evidence."""

    actions: tuple[str, ...]
    shown: PictureLessons
    choices: Array
    weights: Array  # choices x lessons x actions
    sharpness: float

    def __call__(self, states: Sequence[State]) -> Array:
        scores = sum(
            k @ w for k, w in zip(self.shown.kernels(states, self.choices), self.weights, strict=True)
        )
        odds = np.exp(self.sharpness * (scores - np.max(scores, axis=1, keepdims=True)))
        return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class PictureGate:
    """Asks about a scene unlike any shown, or if the runner-up is over `bar` times as likely as the best action."""

    shown: PictureLessons
    limit: float
    bar: float
    settled: Array  # states in which asking again would not help

    def __call__(
        self, states: Sequence[State], beliefs: Array, autonomy: float, contexts: Sequence[Context]
    ) -> list[str]:
        slack = leeway(autonomy)
        gaps = np.maximum(self.shown.gaps(states), 4 * self.shown.distances(states).min(axis=1))
        # Autonomy may tighten this limit, but never lets a robot act on another scene.
        far = gaps > self.limit * min(slack**0.5, 1)
        ranked = np.sort(np.pad(beliefs, [(0, 0), (0, 1)]), axis=1)
        torn = ranked[:, -2] > self.bar * slack * ranked[:, -1]
        settled = set(map(tuple, self.settled.tolist()))
        reasons: list[str] = []
        for key, is_far, is_torn in zip(self.shown.keys(states), far, torn, strict=True):
            if is_far:
                reasons.append(Reason.UNFAMILIAR)
            elif is_torn and key not in settled:
                reasons.append(Reason.TORN)
            else:
                reasons.append(Reason.CONFIDENT)
        return reasons
