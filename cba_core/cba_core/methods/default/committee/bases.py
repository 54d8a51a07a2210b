"""The shapes that a boundary between two actions may take. Each is a sum of terms with unknown weights."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cba_core.methods.default.committee.fitted import Bumps, Polynomial
from cba_core.methods.examples import Array, squared_distances

_MOST_LINEAR = 24
_LINEAR_IN_CURVES, _MULTIPLIED = 8, 4
_BUMPS = 32
_LIKELY, _UNLIKELY = 0.4, 0.15


@dataclass(frozen=True)
class Basis:
    terms: Callable[[Array], Array]
    chances: Array  # that each term takes part at all
    size: float = 1.0  # the variance of the weights, relative to those of a line
    # The squares of the terms would sum to 1 if there were enough of them. What is missing adds to the doubt.
    partial: bool = False


def _foremost(relevance: Array, most: int) -> Array:
    return np.argsort(-relevance, kind="stable")[: min(most, np.count_nonzero(relevance))]


def lines(points: Array, relevance: Array) -> Basis:
    """A slanted boundary in a few of the features."""
    columns = _foremost(relevance, _MOST_LINEAR)
    return Basis(
        Polynomial(columns, columns[:0], columns[:0]),
        np.full(len(columns), _LIKELY * min(1, 6 / len(columns))),
    )


def curves(points: Array, relevance: Array) -> Basis:
    """Circles, saddles, and lines that differ with a switch."""
    columns = _foremost(relevance, _LINEAR_IN_CURVES)
    first, second = (columns[index] for index in np.triu_indices(min(len(columns), _MULTIPLIED)))
    return Basis(
        Polynomial(columns, first, second),
        np.repeat([_LIKELY, _UNLIKELY], [len(columns), len(first)]),
    )


def bumps(points: Array, relevance: Array) -> Basis:
    """Any smooth boundary: a Gaussian process through examples that are far apart."""
    scale = np.sqrt(1.7 * relevance)
    scaled = points * scale
    chosen, gaps = [len(points) - 1], np.full(len(points), np.inf)
    while len(chosen) < _BUMPS:
        gaps = np.minimum(gaps, np.square(scaled - scaled[chosen[-1]]).sum(axis=1))
        if gaps.max() < 1e-3:
            break
        chosen.append(int(gaps.argmax()))
    centres = scaled[chosen]
    variances, axes = np.linalg.eigh(np.exp(-squared_distances(centres, centres) / 2))
    whiten = axes / np.sqrt(variances.clip(0) + 1e-6)
    return Basis(Bumps(scale, centres, whiten), np.ones(len(chosen)), size=4.0, partial=True)


BASES = {"lines": lines, "curves": curves, "bumps": bumps}
