"""What a camera sees. A state holds it as the data URI of a small JPEG."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from cba_core import limits
from cba_core.arrays import Array
from cba_core.kinds.kind import Columns, Kind
from cba_core.kinds.possible import Opaque, Possible
from cba_core.vision.components import COMPONENTS, PrincipalComponents
from cba_core.vision.embeddings import Embeddings
from cba_core.vision.encoder import DEFAULT, load_encoder
from cba_core.vision.picture import Picture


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
        return PrincipalComponents.of(Embeddings.of(self.encoder, shown))


@lru_cache(limits.PICTURES)
def _parts(uri: str) -> Array:
    return Picture(uri).resized(8, 6)
