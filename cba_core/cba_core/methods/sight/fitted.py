"""A policy that sees, once fitted. Part of the frozen format."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cba_core.arrays import Array, squared_distances
from cba_core.enums import Reason
from cba_core.kinds.values import State, numbers
from cba_core.method import Context
from cba_core.methods.gated import leeway
from cba_core.vision.album import Album
from cba_core.vision.picture import Picture


@dataclass(frozen=True, eq=False)
class Seen:
    """The states of the lessons, to compare others with."""

    pictures: Array  # their columns
    albums: tuple[Album, ...]
    others: Array  # the columns of the other features
    scale: Array
    points: Array

    def albums_of(self, states: Sequence[State]) -> list[Album]:
        places = zip(self.pictures.tolist(), self.albums, strict=True)
        return [Album.of(album.encoder, [state[column] for state in states]) for column, album in places]

    def gaps(self, states: Sequence[State]) -> Array:
        """For each state, how far the strangest of its pictures is from the nearest lesson's."""
        pairs = zip(self.albums_of(states), self.albums, strict=True)
        return np.max([own.strangeness(album)[0].min(axis=1) for own, album in pairs], axis=0)

    def distances(self, states: Sequence[State]) -> Array:
        return squared_distances(numbers(states)[:, self.others] * self.scale, self.points)

    def keys(self, states: Sequence[State]) -> list[State]:
        """The states as numbers, which are equal only where the states are."""
        return [
            tuple(float(Picture(x).digest) if isinstance(x, str) else x for x in state) for state in states
        ]

    def kernels(self, states: Sequence[State], choices: Array) -> list[Array]:
        """A choice is a view of each picture, or -1 to ignore it, and then how sharply the other features count."""
        likeness = [
            own.likeness(album) for own, album in zip(self.albums_of(states), self.albums, strict=True)
        ]
        distances, kernels = self.distances(states), []
        for *views, sharpness in choices.tolist():
            alike = [each[view] for each, view in zip(likeness, views, strict=True) if view >= 0]
            kernels.append(1 + np.prod([np.exp(-sharpness * distances), *alike], axis=0))
        return kernels


@dataclass(frozen=True, eq=False)
class Sight:
    """Kernel regressions on the actions, each weighted by its evidence."""

    actions: tuple[str, ...]
    seen: Seen
    choices: Array
    weights: Array  # choices x lessons x actions
    sharpness: float

    def __call__(self, states: Sequence[State]) -> Array:
        scores = sum(
            k @ w for k, w in zip(self.seen.kernels(states, self.choices), self.weights, strict=True)
        )
        odds = np.exp(self.sharpness * (scores - np.max(scores, axis=1, keepdims=True)))
        return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Wariness:
    """Asks about a scene unlike any shown, or if the runner-up is over `bar` times as likely as the best action."""

    seen: Seen
    limit: float
    bar: float
    settled: Array  # states in which asking again would not help

    def __call__(
        self, states: Sequence[State], beliefs: Array, autonomy: float, contexts: Sequence[Context]
    ) -> list[str]:
        slack = leeway(autonomy)
        gaps = np.maximum(self.seen.gaps(states), 4 * self.seen.distances(states).min(axis=1))
        # Autonomy may tighten this limit, but never lets a robot act on another scene.
        far = gaps > self.limit * min(slack**0.5, 1)
        ranked = np.sort(np.pad(beliefs, [(0, 0), (0, 1)]), axis=1)
        torn, settled = (
            ranked[:, -2] > self.bar * slack * ranked[:, -1],
            set(map(tuple, self.settled.tolist())),
        )
        return [
            Reason.UNFAMILIAR
            if strange
            else Reason.TORN
            if close and key not in settled
            else Reason.CONFIDENT
            for key, strange, close in zip(self.seen.keys(states), far, torn, strict=True)
        ]
