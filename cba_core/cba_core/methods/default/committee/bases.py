"""The shapes that a boundary between two actions may take. Each is a sum of terms with unknown weights."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from cba_core.arrays import Array, squared_distances
from cba_core.methods.default.committee.fitted import Bumps, Polynomial

# These bound the time of a fit: the features that count at all, those that are multiplied, and the bumps.
_LINEAR, _MULTIPLIED, _BUMPS = 12, 4, 32
_LIKELY, _UNLIKELY = 0.4, 0.15  # that a feature, and that a product of two, takes part in a boundary
_SHARPNESS = 1.7  # of a bump: it falls to half about one standard deviation away


@dataclass(frozen=True)
class Basis:
    """Holds the terms of one shape of boundary, with their priors."""

    terms: Callable[[Array], Array]
    chances: Array  # that each term takes part at all
    size: float = 1.0  # the variance of the weights, relative to those of a line
    # The squares of the terms would sum to 1 if there were enough of them. What is missing adds to the doubt.
    partial: bool = False


def curves(points: Array, relevance: Array, multiplied: int = _MULTIPLIED) -> Basis:
    """Return the basis for slanted boundaries, circles, saddles, and lines that differ with a switch."""
    columns = np.argsort(-relevance, kind="stable")[: min(_LINEAR, np.count_nonzero(relevance))]
    first, second = (columns[index] for index in np.triu_indices(min(len(columns), multiplied)))
    return Basis(
        Polynomial(columns, first, second), np.repeat([_LIKELY, _UNLIKELY], [len(columns), len(first)])
    )


def bumps(points: Array, relevance: Array) -> Basis:
    """Return the basis for any smooth boundary, which is a Gaussian process through examples that are far apart."""
    scale = np.sqrt(_SHARPNESS * relevance)
    scaled = points * scale
    chosen = [len(points) - 1]
    gaps = np.full(len(points), np.inf)
    squares = np.square(scaled).sum(axis=1)
    while len(chosen) < _BUMPS:
        gaps = np.minimum(gaps, squares + squares[chosen[-1]] - 2 * (scaled @ scaled[chosen[-1]]))
        if gaps.max() < 1e-3:
            break
        chosen.append(int(gaps.argmax()))
    centres = scaled[chosen]
    variances, axes = np.linalg.eigh(np.exp(-squared_distances(centres, centres) / 2))
    whiten = axes / np.sqrt(variances.clip(0) + 1e-6)
    return Basis(Bumps(scale, centres, whiten), np.ones(len(chosen)), size=4.0, partial=True)


BASES: dict[str, Callable[[Array, Array], Basis]] = {
    "lines": partial(curves, multiplied=0),
    "curves": curves,
    "bumps": bumps,
}
