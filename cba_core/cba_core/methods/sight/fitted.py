"""A policy that sees, once fitted. Part of the frozen format."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cba_core.method import Context
from cba_core.methods.examples import Array, squared_distances
from cba_core.methods.gated import CONFIDENT, TORN, UNFAMILIAR, leeway
from cba_core.task import State
from cba_core.values import Picture
from cba_core.vision.encoder import COLUMNS, ROWS, load_encoder


def _window(row: float, column: float, width: float = 1.0) -> Array:
    rows, columns = np.mgrid[:ROWS, :COLUMNS]
    weights = np.exp(-(((rows - row) / 1.5) ** 2 + ((columns - column) / 1.3) ** 2) / width**2).ravel()
    return weights / weights.sum()


# Where what matters may lie: the middle, the whole picture, left, right, top and bottom.
_WINDOWS = np.array(
    [
        _window(4, 2.5),
        _window(4, 2.5, np.inf),
        _window(4, 0.5),
        _window(4, 4.5),
        _window(1, 2.5),
        _window(7, 2.5),
    ],
    np.float32,
)
_BLUR = np.exp(-0.5 * (np.subtract.outer(*[np.arange(COLUMNS, dtype=np.float32)] * 2) / 0.6) ** 2)
LOOK = len(_WINDOWS)  # the view of a picture's overall look; the next is of what it shows anywhere


def _unit(x: Array) -> Array:
    return x / (np.linalg.norm(x, axis=-1, keepdims=True) + 1e-6)


@dataclass(frozen=True, eq=False)
class Album:
    """Pictures, as an encoder's numbers."""

    encoder: str
    numbers: Array  # pictures x rows x columns x channels

    @classmethod
    def of(cls, encoder: str, pictures: Sequence[float]) -> "Album":
        if not all(isinstance(picture, Picture) for picture in pictures):
            raise TypeError("a state has lost its picture")
        return cls(encoder, np.array([load_encoder(encoder).numbers(picture) for picture in pictures]))

    @cached_property
    def cells(self) -> Array:
        """How each cell differs from its picture, and which other cells it is like. Neither minds the decor much."""
        count = len(self.numbers)
        own = _unit(self.numbers - self.numbers.mean(axis=(1, 2), keepdims=True)).reshape(
            count, ROWS * COLUMNS, -1
        )
        parts = (
            _unit(_BLUR @ part.reshape(count, ROWS, COLUMNS, -1)) for part in (own, own @ own.swapaxes(1, 2))
        )
        return np.concatenate(list(parts), axis=3).reshape(count, ROWS * COLUMNS, -1) / 2**0.5

    @cached_property
    def wholes(self) -> Array:
        return _unit(np.array([self.numbers.mean(axis=(1, 2)), self.numbers.max(axis=(1, 2))]))

    def strangeness(self, other: "Album") -> Array:
        """From 0, between each two pictures, in their look and in what they show anywhere. 1 is another scene."""
        return (1 - self.wholes @ other.wholes.swapaxes(1, 2)) / load_encoder(self.encoder).novelty

    def likeness(self, other: "Album") -> Array:
        """From 0 to 1, between each two pictures, in each view."""
        windows = np.zeros((len(_WINDOWS), len(self.numbers), len(other.numbers)), np.float32)
        for cell, weights in enumerate(_WINDOWS.T):
            windows += weights[:, None, None] * (self.cells[:, cell] @ other.cells[:, cell].T)
        return np.exp(np.concatenate([windows - 1, -self.strangeness(other) / 2]), dtype=float)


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
        return squared_distances(np.array(states)[:, self.others] * self.scale, self.points)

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
            UNFAMILIAR if strange else TORN if close and state not in settled else CONFIDENT
            for state, strange, close in zip(states, far, torn, strict=True)
        ]
