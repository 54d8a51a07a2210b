"""Where an attribute's values invite a threshold."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from cba_core.arrays import Array

_BULK = 0.93  # of the values. A few that are far off must not stretch the span
_REGULAR = 0.3  # how well values must keep to lanes, from 0 for not at all to 1 for exactly
_OUTSIDE = 0.25  # of the values, at least, lie outside the robot's own lane


def cuts(values: Array, shares: Sequence[float] | Array) -> list[float]:
    """Return the middle of the widest gap between each two shares of the span."""
    distinct = np.unique(values)
    if len(distinct) < 2:
        return []
    gaps = np.diff(distinct)
    span = max(np.quantile(values, _BULK), distinct[1]) - distinct[0]
    ends = distinct[1:].searchsorted(distinct[0] + np.multiply(shares, span)).clip(max=len(gaps) - 1)
    widest = sorted({first + gaps[first : last + 1].argmax() for first, last in pairwise(ends)})
    return [float(distinct[at] + gaps[at] / 2) for at in widest]


def spacing(values: Array) -> float:
    """Return the width of the lanes or squares that the values keep to, or else 0."""
    if not len(sizes := np.sort(np.abs(values[values != 0]))):
        return 0.0
    widths = np.unique(sizes[np.linspace(0, len(sizes) - 1, 60).astype(int)])[:, None]
    outside = sizes > widths / 2
    counts = outside.sum(axis=1)
    # Few values keep to some width by chance.
    scores = (np.cos(2 * np.pi * sizes / widths) * outside).sum(axis=1) / counts - 2 / np.sqrt(counts)
    scores[counts < _OUTSIDE * len(values)] = 0
    if scores.max() < _REGULAR:
        return 0.0
    # What keeps to one width keeps to half of it too.
    best = widths[scores >= max(scores.max() - 0.1, _REGULAR)].max()
    return float(np.median(sizes[np.abs(sizes - best) < best / 4]))
