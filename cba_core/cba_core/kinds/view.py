"""What a camera sees. A state holds it as the data URI of a small JPEG."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from cba_core import limits
from cba_core.arrays import Array
from cba_core.kinds.kind import Columns, Kind
from cba_core.kinds.possible import Opaque, Possible
from cba_core.vision.album import Album
from cba_core.vision.encoder import DEFAULT, load_encoder
from cba_core.vision.picture import Picture

COMPONENTS = 12


class View(Kind):
    """A picture, which a model gets through an encoder."""

    heavy = True

    @property
    def encoder(self) -> str:
        return self.feature.encoder or DEFAULT

    def check(self, given: Any) -> str:
        return (given if isinstance(given, Picture) else Picture.of(given)).uri

    def gap(self, one: str, other: str) -> float:
        """Two pictures differ by the colour of the part that has changed most."""
        return float(np.abs(_parts(one) - _parts(other)).max())

    def coarse(self, value: str) -> object:
        return (Picture(value).resized(2, 2) * 10).round().tobytes()

    def decode(self, value: str) -> Picture:
        return Picture(value)

    def possible(self) -> Possible:
        return Opaque("a picture")

    def describe(self, value: str) -> str:
        return "a picture"

    def picture(self, value: str) -> str:
        return value

    @property
    def columns(self) -> Sequence[str]:
        load_encoder(self.encoder)  # so that a wrong name shows before any lesson is given
        return [str(number) for number in range(COMPONENTS)]

    def fit_columns(self, shown: Sequence[str]) -> Columns:
        return _Components(Album.of(self.encoder, shown))


@lru_cache(limits.PICTURES)
def _parts(uri: str) -> Array:
    return Picture(uri).resized(8, 6)


class _Components:
    """The principal components of the lessons' pictures."""

    def __init__(self, album: Album) -> None:
        rows = (album.vectors - album.vectors.mean(axis=0)).astype(float)
        sizes, mixes = np.linalg.eigh(rows @ rows.T)
        best = [index for index in np.argsort(-sizes)[:COMPONENTS] if sizes[index] > 1e-8]
        axes = rows.T @ mixes[:, best] / np.sqrt(sizes[best])
        self._album, self._axes = album, np.pad(axes, [(0, 0), (0, COMPONENTS - len(best))])

    def __call__(self, values: Sequence[str]) -> Array:
        return Album.of(self._album.encoder, values).vectors @ self._axes

    def strange(self, values: Sequence[str]) -> Array:
        return Album.of(self._album.encoder, values).strangeness(self._album)[0].min(axis=1) > 1
