"""Pictures as an encoder's numbers, and how alike they are. Part of the frozen format."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cba_core.arrays import Array
from cba_core.vision.encoder import COLUMNS, ROWS, load_encoder
from cba_core.vision.picture import Picture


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
class Embeddings:
    """Holds some pictures as an encoder's numbers, and compares them with others."""

    encoder: str
    numbers: Array  # pictures x rows x columns x channels

    @classmethod
    def of(cls, encoder: str, uris: Sequence[str]) -> "Embeddings":
        loaded = load_encoder(encoder)
        return cls(loaded.name, np.array([loaded.numbers(Picture(uri)) for uri in uris]))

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

    def strangeness(self, other: "Embeddings") -> Array:
        """Return how much each two pictures differ, in their look and in what they show anywhere.

        1 is another scene.
        """
        return (1 - self.wholes @ other.wholes.swapaxes(1, 2)) / load_encoder(self.encoder).novelty

    def likeness(self, other: "Embeddings") -> Array:
        """Return how alike each two pictures are in each view, from 0 to 1."""
        windows = np.zeros((len(_WINDOWS), len(self.numbers), len(other.numbers)), np.float32)
        for cell, weights in enumerate(_WINDOWS.T):
            windows += weights[:, None, None] * (self.cells[:, cell] @ other.cells[:, cell].T)
        return np.exp(np.concatenate([windows - 1, -self.strangeness(other) / 2]), dtype=float)

    @property
    def vectors(self) -> Array:
        """All that is known of each picture, in one row."""
        cells = self.cells.reshape(len(self.cells), -1) / self.cells.shape[1] ** 0.5
        return np.hstack([cells, *self.wholes])
