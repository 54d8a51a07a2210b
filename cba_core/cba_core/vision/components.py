"""Reduces a picture to a few numbers, for a model that cannot look at pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cba_core.arrays import Array
from cba_core.vision.embeddings import Embeddings

COMPONENTS = 12


@dataclass(frozen=True, eq=False)
class PrincipalComponents:
    """Projects pictures on the principal axes of the lessons' pictures."""

    shown: Embeddings
    axes: Array

    @classmethod
    def of(cls, shown: Embeddings) -> "PrincipalComponents":
        """Find the axes along which some pictures differ most."""
        rows = (shown.vectors - shown.vectors.mean(axis=0)).astype(float)
        sizes, mixes = np.linalg.eigh(rows @ rows.T)
        best = [index for index in np.argsort(-sizes)[:COMPONENTS] if sizes[index] > 1e-8]
        axes = rows.T @ mixes[:, best] / np.sqrt(sizes[best])
        return cls(shown, np.pad(axes, [(0, 0), (0, COMPONENTS - len(best))]))

    def __call__(self, values: Sequence[str]) -> Array:
        return Embeddings.of(self.shown.encoder, values).vectors @ self.axes

    def strange(self, values: Sequence[str]) -> Array:
        """Return, for each picture, whether it shows another scene than all of the lessons do."""
        return Embeddings.of(self.shown.encoder, values).strangeness(self.shown)[0].min(axis=1) > 1
